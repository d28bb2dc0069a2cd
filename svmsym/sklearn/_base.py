"""What the kernel estimators share: turning scikit-learn's parameters into a solve."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    _num_samples,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.types import Array, Points
from svmsym.kernels import RBF, Kernel, Linear, Polynomial, Precomputed, Sigmoid
from svmsym.kernels.custom import called
from svmsym.model.fitted import Model
from svmsym.model.pairing import Pairing
from svmsym.model.samples import Samples
from svmsym.model.training import pairing_of, solve_each
from svmsym.numeric.binding import argument_name
from svmsym.numeric.optimum import KERNEL_TARGET, LINEAR_TARGET
from svmsym.problem import Problem, find_problem
from svmsym.sklearn._fitting import checked_weights, counted, ignore_max_iter
from svmsym.sklearn._hyperplane import Hyperplane, hyperplane_of
from svmsym.sklearn._pickling import scores_of_planes, without_data

_KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")
_SINGLE_PRECISION = 1e-5  # asymmetry below this, relative to the largest entry, is rounding


@dataclass(kw_only=True, eq=False, repr=False)
class _Parameters:
    """scikit-learn wants a constructor that only stores its keywords, as a dataclass's does."""

    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: float = 1e-3
    cache_size: float = 200
    verbose: bool = False
    max_iter: int = -1
    keep_data: bool = True


class BaseSVM(_Parameters, BaseEstimator):
    support_: Array
    _solutions: list[Solution]  # empty where a pickle left the data out
    _found: list[Hyperplane | None]
    _pairing: Pairing | None
    _kept: Array  # the rows of X that were solved on
    _support: Array  # positions among those
    _sparse_type: Any
    _kernel: Kernel  # set where a pickle left the solutions out
    _units: Any = 1.0  # each solution's decision value where the estimator's is 1

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        is_whole = state.get("solution_") is not None
        return state | without_data(self) if is_whole and not self.keep_data else state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_pairwise
        tags.input_tags.sparse = not self._is_pairwise
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "solution_")

    @property
    def _is_pairwise(self) -> bool:
        return isinstance(self.kernel, Precomputed) or self.kernel == "precomputed"

    @property
    def coef_(self) -> Points:
        """θ, one row a solution. Only a linear kernel has it."""
        slopes = [plane.slope for plane in self._planes("coef_") if plane.slope is not None]
        if not slopes:
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self._like_input(self._sign * np.vstack(slopes))

    @property
    def intercept_(self) -> Array:
        return self._sign * np.array([plane.intercept for plane in self._planes("intercept_")])

    @property
    def dual_coef_(self) -> Points:
        """The coefficients of the support vectors, in LIBSVM's layout."""
        planes = self._planes("dual_coef_")
        table = planes[0].coefficients[None]
        if self._pairing:
            table = np.zeros((len(self._pairing.classes) - 1, len(self._kept)))
            for plane, cells in zip(planes, self._pairing.cells, strict=True):
                table[cells] = plane.coefficients
        return self._like_input(self._sign * table[:, self._support])

    @property
    def _sign(self) -> int:
        """Among several classes, scikit-learn makes the earlier one of a pair positive."""
        return -1 if self._pairing else 1

    @property
    def _model(self) -> Model:
        return Model(tuple(self._solutions), self._pairing)

    def _planes(self, attribute: str) -> list[Hyperplane]:
        check_is_fitted(self)
        if None in self._found:
            form = "⟨θ, x⟩ plus a constant"
            raise AttributeError(f"{attribute} needs a problem whose decision function is {form}")
        return [plane for plane in self._found if plane]

    def _like_input(self, table: Array) -> Points:
        return self._sparse_type(table) if self._sparse_type else table

    def _checked(self, X: Any, y: Any, sample_weight: Any, **checks: Any) -> tuple[Any, Any, Array]:
        """X, or its kernel matrix, with y and the weights. Nothing is shared with the caller."""
        self.__dict__.pop("solution_", None)
        ignore_max_iter(self)
        self._callable_points = None
        if callable(self.kernel):
            check_consistent_length(X, y)
            y = validate_data(self, y=y, **checks)
            if getattr(X, "ndim", None) == 2:
                validate_data(self, X, skip_check_array=True)
            self._callable_points = X.copy() if hasattr(X, "copy") else X
            X = self._matrix_with_training(X)
        else:
            if self._is_pairwise and sparse.issparse(X):
                raise TypeError("Sparse precomputed kernels are not supported.")
            options = {"accept_sparse": "csr", "dtype": np.float64, "order": "C", "copy": True}
            X, y = validate_data(self, X, y, **options, **checks)
            if sparse.issparse(X):
                X.sum_duplicates()
        if callable(self.kernel) or self._is_pairwise:
            X = _symmetric(X)
        return X, y.copy(), checked_weights(sample_weight, X)

    def _matrix_with_training(self, X: Any) -> Array:
        shape = _num_samples(X), _num_samples(self._callable_points)
        return called(self.kernel, X, self._callable_points, shape)

    def _problem_params(self) -> dict[str, Any]:
        return {}

    def _samples(
        self,
        problem: Problem,
        X: Points,
        y: Array | None,
        weights: Array,
        defaults: Mapping[str, float],
        class_weights: Array | float | None = 1.0,
    ) -> Samples:
        """`defaults` has those of the estimator's parameters that the problem may share.

        `class_weights` is None for a problem with no loss to weight.
        """
        given = self._problem_params()
        if problem.decision is None:
            raise DataError("the problem has no decision function: add a line for it")
        roles = {d.name: d.role for d in problem.givens}
        for name, default in defaults.items():
            if name in given:
                raise DataError(f"{name} is the estimator's own parameter: pass it as {name}=")
            if roles.get(name) == "param":
                given[name] = getattr(self, name)
            elif getattr(self, name) != default:
                raise DataError(f"{name} is set, but the problem has no parameter {name}")
        if class_weights is not None and np.any(weights * class_weights != 1):
            if roles.get("s") != "data" or "s" in given:
                raise DataError("to take weights, the problem needs the data s[i] to put them in")
            given["s"] = weights * class_weights
        if self.kernel in ("poly", "rbf", "sigmoid"):
            self._gamma = _gamma(self.gamma, X, weights)
        return Samples.of(problem, X, y, given, kernel_of(self))

    def _solve(self, samples: Samples, X: Points, kept: Array) -> None:
        """Solve on the rows `kept` of X, and set every attribute that does not go by class."""
        samples = samples if len(kept) == X.shape[0] else samples.take(kept)
        pairing = pairing_of(samples)
        own = LINEAR_TARGET if samples.kernel == Linear() else KERNEL_TARGET
        solving = partial(solve_each, samples, pairing)
        solutions, reports = counted(self, own, solving, cache_size=self.cache_size)
        self._units = np.array([self._unit(solution) for solution in solutions])
        self._solutions, self._pairing, self._kept = solutions, pairing, kept
        self._support = self._in_order(self._model.support)
        self._found = list(map(hyperplane_of, solutions, self._units))
        self._sparse_type = type(X) if sparse.issparse(X) else None
        self.support_ = kept[self._support].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if samples.precomputed else X[self.support_]
        self.n_iter_: Any = reports
        points = X if self._callable_points is None else self._callable_points
        self.shape_fit_ = getattr(points, "shape", X.shape[:1])
        self.gap_, self.fit_status_ = self._model.gap, int(not self._model.verified)
        self.solution_ = tuple(solutions) if pairing else solutions[0]

    def _solve_once(self, samples: Samples, X: Points, kept: Array) -> None:
        """For an estimator with no classes."""
        self._solve(samples, X, kept)
        self.n_support_ = np.array([len(self.support_)], dtype=np.int32)
        self.n_iter_ = int(self.n_iter_[0])

    def _unit(self, solution: Solution) -> float:
        return 1.0

    def _in_order(self, support: Array) -> Array:
        return support

    def _scores(self, X: Any) -> Array:
        """The decision values with svmsym's signs: of two classes, the later one is positive."""
        check_is_fitted(self)
        if self._callable_points is not None:
            if hasattr(self, "n_features_in_"):
                validate_data(self, X, skip_check_array=True, reset=False)
            X = self._matrix_with_training(X)
        else:
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        kernel = self._model.kernel if self._solutions else self._kernel
        X = X[:, self._kept] if kernel == Precomputed() else X
        if self._solutions:
            return self._model.decision_function(X) / self._units
        return scores_of_planes(self, X)


