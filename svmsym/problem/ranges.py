"""What the declared types prove about an expression's sign, by interval arithmetic."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, refusal

End: TypeAlias = Fraction | float  # a float only when infinite
_MOST_CASES = 4  # two-valued factors that are tried both ways
_LONGEST_NUMBER = 4_000  # bits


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
        return _between(_plus(self.low, other.low), _plus(self.high, other.high), apart)

    def __mul__(self, other: Range) -> Range:
        ends = [_times(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return _between(min(ends), max(ends), self.nonzero and other.nonzero)

    def __abs__(self) -> Range:
        if self.sign:
            return self if self.sign > 0 else -self
        return _between(Fraction(0), max(-self.low, self.high), self.nonzero)

    def reciprocal(self) -> Range:
        """Data that makes a divisor zero is refused later, so it is taken as nonzero here."""
        if self.sign < 0:
            return -(-self).reciprocal()
        if self.sign == 0 or self.is_zero:
            return Range(nonzero=True)
        low = Fraction(0) if self.high == math.inf else 1 / self.high
        return Range(low, 1 / self.low if self.low else math.inf, True)


def _plus(a: End, b: End) -> End:
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _times(a: End, b: End) -> End:
    if a == 0 or b == 0:
        return Fraction(0)
    if isinstance(a, float) or isinstance(b, float):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b


def _between(low: End, high: End, nonzero: bool = False) -> Range:
    for end in (low, high):
        if (
            isinstance(end, Fraction)
            and max(map(int.bit_length, end.as_integer_ratio())) > _LONGEST_NUMBER
        ):
            raise OverflowError
    return Range(low, high, nonzero or low > 0 or high < 0)


_NONNEGATIVE = Range(Fraction(0))
_COUNT = _between(Fraction(1), math.inf)
_BY_KIND = {
    "positive": Range(Fraction(0), nonzero=True),
    "nonnegative": _NONNEGATIVE,
    "sign": Range(Fraction(-1), Fraction(1), True),
}


def range_of(node: t.Node, declarations: Mapping[str, Declaration]) -> Range:
    """Labels (±1) and deltas (0 or 1) are tried case by case, so that (1 + y)/2 is nonnegative."""
    bound = {part.letter for part in t.walk(node) if isinstance(part, t.Sum)}
    choices = {
        part: (0, 1) if isinstance(part, t.Delta) else (-1, 1)
        for part in t.walk(node)
        if isinstance(part, t.Delta)
        or (isinstance(part, t.Ref) and declarations[part.name].kind == "sign")
        if bound.isdisjoint(t.free_letters(part))
    }
    if len(choices) > _MOST_CASES:
        choices = {}
    try:
        cases = [
            _range(node, declarations, dict(zip(choices, values, strict=True)))
            for values in itertools.product(*choices.values())
        ]
    except OverflowError:
        raise refusal(
            f"a number is longer than the limit of {_LONGEST_NUMBER} bits", node.place
        ) from None
    return Range(
        min(c.low for c in cases), max(c.high for c in cases), all(c.nonzero for c in cases)
    )


def exact_value(node: t.Node) -> Fraction:
    """The value of an expression that holds numbers alone."""
    return Fraction(range_of(node, {}).low)


def _range(node: t.Node, declared: Mapping[str, Declaration], fixed: Mapping[t.Node, int]) -> Range:
    if isinstance(node, t.Ref | t.Delta) and node in fixed:
        return _between(Fraction(fixed[node]), Fraction(fixed[node]))
    parts = [_range(operand, declared, fixed) for operand in t.operands(node)]
    match node:
        case t.Number(value):
            return _between(value, value)
        case t.Ref(name):
            return (
                _COUNT
                if declared[name].role == "size"
                else _BY_KIND.get(declared[name].kind, Range())
            )
        case t.Delta():
            return Range(Fraction(0), Fraction(1))
        case t.Add():
            return reduce(Range.__add__, parts)
        case t.Neg():
            return -parts[0]
        case t.Mul():
            return reduce(Range.__mul__, parts)
        case t.Div():
            return parts[0] * parts[1].reciprocal()
        case t.Power(_, exponent):
            base = parts[0].reciprocal() if exponent < 0 else parts[0]
            factors = [base if exponent % 2 else abs(base)] * abs(exponent)
            return reduce(Range.__mul__, factors, _between(Fraction(1), Fraction(1)))
        case t.Sum():
            return _COUNT * parts[0] if parts[0].sign else Range()
        case t.Abs():
            return abs(parts[0])
        case t.Max():
            low, high = max(p.low for p in parts), max(p.high for p in parts)
            return _between(low, high, any(p.is_positive for p in parts))
        case t.Dot(left, right) if left != right:
            return Range()
    return _NONNEGATIVE
