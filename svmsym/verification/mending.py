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
from svmsym.ground.threads import threads_for
from svmsym.ground.types import Array
from svmsym.verification.equalities import Equations, System
from svmsym.verification.estimates import Estimate, joined, magnitude, plus
from svmsym.verification.sparse_mending import are_dependent, sparse_move, sparse_step

_MOST_STEPS = 12  # towards the equalities, from inside the signs
_MOST_EXACT_ROWS = 400  # coupled equations that are solved in fractions
_FEW_ROWS = 200  # that are quickly solved together
_FEW_USES = 8  # of each multiplier, in equations that are solved as sparse
_MOST_WORK = 2e10  # operations in factorising them
_WIDE_MARGIN = 1e3  # how far a key outweighs, and a push outreaches, what it must absorb


def mending(system: System, spare: Any = 0.0, patient: bool = False) -> dict[str, Estimate] | None:
    """Each unknown's move, or None if none is found. Those at 0 rise only if they have to.

    Where rows depend on each other, each may be left to miss by `spare`. Where some
    unknowns are tiny on purpose, being `patient` takes several steps before any is made to rise.
    """
    equations, values = system.equations, np.abs(system.values)
    if equations.miss.is_zero.all():
        return {}
    move = _inside(system, np.zeros(len(values)), np.inf, _MOST_STEPS if patient else 1, spare)
    if move is None:
        # A multiplier's scale is the least, over its rows, of the mean multiplier in that row.
        rows, columns, slopes = equations.rows, equations.columns, magnitude(equations.slopes.value)
        miss = magnitude(equations.miss.value) + _WIDE_MARGIN * equations.miss.radius
        mass = miss + np.bincount(rows, slopes * values[columns], len(miss))
        scale = np.full(len(values), np.inf)
        np.fmin.at(scale, columns, (mass / np.bincount(rows, slopes, len(miss)))[rows])
        share = np.max(miss / mass, where=mass > 0, initial=EPSILON)
        push = np.where(np.isfinite(scale), min(share, 1 / _WIDE_MARGIN) * scale, 0)
        start, cap = np.maximum(push - values, 0), _WIDE_MARGIN * push
        # Among many rows, raising them all would add up. The few with no room may be enough.
        room = np.bincount(rows, slopes * (values * system.signed)[columns], len(miss))
        is_needed = np.bincount(columns, (room < _WIDE_MARGIN * miss)[rows], len(values)) > 0
        if len(miss) > _FEW_ROWS and 0 < is_needed.sum() < len(values):
            move = _inside(system, start * is_needed, cap, 2, spare)
        move = move or _inside(system, start, cap, _MOST_STEPS, spare)
    return None if move is None else {name: move[span] for name, span in system.spans.items()}


def is_counting(slopes: Estimate) -> Array:
    """Where they are exactly small whole numbers."""
    nearest = np.minimum(magnitude(slopes.value), 9).astype(int)
    return (np.abs(slopes.value) == nearest) & (plus(0, slopes.error) == 0)


def _inside(system: System, start: Array, cap: Any, steps: int, spare: Any) -> Estimate | None:
    """Affine scaling: each multiplier moves in proportion to its distance from 0, up to the cap."""
    equations, signed = system.equations, system.signed
    families = [rows for rows in system.families if rows.stop > rows.start]
    families.sort(key=lambda rows: rows.stop - rows.start)
    for _ in range(steps):
        room = np.abs(system.values) + start
        shift = equations.miss.holding(start) if start.any() else None
        moved = equations.after(shift[equations.columns]) if shift else equations
        move = _solved(
            moved.chosen(room[moved.columns] > 0), families, room, np.minimum(room, cap), spare
        )
        if move is None:
            return None
        fall, total = (-move).upper, shift + move if shift else move
        near = (signed & (fall > room / 2)).nonzero()[0]
        if (total.holding(system.values[near]) + total[near]).is_nonnegative.all():
            return total
        start = start + 0.9 * move.value.astype(float) / np.max(fall[near] / room[near])
    return None


