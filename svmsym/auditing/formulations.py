"""The problems that LIBSVM and LIBLINEAR solve, in their own scaling, and a model as a point."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.ground.types import Array
from svmsym.problem import Problem, find_problem

_SAMPLES = """
index i in 1..n
data x[i]: vector
variable theta: vector
variable xi[i]
data s[i]: nonnegative
"""
_TUBE = """
data y[i]: real
param C: positive
variable theta_0
variable xi_star[i]
minimize norm(theta)^2 / 2 + C * sum(i, s[i] * (xi[i] + xi_star[i])) {cost}
subject to
  alpha[i]: y[i] - dot(theta, x[i]) - theta_0 <= epsilon + xi[i]
  alpha_star[i]: dot(theta, x[i]) + theta_0 - y[i] <= epsilon + xi_star[i]
  mu[i]: xi[i] >= 0
  mu_star[i]: xi_star[i] >= 0
  {sign}
decision dot(theta, x) + theta_0
"""
_LIBSVM = {
    "nu_svc": """
data y[i]: sign
param total: positive
variable theta_0
variable rho
minimize norm(theta)^2 / 2 - total * rho + sum(i, s[i] * xi[i])
subject to
  alpha[i]: y[i] * (dot(theta, x[i]) + theta_0) >= rho - xi[i]
  mu[i]: xi[i] >= 0
decision dot(theta, x) + theta_0
""",
    "one_class": """
param total: positive
variable rho
minimize norm(theta)^2 / 2 - total * rho + sum(i, s[i] * xi[i])
subject to
  alpha[i]: dot(theta, x[i]) >= rho - xi[i]
  mu[i]: xi[i] >= 0
decision dot(theta, x) - rho
""",
    "epsilon_svr": "param epsilon: nonnegative" + _TUBE.format(cost="", sign=""),
    "nu_svr": "param total: positive\nvariable epsilon"
    + _TUBE.format(cost="+ C * total * epsilon", sign="eta: epsilon >= 0"),
}

# LIBLINEAR's bias is the weight of a constant feature, so its problems have no offset.
_LIBLINEAR_SAMPLES = """
index i in 1..n
data s[i]: positive
param C: positive
variable xi[i]
"""
_HINGE = """
data x[i]: vector
data y[i]: sign
variable theta: vector
{offset}
minimize norm(theta)^2 / 2 + C * sum(i, s[i] * LOSS)
subject to
  alpha[i]: y[i] * (dot(theta, x[i]) {plus}) >= 1 - xi[i]
  SIGN
decision dot(theta, x) {plus}
"""
_LIBLINEAR = {
    "hinge": _HINGE.replace("LOSS", "xi[i]").replace("SIGN", "mu[i]: xi[i] >= 0"),
    "squared_hinge": _HINGE.replace("LOSS", "xi[i]^2").replace("SIGN", ""),
    "l1": """
index k in 1..d
data x[i, k]: real
data y[i]: sign
variable theta[k]
{offset}
minimize sum(k, abs(theta[k])) + C * sum(i, s[i] * xi[i]^2)
subject to
  alpha[i]: y[i] * (sum(k, theta[k] * x[i, k]) {plus}) >= 1 - xi[i]
decision sum(k, theta[k] * x[k]) {plus}
""",
    "crammer_singer": """
index k in 1..m
data x[i]: vector
data y[i]: in 1..m
variable theta[k]: vector
{offset}
minimize sum(k, norm(theta[k])^2) / 2 + C * sum(i, s[i] * xi[i])
subject to
  alpha[i, k]: dot(theta[y[i]], x[i]) - dot(theta[k], x[i]) {lead} >= 1 - delta(k, y[i]) - xi[i]
decision dot(theta[k], x) {plus}
""",
}
_OFFSET = {"offset": "variable theta_0", "plus": "+ theta_0"}
_OFFSETS = {
    "offset": "variable theta_0[k]",
    "plus": "+ theta_0[k]",
    "lead": "+ theta_0[y[i]] - theta_0[k]",
}


def problem_of(fit: Fit) -> Problem:
    return _problem(fit.kind, fit.offset is not None)


@cache
def _problem(kind: str, has_offset: bool) -> Problem:
    if kind == "c_svc":
        return find_problem("weighted")
    if kind in _LIBSVM:
        return Problem.parse(f"problem {kind}{_SAMPLES}{_LIBSVM[kind]}")
    terms = _OFFSETS if kind == "crammer_singer" else _OFFSET
    text = _LIBLINEAR[kind].format_map(terms if has_offset else dict.fromkeys(terms, ""))
    return Problem.parse(f"problem {kind}{_LIBLINEAR_SAMPLES}{text}")


def givens(fit: Fit) -> dict[str, Any]:
    """The problem's parameters, and its data other than x and y."""
    given: dict[str, Any] = {"s": fit.weights, **fit.parameters}
    if given.pop("nu", None) is not None:
        given["total"] = fit.total
    return given


def in_dual_scale(fit: Fit) -> Fit:
    """A ν-classifier is stored divided by its margin r, which Σα = νΣs gives back."""
    if fit.kind != "nu_svc" or not fit.coefficients.any():
        return fit
    r = fit.total / float(np.abs(fit.coefficients).sum())
    stored = fit.stored and (fit.stored[0], r * fit.stored[1])
    scaled = {name: r * getattr(fit, name) for name in ("coefficients", "offset", "level", "drift")}
    return replace(fit, stored=stored, **scaled)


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
    if fit.is_regression:
        epsilon, errors = tube(fit, scores), fit.y - scores
        point["xi"], point["xi_star"] = np.maximum(np.array([errors, -errors]) + doubt - epsilon, 0)
        return point | ({"epsilon": epsilon} if fit.kind == "nu_svr" else {})
    if fit.kind == "crammer_singer":
        own = fit.y[:, None] == np.arange(scores.shape[1])
        worst = np.where(own, scores - doubt, scores + doubt + 1)
        return point | {"xi": worst.max(axis=1) - worst[own]}
    point["xi"] = np.maximum(fit.level - fit.y * scores + doubt, 0)
    return point | ({"rho": fit.level} if fit.kind == "nu_svc" else {})


def multipliers(fit: Fit) -> dict[str, Array]:
    """The model's own, from its coefficients."""
    c = fit.coefficients
    if fit.is_regression:
        return {"alpha": np.maximum(c, 0), "alpha_star": np.maximum(-c, 0)}
    return {"alpha": c if fit.y is None else fit.y * c}
