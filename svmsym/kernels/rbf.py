"""The Gaussian kernel: by matrix product, and by direct differences where that would cancel."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, algebra, as_points, require_same_width
from svmsym.kernels.tiling import Index, Tiles, products, same_storage, slices, squared_norms

_TRUSTED_SIZE = 3.5  # the largest k·γ‖a‖² for which the matrix product is kept
_UNDERFLOW = -900.0  # the exponent below which k is taken as 0: subnormal numbers are slow
_COMPILED = ContextVar("compiled powers", default=False)


@contextmanager
def compiled_powers(wanted: bool = True) -> Iterator[None]:
    """For work that loads numba anyway. A fitted model's own scores go without."""
    token = _COMPILED.set(wanted)
    try:
        yield
    finally:
        _COMPILED.reset(token)


@dataclass(frozen=True)
class RBF(Kernel):
    """k(x, z) = exp(−gamma·‖x − z‖²)."""

    name: ClassVar[str] = "rbf"
    positive_semidefinite = True
    gamma: float = 1.0

    def __post_init__(self) -> None:
        self._settle("gamma", positive=True)

    def diagonal(self, points: Points) -> Array:
        return np.ones(as_points(points).shape[0])

    def rounding(self, points: Points) -> float:
        return EPSILON * (8 + math.sqrt(as_points(points).shape[1]))

    def formula(self) -> Any:
        return algebra().gaussian(self.gamma)

    def _tiles_to_sum(self, a: Points, points: Points, rows: Array | None) -> Tiles:
        require_same_width(a, points)
        return self._pair(a, points if rows is None else points[rows], exact_ones=False)

    def _pair(self, a: Points, b: Points, exact_ones: bool = True) -> Tiles:
        a, b = same_storage(a, b)
        rate = self.gamma / math.log(2)  # powers of 2 are the quicker
        with np.errstate(all="ignore"):
            centre = None if sparse.issparse(a) or not len(b) else _centre(b)
            left, size = _lifted(a, centre, rate, first=True)
            right, other = _lifted(b, centre, rate, first=False)
            # The product's exponent is off by about ε·size, so k is off by k·ε·size. Entries above
            # this limit are redone; so are those near 1, which makes k(x, x) exactly 1.
            limit = -np.log2(np.maximum(size / _TRUSTED_SIZE, 1))
            limit -= 4 * EPSILON * (a.shape[1] + 4) * (size + EPSILON)
            limit[~np.isfinite(limit)] = -np.inf
            reach = (np.sqrt(size.max(initial=0)) + np.sqrt(other.max(initial=0))) ** 2
        may_underflow, is_compiled = not reach < -_UNDERFLOW, _COMPILED.get()
        watched = exact_ones | ~((size <= _TRUSTED_SIZE) & np.isfinite(reach))
        rows, columns = np.arange(len(size)), np.arange(len(other))

        def tile(i: Index, j: Index, out: Array) -> None:
            with np.errstate(all="ignore"):
                products(left[i], right[j], out)
                if len(own := np.flatnonzero(watched[i])):
                    part = out if len(own) == len(out) else out[own]
                    trusted = part < limit[i][own, None]
                    if not trusted.all():
                        _by_differences(part, ~trusted, rate, (a, rows[i][own]), (b, columns[j]))
                        if part is not out:
                            out[own] = part
                if is_compiled:
                    _raise_two(out)
                elif not may_underflow or out.min(initial=0) > _UNDERFLOW:
                    np.exp2(out, out=out)
                else:
                    kept = out > _UNDERFLOW
                    np.exp2(np.maximum(out, _UNDERFLOW, out=out), out=out)
                    out *= kept

        return tile


def _raise_two(out: Array) -> None:
    from svmsym.kernels.powers import raise_two

    packed = np.ascontiguousarray(out)
    raise_two(packed.reshape(-1), _UNDERFLOW)
    if packed is not out:
        out[...] = packed


def _by_differences(
    out: Array,
    doubtful: Array,
    rate: float,
    left: tuple[Points, Array],
    right: tuple[Points, Array],
) -> None:
    """Recompute the doubtful exponents from the points as given: each side's table and rows."""
    (a, rows), (b, columns) = left, right
    singly = 4 * (a.shape[1] + 20) * np.count_nonzero(doubtful)  # the two ways' costs
    together = (a.shape[1] + 2) * out.size + 10**5
    if together < singly and not sparse.issparse(a):
        from scipy.spatial.distance import cdist

        np.multiply(cdist(a[rows], b[columns], "sqeuclidean"), -rate, out=out)
        return
    i, j = np.divmod(np.flatnonzero(doubtful), len(columns))
    for part in slices(len(i), 2**14 if sparse.issparse(a) else 1 + 2**18 // (1 + a.shape[1])):
        out[i[part], j[part]] = -rate * squared_norms(a[rows[i[part]]] - b[columns[j[part]]])


def _centre(points: Array) -> Array:
    """The median of a sample, which outliers cannot drag away from the bulk."""
    sample = np.sort(points[:: 1 + len(points) // 512], axis=0)
    return sample[len(sample) // 2]


def _lifted(
    points: Points, centre: Array | None, gamma: float, first: bool
) -> tuple[Points, Array]:
    """Rows (2γa, −γ‖a‖², 1) or (b, 1, −γ‖b‖²), whose product is −γ‖a − b‖², and γ‖·‖²."""
    if centre is not None:
        points = points - centre
    size = gamma * squared_norms(points)
    extra = np.ones((len(size), 2))
    extra[:, 0 if first else 1] = -size
    scaled = points * (2 * gamma) if first else points
    if sparse.issparse(points):
        return sparse.hstack([scaled, sparse.csr_array(extra)], format="csr"), size
    return np.hstack([scaled, extra]), size
