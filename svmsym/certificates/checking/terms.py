"""Trees, multiplied out over the data with no rounding.

Each entry of a variable gets a number v, and each expression becomes a map from terms to their
coefficients. The terms are

    (None, None)  1                 (v, None)  v
    (None, p)     the point p       (v, p)     ⟨v, p⟩ for a vector v, and v·p for a scalar v
    (v, SQUARE)   v², or ‖v‖²       (v, curve) a `Curve` whose first variable is v

Lifting leaves no product of two different variables. If one turned up, it would be refused.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from numbers import Rational
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from svmsym.atoms import LENGTH, Atom
from svmsym.certificates.checking.spaces import ONE, ZERO, Real, Space, rational
from svmsym.errors import DataError
from svmsym.ground.rationals import exact_value
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of

Terms: TypeAlias = dict[tuple[Any, Any], Real]
At: TypeAlias = dict[t.Letter, int]
CONSTANT, SQUARE = (None, None), -1
_MOST_EXPONENT = 2**14  # of 2, in a ball that becomes a fraction
_RANK_ONE = "cannot certify: the problem scales a vector by an inner product that holds a variable"


class Curve(NamedTuple):
    """An atom at these entries of variables. The length of one vector is its norm."""

    atom: Atom
    variables: tuple[int, ...]


class Undefined(DataError):
    """A function's arguments are not proved to lie in its domain."""


@dataclass
class Expander:
    """`entries` has those of each name, in row-major order."""

    declared: Mapping[str, Declaration]
    data: Data
    spaces: Mapping[str, Space]
    entries: dict[str, list[Terms]]
    products_left: float
    curves: dict[Curve, None] = field(default_factory=dict)  # each that was met, in order

    def space(self, node: t.Node) -> Space | None:
        return self.spaces.get(space_of(node, self.declared))

    def grid(self, letters: Sequence[t.Letter], outer: At | None = None) -> Iterator[At]:
        for values in itertools.product(*map(range, self.data.shape(tuple(letters)))):
            yield (outer or {}) | dict(zip(letters, values, strict=True))

    def index(self, index: t.Index | t.Number, at: At) -> int:
        """A position from 0, or a sign."""
        match index:
            case t.Letter():
                return at[index]
            case t.Ref():
                return int(self.data.values[index.name].flat[self._place(index, at)])
            case t.Offset(base, by):
                return self.index(base, at) + by
            case t.Fixed(size, by):
                return (self.data.sizes[size] if size else 0) + by - 1
            case t.Number(value) if value.denominator == 1:
                return int(value)
        raise t.unknown(index)

    def _place(self, ref: t.Ref, at: At) -> int:
        place = 0
        for number, index in enumerate(ref.indices):
            size = self.data.sizes[self.declared[ref.name].letters[number].size]
            if not 0 <= (position := self.index(index, at)) < size:
                raise DataError(f"cannot certify: an index of {ref.name} leaves its set")
            place = place * size + position
        return place

    def holds(self, where: t.Where, at: At) -> bool:
        return all(
            t.COMPARE[c.relation](self.index(c.left, at), self.index(c.right, at)) for c in where
        )

    def of(self, node: t.Node, at: At) -> Terms:
        """The node, where each free index has the value that `at` gives it."""
        match node:
            case t.Ref():
                return self.entries[node.name][self._place(node, at)]
            case t.Neg():
                return {term: -c for term, c in self.of(node.operand, at).items()}
            case t.Add():
                return total(self.of(term, at) for term in node.terms)
            case t.Number():
                return {CONSTANT: fmpq(node.value.numerator, node.value.denominator)}
            case t.Mul():
                return reduce(self.times, [self.of(factor, at) for factor in node.factors])
            case t.Dot(left, right):
                return self.inner(self.of(left, at), self.of(right, at), left)
            case t.SquaredNorm(operand):
                vector = self.of(operand, at)
                return self.inner(vector, vector, operand)
            case t.Sum(letter, body):
                values = range(self.data.sizes[letter.size])
                return total(self.of(body, {**at, letter: value}) for value in values)
            case t.When(where, body):
                return self.of(body, at) if self.holds(where, at) else {}
            case t.Div(above, below):
                return self.times(self.of(above, at), _inverse(self.of(below, at)))
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                factor = self.of(base, at) if exponent >= 0 else _inverse(self.of(base, at))
                return reduce(self.times, [factor] * abs(exponent), {CONSTANT: ONE})
            case t.Call(atom, arguments):
                return self._call(atom, [self.of(argument, at) for argument in arguments])
            case t.Reduction(atom, letters, body, where):
                allowed = (own for own in self.grid(letters, at) if self.holds(where, own))
                return self._call(atom, [self.of(body, own) for own in allowed])
            case t.Norm(operand):
                return self.norm(self.of(operand, at), operand)
            case t.Delta(left, right):
                return {CONSTANT: ONE if self.index(left, at) == self.index(right, at) else ZERO}
            case t.Comparison():
                return {CONSTANT: ONE} if self.holds((node,), at) else {}
        raise t.unknown(node)

    def _call(self, atom: Atom, arguments: list[Terms]) -> Terms:
        if all(terms.keys() <= {CONSTANT} for terms in arguments):
            return {CONSTANT: applied(atom, list(map(constant, arguments)))}
        variables: Any = tuple(next(iter(terms), CONSTANT)[0] for terms in arguments)
        if None in variables or atom.pieces or arguments != [{(v, None): ONE} for v in variables]:
            raise DataError(f"cannot certify: {atom.name} is left with more than a variable in it")
        self.curves[curve := Curve(atom, variables)] = None
        return {(variables[0], curve): ONE}

    def norm(self, terms: Terms, vector: t.Node) -> Terms:
        if any(v is not None for v, _ in terms):
            return self._call(LENGTH, [terms])
        return {CONSTANT: root(constant(self.inner(terms, terms, vector)))}

    def inner(self, left: Terms, right: Terms, vector: t.Node) -> Terms:
        return self.times(left, right, vector)

    def spend(self, products: int) -> None:
        self.products_left -= products
        if self.products_left < 0:
            raise DataError("cannot certify: multiplying the problem out takes too many steps")

    def times(self, left: Terms, right: Terms, vector: t.Node | None = None) -> Terms:
        """The product, or the inner product in the space of `vector`."""
        self.spend(len(left) * len(right))
        result: Terms = {}
        for (v, p), a in left.items():
            for (w, q), b in right.items():
                c, variable, point = a * b, w if v is None else v, q if p is None else p
                if v is not None and w is not None:
                    if v != w or point is not None:
                        raise DataError("cannot certify: the problem multiplies two variables")
                    point = SQUARE
                elif p is not None and q is not None:
                    space = None if vector is None else self.space(vector)
                    if space is None or not (is_point(p) and is_point(q)):
                        raise DataError(_RANK_ONE)
                    c, point = c * space.between(p, q), None
                term = variable, point
                result[term] = result[term] + c if term in result else c
        return result


