"""The training data that comes with a model, checked."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmsym.auditing.fit import not_its_data
from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, as_numbers, listed, require
from svmsym.ground.labels import positions
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.model.pairing import Pairing

SAME_POINT = 1e-5  # of a feature's size: in float32, transform and fit_transform differ a little


def points(X: Any) -> Points:
    if X is None:
        raise DataError("X is missing: an audit needs the model's training data")
    array = as_numbers(X, "X")
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or 0 in array.shape:
        raise DataError(f"X must be a table with one sample a row, not of shape {array.shape}")
    is_full = sparse.issparse(array) and 4 * array.nnz > array.shape[0] * array.shape[1]
    return dense(array) if is_full else array


def same_points(first: Any, second: Any) -> bool:
    a, b = points(first), points(second)
    sizes = dense(abs(a).max(axis=0))
    room = SAME_POINT * sizes + 1e-12 * sizes.max()
    return a.shape == b.shape and bool(np.all(dense(abs(a - b).max(axis=0)) <= room))


def column(values: Any, argument: str, count: int, *, labels: bool = False) -> Array:
    if values is None:
        raise DataError(f"{argument} is missing: this model was trained with it")
    array = as_labels(values, argument) if labels else dense(as_numbers(values, argument))
    if array.shape not in ((count,), (count, 1)):
        raise DataError(f"{argument} has the shape {array.shape}, but X has {count} rows")
    return array.ravel()


def weights(sample_weight: Any, count: int) -> Array:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(count, 1.0 if sample_weight is None else sample_weight)
    values = column(sample_weight, "sample_weight", count)
    require(values >= 0, values, "sample_weight", "nonnegative")
    if not values.any():
        raise DataError("sample_weight is 0 in every row")
    return values


def targets(kind: str, y: Any, count: int) -> Array | None:
    return column(y, "y", count) if kind.endswith("svr") else None


def among(classes: Array, y: Array) -> Pairing:
    """The labels as positions among the model's classes."""
    members = positions(y, classes)
    if members.min() < 0 or len(np.unique(members)) < len(classes):
        raise not_its_data(
            f"y has the labels {listed(np.unique(y), 10)}, and the model has {listed(classes, 10)}"
        )
    return Pairing(classes, members)


def among_numbers(classes: Array, y: Any, count: int) -> Pairing:
    """LIBSVM and LIBLINEAR cut a label to a whole number."""
    labels = column(y, "y", count, labels=True)
    try:
        numbers = labels.astype(float)
    except ValueError:
        raise not_its_data("y holds words, and LIBSVM's labels are numbers") from None
    return among(classes, np.trunc(numbers))


def require_weight_in_each(y: Pairing, weights: Array) -> None:
    for label in y.classes[np.bincount(y.members, weights) == 0]:
        raise DataError(
            f"a model with a class of no weight cannot be audited: every row of class {label} "
            "has the weight 0. Drop that class before fitting"
        )
