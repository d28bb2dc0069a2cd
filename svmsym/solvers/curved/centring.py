"""Centring columns that are far from 0, where a free offset can make up for it.

With b′ = b + m·z, the column of z loses m times that of b, and every row keeps its value.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array

_FAR = 2**10  # times a column's spread; nearer than that, few digits are lost
_MOST_OFFSETS = 16


class Move(NamedTuple):
    """The new offset is the old one plus means·z[columns]."""

    offset: int
    columns: Array
    means: Array


def centred(
    matrix: sparse.csr_array, free: Array, plain: Array
) -> tuple[sparse.csr_array, list[Move]]:
    """`plain` marks the columns of variables, and `free` those that enter only this matrix."""
    counts, moves = np.bincount(matrix.indices, minlength=matrix.shape[1]), []
    longest = counts[plain].max(initial=0)
    busy = np.flatnonzero(free & (counts > max(1, longest // _MOST_OFFSETS)))
    for offset in busy[np.argsort(-counts[busy])][:_MOST_OFFSETS]:
        entries = np.flatnonzero(matrix.indices == offset)
        signs = matrix.data[entries]
        if not len(signs) or np.ptp(np.abs(signs)):
            continue
        rows = np.searchsorted(matrix.indptr, entries, "right") - 1
        part = matrix[rows]
        is_full = np.bincount(part.indices, minlength=len(counts)) == len(rows)
        columns = np.flatnonzero(plain & is_full)
        ratios = part[:, columns].toarray() / signs[:, None]
        spread, means = np.ptp(ratios, axis=0), ratios[0]
        if (far := (spread > 0) & (np.abs(means) > _FAR * spread)).any():
            moves.append(move := Move(offset, columns[far], means[far]))
            places = np.repeat(rows, far.sum()), np.tile(move.columns, len(rows))
            taken = sparse.csr_array((np.outer(signs, move.means).ravel(), places), matrix.shape)
            matrix = sparse.csr_array(matrix - taken)
    return matrix, moves


def moved_back(z: Array, moves: list[Move]) -> Array:
    """z is overwritten."""
    for offset, columns, means in reversed(moves):
        z[offset] -= means @ z[columns]
    return z
