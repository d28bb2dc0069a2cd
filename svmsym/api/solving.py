"""Solving: bind, assemble, solve, recover, and then verify from the original problem."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from svmsym.api.outcome import Outcome
from svmsym.api.paths import best_outcome, with_failure
from svmsym.api.progress import progress_line
from svmsym.api.remarks import remarks, vanished_vectors
from svmsym.api.solution import Solution
from svmsym.api.stored import Summary
from svmsym.errors import AccuracyWarning, DataError, Infeasible
from svmsym.ground.arrays import positive_number, relative_tolerance
from svmsym.ground.options import Method, Solver, taken, with_keywords
from svmsym.ground.warning import warn
from svmsym.kernels import Kernel
from svmsym.numeric.binding import bind
from svmsym.numeric.data import Data
from svmsym.numeric.optimum import default_target
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.solvers.neighbours import Neighbours
from svmsym.solvers.qp import Settings
from svmsym.symbolic.engine import Derived, derived
from svmsym.verification.margin import data_margin


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solve. `solution` is the best point that it had reached."""

    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution


@with_keywords(Solver)
def solve(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    *,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    progress: bool | Callable[[float], None] | None = None,
    **data: Any,
) -> Solution:
    """Solve a problem, through its dual if that is a QP, and verify the result as it is written.

    X and y bind to the data x and y. Further data and parameters are keywords, with `lambda_` for
    lambda. `first_index=0` or `1` says where index data counts from.

    `tolerance` is the target relative gap: 1e-9, or 1e-8 with a kernel. A solve that
    misses it, or reaches `time_limit` seconds, returns its best point with an AccuracyWarning.
    `cache_size` bounds the kernel cache, in MiB. `progress` shows the gap on standard error (by
    default, on a terminal only), or is a function that is told it.
    """
    return solve_beside(None, problem, X, y, kernel=kernel, progress=progress, **data)


def solve_beside(
    neighbours: Neighbours | None,
    problem: ProblemLike,
    /,
    X: Any = None,
    y: Any = None,
    *,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    progress: bool | Callable[[float], None] | None = None,
    **data: Any,
) -> Solution:
    """`solve`, with what its `neighbours` left, which it adds to."""
    options = taken(Solver, data)
    start, found = time.monotonic(), derived(find_problem(problem), data)
    bound = bind(found.record, X, y, data, kernel)
    settings = settings_of(options, bound, start)
    if progress is None:
        progress = bool(sys.stderr and sys.stderr.isatty())
    with (
        progress_line(settings.target)
        if progress is True
        else nullcontext(progress or None) as told
    ):
        return solved(found, bound, replace(settings, progress=told, neighbours=neighbours))


def settings_of(options: Solver, bound: Data, start: float) -> Settings:
    tolerance, method, time_limit = options.tolerance, options.method, options.time_limit
    if method not in get_args(Method):
        raise DataError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
    return Settings(
        target=default_target(bound) if tolerance is None else relative_tolerance(tolerance),
        method=method,
        deadline=None if time_limit is None else start + positive_number(time_limit, "time_limit"),
        cache_bytes=int(positive_number(options.cache_size, "cache_size") * 2**20),
    )


def solved(found: Derived, bound: Data, settings: Settings) -> Solution:
    try:
        return solution_of(found, best_outcome(found, bound, settings), settings)
    except Infeasible as error:
        error._prove = partial(_prove_infeasible, found.problem, bound)
        raise


def solution_of(found: Derived, outcome: Outcome, settings: Settings) -> Solution:
    """It warns of a miss, and passes on an interrupt."""
    measured = outcome.measured
    # A curved problem's point may have left a domain, which is no fault of the data.
    if not math.isfinite(measured.objective) and found.record.qp and not outcome.stopped:
        raise DataError(
            "with this data and these parameters, the objective divides by zero or overflows"
        )
    vanished = vanished_vectors(measured)
    notes = tuple(remarks(outcome, vanished))
    report = with_failure(replace(outcome.report, notes=notes), outcome.failure)
    summary = Summary(
        measured.objective,
        measured.gap,
        None if vanished else data_margin(measured),
        outcome.support,
        report.ok,
        settings.target,
        outcome.method,
        report.notes,
    )
    solution = Solution(found.problem, measured.given, summary, report)
    if outcome.stopped == "interrupt":
        raise Interrupted(solution)
    if not report.ok:
        reasons = [row.note or row.name for row in report.failures if row.name != "duality gap"]
        stopped = f"stopped at its {outcome.stopped} and " if outcome.stopped else ""
        reached = (
            f"it {stopped}reached a gap of {measured.gap:.2g}, against a target of "
            f"{settings.target:g}"
        )
        warn(f"the solution is not verified: {'; '.join([reached, *reasons])}", AccuracyWarning)
    return solution


def _prove_infeasible(problem: Problem, data: Data, ray: Any) -> Any:
    from svmsym.certificates.proving import certify_infeasible

    return certify_infeasible(problem, data, ray)
