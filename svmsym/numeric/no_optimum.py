"""Saying why a lifted primal has no optimum, in the user's own names."""

from __future__ import annotations

import numpy as np

from svmsym.errors import Infeasible, Unbounded
from svmsym.numeric.no_solution import contradiction
from svmsym.numeric.primal_program import PrimalProgram
from svmsym.solvers.curved.verdicts import NoOptimum


def absurd(primal: PrimalProgram) -> Infeasible:
    """On this data, some constraint holds no variable and is false."""
    signs = primal.reduced.absurd
    ray = signs * (np.arange(len(signs)) == np.flatnonzero(signs)[0])
    return contradiction(primal.named_prices(ray), primal.found.record.scope)


def explained(primal: PrimalProgram, verdict: NoOptimum) -> str:
    """Why no optimum was found. What is established, and leaves no point to show, is raised."""
    if verdict.why == "infeasible":
        if not all(span.is_whole() for span in primal.spans.values()):
            return (
                "no point within float64's reach meets the constraints, though the kernel's "
                "feature space may hold one"
            )
        ray = primal.reduced.prices(verdict.ray)
        raise contradiction(primal.named_prices(ray), primal.found.record.scope) from None
    ray = primal.reduced.variables(verdict.ray)
    own = (variable.name for variable in primal.found.problem.variables)
    moving = ", ".join(name for name in own if ray[primal.columns[name]].any())
    if not all(primal.spans[form.space].is_whole() for form in primal.forms):
        return (
            f"within float64's reach the objective improves without limit in {moving}, though "
            "the kernel's matrix may have a curvature that rounding hides"
        )
    if verdict.why == "unbounded":
        raise Unbounded(
            "the problem has no finite optimum: the objective improves without limit along a ray "
            f"in {moving}"
        ) from None
    return (
        f"the optimum is not attained: from any point, the objective improves for ever along a "
        f"ray in {moving}, as it does for separable data with no regulariser"
    )
