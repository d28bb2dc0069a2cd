"""Values that a claim gives only as the solution of equations, since they may be irrational."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from flint import arb_mat

from svmsym.certificates.checking.spaces import ZERO, Real, TooLarge
from svmsym.errors import DataError

MOST_TOGETHER = 500


class Tight(NamedTuple):
    """In place of a variable's value: the one that makes the row of this number 0.

    In place of a multiplier's: the one that balances L along the variable of this number, or along
    that vector's `coordinate`.
    """

    number: int
    coordinate: int | None = None


def peeled(equations: Mapping[int, Mapping[Any, Real]]) -> dict[int, Any]:
    """Equations that can be left to the last, the very last first, each with its own unknown."""
    holders = defaultdict(set)
    for k, equation in equations.items():
        for x in equation:
            holders[x].add(k)
    found, waiting = {}, list(holders)
    for x in waiting:
        if x is not None and len(holders[x]) == 1 and abs(equations[k := min(holders[x])][x]) > 0:
            found[k] = x
            for other in equations[k]:
                holders[other].remove(k)
                waiting += [other] if len(holders[other]) == 1 else []
    return found


def solved(equations: Mapping[int, Mapping[int | None, Real]]) -> dict[int, Real]:
    """Encloses the one solution of the equations Σ c·unknown + equation[None] = 0.

    Their keys are the unknowns, in any order.
    """
    last = peeled(equations)
    rows = [equation for k, equation in equations.items() if k not in last]
    unknowns = sorted(equations.keys() - set(last.values()))
    if len(rows) > MOST_TOGETHER:
        raise TooLarge(f"over {MOST_TOGETHER} irrational equations must be solved together")
    values: dict[int, Real] = {}
    if rows:
        matrix = arb_mat([[row.get(x, ZERO) for x in unknowns] for row in rows])
        try:
            found = matrix.solve(arb_mat([[-row.get(None, ZERO)] for row in rows]))
        except ZeroDivisionError:
            raise DataError(
                "the certificate's equations do not fix the values that they define"
            ) from None
        values = dict(zip(unknowns, found.entries(), strict=True))
    for k, x in reversed(last.items()):
        rest = (c if y is None else c * values[y] for y, c in equations[k].items() if y != x)
        values[x] = -sum(rest, ZERO) / equations[k][x]
    return values
