"""A problem's trees, multiplied out over its data in exact arithmetic.

Each entry of a variable gets a number v, and each expression becomes a map from terms to their
coefficients. The terms are

    (None, None)  1                 (v, None)  v
    (None, p)     the point p       (v, p)     ⟨v, p⟩ for a vector v, and v·p for a scalar v
    (v, SQUARE)   v², or ‖v‖²

Lifting leaves no product of two different variables. If one turned up, it would be refused.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from numbers import Rational
from typing import Any, TypeAlias

from flint import arb, fmpq

from svmsym.certificates.checking.spaces import ONE, ZERO, Real, Space, rational, space_of_tables
from svmsym.errors import DataError
from svmsym.ground.rationals import exact_value
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.model import Problem
from svmsym.problem.primal import space_of

Terms: TypeAlias = dict[tuple[Any, Any], Real]
CONSTANT, SQUARE = (None, None), -1
MOST_DATA = 20_000_000  # entries of vector data, zeros included
MOST_STEPS = 50_000_000  # nodes of the trees, counted once for each value of their indices
_RANK_ONE = "cannot certify: the problem scales a vector by an inner product that holds a variable"


@dataclass(frozen=True)
class ExpandedProgram:
    """Minimise `objective`, with each row at most 0, or 0 where `is_equality`.

    The spaces are None for scalars. `places` gives the numbers of each variable's entries, and
    those of each constraint's rows.
    """

    objective: Terms
    rows: list[Terms]
    is_equality: list[bool]
    row_spaces: list[Space | None]
    variable_spaces: list[Space | None]
    places: Mapping[str, range]


def expand(lifted: Problem, data: Data) -> ExpandedProgram:
    expander = _Expander(lifted, data)
    rows: list[Terms] = []
    is_equality: list[bool] = []
    spaces: list[Space | None] = []
    for constraint in lifted.constraints:
        start, letters, residual = len(rows), constraint.letters, constraint.residual
        for values in itertools.product(*map(range, data.shape(letters))):
            rows.append(_tidy(expander.of(residual, dict(zip(letters, values, strict=True)))))
        expander.places[constraint.name] = range(start, len(rows))
        is_equality += [constraint.relation == "=="] * (len(rows) - start)
        spaces += [expander.space(residual)] * (len(rows) - start)
    objective = _tidy(expander.of(lifted.objective, {}))
    return ExpandedProgram(
        objective, rows, is_equality, spaces, expander.spaces_of, expander.places
    )


class _Expander:
    def __init__(self, problem: Problem, data: Data) -> None:
        self.declared, self.data = problem.declarations, data
        self.products_left = _step_limit(problem, data)
        self.spaces: dict[str, Space] = {}
        self.places: dict[str, range] = {}
        self.spaces_of: list[Space | None] = []
        self.entries: dict[str, list[Terms]] = {
            size: [{CONSTANT: fmpq(count)}] for size, count in data.sizes.items()
        }
        kernels = {space: k.to_json() | dict(k.unrounded) for space, k in data.kernels.items()}
        givens = sorted((d for d in problem.givens if d.name in data.values), key=lambda d: d.name)
        for size in {d.size for d in (*givens, *problem.variables) if d.is_vector}:
            tables = {d.name: data.unrounded(d.name) for d in givens if d.is_vector_of(size)}
            space = space_of_tables(list(tables.values()), data.sizes[size], kernels.get(size))
            self.spaces[size], points = space, iter(space.point)
            for name, table in tables.items():
                self.entries[name] = [{(None, next(points)): ONE} for _ in table]
        for given in (d for d in givens if not d.is_vector and d.kind != "index"):
            numbers = data.unrounded(given.name).ravel().tolist()
            self.entries[given.name] = [{CONSTANT: rational(number)} for number in numbers]
        for variable in problem.variables:
            start, count = len(self.spaces_of), data.count(variable.letters)
            self.places[variable.name] = range(start, start + count)
            self.spaces_of += [self.space(variable.ref)] * count
            self.entries[variable.name] = [{(v, None): ONE} for v in self.places[variable.name]]

    def space(self, node: t.Node) -> Space | None:
        return self.spaces.get(space_of(node, self.declared))

    def index(self, index: t.Index, at: dict[t.Letter, int]) -> int:
        if isinstance(index, t.Letter):
            return at[index]
        return int(self.data.values[index.name][tuple(self.index(i, at) for i in index.indices)])

    def of(self, node: t.Node, at: dict[t.Letter, int]) -> Terms:
        """The node, where each free index has the value that `at` gives it."""
        match node:
            case t.Ref():
                place = 0
                for number, index in enumerate(node.indices):
                    size = self.declared[node.name].letters[number].size
                    place = place * self.data.sizes[size] + self.index(index, at)
                return self.entries[node.name][place]
            case t.Neg():
                return {term: -c for term, c in self.of(node.operand, at).items()}
            case t.Add():
                return _total(self.of(term, at) for term in node.terms)
            case t.Number():
                return {CONSTANT: fmpq(node.value.numerator, node.value.denominator)}
            case t.Mul():
                return reduce(self.times, [self.of(factor, at) for factor in node.factors])
            case t.Dot(left, right):
                return self.times(self.of(left, at), self.of(right, at), left)
            case t.SquaredNorm(operand):
                vector = self.of(operand, at)
                return self.times(vector, vector, operand)
            case t.Sum(letter, body):
                values = range(self.data.sizes[letter.size])
                return _total(self.of(body, {**at, letter: value}) for value in values)
            case t.Div(above, below):
                return self.times(self.of(above, at), _inverse(self.of(below, at)))
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                factor = self.of(base, at) if exponent >= 0 else _inverse(self.of(base, at))
                return reduce(self.times, [factor] * abs(exponent), {CONSTANT: ONE})
            case t.Call(atom, arguments):
                return {CONSTANT: _applied(atom, [_constant(self.of(a, at)) for a in arguments])}
            case t.Delta(left, right):
                return {CONSTANT: ONE if self.index(left, at) == self.index(right, at) else ZERO}
        raise t.unknown(node)

    def times(self, left: Terms, right: Terms, vector: t.Node | None = None) -> Terms:
        """The product, or the inner product in the space of `vector`."""
        self.products_left -= len(left) * len(right)
        if self.products_left < 0:
            raise DataError("cannot certify: multiplying the problem out takes too many steps")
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
                    if space is None or SQUARE in (p, q):
                        raise DataError(_RANK_ONE)
                    c, point = c * space.between(p, q), None
                term = variable, point
                result[term] = result[term] + c if term in result else c
        return result


def _total(parts: Any) -> Terms:
    result: Terms = {}
    for part in parts:
        for term, c in part.items():
            result[term] = result[term] + c if term in result else c
    return result


def _tidy(terms: Terms) -> Terms:
    return {term: c for term, c in terms.items() if isinstance(c, arb) or c}


def _constant(terms: Terms) -> Real:
    if terms.keys() != {CONSTANT}:
        raise DataError("cannot certify: a variable is left inside a function or a divisor")
    return terms[CONSTANT]


def _applied(atom: t.Atom, numbers: list[Real]) -> Real:
    """Exact on rationals. On balls, a ball round the exact bounds over them."""
    lows, highs = ([_end(number, side) for number in numbers] for side in ("lower", "upper"))
    ends = atom.bounds(lows, highs)
    if not all(isinstance(end, Rational) for end in ends):
        raise DataError(f"cannot certify: {atom.name} has no exact value here")
    low, high = map(rational, ends)
    return low if low == high else arb(low).union(arb(high))


def _end(number: Real, side: str) -> Fraction:
    if not isinstance(number, arb):
        return exact_value(number)
    mantissa, exponent = getattr(number, side)().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _inverse(terms: Terms) -> Terms:
    if not abs(_constant(terms)) > 0:
        raise DataError("cannot certify: on this data the problem divides by zero")
    return {CONSTANT: 1 / terms[CONSTANT]}


def _step_limit(problem: Problem, data: Data) -> int:
    """In proportion to the data and the unknowns. An absurd problem is refused before any work."""

    def steps(node: t.Node) -> int:
        repeats = data.sizes[node.letter.size] if isinstance(node, t.Sum) else 1
        return 1 + repeats * sum(map(steps, t.operands(node)))

    vectors = [d for d in (*problem.givens, *problem.unknowns) if d.is_vector]
    held = sum(math.prod(data.sizes.get(size, 0) for size in d.shape) for d in vectors)
    if held > MOST_DATA:
        raise DataError(f"cannot certify: the vectors hold more than {MOST_DATA:,} numbers")
    rows = sum(data.count(c.letters) * steps(c.residual) for c in problem.constraints)
    scalars = [d for d in problem.givens if d.name in data.values and not d.is_vector]
    entries = sum(data.count(d.letters) for d in (*scalars, *problem.unknowns))
    limit = min(MOST_STEPS, 1_000_000 + 200 * entries)
    if rows + steps(problem.objective) > limit:
        raise DataError(f"cannot certify: writing the problem out takes over {limit:,} steps")
    return limit
