"""The problem that coordinate descent solves, whichever side of a QP it came from.

    minimise    ½ Σ weight∘(offset + Mᵀz)² + ½ diagonal·z² + linear·z + kink·|z| + constant
    subject to  offset + Mᵀz = 0 in the columns that have no weight,   lower ≤ z ≤ upper

Its v is weight∘(offset + Mᵀz), and then the equalities' multipliers.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers.qp import QP


@dataclass(frozen=True)
class Separable:
    matrix: sparse.csr_array
    weight: Array
    offset: Array
    diagonal: Array
    linear: Array
    kink: Array
    constant: float
    lower: Array
    upper: Array


def by_block(qp: QP, v: Array) -> tuple[list[Array | None], Array]:
    """An Answer's `explicit` and y, which lie end to end in v."""
    shapes = [(len(block.weight), block.points.shape[1]) for block in qp.blocks]
    *parts, y = np.split(v, np.cumsum([rows * columns for rows, columns in shapes], dtype=int))
    return list(map(np.reshape, parts, shapes)), y
