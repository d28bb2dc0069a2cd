"""A model in the terms that every adapter gives and the judge takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmsym.auditing.report import Cause
from svmsym.errors import DataError
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Linear, Precomputed
from svmsym.model.linear_problems import Objective
from svmsym.model.pairing import Pairing
from svmsym.report import Row


@dataclass(frozen=True)
class Fit:
    """One optimisation problem on some `rows` of the training data, and a model's answer to it.

    The answer is f(x) = ⟨θ, φ(x)⟩ + offset. Either `theta` is given, one row a class, or θ combines
    the rows of X by `coefficients`. Where the model keeps its own, inexact copy of those rows, it
    predicts with that copy, and `stored` holds it with its coefficients. A ν-classifier is scaled
    so that its margin is at `level`. A `kind` of problem with no offset has None for it.
    `drift` is how far the scores that the model itself gives those rows are from f. A θ that is
    held in a kernel's features comes with the `function` that evaluates f in extended precision.
    The kinds "linear_svc" and "linear_svr" have an `objective`, and only report their `parameters`.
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
    drift: Any = 0.0
    function: Callable[[Points], Array] | None = None
    objective: Objective | None = None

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
        if self.function:
            return self.function(X)
        offset = 0.0 if self.offset is None else self.offset
        if self.theta is not None:
            return X @ self.theta.T + offset
        points, coefficients = self.stored or (self.X, self.coefficients)
        return self.kernel.expand(X, points, coefficients[None])[0] + offset

    def doubt(self, scores: Array) -> Array:
        """How far the model's score of each row may be from f, beyond the score's last digits."""
        if self.function:
            return np.zeros(len(scores))
        if self.theta is not None:
            terms = abs(self.X) @ np.abs(self.theta.T)
        else:
            points, coefficients = self.stored or (self.X, self.coefficients)
            rows, vectors = (np.sqrt(np.abs(self.kernel.diagonal(p))) for p in (self.X, points))
            terms = rows * (np.abs(coefficients) @ vectors)
        offset = 0.0 if self.offset is None else np.abs(self.offset)
        cancelled = terms + offset - 2 * np.abs(scores)
        return np.maximum(2 * EPSILON * cancelled + self.drift, 0)


@dataclass(frozen=True)
class Stopping:
    """What is known of how the solver stopped, and how its user makes it go on.

    `excess` is the most that the objective can be above the optimum, by the solver's own account.
    """

    cure: str
    tolerance: float | None = None
    out_of_iterations: bool = False
    float32_cache: bool = True
    excess: float | None = None


@dataclass(frozen=True)
class Reading:
    """A whole model. Its parts vote where it has a `pairing`, and otherwise the greatest wins.

    `rows` and `causes` are what the adapter has found by itself. `unrecorded` names what the model
    does not store of its problem, so that other values may explain a failure.
    """

    title: str
    X: Points
    fits: Sequence[Fit]
    stopping: Stopping
    pairing: Pairing | None = None
    unrecorded: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    causes: tuple[Cause, ...] = ()

    def chosen(self, scores: Sequence[Array]) -> Array:
        table = np.column_stack(scores)
        return self.pairing.vote(table <= 0) if self.pairing else table.argmax(axis=1)


def not_its_data(reason: str) -> DataError:
    return DataError(f"this is not the model's training data: {reason}")
