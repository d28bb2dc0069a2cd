"""Loops over a CSR matrix, compiled by numba. Importing this module imports numba."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.compiling import compiled, prefetch
from svmsym.ground.types import Array

Rows = tuple[Array, Array, Array]

_AHEAD = np.uint64(128)  # entries of a row, after which the processor fetches the rest by itself


def rows_of(matrix: sparse.csr_array) -> Rows:
    """Its starts, columns and values. Unsigned indices spare numba a test for negative ones."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data


@compiled
def gram(matrix: Rows, width: int, rows: Array, weights: Array) -> Array:
    """Σ weight·row·rowᵀ over these rows."""
    starts, columns, values = matrix
    half = np.zeros((width, width))
    for k, row in enumerate(rows):
        for a in range(starts[row], starts[row + 1]):
            line, factor = half[columns[a]], weights[k] * values[a]
            line[columns[a]] -= factor * values[a] / 2
            for b in range(a, starts[row + 1]):
                line[columns[b]] += factor * values[b]
    return half + half.T


@compiled
def scale_columns(matrix: Rows, factors: Array, scaled: Array) -> Array:
    """Fill in the values times their columns' factors, and give each row's squared length."""
    starts, columns, values = matrix
    squares = np.empty(len(starts) - 1)
    for row in range(len(squares)):
        total = 0.0
        for a in range(starts[row], starts[row + 1]):
            scaled[a] = value = values[a] * factors[columns[a]]
            total += value * value
        squares[row] = total
    return squares


def side_by_side(blocks: list[tuple[sparse.csr_array, sparse.csr_array]]) -> sparse.csr_array:
    """For each (mix, points), the columns mixᵀ·diag(points, points, …), with no copy on the way."""
    parts, lengths, width = [], 0, 0
    for mix, points in blocks:
        copies, mix = mix.shape[0] // points.shape[0], mix.T.tocsr()
        sizes = np.append(0, np.diff(points.indptr)[mix.indices % points.shape[0]].cumsum())
        parts.append((rows_of(mix), rows_of(points), points.shape[1], width))
        lengths, width = lengths + np.diff(sizes[mix.indptr]), width + copies * points.shape[1]
    starts = np.append(0, np.cumsum(lengths))
    short = np.int32 if max(width, starts[-1]) < 2**31 else np.int64
    ends, columns, values = starts[:-1].copy(), np.zeros(starts[-1], short), np.zeros(starts[-1])
    for part in parts:
        _append_products(*part, np.full(width, -1), ends, columns, values)
    matrix = sparse.csr_array((values, columns, starts.astype(short)), (len(ends), width))
    if (ends < starts[1:]).any():  # points that shared a column left room over
        matrix.eliminate_zeros()
    return matrix


@compiled
def _append_products(
    mix: Rows,
    points: Rows,
    dimension: int,
    left: int,
    places: Array,
    ends: Array,
    columns: Array,
    values: Array,
) -> None:
    """Each row goes on from its `ends`. `places` has where each column was last written."""
    starts, coordinates, entries = points
    for row in range(len(ends)):
        first = end = ends[row]
        for a in range(mix[0][row], mix[0][row + 1]):
            copy, point = divmod(np.int64(mix[1][a]), len(starts) - 1)
            for b in range(starts[point], starts[point + 1]):
                column = left + copy * dimension + coordinates[b]
                if places[column] < first:
                    places[column], columns[end] = end, column
                    end += 1
                values[places[column]] += mix[2][a] * entries[b]
        ends[row] = end


@compiled
def _row_times(matrix: Rows, row: int, w: Array) -> float:
    """In four sums, so that no addition waits for the last."""
    starts, columns, values = matrix
    a, end, one = starts[row], starts[row + 1], np.uint64(1)
    first = second = third = fourth = 0.0
    while a + np.uint64(4) <= end:
        b, c, d = a + one, a + np.uint64(2), a + np.uint64(3)
        first += values[a] * w[columns[a]]
        second += values[b] * w[columns[b]]
        third += values[c] * w[columns[c]]
        fourth += values[d] * w[columns[d]]
        a = d + one
    for rest in range(a, end):
        first += values[rest] * w[columns[rest]]
    return (first + second) + (third + fourth)


@compiled
def times(matrix: Rows, w: Array) -> Array:
    found = np.empty(len(matrix[0]) - 1)
    for row in range(len(found)):
        found[row] = _row_times(matrix, row, w)
    return found


@compiled
def combination(matrix: Rows, weights: Array, width: int) -> Array:
    """Σ weight·row."""
    (starts, columns, values), found = matrix, np.zeros(width)
    for row, weight in enumerate(weights):
        for a in range(starts[row], starts[row + 1]):
            found[columns[a]] += weight * values[a]
    return found


@compiled
def sweep(
    matrix: Rows,
    table: Array,
    z: Array,
    w: Array,
    y: Array,
    order: Array,
    most: float,
    fall: float,
    seed: int,
    stride: float,
) -> float:
    """Minimise over each coordinate of `order` in turn, again and again, and give the work done.

    It stops after `most` work, or once steps are `fall` times shorter. A coordinate that is held
    harder than any other is pulled sits out the rest. `table` has a line for each coordinate.
    Each step is `stride` times as long as the best one.
    """
    starts, columns, values = matrix
    count, work, first, before = len(order), 0.0, 0.0, np.inf
    state, seen = np.uint64(seed), np.full(len(y), np.nan)
    while work < most:
        for k in range(count - 1, 0, -1):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = ((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
            order[k], order[other] = order[other], order[k]
        kept, longest = 0, 0.0
        for k in range(count):
            # In a random order, each row of a large matrix would be waited for.
            j, soon, later = order[k], order[min(k + 2, count - 1)], order[min(k + 6, count - 1)]
            prefetch(starts, later)
            prefetch(table, 6 * later)
            prefetch(table, 6 * later + 5)
            prefetch(z, later)
            for a in range(starts[soon], min(starts[soon + 1], starts[soon] + _AHEAD), 8):
                prefetch(values, a)
                prefetch(columns, a)
            height, diagonal, linear = table[j, 0] / stride, table[j, 1], table[j, 2]
            kink, lower, upper = table[j, 3], table[j, 4], table[j, 5]
            slope = linear + diagonal * z[j] + _row_times(matrix, j, w)
            work += 10 + starts[j + 1] - starts[j]
            aim = z[j] - slope / height
            shrunk = aim - min(max(aim, -kink / height), kink / height)
            new = min(max(shrunk, lower), upper)
            step = new - z[j]
            if step:
                z[j], longest = new, max(longest, step * step * height)
                for a in range(starts[j], starts[j + 1]):
                    w[columns[a]] += step * values[a]
            spare = (
                0.0 if step else abs(new - shrunk) + (new == 0) * max(kink / height - abs(aim), 0)
            )
            if not spare * spare * height > before:
                order[kept] = j
                kept += 1
        # Each equality's multiplier takes up its miss, unless nothing has answered the last time.
        for k in range(len(y)):
            at = len(w) - len(y) + k
            if w[at] != seen[k]:
                y[k], w[at] = w[at], 2 * w[at] - y[k]
                seen[k] = w[at]
        count, before, first, work = kept, longest, first or longest, work + len(y) + 100
        if not longest > first / fall**2:
            break
    return work
