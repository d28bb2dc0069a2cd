"""Keeps a solve's best point, reports its progress and enforces its deadline."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from svmsym.ground.types import Array
from svmsym.solvers.qp import Settings


class OutOfTime(Exception):
    """The deadline has passed."""


class Monitor:
    def __init__(self, settings: Settings) -> None:
        self.target = settings.target
        self._settings = settings
        self._part: tuple[Array, Array] | None = None
        self._best: tuple[Array, Array, tuple[Array, Array] | None] | None = None
        self._gap = self._reported = np.inf

    def silenced(self) -> Monitor:
        """With the same deadline, for a subproblem whose gap is not the solve's."""
        return Monitor(replace(self._settings, progress=None))

    def check(self) -> None:
        deadline = self._settings.deadline
        if deadline is not None and time.monotonic() >= deadline:
            raise OutOfTime

    def offer(self, u: Array, v: Array, gap: float) -> None:
        """Keep (u, v), which must not change afterwards, if it is the best so far."""
        if gap < self._gap:
            self._best, self._gap = (u, v, self._part), gap
        self.tell(gap)

    def tell(self, gap: float) -> None:
        if gap < self._reported and self._settings.progress:
            self._reported = gap
            self._settings.progress(gap)

    def overrule(self, u: Array, v: Array, gap: float) -> None:
        """Replace the best point, whose gap left out rows that turn out to matter."""
        self._best, self._gap = (u, v, self._part), gap

    @contextmanager
    def within(self, rows: Array, u: Array) -> Iterator[None]:
        """Take offers to be for the variables `rows`, with the others as in u."""
        self._part = rows, u
        try:
            yield
        finally:
            self._part = None

    def best(self) -> tuple[Array, Array] | None:
        if self._best is None:
            return None
        u, v, part = self._best
        if part is None:
            return u, v
        whole = part[1].copy()
        whole[part[0]] = u
        return whole, v
