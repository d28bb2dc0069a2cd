"""svmsym's own optimum, which says whether a case is a fair one to judge a solver on."""

from __future__ import annotations

from functools import lru_cache

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.ground.warning import quietly
from svmsym.numeric.optimum import LINEAR_TARGET
from svmsym.problem import Problem
from svmsym.symbolic.engine import derived
from svmsym.testing.case import Case, arguments
from svmsym.verification.kkt import measure
from svmsym.verification.measurement import Measurement


def solved(problem: Problem | str, case: Case) -> Solution:
    """Raises NoSolution where there is no optimum. The solution may be unverified."""
    with quietly():
        return solve(problem, progress=False, **arguments(case))


def optimum(problem: Problem, case: Case) -> Measurement:
    return _optimum(problem, case, repr(case))


@lru_cache(maxsize=16)
def _optimum(problem: Problem, case: Case, content: str) -> Measurement:
    """`content` is in the key because a case's arrays can be changed in place."""
    return measure(derived(problem).record, solved(problem, case)._data, LINEAR_TARGET)
