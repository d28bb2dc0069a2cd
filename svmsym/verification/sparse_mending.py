"""The least move that mends many sparse equations, such as those along a chain."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from svmsym.ground.memory import dense
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.verification.equalities import Equations
from svmsym.verification.estimates import Estimate


def _solver(matrix: sparse.csr_array) -> Callable[[Array], Array]:
    return splu(matrix.tocsc(), relax=1, panel_size=1).solve  # blocks do not pay in thin factors


def sparse_move(equations: Equations, freedom: Array) -> Estimate | None:
    """A ball round step + R·y, where R = diag(freedom²)·Aᵀ and A·R·y cancels what the step leaves.

    Let H be A·R with its diagonal at its least, and its other entries negative and at their
    greatest. If some w > 0 has H·w > |residual|, then H is an M-matrix, so y exists and |y| ≤ w.
    """
    rows, columns, slopes, miss = equations.merged(len(freedom))
    shape, rounded = (len(miss.value), len(freedom)), slopes.value.astype(float)
    rounding = (np.bincount(rows).max() + np.bincount(columns).max() + 8) * EPSILON
    matrix, doubt = (
        sparse.csr_array((entries, (rows, columns)), shape)
        for entries in (rounded, slopes.radius + rounding * np.abs(rounded))
    )
    right = (matrix * (freedom / freedom.max()) ** 2).T.tocsr()
    normal, missed = matrix @ right, miss.value.astype(float)
    diagonal, unsure = normal.diagonal(), doubt @ abs(right)
    others = abs(normal - sparse.diags_array(diagonal)) + unsure
    try:
        solve = _solver(normal)
        step = right @ solve(-missed)
        step -= right @ solve(missed + matrix @ step)
        residual = np.abs(missed + matrix @ step) + doubt @ np.abs(step)
        residual += miss.radius + rounding * np.abs(missed) + 1e-200 * diagonal
        bound = _solver(sparse.diags_array(diagonal) - others)(2 * residual)
    except RuntimeError:  # the rows are dependent
        return None
    slack = (int(np.diff(others.indptr).max()) + 8) * EPSILON
    holds = (bound > 0) & (diagonal * bound > (1 + slack) * (others @ bound + residual))
    radius = (1 + rounding) * (abs(right) @ bound)
    return miss.holding(step, radius) if holds.all() and np.isfinite(radius).all() else None


def sparse_step(equations: Equations, freedom: Array) -> Estimate | None:
    """The least move towards rows that may depend on each other. It proves nothing."""
    rows, columns, slopes, miss = equations
    shape, missed = (len(miss.value), len(freedom)), miss.value.astype(float)
    matrix = sparse.csr_array((slopes.value.astype(float), (rows, columns)), shape)
    right = (matrix * (freedom / freedom.max()) ** 2).T.tocsr()
    normal = matrix @ right
    try:
        solve = _solver(normal + sparse.diags_array(1e-10 * normal.diagonal()))
    except RuntimeError:
        return None
    step = right @ solve(-missed)
    return miss.holding(step) if np.isfinite(step).all() else None


def are_dependent(equations: Equations) -> bool:
    """For slopes that are small whole numbers, whose products are exact."""
    rows, columns, slopes, _ = equations
    matrix = sparse.csr_array((slopes.value.astype(float), (rows, columns)))
    gram = dense(matrix @ matrix.T)
    return bool(np.linalg.matrix_rank(gram, hermitian=True) < len(gram))
