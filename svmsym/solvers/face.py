"""The Newton system on one face of the box: some variables move and the rest are held.

The system is singular when rows without curvature of their own are dependent (repeated points, or
more points on the margin than dimensions), or when the equalities are dependent on the moving
variables. An independent part of each is picked, and what that leaves out is held.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers import matrices, newton
from svmsym.solvers.factorisations import sparse_lu
from svmsym.solvers.matrices import Matrix
from svmsym.solvers.optimality import Optimality
from svmsym.solvers.span import DEPENDENT, Span

_LARGEST_CORE = 1500  # thin columns of a sparse problem, up to which they are treated as dense


def face_system(problem: Optimality, rows: Array, preference: Array | None = None) -> FaceSystem:
    """The face on which `rows` move. Among dependent ones it favours a large `preference`."""
    peeling = _Peeling(problem, rows)
    thin = np.count_nonzero(peeling.used >= problem.coordinates)
    if sparse.issparse(problem.matrix) and thin > _LARGEST_CORE:
        return _SparseFaceSystem(problem, rows)
    return _DenseFaceSystem(problem, rows, peeling, preference)


class FaceSystem(ABC):
    problem: Optimality
    rows: Array  # the variables that move
    block: Matrix  # their rows of M
    held: Array  # the equalities' columns whose multipliers do not move

    @abstractmethod
    def solve(self, a: Array, b: Array) -> tuple[Array, Array]:
        """(du, dv) of the Newton system, with du on `rows`. The held equalities are left out."""

    @abstractmethod
    def combination(self, vector: Array) -> Array:
        """A du, free of curvature, that makes Mᵀdu + vector small."""

    def within(self, problem: Optimality, rows: Array) -> FaceSystem:
        """The same face, in the problem of which this one's is the part `rows`."""
        face = copy(self)
        face.problem, face.rows = problem, rows[self.rows]
        return face

    def gradient(self, u: Array, v: Array) -> Array:
        """g on the moving variables, summed in extended precision."""
        problem, rows = self.problem, self.rows
        total = matrices.wide_product(self.block, v) + problem.linear[rows]
        return (total + problem.diagonal[rows] * u[rows]).astype(float)

    def cancel(self, vector: Array, size: float) -> Array | None:
        """A du, free of curvature, with Mᵀdu + vector = 0; `size` is the scale of its terms."""
        du, norms = self.combination(vector), self.problem.norms[self.rows]
        left = (vector + matrices.wide_combination(self.block, du)).astype(float)
        size += float(np.linalg.norm(du * norms))
        if not np.linalg.norm(left) <= DEPENDENT * np.sqrt(np.count_nonzero(du) + 1) * size:
            return None
        du += self.combination(left)
        du[np.abs(du) * norms <= DEPENDENT * size] = 0.0
        return du

    def idle_direction(self, column: int) -> Array:
        """The change of multipliers, 1 in the held `column`, that leaves g on the face alone."""
        unit = np.zeros(self.problem.width)
        unit[column] = 1.0
        direction = unit + self.solve(np.zeros_like(unit), -(self.block @ unit))[1]
        direction[: self.problem.squares] = 0.0
        direction[np.abs(direction) <= DEPENDENT * np.abs(direction).max()] = 0.0
        return direction


class _Pairs:
    """Entries of a CSR block, no two in one row or column, each of which is a pivot by itself."""

    def __init__(self, block: Matrix, entries: Array) -> None:
        self.rows = self.columns = self.values = entries
        if len(entries):
            entries = entries[np.unique(block.indices[entries], return_index=True)[1]]
            rows = np.searchsorted(block.indptr, entries, "right") - 1
            self.rows, first = np.unique(rows, return_index=True)
            self.columns, self.values = block.indices[entries[first]], block.data[entries[first]]
            self.block = block[self.rows]

    def __len__(self) -> int:
        return len(self.rows)


class _Peeling:
    """The parts of a sparse face that need no factorisation, and the `core` that is left.

    An equality with one moving variable decides that variable, which then decides its multiplier:
    those are `forced`. A variable in one equality alone decides the multiplier, and then takes up
    what is left of the equality: those are `slacks`.
    """

    def __init__(self, problem: Optimality, rows: Array) -> None:
        block, in_core = problem.matrix[rows], np.ones(len(rows), bool)
        self.forced = self.slacks = _Pairs(block, np.zeros(0, int))
        if sparse.issparse(block):
            lengths = np.diff(block.indptr)
            usable = (block.indices >= problem.squares) & np.repeat(
                problem.diagonal[rows] == 0, lengths
            )
            alone = np.bincount(block.indices, minlength=problem.width)[block.indices] == 1
            self.forced = _Pairs(block, (usable & alone).nonzero()[0])
            self.slacks = _Pairs(
                block, (usable & ~alone & np.repeat(lengths == 1, lengths)).nonzero()[0]
            )
            in_core[self.forced.rows] = in_core[self.slacks.rows] = False
            block = block[in_core]
        self.core = in_core.nonzero()[0]
        sizes = matrices.column_sizes(block)
        sizes[self.slacks.columns] = 0.0
        self.used = sizes.nonzero()[0]
        self.block = block if len(self.used) == problem.width else block[:, self.used]


