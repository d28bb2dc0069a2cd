"""Finding claims for the checker. A fault here can cost a certificate, but never forge one."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from svmsym.certificates.checking.checker import Claim
from svmsym.certificates.checking.lagrangian import Lagrangian
from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import Real, TooLarge, has_balls, rational
from svmsym.certificates.checking.terms import Undefined
from svmsym.certificates.checking.written import outside_types
from svmsym.certificates.search.active_set import zeros
from svmsym.certificates.search.dual import bounding_multipliers
from svmsym.certificates.search.exact import exact_optimum, farkas_ray, has_quadratic_rows
from svmsym.certificates.search.linear import Budget, GaveUp
from svmsym.certificates.search.lower import feasible_multipliers
from svmsym.certificates.search.pivoting import Contradiction, Start, dyadic
from svmsym.certificates.search.primal import forms_of, written_point
from svmsym.certificates.search.start import read_solution, starting_point
from svmsym.certificates.search.upper import feasible_point
from svmsym.errors import DataError
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.model import Problem

EXACT_WORK = 250  # units for each row of the program, and for 20,000 rows besides
_REPAIR_WORK = 2000


def prove_optimum(
    problem: Problem, lifted: Problem, program: ExpandedProgram, data: Data
) -> tuple[Claim, str]:
    """The strongest claim within reach, and why it is of that kind."""
    variables, multipliers = read_solution(program, lifted, data)
    start = None if program.curves else starting_point(program, variables, multipliers)
    reason = _why_irrational(program)
    if start and not reason:
        try:
            claim = exact_optimum(program, start, _budget(program, EXACT_WORK))
            if not outside_types(problem, program, Point(program, claim.variables).values):
                return claim, "every KKT condition holds in rational arithmetic"
            reason = "a positive variable is 0 at the exact optimum that was found"
        except Contradiction as error:
            raise DataError(f"cannot certify: {error}") from None
        except (GaveUp, TooLarge) as error:
            reason = str(error)
    if start and _is_plain(problem, lifted, program):
        with suppress(GaveUp, TooLarge):
            return _lifted_interval(program, start), reason
    try:
        budget = _budget(program, _REPAIR_WORK)
        variables, upper = written_point(problem, lifted, program, variables, budget)
        enough = float(upper) - 1e-11 * abs(float(upper))
        if not math.isfinite(enough):
            raise GaveUp("the objective is too large at the nearest feasible point")
        forms = {r for form in forms_of(problem, lifted) for r in program.places[form.name]}
        multipliers, lower = bounding_multipliers(program, multipliers, forms, enough, True, budget)
    except (GaveUp, TooLarge, Undefined) as error:
        raise DataError(f"cannot certify: {str(error).removeprefix('cannot certify: ')}") from None
    return Claim("interval", _bounds(lower, upper), variables, multipliers, True), reason


def _why_irrational(program: ExpandedProgram) -> str:
    if program.curves:
        return "a curved function may make the optimum irrational"
    if not all(space.is_rational for space in program.expander.spaces.values()):
        return "the RBF kernel's values are irrational"
    if any(has_balls(terms.values()) for terms in (program.objective, *program.rows)):
        return "a function of the data is irrational"
    return ""


def _is_plain(problem: Problem, lifted: Problem, program: ExpandedProgram) -> bool:
    """Whether it is a QP whose lifted point is cheap to make exact, as version 1 stores it."""
    return not (
        forms_of(problem, lifted)
        or any(variable.kind == "positive" for variable in problem.variables)
        or has_quadratic_rows(program, _budget(program, _REPAIR_WORK))
    )


def _budget(program: ExpandedProgram, work: int) -> Budget:
    return Budget(work * (20_000 + len(program.rows)))


def _lifted_interval(program: ExpandedProgram, start: Start) -> Claim:
    budget = _budget(program, _REPAIR_WORK)
    variables = feasible_point(program, start.variables, budget)
    multipliers = feasible_multipliers(program, start, budget)
    upper = Point(program, variables).objective()
    lower, _ = Lagrangian(program, multipliers, objective=True).least()
    return Claim("interval", _bounds(lower, upper), variables, multipliers)


def _bounds(lower: Real, upper: Real) -> tuple[fmpq, fmpq]:
    """The margin lets a checker whose balls are a little wider reach the same verdict."""
    margin = (abs(lower) + abs(upper)) / 2**64 + (lower - lower + upper - upper) * 1024
    margin += fmpq(1, 2**4000) if has_balls([margin]) else 0
    return dyadic(lower - margin, 64, -1), dyadic(upper + margin, 64, 1)


def prove_infeasible(
    problem: Problem, lifted: Problem, program: ExpandedProgram, data: Data, ray: Any
) -> tuple[Claim, str]:
    """`ray` holds float weights by constraint, or those of the one constraint on the labels."""
    if not isinstance(ray, dict):
        labelled = (c.name for c in lifted.constraints if "y" in t.names_in(c.residual))
        ray = {name: ray for name in labelled if ray is not None}
    weights: dict[int, float] = {}
    for name, values in ray.items():
        rows = program.places[name]
        if not program.row_spaces[rows[0]] and np.size(values) == len(rows):
            weights |= dict(zip(rows, np.ravel(values).tolist(), strict=True))
    largest = max(map(abs, weights.values()), default=0)
    weights = {r: weight for r, weight in weights.items() if abs(weight) > 1e-12 * largest}
    try:
        budget = _budget(program, _REPAIR_WORK)
        if program.curves or has_quadratic_rows(program, budget) or _has_irrational_rows(program):
            claim: Claim | None = _curved_contradiction(program, ray, budget)
        else:
            claim = farkas_ray(program, weights, budget)
    except (GaveUp, TooLarge, Undefined) as error:
        raise DataError(f"cannot certify: {error}") from None
    if claim is None:
        raise DataError(
            "cannot certify: in exact arithmetic the constraints can be met (for a classifier, the "
            "data is separable), though by too little for floating point to find"
        )
    return claim, "a weighted sum of the constraints is an exact contradiction"


def _has_irrational_rows(program: ExpandedProgram) -> bool:
    return any(has_balls(terms.values()) for terms in program.rows)


def _curved_contradiction(program: ExpandedProgram, ray: dict[str, Any], budget: Budget) -> Claim:
    multipliers = zeros(program.row_spaces)
    for name, weights in ray.items():
        rows = program.places[name]
        space = program.row_spaces[rows[0]]
        if np.size(weights) == len(rows) * (space.size if space else 1):
            for r, row in zip(rows, np.reshape(weights, (len(rows), -1)).tolist(), strict=True):
                multipliers[r] = list(map(rational, row)) if space else rational(row[0])
    multipliers, lower = bounding_multipliers(program, multipliers, set(), 0, False, budget)
    if not lower > 0:
        raise GaveUp("no weighted sum of the constraints was found to be a contradiction")
    return Claim("infeasible", None, (), multipliers)
