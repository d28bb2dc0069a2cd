"""A linear model's coefficients, as one Fit for each problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmsym.auditing import inputs
from svmsym.auditing.fit import Fit
from svmsym.ground.types import Array, Points
from svmsym.model.linear_problems import Objective, against_the_rest
from svmsym.model.pairing import Pairing


@dataclass(frozen=True)
class Coefficients:
    """`theta` has a row for each of the `offsets`. Rows of X that have no weight are left out."""

    X: Points
    theta: Array
    offsets: Array
    objective: Objective
    parameters: dict[str, float]

    def regression(self, y: Array, weights: Array, n: int = 0) -> Fit:
        title = f"target {n}" if len(self.theta) > 1 else ""
        return self._fit(title, "linear_svr", y, weights, n)

    def classification(self, labels: Pairing, weights: Array, by_class: Array) -> list[Fit]:
        """Of two classes with one θ, the later one is positive."""
        inputs.require_weight_in_each(labels, weights * by_class[labels.members])
        parts = against_the_rest(self.objective, labels.members, weights, by_class)
        if len(parts) == 1:
            which = slice(None) if self.objective.by_class else 0
            return [self._fit("", "linear_svc", *parts[0], which)]
        return [
            self._fit(f"{label} against the rest", "linear_svc", y, s, n)
            for n, (label, (y, s)) in enumerate(zip(labels.classes, parts, strict=True))
        ]

    def _fit(self, title: str, kind: str, y: Array, weights: Array, n: int | slice) -> Fit:
        rows = np.flatnonzero(weights)
        X = self.X if len(rows) == len(weights) else self.X[rows]
        offset = self.offsets[n] if self.objective.constant else None
        data = title, kind, rows, X, y[rows], weights[rows], self.parameters, offset
        return Fit(*data, theta=self.theta[n], objective=self.objective)


def one_class(X: Points, weights: Array, nu: float, theta: Array, rho: float) -> Fit:
    """In LIBSVM's scaling."""
    rows = np.arange(len(weights))
    return Fit("", "one_class", rows, X, None, weights, {"nu": nu}, -rho, theta=theta)
