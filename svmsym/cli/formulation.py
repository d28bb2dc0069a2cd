"""From the flags of `solve` to parameters, a kernel and a grid."""

from __future__ import annotations

import re
from dataclasses import fields
from typing import Any

from svmsym.cli import console, inputs, values
from svmsym.cli.options import Solve
from svmsym.errors import DataError
from svmsym.kernels import RBF, CustomKernel, Kernel, Linear, Polynomial, Precomputed, Sigmoid
from svmsym.numeric.binding import argument_name
from svmsym.problem import Problem

_KERNELS: dict[str, Any] = {"linear": Linear, "poly": Polynomial}
_KERNELS |= {kind.name: kind for kind in (Polynomial, RBF, Sigmoid, Precomputed)}


def _member(text: str) -> Kernel:
    """A name with its constants, as rbf(gamma=0.5), or else a formula."""
    found = re.fullmatch(r"\s*(\w+)\s*(?:\((.*)\))?\s*", text)
    if not found or (kind := _KERNELS.get(found[1].lower())) is None:
        return CustomKernel(text)
    flag, own = f"--kernel {found[1]}", [f.name for f in fields(kind) if f.init]
    texts = values.assignments(found[2].split(",") if found[2] else (), flag, "rbf(gamma=0.5)")
    for name in sorted(texts.keys() - set(own)):
        raise DataError(f"{flag} has no constant {name}; it has {', '.join(own) or 'none'}")
    if kind in (RBF, Sigmoid) and "gamma" not in texts:
        raise DataError(f"{flag} needs gamma here, as in {found[1]}(gamma=0.5)")
    kernel: Kernel = kind(**{name: values.number(value, flag) for name, value in texts.items()})
    return kernel


class Choices:
    """`given` has the problem's values, and `grid` each name that has several to try."""

    def __init__(self, problem: Problem, flags: Solve) -> None:
        precomputed = flags.reading.precomputed
        self.given = inputs.settings(problem, flags.settings)
        self._parameters = {argument_name(d.name) for d in problem.givens if d.role == "param"}
        self._name = flags.kernel or ("precomputed" if precomputed else "linear")
        self._kind = _KERNELS.get(self._name.lower())
        if self._kind is None and self._name.replace("-", "_").isidentifier():
            raise DataError(
                f"--kernel takes {', '.join(_KERNELS)} or a formula in x and z, not {self._name!r}"
            )
        if precomputed and self._kind is not Precomputed:
            raise DataError(
                f"--precomputed data is a kernel matrix: leave out --kernel {self._name}"
            )
        self._cross_validating = flags.cv is not None
        self._of_kernel: dict[str, float] = {}
        self.grid: dict[str, list[float]] = {}

        if flags.C is not None:
            if "C" not in self._parameters:
                known = ", ".join(sorted(name.removesuffix("_") for name in self._parameters))
                cure = f"--set gives its own, which are {known}" if known else "it has none"
                raise DataError(f"-C: this problem has no parameter C; {cure}")
            self._take("C", flags.C, "-C", self.given)
        for name in ("gamma", "degree", "coef0"):
            if (text := getattr(flags, name)) is not None:
                self._require_kernel_field(name)
                self._take(name, text, f"--{name}", self._of_kernel)
        for name, text in values.assignments(flags.grid, "--grid", "C=0.1,1,10").items():
            self._add_to_grid(name, text, f"--grid {name}")

    def _require_kernel_field(self, name: str) -> None:
        if self._kind and name in (field.name for field in fields(self._kind)):
            return
        if ";" in self._name:
            raise DataError(f"--{name}: in a list each kernel has its own, as in rbf(gamma=0.5)")
        users = {"gamma": "rbf, poly or sigmoid", "degree": "poly", "coef0": "poly or sigmoid"}
        own = f", or --set {name}=VALUE for the problem's own" if name in self._parameters else ""
        raise DataError(
            f"--{name} does not apply to the kernel {self._name}: use --kernel {users[name]}{own}"
        )

    def _take(self, name: str, text: str, flag: str, into: dict[str, Any]) -> None:
        if name in into:
            raise DataError(f"{name} is given twice")
        if not values.is_list(text):
            into[name] = values.number(text, flag)
        else:
            shared = into is self._of_kernel and name in self._parameters
            self._add_to_grid(f"kernel.{name}" if shared else name, text, flag)

    def _add_to_grid(self, name: str, text: str, flag: str) -> None:
        if not self._cross_validating:
            raise DataError(f"{flag} gives values to choose among: add --cv 5, or give one value")
        own = argument_name(name) in self._parameters
        fixed = argument_name(name) in self.given if own else name.split(".")[-1] in self._of_kernel
        if fixed or name in self.grid:
            raise DataError(f"{name} is given twice")
        self.grid[name] = values.grid_values(text, flag)

    def kernel(self, features: int) -> Kernel | list[Kernel]:
        if self._kind is None:
            members = [_member(text.strip()) for text in self._name.split(";") if text.strip()]
            return members if ";" in self._name else _member(self._name)
        arguments = dict(self._of_kernel)
        searched = self.grid.keys() & ({"kernel.gamma", "gamma"} - self._parameters)
        if self._kind in (RBF, Sigmoid) and "gamma" not in arguments and not searched:
            arguments["gamma"] = 1 / features
            console.remark(f"No --gamma was given, so it is 1/features = {1 / features:.6g}")
        kernel: Kernel = self._kind(**arguments)
        return kernel
