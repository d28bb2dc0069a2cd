"""psd data: checking it, and supplying the hidden points whose inner products it holds."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import linalg

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.threads import threads_for
from svmsym.ground.types import Array
from svmsym.kernels.base import asymmetry
from svmsym.kernels.precomputed import PsdData
from svmsym.numeric.data import Data
from svmsym.problem.lifting import lift
from svmsym.problem.model import Declaration, Problem


def require_psd(array: Array, argument: str) -> None:
    """Over its last two axes, and up to rounding."""
    require_memory(24 * array.shape[-1] ** 2, f"testing that {argument} is positive semidefinite")
    for leading in np.ndindex(array.shape[:-2]):
        name, matrix = argument + "".join(f"[{k}]" for k in leading), array[leading]
        if not (scale := np.abs(matrix).max(initial=0)):
            continue
        if place := asymmetry(matrix, matrix, scale):
            i, j = place
            raise DataError(
                f"{name} must be symmetric, but row {i}, column {j} is {float(matrix[i, j])!r} and "
                f"row {j}, column {i} is {float(matrix[j, i])!r}"
            )
        unit = (matrix + matrix.T) / (2 * scale)
        allowed = 8 * EPSILON * np.sqrt(np.einsum("ij,ij", unit, unit) * len(unit))
        unit[np.diag_indices(len(unit))] += allowed
        try:
            with threads_for(len(unit)):
                linalg.cholesky(unit.T, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            least = linalg.eigvalsh((matrix + matrix.T) / 2, subset_by_index=(0, 0))[0]
            raise DataError(
                f"{name} must be positive semidefinite, but it has the eigenvalue {least:.3g}, "
                f"and rounding explains only {-allowed * scale:.1g}"
            ) from None


@lru_cache(maxsize=128)
def hidden_points(problem: Problem) -> tuple[Declaration, ...]:
    if not any(d.kind == "psd" for d in problem.givens):
        return ()
    return tuple(d for d in lift(problem).problem.declarations.values() if d.gram)


def with_hidden_points(problem: Problem, data: Data) -> Data:
    """Each set of them is a precomputed kernel's matrix, in a space of its own."""
    for points in hidden_points(problem):
        name, space, count = points.name, points.size, data.count(points.letters)
        matrix, exact = _block_diagonal(data.array(points.gram)), dict(data.exact)
        if not np.array_equal(matrix, matrix.T):
            matrix = (matrix + matrix.T) / 2
        elif points.gram in exact:
            given = dense(exact[points.gram]).reshape(data.values[points.gram].shape)
            exact[name] = _block_diagonal(given)
        data = replace(
            data,
            sizes={**data.sizes, space: count},
            values={**data.values, name: matrix},
            kernels={**data.kernels, space: PsdData()},
            exact=exact,
        )
    return data


def without_hidden_points(problem: Problem, data: Data) -> Data:
    hidden = {name for points in hidden_points(problem) for name in (points.name, points.size)}
    fields: list[Any] = [data.sizes, data.values, data.kernels, data.exact]
    sizes, values, kernels, exact = ({n: own[n] for n in own if n not in hidden} for own in fields)
    return replace(data, sizes=sizes, values=values, kernels=kernels, exact=exact)


def _block_diagonal(array: Array) -> Array:
    blocks = array.reshape(-1, *array.shape[-2:])
    require_memory(8 * len(blocks) * blocks.size, "a matrix with each psd matrix as a block")
    return blocks[0] if len(blocks) == 1 else linalg.block_diag(*blocks)
