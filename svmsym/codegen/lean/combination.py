"""Writing one polynomial as a combination of others: the simplex method, in fractions."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

_Row = dict[int, Fraction]  # by column, with the right side under −1


def combination(
    target: Mapping[Any, Fraction], columns: Sequence[Mapping[Any, Fraction]], free: Collection[int]
) -> dict[int, Fraction] | None:
    """Weights, nonnegative but for the free columns', that make the target; or None."""
    table: dict[Hashable, _Row] = {key: {-1: value} for key, value in target.items()}
    for place, column in enumerate(columns):
        for key, value in column.items():
            table.setdefault(key, {})[place] = value
    rows, solved = list(table.values()), []
    for place in free:
        if holding := [row for row in rows if place in row]:
            chosen = min(holding, key=len)
            _pivot(chosen, place, holding)
            rows = [row for row in rows if row and row is not chosen]
            solved.append((place, chosen))
    rows = [{k: -v for k, v in row.items()} if row.get(-1, 0) < 0 else row for row in rows]
    shortfall: _Row = {}
    for row in rows:
        _add(shortfall, Fraction(1), row)
    basis = [-1 - k for k in range(len(rows))]
    while shortfall.get(-1):  # Bland's rule, which cannot circle
        entering = min((k for k, v in shortfall.items() if k >= 0 and v > 0), default=None)
        if entering is None:
            return None
        limits = (k for k, row in enumerate(rows) if row.get(entering, 0) > 0)
        leaving = min(limits, key=lambda k: (rows[k].get(-1, 0) / rows[k][entering], basis[k]))
        _pivot(rows[leaving], entering, [*rows, shortfall])
        basis[leaving] = entering
    weights = {k: row[-1] for k, row in zip(basis, rows, strict=True) if k >= 0 and -1 in row}
    for place, row in reversed(solved):
        others = sum(value * weights.get(k, 0) for k, value in row.items() if k != place)
        weights[place] = Fraction(row.get(-1, 0) - others)
    return {place: weight for place, weight in sorted(weights.items()) if weight}


def _pivot(chosen: _Row, place: int, rows: Sequence[_Row]) -> None:
    lead = chosen[place]
    chosen.update({k: value / lead for k, value in chosen.items()})
    for row in rows:
        if row is not chosen and place in row:
            _add(row, -row[place], chosen)


def _add(row: _Row, weight: Fraction, other: _Row) -> None:
    for k, value in other.items():
        row[k] = row.get(k, 0) + weight * value
        if not row[k]:
            del row[k]
