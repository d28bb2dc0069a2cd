"""The coordinates in which the solvers see one block's points.

Where Σ_j c[k, j] = tᵀ(equalities·u) + Σ shift is fixed by the equalities, subtracting a centre μ
from the points moves only the multipliers: y = y_centred − t·(μᵀθ).

Points under a kernel, and wide ones, are replaced by a factor of their Gram matrix, which has at
most one column a point. A Gram matrix holds half the digits of the points, so wide points that
need the rest are projected on an orthonormal basis of their span.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.linalg import qr, solve_triangular

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array
from svmsym.solvers import matrices
from svmsym.solvers.gram import factor_gram
from svmsym.solvers.matrices import SMALL, Matrix
from svmsym.solvers.qp import QP, Block

_NEVER_WIDE = 100  # coordinates, up to which a Gram matrix saves nothing worth its lost digits
_MOST_PROJECTED = 2e7  # entries of a dense basis


class Part:
    columns: slice  # its place among the columns of the conditions
    shares: sparse.csr_array  # with a centre: it takes θ's centred coordinates to t·(μᵀθ)

    def __init__(self, qp: QP, block: Block, gram: Array | None) -> None:
        """`gram` is the kernel matrix, if the block has a kernel."""
        self.block, self.gram = block, gram
        self.centre: Array | None = None
        self.totals = np.zeros((len(block.weight), 0))  # with a centre: the t of each norm
        self.spanning: Array | None = None  # the rows on which a wide factor is triangular
        self.basis: Array | None = None
        if gram is not None:
            self.coordinates: Matrix = factor_gram(gram)[0]
            return
        points = block.points
        count, dimension = points.shape
        if sparse.issparse(points) and matrices.is_better_dense(points.nnz, count, dimension):
            points = points.toarray()
        wide = dimension > max(count, _NEVER_WIDE)
        centre = _centre(points) if len(qp.targets) and count > 1 else None
        totals = None if centre is None else _totals(qp, block)
        # The centre lies outside the span of wide points, so there it must cancel altogether.
        if totals is not None and not (wide and (block.shift.any() or (totals @ qp.targets).any())):
            self.centre, self.totals = centre, totals
        if self.centre is not None:
            self.shares = sparse.csr_array(np.kron(self.totals.T, self.centre[self.centre != 0]))
        self.coordinates = self.narrowed(points) if wide else self.centred(points)

    @property
    def is_scalar(self) -> bool:
        return self.block.points.shape == (1, 1)

    @property
    def is_factor(self) -> bool:
        return self.gram is not None or self.spanning is not None

    @property
    def is_reduced(self) -> bool:
        """Whether the coordinates only approximate the points, to a few roundings."""
        return self.is_factor or self.basis is not None

    @property
    def width(self) -> int:
        return len(self.block.weight) * self.coordinates.shape[1]

    def centred(self, points: Matrix) -> Matrix:
        if self.centre is None:
            return points
        if isinstance(points, np.ndarray):
            require_memory(points.nbytes, "a centred copy of the data")
            return points - self.centre
        ones = sparse.csr_array(np.ones((points.shape[0], 1)))
        return points - ones @ sparse.csr_array(self.centre[None])

    def narrowed(self, points: Matrix) -> Array:
        points, (count, dimension) = self.centred(points), points.shape
        require_memory(64 * count**2, f"the Gram matrix of {count:,} points, with its factors,")
        gram = dense(points @ points.T)
        factor, spanning = factor_gram(gram)
        pivots = factor[spanning].diagonal()
        sound = len(pivots) >= count - 1 and (pivots**2 >= 1e-5 * gram.diagonal()[spanning]).all()
        sound = sound and (len(pivots) == count or self.centre is not None)
        if sound or count * dimension > _MOST_PROJECTED:
            self.spanning = spanning
            return factor
        # Householder's QR keeps the small coordinates' digits if the large ones come first.
        points = dense(points)
        order = np.argsort(-matrices.column_sizes(points))
        basis = np.empty((dimension, count))
        basis[order] = qr(points.T[order], mode="economic", pivoting=True)[0]
        projected = points @ basis
        real = (np.abs(projected) > 8 * EPSILON * (np.abs(points) @ np.abs(basis))).any(axis=0)
        self.basis = basis[:, real]
        return projected[:, real]

    def explicit(self, values: Array) -> Array | None:
        """weight·r in the points' own coordinates, from this part's entries of v."""
        theta = values.reshape(len(self.block.weight), self.coordinates.shape[1])
        if self.basis is not None:
            return theta @ self.basis.T
        if self.spanning is not None:
            triangle = self.coordinates[self.spanning]
            weights = solve_triangular(triangle, theta.T, lower=True, trans=1, check_finite=False)
            return (self.centred(self.block.points[self.spanning]).T @ weights).T
        return None if self.gram is not None else theta

    def offset(self, targets: Array) -> Array:
        """The part of each r_k that u does not move, in extended precision."""
        shift = self.block.shift.reshape(len(self.block.weight), -1)
        offset = np.zeros((len(shift), self.coordinates.shape[1]), WIDE)
        if shift.shape[1] == 1:
            offset += shift.astype(WIDE) * dense(self.coordinates)
        elif shift.any():
            offset += [matrices.wide_combination(self.coordinates, row) for row in shift]
        if self.centre is not None and not self.is_reduced:
            offset += np.outer(self.totals @ targets + shift.sum(axis=1, dtype=WIDE), self.centre)
        return offset


def _centre(points: Matrix) -> Array | None:
    """A middle value of each column that lies far from 0, and 0 for the others; or None."""
    sample = points[:: max(1, points.shape[0] // 32)]
    if sparse.issparse(sample):
        columns = np.bincount(sample.indices, minlength=sample.shape[1]) > 0.75 * sample.shape[0]
        sample = sample[:, columns].toarray()
    else:
        columns = slice(None)
    ranked = np.sort(sample, axis=0)
    quarter = len(ranked) // 4
    middle, spread = ranked[len(ranked) // 2], ranked[-1 - quarter] - ranked[quarter]
    centre = np.zeros(points.shape[1])
    centre[columns] = np.where(np.abs(middle) > 4 * spread, middle, 0.0)
    if sparse.issparse(points):  # a mostly constant column of 0s and 1s is not far from 0
        centre[columns] *= spread > 0
    return centre if centre.any() else None


def _totals(qp: QP, block: Block) -> Array | None:
    """For each k, the t with Σ_j mix[k, j] = tᵀ·equalities; None unless each has one."""
    norms, count = len(block.weight), block.points.shape[0]
    if (len(qp.targets) + norms) * qp.size > max(SMALL, 16 * qp.size):
        return None
    mix, equalities = block.mix, qp.equalities.toarray()
    owner = np.repeat(np.arange(mix.shape[0]) // count, np.diff(mix.indptr))
    sums = np.bincount(owner * qp.size + mix.indices, mix.data, norms * qp.size).reshape(norms, -1)
    totals = np.linalg.lstsq(equalities @ equalities.T, equalities @ sums.T)[0].T
    tidy = np.round(totals * 2**20) / 2**20
    for candidate in (tidy, totals):
        if (np.abs(candidate @ equalities - sums) <= EPSILON * np.abs(sums)).all():
            return candidate
    return None
