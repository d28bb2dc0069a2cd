"""Inverting a sparse symmetric matrix that falls into independent pieces, most of them tiny."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmsym.ground.types import Array
from svmsym.solvers.symmetric import Pattern, Solver

_TINY = 48  # unknowns


def arranged(rows: Array, columns: Array, size: int) -> tuple[Array, list[tuple[int, int]]]:
    """An order for the unknowns of a pattern, and the size and count of each kind of tiny piece.

    A kind has the first unknown of each of its pieces, then the second, and so on. Large pieces
    come last.
    """
    pattern = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (size, size))
    label = connected_components(pattern, directed=False)[1]
    order = np.argsort(label, kind="stable")
    own = np.bincount(label)[label[order]]
    kinds = [order[own == k].reshape(-1, k).T for k in np.unique(own[own <= _TINY])]
    return np.concatenate([*map(np.ravel, kinds), order[own > _TINY]]), [k.shape for k in kinds]


class Pieces:
    """The places of a matrix's entries, in the order that `arranged` gives.

    The tiny pieces' blocks lie in one array, with entry (i, j) at `slots`(i, j).
    """

    def __init__(
        self, rows: Array, columns: Array, size: int, kinds: list[tuple[int, int]]
    ) -> None:
        self.kinds, self.tiny, self.room = kinds, 0, 0
        self.label, self._row, self._column, self.sizes = np.zeros((4, size), int)
        for own, blocks, (width, count) in self.spans():
            place, piece = np.divmod(np.arange(width * count), count)
            self._row[own], self._column[own] = (
                blocks.start + place * width * count + piece,
                place * count,
            )
            self.label[own], self.sizes[own] = own.start + piece, width
            self.tiny, self.room = own.stop, blocks.stop
        is_tiny = rows < self.tiny
        self._slots = np.where(is_tiny, self.slots(rows, columns), self.room)
        self._large = np.flatnonzero(~is_tiny & (rows >= columns))
        self._places = rows[self._large], columns[self._large]
        self._pattern = None
        if self.tiny < size:
            first, second = self._places
            self._pattern = Pattern(first - self.tiny, second - self.tiny, size - self.tiny)

    @property
    def work(self) -> float:
        return self._pattern.work if self._pattern else 0.0

    def spans(self) -> Iterator[tuple[slice, slice, tuple[int, int]]]:
        """Each kind's unknowns, its blocks' entries, and its size and count."""
        own = blocks = slice(0, 0)
        for width, count in self.kinds:
            own = slice(own.stop, own.stop + width * count)
            blocks = slice(blocks.stop, blocks.stop + width * width * count)
            yield own, blocks, (width, count)

    def slots(self, rows: Array, columns: Array) -> Array:
        return self._row[rows] + self._column[columns]

    def inverted(self, values: Array, scale: Array) -> Inverse:
        large, own = None, scale[self.tiny :]
        if self._pattern:
            scaled = values[self._large] * scale[self._places[0]] * scale[self._places[1]]
            solve = self._pattern.inverse(self._pattern.summed(scaled), definite=False)

            def large(right: Array) -> Array:
                return (solve((right.T * own).T).T * own).T

        return Inverse(self, np.bincount(self._slots, values, self.room + 1), scale, large)


class Inverse:
    """`entries` has the tiny pieces' inverses, as `blocks` has the pieces. Both end in a spare."""

    def __init__(self, pieces: Pieces, blocks: Array, scale: Array, large: Solver | None) -> None:
        self.blocks, self.entries, self.large = blocks, np.zeros(len(blocks)), large
        self._tiny, self._kinds = pieces.tiny, []
        for own, span, (width, count) in pieces.spans():
            block, inverse = (a[span].reshape(width, width, count) for a in (blocks, self.entries))
            if width == 1:
                np.reciprocal(block, out=inverse)
            else:
                units = scale[own].reshape(width, count)
                units = units * units[:, None]
                np.multiply(_inverses(block * units), units, out=inverse)
            self._kinds.append((own, inverse))

    def times(self, right: Array) -> Array:
        """A vector, or a matrix with a few columns."""
        found = np.empty(right.shape)
        for own, inverse in self._kinds:
            shape = (*inverse.shape[1:], *right.shape[1:])
            np.einsum(
                "abk,bk...->ak...",
                inverse,
                right[own].reshape(shape),
                out=found[own].reshape(shape),
            )
        if self.large:
            found[self._tiny :] = self.large(right[self._tiny :])
        return found


def _inverses(blocks: Array) -> Array:
    """Along the last axis. The blocks are overwritten."""
    size, _, count = blocks.shape
    if size == 2:
        (a, b), (c, d) = blocks
        return np.array([[d, -b], [-c, a]]) / (a * d - b * c)
    if count < 20 * size:
        try:
            return np.linalg.inv(blocks.transpose(2, 0, 1)).transpose(1, 2, 0)
        except np.linalg.LinAlgError as error:
            raise ArithmeticError from error
    swaps = []  # Gauss and Jordan's elimination on all the blocks at once, with partial pivoting
    for k in range(size):
        for other in range(k + 1, size):
            if (larger := np.abs(blocks[other, k]) > np.abs(blocks[k, k])).any():
                _swap(blocks[k], blocks[other], larger)
                swaps.append((k, other, larger))
        column = blocks[:, k].copy()
        blocks[:, k], blocks[k, k] = 0, 1
        blocks[k] /= column[k]
        for other in range(size):
            if other != k and column[other].any():
                blocks[other] -= column[other] * blocks[k]
    for k, other, larger in reversed(swaps):
        _swap(blocks[:, k], blocks[:, other], larger)
    if not np.isfinite(blocks).all():
        raise ArithmeticError
    return blocks


def _swap(first: Array, second: Array, where: Array) -> None:
    first[...], second[...] = np.where(where, second, first), np.where(where, first, second)
