"""Round an optimum to float64, in the QP's own coordinates, at the least cost in gap.

A free variable has g = 0 only before rounding. An error e costs (u − lower)·e one way and
(upper − u)·e the other, and with a large C the second can exceed the whole objective. So where the
plain rounding is not good enough, g is aimed a few roundings to the cheap side.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers import lattice
from svmsym.solvers.embedding import Embedding
from svmsym.solvers.face import FaceSystem
from svmsym.solvers.optimality import Optimality

_MARGINS = (0.0, 2.0, 4.0, 16.0, 64.0, 1024.0, 16384.0)  # in roundings of g
_WIDTHS = 8.0 ** np.arange(24)  # of the band that a point of the lattice must put g in


@dataclass
class Rounded:
    u: Array
    v: Array  # before rounding
    explicit: list[Array | None]
    y: Array
    gradient: Array
    error: Array
    gap: float


def rounded(
    embedding: Embedding, u: Array, v: Array, face: FaceSystem | None, target: float
) -> Rounded:
    problem = embedding.conditions
    v = _without_dust(problem, v)
    rounder = _Rounder(embedding, problem.residual(u, v))
    best = current = plain = rounder.nearest(u, v, embedding.explicit(v))
    if face is None or not v.any() or best.gap <= target / 1000:
        return best

    rows, objective = face.rows, abs(problem.objective(u, v))
    below, above = (u - problem.lower)[rows], (problem.upper - u)[rows]
    cheap = (above > 2 * below).astype(float) - (below > 2 * above)
    cheap *= plain.error[rows] > 0  # an exact 0 stays
    near = np.union1d(rows, plain.error.nonzero()[0])
    for margin in _MARGINS:
        current = rounder.aimed(current, face, margin * plain.error[rows] * cheap)
        best = current if current.gap < best.gap / 2 else best
        if best.gap <= target / 1000:
            break
    if best.gap <= target / 10 or not objective or not lattice.applies(embedding.qp, near):
        return best

    # The first width is one that the target can afford whichever way g errs.
    dearest = np.minimum(np.maximum(below, above), np.abs(u).sum() + problem.mass).sum()
    budget, price = target * objective / 10, np.minimum(below, above)[cheap != 0].sum()
    points = lattice.Lattice(embedding.qp, near)
    for width in budget / dearest * _WIDTHS:
        if best.gap <= target / 10 or not (width and width * price < best.gap * objective):
            break
        start, aim = rounder.aimed(plain, face, width * cheap), np.full(problem.size, np.nan)
        aim[rows] = width * cheap
        trial = rounder.on_lattice(points, start, aim[near], width, budget)
        best = trial if trial and trial.gap < best.gap else best
    return best


@dataclass
class _Rounder:
    embedding: Embedding
    residual: Array

    def aimed(self, start: Rounded, face: FaceSystem, aim: Array) -> Rounded:
        """The nearest values to those at which g on the face is `aim`."""
        embedding, problem, rows = self.embedding, self.embedding.conditions, face.rows
        # Without a Gram matrix g follows v itself, and the last rounding need not be undone.
        gradient = start.gradient[rows] if problem.from_gram else face.gradient(start.u, start.v)
        du, dv = face.solve(np.zeros(problem.width), aim - gradient)
        u, v = start.u.copy(), _without_dust(problem, start.v + dv)
        lower, upper = problem.lower[rows], problem.upper[rows]
        follows = problem.from_gram | (problem.diagonal[rows] > 0)  # g depends on these
        u[rows] = np.clip(
            u[rows] + du * (follows & (lower < u[rows]) & (u[rows] < upper)), lower, upper
        )
        if not problem.from_gram:
            return self.nearest(u, v, embedding.explicit(v))
        steps = zip(start.explicit, embedding.explicit(dv), strict=True)
        return self.nearest(u, v, [None if a is None or b is None else a + b for a, b in steps])

    def on_lattice(
        self, points: lattice.Lattice, start: Rounded, aim: Array, width: float, budget: float
    ) -> Rounded | None:
        """Values at which g is within about `width` of `aim`, unless θ must turn too far."""
        u, v, problem = start.u, start.v, self.embedding.conditions
        vectors = [theta for theta in start.explicit if theta is not None]
        first = np.concatenate([*map(np.ravel, vectors), start.y])
        z = points.closest(first, aim - points.gradient(u, first), width, budget)
        if not (turning := float(points.curvature @ (z - first) ** 2) / 2) <= 4 * budget:
            return None
        *parts, y = np.split(z, np.cumsum([theta.size for theta in vectors], dtype=int))
        explicit: list[Array | None] = list(map(np.reshape, parts, map(np.shape, vectors)))
        gradient = self.embedding.gradient(u, explicit, y)[0]
        gradient[points.rows] = points.gradient(u, z)
        gap = problem.relative(problem.gap(u, v, gradient, self.residual) + turning, u, v)
        return Rounded(u, v, explicit, y, gradient, start.error, gap)

    def nearest(self, u: Array, v: Array, explicit: list[Array | None]) -> Rounded:
        """With the explicit vectors and y as the user's float64 variables will hold them."""
        embedding = self.embedding
        explicit = [
            None if theta is None else (theta + block.origin) - block.origin
            for block, theta in zip(embedding.qp.blocks, explicit, strict=True)
        ]
        y = (v / embedding.scale)[embedding.conditions.squares :].astype(float)
        y, problem = embedding.displaced(y, explicit, -1), embedding.conditions
        gradient, error = embedding.gradient(u, explicit, y)
        worst = gradient  # for the gap that a sum with its own errors may find
        if problem.from_gram or gradient[np.abs(gradient) <= 2 * error].any():  # or it was exact
            worst = gradient + np.where(u - problem.lower > problem.upper - u, error, -error)
        gap = problem.relative(problem.gap(u, v, worst, self.residual), u, v)
        return Rounded(u, v, explicit, y, gradient, error, gap)


def _without_dust(problem: Optimality, v: Array) -> Array:
    """v, with 0 for each entry too small to show in either g or the objective."""
    sizes, energies = np.abs(v), problem.curvature * v * v
    dust = (sizes <= EPSILON / 16 * sizes.max(initial=0.0)) & (
        energies <= EPSILON**2 * energies.sum()
    )
    return np.where(dust | (sizes < np.finfo(float).tiny), 0.0, v)
