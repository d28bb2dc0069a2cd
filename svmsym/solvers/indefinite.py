"""A KKT point of a QP whose kernel matrix is indefinite, by the convex-concave procedure.

Split K = K₊ − K₋ by the signs of its eigenvalues. Replacing the concave part with its tangent gives
a convex QP that lies above the objective, so solving it again and again descends to a KKT point.
That need not be a global optimum.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmsym.ground.types import Array
from svmsym.solvers.convex import solve_convex
from svmsym.solvers.qp import QP, Answer, Settings

_ROUNDS = 500


def solve_indefinite(qp: QP, grams: list[Array | None], settings: Settings) -> Answer:
    concave = [None if gram is None else _negative_part(gram) for gram in grams]
    convex = [
        None if a is None or b is None else a + b for a, b in zip(grams, concave, strict=True)
    ]
    tangent, answer = _tangent(qp, concave, np.clip(0.0, qp.lower, qp.upper)), None
    try:
        for _ in range(_ROUNDS):
            found = solve_convex(replace(qp, linear=qp.linear - tangent), convex, settings)
            previous, tangent = tangent, _tangent(qp, concave, found.u)
            found.gradient += previous - tangent
            answer = found
            size = np.abs(qp.linear).max() + np.abs(tangent).max()
            if np.abs(previous - tangent).max() <= 1e-3 * settings.target * size:
                answer.gradient[(qp.lower < answer.u) & (answer.u < qp.upper)] = 0.0
                break
            if answer.stopped:
                break
    except KeyboardInterrupt:
        if answer is None:
            raise
        answer.stopped = "interrupt"
    assert answer is not None
    return answer


def _negative_part(gram: Array) -> Array:
    values, vectors = np.linalg.eigh(gram)
    scaled = vectors[:, values < 0] * np.sqrt(-values[values < 0])
    return scaled @ scaled.T


def _tangent(qp: QP, concave: list[Array | None], u: Array) -> Array:
    """The gradient at u of ½ Σ weight·cᵀK₋c."""
    total = np.zeros(qp.size)
    for block, part in zip(qp.blocks, concave, strict=True):
        if part is not None:
            total += block.mix.T @ (block.weight[:, None] * block.coefficients(u) @ part).ravel()
    return total
