"""A model in the terms that every adapter gives and the judge takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from svmsym.auditing.report import Cause
from svmsym.errors import DataError
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Linear, Precomputed
from svmsym.report import Row


@dataclass(frozen=True)
class Fit:
    """One optimisation problem on some `rows` of the training data, and a model's answer to it.

    The answer is f(x) = ⟨θ, φ(x)⟩ + offset. Either `theta` is given, one row a class, or θ combines
    the rows of X by `coefficients`. Where the model keeps its own, inexact copy of those rows, it
    predicts with that copy, and `stored` holds it with its coefficients. A ν-classifier is scaled
    so that its margin is at `level`. A `kind` of problem with no offset has None for it.
    """

    title: str
    kind: str
    rows: Array
    X: Points
    y: Any
    weights: Array
    parameters: dict[str, float]
    offset: Any
    kernel: Kernel = field(default_factory=Linear)
    coefficients: Any = None
    stored: tuple[Points, Array] | None = None
    theta: Any = None
    level: float = 1.0

    @property
    def is_regression(self) -> bool:
        return self.kind.endswith("svr")

    @property
    def total(self) -> float:
        """ν·Σs, which is νn without weights."""
        return self.parameters["nu"] * float(self.weights.sum())

    @property
    def bounds(self) -> Array:
        """The most that each coefficient's size may be."""
        return self.parameters.get("C", 1.0) * self.weights

    def own_columns(self, X: Points) -> Points:
        """New points as this part's kernel takes them."""
        is_part = isinstance(self.kernel, Precomputed) and X.shape[1] != len(self.rows)
        return X[:, self.rows] if is_part else X

    def scores(self, X: Points) -> Array:
        offset = 0.0 if self.offset is None else self.offset
        if self.theta is not None:
            return X @ self.theta.T + offset
        points, coefficients = self.stored or (self.X, self.coefficients)
        with np.errstate(all="ignore"):
            return self.kernel.expand(X, points, coefficients[None])[0] + offset


@dataclass(frozen=True)
class Stopping:
    """What is known of how the solver stopped, and how its user makes it go on."""

    cure: str
    tolerance: float | None = None
    out_of_iterations: bool = False


@dataclass(frozen=True)
class Reading:
    """A whole model. `choose` turns the parts' scores on X into one class a row.

    `unpenalised` has, for each part, the same answer set against the problem with a free offset.
    `rows` and `causes` are what the adapter has found by itself.
    """

    title: str
    X: Points
    fits: Sequence[Fit]
    stopping: Stopping
    choose: Callable[[Sequence[Array]], Array] | None = None
    unpenalised: Sequence[Fit] = ()
    assumed: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    causes: tuple[Cause, ...] = ()


def pairs(classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(classes), 2))


def pair_coefficients(table: Array, classes: Array, i: int, j: int) -> Array:
    """In LIBSVM's layout, pair i < j has row j − 1 for class i's vectors and row i for j's."""
    return np.where(classes == i, table[j - 1], 0) + np.where(classes == j, table[i], 0)


def by_votes(classes: int) -> Callable[[Sequence[Array]], Array]:
    """A positive score is a vote for the pair's first class, and the first class wins a tie."""

    def choose(scores: Sequence[Array]) -> Array:
        votes = np.zeros((classes, len(scores[0])))
        for (i, j), score in zip(pairs(classes), scores, strict=True):
            votes[i] += score > 0
            votes[j] += score <= 0
        return np.asarray(votes.argmax(axis=0))

    return choose


def by_greatest(scores: Sequence[Array]) -> Array:
    return np.asarray(np.argmax(scores, axis=0))


def not_its_data(reason: str) -> DataError:
    return DataError(f"this is not the model's training data: {reason}")
