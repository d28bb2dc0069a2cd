"""The programme that a lifted primal becomes on its data, and a point of it.

    minimise    row 0 of   matrix·z + shift + Σ weights·terms(z)
    subject to  each other row ≤ 0, or = 0 where `equal`,   and z in the cones.

Terms are convex and their weights nonnegative. The Lagrangian is prices·rows − ⟨duals, cones⟩,
where the objective's price is 1.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers.curved.cones import Cones
from svmsym.solvers.curved.terms import Terms
from svmsym.solvers.matrices import Matrix, is_better_dense, power_of_two


class Weighted(NamedTuple):
    terms: Terms
    weights: sparse.csr_array  # rows × terms


@dataclass(frozen=True)
class Program:
    matrix: sparse.csr_array
    shift: Array
    equal: Array
    curved: tuple[Weighted, ...]
    cones: Cones

    @property
    def size(self) -> int:
        return int(self.matrix.shape[1])

    @cached_property
    def unequal(self) -> Array:
        """The rows that are inequalities."""
        return np.flatnonzero(~self.equal[1:]) + 1

    @property
    def pairs(self) -> float:
        """How many slacks and cones there are, each with its price, by their barriers' weights."""
        return len(self.unequal) + self.emphasis * self.cones.count

    @cached_property
    def emphasis(self) -> float:
        """A cone's weight. Among many rows, the steps would otherwise creep along its edge."""
        rows = 0 if self.cones.are_signs else len(self.unequal) / self.cones.count
        return rows**0.5 if rows > 50 else 1.0

    @cached_property
    def linear(self) -> Matrix:
        """`matrix`, in the form that multiplies quickest."""
        matrix = self.matrix
        return matrix.toarray() if is_better_dense(matrix.nnz, *matrix.shape) else matrix

    @cached_property
    def transposed(self) -> Matrix:
        return self.linear.T

    @cached_property
    def magnitudes(self) -> Matrix:
        return abs(self.linear)

    @cached_property
    def transposed_magnitudes(self) -> Matrix:
        return self.magnitudes.T

    @cached_property
    def transposed_weights(self) -> list[Matrix]:
        return [weights.T for _, weights in self.curved]

    @cached_property
    def is_curved(self) -> Array:
        """Whether each variable is in a term other than a square."""
        found = np.zeros(self.size, bool)
        for terms, _ in self.curved:
            found[terms.columns] |= not terms.is_quadratic
        return found

    @cached_property
    def bent(self) -> Array:
        """Whether each row holds a term."""
        counts = sum((np.diff(w.indptr) for _, w in self.curved), np.zeros(len(self.shift)))
        return counts > 0

    @cached_property
    def units(self) -> tuple[Array, Array]:
        """A typical size for each variable and each row, at which coefficients are about 1."""
        matrix, cones = self.matrix[1:], self.cones
        sizes, largest = np.abs(matrix.data), np.zeros(self.size)
        np.maximum.at(largest, matrix.indices, sizes)
        columns = 1 / power_of_two(largest)
        if cones.has_tail.any():
            least = np.full(cones.count, np.inf)
            np.minimum.at(least, cones.owner, np.where(cones.unit, np.inf, columns[cones.columns]))
            columns[cones.columns[cones.heads[cones.has_tail]]] = least[cones.has_tail]
        rows, held = np.zeros(matrix.shape[0]), np.flatnonzero(np.diff(matrix.indptr))
        rows[held] = np.maximum.reduceat(sizes * columns[matrix.indices], matrix.indptr[held])
        return columns, np.append(1.0, power_of_two(rows))


@dataclass(frozen=True)
class Point:
    """`slacks` and `prices` have an entry for each row, and `duals` one for each of the cones'."""

    z: Array
    slacks: Array
    prices: Array
    duals: Array

    def moved(self, step: Point, length: float) -> Point:
        pairs = zip(vars(self).values(), vars(step).values(), strict=True)
        return Point(*(here + length * change for here, change in pairs))


class Local:
    """The programme's values and first derivatives at a point."""

    def __init__(self, program: Program, point: Point) -> None:
        self.program, self.point, z = program, point, point.z
        self.rows = program.linear @ z + program.shift
        self.gradient = program.transposed @ point.prices  # of the Lagrangian
        self.values, self.arguments, self.slopes, self.weights = [], [], [], []
        for (terms, weights), transposed in zip(
            program.curved, program.transposed_weights, strict=True
        ):
            self.values.append(terms.values(z))
            self.arguments.append(terms.arguments(z, self.values[-1]))
            self.slopes.append(terms.slopes(self.arguments[-1]))
            self.weights.append(transposed @ point.prices)
            self.rows += weights @ self.values[-1]
            pulls = self.slopes[-1] * self.weights[-1][terms.owner]
            self.gradient += np.bincount(terms.columns.ravel(), pulls.ravel(), len(z))
        self.gradient -= np.bincount(program.cones.columns, point.duals, len(z))
        self.objective = float(self.rows[0])
        self.residual = np.append(0.0, (self.rows + point.slacks)[1:])
        self.complementarity = complementarity(program, point)

    @cached_property
    def row_sizes(self) -> Array:
        """The sum of the magnitudes of each row's terms."""
        program = self.program
        curved = (w @ np.abs(v) for (_, w), v in zip(program.curved, self.values, strict=True))
        return sum(curved, program.magnitudes @ np.abs(self.point.z) + np.abs(program.shift))

    @cached_property
    def forces(self) -> Array:
        """The same for each entry of the gradient."""
        program, point = self.program, self.point
        found = program.transposed_magnitudes @ np.abs(point.prices)
        found += np.bincount(program.cones.columns, np.abs(point.duals), program.size)
        for (terms, _), slopes, weight in zip(
            program.curved, self.slopes, self.weights, strict=True
        ):
            pulls = np.abs(slopes * weight[terms.owner])
            found += np.bincount(terms.columns.ravel(), pulls.ravel(), program.size)
        return found

    def bends(self, change: Array) -> list[Array]:
        """How far each term rises above its tangent."""
        z, found = self.point.z + change, []
        for (terms, _), values, slopes in zip(
            self.program.curved, self.values, self.slopes, strict=True
        ):
            tangent = terms.total((slopes * change[terms.columns]).sum(axis=0))
            found.append(terms.values(z) - values - tangent)
        return found


def complementarity(program: Program, point: Point) -> float:
    return float(point.slacks @ point.prices + point.z[program.cones.columns] @ point.duals)
