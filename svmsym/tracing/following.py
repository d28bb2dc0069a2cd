"""Following a problem over a range of one parameter: exactly if its structure allows it."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.progress import progress_line
from svmsym.api.sensitivity import given_named
from svmsym.api.solution import Solution
from svmsym.api.solving import Interrupted, settings_of, solved
from svmsym.errors import AccuracyWarning, DataError, NoSolution
from svmsym.ground.arrays import as_numbers
from svmsym.ground.options import Solver, taken, with_keywords
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly, warn
from svmsym.kernels import Kernel
from svmsym.numeric.binding import argument_name, bind
from svmsym.numeric.parametric import ParametricDual
from svmsym.problem import ProblemLike, find_problem
from svmsym.solvers.monitor import OutOfTime
from svmsym.solvers.neighbours import Neighbours
from svmsym.solvers.qp import Settings
from svmsym.symbolic.engine import derived
from svmsym.symbolic.straightening import Curved
from svmsym.tracing.changes import breakpoints
from svmsym.tracing.result import ON_THE_PATH, Path

_GRID = 25  # solves along a curved path
_CHECKS = 4  # points of an exact path that the verifier sees unasked
Told = Callable[[float], None] | None


class PathInterrupted(Interrupted):
    """Ctrl-C stopped a path. `path` is the part that it had followed."""

    def __init__(self, path: Path) -> None:
        KeyboardInterrupt.__init__(self)
        self.path = path

    @property
    def solution(self) -> Solution:  # type: ignore[override]
        return self.path.at(self.path.reached)


@with_keywords(Solver)
def path(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    *,
    over: str,
    between: tuple[float, float],
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    progress: bool | Callable[[float], None] | None = None,
    **data: Any,
) -> Path:
    """Follow the solution as the parameter `over` runs through the range `between`.

    Where it is piecewise linear in the parameter, or in a rescaling of it, the path is exact and
    has every breakpoint. Any other is `curved`: a grid of solves, each started from the last.

    The other arguments are those of `solve`. `time_limit` is for the whole path, which then comes
    back unfinished with an AccuracyWarning. A `progress` function is told the value reached.
    """
    options, start, problem = taken(Solver, data), time.monotonic(), find_problem(problem)
    declared, (low, high) = given_named(problem, over), _range(between)
    name, keyword = declared.name, argument_name(declared.name)
    if declared.shape:
        raise DataError(f"over: {name} is an array, and a path needs one number")
    if any(data.pop(spelling, None) is not None for spelling in {name, keyword}):
        raise DataError(f"{name} is given twice: the path runs over it, so leave out {keyword}=")
    found = derived(problem, data | {keyword: high})
    bound = bind(found.record, X, y, data | {keyword: high}, kernel)
    with quietly():
        bind(derived(problem, data | {keyword: low}).record, X, y, data | {keyword: low}, kernel)
    settings = settings_of(options, bound, start)
    result = Path(problem, name, (low, high), found, bound, replace(settings, deadline=None), low)

    if progress is None:
        progress = bool(sys.stderr and sys.stderr.isatty())
    text = f"path: {name} = {{:.4g}}, from {low:g} to {high:g}"
    line = progress_line(settings.target, text)
    with line if progress is True else nullcontext(progress or None) as told:
        try:
            try:
                _exactly(result, settings, told)
            except Curved as reason:
                result.curved = True
                result.notes += (f"The path is taken as curved, since {reason}.",)
                _on_a_grid(result, settings, told)
        except OutOfTime:
            _unfinished(result, "the time limit")
        except KeyboardInterrupt:
            _unfinished(result, "the interrupt")
            raise PathInterrupted(result) from None
    if not result.verified:
        warn(f"the path is not verified. {result.notes[-1]}", AccuracyWarning)
    return result


def _range(between: Any) -> tuple[float, float]:
    ends = as_numbers(between, "between")
    if np.shape(ends) != (2,) or not ends[0] < ends[1]:
        raise DataError(f"between must be two numbers, with the lesser first, not {between!r}")
    return float(ends[0]), float(ends[1])


def is_wide(low: float, high: float) -> bool:
    """Whether a range is better spaced in proportion."""
    return high > 20 * low > 0


def spaced(low: float, high: float, count: int) -> Array:
    return (np.geomspace if is_wide(low, high) else np.linspace)(low, high, count).clip(low, high)


def _unfinished(result: Path, cause: str) -> None:
    result.verified = False
    result.notes += (
        f"It was stopped by {cause} at {result.over} = {result.reached:.9g}, and says nothing "
        "of breakpoints beyond that.",
    )


def _exactly(result: Path, settings: Settings, told: Told) -> None:
    low, high = result.between
    kinds = {
        found.record.scope[result.over].kind for found in (result._found, result._posed(low)[0])
    }
    if len(kinds) > 1 and result._found.record.qp:
        raise DataError(
            f"between: at {result.over} = {low:g} a square drops out, and the problem has another "
            "dual. Start above that"
        )
    dual = ParametricDual(result._found, result._data, result.over, low, high)
    try:
        dual.follow(settings, told)
    except (ArithmeticError, NoSolution):
        with quietly():  # an end with no optimum raises what a solve there would
            for value in (low, high):
                solved(*result._posed(value), settings)
        is_lost = True
    else:
        is_lost = False
    finally:
        if dual.track.stretches:
            result._dual, result.reached = dual, dual.reached()
            result.breakpoints, result.changes = breakpoints(dual)
    if is_lost:
        _unfinished(result, "rounding")
        return
    values = result.values
    middles = (values[1:] + values[:-1]) / 2
    spots = middles[np.linspace(0, len(middles) - 1, _CHECKS)[1:-1].astype(int)]
    spots, tolerance = np.union1d([low, high], spots), max(ON_THE_PATH, settings.target)
    row = result._row("", spots, result._gaps(spots, tolerance), tolerance)
    blurred = dual.blurred()
    result.verified = bool(row.ok) and not len(blurred)
    if not result.verified:
        where = f"at {result.over} = {blurred[0]:.4g}" if row.ok else f"gap {row.residual:.1g}"
        result.notes += (
            f"Rounding is too coarse ({where}), so breakpoints may be wrong or missing. Centre "
            "and scale the features, or narrow the range.",
        )


def _on_a_grid(result: Path, settings: Settings, told: Told) -> None:
    neighbours, missed = Neighbours(_GRID), []
    for value in spaced(*result.between, _GRID).tolist():
        with quietly():
            solution = solved(*result._posed(value), replace(settings, neighbours=neighbours))
        if settings.deadline is not None and time.monotonic() >= settings.deadline:
            raise OutOfTime
        result._grid[value], result.reached = (solution, neighbours.copy()), value
        missed += [f"{value:.4g}"] * (not solution.verified)
        if told:
            told(value)
    result.verified = not missed
    if missed:
        result.notes += (f"The solution is not verified at {result.over} = {', '.join(missed)}.",)
