"""What inequalities on single variables add to a smooth problem: bounds, and kinks at 0."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array


class Corners:
    """Σ max(low·x, high·x) over lower ≤ x ≤ upper, from rows that say matrix·z + shift ≤ 0.

    A kink has a column of its own, with a positive cost, that two rows hold above a multiple of x.
    """

    @staticmethod
    def of(matrix: sparse.csr_array, shift: Array, costs: Array, free: Array) -> Corners | None:
        """None unless the rows are all of these two kinds. `free` lists the columns of x."""
        number = np.full(matrix.shape[1], -1)
        number[free] = np.arange(len(free))
        entries, count = matrix.tocoo(), matrix.shape[0]
        (variable, above), (rate, depth) = np.full((2, count), -1), np.zeros((2, count))
        of_x = number[entries.col] >= 0
        for own, places, values in ((of_x, variable, rate), (~of_x, above, depth)):
            if np.bincount(entries.row[own]).max(initial=0) > 1:
                return None
            places[entries.row[own]], values[entries.row[own]] = entries.col[own], entries.data[own]
        variable = np.where(variable < 0, -1, number[variable])
        bounds, rows = np.flatnonzero((above < 0) & (rate != 0)), np.flatnonzero(above >= 0)
        if shift[rows].any() or (depth[rows] >= 0).any() or (costs[above[rows]] <= 0).any():
            return None
        if (shift[(above < 0) & (rate == 0)] > 0).any() or {*np.bincount(above[rows])} - {0, 2}:
            return None
        slopes = np.zeros(count)
        slopes[rows] = costs[above[rows]] * rate[rows] / -depth[rows]
        pairs = rows[np.lexsort((slopes[rows], above[rows]))].reshape(-1, 2).T
        kinked = variable[pairs].max(axis=0)
        is_own = ((variable[pairs] == kinked) | (variable[pairs] < 0)).all()
        places = np.append(3 * kinked, 3 * variable[bounds] + 1 + (rate[bounds] > 0))
        if not is_own or (slopes[pairs[0]] == slopes[pairs[1]]).any():
            return None
        if len(np.unique(places)) < len(places):  # their prices would have to be shared out
            return None
        found = Corners(len(free), count)
        found._kinks = kinked, pairs, above[pairs[0]], costs[above[pairs]] / -depth[pairs]
        found._bounds, found._costs = (
            (variable[bounds], bounds, rate[bounds]),
            costs[above[pairs[0]]],
        )
        found.low[kinked], found.high[kinked] = slopes[pairs]
        for ends, own in (
            (found.lower, bounds[rate[bounds] < 0]),
            (found.upper, bounds[rate[bounds] > 0]),
        ):
            ends[variable[own]] = -shift[own] / rate[own] + 0.0
        return found if (found.lower <= found.upper).all() else None

    _kinks: tuple[Array, Array, Array, Array]  # x, the two rows, the column, the rows' most prices
    _bounds: tuple[Array, Array, Array]  # x, the row, and its coefficient
    _costs: Array

    def __init__(self, size: int, rows: int) -> None:
        self.low, self.high = np.zeros((2, size))
        self.lower, self.upper, self._rows = np.full(size, -np.inf), np.full(size, np.inf), rows

    def values(self, x: Array) -> Array:
        return np.maximum(self.low * x, self.high * x)

    def fill(self, z: Array, x: Array) -> None:
        """Put each kink's own column at its least."""
        kinked, _, columns, _ = self._kinks
        z[columns] = self.values(x)[kinked] / self._costs

    def prices(self, x: Array, gradient: Array) -> Array:
        """Those of the rows, that cancel as much of the smooth part's gradient as they can."""
        (kinked, pairs, _, most), (bounded, rows, rates) = self._kinks, self._bounds
        low, high = np.where(x > 0, self.high, self.low), np.where(x < 0, self.low, self.high)
        slope, found = np.clip(-gradient, low, high), np.zeros(self._rows)
        share = (slope - self.low)[kinked] / (self.high - self.low)[kinked]
        found[pairs] = most * [1 - share, share]
        is_met = x[bounded] == np.where(rates > 0, self.upper[bounded], self.lower[bounded])
        found[rows] = is_met * np.maximum((-gradient - slope)[bounded] / rates, 0)
        return found