def _solved(
    equations: Equations, families: list[slice], room: Array, freedom: Array, spare: Any
) -> Estimate | None:
    """In the last family, a row is left to its key, and the other rows do without that multiplier.

    So α + μ = C goes to the greater of α and μ, and few equations remain to be solved together.
    """
    if not families or families[-1].stop - families[-1].start == 1:
        return _together(equations, freedom, spare)
    keys = _keys(equations, families[-1], room)
    if families[-1].stop - families[-1].start - len(keys) > _FEW_ROWS:
        equations = equations.merged(len(room))  # a key may be hidden by being in its row twice
        keys = _keys(equations, families[-1], room)
    rows, columns, slopes, miss = equations
    key_of_row, key_of_column = np.full(len(miss.value), -1), np.full(len(room), -1)
    key_of_row[rows[keys]] = key_of_column[columns[keys]] = np.arange(len(keys))
    in_keyed_row, on_key = key_of_row[rows] >= 0, key_of_column[columns] >= 0

    # key = base + Σ rate·δ, over the rest of its row.
    inverse = -slopes[keys].reciprocal()
    rest = (in_keyed_row & ~on_key).nonzero()[0]
    rest = rest[rows[rest].argsort(kind="stable")]
    owner = key_of_row[rows[rest]]
    base, rates = miss[rows[keys]] * inverse, slopes[rest] * inverse[owner]

    plain, linked = (equations.chosen(~in_keyed_row & where) for where in (~on_key, on_key))
    through = key_of_column[linked.columns]
    counts = np.bincount(owner, minlength=len(keys))
    outer = np.arange(len(through)).repeat(counts[through])
    inner = np.arange(len(outer)) + (counts.cumsum()[through] - counts[through].cumsum())[outer]
    reduced = Equations(
        np.concatenate([plain.rows, linked.rows[outer]]),
        np.concatenate([plain.columns, columns[rest[inner]]]),
        joined([plain.slopes, linked.slopes[outer] * rates[inner]]),
        linked.after(base[through]).miss.mapped(lambda array: np.where(key_of_row < 0, array, 0)),
    )
    move = _solved(reduced, families[:-1], room, freedom, spare)
    if move is None:
        return None
    followed = base + (rates * move[columns[rest]]).scattered(owner, len(keys))
    return move + followed.scattered(columns[keys], len(room))


def _keys(equations: Equations, family: slice, room: Array) -> Array:
    """Each row's entry, if it has one, with a large multiplier that is in no other of the rows."""
    entries = ((family.start <= equations.rows) & (equations.rows < family.stop)).nonzero()[0]
    rows, columns = equations.rows[entries] - family.start, equations.columns[entries]
    worth = magnitude(equations.slopes.value[entries]) * room[columns]
    private = worth * (np.bincount(columns)[columns] == 1)
    best, most, key = np.zeros((3, family.stop - family.start))
    np.maximum.at(best, rows, private)
    np.maximum.at(most, rows, worth)
    able = (private == best[rows]) & (_WIDE_MARGIN * private > most[rows])
    key[rows[able]] = 1 + entries[able]
    return key[key > 0].astype(int) - 1


