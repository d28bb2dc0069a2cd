"""Smooth convex terms of some variables, with derivatives emitted from their atoms' formulas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from svmsym.atoms import SQUARE, Atom
from svmsym.ground.types import Array

_A, _B, _F, _TOTAL = sympy.symbols("a b f T", real=True)


class Formulas(NamedTuple):
    """Of the atom, negated if it is concave. They take its arguments, or an entry and its value.

    A list's Hessian is diag(`second`) + `outer`·ggᵀ, for its gradient g.
    """

    first: list[Callable[..., Any]]
    second: list[list[Callable[..., Any]]]
    outer: Callable[..., Any] | None


def _read(formula: str) -> sympy.Expr:
    return sympy.sympify(formula, {"a": _A, "b": _B, "f": _F, "total": lambda _: _TOTAL})


@cache
def formulas(atom: Atom) -> Formulas:
    first = [atom.curvature * _read(formula) for formula in atom.derivative]
    own, outer = (_A, _B)[: len(first)], None
    if atom.variadic:  # in terms of f, as exp(a − f), nothing overflows
        [total] = sympy.solve(_read(atom.spelling) - _F, _TOTAL)
        first = [sympy.powsimp(first[0].subs(_TOTAL, total))]
        outer = sympy.simplify(first[0].diff(_F) / first[0])

    def emitted(expression: sympy.Expr) -> Callable[..., Any]:
        function = sympy.lambdify((_A, _F) if atom.variadic else own, expression, [vars(np)])
        # Only a far tail gives ∞/∞, and there the function is flat.
        return lambda *at: np.nan_to_num(function(*at) + 0 * at[0], posinf=1e300, neginf=-1e300)

    second = [[emitted(slope.diff(argument)) for argument in own] for slope in first]
    return Formulas(list(map(emitted, first)), second, None if outer is None else emitted(outer))


@cache
def far_slopes(atom: Atom) -> tuple[float, float]:
    """Far to the left and to the right. From far away, a smooth list is its greatest entry."""
    if atom.variadic:
        assert atom.value(1e9, 2e9) == 2e9
        return 1.0, 1.0
    slope = atom.curvature * _read(atom.derivative[0])
    left = -np.inf if atom.argument(0).domain.low == 0 else sympy.limit(slope, _A, -sympy.oo)
    return float(left), float(sympy.limit(slope, _A, sympy.oo))


@dataclass(frozen=True)
class Terms:
    """`count` terms of one atom. `columns` has a row for each argument, or one row for a list.

    `owner` says which term each entry of a row belongs to, in ascending order. A square of several
    entries is the sum of their squares.
    """

    atom: Atom
    columns: Array
    owner: Array
    count: int

    def only(self, kept: Array) -> Terms:
        entries, number = kept[self.owner], np.cumsum(kept) - 1
        columns, owner = self.columns[:, entries], number[self.owner[entries]]
        return replace(self, columns=columns, owner=owner, count=int(kept.sum()))

    def total(self, entries: Array) -> Array:
        return np.bincount(self.owner, entries, self.count)

    @property
    def is_quadratic(self) -> bool:
        return self.atom is SQUARE

    @property
    def is_perspective(self) -> bool:
        """Whether it is b·g(a/b), as every atom of two arguments is."""
        return len(self.columns) == 2

    def values(self, z: Array) -> Array:
        atom, arguments = self.atom, z[self.columns]
        if not atom.variadic:
            return atom.curvature * self.total(atom.value(*arguments))
        starts = np.searchsorted(self.owner, np.arange(self.count))
        return atom.curvature * getattr(np, atom.fold).reduceat(arguments[0], starts)

    def arguments(self, z: Array, values: Array) -> tuple[Array, ...]:
        """What the formulas take."""
        own = (self.atom.curvature * values[self.owner],) if self.atom.variadic else ()
        return (*z[self.columns], *own)

    def slopes(self, arguments: tuple[Array, ...]) -> Array:
        return np.array([slope(*arguments) for slope in formulas(self.atom).first])
