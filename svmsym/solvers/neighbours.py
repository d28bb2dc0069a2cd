"""What related solves share: the pairs of classes, the folds, and the values of a parameter.

All of it only saves time. The verifier reads none of it, and computes its own kernel values.
"""

from __future__ import annotations

import time
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import available_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel
from svmsym.kernels.tiling import TILE_ROWS, slices, threads

_LARGEST_TABLE = 2**29  # bytes: past this, few of a row's entries are ever read


class KernelTable:
    """k(points, points), which takes time and memory only once a solve asks for it."""

    def __init__(self, kernel: Kernel, points: Points) -> None:
        self.kernel, self.points = kernel, points
        self.values = np.empty((points.shape[0],) * 2)
        self._done = 0  # rows and columns

    @staticmethod
    def within(budget: float, kernel: Kernel, points: Points, among: int = 1) -> KernelTable | None:
        """None if so many would need over `budget` bytes, or a quarter of the free memory."""
        needed, available = 8 * among * points.shape[0] ** 2, available_memory()
        fits = needed <= min(budget, _LARGEST_TABLE, np.inf if available is None else available / 4)
        return KernelTable(kernel, points) if fits else None

    def fill(self, deadline: float | None) -> bool:
        """Whether it is complete in time. If not, the next call goes on from there."""
        count, values = len(self.values), self.values
        if self._done == count:
            return True
        tile = self.kernel._tiles(self.points, self.points, None)

        def mirrored(band: slice) -> None:
            buffer = np.empty(TILE_ROWS**2)
            for part in slices(band.stop, TILE_ROWS):
                out = buffer[: values[band, part].size].reshape(values[band, part].shape)
                tile(band, part, out)
                values[part, band], values[band, part] = out.T, out

        with threads(count**2 if self.kernel._thread_safe else 0) as spread:
            while bands := [b for b in slices(count, TILE_ROWS) if b.start >= self._done][:4]:
                if deadline is not None and time.monotonic() >= deadline:
                    return False
                spread(mirrored, bands[::-1])
                self._done = bands[-1].stop
        return True


@dataclass(frozen=True)
class Neighbours:
    """Hand the same one to each of several solves, in one thread.

    `solves` is about how many there will be. Solves with the same `place` have the same rows, and
    each starts from the last one's optimum. Their points are the `rows` of the `table`.
    """

    solves: int = 1
    table: KernelTable | None = None
    rows: Array | None = None
    place: Hashable = ()
    _optima: dict[Hashable, tuple[Array, Array, Array]] = field(default_factory=dict)
    points: dict[Hashable, Any] = field(default_factory=dict)  # where methods on the primal start

    def copy(self) -> Neighbours:
        """One that later solves leave as it is now."""
        return replace(self, _optima=dict(self._optima), points=dict(self.points))

    def part(self, name: Hashable, rows: Array, among: int = 1) -> Neighbours:
        """For the solves on these of the rows, which are one `among` so many such parts."""
        own = rows if self.rows is None else self.rows[rows]
        return replace(self, solves=self.solves * among, rows=own, place=(self.place, name))

    def rows_of(self, kernel: Kernel | None, points: Points) -> Array | None:
        """Where the table has these very points under this kernel, if it does."""
        if self.table is None or kernel != self.table.kernel:
            return None
        rows = np.arange(len(self.table.values)) if self.rows is None else self.rows
        own = self.table.points[rows]
        if own.shape != points.shape or sparse.issparse(own) != sparse.issparse(points):
            return None
        return None if (own != points).sum() else rows

    def remember(self, u: Array, lower: Array, upper: Array) -> None:
        self._optima[self.place] = u, lower, upper

    def start(self, lower: Array, upper: Array) -> Array | None:
        """The last optimum, with each variable at the same share of the way between its bounds."""
        u, low, high = self._optima.get(self.place, (np.empty(0),) * 3)
        if len(u) != len(lower):
            return None
        with np.errstate(all="ignore"):
            moved = lower + (u - low) / (high - low) * (upper - lower)
        moved = np.where(np.isfinite(moved), moved, u)
        moved = np.where((u == high) & np.isfinite(upper), upper, moved)
        return np.clip(moved, lower, upper)
