"""The kernel regressors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from svmsym.errors import DataError, Infeasible
from svmsym.ground.types import Array, Points
from svmsym.model.libsvm_problems import libsvm_problem
from svmsym.model.samples import classifies, target_of
from svmsym.problem import Problem, find_problem
from svmsym.sklearn._base import AnyProblem, BaseSVM
from svmsym.sklearn._documented import documented
from svmsym.sklearn._fitting import check_nu


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class SVR(RegressorMixin, AnyProblem, BaseSVM):
    """`sklearn.svm.SVR`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖θ‖² + C·Σ s·max(0, |error| − ε), with a free offset. C=inf allows no error past
    ε, and raises `svmsym.Infeasible` where no function keeps to that.
    """

    epsilon: float = 0.1

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weights = self._checked(X, y, sample_weight, y_numeric=True)
        if self.problem is None and math.inf == self.C:
            return self._fit_within_the_tube(X, y, weights)
        problem = self._problem(weighted=bool(np.any(weights != 1)))
        samples = self._samples(problem, X, y, weights, {"C": 1.0, "epsilon": 0.1})
        self._solve_once(samples, X, np.arange(len(y)))
        return self

    def _fit_within_the_tube(self, X: Points, y: Array, weights: Array) -> Self:
        problem = libsvm_problem("hard_svr")
        samples = self._samples(problem, X, y, weights, {"epsilon": 0.1}, None)
        try:
            self._solve_once(samples, X, np.flatnonzero(weights))
        except Infeasible as error:
            error.args = (
                f"C=inf allows no error past epsilon = {self.epsilon:g}, and with this kernel no "
                "function is that near every row: raise epsilon, or use a finite C",
            )
            raise
        return self

    def _problem(self, weighted: bool) -> Problem:
        if self.problem is None:
            return libsvm_problem("epsilon_svr") if weighted else find_problem("epsilon-svr")
        problem = self._own_problem()
        if target_of(problem) is None or classifies(problem):
            raise DataError("SVR needs a problem whose data y[i] is a real number")
        return problem

    def predict(self, X: Any) -> Array:
        return self._scores(X)


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(RegressorMixin, BaseSVM):
    """`sklearn.svm.NuSVR`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖θ‖² + C·Σ s·(νε + max(0, |error| − ε)) over ε too: see `solution_["epsilon"]`.
    """

    nu: float = 0.5
    C: float = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_nu(self.nu)
        X, y, weights = self._checked(X, y, sample_weight, y_numeric=True)
        samples = self._samples(libsvm_problem("nu_svr"), X, y, weights, {"C": 1.0, "nu": 0.5})
        self._solve_once(samples, X, np.arange(len(y)))
        return self

    def predict(self, X: Any) -> Array:
        return self._scores(X)
