"""A point near the float one that provably meets the problem as written.

The search moves the lifted variables too, since they turn each corner into smooth rows. It leaves
out those that only the objective needs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from flint import fmpq

from svmsym.atoms import LENGTH
from svmsym.certificates.checking.point import Combination, Point, square_of
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO, Real, Space, has_balls
from svmsym.certificates.checking.terms import SQUARE, Curve, Terms, applied, is_point, root
from svmsym.certificates.checking.tight import Tight
from svmsym.certificates.checking.written import WrittenPoint, outside_types
from svmsym.certificates.search.active_set import Values
from svmsym.certificates.search.gradients import (
    TINY,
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
from svmsym.problem import tree as t
from svmsym.problem.lifting import lift
from svmsym.problem.model import Problem
from svmsym.problem.primal import Constraint


def written_point(
    problem: Problem, lifted: Problem, program: ExpandedProgram, variables: Values, budget: Budget
) -> tuple[Values, Real]:
    """The point, and the objective there."""
    own = {v for variable in problem.variables for v in program.places[variable.name]}
    signed = {
        v
        for curve in program.curves
        for k, v in enumerate(curve.variables)
        if curve.atom.argument(k).domain.sign
    }
    rows = _needed_rows(problem, lifted, program, own | signed)
    bent = {v for curve in program.curves for v in curve.variables}
    bent |= {v for r in rows for v, p in program.rows[r] if p == SQUARE}
    objectives = []

    def conditions_at(zero: set[int], values: Values) -> list[Condition]:
        tangent = _Tangent(program, values)
        domains = (
            Condition(
                ("domain", v),
                -values[v],
                "==" if v in zero else "<=",
                partial(dict, {(v, None): -ONE}),
            )
            for v in sorted(signed)
        )
        return [*domains, *(c for r, how in rows.items() for c in tangent.conditions(r, how))]

    def written(values: Values) -> Values:
        return [value if v in own else None for v, value in enumerate(values)]

    def is_accepted(values: Values) -> bool:
        try:
            point = WrittenPoint(problem, program, written(values))
            if outside_types(problem, program, point.values) or list(point.broken_rows()):
                return False
            objectives.append(point.objective())
        except DataError:
            return False
        return True

    cheap = set(range(len(variables))) - own - bent
    variables = _with_forms_defined(problem, lifted, program, variables, rows)
    found = repaired(variables, partial(conditions_at, set()), is_accepted, cheap, budget)
    # On a domain's edge there may be no room: p·log(p/0) has a value only at p = 0.
    edge = 1e-9 * size_of(variables[v] for v in signed)
    if found is None and (zero := {v for v in signed if float(variables[v]) < edge}):
        found = repaired(variables, partial(conditions_at, zero), is_accepted, cheap, budget)
    if found is None:
        raise GaveUp("no point near the solution is provably feasible")
    return written(found), objectives[-1]


def forms_of(problem: Problem, lifted: Problem) -> list[Constraint]:
    """The constraints ⟨e, pⱼ⟩ = Σᵢ Mᵢⱼuᵢ that lifting adds for quadratic forms."""
    return [c for c in lifted.constraints[len(problem.constraints) :] if isinstance(c.left, t.Dot)]


def _with_forms_defined(
    problem: Problem,
    lifted: Problem,
    program: ExpandedProgram,
    values: Values,
    rows: dict[int, str],
) -> Values:
    """Each e as Σᵢ uᵢpᵢ. Where M is nearly singular, a solver's can be far from that."""
    forms = (c for c in forms_of(problem, lifted) if rows.keys() & program.places[c.name])
    names, values = {name for c in forms for name in t.names_in(c.left)}, list(values)
    for definition in (d for d in lift(problem).definitions if d.name in names):
        point, places = WrittenPoint(problem, program, values), program.places[definition.name]
        for v, at in zip(places, point.grid(definition.letters), strict=True):
            if space := program.variable_spaces[v]:
                values[v] = list(map(middle, point.vector(point.of(definition.value, at), space)))
    return values


