"""The properties that say an answer is optimal."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.ground.arrays import relative_tolerance
from svmsym.problem import ProblemLike, find_problem
from svmsym.report import Report, Row
from svmsym.testing.answers import Answer, Broken, Fit, allowance, answer_of, is_fair
from svmsym.testing.case import Case
from svmsym.testing.reference import optimum
from svmsym.verification.estimates import magnitude
from svmsym.verification.kkt import kkt_report
from svmsym.verification.measurement import Measurement

_SLACKNESS, _GAP, _STATED = "complementary slackness", "duality gap", "stated objective"
_FEASIBILITY = ("primal feasibility", "dual feasibility")
_KKT = (*_FEASIBILITY, "stationarity", _SLACKNESS)
# A gap between infeasible points proves nothing.
_DUALITY = (*_FEASIBILITY, _GAP, _STATED)


def check_kkt(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6) -> bool:
    """The answer is feasible, stationary and complementary.

    Like every property, this raises AssertionError where the solver breaks it, and returns False
    only where the case cannot decide it.
    """
    return _check(fit, problem, case, tolerance, _KKT)


def check_complementary_slackness(
    fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6
) -> bool:
    """Each multiplier is 0, or its constraint is tight."""
    return _check(fit, problem, case, tolerance, (_SLACKNESS,))


def check_strong_duality(
    fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6
) -> bool:
    """The primal and dual objectives agree, and so does "objective" if the result has one."""
    return _check(fit, problem, case, tolerance, _DUALITY)


def check_optimality(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float) -> bool:
    """The three above, from one fit."""
    return _check(fit, problem, case, tolerance, (*_KKT, *_DUALITY))


def _check(
    fit: Fit, problem: ProblemLike, case: Case, tolerance: float, names: tuple[str, ...]
) -> bool:
    found, tolerance = find_problem(problem), relative_tolerance(tolerance)
    answer = answer_of(fit, found, case, tolerance)

    def failed(report: Report) -> list[str]:
        return [row.name for row in report.failures if row.name in names]

    report = _report(answer, tolerance)
    if not failed(report):
        return True
    if not is_fair(found, case, tolerance):
        return False
    if optimum(found, case).is_zero:
        report = _absolute_report(answer, tolerance)
    if broken := failed(report):
        *others, last = ("strong duality" if name == _GAP else name for name in broken)
        condition = f"{', '.join(others)} and {last}" if others else last
        best, reached = optimum(found, case).objective, answer.measured.objective
        figures = f"The optimum is {best:.9g}, and the answer's objective is {reached:.9g}."
        if _STATED in broken:
            room = allowance(found, case, tolerance)
            figures += f" It states {answer.objective:.9g}, where {best:.9g} ± {room:.1g} is right."
        raise Broken(condition, f"{report}\n{figures}", case)
    return True


def _report(answer: Answer, tolerance: float) -> Report:
    report = kkt_report(answer.measured, tolerance, answer.notes)
    rows = tuple(row for row in report.rows if row.name in (*_KKT, _GAP))
    return replace(report, rows=rows + _stated(answer, 2 * tolerance * answer.measured.scale))


def _stated(answer: Answer, allowed: float) -> tuple[Row, ...]:
    if answer.objective is None:
        return ()
    error = abs(answer.objective - answer.measured.objective)
    return (Row(_STATED, bool(error <= allowed), error, allowed),)


def _absolute_report(answer: Answer, tolerance: float) -> Report:
    """Where the optimum is 0, no relative gap exists, and the tolerance is taken as absolute."""
    measured = answer.measured
    residuals = _absolute_residuals(measured)
    rows = tuple(
        Row(name, bool(residual <= tolerance), residual, tolerance)
        for name, residual in zip((*_KKT, _GAP), residuals, strict=True)
    )
    notes = (*answer.notes, "The optimum is 0, so the tolerance is absolute.")
    return Report("Optimality", rows + _stated(answer, 2 * tolerance), notes=notes)


def _absolute_residuals(measured: Measurement) -> list[float]:
    signed = (measured.given.values[sign.price] for sign in measured.record.kkt.signs)
    # A curved direction can lower the Lagrangian by ‖∂L‖²/2c.
    with np.errstate(all="ignore"):
        norms = ((magnitude(g.norm.value), g.curvature) for g in measured.gradients)
        slopes = [np.where(c > 0, norm**2 / (2 * c), norm) for norm, c in norms]
    families: list[list[Any]] = [
        [slack.violation for slack in measured.written],
        [-value for value in signed],
        slopes,
        [slack.weight * magnitude(slack.residual.value) for slack in measured.slacks],
        [abs(measured.objective), abs(measured.bare_excess)],
    ]
    return [float(np.max([0, *map(np.max, family)])) for family in families]
