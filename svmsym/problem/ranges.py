"""What the declared types prove about an expression's sign, by interval arithmetic."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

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
            _range(node, declarations, dict(zip(choices, values, strict=True)))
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


def _range(node: t.Node, declared: Mapping[str, Declaration], fixed: Mapping[t.Node, int]) -> Range:
    if isinstance(node, t.Ref | t.Delta) and node in fixed:
        return between(Fraction(fixed[node]), Fraction(fixed[node]))
    parts = [_range(operand, declared, fixed) for operand in t.operands(node)]
    match node:
        case t.Number(value):
            return between(value, value)
        case t.Ref(name) if declared[name].role == "size":
            return _COUNT
        case t.Ref(name):
            return _BY_KIND.get(declared[name].kind, Range())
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
            return parts[0] ** exponent
        case t.Sum():
            return _COUNT * parts[0] if parts[0].sign else Range()
        case t.Call(atom):
            return atom.range(*parts)
        case t.Dot() | t.SquaredNorm():
            return _NONNEGATIVE if len(set(t.operands(node))) == 1 else Range()
    raise t.unknown(node)
