"""The properties that say an answer is optimal."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.ground.arrays import relative_tolerance
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.report import Report, Row
from svmsym.testing.answers import Answer, Broken, Fit, allowance, answer_of, is_fair
from svmsym.testing.case import Case
from svmsym.testing.reference import optimum
from svmsym.verification.definiteness import definiteness_rows
from svmsym.verification.kkt import kkt_report
from svmsym.verification.measurement import Measurement

_SLACKNESS, _GAP, _STATED = "complementary slackness", "duality gap", "stated objective"
_FEASIBILITY = ("primal feasibility", "dual feasibility")
_DOMAIN = "inside the domain"
_KKT = (*_FEASIBILITY, "stationarity", _SLACKNESS, _DOMAIN)
# A gap between infeasible points proves nothing.
_DUALITY = (*_FEASIBILITY, _DOMAIN, _GAP, _STATED)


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
    broken, report = _judged(answer, found, case, tolerance, names)
    if not broken:  # with a kernel that is not positive semidefinite, a gap of 0 proves nothing
        rows = definiteness_rows(answer.measured.record, answer.measured.data)
        return _GAP not in names or all(row.ok for row in rows)
    figures = []
    if not is_fair(found, case, tolerance):
        # The case excuses the solver only as far as it defeats svmsym.
        reached = optimum(found, case).gap
        figures.append(f"At {tolerance:g} nothing was confirmed: svmsym's gap is {reached:.1e}.")
        if not (tolerance := 4 * reached) < 1:
            return False
        broken, report = _judged(answer, found, case, tolerance, names)
        if not broken:
            return False
    *others, last = ({_GAP: "strong duality", _DOMAIN: "the domain"}.get(n, n) for n in broken)
    best, reached = optimum(found, case).objective, answer.measured.objective
    figures.append(f"The optimum is {best:.9g}, and the answer's objective is {reached:.9g}.")
    if _STATED in broken:
        room = allowance(found, case, tolerance)
        figures.append(f"It states {answer.objective:.9g}, where {best:.9g} ± {room:.1g} is right.")
    condition = f"{', '.join(others)} and {last}" if others else last
    failure = Broken(condition, f"{report}\n{' '.join(figures)}", case)
    failure.judged = None if broken == [_STATED] else (answer.completion, tolerance)
    raise failure


def _judged(
    answer: Answer, problem: Problem, case: Case, tolerance: float, names: tuple[str, ...]
) -> tuple[list[str], Report]:
    """The broken conditions among `names`. Every allowance is the optimum's, not the answer's."""

    def with_stated(report: Report) -> tuple[list[str], Report]:
        rows = [row for row in report.rows if row.name in (*_KKT, _GAP)]
        if answer.objective is not None:
            error = abs(answer.objective - measured.objective) + float(measured.primal.radius)
            allowed = 2 * allowance(problem, case, tolerance)
            rows.append(Row(_STATED, bool(error <= allowed), error, allowed))
        report = replace(report, rows=tuple(rows))
        return [row.name for row in report.failures if row.name in names], report

    measured = copy(answer.measured)
    if not measured.gap <= tolerance:  # or else the two scales agree
        measured.scale = min(measured.scale, allowance(problem, case, 1))
    broken, report = with_stated(kkt_report(measured, tolerance, tuple(answer.completion.notes)))
    if not (broken and optimum(problem, case).is_zero):
        return broken, report
    residuals = zip((*_KKT[:-1], _GAP), _absolute_residuals(measured), strict=True)
    rows = tuple(Row(name, bool(value <= tolerance), value, tolerance) for name, value in residuals)
    rows += tuple(row for row in report.rows if row.name == _DOMAIN)
    notes = (*answer.completion.notes, "The optimum is 0, so the tolerance is absolute.")
    return with_stated(Report("Optimality", rows, notes=notes))


def _absolute_residuals(measured: Measurement) -> list[float]:
    """Where the optimum is 0, no relative gap exists. Rounding adds to each residual."""
    signed = (measured.given.values[sign.price] for sign in measured.record.kkt.signs)
    # A curved direction can lower the Lagrangian by ‖∂L‖²/2c.
    with np.errstate(all="ignore"):
        norms = ((g.norm.upper, g.curvature) for g in measured.gradients)
        slopes = [np.where(c > 0, norm**2 / (2 * c), norm) for norm, c in norms]
    families: list[list[Any]] = [
        [slack.violation for slack in measured.written],
        [-value for value in signed],
        [*slopes, *(gap.upper for gap in measured.curve_gaps)],
        [slack.weight * abs(slack.residual).upper for slack in measured.slacks],
        [abs(measured.primal).upper, abs(measured.bare_excess), measured.excess],
    ]
    return [float(np.max([0, *map(np.max, family)])) for family in families]
