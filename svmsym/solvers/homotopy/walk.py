"""Parametric principal pivoting (Cottle), along the problems start + s·target for s from 0 to ∞.

Each unknown has up to two slacks: a member's distances to its bounds, or another's force. On one
basis they are linear in s, and their rates are the slacks that the target itself would have. The
first to reach 0 changes its unknown's side. If that would leave the basis singular, the optimum is
not unique there: it slides, at the same s, until another slack reaches 0, and both change. That is
how the offset crosses its interval, and how a linear programme jumps to its next vertex.

Tied slacks get random values far below rounding, so that ties are broken and nothing cycles.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from svmsym.ground.precision import WIDE
from svmsym.ground.types import Array
from svmsym.solvers.homotopy.basis import Basis, Response
from svmsym.solvers.homotopy.system import End, System
from svmsym.solvers.matrices import chunks
from svmsym.solvers.monitor import Monitor

LOWER, IDLE, UPPER, MEMBER = range(4)  # an idle unknown rests at the point nearest 0, with F = 0
_TIE = 1e-100
NIL = 30  # a pivot or a slack under so many times its rounding is 0
_INSTANT = 1e-10  # of s
_ASTRAY = 1e4  # times its rounding: how far below 0 a slack may be found
_COARSE = 1e-4  # of the largest slack
_SIDES = np.array([[1.0], [-1.0]])


class Lost(ArithmeticError):
    """The walk has met a problem with no optimum, or rounding has misled it."""


class Piece(NamedTuple):
    """From s = `start` to `stop`, the members are at z + (s − start)·rate.

    `moves` has the changes of side since the last piece. `nil` marks the slacks that stay 0,
    and the piece is `blurred` if their rounding is not small beside the other slacks.
    """

    start: float
    stop: float
    members: Array
    z: Array
    rate: Array
    moves: list[tuple[int, int]]
    nil: Array
    blurred: bool


class Walk:
    """It starts from any z, and first walks to the optimum at the first of the two `ends`."""

    def __init__(self, system: System, ends: list[End], z: Array, monitor: Monitor) -> None:
        self.system, self.monitor = system, monitor
        self._random = np.random.default_rng(0)
        self.bounds = np.array([(end.lower, end.upper) for end in ends])
        lower, upper = self.bounds[0]
        self.resting = np.insert(self.bounds, IDLE, np.clip(0, *self.bounds.swapaxes(0, 1)), axis=1)
        self.resting = np.insert(self.resting, MEMBER, 0, axis=1)
        self.movable = (self.bounds[:, 0] < self.bounds[:, 1]).any(axis=0)
        self.z = np.clip(z, lower, upper)
        self.side = np.select([self.z == lower, self.z == upper], [LOWER, UPPER], IDLE)
        self.basis = Basis(system, np.flatnonzero(self.side == IDLE))
        self.side[self.basis.members] = MEMBER
        self._moves: list[tuple[int, int]] = []

        # The force of the unknowns at rest changes by one row a pivot, and must not drift.
        self._forces = np.array([[end.r for end in ends], [end.terms for end in ends]], WIDE)
        rest, force = self._at_rest(), np.zeros(system.size)
        used = np.flatnonzero(rest.any(axis=0) | (self.z != 0))
        for part in chunks(len(used), system.size):
            monitor.check()
            rows = system.rows(chosen := used[part])
            force += self.z[chosen] @ rows
            self._push(rest[:, chosen], chosen, rows)
        force = system.sense * (force + ends[0].r)
        closed = lower == upper
        for index in np.flatnonzero(closed & (force < 0)).tolist():
            self._change(index, UPPER)
        self._slack = self._slacks(np.where(self.side == MEMBER, self.z, system.sense * force), 0)
        self._slack[:, self.side == IDLE] = 0.0
        self._arrive()

    def _arrive(self) -> None:
        """z is optimal for some r, and the walk leads from that to the first end."""
        for _ in self._steps(0):
            pass
        values = self.basis.respond(*self._forces[:, :1].astype(float)).values[0]
        self.z = np.where(self.side == MEMBER, values, self._at_rest()[0])
        for side in (LOWER, UPPER):
            for index in np.flatnonzero(self.side == IDLE).tolist():
                if self.z[index] == self.bounds[0, side // UPPER, index]:
                    self._change(index, side)
        self._slack = self._slacks(values, 0)
        self._moves = list(enumerate(self.side))

    def pieces(self) -> Iterator[Piece]:
        """Those longer than rounding, in order. While one is yielded, the basis is its own."""
        vague = 0.0
        for s, step, stopper, (values, noise), rates in self._steps(1):
            members, first = self.basis.members, self._slacks(values[0], 0)
            here, doubt = first + s * np.where(rates < np.inf, rates, 0), noise[0] + s * noise[1]
            if (here < -_ASTRAY * doubt).any():
                raise Lost
            nil = (np.abs(first) <= NIL * noise[0]) & (np.abs(rates) <= NIL * noise[1])
            # An event's place is known to its slack's rounding over its rate.
            timed = step < np.inf and not nil[stopper]
            before, vague = vague, doubt[stopper[1]] / -rates[stopper] if timed else 0.0
            if step > _INSTANT * s + 1e20 * _TIE + before + vague:
                moves, self._moves = self._moves, []
                moving = (np.abs(values) > noise)[:, members].any(axis=0)
                z, rate = self.z[members] * moving, values[1, members] * moving
                along = here + min(step, s + 1) / 2 * np.where(rates < np.inf, rates, 0)
                blurred = nil.any() and self._is_blurred(along, doubt, nil)
                yield Piece(s, s + step, members.copy(), z, rate, moves, nil, blurred)

    def _is_blurred(self, slacks: Array, doubt: Array, nil: Array) -> bool:
        """Distances and forces have scales of their own."""
        for kind in (self.side == MEMBER, self.side != MEMBER):
            others = slacks[kind & ~nil & (slacks < np.inf)]
            coarsest = doubt[kind & nil.any(axis=0)].max(initial=0.0)
            if len(others) and NIL * coarsest > _COARSE * np.abs(others).max():
                return True
        return False

    def _steps(self, end: int) -> Iterator[tuple[float, float, tuple[int, int], Response, Array]]:
        """Before each step towards an end: s, the step, its slack, the response and the rates."""
        s, stalled = 0.0, 0
        slopes = np.where(np.isinf(self.bounds[end]), 0.0, self.bounds[end])
        while stalled <= 1000 + 20 * self.system.size:
            self.monitor.check()
            response = self.basis.respond(*self._forces[:, : end + 1].astype(float))
            values, noise = response.values[end], response.noise[end]
            rates = self._slacks(values, end)
            step, bound, index = self._first(rates, noise)
            yield s, step, (bound, index), response, rates
            if step == np.inf:
                return
            self._advance(step, rates, np.where(self.side == MEMBER, values, self._at_rest()[end]))
            s, stalled = s + step, (stalled + 1) * (step <= _INSTANT * s + 1e20 * _TIE)
            self._pivot(bound, index, self.bounds[0] + s * slopes)
        raise Lost

    def _at_rest(self) -> Array:
        return self.resting[:, self.side, np.arange(self.system.size)]

    def _push(self, amounts: Array, chosen: Array, rows: Array, sign: int = 1) -> None:
        """Add or remove the force of these unknowns at these values."""
        if amounts.any():
            wide, lengths = amounts.astype(WIDE), self.system.lengths
            self._forces[0] += sign * np.dot(wide, rows)
            reach = np.dot(abs(wide), lengths[chosen])[:, None] * lengths
            self._forces[1] += sign * (np.dot(abs(wide), abs(rows)) + reach)

    def _change(self, index: int, side: int) -> None:
        chosen, before = np.array([index]), self.side[index]
        rows = self.system.rows(chosen)
        self._push(self.resting[:, before, chosen], chosen, rows, -1)
        self._push(self.resting[:, side, chosen], chosen, rows)
        if before == MEMBER:
            self.basis.remove(index)
        elif side == MEMBER:
            self.basis.add(index, rows[0])
        self.side[index] = side
        self._moves.append((index, side))

    def _slacks(self, values: Array, end: int | None) -> Array:
        """A row for each bound, with ∞ where there is no slack. With no `end`, bounds are still."""
        side, bounds = self.side, self.bounds[end or 0]
        if end is None:
            bounds = np.where(np.isinf(bounds), bounds, 0.0)
        watched = self.movable & (side != np.array([[UPPER], [LOWER]]))
        forces = np.where(watched, self.system.sense * _SIDES * values, np.inf)
        return np.where(side == MEMBER, _SIDES * (values - bounds), forces)

    def _first(self, rates: Array, noise: Array) -> tuple[float, int, int]:
        """The longest step, with the bound and the unknown that stop it."""
        tied = self._slack <= 0
        self._slack[tied] = _TIE * (1 + self._random.random(np.count_nonzero(tied)))
        steps = np.where(rates < -noise, self._slack / -rates, np.inf)
        bound, index = divmod(int(steps.argmin()), self.system.size)
        return float(steps[bound, index]), bound, index

    def _advance(self, step: float, rates: Array, motion: Array) -> None:
        self._slack += step * np.where(rates < np.inf, rates, 0.0)
        self.z += step * motion

    def _place(self, index: int, side: int, box: Array) -> None:
        """Its new slacks are 0, but for a member's distances to its bounds."""
        if (held := side if side != MEMBER else self.side[index]) in (LOWER, UPPER):
            self.z[index] = box[held // UPPER, index]
        self._change(index, side)
        gaps = _SIDES[:, 0] * (self.z[index] - box[:, index])
        self._slack[:, index] = gaps if side == MEMBER else np.where([side, not side], np.inf, 0)

    def driven(self, bound: int, index: int) -> tuple[Array, Array, Array]:
        """The motion, the slacks' rates and their rounding, as one slack's complement grows.

        For a member that is its force, and for another its distance from the bound.
        """
        system, sign, is_member = self.system, _SIDES[bound, 0], self.side == MEMBER
        if is_member[index]:
            force = np.zeros((1, system.size))
            force[0, index] = -sign * system.sense[index]
            terms = np.abs(force)
        else:
            force = sign * system.rows(np.array([index]))
            terms = np.abs(force) + system.lengths[index] * system.lengths
        (values,), (noise,) = self.basis.respond(force, terms)
        return values * is_member, self._slacks(values, None), noise

    def _pivot(self, bound: int, index: int, box: Array) -> None:
        motion, rates, noise = self.driven(bound, index)
        leaves, sign = self.side[index] == MEMBER, _SIDES[bound, 0]
        if rates[bound, index] > NIL * noise[index]:
            self._place(index, UPPER * bound if leaves else MEMBER, box)
            return
        rates[:, index] = 0.0
        step, far, other = self._first(rates, NIL * noise)
        across = np.inf if leaves else sign * (box[1 - bound, index] - self.z[index])
        if min(step, across) == np.inf:
            raise Lost
        self._advance(min(step, across), rates, motion)
        if across <= step:
            self._place(index, UPPER * (1 - bound), box)
            return
        moved = self.z[index] + sign * step
        self._place(other, UPPER * far if self.side[other] == MEMBER else MEMBER, box)
        self._place(index, UPPER * bound if leaves else MEMBER, box)
        if leaves:
            self._slack[bound, index] = step
        else:
            self.z[index] = moved
            self._slack[:, index] += sign * _SIDES[:, 0] * step
