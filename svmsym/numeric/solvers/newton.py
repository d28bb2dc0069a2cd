"""Three ways to solve the Newton system of a `Saddle`, for a diagonal Δ ≥ 0:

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

from svmsym.numeric.memory import require_memory
from svmsym.numeric.qp import Array
from svmsym.numeric.solvers.matrices import EPS, Matrix, dense, weighted_gram
from svmsym.numeric.solvers.saddle import Saddle

Solve: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
Factor: TypeAlias = Callable[[Array], Solve]

_RIDGE = 1e-14  # relative; it lets dependent columns through, and the iteration corrects for it


def choose(problem: Saddle) -> tuple[str, Factor]:
    """The name and the factorisation that suit the problem's structure."""
    size, width, coordinates = problem.size, problem.width, problem.coordinates
    if size < 3 * coordinates and (problem.from_gram or size > 300):
        require_memory(8 * size * (3 * size + width), f"a dense system in {size:,} variables")
        return "dense", _Dense(problem).factor
    if sparse.issparse(problem.matrix) and width - coordinates > max(100, coordinates // 2):
        thin = problem.matrix[:, coordinates:]
        if (np.diff(thin.indptr) ** 2.0).sum() < 20 * size + (width - coordinates) ** 2 / 4:
            require_memory(24 * (size + width) * coordinates, "the projected points")
            return "sparse", _Sparse(problem, thin).factor
    order = width + min(size, 2 * width)
    require_memory(24 * order**2, f"a dense system in {order:,} unknowns")
    return "low rank", partial(low_rank, problem.matrix, problem.curvature, ridge=_RIDGE)


def low_rank(matrix: Matrix, curvature: Array, delta: Array, ridge: float = 0.0) -> Solve:
    """Woodbury's identity, stabilised, at O(rows·columns²).

    Dividing by a tiny Δ is what makes plain Woodbury fail. So the rows of smallest Δ, twice as many
    as there are columns, stay beside dv in one small system, solved by pivoted LU.
    """
    size, width = matrix.shape
    count = min(size, 2 * width)
    if count < size:
        kept = np.argpartition(delta, count)[:count]
        weights = 1 / delta
        weights[kept] = 0.0
        normal, rows, small = weighted_gram(matrix, weights), dense(matrix[kept]), delta[kept]
    else:
        normal, rows, small = np.zeros((width, width)), dense(matrix), delta
    # The unit of u decides the pivots. This one prefers the kept rows to the normal matrix.
    unit = small.max(initial=0.0) or 2.0**-10 / (curvature.max(initial=0.0) or 1.0)
    system = np.zeros((width + count, width + count), order="F")
    system[:width, :width] = normal * unit
    system[:width, width:] = -rows.T
    system[width:, :width] = rows
    diagonal = np.einsum("ii->i", system)
    diagonal[:width] += curvature * unit + ridge * (diagonal[:width] + (curvature == 0))
    diagonal[width:] = small / unit
    solve_small = _lu(system)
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

    def __init__(self, problem: Saddle) -> None:
        self.problem = problem
        roots = np.sqrt(problem.inverse_curvature[: problem.squares])
        scaled = dense(problem.matrix[:, : problem.squares]) * roots
        self.hessian = blas.dsyrk(1.0, scaled.T, trans=1, lower=1)
        self.equalities = np.asfortranarray(dense(problem.equality_columns))

    def factor(self, delta: Array) -> Solve:
        problem, squares = self.problem, self.problem.squares
        root = _cholesky(self.hessian, delta)
        has_equalities = squares < problem.width
        if has_equalities:
            half = blas.dtrsm(1.0, root, self.equalities, lower=1)
            schur = _cholesky(blas.dsyrk(1.0, half, trans=1, lower=1), 0.0)

        def solve(a: Array, b: Array) -> tuple[Array, Array]:
            forward = blas.dtrsv(
                root, b - problem.matrix @ (a * problem.inverse_curvature), lower=1
            )
            dy = a[squares:]
            if has_equalities:
                dy = lapack.dpotrs(schur, dy + forward @ half, lower=1)[0]
                forward -= half @ dy
            du = blas.dtrsv(root, forward, lower=1, trans=1)
            dv = (a + problem.transposed @ du) * problem.inverse_curvature
            dv[squares:] = dy
            return du, dv

        return solve


class _Sparse:
    """Sparse LU for the many thin columns S, and a dense Schur complement for the points' Z.

    With W = 1/Δ and Y = (curvature + SᵀWS)⁻¹SᵀWZ, the complement is summed as the squares of
    Z − SY. Subtracting two normal matrices would cancel every digit as W grows.
    """

    def __init__(self, problem: Saddle, thin: Matrix) -> None:
        self.problem, self.thin = problem, thin
        self.points = problem.matrix[:, : problem.coordinates]

    def factor(self, delta: Array) -> Solve:
        from scipy.sparse.linalg import splu

        thin, count = self.thin, self.problem.coordinates
        curvature, weights = self.problem.curvature, 1 / delta
        weighted = (sparse.diags_array(weights) @ thin).T.tocsr()
        normal = weighted @ thin
        sizes = normal.diagonal() + curvature[count:]
        ridge = np.where(sizes > 0, _RIDGE * sizes, 1.0)
        try:
            lu = splu(
                (normal + sparse.diags_array(curvature[count:] + ridge)).tocsc(),
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0.0,
                options={"SymmetricMode": True},
            )
        except RuntimeError as error:
            raise ArithmeticError from error
        if count:
            fit = np.ascontiguousarray(lu.solve((weighted @ self.points).toarray()))
            projected = self.points - thin @ fit
            schur = weighted_gram(projected, weights)
            if curvature[count:].any():
                schur += weighted_gram(fit, curvature[count:])
            root = _cholesky(schur, curvature[:count])

        def solve(a: Array, b: Array) -> tuple[Array, Array]:
            rest = lu.solve(a[count:] + weighted @ b)
            if not count:
                return weights * (b - thin @ rest), rest
            pull = a[:count] - a[count:] @ fit + (weights * b) @ projected
            first = lapack.dpotrs(root, pull, lower=1)[0]
            du = weights * (b - thin @ rest - projected @ first)
            return du, np.concatenate((first, rest - fit @ first))

        def refined(a: Array, b: Array) -> tuple[Array, Array]:
            du, dv = solve(a, b)
            more = solve(a - curvature * dv + self.problem.transposed @ du, np.zeros_like(b))
            return du + more[0], dv + more[1]

        return refined


def _lu(system: Array) -> Callable[[Array], Array]:
    if not len(system):
        return np.copy
    factors, pivots, info = lapack.dgetrf(system, overwrite_a=True)
    if info:  # a pivot cancelled to 0: give it the size of the rounding that it was lost in
        for k in (factors.diagonal() == 0).nonzero()[0]:
            factors[k, k] = EPS * (np.abs(factors[k, :k]) @ np.abs(factors[:k, k]))
        if not factors.diagonal().all():
            raise ArithmeticError
    return lambda right: lapack.dgetrs(factors, pivots, right)[0]


def _cholesky(matrix: Array, shift: Array | float) -> Array:
    """The lower factor of matrix + diag(shift), with the least ridge that lets it exist."""
    for ridge in (_RIDGE / 10, _RIDGE * 1e2, _RIDGE * 1e5):
        system = np.array(matrix, order="F")
        diagonal = np.einsum("ii->i", system)
        diagonal += shift + ridge * diagonal
        diagonal[diagonal == 0] = 1.0
        root, info = lapack.dpotrf(system, lower=1, overwrite_a=True, clean=0)
        if not info:
            return root
    raise ArithmeticError
