"""Corners of the general path: empty lists, vectors in a feature space, and nested quotients."""

import numpy as np
import pytest

import svmsym
from svmsym import Problem
from svmsym.examples import TWENTY_POINTS

POINTS = "index i in 1..n\ndata x[i]: vector\nvariable w: vector\n"


def test_a_length_over_no_entries_is_zero():
    problem = Problem.parse(
        "index i, j in 1..n\ndata c[i]\nvariable a\n"
        "minimize sum(i, sqrt(sum(j, (a - c[j])^2 for j > i)))"
    )
    solution = svmsym.solve(problem, c=[1, -2, 0.5])
    assert solution.verified and solution.objective == pytest.approx(2.5)


def test_classes_that_only_a_rounded_kernel_matrix_joins_are_not_called_infeasible():
    problem = Problem.parse(
        POINTS + "data y[i]: sign\nminimize norm(w)\nalpha[i]: y[i] * dot(w, x[i]) >= 1"
    )
    kernel, line = svmsym.Polynomial(degree=2, gamma=1, coef0=1), np.arange(4.0)[:, None]
    with pytest.warns(svmsym.AccuracyWarning, match="feature space may hold one"):
        svmsym.solve(problem, 1e4 + line, [1, -1, 1, 1], kernel=kernel)
    with pytest.raises(svmsym.Infeasible):  # no parabola changes sign three times
        svmsym.solve(problem, line, [1, -1, 1, -1], kernel=kernel)


def test_a_geometric_median_takes_a_kernel():
    problem = Problem.parse(POINTS + "minimize sum(i, norm(x[i] - w))\ndecision 1 - norm(x - w)")
    X = TWENTY_POINTS[0]
    features = np.linalg.cholesky(np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2))
    solution = svmsym.solve(problem, X, kernel=svmsym.RBF(gamma=0.5))
    explicit = svmsym.solve(problem, features)
    assert solution.verified and solution.objective == pytest.approx(explicit.objective)
    wanted = explicit.decision_function(features)
    assert solution.decision_function(X) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("objective", "best"),
    [
        ("a^2 + 1 / a^2", 2),
        ("2 * a + 1 / (a - 1)^2", 5),
        ("a + abs(1 / a)", 2),
        ("4 * a + 1 / a^4", 5),
    ],
)
def test_a_function_may_rely_on_the_sign_of_a_quotient(objective, best):
    solution = svmsym.solve(Problem.parse(f"variable a\nminimize {objective}"))
    assert solution.verified and solution.objective == pytest.approx(best)


@pytest.mark.parametrize(
    ("term", "best"),
    [
        ("max(i, p[i] for t[i] == g)", [4.5, 1.5, 1]),
        ("sum(i, p[i] for t[i] == g) / sum(i, 1 for t[i] == g)", [4.75, 1.5, 0.75]),
    ],
)
def test_a_max_or_a_mean_over_each_group_is_derived(term, best):
    problem = Problem.parse(
        "index i in 1..n\nindex g in 1..m\ndata t[i]: in 1..m\ndata c[i]\nvariable p[i]\n"
        f"minimize sum(g, {term}) + sum(i, (p[i] - c[i])^2)"
    )
    solution = svmsym.solve(problem, t=[0, 1, 0], c=[5, 2, 1])
    assert solution.verified and solution["p"] == pytest.approx(best)
