"""The checker. It calls no solver, and everything that it says follows from weak duality.

For a feasible point v, and multipliers u that are nonnegative on the inequalities,

    min L(·, u)  ≤  the optimum  ≤  objective(v),        L = objective + Σ u·row.

L is a constant plus one parabola a·v² + b·v for each entry v, so its least value is the constant
less Σ b²/4a, provided that a > 0 or a = b = 0. Equal bounds prove v optimal. With the objective
left out of L, a positive least value proves that no point is feasible.

Values are held multiplied by their common denominator, `scale`, which spares a gcd at each step.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from svmsym.certificates.checking.program import SQUARE, ExpandedProgram, Terms
from svmsym.certificates.checking.spaces import ZERO, Real, Space, TooLarge
from svmsym.errors import DataError
from svmsym.report import Row

PRECISION = 192  # bits in a ball's midpoint
MOST_BITS = 2**18  # in a value, once over the common denominator
_MOST_WORK = 5e11  # values × bits^1.5


class Tight(NamedTuple):
    """In place of a variable's value: the one that makes this row 0."""

    row: int


@dataclass(frozen=True)
class Claim:
    """`bounds` enclose the least value of the program's objective. An infeasible claim has none."""

    kind: str
    bounds: tuple[fmpq, fmpq] | None
    variables: Sequence[Any]
    multipliers: Sequence[Any]


class Point:
    """The variables' values, and the rows' values there."""

    def __init__(self, program: ExpandedProgram, values: Sequence[Any]) -> None:
        self.program = program
        spaces: list[Any] = program.variable_spaces
        self.scale, self.values = scaled(values, program)
        self.products = cache(lambda v: spaces[v].products(self.values[v]))
        self.square = cache(lambda v: _square(self.values[v], spaces[v]))
        tight = {v: value.row for v, value in enumerate(values) if isinstance(value, Tight)}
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
        total = _Combination()
        for (v, p), c in terms.items():
            if p is None:
                total.add(c, ZERO if v is None else self.values[v])
            else:
                total.weights[p] += c * (self.scale if v is None else self.values[v])
        return fmpq(int(not space.is_zero(total.vector(space))))


class _Combination:
    """A sum of multiples of points and of vectors."""

    def __init__(self) -> None:
        self.weights: dict[int, Real] = defaultdict(fmpq)
        self.vectors: list[list[Real]] = []

    def add(self, factor: Real, vector: Any) -> None:
        if not isinstance(factor, fmpq) or not isinstance(vector, list):
            raise DataError("cannot certify: an equality of vectors is not rational and linear")
        self.vectors.append([factor * entry for entry in vector])

    def vector(self, space: Space) -> list[Real]:
        return [sum(parts) for parts in zip(space.vector(self.weights), *self.vectors, strict=True)]


class Lagrangian:
    """`scale`·L = constant + Σ (curvatures[v]·v² + slopes[v]·v)."""

    def __init__(
        self, program: ExpandedProgram, multipliers: Sequence[Any], objective: bool
    ) -> None:
        self.spaces = program.variable_spaces
        self.scale, self.multipliers = scaled(multipliers, program)
        self.constant = ZERO
        self.curvatures: list[Real] = [ZERO] * len(self.spaces)
        self.slopes: list[Any] = [_Combination() if space else ZERO for space in self.spaces]
        if objective:
            self._add(program.objective, self.scale)
        for terms, u, space in zip(program.rows, self.multipliers, program.row_spaces, strict=True):
            if space:
                self._add_vector_row(terms, u, space.products(u))
            elif u:
                self._add(terms, u)
        self.slopes = [
            slope.vector(space) if space else slope
            for slope, space in zip(self.slopes, self.spaces, strict=True)
        ]

    def _add(self, terms: Terms, u: Real) -> None:
        for (v, p), c in terms.items():
            if v is None:
                self.constant += u * c
            elif p is None:
                self.slopes[v] += u * c
            elif p == SQUARE:
                self.curvatures[v] += u * c
            else:
                self.slopes[v].weights[p] += u * c

    def _add_vector_row(self, terms: Terms, u: list[fmpq], products: list[Real]) -> None:
        for (v, p), c in terms.items():
            if p is None:
                self.slopes[v].add(c, u)
            else:
                self._add({(v, None): c}, products[p])

    def least(self) -> tuple[Real, list[int]]:
        """The least value of L, and the variables along which it is not proved bounded below."""
        total, unbounded = self.constant, []
        for v, (a, b, space) in enumerate(
            zip(self.curvatures, self.slopes, self.spaces, strict=True)
        ):
            if a > 0:
                total -= _square(b, space) / (4 * a)
            elif not (a == 0 and (space.is_zero(b) if space else b == 0)):
                unbounded.append(v)
        return total / self.scale, unbounded

    def is_stationary(self, v: int, point: Point) -> bool:
        a, b, value, space = self.curvatures[v], self.slopes[v], point.values[v], self.spaces[v]
        if space is None:
            return bool(2 * a * value + b * point.scale == 0)
        pairs = zip(value, b, strict=True)
        return isinstance(a, fmpq) and space.is_zero(
            [2 * a * x + y * point.scale for x, y in pairs]
        )


def check_claim(program: ExpandedProgram, claim: Claim, constraints: Iterable[str]) -> list[Row]:
    """One row a condition. Call it, and `expand`, with flint's precision at PRECISION."""
    names = set(constraints)
    rows = {name: places for name, places in program.places.items() if name in names}
    variables = {name: places for name, places in program.places.items() if name not in names}
    lagrangian = Lagrangian(program, claim.multipliers, objective=claim.kind != "infeasible")
    signed = [(r, u) for r, u in enumerate(lagrangian.multipliers) if not program.is_equality[r]]
    lower, unbounded = lagrangian.least()
    found = [
        _condition("dual feasibility", (r for r, u in signed if not u >= 0), rows),
        _condition("bounded Lagrangian", unbounded, variables),
    ]
    if claim.kind == "infeasible" or claim.bounds is None:
        return [*found, Row("contradiction", claim.kind == "infeasible" and bool(lower > 0))]

    point = Point(program, claim.variables)
    residuals = [point.residual(r) for r in range(len(program.rows))]
    holds = [g == 0 if equal else g <= 0 for g, equal in zip(residuals, program.is_equality)]  # noqa: B905
    found += [
        _condition("primal feasibility", (r for r, ok in enumerate(holds) if not ok), rows),
        Row("lower bound", bool(lower >= claim.bounds[0])),
        Row("upper bound", bool(point.objective() <= claim.bounds[1])),
    ]
    if claim.kind == "exact":
        moving = (v for v in range(len(point.values)) if not lagrangian.is_stationary(v, point))
        loose = (r for r, u in signed if not (u == 0 or residuals[r] == 0))
        found += [
            _condition("stationarity", moving, variables),
            _condition("complementary slackness", loose, rows),
            Row("duality gap", claim.bounds[0] == claim.bounds[1]),
        ]
    return found


def _condition(name: str, broken: Iterable[int], places: dict[str, range]) -> Row:
    numbers = list(broken)
    if not numbers:
        return Row(name, True)
    owner, span = next(item for item in places.items() if numbers[0] in item[1])
    more = f", and {len(numbers) - 1} more" * (len(numbers) > 1)
    return Row(name, False, note=f"broken by {owner}, entry {span.index(numbers[0])}{more}")


def _square(value: Any, space: Space | None) -> Real:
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
