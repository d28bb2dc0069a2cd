"""What follows from a student's own numbers, and the first KKT condition that it breaks.

Nothing here sees an optimum. Each equation that is solved must hold at any KKT point with the
student's values, so a condition that then fails shows that there is no such point. A rounded
value stays an unknown, within its interval.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from svmsym.exercises.equations import Solved, constant_of, monomials, unknowns_in
from svmsym.exercises.optima import Box
from svmsym.exercises.system import (
    DUAL,
    KINDS,
    PRIMAL,
    SLACKNESS,
    STATIONARY,
    Condition,
    Polynomial,
    System,
)
from svmsym.ground.rationals import exact_value

Span: TypeAlias = tuple[Any, Any]  # fractions, or infinite floats
_ANY: Span = (-math.inf, math.inf)


class Verdict(NamedTuple):
    """`ok` is None where the values leave the condition open. `known` is what it was judged on."""

    kind: str
    ok: bool | None
    broken: list[Condition]
    known: Knowledge


class Knowledge:
    """Solved equations, and the bounds that the inequalities then put on the free unknowns."""

    def __init__(self, system: System, solved: Solved, given: dict[int, Span]) -> None:
        self.system, self.solved, self._given = system, solved, given
        self._spans = dict(given)
        self._reduced: dict[int, Polynomial] = {
            id(z): x for z, x in zip(system.letters, solved.forms, strict=True)
        }
        self._reduced |= {id(own.value): solved(own.value) for own in system.conditions}
        # Signs first, so that a conflict shows at the constraint that has more to say.
        bounds = sorted((c.value for c in system.conditions if not c.is_equality), key=len)
        usable = [dict(monomials(own)) for own in map(self.reduced, bounds) if unknowns_in(own)]
        for terms in usable * 2:
            self._narrow(terms)

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """In the free unknowns. It must be one of the system's letters or conditions."""
        return self._reduced[id(polynomial)]

    def _narrow(self, terms: dict[tuple[int, ...], Any]) -> None:
        """Σ terms ≤ 0 bounds each unknown by the least that the other terms can be."""
        lows = {own: self._term(own, c)[0] for own, c in terms.items()}
        unbounded = [own for own, low in lows.items() if low == -math.inf]
        total = sum(low for low in lows.values() if low != -math.inf)
        if unbounded[1:] or (not unbounded and total > 0):
            return
        for own in unbounded or terms:
            if len(own) == 1 and own[0] not in self._given:
                end = ((0 if unbounded else lows[own]) - total) / exact_value(terms[own])
                low, high = self._spans.get(own[0], _ANY)
                ends = (low, min(high, end)) if terms[own] > 0 else (max(low, end), high)
                self._spans[own[0]] = ends

    def _term(self, own: tuple[int, ...], coefficient: Any) -> Span:
        span: Any = [exact_value(coefficient)]
        for z in own:
            ends = self._spans.get(z, _ANY)
            span = [_times(a, b) for a in (min(span), max(span)) for b in ends]
        return min(span), max(span)

    def span(self, polynomial: Polynomial) -> Span:
        terms = [self._term(own, c) for own, c in monomials(self.reduced(polynomial))]
        return _total([low for low, _ in terms]), _total([high for _, high in terms])

    def value(self, polynomial: Polynomial) -> Fraction | None:
        """Where the student's numbers fix it: its value at those numbers, rounded as they are."""
        total: Any = Fraction()
        for own, coefficient in monomials(self.reduced(polynomial)):
            if not self._given.keys() >= set(own):
                return None
            total += exact_value(coefficient) * math.prod(sum(self._given[z]) / 2 for z in own)
        return total

    def is_nonzero(self, polynomial: Polynomial) -> bool:
        low, high = self.span(polynomial)
        return bool(low > 0 or high < 0)

    def _has_slack(self, condition: Condition, kind: str) -> bool:
        """Whether a constraint's one open value can grow or shrink until it holds, at no cost to
        any other."""
        free = [z for z in unknowns_in(self.reduced(condition.value)) if z not in self._given]
        if kind != PRIMAL or len(free) != 1:
            return False
        slopes = [
            (constant_of(slope), own.is_equality)
            for own in self.system.of_kind(PRIMAL)
            if (slope := self.reduced(own.value).derivative(free[0]))
        ]
        usable = all(slope and not is_equality for slope, is_equality in slopes)
        return usable and len({slope > 0 for slope, _ in slopes}) == 1  # type: ignore[operator]

    def verdict(self, kind: str) -> Verdict:
        broken, is_open = [], False
        for condition in self.system.of_kind(PRIMAL if kind == SLACKNESS else kind):
            factors = [condition.value]
            if kind == SLACKNESS:
                if condition.is_equality:
                    continue
                factors.append(self.system.letters[condition.owner])
            values = list(map(self.value, factors))
            if kind == SLACKNESS:
                fails = all(map(self.is_nonzero, factors))
            elif condition.is_equality:  # one that can still be solved has not failed yet
                fails = None not in values and self.is_nonzero(condition.value)
            else:
                fails = self.span(condition.value)[0] > 0
            broken += [condition] * fails
            is_open |= None in values and 0 not in values and not self._has_slack(condition, kind)
        return Verdict(kind, False if broken else None if is_open else True, broken, self)

    def equations(self, kind: str) -> Iterator[Polynomial]:
        """Those that the condition is now known to demand."""
        if kind != SLACKNESS:
            yield from (c.value for c in self.system.of_kind(kind) if c.is_equality)
            return
        for _, owner, value, is_equality in self.system.of_kind(PRIMAL):
            multiplier = self.system.letters[owner]
            if not is_equality and self.is_nonzero(multiplier):
                yield value
            elif not is_equality and self.is_nonzero(value):
                yield multiplier

    def using(self, kind: str) -> Knowledge:
        """Itself, if the condition has nothing to add."""
        solved = self.solved.copy()
        equations = sorted(self.equations(kind), key=lambda e: len(unknowns_in(self.reduced(e))))
        moved = [solved.impose(equation) for equation in equations]
        return Knowledge(self.system, solved, self._given) if any(moved) else self


