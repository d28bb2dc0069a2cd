"""scikit-learn's LinearSVC. Its bias is the weight of an added constant feature."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_class_weight

from svmsym.auditing import inputs
from svmsym.auditing.fit import Fit, Reading, Stopping, not_its_data
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.labels import signs
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points

_KINDS = {
    ("l2", "hinge"): "hinge",
    ("l2", "squared_hinge"): "squared_hinge",
    ("l1", "squared_hinge"): "l1",
}


def read_linear_svc(model: Any, X: Any, y: Any, sample_weight: Any) -> Reading:
    kind, X = _kind(model), inputs.points(X)
    count, width = X.shape
    theta = dense(as_numbers(model.coef_, "the model's coef_"))
    if width != theta.shape[1]:
        raise not_its_data(f"X has {width} features, and the model has {theta.shape[1]}")
    offsets = np.broadcast_to(as_numbers(model.intercept_, "the model's intercept_"), len(theta))
    if offsets.any() and not model.fit_intercept:
        raise DataError("this LinearSVC has an intercept_ but not fit_intercept: fit it again")
    y, weights = inputs.column(y, "y", count, labels=True), inputs.weights(sample_weight, count)
    numbers = (labels := inputs.among(model.classes_, y)).members
    inputs.require_weight_in_each(labels, weights)
    weighted = weights * _class_weights(model, y, weights)[numbers]
    inputs.require_weight_in_each(labels, weighted)

    rows = np.flatnonzero(weights)
    X = dense(X) if kind == "l1" else X

    def fit(title: str, y: Array, weights: Array, theta: Array, offset: Any) -> Fit:
        given = {"C": float(model.C)}
        return Fit(title, kind, rows, X[rows], y[rows], weights[rows], given, offset, theta=theta)

    if kind == "crammer_singer":
        if len(theta) == 1:  # only the difference is kept, and the two add up to 0
            theta, offsets = np.vstack([-theta, theta]) / 2, np.append(-offsets, offsets) / 2
        free = [fit("", numbers, weighted, theta, offsets)]
    elif len(theta) == 1:
        free = [fit("", signs(numbers), weighted, theta[0], offsets[0])]
    else:
        free = [
            fit(
                f"{label} against the rest",
                signs(numbers == k),
                np.where(numbers == k, weighted, weights),  # the rest take no class weight
                theta[k],
                offsets[k],
            )
            for k, label in enumerate(model.classes_)
        ]

    if model.fit_intercept:
        X = _with_constant(X, model.intercept_scaling)
        fits = [_penalised(part, X[rows], model.intercept_scaling) for part in free]
    else:
        fits = [replace(part, offset=None) for part in free]
    out_of_iterations = model.n_iter_ >= model.max_iter
    cure = "raise max_iter" if out_of_iterations else "lower tol and raise max_iter"
    title = f"LinearSVC, {'l1 penalty' if kind == 'l1' else kind}"
    stopping = Stopping(f"{cure}, and fit again.", None, out_of_iterations)
    return Reading(title, X, fits, stopping, unpenalised=free if model.fit_intercept else ())


def _kind(model: Any) -> str:
    if model.multi_class == "crammer_singer":  # it ignores loss and penalty
        return "crammer_singer"
    if (model.penalty, model.loss) not in _KINDS:
        raise DataError(
            f"a LinearSVC with penalty={model.penalty!r} and loss={model.loss!r} cannot be audited"
        )
    return _KINDS[model.penalty, model.loss]


def _class_weights(model: Any, y: Array, weights: Array) -> Array:
    """Newer releases balance the classes by their weights, and older ones by their counts."""
    by_weight = "sample_weight" in inspect.signature(compute_class_weight).parameters
    more = {"sample_weight": weights} if by_weight else {}
    return np.asarray(compute_class_weight(model.class_weight, classes=model.classes_, y=y, **more))


def _with_constant(X: Points, value: float) -> Points:
    constant = np.full((X.shape[0], 1), float(value))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(constant)], format="csr")
    return np.hstack([X, constant])


def _penalised(fit: Fit, X: Points, scaling: float) -> Fit:
    bias = np.asarray(fit.offset)[..., None] / scaling
    return replace(fit, X=X, theta=np.append(fit.theta, bias, axis=-1), offset=None)
