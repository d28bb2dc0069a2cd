"""Inverting a sparse matrix that falls into independent pieces, most of them tiny."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmsym.ground.types import Array
from svmsym.solvers.factorisations import sparse_lu

Solver: TypeAlias = Callable[[Array], Array]

_TINY = 48  # unknowns


class Pieces:
    """The connected components of a pattern. The tiny ones are grouped by size."""

    def __init__(self, pattern: sparse.csr_array) -> None:
        self.label = connected_components(pattern, directed=False)[1]
        self.sizes = np.bincount(self.label)
        order, own = np.argsort(self.label, kind="stable"), self.sizes[self.label]
        self.large = np.flatnonzero(own > _TINY)
        tiny = np.unique(own[own <= _TINY])
        self._groups = [order[own[order] == size].reshape(-1, size) for size in tiny]
        # The inverse's rows lie end to end, each as long as its piece.
        self._starts = np.append(0, np.cumsum(own * (own <= _TINY)))
        self._position, self._indices = np.zeros(len(own), int), np.zeros(self._starts[-1], int)
        self._slots = []
        for group in self._groups:
            self._position[group] = np.arange(group.shape[1])
            self._slots.append(self._starts[group][:, :, None] + np.arange(group.shape[1]))
            self._indices[self._slots[-1]] = group[:, None, :]
        self._is_tiny = own <= _TINY

    def inverted(
        self, matrix: sparse.csr_array, scale: Array
    ) -> tuple[sparse.csr_array, Solver | None]:
        """The inverse on the tiny pieces, and a solver for the `large` ones."""
        rows = np.repeat(np.arange(len(scale)), np.diff(matrix.indptr))
        scaled, tiny = matrix.data * scale[rows] * scale[matrix.indices], self._is_tiny[rows]
        data = np.zeros(len(self._indices))
        data[(self._starts[rows] + self._position[matrix.indices])[tiny]] = scaled[tiny]
        for group, slots in zip(self._groups, self._slots, strict=True):
            own = scale[group]
            data[slots] = _inverses(data[slots]) * own[:, :, None] * own[:, None, :]
        inverse = sparse.csr_array((data, self._indices, self._starts), shape=matrix.shape)
        if not len(self.large):
            return inverse, None
        whole = sparse.csr_array((scaled, matrix.indices, matrix.indptr), shape=matrix.shape)
        solve, own = sparse_lu(whole[self.large][:, self.large]), scale[self.large]
        return inverse, lambda right: (solve((right.T * own).T).T * own).T


def _inverses(blocks: Array) -> Array:
    if blocks.shape[1] == 1:
        return 1 / blocks
    if blocks.shape[1] == 2:
        (a, b), (c, d) = blocks.transpose(1, 2, 0)
        return (np.array([[d, -b], [-c, a]]) / (a * d - b * c)).transpose(2, 0, 1)
    try:
        return np.linalg.inv(blocks)
    except np.linalg.LinAlgError as error:
        raise ArithmeticError from error
