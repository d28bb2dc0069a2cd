"""Coordinates for a space's vectors: their own, or under a kernel those of a Cholesky factor."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack, solve_triangular

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.threads import threads_for
from svmsym.ground.types import Array, Points
from svmsym.kernels import RBF
from svmsym.kernels.enclosure import feature_table
from svmsym.kernels.listed import KernelList
from svmsym.numeric.data import Data, KernelVectors, stacked
from svmsym.problem.model import Declaration
from svmsym.solvers.gram import orthogonal_points

FAITHFUL = 1e-12  # the relative error of a guess at the weights that is left as it is


class Span:
    """Under a kernel, an optimal vector lies in the span of the data's points."""

    def __init__(self, space: str, givens: Iterable[Declaration], data: Data) -> None:
        self.data, self.kernel, self.width = data, data.kernels.get(space), data.sizes[space]
        if self.kernel is None:
            return
        held = (d.name for d in givens if d.is_vector_of(space) and d.name in data.values)
        names = [name for name in held if not isinstance(data.values[name], KernelVectors)]
        ends = np.cumsum([0, *(data.values[name].shape[0] for name in names)])
        self.rows = dict(zip(names, map(slice, ends, ends[1:]), strict=True))
        require_memory(
            96 * int(ends[-1]) ** 2, f"the kernel matrix of {ends[-1]:,} points, with its factors,"
        )
        self._given = points = stacked([data.values[name] for name in names])
        gram = self.kernel.between(points, points)
        # With a unit diagonal, a short point keeps its digits beside a long one.
        lengths = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        gram = gram / lengths / lengths[:, None]
        with threads_for(len(gram)):
            root, order, rank, _ = lapack.dpstrf(gram.T, 32 * EPSILON, lower=1, overwrite_a=True)
        self.width, self._pivots = max(rank, 1), order[:rank] - 1
        self.factor = np.zeros((len(gram), self.width))
        self.factor[order - 1, :rank] = np.tril(root[:, :rank]) * lengths[order - 1, None]

    def is_whole(self) -> bool:
        """True unless rounding is known to have lost some of its directions."""
        if self.kernel is None:
            return True
        members = self.kernel.kernels if isinstance(self.kernel, KernelList) else (self.kernel,)
        if any(isinstance(member, RBF) for member in members):  # distinct points are independent
            return len(self._pivots) >= orthogonal_points(self._given).shape[1]
        try:  # the features have twice the digits of their matrix
            table = feature_table(self.kernel, self._given)[0].astype(float)
        except DataError:
            return True
        sizes = np.abs(table).max(axis=0)
        return bool(len(self._pivots) >= np.linalg.matrix_rank(table / (sizes + (sizes == 0))))

    def points(self, name: str) -> Points:
        """The coordinates of known vectors."""
        value = self.data.values[name]
        if self.kernel is None:
            return value
        if isinstance(value, KernelVectors):
            return sum(weights @ self.points(own) for own, weights in value.items())
        return self.factor[self.rows[name]]

    def vectors(self, coordinates: Array, guess: dict[str, Array]) -> Array | KernelVectors:
        """Each vector is likely to be a multiple of the guess, which has few nonzero weights."""
        if self.kernel is None:
            return coordinates
        weights = np.zeros((len(coordinates), len(self.factor)))
        for name in guess.keys() & self.rows.keys():
            weights[:, self.rows[name]] = guess[name]
        along = weights @ self.factor
        squares = (along**2).sum(axis=1)
        weights *= ((along * coordinates).sum(axis=1) / np.where(squares > 0, squares, np.inf))[
            :, None
        ]
        miss, rank = coordinates - weights @ self.factor, len(self._pivots)
        errors, sizes = (np.linalg.norm(part, axis=1) for part in (miss, coordinates))
        weights[errors > sizes / 2], miss[errors > sizes / 2] = 0, coordinates[errors > sizes / 2]
        miss[errors <= FAITHFUL * sizes] = 0
        if rank and miss.any():
            triangle = self.factor[self._pivots]
            weights[:, self._pivots] += solve_triangular(
                triangle, miss.T, trans=1, lower=True, check_finite=False
            ).T
        return KernelVectors({name: weights[:, rows] for name, rows in self.rows.items()})
