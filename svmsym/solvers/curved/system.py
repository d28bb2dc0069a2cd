"""Solving a sparse symmetric system in which some unknowns, the border, touch many others.

Without the border it falls into pieces, most of them tiny, which are inverted all at once. What is
left is a dense system on the border: the features of tall data, or the samples of wide data.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.factorisations import dense_lu, sparse_lu
from svmsym.solvers.matrices import Matrix, chunks, is_better_dense, weighted_gram

Solver: TypeAlias = Callable[[Array], Array]
Entries: TypeAlias = tuple[Array, Array, Array]  # values, rows and columns; repeated ones add up

_ALL_DENSE = 250  # unknowns
_DEGREES = (4, 16, 64, 256)  # above which an unknown may go to the border
_TINY = 48  # unknowns in a piece
_STIFF = 1e5  # what a piece adds to the border, in scaled units, above which it drowns the rest
_MOST_STIFF = 600  # unknowns


class System:
    """A fixed matrix, plus entries that change but keep their places. `primal` marks one side."""

    def __init__(self, fixed: sparse.csr_array, rows: Array, columns: Array, primal: Array) -> None:
        size = fixed.shape[0]
        varying = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=fixed.shape)
        pattern = (fixed != 0) + (varying != 0)
        outer = _border(pattern, primal) if size > _ALL_DENSE else np.ones(size, bool)
        self.border, self.inner = np.flatnonzero(outer), np.flatnonzero(~outer)
        count = len(self.border)
        require_memory(32 * count**2, f"a Newton step on {count:,} coupled unknowns")
        place = np.empty(size, int)
        place[self.border], place[self.inner] = np.arange(count), np.arange(len(self.inner))
        self._places = place[rows], place[columns]
        self._kinds = [
            np.flatnonzero((outer[rows] == first) & (outer[columns] == second))
            for first, second in ((False, False), (False, True), (True, True))
        ]
        within, links = fixed[self.inner], pattern[self.inner]
        self._corner = fixed[self.border][:, self.border].toarray()
        self._within = within[:, self.inner]
        self.coupled = np.flatnonzero(links @ outer)
        self._link = within[self.coupled][:, self.border]
        if is_better_dense(self._link.nnz, *self._link.shape):
            self._link = dense(self._link)
        self._among_coupled = np.zeros(len(self.inner), int)
        self._among_coupled[self.coupled] = np.arange(len(self.coupled))
        self.pieces = _Pieces(links[:, self.inner])

    def factor(self, values: Array, scale: Array) -> Solver:
        """`scale` brings the unknowns to like units, for the choice of pivots."""
        inner, border, coupled = self.inner, self.border, self.coupled
        own, across, outer = ((values[k], *(p[k] for p in self._places)) for k in self._kinds)
        corner = self._corner.copy()
        np.add.at(corner, outer[1:], outer[0])
        if not len(inner):
            return _scaled_lu(corner, scale)
        within = self._within + sparse.csr_array((own[0], own[1:]), shape=self._within.shape)
        link = self._link
        if len(across[0]):
            places = self._among_coupled[across[1]], across[2]
            link = link + sparse.csr_array((across[0], places), shape=link.shape)
        inverse, large = self.pieces.inverted(within, scale[inner])
        stiff = self._stiff(inverse, link, scale)
        if len(stiff):
            inverse.data[
                np.repeat(np.isin(np.arange(len(inner)), stiff), np.diff(inverse.indptr))
            ] = 0

        def eliminated(right: Array) -> Array:
            found = inverse @ right
            if large:
                found[self.pieces.large] = large(right[self.pieces.large])
            return found

        if large:
            for part in chunks(len(border), len(inner)):
                block = np.zeros((len(inner), len(border[part])))
                block[coupled] = dense(link[:, part])
                corner[:, part] -= link.T @ eliminated(block)[coupled]
        else:
            corner -= _sandwich(link, inverse[coupled][:, coupled])
        edge = np.zeros((len(stiff), len(border)))
        touching = np.isin(stiff, coupled)
        edge[touching] = dense(link[self._among_coupled[stiff[touching]]])
        whole = np.block([[corner, edge.T], [edge, within[stiff][:, stiff].toarray()]])
        together = np.append(border, inner[stiff])
        solve_together = _scaled_lu(whole, scale[together])

        def solve(right: Array) -> Array:
            found, rest, reduced = np.empty(len(right)), right[inner], right[together]
            reduced[: len(border)] -= eliminated(rest)[coupled] @ link
            solved = solve_together(reduced)
            rest[coupled] -= link @ solved[: len(border)]
            found[inner] = eliminated(rest)
            found[together] = solved
            return found

        return solve

    def _stiff(self, inverse: sparse.csr_array, link: Matrix, scale: Array) -> Array:
        """The pieces, such as active constraints, that are solved with the border, by pivoting."""
        pieces, coupled = self.pieces, self.coupled
        weights = np.abs(inverse.diagonal()[coupled]) / scale[self.inner[coupled]] ** 2
        stiffness = np.zeros(len(pieces.sizes))
        np.maximum.at(stiffness, pieces.label[coupled], weights)
        order = np.flatnonzero(stiffness > _STIFF)
        order = order[np.argsort(-stiffness[order])][: 2 * len(self.border) + 10]
        order = order[np.cumsum(pieces.sizes[order]) <= _MOST_STIFF]
        return np.flatnonzero(np.isin(pieces.label, order))


class _Pieces:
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


def _sandwich(link: Matrix, middle: sparse.csr_array) -> Array:
    """linkᵀ·middle·link."""
    diagonal, found = middle.diagonal(), np.zeros((link.shape[1],) * 2)
    if middle.count_nonzero() > np.count_nonzero(diagonal):
        return dense(link.T @ (middle @ link))
    for sign in (1, -1):
        rows = np.flatnonzero(sign * diagonal > 0)
        if 2 * len(rows) > len(diagonal):
            found += sign * weighted_gram(link, np.maximum(sign * diagonal, 0))
        elif len(rows):
            found += sign * weighted_gram(link[rows], sign * diagonal[rows])
    return found


def _scaled_lu(matrix: Array, scale: Array) -> Solver:
    """The matrix is overwritten."""
    matrix *= scale
    matrix *= scale[:, None]
    largest = np.abs(matrix).max(axis=1, initial=0)
    more = 1 / np.sqrt(np.maximum(largest, 1))
    matrix *= more
    matrix *= more[:, None]
    solve, scale = dense_lu(matrix.T), scale * more
    return lambda right: scale * solve(scale * right)


def _border(pattern: sparse.csr_array, primal: Array) -> Array:
    """The busy unknowns of one side and then of the other, whichever way is estimated cheapest."""
    links = pattern.astype(np.float32)
    degrees, plans = np.diff(pattern.indptr), []
    for most in _DEGREES:
        for side in (primal, ~primal):
            outer = side & (degrees > most)
            left = degrees - links @ outer.astype(np.float32)
            outer |= left > most
            count, inner = float(outer.sum()), np.minimum(left[~outer], most)
            cost = count**3 + 4 * count * degrees[outer].sum() + 1000 * float(inner @ inner)
            plans.append((cost, outer))
    return min(plans, key=lambda plan: plan[0])[1]
