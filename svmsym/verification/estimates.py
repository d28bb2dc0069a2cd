"""Arrays that bound how far rounding has moved them, in extended precision or in fractions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmsym.ground.precision import EPSILON, WIDE, WIDE_EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.data import spread

_UNITS = {"O": 0.0, "d": EPSILON, "g": WIDE_EPSILON}  # of one rounding, by NumPy's type code


def magnitude(value: Any) -> Array:
    return np.abs(np.asarray(value, dtype=np.float64))


def widened(array: Any, *, exact: bool) -> Any:
    """In extended precision, or as exact fractions."""
    if not exact:
        return array.astype(WIDE)
    from flint import fmpq

    if array.size and isinstance(array.flat[0], fmpq):
        return array
    distinct, places = np.unique(np.ravel(array), return_inverse=True)
    fractions = [fmpq(*number.as_integer_ratio()) for number in distinct.tolist()]
    return np.array(fractions, dtype=object)[places].reshape(np.shape(array))


class Estimate:
    """The true value is within `radius` of `value`.

    `size` is the sum of the terms' magnitudes, and `steps` the most roundings that a term has been
    through. `error` is what came from elsewhere, such as from a kernel's values.
    """

    __slots__ = ("error", "size", "steps", "value")

    def __init__(self, value: Any, size: Any = None, error: Any = None, steps: int = 0) -> None:
        self.value, self.error, self.steps = np.asarray(value), error, steps
        self.size = magnitude(value) if size is None else size

    @staticmethod
    def of(array: Any, *, exact: bool, error: Any = None) -> Estimate:
        return Estimate(widened(np.asarray(array), exact=exact), magnitude(array), error)

    def holding(self, array: Array, error: Any = None) -> Estimate:
        """Other numbers, in the same arithmetic."""
        value = widened(array, exact=True) if self.is_exact else self._like(array)
        return Estimate(value, magnitude(array), error)

    def _like(self, value: Any) -> Any:
        """A fraction may come back as a bare int, which must not pass for a float."""
        return np.asarray(value, self.value.dtype)

    @property
    def is_exact(self) -> bool:
        return bool(self.value.dtype == object)

    @property
    def _rounding(self) -> float:
        return self.steps * _UNITS[self.value.dtype.char]

    @property
    def radius(self) -> Array:
        return plus(self._rounding * self.size, self.error)

    @property
    def upper(self) -> Array:
        return self.value.astype(float) + self.radius

    @property
    def lower(self) -> Array:
        return self.value.astype(float) - self.radius

    @property
    def is_zero(self) -> Array:
        """Where it is surely 0."""
        return (self.value == 0) & (self.radius == 0)

    @property
    def is_nonnegative(self) -> Array:
        """Where it surely is, even if too small for float64."""
        return (self.value >= 0) & (magnitude(self.value) >= self.radius)

    def converted(self, *, exact: bool) -> Estimate:
        """In fractions, or else in extended precision."""
        if self.value.dtype == (object if exact else WIDE):
            return self
        if not self.is_exact:
            return Estimate(widened(self.value, exact=exact), self.size, self.radius)
        leading = self.value.astype(float)
        rest = np.asarray(self.value - widened(leading, exact=True), float)
        return Estimate(leading.astype(WIDE) + rest, magnitude(leading), self.error, 2)

    def narrowed(self) -> Estimate:
        """In float64, which is quicker, and enough once nothing is left to cancel."""
        if self.is_exact:
            return self
        narrow = self.value.astype(float)
        if not self.steps and self.error is None and (narrow == self.value).all():
            return Estimate(narrow)
        return Estimate(narrow, None, self.radius, 1)

    def blurred(self, error: Any) -> Estimate:
        return Estimate(self.value, self.size, plus(self.error, error), self.steps)

    def mapped(self, linear: Callable[[Any], Any], steps: int = 0) -> Estimate:
        """Through a map that only selects, repeats or, in so many steps, adds up entries."""
        error = self.error
        if error is not None:
            same = np.shape(error) == self.value.shape
            error = linear(error if same else np.broadcast_to(error, self.value.shape))
        return Estimate(
            self._like(linear(self.value)), linear(self.size), error, self.steps + steps
        )

    def masked(self, kept: Any) -> Estimate:
        """Elsewhere it is exactly 0, even where it had no value."""
        if np.all(kept):
            return self
        value = np.where(kept, self.value, self.holding(np.zeros(())).value)
        error = None if self.error is None else np.where(kept, self.error, 0.0)
        return Estimate(value, np.where(kept, self.size, 0.0), error, self.steps)

    def total(self) -> Estimate:
        """NumPy adds a flat array pairwise, in blocks of 128."""
        steps = min(self.value.size, 160)
        return self.mapped(lambda array: np.add.reduce(array.ravel()), steps)

    def spread(self, shape: tuple[int, ...]) -> Estimate:
        if self.value.shape == shape and len(shape) == 1 and self.error is None:
            return self
        return self.mapped(lambda array: spread(np.asarray(array), shape))

    def scattered(self, places: Array, *shape: int) -> Estimate:
        """The sum of the entries that go to each flat place."""

        def scatter(array: Any) -> Any:
            sums = np.zeros(shape, array.dtype)
            np.add.at(sums.reshape(-1), places, array)
            return sums

        return self.mapped(scatter, int(np.bincount(places).max(initial=0)))

    def __getitem__(self, index: Any) -> Estimate:
        return self.mapped(lambda array: array[index])

    def __add__(self, other: Estimate) -> Estimate:
        error, steps = plus(self.error, other.error), max(self.steps, other.steps) + 1
        return Estimate(self._like(self.value + other.value), self.size + other.size, error, steps)

    def __radd__(self, zero: int) -> Estimate:
        return self

    def __neg__(self) -> Estimate:
        return Estimate(self._like(-self.value), self.size, self.error, self.steps)

    def __abs__(self) -> Estimate:
        return Estimate(self._like(np.abs(self.value)), self.size, self.error, self.steps)

    def __mul__(self, other: Estimate) -> Estimate:
        if not other.steps and other.error is None:  # a plain factor only scales the bounds
            size, error = (
                self.size * other.size,
                None if self.error is None else self.error * other.size,
            )
        elif not self.steps and self.error is None:
            return other * self
        else:
            a, most = magnitude(self.value), magnitude(other.value) + other._rounding * other.size
            size = a * other.size + np.abs(self.size - a) * most
            error = None if self.error is None else self.error * most
            error = error if other.error is None else plus(error, other.error * (a + self.radius))
        return Estimate(
            self._like(self.value * other.value), size, error, self.steps + other.steps + 1
        )

    def reciprocal(self) -> Estimate:
        """Its radius is infinite where the divisor may be 0."""
        divisor = magnitude(self.value)
        least = np.maximum(divisor - self.radius, 0)
        error = None if self.error is None else self.error / divisor / least
        value = (
            np.where(self.value == 0, self.value + 1, self.value) if self.is_exact else self.value
        )
        inverse = self._like(1 / value)
        return Estimate(inverse, self.size / divisor / least, error, self.steps + 1)


def plus(first: Any, second: Any) -> Any:
    """Of two errors, where None is none."""
    return second if first is None else first if second is None else first + second


def joined(parts: Sequence[Estimate]) -> Estimate:
    """End to end."""
    if len(parts) == 1:
        return parts[0]
    value, size = np.concatenate([p.value for p in parts]), np.concatenate([p.size for p in parts])
    error = None
    if any(part.error is not None for part in parts):
        error = np.concatenate([plus(np.zeros(part.value.shape), part.error) for part in parts])
    return Estimate(value, size, error, max(part.steps for part in parts))
