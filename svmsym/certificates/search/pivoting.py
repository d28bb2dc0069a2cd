"""From an approximate optimum to an exact one, by a parametric active-set method.

Any multipliers and slacks that are nonnegative and complementary are optimal for some perturbed
program. As the perturbation shrinks they move straight towards the exact solution on their face,
until one reaches 0 and its row joins or leaves the face. Floats choose that row; only the
solutions are exact.
"""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ZERO, Real
from svmsym.certificates.search.active_set import ActiveSetSystem, Values, zeros
from svmsym.certificates.search.linear import Budget, GaveUp

_MOST_PIVOTS = 2000


@dataclass
class Start:
    """`levels` has each inequality's multiplier if it is active, and its slack if not."""

    variables: Values
    multipliers: Values
    active: set[int]
    levels: dict[int, Real]


class Contradiction(GaveUp):
    """The rows, weighted by `multipliers`, add up to a positive constant."""

    def __init__(self, multipliers: Values) -> None:
        super().__init__("in exact arithmetic no point meets the constraints")
        self.multipliers = multipliers


def pivot(program: ExpandedProgram, start: Start, budget: Budget) -> tuple[Values, Values]:
    """Exactly optimal variables and multipliers of a program whose rows are linear."""
    active, variables = set(start.active), list(start.variables)
    equalities = [r for r, equal in enumerate(program.is_equality) if equal]
    multipliers = [
        u if r in active or program.is_equality[r] else ZERO
        for r, u in enumerate(start.multipliers)
    ]
    levels: dict[int, arb] = {}
    for _ in range(_MOST_PIVOTS):
        system = ActiveSetSystem(program, sorted([*active, *equalities]), budget)
        found = system.optimum(variables, multipliers)
        if found:
            point = Point(program, found[0])
            budget.spend(len(program.rows) * (10 + point.scale.height_bits() / 300))
            ends = {r: found[1][r] if r in active else -point.residual(r) for r in start.levels}
            if all(end >= 0 for end in ends.values()):
                return found
        levels = levels or _untied(start.levels)
        if found:
            scale = arb(point.scale)
            rates = {r: arb(e) / (1 if r in active else scale) - levels[r] for r, e in ends.items()}
            blocking = [r for r, end in ends.items() if end < 0]
        else:
            rates = _along_ray(system, active, list(levels))
            blocking = [r for r, rate in rates.items() if rate < 0]
        step, row = min(((levels[r] / -rates[r]).mid(), r) for r in blocking)
        levels = {r: abs((level + step * rates[r]).mid()) for r, level in levels.items()}
        levels[row] = arb(0)
        active ^= {row}
        for r, level in levels.items():
            multipliers[r] = dyadic(level, 60) if r in active else ZERO
    raise GaveUp(f"the exact active set was not found in {_MOST_PIVOTS} pivots")


def _along_ray(
    system: ActiveSetSystem, active: set[int], inequalities: list[int]
) -> dict[int, arb]:
    program, (variables, multipliers) = system.program, system.ray()
    rates: dict[int, Any] = dict.fromkeys(inequalities, ZERO)
    if multipliers is not None:
        rates |= {r: multipliers[r] for r in active}
        if all(rate >= 0 for rate in rates.values()):
            raise Contradiction(multipliers)
    elif variables is not None:
        origin = Point(program, system.with_slacks(zeros(program.variable_spaces)))
        end = Point(program, variables)
        for r in rates.keys() - active:
            rates[r] = origin.residual(r) - end.residual(r) / end.scale
        if all(rate >= 0 for rate in rates.values()):
            raise GaveUp("in exact arithmetic the objective seems to have no bound")
    return {r: arb(rate) for r, rate in rates.items()}


def _untied(levels: dict[int, Real]) -> dict[int, arb]:
    """Positive levels in general position, so that no two rows block at once."""
    jitter = random.Random(0)
    balls = {r: abs(arb(level).mid()) for r, level in levels.items()}
    floor = (max(balls.values(), default=arb(0)) + arb(2) ** -500) * arb(2) ** -80
    return {
        r: (level * (1 + arb(jitter.random()) * 2**-60) + floor * (1 + jitter.random())).mid()
        for r, level in balls.items()
    }


def dyadic(value: Real, bits: int, direction: int = 0) -> fmpq:
    """A short rational near the value: at least it for direction 1, and at most it for −1."""
    ball = arb(value)
    edge = (ball.mid(), ball.upper(), ball.lower())[direction]
    digits, exponent = edge.man_exp()
    dropped = max(digits.bit_length() - bits, 0)
    whole, power = int(digits), int(exponent) + dropped
    return fmpq(-(-whole >> dropped) if direction > 0 else whole >> dropped) * fmpq(2) ** power
