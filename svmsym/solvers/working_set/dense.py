"""The dense subproblem on one working set.

Pair steps find the bounds quickly but crawl where the Hessian is ill-conditioned. So whenever they
have spent what a factorisation costs, Newton's method minimises over the free variables.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.qp import UnboundedQP
from svmsym.solvers.working_set import pair_steps
from svmsym.solvers.working_set.problem import Hessian

_ROUNDS = 4
_NEGLIGIBLE = 1e-7  # of a flat direction's largest entry


class _Basis(NamedTuple):
    """The entries of a sparse matrix Z."""

    rows: Array
    columns: Array
    values: Array
    height: int
    width: int

    def times(self, vector: Array) -> Array:
        return np.bincount(self.rows, self.values * vector[self.columns], self.height)

    def transposed_times(self, vector: Array) -> Array:
        return np.bincount(self.columns, self.values * vector[self.rows], self.width)


@dataclass
class Subproblem:
    """`gradient` and `v` change in place. The groups are laid out as for `take_steps`."""

    hessian: Hessian
    gradient: Array
    v: Array
    lower: Array
    upper: Array
    starts: Array
    linked: Array
    circuits: Array
    work: float = 0.0  # so far, in the time of one kernel entry

    def solve(self, tolerance: float, expired: Callable[[], bool]) -> None:
        """Work towards a largest violation of `tolerance`, for a bounded time."""
        size = len(self.v)
        for _ in range(_ROUNDS):
            if self._pair_steps(tolerance, 2 * size) or expired():
                return
            free = len(self._free())
            if self._pair_steps(tolerance, (free**2 * (free + 1000) // 400 + 50_000) // size):
                return
            self._newton(expired)

    def times(self, step: Array) -> Array:
        """The Hessian times a step of variables that have moved here."""
        result = np.zeros((1, len(step)))
        pair_steps.add_rows(
            result, self.hessian.values, np.arange(len(step)), step[None], 0, len(step)
        )
        return result[0]

    def _free(self) -> Array:
        return np.flatnonzero((self.lower < self.v) & (self.v < self.upper))

    def _pair_steps(self, tolerance: float, limit: int) -> bool:
        ray = np.zeros(len(self.v))
        state = tuple(self.hessian), self.gradient, self.v, self.lower, self.upper
        layout = self.starts, self.linked, self.circuits
        outcome = pair_steps.take_steps(*state, *layout, float(tolerance), int(limit), ray)
        if outcome == pair_steps.UNFINISHED:
            self.work += limit * len(self.v)
        if outcome == pair_steps.UNBOUNDED:
            raise UnboundedQP(ray)
        return bool(outcome == pair_steps.SOLVED)

    def _newton(self, expired: Callable[[], bool]) -> None:
        """Follow the Newton direction, pinning each variable that meets its bound on the way."""
        free = self._free()
        v, lower, upper = self.v[free], self.lower[free], self.upper[free]
        group = np.searchsorted(self.starts, free, side="right") - 1
        basis = self._basis(group, np.minimum(v - lower, upper - v))
        if not basis.width:
            return
        pair_steps.read_rows(tuple(self.hessian), free)
        whole = self.hessian.values
        hessian = whole if len(free) == len(self.v) else whole[np.ix_(free, free)]
        length = np.sqrt(np.abs(hessian.diagonal()))
        face = _Face(hessian, basis, group, length)
        gradient = self.gradient[free]
        while (direction := face.direction(gradient)) is not None and not expired():
            slope, change = gradient @ direction, hessian @ direction
            if not slope < 0:
                break
            curvature, noise = direction @ change, pair_steps.FLAT * (length @ abs(direction)) ** 2
            bound = np.where(direction > 0, upper, lower)
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                room = np.where(direction != 0, (bound - v) / direction, np.inf)
                first = int(room.argmin())
                step = min(room[first], -slope / max(curvature, noise * _NEGLIGIBLE))
            if curvature <= noise:
                if np.isinf(room[first]):
                    if -slope <= _NEGLIGIBLE * (abs(gradient) @ abs(direction)):
                        break
                    ray = np.zeros(len(self.v))
                    ray[free] = direction
                    raise UnboundedQP(ray)
                if abs(direction[np.isfinite(room)]).max() < _NEGLIGIBLE * abs(direction).max():
                    face.pin(first)  # only rounding keeps this direction from being a ray
                    continue
            v = np.where(room <= step * (1 + 4 * EPSILON), bound, v + step * direction)
            v = np.clip(v, lower, upper)
            gradient += step * change
            if step < room[first]:
                break
            face.pin(first)
        move = np.zeros(len(self.v))
        move[free] = v - self.v[free]
        self.gradient += self.times(move)
        self.v[free] = v

    def _basis(self, group: Array, room: Array) -> _Basis:
        """Columns that span the moves of the free variables: each variable against the roomiest of
        its group, and each circuit on those roomiest ones."""
        order = np.lexsort((-room, group))
        present, first = np.unique(group[order], return_index=True)
        leader = np.full(len(self.starts) - 1, -1)
        leader[present] = order[first]
        others = np.flatnonzero(leader[group] != np.arange(len(group)))
        circuits = self.circuits[: len(self.circuits) // 2]
        circuits = circuits[~circuits[:, leader[self.linked] < 0].any(axis=1)]
        which, place = np.nonzero(circuits)
        pairs = np.arange(len(others))
        values = np.concatenate([np.ones(len(pairs)), -np.ones(len(pairs)), circuits[which, place]])
        rows = np.concatenate([others, leader[group[others]], leader[self.linked[place]]])
        columns = np.concatenate([pairs, pairs, len(pairs) + which])
        return _Basis(rows, columns, values, len(group), len(pairs) + len(circuits))


class _Face:
    """Newton directions Zp from one factorisation LLᵀ = ZᵀHZ + δ, as variables get pinned.

    In the coordinates Lᵀp the Hessian is the identity, so a pin is one orthogonal projection.
    """

    def __init__(self, hessian: Array, basis: _Basis, group: Array, length: Array) -> None:
        self.basis, self.group = basis, group
        sizes = basis._replace(values=abs(basis.values)).transposed_times(length) ** 2
        self.factor = _factorise(hessian, basis, sizes)
        self.loose = np.ones(len(group), bool)
        self.normals = np.empty((min(basis.width, 512), basis.width))
        self.pins = 0

    def direction(self, gradient: Array) -> Array | None:
        if self.factor is None or self.pins == len(self.normals):
            return None
        projected = self._whitened(gradient)
        direction = self.basis.times(blas.dtrsv(self.factor, -projected, lower=1, trans=1))
        if self.pins:  # pass what rounding left on pinned variables to others of their groups
            left = np.bincount(self.group, direction * ~self.loose)
            loose = np.bincount(self.group, self.loose)
            if abs(left[loose == 0]).max(initial=0) > 8 * EPSILON * abs(direction).max():
                return None
            direction = (direction + (left / np.maximum(loose, 1))[self.group]) * self.loose
        return direction

    def pin(self, variable: int) -> None:
        self.loose[variable] = False
        normal = self._whitened(np.arange(len(self.loose)) == variable)
        self.normals[self.pins] = normal / (np.linalg.norm(normal) or 1)
        self.pins += 1

    def _whitened(self, vector: Array) -> Array:
        """L⁻¹Zᵀ times it, less its parts along the pins."""
        vector = blas.dtrsv(self.factor, self.basis.transposed_times(vector), lower=1)
        normals = self.normals[: self.pins]
        for _ in range(2 if self.pins else 0):  # Gram-Schmidt needs a second pass
            vector = vector - (normals @ vector) @ normals
        return vector


def _factorise(hessian: Array, basis: _Basis, sizes: Array) -> Array | None:
    """Cholesky with about the least shift δ that lets it succeed."""
    sizes = np.where(sizes > 0, sizes, EPSILON * sizes.max() or 1)
    entries = basis.columns.astype(np.uint64), basis.rows.astype(np.uint64), basis.values
    for shift in (8 * EPSILON, 1e-13, 1e-10, 1e-5, 1.0):
        reduced = np.zeros((len(sizes), len(sizes)))
        pair_steps.add_mixed(reduced, hessian, entries, entries, 1.0)
        reduced.flat[:: len(sizes) + 1] += shift * sizes
        factor, failed = lapack.dpotrf(reduced.T, lower=1, clean=0, overwrite_a=1)
        if not failed:
            return factor
    return None
