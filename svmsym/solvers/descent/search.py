"""Sweeps of coordinate descent, and Newton's method on their face where they are slow."""

from __future__ import annotations

import numpy as np

from svmsym.solvers import sparse_loops
from svmsym.solvers.descent.face import Face
from svmsym.solvers.descent.separable import Separable
from svmsym.solvers.descent.state import State
from svmsym.solvers.monitor import Monitor

_PATIENCE = 300  # passes over the matrix in which the gap does not halve
_NEAR = 1e-7  # a gap that is worth verifying, since this estimate of it runs high
_MOST_WORK = 5e7  # entries, between two looks at the clock


class Search:
    """`best` is the z of least gap, with its v."""

    def __init__(self, problem: Separable) -> None:
        self.state = state = State(problem)
        self.best = state.z.copy(), state.roots * state.w

    def run(self, wanted: float, monitor: Monitor) -> bool:
        """Whether the relative gap gets down to `wanted`, or near it."""
        state = self.state
        one_pass = state.matrix.nnz + 10.0 * len(state.z)
        least = halved = before = np.inf
        work = when_halved = when_solved = 0.0
        while True:
            gap, order = state.measure()
            if gap < least:
                least, self.best = gap, (state.z.copy(), state.roots * state.w)
                monitor.tell(gap)
            if gap <= wanted:
                return True
            monitor.check()
            if gap < halved / 2:
                halved, when_halved = gap, work
            is_near = least <= max(monitor.target, _NEAR)
            patience = (_PATIENCE * one_pass + work / 2) / (5 if is_near else 1)
            if np.isnan(gap) or work - when_halved > patience:
                return is_near
            is_slow, before = gap > before / 5, gap
            if is_slow and 2 * len(free := state.free()) >= len(order):
                face = Face(state, free)
                if face.cost <= work - when_solved and face.solve(monitor):
                    when_solved, before = work, np.inf
                    continue
                if len(face.free) and 10 * len(free) >= 9 * len(order):
                    work += face.approach(monitor)
            most = min((2 if when_solved else 5) * one_pass, max(_MOST_WORK, one_pass))
            parts = state.table, state.z, state.w, state.y
            work += 2 * one_pass + sparse_loops.sweep(state.rows, *parts, order, most, int(work))
