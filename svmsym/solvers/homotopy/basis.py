"""The unknowns that are between their bounds, and how they answer a force.

Each answer comes with its rounding, which a few random forces of the size of the terms estimate
(Kenney and Laub's statistical condition estimate). So no threshold depends on the data's scale.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr

from svmsym.ground.memory import require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.homotopy.system import System

_PROBES = 3
_ROUNDING = 8 * EPSILON
_INDEPENDENT = 1e-11  # of the largest pivot, for the first basis


class Response(NamedTuple):
    """One row a force. `values` has z for the members, and Kz + force for the others."""

    values: Array
    noise: Array


class Basis:
    """K's block on the `members` is never singular."""

    def __init__(self, system: System, candidates: Array) -> None:
        self.system, self.members = system, candidates[:0]
        self._rows = self._magnitudes = np.empty((0, system.size))
        self._probes = np.random.default_rng(0).standard_normal((_PROBES, system.size))
        self._factors: tuple[Array, ...] | None = None
        self._reserve(len(candidates))
        rows = system.rows(candidates)
        if len(candidates):
            # In a symmetric matrix, columns that span the rest hold a regular principal block.
            triangle, order = qr(rows[:, candidates], mode="r", pivoting=True)
            pivots = np.abs(triangle.diagonal())
            chosen = order[pivots > _INDEPENDENT * pivots[0]]
            block = rows[np.ix_(chosen, candidates[chosen])]
            if len(chosen) and lapack.dgecon(lapack.dgetrf(block)[0], pivots[0])[0] > 1e-13:
                self.members = candidates[chosen]
                self._rows[: len(chosen)] = rows[chosen]
                self._magnitudes[: len(chosen)] = np.abs(rows[chosen])

    def _reserve(self, count: int) -> None:
        if count > len(self._rows):
            room = min(count + count // 2 + 16, self.system.size)
            require_memory(
                24 * room * (self.system.size + room), f"a path with {count:,} free multipliers"
            )
            more = (0, room - len(self._rows)), (0, 0)
            self._rows, self._magnitudes = np.pad(self._rows, more), np.pad(self._magnitudes, more)

    def add(self, index: int, row: Array) -> None:
        self._reserve((count := len(self.members)) + 1)
        self._rows[count], self._magnitudes[count] = row, np.abs(row)
        self.members, self._factors = np.append(self.members, index), None

    def remove(self, index: int) -> None:
        place, last = int((self.members == index).argmax()), len(self.members) - 1
        for table in (self._rows, self._magnitudes, self.members):
            table[place] = table[last]
        self.members, self._factors = self.members[:last].copy(), None

    def _solve(self, right: Array) -> Array:
        assert self._factors is not None
        return np.asarray(lapack.dgetrs(*self._factors[1:], right.T)[0].T)

    def respond(self, forces: Array, terms: Array) -> Response:
        """The members move so that Kz + force is 0 on them. `terms` are the forces' own."""
        members, count, lengths = self.members, len(self.members), self.system.lengths
        if not count:
            return Response(forces.copy(), _ROUNDING * terms)
        rows = self._rows[:count]
        if self._factors is None:
            block = rows[:, members]
            self._factors = block, *lapack.dgetrf(block)[:2]
        block, own = self._factors[0], forces[:, members]
        z = -self._solve(own)
        z -= self._solve(own + z @ block)
        values, sizes = forces + z @ rows, np.abs(z)
        terms = terms + sizes @ self._magnitudes[:count]
        noise = _ROUNDING * (terms + (sizes @ lengths[members])[:, None] * lengths)
        pushes = noise[:, members] + 8 * np.abs(values[:, members])
        moves = self._solve((pushes[:, None] * self._probes[:, members]).reshape(-1, count))
        spread = moves @ rows
        values[:, members], spread[:, members], noise[:, members] = z, moves, _ROUNDING * sizes
        noise += np.abs(spread).reshape(len(forces), _PROBES, -1).max(axis=1)
        if not np.isfinite(noise.sum()):
            raise ArithmeticError
        return Response(values, noise)
