"""Inner products in extended precision, with their rounding."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense
from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel
from svmsym.numeric.data import Data
from svmsym.numeric.products import Products
from svmsym.problem.model import Declaration
from svmsym.verification.estimates import Estimate, widened

_BAND = 2**16  # entries widened at a time, so that the data is never copied whole


def _bands(points: Points) -> list[slice]:
    rows = points.shape[0] if sparse.issparse(points) else 1 + _BAND // points.shape[1]
    return [slice(start, start + rows) for start in range(0, points.shape[0], rows)]


def combine(weights: Estimate, points: Points) -> Estimate:
    """weights @ points."""
    value = np.zeros((len(weights.value), points.shape[1]), weights.value.dtype)
    size = np.zeros(value.shape)
    for band in _bands(points):
        part, own = points[band], weights[:, band]
        used = np.flatnonzero(own.size.any(axis=0))
        if len(used) < part.shape[0]:
            part, own = part[used], own[:, used]
        wide = widened(part, exact=weights.is_exact)
        value += (
            own.value @ wide if sparse.issparse(wide) else np.einsum("kj,jd->kd", own.value, wide)
        )
        size += own.size @ abs(part)
    return Estimate(value, size, None if weights.error is None else weights.error @ abs(points))


class WideProducts(Products):
    def __init__(self, data: Data, scope: Mapping[str, Declaration], exact: bool) -> None:
        super().__init__(data, scope)
        self._widened = partial(widened, exact=exact)

    def _between(self, kernel: Kernel | None, first: Points, second: Points) -> Estimate:
        if kernel:
            lengths = np.outer(_lengths(kernel, first), _lengths(kernel, second))
            return Estimate(kernel.between(first, second), error=kernel.rounding(second) * lengths)
        if first.shape[0] > second.shape[0]:
            return self._between(None, second, first).mapped(np.transpose)
        narrow = dense(first).T
        wide, unsigned = self._widened(narrow), np.abs(narrow)
        parts = (second[band] for band in _bands(second))
        value, size = zip(
            *((self._widened(p).dot(wide), abs(p) @ unsigned) for p in parts), strict=True
        )
        return Estimate(np.concatenate(value).T, np.concatenate(size).T)

    def _paired(self, first: Points, second: Points) -> Estimate:
        paired, bands = super()._paired, _bands(first)
        value = [paired(self._widened(first[band]), self._widened(second[band])) for band in bands]
        size = [paired(abs(first[band]), abs(second[band])) for band in bands]
        return Estimate(np.concatenate(value), np.concatenate(size))

    def _diagonal(self, kernel: Kernel, points: Points) -> Estimate:
        diagonal = kernel.diagonal(points)
        return Estimate(diagonal, error=kernel.rounding(points) * np.abs(diagonal))

    def _expanded(self, kernel: Kernel, vectors: dict[str, Array], points: Points) -> Estimate:
        """Kernel values are float64. Their errors are taken to add as independent ones do."""
        spread: Any = 0.0
        for name, weights in vectors.items():
            own = self.data.values[name]
            spread += (kernel.rounding(own) + EPSILON) * np.linalg.norm(
                weights * _lengths(kernel, own), axis=1
            )
        value = super()._expanded(kernel, vectors, points)
        return Estimate(
            value, error=np.outer(spread, _lengths(kernel, points)) + EPSILON * np.abs(value)
        )

    def _weighted(self, table: Estimate, weights: Array) -> Estimate:
        unsigned = np.abs(weights).T
        return Estimate(
            table.value @ weights.T.astype(WIDE), table.size @ unsigned, table.error @ unsigned
        )

    def length(self, kernel: Kernel, vectors: dict[str, Estimate]) -> Estimate:
        """The norms of combinations of points. The triangle inequality serves where it shows 0."""
        lengths = {name: _lengths(kernel, self.data.values[name]) for name in vectors}
        weights = {name: estimate.value.astype(float) for name, estimate in vectors.items()}
        size = sum(estimate.size @ lengths[name] for name, estimate in vectors.items())
        bound = sum(np.abs(weights[name]) @ lengths[name] for name in vectors)
        if np.all(bound <= 16 * EPSILON * size):
            return Estimate(bound, size)
        squared = sum(
            (self._expanded(kernel, weights, self.data.values[name]) * Estimate(w)).mapped(
                lambda a: a.sum(axis=1)
            )
            for name, w in weights.items()
        )
        assert isinstance(squared, Estimate)
        return Estimate(np.sqrt(np.abs(squared.value) + squared.radius), size)


def _lengths(kernel: Kernel, points: Points) -> Array:
    return np.sqrt(np.abs(kernel.diagonal(points)))
