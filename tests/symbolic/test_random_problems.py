"""A random problem is solved to strong duality, or refused with a reason.

`derive` runs the step checks, and their failure is not among the reasons that are accepted here.
"""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmsym
from tests.support.cvxpy_oracle import solve_primal
from tests.support.problems import data_for
from tests.support.random_problems import random_problem

REASONS = re.compile("not convex|not a QP|no finite optimum")


def outcome(seed):
    text = random_problem(random.Random(seed))
    try:
        problem = svmsym.Problem.parse(text)
        derivation = svmsym.derive(problem)
    except svmsym.ProblemError as error:
        assert REASONS.search(error.reason) and error.line and error.column, text
        return "refused"
    data = data_for(problem, seed, n=6)
    status, optimum = solve_primal(problem, data)
    try:
        solution = svmsym.solve(problem, **data)
    except svmsym.NoSolution as error:
        wanted = ("infeasible",) if isinstance(error, svmsym.Infeasible) else ("unb", "infeasible")
        assert status.startswith(wanted), text
        return "no optimum"
    dual = derivation.functions().dual_objective(solution, **data)
    assert solution.objective == pytest.approx(optimum, rel=1e-6, abs=1e-6), text
    assert dual == pytest.approx(optimum, rel=1e-6, abs=1e-6), text
    return "solved"


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_a_random_problem_has_strong_duality_or_a_stated_refusal(seed):
    assert outcome(seed) in ("solved", "refused", "no optimum")


@pytest.mark.filterwarnings("ignore")
def test_the_generator_mostly_makes_problems_that_solve():
    outcomes = [outcome(seed) for seed in range(7)]
    assert outcomes.count("solved") >= 4
