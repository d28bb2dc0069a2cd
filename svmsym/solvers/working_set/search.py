"""The outer loop of the working-set method.

Each step solves a dense subproblem and updates the gradient of the *active* variables only. Those
far from leaving their bound are set aside, and their gradients are caught up before any verdict.
"""

from __future__ import annotations

import time

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.qp import Settings, UnboundedQP
from svmsym.solvers.working_set.conjugate import FreeFace
from svmsym.solvers.working_set.pace import FRESH, Pace
from svmsym.solvers.working_set.problem import GroupedQP
from svmsym.solvers.working_set.start import tidied
from svmsym.solvers.working_set.violations import Violations

_HEADROOM = 0.1
_WHOLE = 640  # so few active variables are solved together
_FEW = 64  # and so few are not worth cutting down
_TIGHTEN = 0.1
_NEAR = 1e-2  # a gap from which one whole step aims at the target
_REACH = 1.0
_SHRINK = 0.6
_RETRIES = 3


class Search:
    """`v` is always feasible, even after Ctrl-C. `gradient` is its own once `run` returns."""

    def __init__(self, problem: GroupedQP, start: Array, settings: Settings) -> None:
        self.problem, self.settings, self.v = problem, settings, start.copy()
        self.everything = np.arange(len(start))
        self.timed_out = False
        self._start = start
        self._state: Violations | None = None  # the last, until v or the gradient changes
        self._age = np.zeros(len(start))  # steps since each variable was in a working set

    def run(self) -> None:
        """Descend until the gap is met, by a gradient whose drift is too small to matter."""
        self.evaluate()
        self._first_gradient = self.gradient.copy()
        best, best_gap = self.v, np.inf
        for _ in range(_RETRIES):
            self._descend()
            state = self._tidy()
            drift = self.problem.rounding * self._travel * self.problem.length
            if not self.timed_out and not self._met(state, drift):
                state = self.evaluate()
            if state.gap <= best_gap:
                best, best_gap = self.v.copy(), self._report(state)
            if self._met(state):
                self.timed_out = False
                return
            if self.timed_out:
                break
        if not np.array_equal(best, self.v):
            self.v = best
            self.evaluate()

    def evaluate(self) -> Violations:
        """Compute the objective and the whole gradient from scratch."""
        self.objective, self.gradient = self.problem.evaluate(self.v)
        self._state = None
        self._aside: list[tuple[Array, Array]] = []  # variables, and the v their gradients are at
        self._travel = 0.0  # Σ length·|step| from here on, which bounds the gradient's drift
        return self.violations(self.everything)

    def _descend(self) -> None:
        problem = self.problem
        state = self._refocus(self.violations(self.everything))
        pace = Pace()
        while not self._expired():
            finished = self._met(state) or state.worst <= state.floor or pace.stalled
            if finished or pace.should_catch_up(self._debt()):
                within, state = state.worst, self._catch_up()
                if self._met(state) or (finished and state.worst <= 2 * within):
                    return
                pace.caught_up(surprised=state.worst > 2 * within)
                state = self._refocus(state)
            before, conjugate = self.objective, pace.conjugate
            work = self._conjugate_step(state) if conjugate else self._step(state, pace)
            self._watch_for_ray()
            state = self.violations(problem.active)
            fell = before - self.objective > 8 * EPSILON * abs(before)
            pace.record(state.subset[state.free], self._report(state), fell, work)
            state = self._shrink(state)

    def _conjugate_step(self, state: Violations) -> float:
        """Move all the free variables together. Gives the work, in kernel entries."""
        near = state.nearly_free()
        variables, face = state.subset[near], FreeFace(self.problem, state.subset[near])

        def elsewhere(change: Array, levels: Array) -> float:
            moved = change - levels[state.group]
            return float(np.maximum(state.up - moved, state.down + moved)[~near].max(initial=0))

        start, enough = self.v[variables], self._enough(state)
        end, change = face.descend(start, state.reduced[near], enough, self._expired, elsewhere)
        self._move(state, variables, end, change)
        return face.work

    def _enough(self, state: Violations) -> float:
        """A largest violation at which the target should be met."""
        goal = _HEADROOM * self.settings.target * abs(self.objective) / (state.gap or np.inf)
        return max(min(state.worst * goal, self.settings.target * state.scale) / 4, state.floor)

    def _move(self, state: Violations, variables: Array, end: Array, change: Array) -> None:
        """`change` is what the move adds to the active variables' gradient."""
        step, place = end - self.v[variables], np.searchsorted(state.subset, variables)
        self.v[variables], self._state = end, None
        self.gradient[state.subset] += change
        self.objective += float(step @ (state.reduced[place] + change[place] / 2))
        self._travel += self.problem.length[variables] @ np.abs(step)

    def _step(self, state: Violations, pace: Pace) -> float:
        """Solve one subproblem. Gives the work, in kernel entries."""
        from svmsym.solvers.working_set.dense import Subproblem

        problem, groups, active = self.problem, self.problem.groups, self.problem.active
        chosen = state.contenders(_REACH * state.worst) if problem.is_tabled else active
        whole = len(chosen) <= max(_WHOLE, FRESH + pace.kept)
        if not whole:
            chosen = state.working_set(FRESH, pace.kept, self._age, pace.luck(len(active)))
        self._age += 1
        self._age[chosen] = 0
        present = np.flatnonzero(np.bincount(np.append(groups.group[chosen], groups.linked)))
        part = Subproblem(
            problem.hessian(chosen),
            self.gradient[chosen] - state.levels[groups.group[chosen]],
            self.v[chosen],
            problem.lower[chosen],
            problem.upper[chosen],
            np.append(groups.starts(chosen)[present], len(chosen)),
            np.searchsorted(present, groups.linked),
            groups.circuits,
        )
        tolerance = 2 * state.worst * _TIGHTEN ** (3 if whole else 1)
        if whole and state.gap < _NEAR * abs(self.objective):
            tolerance = min(tolerance, self._enough(state))
        try:
            part.solve(max(tolerance, state.floor), self._expired)
        except UnboundedQP as unbounded:
            raise UnboundedQP(self._placed(unbounded.ray, chosen)) from None
        step = part.v - self.v[chosen]
        moved = np.flatnonzero(step)
        pace.record_yield(len(moved) / len(chosen))
        if len(chosen) == len(active):
            change = part.times(step)
        elif problem.is_tabled:
            change = problem.product(active, self._placed(step, chosen))
        else:
            inside = chosen[(part.lower < part.v) & (part.v < part.upper)]
            free = np.append(self._without(active[state.free], chosen), inside)
            change = problem.active_operator(chosen[moved], free)(step[moved])
        self._move(state, chosen, part.v, change)
        return len(moved) * len(active) / 3 + 4 * len(chosen) ** 2 + part.work

    def _watch_for_ray(self) -> None:
        """The way come so far is a ray, if no bound stands in it and it has no curvature."""
        problem, way = self.problem, self.v - self._start
        moved = np.flatnonzero(way)
        if (
            not len(moved)
            or np.isfinite(np.where(way > 0, problem.upper, problem.lower)[moved]).any()
        ):
            return
        curvature = way @ (self.gradient - self._first_gradient)
        flat = curvature <= 2 * EPSILON * (problem.length @ np.abs(way)) ** 2
        if flat and way @ self._first_gradient < 0 and np.isin(moved, problem.active).all():
            raise UnboundedQP(way)

    def _shrink(self, state: Violations) -> Violations:
        if len(state.subset) <= min(_FEW, _WHOLE) or self.problem.is_tabled:
            return state
        contenders = state.contenders(_REACH * state.worst)
        if len(contenders) > _SHRINK * len(state.subset):
            return state
        self._aside.append((self._without(state.subset, contenders), self.v.copy()))
        self.problem.focus(contenders)
        return self.violations(contenders)

    def _refocus(self, state: Violations) -> Violations:
        """Choose the active variables anew, from the conditions on all of them."""
        active = self.problem.active
        if len(active) and not len(self._without(state.contenders(_REACH * state.worst), active)):
            if len(active) < len(self.v):
                self._aside.append((self._without(self.everything, active), self.v.copy()))
            return self.violations(active)
        self.problem.focus(self.everything)
        return self._shrink(state)

    def _debt(self) -> float:
        """The kernel entries that catching up would take."""
        return float(sum(len(them) * np.count_nonzero(self.v != v) for them, v in self._aside))

    def _catch_up(self) -> Violations:
        for variables, v in self._aside:
            self.gradient[variables] += self.problem.product(variables, self.v - v)
            self._state = None
        self._aside = []
        return self.violations(self.everything)

    def _tidy(self) -> Violations:
        self._catch_up()
        before, self.v = self.v, tidied(self.problem, self.v)
        if not np.array_equal(self.v, before):
            self.gradient += self.problem.product(self.everything, self.v - before)
            self._state = None
        return self.violations(self.everything)

    def _placed(self, values: Array, variables: Array) -> Array:
        return np.bincount(variables, values, len(self.v))

    def _without(self, variables: Array, others: Array) -> Array:
        kept = np.ones(len(self.v), bool)
        kept[others] = False
        return variables[kept[variables]]

    def violations(self, subset: Array) -> Violations:
        state = self._state
        if state is None or not (state.subset is subset or np.array_equal(state.subset, subset)):
            state = self._state = Violations(self.problem, self.v, self.gradient, subset)
        return state

    def _met(self, state: Violations, error: Array | None = None) -> bool:
        target = self.settings.target
        if not state.worst <= target * state.scale:
            return False
        gap = state.gap if error is None else state.gap_within(error)
        return gap <= _HEADROOM * target * abs(self.objective)

    def _report(self, state: Violations) -> float:
        gap = state.gap
        if self.settings.progress:
            self.settings.progress(1 / (1 + abs(self.objective) / gap) if gap else 0.0)
        return gap

    def _expired(self) -> bool:
        deadline = self.settings.deadline
        self.timed_out = deadline is not None and time.monotonic() >= deadline
        return self.timed_out
