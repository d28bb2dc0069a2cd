"""The threshold up to which the hinge objective's minimiser is the hard margin's.

The hard-margin optimum meets the soft margin's KKT conditions exactly when some choice of its
multipliers stays at or below C. So C* is the least of max α over all those choices.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.errors import NotSeparable, SvmsymError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.margins.inputs import regularisation

_ROUNDING = 1e-9  # y·f this near to 1 is on the margin, and a singular value this small is 0


@dataclass(frozen=True)
class Threshold:
    """Margin = 1/‖θ‖ holds at the optimum for C ≥ `C`, which is for 0 < λ ≤ `lambda_`."""

    C: float | Fraction
    lambda_: float | Fraction


def threshold(X: Any, y: Any, *, exact: bool = False) -> Threshold:
    """C* and λ* of separable data. Other data has none, and raises NotSeparable.

    With `exact` they are certified Fractions, and otherwise floats.
    """
    hard = solve("hard-margin", X, y)
    if exact:
        from svmsym.margins.exact_threshold import exact_least_maximum
    C = exact_least_maximum(hard) if exact else _least_maximum(hard)
    return Threshold(C, 1 / (2 * len(hard["alpha"]) * C))


def _least_maximum(hard: Solution) -> float:
    X, y, alpha = hard._data.values["x"], hard._data.values["y"], hard["alpha"]
    off = y * hard.decision_function(X) - 1
    tight = np.flatnonzero(off <= _ROUNDING + 4 * np.abs(off[alpha > 0]).max())
    basis, largest = row_space(X[tight], y[tight]), float(alpha.max())
    if basis.shape[1] == len(tight):
        return largest
    # Minimise t over 0 ≤ α ≤ t, keeping Σαyx and Σαy as they are.
    count, rank = basis.shape
    found = linprog(
        np.r_[np.zeros(count), 1],
        A_ub=sparse.hstack([sparse.eye_array(count), -np.ones((count, 1))]),
        b_ub=np.zeros(count),
        A_eq=np.c_[basis.T, np.zeros(rank)],
        b_eq=basis.T @ (alpha[tight] / largest),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not found.success:
        raise SvmsymError(f"the linear programme for C* failed: {found.message}")
    return largest * float(found.fun)


def row_space(X: Points, y: Array) -> Array:
    """Orthonormal columns that span the changes in y·f that (θ, θ₀) can make on these rows."""
    points = dense(X[:, np.unique(X.indices)] if sparse.issparse(X) else X)
    points = points - points[0]
    reach = np.abs(points).max(axis=0, initial=0)
    rows = y[:, None] * np.c_[points[:, reach > 0] / reach[reach > 0], np.ones(len(y))]
    basis, values, _ = np.linalg.svd(rows, full_matrices=False)
    return basis[:, values > _ROUNDING * values[0]]


def regime(X: Any, y: Any, lambda_: float) -> Literal["unregularised", "hard", "soft"]:
    """What minimising J does at this λ.

    "unregularised": λ = 0, and only the loss counts.
    "hard": 0 < λ ≤ λ*, to rounding. The minimiser is the separator of least norm.
    "soft": it accepts some loss for a smaller norm, as it must on data that no line separates.
    """
    weight = regularisation(lambda_)
    try:
        limit = threshold(X, y).lambda_
    except NotSeparable:
        limit = 0
    return "unregularised" if not weight else "hard" if weight <= limit * (1 + 1e-12) else "soft"
