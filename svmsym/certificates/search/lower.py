"""Multipliers near the float ones at which the Lagrangian is provably bounded below.

That takes a slope of exactly 0 along each variable with no curvature. Those are the optimality
conditions of a linear programme in steps along such variables, in which no row has any
slack. So pivoting finds them. It moves few multipliers, and prefers rows that are nearly active.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from flint import fmpq

from svmsym.certificates.checking.lagrangian import Lagrangian
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ZERO
from svmsym.certificates.checking.terms import CONSTANT, SQUARE, Terms
from svmsym.certificates.search.active_set import Values, zeros
from svmsym.certificates.search.exact import independent
from svmsym.certificates.search.linear import Budget, GaveUp, solve
from svmsym.certificates.search.pivoting import Start, pivot


def feasible_multipliers(program: ExpandedProgram, start: Start, budget: Budget) -> Values:
    curved = {v for terms in (program.objective, *program.rows) for v, p in terms if p == SQUARE}
    vector_rows = [r for r, space in enumerate(program.row_spaces) if space]
    tied = {v for r in vector_rows for v, _ in program.rows[r]} - curved - {None}
    settled = curved | tied | {None}

    def flat(terms: Terms) -> Terms:
        return {term: c for term, c in terms.items() if term[0] not in settled}

    rows = [flat(terms) for terms in program.rows]
    steps = independent(replace(program, objective=flat(program.objective), rows=rows))
    _, multipliers = pivot(steps, replace(start, variables=zeros(steps.variable_spaces)), budget)
    if vectors := sorted(v for v in tied if program.variable_spaces[v]):
        _flatten_vectors(program, multipliers, vectors, vector_rows, budget)
    if scalars := {v for v in tied if not program.variable_spaces[v]}:
        _flatten_scalars(program, multipliers, scalars)
    return multipliers


def _flatten_vectors(
    program: ExpandedProgram,
    multipliers: Values,
    vectors: list[int],
    rows: list[int],
    budget: Budget,
) -> None:
    """The multipliers of equalities of vectors take up the slopes of the vectors in them."""
    lagrangian = Lagrangian(program, multipliers, objective=True)
    equations = [
        {(r, k): program.rows[r][v, None] for r in rows if (v, None) in program.rows[r]}
        | {None: slope / lagrangian.scale}
        for v in vectors
        for k, slope in enumerate(lagrangian.slopes[v])
    ]
    changes = solve(equations, lambda _: ZERO, budget)
    if changes is None:
        raise GaveUp("no multipliers near the solution's are exactly feasible")
    for (r, k), change in changes.items():
        multipliers[r][k] += change


def _flatten_scalars(program: ExpandedProgram, multipliers: Values, scalars: set[int]) -> None:
    """The slope of a scalar in an equality of vectors is taken up by one of its bounds."""
    bounds = defaultdict(list)
    for r, terms in enumerate(program.rows):
        (v, p), *others = terms.keys() - {CONSTANT} or [CONSTANT]
        if v in scalars and p is None and not others:
            bounds[v].append(r)
            multipliers[r] = ZERO
    lagrangian = Lagrangian(program, multipliers, objective=True)
    for v in scalars:
        slope = lagrangian.slopes[v] / lagrangian.scale
        if slope == 0:
            continue
        rows = {r: program.rows[r] for r in bounds[v] if slope * program.rows[r][v, None] < 0}
        if not rows or not isinstance(slope, fmpq):
            raise GaveUp("no multipliers near the solution's are exactly feasible")
        tightest = max(rows, key=lambda r: rows[r].get(CONSTANT, ZERO) / abs(rows[r][v, None]))
        multipliers[tightest] = -slope / rows[tightest][v, None]
