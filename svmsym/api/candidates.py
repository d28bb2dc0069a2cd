"""Verifying someone else's answer: find what it leaves out, and then judge it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.completion import Completion
from svmsym.api.diagnosis import causes
from svmsym.api.paths import with_failure
from svmsym.api.remarks import data_remarks
from svmsym.errors import DataError
from svmsym.ground.arrays import relative_tolerance
from svmsym.kernels import Kernel
from svmsym.numeric.binding import bind
from svmsym.numeric.optimum import default_target
from svmsym.numeric.values import read_values
from svmsym.problem import ProblemLike, find_problem
from svmsym.report import Report
from svmsym.symbolic.engine import derived
from svmsym.verification.kkt import kkt_report


def verify(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    candidate: Mapping[str, Any] | None = None,
    *,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    tolerance: float = 1e-6,
    **data: Any,
) -> Report:
    """Judge primal values, multipliers or both, given by name, to a relative gap of `tolerance`.

    What is left out is chosen in the candidate's favour. Without multipliers, or without primal
    values, that half is the optimum's, so the gap is the candidate's true distance from it. Slacks
    and offsets that are left out take their best values given the rest. Where one part is wrong
    and the rest is right, the last note names it.
    """
    if candidate is None and isinstance(X, Mapping) and y is None:
        X, candidate = None, X
    elif candidate is None and isinstance(y, Mapping):
        y, candidate = None, y
    found, tolerance = derived(find_problem(problem), data), relative_tolerance(tolerance)
    bound = bind(found.record, X, y, data, kernel)
    unknowns = {declared.name: declared for declared in found.record.lifted.problem.unknowns}
    given = read_values({} if candidate is None else candidate, unknowns, bound)
    if not given:
        raise DataError(f"the candidate is empty: give a dict with some of {', '.join(unknowns)}")
    with np.errstate(all="ignore"):
        completion = Completion(found, bound, given, min(default_target(bound), tolerance / 10))
        measured = completion.measured(tolerance)
        report = kkt_report(measured, tolerance, (*data_remarks(bound), *completion.notes))
        report = with_failure(report, completion.failure)
        cause = None if report.ok else next(causes(completion, tolerance), None)
    return replace(report, notes=(*report.notes, str(cause))) if cause else report
