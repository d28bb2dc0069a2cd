"""The path that users hold."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmsym.api.outcome import Outcome
from svmsym.api.paths import judged_outcome
from svmsym.api.solution import Solution
from svmsym.api.solving import solution_of, solved
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers, relative_tolerance
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.numeric.data import Data
from svmsym.numeric.functions import Functions
from svmsym.numeric.parametric import ParametricDual
from svmsym.printing import always_prints
from svmsym.problem import Problem
from svmsym.report import Report, Row
from svmsym.solvers.neighbours import Neighbours
from svmsym.solvers.qp import Settings
from svmsym.symbolic.engine import Derived, derived
from svmsym.tracing.changes import Change
from svmsym.verification.measurement import Measurement

ON_THE_PATH = 1e-6  # the gap of a point that is not rounded with a solve's care
_ROUNDING = 1e-12  # of the constraints' largest term
_TIED = (
    "A row is on the margin with its multiplier at a bound, so the multipliers may not be unique."
)


@always_prints
@dataclass(eq=False, repr=False)
class Path:
    """The solutions for each value of the parameter `over`. Get one from `svmsym.path`.

    If it is `curved` it claims no breakpoints. Otherwise `breakpoints` has all of them up to
    `reached`, which is the range's end unless `notes` says why not, and `changes` has what
    happens at each.
    """

    problem: Problem
    over: str
    between: tuple[float, float]
    _found: Derived
    _data: Data
    _settings: Settings
    reached: float
    curved: bool = False
    breakpoints: Array = field(default_factory=lambda: np.zeros(0))
    changes: tuple[tuple[Change, ...], ...] = ()
    notes: tuple[str, ...] = ()
    verified: bool = False  # it is whole, and the verifier accepted each point that it was shown
    _dual: ParametricDual | None = None
    _grid: dict[float, tuple[Solution, Neighbours]] = field(default_factory=dict)
    _samples: dict[float, Solution] = field(default_factory=dict)  # which the pictures share

    @property
    def rows(self) -> list[Array]:
        """For each breakpoint, the rows from 0 whose multipliers change their state."""
        rows = ([change.row for change in own if change.row is not None] for own in self.changes)
        return [np.unique(np.array(own, int)) for own in rows]

    @property
    def values(self) -> Array:
        """The breakpoints with both ends, or where a curved path was solved."""
        ends = [self.between[0], self.reached]
        return np.array(sorted(self._grid)) if self.curved else np.union1d(ends, self.breakpoints)

    @cached_property
    def solutions(self) -> tuple[Solution, ...]:
        """At each of `values`."""
        return tuple(map(self.at, self.values))

    def at(self, value: float) -> Solution:
        """The verified solution, read off the path or else solved for, as its `method` says."""
        low, high = self.between
        number = as_numbers(value, self.over)
        if np.ndim(number) or not low <= float(number) <= high:
            raise DataError(
                f"{self.over} must be one number from {low:g} to {high:g}, the path's range, "
                f"not {value!r}"
            )
        value, settings = float(number), self._settings
        if value in self._grid:
            return self._grid[value][0]
        if self._grid:
            nearest = min(self._grid, key=lambda known: abs(known - value))
            settings = replace(settings, neighbours=self._grid[nearest][1].copy())
        # Where the offset has an interval the path holds one end, and a solve gives the middle.
        if self._dual and value <= self.reached and not (own := self._dual.stretch(value)).loose:
            outcome = self._judged(value, settings.target)
            if outcome.report.ok:
                noted = replace(outcome, notes=(_TIED,) * bool(own.tied))
                return solution_of(self._found, noted, settings)
        return solved(*self._posed(value), settings)

    def _posed(self, value: float) -> tuple[Derived, Data]:
        data = self._data.with_values({self.over: np.array(value)})
        return derived(self.problem, data.values), data

    def _judged(self, value: float, tolerance: float) -> Outcome:
        assert self._dual is not None
        return judged_outcome(*self._dual.at(value), tolerance)

    def _gaps(self, values: Array, tolerance: float) -> Array:
        """Of the path's own points, and ∞ for one that fails in another way.

        A large C makes much of a rounding, and so does an optimum near 0. A point that is off by
        no more is measured by its dual value's distance from a verified solve's.
        """
        judged = (self._judged(value, tolerance) for value in values)
        found = [(o.report, o.report.ok or _is_rounded(o.measured)) for o in judged]
        gaps = np.array([r.gap if r.ok or (r.gap or 0) > tolerance else np.inf for r, _ in found])
        for k in (k for k, (report, rounded) in enumerate(found) if rounded and not report.ok):
            size = max(abs(report.objective or 0) for report, _ in found[max(k - 1, 0) : k + 2])
            with quietly():
                alone = solved(*self._posed(values[k]), self._settings)
            point = self._judged(values[k], tolerance).measured.given
            miss = abs(Functions(self._found)._dual(point)[1] - alone.objective)
            if alone.gap <= tolerance or abs(alone.objective) <= EPSILON * size:
                gaps[k] = miss and miss / max(abs(alone.objective), ON_THE_PATH * size)
        return gaps

    def _row(self, name: str, values: Array, gaps: Array, tolerance: float) -> Row:
        if not len(values):
            return Row(name, None, note="there is none")
        worst = int(gaps.argmax())
        where = f"the worst of {len(values)} is at {self.over} = {values[worst]:.9g}"
        return Row(name, bool(gaps[worst] <= tolerance), float(gaps[worst]), tolerance, note=where)

    def verify(self, *, tolerance: float = ON_THE_PATH) -> Report:
        """Have the verifier judge the path's own points, at each of `values` and between them."""
        tolerance, values = relative_tolerance(tolerance), self.values
        rows = [Row("the range is covered", self.reached == self.between[1])]
        if self._dual:
            values = np.insert(values, range(1, len(values)), (values[1:] + values[:-1]) / 2)
            gaps = self._gaps(values, tolerance)
            for k, name in enumerate(
                ("optimal at the ends and breakpoints", "optimal between them")
            ):
                rows.append(self._row(name, values[k::2], gaps[k::2], tolerance))
        elif self._grid:
            reports = (solution.verify(tolerance=tolerance) for solution in self.solutions)
            gaps = np.array([report.gap if report.ok else np.inf for report in reports])
            rows.append(self._row("optimal at each value solved", values, gaps, tolerance))
        return Report("Path", tuple(rows), notes=self.notes)

    def to_json(self) -> dict[str, Any]:
        return {
            "problem": self.problem.title,
            "over": self.over,
            "between": list(self.between),
            "reached": self.reached,
            "curved": self.curved,
            "verified": self.verified,
            "breakpoints": self.breakpoints.tolist(),
            "changes": [[change._asdict() for change in own] for own in self.changes],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        (low, high), count = self.between, len(self.breakpoints)
        shape = f"piecewise linear, {count} breakpoint{'s' * (count != 1)}"
        shape = "curved, with no claim of breakpoints" if self.curved else shape
        stop = f", followed only to {self.reached:.9g}" * (self.reached < high)
        return (
            f"<Path of {self.problem.title} over {self.over} from {low:g} to {high:g}{stop}: "
            f"{shape}, {'verified' if self.verified else 'NOT verified'}>"
        )


def _is_rounded(measured: Measurement) -> bool:
    """Whether each constraint holds to rounding, and is tight to rounding where it is priced."""
    slacks = [slack for slack in measured.slacks if slack.weight.size]
    size = max((float(np.max(slack.residual.size)) for slack in slacks), default=0.0)
    misses = (
        np.where(s.weight > _ROUNDING * s.weight.max(), abs(s.residual).upper, s.violation)
        for s in slacks
    )
    return all(miss.max() <= _ROUNDING * max(size, 1.0) for miss in misses)
