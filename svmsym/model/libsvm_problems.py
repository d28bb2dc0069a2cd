"""The problems that LIBSVM solves, in its own scaling and with a weight s for each sample."""

from __future__ import annotations

from functools import cache

from svmsym.problem import Problem, find_problem

_SAMPLES = """
index    i in 1..n
data     x[i]: vector
variable theta: vector
"""
_WEIGHTS = "data     s[i]: nonnegative = 1\n"
_TUBE = """\
data     y[i]: real
param    C: positive = 1
variable theta_0
variable xi[i]
variable xi_star[i]
{declared}

minimize norm(theta)^2 / 2 + C * sum(i, s[i] * (xi[i] + xi_star[i])){cost}
subject to
  alpha[i]:      y[i] - dot(theta, x[i]) - theta_0 <= epsilon + xi[i]
  alpha_star[i]: dot(theta, x[i]) + theta_0 - y[i] <= epsilon + xi_star[i]
  mu[i]:         xi[i] >= 0
  mu_star[i]:    xi_star[i] >= 0
{sign}
decision dot(theta, x) + theta_0
"""
_NU_SVC = """\
data     y[i]: sign
param    nu: positive = 0.5
variable theta_0
variable xi[i]
variable rho

minimize norm(theta)^2 / 2 - nu * rho * sum(i, s[i]) + sum(i, s[i] * xi[i])
subject to
  alpha[i]: y[i] * (dot(theta, x[i]) + theta_0) >= rho - xi[i]
  mu[i]:    xi[i] >= 0

decision dot(theta, x) + theta_0
"""
_ONE_CLASS = """\
param    nu: positive = 0.5
variable xi[i]
variable rho

minimize norm(theta)^2 / 2 - nu * rho * sum(i, s[i]) + sum(i, s[i] * xi[i])
subject to
  alpha[i]: dot(theta, x[i]) >= rho - xi[i]
  mu[i]:    xi[i] >= 0

decision dot(theta, x) - rho
"""
_HARD_TUBE = """\
data     y[i]: real
param    epsilon: nonnegative = 0.1
variable theta_0

minimize norm(theta)^2 / 2
subject to
  alpha[i]:      y[i] - dot(theta, x[i]) - theta_0 <= epsilon
  alpha_star[i]: dot(theta, x[i]) + theta_0 - y[i] <= epsilon

decision dot(theta, x) + theta_0
"""
_PROBLEMS = {
    "nu_svc": ("ν-support vector classification with weights", _WEIGHTS + _NU_SVC),
    "one_class": ("One-class support vector machine with weights", _WEIGHTS + _ONE_CLASS),
    "epsilon_svr": (
        "ε-support vector regression with a weight for each sample",
        _WEIGHTS + _TUBE.format(declared="param    epsilon: nonnegative = 0.1", cost="", sign=""),
    ),
    "nu_svr": (
        "ν-support vector regression with weights",
        _WEIGHTS
        + _TUBE.format(
            declared="variable epsilon\nparam    nu: positive = 0.5",
            cost=" +\n         C * nu * epsilon * sum(i, s[i])",
            sign="  eta:           epsilon >= 0\n",
        ),
    ),
    "hard_svr": ("Support vector regression with no error past ε", _HARD_TUBE),
}


@cache
def libsvm_problem(kind: str) -> Problem:
    """`kind` is an svm_type, or "hard_svr" for an epsilon_svr with C = ∞."""
    if kind == "c_svc":
        return find_problem("weighted")
    title, text = _PROBLEMS[kind]
    return Problem.parse(f"problem  {title}{_SAMPLES}{text}")
