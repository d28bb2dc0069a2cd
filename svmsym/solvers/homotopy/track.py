"""A walk's pieces, kept for later, and which of their ends are breakpoints.

Not every pivot is one. Between repeated rows, or at one end of an offset's interval, the basis
changes while the optimum carries straight on. Two optima have only optima on the line between them
just where each is complementary to the other. So a breakpoint is where a force presses an unknown
against a bound on one side, and the unknown is off that bound on the other.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers.homotopy.walk import IDLE, LOWER, MEMBER, NIL, UPPER, Piece, Walk

FREE = IDLE
_BOUNDS = np.array([[LOWER], [UPPER]])


class Turn(NamedTuple):
    """At s, each unknown in `changes` goes from one of LOWER, FREE and UPPER to another."""

    s: float
    changes: dict[int, tuple[int, int]]


class Stretch(NamedTuple):
    """`loose` says that the primal's optimum may not be unique, and `tied` the dual's."""

    start: float
    stop: float
    members: Array
    z: Array
    rate: Array
    moves: int
    blurred: bool
    loose: bool
    tied: bool


class Track:
    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self.turns: list[Turn] = []
        self._moves: list[tuple[int, int]] = []

    def follow(self, walk: Walk) -> Iterator[None]:
        """It yields after each piece. Whatever stops it, what it has kept is right."""
        self._resting, last = walk.resting, None
        is_u, held = walk.system.sense > 0, 0
        for piece in walk.pieces():
            side, nil = walk.side, piece.nil
            stuck = nil & (side == MEMBER)
            on = (side == _BOUNDS) & walk.movable
            room, pressed = (side != _BOUNDS) & ~stuck & walk.movable, on & ~nil
            state = _states(walk, piece, pressed, stuck)
            if last is not None and ((last[0] & pressed) | (last[1] & room)).any():
                changed = np.flatnonzero(state != last[2]).tolist()
                self.turns.append(Turn(piece.start, {i: (last[2][i], state[i]) for i in changed}))
            last, idle = (room, pressed, state), (nil & ~stuck).any(axis=0)
            loose, tied = np.where(is_u, (stuck.any(axis=0), idle), (idle, stuck.any(axis=0)))
            self._moves += piece.moves
            facts = len(self._moves), piece.blurred, bool(loose.any()), bool(tied.any())
            self.stretches.append(Stretch(*piece[:5], *facts))
            held += 24 * len(piece.members)
            if len(self.stretches) % 1024 == 0:
                require_memory(held / 4, f"a path of over {len(self.stretches):,} pieces")
            yield

    def stretch(self, a: float, b: float) -> Stretch:
        s = b / a if a > 0 else np.inf
        return self.stretches[max(bisect_right(self.stretches, s, key=lambda p: p.start) - 1, 0)]

    def point(self, a: float, b: float) -> tuple[Array, Array]:
        """z and the sides, for a times the first end and b times the second."""
        stretch, size = self.stretch(a, b), self._resting.shape[2]
        sides = dict(self._moves[: stretch.moves])
        side = np.array([sides[index] for index in range(size)], int)
        z = np.array([a, b]) @ self._resting[:, side, np.arange(size)]
        z[stretch.members] = a * stretch.z + (b - a * stretch.start) * stretch.rate
        return z, side


def _states(walk: Walk, piece: Piece, pressed: Array, stuck: Array) -> Array:
    """An unknown is on a bound if some optimum presses it there, whichever the basis shows."""
    pressed = pressed.copy()
    for bound, index in zip(*stuck.nonzero(), strict=True):
        _, rates, noise = walk.driven(bound, index)
        moved = piece.nil & (np.abs(rates) > NIL * noise)
        if not (moved[bound, index] or (rates[moved] < 0).any()):
            pressed |= moved & ~stuck & (walk.side != IDLE)
            pressed[bound, index] = True
    return FREE + (LOWER - FREE) * pressed[0] + (UPPER - FREE) * pressed[1]
