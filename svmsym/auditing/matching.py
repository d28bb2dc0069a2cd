"""Which training rows a LIBSVM file's support vectors are, given 8 digits and no row numbers.

Rows that the file cannot tell apart form a group. However a group's coefficients are shared among
its rows, the function is the same, so they are shared as an optimum would share them.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy import sparse

from svmsym.auditing.fit import not_its_data
from svmsym.ground.types import Array, Points

_LAST_DIGIT = 2e-7  # of a value: one unit in its eighth digit, or float32's rounding, and room


class Matching:
    """`classes` number the rows' and the vectors' classes, and are all 0 where there are none."""

    def __init__(
        self, X: Points, row_classes: Array, vectors: Points, vector_classes: Array
    ) -> None:
        X = sparse.csr_array(X, copy=True)
        X.eliminate_zeros()
        keys = _keys(X)
        self.count = X.shape[0]
        self.rows: dict[tuple[bytes, int], list[int]] = defaultdict(list)
        self.vectors: dict[tuple[bytes, int], list[int]] = defaultdict(list)
        for row, group in enumerate(zip(keys, row_classes.tolist(), strict=True)):
            self.rows[group].append(row)
        known = set(keys)
        for n, key in enumerate(_keys(vectors)):
            group = (key if key in known else keys[_nearby(X, vectors, n)], int(vector_classes[n]))
            self.vectors[group].append(n)
            if group not in self.rows:
                raise not_its_data(f"y gives its support vector {n + 1} another class")
            if len(self.vectors[group]) > len(self.rows[group]):
                raise not_its_data(f"it has more copies of its support vector {n + 1} than X has")
        self.exact = all(
            np.array_equal(_values(matrix, n), _values(X, self.rows[group][0]))
            for group in self.vectors
            for matrix, members in ((vectors, self.vectors[group]), (X, self.rows[group]))
            for n in members
        )

    def place(self, coefficients: Array, y: Array | None, weights: Array) -> Array:
        """A greater target takes the greater coefficient, and a greater weight the larger one."""
        placed = np.zeros(self.count)
        for group, members in self.vectors.items():
            rows = np.array(self.rows[group])
            shares = np.sort(np.append(coefficients[members], np.zeros(len(rows) - len(members))))
            if len(rows) > 1:
                by_weight = np.sign(shares.sum()) * weights[rows]
                rows = rows[np.lexsort([by_weight] if y is None else [by_weight, y[rows]])]
            placed[rows] = shares
        return placed


def _values(matrix: Points, row: int) -> Array:
    return np.asarray(matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]])


def _keys(matrix: Points) -> list[bytes]:
    """Each row as a model file would have it."""
    values, places = np.unique(matrix.data, return_inverse=True)
    rounded = np.array([float(f"{value:.8g}") for value in values.tolist()])[places]
    entries = np.column_stack([matrix.indices.astype(float), rounded])
    return [entries[start:end].tobytes() for start, end in pairwise(matrix.indptr.tolist())]


def _nearby(X: Points, vectors: Points, n: int) -> int:
    """The row that rounded the other way in a last digit."""
    wanted = vectors[[n]]
    rows = np.flatnonzero(np.diff(X.indptr) == wanted.nnz)
    for offset, (index, value) in enumerate(zip(wanted.indices, wanted.data, strict=True)):
        at = X.indptr[rows] + offset
        is_near = np.abs(X.data[at] - value) <= _LAST_DIGIT * abs(value)
        rows = rows[is_near & (X.indices[at] == index)]
    if not len(rows):
        raise not_its_data(
            f"its support vector {n + 1} is no row of X. If the data was scaled for training, "
            "pass the scaled data"
        )
    return int(rows[0])
