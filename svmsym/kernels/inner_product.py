"""The kernels that are functions of ⟨x, z⟩."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, algebra, as_points, product_rounding, require_same_width
from svmsym.kernels.feature_map import FeatureMap
from svmsym.kernels.tiling import Index, Tiles, products, same_storage, squared_norms

MAX_DEGREE = 100


class _OfInnerProduct(Kernel):
    def _apply(self, values: Array) -> None:
        """Turn inner products into kernel values, in place."""

    def _pair(self, a: Points, b: Points) -> Tiles:
        a, b = same_storage(a, b)

        def tile(i: Index, j: Index, out: Array) -> None:
            products(a[i], b[j], out)
            self._apply(out)

        return tile

    def diagonal(self, points: Points) -> Array:
        self.require_numbers()
        values = squared_norms(as_points(points))
        self._apply(values)
        return values


@dataclass(frozen=True)
class Linear(_OfInnerProduct):
    """k(x, z) = ⟨x, z⟩."""

    name: ClassVar[str] = "linear"
    positive_semidefinite = True

    def expand(self, a: Points, points: Points, coefficients: Array) -> Array:
        a, points = as_points(a), as_points(points)
        require_same_width(a, points)
        return np.ascontiguousarray((a @ (points.T @ np.asarray(coefficients, dtype=float).T)).T)

    def rounding(self, points: Points) -> float:
        return product_rounding(as_points(points).shape[1])

    def formula(self) -> Any:
        return algebra().DOT


@dataclass(frozen=True)
class Polynomial(_OfInnerProduct):
    """k(x, z) = (gamma·⟨x, z⟩ + coef0)^degree."""

    name: ClassVar[str] = "polynomial"
    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

    def __post_init__(self) -> None:
        degree = self.degree
        real = isinstance(degree, Real) and not isinstance(degree, bool)
        if real and degree in range(1, MAX_DEGREE + 1):
            object.__setattr__(self, "degree", int(degree))
        elif not self._keeps_symbol("degree", "positive", "integer"):
            raise DataError(
                f"Polynomial: degree must be a whole number from 1 to {MAX_DEGREE}, not {degree!r}"
            )
        self._settle("gamma", positive=True)
        self._settle("coef0")

    @property
    def positive_semidefinite(self) -> bool | None:
        signed = self.coef0.is_nonnegative if "coef0" in self._symbolic else self.coef0 >= 0  # type: ignore[attr-defined]
        return signed or None  # sums and products of kernels are kernels

    def _apply(self, values: Array) -> None:
        values *= self.gamma
        values += self.coef0
        digits = f"{self.degree:b}"[1:]
        base = values.copy() if "1" in digits else values
        for digit in digits:
            values *= values
            if digit == "1":
                values *= base

    def _envelope(self, points: Points) -> Array:
        """e with |k_ij| ≤ √(e_i·e_j), by Cauchy-Schwarz. It is the diagonal where coef0 ≥ 0."""
        return Polynomial(self.degree, self.gamma, abs(self.coef0)).diagonal(points)

    def check(self, points: Points) -> None:
        with np.errstate(all="ignore"):
            self._require_finite(self._envelope(points))

    def rounding(self, points: Points) -> float:
        error = self.degree * (product_rounding(as_points(points).shape[1]) + EPSILON)
        if self.coef0 >= 0:
            return error
        return error * _ratio(self._envelope(points), self.diagonal(points))

    def formula(self) -> Any:
        return algebra().affine(self.gamma, self.coef0) ** self.degree

    def _exact_features(self, width: int) -> list[Any]:
        series = algebra().binomial_series(self.degree, Fraction(self.gamma), Fraction(self.coef0))
        return algebra().series_features(series, width)

    def feature_map(self, d: int) -> FeatureMap:
        """This kernel's features in d dimensions, with ⟨φ(x), φ(z)⟩ = k(x, z) checked exactly."""
        self.require_numbers()
        if not isinstance(d, Integral) or isinstance(d, bool) or d < 1:
            raise DataError(f"feature_map: d must be a positive whole number, not {d!r}")
        formulas = algebra().polynomial_features(self.degree, self.gamma, self.coef0, int(d))
        features = FeatureMap(formulas, d)
        if not features.is_map_of(self):
            raise AssertionError(f"the features derived for {self!r} do not give it back")
        return features


@dataclass(frozen=True)
class Sigmoid(_OfInnerProduct):
    """k(x, z) = tanh(gamma·⟨x, z⟩ + coef0), which in general is not positive semidefinite."""

    name: ClassVar[str] = "sigmoid"
    gamma: float = 1.0
    coef0: float = 0.0

    def __post_init__(self) -> None:
        self._settle("gamma", positive=True)
        self._settle("coef0")

    def _apply(self, values: Array) -> None:
        values *= self.gamma
        values += self.coef0
        np.tanh(values, out=values)

    def check(self, points: Points) -> None:
        with np.errstate(all="ignore"):
            self._require_finite(self.gamma * squared_norms(as_points(points)))

    def rounding(self, points: Points) -> float:
        points = as_points(points)
        argument = self.gamma * squared_norms(points) + abs(self.coef0)
        error = product_rounding(points.shape[1]) + EPSILON
        return error * _ratio(argument, self.diagonal(points))

    def formula(self) -> Any:
        return algebra().sigmoid(self.gamma, self.coef0)


def _ratio(envelope: Array, diagonal: Array) -> float:
    """An indefinite kernel's diagonal can vanish at a point, so compare the totals."""
    with np.errstate(over="ignore"):
        total = np.abs(diagonal).sum()
        return max(1.0, float(envelope.sum() / total)) if total else 1.0
