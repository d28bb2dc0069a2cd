"""The data's margin, and the row for margin = 1/‖θ‖.

With no slack, every sample has y·f ≥ 1. A positive multiplier puts its sample at y·f = 1. Then the
least of y·f/‖θ‖, which is the margin, is 1/‖θ‖.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from svmsym.problem import tree as t
from svmsym.report import Row
from svmsym.symbolic.structure import Classifier, structure_of
from svmsym.verification.estimates import magnitude
from svmsym.verification.measurement import Measurement

NAME = "margin = 1/‖θ‖"


def data_margin(measured: Measurement) -> float | None:
    """The least y·f/‖θ‖, which is negative where a sample is misclassified."""
    classifier = structure_of(measured.record.lifted.problem).classifier
    if classifier is None:
        return None
    scores = measured.evaluator.table(classifier.score, (classifier.letter,)).value
    slope = _slope(measured, classifier)
    return float(float(scores.min()) / slope) if slope > 0 else None


def _slope(measured: Measurement, classifier: Classifier) -> Any:
    """‖θ‖, in extended precision, where its square does not underflow."""
    squared = measured.evaluator.table(classifier.squared_slope).converted(exact=False)
    return np.sqrt(np.maximum(squared.value, 0))


def margin_row(measured: Measurement, tolerance: float, allowance: float) -> Row:
    classifier = structure_of(measured.record.lifted.problem).classifier
    if classifier is None:
        return Row(NAME, None, note="the problem is not a two-class classifier with one θ")
    if classifier.constraint is None:
        return Row(NAME, None, note="no constraint asks for y·f ≥ 1")
    asking = next(s for s in measured.slacks if s.constraint.name == classifier.constraint)
    curved = {name for term in measured.record.kkt.curved for name in term.variables}
    if asking.constraint.where or curved & t.names_in(asking.constraint.residual):
        return Row(NAME, None, note="no constraint asks for just y·f ≥ 1 of every sample")
    margin, evaluator, letters = data_margin(measured), measured.evaluator, (classifier.letter,)
    if margin is None:
        return Row(NAME, None, note="‖θ‖² is not positive, so there is no boundary to measure from")
    weight = asking.weight
    if not weight.any():
        return Row(NAME, None, note="every multiplier is 0, so no sample need lie on the margin")
    scores, inverse = (
        evaluator.table(classifier.score, letters),
        float(1 / _slope(measured, classifier)),
    )
    worst, allowed = int(scores.value.argmin()), tolerance + allowance / weight.max()
    figures = f"the margin is {margin:.9g} and 1/‖θ‖ is {inverse:.9g}"
    if count := int(
        np.count_nonzero(magnitude(evaluator.table(classifier.slack, letters).value) > tolerance)
    ):
        unmet = f"{count} {'is' if count == 1 else 'are'} not"
        needs = "it needs every sample held to y·f ≥ 1 with no slack"
        return Row(NAME, None, note=f"{needs}, and {unmet}; {figures}")
    residual = abs(float(scores.value[worst] - 1)) + float(scores[worst].radius)
    holds = bool(residual <= allowed)
    return Row(NAME, holds, residual, allowed, worst, () if holds else (worst,), figures)
