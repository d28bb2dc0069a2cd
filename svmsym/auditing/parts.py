"""A model in LIBSVM's layout, from a file or from scikit-learn, as one Fit for each problem."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmsym.auditing.fit import Fit, pair_coefficients, pairs
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Precomputed


@dataclass(frozen=True)
class Expansion:
    """`table` has a column for each support vector, and `classes` says whose each is.

    `vectors` is the model's own copy of them, where it has one. `place` spreads one coefficient a
    support vector over the training rows. In a pair, the earlier class is the positive one.
    """

    kind: str
    kernel: Kernel
    table: Array
    offsets: Array
    classes: Array
    vectors: Points | None
    place: Callable[[Array], Array]

    def whole(self, X: Points, y: Array | None, weights: Array) -> list[Fit]:
        rows = np.arange(X.shape[0])
        return [self._fit("", rows, X, y, weights, self.table[0], self.offsets[0])]

    def by_pairs(self, X: Points, numbers: Array, labels: Array, weights: Array) -> list[Fit]:
        fits = []
        for (i, j), offset in zip(pairs(len(labels)), self.offsets, strict=True):
            rows = np.flatnonzero((numbers == i) | (numbers == j))
            own = X if len(labels) == 2 else X[rows]
            if isinstance(self.kernel, Precomputed) and len(labels) > 2:
                own = own[:, rows]
            y = np.where(numbers[rows] == i, 1.0, -1.0)
            coefficients = pair_coefficients(self.table, self.classes, i, j)
            title = f"{labels[i]} against {labels[j]}"
            fits.append(self._fit(title, rows, own, y, weights[rows], coefficients, offset))
        return fits

    def _fit(
        self,
        title: str,
        rows: Array,
        X: Points,
        y: Array | None,
        weights: Array,
        coefficients: Array,
        offset: float,
    ) -> Fit:
        used = np.flatnonzero(coefficients)
        stored = None
        if self.vectors is not None and len(used):
            stored = self.vectors[used], coefficients[used]
        placed = self.place(coefficients)[rows]
        return Fit(
            title, self.kind, rows, X, y, weights, {}, float(offset), self.kernel, placed, stored
        )
