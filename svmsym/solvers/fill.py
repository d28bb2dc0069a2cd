"""How a sparse Cholesky factor fills in. Importing this module imports numba."""

from __future__ import annotations

import numpy as np

from svmsym.ground.compiling import compiled
from svmsym.ground.types import Array


@compiled
def column_counts(starts: Array, columns: Array) -> Array:
    """Of the factor of a lower triangle in CSR. A row's entries lie on paths up the tree."""
    size = len(starts) - 1
    parent, seen, counts = np.full(size, -1), np.full(size, -1), np.ones(size)
    for row in range(size):
        seen[row] = row
        for column in columns[starts[row] : starts[row + 1]]:
            while seen[column] != row:
                if parent[column] < 0:
                    parent[column] = row
                seen[column] = row
                counts[column] += 1
                column = parent[column]
    return counts
