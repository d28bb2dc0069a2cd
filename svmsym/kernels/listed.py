"""A list of kernels as one kernel, on the direct sum of their feature spaces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, as_points, require_same_width
from svmsym.kernels.precomputed import Precomputed
from svmsym.kernels.tiling import Index, Tiles


@dataclass(frozen=True)
class KernelList(Kernel):
    """k_m between two points of the m-th kernel, and 0 across. A point's last column is its m."""

    name: ClassVar[str] = "list"
    kernels: tuple[Kernel, ...]

    def __post_init__(self) -> None:
        if not self.kernels:
            raise DataError("kernel: the list is empty")
        for place, kernel in enumerate(self.kernels):
            if not isinstance(kernel, Kernel) or isinstance(kernel, Precomputed | KernelList):
                raise DataError(
                    f"kernel[{place}] must be a kernel on the rows of X, such as "
                    f"svmsym.RBF(gamma=0.5), not {kernel!r}"
                )
        object.__setattr__(self, "_thread_safe", all(k._thread_safe for k in self.kernels))

    def require_numbers(self) -> None:
        for kernel in self.kernels:
            kernel.require_numbers()

    def __repr__(self) -> str:
        return repr(list(self.kernels))

    def tagged(self, rows: Points) -> Points:
        """Each row once for each kernel, in order."""
        count = len(self.kernels)
        require_memory(16 * count * rows.size, "a copy of the points for each kernel")
        repeated = rows[np.repeat(np.arange(rows.shape[0]), count)]
        tags = np.tile(np.arange(count), rows.shape[0])[:, None].astype(rows.dtype)
        if sparse.issparse(rows):
            return sparse.csr_array(sparse.hstack([repeated, sparse.csr_array(tags)]))
        return np.hstack([repeated, tags])

    def parts(self, points: Points) -> Iterator[tuple[Kernel, Array, Points]]:
        """Each kernel, with the numbers of its rows, and those rows without their last column."""
        points = as_points(points)
        tags = dense(points[:, -1:]).ravel()
        for tag, kernel in enumerate(self.kernels):
            rows = np.flatnonzero(tags == tag)
            yield kernel, rows, as_points(points[rows][:, :-1])

    def pairs(self, a: Points, b: Points) -> Iterator[tuple[Kernel, Array, Points, Array, Points]]:
        """The `parts` of both, for each kernel that has rows in both."""
        require_same_width(a, b)
        for (kernel, i, left), (_, j, right) in zip(self.parts(a), self.parts(b), strict=True):
            if len(i) and len(j):
                yield kernel, i, left, j, right

    @property
    def positive_semidefinite(self) -> bool | None:
        return all(kernel.positive_semidefinite for kernel in self.kernels) or None

    def diagonal(self, points: Points) -> Array:
        values = np.zeros(points.shape[0])
        for kernel, rows, own in self.parts(points):
            values[rows] = kernel.diagonal(own) if len(rows) else 0
        return values

    def check(self, points: Points) -> None:
        for kernel, _, own in self.parts(points):
            kernel.check(own)

    def rounding(self, points: Points) -> float:
        return max((k.rounding(own) for k, rows, own in self.parts(points) if len(rows)), default=0)

    def expand(self, a: Points, points: Points, coefficients: Array) -> Array:
        coefficients = np.asarray(coefficients, dtype=float)
        result = np.zeros((len(coefficients), a.shape[0]))
        for kernel, i, left, j, right in self.pairs(a, points):
            result[:, i] = kernel.expand(left, right, coefficients[:, j])
        return result

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "kernels": [kernel.to_json() for kernel in self.kernels]}

    def _pair(self, a: Points, b: Points) -> Tiles:
        blocks = [
            (kernel._pair(left, right), _places(i, a), _places(j, b))
            for kernel, i, left, j, right in self.pairs(a, b)
        ]

        def tile(i: Index, j: Index, out: Array) -> None:
            out[...] = 0
            for own, left, right in blocks:
                rows, columns = np.flatnonzero(left[i] >= 0), np.flatnonzero(right[j] >= 0)
                if (values := np.empty((len(rows), len(columns)))).size:
                    own(left[i][rows], right[j][columns], values)
                    out[np.ix_(rows, columns)] = values

        return tile


def _places(rows: Array, points: Points) -> Array:
    """Each point's place among the rows, or −1."""
    places = np.full(points.shape[0], -1)
    places[rows] = np.arange(len(rows))
    return places
