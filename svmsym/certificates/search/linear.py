"""Sparse linear systems over the rationals, singular ones included."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat, fmpz, nmod_mat

from svmsym.certificates.checking.spaces import ZERO

Equation: TypeAlias = dict[Any, fmpq]  # Σ coefficient·unknown + equation[None] = 0
_PRIME = 2**62 - 57


class GaveUp(Exception):
    """The search ended with no claim, for the reason in the message."""


class Budget:
    """Counts work, in units of about one operation on small rationals, so results repeat."""

    def __init__(self, work: float) -> None:
        self.left = work

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < 0:
            raise GaveUp("the exact system is too large")


def solve(
    equations: list[Equation], guess: Callable[[Any], fmpq], budget: Budget
) -> dict[Any, fmpq] | None:
    """A solution that leaves undetermined unknowns at their guess, or None if there is none."""
    rows = {k: {x: c for x, c in equation.items() if c} for k, equation in enumerate(equations)}
    columns: dict[Any, set[int]] = defaultdict(set)
    for k, row in rows.items():
        for x in row:
            columns[x].add(k)
    columns.pop(None, None)
    unknowns = list(columns)
    eliminated = _eliminate(rows, columns, budget)
    values = _solve_dense(list(rows.values()), guess, budget)
    if values is None:
        return None
    fixed = {x for x, _ in eliminated}
    values |= {x: guess(x) for x in unknowns if x not in values and x not in fixed}
    # Over their common denominator, the values add without a long gcd at each step.
    scale = reduce(fmpz.lcm, {value.q for value in values.values()}, fmpz(1))
    scaled = {x: value * scale for x, value in values.items()} | {None: fmpq(scale)}
    for x, row in reversed(eliminated):
        scaled[x] = sum((c * scaled[other] for other, c in row.items()), ZERO)
        length = scaled[x].height_bits() / 500
        budget.spend(len(row) * (1 + length / 10 + (scaled[x].q.bit_length() / 500) ** 1.4))
        budget.spend(length**1.4 if scaled[x] != scale else 0)
        values[x] = scaled[x] / scale
    return values


def _eliminate(
    rows: dict[int, Equation], columns: dict[Any, set[int]], budget: Budget
) -> list[tuple[Any, Equation]]:
    """Substitute unknowns away, shortest row first, for as long as the system stays sparse."""
    queue = [(len(row), k) for k, row in rows.items()]
    heapq.heapify(queue)
    eliminated = []
    while queue:
        length, k = heapq.heappop(queue)
        row = rows.get(k)
        if row is not None and not row:
            del rows[k]
        if not row or len(row) != length or row.keys() == {None}:
            continue
        x = min((x for x in row if x is not None), key=lambda x: len(columns[x]))
        fill = length * (len(columns[x]) - 1)
        if length > 3 and fill > max(30, len(rows) ** 2 / 16):
            continue
        pivot = -rows.pop(k).pop(x)
        row = {other: c / pivot for other, c in row.items()}
        bits = max((c.height_bits() for c in row.values()), default=0)
        budget.spend(fill * (1 + (bits / 500) ** 1.4))
        for other in row.keys() - {None}:
            columns[other].discard(k)
        for j in columns.pop(x) - {k}:
            target = rows[j]
            factor = target.pop(x)
            for other, c in row.items():
                if total := target.get(other, ZERO) + factor * c:
                    target[other] = total
                    columns[other].add(j)
                else:
                    del target[other]
                    columns[other].discard(j)
            heapq.heappush(queue, (len(target), j))
        eliminated.append((x, row))
    return eliminated


def _solve_dense(
    rows: list[Equation], guess: Callable[[Any], fmpq], budget: Budget
) -> dict[Any, fmpq] | None:
    if any(row.keys() == {None} for row in rows):
        return None
    unknowns = list(dict.fromkeys(x for row in rows for x in row if x is not None))
    if not unknowns:
        return {}
    budget.spend(len(rows) * len(unknowns))
    table = [[row.get(x, ZERO) for x in unknowns] for row in rows]
    matrix = fmpq_mat(table)
    # A minor that is not 0 modulo a prime is not 0. The other rows are checked at the end.
    modular = nmod_mat(matrix.numer_denom()[0], _PRIME)
    basic, kept = _pivots(modular), _pivots(modular.transpose())
    bits = sum(max(c.height_bits() for c in table[k]) for k in kept)
    budget.spend(len(kept) ** 2 * bits / 600 + len(kept) * (bits / 300) ** 1.4)
    values = [guess(x) for x in unknowns]
    for column in basic:
        values[column] = ZERO
    constants = fmpq_mat([[row.get(None, ZERO)] for row in rows])
    rest = matrix * fmpq_mat(len(values), 1, values) + constants
    minor = fmpq_mat([[table[k][column] for column in basic] for k in kept])
    found = minor.solve(fmpq_mat(len(kept), 1, [-rest[k, 0] for k in kept]))
    for column, value in zip(basic, found.entries(), strict=True):
        values[column] = value
    if len(kept) < len(rows) and any(
        (matrix * fmpq_mat(len(values), 1, values) + constants).entries()
    ):
        return None
    return dict(zip(unknowns, values, strict=True))


def _pivots(matrix: nmod_mat) -> list[int]:
    echelon, rank = matrix.rref()
    found, column = [], 0
    for row in range(rank):
        while not int(echelon[row, column]):
            column += 1
        found.append(column)
    return found