@dataclass(kw_only=True, eq=False, repr=False)
class AnyProblem:
    """The parameters of an estimator that also takes the user's own formulation."""

    C: float = 1.0
    problem: Any = None
    problem_params: Mapping[str, Any] | None = None

    def _own_problem(self) -> Problem:
        text = isinstance(self.problem, str) and "\n" in self.problem
        return Problem.parse(self.problem) if text else find_problem(self.problem)

    def _problem_params(self) -> dict[str, Any]:
        if not isinstance(self.problem_params, Mapping | None):
            raise DataError(f"problem_params must be a dict, not {self.problem_params!r}")
        return {argument_name(name): value for name, value in (self.problem_params or {}).items()}


def kernel_of(model: Any) -> Kernel:
    """The kernel that an estimator's parameters name, be it svmsym's or scikit-learn's."""
    if isinstance(model.kernel, Kernel):
        return model.kernel
    if callable(model.kernel) or model.kernel == "precomputed":
        return Precomputed()
    if model.kernel not in _KERNELS:
        raise DataError(
            f"kernel must be one of {', '.join(_KERNELS)}, a function or an svmsym kernel, "
            f"not {model.kernel!r}"
        )
    if model.kernel == "poly":
        return Polynomial(degree=model.degree, gamma=model._gamma, coef0=model.coef0)
    if model.kernel == "sigmoid":
        return Sigmoid(gamma=model._gamma, coef0=model.coef0)
    return RBF(gamma=model._gamma) if model.kernel == "rbf" else Linear()


def _symmetric(matrix: Array) -> Array:
    if matrix.shape[0] != matrix.shape[1]:
        rows, columns = matrix.shape
        raise DataError(f"a precomputed kernel must be a square matrix, not {rows} × {columns}")
    asymmetry = np.abs(matrix - matrix.T).max()
    rounded = 0 < asymmetry <= _SINGLE_PRECISION * np.abs(matrix).max()
    return (matrix + matrix.T) / 2 if rounded else matrix


def _gamma(gamma: Any, X: Points, weights: Array) -> Any:
    """With "scale" the variance is weighted, so that a weight acts as a repeated row does."""
    if not isinstance(gamma, str):
        return gamma
    if gamma not in ("scale", "auto"):
        raise DataError(f"gamma must be 'scale', 'auto' or a positive number, not {gamma!r}")
    width = X.shape[1]
    if gamma == "auto":
        return 1 / width
    shares = weights / weights.sum() / width
    mean = np.sum(shares @ X)
    if sparse.issparse(X):
        deviations = sparse.csr_array(((X.data - mean) ** 2, X.indices, X.indptr), shape=X.shape)
        variance = np.sum(shares @ deviations) + shares @ (width - np.diff(X.indptr)) * mean**2
    else:
        variance = np.sum(shares @ (X - mean) ** 2)
    return 1.0 if X.min() == X.max() or not variance else float(1 / (width * variance))