class _DenseFaceSystem(FaceSystem):
    """`rows` holds the forced variables, then the core's, and then the slacks."""

    def __init__(
        self, problem: Optimality, rows: Array, peeling: _Peeling, preference: Array | None
    ) -> None:
        self.problem, self.forced, self.slacks = problem, peeling.forced, peeling.slacks
        block, core, self.used = peeling.block, peeling.core, peeling.used
        flat = problem.diagonal[rows[core]] == 0
        order = len(self.used) + min(len(core), 2 * len(self.used))
        require_memory(16 * order**2 + 24 * len(self.used) * flat.sum(), "the active set's system")
        self.span = Span(dense(block[flat]), None if preference is None else preference[core[flat]])
        basic = np.concatenate((flat.nonzero()[0][self.span.chosen], (~flat).nonzero()[0]))
        self.rows = rows[np.concatenate((self.forced.rows, core[basic], self.slacks.rows))]
        self.core = slice(len(self.forced), len(self.forced) + len(basic))
        self.block = problem.matrix[self.rows]
        self.norms = matrices.row_norms(block)[basic]
        block = matrices.scaled_rows(block[basic], 1 / self.norms)

        # Columns of least curvature go first, which keeps widely different scales apart.
        squares = int(np.searchsorted(self.used, problem.squares))
        independent = squares + Span(dense(block[:, squares:]).T).chosen
        picked = np.concatenate((independent, problem.curvature[self.used[:squares]].argsort()))
        self.columns = self.used[picked]
        held = np.arange(problem.width) >= problem.squares
        held[self.columns] = held[self.forced.columns] = held[self.slacks.columns] = False
        self.held = held.nonzero()[0]
        self.solve_core = newton.low_rank(
            block[:, picked],
            problem.curvature[self.columns],
            problem.diagonal[self.rows[self.core]] / self.norms**2,
        )

    def solve(self, a: Array, b: Array) -> tuple[Array, Array]:
        forced, slacks, core = self.forced, self.slacks, self.core
        du, left = self.start(a)
        dv, right = left * self.problem.inverse_curvature, b
        if slacks:
            known = np.zeros(len(a))
            known[slacks.columns] = dv[slacks.columns] = b[core.stop :] / slacks.values
            right = b - self.block @ known
        du[core], dv[self.columns] = self.solve_core(left[self.columns], right[core] / self.norms)
        du[core] /= self.norms
        if forced:
            dv[forced.columns] = (b[: core.start] - forced.block @ dv) / forced.values
        return self.completed(du, a), dv

    def combination(self, vector: Array) -> Array:
        du, left = self.start(vector)
        du[self.core][: len(self.span.chosen)] = -self.span.express(left[self.used])
        return self.completed(du, vector)

    def start(self, a: Array) -> tuple[Array, Array]:
        """du with the forced variables filled in, and a + Mᵀdu."""
        du, forced = np.zeros(len(self.rows)), self.forced
        if not forced:
            return du, a
        du[: len(forced)] = -a[forced.columns] / forced.values
        return du, a + du[: len(forced)] @ forced.block

    def completed(self, du: Array, a: Array) -> Array:
        if self.slacks:
            du[self.core.stop :] = -(a + du @ self.block)[self.slacks.columns] / self.slacks.values
        return du


class _SparseFaceSystem(FaceSystem):
    """Sparse LU finds no rank, so a small ridge stands in for it and refinement takes it out."""

    def __init__(self, problem: Optimality, rows: Array) -> None:
        self.problem, self.rows, self.held = problem, rows, np.zeros(0, int)
        self.block = problem.matrix[rows]
        slope, spans = problem.typical_sizes()
        self.unit = slope / float(np.median(spans[spans > 0]))
        self.solve_all = self.factor(problem.curvature)

    def factor(self, curvature: Array) -> newton.Solve:
        block, unit, width = self.block, self.unit, self.problem.width
        delta = self.problem.diagonal[self.rows]
        first = sparse.diags_array(curvature * unit + 1e-10 * (curvature == 0))
        second = sparse.diags_array(delta / unit + 1e-10 * (delta == 0))
        inverse = sparse_lu(sparse.block_array([[first, -block.T], [block, second]]))

        def solve(a: Array, b: Array) -> tuple[Array, Array]:
            both = inverse(np.concatenate((a * unit, b)))
            return both[width:] / unit, both[:width]

        return newton.refined(solve, block, curvature, delta, steps=3)

    def solve(self, a: Array, b: Array) -> tuple[Array, Array]:
        return self.solve_all(a, b)

    def combination(self, vector: Array) -> Array:
        # With curvature in every column, the Newton system is that of least squares.
        solve = self.factor(np.full(self.problem.width, 1 / self.unit))
        return solve(vector, np.zeros(len(self.rows)))[0] * (self.problem.diagonal[self.rows] == 0)