def _together(equations: Equations, freedom: Array, spare: Any) -> Estimate | None:
    """The least move, measured in units of each multiplier's freedom."""
    exact, width = equations.miss.is_exact, len(freedom)
    equations = equations.chosen(freedom[equations.columns] > 0)
    (rows, row_of), (columns, column_of) = _distinct(equations.rows), _distinct(equations.columns)
    settled = equations.miss.is_zero
    if has_spare := np.count_nonzero(spare):
        settled = settled | (abs(equations.miss).upper < spare)
    if np.count_nonzero(~settled) > np.count_nonzero(~settled[rows]):
        return None
    if settled.all():
        return equations.miss.holding(np.zeros(width))
    shape, miss = (len(rows), len(columns)), equations.miss[rows]
    is_thin = len(rows) > _FEW_ROWS and np.bincount(column_of).max() <= _FEW_USES
    is_wide = len(columns) > max(4 * len(rows), 100_000 / len(rows))
    if (is_thin or is_wide) and not exact:
        own = equations._replace(rows=row_of, miss=miss)
        if has_spare:
            move = sparse_step(own, freedom)
            if move and _leaves(equations, move[equations.columns], spare):
                return move
        elif is_thin and (move := sparse_move(own, freedom)):
            return move
    if len(rows) ** 2 * len(columns) > _MOST_WORK:
        return None
    is_whole = is_wide and not (exact or has_spare) and is_counting(equations.slopes).all()
    if is_whole and are_dependent(equations._replace(rows=row_of)):
        return None  # no ball round a step would be found
    require_memory(100 * len(rows) * len(columns), "checking the dual's equalities")
    matrix = equations.slopes.scattered(row_of * shape[1] + column_of, *shape)
    rounded = matrix.value.astype(float)
    scale = np.abs(rounded) @ freedom[columns]
    scale[scale == 0] = 1
    weighted = rounded * freedom[columns] / scale[:, None]
    if not np.isfinite(weighted).all():
        return None
    inverse = freedom[columns, None] * _pseudoinverse(weighted) / scale
    step = -inverse @ miss.value.astype(float)
    if not np.isfinite(step).all():
        return None
    if has_spare:
        is_enough = _leaves(equations, miss.holding(step[column_of]), spare)
        return miss.holding(step).scattered(columns, width) if is_enough else None
    if exact and _is_affordable(matrix) and not (matrix.radius.any() or miss.radius.any()):
        move = _exactly(matrix.value, miss.value, miss.holding(step).value, weighted)
    else:
        move = _enclosed(matrix, miss, step, inverse, scale)
    return move and move.scattered(columns, width)


def _leaves(equations: Equations, moves: Estimate, spare: Any) -> bool:
    return bool(np.all(abs(equations.after(moves).miss).upper <= spare))


def _distinct(places: Array) -> tuple[Array, Array]:
    """Those that occur, and where each is among them."""
    occurs = np.bincount(places) > 0
    return occurs.nonzero()[0], (occurs.cumsum() - 1)[places]


def _pseudoinverse(matrix: Array) -> Array:
    """Its rows have absolute sums of 1 or 0."""
    if len(matrix) == 1:
        return matrix.T / (matrix[0] @ matrix[0] or 1)
    with threads_for(matrix.size**0.5):
        if 30 < len(matrix) <= matrix.shape[1]:  # far quicker, where rows are clearly independent
            gram = matrix @ matrix.T
            root, failed = linalg.lapack.dpotrf(gram)
            if not failed and linalg.lapack.dpocon(root, np.abs(gram).sum(axis=0).max())[0] > 1e-9:
                return linalg.lapack.dpotrs(root, matrix)[0].T
        return np.linalg.pinv(matrix, rtol=1e-14)


def _is_affordable(matrix: Estimate) -> bool:
    """Whole numbers, as one-hot columns give, make short fractions."""
    counting = is_counting(matrix).all(axis=1)
    return bool(np.where(counting, 1 / 4, 1).sum() <= _MOST_EXACT_ROWS)


def _enclosed(
    matrix: Estimate, miss: Estimate, step: Array, inverse: Array, scale: Array
) -> Estimate | None:
    """If A·R is within ½ of the identity, some step + R·y is exact, with y near the residual."""
    rounded = matrix.value.astype(float)
    doubt = matrix.radius + (len(step) + 2) * EPSILON * np.abs(rounded)
    defect = np.abs(np.eye(len(scale)) - rounded @ inverse) + doubt @ np.abs(inverse)
    if not (defect @ scale <= scale / 2).all():
        return None
    missed = miss.value.astype(float)
    residual = np.abs(missed + rounded @ step) + doubt @ np.abs(step)
    residual += miss.radius + EPSILON * np.abs(missed)
    reach = residual + 2 * (residual / scale).max() * (defect @ scale)
    return miss.holding(step, np.abs(inverse) @ reach)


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
