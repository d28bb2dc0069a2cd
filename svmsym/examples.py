"""Small data sets in the plane whose answers are known exactly. Each is a read-only (X, y)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["EIGHTEEN_POINTS", "TWENTY_POINTS", "XOR"]

_Points = Sequence[tuple[float, float]]


def _labelled(positive: _Points, negative: _Points) -> tuple[NDArray[np.float64], NDArray[np.int_]]:
    X = np.array([*positive, *negative], dtype=float)
    y = np.array([1] * len(positive) + [-1] * len(negative))
    X.flags.writeable = y.flags.writeable = False
    return X, y


# Separable, with three support vectors.
EIGHTEEN_POINTS = _labelled(
    [(-3, 3), (1, 5), (-5, 6), (-1, 8), (3, 7), (-2, 4.5), (-7, 4), (-4, 9), (2.5, 9)],
    [(-1, -2), (-3, -6), (4, -3), (1, -4.5), (3, -5), (6, 1), (4, -6), (6.5, -3.5), (-6, -6)],
)

# No line separates these.
TWENTY_POINTS = _labelled(
    [
        *[(0.5, -1.7), (-0.2, 0.3), (-2.8, 0.2), (-2.4, -0.3), (-1, 2.7)],
        *[(-1.5, 2), (-1.6, 0.9), (-3.8, -1), (-3.5, 1.2), (0.5, 1.2)],
    ],
    [
        *[(-3.4, 0.3), (2.5, 0.2), (-1.5, -2), (-1, -3), (0.7, -0.7)],
        *[(3, -2), (2.5, -3.2), (-0.7, -1.2), (0.1, -1.8), (1.5, -1.5)],
    ],
)

# The label is the sign of x₁x₂.
XOR = _labelled([(1, 1), (-1, -1)], [(1, -1), (-1, 1)])
