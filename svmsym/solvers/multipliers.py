"""The optimal multipliers, where the free variables do not decide them.

They form the polyhedron y + Nt, where N spans the directions that leave g at 0 on the free
variables, and t keeps the sign of g on every variable at a bound.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from svmsym.ground.types import Array
from svmsym.solvers.optimality import Iterate, Optimality
from svmsym.solvers.span import DEPENDENT

_MOST_COUPLED = 8  # directions, up to which linear programmes find the exact ranges
_MOST_ENTRIES = 2e7  # directions × variables, beyond which the multipliers stay as they are


def centre_multipliers(
    problem: Optimality, point: Iterate, held: Array, idle_direction: Callable[[int], Array]
) -> tuple[Array, dict[int, tuple[float, float]]]:
    """A central v, and how far each multiplier that is not unique can fall and rise from it.

    The free variables leave a direction idle for each `held` column. With many coupled directions,
    each is followed alone, which finds a part of each range.
    """
    if not 0 < len(held) <= _MOST_ENTRIES / max(problem.size, problem.width, 1):
        return point.v, {}
    directions = np.array([idle_direction(column) for column in held]).T
    steps = directions[problem.squares :]
    # Along a direction that moves no g at all, the interior point may have drifted far.
    terms = abs(problem.equality_columns) @ np.abs(steps)
    moves = problem.equality_columns @ steps
    moves[np.abs(moves) <= 100 * DEPENDENT * terms] = 0.0
    v = point.v - directions @ (point.v[held] * ~moves.any(axis=0))
    side = (point.u < problem.upper).astype(float) - (point.u > problem.lower)
    rows = side.nonzero()[0]
    slack = np.maximum(side * problem.gradient(point.u, v), 0.0)[rows]
    rates = side[rows, None] * moves[rows]
    coupled = (np.count_nonzero(rates, axis=1) > 1).any()
    if coupled and len(held) <= _MOST_COUPLED:
        t, low, high = _by_programmes(slack, rates, steps)
    else:
        t, low, high = _by_turns(slack, rates, steps, coupled)
    noise = 8 * DEPENDENT * float(np.abs(v).max())
    ranges = {int(k): (float(low[k]), float(high[k])) for k in (high - low > noise).nonzero()[0]}
    return v + directions @ t, ranges


def _by_turns(slack: Array, rates: Array, steps: Array, coupled: bool) -> tuple[Array, ...]:
    """Go to the middle along each direction in turn, or to the end if there is only one."""
    t = np.zeros(rates.shape[1])
    for k, rate in enumerate(rates.T):
        finite = [end for end in _interval(slack, rate) if np.isfinite(end)]
        t[k] = sum(finite) / max(len(finite), 1)
        slack = np.maximum(slack + t[k] * rate, 0.0)
    ends = np.array([_interval(slack, rate) for rate in rates.T]).T
    moves = np.where(steps != 0, steps * ends[:, None, :], 0.0)
    low, high = moves.min(axis=0), moves.max(axis=0)
    if coupled:
        return t, low.min(axis=1), high.max(axis=1)
    return t, low.sum(axis=1), high.sum(axis=1)


def _interval(slack: Array, rate: Array) -> tuple[float, float]:
    """The t with slack + t·rate ≥ 0."""
    limits = -slack / rate
    return limits[rate > 0].max(initial=-np.inf), limits[rate < 0].min(initial=np.inf)


def _by_programmes(slack: Array, rates: Array, steps: Array) -> tuple[Array, ...]:
    """Minimise and maximise each multiplier, and take the mean of the points found."""
    from scipy.optimize import linprog

    distinct, kind = np.unique(rates, axis=0, return_inverse=True)
    least = np.full(len(distinct), np.inf)
    np.minimum.at(least, kind.ravel(), slack)
    unit = least.max() or 1.0
    ends, corners = np.zeros((2, len(steps))), []
    for k in np.flatnonzero(steps.any(axis=1)):
        for end, sign in zip(ends, (1.0, -1.0), strict=True):
            found = linprog(sign * steps[k], -distinct, least / unit, bounds=(None, None))
            end[k] = unit * steps[k] @ found.x if found.success else -sign * np.inf
            corners += [unit * found.x] if found.success else []
    t = np.mean(corners, axis=0) if corners else np.zeros(rates.shape[1])
    if (least + distinct @ t < -DEPENDENT * (np.abs(distinct) @ np.abs(t))).any():
        t = _by_turns(slack, rates, steps, True)[0]  # the programmes' tolerance showed
    return t, np.minimum(ends[0] - steps @ t, 0.0), np.maximum(ends[1] - steps @ t, 0.0)
