"""From the working-set method's last point to an Answer: multipliers, ties and definiteness."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels import Precomputed
from svmsym.solvers.qp import Answer
from svmsym.solvers.working_set.groups import Groups
from svmsym.solvers.working_set.kernel_cache import KernelRows
from svmsym.solvers.working_set.problem import GroupedQP
from svmsym.solvers.working_set.violations import Violations

_TIE = 1e-11  # gradients this close, relative to their size, are taken as equal
_TWINS_SOUGHT = 1000
_SUBMATRIX_SIZES = 600, 2500
_LANCZOS_STEPS = 40


def answer_at(state: Violations, v: Array) -> Answer:
    """`state` has the conditions on every variable."""
    problem = state.problem
    qp, groups = problem.qp, problem.groups
    u, y, reduced = problem.original(v), np.zeros(len(qp.targets)), np.empty(len(v))
    y[groups.lone_rows] = -state.levels[groups.lone]
    if len(groups.linked_rows):
        y[groups.linked_rows] = -np.linalg.lstsq(groups.columns.T, state.levels[groups.linked])[0]
    tie = _TIE * float((np.abs(problem.linear) + np.abs(state.levels[groups.group])).max())
    reduced[groups.order] = np.where(state.free, 0, state.reduced * groups.scale)
    explicit = [
        None
        if block.kernel
        else block.weight[:, None] * (block.points.T @ block.coefficients(u).T).T
        for block in qp.blocks
    ]
    answer = Answer(u, y + 0.0, explicit, reduced, "working-set")
    low, high = np.minimum(state.most, state.levels), np.maximum(state.least, state.levels)
    if len(groups.lone_rows) < len(y) or (high - low > tie).any():
        answer.ranges = _ranges(groups, y, state.levels, low, high, tie)
    answer.unique = not _has_twins(problem, state, tie)
    return answer


def _ranges(
    groups: Groups, y: Array, levels: Array, low: Array, high: Array, tie: float
) -> dict[int, tuple[float, float]]:
    """How far each multiplier can move while every level stays within [low, high]."""
    ends = np.tile([-np.inf, np.inf], (len(y), 1))
    ends[groups.lone_rows] = np.column_stack([-high, -low])[groups.lone]
    ends[groups.linked_rows] = y[groups.linked_rows, None]
    below, above = (low - levels)[groups.linked], (high - levels)[groups.linked]
    tight = above - below <= tie
    if len(groups.linked_rows):
        loose = linalg.null_space(groups.columns.T[tight]) if tight.any() else None
        loose = np.eye(len(groups.linked_rows)) if loose is None else loose
        moves = -groups.columns.T[~tight] @ loose
        for row, direction in zip(groups.linked_rows, loose, strict=True):
            if np.abs(direction).max(initial=0) > _TIE:
                ends[row] += _extent(direction, moves, below[~tight], above[~tight])
    wide = np.flatnonzero(ends[:, 1] - ends[:, 0] > tie)
    return {int(row): (float(ends[row, 0]) + 0.0, float(ends[row, 1]) + 0.0) for row in wide}


def _extent(direction: Array, moves: Array, below: Array, above: Array) -> Array:
    """The least and greatest direction·z with below ≤ moves·z ≤ above, which z = 0 meets."""
    from scipy.optimize import linprog

    rows, limits = np.vstack([moves, -moves]), np.concatenate([above, -below])
    rows, limits = rows[np.isfinite(limits)], limits[np.isfinite(limits)]
    unit = limits.max(initial=0) or 1.0
    fits = (linprog(s * direction, rows, limits / unit, bounds=(None, None)) for s in (1, -1))
    return unit * np.array([1, -1]) * [fit.fun if fit.success else -np.inf for fit in fits]


def _has_twins(problem: GroupedQP, state: Violations, tie: float) -> bool:
    """Whether two variables, such as a repeated row's, can trade value at no cost."""
    tight = np.flatnonzero((np.abs(state.reduced) <= tie) & (problem.lower < problem.upper))
    tight = tight[np.argsort(state.reduced[tight], kind="stable")]
    close = np.diff(state.reduced[tight]) <= 8 * EPSILON * state.scale
    if not close.any():
        return False
    tight = np.union1d(tight[:-1][close], tight[1:][close])[:_TWINS_SOUGHT]
    hessian, group = problem.square(tight), state.group[tight]
    own = hessian.diagonal()
    twins = (hessian == own[:, None]) & (own == own[:, None]) & (group == group[:, None])
    np.fill_diagonal(twins, False)
    return bool(twins[np.ix_(state.above[tight] > 0, state.below[tight] > 0)].any())


def negative_eigenvalue(problem: GroupedQP, v: Array) -> float | None:
    """The least eigenvalue of a principal submatrix, where one is negative beyond rounding.

    By interlacing, the whole kernel matrix then has one at least as low. The submatrices favour the
    points that v uses. Finding none proves nothing about a larger matrix.
    """
    found = []
    for term in problem.terms:
        if not term.rows.kernel.positive_semidefinite:
            priority = np.random.default_rng(0).random(term.count)
            priority[term.reach(np.flatnonzero(v)).points] /= 4
            priority[term.rows.kernel.diagonal(term.block.points) < 0] = -1
            found.append(_in_submatrices(term.rows, np.argsort(priority)))
    return min((value for value in found if value is not None), default=None)


def _in_submatrices(rows: KernelRows, order: Array) -> float | None:
    rounding = max(rows.kernel.rounding(rows.points), EPSILON)
    for size in sorted({min(size, len(order)) for size in _SUBMATRIX_SIZES}):
        gram = rows.square(np.sort(order[:size]))
        noise = 8 * rounding * max(np.abs(gram.diagonal()).sum(), np.abs(gram).max())
        if linalg.lapack.dpotrf(gram + noise * np.eye(size), overwrite_a=1)[1]:
            least = float(linalg.eigvalsh(gram, subset_by_index=(0, 0))[0])
            if least < -noise:
                return least
    if isinstance(rows.kernel, Precomputed) and size < len(order):  # its products are cheap
        least = _least_ritz_value(rows.points)
        if least < -noise * len(order) / size:
            return least
    return None


def _least_ritz_value(matrix: Points) -> float:
    """By Lanczos with full reorthogonalisation. The least eigenvalue is no higher."""
    basis, images = np.zeros((2, _LANCZOS_STEPS, matrix.shape[0]))
    vector = np.random.default_rng(0).normal(size=matrix.shape[0])
    for step in range(_LANCZOS_STEPS):
        for _ in range(3):
            vector = vector - (basis @ vector) @ basis
            vector /= np.linalg.norm(vector) or 1
        basis[step] = vector
        images[step] = vector = matrix @ vector
    return float(np.linalg.eigvalsh(basis @ images.T)[0])
