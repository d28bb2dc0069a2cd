"""The entries L of a system between its pieces and its border, and Lᵀ·pieces⁻¹·L."""

from __future__ import annotations

from copy import copy
from typing import TypeAlias

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.solvers.curved.pieces import Inverse, Pieces
from svmsym.solvers.matrices import Matrix, chunks, is_better_dense, weighted_gram

Entries: TypeAlias = tuple[Array, Array, Array]  # values, rows and columns; repeated ones add up

_ROOMY = 2**24  # entries, up to which a dense copy may be mostly zeros


def added(matrix: Matrix, entries: Entries) -> Matrix:
    if sparse.issparse(matrix):
        return sparse.csr_array(matrix + sparse.csr_array((entries[0], entries[1:]), matrix.shape))
    total = matrix.copy()
    np.add.at(total.reshape(-1), entries[1] * total.shape[1] + entries[2], entries[0])
    return total


class Link:
    """The last few columns, if all the changing entries are in them, are held apart as `_moving`.

    `_main` has the other columns, in the rows `_linked`. `coupled` lists the rows of tiny pieces
    that have any entry.
    """

    def __init__(
        self, fixed: sparse.csr_array, rows: Array, columns: Array, moving: int, pieces: Pieces
    ) -> None:
        self._pieces, self._width = pieces, fixed.shape[1] - moving
        has_changes = np.bincount(rows, minlength=fixed.shape[0]) > 0
        self.coupled = np.flatnonzero((has_changes | (np.diff(fixed.indptr) > 0))[: pieces.tiny])
        self._moving = np.zeros((0, fixed.shape[0]))
        if moving:
            self._moving, fixed = dense(fixed[:, self._width :].T), fixed[:, : self._width]
        is_linked = (np.diff(fixed.indptr) > 0) | (has_changes & (not moving))
        self._linked, self._number = np.flatnonzero(is_linked), np.cumsum(is_linked) - 1
        self._changing = (columns - self._width, rows) if moving else (self._number[rows], columns)
        shape = len(self._linked), self._width
        starts = np.append(fixed.indptr[self._linked], fixed.nnz)
        self._main = sparse.csr_array((fixed.data, fixed.indices, starts), shape=shape)
        if is_better_dense(fixed.nnz * (4 if np.prod(shape) < _ROOMY else 1), *shape):
            self._main = dense(self._main)

        # The inverse is diagonal on the linked rows, but for those that are `_joined` in one piece.
        tiny = self._linked[self._linked < pieces.tiny]
        labels = pieces.label[tiny]
        self._joined = np.flatnonzero(np.bincount(labels)[labels] > 1)
        self._diagonal = np.full(len(self._linked), pieces.room)
        self._diagonal[: len(tiny)] = pieces.slots(tiny, tiny)
        if len(own := tiny[self._joined]):
            member = sparse.csr_array((np.ones(len(own)), (np.arange(len(own)), pieces.label[own])))
            self._middle = sparse.csr_array(member @ member.T)
            places = self._middle.tocoo()
            self._slots = pieces.slots(own[places.row], own[places.col])

    def at(self, values: Array) -> Link:
        """With these changing entries."""
        other = copy(self)
        if len(self._moving):
            other._moving = added(self._moving, (values, *self._changing))
        elif len(values):
            other._main = added(self._main, (values, *self._changing))
        return other

    def times(self, vector: Array) -> Array:
        found = vector[self._width :] @ self._moving
        found[self._linked] += self._main @ vector[: self._width]
        return found

    def gathered(self, vectors: Array) -> Array:
        """Lᵀ·vectors."""
        return np.concatenate([self._main.T @ vectors[self._linked], self._moving @ vectors])

    def rows(self, chosen: Array) -> Array:
        main, is_linked = np.zeros((len(chosen), self._width)), np.isin(chosen, self._linked)
        main[is_linked] = dense(self._main[self._number[chosen[is_linked]]])
        return np.hstack([main, self._moving[:, chosen].T])

    def sandwich(self, inverse: Inverse) -> Array:
        """Lᵀ·inverse·L."""
        width, height = self._width, self._moving.shape[1]
        found = np.zeros((width + len(self._moving),) * 2)
        if inverse.large:
            for part in chunks(width, height):
                columns = dense(self._main[:, part])
                right = np.zeros((height, columns.shape[1]))
                right[self._linked] = columns
                found[:width, :width][:, part] = self.gathered(inverse.times(right))[:width]
        elif width:
            self._add_main(inverse, found[:width, :width])
        for k, column in enumerate(self._moving, width):
            found[k] = found[:, k] = self.gathered(inverse.times(column))
        return found

    def sandwich_diagonal(self, inverse: Inverse) -> Array:
        """Roughly, and only from the pieces that stiffen the border."""
        return np.minimum(inverse.entries[self._diagonal], 0) @ self._main**2

    def _add_main(self, inverse: Inverse, total: Array) -> None:
        main, diagonal, joined = self._main, inverse.entries[self._diagonal], self._joined
        if len(joined):
            diagonal[joined], self._middle.data = 0, inverse.entries[self._slots]
            own = main if len(joined) == len(diagonal) else main[joined]
            if sparse.issparse(main) and main.nnz < 0.03 * np.prod(main.shape):
                total += (own.T @ (self._middle @ own)).toarray()
            else:
                for part in chunks(len(joined), self._width, least=4 * self._width):
                    total += dense(own[part]).T @ dense(self._middle[part] @ own)
        for sign in (1, -1):
            rows = (sign * diagonal > 0).nonzero()[0]
            if 10 * len(rows) > 9 * len(diagonal):
                total += sign * weighted_gram(main, np.maximum(sign * diagonal, 0))
            elif len(rows):
                total += sign * weighted_gram(main, sign * diagonal[rows], rows)