def _needed_rows(
    problem: Problem, lifted: Problem, program: ExpandedProgram, wanted: set[int]
) -> dict[int, str]:
    """The problem's own, and those that bound the wanted variables. Each with its origin."""
    needed = {v.name for v in lifted.variables if not wanted.isdisjoint(program.places[v.name])}
    origins = {constraint.name: "own" for constraint in problem.constraints}
    forms, before = forms_of(problem, lifted), -1
    while len(needed) + len(origins) > before:
        before = len(needed) + len(origins)
        for constraint in lifted.constraints:
            held = {n for n in t.names_in(constraint.left) if n in program.places}
            if constraint.name in origins or held & needed:
                origins.setdefault(constraint.name, "form" if constraint in forms else "lifted")
                needed |= t.names_in(constraint.residual)
    return {
        r: how for name, how in origins.items() for r in program.places[name] if program.rows[r]
    }


class _Tangent:
    """The rows, linearised at a point."""

    def __init__(self, program: ExpandedProgram, values: Values) -> None:
        self.program, self.values, self.point = program, values, Point(program, values)
        self.spaces = program.variable_spaces
        self._value, self._slopes = cache(self._curve_value), cache(self._curve_gradient)

    def conditions(self, r: int, origin: str) -> Iterator[Condition]:
        terms, space = self.program.rows[r], self.program.row_spaces[r]
        size = size_of(c for (v, _), c in terms.items() if v is not None)
        if space:
            yield from self._coordinates(r, space, "==" if origin == "own" else "~", size)
            return
        plain = {term: c for term, c in terms.items() if not isinstance(term[1], Curve)}
        value = self.point.value(plain) / self.point.scale
        value += sum(c * self._value(p) for (_, p), c in terms.items() if isinstance(p, Curve))
        is_exact = origin == "own" or (origin == "lifted" and not has_balls([value]))
        relation = ("==" if is_exact else "~") if self.program.is_equality[r] else "<="
        is_linear = all(p is None or is_point(p) for _, p in terms)
        gradient, tight = partial(self._gradient, terms), Tight(r) if origin == "own" else None
        yield Condition(r, value, relation, gradient, size, is_linear, tight)

    def _coordinates(self, r: int, space: Space, relation: str, size: float) -> Iterator[Condition]:
        total = Combination()
        gradients: list[Gradient] = [defaultdict(fmpq) for _ in range(space.size)]
        for (v, p), c in self.program.rows[r].items():
            if p is None:
                total.add(c, self.values[v])
                for k, gradient in enumerate(gradients):
                    gradient[v, k] = c
                continue
            total.weights[p] += c * (ONE if v is None else self.values[v])
            for (_, k), entry in (
                along(v, space.vector({p: c}), ONE).items() if v is not None else ()
            ):
                gradients[k][v, None] += entry
        for k, value in enumerate(total.vector(space)):
            yield Condition((r, k), value, relation, gradients[k].copy, size)

    def _gradient(self, terms: Terms) -> Gradient:
        parts: list[tuple[Real, Gradient]] = []
        points: dict[int, dict[int, Real]] = defaultdict(dict)
        for (v, p), c in terms.items():
            if isinstance(p, Curve):
                parts.append((c, self._slopes(p)))
            elif p == SQUARE:
                parts.append((c, self._radial(v, 2 * ONE)))
            elif p is not None:
                points[v][p] = c
            elif v is not None:
                parts.append((c, {(v, None): ONE}))
        for v, weights in points.items():
            if space := self.spaces[v]:
                parts.append((ONE, along(v, metric(space, space.vector(weights)), ONE)))
        return combined(parts)

    def _radial(self, v: int, factor: Real) -> Gradient:
        if space := self.spaces[v]:
            return along(v, metric(space, self.values[v]), factor)
        return {(v, None): factor * self.values[v]}

    def _inside(self, curve: Curve) -> list[Real]:
        """The arguments, moved into the domain."""
        given = enumerate(self.values[v] for v in curve.variables)
        return [max(x, TINY) if curve.atom.argument(k).domain.sign else x for k, x in given]

    def _curve_value(self, curve: Curve) -> Real:
        if curve.atom is not LENGTH:
            return applied(curve.atom, self._inside(curve))
        return root(sum((square_of(self.values[v], self.spaces[v]) for v in curve.variables), ZERO))

    def _curve_gradient(self, curve: Curve) -> Gradient:
        if curve.atom is not LENGTH:
            slopes = differences(partial(applied, curve.atom), self._inside(curve))
            return {(v, None): slope for v, slope in zip(curve.variables, slopes, strict=True)}
        length = self._value(curve)
        return combined((ONE, self._radial(v, 1 / length)) for v in curve.variables if length > 0)
