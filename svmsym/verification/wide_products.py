"""Inner products in extended precision or in fractions, with their rounding."""

from __future__ import annotations

import math
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense
from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Precomputed
from svmsym.kernels.wide import lengths, wide_values
from svmsym.numeric.data import Data
from svmsym.numeric.products import Products
from svmsym.problem.primal import Declaration
from svmsym.verification.estimates import Estimate, joined, magnitude, widened

MOST_EXACT = 1_000_000  # numbers held as fractions, which take a few seconds
_MOST_EXACT_WORK = 2e7  # products of fractions, which take half a minute
_MOST_KERNEL_WORK = 2e10  # operations in extended precision, which take a minute
_BAND = 2**16  # entries widened at a time, so that the data is never copied whole
_NEARLY_NIL = 1e-11  # of a vector's terms


def can_sharpen(data: Data, scope: Mapping[str, Declaration]) -> bool:
    """Whether the data's products are few enough for fractions, or for wide kernel values."""
    numbers, work = 0, 0
    for name, value in data.values.items():
        kernel = data.kernels.get(scope[name].size) if scope[name].is_vector else None
        if kernel is None:
            numbers += math.prod(np.shape(value))
        elif isinstance(value, dict):
            for member, weights in value.items():
                count, width = data.values[member].shape
                each = 50 + width * (not isinstance(kernel, Precomputed))
                work += count * np.count_nonzero(weights.any(axis=0)) * each
    return numbers <= MOST_EXACT and work <= _MOST_KERNEL_WORK


def is_large(data: Data, entries: int = _BAND) -> bool:
    """Whether extended precision would be most of the time that verifying takes."""
    return not data.kernels and any(
        np.ndim(v) == 2 and v.size > entries for v in data.values.values()
    )


