"""Arrays in extended precision that know how far rounding may have moved them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.ground.precision import WIDE, WIDE_EPSILON
from svmsym.ground.types import Array

_ROUNDING = 16 * WIDE_EPSILON  # of the terms' total size, for a whole expression


def magnitude(value: Any) -> Array:
    return np.abs(np.asarray(value, dtype=np.float64))


def widened(array: Any, *, exact: bool) -> Any:
    """In extended precision, or as exact fractions."""
    if exact:
        return np.asarray(
            np.frompyfunc(Fraction, 1, 1)(np.asarray(array, dtype=float)), dtype=object
        )
    return array.astype(WIDE)


class Estimate:
    """`size` is the sum of the terms' magnitudes. `error` is what float64 kernel values brought."""

    __slots__ = ("error", "size", "value")

    def __init__(self, value: Any, size: Any = None, error: Any = None) -> None:
        value = np.asarray(value)
        self.value = value if value.dtype == object else value.astype(WIDE, copy=False)
        self.size = magnitude(value) if size is None else size
        self.error = error

    @property
    def is_exact(self) -> bool:
        return bool(self.value.dtype == object)

    @property
    def _rounding(self) -> float:
        return 0.0 if self.is_exact else _ROUNDING

    @property
    def radius(self) -> Array:
        return _plus(self._rounding * self.size, self.error)

    def mapped(self, linear: Callable[[Any], Any]) -> Estimate:
        """Through a map that only selects, repeats or adds up entries."""
        error = (
            None if self.error is None else linear(np.broadcast_to(self.error, self.value.shape))
        )
        return Estimate(linear(self.value), linear(self.size), error)

    def __getitem__(self, index: Any) -> Estimate:
        return self.mapped(lambda array: array[index])

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(
            self.value + other.value, self.size + other.size, _plus(self.error, other.error)
        )

    def __radd__(self, zero: int) -> Estimate:
        return self

    def __neg__(self) -> Estimate:
        return Estimate(-self.value, self.size, self.error)

    def __abs__(self) -> Estimate:
        return Estimate(np.abs(self.value), self.size, self.error)

    def __mul__(self, other: Estimate) -> Estimate:
        a, b = magnitude(self.value), magnitude(other.value)
        size = a * other.size + (self.size - a) * (b + other._rounding * other.size)
        error = None if self.error is None else self.error * b
        if other.error is not None:
            error = _plus(error, other.error * _plus(a, self.error))
        return Estimate(self.value * other.value, size, error)

    def reciprocal(self) -> Estimate:
        inverse = 1 / self.value
        slope = magnitude(inverse) ** 2
        return Estimate(
            inverse, self.size * slope, None if self.error is None else self.error * slope
        )


def _plus(first: Any, second: Any) -> Any:
    return second if first is None else first if second is None else first + second


def applied(function: Callable[..., Any], arguments: Sequence[Estimate]) -> Estimate:
    """An argument whose rounding cannot move the function passes on none of it."""
    wide = [argument.value.astype(WIDE) for argument in arguments]
    centre = function(*wide)
    size, error = magnitude(centre), np.zeros(np.shape(centre))
    for k, argument in enumerate(arguments):
        step = _plus(_ROUNDING * argument.size, argument.error)
        ends = (function(*wide[:k], wide[k] + move, *wide[k + 1 :]) for move in (-step, step))
        contends = np.logical_or(*(end != centre for end in ends))
        size = np.maximum(size, contends * argument.size)
        error = np.maximum(error, contends * _plus(0.0, argument.error))
    return Estimate(function(*(argument.value for argument in arguments)), size, error)
