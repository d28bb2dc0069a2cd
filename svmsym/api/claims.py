"""Verifying a solution whole: its point, and all else that it predicts with or reports."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmsym.api.paths import support_of
from svmsym.api.remarks import vanished_vectors
from svmsym.api.stored import Summary, needed_whole, weighted_rows
from svmsym.ground.arrays import listed
from svmsym.numeric.data import Data
from svmsym.problem import Problem
from svmsym.report import Report, Row
from svmsym.symbolic.engine import Derived, derived
from svmsym.symbolic.kernel_form import sample_set
from svmsym.verification.kkt import kkt_report, measure
from svmsym.verification.margin import data_margin
from svmsym.verification.measurement import Measurement

_FIGURES = 1e-12, 1e-4  # a figure must be right to the tolerance, brought within these
_EDITED = {
    "problem": "its text, which has the decision function, was changed after saving",
    "decision": "the problem is the catalogue's, title and all, but its decision line is not",
}


def claims_report(
    problem: Problem, own: Data, summary: Summary, point: Data, tolerance: float
) -> Report:
    """`point` is the solution's unknowns on the training data, and `own` is what it holds."""
    found = derived(problem, point.values)
    measured = measure(found.record, point, tolerance)
    report = kkt_report(measured, tolerance, summary.notes)
    faults = [*_other_inputs(problem, own, point)]
    if report.ok:  # otherwise every figure is wrong, and says nothing of its field
        faults += _other_figures(found, summary, measured, float(np.clip(tolerance, *_FIGURES)))
    return with_faults(report, faults, summary.edited)


def fault(field: str, note: str, rows: tuple[int, ...] = ()) -> Row:
    return Row(f"stored {field}", False, worst=rows[0] if rows else None, samples=rows, note=note)


def with_faults(report: Report, faults: list[Row], edited: tuple[str, ...]) -> Report:
    """One failed row a field. What the data shows of it says more than that it was edited."""
    changed = (fault(field, _EDITED.get(field, "it was changed after saving")) for field in edited)
    rows = {row.name: row for row in (*changed, *faults)}
    return replace(report, rows=(*report.rows, *rows.values()))


def _other_inputs(problem: Problem, own: Data, point: Data) -> Iterator[Row]:
    """The conditions are judged on the training data, so what predicts must be the same."""
    for name, labels in point.labels.items():
        if (held := own.labels.get(name, labels)).tolist() != labels.tolist():
            yield fault("labels", f"it has {listed(held)}, and the data has {listed(labels)}")
    for name in sorted(needed_whole(problem) & own.values.keys() & point.values.keys()):
        if _unequal_rows(own.values[name], point.values[name]).size:
            yield fault("given", f"its {name} is not the {name} that it is judged with")
    samples = sample_set(problem)
    for name, rows in weighted_rows(problem, own).items():
        if not rows.size:
            continue
        if (wrong := rows[_unequal_rows(own.values[name][rows], point.values[name][rows])]).size:
            by_sample = [i.size for i in problem.declarations[name].letters] == [samples]
            note = f"the support vectors are not rows of this {name}"
            yield fault("points", note, tuple(wrong.tolist()) * by_sample)


def _unequal_rows(*tables: np.ndarray) -> np.ndarray:
    a, b = (sparse.csr_array(v if np.ndim(v) == 2 else np.reshape(v, (1, -1))) for v in tables)
    return np.unique((a != b).nonzero()[0])


def _other_figures(
    found: Derived, summary: Summary, measured: Measurement, close: float
) -> Iterator[Row]:
    def differs(field: str, stored: object, true: object) -> Row:
        return fault(field, f"it says {stored}, and the data gives {true}")

    if not abs(summary.objective - measured.objective) <= close * measured.scale:
        yield differs("objective", summary.objective, measured.objective)
    # A gap is a bound, so a larger one is true as well. Its rounding varies with the machine.
    if not measured.gap <= 10 * summary.gap + close:
        yield differs("gap", summary.gap, measured.gap)
    if summary.verified and not summary.gap <= summary.tolerance:
        yield fault("verified", f"its gap of {summary.gap:.2g} is above its tolerance")
    margin = data_margin(measured)
    if margin is None or summary.margin is None:
        same = summary.margin == margin or bool(vanished_vectors(measured) and margin is not None)
    else:
        same = math.isclose(summary.margin, margin, rel_tol=close)
    if not same:
        yield differs("margin", summary.margin, margin)
    if not np.array_equal(summary.support, support := support_of(found, measured)):
        wrong = np.setxor1d(summary.support, support).tolist()
        yield fault("support", "it does not list the rows that the multipliers use", (*wrong,))
