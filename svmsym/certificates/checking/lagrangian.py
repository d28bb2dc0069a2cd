"""The least value of L = objective + Σ u·row, at given multipliers u.

L is a constant, plus one parabola a·v² + b·v for each entry v, plus a multiple of each curve. No
entry is in two curves, and only a vector is both squared and in one, so each part is least alone.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from flint import arb, fmpq

from svmsym.atoms import LENGTH
from svmsym.certificates.checking import curves
from svmsym.certificates.checking.point import Combination, Point, scaled, square_of
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO, Real, Space
from svmsym.certificates.checking.terms import SQUARE, Curve, Terms, is_point, root
from svmsym.certificates.checking.tight import Tight, solved
from svmsym.errors import DataError


class Lagrangian:
    """`scale`·L = constant + Σ (curvatures[v]·v² + slopes[v]·v) + Σ weights[curve]·curve."""

    def __init__(
        self, program: ExpandedProgram, multipliers: Sequence[Any], objective: bool
    ) -> None:
        self.spaces = program.variable_spaces
        self.scale, self.multipliers = scaled(multipliers, program)
        self.constant = ZERO
        self.curvatures: list[Real] = [ZERO] * len(self.spaces)
        self.slopes: list[Any] = [Combination() if space else ZERO for space in self.spaces]
        self.weights: dict[Curve, Real] = dict.fromkeys(program.curves, ZERO)
        self.curve_of = {v: curve for curve in program.curves for v in curve.variables}
        tight = {r: u for r, u in enumerate(multipliers) if isinstance(u, Tight)}
        if objective:
            self._add(program.objective, self.scale)
        for terms, u, space in zip(program.rows, self.multipliers, program.row_spaces, strict=True):
            if space:
                self._add_vector_row(terms, u, space.products(u))
            elif u and not isinstance(u, Tight):
                self._add(terms, u)
        for r, u in self._tight_multipliers(program, tight).items():
            self.multipliers[r] = u
            self._add(program.rows[r], u)
        self.slopes = [
            slope.vector(space) if space else slope
            for slope, space in zip(self.slopes, self.spaces, strict=True)
        ]
        # A ball round 0 that is known to be 0.
        self._balanced = {v for v, k in tight.values() if k is None}
        for v, k in tight.values():
            if k is not None:
                self.slopes[v][k] = ZERO

    def _add(self, terms: Terms, u: Real) -> None:
        for (v, p), c in terms.items():
            if v is None:
                self.constant += u * c
            elif p is None:
                self.slopes[v] += u * c
            elif isinstance(p, Curve):
                self.weights[p] += u * c
            elif p == SQUARE:
                self.curvatures[v] += u * c
            else:
                self.slopes[v].weights[p] += u * c

    def _add_vector_row(self, terms: Terms, u: list[fmpq], products: list[Real]) -> None:
        for (v, p), c in terms.items():
            if p is None:
                self.slopes[v].add(c, u)
            else:
                self._add({(v, None): c}, products[p])

    def _tight_multipliers(
        self, program: ExpandedProgram, tight: dict[int, Tight]
    ) -> dict[int, Real]:
        holders: dict[Any, dict[int, Real]] = defaultdict(dict)
        points: dict[int, dict[int, dict[int, Real]]] = defaultdict(lambda: defaultdict(dict))
        for r in tight:
            for (v, p), c in program.rows[r].items():
                if is_point(p):
                    points[v][r][p] = c
                else:
                    holders[v, p][r] = c

        @cache
        def vectors(v: int, space: Space) -> dict[int | None, list[Real]]:
            own = {r: space.vector(weights) for r, weights in points[v].items()}
            return dict([(None, self.slopes[v].vector(space)), *own.items()])

        equations: dict[int, dict[int | None, Real]] = {r: {None: ZERO} for r in tight}
        for r, (v, k) in tight.items():
            if k is not None and (space := self.spaces[v]):
                equations[r] = {x: vector[k] for x, vector in vectors(v, space).items()}
                continue
            for term, factor in self._balance(v).items():
                for x, c in [(None, self.coefficient(term)), *holders[term].items()]:
                    equations[r][x] = equations[r].get(x, ZERO) + factor * c
        return solved(equations)

    def _balance(self, v: int) -> Terms:
        """The combination of L's coefficients that must be 0: the scalar v's slope, or for a
        curve's k-th variable the k-th equality of its conjugate's domain."""
        curve = self.curve_of.get(v)
        if curve is None and not self.spaces[v]:
            return {(v, None): ONE}
        found = curves.domain(curve.atom, len(curve.variables), False) if curve else []
        equalities = (condition for condition, is_equality in found if is_equality)
        for own, condition in zip(curve.variables if curve else (), equalities, strict=False):
            if curve and own == v and isinstance(condition, dict):
                terms = operands(curve)
                return {terms[k][0]: terms[k][1] * c for (k, _), c in condition.items()}
        raise DataError("the certificate takes a multiplier from an equation that does not exist")

    def coefficient(self, term: tuple[Any, Any]) -> Real:
        """Of a scalar or a curve, times `scale`."""
        return self.slopes[term[0]] if term[1] is None else self.weights[term[1]]

    def least(self) -> tuple[Real, list[int]]:
        """The least value of L, and the variables along which it is not proved bounded below."""
        total, unbounded = self.constant, []
        for v, (a, b, space) in enumerate(
            zip(self.curvatures, self.slopes, self.spaces, strict=True)
        ):
            if v in self.curve_of:
                continue
            if a > 0:
                total -= square_of(b, space) / (4 * a)
            elif not (a == 0 and (v in self._balanced or (space.is_zero(b) if space else b == 0))):
                unbounded.append(v)
        uses = Counter(v for curve in self.weights for v in curve.variables)
        for curve in self.weights:
            is_alone = all(uses[v] == 1 for v in curve.variables)
            if is_alone and (value := self._least_of(curve)) is not None:
                total += value
            else:
                unbounded.append(curve.variables[0])
        return total / self.scale, unbounded

    def _least_of(self, curve: Curve) -> Real | None:
        """Times `scale`, as the least value is homogeneous in the coefficients."""
        variables, weight = curve.variables, curve.atom.curvature * self.weights[curve]
        a = self.curvatures[variables[0]] if len(variables) == 1 and curve.atom is LENGTH else ZERO
        if not (a > 0 or all(self.curvatures[v] == 0 for v in variables)):
            return None
        if curve.atom is not LENGTH:
            met = [bool(weight > 0) and v in self._balanced for v in variables]
            return curves.least(curve.atom, weight, [-self.slopes[v] for v in variables], met)
        # By Cauchy and Schwarz, this is at least a·r² − (‖b‖ − weight)·r in the length r.
        square = sum((square_of(self.slopes[v], self.spaces[v]) for v in variables), ZERO)
        if weight >= 0 and square <= weight * weight:
            return ZERO
        excess = arb(root(square) - weight).nonnegative_part()
        return -excess * excess / (4 * a) if a > 0 else None

    def is_stationary(self, v: int, point: Point) -> bool:
        a, b, value, space = self.curvatures[v], self.slopes[v], point.values[v], self.spaces[v]
        if space is None:
            return bool(2 * a * value + b * point.scale == 0)
        pairs = zip(value, b, strict=True)
        return isinstance(a, fmpq) and space.is_zero(
            [2 * a * x + y * point.scale for x, y in pairs]
        )


def operands(curve: Curve) -> list[tuple[tuple[int, Any], int]]:
    """The terms of L whose coefficients, with these signs, are the curve's c and then each u."""
    own = (curve.variables[0], curve), curve.atom.curvature
    return [own, *(((v, None), -1) for v in curve.variables)]
