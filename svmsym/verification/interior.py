"""A nearby point that meets linear conditions exactly, and lies strictly inside some convex limits.

Mending proves the linear conditions. The limits only steer it, through their tangents, and are
proved by evaluating them on the ball that it returns. Where that fails, it starts again from there.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.problem.primal import Declaration
from svmsym.verification.equalities import Equalities, Equations, Form, System
from svmsym.verification.estimates import joined, magnitude, plus
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.mending import mending

_ROUNDS = 8
_NEAR = 1e-3  # of a limit's terms: one with more room is left out until it fails
_LEAST_MARGIN = 1e-25  # of its terms, even in fractions
_LEAST_FREEDOM = 1e-7  # of its terms, so that limits which coincide stay independent rows
_SEED = 1e-80  # of the largest unknown: the margin of a limit whose terms are all 0
_UNDERFLOW = 1e-150  # below this, the bounds on a square's rounding are lost


def inside(
    evaluator: Evaluator,
    unknowns: Sequence[Declaration],
    equalities: Sequence[Form] = (),
    bounds: Sequence[Form] = (),
    limits: Sequence[Form] = (),
    steered: bool = False,
) -> Evaluator | None:
    """Where the equalities are 0, the affine bounds at least 0, and the concave limits above 0.

    If `steered`, a limit that only the rounding of the unknowns breaks is left to its tangent.
    """
    margins = [np.zeros(evaluator.data.shape(limit.letters)) for limit in limits]
    near = [margin > 0 for margin in margins]
    for number in range(_ROUNDS):
        for limit, margin in zip(limits, margins, strict=True):
            evaluator = _raised(evaluator, unknowns, limit, margin, steered)
        tangents, rooms, freedoms = [], [], []
        for limit, margin, own in zip(limits, margins, near, strict=True):
            height = evaluator.table(limit.tree, limit.letters)
            room = np.asarray(height.value, float) - margin
            own |= _wanted(limit) & ~(room > _NEAR * height.size)
            tangents.append(limit._replace(wanted=own[..., None]))
            rooms.append(room[own])
            freedoms.append((margin + _LEAST_FREEDOM * height.size)[own])
        system = linearised(evaluator, unknowns, equalities, bounds, tangents, rooms, freedoms)
        if (moves := mending(system, patient=bool(limits))) is None:
            return None
        moved, holds = evaluator.shifted(moves), True
        for limit, margin, own in zip(limits, margins, near, strict=True):
            least = moved.table(limit.tree, limit.letters).lower
            failing = _wanted(limit) & ~(least > _UNDERFLOW)
            if number % 2:  # a first failure may only be the error of a long move
                margin += np.where(
                    failing & own, 8 * margin + 2 * np.nan_to_num(-least, posinf=0), 0
                )
            own |= failing
            holds &= not failing.any()
        if holds:
            return moved
        evaluator = moved_by(
            evaluator, {name: move.value.astype(float) for name, move in moves.items()}
        )
    return None


def linearised(
    evaluator: Evaluator,
    unknowns: Sequence[Declaration],
    equalities: Sequence[Form],
    bounds: Sequence[Form],
    tangents: Sequence[Form] = (),
    rooms: Sequence[Array] = (),
    freedoms: Sequence[Array] = (),
) -> System:
    """Each row of a bound or a tangent is h − s = 0, with a slack s ≥ 0 as a further column."""
    found = Equalities(evaluator, unknowns, (*equalities, *bounds, *tangents))
    if not bounds and not tangents:
        return found.system
    (rows, columns, slopes, miss), families, values, signed, spans = found.system
    starts = [*(family.start for family in families), len(miss.value)]
    first, last = starts[len(equalities)], starts[len(equalities) + len(bounds)]
    room, ahead = np.maximum(miss[first:last].lower, 0), np.concatenate([np.zeros(0), *rooms])
    if not np.isfinite(ahead).all():
        ahead = np.nan_to_num(ahead, posinf=0, neginf=0)
    met = (miss[first:last] + miss.holding(-room)).narrowed()
    miss = joined([miss[:first], met, miss.holding(np.minimum(ahead, 0))])
    if tangents:  # whose slopes need no bounds
        rounded = miss.holding(np.nan_to_num(slopes.value.astype(float), posinf=0, neginf=0))
        slopes = slopes.masked(rows < last) + rounded.masked(rows >= last)
    freedom = np.nan_to_num(np.concatenate([np.zeros(0), *freedoms]), posinf=0)
    slacks = np.concatenate([room, np.maximum(ahead, 0) + freedom])
    own = np.arange(len(slacks))
    equations = Equations(
        np.concatenate([rows, first + own]),
        np.concatenate([columns, len(values) + own]),
        joined([slopes, miss.holding(-np.ones(len(own)))]),
        miss,
    )
    return System(
        equations, families, np.concatenate([values, slacks]), np.append(signed, own >= 0), spans
    )


def _wanted(limit: Form) -> Array:
    return np.asarray(limit.wanted)[..., 0] if np.ndim(limit.wanted) else np.asarray(limit.wanted)


def _raised(
    evaluator: Evaluator, unknowns: Sequence[Declaration], limit: Form, margin: Array, steered: bool
) -> Evaluator:
    """A row that lacks its margin moves one unknown that it is linear in, if it can away from 0.

    That clips a multiplier to its box, and raises the weight of a norm. It also widens `margin`.
    """
    height = evaluator.table(limit.tree, limit.letters)
    value = np.asarray(height.value, float)
    scalars = (evaluator.numbers(d.name) for d in unknowns if not d.is_vector)
    seed = _SEED * (max((float(np.abs(numbers).max()) for numbers in scalars), default=0) or 1)
    # A move adds roundings, but leaves a kernel's errors as they are.
    least = 4 * height.radius - 2.9 * plus(0, height.error) + _LEAST_MARGIN * height.size
    least = least + 16 * EPSILON * np.maximum(-value, 0)
    least = np.maximum(np.where(height.size < seed, seed, least), 1e10 * _UNDERFLOW)
    np.fmax(margin, np.where(np.isfinite(least), least, 0), out=margin)
    lacking = _wanted(limit) & (value < margin) & np.isfinite(value)
    if not lacking.any():
        return evaluator
    found = Equalities(evaluator, unknowns, [limit._replace(wanted=lacking[..., None])])
    (rows, columns, slopes, _), _, values, signed, spans = found.system
    rates = slopes.value.astype(float)
    steps = (1.25 * margin - value)[lacking][rows] / rates
    steps += np.sign(steps) * 2 * EPSILON * np.abs(values[columns])
    able = found.is_steady & np.isfinite(steps) & ~(signed[columns] & (values[columns] + steps < 0))
    if steered:
        reach = np.bincount(rows, magnitude(rates * values[columns]) * ~found.is_steady)
        able &= (margin - value)[lacking][rows] > 16 * EPSILON * reach[rows]
    outwards = able & (steps * values[columns] >= 0)
    order = np.lexsort((magnitude(rates), magnitude(rates * values[columns]), outwards))[::-1]
    order = order[able[order]]
    chosen = order[np.unique(rows[order], return_index=True)[1]]
    rises, falls = np.zeros((2, len(values)))
    np.maximum.at(rises, columns[chosen], steps[chosen])
    np.minimum.at(falls, columns[chosen], steps[chosen])
    return moved_by(evaluator, {name: (rises + falls)[span] for name, span in spans.items()})


def moved_by(evaluator: Evaluator, moves: Mapping[str, Array]) -> Evaluator:
    values = {}
    for name in (name for name, move in moves.items() if move.any()):
        declared, numbers = evaluator.scope[name], np.ravel(evaluator.numbers(name)) + moves[name]
        is_signed = declared.role == "multiplier" and declared.kind == "nonnegative"
        values[name] = evaluator.stored(declared, np.maximum(numbers, 0) if is_signed else numbers)
    return evaluator.at(values) if values else evaluator
