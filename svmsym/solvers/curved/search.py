"""Points that may be optimal, one after another, for as long as the caller wants a better one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any

import numpy as np

from svmsym.ground.threads import one_blas_thread
from svmsym.solvers.curved.interior import Iterate, Style, iterates, plain_point
from svmsym.solvers.curved.newton import Newton
from svmsym.solvers.curved.polish import at_rest, polished, with_exact_slopes
from svmsym.solvers.curved.program import Point, Program
from svmsym.solvers.curved.verdicts import require_optimum
from svmsym.solvers.monitor import Monitor

_STYLES = Style(1, 0), Style(1e3, 0.2), Style(1e-2, 0.5)
_ROUNDS = 3  # of proposals in one run, each at a far smaller gap
_NO_DIGITS = 1e-3  # a gap that stays above this suggests an optimum of 0
_ROOMY = 0.03
_DUST = 1e-17  # of the first error, at which the optimum may be 0


class Search:
    """Iterating raises NoOptimum where that is established, and OutOfTime."""

    def __init__(self, program: Program, monitor: Monitor) -> None:
        self.program, self._monitor = program, monitor
        self._newton = Newton(program, faintest=1e-20)
        self._is_examined = False
        self.best: Iterate | None = None
        self.start: Point | None = None  # tried first, and then one for a like programme to try

    def __iter__(self) -> Iterator[Point]:
        if self.start is not None:
            for found in islice(self._converged(_STYLES[0], self.start), 1):
                if not _is_running_away(found):
                    yield from self._proposals(found)
        yield from self._points()
        # With next to no ridge, a variable can drift far along a direction that nothing holds.
        self._newton = Newton(self.program, faintest=1.0)
        yield from self._points()

    def _points(self) -> Iterator[Point]:
        rounds = 0
        for style in _STYLES:
            for found in self._converged(style):
                if _is_running_away(found):
                    self._require_optimum()
                yield from self._proposals(found)
                self._require_optimum()
                rounds += found.gap <= _NO_DIGITS or style is not _STYLES[0]
            self._require_optimum()
            if rounds >= _ROUNDS or not self.program.pairs:  # another start would end the same way
                return

    def _proposals(self, found: Iterate) -> Iterator[Point]:
        program = self.program
        for roomy in (False, True)[: 1 + bool(program.pairs)]:
            if point := polished(self._newton, found, self._monitor, roomy):
                yield with_exact_slopes(program, point)
        yield found.local.point
        if found.gap > _NO_DIGITS:
            yield from at_rest(program, found.local.point)

    def _require_optimum(self) -> None:
        if not self._is_examined:
            self._is_examined = True
            require_optimum(self.program, self._monitor)

    def so_far(self) -> Point:
        return self.best.local.point if self.best else plain_point(self.program)

    def _converged(self, style: Style, start: Point | None = None) -> Iterator[Iterate]:
        wanted, dust, rounds = min(self._monitor.target, 1e-4) / 10, None, 0
        best = proposed = None
        for found in iterates(self._newton, style, start):
            # Nearer to its bounds than this, a point cannot follow them as they move.
            if found.gap > _ROOMY or not self.program.pairs:
                self.start = found.local.point
            best = min(best or found, found, key=_rank)
            self.best = min(self.best or found, found, key=_rank)
            self._monitor.tell(found.gap)
            self._monitor.check()
            dust = _DUST * found.error if dust is None else dust
            if max(found.gap, found.violation) <= wanted or (
                found.error <= dust and found.gap > _NO_DIGITS
            ):
                yield (proposed := found)
                if found.gap > _NO_DIGITS:
                    dust = min(dust, found.error) * 1e-12
                else:
                    wanted = min(wanted, found.gap) / 30
                if (rounds := rounds + 1) == _ROUNDS + 1:
                    return
        if best is not None and best is not proposed and _rank(best)[0] < 1e-4:
            yield best


def blas_threads_for(program: Program) -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a pool, and the two fight unless the calls are long."""
    is_long = program.matrix.nnz > 1500 * max(program.matrix.shape) / 8
    return nullcontext() if is_long else one_blas_thread()


def _is_running_away(found: Iterate) -> bool:
    """Whether some term of the objective still takes long strides, though the gap has closed."""
    z, change = found.local.point.z, np.abs(found.aim.z)
    for terms, weights in found.local.program.curved:
        own = terms.columns[:, weights[[0]].toarray()[0, terms.owner] > 0]
        if not terms.is_quadratic and np.any(change[own] > 0.1 + 0.001 * np.abs(z[own])):
            return True
    return False


def _rank(found: Iterate) -> tuple[float, float]:
    return min(max(found.gap, found.violation), 0.1), found.error
