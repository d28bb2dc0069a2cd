"""Expression trees evaluated by plain loops in exact rationals.

This is the step checker's arithmetic. It shares nothing with the canonical form.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from svmsym.problem import tree as t
from svmsym.problem.tree import Letter, Node

# Each name's entries by their indices, counted from 0. A size is a name with one entry.
Values: TypeAlias = Mapping[str, Mapping[tuple[int, ...], Any]]
Position: TypeAlias = Mapping[Letter, int]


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

    def __bool__(self) -> bool:
        return any(self.entries)

    __radd__, __rmul__ = __add__, __mul__


def positions(letters: tuple[Letter, ...], values: Values) -> Iterator[dict[Letter, int]]:
    ranges = (range(int(values[letter.size][()])) for letter in letters)
    return (dict(zip(letters, entry, strict=True)) for entry in itertools.product(*ranges))


def tabulate(node: Node, letters: tuple[Letter, ...], values: Values) -> dict[tuple[int, ...], Any]:
    return {tuple(at.values()): evaluate(node, values, at) for at in positions(letters, values)}


def evaluate(node: Node | Letter, values: Values, at: Position) -> Any:
    match node:
        case t.Ref(name, indices):
            return values[name][tuple(evaluate(index, values, at) for index in indices)]
        case Letter():
            return at[node]
        case t.Number(value):
            return value
        case t.Mul(factors):
            return math.prod(evaluate(factor, values, at) for factor in factors)
        case t.Add(terms):
            return sum(evaluate(term, values, at) for term in terms)
        case t.Neg(operand):
            return -evaluate(operand, values, at)
        case t.Sum(letter, body):
            return sum(
                evaluate(body, values, {**at, **here}) for here in positions((letter,), values)
            )
        case t.Div(above, below):
            return evaluate(above, values, at) * (Fraction(1) / evaluate(below, values, at))
        case t.Power(base, exponent):
            return Fraction(evaluate(base, values, at)) ** exponent
        case t.Dot(left, right):
            return _scalar(evaluate(left, values, at) * evaluate(right, values, at))
        case t.SquaredNorm(operand):
            vector = evaluate(operand, values, at)
            return vector * vector
        case t.Call(atom, arguments):
            return Fraction(atom.value(*(Fraction(evaluate(a, values, at)) for a in arguments)))
        case t.Delta(left, right):
            return Fraction(evaluate(left, values, at) == evaluate(right, values, at))
    raise t.unknown(node)


def _scalar(product: Any) -> Any:
    """⟨0, v⟩ comes out as a vector of zeros where that 0 is written as a number."""
    if not isinstance(product, Vector):
        return product
    if product:
        raise TypeError("an inner product is taken with a scalar")
    return Fraction(0)
