"""A LIBSVM model file beside its training data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.auditing import inputs
from svmsym.auditing.assumptions import Parameters
from svmsym.auditing.fit import Reading, Stopping, by_votes, not_its_data
from svmsym.auditing.formulations import in_dual_scale
from svmsym.auditing.libsvm_file import CLASSIFIERS, LibsvmModel
from svmsym.auditing.matching import Matching
from svmsym.auditing.parts import Expansion
from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.kernels import RBF, Kernel, Linear, Polynomial, Precomputed, Sigmoid

_KERNELS: dict[str, Callable[..., Kernel]] = {
    kernel.name: kernel for kernel in (Linear, Polynomial, RBF, Sigmoid, Precomputed)
}


def read_libsvm_fits(
    model: LibsvmModel, X: Any, y: Any, sample_weight: Any, options: Mapping[str, Any]
) -> Reading:
    parameters = Parameters(model, options)
    try:
        kernel = _KERNELS[model.kernel_type](**model.kernel_parameters)
    except DataError as error:
        raise DataError(f"{model.source} cannot be audited: {error}") from None
    X = inputs.points(X)
    count, is_classifier = X.shape[0], model.svm_type in CLASSIFIERS
    weights = inputs.weights(sample_weight, count)
    targets = (
        None if is_classifier or model.svm_type == "one_class" else inputs.column(y, "y", count)
    )
    numbers, classes = np.zeros(count, int), np.zeros(model.vectors.shape[0], int)
    if is_classifier:
        numbers = inputs.class_numbers(np.trunc(_numeric_labels(y, count)), model.label)
        inputs.require_weight_in_each(numbers, model.label, weights)
        classes = np.repeat(np.arange(len(model.label)), model.nr_sv)

    place: Callable[[Array], Array]
    if model.precomputed:
        X, vectors = _without_serials(X), None
        place = partial(_at_rows, _serial_rows(model, numbers, classes), count)
    else:
        matching, vectors = _matched(model, X, numbers, classes)
        place = partial(matching.place, y=targets, weights=weights)
    expansion = Expansion(
        model.svm_type, kernel, model.coefficients, -model.rho, classes, vectors, place
    )
    kernel.check(X)
    if is_classifier:
        fits = expansion.by_pairs(X, numbers, model.label, weights)
    else:
        fits = expansion.whole(X, targets, weights)
    given, class_weights = parameters.settle(fits, numbers)
    return Reading(
        f"{model.source}, {model.svm_type}, {model.kernel_type} kernel",
        X,
        [
            in_dual_scale(
                replace(
                    fit, parameters=given, weights=fit.weights * class_weights[numbers[fit.rows]]
                )
            )
            for fit in fits
        ],
        Stopping("train again with a smaller -e, such as 1e-6."),
        by_votes(len(model.label)) if len(fits) > 1 else None,
        assumed=tuple(parameters.assumed),
    )


def _numeric_labels(y: Any, count: int) -> Array:
    labels = inputs.column(y, "y", count, labels=True)
    try:
        return labels.astype(float)
    except ValueError:
        raise not_its_data("y holds words, and LIBSVM's labels are numbers") from None


def _without_serials(X: Points) -> Points:
    """svm-train's precomputed rows start with their serial numbers."""
    count, width = X.shape
    if width == count + 1 and np.array_equal(dense(X[:, [0]]).ravel(), np.arange(1, width)):
        return X[:, 1:]
    if width != count:
        raise not_its_data(f"its kernel is precomputed, so X must be square, not {count} × {width}")
    return X


def _serial_rows(model: LibsvmModel, numbers: Array, classes: Array) -> Array:
    if model.width > len(numbers):
        raise not_its_data(f"it uses serial number {model.width}, and X has {len(numbers)} rows")
    rows = model.vectors.data.astype(int) - 1
    for row in rows[numbers[rows] != classes]:
        raise not_its_data(f"row {row} is a support vector of another class than y gives it")
    return np.asarray(rows)


def _at_rows(rows: Array, count: int, coefficients: Array) -> Array:
    return np.bincount(rows, coefficients, count).astype(float)


def _matched(
    model: LibsvmModel, X: Points, numbers: Array, classes: Array
) -> tuple[Matching, Points | None]:
    """The vectors in X's columns, or None where they are exactly rows of X.

    X's first column is index 1, unless only index 0 makes the vectors rows of X.
    """
    stored, width = model.vectors, X.shape[1]
    errors = []
    for base in (1, 0) if stored.indices.all() else (0,):
        if model.width - base >= width:
            errors.append(not_its_data(f"it uses feature {model.width}, and X has {width} columns"))
            continue
        entries = stored.data, stored.indices - base, stored.indptr
        vectors = sparse.csr_array(entries, shape=(stored.shape[0], width))
        try:
            matching = Matching(X, numbers, vectors, classes)
        except DataError as error:
            errors.append(error)
            continue
        if matching.exact:
            return matching, None
        return matching, vectors if sparse.issparse(X) else dense(vectors)
    raise errors[0]
