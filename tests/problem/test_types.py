"""What bounds prove, and when vectors are opened into their coordinates."""

import pytest

from svmsym import Problem, ProblemError
from svmsym.problem.ranges import range_of
from svmsym.problem.unparse import unparse, unparse_constraint

VECTORS = """\
index i in 1..n
index g in 1..m
data x[i]: vector
data z[i]: vector(p)
param c: vector = 0
variable w: vector
variable v[g]: vector
variable u: vector(p)
"""


@pytest.mark.parametrize(
    ("interval", "text", "proved"),
    [
        ("(0, 1)", "r * (1 - r)", "positive"),
        ("(0, 1)", "1 / r - 1", "positive"),
        ("(-1, 1)", "2 + 2 * r", "positive"),
        ("[0, 1)", "1 - r^2", "positive"),
        ("(0, 0.5)", "1 - 2 * r", "positive"),
        ("(1, inf)", "r - 1", "positive"),
        ("(-inf, 0)", "-r", "positive"),
        ("(0, 1]", "1 - r", "nonnegative"),
        ("(0, 1]", "1 / r - 1", "nonnegative"),
        ("[0, 1)", "r * (1 - r)", "nonnegative"),
        ("[-1, 1)", "1 - r * r", "nonnegative"),
        ("(0, 1)", "(1 - r for n > 1)", "nonnegative"),
        ("(0, 1)", "1 - 2 * r", ""),
    ],
)
def test_bounds_prove_a_sign_and_no_more(interval, text, proved):
    problem = Problem.parse(f"index i in 1..n\nparam r: in {interval}\nvariable a\nminimize {text}")
    found = range_of(problem.objective, problem.declarations)
    assert ("positive" if found.is_positive else "nonnegative" * (found.sign > 0)) == proved


def test_the_hint_for_a_bounded_variable_states_its_bounds():
    with pytest.raises(ProblemError) as caught:
        Problem.parse("index i in 1..n\nvariable a[i]: in [-1, 2.5]\nminimize sum(i, a[i])")
    assert caught.value.rewrite.endswith("eta[i]: a[i] >= -1 and kappa[i]: a[i] <= 2.5")


@pytest.mark.parametrize(
    ("text", "opened"),
    [
        ("norm(w - c, 1)", "sum(k, abs(w[k] - c[k]))"),
        ("norm(w, inf) + norm(w)", "max(k, abs(w[k])) + sqrt(sum(k, w[k]^2))"),
        ("w[1] + norm(u)^2", "w[1] + norm(u)^2"),
        ("w[d] + sum(i, dot(w, x[i]))", "w[d] + sum(i, sum(k, w[k] * x[i, k]))"),
        ("sum(g, norm(v[g], 1))", "sum(g, sum(k, abs(v[g, k])))"),
        (
            "norm(sum(i, dot(w, x[i]) * x[i]), 1)",
            "sum(k, abs(sum(i, sum(j, w[j] * x[i, j]) * x[i, k])))",
        ),
        (
            "norm(sum(i, dot(u, z[i]) * x[i]), 1)",
            "sum(k, abs(sum(i, dot(u, z[i]) * x[i, k])))",
        ),
        (
            "sum(l, abs(w[l]) + dot(w, c))\nindex l in 1..d",
            "sum(l, abs(w[l]) + sum(k, w[k] * c[k]))",
        ),
    ],
)
def test_speaking_of_coordinates_opens_that_space_alone(text, opened):
    problem = Problem.parse(f"{VECTORS}minimize {text}")
    assert unparse(problem.objective) == opened
    assert {d.name for d in problem.declarations.values() if d.opened} == {"x", "c", "w", "v"}
    assert problem.declarations["x"].shape == ("n", "d") and problem.declarations["c"].default == 0
    assert problem.declarations["w"].letters[0] in problem.letters


@pytest.mark.parametrize(
    ("text", "opened", "kind"),
    [
        ("eta: w >= 0", "eta[k]: w[k] >= 0", "nonnegative"),
        ("eta[g]: v[g] <= w", "eta[g, k]: v[g, k] <= w[k]", "nonnegative"),
        ("eta: dot(c, w) <= w", "eta[k]: sum(j, c[j] * w[j]) <= w[k]", "nonnegative"),
        ("eta: w == c\nmu: w[1] <= 1", "eta[k]: w[k] == c[k]", "real"),
    ],
)
def test_a_constraint_on_vectors_holds_for_each_coordinate(text, opened, kind):
    problem = Problem.parse(f"{VECTORS}minimize norm(w)^2\n{text}")
    assert unparse_constraint(problem.constraints[0]) == opened
    assert problem.declarations["eta"].kind == kind and problem.declarations["eta"].opened


@pytest.mark.parametrize("decision", ["dot(w, x)", "sum(k, w[k] * x[k])"])
def test_a_decision_reads_the_new_samples_coordinates(decision):
    problem = Problem.parse(f"{VECTORS}index k in 1..d\nminimize norm(w, 1)\ndecision {decision}")
    [new] = problem.inputs
    assert new.opened and new.shape == ("d",)
    assert unparse(problem.decision) == "sum(k, w[k] * x[k])"
