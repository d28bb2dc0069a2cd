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

import numpy as np

from svmsym.api.progress import progress_line
from svmsym.api.refinement import best_point
from svmsym.api.remarks import remarks, vanished_vectors
from svmsym.api.solution import Solution
from svmsym.api.stored import Summary
from svmsym.errors import AccuracyWarning, DataError, Infeasible
from svmsym.ground.arrays import positive_number, relative_tolerance
from svmsym.ground.types import Array
from svmsym.ground.warning import warn
from svmsym.kernels import Kernel
from svmsym.numeric.binding import bind
from svmsym.numeric.compiled import Assembly, compiled_dual
from svmsym.numeric.data import Data
from svmsym.numeric.optimum import default_target
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.problem import tree as t
from svmsym.solvers.qp import Answer, Method, Settings
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import features, sample_set
from svmsym.verification.kkt import kkt_report
from svmsym.verification.margin import data_margin
from svmsym.verification.measurement import Measurement


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solve. `solution` is the best point that it had reached."""

    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution


def solve(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    *,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    tolerance: float | None = None,
    method: Method = "auto",
    time_limit: float | None = None,
    cache_size: float = 2048,
    progress: bool | Callable[[float], None] | None = None,
    **data: Any,
) -> Solution:
    """Solve a problem through its derived dual, and verify the result against its primal.

    X and y bind to the data x and y. Further data and parameters are keywords, with `lambda_` for
    lambda. `tolerance` is the target relative gap: 1e-9, or 1e-8 with a kernel. A solve that
    misses it, or reaches `time_limit` seconds, returns its best point with an AccuracyWarning.
    `cache_size` bounds the kernel cache, in MiB. `progress` shows the gap on standard error (by
    default, on a terminal only), or is a function that is told it.
    """
    start, found = time.monotonic(), derived(find_problem(problem), data)
    dual, bound = compiled_dual(found), bind(found.record, X, y, data, kernel)
    if method not in get_args(Method):
        raise DataError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
    settings = Settings(
        target=default_target(bound) if tolerance is None else relative_tolerance(tolerance),
        method=method,
        deadline=None if time_limit is None else start + positive_number(time_limit, "time_limit"),
        cache_bytes=int(positive_number(cache_size, "cache_size") * 2**20),
    )
    if progress is None:
        progress = bool(sys.stderr and sys.stderr.isatty())
    with (
        progress_line(settings.target)
        if progress is True
        else nullcontext(progress or None) as told
    ):
        assembly = dual.assemble(bound)
        try:
            answer, measured = best_point(assembly, replace(settings, progress=told))
        except Infeasible as error:
            error._prove = partial(_prove_infeasible, found.problem, bound)
            raise

    if not math.isfinite(measured.objective) and not answer.stopped:
        raise DataError(
            "with this data and these parameters, the objective divides by zero or overflows"
        )
    vanished = vanished_vectors(measured)
    notes = tuple(remarks(assembly, answer, measured, vanished))
    report = kkt_report(measured, settings.target, notes)
    summary = Summary(
        measured.objective,
        measured.gap,
        None if vanished else data_margin(measured),
        _support(assembly, answer, measured),
        report.ok,
        settings.target,
        answer.method,
        report.notes,
    )
    solution = Solution(found.problem, measured.given, summary, report)
    if answer.stopped == "interrupt":
        raise Interrupted(solution)
    if not report.ok:
        reasons = [row.note or row.name for row in report.failures if row.name != "duality gap"]
        stopped = f"stopped at its {answer.stopped} and " if answer.stopped else ""
        reached = (
            f"it {stopped}reached a gap of {measured.gap:.2g}, against a target of "
            f"{settings.target:g}"
        )
        warn(f"the solution is not verified: {'; '.join([reached, *reasons])}", AccuracyWarning)
    return solution


def _prove_infeasible(problem: Problem, data: Data, ray: Any) -> Any:
    from svmsym.certificates.proving import certify_infeasible

    return certify_infeasible(problem, data, ray)


def _support(assembly: Assembly, answer: Answer, measured: Measurement) -> Array:
    """The rows that a vector variable combines, or else those with a nonzero multiplier."""
    problem = assembly.dual.record.lifted.problem
    x, samples = features(problem), sample_set(problem)
    if samples is None:
        return np.zeros(0, int)
    count = assembly.data.sizes.get(samples, 0)
    used = [
        assembly.weights(numbers, answer.u)[x.name].any(axis=0).reshape(count, -1).any(axis=1)
        for numbers in assembly.squares
        if x and x.name in numbers.square.root.basis
    ] or [
        np.moveaxis(slack.weight, [i.size for i in slack.constraint.letters].index(samples), 0)
        .reshape(count, -1)
        .any(axis=1)
        for slack in measured.slacks
        if any(i.size == samples for i in slack.constraint.letters)
        if any(
            problem.declarations[name].role == "data"
            for name in t.names_in(slack.constraint.residual)
        )
    ]
    return np.flatnonzero(np.any(used, axis=0)) if used else np.zeros(0, int)
