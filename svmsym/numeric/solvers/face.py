"""The Newton system on one face of the box: some variables move and the rest are held.

The system is singular when rows without curvature of their own are dependent (repeated points, or
more points on the margin than dimensions), or when the equalities are dependent on the moving
variables. Pivoted QR picks an independent part of each, and what it leaves out is held.
"""

from __future__ import annotations

from copy import copy

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from svmsym.numeric.qp import Array
from svmsym.numeric.solvers import matrices, newton
from svmsym.numeric.solvers.saddle import Saddle

DEPENDENT = 2e-14  # distance from a span, for a unit vector, that counts as none
_LARGEST = 6000  # unknowns in the dense part of a face


class FaceTooLarge(ArithmeticError):
    pass


class _Span:
    """An independent subset of some vectors, by pivoted QR. It favours large `preference`."""

    def __init__(self, vectors: Array, preference: Array | float = 1.0) -> None:
        self.chosen = np.zeros(0, int)
        if not vectors.size:
            return
        weights = preference / matrices.row_norms(vectors)
        work = 64 * (len(vectors) + 1)
        packed, order, self.tau, _, _ = lapack.dgeqp3((vectors * weights[:, None]).T, work, True)
        distances = np.abs(packed.diagonal())
        order = order[: len(distances)] - 1
        if isinstance(preference, np.ndarray):
            distances = distances / preference[order]
        small = distances <= DEPENDENT * np.sqrt(len(distances))
        rank = int(small.argmax()) if small.any() else len(small)
        self.chosen, self.packed = order[:rank], packed[:, :rank]
        self.weights = weights[self.chosen]

    def express(self, vector: Array) -> Array:
        """The coefficients of the chosen vectors' combination that is nearest to `vector`."""
        rank = len(self.chosen)
        if not rank:
            return np.zeros(0)
        rotated = lapack.dormqr("L", "T", self.packed, self.tau[:rank], vector[:, None], 64)[0]
        return lapack.dtrtrs(self.packed[:rank], rotated[:rank])[0][:, 0] * self.weights


class Face:
    """`rows` are the variables that move, and `held` the equalities whose multipliers do not.

    In a sparse problem, an equality with a single moving variable decides that variable, which
    in turn decides the multiplier. Such pairs are peeled off, and only the core is factorised.
    """

    def __init__(self, problem: Saddle, rows: Array, preference: Array | None = None) -> None:
        self.problem = problem
        block = problem.matrix[rows]
        peeled, self.peeled_columns, self.pivots = _single_entries(block, problem.squares)
        self.peeled = block[peeled]
        core = np.delete(np.arange(len(rows)), peeled) if len(peeled) else np.arange(len(rows))
        if len(peeled):
            block = block[core]
        self.used = used = matrices.column_sizes(block).nonzero()[0]
        if len(used) + min(len(core), 2 * len(used)) > _LARGEST:
            raise FaceTooLarge
        if len(used) < problem.width:
            block = block[:, used]

        flat = problem.diagonal[rows[core]] == 0
        self.span = _Span(
            matrices.dense(block[flat]), 1.0 if preference is None else preference[core[flat]]
        )
        basic = np.concatenate((flat.nonzero()[0][self.span.chosen], (~flat).nonzero()[0]))
        self.rows = rows[np.concatenate((peeled, core[basic]))]
        self.block = problem.matrix[self.rows]
        self.norms = problem.norms[self.rows[len(peeled) :]]
        block = block[basic] / self.norms[:, None]
        if sparse.issparse(block):
            block = block.tocsr()

        # Columns of least curvature go first, which keeps widely different scales apart.
        squares = int(np.searchsorted(used, problem.squares))
        independent = squares + _Span(matrices.dense(block[:, squares:]).T).chosen
        order = np.concatenate((independent, problem.curvature[used[:squares]].argsort()))
        self.columns = used[order]
        held = np.arange(problem.width) >= problem.squares
        held[self.columns] = held[self.peeled_columns] = False
        self.held = held.nonzero()[0]
        self.solve_core = newton.low_rank(
            block[:, order],
            problem.curvature[self.columns],
            problem.diagonal[self.rows[len(peeled) :]] / self.norms**2,
        )

    def within(self, problem: Saddle, rows: Array) -> Face:
        """The same face, in the problem of which this one's is the part `rows`."""
        face = copy(self)
        face.problem, face.rows = problem, rows[self.rows]
        return face

    def gradient(self, u: Array, v: Array) -> Array:
        """g on the moving variables, summed in extended precision."""
        problem, rows = self.problem, self.rows
        total = matrices.wide_product(self.block, v) + problem.linear[rows]
        return (total + problem.diagonal[rows] * u[rows]).astype(float)

    def solve(self, a: Array, b: Array) -> tuple[Array, Array]:
        """(du, dv) of the Newton system, with du on `rows`. The held equalities are left out."""
        count = len(self.pivots)
        if count:
            first = -a[self.peeled_columns] / self.pivots
            a = a + first @ self.peeled
        dv = a * self.problem.inverse_curvature
        du, dv[self.columns] = self.solve_core(a[self.columns], b[count:] / self.norms)
        du /= self.norms
        if count:
            own = self.problem.diagonal[self.rows[:count]] * first
            dv[self.peeled_columns] = (b[:count] - self.peeled @ dv - own) / self.pivots
            du = np.concatenate((first, du))
        return du, dv

    def cancel(self, vector: Array, size: float) -> Array | None:
        """A du, free of curvature, with Mᵀdu + vector = 0; `size` is the scale of its terms."""
        count, rank = len(self.pivots), len(self.span.chosen)
        du = np.zeros(len(self.rows))
        left = vector
        if count:
            du[:count] = -vector[self.peeled_columns] / self.pivots
            du[self.problem.diagonal[self.rows] > 0] = 0.0
            left = vector + du[:count] @ self.peeled
        du[count : count + rank] = -self.span.express(left[self.used])
        left = (vector + matrices.wide_combination(self.block, du)).astype(float)
        terms = np.abs(du) * self.problem.norms[self.rows]
        size += np.sqrt(terms @ terms)
        if np.sqrt(left @ left) > DEPENDENT * np.sqrt(rank + 1) * size:
            return None
        du[count : count + rank] -= self.span.express(left[self.used])
        du[np.abs(du) * self.problem.norms[self.rows] <= DEPENDENT * size] = 0.0
        return du

    def idle_direction(self, column: int) -> Array:
        """The change of multipliers, 1 in the held `column`, that leaves g on the face alone."""
        unit = np.zeros(self.problem.width)
        unit[column] = 1.0
        direction = unit + self.solve(np.zeros_like(unit), -(self.block @ unit))[1]
        direction[: self.problem.squares] = 0.0
        direction[np.abs(direction) <= DEPENDENT * np.abs(direction).max()] = 0.0
        return direction


def _single_entries(block: matrices.Matrix, squares: int) -> tuple[Array, Array, Array]:
    """Row, column and value of entries that are alone in an equality's column, one a row."""
    if isinstance(block, np.ndarray):
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    counts = np.bincount(block.indices, minlength=block.shape[1])
    entries = ((counts[block.indices] == 1) & (block.indices >= squares)).nonzero()[0]
    rows, first = np.unique(np.searchsorted(block.indptr, entries, "right") - 1, return_index=True)
    return rows, block.indices[entries[first]], block.data[entries[first]]
