"""The linear estimators. As in LIBLINEAR, their intercept is penalised."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model._base import LinearClassifierMixin, SparseCoefMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.errors import DataError
from svmsym.ground.arrays import positive_number
from svmsym.ground.labels import coded, positions
from svmsym.ground.types import Array, Points
from svmsym.model.fitted import Model
from svmsym.model.linear_problems import Objective, against_the_rest
from svmsym.numeric.optimum import LINEAR_TARGET
from svmsym.sklearn._documented import documented
from svmsym.sklearn._fitting import (
    checked_weights,
    classes_with_weight,
    counted,
    ignore_max_iter,
    linear_class_weights,
)


@dataclass(kw_only=True, eq=False, repr=False)
class _Linear(BaseEstimator):
    C: float = 1.0
    fit_intercept: bool = True
    intercept_scaling: float = 1.0
    dual: bool | str = "auto"
    tol: float = 1e-4
    verbose: int = 0
    random_state: Any = None
    max_iter: int = 1000
    keep_data: bool = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"solution_": None} if "solution_" in state and not self.keep_data else state

    def _choice(self, name: str, *choices: Any) -> Any:
        if (value := getattr(self, name)) not in choices:
            raise DataError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
        return value

    def _objective(self, loss: str, **more: Any) -> Objective:
        self._choice("dual", "auto", True, False)
        constant = 0.0
        if self._choice("fit_intercept", True, False):
            constant = positive_number(self.intercept_scaling, "intercept_scaling")
        return Objective(loss, positive_number(self.C, "C"), constant=constant, **more)

    def _checked(self, X: Any, y: Any, sample_weight: Any, **checks: Any) -> tuple[Any, Any, Array]:
        ignore_max_iter(self)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, **checks)
        return X, y, checked_weights(sample_weight, X)

    def _solve(self, objective: Objective, X: Points, parts: Sequence[tuple[Array, Array]]) -> None:
        """Each part has its targets and weights. X is the estimator's own copy."""
        if sparse.issparse(X):
            X.sum_duplicates()

        def solving(settings: Mapping[str, Any]) -> Iterator[Solution]:
            for y, s in parts:
                yield solve(objective.problem, X, y, s=s, **{**objective.parameters, **settings})

        solutions, reports = counted(self, LINEAR_TARGET, solving)
        self.coef_ = np.vstack([solution["theta"] for solution in solutions])
        self.intercept_: Any = 0.0
        if objective.constant:
            self.intercept_ = np.hstack([solution["theta_0"] for solution in solutions])
        model = Model(tuple(solutions))
        self.gap_, self.fit_status_, self.n_iter_ = (
            model.gap,
            int(not model.verified),
            int(max(reports)),
        )
        self.solution_ = tuple(solutions) if len(solutions) > 1 else solutions[0]


@documented(loss='"squared_hinge" or "hinge".')
@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVC(LinearClassifierMixin, SparseCoefMixin, _Linear):
    """`sklearn.svm.LinearSVC`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖w‖² or ‖w‖₁, plus C·Σ s·loss. There w is `coef_` followed by `intercept_` divided
    by `intercept_scaling`. `SVC(kernel="linear")` leaves the intercept free instead.
    """

    penalty: str = field(default="l2", kw_only=False)
    loss: str = field(default="squared_hinge", kw_only=False)
    multi_class: str = "ovr"
    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows of weight 0 are left out, and so is a class that has no others."""
        loss = self._choice("loss", "squared_hinge", "hinge")
        l1 = float(self._choice("penalty", "l2", "l1") == "l1")
        if self._choice("multi_class", "ovr", "crammer_singer") != "ovr":
            loss, l1 = "crammer_singer", 0.0
        objective = self._objective(loss, l2=1 - l1, l1=l1)
        X, y, weights = self._checked(X, y, sample_weight)
        check_classification_targets(y)
        classes, members = coded(y)
        by_class = linear_class_weights(self.class_weight, classes, y, weights)
        present = classes_with_weight(members, weights * by_class[members])
        kept = np.flatnonzero(weights * by_class[members])
        self.classes_ = classes[present]
        members = positions(y[kept], self.classes_)
        self._solve(
            objective,
            X[kept],
            against_the_rest(objective, members, weights[kept], by_class[present]),
        )
        if len(self.coef_) == 2:  # of Crammer and Singer's two rows, only the difference is kept
            self.coef_ = np.diff(self.coef_, axis=0)
            self.intercept_ = np.diff(self.intercept_) if objective.constant else 0.0
        return self


@documented(loss='"epsilon_insensitive" or "squared_epsilon_insensitive".')
@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVR(RegressorMixin, _Linear):
    """`sklearn.svm.LinearSVR`, with its parameters and attributes, solved to a verified optimum.

    It minimises ½‖w‖² + C·Σ s·loss. There w is `coef_` followed by `intercept_` divided by
    `intercept_scaling`. `SVR(kernel="linear")` leaves the intercept free instead.
    """

    epsilon: float = 0.0
    loss: str = "epsilon_insensitive"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows of weight 0 are left out."""
        loss = self._choice("loss", "epsilon_insensitive", "squared_epsilon_insensitive")
        objective = self._objective(loss, epsilon=self.epsilon)
        X, y, weights = self._checked(X, y, sample_weight, y_numeric=True)
        kept = np.flatnonzero(weights)
        self._solve(objective, X[kept], [(y[kept], weights[kept])])
        self.coef_ = self.coef_.ravel()
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return X @ self.coef_ + self.intercept_
