"""A double sum over a semidefinite matrix is convex however it is written, and only then."""

import numpy as np
import pytest

import svmsym
from svmsym import Problem, ProblemError

HEADER = """\
index i, j in 1..n
data x[i]: vector
data y[i]: sign
data c[i]
data S[i, j]: psd
data W[i, j]
variable u[i]
minimize sum(i, (u[i] - c[i])^2) + """
RANDOM = np.random.default_rng(0)
X, Y, C = RANDOM.normal(size=(6, 3)), np.array([1, -1, 1, 1, -1, -1]), RANDOM.normal(size=6)
S, GRAM, EYE = np.cov(RANDOM.normal(size=(6, 4))), X @ X.T, np.eye(6)
DATA = {"X": X, "y": Y, "c": C, "S": S, "W": S}
LATER = np.diag([0, 1, 1, 1, 1, 1])
FORMS = {
    "sum(i, j, u[i] * S[i, j] * u[j])": S,
    "sum(j, i, S[j, i] * u[j] * u[i] / 2)": S / 2,
    "sum(i, u[i] * sum(j, 3 * S[i, j] * u[j]))": 3 * S,
    "sum(i, j, u[i] * u[j] * S[i, j] for i > 1 and j > 1)": LATER @ S @ LATER,
    "sum(i, j, u[i] * u[j] * y[i] * y[j] * dot(x[i], x[j]))": GRAM * np.outer(Y, Y),
    "sum(i, j, u[i] * u[j] * (dot(x[j], x[i]) + 1 + delta(i, j) / 4))": GRAM + 1 + EYE / 4,
    "sum(i, j, dot(u[i] * x[i], u[j] * x[j]))": GRAM,
    "sum(i, j, u[i] * u[j] * dot(x[i], x[j])) + 0 * norm(x[1], 1)": GRAM,
    "sum(i, u[i]) * sum(j, u[j])": np.ones((6, 6)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_has_the_optimum_of_its_matrix(form):
    solution = svmsym.solve(Problem.parse(HEADER + form), **DATA)
    assert solution.verified
    assert solution["u"] == pytest.approx(np.linalg.solve(EYE + FORMS[form], C), abs=1e-6)


def test_a_gram_sum_takes_a_kernel():
    kernel = svmsym.RBF(gamma=0.3)
    problem = Problem.parse(HEADER + "sum(i, j, u[i] * u[j] * dot(x[i], x[j]))")
    wanted = np.linalg.solve(EYE + np.exp(-0.3 * ((X[:, None] - X) ** 2).sum(axis=2)), C)
    assert svmsym.solve(problem, **DATA, kernel=kernel)["u"] == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(
    ("entry", "matrix", "extra"),
    [("S[i, j]", S, 0), ("S[i, j]", S, 2), ("dot(x[i], x[j])", GRAM, 0)],
)
def test_the_root_of_a_form_is_a_norm(entry, matrix, extra):
    inside = f"sum(i, j, u[i] * {entry} * u[j]) / 4" + f" + {extra}" * bool(extra)
    text = HEADER + f"sqrt({inside}) + 0 * norm(x[1], 1)"  # which puts x into coordinates
    solution = svmsym.solve(Problem.parse(text), **DATA)
    u = solution["u"]
    slope = 2 * (u - C) + matrix @ u / 4 / np.sqrt(u @ matrix @ u / 4 + extra)
    assert solution.verified and slope == pytest.approx(np.zeros(6), abs=1e-4)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("sum(i, j, u[i] * W[i, j] * u[j])", "declare it psd"),
        ("sum(i, j, -u[i] * S[i, j] * u[j])", "not convex"),
        ("sum(i, j, u[i] * S[i, j] * (u[j] - 1))", "multiplies variables"),
        ("sum(i, j, y[i] * u[i] * S[i, j] * u[j])", "multiplies variables"),
        ("sum(i, j, u[i] * S[i, j] * u[j] for i < j)", "multiplies variables"),
        ("sum(i, j, u[i] * S[i, j] * u[j] for i > 1)", "multiplies variables"),
        ("sum(i, j, u[i] * u[j] * (S[i, j] - 1))", "not convex"),
        ("sum(i, j, u[i] * u[j] / S[i, j])", "not convex"),
        ("sum(i, j, abs(u[i]) * S[i, j] * abs(u[j]))", "not convex"),
    ],
)
def test_what_is_no_such_form_is_refused(form, words):
    with pytest.raises(ProblemError, match=words):
        Problem.parse(HEADER + form)


def test_a_form_may_couple_vectors():
    text = HEADER + "sum(i, j, S[i, j] * dot(w[i], w[j])) / 2 + sum(i, norm(w[i] - x[i])^2)"
    solution = svmsym.solve(Problem.parse(f"variable w[i]: vector\n{text}"), **DATA)
    assert solution.verified
    assert solution["w"] == pytest.approx(np.linalg.solve(EYE + S / 2, X), abs=1e-6)
