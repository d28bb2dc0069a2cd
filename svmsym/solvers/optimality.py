"""The one form in which the solvers see a QP: its optimality conditions.

Write each squared norm as ½‖Zᵀu + z‖² and put the equalities' rows beside Z, as M = [Z, Aᵀ]. Let v
hold the primal's explicit variables and then the equalities' multipliers. An optimum is

    R = offset + Mᵀu − curvature∘v = 0,
    g = Mv + diagonal∘u + linear,   ≥ 0 on a lower bound, ≤ 0 on an upper bound, 0 between.

An equality is a column whose curvature is 0. Since v is an unknown in its own right, nothing is
lost when Mᵀu cancels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers import matrices
from svmsym.solvers.matrices import Matrix


@dataclass(frozen=True)
class Optimality:
    """The columns come in three runs: points' coordinates, scalar squares, equalities."""

    matrix: Matrix
    curvature: Array
    offset: Array  # in extended precision
    offset_terms: Array  # for each equality, the magnitudes that were summed into its offset
    diagonal: Array
    linear: Array
    constant: float
    lower: Array
    upper: Array
    mass: float
    coordinates: int  # how many columns are in the first run
    squares: int  # how many are in the first two
    from_gram: bool  # some columns are a factor of a Gram matrix, and stand for it only to rounding

    @property
    def size(self) -> int:
        return len(self.linear)

    @property
    def width(self) -> int:
        return len(self.curvature)

    @cached_property
    def norms(self) -> Array:
        return matrices.row_norms(self.matrix)

    @cached_property
    def transposed(self) -> Matrix:
        return self.matrix.T

    @cached_property
    def equality_columns(self) -> Matrix:
        return self.matrix[:, self.squares :]

    @cached_property
    def inverse_curvature(self) -> Array:
        inverse = np.zeros(self.width)
        inverse[: self.squares] = 1 / self.curvature[: self.squares]
        return inverse

    @cached_property
    def only_squares(self) -> bool:
        return not (self.linear.any() or self.diagonal.any())

    @cached_property
    def is_boxed(self) -> bool:
        return bool(np.isfinite(self.upper - self.lower).all())

    def origin(self) -> Array:
        return np.minimum(np.maximum(self.lower, 0.0), self.upper)

    def gradient(self, u: Array, v: Array) -> Array:
        return self.matrix @ v.astype(float) + self.diagonal * u + self.linear

    def gradient_noise(self, u: Array, v: Array) -> Array:
        """A bound on what rounding u and v to float64 does to each entry of g."""
        length = float(np.sqrt(v @ v))
        return EPSILON * (self.norms * length + np.abs(self.linear) + self.diagonal * np.abs(u))

    def residual(self, u: Array, v: Array) -> Array:
        total = self.offset + matrices.wide_combination(self.matrix, u)
        return (total - self.curvature * v).astype(float)

    def equality_noise(self, u: Array) -> Array:
        """The residual that rounding u accounts for, in each equality."""
        return EPSILON * (abs(self.equality_columns).T @ np.abs(u) + self.offset_terms)

    def meets_equalities(self, u: Array, residual: Array) -> bool:
        return bool((np.abs(residual[self.squares :]) <= 64 * self.equality_noise(u)).all())

    def vanishes(self, u: Array, v: Array, tolerance: float) -> bool:
        """Whether the objective is a sum of squares, each of which has cancelled to nothing.

        Then v = 0 is optimal, and a gap relative to the objective cannot become small.
        """
        if not self.only_squares:
            return False
        sums = np.abs(self.curvature * v)
        if sums.max(initial=0.0) > 2 * tolerance * np.abs(u).sum():
            return False
        return bool(
            (
                sums <= tolerance * (abs(self.transposed) @ np.abs(u) + np.abs(u).max(initial=0.0))
            ).all()
        )

    def objective(self, u: Array, v: Array) -> float:
        quadratic = (self.curvature * v) @ v + (self.diagonal * u) @ u
        return float(quadratic / 2 + self.linear @ u + self.constant)

    def gap(self, u: Array, v: Array, gradient: Array, residual: Array) -> float:
        """Primal minus dual, as a sum of terms that are each at least 0.

        Where g pushes u towards an infinite bound, a primal constraint is broken. That is charged
        as if the bound were Σ|u| away, which is about the cost of rescaling to mend it.
        """
        room = np.where(gradient > 0, u - self.lower, self.upper - u)
        pull, broken = np.abs(gradient), 0.0
        if not self.is_boxed and (endless := room == np.inf).any():
            broken = pull[endless].max() * (np.abs(u).sum() + self.mass)
            room[endless] = 0.0
        stationarity = (residual * self.inverse_curvature) @ residual / 2
        unmet = np.abs(v[self.squares :]) @ np.abs(residual[self.squares :])
        return float(room @ pull + broken + stationarity + unmet)

    def relative(self, gap: float, u: Array, v: Array) -> float:
        ratio = gap / max(abs(self.objective(u, v)), 1e-300)
        return ratio if ratio >= 0 else np.inf

    def restricted(self, rows: Array, u: Array) -> Optimality:
        """The problem in the variables `rows`, with the others held at their values in u."""
        held = u.copy()
        held[rows] = 0.0
        matrix = self.matrix[rows]
        leniency = 4 if len(rows) * self.width < 2**18 and self.width - self.coordinates < 10 else 1
        if sparse.issparse(matrix) and matrices.is_better_dense(
            leniency * matrix.nnz, *matrix.shape
        ):
            matrix = matrix.toarray()
        return replace(
            self,
            matrix=matrix,
            offset=self.offset + matrices.wide_combination(self.matrix, held),
            offset_terms=self.equality_noise(held) / EPSILON,
            diagonal=self.diagonal[rows],
            linear=self.linear[rows],
            constant=self.objective(held, np.zeros(self.width)),
            lower=self.lower[rows],
            upper=self.upper[rows],
        )

    def typical_sizes(self) -> tuple[float, Array]:
        """A guess at the size of g, and at how far each u may range. Both follow the units."""
        span = self.upper - self.lower
        bounded = np.isfinite(span)
        norms = self.norms / self.norms.max()
        reach = float((span * norms)[bounded].max(initial=0.0))
        if not bounded.all() and self.offset.any():  # the u that could balance the offset
            totals = abs(self.transposed) @ (1 / norms)
            forced = np.abs(self.offset[totals > 0]) / totals[totals > 0]
            reach = max(reach, 4 * float(forced.max(initial=0.0)))
        slope = float(np.abs(self.linear).max())
        if slope == 0:
            middle = self.origin() + np.where(bounded, span / 2, reach)
            pull = self.offset.astype(float) + self.transposed @ middle
            slope = float(np.abs(self.matrix @ (pull * self.inverse_curvature)).max())
            slope = slope or reach * float(self.inverse_curvature.max(initial=0.0)) or 1.0
        reach = reach or slope * float(self.curvature.max(initial=0.0)) or 1.0
        flat = np.where(bounded, span, reach / norms)
        return slope, np.where(self.diagonal > 0, np.minimum(span, slope / self.diagonal), flat)


@dataclass
class Iterate:
    """A candidate, with its relative gap. `free` marks the variables thought to be off a bound."""

    u: Array
    v: Array
    free: Array
    gap: float = np.inf
    exact: bool = False  # every sign condition holds to rounding
