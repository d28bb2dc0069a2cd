"""How far some variables are from the KKT conditions, and which to work on next."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.working_set.problem import GroupedQP


class Violations:
    """The conditions on the variables `subset`. Arrays run over the subset, or over the groups."""

    def __init__(self, problem: GroupedQP, v: Array, gradient: Array, subset: Array) -> None:
        self.problem, self.subset = problem, subset
        groups, self.total = problem.groups, float(np.abs(v).sum()) + problem.qp.mass
        v, gradient, self.group = v[subset], gradient[subset], groups.group[subset]
        self.below, self.above = v - problem.lower[subset], problem.upper[subset] - v
        self.free = (self.below > 0) & (self.above > 0)
        self.rising = np.where(self.above > 0, gradient, np.inf)
        self.falling = np.where(self.below > 0, gradient, -np.inf)
        self.least, self.most = np.full(groups.count, np.inf), np.full(groups.count, -np.inf)
        starts = groups.starts(subset)
        present = np.flatnonzero(starts[1:] > starts[:-1])
        self.least[present] = np.minimum.reduceat(self.rising, starts[present])
        self.most[present] = np.maximum.reduceat(self.falling, starts[present])
        self.levels = groups.levels(self.most, self.least)
        level = self.levels[self.group]
        self.reduced = gradient - level
        self.up, self.down = level - self.rising, self.falling - level  # negative where satisfied
        self.each = np.maximum(self.up, self.down)
        self.worst = float(self.each.max(initial=0))
        # The gradient's size where it matters, and the change in it from v's last digit.
        near = self.each >= -self.worst
        self.scale = float((abs(problem.linear[subset]) + abs(gradient))[near].max(initial=0))
        digit = (abs(v) * problem.length[subset] ** 2)[self.free].max(initial=0)
        self.floor = EPSILON * (self.scale + float(digit))

    @cached_property
    def gap(self) -> float:
        return self.gap_within(0.0)

    def gap_within(self, error: Array | float) -> float:
        """A bound on the duality gap, if each gradient may also be off by `error`.

        A violation costs its size times the distance between the bounds. Where that is infinite
        the primal point is infeasible, and stretching it to feasibility costs ‖v‖₁ times as much.
        """
        excess, width = np.maximum(self.each + error, 0), self.below + self.above
        finite = np.isfinite(width)
        infeasibility = excess[~finite].max(initial=0)
        stretch = infeasibility and infeasibility * (self.total or np.inf)
        return float(excess[finite] @ width[finite] + stretch)

    def contenders(self, reach: float) -> Array:
        """The variables that are free, or within `reach` of leaving their bound."""
        return self.subset[self._with_extremes(self.each >= -reach)]

    def nearly_free(self) -> Array:
        """A mask of the free variables, and of a fifth as many that are nearest to being so."""
        near, held = self.free.copy(), np.flatnonzero(~self.free & (self.each >= -self.worst))
        near[_largest(self.each, held, int(near.sum()) // 5)] = True
        return near

    def working_set(self, fresh: int, kept: int, age: Array, luck: Array) -> Array:
        """`fresh` violators, half from each side, and up to `kept` recent free variables.

        Violators are ranked by their violation, plus `luck` times the worst.
        """
        chosen = np.zeros(len(self.subset), bool)
        for side in (self.up, self.down):
            score = side + self.worst * luck * (side > 0)
            chosen[_largest(score, np.flatnonzero(side >= -self.worst), fresh // 2)] = True
        chosen = self._with_extremes(chosen)
        others = np.flatnonzero(self.free & ~chosen)
        chosen[_largest(-age[self.subset], others, kept)] = True
        return self.subset[chosen]

    def _with_extremes(self, chosen: Array) -> Array:
        """Add the best partners: each group's extremes, if it is linked or has a chosen member."""
        needed = np.zeros(len(self.levels), bool)
        needed[self.group[chosen]] = needed[self.problem.groups.linked] = True
        for values, extreme in ((self.rising, self.least), (self.falling, self.most)):
            ties = np.flatnonzero((values == extreme[self.group]) & np.isfinite(values))
            firsts = np.append(ties[:1], ties[1:][self.group[ties[1:]] > self.group[ties[:-1]]])
            chosen[firsts[needed[self.group[firsts]]]] = True
        return chosen


def _largest(values: Array, candidates: Array, count: int) -> Array:
    if len(candidates) <= count:
        return candidates
    return candidates[np.argpartition(-values[candidates], count)[:count]]
