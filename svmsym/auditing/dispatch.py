"""The audit: read a model as the problems that it should solve, and judge each."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmsym.auditing.causes import causes_of
from svmsym.auditing.fit import Fit, Reading
from svmsym.auditing.judging import best_scores, judge
from svmsym.auditing.liblinear_file import LiblinearModel, liblinear_model
from svmsym.auditing.liblinear_fits import read_liblinear_fits
from svmsym.auditing.libsvm_file import LibsvmModel, libsvm_model
from svmsym.auditing.libsvm_fits import read_libsvm_fits
from svmsym.auditing.model_text import lines_of
from svmsym.auditing.report import AuditReport, joined
from svmsym.errors import DataError
from svmsym.files.text import source_name
from svmsym.ground.arrays import relative_tolerance
from svmsym.ground.options import AUDIT_GAP
from svmsym.ground.types import Array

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
    free_bias: bool | None = None,
) -> AuditReport:
    """Judge a fitted model on its training data. A relative gap of at most `tolerance` passes.

    `model` is a scikit-learn estimator, alone or inside others, the path of a LIBSVM or LIBLINEAR
    model file, or what `read_model_file` made of one. Such a file holds no C, nu, epsilon or class
    weights: pass them, or the report says what it assumed. `serials` numbers the rows of a
    precomputed kernel, and `free_bias` says that LIBLINEAR was given -R.
    """
    tolerance = relative_tolerance(tolerance)
    judged = partial(_report, tolerance=tolerance)
    given = {"C": C, "nu": nu, "epsilon": epsilon, "class_weight": class_weight, "serials": serials}
    given |= {"free_bias": free_bias}
    options = {name: value for name, value in given.items() if value is not None}
    if isinstance(model, str | os.PathLike):
        model = read_model_file(model)
    with np.errstate(all="ignore"):
        if isinstance(model, LibsvmModel):
            return judged(read_libsvm_fits(model, X, y, sample_weight, options))
        if isinstance(model, LiblinearModel):
            return judged(read_liblinear_fits(model, X, y, sample_weight, options))
        if not any(base.__module__.startswith("sklearn.") for base in type(model).__mro__):
            raise DataError(
                f"a {type(model).__name__} cannot be audited: pass a fitted scikit-learn model or "
                "the path of a LIBSVM or LIBLINEAR model file. svmsym.verify judges any other "
                "solver's values"
            )
        for name in options:
            raise DataError(f"{name} is for LIBLINEAR and LIBSVM model files, not for estimators")
        from svmsym.auditing.wrappers import Auditor

        return Auditor(judged, tolerance).audit(model, X, y, sample_weight)


def read_model_file(path: str | os.PathLike[str]) -> LibsvmModel | LiblinearModel:
    """Read what LIBSVM's svm-train or LIBLINEAR's train wrote."""
    lines = lines_of(path)
    read = liblinear_model if lines and lines[0].words[0] == "solver_type" else libsvm_model
    return read(source_name(path), lines)


def _report(reading: Reading, tolerance: float) -> AuditReport:
    found = [_part(reading, n, tolerance) for n in range(len(reading.fits))]
    parts, scores, best = zip(*found, strict=True)
    whole = parts[0] if len(parts) == 1 else joined(parts, tolerance)
    if len(parts) > 1 and all(values is not None for values in best):
        if reading.fits[0].is_regression:
            differs = np.any(list(map(_differs, reading.fits, scores, best)), axis=0)
        else:
            differs = reading.chosen(scores) != reading.chosen(best)
        whole = replace(whole, differing=int(differs.sum()), samples=reading.X.shape[0])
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
    report = replace(
        verdict.report,
        differing=None if best is None else int(_differs(fit, scores, best)[fit.rows].sum()),
        causes=() if reading.causes else causes_of(verdict, reading, tolerance),
    )
    return report, scores, best


def _differs(fit: Fit, scores: Array, best: Array) -> Array:
    if fit.is_regression:
        spread = np.std(fit.y) or abs(fit.y[0]) or 1.0
        return np.abs(scores - best) > _NOTICEABLE * spread
    if scores.ndim > 1:
        return scores.argmax(axis=1) != best.argmax(axis=1)
    return (scores > 0) != (best > 0)