def _times(a: Any, b: Any) -> Any:
    if a and b and math.inf in (abs(a), abs(b)):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b if a and b else 0


def _total(ends: list[Any]) -> Any:
    return next((end for end in ends if isinstance(end, float)), None) or sum(ends)


def deduce(system: System, box: Box) -> dict[str, Verdict]:
    """A verdict on each kind of condition, in the order in which they were met."""
    rounded = {z: (exact_value(a), exact_value(b)) for z, (a, b) in box.items() if a != b}
    solved = Solved(system, rounded.keys())
    solved.forms = tuple(
        system.zero + box[z][0] if z in box and z not in rounded else letter
        for z, letter in enumerate(system.letters)
    )
    # Multipliers lead to the variables by stationarity, and variables lead back by slackness.
    from_dual = any(map(system.is_multiplier, box))
    order = KINDS if from_dual else (PRIMAL, SLACKNESS, STATIONARY, DUAL)
    known, as_given = Knowledge(system, solved, rounded), None
    if from_dual:  # so that θ is known, whichever condition fails
        more = known.using(STATIONARY)
        known = (
            more if more.verdict(STATIONARY).broken == known.verdict(STATIONARY).broken else known
        )
    while True:
        verdicts = {kind: known.verdict(kind) for kind in order}
        failed = (condition for verdict in verdicts.values() for condition in verdict.broken)
        is_sure = any(known.value(condition.value) is not None for condition in failed)
        if as_given:  # the variables were feasible, until slackness made constraints tight
            if verdicts[PRIMAL].broken:
                verdicts[SLACKNESS] = verdicts[PRIMAL]
            verdicts[PRIMAL] = as_given
        steps = ((kind, known.using(kind)) for kind in (() if is_sure else order))
        kind, more = next(((k, found) for k, found in steps if found is not known), ("", known))
        if more is known:
            return verdicts
        # Equations that contradict each other give values that mean nothing to the others.
        if any(more.value(e) is not None and more.is_nonzero(e) for e in known.equations(kind)):
            return verdicts | {kind: more.verdict(kind)}
        if not from_dual and kind != PRIMAL:
            if verdicts[PRIMAL].broken:
                return verdicts
            as_given = verdicts[PRIMAL]
        known = more
