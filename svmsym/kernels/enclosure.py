"""A kernel's features in extended precision, each with a bound on its error. It imports SymPy."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache, reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import sympy

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import WIDE, WIDE_EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel
from svmsym.kernels.tiling import slices

Ball: TypeAlias = tuple[Array, Array]  # midpoints and radii

_TINY = np.finfo(float).tiny  # covers underflow
_LIBRARY = 8  # roundings allowed to one function of the C library
_SLOPE_AT_MOST_1 = {"Abs": np.abs, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "atan": np.arctan}
_MONOTONE = {"exp": np.exp, "log": np.log, "asin": np.arcsin, "acos": np.arccos, "Pow": np.power}
_EXTREMES = {"Max": np.maximum, "Min": np.minimum}


@lru_cache(maxsize=16)
def few_features(kernel: Kernel, width: int) -> tuple[sympy.Expr, ...]:
    """φ, with ⟨φ(x), φ(z)⟩ exactly the kernel. Raises DataError where it is long or not known."""
    return tuple(kernel._exact_features(width))


def feature_table(kernel: Kernel, points: Points) -> Ball:
    """φ of each row, and how far each entry may be from the true one."""
    features = few_features(kernel, points.shape[1])
    require_memory(48 * points.shape[0] * len(features), "the table of the kernel's features")
    value = np.empty((points.shape[0], len(features)), WIDE)
    radius = np.empty(value.shape)
    with np.errstate(all="ignore"):
        for band in slices(len(value), 1024):
            ball = _evaluator(dense(points[band]).astype(WIDE))
            for k, feature in enumerate(features):
                value[band, k], radius[band, k] = ball(feature)
        for row, _ in np.argwhere(~np.isfinite(value.astype(float) + radius))[:1]:
            raise DataError(f"kernel: {kernel!r} overflows or is undefined at row {row}")
    return value, radius * (1 + 2**-20)  # the radii were rounded too


def _evaluator(points: Array) -> Callable[[Any], Ball]:
    @cache
    def ball(part: Any) -> Ball:
        if part.is_Symbol:
            return points[:, int(part.name[1:]) - 1], np.zeros(1)
        if part.is_Atom:
            return _rounded(np.full(1, WIDE(str(part.evalf(30)))), 0)
        name, balls = type(part).__name__, [ball(argument) for argument in part.args]
        if part.is_Add:
            return reduce(lambda a, b: _rounded(a[0] + b[0], a[1] + b[1]), balls)
        if part.is_Mul:
            return reduce(_times, balls)
        if part.is_Pow and part.exp.is_Integer and part.exp:
            power = reduce(_times, balls[:1] * abs(int(part.exp)))
            return power if part.exp > 0 else _by_ends(np.reciprocal, [power])
        if name in _SLOPE_AT_MOST_1:
            return _rounded(_SLOPE_AT_MOST_1[name](balls[0][0]), balls[0][1], _LIBRARY)
        if name in _EXTREMES:
            values, radii = zip(*balls, strict=True)
            return reduce(_EXTREMES[name], values), reduce(np.maximum, radii)
        if name in _MONOTONE:
            return _by_ends(_MONOTONE[name], balls)
        raise DataError(f"kernel: the rounding of {name} in a feature cannot be bounded")

    return ball


def _rounded(value: Array, radius: Any, roundings: int = 1) -> Ball:
    return value, radius + roundings * WIDE_EPSILON / 2 * np.abs(value) + _TINY


def _times(a: Ball, b: Ball) -> Ball:
    return _rounded(a[0] * b[0], np.abs(a[0]) * b[1] + a[1] * (np.abs(b[0]) + b[1]))


def _by_ends(function: Callable[..., Array], balls: list[Ball]) -> Ball:
    """For a function that is monotone in each argument, and whose domain ends at −1, 0 or 1."""
    edges = (-np.inf, -1, 0, 1, np.inf)
    places = [[np.clip(edge, v - 2 * r, v + 2 * r) for edge in edges] for v, r in balls]
    value = function(*(v for v, _ in balls))
    radius = reduce(np.fmax, (np.abs(function(*place) - value) for place in product(*places)))
    return _rounded(value, radius, 2 * _LIBRARY)
