"""Round an optimum to float64, in the QP's own coordinates, at the least cost in gap.

A free variable has g = 0 only before rounding. An error e costs (u − lower)·e one way and
(upper − u)·e the other, and with a large C the second can exceed the whole objective. So where the
plain rounding is not good enough, g is aimed a few roundings to the cheap side.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array
from svmsym.solvers.embedding import Embedding
from svmsym.solvers.face import FaceSystem
from svmsym.solvers.optimality import Optimality

_TRIALS = 4096


@dataclass
class Rounded:
    u: Array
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
    residual = problem.residual(u, v)
    explicit = embedding.explicit(v)
    best = current = _judged(embedding, u, v, explicit, residual)
    if face is None or not v.any() or best.gap <= target / 1000:
        return best

    rows = face.rows
    below, above = (u - problem.lower)[rows], (problem.upper - u)[rows]
    cheap = (above > 2 * below).astype(float) - (below > 2 * above)
    free = (below > 0) & (above > 0)
    uncentred = float(np.abs(embedding.displacement(explicit)).max(initial=0.0)) * EPSILON
    for margin in (0.0, 2.0, 4.0, 16.0, 64.0, 1024.0, 16384.0):
        aim = margin * best.error[rows] * cheap
        # Without a Gram matrix g follows v itself, and the last rounding need not be undone.
        gradient = current.gradient[rows] if problem.from_gram else face.gradient(u, v)
        du, dv = face.solve(np.zeros(problem.width), aim - gradient)
        u, v = u.copy(), _without_dust(problem, v + dv)
        explicit = embedding.explicit(v)
        follows = free & (problem.from_gram | (problem.diagonal[rows] > 0))  # g depends on these
        u[rows] = np.clip(u[rows] + du * follows, problem.lower[rows], problem.upper[rows])
        if problem.from_gram:
            explicit = _sum(current.explicit, embedding.explicit(dv))
        if uncentred > current.error.max(initial=0.0):
            explicit = _aligned(embedding, explicit, v, target)
        current = _judged(embedding, u, v, explicit, residual)
        if current.gap < best.gap / 2:
            best = current
        if best.gap <= target / 1000:
            break
    return best


def _without_dust(problem: Optimality, v: Array) -> Array:
    """v, with 0 for each entry too small to show in either g or the objective."""
    sizes, energies = np.abs(v), problem.curvature * v * v
    dust = (sizes <= EPSILON / 16 * sizes.max(initial=0.0)) & (
        energies <= EPSILON**2 * energies.sum()
    )
    return np.where(dust | (sizes < np.finfo(float).tiny), 0.0, v)


def _sum(explicit: list[Array | None], steps: list[Array | None]) -> list[Array | None]:
    return [
        None if theta is None or step is None else theta + step
        for theta, step in zip(explicit, steps, strict=True)
    ]


def _judged(
    embedding: Embedding, u: Array, v: Array, explicit: list[Array | None], residual: Array
) -> Rounded:
    """The answer with these values, and the gap that a sum with its own errors may find."""
    problem = embedding.conditions
    y = ((v / embedding.scale)[problem.squares :] - embedding.displacement(explicit)).astype(float)
    gradient, error = embedding.gradient(u, explicit, y)
    near = np.abs(gradient) <= 2 * error
    worst = gradient
    if problem.from_gram or gradient[near].any():  # otherwise the arithmetic was exact
        worst = gradient + np.where(u - problem.lower > problem.upper - u, error, -error)
    gap = problem.relative(problem.gap(u, v, worst, residual), u, v)
    return Rounded(u, explicit, y, gradient, error, gap)


def _aligned(
    embedding: Embedding, explicit: list[Array | None], v: Array, target: float
) -> list[Array | None]:
    """Move θ by some units in the last place, so that y_centred − t·(μᵀθ) is nearly a float64.

    Far from the origin, one unit in θ₀'s last place is a large error in g. The same unit of θ moves
    μᵀθ about as far, yet barely moves g, so among many such moves one lands close to a float64.
    """
    wanted = (v / embedding.scale)[embedding.conditions.squares :] - embedding.displacement(
        explicit
    )
    generator = np.random.default_rng(0)
    reach = np.geomspace(1, max(2.0, target / EPSILON / 100), _TRIALS)[:, None]
    landed, moves = np.tile(wanted, (_TRIALS, 1)), {}
    for number, (part, theta) in enumerate(zip(embedding.parts, explicit, strict=True)):
        if part.centre is None or theta is None or len(theta) > 1:
            continue
        columns = np.argsort(-np.abs(theta[0] * part.centre))[:4]
        units = np.round(reach * generator.uniform(-1, 1, (_TRIALS, len(columns))))
        moved = theta[0, columns] + units * np.spacing(theta[0, columns])
        change = (moved - theta[0, columns]) @ part.centre[columns].astype(WIDE)
        landed -= change[:, None] @ part.totals
        moves[number] = columns, moved
    misses = np.abs(landed - landed.astype(float)).sum(axis=1)
    choice = int((misses + EPSILON * reach[:, 0] * float(np.abs(v).max())).argmin())
    aligned = [None if theta is None else theta.copy() for theta in explicit]
    for number, (columns, moved) in moves.items():
        theta = aligned[number]
        assert theta is not None
        theta[0, columns] = moved[choice]
    return aligned
