"""Inner products with no rounding: rationals where they exist, and rigorous balls for RBF.

A space numbers its data's rows as points. A vector is a list of numbers: its coordinates, or
under a kernel its weight on each point.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from svmsym.certificates.checking.semidefinite import as_integers, require_semidefinite
from svmsym.errors import DataError
from svmsym.ground.rationals import exact_value

Real: TypeAlias = Any  # an fmpq, or an arb: a ball whose comparisons are true only when proved
Vector: TypeAlias = list[Real]
ZERO, ONE = fmpq(0), fmpq(1)
MOST_KERNEL_VALUES = 50_000_000
_KEPT_KERNEL_VALUES = 4_000_000
_LINEAR = {"name": "polynomial", "degree": 1, "gamma": 1, "coef0": 0}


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
        points, row = fmpz_mat(self.integers[list(weights)].tolist()), list(weights.values())
        if has_balls(row):
            return list((arb_mat([row]) * arb_mat(points) / self.scale).entries())
        above, below = fmpq_mat([row]).numer_denom()
        total = above * points
        return [fmpq(entry, below * self.scale) for entry in total.entries()]

    def products(self, vector: Vector) -> list[Real]:
        """⟨vector, point⟩ for every point."""
        above, below = fmpq_mat(self.size, 1, vector).numer_denom()
        below *= self.scale
        return [fmpq(entry, below) for entry in (self._matrix * above).entries()]

    def inner(self, left: Vector, right: Vector) -> Real:
        return sum((a * b for a, b in zip(left, right, strict=True)), ZERO)

    def square(self, vector: Vector) -> Real:
        return self.inner(vector, vector)

    def is_zero(self, vector: Vector) -> bool:
        return all(entry == 0 for entry in vector) or bool(self.square(vector) == 0)


class KernelSpace(Space):
    """The feature space of a kernel that is positive semidefinite. Equal rows are one point."""

    def __init__(self, table: Any, kernel: Mapping[str, Any]) -> None:
        require_supported(kernel)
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
        for p, weight in weights.items():
            vector[p] = weight
        return vector

    def products(self, vector: Vector) -> list[Real]:
        if has_balls(vector):
            return self._new_products(tuple((p, w) for p, w in enumerate(vector) if w))
        return self._products(tuple((p, w.p, w.q) for p, w in enumerate(vector) if w))

    def _new_products(self, weights: tuple[Any, ...]) -> list[Real]:
        if len(weights) * self.count * self._weight > MOST_KERNEL_VALUES:
            raise TooLarge(
                f"{self.count:,} rows with {len(weights):,} support vectors need too many kernel "
                "values for exact arithmetic"
            )
        terms = (
            self._column(p) * fmpq(*w) if w[1:] else arb_mat(self._column(p)) * w[0]
            for p, *w in weights
        )
        total = next(terms, None)
        return [ZERO] * self.count if total is None else sum(terms, total).entries()

    def inner(self, left: Vector, right: Vector) -> Real:
        return sum((w * k for w, k in zip(left, self.products(right), strict=True) if w), ZERO)


class ListSpace(KernelSpace):
    """Several feature spaces at right angles. A row's last entry says which one it is in."""

    def __init__(self, table: Any, kernel: Mapping[str, Any]) -> None:
        self.table, self.kernel = np.asarray(table, float), kernel
        self.count = self.size = len(table)
        self._parts: list[tuple[list[int], Space]] = []
        for tag, member in enumerate(kernel["kernels"]):
            rows = np.flatnonzero(table[:, -1] == tag)
            own = _LINEAR if member["name"] == "linear" else member
            self._parts.append((rows.tolist(), KernelSpace(table[rows, :-1], own)))
        self._homes = {
            p: (rows, space, k) for rows, space in self._parts for k, p in enumerate(rows)
        }
        homes = (self._homes[p] for p in range(self.count))
        self.point = [rows[space.point[k]] for rows, space, k in homes]
        self.is_rational = all(space.is_rational for _, space in self._parts)

    def between(self, p: int, q: int) -> Real:
        (_, space, j), (_, other, k) = self._homes[p], self._homes[q]
        return space.between(j, k) if space is other else ZERO

    def products(self, vector: Vector) -> list[Real]:
        found: dict[int, Real] = {}
        for rows, space in self._parts:
            found |= zip(rows, space.products([vector[p] for p in rows]), strict=True)
        return [found[p] for p in range(self.count)]


def require_supported(stored: Any) -> None:
    """`stored` is a kernel's JSON."""
    kernel = str(stored.get("name") if isinstance(stored, Mapping) else stored)[:40]
    if kernel == "list" and isinstance(stored, Mapping) and isinstance(stored.get("kernels"), list):
        for member in stored["kernels"]:
            require_supported(_LINEAR if member == {"name": "linear"} else member)
        return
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
    return (ListSpace if kernel["name"] == "list" else KernelSpace)(table, kernel)


def has_balls(numbers: Iterable[Real]) -> bool:
    return any(isinstance(number, arb) for number in numbers)
