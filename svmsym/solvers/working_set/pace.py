"""What kind of step to take next, judged from the progress that each kind has made for its work.

Work is counted, never timed, so that a solve gives the same digits every time.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from svmsym.ground.types import Array

# A working set of 512 has a Hessian of 2 MiB, which stays in a core's cache during the pair steps.
FRESH = 256  # violators that join a working set
_KEPT, _MOST_KEPT = 256, 4096  # free variables that stay in it, at first and at most (150 MiB)
_SLOW = 3  # sweeps without halving the gap, after which twice as many free variables are kept
_GAIN = 0.99  # a gap above this share of the best is no progress, unless the objective fell
_IDLE_STEPS, _IDLE_SWEEPS = 8, 3  # without progress, which together mean that rounding has won
_YIELD = 0.5  # the share of a working set that must move, or its violators were too alike
_MOST_SCATTER = 8.0  # the most luck that a violator can have, in units of the worst violation
_LUCK_POWER = 4  # it makes large luck rare, so that most of a set is still chosen on merit
_SETTLED = 0.15  # the share of the free variables that may change in a sweep, on a settled face
_CATCH_UP = 4.0  # work between catch-ups, in their own cost: they take at most a fifth of it all
_PAID = 4  # the fall in the gap for which a conjugate step has paid for itself


class Pace:
    def __init__(self) -> None:
        self.kept = _KEPT
        self.conjugate = False  # whether the next step moves all the free variables
        self.stalled = False
        self._best, self._idle = math.inf, 0
        self._mark, self._slow = math.inf, 0
        self._since_catch_up, self._patience = 0.0, _CATCH_UP
        self._face, self._steps = np.empty(0, int), 0
        self._owed = 0.0  # work for working sets, before conjugate gradients are tried again
        self._gap = self._goal = math.inf  # reaching the goal cancels what is owed
        self._scatter = 0.0

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def luck(self, count: int) -> Array:
        return self._scatter * self._random.random(count) ** _LUCK_POWER

    def record_yield(self, share: float) -> None:
        """Where few of a working set move, its violators were neighbours: spread the next one."""
        wider = min(2 * self._scatter + 0.5, _MOST_SCATTER)
        self._scatter = wider if share < _YIELD else self._scatter / 2

    def record(self, free: Array, gap: float, fell: bool, work: float) -> None:
        """Take note of a step. `fell` says that the objective did, by more than rounding."""
        sweep = 1 + len(free) / (FRESH + self.kept)  # steps that visit every free variable
        self._since_catch_up += work
        self._idle = 0 if fell or gap < _GAIN * self._best else self._idle + 1
        self._best = min(self._best, gap)
        self.stalled = self._idle > _IDLE_STEPS + _IDLE_SWEEPS * sweep

        self._slow, self._mark = (0, gap) if gap < self._mark / 2 else (self._slow + 1, self._mark)
        if self._slow > _SLOW * sweep and len(free) > self.kept:
            self._slow, self.kept = 0, min(2 * self.kept, _MOST_KEPT)

        if self.conjugate:  # the face is judged again after about two more steps
            self._owed, self._goal = work, self._gap / _PAID
            self.conjugate, self._face, self._steps = False, free, max(int(sweep) - 2, 0)
        else:
            self._owed, self._steps = self._owed - work, self._steps + 1
            if self._steps >= sweep:
                changed = len(np.setxor1d(free, self._face, True))
                large, due = len(free) > FRESH + self.kept, self._owed <= 0 or gap < self._goal
                self.conjugate = large and changed <= _SETTLED * len(free) and due
                self._face, self._steps = free, 0
        self._gap = gap

    def should_catch_up(self, debt: float) -> bool:
        """A variable set aside wrongly wastes all later work, so look now and then."""
        return self._since_catch_up > self._patience * debt > 0

    def caught_up(self, surprised: bool) -> None:
        self._since_catch_up = 0.0
        self._patience = _CATCH_UP if surprised else _CATCH_UP * self._patience
        if surprised:
            self._best, self._idle, self.stalled = math.inf, 0, False
            self._mark, self._owed, self.conjugate = math.inf, 0.0, False
