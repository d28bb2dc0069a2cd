"""Whether a dual's solution is piecewise linear in a parameter p, once rescaled.

Give each multiplier a scale σ(p), each constraint and each square's root a scale ρ(p), and the
objective a scale W(p). Suppose that no matrix holds p after that, and that every constant term is
a combination of the same two functions f(p) and g(p). Then the optimality conditions are
homogeneous and piecewise linear in (f, g), and so is their solution.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from svmsym.ground.types import Array
from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Poly, Term, expand
from svmsym.symbolic.engine import Derived

_P = sympy.Symbol("p", real=True)
_SAMPLES = 1001  # at which signs are examined, evenly and again in proportion


class Curved(Exception):
    """Why the path is not known to be piecewise linear."""


@dataclass(frozen=True)
class Straightening:
    """The rescaled problem at p is a·(that at `low`) + b·(that at `high`), with a, b ≥ 0.

    `scales` has σ by multiplier, ρ by price or by a square's variable, and W under "".
    """

    low: float
    high: float
    scales: Mapping[str, sympy.Expr]
    pair: tuple[sympy.Expr, sympy.Expr]

    def scale(self, name: str, value: float) -> float:
        """It is 1 at `low`."""
        function = _numerical(self.scales.get(name, sympy.S.One))
        return float(function(value) / function(self.low))

    def weights(self, values: Any) -> tuple[Array, Array]:
        (f0, f1, f), (g0, g1, g) = (
            map(_numerical(part), (self.low, self.high, values)) for part in self.pair
        )
        area = f0 * g1 - g0 * f1
        return (f * g1 - g * f1) / area, (f0 * g - g0 * f) / area

    def values(self, ratios: Array) -> Array:
        """The p at which b/a is each ratio, by bisection to the last place."""
        low, high = np.full(len(ratios), self.low), np.where(ratios > 0, self.high, self.low)
        while ((low < (middle := low / 2 + high / 2)) & (middle < high)).any():
            a, b = self.weights(middle)
            low, high = np.where(b < a * ratios, (middle, high), (low, middle))
        return high


@np.errstate(all="ignore")
def straightening(
    found: Derived, name: str, numbers: Mapping[str, float], low: float, high: float
) -> Straightening:
    """`numbers` has the sizes and the other scalars. It raises Curved."""
    if found.record.qp is None:
        raise Curved("the dual is not a quadratic programme")
    known = tuple((other, value) for other, value in numbers.items() if other != name)
    scales, choices = _rescaled(found, name, known)
    spaced = np.geomspace if low * high > 0 else np.linspace
    grid = np.union1d(np.linspace(low, high, _SAMPLES), spaced(low, high, _SAMPLES))
    for objective, pair in choices:
        line = Straightening(low, high, {**scales, "": objective}, pair)
        shares = [
            _numerical(scale)(grid) / _numerical(scale)(low) for scale in line.scales.values()
        ]
        a, b = line.weights(grid)
        onward = np.concatenate([a, b, np.diff(np.arctan2(b, a))]) >= -1e-12
        if onward.all() and all(((s > 0) & (s < np.inf)).all() for s in (a + b, *shares)):
            return line
    if choices:
        raise Curved(f"the dual turns back, or has a pole, as {name} crosses this range")
    raise Curved(f"the dual's bounds and linear term are not affine in one function of {name}")


@lru_cache(maxsize=256)
def _numerical(function: sympy.Expr) -> Callable[[Any], Array]:
    emitted = sympy.lambdify(_P, function, "numpy")
    return lambda values: emitted(np.asarray(values, float)) + np.zeros(np.shape(values))


@lru_cache(maxsize=128)
def _rescaled(
    found: Derived, name: str, numbers: tuple[tuple[str, float], ...]
) -> tuple[dict[str, sympy.Expr], list[tuple[sympy.Expr, tuple[sympy.Expr, sympy.Expr]]]]:
    """σ and ρ, and each W that leaves two functions, with those."""
    saddle = found.require_dual().saddle
    rest, squares = saddle.squares()
    values = {sympy.Symbol(other): sympy.Rational(value) for other, value in numbers}
    reader = _Reader(name, values | {sympy.Symbol(name): _P}, frozenset(saddle.multipliers))
    rows = {price: reader.terms(saddle.constraint(price)) for price in saddle.prices}
    # A multiplier's own square has that multiplier for its root, so the two scales are one.
    rows |= {square.variable.name: reader.terms(square.root) for square in squares}
    scales = _balanced([(row, *term) for row, terms in rows.items() for term in terms if term[0]])
    curvatures = _distinct(
        weight * scales[square.variable.name] ** 2
        for square in squares
        if square.variable.name in scales
        for _, weight in reader.terms(square.weight)
    )
    if len(curvatures) > 1:
        raise Curved(f"{name} changes the weights of the dual's squares against each other")
    shifts = _distinct(
        value / scales[row] for row in rows.keys() & scales for own, value in rows[row] if not own
    )
    slopes = _distinct(value * scales.get(own, 1) for own, value in reader.terms(rest) if own)
    # A linear programme's objective may take any scale.
    free = _distinct([sympy.S.One, *(slope / shift for slope in slopes for shift in shifts)])
    choices = (
        (objective, _spanning_pair(_distinct([*shifts, *(s / objective for s in slopes)])))
        for objective in curvatures or free
    )
    return scales, [(objective, pair) for objective, pair in choices if pair]


@dataclass(frozen=True)
class _Reader:
    name: str
    values: Mapping[sympy.Symbol, sympy.Expr]
    multipliers: frozenset[str]

    def terms(self, poly: Poly) -> list[tuple[str, sympy.Expr]]:
        """Each term's multiplier, or "", with the factor of it that is a function of p."""
        found = ((min(m.names() & self.multipliers, default=""), (m, c)) for m, c in poly)
        read = [(own, self._factor(term, poly)) for own, term in found]
        return [(own, value) for own, value in read if value != 0]

    def _factor(self, term: Term, poly: Poly) -> sympy.Expr:
        monomial, value = term
        value = value.xreplace(self.values)
        for base, power in monomial.factors:
            if self.name in t.names_in(base):
                value *= self._scalar(base, poly) ** power
        return value

    def _scalar(self, base: t.Node, poly: Poly) -> sympy.Expr:
        if isinstance(base, t.Call) and base.atom.sympy and not base.atom.pieces:
            parts = [expand(argument, poly.scope) for argument in base.arguments]
            held = (t.names_in(own) for part in parts for m, _ in part for own, _ in m.factors)
            if all(self.name in names for names in held):
                sums = (sum(self._factor(term, poly) for term in part) for part in parts)
                return base.atom.sympy(sympy, *sums)
        raise Curved(f"{self.name} is inside a divisor or a function, with data or with a corner")


