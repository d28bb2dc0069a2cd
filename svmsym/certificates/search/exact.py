"""Exact optima, and exact proofs that there is no feasible point."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from flint import fmpq

from svmsym.certificates.checking.checker import Claim
from svmsym.certificates.checking.point import Point, scaled
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO, KernelSpace, Space, has_balls, rational
from svmsym.certificates.checking.terms import SQUARE
from svmsym.certificates.checking.tight import Tight
from svmsym.certificates.search.active_set import Values, zeros
from svmsym.certificates.search.linear import Budget, GaveUp, solve
from svmsym.certificates.search.pivoting import Contradiction, Start, pivot

Shifts = dict[int, dict[int, fmpq]]


def exact_optimum(program: ExpandedProgram, start: Start, budget: Budget) -> Claim:
    linear, shifts = _with_linear_rows(program, budget)
    guess = _shifted(program, start.variables, shifts, 1)
    start = replace(
        start,
        variables=_unweighted(guess, program.variable_spaces),
        multipliers=_unweighted(start.multipliers, program.row_spaces),
    )
    variables, multipliers = pivot(linear, start, budget)
    variables = _shifted(linear, variables, shifts, -1)
    scaled(multipliers, program)  # raises where the checker would find them too long
    point = Point(program, variables)
    value = point.objective()
    # Writing out a long slack for each sample would swell the file. Others are better shown.
    lone = {places[0] for places in program.places.values() if len(places) == 1}
    for v, given in enumerate(variables):
        if isinstance(given, Tight) and (v in lone or not point.values[v]):
            variables[v] = point.values[v] / point.scale
    return Claim("exact", (value, value), variables, multipliers)


def farkas_ray(program: ExpandedProgram, weights: dict[int, float], budget: Budget) -> Claim | None:
    """Minimise t ≥ 0 with every inequality at most t. None means that t = 0 is feasible."""
    linear, _ = _with_linear_rows(program, budget)
    t, last = len(linear.variable_spaces), len(linear.rows)
    rows = [
        terms if equal else {**terms, (t, None): -ONE}
        for terms, equal in zip(linear.rows, linear.is_equality, strict=True)
    ]
    relaxed = independent(
        ExpandedProgram(
            {(t, None): ONE},
            [*rows, {(t, None): -ONE}],
            [*linear.is_equality, False],
            [*linear.row_spaces, None],
            [*linear.variable_spaces, None],
            {},
        )
    )
    inequalities = [r for r, equal in enumerate(relaxed.is_equality) if not equal]
    active = {r for r in inequalities if weights.get(r, 0) > 0}
    total, multipliers = sum(weights[r] for r in active) or 1, zeros(relaxed.row_spaces)
    for r, weight in weights.items():
        multipliers[r] = rational(weight / total)
    levels = {r: multipliers[r] if r in active else ONE for r in inequalities}
    start = Start(zeros(relaxed.variable_spaces), multipliers, active, levels)
    try:
        variables, multipliers = pivot(relaxed, start, budget)
    except Contradiction as contradiction:
        return Claim("infeasible", None, (), contradiction.multipliers[:last])
    if Point(relaxed, variables).values[t] == 0:
        return None
    return Claim("infeasible", None, (), multipliers[:last])


class _Independent(KernelSpace):
    """Distinct points are linearly independent under RBF. Where only linear relations among them
    matter, they may as well be orthonormal."""

    def __init__(self, space: Space) -> None:
        self.size, self.count, self.is_rational = space.size, space.count, True

    def products(self, vector: list[fmpq]) -> list[fmpq]:
        return vector


def independent(program: ExpandedProgram) -> ExpandedProgram:
    spaces = {*program.variable_spaces, *program.row_spaces}
    swap = {s: _Independent(s) if s and not s.is_rational else s for s in spaces}
    if any(has_balls(terms.values()) for terms in (program.objective, *program.rows)):
        raise GaveUp("the constraints have irrational coefficients")
    return replace(
        program,
        variable_spaces=[swap[space] for space in program.variable_spaces],
        row_spaces=[swap[space] for space in program.row_spaces],
    )


def _unweighted(values: Values, spaces: list[Space | None]) -> Values:
    """A face sets the weights that it uses, and the others must be 0."""
    pairs = zip(values, spaces, strict=True)
    return [[ZERO] * s.size if isinstance(s, KernelSpace) else value for value, s in pairs]


def has_quadratic_rows(program: ExpandedProgram, budget: Budget) -> bool:
    """Whether a row holds a square that no change of variables moves to the objective."""
    try:
        _with_linear_rows(program, budget)
    except GaveUp:
        return True
    return False


def _with_linear_rows(program: ExpandedProgram, budget: Budget) -> tuple[ExpandedProgram, Shifts]:
    """Move the rows' squares to the objective by a change of variables, z′ = z + Σ shifts·v².

    That is how ‖c‖² − r becomes one variable in an enclosing ball, and why its dual is a QP.
    """
    squared = {v for terms in program.rows for v, p in terms if p == SQUARE}
    if not squared:
        return program, {}
    barred = squared | {v for v, p in program.objective if p == SQUARE} | {None}
    for terms, space in zip(program.rows, program.row_spaces, strict=True):
        barred.update(v for v, p in terms if space or p is not None)
    objective, shifts = defaultdict(fmpq, program.objective), {}
    for v in sorted(squared):
        equations = [
            {z: c for (z, _), c in terms.items() if z not in barred}
            | {None: -terms.get((v, SQUARE), ZERO)}
            for terms in program.rows
        ]
        is_rational = not any(has_balls(equation.values()) for equation in equations)
        found = solve(equations, lambda _: ZERO, budget) if is_rational else None
        if found is None:
            raise GaveUp("a quadratic constraint may make the optimum irrational")
        shifts[v] = {z: share for z, share in found.items() if share}
        for z, share in shifts[v].items():
            objective[v, SQUARE] -= share * program.objective.get((z, None), ZERO)
    rows = [{term: c for term, c in terms.items() if term[1] != SQUARE} for terms in program.rows]
    return replace(program, objective={k: c for k, c in objective.items() if c}, rows=rows), shifts


def _shifted(program: ExpandedProgram, variables: Values, shifts: Shifts, sign: int) -> Values:
    variables = list(variables)
    for v, shares in shifts.items():
        space = program.variable_spaces[v]
        square = space.square(variables[v]) if space else variables[v] ** 2
        for z, share in shares.items():
            if not isinstance(variables[z], Tight):
                variables[z] += sign * share * square
    return variables
