"""The dual's constraints as bounds and equalities, and the way back to their prices.

Each constraint is a·u + c = 0 or a·u + c ≥ 0. A row with one multiplier is a bound. Any other
inequality becomes an equality with a slack variable of its own. A bound's price is the reduced
gradient there, over a. An equality's price is minus its multiplier y.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.emission import Affine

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


class FeasibleSet:
    """`conflict` names a constraint and an entry that no multipliers can meet, where one shows.

    A multiplier's entry is fixed at 0 unless it `exists`.
    """

    def __init__(self, families: Sequence[Rows], exists: Array) -> None:
        self.families = sorted(families, key=lambda family: not family.is_equality)
        self.width = len(exists)
        self.conflict: tuple[str, int] | None = None
        self.lower, self.upper = np.where(exists, -np.inf, 0.0), np.where(exists, np.inf, 0.0)
        self._doubt = np.zeros(self.width)
        self._bounds: list[_Bounds] = []
        self._general: list[Array] = []
        for family in self.families:
            self._sort_rows(family)
        self._assemble()

    def _sort_rows(self, family: Rows) -> None:
        matrix, shift = family.affine.matrix, family.affine.shift
        counts = np.diff(matrix.indptr)
        rows = np.flatnonzero(counts == 1)
        columns, coefficients = (
            matrix.indices[matrix.indptr[rows]],
            matrix.data[matrix.indptr[rows]],
        )
        limits = -shift[rows] / coefficients + 0.0
        from_below, from_above = (
            family.is_equality | (coefficients > 0),
            family.is_equality | (coefficients < 0),
        )
        np.maximum.at(self.lower, columns[from_below], limits[from_below])
        np.minimum.at(self.upper, columns[from_above], limits[from_above])
        self._bounds.append(_Bounds(rows, columns, coefficients, limits))
        self._general.append(np.flatnonzero(counts > 1))
        # What the rounding of a shift's terms could explain is no conflict.
        doubt = _ROUNDING * family.affine.terms
        np.maximum.at(self._doubt, columns, doubt[rows] / np.abs(coefficients))
        broken = (counts == 0) & ((np.abs(shift) if family.is_equality else -shift) > doubt)
        broken[rows] = self.lower[columns] - self.upper[columns] > self._doubt[columns]
        if self.conflict is None and broken.any():
            self.conflict = family.price, int(broken.argmax())

    def _assemble(self) -> None:
        self.upper = np.maximum(self.lower, self.upper)
        pairs = list(zip(self.families, self._general, strict=True))
        self.targets = np.concatenate(
            [np.zeros(0), *(0.0 - f.affine.shift[rows] for f, rows in pairs)]
        )
        slack_rows = np.flatnonzero(
            np.concatenate([np.zeros(0), *(np.full(len(r), not f.is_equality) for f, r in pairs)])
        )
        parts = [
            f.affine.matrix if len(r) == len(f.affine.shift) else f.affine.matrix[r]
            for f, r in pairs
            if len(r)
        ]
        matrix = (
            parts[0]
            if len(parts) == 1
            else sparse.vstack(parts or [sparse.csr_array((0, self.width))], format="csr")
        )
        if count := len(slack_rows):
            slacks = sparse.csr_array(
                (-np.ones(count), (slack_rows, np.arange(count))), shape=(len(self.targets), count)
            )
            matrix = sparse.hstack([matrix, slacks], format="csr")
            self.lower = np.concatenate([self.lower, np.zeros(count)])
            self.upper = np.concatenate([self.upper, np.full(count, np.inf)])
        self.equalities = matrix

    def prices(self, y: Array, gradient: Array) -> dict[str, Array]:
        """Of several bounds on one multiplier, the first of the tightest takes the whole price."""
        found, unclaimed = {}, gradient.copy()
        row, slack = 0, self.width
        for family, bounds, general in zip(self.families, self._bounds, self._general, strict=True):
            price = np.zeros(len(family.affine.shift))
            tightest = np.where(
                bounds.coefficients > 0, self.lower[bounds.columns], self.upper[bounds.columns]
            )
            worth = unclaimed[bounds.columns] / bounds.coefficients
            claims = np.flatnonzero(
                family.is_equality
                | ((worth > 0) & (np.abs(bounds.limits - tightest) <= _ROUNDING * np.abs(tightest)))
            )
            claims = claims[np.unique(bounds.columns[claims], return_index=True)[1]]
            price[bounds.rows[claims]], unclaimed[bounds.columns[claims]] = worth[claims], 0
            if family.is_equality:
                price[general] = 0.0 - y[row : row + len(general)]
            else:
                price[general] = np.maximum(gradient[slack : slack + len(general)], 0)
                slack += len(general)
            row += len(general)
            found[family.price] = price
        return found

    def slacks(self, u: Array) -> dict[str, tuple[Array, Array]]:
        """For each inequality, the entries that have a slack variable, and its values in u."""
        found, start = {}, self.width
        for family, general in zip(self.families, self._general, strict=True):
            if len(general) and not family.is_equality:
                found[family.price] = general, u[start : start + len(general)]
                start += len(general)
        return found

    def owner(self, row: int) -> tuple[str, int]:
        """The price and the entry that a row of the equalities came from."""
        for family, general in zip(self.families, self._general, strict=True):
            if row < len(general):
                return family.price, int(general[row])
            row -= len(general)
        raise IndexError(row)
