"""Every optimum of an exercise.

In a convex problem any optimal variables go with any optimal multipliers. So the KKT conditions
with one optimum's multipliers put in give all optimal variables, and the other way round. Both
sets of conditions are linear.
"""

from __future__ import annotations

import random
from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

from flint import fmpq

from svmsym.certificates.checking.checker import PRECISION
from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO
from svmsym.certificates.checking.terms import SQUARE, Terms
from svmsym.certificates.search.linear import Budget, GaveUp
from svmsym.certificates.search.pivoting import Contradiction, Start, pivot
from svmsym.errors import DataError
from svmsym.exercises.equations import Solved, constant_of, monomials, unknowns_in
from svmsym.exercises.system import PRIMAL, STATIONARY, Polynomial, System, Values
from svmsym.ground.balls import ball_precision

Box: TypeAlias = Mapping[int, tuple[fmpq, fmpq]]  # the least and greatest value of some unknowns
_WORK = 10**8


class Optima:
    """`is_whole` unless a quadratic constraint forced some variables to be held where they are."""

    def __init__(self, system: System) -> None:
        self.system, self.is_whole = system, True
        self._first = first = system.certified()
        self._solved = solved = Solved(system)
        z = system.letters
        for is_multiplier in (False, True):
            held = [v for v in range(system.count) if system.is_multiplier(v) == is_multiplier]
            half = {v: first[v] for v in held}
            for condition in system.of_kind(STATIONARY):
                solved.impose(condition.value.subs(half))
        for twin in range(system.count, len(z)):
            solved.impose(z[twin])
        self._bounds: list[Polynomial] = []
        for kind, owner, value, is_equality in system.conditions:
            if kind == STATIONARY:
                continue
            for curved in {v for own, _ in monomials(solved(value)) if own[1:] for v in own}:
                self.is_whole = False
                solved.impose(z[curved] - first[curved])
            if is_equality or (kind == PRIMAL and first[owner]):
                solved.impose(value)
                continue
            self._bounds.append(value)
            if kind == PRIMAL and value(*first):
                solved.impose(z[owner])

    @cached_property
    def spans(self) -> dict[int, tuple[fmpq | None, fmpq | None]]:
        """For each lone variable, such as an offset, its optimal values. None is no bound."""
        lone = (v for v in self.system.record.problem.variables if not v.shape)
        return {z: self._span(z, {}) for v in lone for z in self.system.places[v.name]}

    @cached_property
    def key(self) -> Values:
        """The one that is printed: each lone variable at its midpoint, and then the shortest."""
        box: dict[int, tuple[fmpq, fmpq]] = {}
        for z in self.spans:
            low, high = self._span(z, box) if box else self.spans[z]
            if low is not None and high is not None:
                box[z] = ((low + high) / 2,) * 2
        found = self.nearest([ZERO] * len(self._first), box)
        return self._first if found is None or self.system.faults(found) else found

    def varies(self, name: str) -> bool:
        """True only where another optimum has been found, with other values for this name."""
        places, chance = self.system.places[name], random.Random(0)
        if all(self._solved.forms[z].is_constant() for z in places):
            return False
        push = {z: chance.randint(1, 10**6) for z in places}
        targets = ([x + way * push.get(z, 0) for z, x in enumerate(self.key)] for way in (1, -1))
        return any(self.nearest(target, {}) != self.key for target in targets)

    def nearest(self, target: Values, box: Box) -> Values | None:
        """The optimum in the box that is nearest to the target, or None if the box holds none."""
        distance: Terms = {(z, SQUARE): ONE for z in range(len(target))}
        try:
            return self._least(distance | {(z, None): -2 * x for z, x in enumerate(target)}, box)
        except GaveUp as error:
            raise DataError(f"cannot search this exercise's optima: {error}") from None

    def _span(self, z: int, box: Box) -> tuple[fmpq | None, fmpq | None]:
        def end(way: fmpq) -> fmpq | None:
            try:
                found = self._least({(z, None): way}, box)
            except GaveUp:
                return None
            return found[z] if found else None

        fixed = constant_of(self._solved.forms[z])
        return (end(ONE), end(-ONE)) if fixed is None else (fixed, fixed)

    def _least(self, objective: Terms, box: Box) -> Values | None:
        solved, letters = self._solved.copy(), self.system.letters
        bounds = list(self._bounds)
        for z, (low, high) in box.items():
            bounds += [low - letters[z], letters[z] - high]
            if low == high:
                solved.impose(letters[z] - low)
        bounds = list(map(solved, bounds))
        if any((constant_of(bound) or 0) > 0 for bound in bounds):
            return None
        values: Any = list(map(constant_of, solved.forms))
        number = {z: v for v, z in enumerate(z for z, x in enumerate(values) if x is None)}
        if not number:
            return list(values)
        bounds = list(filter(unknowns_in, bounds))
        ties = [tie for z in number if (tie := solved.forms[z] - letters[z])]
        rows: list[Terms] = [
            {(number[own[0]] if own else None, None): c for own, c in monomials(row)}
            for row in (*bounds, *ties)
        ]
        program = ExpandedProgram(
            {(number[z], p): c for (z, p), c in objective.items() if z in number and c},
            rows,
            [r >= len(bounds) for r in range(len(rows))],
            [None] * len(rows),
            [None] * len(number),
            {},
        )
        levels = dict.fromkeys(range(len(bounds)), ONE)
        with ball_precision(PRECISION):
            try:
                start = Start([ZERO] * len(number), [ZERO] * len(rows), set(), levels)
                point = Point(program, pivot(program, start, Budget(_WORK))[0])
            except Contradiction:
                return None
        for z, v in number.items():
            values[z] = point.values[v] / point.scale
        return list(values)
