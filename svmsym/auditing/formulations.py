"""The problem that a model should solve, and the model as a point of it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.ground.types import Array
from svmsym.model.libsvm_problems import libsvm_problem
from svmsym.model.linear_problems import Objective
from svmsym.problem import Problem


def problem_of(fit: Fit) -> Problem:
    return fit.objective.problem if fit.objective else libsvm_problem(fit.kind)


def givens(fit: Fit) -> dict[str, Any]:
    """The problem's parameters, and its data other than x and y."""
    return {"s": fit.weights, **(fit.objective.parameters if fit.objective else fit.parameters)}


def in_dual_scale(fit: Fit) -> Fit:
    """A ν-classifier is stored divided by its margin r, which Σα = νΣs gives back."""
    if fit.kind != "nu_svc" or not fit.coefficients.any():
        return fit
    r = fit.total / float(np.abs(fit.coefficients).sum())
    stored = fit.stored and (fit.stored[0], r * fit.stored[1])
    scaled = {name: r * getattr(fit, name) for name in ("coefficients", "offset", "level", "drift")}
    theta, function = None if fit.theta is None else r * fit.theta, fit.function
    scaled["function"] = function and (lambda X: r * function(X))
    return replace(fit, stored=stored, theta=theta, **scaled)


def tube(fit: Fit, scores: Array) -> float:
    """ε, which is 0 outside regression. ν-SVR's is the best for these scores: a quantile."""
    if fit.kind != "nu_svr":
        return fit.parameters.get("epsilon", 0.0)
    errors = np.abs(fit.y - scores)
    order = np.argsort(-errors)
    outside = np.searchsorted(np.cumsum(fit.weights[order]), fit.total, side="right")
    return float(errors[order[outside]]) if outside < len(order) else 0.0


def variables(fit: Fit, scores: Array, doubt: Array) -> dict[str, Any]:
    """Every variable but θ, with the least slacks that hold wherever in its doubt a score is."""
    if fit.kind == "one_class":
        return {"rho": -fit.offset, "xi": np.maximum(doubt - scores, 0)}
    point: dict[str, Any] = {} if fit.offset is None else {"theta_0": fit.offset}
    if fit.objective:
        return point | _slacks(fit.objective, fit.y, scores, doubt)
    if fit.is_regression:
        epsilon = tube(fit, scores)
        point |= _outside(epsilon, fit.y - scores, doubt)
        return point | ({"epsilon": epsilon} if fit.kind == "nu_svr" else {})
    point["xi"] = np.maximum(fit.level - fit.y * scores + doubt, 0)
    return point | ({"rho": fit.level} if fit.kind == "nu_svc" else {})


def _outside(epsilon: float, errors: Array, doubt: Array) -> dict[str, Array]:
    above, below = np.maximum(np.array([errors, -errors]) + doubt - epsilon, 0)
    return {"xi": above, "xi_star": below}


def _slacks(objective: Objective, y: Array, scores: Array, doubt: Array) -> dict[str, Array]:
    def split(size: Array, knee: float) -> dict[str, Array]:
        return {"xi": np.minimum(size, knee), "eta": np.maximum(size - knee, 0)}

    match objective.loss:
        case "hinge" | "squared_hinge":
            return {"xi": np.maximum(1 - y * scores + doubt, 0)}
        case "modified_huber":
            return split(np.maximum(1 - y * scores + doubt, 0), 2)
        case "huber":
            return split(np.abs(y - scores) + doubt, objective.epsilon)
        case "epsilon_insensitive" | "squared_epsilon_insensitive":
            return _outside(objective.epsilon, y - scores, doubt)
        case "crammer_singer":
            own = y[:, None] == np.arange(scores.shape[1])
            worst = np.where(own, scores - doubt, scores + doubt + 1)
            return {"xi": worst.max(axis=1) - worst[own]}
    return {}


def multipliers(fit: Fit) -> dict[str, Array]:
    """The model's own, from its coefficients."""
    c = fit.coefficients
    if fit.is_regression:
        return {"alpha": np.maximum(c, 0), "alpha_star": np.maximum(-c, 0)}
    return {"alpha": c if fit.y is None else fit.y * c}
