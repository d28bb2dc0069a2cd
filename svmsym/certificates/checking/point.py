"""A lifted problem at a point.

Values are held multiplied by their common denominator, `scale`, which spares a gcd at each step.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from flint import fmpq, fmpz

from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ZERO, Real, Space, TooLarge
from svmsym.certificates.checking.terms import SQUARE, Terms
from svmsym.certificates.checking.tight import Tight
from svmsym.errors import DataError

MOST_BITS = 2**18  # in a value, once over the common denominator
_MOST_WORK = 5e11  # values × bits^1.5


class Point:
    """The variables' values, and there the values of rows that hold no curve."""

    def __init__(self, program: ExpandedProgram, values: Sequence[Any]) -> None:
        self.program = program
        spaces: list[Any] = program.variable_spaces
        self.scale, self.values = scaled(values, program)
        self.products = cache(lambda v: spaces[v].products(self.values[v]))
        self.square = cache(lambda v: square_of(self.values[v], spaces[v]))
        tight = {v: value.number for v, value in enumerate(values) if isinstance(value, Tight)}
        for v, r in tight.items():
            rest = dict(program.rows[r])
            slope = rest.pop((v, None), ZERO)
            if program.row_spaces[r] or not abs(slope) > 0 or any(w in tight for w, _ in rest):
                raise DataError("the certificate takes a variable from a row that does not fix it")
            self.values[v] = -self.value(rest) / slope
        self._tight_rows = set(tight.values())

    def value(self, terms: Terms) -> Real:
        """A scalar expression's value, times `scale`."""
        total, squares = ZERO, ZERO
        for (v, p), c in terms.items():
            if p is None:
                total += c * (self.scale if v is None else self.values[v])
            elif p == SQUARE:
                squares += c * self.square(v)
            else:
                total += c * self.products(v)[p]
        return total if squares is ZERO else total + squares / self.scale

    def objective(self) -> Real:
        return self.value(self.program.objective) / self.scale

    def residual(self, r: int) -> Real:
        """A row's value times `scale`. For an equality of vectors: 0 if it holds, and 1 if not."""
        terms, space = self.program.rows[r], self.program.row_spaces[r]
        if space is None:
            return ZERO if r in self._tight_rows else self.value(terms)
        total = Combination()
        for (v, p), c in terms.items():
            if p is None:
                total.add(c, ZERO if v is None else self.values[v])
            else:
                total.weights[p] += c * (self.scale if v is None else self.values[v])
        return fmpq(int(not space.is_zero(total.vector(space))))


class Combination:
    """A sum of multiples of points and of vectors."""

    def __init__(self) -> None:
        self.weights: dict[int, Real] = defaultdict(fmpq)
        self.vectors: list[list[Real]] = []

    def add(self, factor: Real, vector: Any) -> None:
        if not isinstance(vector, list):
            raise DataError("cannot certify: an equality of vectors is not linear")
        self.vectors.append([factor * entry for entry in vector])

    def vector(self, space: Space) -> list[Real]:
        return [sum(parts) for parts in zip(space.vector(self.weights), *self.vectors, strict=True)]


def square_of(value: Any, space: Space | None) -> Real:
    return space.square(value) if space else value * value


def _numbers(values: Sequence[Any]) -> Iterator[fmpq]:
    for value in values:
        yield from value if isinstance(value, list) else [value] * isinstance(value, fmpq)


def scaled(values: Sequence[Any], program: ExpandedProgram) -> tuple[fmpq, list[Any]]:
    """The common denominator, and the values multiplied by it."""
    scale, numbers = fmpz(1), list(_numbers(values))
    room = min(MOST_BITS, (_MOST_WORK / (1 + len(numbers) + len(program.rows))) ** (2 / 3))
    room -= max((x.p.bit_length() - x.q.bit_length() for x in numbers), default=0)
    for denominator in {number.q for number in numbers}:
        scale = scale.lcm(denominator)
        if scale.bit_length() > room:
            raise TooLarge("the exact numbers are too long to check")

    def times(value: Any) -> Any:
        if isinstance(value, fmpq):
            return fmpq(value.p * (scale // value.q)) if value else value
        return [times(entry) for entry in value] if isinstance(value, list) else value

    return fmpq(scale), [times(value) for value in values]
