"""Kernels: the four standard ones, a precomputed matrix, and the user's own."""

from dataclasses import fields
from typing import Any

from svmsym.errors import DataError, ProblemError
from svmsym.kernels.base import Kernel
from svmsym.kernels.custom import CustomKernel
from svmsym.kernels.feature_map import FeatureMap
from svmsym.kernels.inner_product import Linear, Polynomial, Sigmoid
from svmsym.kernels.listed import KernelList
from svmsym.kernels.precomputed import Precomputed
from svmsym.kernels.rbf import RBF

__all__ = [
    "RBF",
    "CustomKernel",
    "FeatureMap",
    "Kernel",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Sigmoid",
    "kernel_from_json",
]

_KINDS: dict[str, Any] = {
    kind.name: kind
    for kind in (
        Linear,
        Polynomial,
        RBF,
        Sigmoid,
        Precomputed,
        CustomKernel,
        FeatureMap,
        KernelList,
    )
}


def kernel_from_json(stored: Any) -> Kernel:
    """The inverse of `Kernel.to_json`. Anything else raises DataError."""
    name = stored.get("name") if isinstance(stored, dict) else None
    if not isinstance(name, str) or name not in _KINDS:
        raise DataError(f"stored kernel: expected an object whose name is one of {list(_KINDS)}")
    expected = [field.name for field in fields(_KINDS[name])]
    if stored.keys() != {"name", *expected}:
        raise DataError(
            f"stored kernel: a {name} kernel has the keys {['name', *expected]}, not {list(stored)}"
        )
    try:
        if name == KernelList.name:
            members = stored["kernels"] if isinstance(stored["kernels"], list) else []
            if any(isinstance(member, dict) and "kernels" in member for member in members):
                raise DataError("a list of kernels holds another")
            return KernelList(tuple(map(kernel_from_json, members)))
        return _KINDS[name](*(stored[key] for key in expected))
    except (DataError, ProblemError) as error:
        raise DataError(f"stored kernel: {error}") from None
