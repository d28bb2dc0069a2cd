"""Multipliers near the float ones at which a Lagrangian with curves is provably bounded below.

They must have their signs, leave no slope along a variable that is linear, and put each curve's
slopes in its conjugate's domain.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any

from flint import fmpq

from svmsym.atoms import LENGTH
from svmsym.certificates.checking import curves
from svmsym.certificates.checking.lagrangian import Lagrangian, operands
from svmsym.certificates.checking.point import square_of
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO, KernelSpace, Real, Space, rational
from svmsym.certificates.checking.terms import Curve, is_point, root
from svmsym.certificates.checking.tight import Tight
from svmsym.certificates.search.active_set import Values
from svmsym.certificates.search.gradients import (
    along,
    combined,
    differences,
    metric,
    middle,
    size_of,
)
from svmsym.certificates.search.linear import Budget, GaveUp
from svmsym.certificates.search.repair import Condition, Gradient, repaired
from svmsym.errors import DataError

# Where a curved constraint is slack, its multiplier is nearly 0 and divides the slopes' errors.
_FLOORS = (1e-20, 1e-15, 1e-13, 1e-11, 1e-9, 1e-7)  # for it, against the largest multiplier


def bounding_multipliers(
    program: ExpandedProgram,
    multipliers: Values,
    forms: set[int],
    enough: float,
    objective: bool,
    budget: Budget,
) -> tuple[Values, Real]:
    """The multipliers, and L's least value. The search ends once that is `enough`.

    `forms` are the rows that tie a quadratic form to its vector.
    """
    dual, found = _Dual(program, objective), []
    largest = size_of(u for u in multipliers if not isinstance(u, list))

    def is_accepted(values: Values) -> bool:
        try:
            lagrangian = Lagrangian(program, values, objective)
            lower, unbounded = lagrangian.least()
        except DataError:
            return False
        pairs = zip(lagrangian.multipliers, program.is_equality, strict=True)
        if unbounded or not all(equal or u >= 0 for u, equal in pairs):
            return False
        if math.isfinite(float(lower)):
            found.append((values, lower))
        return True

    # Where a form's matrix is singular in floats, they do not determine its multipliers. Those may
    # need solving for exactly, or in a slack constraint setting to 0.
    slack = dual.slack_forms(forms, multipliers, _FLOORS[-1] * largest) if forms else set()
    cleared = [ZERO if r in slack else u for r, u in enumerate(multipliers)]
    attempts = [(multipliers, set()), (cleared, set()), (multipliers, forms)]
    for given, late in compress(attempts, [True, slack, forms]):
        tried = None
        for floor in (rational(share * largest) for share in _FLOORS):
            start = [max(u, floor) if r in dual.bending else u for r, u in enumerate(given)]
            if start != tried and not any(float(lower) > enough for _, lower in found):
                with suppress(GaveUp):
                    conditions = partial(dual.conditions, late, set())
                    repaired(tried := start, conditions, is_accepted, dual.bending, budget)
    if not found:  # a slope that must be 0 can leave a curve's weight no room either
        signed = (r for r, equal in enumerate(program.is_equality) if not equal)
        zero = {r for r in signed if float(multipliers[r]) < _FLOORS[-1] * largest}
        repaired(multipliers, partial(dual.conditions, set(), zero), is_accepted, (), budget)
    if not found:
        raise GaveUp("no multipliers near the solution's are provably feasible")
    return max(found, key=lambda pair: float(pair[1]))


class _Dual:
    """L's coefficients are linear in the multipliers. `columns` has each term's gradient."""

    def __init__(self, program: ExpandedProgram, objective: bool) -> None:
        self.program, self.objective, self.spaces = program, objective, program.variable_spaces
        self.columns: dict[Any, Gradient] = defaultdict(lambda: defaultdict(fmpq))
        self.points: dict[int, dict[int, dict[int, Real]]] = defaultdict(lambda: defaultdict(dict))
        self.bending: set[int] = set()
        for r, (terms, space) in enumerate(zip(program.rows, program.row_spaces, strict=True)):
            for (v, p), c in (item for item in terms.items() if item[0][0] is not None):
                if is_point(p) and space:
                    for key, entry in along(r, metric(space, space.vector({p: c})), ONE).items():
                        self.columns[v, None][key] += entry
                elif is_point(p):
                    self.points[v][r][p] = c
                else:
                    self.columns[v, p][r, None] = c
                    self.bending.update([r] if p is not None else [])

    def slack_forms(self, forms: set[int], multipliers: Values, small: float) -> set[int]:
        """The rows of the forms that have hardly any weight in L."""
        at = Lagrangian(self.program, multipliers, self.objective)
        return {
            r
            for v, rows in self.points.items()
            if float((at.curvatures[v] + at.weights.get(Curve(LENGTH, (v,)), 0)) / at.scale) < small
            for r in forms.intersection(rows)
        }

    def conditions(self, late: set[int], zero: set[int], multipliers: Values) -> list[Condition]:
        at = Lagrangian(self.program, multipliers, self.objective)
        signed = (r for r, equal in enumerate(self.program.is_equality) if not equal)
        found = [
            Condition(
                r,
                -at.multipliers[r] / at.scale,
                "==" if r in zero else "<=",
                partial(dict, {(r, None): -ONE}),
            )
            for r in signed
            if self.program.rows[r]
        ]
        bent = [c for c, weight in at.weights.items() if not (c.atom is LENGTH and weight == 0)]
        held = {v for curve in bent for v in curve.variables}
        for v in (v for v, a in enumerate(at.curvatures) if a == 0 and v not in held):
            if space := self.spaces[v]:
                found += self._flat_vector(v, space, at)
            elif column := self.columns.get((v, None)):
                value, size = at.slopes[v] / at.scale, size_of(column.values())
                own = {key: c for key, c in column.items() if key[0] in late}
                relation, gradient = ("last", own) if own else ("==", column)
                found.append(
                    Condition(("flat", v), value, relation, gradient.copy, size, tight=Tight(v))
                )
        for curve in bent:
            if curve.atom is not LENGTH:
                found += self._domain(curve, at)
            elif at.curvatures[curve.variables[0]] == 0:
                found.append(self._ball(curve, at))
        return found

    def _flat_vector(self, v: int, space: Space, at: Lagrangian) -> Iterator[Condition]:
        by_products = isinstance(space, KernelSpace) and space.is_rational

        def entries(vector: list[Real]) -> list[Real]:
            return space.products(vector) if by_products else vector

        gradients: list[Gradient] = [{} for _ in range(space.size)]
        for r, weights in self.points[v].items():
            for (_, k), entry in along(r, entries(space.vector(weights)), ONE).items():
                gradients[k][r, None] = entry
        for (r, _), c in self.columns[v, None].items():
            for j in range(space.size):
                unit = [c if k == j else ZERO for k in range(space.size)]
                for (_, k), entry in along(r, entries(unit), ONE).items():
                    gradients[k][r, j] = entry
        for k, (slope, gradient) in enumerate(zip(entries(at.slopes[v]), gradients, strict=True)):
            size, tight = size_of(gradient.values()), None if by_products else Tight(v, k)
            yield Condition(
                ("flat", v, k), slope / at.scale, "==", gradient.copy, size, tight=tight
            )

    def _domain(self, curve: Curve, at: Lagrangian) -> Iterator[Condition]:
        terms = operands(curve)
        numbers = [sign * at.coefficient(term) / at.scale for term, sign in terms]

        def gradient(condition: Any) -> Gradient:
            if isinstance(condition, dict):
                slopes = {k: c for (k, _), c in condition.items() if k is not None}
            else:
                slopes = dict(enumerate(differences(partial(curves.excess, condition), numbers)))
            return combined((c * terms[k][1], self.columns[terms[k][0]]) for k, c in slopes.items())

        names = iter(curve.variables)
        size = size_of(c for term, _ in terms for c in self.columns[term].values())
        domain = curves.domain(curve.atom, len(curve.variables), bool(numbers[0] == 0))
        for k, (condition, is_equality) in enumerate(domain):
            yield Condition(
                (curve, k),
                curves.excess(condition, numbers),
                "==" if is_equality else "<=",
                partial(gradient, condition),
                size,
                isinstance(condition, dict),
                Tight(next(names)) if is_equality else None,
            )

    def _ball(self, curve: Curve, at: Lagrangian) -> Condition:
        """The slope's length is at most the weight."""
        squares = (square_of(at.slopes[v], self.spaces[v]) for v in curve.variables)
        length, weight = root(sum(squares, ZERO)), self.columns[operands(curve)[0][0]]

        def gradient() -> Gradient:
            parts = (part for v in curve.variables if length > 0 for part in self._radial(v, at))
            return combined([(-ONE, weight), *((c / length, g) for c, g in parts)])

        value = (length - at.weights[curve]) / at.scale
        return Condition(curve, value, "<=", gradient, size_of(gradient().values()), False)

    def _radial(self, v: int, at: Lagrangian) -> Iterator[tuple[Real, Gradient]]:
        """The parts of the gradient of half the squared slope."""
        space, column = self.spaces[v], self.columns[v, None]
        if space is None:
            yield at.slopes[v], column
            return
        slope = list(map(middle, at.slopes[v]))
        products = space.products(slope)
        for r, weights in self.points[v].items():
            yield sum(c * products[p] for p, c in weights.items()), {(r, None): ONE}
        for (r, _), c in column.items():
            yield c, along(r, metric(space, slope), ONE)
