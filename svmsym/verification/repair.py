"""By what share the multipliers must move for every flat derivative to be exactly 0.

Where L has no curvature in a variable, the dual needs E·u = b exactly, and a point in floating
point misses that by some e. For one equation, the share is |e| over the sum of its terms. Equations
that share their multipliers can be nearly parallel, as Σαy = 0 and Σαyx = 0 are on data far from
the origin, and then a tiny e takes a large move. So the move is solved for, by least squares.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.coordinates import Coordinates
from svmsym.numeric.data import Axes
from svmsym.numeric.emission import Emitted
from svmsym.numeric.products import Products
from svmsym.problem import Problem
from svmsym.problem import tree as t
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.lagrangian import lagrangian, quadratic_form
from svmsym.verification.estimates import Estimate, magnitude
from svmsym.verification.evaluation import Evaluator

_FEW_ROWS = 200  # a longer family whose rows share no multiplier is mended row by row
_IDLE = 1e-3  # how freely a multiplier at 0 may move, beside the largest of its name


class Gradient(NamedTuple):
    name: str
    letters: Axes
    derivative: t.Node
    norm: Estimate
    curvature: Array

    @property
    def flat(self) -> Array:
        return self.curvature <= 0


def repair_share(
    lifted: Problem, evaluator: Evaluator, gradients: Sequence[Gradient]
) -> tuple[float, set[str]]:
    """The share, and the variables whose equations it is sure to mend together."""
    flat = [g for g in gradients if g.flat.any() and g.derivative != t.ZERO]
    alone = max((_row_by_row(gradient) for gradient in flat), default=0.0)
    scope, kernels = lifted.declarations, evaluator.data.kernels
    coupled = [
        g
        for g in flat
        if scope[g.name].size not in kernels and (not g.letters or t.sum_depth(g.derivative))
    ]
    if not alone or not coupled:
        return alone, set()
    if len(coupled) == 1 and not coupled[0].letters and not scope[coupled[0].name].is_vector:
        return alone, {coupled[0].name}
    together, mended = _together(lifted, evaluator, coupled)
    return max(alone, together), mended


def _row_by_row(gradient: Gradient) -> float:
    norm = gradient.norm
    shares = (magnitude(norm.value) + norm.radius) / norm.size
    return float(np.max(shares, where=gradient.flat & (norm.size > 0), initial=0))


@lru_cache(maxsize=256)
def _slope(lifted: Problem, name: str, spaces: frozenset[str]) -> tuple[Emitted, Axes]:
    """∂L/∂name where it is flat, which is affine in the multipliers, in coordinates."""
    scope = lifted.declarations
    opened = Coordinates(scope, spaces)
    slope = quadratic_form(expand(lagrangian(lifted), scope), scope[name])[1]
    unknowns = frozenset(multiplier.name for multiplier in lifted.multipliers)
    return Emitted(opened(slope), unknowns), opened.scope[name].letters


def _together(
    lifted: Problem, evaluator: Evaluator, gradients: list[Gradient]
) -> tuple[float, set[str]]:
    data, scope = evaluator.data, lifted.declarations
    held = [m for m in lifted.multipliers if m.size not in data.kernels]
    spaces = frozenset(d.size for d in (*held, *(scope[g.name] for g in gradients)) if d.is_vector)
    sizes = [np.abs(np.ravel(data.values[multiplier.name])) for multiplier in held]
    freedom = np.concatenate([np.zeros(0), *(size + _IDLE * size.max() for size in sizes)])
    offsets = dict(zip((m.name for m in held), np.cumsum([0, *map(len, sizes)]), strict=False))
    blocks, misses, doubts, mended = [], [], [], set()
    for gradient in gradients:
        if any(
            scope[n].role == "multiplier" and n not in offsets
            for n in t.names_in(gradient.derivative)
        ):
            continue
        slope, letters = _slope(lifted, gradient.name, spaces)
        matrix = slope.affine(Products(data, scope), letters, offsets, len(freedom)).matrix
        if matrix.shape[0] > _FEW_ROWS and np.bincount(matrix.indices).max(initial=0) <= 1:
            continue
        rows = np.repeat(gradient.flat.ravel(), matrix.shape[0] // gradient.flat.size)
        miss = evaluator.coordinates(gradient.derivative, gradient.letters)
        require_memory(32 * int(rows.sum()) * len(freedom), "checking the dual's equalities")
        blocks.append(dense(matrix[rows]) * freedom)
        misses.append(miss.value.astype(float).ravel()[rows])
        doubts.append(np.ravel(miss.radius)[rows])
        mended.add(gradient.name)
    if not blocks:
        return 0.0, mended
    return _least_move(*map(np.concatenate, (blocks, misses, doubts))), mended


def _least_move(matrix: Array, miss: Array, doubt: Array) -> float:
    """The largest entry of the least z with matrix·z = miss."""
    scale = np.abs(matrix).sum(axis=1)
    matrix, miss, doubt = (part[scale > 0] for part in (matrix, miss, doubt))
    scale = scale[scale > 0]
    if not len(scale):
        return 0.0
    matrix, miss, doubt = matrix / scale[:, None], miss / scale, doubt / scale
    if not np.isfinite(matrix).all():
        return np.inf
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    along = left.T @ miss
    # Rows that are exactly dependent miss by nothing but rounding in the direction that they lack.
    noise = np.linalg.norm(doubt) + 64 * EPSILON * np.linalg.norm(miss)
    along[np.abs(along) <= noise] = 0.0
    return float(np.abs((along / np.maximum(values, EPSILON * values[0])) @ right).max())
