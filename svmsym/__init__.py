"""Derive, solve and verify support vector machines from one statement of the primal."""

from __future__ import annotations

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_HOMES = {
    "derivation": "Derivation derive",
    "errors": "AccuracyWarning DataError Infeasible NoSolution NotSeparable ProblemError "
    "SvmsymError Unbounded",
    "numeric.kernels": "CustomKernel FeatureMap Linear Polynomial Precomputed RBF Sigmoid",
    "problem": "Problem catalogue",
    "report": "Report",
    "solution": "Solution",
    "model": "Model fit load",
    "solving": "Interrupted solve",
    "candidates": "verify",
    "certificates": "Certificate",
    "auditing": "AuditReport audit",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
_SUBMODULES = ("examples", "files", "margins", "model", "plot", "sklearn", "testing")
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"svmsym.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'svmsym' has no attribute {name!r}")
    return getattr(import_module(f"svmsym.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]
