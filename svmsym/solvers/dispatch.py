"""Choose a method from a QP's structure."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.threads import one_blas_thread
from svmsym.ground.types import Array
from svmsym.kernels import RBF
from svmsym.solvers.convex import solve_convex
from svmsym.solvers.descent import solve_by_descent
from svmsym.solvers.gram import negative_eigenvalue, orthogonal_points
from svmsym.solvers.indefinite import solve_indefinite
from svmsym.solvers.qp import QP, Answer, Block, Settings, UnboundedQP
from svmsym.solvers.working_set import solve_by_working_sets

_DENSE_KERNEL = 1000  # variables, up to which cvxopt is done before numba has been imported
_LOW_RANK = 3000  # the lesser of points and coordinates, above which no factorisation is quick


def solve_qp(qp: QP, settings: Settings) -> Answer:
    """The best point found. Raises UnboundedQP or InfeasibleQP where there is no optimum."""
    # A solve from an origin follows a miss, so it goes to the general methods.
    if settings.method == "auto" and not qp.mass and (answer := solve_by_descent(qp, settings)):
        return answer
    solves = settings.neighbours.solves if settings.neighbours else 1
    large = any(
        solves * qp.size**3 > _DENSE_KERNEL**3
        if block.kernel
        else min(block.points.shape) > _LOW_RANK
        for block in qp.blocks
    )
    if settings.method == "working-set" or (settings.method == "auto" and large):
        answer = solve_by_working_sets(qp, settings)
        if answer is not None:
            return answer
        if settings.method == "working-set":
            raise DataError(
                "method='working-set' does not apply to this problem's dual: use 'auto' or 'cvxopt'"
            )
    with np.errstate(all="ignore"), _blas_threads(qp):
        grams = [_kernel_matrix(block) for block in qp.blocks]
        negative = [
            negative_eigenvalue(gram)
            if gram is not None and block.kernel and not block.kernel.positive_semidefinite
            else None
            for block, gram in zip(qp.blocks, grams, strict=True)
        ]
        if not any(negative):
            return _semidefinite(qp, grams, settings)
        answer = solve_by_working_sets(qp, settings) if settings.method == "auto" else None
        answer = answer or solve_indefinite(qp, grams, settings)
        answer.negative_eigenvalue = min(value for value in negative if value)
        return answer


def _semidefinite(qp: QP, grams: list[Array | None], settings: Settings) -> Answer:
    """Solve, and believe no ray that only rounding makes flat under an RBF kernel.

    If there is no true one, a slightly firmer kernel gives a point.
    """
    rbf = [isinstance(block.kernel, RBF) for block in qp.blocks]
    try:
        return solve_convex(qp, grams, settings)
    except UnboundedQP:
        if not any(rbf):
            raise
    orthogonal, firmer = list(grams), list(grams)
    for k in np.flatnonzero(rbf):
        axes = orthogonal_points(qp.blocks[k].points)
        equal: Any = dense(axes @ axes.T)
        orthogonal[k], firmer[k] = equal, grams[k] + 1e-11 * equal
    solve_convex(qp, orthogonal, replace(settings, progress=None))  # raises for a true ray
    return solve_convex(qp, firmer, settings)


def _kernel_matrix(block: Block) -> Array | None:
    if block.kernel is None:
        return None
    count = block.points.shape[0]
    require_memory(64 * count**2, f"the kernel matrix of {count:,} points, with its factors,")
    return block.kernel.between(block.points, block.points)


def _blas_threads(qp: QP) -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a pool, and the two fight unless the calls are tiny or long."""
    width = sum(block.points.shape[not block.kernel] for block in qp.blocks) + len(qp.targets)
    full = width - len(qp.targets) + qp.equalities.nnz / max(qp.size, 1)  # as sparse rows are quick
    if qp.size * width < 2000 or min(qp.size, full) > 1500:
        return nullcontext()
    return one_blas_thread()
