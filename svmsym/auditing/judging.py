"""One part's verdict, from the verifier that judges svmsym's own solutions.

The model's primal point is measured twice. Against its own multipliers that gives its duality gap,
and against the optimum's it gives how far its objective is above the least.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.auditing import formulations, traces
from svmsym.auditing.fit import Fit
from svmsym.auditing.report import AuditReport
from svmsym.errors import DataError, NoSolution
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.kernels import Linear
from svmsym.numeric.binding import bind
from svmsym.numeric.data import KernelVectors, stacked
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.numeric.values import read_values
from svmsym.report import Row, numbered
from svmsym.symbolic.engine import derived
from svmsym.verification import margin
from svmsym.verification.definiteness import definiteness_rows
from svmsym.verification.kkt import kkt_report, measure
from svmsym.verification.measurement import Measurement

GAP, DISTANCE = "duality gap", "distance from the optimum"
_TIE = 1e-6  # of the margin's level: scores this near are equal


@dataclass(frozen=True)
class Verdict:
    """`best` is the optimum, where one is established, and `collapsed` says that it has θ = 0."""

    fit: Fit
    report: AuditReport
    best: Solution | None
    collapsed: bool = False


class _Point:
    """A model's primal point. Its own copies of support vectors join the data, at weight 0."""

    def __init__(self, fit: Fit) -> None:
        self.found = derived(formulations.problem_of(fit))
        self.added, whole = 0, fit
        theta: Any = fit.theta
        if theta is None and isinstance(fit.kernel, Linear):
            points, coefficients = fit.stored or (fit.X, fit.coefficients)
            theta = points.T @ coefficients
        elif fit.stored:
            self.added = len(fit.stored[1])
            fit = replace(
                fit,
                X=stacked([fit.X, fit.stored[0]]),
                y=None if fit.y is None else np.append(fit.y, np.ones(self.added)),
                weights=self._padded(fit.weights),
                coefficients=np.append(0 * fit.coefficients, fit.stored[1]),
            )
        record = self.found.record
        self.data = bind(record, fit.X, fit.y, formulations.givens(fit), fit.kernel)
        self.unknowns = {d.name: d for d in record.lifted.problem.unknowns}
        scores = fit.scores(fit.X)
        doubt = self._padded(whole.doubt(scores[: len(whole.weights)]))
        values = formulations.variables(fit, scores, doubt)
        theta = KernelVectors(x=fit.coefficients[None]) if theta is None else theta
        if isinstance(theta, KernelVectors):
            self.data = self.data.with_values({"theta": theta})
        else:
            values["theta"] = theta
        try:
            self.data = self.data.with_values(read_values(values, self.unknowns, self.data))
        except DataError as error:
            raise DataError(f"the model's values are too large to judge: {error}") from None

    def _padded(self, value: Any) -> Any:
        return np.append(value, np.zeros(self.added)) if self.added and np.ndim(value) else value

    def against(self, multipliers: Mapping[str, Any], tolerance: float) -> Measurement:
        names = {d.name for d in self.found.record.lifted.problem.multipliers} & set(multipliers)
        given = {name: self._padded(multipliers[name]) for name in names}
        data = self.data.with_values(read_values(given, self.unknowns, self.data))
        implied = implied_by(self.found)
        data = filled_in(filled_in(data, implied.eliminated), implied.introduced)
        return measure(self.found.record, data, tolerance)


