"""A hint keeps the problem's meaning or says that it does not, and following hints ends."""

import numpy as np
import pytest

import svmsym
from svmsym import Problem, ProblemError

HEADER = """\
index i in 1..n
index g in 1..m
index j in 1..d
data x[i]: vector
variable w: vector
variable v[g]: vector
variable u[j]
variable b
"""
CAVEAT = "states a different problem"


def refusal(statement):
    with pytest.raises(ProblemError) as caught:
        svmsym.derive(Problem.parse(HEADER + statement))
    return caught.value


@pytest.mark.parametrize(
    "statement",
    [
        "minimize sum(j, abs(u[j+1]))",
        "minimize max(b, -1)^2",
        "minimize min(b, 1)^2",
        "maximize max(i, dot(w, x[i]))",
        "maximize abs(b)",
        "minimize b^2\neta: abs(b) == 1",
        "minimize norm(w)^2 + b",
        "variable r: in (0, 1)\nminimize r",
        "data t[i]: in 2..m\nminimize b^2",
    ],
)
def test_a_hint_that_changes_the_problem_says_so(statement):
    error = refusal(statement)
    assert error.rewrite and CAVEAT in str(error)


@pytest.mark.parametrize("statement", ["minimize abs(w)", "minimize max(w, 0)", "minimize w^2"])
def test_a_vector_taken_for_a_scalar_is_offered_its_length_or_its_coordinates(statement):
    rewrite = refusal(statement).rewrite
    assert "norm(w) if its length is meant" in rewrite and "index k in 1..d" in rewrite


def test_following_that_hint_gives_the_lasso():
    text = "index i in 1..n\nindex k in 1..d\ndata x[i]: vector\nvariable w: vector\n"
    text += "minimize sum(k, abs(w[k])) + sum(i, (dot(w, x[i]) - 2)^2)"
    assert svmsym.solve(Problem.parse(text), np.eye(2))["w"] == pytest.approx([1.5, 1.5])


@pytest.mark.parametrize(
    ("wrong", "rewrite"),
    [
        ("norm(b - 1)", "abs(b - 1)"),
        ("norm(b)^2", "abs(b)"),
        ("dot(b, 2)^2", "(b * 2)"),
        ("norm(u)^2", "sum(j, u[j]^2) for its squared norm"),
        ("sum(i, dot(u, x[i]))", "sum(j, u[j]^2) for its squared norm, or a like sum for dot"),
    ],
)
def test_a_scalar_taken_for_a_vector_keeps_its_meaning(wrong, rewrite):
    error = refusal(f"minimize {wrong}")
    assert error.rewrite.startswith(rewrite) and CAVEAT not in str(error)


@pytest.mark.parametrize("base", ["max(b, -1)", "min(b, 1)", "abs(b) - 1", "1 - abs(b)"])
def test_the_hint_for_a_square_is_accepted(base):
    rewrite = refusal(f"minimize ({base})^2").rewrite
    assert svmsym.derive(Problem.parse(HEADER + f"minimize {rewrite}")).check().ok


def test_a_square_that_neither_side_mends_gets_no_hint():
    assert refusal("minimize (abs(b) - abs(b - 1))^2").rewrite is None
