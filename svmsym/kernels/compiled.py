"""A parsed formula as a NumPy function. Importing this module imports SymPy."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import sympy
from scipy.spatial.distance import cdist
from sympy.printing.numpy import NumPyPrinter

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels.tiling import squared_norms
from svmsym.symbolic import kernel_formula as notation


class _Printer(NumPyPrinter):
    """Names the inputs while printing, since substituting would let SymPy rework the formula."""

    def __init__(self, names: dict[Any, str]) -> None:
        super().__init__()
        self.names = names

    def _print(self, part: Any, **options: Any) -> Any:
        if isinstance(part, sympy.Symbol | notation.Total):
            return self.names.get(part) or part.name
        if isinstance(part, sympy.Rational) and max(abs(part.p), part.q) > 2**53:
            return f"({float(part)!r})"  # NumPy has no type for so long an integer
        return super()._print(part, **options)


def _outside_totals(part: Any) -> set[Any]:
    if isinstance(part, notation.Total):
        return set()
    return {part} if part.is_Symbol else set().union(*map(_outside_totals, part.args))


class Compiled:
    """`highest` is the last coordinate that the formula names."""

    def __init__(self, expression: Any) -> None:
        self.expression, self._places = expression, notation.coordinates_in(expression)
        self.highest = max((number for _, number in self._places.values()), default=0)
        self._totals = {
            total: Compiled(total.args[0]) for total in expression.atoms(notation.Total)
        }
        self._inputs = [*self._totals, *sorted(_outside_totals(expression), key=str)]
        names = {part: f"a{k}" for k, part in enumerate(self._inputs)}
        arguments, printer = sympy.symbols(list(names.values())), _Printer(names)
        self._function = sympy.lambdify(
            arguments,
            expression,
            [{"numpy": np, "functools": functools}, "numpy"],
            printer,
            docstring_limit=0,
        )

    def __call__(self, a: Points, b: Points, entry: dict[Any, Array] | None = None) -> Any:
        """The value for each row of `a` and each of `b`, in a shape that broadcasts to that."""
        known = entry or {}
        values = [
            known[name] if name in known else self._value(name, a, b) for name in self._inputs
        ]
        with np.errstate(all="ignore"):
            try:
                return self._function(*values)
            except ArithmeticError:  # from constants, which are Python's numbers
                return np.nan

    def _value(self, name: Any, a: Points, b: Points) -> Any:
        if name in self._places:
            point, number = self._places[name]
            column = slice(number - 1, number)
            return dense(a[:, column]) if point == "x" else dense(b[:, column]).T
        if name == notation.DOT:
            return dense(a @ b.T)
        if name == notation.NORM["x"]:
            return np.sqrt(squared_norms(a))[:, None]
        if name == notation.NORM["z"]:
            return np.sqrt(squared_norms(b))[None]
        require_memory(8 * (a.shape[0] + b.shape[0]) * a.shape[1], "a formula on such wide rows")
        a, b = dense(a), dense(b)
        if name == notation.DISTANCE:
            return cdist(a, b)
        x, z = notation.ENTRY["x"], notation.ENTRY["z"]
        entries = ({x: a[:, [k]], z: b[:, [k]].T} for k in range(a.shape[1]))
        with np.errstate(all="ignore"):
            return sum(self._totals[name](a, b, entry) for entry in entries)


@functools.lru_cache(maxsize=64)
def compiled_kernel(text: str) -> Compiled:
    return Compiled(notation.parse_formula(text, "xz", "CustomKernel"))
