"""A move of the multipliers that makes the dual's equalities hold exactly, and keeps their signs.

Multipliers in floating point miss those equalities, and then give no bound at all. The miss may be
tiny and the move large: Σαy = 0 and Σαyx = 0 are nearly parallel on data far from the origin. So
the move is solved for, and is returned as a ball that is proved to hold an exact one.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg

from svmsym.ground.memory import require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.verification.equalities import Equalities, Equations
from svmsym.verification.estimates import Estimate, joined, magnitude

_MOST_STEPS = 12  # towards the equalities, from inside the signs
_MOST_EXACT_ROWS = 400  # coupled equations that are solved in fractions
_WIDE_MARGIN = 1e3  # how far a key outweighs, and a push outreaches, what it must absorb


def mending(equalities: Equalities) -> dict[str, Estimate] | None:
    """Each multiplier's move, or None if none is found. Those at 0 rise only if they have to."""
    equations, values = equalities.equations, np.abs(equalities.values)
    if equations.miss.is_zero.all():
        return {}
    move = _inside(equalities, np.zeros(len(values)), np.inf, 1)
    if move is None:
        # A multiplier's scale is the least, over its rows, of the mean multiplier in that row.
        rows, columns, slopes = equations.rows, equations.columns, magnitude(equations.slopes.value)
        miss = magnitude(equations.miss.value) + _WIDE_MARGIN * equations.miss.radius
        mass = miss + np.bincount(rows, slopes * values[columns], len(miss))
        scale = np.full(len(values), np.inf)
        np.fmin.at(scale, columns, (mass / np.bincount(rows, slopes, len(miss)))[rows])
        share = np.max(miss / mass, where=mass > 0, initial=EPSILON)
        push = np.where(np.isfinite(scale), min(share, 1 / _WIDE_MARGIN) * scale, 0)
        move = _inside(equalities, np.maximum(push - values, 0), _WIDE_MARGIN * push, _MOST_STEPS)
    return None if move is None else {name: move[span] for name, span in equalities.spans.items()}


def _inside(equalities: Equalities, start: Array, cap: Any, steps: int) -> Estimate | None:
    """Affine scaling: each multiplier moves in proportion to its distance from 0, up to the cap."""
    exact, signed = equalities.equations.miss.is_exact, equalities.signed
    values = Estimate.of(equalities.values, exact=exact)
    for _ in range(steps):
        room, equations = np.abs(equalities.values) + start, equalities.equations
        shift = Estimate.of(start, exact=exact)
        equations = equations.after(shift) if start.any() else equations
        families = sorted(equalities.families, key=lambda rows: rows.stop - rows.start)
        movable = equations.chosen(np.flatnonzero(room[equations.columns]))
        move = _solved(movable, families, room, np.minimum(room, cap))
        if move is None or (values + (shift + move)).is_nonnegative[signed].all():
            return move and shift + move
        overshoot = np.max((-move).upper / room, where=signed & (room > 0), initial=1)
        start = start + 0.9 * move.value.astype(float) / overshoot
    return None


def _solved(
    equations: Equations, families: list[slice], room: Array, freedom: Array
) -> Estimate | None:
    """In the last family, a row is left to its key: a large multiplier in no other of its rows.

    So α + μ = C goes to the greater of α and μ, and few equations remain to be solved together.
    """
    if not families or families[-1].stop - families[-1].start == 1:
        return _together(equations, freedom)
    *others, family = families
    rows, columns, slopes, miss = equations
    height, width = len(miss.value), len(room)
    inside = (family.start <= rows) & (rows < family.stop)
    worth = inside * magnitude(slopes.value) * room[columns]
    private = worth * (np.bincount(columns[inside], minlength=width)[columns] == 1)
    best, most = np.zeros(height), np.zeros(height)
    np.maximum.at(best, rows, private)
    np.maximum.at(most, rows, worth)
    key_of = np.full(height, -1)  # each row's entry
    able = np.flatnonzero((private == best[rows]) & (_WIDE_MARGIN * private > most[rows]))
    key_of[rows[able]] = able
    keys, keyed = key_of[key_of >= 0], key_of[rows] >= 0
    row_of = np.full(width, -1)  # each key's row
    row_of[columns[keys]] = rows[keys]

    # key = base + Σ rate·δ over the rest of its row, which is put into the other rows.
    inverse = -slopes[keys].reciprocal()
    base = (miss[rows[keys]] * inverse).scattered(columns[keys], width)
    rest = np.flatnonzero(keyed & (row_of[columns] < 0))
    rest = rest[np.argsort(rows[rest], kind="stable")]
    rates = slopes[rest] * inverse[(np.cumsum(key_of >= 0) - 1)[rows[rest]]]
    plain = equations.chosen(np.flatnonzero(~keyed & (row_of[columns] < 0)))
    linked = equations.chosen(np.flatnonzero(~keyed & (row_of[columns] >= 0))).after(base)
    first, last = (
        np.searchsorted(rows[rest], row_of[linked.columns], s) for s in ("left", "right")
    )
    outer = np.repeat(np.arange(len(first)), last - first)
    inner = np.arange(len(outer)) + (last - np.cumsum(last - first))[outer]
    reduced = Equations(
        np.concatenate([plain.rows, linked.rows[outer]]),
        np.concatenate([plain.columns, columns[rest[inner]]]),
        joined([plain.slopes, linked.slopes[outer] * rates[inner]]),
        linked.miss.mapped(lambda array: np.where(key_of < 0, array, 0)),
    )
    move = _solved(reduced, others, room, freedom)
    if move is None:
        return None
    followed = (rates * move[columns[rest]]).scattered(columns[key_of[rows[rest]]], width)
    return move + base + followed


