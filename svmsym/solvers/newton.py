"""Four ways to solve the Newton system of the `Optimality` conditions, for a diagonal Δ ≥ 0:

    curvature∘dv − Mᵀdu = a,    M·dv + Δ∘du = b.

Each factorises once and returns a function from (a, b) to (du, dv). A factorisation that fails
raises ArithmeticError.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.factorisations import RIDGE, cholesky, dense_lu
from svmsym.solvers.matrices import (
    Matrix,
    RowPairs,
    chunks,
    diagonal_blocks,
    is_better_dense,
    scaled_rows,
    weighted_gram,
)
from svmsym.solvers.optimality import Optimality
from svmsym.solvers.symmetric import SLOWER_UNBLOCKED, Pattern

Solve: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
Factor: TypeAlias = Callable[[Array], Solve]

_FEW = 32  # rows, which are quicker to keep than to eliminate
_LONG = 12  # entries in a row
_WIDE = 32  # columns, from which the rows that `low_rank` keeps are most of its cost


def choose(problem: Optimality) -> tuple[str, Factor]:
    """The name and the factorisation that suit the problem's structure."""
    matrix, size, width = problem.matrix, problem.size, problem.width
    coordinates = problem.coordinates
    if size < 3 * coordinates and (problem.from_gram or size > 300):
        require_memory(8 * size * (3 * size + width), f"a dense system in {size:,} variables")
        return "dense", _Dense(matrix).under(problem.curvature)
    if sparse.issparse(matrix) and width - coordinates > max(100, coordinates // 2):
        thin = matrix[:, coordinates:]
        alone, cliques = np.diff(matrix.indptr) == 1, (np.diff(thin.indptr) ** 2.0).sum()
        others = size - int(alone.sum())
        is_thin = cliques < 20 * size + (width - coordinates) ** 2 / 4
        is_dense = 0 < others < 2 * width and (not is_thin or others**2 < 2 * cliques)
        if is_thin and not is_dense:
            require_memory(32 * width * coordinates, f"a system with {width:,} columns")
            factored = _Sparse(problem, thin)
            if not 0 < others**3 / 3 < factored.work:
                return "sparse", factored.factor
        if is_thin or is_dense:
            require_memory(24 * others**2 + 48 * matrix.nnz, f"a system in {others:,} variables")
            return "dense", _Slacks(problem, alone).factor
    order = width + min(size, 2 * width)
    require_memory(24 * order**2, f"a dense system in {order:,} unknowns")
    if width < _WIDE or not problem.squares:
        return "low rank", partial(low_rank, matrix, problem.curvature, ridge=RIDGE)
    # A row whose term outweighs the least curvature by less than this does Woodbury no harm.
    harmless = problem.norms**2 / (1e6 * problem.curvature[: problem.squares].min())
    return "low rank", lambda delta: low_rank(
        matrix, problem.curvature, delta, RIDGE, int(np.sum(delta < harmless)) + 16
    )


def low_rank(
    matrix: Matrix, curvature: Array, delta: Array, ridge: float = 0.0, most: float = np.inf
) -> Solve:
    """Woodbury's identity, stabilised, at O(rows·columns²).

    Dividing by a tiny Δ is what makes plain Woodbury fail. So the rows of smallest Δ, twice as many
    as there are columns or else `most`, stay beside dv in one small system, solved by pivoted LU.
    """
    size, width = matrix.shape
    count = size if size <= _FEW else int(min(size, 2 * width, most))
    if count < size:
        kept = np.argpartition(delta, count)[:count]
        weights = 1 / delta
        weights[kept] = 0.0
        normal, rows, small = weighted_gram(matrix, weights), dense(matrix[kept]), delta[kept]
    else:
        normal, rows, small = np.zeros(()), dense(matrix), delta
    # The unit of u decides the pivots. This one prefers the kept rows to the normal matrix.
    unit = small.max(initial=0.0) or 2.0**-10 / (curvature.max(initial=0.0) or 1.0)
    system = np.zeros((width + count, width + count), order="F")
    system[:width, :width] = normal * unit
    np.negative(rows.T, out=system[:width, width:])
    system[width:, :width] = rows
    diagonal = system.ravel("F")[:: len(system) + 1]
    diagonal[:width] += curvature * unit + ridge * (diagonal[:width] + (curvature == 0))
    diagonal[width:] = small / unit
    solve_small = dense_lu(system)
    transposed = matrix.T

    def solve(a: Array, b: Array) -> tuple[Array, Array]:
        if count == size:
            both = solve_small(np.concatenate((a * unit, b)))
            return both[width:] / unit, both[:width]
        both = solve_small(np.concatenate(((a + transposed @ (weights * b)) * unit, b[kept])))
        du = weights * (b - matrix @ both[:width])
        du[kept] = both[width:] / unit
        return du, both[:width]

    return solve


class _Dense:
    """Cholesky on the Hessian, with a Schur complement for the equalities, at O(rows³)."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.transposed, self.pairs = matrix, matrix.T, None
        if getattr(matrix, "format", "") == "csc" and RowPairs.count(matrix.T) < 12 * matrix.nnz:
            self.pairs = RowPairs(self.transposed)

    def hessian(self, inverse: Array) -> Array:
        if self.pairs is None:
            return weighted_gram(self.transposed, inverse)
        size, pairs = self.matrix.shape[0], self.pairs  # Cholesky reads only this triangle
        flat = np.bincount(pairs.low * size + pairs.high, pairs.weighted(inverse), size * size)
        return flat.reshape(size, size)

    def under(self, curvature: Array) -> Factor:
        flat = (curvature == 0).nonzero()[0]
        inverse = np.where(curvature == 0, 0.0, 1 / curvature)
        hessian = self.hessian(inverse)
        equalities = np.asfortranarray(dense(self.matrix[:, flat])) if len(flat) else None

        def factor(delta: Array) -> Solve:
            root = cholesky(hessian, delta)
            if len(flat):
                half = blas.dtrsm(1.0, root, equalities, lower=1)
                schur = cholesky(half.T @ half, 0.0)

            def solve(a: Array, b: Array) -> tuple[Array, Array]:
                forward = blas.dtrsv(root, b - self.matrix @ (a * inverse), lower=1)
                dy = a[flat]
                if len(flat):
                    dy = lapack.dpotrs(schur, dy + forward @ half, lower=1)[0]
                    forward -= half @ dy
                du = blas.dtrsv(root, forward, lower=1, trans=1)
                dv = (a + self.transposed @ du) * inverse
                dv[flat] = dy
                return du, dv

            return solve

        return factor


class _Slacks:
    """Fold each variable that is in one column alone into that column's curvature.

    That leaves the dense system in the other variables, however many inequalities there are.
    """

    def __init__(self, problem: Optimality, alone: Array) -> None:
        self.problem, self.alone, self.rest = problem, alone.nonzero()[0], (~alone).nonzero()[0]
        slacks, others = problem.matrix[alone], problem.matrix[~alone]
        self.columns, self.rates = slacks.indices, slacks.data
        self.others = _Dense(
            dense(others) if is_better_dense(others.nnz, *others.shape) else others.tocsc()
        )

    def factor(self, delta: Array) -> Solve:
        alone, columns, rates, width = self.alone, self.columns, self.rates, self.problem.width
        weights = 1 / delta[alone]
        curvature = self.problem.curvature + np.bincount(columns, weights * rates**2, width)
        solve_others = self.others.under(curvature)(delta[self.rest])

        def solve(a: Array, b: Array) -> tuple[Array, Array]:
            du, pushed = np.empty_like(b), np.bincount(columns, weights * b[alone] * rates, width)
            du[self.rest], dv = solve_others(a + pushed, b[self.rest])
            du[alone] = weights * (b[alone] - rates * dv[columns])
            return du, dv

        return _refined_if_need_be(solve, self.problem, delta)


class _Sparse:
    """A sparse factor for the many thin columns S, and a dense Schur complement for the points' Z.

    With W = 1/Δ, N = curvature + SᵀWS and Y = N⁻¹SᵀWZ, the complement is ZᵀWZ − YᵀNY. That is
    cheap, as ZᵀWZ is block diagonal, but it cancels as W grows. From then on the complement is
    summed as the squares of Z − SY.
    """

    def __init__(self, problem: Optimality, thin: Matrix) -> None:
        self.problem, self.thin = problem, thin
        self.points = problem.matrix[:, : problem.coordinates]
        self.blocks, self.transposed = diagonal_blocks(self.points), thin.T.tocsr()
        # A long row would fill N, so it gets an unknown of its own, with −Δ on the diagonal.
        is_long, width = np.diff(thin.indptr) > _LONG, thin.shape[1]
        self.short, self.long = (~is_long).nonzero()[0], is_long.nonzero()[0]
        self.pairs, self.apart = RowPairs(thin[self.short]), thin[self.long].tocoo()
        every = np.arange(width + len(self.long))
        rows = np.concatenate([every, self.pairs.high, width + self.apart.row])
        self.pattern = Pattern(
            rows, np.concatenate([every, self.pairs.low, self.apart.col]), len(every)
        )
        self.work = self.pattern.work * (SLOWER_UNBLOCKED if len(self.long) else 1)
        is_full = is_better_dense(self.points.nnz, *self.points.shape)
        self.narrow = dense(self.points) if is_full else self.points

    def factor(self, delta: Array) -> Solve:
        thin, count = self.thin, self.problem.coordinates
        curvature, weights = self.problem.curvature, 1 / delta
        solve_thin = self.normal(delta)
        if count:
            cross = dense(self.transposed @ scaled_rows(self.narrow, weights))
            fit = np.ascontiguousarray(solve_thin(cross))
            schur = self.complement(weights, cross, fit)
            root = cholesky(schur, curvature[:count])

        def solve(a: Array, b: Array) -> tuple[Array, Array]:
            rest = solve_thin(a[count:] + self.transposed @ (weights * b))
            du = weights * (b - thin @ rest)
            if not count:
                return du, rest
            left = a + self.problem.transposed @ du
            left[count:] -= curvature[count:] * rest
            first = lapack.dpotrs(root, left[:count] - left[count:] @ fit, lower=1)[0]
            dv = np.concatenate((first, rest - fit @ first))
            return weights * (b - self.problem.matrix @ dv), dv

        return _refined_if_need_be(solve, self.problem, delta)

    def normal(self, delta: Array) -> Callable[[Array], Array]:
        """N's inverse."""
        width, apart, own = self.thin.shape[1], self.apart, delta[self.long]
        curvature, products = (
            self.problem.curvature[-width:],
            self.pairs.weighted(1 / delta[self.short]),
        )
        entries = self.pattern.summed(np.concatenate([curvature, -own, products, apart.data]))
        diagonal = self.pattern.slots[:width]
        sizes = entries[diagonal] + np.bincount(apart.col, apart.data**2 / own[apart.row], width)
        entries[diagonal] += np.where(sizes > 0, RIDGE * sizes, 1.0)
        solve = self.pattern.inverse(entries, definite=not len(own))
        if not len(own):
            return solve
        return lambda right: solve(np.concatenate([right, np.zeros((len(own), *right.shape[1:]))]))[
            :width
        ]

    def complement(self, weights: Array, cross: Array, fit: Array) -> Array:
        size, count = self.points.shape
        curvature = self.problem.curvature
        schur = np.zeros((count, count))
        for rows, columns, block in self.blocks:
            schur[np.ix_(columns, columns)] = weighted_gram(block, weights[rows])
        lost = RIDGE * schur.diagonal()
        schur -= cross.T @ fit
        if (lost <= 1e-3 * curvature[:count] + 1e-7 * schur.diagonal()).all():
            return schur
        schur = weighted_gram(fit, curvature[count:])
        for part in chunks(size, count // 8):
            schur += weighted_gram(self.points[part] - self.thin[part] @ fit, weights[part])
        return schur


def refined(solve: Solve, matrix: Matrix, curvature: Array, delta: Array, steps: int) -> Solve:
    """`solve`, with iterative refinement."""
    transposed = matrix.T

    def again(a: Array, b: Array) -> tuple[Array, Array]:
        du, dv = solve(a, b)
        for _ in range(steps):
            more = solve(a - curvature * dv + transposed @ du, b - matrix @ dv - delta * du)
            du, dv = du + more[0], dv + more[1]
        return du, dv

    return again


def _refined_if_need_be(solve: Solve, problem: Optimality, delta: Array) -> Solve:
    """Once, unless the first answer shows that the factor has digits to spare."""
    is_sound = None

    def again(a: Array, b: Array) -> tuple[Array, Array]:
        nonlocal is_sound
        du, dv = solve(a, b)
        if is_sound:
            return du, dv
        left = a - problem.curvature * dv + problem.transposed @ du
        more = solve(left, b - problem.matrix @ dv - delta * du)
        if is_sound is None:
            is_sound = all(
                abs(x).max() <= 1e-9 * abs(y).max() for x, y in zip(more, (du, dv), strict=True)
            )
        return du + more[0], dv + more[1]

    return again