def _balanced(entries: list[tuple[str, str, sympy.Expr]]) -> dict[str, sympy.Expr]:
    """Scales with entry·σ(column) ∝ ρ(row) for each (row, column, entry) of the matrices."""
    scales: dict[str, sympy.Expr] = {}
    while entries:
        linked = (entry for entry in entries if entry[0] in scales or entry[1] in scales)
        row, column, value = first = next(linked, entries[0])
        scales.setdefault(column, scales.get(row, value) / value)
        entry = value * scales[column]
        if not _is_constant(scales.setdefault(row, entry) / entry):
            raise Curved("the parameter changes the dual's matrices by more than their scale")
        entries.remove(first)
    return scales


def _is_constant(function: sympy.Expr) -> bool:
    return not function.has(_P) or not sympy.cancel(function).has(_P)


def _distinct(functions: Iterable[sympy.Expr]) -> list[sympy.Expr]:
    """No two in proportion, and the simplest first."""
    found: list[sympy.Expr] = []
    shapes = {function.as_independent(_P, as_Add=False)[1] for function in functions}
    for function in sorted(shapes, key=lambda f: (sympy.count_ops(f), str(f))):
        if not any(_is_constant(function / other) for other in found):
            found.append(function)
    return found


def _spanning_pair(functions: list[sympy.Expr]) -> tuple[sympy.Expr, sympy.Expr] | None:
    """h is in the span of f and g just where (h/f)′ is in proportion to (g/f)′."""
    if len(functions) < 2:
        return sympy.S.One, next((f for f in functions if not _is_constant(f)), _P)
    f, g, *others = functions
    rates = ((h / f).diff(_P) / (g / f).diff(_P) for h in others)
    return (f, g) if all(map(_is_constant, rates)) else None
