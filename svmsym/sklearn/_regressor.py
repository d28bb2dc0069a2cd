"""The regressor."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.model.samples import classifies, target_of
from svmsym.problem import Problem, find_problem
from svmsym.sklearn._base import BaseSVM

_WEIGHTED = """\
problem  ε-support vector regression with a weight for each sample
index    i in 1..n
data     x[i]: vector
data     y[i]: real
data     s[i]: nonnegative = 1
param    C: positive = 1
param    epsilon: nonnegative = 0.1
variable theta: vector
variable theta_0
variable xi[i]
variable xi_star[i]

minimize norm(theta)^2 / 2 + C * sum(i, s[i] * (xi[i] + xi_star[i]))
subject to
  alpha[i]:      y[i] - dot(theta, x[i]) - theta_0 <= epsilon + xi[i]
  alpha_star[i]: dot(theta, x[i]) + theta_0 - y[i] <= epsilon + xi_star[i]
  mu[i]:         xi[i] >= 0
  mu_star[i]:    xi_star[i] >= 0

decision dot(theta, x) + theta_0
"""


@cache
def _weighted() -> Problem:
    return Problem.parse(_WEIGHTED)


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(RegressorMixin, BaseSVM):
    """`sklearn.svm.SVR`, with its parameters and attributes, solved to a verified optimum.

    `problem` is a catalogue name, a path, a Problem or its text, and `problem_params` gives that
    problem's further parameters. `tol` can only tighten the target relative duality gap.
    `shrinking` and `max_iter` are accepted and have no effect.

    After a fit, `gap_` is the relative duality gap and `solution_` the Solution.
    """

    epsilon: float = 0.1

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weights = self._checked(X, y, sample_weight, y_numeric=True)
        problem = self._problem(weighted=bool(np.any(weights != 1)))
        samples = self._samples(problem, X, y, weights, {"C": 1.0, "epsilon": 0.1})
        self._solve(samples, X, np.arange(len(y)))
        self.n_support_ = np.array([len(self.support_)], dtype=np.int32)
        self.n_iter_ = int(self.n_iter_[0])
        return self

    def _problem(self, weighted: bool) -> Problem:
        if self.problem is None:
            return _weighted() if weighted else find_problem("epsilon-svr")
        problem = self._own_problem()
        if target_of(problem) is None or classifies(problem):
            raise DataError("SVR needs a problem whose data y[i] is a real number")
        return problem

    def predict(self, X: Any) -> Array:
        return self._scores(X)
