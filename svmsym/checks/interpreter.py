"""Expression trees evaluated by plain loops in exact rationals, but for functions such as log.

This is the step checker's arithmetic. It shares nothing with the canonical form. A random point
seldom lies in every domain, so log and sqrt take the argument's magnitude: that keeps their laws.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from svmsym.atoms import LENGTH, Atom
from svmsym.checks.inexact import Near, Undefined, rounded
from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.tree import Letter, Node

# Each name's entries by their indices, counted from 0. A size is a name with one entry.
Values: TypeAlias = Mapping[str, Mapping[tuple[int, ...], Any]]
Position: TypeAlias = Mapping[Letter, int]
_ONE = Fraction(1)
# With this name among the values, a quotient keeps its sign outside its domain: 1/a is 1/|a|.
KEEP_SIGNS = "keep signs"


class InDomain(dict[str, Any]):
    """Values at which a function outside its domain raises Undefined."""


class Vector:
    """Its product with another vector is the inner product. The number 0 is also its zero."""

    def __init__(self, entries: Any) -> None:
        self.entries = tuple(entries)

    def __add__(self, other: Any) -> Vector:
        if not isinstance(other, Vector):
            if other != 0:
                raise TypeError("a scalar is added to a vector")
            return self
        return Vector(a + b for a, b in zip(self.entries, other.entries, strict=True))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Vector):
            return sum(a * b for a, b in zip(self.entries, other.entries, strict=True))
        return Vector(a * other for a in self.entries)

    def __neg__(self) -> Vector:
        return Vector(-a for a in self.entries)

    def __sub__(self, other: Any) -> Vector:
        return self + -other

    def __rsub__(self, other: Any) -> Vector:
        return -self + other

    def __bool__(self) -> bool:
        return any(self.entries)

    __radd__, __rmul__ = __add__, __mul__


def positions(letters: tuple[Letter, ...], values: Values) -> Iterator[dict[Letter, int]]:
    ranges = (range(int(values[letter.size][()])) for letter in letters)
    return (dict(zip(letters, entry, strict=True)) for entry in itertools.product(*ranges))


def tabulate(node: Node, letters: tuple[Letter, ...], values: Values) -> dict[tuple[int, ...], Any]:
    return {tuple(at.values()): evaluate(node, values, at) for at in positions(letters, values)}


def holds(where: t.Where, values: Values, at: Position) -> bool:
    return all(evaluate(condition, values, at) for condition in where)


def evaluate(node: Node | Letter, values: Values, at: Position) -> Any:
    match node:
        case t.Ref(name, indices):
            return values[name][
                tuple([evaluate(i, values, at) for i in indices]) if indices else ()
            ]
        case Letter():
            return at[node]
        case t.Number(value):
            return value
        case t.Mul(factors):
            return math.prod(evaluate(factor, values, at) for factor in factors)
        case t.Add(terms):
            return _total(terms, values, at)
        case t.Neg(operand):
            return -evaluate(operand, values, at)
        case t.Sum(letter, body):
            return sum(
                evaluate(body, values, {**at, **here}) for here in positions((letter,), values)
            )
        case t.Div(above, below):
            return evaluate(above, values, at) * (_ONE / evaluate(below, values, at))
        case t.Power(base, exponent):
            raised = _ONE * evaluate(base, values, at)
            return (raised if exponent >= 0 else _ONE / raised) ** abs(exponent)
        case t.Dot(left, right):
            return _scalar(evaluate(left, values, at) * evaluate(right, values, at))
        case t.SquaredNorm(operand):
            vector = evaluate(operand, values, at)
            return vector * vector
        case t.Call(atom, arguments):
            return _applied(atom, [evaluate(a, values, at) for a in arguments], values)
        case t.When(where, body):
            return evaluate(body, values, at) if holds(where, values, at) else Fraction(0)
        case t.Comparison(left, relation, right):
            sides = evaluate(left, values, at), evaluate(right, values, at)
            return Fraction(t.COMPARE[relation](*sides))
        case t.Offset(base, by):
            return evaluate(base, values, at) + by
        case t.Fixed(size, by):
            return (int(values[size][()]) if size else 0) + by - 1
        case t.Reduction(atom, letters, body, where):
            places = ({**at, **here} for here in positions(letters, values))
            entries = [evaluate(body, values, p) for p in places if holds(where, values, p)]
            if not entries and atom.neutral:
                raise Undefined(f"has no entries in one {atom.name} over an index")
            return _applied(atom, entries or [0], values)
        case t.Norm(operand):
            vector = evaluate(operand, values, at)
            return _applied(LENGTH, list(vector.entries) if vector else [0], values)
        case t.Delta(left, right):
            return Fraction(evaluate(left, values, at) == evaluate(right, values, at))
    raise t.unknown(node)


def _total(terms: tuple[Node, ...], values: Values, at: Position) -> Any:
    """Rational terms are added in whole numbers and reduced once, which is several times faster."""
    above, below, others = 0, 1, []
    for term in terms:
        top, bottom, rest = 1, 1, []
        if type(term) is t.Neg:
            top, term = -1, term.operand
        for factor in term.factors if type(term) is t.Mul else (term,):
            value = factor.value if type(factor) is t.Number else evaluate(factor, values, at)
            if type(value) is Fraction:
                numerator, denominator = value.as_integer_ratio()
                top, bottom = top * numerator, bottom * denominator
            else:
                rest.append(value)
        if rest:
            others.append(math.prod(rest, start=Fraction(top, bottom)))
        else:
            common = math.lcm(below, bottom)
            above, below = above * (common // below) + top * (common // bottom), common
    return sum(others, Fraction(above, below))


def _applied(atom: Atom, arguments: list[Any], values: Values) -> Any:
    if atom.ball is None:
        value = atom.value(*(_ONE * argument for argument in arguments))
        return value if isinstance(value, Near) else Fraction(value)
    outside = any(a < 0 < atom.argument(k).domain.sign for k, a in enumerate(arguments))
    if not outside or isinstance(values, InDomain):
        return rounded(atom, arguments)
    is_signed = atom.range(*(argument.domain for argument in atom.arguments)).sign
    if not atom.spelling or (is_signed and KEEP_SIGNS in values):
        return rounded(atom, [abs(argument) for argument in arguments])
    named: Values = {str(k): {(): argument} for k, argument in enumerate(arguments)}
    return evaluate(spelt(t.Call(atom, tuple(map(t.Ref, named)))), named, {})


def _scalar(product: Any) -> Any:
    """⟨0, v⟩ comes out as a vector of zeros where that 0 is written as a number."""
    if not isinstance(product, Vector):
        return product
    if product:
        raise TypeError("an inner product is taken with a scalar")
    return Fraction(0)
