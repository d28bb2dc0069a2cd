"""The dual's constraints as bounds and equalities, and the way back to their prices.

Each constraint is a·u + c = 0 or a·u + c ≥ 0. A row with one multiplier is a bound. Any other
inequality becomes an equality with a slack variable of its own. A bound's price is the reduced
gradient there, over a. An equality's price is minus its multiplier y.

Two large families that bound the same a·u from either side may share one slack, with two bounds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.emission import Affine
from svmsym.numeric.tables import LARGE

_ROUNDING = 8 * EPSILON


class Rows(NamedTuple):
    price: str
    is_equality: bool
    affine: Affine


class _Bounds(NamedTuple):
    rows: Array
    columns: Array
    coefficients: Array
    limits: Array


def _with_slacks(families: list[tuple[Rows, Array]], width: int) -> sparse.csr_array:
    """These rows of each family, with −1 in a new column for each inequality, in one copy."""
    matrices = [
        f.affine.matrix if len(rows) == len(f.affine.shift) else f.affine.matrix[rows]
        for f, rows in families
    ]
    if len(families) == 1 and families[0][0].is_equality:
        return matrices[0]
    slacks = [not family.is_equality for family, _ in families]
    lengths = (np.diff(matrix.indptr) + own for matrix, own in zip(matrices, slacks, strict=True))
    starts = np.concatenate([[0], *lengths]).cumsum()
    short = np.int32 if width + 2 * starts[-1] < 2**31 else np.intp
    values, columns, top = np.empty(starts[-1]), np.empty(starts[-1], short), 0
    for matrix, has_slacks in zip(matrices, slacks, strict=True):
        own = starts[top : top + matrix.shape[0] + 1]
        old, span, top = np.ones(own[-1] - own[0], bool), slice(own[0], own[-1]), top + len(own) - 1
        if has_slacks:
            last, width = own[1:] - 1, width + len(own) - 1
            old[last - own[0]], values[last] = False, -1.0
            columns[last] = np.arange(width - len(last), width)
        values[span][old], columns[span][old] = matrix.data, matrix.indices
    return sparse.csr_array((values, columns, starts.astype(short)), shape=(top, width))


class FeasibleSet:
    """`conflict` names a constraint and an entry that no multipliers can meet, where one shows.

    A multiplier's entry is fixed at 0 unless it `exists`.
    """

    def __init__(self, families: Sequence[Rows], exists: Array, share: bool = False) -> None:
        self.families = sorted(families, key=lambda family: not family.is_equality)
        self.width = len(exists)
        self.conflict: tuple[str, int] | None = None
        self.lower, self.upper = np.where(exists, -np.inf, 0.0), np.where(exists, np.inf, 0.0)
        self._doubt = np.zeros(self.width)
        self._bounds: list[_Bounds] = []
        self._general: list[Array] = []
        for family in self.families:
            self._sort_rows(family)
        self._mirrors = self._find_mirrors() if share else {}
        self._assemble()

    def _sort_rows(self, family: Rows) -> None:
        affine, is_equality = family.affine, family.is_equality
        counts, shift, rows = affine.counts, affine.shift, (affine.counts == 1).nonzero()[0]
        columns, coefficients = (a[affine.starts[rows]] for a in (affine.columns, affine.values))
        coefficients = -coefficients if affine.is_opposite else coefficients
        limits = -shift[rows] / coefficients + 0.0
        self._bounds.append(_Bounds(rows, columns, coefficients, limits))
        self._general.append((counts > 1).nonzero()[0])
        # What the rounding of a shift's terms could explain is no conflict.
        doubt = _ROUNDING * affine.terms
        broken = (counts == 0) & ((np.abs(shift) if is_equality else -shift) > doubt)
        if len(rows):
            for ends, tighter, side in ((self.lower, np.maximum, 1), (self.upper, np.minimum, -1)):
                own = slice(None) if is_equality else side * coefficients > 0
                tighter.at(ends, columns[own], limits[own])
            np.maximum.at(self._doubt, columns, doubt[rows] / np.abs(coefficients))
            broken[rows] = (self.lower - self.upper > self._doubt)[columns]
        if self.conflict is None and broken.any():
            self.conflict = family.price, int(broken.argmax())

    def _find_mirrors(self) -> dict[str, str]:
        """For a family's price, that of the next one, if its rows are the opposites."""
        found: dict[str, str] = {}
        for k, (first, second) in enumerate(pairwise(self.families)):
            a, b = first.affine, second.affine
            is_mirror = b.is_opposite and b.values is a.values and len(a.values) > LARGE
            if is_mirror and (a.shift + b.shift >= 0).all():
                found[first.price], self._general[k + 1] = second.price, np.zeros(0, int)
        return found

    def _shared(self) -> Iterator[tuple[Rows, Array, slice]]:
        """Each family that has no rows of its own, with its entries and their slacks' places."""
        start = self.width
        for k, (family, general) in enumerate(zip(self.families, self._general, strict=True)):
            if family.price in self._mirrors:
                yield self.families[k + 1], general, slice(start, start + len(general))
            start += 0 if family.is_equality else len(general)

    def _assemble(self) -> None:
        self.upper = np.maximum(self.lower, self.upper)
        pairs = list(zip(self.families, self._general, strict=True))
        self.targets = np.concatenate(
            [np.zeros(0), *(0.0 - f.affine.shift[rows] for f, rows in pairs)]
        )
        matrix = _with_slacks([(f, rows) for f, rows in pairs if len(rows)], self.width)
        if count := matrix.shape[1] - self.width:
            self.lower = np.concatenate([self.lower, np.zeros(count)])
            self.upper = np.concatenate([self.upper, np.full(count, np.inf)])
        for family, rows, own in self._shared():
            first = len(self.targets) - len(self.upper)
            self.upper[own] = (
                family.affine.shift[rows] - self.targets[first + own.start : first + own.stop]
            )
        self.equalities = matrix

    def prices(self, y: Array, gradient: Array) -> dict[str, Array]:
        """Of several bounds on one multiplier, the first of the tightest takes the whole price."""
        found, unclaimed = {}, gradient.copy()
        row, slack = 0, self.width
        for family, bounds, general in zip(self.families, self._bounds, self._general, strict=True):
            price = np.zeros(len(family.affine.shift))
            if len(bounds.rows):
                self._claim(price, bounds, family.is_equality, unclaimed)
            if family.is_equality:
                price[general] = 0.0 - y[row : row + len(general)]
            else:
                price[general] = np.maximum(gradient[slack : slack + len(general)], 0)
                slack += len(general)
            row += len(general)
            found[family.price] = price
        for family, rows, own in self._shared():
            found[family.price][rows] = np.maximum(-gradient[own], 0)
        return found

    def _claim(self, price: Array, bounds: _Bounds, is_equality: bool, unclaimed: Array) -> None:
        rows, columns, coefficients, limits = bounds
        tightest = np.where(coefficients > 0, self.lower[columns], self.upper[columns])
        worth = unclaimed[columns] / coefficients
        is_tight = np.abs(limits - tightest) <= _ROUNDING * np.abs(tightest)
        claims = (is_equality | ((worth > 0) & is_tight)).nonzero()[0]
        if not (columns[1:] > columns[:-1]).all():
            claims = claims[np.unique(columns[claims], return_index=True)[1]]
        price[rows[claims]], unclaimed[columns[claims]] = worth[claims], 0

    def slacks(self, u: Array) -> dict[str, tuple[Array, Array]]:
        """For each inequality, the entries that have a slack variable, and its values in u."""
        found, start = {}, self.width
        for family, general in zip(self.families, self._general, strict=True):
            if len(general) and not family.is_equality:
                found[family.price] = general, u[start : start + len(general)]
                start += len(general)
        return found | {
            f.price: (rows, self.upper[own] - u[own]) for f, rows, own in self._shared()
        }

    def owner(self, row: int) -> tuple[str, int]:
        """The price and the entry that a row of the equalities came from."""
        for family, general in zip(self.families, self._general, strict=True):
            if row < len(general):
                return family.price, int(general[row])
            row -= len(general)
        raise IndexError(row)
