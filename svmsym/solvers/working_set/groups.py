"""The equalities of a QP, as the working-set method sees them.

Variables whose columns in the equalities are parallel form a group. They are rescaled to
v = scale·u, so that the columns are equal, and sorted by group. The equalities then hold only
each group's sum. A *lone* group has a row to itself, which fixes its sum. The sums of the other,
*linked*, groups can change together along *circuits*, the null vectors of least support. Any
feasible direction of descent is a sum of feasible pair steps and circuits, so those suffice.

At the optimum each group has a *level*, −columnᵀy: no variable that can rise has a gradient below
it, and none that can fall has a gradient above it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array

_MOST_LINKED = 256
_MOST_CIRCUITS = 500
_ZERO = 1e-11


@dataclass(frozen=True)
class Groups:
    order: Array  # v[i] = scale[i]·u[order[i]]
    scale: Array
    group: Array  # of each v, ascending
    lone: Array
    lone_rows: Array
    linked: Array
    linked_rows: Array
    columns: Array  # linked_rows × linked
    circuits: Array  # one a row, over `linked`, in both signs, with absolute sum 2

    @property
    def count(self) -> int:
        return len(self.lone) + len(self.linked)

    def starts(self, subset: Array) -> Array:
        """Where each group begins in an ascending subset of the variables, and the last ends."""
        return self.group[subset].searchsorted(np.arange(self.count + 1))

    @cached_property
    def ends(self) -> Array:
        """`starts`, among all the variables."""
        return self.starts(np.arange(len(self.group)))

    def sums(self, values: Array) -> Array:
        """Each group's sum, by NumPy's pairwise summation."""
        return np.add.reduceat(values, self.ends[:-1])

    def levels(self, most: Array, least: Array) -> Array:
        """Levels that some y gives, as near the middle of [most, least] as they can be.

        `most` is the largest gradient among a group's variables that can fall, and `least` the
        smallest among those that can rise.
        """
        levels = _middle(most, least)
        if not len(self.circuits):
            return levels
        crossed = (most > least)[self.linked]
        low, high = (np.where(crossed, levels[self.linked], x[self.linked]) for x in (most, least))
        excess = max(0.0, -_greatest(self.circuits, low, high).min() / 2)
        low, high = low - excess, high + excess
        for k in np.argsort(high - low, kind="stable"):  # each circuit z demands z·levels = 0
            through = self.circuits[self.circuits[:, k] > 0]
            through = through / through[:, [k]]
            through[:, k] = 0
            above = max(low[k], -_greatest(through, low, high).min(initial=np.inf))
            below = min(high[k], _greatest(-through, low, high).min(initial=np.inf))
            low[k] = high[k] = _middle(np.array(above), np.array(below))
        levels[self.linked] = low
        return levels


def find_groups(equalities: sparse.csr_array) -> Groups | None:
    """None where the columns point in too many directions for sparse steps to exist."""
    if equalities.shape[0] == 1 and equalities.shape[1] and (row := equalities.toarray()[0]).all():
        one, none, empty = np.zeros(1, int), np.zeros(0, int), np.zeros((0, 0))
        order = np.arange(len(row))
        return Groups(order, row.astype(float), 0 * order, one, one, none, none, empty, empty)
    matrix = sparse.csc_array(equalities, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    size, lengths = matrix.shape[1], np.diff(matrix.indptr)
    if not size or lengths.max() > _MOST_LINKED:
        return None
    scale = np.ones(size)
    scale[lengths > 0] = matrix.data[matrix.indptr[:-1][lengths > 0]]
    matrix.data /= np.repeat(scale, lengths)

    group = np.zeros(size, int)
    for place in range(lengths.max()):  # split the groups by their columns' next entry
        longer = np.flatnonzero(lengths > place)
        entries = matrix.indptr[longer] + place
        for key in (matrix.indices[entries], matrix.data[entries]):
            label = np.zeros(size, int)
            label[longer] = 1 + np.unique(key, return_inverse=True)[1]
            group = np.unique(group * (size + 1) + label, return_inverse=True)[1]

    columns = matrix[:, np.unique(group, return_index=True)[1]]
    sharing = np.bincount(columns.indices, minlength=matrix.shape[0])
    single = np.flatnonzero(np.diff(columns.indptr) == 1)
    lone = single[sharing[columns.indices[columns.indptr[single]]] == 1]
    lone_rows = columns.indices[columns.indptr[lone]]
    linked = np.setdiff1d(np.arange(columns.shape[1]), lone)
    linked_rows = np.setdiff1d(np.flatnonzero(sharing), lone_rows)
    if max(len(linked), len(linked_rows)) > _MOST_LINKED:
        return None
    small = columns[:, linked].tocsr()[linked_rows].toarray()
    circuits = _circuits(small)
    if circuits is None:
        return None
    order = np.argsort(group, kind="stable")
    return Groups(
        order, scale[order], group[order], lone, lone_rows, linked, linked_rows, small, circuits
    )


def _circuits(columns: Array) -> Array | None:
    """In a null space of dimension k, a circuit is what is left when k − 1 entries vanish."""
    count = columns.shape[1]
    basis = _null_space(columns / np.abs(columns).max(axis=1, keepdims=True, initial=0))
    dimension = basis.shape[1]
    if dimension and math.comb(count, dimension - 1) > 10 * _MOST_CIRCUITS:
        return None
    found = {}
    for zeros in combinations(range(count), dimension - 1) if dimension else ():
        line = _null_space(basis[list(zeros)])
        if line.shape[1] == 1:
            circuit = basis @ line[:, 0]
            circuit[np.abs(circuit) < _ZERO] = 0
            found[(circuit != 0).tobytes()] = 2 * circuit / np.abs(circuit).sum()
    circuits = np.array(list(found.values())).reshape(len(found), count)
    tidy = np.round(circuits * 2**10) / 2**10  # halves and the like then add up exactly
    circuits = np.where(np.abs(tidy - circuits) < 1e-14, tidy, circuits)
    terms = np.abs(columns) @ np.abs(circuits.T)
    if len(found) > _MOST_CIRCUITS or (np.abs(columns @ circuits.T) > 1e-13 * terms).any():
        return None  # too many, or columns so nearly dependent that the rank is in doubt
    return np.vstack([circuits, -circuits])


def _null_space(matrix: Array) -> Array:
    if not matrix.size:
        return np.eye(matrix.shape[1])
    _, values, vectors = np.linalg.svd(matrix)
    return vectors[(values > _ZERO).sum() :].T


def _greatest(rows: Array, low: Array, high: Array) -> Array:
    """The greatest value of each row·t over the box low ≤ t ≤ high."""
    return (rows * np.where(rows > 0, high, np.where(rows < 0, low, 0))).sum(axis=1)


def _middle(low: Array, high: Array) -> Array:
    """The midpoint, the finite end of a half-line, or 0."""
    first = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0))
    return (first + np.where(np.isfinite(high), high, first)) / 2
