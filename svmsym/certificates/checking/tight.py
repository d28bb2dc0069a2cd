"""Values that a claim gives only as the solution of equations, since they may be irrational."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from flint import arb_mat

from svmsym.certificates.checking.spaces import ZERO, Real, TooLarge
from svmsym.errors import DataError

MOST_TOGETHER = 500
_UNFIXED = "the certificate takes a value from an equation that does not fix it"


class Tight(NamedTuple):
    """In place of a variable's value: the one that makes this row 0.

    In place of a multiplier's: the one that balances L along the variable of this number.
    """

    row: int


def solved(equations: Mapping[int, Mapping[int | None, Real]]) -> dict[int, Real]:
    """Encloses the one solution. Each unknown has an equation: Σ c·unknown + equation[None] = 0."""
    left = dict(equations)
    uses = Counter(x for equation in left.values() for x in equation)
    alone, order = [x for x in left if uses[x] == 1], []
    while alone:
        x = alone.pop()
        if not abs(left[x].get(x, ZERO)) > 0:
            raise DataError(_UNFIXED)
        order.append(x)
        for other in left.pop(x):
            uses[other] -= 1
            alone += [other] if other in left and uses[other] == 1 else []
    if len(left) > MOST_TOGETHER:
        raise TooLarge(f"over {MOST_TOGETHER} irrational equations must be solved together")
    values: dict[int, Real] = {}
    if left:
        matrix = arb_mat([[equation.get(x, ZERO) for x in left] for equation in left.values()])
        try:
            found = matrix.solve(arb_mat([[-row.get(None, ZERO)] for row in left.values()]))
        except ZeroDivisionError:
            raise DataError(_UNFIXED) from None
        values = dict(zip(left, found.entries(), strict=True))
    for x in reversed(order):
        rest = (c if y is None else c * values[y] for y, c in equations[x].items() if y != x)
        values[x] = -sum(rest, ZERO) / equations[x][x]
    return values
