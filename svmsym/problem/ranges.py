"""What the declared types prove about an expression's sign, by interval arithmetic."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from svmsym.atoms.intervals import LONGEST_NUMBER, Range, between
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, refusal

_MOST_CASES = 4  # two-valued factors that are tried both ways
_NONNEGATIVE = Range(Fraction(0))
_COUNT = between(Fraction(1), math.inf)
_BY_KIND = {
    "positive": Range(Fraction(0), nonzero=True),
    "nonnegative": _NONNEGATIVE,
    "sign": Range(Fraction(-1), Fraction(1), True),
}


def range_of(node: t.Node, declarations: Mapping[str, Declaration]) -> Range:
    """Labels (±1) and deltas (0 or 1) are tried case by case, so that (1 + y)/2 is nonnegative."""
    bound = t.bound_letters(node)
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
            _span(node, declarations, dict(zip(choices, values, strict=True))).range
            for values in itertools.product(*choices.values())
        ]
    except OverflowError:
        raise refusal(
            f"a number is longer than the limit of {LONGEST_NUMBER} bits", node.place
        ) from None
    return Range(
        min(c.low for c in cases), max(c.high for c in cases), all(c.nonzero for c in cases)
    )


def constant_value(node: t.Node) -> Fraction:
    """The value of an expression that holds numbers alone."""
    return Fraction(range_of(node, {}).low)


class _Span(NamedTuple):
    """A range, and those of its ends that are never reached: 1 − ρ is not 0 for ρ in (0, 1)."""

    range: Range
    unreached: frozenset[Fraction] = frozenset()

    def negated(self) -> _Span:
        return _Span(-self.range, frozenset(-end for end in self.unreached))

    def inverted(self) -> _Span:
        ends = (1 / end for end in self.unreached if end and self.range.sign)
        return _Span(self.range.reciprocal(), frozenset(ends))

    def plus(self, other: _Span) -> _Span:
        return self._joined(other, operator.add)

    def times(self, other: _Span) -> _Span:
        return self._joined(other, operator.mul)

    def _joined(self, other: _Span, join: Callable[[Any, Any], Any]) -> _Span:
        """A sum is at an end only where both parts are, and so is a product, unless it is 0."""
        whole = join(self.range, other.range)
        if not self.unreached and not other.unreached:
            return _Span(whole)
        reached = {join(a, b) for a in self._reached() for b in other._reached()}
        ends = {end for end in (whole.low, whole.high) if isinstance(end, Fraction)}
        unreached = frozenset(end for end in ends - reached if end or join is operator.add)
        return _Span(replace(whole, nonzero=whole.nonzero or 0 in unreached), unreached)

    def _reached(self) -> set[Fraction]:
        ends = {end for end in (self.range.low, self.range.high) if isinstance(end, Fraction)}
        return ends - self.unreached


def _declared(declared: Declaration, indices: tuple[t.Index, ...]) -> _Span:
    if declared.role == "size":
        return _Span(_COUNT)
    if declared.kind == "psd":
        return _Span(_NONNEGATIVE if indices[-1] == indices[-2] else Range())
    by_kind, bounds = _BY_KIND.get(declared.kind, Range()), declared.bounds
    if bounds is None:
        return _Span(by_kind)
    ends = (bounds.low, bounds.open_below), (bounds.high, bounds.open_above)
    unreached = frozenset(end for end, is_open in ends if is_open and isinstance(end, Fraction))
    return _Span(replace(bounds.range, nonzero=bounds.range.nonzero or by_kind.nonzero), unreached)


def _span(node: t.Node, declared: Mapping[str, Declaration], fixed: Mapping[t.Node, int]) -> _Span:
    if isinstance(node, t.Ref | t.Delta) and node in fixed:
        return _Span(between(Fraction(fixed[node]), Fraction(fixed[node])))
    parts = [_span(operand, declared, fixed) for operand in t.operands(node)]
    match node:
        case t.Ref(name, indices):
            return _declared(declared[name], indices)
        case t.Add():
            return reduce(_Span.plus, parts)
        case t.Neg():
            return parts[0].negated()
        case t.Mul():
            return reduce(_Span.times, parts)
        case t.Div():
            return parts[0].times(parts[1].inverted())
        case t.Call(t.Atom(exponent=2)) if parts[0].range.sign:
            return parts[0].times(parts[0])
    return _Span(_range(node, [part.range for part in parts]))


def _range(node: t.Node, parts: list[Range]) -> Range:
    match node:
        case t.Number(value):
            return between(value, value)
        case t.Delta() | t.Comparison():
            return Range(Fraction(0), Fraction(1))
        case t.Power(_, exponent):
            return parts[0] ** exponent
        case t.Sum():
            return _COUNT * parts[0] if parts[0].sign else Range()
        case t.When():
            return parts[0] * Range(Fraction(0), Fraction(1))
        case t.Call(atom):
            return atom.range(*parts)
        case t.Reduction(atom, _, _, where):
            found = atom.range(parts[0], parts[0])
            # Conditions may leave no entry. A list whose value is then infinite is an error.
            return found * Range(Fraction(0), Fraction(1)) if where and not atom.neutral else found
        case t.Dot() | t.SquaredNorm() | t.Norm():
            return _NONNEGATIVE if len(set(t.operands(node))) == 1 else Range()
    raise t.unknown(node)