def judge(fit: Fit, tolerance: float) -> Verdict:
    point, own = _Point(fit), None
    if fit.coefficients is not None:
        own = point.against(formulations.multipliers(fit), tolerance)
    blank = AuditReport(fit.title, (), samples=len(fit.rows), parameters=dict(fit.parameters))

    if own and not all(row.ok for row in definiteness_rows(own.record, own.given)):
        # No lower bound holds, so the gap shows only how nearly the KKT conditions are met.
        rows = tuple(_conditions(fit, own, tolerance).values())
        report = replace(blank, rows=rows, gap=own.gap, objective=own.objective)
        return Verdict(fit, report, None)

    best = _optimum(fit, tolerance)
    collapsed = _collapses(fit, best, tolerance)
    against_best = point.against(best, tolerance)
    dual = own if own and own.gap < np.inf and not traces.breach(fit) else against_best
    nearest = min(against_best, dual, key=lambda measured: measured.gap)
    passes = bool(nearest.gap <= tolerance)
    if dual is not own:
        whose = "no multipliers" if own is None else "no feasible multipliers"
        remark = f"the model has {whose}, so this is against the optimum's"
    elif passes and dual.gap > tolerance:
        remark = "this does not decide: the optimum's multipliers prove the model nearer"
    else:
        remark = ""
    gap_holds = None if passes and dual.gap > tolerance else passes
    conditions = _conditions(fit, nearest if gap_holds is None else dual, tolerance)
    rows = (
        *(row for row in conditions.values() if row.name != GAP),
        Row(GAP, gap_holds, dual.gap, tolerance, note=remark),
        Row(DISTANCE, passes, nearest.gap, tolerance, note=conditions[GAP].note),
    )
    report = replace(
        blank,
        rows=rows,
        gap=dual.gap,
        objective=dual.objective,
        suboptimality=nearest.gap,
        optimum=best.objective if best.gap <= tolerance else None,
        notes=() if collapsed else _notes(best, tolerance, passes),
    )
    return Verdict(fit, report, best if best.gap <= tolerance else None, collapsed)


def objective_of(fit: Fit, best: Solution) -> float:
    return _Point(fit).against(best, np.inf).objective


def _optimum(fit: Fit, tolerance: float) -> Solution:
    with quietly():  # the report says so instead
        try:
            return solve(
                formulations.problem_of(fit),
                fit.X,
                fit.y,
                kernel=fit.kernel,
                tolerance=max(min(1e-8, tolerance / 100), 1e-15),
                **formulations.givens(fit),
            )
        except NoSolution:
            given = ", ".join(f"{name} = {value:g}" for name, value in fit.parameters.items())
            raise DataError(
                f"no model was trained on this data with {given}: that problem has no optimum"
            ) from None


def _conditions(fit: Fit, measured: Measurement, tolerance: float) -> dict[str, Row]:
    """The verifier's rows, with samples numbered as in the whole training data."""
    numbers, rows = fit.rows.tolist(), kkt_report(measured, tolerance).rows
    return {row.name: numbered(row, numbers) for row in rows if row.name != margin.NAME}


def _notes(best: Solution, tolerance: float, passes: bool) -> tuple[str, ...]:
    if not best.gap <= tolerance / 10 and not passes:
        return (
            f"svmsym's own solve reached only a gap of {best.gap:.2g}, so the distance from the "
            "optimum may be less by that much.",
        )
    return ("The optimum's offset is not unique.",) * _offset_is_free(best)


def _offset_is_free(best: Solution) -> bool:
    offset = "theta_0" if "theta_0" in best else "rho"
    return any(note.startswith(f"{offset} is not unique:") for note in best.notes)


def offset_error(verdict: Verdict) -> float:
    """The optimum's offset less the model's."""
    best, fit = verdict.best, verdict.fit
    if best is None:
        return 0.0
    return float((-best["rho"] if fit.kind == "one_class" else best["theta_0"]) - fit.offset)


def _collapses(fit: Fit, best: Solution, tolerance: float) -> bool:
    """Whether a ν problem's optimum, −‖θ‖²/2, is 0, or where none is established, looks so."""
    if fit.kind not in ("nu_svc", "one_class"):
        return False
    if best.gap <= tolerance:
        return best.verify()[GAP].note.startswith("the optimum is 0")
    terms = fit.total**2 * np.abs(fit.kernel.diagonal(fit.X)).mean()
    return bool(best.gap > 0.5 and abs(best.objective) <= 1e-13 * terms)


def best_scores(verdict: Verdict, X: Any, scores: Array) -> Array | None:
    """The optimum's scores. Where the optimum leaves a choice, the model's choice stands."""
    fit = verdict.fit
    if verdict.best is None or verdict.collapsed:
        return None
    best = verdict.best.decision_function(X)
    if verdict.report.ok and best.ndim == 1 and _offset_is_free(verdict.best):
        best = best - offset_error(verdict)
    if fit.is_regression:
        return best
    tie = _TIE * abs(verdict.best.get("rho", 1.0))
    on_the_boundary = (np.abs(best) <= tie) & (best.ndim == 1)
    return np.where(on_the_boundary | (np.abs(best - scores) <= tie), scores, best)
