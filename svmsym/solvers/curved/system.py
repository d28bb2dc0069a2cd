"""Solving a sparse symmetric system in which some unknowns, the border, touch many others.

Without the border it falls into pieces, most of them tiny, which are inverted all at once. What is
left is a dense system on the border: the features of tall data, or the samples of wide data.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.curved.link import Link, added
from svmsym.solvers.curved.pieces import Inverse, Pieces, arranged
from svmsym.solvers.factorisations import dense_lu
from svmsym.solvers.symmetric import SLOWER_UNBLOCKED, Solver

_ALL_DENSE = 250  # unknowns
_MOST_FACTORISED = 1500  # unknowns in the border, if there is a choice
_MOST_MOVING = 8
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
        plans = _borders(fixed, varying, primal) if size > _ALL_DENSE else [np.ones(size, bool)]
        self._lay_out(fixed, rows, columns, plans[0], definite)
        if SLOWER_UNBLOCKED * self.pieces.work > float(plans[-1].sum()) ** 3 > 0 and len(plans) > 1:
            self._lay_out(fixed, rows, columns, plans[-1], definite)

    def _lay_out(
        self, fixed: sparse.csr_array, rows: Array, columns: Array, outer: Array, definite: Array
    ) -> None:
        size = fixed.shape[0]
        is_large = outer.sum() > _MOST_FACTORISED and fixed.nnz < 0.05 * outer.sum() ** 2
        self.iterative = bool(is_large and definite.any())
        if self.iterative:
            outer = definite | (np.bincount(fixed.indices, minlength=size) > _DEGREES[0])
        count = int(outer.sum())
        if not self.iterative:
            require_memory(32 * count**2, f"a Newton step on {count:,} coupled unknowns")
        self._kinds = own, across, within = [
            np.flatnonzero((outer[rows] == first) & (outer[columns] == second))
            for first, second in ((False, False), (False, True), (True, True))
        ]
        # The border's unknowns with changing entries in the pieces come last, if they are few.
        is_moving = np.bincount(columns[across], minlength=size) > 0
        is_moving &= is_moving.sum() <= _MOST_MOVING and not self.iterative
        self.border = np.append(np.flatnonzero(outer & ~is_moving), np.flatnonzero(is_moving))
        inner, place = np.flatnonzero(~outer), np.cumsum(~outer) - 1
        half = fixed[inner][:, inner].tocoo()
        first = np.concatenate([half.row, half.col, place[rows[own]]])
        second = np.concatenate([half.col, half.row, place[columns[own]]])
        order, kinds = arranged(first, second, len(inner))
        self.inner, self._within = inner[order], np.tile(half.data, 2)
        place[self.border], place[self.inner] = np.arange(count), np.arange(len(inner))
        self.pieces = Pieces(place[inner[first]], place[inner[second]], len(inner), kinds)

        theirs, self._outer = fixed[self.border], (place[rows[within]], place[columns[within]])
        corner = theirs[:, self.border]
        self._corner = corner + corner.T if self.iterative else dense(corner + corner.T)
        link, back = fixed[self.inner][:, self.border], theirs[:, self.inner]
        link = sparse.csr_array(link + back.T) if back.nnz else link
        changing = place[rows[across]], place[columns[across]]
        self._link = Link(link, *changing, int(is_moving.sum()), self.pieces)

    def factor(self, values: Array, scale: Array) -> Solver:
        """`scale` brings the unknowns to like units, for the choice of pivots."""
        inner, border, pieces = self.inner, self.border, self.pieces
        own, across, outer = (values[kind] for kind in self._kinds)
        corner = added(self._corner, (outer, *self._outer))
        if not len(inner):
            return _scaled_lu(corner, scale)
        link = self._link.at(across)
        inverse = pieces.inverted(np.append(self._within, own), scale[inner])
        stiff = np.zeros(0, int) if self.iterative else self._stiff(inverse, scale)
        if len(stiff):
            together = pieces.label[stiff] == pieces.label[stiff, None]
            slots = np.where(together, pieces.slots(stiff[:, None], stiff), pieces.room)
            inverse.entries[slots] = 0
        joint = np.append(border, inner[stiff])

        if self.iterative:
            solve_joint = _conjugate_gradients(
                lambda v: corner @ v - link.gathered(inverse.times(link.times(v))),
                corner.diagonal() - link.sandwich_diagonal(inverse),
            )
        else:
            corner -= link.sandwich(inverse)
            if len(stiff):
                edge, block = link.rows(stiff), np.where(together, inverse.blocks[slots], 0)
                corner = np.block([[corner, edge.T], [edge, block]])
            solve_joint = _scaled_lu(corner, scale[joint])

        def solve(right: Array) -> Array:
            found, rest, reduced = np.empty(len(right)), right[inner], right[joint]
            if len(border):
                reduced[: len(border)] -= link.gathered(inverse.times(rest))
            solved = solve_joint(reduced)
            found[inner] = inverse.times(rest - link.times(solved[: len(border)]))
            found[joint] = solved
            return found

        return solve

    def _stiff(self, inverse: Inverse, scale: Array) -> Array:
        """The pieces, such as active constraints, that are solved with the border, by pivoting."""
        pieces, coupled = self.pieces, self._link.coupled
        weights = np.abs(inverse.entries[pieces.slots(coupled, coupled)])
        weights /= scale[self.inner[coupled]] ** 2
        over = np.flatnonzero(weights > _STIFF)
        if not len(over):
            return over
        labels = pieces.label[coupled[over[np.argsort(-weights[over])]]]
        order = labels[np.sort(np.unique(labels, return_index=True)[1])][
            : 2 * len(self.border) + 10
        ]
        is_chosen = np.zeros(len(self.inner), bool)
        is_chosen[order[np.cumsum(pieces.sizes[order]) <= _MOST_STIFF]] = True
        return np.flatnonzero(is_chosen[pieces.label[: pieces.tiny]])


def _conjugate_gradients(times: Solver, diagonal: Array) -> Solver:
    shape = len(diagonal), len(diagonal)
    operator = LinearOperator(shape, times, dtype=float)
    return lambda right: cg(operator, right, rtol=1e-7, maxiter=500, M=sparse.diags(1 / diagonal))[
        0
    ]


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


def _borders(fixed: sparse.csr_array, varying: sparse.csr_array, primal: Array) -> list[Array]:
    """The busy unknowns of one side and then of the other, whichever way is estimated cheapest.

    A second choice, if there is one, is larger, and serves where the first leaves too much fill.
    """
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
    (cost, larger), (other, smaller) = plans
    return [larger] if cost <= 2 * other else [smaller, larger]
