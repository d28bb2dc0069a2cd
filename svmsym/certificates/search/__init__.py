"""Finding claims for the checker. A fault here can cost a certificate, but never forge one."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmsym.certificates.checking.checker import Claim, Lagrangian, Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import TooLarge
from svmsym.certificates.search.exact import exact_optimum, farkas_ray
from svmsym.certificates.search.linear import Budget, GaveUp
from svmsym.certificates.search.lower import feasible_multipliers
from svmsym.certificates.search.pivoting import Contradiction, Start, dyadic
from svmsym.certificates.search.start import starting_point
from svmsym.certificates.search.upper import feasible_point
from svmsym.errors import DataError
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem
from svmsym.problem.tree import names_in

EXACT_WORK = 250  # units for each row of the program, and for 20,000 rows besides
_REPAIR_WORK = 2000


def prove_optimum(program: ExpandedProgram, lifted: Problem, data: Data) -> tuple[Claim, str]:
    """The strongest claim within reach, and why it is of that kind."""
    start = starting_point(program, lifted, data)
    reason = "the RBF kernel's values are irrational"
    if all(kernel.name != "rbf" for kernel in data.kernels.values()):
        try:
            claim = exact_optimum(program, start, _budget(program, EXACT_WORK))
            return claim, "every KKT condition holds in rational arithmetic"
        except Contradiction as error:
            raise DataError(f"cannot certify: {error}") from None
        except (GaveUp, TooLarge) as error:
            reason = str(error)
    try:
        return _interval(program, start), reason
    except (GaveUp, TooLarge) as error:
        reasons = ", and ".join(dict.fromkeys([reason, str(error)]))
        raise DataError(f"cannot certify: {reasons}") from None


def _budget(program: ExpandedProgram, work: int) -> Budget:
    return Budget(work * (20_000 + len(program.rows)))


def _interval(program: ExpandedProgram, start: Start) -> Claim:
    budget = _budget(program, _REPAIR_WORK)
    variables = feasible_point(program, start.variables, budget)
    multipliers = feasible_multipliers(program, start, budget)
    upper = Point(program, variables).objective()
    lower, _ = Lagrangian(program, multipliers, objective=True).least()
    # The margin lets a checker whose balls are a little wider reach the same verdict.
    margin = (abs(lower) + abs(upper)) / 2**64 + (lower - lower + upper - upper) * 1024
    bounds = dyadic(lower - margin, 64, -1), dyadic(upper + margin, 64, 1)
    return Claim("interval", bounds, variables, multipliers)


def prove_infeasible(
    program: ExpandedProgram, lifted: Problem, data: Data, ray: Any
) -> tuple[Claim, str]:
    """`ray` holds float weights by constraint, or those of the one constraint on the labels."""
    if not isinstance(ray, dict):
        labelled = (c.name for c in lifted.constraints if "y" in names_in(c.residual))
        ray = {name: ray for name in labelled if ray is not None}
    weights: dict[int, float] = {}
    for name, values in ray.items():
        rows = program.places[name]
        if not program.row_spaces[rows[0]] and np.size(values) == len(rows):
            weights |= dict(zip(rows, np.ravel(values).tolist(), strict=True))
    largest = max(map(abs, weights.values()), default=0)
    weights = {r: weight for r, weight in weights.items() if abs(weight) > 1e-12 * largest}
    try:
        claim = farkas_ray(program, weights, _budget(program, _REPAIR_WORK))
    except (GaveUp, TooLarge) as error:
        raise DataError(f"cannot certify: {error}") from None
    if claim is None:
        raise DataError(
            "cannot certify: in exact arithmetic the constraints can be met (for a classifier, the "
            "data is separable), though by too little for floating point to find"
        )
    return claim, "a weighted sum of the constraints is an exact contradiction"
