"""Finding the models inside scikit-learn's meta-estimators, and the rows that each saw."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.multiclass import OneVsRestClassifier, _ConstantPredictor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _num_samples, has_fit_parameter

from svmsym.auditing import inputs
from svmsym.auditing.fit import Reading, not_its_data
from svmsym.auditing.kernel_estimators import KERNEL_MODELS, read_kernel_model
from svmsym.auditing.linear_estimators import LINEAR_MODELS, read_linear_model
from svmsym.auditing.pipelines import judged_after
from svmsym.auditing.report import AuditReport, joined
from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.report import numbered

_WRAPPERS = (FrozenEstimator, BaseSearchCV, OneVsRestClassifier, CalibratedClassifierCV)
_NAMES = ", ".join(dict.fromkeys(model.__name__ for model in (*KERNEL_MODELS, *LINEAR_MODELS)))


@dataclass(frozen=True)
class Auditor:
    judge: Callable[[Reading], AuditReport]
    tolerance: float

    def audit(self, model: Any, X: Any, y: Any, weights: Any) -> AuditReport:
        if isinstance(model, FrozenEstimator):
            return self.audit(model.estimator, X, y, weights)
        if isinstance(model, Pipeline):
            return self._pipeline(model, X, y, weights)
        if isinstance(model, BaseSearchCV):
            return self.audit(_refitted(model), X, y, weights)
        if isinstance(model, OneVsRestClassifier):
            return self._one_against_the_rest(model, X, y, weights)
        if isinstance(model, CalibratedClassifierCV):
            return self._calibrated(model, X, y, weights)
        return self.judge(_reader(model)(model, X, y, weights))

    def _pipeline(self, model: Any, X: Any, y: Any, weights: Any) -> AuditReport:
        steps = []
        while isinstance(model, Pipeline):
            steps += [pair for pair in model.steps[:-1] if not isinstance(pair[1], str | None)]
            model = model.steps[-1][1]
        if not isinstance(model, _WRAPPERS):
            _reader(model)  # its refusal comes before a step's
        return judged_after(steps, X, y, lambda seen: self.audit(model, seen, y, weights))

    def _one_against_the_rest(self, model: Any, X: Any, y: Any, weights: Any) -> AuditReport:
        _require_fitted(model, "estimators_")
        if not model.multilabel_:
            inputs.among(model.classes_, y := inputs.column(y, "y", _count(X), labels=True))
        try:
            columns = dense(model.label_binarizer_.transform(y)).T.astype(int)
        except ValueError as error:
            raise not_its_data(f"y is not of the model's classes: {error}") from None
        labels, parts, notes = model.classes_[-len(columns) :], [], []
        for label, inner, column in zip(labels, model.estimators_, columns, strict=True):
            if not isinstance(inner, _ConstantPredictor):
                report = self.audit(inner, X, column, weights)
                parts.append(replace(report, title=f"{label} against the rest"))
            elif np.all(column == inner.y_):
                notes.append(f"Label {label} is the same in every row, so it has no model.")
            else:
                raise not_its_data(f"label {label} was the same in every row of that")
        if not parts:
            raise DataError("every label is the same in every row, so there is no model to audit")
        return self._whole(model, parts, _count(X), *notes)

    def _calibrated(self, model: Any, X: Any, y: Any, weights: Any) -> AuditReport:
        _require_fitted(model, "calibrated_classifiers_")
        inner = [pair.estimator for pair in model.calibrated_classifiers_]
        if isinstance(inner[0], FrozenEstimator) or (
            isinstance(model.cv, str) and model.cv == "prefit"
        ):
            raise DataError(
                "this CalibratedClassifierCV holds a model that was fitted before, on rows that it "
                "does not know: pass that model, with its own training data"
            )
        y = inputs.column(y, "y", count := _count(X), labels=True)
        members = inputs.among(model.classes_, y).members
        y = members if model.method == "temperature" and isinstance(y[0], str) else y
        folds = _folds(model, X, y) if model.ensemble else [np.arange(count)]

        def judged(weights: Array | None) -> AuditReport:
            parts = []
            for n, (estimator, rows) in enumerate(zip(inner, folds, strict=True)):
                own = _safe_indexing(indexable(X)[0], rows) if model.ensemble else X
                report = self.audit(
                    estimator, own, y[rows], None if weights is None else weights[rows]
                )
                parts.append(replace(_renumbered(report, rows.tolist()), title=f"fold {n}"))
            return self._whole(model, parts, count, "The calibration itself is not judged.")

        weights = None if weights is None else inputs.weights(weights, count)
        if weights is None or has_fit_parameter(inner[0], "sample_weight"):
            return judged(weights)
        with suppress(DataError):  # routing, or a keyword such as svc__sample_weight
            if report := judged(weights):
                return report
        dropped = (
            "that only the calibration saw the weights: CalibratedClassifierCV does not pass "
            f"sample_weight to a {type(inner[0]).__name__}."
        )
        report = judged(None)
        return replace(report, assumed=(*report.assumed, dropped))

    def _whole(
        self, model: Any, parts: Sequence[AuditReport], count: int, *notes: str
    ) -> AuditReport:
        whole = (
            parts[0] if len(parts) == 1 else replace(joined(parts, self.tolerance), samples=count)
        )
        title = f"Audit of {type(model).__name__}"
        return replace(whole, title=title, notes=(*whole.notes, *notes))


def _reader(model: Any) -> Callable[[Any, Any, Any, Any], Reading]:
    """scikit-learn derives some estimators from others whose objective they do not share."""
    name, known = type(model).__name__, {*KERNEL_MODELS, *LINEAR_MODELS}
    own = (c for c in type(model).__mro__ if c in known or c.__module__.startswith("sklearn."))
    if not isinstance(model, tuple(KERNEL_MODELS)) and next(own, None) not in known:
        raise DataError(
            f"{name} cannot be audited, only {_NAMES}, alone or inside a Pipeline, a search such "
            "as GridSearchCV, OneVsRestClassifier or CalibratedClassifierCV"
        )
    if getattr(model, "problem", None) is not None:
        raise DataError(
            f"this {name} has a problem of its own, so it cannot be audited as a standard model: "
            "its solution_.verify() judges it against that problem"
        )
    is_kernel_model = isinstance(model, tuple(KERNEL_MODELS))
    _require_fitted(model, "intercept_" if is_kernel_model else "coef_")
    return read_kernel_model if is_kernel_model else read_linear_model


def _require_fitted(model: Any, attribute: str) -> None:
    if getattr(model, attribute, None) is None:
        raise DataError(f"this {type(model).__name__} is not fitted: call its fit method first")


def _refitted(search: Any) -> Any:
    if not search.refit:
        raise DataError(f"this {type(search).__name__} has refit=False, so it keeps no model")
    _require_fitted(search, "best_estimator_")
    return search.best_estimator_


def _count(X: Any) -> int:
    try:
        return int(_num_samples(X))
    except TypeError:
        raise DataError("X must be the model's training data, with one sample a row") from None


def _folds(model: Any, X: Any, y: Array) -> list[Array]:
    """Each fold's training rows, where the splitter must give the same ones again."""
    cv = check_cv(model.cv, y, classifier=True)

    def unknown(reason: str) -> DataError:
        return DataError(
            f"the rows that each fold of this CalibratedClassifierCV trained on are not known: "
            f"{reason}. Fit it with ensemble=False, or with a list of splits as its cv"
        )

    seed = getattr(cv, "random_state", 0)
    if getattr(cv, "shuffle", True) and not isinstance(seed, int | np.integer):
        raise unknown(f"its {type(cv).__name__} shuffles, with no whole number as its random_state")
    try:
        folds, again = ([np.arange(len(y))[rows] for rows, _ in cv.split(X, y)] for _ in range(2))
    except (ValueError, IndexError) as error:
        raise unknown(f"its cv fails on this data ({error})") from None
    if len(folds) != len(model.calibrated_classifiers_) or not all(
        map(np.array_equal, folds, again)
    ):
        raise unknown("its cv does not give the same splits again")
    return folds


def _renumbered(report: AuditReport, numbers: list[int]) -> AuditReport:
    rows = tuple(numbered(row, numbers) for row in report.rows)
    return replace(report, rows=rows, parts=tuple(_renumbered(p, numbers) for p in report.parts))
