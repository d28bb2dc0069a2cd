"""A random problem is solved to strong duality, or refused for a reason that is true of it.

`derive` runs the step checks, and their failure is not among the reasons that are accepted here.
"""

import random

import pytest

import svmsym
from tests.support.cvxpy_oracle import solve_primal
from tests.support.problems import data_for
from tests.support.random_problems import DOUBTFUL, random_problem


def outcome(text, seed):
    try:
        problem = svmsym.Problem.parse(text)
    except svmsym.ProblemError as error:
        assert "not convex" in error.reason and text.endswith(DOUBTFUL), text
        return "not convex"
    data = data_for(problem, seed, n=6)
    status, optimum = solve_primal(problem, data)  # CVXPY raises unless it is convex
    try:
        derivation, solution = svmsym.derive(problem), svmsym.solve(problem, **data)
    except (svmsym.ProblemError, svmsym.NoSolution) as error:
        assert isinstance(error, svmsym.NoSolution) or "no finite optimum" in error.reason, text
        wanted = ("infeasible",) if isinstance(error, svmsym.Infeasible) else ("unb", "infeasible")
        assert status.startswith(wanted), text
        return "no optimum"
    dual = derivation.functions().dual_objective(solution, **data)
    assert solution.objective == pytest.approx(optimum, rel=1e-6, abs=1e-6), text
    assert dual == pytest.approx(optimum, rel=1e-6, abs=1e-6), text
    return "solved"


@pytest.mark.filterwarnings("ignore")
def test_random_problems_have_strong_duality_or_a_true_refusal():
    outcomes = [outcome(random_problem(random.Random(seed)), seed) for seed in range(27)]
    assert outcomes.count("solved") > len(outcomes) / 2
    assert {"not convex", "no optimum"} <= set(outcomes)


@pytest.mark.parametrize("reason", ["not convex", "no finite optimum"])
def test_a_false_refusal_would_be_caught(reason, monkeypatch):
    def refuse(problem):
        raise svmsym.ProblemError(reason)

    monkeypatch.setattr(svmsym, "derive", refuse)
    with pytest.raises(AssertionError):
        outcome("variable b\nminimize (b - 1)^2", 0)