def _together(equations: Equations, freedom: Array) -> Estimate | None:
    """The least move, measured in units of each multiplier's freedom."""
    exact, width = equations.miss.is_exact, len(freedom)
    equations = equations.chosen(np.flatnonzero(freedom[equations.columns]))
    rows, row_of = np.unique(equations.rows, return_inverse=True)
    columns, column_of = np.unique(equations.columns, return_inverse=True)
    settled = equations.miss.is_zero
    if not np.delete(settled, rows).all():
        return None
    if settled.all():
        return Estimate.of(np.zeros(width), exact=exact)
    shape, miss = (len(rows), len(columns)), equations.miss[rows]
    require_memory(100 * len(rows) * len(columns), "checking the dual's equalities")
    matrix = equations.slopes.scattered(row_of * shape[1] + column_of, shape[0] * shape[1])
    matrix = matrix.mapped(lambda array: array.reshape(shape))
    rounded = matrix.value.astype(float)
    scale = np.abs(rounded) @ freedom[columns]
    scale[scale == 0] = 1
    weighted = rounded * freedom[columns] / scale[:, None]
    if not np.isfinite(weighted).all():
        return None
    inverse = freedom[columns, None] * np.linalg.pinv(weighted) / scale
    step = -inverse @ miss.value.astype(float)
    if not np.isfinite(step).all():
        return None
    if exact and len(rows) <= _MOST_EXACT_ROWS and not (matrix.radius.any() or miss.radius.any()):
        move = _exactly(matrix.value, miss.value, Estimate.of(step, exact=True).value, weighted)
    else:
        move = _enclosed(matrix, miss, step, inverse, scale)
    return move and move.scattered(columns, width)


def _enclosed(
    matrix: Estimate, miss: Estimate, step: Array, inverse: Array, scale: Array
) -> Estimate | None:
    """If A·R is within ½ of the identity, some step + R·y is exact, with y near the residual."""
    rounded = matrix.value.astype(float)
    doubt = matrix.radius + (len(step) + 2) * EPSILON * np.abs(rounded)
    defect = np.abs(np.eye(len(scale)) - rounded @ inverse) + doubt @ np.abs(inverse)
    if not np.all(defect @ scale <= scale / 2):
        return None
    missed = miss.value.astype(float)
    residual = np.abs(missed + rounded @ step) + doubt @ np.abs(step)
    residual += miss.radius + EPSILON * np.abs(missed)
    reach = residual + 2 * np.max(residual / scale) * (defect @ scale)
    return Estimate.of(step, exact=miss.is_exact, error=np.abs(inverse) @ reach)


def _exactly(matrix: Array, miss: Array, step: Array, weighted: Array) -> Estimate | None:
    """What the step leaves goes to the best conditioned columns. Rows may be dependent."""
    from flint import fmpq_mat

    order = linalg.qr(weighted, mode="r", pivoting=True)[1]
    for columns in (order[: len(miss)], order[: 2 * len(miss) + 16]):
        system = np.column_stack([matrix[:, columns], -miss - matrix @ step])
        echelon, rank = fmpq_mat(system.tolist()).rref()
        lines = echelon.tolist()[:rank]
        leading = [next(k for k, entry in enumerate(line) if entry) for line in lines]
        if len(columns) not in leading:
            step[columns[leading]] += np.array([line[-1] for line in lines], object)
            return Estimate(step)
    return None
