"""Slack variables at the least values that meet their constraints.

The way back from the dual may give one as a difference, and C times its rounding can exceed the
whole objective. The verifier's residuals say what it should be.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svmsym.ground.types import Array
from svmsym.problem import Declaration, Problem
from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.reading import degree
from svmsym.verification.measurement import Measurement


class _Use(NamedTuple):
    slope: float
    axes: list[int]  # where the variable's letters are among the constraint's


def tightened(measured: Measurement, *, shared: bool) -> dict[str, Array]:
    """New values, each rounded towards feasibility, or 0 where rounding leaves that in doubt.

    Where several could take up a constraint, `shared` chooses the one with the fewest indices.
    """
    residuals, found = {s.constraint.name: s.residual for s in measured.slacks}, {}
    for name, uses in _slack_variables(measured.record.lifted.problem, shared).items():
        value = measured.given.values[name]
        side = -np.sign(next(iter(uses.values())).slope)
        least = np.full(np.shape(value), -np.inf)
        for constraint, (slope, axes) in uses.items():
            residual, last = residuals[constraint], range(-len(axes), 0)
            step, doubt = (
                np.moveaxis(np.broadcast_to(part, residual.value.shape), axes, last) / abs(slope)
                for part in (residual.upper, 2 * residual.radius)
            )
            needed = side * value + step
            needed = np.where(needed - side * value < step, np.nextafter(needed, np.inf), needed)
            needed = np.where(np.abs(needed) <= doubt, 0, needed)
            least = np.maximum(least, needed.reshape(-1, *least.shape).max(axis=0))
        found[name] = side * least + 0.0
    return found


@lru_cache(maxsize=128)
def _slack_variables(lifted: Problem, shared: bool) -> dict[str, dict[str, _Use]]:
    """Linear variables that loosen every constraint that they are in, no two in the same one."""
    scope, found, taken = lifted.declarations, {}, set[str]()
    objective = expand(lifted.objective, scope)
    for variable in sorted(lifted.variables, key=lambda v: len(v.letters), reverse=not shared):
        holders = [c for c in lifted.constraints if variable.name in t.names_in(c.residual)]
        uses = {c.name: use for c in holders if (use := _use(variable, c, lifted))}
        linear = all(degree(monomial, variable.name) <= 1 for monomial, _ in objective)
        one_way = len({use.slope > 0 for use in uses.values()}) == 1
        if linear and one_way and len(uses) == len(holders) and taken.isdisjoint(uses):
            found[variable.name] = uses
            taken.update(uses)
    return found


def _use(variable: Declaration, constraint: Constraint, lifted: Problem) -> _Use | None:
    """None unless the inequality holds the variable once, times a number, at its own letters."""
    match list(expand(constraint.residual, lifted.declarations).holding([variable.name])):
        case [(monomial, slope)] if slope.is_number and constraint.relation != "==":
            match monomial.factors:
                case [(t.Ref(_, indices), 1)] if not monomial.bound:
                    axes = [constraint.letters.index(i) for i in indices if i in constraint.letters]
                    if len(set(axes)) == len(indices):
                        return _Use(float(slope), axes)
    return None
