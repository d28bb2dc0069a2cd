"""Loops over a CSR matrix, compiled by numba. Importing this module imports numba."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers.compiling import compiled

Rows = tuple[Array, Array, Array]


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
def scaled_columns(matrix: Rows, factors: Array) -> tuple[Array, Array]:
    """The values times their columns' factors, and then each row's squared length."""
    starts, columns, values = matrix
    scaled, squares = np.empty(len(values)), np.empty(len(starts) - 1)
    for row in range(len(squares)):
        total = 0.0
        for a in range(starts[row], starts[row + 1]):
            scaled[a] = value = values[a] * factors[columns[a]]
            total += value * value
        squares[row] = total
    return scaled, squares


@compiled
def sweep(
    matrix: Rows, table: Array, z: Array, w: Array, y: Array, order: Array, most: float, seed: int
) -> float:
    """Minimise over each coordinate of `order` in turn, again and again, and give the work done.

    It stops after `most` work, or when the steps have shrunk twentyfold. A coordinate that is held
    harder than any other is pulled sits out the rest. `table` has a line for each coordinate.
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
            j = order[k]
            height, diagonal, linear = table[j, 0], table[j, 1], table[j, 2]
            kink, lower, upper = table[j, 3], table[j, 4], table[j, 5]
            slope = linear + diagonal * z[j]
            for a in range(starts[j], starts[j + 1]):
                slope += values[a] * w[columns[a]]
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
        if not longest > first / 400:
            break
    return work
