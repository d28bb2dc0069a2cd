"""Inner products with no rounding: rationals where they exist, and rigorous balls for RBF.

A space numbers its data's rows as points. A vector is a list of rationals: its coordinates, or
under a kernel its weight on each point.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from svmsym.certificates.checking.semidefinite import as_integers, require_semidefinite
from svmsym.errors import DataError
from svmsym.ground.rationals import exact_value

Real: TypeAlias = Any  # an fmpq, or an arb: a ball whose comparisons are true only when proved
Vector: TypeAlias = list[fmpq]
ZERO, ONE = fmpq(0), fmpq(1)
MOST_KERNEL_VALUES = 50_000_000
_KEPT_KERNEL_VALUES = 4_000_000


class TooLarge(DataError):
    """A limit that keeps checking quick."""


def rational(number: Any) -> fmpq:
    return fmpq(*(number if type(number) is float else exact_value(number)).as_integer_ratio())


class Space:
    """The plain inner product. The points are `integers` / `scale`."""

    is_rational = True

    def __init__(self, table: Any) -> None:
        self.table = np.asarray(table, float)  # for the search alone
        self.integers, self.scale = as_integers(table)
        self.count, self.size = table.shape
        self.point: list[int] = list(range(self.count))  # each row's point

    @cached_property
    def _matrix(self) -> fmpz_mat:
        return fmpz_mat(*self.table.shape, self.integers.ravel().tolist())

    def between(self, p: int, q: int) -> Real:
        return fmpq(self.integers[p] @ self.integers[q], self.scale**2)

    def vector(self, weights: Mapping[int, Real]) -> Vector:
        """Σ weights[p]·(point p)."""
        if not weights:
            return [ZERO] * self.size
        above, below = fmpq_mat([_rationals(weights)]).numer_denom()
        total = above * fmpz_mat(self.integers[list(weights)].tolist())
        return [fmpq(entry, below * self.scale) for entry in total.entries()]

    def products(self, vector: Vector) -> list[Real]:
        """⟨vector, point⟩ for every point."""
        above, below = fmpq_mat(self.size, 1, vector).numer_denom()
        below *= self.scale
        return [fmpq(entry, below) for entry in (self._matrix * above).entries()]

    def square(self, vector: Vector) -> Real:
        return sum((entry * entry for entry in vector), ZERO)

    def is_zero(self, vector: Vector) -> bool:
        return not any(vector) or bool(self.square(vector) == 0)


class KernelSpace(Space):
    """The feature space of a kernel that is positive semidefinite. Equal rows are one point."""

    def __init__(self, table: Any, kernel: Mapping[str, Any]) -> None:
        require_supported(kernel["name"])
        super().__init__(table)
        self.kernel, self.size, self.is_rational = kernel, self.count, kernel["name"] != "rbf"
        first: dict[tuple[int, ...], int] = {}
        self.point = [first.setdefault(tuple(row), p) for p, row in enumerate(self.integers)]
        if kernel["name"] == "precomputed":
            require_semidefinite(table, list(first.values()))
        elif not (kernel["gamma"] > 0 and kernel.get("coef0", 0) >= 0):
            raise DataError(
                "cannot certify: with a negative coef0 a polynomial kernel need not be positive "
                "semidefinite, so the problem is not known to be convex"
            )
        self._gamma = rational(kernel.get("gamma", 1)) / self.scale**2
        self._offset = rational(kernel.get("coef0", 0))
        longest = self._gamma.height_bits() + 2 * int(abs(self.integers).max()).bit_length()
        bits = (longest + self._offset.height_bits()) * kernel.get("degree", 0)
        self._weight = 1 + bits // 500  # of one value, in the limits on their number
        kept = _KEPT_KERNEL_VALUES // (self.count * self._weight)
        self._column = lru_cache(kept)(self._new_column)
        self._products = lru_cache(4)(self._new_products)

    @cached_property
    def _norms(self) -> fmpz_mat:
        return fmpz_mat([[row @ row] for row in self.integers])

    def _of_product(self, product: Any) -> fmpq:
        return (self._gamma * product + self._offset) ** self.kernel["degree"]

    def _of_distances(self, distances: list[Any]) -> list[Real]:
        rate, far = arb(-self._gamma), (1000 / self._gamma).ceil()
        tiny = arb(0, (1, -1400))  # 0 < exp(−1000) < 2^−1400
        return [(rate * distance).exp() if distance < far else tiny for distance in distances]

    def between(self, p: int, q: int) -> Real:
        a, b = self.integers[p], self.integers[q]
        if self.kernel["name"] == "precomputed":
            return fmpq(a[q], self.scale)
        if self.kernel["name"] == "polynomial":
            return self._of_product(a @ b)
        return ONE if p == q else self._of_distances([(a - b) @ (a - b)])[0]

    def _new_column(self, p: int) -> Any:
        """`between` the point p and every point."""
        row = fmpz_mat(self.table.shape[1], 1, self.integers[p].tolist())
        if self.kernel["name"] == "precomputed":
            return fmpq_mat(row) / self.scale
        products = self._matrix * row
        if self.kernel["name"] == "polynomial":
            return fmpq_mat(self.count, 1, list(map(self._of_product, products.entries())))
        own = products[p, 0]
        distances = [own + rest for rest in (self._norms - 2 * products).entries()]
        return arb_mat(self.count, 1, self._of_distances(distances))

    def vector(self, weights: Mapping[int, Real]) -> Vector:
        vector = [ZERO] * self.size
        for p, weight in zip(weights, _rationals(weights), strict=True):
            vector[p] = weight
        return vector

    def products(self, vector: Vector) -> list[Real]:
        return self._products(tuple((p, w.p, w.q) for p, w in enumerate(vector) if w))

    def _new_products(self, weights: tuple[Any, ...]) -> list[Real]:
        if len(weights) * self.count * self._weight > MOST_KERNEL_VALUES:
            raise TooLarge(
                f"{self.count:,} rows with {len(weights):,} support vectors need too many kernel "
                "values for exact arithmetic"
            )
        terms = (self._column(p) * fmpq(above, below) for p, above, below in weights)
        total = next(terms, None)
        return [ZERO] * self.count if total is None else sum(terms, total).entries()

    def square(self, vector: Vector) -> Real:
        return sum((w * k for w, k in zip(vector, self.products(vector), strict=True) if w), ZERO)


def require_supported(kernel: str) -> None:
    if kernel == "feature-map":
        raise DataError(
            "cannot certify under a feature map, whose values need not be rational: solve on "
            "kernel.transform(X) with the linear kernel, and certify that"
        )
    if kernel not in ("polynomial", "precomputed", "rbf"):
        raise DataError(
            f"cannot certify: a {kernel} kernel need not be positive semidefinite, so the problem "
            "is not known to be convex"
        )


def space_of_tables(tables: list[Any], width: int, kernel: Mapping[str, Any] | None) -> Space:
    table = np.vstack([np.zeros((0, width)), *tables])
    if kernel is None:
        return Space(table)
    if not tables or (kernel["name"] == "precomputed" and len(tables) > 1):
        raise DataError("cannot certify: a kernel needs points, and a precomputed one, one set")
    return KernelSpace(table, kernel)


def _rationals(weights: Mapping[int, Real]) -> Vector:
    if any(isinstance(weight, arb) for weight in weights.values()):
        raise DataError("cannot certify: the problem scales a vector by an irrational number")
    return list(weights.values())
