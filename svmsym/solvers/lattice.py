"""The float64 values near an optimum form a lattice. Its nearest point is not always the best.

Far from the origin, a unit in θ₀'s last place is a large error in g. Some thousands of units in θ
can cancel that error and barely turn θ. Finding them is a closest-vector problem.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.linalg import qr

from svmsym.ground.types import Array
from svmsym.solvers.matrices import column_sizes, exact_affine, power_of_two
from svmsym.solvers.qp import QP

_MOST_MOVED = 16  # values: those whose last place counts the most
_MOST_ENTRIES = 200_000  # that are summed exactly, at each of some twenty trials


def applies(qp: QP, rows: Array) -> bool:
    width = len(qp.targets) + sum(len(b.weight) * b.points.shape[1] for b in qp.blocks)
    return 0 < len(rows) * width <= _MOST_ENTRIES and not any(b.kernel for b in qp.blocks)


class Lattice:
    """g on `rows` is matrix·z + diagonal∘u + linear, where z holds each explicit vector, then y."""

    def __init__(self, qp: QP, rows: Array) -> None:
        self.qp, self.rows, columns, curvatures, origins = qp, rows, [], [], []
        for block in qp.blocks:
            (count, dimension), mix = block.points.shape, block.mix[:, rows]
            for k, weight in enumerate(block.weight):
                columns.append(sparse.csr_array(mix[k * count : (k + 1) * count].T @ block.points))
                curvatures.append(np.full(dimension, 1 / weight))
                origins.append(np.broadcast_to(block.origin, dimension))
        self.matrix = sparse.hstack([*columns, qp.equalities[:, rows].T], format="csr")
        self.curvature = np.concatenate([*curvatures, 0 * qp.targets])
        self.origin = np.concatenate([*origins, 0 * qp.targets])

    def gradient(self, u: Array, z: Array) -> Array:
        return exact_affine(self.matrix, z, (self.qp.linear + self.qp.diagonal * u)[self.rows])

    def closest(self, z: Array, change: Array, width: float, budget: float) -> Array:
        """Values that move g by `change`, to about `width`, and cost about `budget` in turning θ.

        g is left to itself where `change` is NaN.
        """
        units, aimed = np.spacing(np.abs(z + self.origin)), ~np.isnan(change)
        moved = np.argsort(-units * column_sizes(self.matrix))[:_MOST_MOVED]
        unit, turning = power_of_two(np.array(width)), np.sqrt(self.curvature[moved] / budget)
        basis = np.vstack([self.matrix[aimed][:, moved].toarray() / unit, np.diag(turning)])
        target, z = np.append(change[aimed] / unit, 0 * turning), z.copy()
        z[moved] += units[moved] * _closest_vector(basis * units[moved], target)
        return z


def _closest_vector(basis: Array, target: Array) -> Array:
    """Whole numbers k with basis·k near the target: LLL reduction, then Babai's nearest planes."""
    from flint import fmpz_mat

    count, both = basis.shape[1], np.column_stack([basis, target])
    if len(both) > 4 * count:  # fewer rows are quicker, though no longer exact
        both = qr(both, mode="r", check_finite=False)[0][:count]
    # The identity keeps the basis independent, and each move far below its value.
    both = np.vstack([both, np.eye(count, count + 1) / 2**48]) * 2.0**80
    if not np.abs(both).max() < 1e100:
        return np.zeros(count)
    whole = fmpz_mat([[int(entry) for entry in column] for column in both.T[:count]])
    reduced, transform = whole.lll(transform=True)
    both[:, :count] = np.array(reduced.tolist(), object).T
    triangle, steps = qr(both, mode="r")[0], np.zeros(count)
    for k in reversed(range(count)):
        steps[k] = np.round((triangle[k, count] - triangle[k, :count] @ steps) / triangle[k, k])
    return np.array((fmpz_mat([list(map(int, steps))]) * transform).entries(), object).astype(float)
