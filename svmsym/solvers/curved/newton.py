"""Newton's equations for the perturbed KKT conditions of a programme.

    [ H   Jᵀ ] [ dz      ]     H is the Lagrangian's Hessian with the cones' W⁻², J the rows'
    [ J  −D  ] [ dprices ]     Jacobian, and D = slacks/prices.

A term c·vvᵀ of H gets an unknown of its own, with the column v and −1/c on the diagonal. That keeps
the matrix sparse, and a huge c harmless.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.curved.cones import Scaling
from svmsym.solvers.curved.link import Entries
from svmsym.solvers.curved.program import Local, Point, Program
from svmsym.solvers.curved.system import System
from svmsym.solvers.curved.terms import formulas

_RIDGE = 1e-13  # in scaled units; it lets dependent rows and free directions through
_RIGID = 1e40  # on the diagonal, holds an unknown at 0
_REFINEMENTS = 4


class Newton:
    """What stays the same from one point to the next.

    A variable's ridge follows the forces on it, down to `faintest` of the greatest.
    """

    def __init__(self, program: Program, faintest: float = 1.0) -> None:
        self.program, self.faintest = program, faintest
        self.system: System | None = None
        # Each constraint's weight on each entry of the terms, for the Jacobian.
        self.uses = [sparse.coo_array(w[1:][:, terms.owner]) for terms, w in program.curved]

    def prepared(self, rows: Array, columns: Array, size: int) -> System:
        if self.system is None:
            program, own = self.program, self.program.matrix
            first, starts = own.indptr[1], np.maximum(own.indptr - own.indptr[1], 0)
            starts = np.pad(starts, (program.size, size - sum(own.shape)), "edge")
            half = sparse.csr_array((own.data[first:], own.indices[first:], starts), (size, size))
            squared = np.zeros(size, bool)
            for terms, _ in program.curved:
                squared[terms.columns] = terms.is_quadratic and not program.pairs
            self.system = System(half, rows, columns, np.arange(size) < program.size, squared)
        return self.system


class Linearised:
    """The equations at one point, factorised. Rows that are not `barred` act as equalities.

    `held` marks the variables, and then the prices, that keep their values. Only the cones that
    are `live` count.
    """

    def __init__(
        self,
        newton: Newton,
        local: Local,
        barred: Array,
        held: Array | None = None,
        live: Array | None = None,
    ) -> None:
        self.program = program = newton.program
        self.local, self.barred, point, cones = local, barred, local.point, program.cones
        self.live = np.ones(cones.count, bool) if live is None else live
        inside = self.live[cones.owner]
        x, duals = (np.where(inside, v, cones.unit) for v in (point.z[cones.columns], point.duals))
        self.scaling = Scaling(cones, x, duals)

        columns, rows = program.units
        length = max(
            np.abs(point.z / columns).max(), np.abs(program.shift / rows)[1:].max(initial=0)
        )
        force = max((local.forces * columns).max(), 0.0) or 1.0
        self.ratio = ratio = (length or 1.0) / force
        self.scales = [columns * np.sqrt(ratio), 1 / (rows * np.sqrt(ratio))]
        self.size = program.size + len(rows)
        self._outers: list[tuple[Array, Array, Array, Array]] = []
        diagonal = np.zeros(self.size)
        diagonal[program.size + barred] = -point.slacks[barred] / point.prices[barred]
        parts = [*self._curvature(), *self._jacobian(newton)]
        parts += self._cones()
        self.scale = scale = np.concatenate(self.scales)
        diagonal = np.append(diagonal, np.zeros(self.size - len(diagonal)))
        side = np.where(np.arange(self.size) < program.size, 1.0, -1.0) / scale**2
        self.free = np.ones(self.size, bool)
        self.free[program.size] = False  # the objective's price
        if held is not None:
            self.free[: len(held)] &= ~held
        ridge = side * np.where(self.free, _RIDGE, _RIGID)
        ridge[program.size + len(rows) :] = 0
        # Where a large C holds only slack variables, it must not stiffen the others.
        share = np.clip(local.forces * columns / force, newton.faintest, 1)
        ridge[: program.size] *= np.where(self.free[: program.size], share, 1)

        everyone = np.arange(self.size)
        parts.append((diagonal, everyone, everyone))
        values, first, second = map(np.concatenate, zip(*parts, strict=True))
        self._varying = values, first, second
        values = values.copy()
        values[-self.size :] += ridge
        if not np.isfinite(values).all():
            raise ArithmeticError
        system = newton.prepared(first, second, self.size)
        self._solve = system.factor(values, scale)
        self._refinements = 0 if system.iterative else _REFINEMENTS

    def _outer(self, columns: Array, owner: Array, vector: Array, weight: Array) -> list[Entries]:
        """weight·vvᵀ for each owner."""
        own = self.size + np.arange(len(weight))
        self.size += len(weight)
        length = np.sqrt(np.bincount(owner, (vector * self.scales[0][columns]) ** 2, len(weight)))
        self.scales.append(1 / np.where(length > 0, length, 1))
        corner = np.where(np.abs(weight) > 1e-200, -1 / weight, 1e200)
        return [(vector, columns, own[owner]), (vector, own[owner], columns), (corner, own, own)]

    def _curvature(self) -> Iterator[Entries]:
        local = self.local
        self._blocks = []
        for k, (terms, _) in enumerate(self.program.curved):
            at, weight, emitted = local.arguments[k], local.weights[k], formulas(terms.atom)
            for row, functions in zip(terms.columns, emitted.second, strict=True):
                for column, function in zip(terms.columns, functions, strict=True):
                    self._blocks.append((weight[terms.owner] * function(*at), row, column))
                    yield self._blocks[-1]
            if emitted.outer:
                factor = np.zeros(terms.count)
                factor[terms.owner] = emitted.outer(*at)
                own = terms.columns[0], terms.owner, local.slopes[k][0], weight * factor
                self._outers.append(own)
                yield from self._outer(*own)

    def _jacobian(self, newton: Newton) -> Iterator[Entries]:
        for k, ((terms, _), uses) in enumerate(zip(self.program.curved, newton.uses, strict=True)):
            rows = uses.row + self.program.size + 1
            for columns, slopes in zip(terms.columns, self.local.slopes[k], strict=True):
                values, places = uses.data * slopes[uses.col], columns[uses.col]
                yield from ((values, rows, places), (values, places, rows))

    def _cones(self) -> Iterator[Entries]:
        cones = self.program.cones
        diagonal, outers = self.scaling.hessian()
        self._cone_diagonal, self._cone_vectors = diagonal * self.live[cones.owner], []
        yield self._cone_diagonal, cones.columns, cones.columns
        long, entries = cones.with_tails
        for vector, weight in outers:
            self._cone_vectors.append((entries, vector[entries], self.size + long.owner))
            weight = (weight * self.live)[cones.has_tail]
            yield from self._outer(long.columns, long.owner, vector[entries], weight)

    def curvature(self, change: Array) -> float:
        """changeᵀ·Hessian·change, for the terms alone."""
        found = sum(values @ (change[a] * change[b]) for values, a, b in self._blocks)
        for columns, owner, vector, weight in self._outers:
            found += weight @ np.bincount(owner, vector * change[columns], len(weight)) ** 2
        return max(float(found), 0.0)

    def _times(self, unknowns: Array) -> Array:
        program, (values, first, second) = self.program, self._varying
        found = np.bincount(first, values * unknowns[second], self.size)
        rows = slice(program.size, program.size + len(program.shift))
        found[: program.size] += program.transposed @ unknowns[rows]
        found[rows] += program.linear @ unknowns[: program.size]
        return found

    def _refined(self, right: Array) -> Array:
        right = right * self.free
        best = self._solve(right) * self.free
        if not self._refinements:
            return best
        left = (right - self._times(best)) * self.free
        error, enough = np.abs(left * self.scale).max(), np.abs(right * self.scale).max()
        if error <= 100 * EPSILON * enough:  # the factor has digits to spare for later steps too
            self._refinements = 0
        for _ in range(self._refinements):
            if not error > 1e4 * EPSILON * enough:
                break
            trial = best + self._solve(left) * self.free
            left = (right - self._times(trial)) * self.free
            before, error = error, np.abs(left * self.scale).max()
            best = trial if error < before else best
            if not error < before / 4:
                break
        return best

    def step(self, residual: Array, products: Array, cone_products: Array) -> Point:
        """Cancel the gradient and this residual, and change the pairs' products by these."""
        program, point, barred = self.program, self.local.point, self.barred
        cones, scaling, size = program.cones, self.scaling, program.size
        pull = scaling.backward(cones.quotient(cone_products, scaling.middle))
        pull *= self.live[cones.owner]
        right = np.zeros(self.size)
        right[:size] = np.bincount(cones.columns, pull, size) - self.local.gradient
        right[size : size + len(residual)] = -residual
        right[size + barred] -= products / point.prices[barred]
        solved = self._refined(right)
        dz, prices = solved[:size], solved[size : size + len(residual)]
        slacks = np.zeros(len(residual))
        slacks[barred] = (products - (point.slacks * prices)[barred]) / point.prices[barred]
        duals = pull - self._cone_diagonal * dz[cones.columns]
        for entries, vector, places in self._cone_vectors:
            duals[entries] -= vector * solved[places]
        if not np.isfinite(solved).all():
            raise ArithmeticError
        return Point(dz, slacks, prices, duals)
