"""The same QP in the step d = u − origin, which has digits where u has none.

A dual may hold C − α with α within 1e-20 of C, or a slack of Cn beside multipliers of 1e-20. From
an origin near the optimum those large parts cancel once, exactly, and the solvers never see them.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from svmsym.ground.precision import WIDE
from svmsym.ground.types import Array
from svmsym.kernels.tiling import slices
from svmsym.kernels.wide import wide_values
from svmsym.solvers.dispatch import solve_qp
from svmsym.solvers.matrices import exact_affine, wide_combination, wide_product
from svmsym.solvers.qp import QP, Answer, Block, Settings

_MOST_WIDE = 2e9  # operations on a kernel's values in extended precision, which take some seconds


def solve_from(origin: Array, qp: QP, settings: Settings) -> Answer:
    """A vector under a kernel gets weights of its own, which the rounded u no longer gives."""
    slope = qp.linear + qp.diagonal * origin
    moved = replace(
        qp,
        blocks=tuple(replace(b, shift=exact_affine(b.mix, origin, b.shift)) for b in qp.blocks),
        linear=slope,
        constant=qp.constant + math.fsum(origin * (qp.linear + slope) / 2),
        targets=-exact_affine(qp.equalities, origin, -qp.targets),
        lower=qp.lower - origin,
        upper=qp.upper - origin,
        mass=float(np.abs(origin).sum()),
    )
    starts = [np.zeros(())] * len(qp.blocks)
    if any(block.kernel for block in qp.blocks):
        moved, starts = _without_shifts(moved)
    answer = solve_qp(moved, settings)
    step = answer.u
    explicit = [
        start + (block.weight[:, None] * block.coefficients(step) if own is None else own)
        for block, own, start in zip(moved.blocks, answer.explicit, starts, strict=True)
    ]
    inside = np.clip(origin + step, qp.lower, qp.upper)
    u = np.select([step == moved.lower, step == moved.upper], [qp.lower, qp.upper], inside)
    return replace(answer, u=u, explicit=explicit)


def _without_shifts(qp: QP) -> tuple[QP, list[Array]]:
    """Multiply out each square, in extended precision. Also gives each vector at d = 0.

    A kernel's float64 values then multiply only the step, and their errors shrink with it.
    """
    linear, constant, starts = qp.linear.astype(WIDE), WIDE(qp.constant), []
    for block in qp.blocks:
        shift = block.shift.reshape(len(block.weight), -1)
        start = block.weight[:, None] * shift
        if block.kernel:
            products = _kernel_products(block, start)
        else:
            start = np.array([wide_combination(block.points, row) for row in start], float)
            products = np.array([wide_product(block.points, row) for row in start])
        linear += block.mix.T @ products.ravel()
        constant += (shift * products).sum() / 2
        starts.append(start)
    blocks = tuple(replace(block, shift=0 * block.shift) for block in qp.blocks)
    return replace(qp, blocks=blocks, linear=linear.astype(float), constant=float(constant)), starts


def _kernel_products(block: Block, weights: Array) -> Array:
    assert block.kernel is not None
    points, used = block.points, np.flatnonzero(weights.any(axis=0))
    if len(used) * points.shape[0] * (50 + points.shape[1]) > _MOST_WIDE:
        return block.kernel.expand(points, points, weights)
    total = np.zeros(weights.shape, WIDE)
    for rows in (used[part] for part in slices(len(used), 128)):
        total += weights[:, rows] @ wide_values(block.kernel, points, points, rows)[0].T
    return total
