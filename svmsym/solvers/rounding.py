"""Round an optimum to float64, in the QP's own coordinates, at the least cost in gap.

A free variable has g = 0 only before rounding. An error e costs (u − lower)·e one way and
(upper − u)·e the other, and with a large C the second can exceed the whole objective. So where the
plain rounding is not good enough, g is aimed a few roundings to the cheap side.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmsym.ground.precision import EPSILON, WIDE_EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.embedding import Embedding
from svmsym.solvers.face import FaceSystem
from svmsym.solvers.lattice import Lattice
from svmsym.solvers.optimality import Optimality

_MARGINS = (0.0, 2.0, 4.0, 16.0, 64.0, 1024.0, 16384.0)  # in roundings of g
_LATTICE_MARGINS = 4.0 ** np.arange(20)
_WIDE_SHARE = min(1.0, 8 * WIDE_EPSILON / EPSILON)  # of a float64 sum's error, in a wide one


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
    for margin in _MARGINS:
        current = rounder.aimed(current, face, margin * plain.error[rows] * cheap)
        best = current if current.gap < best.gap / 2 else best
        if best.gap <= target / 1000:
            break
    if best.gap <= target / 10 or any(theta is None for theta in best.explicit):
        return best

    share = 1.0 if problem.from_gram or embedding.is_centred else _WIDE_SHARE
    lattice = Lattice(embedding.qp, plain.explicit, plain.y, rows)
    price = np.minimum(below, above)[cheap != 0].sum()  # of a unit of margin
    for width in _LATTICE_MARGINS * share * plain.error[rows].max(initial=0.0):
        if best.gap <= target / 10 or not width * objective or width * price >= best.gap * objective:
            break
        near = rounder.aimed(plain, face, width * cheap)
        change, budget = width * cheap - near.gradient[rows], target * objective / 10
        explicit, y, cost = lattice.closest(near.explicit, near.y, change, width, budget)
        trial = rounder.judged(near.u, near.v, explicit, y, share)
        trial.gap += cost / objective
        best = trial if trial.gap < best.gap else best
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

    def nearest(self, u: Array, v: Array, explicit: list[Array | None]) -> Rounded:
        """With the explicit vectors and y as the user's float64 variables will hold them."""
        embedding = self.embedding
        explicit = [
            None if theta is None else (theta + block.origin) - block.origin
            for block, theta in zip(embedding.qp.blocks, explicit, strict=True)
        ]
        y = (v / embedding.scale)[embedding.conditions.squares :].astype(float)
        return self.judged(u, v, explicit, embedding.displaced(y, explicit, -1))

    def judged(
        self, u: Array, v: Array, explicit: list[Array | None], y: Array, share: float = 1.0
    ) -> Rounded:
        """With the gap that a sum may find, if it makes this share of float64's errors."""
        problem = self.embedding.conditions
        gradient, error = self.embedding.gradient(u, explicit, y)
        worst, doubt = gradient, share * error
        if problem.from_gram or gradient[np.abs(gradient) <= 2 * doubt].any():  # or it was exact
            worst = gradient + np.where(u - problem.lower > problem.upper - u, doubt, -doubt)
        gap = problem.relative(problem.gap(u, v, worst, self.residual), u, v)
        return Rounded(u, v, explicit, y, gradient, error, gap)


def _without_dust(problem: Optimality, v: Array) -> Array:
    """v, with 0 for each entry too small to show in either g or the objective."""
    sizes, energies = np.abs(v), problem.curvature * v * v
    dust = (sizes <= EPSILON / 16 * sizes.max(initial=0.0)) & (
        energies <= EPSILON**2 * energies.sum()
    )
    return np.where(dust | (sizes < np.finfo(float).tiny), 0.0, v)
