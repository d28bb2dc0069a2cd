"""Sweeps of coordinate descent, and Newton's method on their face where they are slow."""

from __future__ import annotations

import numpy as np

from svmsym.ground.types import Array
from svmsym.solvers import sparse_loops
from svmsym.solvers.descent.face import Face
from svmsym.solvers.descent.separable import Separable
from svmsym.solvers.descent.state import State
from svmsym.solvers.monitor import Monitor

_PATIENCE = 300  # passes over the matrix in which the gap does not halve
_NEAR = 1e-7  # a gap that is worth verifying, since this estimate of it runs high
_STRIDES = 1.4, 1.7  # over-relaxation on a settled face: the stiffer the face, the more it pays
_STIFF = 20  # sweeps that the last round took
_MOST_WORK = 2e8  # entries, between two looks at the clock


class Search:
    """`best` is the z of least gap, with its v."""

    def __init__(self, problem: Separable, start: Array | float = 0.0) -> None:
        self.state = state = State(problem, start)
        self.best = state.z.copy(), state.roots * state.w

    def run(self, wanted: float, monitor: Monitor) -> bool:
        """Whether the relative gap gets down to `wanted`, or near it."""
        state = self.state
        one_pass = state.matrix.nnz + 10.0 * len(state.z)
        least = halved = before = np.inf
        work = when_halved = when_solved = 0.0
        may_overshoot, is_stiff = True, False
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
            is_slow, free = gap > before / 5, state.free()
            is_settled = 10 * len(free) >= 9 * len(order)
            may_overshoot = may_overshoot and not gap > before
            overshoots = may_overshoot and is_settled and gap > before / 200
            stride = _STRIDES[is_stiff] if overshoots else 1.0
            before = gap
            if is_slow and 2 * len(free) >= len(order):
                face = Face(state, free)
                if face.cost <= work - when_solved and face.solve(monitor):
                    when_solved, before = work, np.inf
                    continue
                if len(face.free) and is_settled:
                    work += face.approach(monitor)
            most = min((2 if when_solved else 5) * one_pass, max(_MOST_WORK, one_pass))
            parts = state.rows, state.table, state.z, state.w, state.y
            fall = 20.0 if gap >= 5 * wanted else 4 * gap / wanted
            done = sparse_loops.sweep(*parts, order, most, fall, int(work), stride)
            work += 2 * one_pass + done
            is_stiff = done > _STIFF * one_pass * len(order) / len(state.z)
