"""Derive, solve and verify support vector machines from one statement of the primal."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from svmsym._released import MovedModules

if TYPE_CHECKING:
    from svmsym.api.candidates import verify
    from svmsym.api.derivation import Derivation, derive
    from svmsym.api.solution import Solution
    from svmsym.api.solving import Interrupted, solve
    from svmsym.auditing import AuditReport, audit
    from svmsym.certificates import Certificate
    from svmsym.errors import (
        AccuracyWarning,
        DataError,
        DataWarning,
        Infeasible,
        KinkWarning,
        NoSolution,
        NotSeparable,
        ProblemError,
        SvmsymError,
        Unbounded,
    )
    from svmsym.exercises import Exercise, exercise
    from svmsym.kernels import (
        RBF,
        CustomKernel,
        FeatureMap,
        Linear,
        Polynomial,
        Precomputed,
        Sigmoid,
    )
    from svmsym.model import Model, fit, load
    from svmsym.problem import Problem, catalogue
    from svmsym.report import Report
    from svmsym.tracing import Path, path

__version__ = "0.1.0"

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_HOMES = {
    "auditing": "AuditReport audit",
    "api.candidates": "verify",
    "certificates": "Certificate",
    "api.derivation": "Derivation derive",
    "errors": "AccuracyWarning DataError DataWarning Infeasible KinkWarning NoSolution "
    "NotSeparable ProblemError SvmsymError Unbounded",
    "exercises": "Exercise exercise",
    "model": "Model fit load",
    "kernels": "CustomKernel FeatureMap Linear Polynomial Precomputed RBF Sigmoid",
    "problem": "Problem catalogue",
    "report": "Report",
    "api.solution": "Solution",
    "api.solving": "Interrupted solve",
    "tracing": "Path path",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
_SUBMODULES = ("examples", "files", "margins", "model", "plot", "sklearn", "testing")
__all__ = sorted(_HOME_OF)

sys.meta_path.insert(0, MovedModules())


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"svmsym.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'svmsym' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"svmsym.{_HOME_OF[name]}"), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]
