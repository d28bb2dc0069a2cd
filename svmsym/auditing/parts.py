"""A model in LIBSVM's layout, from a file or from scikit-learn, as one Fit for each problem."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmsym.auditing.fit import Fit
from svmsym.ground.labels import signs
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Precomputed
from svmsym.model.pairing import Pairing


@dataclass(frozen=True)
class SupportVectors:
    """`table` has a column for each, and `classes` says whose each is.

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

    def fits(self, X: Points, y: Pairing | Array | None, weights: Array) -> Iterator[Fit]:
        parts = zip(self._parts(X, y), self.offsets.tolist(), strict=True)
        for (title, rows, own, target, coefficients), offset in parts:
            used = np.flatnonzero(coefficients)
            has_copies = self.vectors is not None and len(used)
            stored = (self.vectors[used], coefficients[used]) if has_copies else None  # type: ignore[index]
            fit = Fit(title, self.kind, rows, own, target, weights[rows], {}, offset, self.kernel)
            yield replace(fit, coefficients=self.place(coefficients)[rows], stored=stored)

    def _parts(self, X: Points, y: Pairing | Array | None) -> Iterator[tuple[Any, ...]]:
        if not isinstance(y, Pairing):
            yield "", np.arange(X.shape[0]), X, y, self.table[0]
            return
        cells = Pairing(y.classes, self.classes).cells
        for (first, _), title, rows, cell in zip(y.pairs, y.titles, y.rows, cells, strict=True):
            own, coefficients = X, np.zeros(len(self.classes))
            if len(y.classes) > 2:
                own = X[rows][:, rows] if isinstance(self.kernel, Precomputed) else X[rows]
            coefficients[cell[1]] = self.table[cell]
            yield title, rows, own, signs(y.members[rows] == first), coefficients