def is_point(p: Any) -> bool:
    return isinstance(p, int) and p != SQUARE


def total(parts: Iterable[Mapping[Any, Real]]) -> Terms:
    result: Terms = {}
    for part in parts:
        for term, c in part.items():
            result[term] = result[term] + c if term in result else c
    return result


def tidy(terms: Terms) -> Terms:
    return {term: c for term, c in terms.items() if isinstance(c, arb) or c}


def constant(terms: Terms) -> Real:
    if not terms.keys() <= {CONSTANT}:
        raise DataError("cannot certify: a variable is left inside a function or a divisor")
    return terms.get(CONSTANT, ZERO)


def applied(atom: Atom, numbers: Sequence[Real]) -> Real:
    """The atom's value: a fraction where that is known to be exact, and else a ball round it."""
    if not numbers:
        if atom.neutral != 0:
            raise Undefined(f"cannot certify: {atom.name} is over no entries")
        return ZERO
    if atom.ball is None:
        ends = ([_end(number, side) for number in numbers] for side in ("lower", "upper"))
        bounds = atom.bounds(*ends)
        if not all(isinstance(end, Rational) for end in bounds):
            raise DataError(f"cannot certify: {atom.name} has no exact value here")
        low, high = map(rational, bounds)
        return low if low == high else arb(low).union(arb(high))
    ball = arb(atom.ball(*map(arb, numbers)))
    if not ball.is_finite():
        raise Undefined(f"cannot certify: {atom.name} is not proved to have a value here")
    return _simplest(ball)


def root(square: Real) -> Real:
    """Of a number that is known not to be negative."""
    return _simplest(arb(square).nonnegative_part().sqrt())


def _simplest(ball: arb) -> Real:
    return ball.fmpq() if ball.is_exact() and abs(ball.man_exp()[1]) < _MOST_EXPONENT else ball


def _end(number: Real, side: str) -> Fraction:
    if not isinstance(number, arb):
        return exact_value(number)
    edge, limit = getattr(number, side)(), arb(2) ** _MOST_EXPONENT
    if not abs(edge) < limit:
        raise Undefined("cannot certify: a value is too large to write as a fraction")
    if 0 < abs(edge) < 1 / limit:
        ends = (0, 1) if edge > 0 else (-1, 0)
        return Fraction(ends[side == "upper"], 2**_MOST_EXPONENT)
    return exact_value(edge.fmpq())


def _inverse(terms: Terms) -> Terms:
    if not abs(constant(terms)) > 0:
        raise Undefined("cannot certify: on this data the problem divides by zero")
    return {CONSTANT: 1 / terms[CONSTANT]}
