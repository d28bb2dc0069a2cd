"""The checker. It calls no solver, and everything that it says follows from weak duality.

For a feasible point v, and multipliers u that are nonnegative on the inequalities,

    min L(·, u)  ≤  the optimum  ≤  objective(v),        L = objective + Σ u·row.

Equal bounds prove v optimal. With the objective left out of L, a positive least value proves that
no point is feasible.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from svmsym.certificates.checking.lagrangian import Lagrangian
from svmsym.certificates.checking.point import Point, scaled
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.terms import Undefined
from svmsym.certificates.checking.written import WrittenPoint, outside_types
from svmsym.errors import DataError
from svmsym.problem.model import Problem
from svmsym.report import Row

PRECISION = 192  # bits in a ball's midpoint


@dataclass(frozen=True)
class Claim:
    """`bounds` enclose the least value of the program's objective. An infeasible claim has none.

    A point of the problem `as_written` has None for each variable that lifting added.
    """

    kind: str
    bounds: tuple[fmpq, fmpq] | None
    variables: Sequence[Any]
    multipliers: Sequence[Any]
    as_written: bool = False


def check_claim(problem: Problem, program: ExpandedProgram, claim: Claim) -> list[Row]:
    """One row a condition. Call it, and `expand`, with flint's precision at PRECISION."""
    declared = program.expander.declared
    rows = {n: places for n, places in program.places.items() if declared[n].role != "variable"}
    variables = {name: places for name, places in program.places.items() if name not in rows}
    lagrangian = Lagrangian(program, claim.multipliers, objective=claim.kind != "infeasible")
    signed = [(r, u) for r, u in enumerate(lagrangian.multipliers) if not program.is_equality[r]]
    lower, unbounded = lagrangian.least()
    found = [
        _condition("dual feasibility", (r for r, u in signed if not u >= 0), rows),
        _condition("bounded Lagrangian", unbounded, variables),
    ]
    if claim.kind == "infeasible" or claim.bounds is None:
        return [*found, Row("contradiction", claim.kind == "infeasible" and bool(lower > 0))]

    point: Point | WrittenPoint
    if claim.as_written and claim.kind == "interval":
        scaled(claim.variables, program)  # raises where they are too long
        point = WrittenPoint(problem, program, claim.variables)
        broken = list(point.broken_rows())
    elif claim.as_written or program.curves:
        raise DataError("this proof needs to be an interval, at a point of the problem as written")
    else:
        point = Point(program, claim.variables)
        residuals = [point.residual(r) for r in range(len(program.rows))]
        pairs = enumerate(zip(residuals, program.is_equality, strict=True))
        broken = [r for r, (g, equal) in pairs if not (g == 0 if equal else g <= 0)]
    feasibility = _condition("primal feasibility", broken, rows)
    if feasibility.ok:
        outside = outside_types(problem, program, point.values)
        feasibility = _condition(feasibility.name, outside, variables)
    try:
        upper = Row("upper bound", bool(point.objective() <= claim.bounds[1]))
    except Undefined as error:
        upper = Row("upper bound", False, note=str(error).removeprefix("cannot certify: "))
    found += [feasibility, Row("lower bound", bool(lower >= claim.bounds[0])), upper]
    if claim.kind == "exact" and isinstance(point, Point):
        moving = (v for v in range(len(point.values)) if not lagrangian.is_stationary(v, point))
        loose = (r for r, u in signed if not (u == 0 or residuals[r] == 0))
        found += [
            _condition("stationarity", moving, variables),
            _condition("complementary slackness", loose, rows),
            Row("duality gap", claim.bounds[0] == claim.bounds[1]),
        ]
    elif all(row.ok for row in found) and not claim.bounds[0] <= claim.bounds[1]:
        found.append(Row("weak duality", False, note="the bounds cross, so an atom is at fault"))
    return found


def _condition(name: str, broken: Iterable[int], places: dict[str, range]) -> Row:
    numbers = list(broken)
    if not numbers:
        return Row(name, True)
    owner, span = next(item for item in places.items() if numbers[0] in item[1])
    more = f", and {len(numbers) - 1} more" * (len(numbers) > 1)
    return Row(name, False, note=f"broken by {owner}, entry {span.index(numbers[0])}{more}")