def _bands(points: Points) -> list[slice]:
    count, width = points.shape
    is_sparse = sparse.issparse(points)  # then each band has a dense result, of the whole width
    rows = 1 + (16 * max(_BAND, width) * count // (points.nnz + 1) if is_sparse else _BAND // width)
    return [slice(start, start + rows) for start in range(0, count, rows)]


def _rows(points: Points, band: slice) -> Points:
    """With no copy of their entries."""
    if getattr(points, "format", "") != "csr":
        return points[band]
    starts = points.indptr[band.start : band.stop + 1]
    own, shape = slice(starts[0], starts[-1]), (len(starts) - 1, points.shape[1])
    return sparse.csr_array((points.data[own], points.indices[own], starts - starts[0]), shape)


def _unsigned(points: Points) -> Points:
    if not sparse.issparse(points):
        return magnitude(points)
    return type(points)((np.abs(points.data), points.indices, points.indptr), points.shape)


def _longest_row(points: Points) -> int:
    return int(np.diff(points.indptr).max()) if sparse.issparse(points) else points.shape[1]


class WideProducts(Products):
    """`exact` gives fractions, with errors only where a kernel or the data's size forces them."""

    quick = False  # whether to multiply in float64, with the wider bounds that it needs

    def __init__(self, data: Data, scope: Mapping[str, Declaration], exact: bool) -> None:
        super().__init__(data, scope)
        self._exact, self._sharp = exact, exact and can_sharpen(data, scope)

    def inherit(self, other: WideProducts, changed: AbstractSet[str]) -> None:
        self.quick = other.quick
        self._tables = {
            pair: kept for pair, kept in other._tables.items() if changed.isdisjoint(pair)
        }

    def _widened(self, points: Points) -> Any:
        if self.quick:
            return points
        return widened(dense(points) if self._sharp else points, exact=self._sharp)

    def combine(self, weights: Estimate, points: Points) -> Estimate:
        """weights @ points."""
        weights = weights.narrowed() if self.quick else weights.converted(exact=self._sharp)
        bands = _bands(points)
        shape, steps = (len(weights.value), points.shape[1]), 0
        value, size, error = np.zeros(shape, weights.value.dtype), np.zeros(shape), np.zeros(shape)
        most = (weights.size + weights.radius).max(axis=0)
        for band in bands:
            used = band.start + most[band].nonzero()[0]
            part = _rows(points, band) if len(used) == len(most[band]) else points[used]
            own = weights[:, used]
            wide, unsigned, steps = self._widened(part), _unsigned(part), max(steps, len(used))
            plain = wide.dtype == WIDE and not sparse.issparse(wide)
            value += np.einsum("kj,jd->kd", own.value, wide) if plain else own.value @ wide
            size += own.size @ unsigned
            if own.error is not None:
                error += own.error @ unsigned
        combined = Estimate(value, size, error, weights.steps + steps + len(bands))
        return combined.converted(exact=self._exact)

    def _between(self, kernel: Kernel | None, first: Points, second: Points) -> Estimate:
        if kernel and self._sharp:
            values, error = wide_values(kernel, first, second, np.arange(second.shape[0]))
            return Estimate.of(values, exact=True, error=error)
        if kernel:
            error = kernel.rounding(second) * np.outer(
                *(lengths(kernel, p) for p in (first, second))
            )
            return Estimate.of(kernel.between(first, second), exact=self._exact, error=error)
        if first.shape[0] > second.shape[0]:
            return self._between(None, second, first).mapped(np.transpose)
        if self._sharp and first.shape[0] * math.prod(second.shape) > _MOST_EXACT_WORK:
            raise ArithmeticError("too many inner products for fractions")
        narrow = dense(first).T
        wide, unsigned, steps = self._widened(narrow), magnitude(narrow), _longest_row(second)
        parts = (_rows(second, band) for band in _bands(second))
        products = (
            Estimate(self._widened(p).dot(wide), _unsigned(p) @ unsigned, None, steps)
            for p in parts
        )
        return joined(list(products)).mapped(np.transpose).converted(exact=self._exact)

    def _paired(self, first: Points, second: Points) -> Estimate:
        paired, steps = super()._paired, min(_longest_row(first), _longest_row(second))
        parts = ((_rows(first, band), _rows(second, band)) for band in _bands(first))
        products = (
            Estimate(paired(*map(self._widened, p)), paired(*map(_unsigned, p)), None, steps)
            for p in parts
        )
        return joined(list(products)).converted(exact=self._exact)

    def _diagonal(self, kernel: Kernel, points: Points) -> Estimate:
        diagonal = kernel.diagonal(points)
        error = kernel.rounding(points) * np.abs(diagonal)
        return Estimate.of(diagonal, exact=self._exact, error=error)

    def _expanded(self, kernel: Kernel, vectors: dict[str, Array], points: Points) -> Estimate:
        own = [(weights, self.data.values[name]) for name, weights in vectors.items()]
        if self._sharp:
            parts = (_wide_expansion(kernel, *pair, points) for pair in own)
            return sum(parts, Estimate(WIDE(0))).converted(exact=True)
        # The errors of the kernel's values may all fall one way.
        spread = sum(
            (kernel.rounding(p) + EPSILON) * np.abs(w) @ lengths(kernel, p) for w, p in own
        )
        value, error = (
            super()._expanded(kernel, vectors, points),
            np.outer(spread, lengths(kernel, points)),
        )
        return Estimate.of(value, exact=self._exact, error=error)

    def _weighted(self, table: Estimate, weights: Array) -> Estimate:
        return self.combine(table, weights.T)

    def length(self, kernel: Kernel, vectors: dict[str, Estimate]) -> Estimate:
        """Upper bounds on the norms of combinations of points."""
        bound, size, doubt, _ = self._lengths(kernel, vectors)
        return Estimate(widened(bound, exact=self._exact), size, doubt)

    def square(self, kernel: Kernel, vectors: dict[str, Estimate]) -> Estimate:
        """Their squared norms, bounded from both sides."""
        bound, _, doubt, squares = self._lengths(kernel, vectors)
        squares = squares or Estimate.of(0 * bound, exact=self._exact, error=bound**2)
        return squares.blurred(doubt * (2 * bound + doubt))

    def _lengths(
        self, kernel: Kernel, vectors: dict[str, Estimate]
    ) -> tuple[Array, Array, Array, Estimate | None]:
        """`doubt` is for rounding the weights. The triangle inequality serves near 0."""
        weights = {name: estimate.value.astype(float) for name, estimate in vectors.items()}
        size: Any = 0.0
        bound, doubt, total = size, size, None
        for name, estimate in vectors.items():
            own, unsigned = lengths(kernel, self.data.values[name]), np.abs(weights[name])
            size, bound = size + estimate.size @ own, bound + unsigned @ own
            doubt = doubt + (estimate.radius + EPSILON * unsigned) @ own
        if np.any(bound > (0 if self._sharp else _NEARLY_NIL) * size):
            squares = (
                self._expanded(kernel, weights, self.data.values[name])
                * Estimate.of(w, exact=self._exact)
                for name, w in weights.items()
            )
            first, *rest = (s.mapped(lambda a: a.sum(axis=1), s.value.shape[1]) for s in squares)
            total = sum(rest, first)
            bound = np.fmin(bound, np.sqrt(abs(total).upper))
        return bound, size, doubt, total


def _wide_expansion(kernel: Kernel, weights: Array, own: Points, points: Points) -> Estimate:
    """Σ_j weights[k, j]·k(own_j, points_i), added in blocks so that few roundings pile up."""
    used = np.flatnonzero(weights.any(axis=0))
    total = Estimate(np.zeros((len(weights), points.shape[0]), WIDE))
    for rows in np.array_split(used, 1 + len(used) // 128) if len(used) else ():
        values, error = wide_values(kernel, points, own, rows)
        part, unsigned = weights[:, rows], np.abs(weights[:, rows])
        total += Estimate(
            part.dot(values.T), unsigned @ magnitude(values).T, unsigned @ error.T, len(rows)
        )
    return total
