"""The training data that comes with a model, checked."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmsym.auditing.fit import not_its_data
from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, as_numbers, listed, require
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points


def points(X: Any) -> Points:
    if X is None:
        raise DataError("X is missing: an audit needs the model's training data")
    array = as_numbers(X, "X")
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or 0 in array.shape:
        raise DataError(f"X must be a table with one sample a row, not of shape {array.shape}")
    is_full = sparse.issparse(array) and 4 * array.nnz > array.shape[0] * array.shape[1]
    return dense(array) if is_full else array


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


def class_numbers(y: Array, classes: Array) -> Array:
    """Each label's position among the model's classes."""
    positions = {label: n for n, label in enumerate(classes.tolist())}
    numbers = np.array([positions.get(label, -1) for label in y.tolist()])
    if numbers.min() < 0 or len(np.unique(numbers)) < len(classes):
        raise not_its_data(
            f"y has the labels {listed(np.unique(y), 10)}, and the model has {listed(classes, 10)}"
        )
    return numbers


def require_weight_in_each(numbers: Array, classes: Array, weights: Array) -> None:
    for n in np.flatnonzero(np.bincount(numbers, weights) == 0):
        raise DataError(
            f"a model with a class of no weight cannot be audited: every row of class {classes[n]} "
            "has the weight 0. Drop that class before fitting"
        )
