"""An independent subset of some vectors, by pivoted QR."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from svmsym.ground.types import Array
from svmsym.solvers.matrices import row_norms

DEPENDENT = 2e-14  # distance from a span, for a unit vector, that counts as none


class Span:
    """`chosen` numbers the subset's rows in `vectors`. It favours a large `preference`."""

    def __init__(self, vectors: Array, preference: Array | None = None) -> None:
        self.chosen = np.zeros(0, int)
        if not vectors.size:
            return
        count, dimension = vectors.shape
        preference = np.ones(count) if preference is None else preference
        weights, work = preference / row_norms(vectors), 64 * (count + 1)
        columns, order = (vectors * weights[:, None]).T, None
        if 100 < count <= dimension:  # without pivoting QR is far quicker, and often enough
            packed, self.tau, _, _ = lapack.dgeqrf(columns, work)
            if (np.abs(packed.diagonal()) > 1e-7 * preference).all():
                order = np.arange(count)
        if order is None:
            packed, order, self.tau, _, _ = lapack.dgeqp3(columns, work, True)
            order = order[:dimension] - 1
        small = np.abs(packed.diagonal()) <= DEPENDENT * np.sqrt(len(order)) * preference[order]
        rank = int(small.argmax()) if small.any() else len(small)
        self.chosen, self.packed = order[:rank], packed[:, :rank]
        self.weights = weights[self.chosen]

    def express(self, vector: Array) -> Array:
        """The coefficients of the chosen vectors' combination that is nearest to `vector`."""
        rank = len(self.chosen)
        if not rank:
            return np.zeros(0)
        rotated = lapack.dormqr("L", "T", self.packed, self.tau[:rank], vector[:, None], 64)[0]
        return lapack.dtrtrs(self.packed[:rank], rotated[:rank])[0][:, 0] * self.weights
