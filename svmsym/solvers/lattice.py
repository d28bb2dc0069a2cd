"""The float64 values near an optimum form a lattice. Its nearest point is not always the best.

Far from the origin, a unit in θ₀'s last place is a large error in g. Some thousands of units in θ
can cancel that error and barely turn θ. Finding them is a closest-vector problem.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import qr

from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.solvers.matrices import column_sizes
from svmsym.solvers.qp import QP

_MOST = 16  # values that move: those whose last place counts the most


class Lattice:
    """The moves of y and of the blocks' explicit vectors, and what they do to g on `rows`."""

    def __init__(self, qp: QP, explicit: list[Array | None], y: Array, rows: Array) -> None:
        found = [(np.spacing(np.abs(y)) * column_sizes(qp.equalities.T.tocsr()), -1)]
        for number, (block, theta) in enumerate(zip(qp.blocks, explicit, strict=True)):
            if theta is not None:
                units = np.spacing(np.abs(theta + block.origin))
                found.append((units * column_sizes(block.points), number))
        coarsest = [
            (sizes.flat[place], number, place)
            for sizes, number in found
            for place in np.argsort(-sizes, axis=None)[:_MOST]
        ]
        self.qp, self.rows, self.places = qp, rows, sorted(coarsest, reverse=True)[:_MOST]

    def closest(
        self, explicit: list[Array | None], y: Array, change: Array, width: float, budget: float
    ) -> tuple[list[Array | None], Array, float]:
        """Values that move g by `change` to within about `width`, and what turning θ costs."""
        explicit, y = [None if theta is None else theta.copy() for theta in explicit], y.copy()
        effects, curvatures, units, arrays = [], [], [], []
        for _, number, place in self.places:
            if number < 0:
                arrays.append(y)
                units.append(np.spacing(abs(y[place])))
                effects.append(dense(self.qp.equalities[[place]])[0])
                curvatures.append(0.0)
                continue
            block, theta = self.qp.blocks[number], explicit[number]
            assert theta is not None
            (k, j), count = divmod(place, theta.shape[1]), block.points.shape[0]
            arrays.append(theta)
            units.append(np.spacing(abs((theta + block.origin)[k, j])))
            effects.append(
                dense(block.points[:, [j]])[:, 0] @ block.mix[k * count : (k + 1) * count]
            )
            curvatures.append(1 / block.weight[k])
        turning = np.sqrt(np.array(curvatures) / budget)
        basis = np.vstack([np.transpose(effects)[self.rows] / width, np.diag(turning)]) * units
        moves = np.multiply(units, _closest_vector(basis, np.append(change / width, 0 * turning)))
        for array, (_, _, place), move in zip(arrays, self.places, moves, strict=True):
            array.flat[place] += move
        return explicit, y, float(moves**2 @ curvatures) / 2


def _closest_vector(basis: Array, target: Array) -> Array:
    """Whole numbers k with basis·k near the target: LLL reduction, then Babai's nearest planes."""
    from flint import fmpz_mat

    count = basis.shape[1]
    triangle = qr(np.column_stack([basis, target]), mode="r", check_finite=False)[0][:count]
    # The identity keeps the basis independent, and each move far below its value.
    scaled = np.vstack([triangle, np.eye(count, count + 1) / 2**44]) * 2.0**80
    if not np.isfinite(scaled).all():
        return np.zeros(count)
    whole = fmpz_mat([[int(entry) for entry in column] for column in scaled.T[:count]])
    reduced, transform = (np.array(m.tolist(), object).astype(float) for m in whole.lll(True))
    triangle = qr(np.column_stack([reduced.T, scaled[:, count]]), mode="r")[0]
    steps = np.zeros(count)
    for k in reversed(range(count)):
        steps[k] = np.round((triangle[k, count] - triangle[k, :count] @ steps) / triangle[k, k])
    return steps @ transform
