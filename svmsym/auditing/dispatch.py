"""The audit: read a model as the problems that it should solve, and judge each."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmsym.auditing.causes import causes_of
from svmsym.auditing.fit import Fit, Reading
from svmsym.auditing.judging import best_scores, judge
from svmsym.auditing.libsvm_file import LibsvmModel, read_libsvm_model
from svmsym.auditing.libsvm_fits import read_libsvm_fits
from svmsym.auditing.report import AuditReport, Cause
from svmsym.errors import DataError
from svmsym.ground.arrays import relative_tolerance
from svmsym.ground.options import AUDIT_GAP
from svmsym.ground.types import Array
from svmsym.report import Row

_NOTICEABLE = 0.01  # of the targets' standard deviation, for a regression's predictions


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    tolerance: float = AUDIT_GAP,
    C: float | None = None,
    nu: float | None = None,
    epsilon: float | None = None,
    class_weight: Mapping[Any, float] | None = None,
    serials: Any = None,
) -> AuditReport:
    """Judge a fitted model on its training data. A relative gap of at most `tolerance` passes.

    `model` is a scikit-learn estimator or Pipeline, the path of a LIBSVM model file, or what
    `read_libsvm_model` made of one. Such a file holds no C, nu, epsilon or class weights: pass
    them, or the report says what it assumed. `serials` numbers the rows of a precomputed kernel.
    """
    judged = partial(_report, tolerance=relative_tolerance(tolerance))
    given = {"C": C, "nu": nu, "epsilon": epsilon, "class_weight": class_weight, "serials": serials}
    options = {name: value for name, value in given.items() if value is not None}
    if isinstance(model, str | os.PathLike):
        model = read_libsvm_model(model)
    with np.errstate(all="ignore"):
        if isinstance(model, LibsvmModel):
            return judged(read_libsvm_fits(model, X, y, sample_weight, options))
        if not any(base.__module__.startswith("sklearn.") for base in type(model).__mro__):
            raise DataError(
                f"a {type(model).__name__} cannot be audited: pass a fitted scikit-learn SVM or "
                "the path of a LIBSVM model file. svmsym.verify judges any other solver's values"
            )
        for name in options:
            raise DataError(f"{name} is for LIBSVM model files: an estimator holds its own")
        from svmsym.auditing.estimators import audit_estimator

        return audit_estimator(model, X, y, sample_weight, judged)


def _report(reading: Reading, tolerance: float) -> AuditReport:
    found = [_part(reading, n, tolerance) for n in range(len(reading.fits))]
    parts, scores, best = zip(*found, strict=True)
    whole = parts[0] if len(parts) == 1 else _joined(parts, tolerance)
    if len(parts) > 1 and all(values is not None for values in best):
        differing = np.count_nonzero(reading.chosen(scores) != reading.chosen(best))
        whole = replace(whole, differing=int(differing), samples=reading.X.shape[0])
    return replace(
        whole,
        title=f"Audit of {reading.title}",
        rows=(*whole.rows, *reading.rows),
        assumed=reading.assumed,
        causes=(*reading.causes, *whole.causes),
    )


def _part(reading: Reading, n: int, tolerance: float) -> tuple[AuditReport, Array, Array | None]:
    """A part's report, with the model's scores and the optimum's on every training row."""
    fit = reading.fits[n]
    verdict, everywhere = judge(fit, tolerance), fit.own_columns(reading.X)
    scores = fit.scores(everywhere)
    best = best_scores(verdict, everywhere, scores)
    unpenalised = reading.unpenalised[n] if reading.unpenalised else None
    report = replace(
        verdict.report,
        differing=None if best is None else _differing(fit, scores[fit.rows], best[fit.rows]),
        causes=() if reading.causes else causes_of(verdict, reading, unpenalised, tolerance),
    )
    return report, scores, best


def _differing(fit: Fit, scores: Array, best: Array) -> int:
    if fit.is_regression:
        spread = np.std(fit.y) or abs(fit.y[0]) or 1.0
        differs = np.abs(scores - best) > _NOTICEABLE * spread
    elif scores.ndim > 1:
        differs = scores.argmax(axis=1) != best.argmax(axis=1)
    else:
        differs = (scores > 0) != (best > 0)
    return int(np.count_nonzero(differs))


def _joined(parts: Sequence[AuditReport], tolerance: float) -> AuditReport:
    distances = [part.suboptimality for part in parts if part.suboptimality is not None]
    rows = tuple(
        Row(part.title, part.ok, part.gap if part.suboptimality is None else part.suboptimality)
        for part in parts
    )
    causes: dict[str, Cause] = {}
    for part in sorted(parts, key=lambda part: (part.ok, -(part.gap or 0))):
        for cause in part.causes:
            evidence = f"For {part.title}: {cause.evidence[0].lower()}{cause.evidence[1:]}"
            causes.setdefault(cause.name, replace(cause, evidence=evidence))
    gap = max(part.gap or 0.0 for part in parts)
    return AuditReport(
        "",
        tuple(replace(row, tolerance=tolerance) for row in rows),
        gap,
        notes=(
            f"Each residual is a part's distance from its optimum; the largest gap is {gap:.2g}.",
            *(f"{part.title}: {note}" for part in parts for note in part.notes),
        ),
        suboptimality=max(distances) if len(distances) == len(parts) else None,
        parameters=parts[0].parameters,
        causes=tuple(causes.values()),
        parts=tuple(parts),
    )
