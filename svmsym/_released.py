"""Modules that have moved since a release, under the paths that its pickles and programs name."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_API = ("candidates", "derivation", "solution", "solving", "views")
_KERNELS = ("base", "custom", "feature_map", "inner_product", "precomputed", "rbf")
_MOVED = {
    **{f"svmsym.{name}": f"svmsym.api.{name}" for name in _API},
    **{f"svmsym.numeric.kernels.{name}": f"svmsym.kernels.{name}" for name in _KERNELS},
    "svmsym.files.model": "svmsym.api.stored",
    "svmsym.numeric.kernels": "svmsym.kernels",
    "svmsym.render.solution_report": "svmsym.plot.report",
    "svmsym.sklearn._expansion": "svmsym.sklearn._hyperplane",
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_MOVED[module.__name__])
