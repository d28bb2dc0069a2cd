"""What every estimator's `fit` shares: checking its arguments, and watching its solves."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight

from svmsym.api.progress import progress_line
from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.arrays import positive_number
from svmsym.ground.types import Array, Points
from svmsym.ground.warning import warn


def ignore_max_iter(model: Any) -> None:
    if model.max_iter not in (-1, type(model).max_iter):
        warn(f"max_iter={model.max_iter} is ignored: svmsym solves to the optimum", UserWarning)


def check_nu(nu: Any) -> float:
    if positive_number(nu, "nu") > 1:
        raise DataError(f"nu must be at most 1, not {nu!r}")
    return float(nu)


def checked_weights(sample_weight: Any, X: Points) -> Array:
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise DataError("sample_weight is zero in every row")
    return weights.copy()


def linear_class_weights(class_weight: Any, classes: Array, y: Array, weights: Array) -> Array:
    """As LinearSVC has them: newer releases balance by the weights, and older ones by counts."""
    by_weight = "sample_weight" in inspect.signature(compute_class_weight).parameters
    more = {"sample_weight": weights} if by_weight else {}
    with np.errstate(divide="ignore"):
        found = compute_class_weight(class_weight, classes=classes, y=y, **more)
    return np.where(np.isposinf(found), 0, found) if class_weight == "balanced" else found


def classes_with_weight(members: Array, weights: Array) -> Array:
    present = np.bincount(members, weights) != 0
    if present.sum() < 2:
        raise DataError(
            "the number of classes with any weight has to be greater than one; got "
            f"{present.sum()} class"
        )
    return present


def counted(
    model: Any, target: float, solving: Callable[..., Iterable[Solution]], **settings: Any
) -> tuple[list[Solution], Array]:
    """The solutions that `solving(settings)` yields, and how often each reported its gap."""
    target = min(positive_number(model.tol, "tol"), target)
    solutions, reports = [], [0]
    with progress_line(target) if model.verbose else nullcontext() as show:

        def count(gap: float) -> None:
            reports[-1] += 1
            if show:
                show(gap)

        for solution in solving({"tolerance": target, "progress": count, **settings}):
            solutions.append(solution)
            reports.append(0)
    return solutions, np.maximum(reports[:-1], 1).astype(np.int32)
