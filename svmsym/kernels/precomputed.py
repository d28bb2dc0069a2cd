"""A kernel given as its matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, as_points, asymmetry
from svmsym.kernels.tiling import Index, Tiles, slices


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the n × n kernel matrix. A new point is its n kernel values with the training points."""

    name: ClassVar[str] = "precomputed"

    def diagonal(self, points: Points) -> Array:
        return np.array(as_points(points).diagonal())

    def rounding(self, points: Points) -> float:
        return EPSILON  # entries are taken as given

    def expand(self, a: Points, points: Points, coefficients: Array) -> Array:
        a = as_points(a)
        _require_a_column_a_point(a, as_points(points))
        return np.ascontiguousarray((a @ np.asarray(coefficients, dtype=float).T).T)

    def check(self, points: Points) -> None:
        points = as_points(points)
        count, width = points.shape
        if count != width:
            raise DataError(f"X: a precomputed kernel matrix must be square, not {count} × {width}")
        scale = max(points.max(), -points.min()) if count else 0.0
        if not np.isfinite(scale):
            self._require_finite(dense(abs(points).max(axis=1)))
        for band in slices(count, 1 + 2**22 // (1 + count)):
            place = asymmetry(dense(points[band]), dense(points[:, band]), scale)
            if place:
                i, j = band.start + place[0], place[1]
                raise DataError(
                    f"X: a precomputed kernel matrix must be symmetric, but row {i}, column {j} "
                    f"is {float(points[i, j])!r} and row {j}, column {i} is "
                    f"{float(points[j, i])!r}. If that is rounding, pass (X + X.T) / 2"
                )

    def _tiles_among(self, points: Points, rows: Array) -> Tiles:
        tile = self._tiles(points, points, rows)
        return lambda i, j, out: tile(rows[i], j, out)

    def _tiles(self, a: Points, points: Points, rows: Array | None) -> Tiles:
        _require_a_column_a_point(a, points)

        def tile(i: Index, j: Index, out: Array) -> None:
            columns = j if rows is None else rows[j]
            if sparse.issparse(a):
                out[...] = a[i][:, columns].toarray()
            elif isinstance(i, slice) or isinstance(columns, slice):
                out[...] = a[i, columns]
            else:
                out[...] = a[np.ix_(i, columns)]

        return tile


@dataclass(frozen=True)
class PsdData(Precomputed):
    """A problem's psd data, as the inner products of points that no user sees."""


def _require_a_column_a_point(a: Points, points: Points) -> None:
    if a.shape[1] != points.shape[0]:
        raise DataError(
            f"X: with a precomputed kernel each row needs {points.shape[0]} values, one for each "
            f"training point, not {a.shape[1]}"
        )
