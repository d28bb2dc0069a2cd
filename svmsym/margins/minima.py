"""Minimising the hinge objective J for any λ ≥ 0."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import linprog

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.errors import DataError, NotSeparable
from svmsym.ground.arrays import as_numbers
from svmsym.ground.types import Array, Points
from svmsym.margins.inputs import regularisation
from svmsym.margins.thresholds import row_space, threshold

_ROUNDING = 1e-8  # of y·f about 1, and of nα about 0 and 1
_STEPS_A_DECADE = 16


@dataclass(frozen=True, eq=False)
class HingeMinimum:
    """A minimiser of J = loss + λ·norm².

    `margin` is the data's, or None where θ = 0, and `errors` counts the 0-1 losses. `unique` is
    judged to rounding, and is None where it could not be. `note` says why it is not True.
    """

    lambda_: float
    theta: Array
    theta_0: float
    objective: float
    loss: float
    norm: float
    margin: float | None
    errors: int
    unique: bool | None
    note: str
    verified: bool
    solution: Solution = field(repr=False)


def minimize_hinge(X: Any, y: Any, lambda_: float) -> HingeMinimum:
    """Minimise (1/n) Σ max(0, 1 − y_i(θᵀx_i + θ₀)) + λ‖θ‖². At λ = 0 it is a linear programme."""
    weight = regularisation(lambda_)
    solution = solve("hinge", X, y, lambda_=weight)
    points, signs = solution._data.values["x"], solution._data.values["y"]
    f = solution.decision_function(points)
    scores, norm = signs * f, float(np.linalg.norm(solution["theta"]))
    flat = np.ptp(f) <= 1e-12  # θ is rounding noise, and has no direction
    unique, note = _uniqueness(solution, points, signs, scores, weight)
    return HingeMinimum(
        lambda_=weight,
        theta=solution["theta"],
        theta_0=solution["theta_0"],
        objective=solution.objective,
        loss=float(np.maximum(0, 1 - scores).mean()),
        norm=norm,
        margin=None if flat else float(scores.min()) / norm,
        errors=int(np.count_nonzero(scores <= 1e-12)),
        unique=unique,
        note=note,
        verified=solution.verified,
        solution=solution,
    )


def _uniqueness(
    solution: Solution, X: Points, y: Array, scores: Array, weight: float
) -> tuple[bool | None, str]:
    if not weight and scores.min() > 0:
        return False, (
            "The minimiser is not unique: the data is separable, so J reaches 0, and it does so "
            "for every separator that is scaled up far enough."
        )
    if not solution.verified:
        return None, "The solution is not verified, so its uniqueness was not judged."
    shares = solution["alpha"] * len(y)
    between = (shares > _ROUNDING) & (shares < 1 - _ROUNDING)
    tight = np.flatnonzero(between | (np.abs(scores - 1) <= _ROUNDING))
    if not len(tight):
        free: bool | None = True
    elif weight:  # λ‖θ‖² is strictly convex, so only θ₀ can move
        free = _can_move(y[tight, None], shares[tight])
    else:
        moves = row_space(X[tight], y[tight])
        free = moves.shape[1] <= X.shape[1] or _can_move(moves, shares[tight])
    if free is None:
        return None, "The linear programme that decides uniqueness failed."
    if not free:
        return True, ""
    why = "no line separates the data, and several reach this J"
    if weight:
        why = "θ is, but θ₀ may lie anywhere in an interval"
    return False, f"The minimiser is not unique: {why}."


def _can_move(moves: Array, shares: Array) -> bool | None:
    """Whether some combination of the columns, the changes in y·f, keeps the point optimal.

    All minimisers share the multipliers. So a row at y·f = 1 may rise only if its nα is 0, and
    fall only if its nα is 1. A move, scaled until some row changes by 1, makes the total 1 or more.
    """
    way = (shares <= _ROUNDING).astype(float) - (shares >= 1 - _ROUNDING)
    if not way.any():
        return False
    changes = way[way != 0, None] * moves[way != 0]
    found = linprog(
        -changes.sum(axis=0),
        A_ub=np.r_[-changes, changes],
        b_ub=np.repeat([0, 1], len(changes)),
        A_eq=moves[way == 0],
        b_eq=np.zeros(len(way) - len(changes)),
        bounds=(None, None),
    )
    return bool(-found.fun > 0.5) if found.success else None


def hinge_path(X: Any, y: Any, lambdas: Iterable[float] | None = None) -> tuple[HingeMinimum, ...]:
    """The minimum at each λ. By default λ runs in equal ratios, through λ* where there is one."""
    if lambdas is None:
        lambdas = _default_lambdas(X, y)
    if not isinstance(lambdas, Iterable) or getattr(lambdas, "ndim", 1) != 1:
        raise DataError(f"lambdas must be a list of numbers, not {lambdas!r}")
    weights = [regularisation(value, "each of lambdas") for value in lambdas]
    if not weights:
        raise DataError("lambdas is empty")
    return tuple(minimize_hinge(X, y, weight) for weight in weights)


def _default_lambdas(X: Any, y: Any) -> Array:
    try:
        middle, decades = float(threshold(X, y).lambda_), (-1.5, 1.5)
    except NotSeparable:
        # λ has the units of a squared feature.
        points = as_numbers(X, "X")
        points = points if hasattr(points, "nnz") else points - points.mean(axis=0)
        middle, decades = float((points * points).sum()) / points.shape[0] or 1.0, (-3.5, -0.5)
    steps = np.arange(decades[0] * _STEPS_A_DECADE, decades[1] * _STEPS_A_DECADE + 1)
    return middle * 10 ** (steps / _STEPS_A_DECADE)
