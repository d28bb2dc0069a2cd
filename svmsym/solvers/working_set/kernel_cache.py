"""Products with a kernel matrix that is never formed, and a bounded cache of its rows."""

from __future__ import annotations

import numpy as np

from svmsym.ground.memory import available_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Linear
from svmsym.kernels.tiling import TILE_COLUMNS, TILE_ROWS, Index, slices, threads
from svmsym.solvers.neighbours import KernelTable

_COLUMNS_A_JOB = 16 * TILE_COLUMNS
_ALWAYS_SPARE = 2**26


class KernelRows:
    """Rows of k(points, points), cut down to the columns in focus.

    Most rows are needed once, as their variable goes to a bound, and storing a row costs about as
    much as computing it. So only rows that the caller expects to need again are kept.
    """

    def __init__(self, kernel: Kernel, points: Points, budget: int) -> None:
        self.kernel, self.points, self._count = kernel, points, points.shape[0]
        self._tile = kernel._tiles_to_sum(points, points, None)
        budget = min(max(budget, 0), 8 * self._count**2)
        if budget > _ALWAYS_SPARE and (available := available_memory()) is not None:
            budget = min(budget, available // 2)
        self._entries = int(budget) // 8
        self._memory: Array | None = None
        self.columns = np.empty(0, int)
        self._slot = np.full(self._count, -1)  # of each point
        self._owner = np.empty(0, int)  # of each slot

    def focus(self, columns: Array) -> None:
        if not np.array_equal(columns, self.columns):
            self.columns = columns
            self._slot[:] = -1
            self._owner = np.full(min(self._entries // max(len(columns), 1), len(columns)), -1)

    def square(self, rows: Array) -> Array:
        """The principal submatrix."""
        result = np.empty((len(rows), len(rows)))
        tile = self.kernel._tiles_among(self.points, rows)

        def fill(band: slice) -> None:
            tile(band, slice(0, band.stop), result[band, : band.stop])
            result[: band.start, band] = result[band, : band.start].T

        with threads(result.size if self.kernel._thread_safe else 0) as spread:
            spread(fill, slices(len(rows), TILE_ROWS // 2)[::-1])
        return result

    def rectangle(self, rows: Array, columns: Array) -> Array:
        result = np.empty((len(rows), len(columns)))
        with threads(result.size if self.kernel._thread_safe else 0) as spread:
            bands = slices(len(rows), TILE_ROWS // 2)
            spread(lambda band: self._tile(rows[band], columns, result[band]), bands)
        return result

    def expand(self, weights: Array) -> Array:
        """weights @ K, from scratch."""
        return self.kernel.expand(self.points, self.points, weights)

    def combine(
        self, rows: Array, weights: Array, columns: Array, wanted: Array | None = None
    ) -> Array:
        """weights @ K[rows, columns].

        With `wanted`, a mask of the points whose rows are worth keeping, the cache is used, and
        `columns` must be those in focus.
        """
        if isinstance(self.kernel, Linear):
            return (self.points @ (self.points[rows].T @ weights.T)).T[:, columns]
        from svmsym.solvers.working_set.pair_steps import add_rows

        hit = np.zeros(len(rows), bool) if wanted is None else self._slot[rows] >= 0
        hit_slots, hit_weights = self._slot[rows[hit]], np.ascontiguousarray(weights[:, hit])
        rows, weights, slots = rows[~hit], weights[:, ~hit], np.empty(0, int)
        if wanted is not None:
            order = np.argsort(~wanted[rows], kind="stable")
            rows, weights = rows[order], weights[:, order]
            slots = self._claim(rows[wanted[rows]], wanted)
        store = self._store() if len(slots) or len(hit_slots) else np.empty((0, 0))
        result = np.zeros((len(weights), len(columns)))
        bands = slices(len(rows), _even_step(len(rows), TILE_ROWS))

        def add(job: slice) -> None:
            add_rows(result, store, hit_slots, hit_weights, job.start, job.stop)
            buffer = np.empty(TILE_ROWS * TILE_COLUMNS)
            for band in bands:
                height, kept = band.stop - band.start, slots[band]
                step = len(buffer) // height // 48 * 48  # whole blocks of BLAS's inner kernel
                for start in range(job.start, job.stop, step):
                    part = slice(start, min(start + step, job.stop))
                    which: Index = part if len(columns) == self._count else columns[part]
                    tile = buffer[: height * (part.stop - start)].reshape(height, -1)
                    self._tile(rows[band], which, tile)
                    result[:, part] += weights[:, band] @ tile
                    if len(kept):
                        store[kept, part] = tile[: len(kept)]

        work = (len(rows) + len(hit_slots) / 4) * len(columns)
        with threads(work if self.kernel._thread_safe else 0) as spread:
            spread(add, slices(len(columns), _even_step(len(columns), _COLUMNS_A_JOB, 2)))
        return result

    def _claim(self, rows: Array, wanted: Array) -> Array:
        """Slots for as many of these rows as fit. Wanted rows are never evicted, since a method
        that cycles through more rows than fit would then find none of them."""
        slots = np.flatnonzero((self._owner < 0) | ~wanted[self._owner])[: len(rows)]
        evicted = self._owner[slots]
        self._slot[evicted[evicted >= 0]] = -1
        self._owner[slots], self._slot[rows[: len(slots)]] = rows[: len(slots)], slots
        return slots

    def _store(self) -> Array:
        """The system supplies a page only once it is written, and low slots are used first."""
        if self._memory is None:
            self._memory = np.empty(self._entries)
        shape = len(self._owner), len(self.columns)
        return self._memory[: shape[0] * shape[1]].reshape(shape)


class SharedRows(KernelRows):
    """The same from a table that outlives the solve, which has the points as its `rows`."""

    def __init__(self, table: KernelTable, rows: Array, points: Points) -> None:
        self.kernel, self.points, self.table, self.rows = table.kernel, points, table.values, rows

    def focus(self, columns: Array) -> None:
        pass

    def square(self, rows: Array) -> Array:
        return self.rectangle(rows, rows)

    def rectangle(self, rows: Array, columns: Array) -> Array:
        return self.table[np.ix_(self.rows[rows], self.rows[columns])]

    def expand(self, weights: Array) -> Array:
        used = np.flatnonzero(weights.any(axis=0))
        return self.combine(used, weights[:, used], np.arange(len(self.rows)))

    def combine(
        self, rows: Array, weights: Array, columns: Array, wanted: Array | None = None
    ) -> Array:
        from svmsym.solvers.working_set.pair_steps import add_rows

        result, weights = np.zeros((len(weights), len(self.table))), np.ascontiguousarray(weights)
        add_rows(result, self.table, self.rows[rows], weights, 0, len(self.table))
        return result[:, self.rows[columns]]


def _even_step(count: int, most: int, multiple: int = 1) -> int:
    """The length of near-equal parts of at most `most`, a multiple of `multiple` in number."""
    parts = max(-(-count // (most * multiple)), 1) * multiple
    return max(-(-count // parts), 1)
