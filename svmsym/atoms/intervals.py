"""Interval arithmetic in exact rationals, which also knows when a value cannot be 0."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

End: TypeAlias = Fraction | float  # a float only when infinite
LONGEST_NUMBER = 4_000  # bits; past it, arithmetic raises OverflowError


@dataclass(frozen=True)
class Range:
    low: End = -math.inf
    high: End = math.inf
    nonzero: bool = False

    @property
    def is_zero(self) -> bool:
        return self.low == self.high == 0

    @property
    def is_positive(self) -> bool:
        return self.low > 0 or (self.low == 0 and self.nonzero)

    @property
    def sign(self) -> int:
        """1 if never negative, −1 if never positive, and 0 if it may be either."""
        return 1 if self.low >= 0 else -1 if self.high <= 0 else 0

    def __neg__(self) -> Range:
        return Range(-self.high, -self.low, self.nonzero)

    def __add__(self, other: Range) -> Range:
        apart = self.sign == other.sign != 0 and (self.nonzero or other.nonzero)
        return between(_plus(self.low, other.low), _plus(self.high, other.high), apart)

    def __mul__(self, other: Range) -> Range:
        ends = [_times(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return between(min(ends), max(ends), self.nonzero and other.nonzero)

    def __abs__(self) -> Range:
        if self.sign:
            return self if self.sign > 0 else -self
        return between(Fraction(0), max(-self.low, self.high), self.nonzero)

    def __pow__(self, exponent: int) -> Range:
        base = self.reciprocal() if exponent < 0 else self
        factors = [base if exponent % 2 else abs(base)] * abs(exponent)
        return reduce(Range.__mul__, factors, between(Fraction(1), Fraction(1)))

    def __contains__(self, other: Range) -> bool:
        return self.low <= other.low and other.high <= self.high and other.nonzero >= self.nonzero

    def reciprocal(self) -> Range:
        """Data that makes a divisor zero is refused later, so it is taken as nonzero here."""
        if self.sign < 0:
            return -(-self).reciprocal()
        if self.sign == 0 or self.is_zero:
            return Range(nonzero=True)
        low = Fraction(0) if self.high == math.inf else 1 / self.high
        return Range(low, 1 / self.low if self.low else math.inf, True)


REALS = Range()
NONNEGATIVE = Range(Fraction(0))
POSITIVE = Range(Fraction(0), nonzero=True)


def greatest(*options: Range) -> Range:
    low, high = max(r.low for r in options), max(r.high for r in options)
    return between(low, high, any(r.is_positive for r in options))


def _plus(a: End, b: End) -> End:
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _times(a: End, b: End) -> End:
    if a == 0 or b == 0:
        return Fraction(0)
    if isinstance(a, float) or isinstance(b, float):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b


def between(low: End, high: End, nonzero: bool = False) -> Range:
    for end in (low, high):
        if (
            isinstance(end, Fraction)
            and max(map(int.bit_length, end.as_integer_ratio())) > LONGEST_NUMBER
        ):
            raise OverflowError
    return Range(low, high, nonzero or low > 0 or high < 0)
