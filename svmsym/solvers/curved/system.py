"""Solving a sparse symmetric system in which some unknowns, the border, touch many others.

Without the border it falls into pieces, most of them tiny, which are inverted all at once. What is
left is a dense system on the border: the features of tall data, or the samples of wide data.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.curved.pieces import Pieces, Solver
from svmsym.solvers.factorisations import dense_lu
from svmsym.solvers.matrices import Matrix, chunks, is_better_dense, weighted_gram

Entries: TypeAlias = tuple[Array, Array, Array]  # values, rows and columns; repeated ones add up

_ALL_DENSE = 250  # unknowns
_MOST_FACTORISED = 1500  # unknowns in the border, if there is a choice
_ROOMY = 2**24  # entries, up to which a dense copy may be mostly zeros
_DEGREES = (4, 16)  # above which an unknown may go to the border
_OWN = 16  # changing entries count as one, since they join only the arguments of one term
_STIFF = 1e5  # what a piece adds to the border, in scaled units, above which it drowns the rest
_MOST_STIFF = 600  # unknowns


class System:
    """fixed + fixedᵀ, plus entries that change but keep their places. `primal` marks one side.

    If it is too large to factorise, and the system on the `definite` unknowns is known to be well
    conditioned, then those are the border, and conjugate gradients solve for them.
    """

    def __init__(
        self, fixed: sparse.csr_array, rows: Array, columns: Array, primal: Array, definite: Array
    ) -> None:
        size = fixed.shape[0]
        varying = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=fixed.shape)
        outer = _border(fixed, varying, primal) if size > _ALL_DENSE else np.ones(size, bool)
        is_large = outer.sum() > _MOST_FACTORISED and fixed.nnz < 0.05 * outer.sum() ** 2
        self.iterative = bool(is_large and definite.any())
        if self.iterative:
            outer = definite | (np.bincount(fixed.indices, minlength=size) > _DEGREES[0])
        self.border, self.inner = np.flatnonzero(outer), np.flatnonzero(~outer)
        count = len(self.border)
        if not self.iterative:
            require_memory(32 * count**2, f"a Newton step on {count:,} coupled unknowns")
        place = np.empty(size, int)
        place[self.border], place[self.inner] = np.arange(count), np.arange(len(self.inner))
        self._places = place[rows], place[columns]
        self._kinds = [
            np.flatnonzero((outer[rows] == first) & (outer[columns] == second))
            for first, second in ((False, False), (False, True), (True, True))
        ]
        ours, theirs, changing = fixed[self.inner], fixed[self.border], varying[self.inner]
        self._corner, self._within = (
            h + h.T for h in (theirs[:, self.border], ours[:, self.inner])
        )
        link, back = ours[:, self.border], theirs[:, self.inner]
        link = sparse.csr_array(link + back.T) if back.nnz else link
        self.coupled = np.flatnonzero(np.diff(link.indptr) + changing @ outer)
        shape = len(self.coupled), count
        starts = np.append(link.indptr[self.coupled], link.nnz)
        self._link = sparse.csr_array((link.data, link.indices, starts), shape=shape)
        if is_better_dense(link.nnz * (4 if np.prod(shape) < _ROOMY else 1), *shape):
            self._link = dense(self._link)
        self._among_coupled = np.zeros(len(self.inner), int)
        self._among_coupled[self.coupled] = np.arange(len(self.coupled))
        self.pieces = Pieces(changing[:, self.inner] + abs(self._within))

    def factor(self, values: Array, scale: Array) -> Solver:
        """`scale` brings the unknowns to like units, for the choice of pivots."""
        inner, border, coupled = self.inner, self.border, self.coupled
        rows, columns = self._places
        own, across, outer = ((values[k], rows[k], columns[k]) for k in self._kinds)
        if not len(inner):
            return _scaled_lu(_added(self._corner.toarray(), outer), scale)
        within, link = _added(self._within, own), self._link
        if len(across[0]):
            link = _added(link, (across[0], self._among_coupled[across[1]], across[2]))
        inverse, large = self.pieces.inverted(within, scale[inner])
        stiff = np.zeros(0, int) if self.iterative else self._stiff(inverse, scale)
        if len(stiff):
            is_stiff = np.isin(np.arange(len(inner)), stiff)
            inverse.data[np.repeat(is_stiff, np.diff(inverse.indptr))] = 0
        together = np.append(border, inner[stiff])

        def eliminated(right: Array) -> Array:
            found = inverse @ right
            if large:
                found[self.pieces.large] = large(right[self.pieces.large])
            return found

        def pushed(vectors: Array) -> Array:
            """What the pieces answer when the border pushes them."""
            right = np.zeros((len(inner), *vectors.shape[1:]))
            right[coupled] = vectors
            return link.T @ eliminated(right)[coupled]

        if self.iterative:
            corner = _added(self._corner, outer)
            diagonal = corner.diagonal() - np.minimum(inverse.diagonal()[coupled], 0) @ link**2
            solve_together = _conjugate_gradients(lambda v: corner @ v - pushed(link @ v), diagonal)
        else:
            corner = _added(self._corner.toarray(), outer)
            if large:
                for part in chunks(len(border), len(inner)):
                    corner[:, part] -= pushed(dense(link[:, part]))
            else:
                corner -= _sandwich(link, inverse[coupled][:, coupled])
            if len(stiff):
                edge, touching = np.zeros((len(stiff), len(border))), np.isin(stiff, coupled)
                edge[touching] = dense(link[self._among_coupled[stiff[touching]]])
                corner = np.block([[corner, edge.T], [edge, within[stiff][:, stiff].toarray()]])
            solve_together = _scaled_lu(corner, scale[together])

        def solve(right: Array) -> Array:
            found, rest, reduced = np.empty(len(right)), right[inner], right[together]
            reduced[: len(border)] -= eliminated(rest)[coupled] @ link
            solved = solve_together(reduced)
            rest[coupled] -= link @ solved[: len(border)]
            found[inner] = eliminated(rest)
            found[together] = solved
            return found

        return solve

    def _stiff(self, inverse: sparse.csr_array, scale: Array) -> Array:
        """The pieces, such as active constraints, that are solved with the border, by pivoting."""
        pieces, coupled = self.pieces, self.coupled
        weights = np.abs(inverse.diagonal()[coupled]) / scale[self.inner[coupled]] ** 2
        stiffness = np.zeros(len(pieces.sizes))
        np.maximum.at(stiffness, pieces.label[coupled], weights)
        order = np.flatnonzero(stiffness > _STIFF)
        order = order[np.argsort(-stiffness[order])][: 2 * len(self.border) + 10]
        order = order[np.cumsum(pieces.sizes[order]) <= _MOST_STIFF]
        return np.flatnonzero(np.isin(pieces.label, order))


def _added(matrix: Matrix, entries: Entries) -> Matrix:
    if sparse.issparse(matrix):
        return sparse.csr_array(matrix + sparse.csr_array((entries[0], entries[1:]), matrix.shape))
    total = matrix.copy()
    np.add.at(total, entries[1:], entries[0])
    return total


def _conjugate_gradients(times: Solver, diagonal: Array) -> Solver:
    shape = len(diagonal), len(diagonal)
    operator = LinearOperator(shape, times, dtype=float)
    return lambda right: cg(operator, right, rtol=1e-7, maxiter=500, M=sparse.diags(1 / diagonal))[
        0
    ]


def _sandwich(link: Matrix, middle: sparse.csr_array) -> Array:
    """linkᵀ·middle·link."""
    middle.eliminate_zeros()
    diagonal, found = middle.diagonal(), np.zeros((link.shape[1],) * 2)
    joined = np.flatnonzero(np.diff(middle.indptr) > (diagonal != 0))
    diagonal[joined] = 0
    if sparse.issparse(link) and link.nnz < 0.03 * np.prod(link.shape):
        found += (link[joined].T @ (middle[joined] @ link)).toarray()
    else:
        for part in chunks(len(joined), link.shape[1], least=4 * link.shape[1]):
            rows = joined[part]
            found += dense(link[rows]).T @ dense(middle[rows] @ link)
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


def _border(fixed: sparse.csr_array, varying: sparse.csr_array, primal: Array) -> Array:
    """The busy unknowns of one side and then of the other, whichever way is estimated cheapest."""
    halves = [
        sparse.csr_array((np.ones(m.nnz, np.float32), m.indices, m.indptr), shape=m.shape)
        for m in (fixed, varying)
    ]

    def neighbours(among: Array) -> Array:
        among = among.astype(np.float32)
        return halves[0] @ among + among @ halves[0] + halves[1] @ among // _OWN

    degrees, plans = neighbours(np.ones(len(primal))).astype(float), []
    for most in _DEGREES:
        both = []
        for side in (primal, ~primal):
            outer = side & (degrees > most)
            left = degrees - neighbours(outer)
            outer |= left > most
            count, inner = float(outer.sum()), np.minimum(left[~outer], most)
            cost = count**3 + 4 * count * degrees[outer].sum() + 1000 * float(inner @ inner)
            both.append((cost, outer))
        plans.append(min(both, key=lambda plan: plan[0]))
    # A lower degree leaves smaller pieces, which the estimate does not count.
    least = min(cost for cost, _ in plans)
    return next(outer for cost, outer in plans if cost <= 2 * least)
