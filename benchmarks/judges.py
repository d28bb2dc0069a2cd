"""What a solver's answer is worth, summed in plain float64 once the clock has stopped."""

from typing import Any, NamedTuple

import numpy as np


class Fit(NamedTuple):
    offset: float
    theta: Any = None  # for the linear kernel
    weights: Any = None  # on the points, where the solver has multipliers


class Score(NamedTuple):
    primal: float | None = None
    dual: float | None = None
    accuracy: float | None = None  # held out, where there is no one objective


def rbf(A, B, gamma):
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(A, B, gamma=gamma)


def score(answer, case, X, y) -> Score:
    """The answer is a Score already, a Fit, or a Fit for each pair of classes."""
    if isinstance(answer, Score):
        return answer
    if isinstance(answer, dict):
        total = 0.0
        for (a, b), fit in answer.items():
            rows = (y == a) | (y == b)
            total += score(fit, case, X[rows], np.where(y[rows] == a, 1.0, -1.0)).primal
        return Score(total)
    theta, weights = answer.theta, answer.weights
    if case.gamma:
        used = np.flatnonzero(weights)
        bands = np.array_split(X, 1 + len(y) // 200)
        f = np.concatenate([rbf(band, X[used], case.gamma) @ weights[used] for band in bands])
        squared = combined = weights @ f
    else:
        f, squared = X @ theta, np.sum(theta**2)
        combined = None if weights is None else np.sum((X.T @ weights) ** 2)
    f = f + answer.offset
    match case.task:
        case "lasso":
            return Score(np.mean((y - f) ** 2) / 2 + case.parameters["lambda_"] * abs(theta).sum())
        case "logistic":
            return Score(squared / 2 + np.logaddexp(0, -y * f).sum())
        case "l1-logistic":
            return Score(abs(theta).sum() + np.logaddexp(0, -y * f).sum())
        case "epsilon-svr":
            return Score(squared / 2 + np.maximum(0, abs(y - f) - 0.1).sum())
        case "crammer-singer":
            own = np.eye(f.shape[1], dtype=bool)[y]
            return Score(squared / 2 + np.sum((f + ~own).max(axis=1) - f[own]))
    primal = squared / 2 + np.maximum(0, 1 - y * f).sum()
    return Score(primal, None if combined is None else weights @ y - combined / 2)
