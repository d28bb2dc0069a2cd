"""Intervals for curved problems, irrational data and psd matrices, against independent optima."""

import json
from fractions import Fraction as F
from pathlib import Path

import mpmath
import numpy as np
import pytest

import svmsym
from svmsym import RBF, Certificate, DataError, Linear, Polynomial, Problem, solve
from svmsym.certificates.proving import certify_infeasible
from svmsym.cli import main
from svmsym.examples import TWENTY_POINTS
from svmsym.numeric.binding import bind_values
from tests.support.cvxpy_oracle import solve_primal
from tests.support.problems import CATALOGUE, EVERY, data_for

X, Y = TWENTY_POINTS
SERIES = "index i in 1..n\ndata c[i]: positive\nvariable p[i]\n"
SIMPLEX = "\nsubject to\nnu: sum(i, p[i]) == 1"
PAIR = "variable a\nvariable b\n"
FORM = "index i, j in 1..n\ndata S[i, j]: psd\ndata c[i]: real\nvariable w[i]: nonnegative\n"
RISK = "sum(i, j, w[i] * S[i, j] * w[j])"
PORTFOLIO = f"{FORM}minimize {RISK} - sum(i, c[i] * w[i])\nsubject to\nnu: sum(i, w[i]) == 1"
ROUNDED = [[0.01, 0.03], [0.03, 0.09 - 2**-55]]


def rechecked(certificate, tmp_path, **data):
    certificate.save(tmp_path / "proof.json")
    loaded = Certificate.load(tmp_path / "proof.json")
    assert loaded.check(**data).ok
    return loaded


def assert_encloses(certificate, optimum, slack=0):
    low, high = certificate.bounds
    assert low - slack <= optimum <= high + slack and high - low <= 1e-9 * abs(optimum)


@pytest.mark.parametrize(
    ("text", "optimum"),
    [
        (
            SERIES + "minimize sum(i, p[i] * log(p[i]) + c[i] * p[i])" + SIMPLEX,
            lambda m: -m.log(m.exp(-1) + m.exp(-2) + m.exp(-4)),
        ),
        (SERIES + "minimize sum(i, p[i] * log(p[i] / c[i]))" + SIMPLEX, lambda m: -m.log(7)),
        (SERIES + "maximize sum(i, log(c[i] * p[i]))" + SIMPLEX, lambda m: m.log(8) - m.log(27)),
        (SERIES + "maximize sum(i, c[i] * sqrt(p[i]))" + SIMPLEX, lambda m: m.sqrt(21)),
        (SERIES + "minimize sum(i, c[i] / p[i])" + SIMPLEX, lambda m: (3 + m.sqrt(2)) ** 2),
        (SERIES + "minimize log(sum(i, exp(p[i])))" + SIMPLEX, lambda m: m.log(3) + m.mpf(1) / 3),
        (SERIES + "minimize sqrt(sum(i, (p[i] - c[i])^2))" + SIMPLEX, lambda m: m.sqrt(12)),
        (
            SERIES + "minimize sum(i, p[i]^2)" + SIMPLEX + "\neta: sum(i, log(c[i]) * p[i]) == 1",
            lambda m: m.mpf(1) / 3 + (1 / m.log(2) - 1) ** 2 / 2,
        ),
        (
            SERIES + "minimize sum(i, sqrt(c[i]) * max(p[i], 2 - p[i]))",
            lambda m: 3 + m.sqrt(2),
        ),
        (PAIR + "minimize exp(a) + exp(b) - 3 * a - b", lambda m: 4 - 3 * m.log(3)),
        (
            PAIR + "minimize log(1 + exp(a)) - a / 3 + b^2",
            lambda m: m.log(3) - 2 * m.log(2) / 3,
        ),
        (PAIR + "minimize a + b\nsubject to\nu: a^2 + b^2 <= 1", lambda m: -m.sqrt(2)),
        (PAIR + "minimize a^2 / b + 2 * b\nsubject to\nu: a >= 1", lambda m: m.sqrt(8)),
        (PAIR + "minimize a * log(a / b) + 2 * b\nsubject to\nu: a == 1", lambda m: 1 + m.log(2)),
        (PAIR + "maximize a + b\nsubject to\nu: exp(a) + exp(b) <= 1", lambda m: -m.log(4)),
        # A constraint that is slack, and two that leave no room between them.
        (
            PAIR + "minimize (a - 1)^2 + exp(b) - b\nsubject to\nu: a * log(a) <= 9",
            lambda m: m.mpf(1),
        ),
        (
            PAIR + "minimize exp(a) + b^2\nsubject to\nu: a >= 1/3\nv: 3 * a <= 1",
            lambda m: m.exp(m.mpf(1) / 3),
        ),
    ],
)
def test_closed_forms(text, optimum, tmp_path):
    data = {"c": [1, 2, 4]} if text.startswith(SERIES) else {}
    certificate = rechecked(solve(Problem.parse(text), **data).certify(), tmp_path, **data)
    with mpmath.workdps(60):
        assert_encloses(certificate, F(str(optimum(mpmath))))
    assert certificate.kind == "interval" and certificate.objective is None


@pytest.mark.parametrize(
    "name",
    [
        "max-margin",
        "logistic",
        "softmax",
        "lasso",
        "elastic-net",
        "robust-svm",
        "dwd",
        "mkl",
        "ordinal",
        "rank-svm",
        "structured",
        "laplacian",
        "maxent",
        "group-lasso",
        "bounded-ridge",
        "markowitz",
        "minimax-probability",
        "trend-filter",
        "convex-clustering",
    ],
)
def test_the_optimum_that_cvxpy_finds(name, tmp_path):
    data = data_for(EVERY[name], n=10)
    solution = solve(EVERY[name], **data)
    certificate = rechecked(solution.certify(), tmp_path, **data)
    optimum = solve_primal(EVERY[name], data)[1]
    assert_encloses(certificate, optimum, slack=1e-7 * (1 + abs(optimum)))
    for variable in EVERY[name].variables:
        assert np.shape(certificate[variable.name]) == np.shape(solution[variable.name])


@pytest.mark.parametrize("kernel", [None, RBF(gamma=1e-4)])
def test_logistic_regression_on_real_data(shared_data, kernel):
    X, y = pytest.importorskip("sklearn.datasets").load_svmlight_file(shared_data / "heart")
    solution = solve("logistic", X, y, kernel=kernel)
    assert_encloses(solution.certify(), solution.objective if kernel else 92.28862185, 5e-9)


def test_a_list_of_kernels_is_their_feature_spaces_side_by_side(tmp_path):
    """(⟨a, b⟩/3)² is the inner product of the features a⊗a/3."""
    kernels = [Linear(), Polynomial(degree=2, gamma=F(1, 3), coef0=0)]
    listed = rechecked(solve("mkl", X, Y, kernel=kernels).certify(), tmp_path, X=X, y=Y)
    squares = np.einsum("ik,il->ikl", X, X).reshape(20, 4) / 3
    features = np.stack([np.hstack([X, 0 * X]), squares], axis=1)
    assert_encloses(listed, solve_primal(CATALOGUE["mkl"], {"X": features, "y": Y})[1], 1e-7)
    assert not listed.check(X[::-1], Y[::-1]).ok
    with pytest.raises(DataError, match="not known to be convex"):
        solve("mkl", X, Y, kernel=[Linear(), svmsym.CustomKernel("dot(x, z)")]).certify()


def test_conditions_and_offsets_keep_an_exact_optimum():
    problem = Problem.parse(
        "index i in 1..n\nindex t in 2..n\ndata c[i]: real\nvariable b[i]\n"
        "minimize sum(i, (b[i] - c[i])^2) + max(i, c[i] for i < n)\n"
        "subject to\nmu[t]: b[t-1] <= b[t]\nnu: b[n] <= 3"
    )
    certificate = solve(problem, c=[2, 1, 0, 5]).certify()
    assert certificate.objective == 8 and certificate["b"] == [1, 1, 1, 3]
    assert certificate["mu"] == [2, 2, 0]


def test_the_circle_in_a_triangle(tmp_path):
    """Each multiplier is irrational, and must leave no slope along the centre."""
    problem = Problem.parse(
        "index i in 1..n\ndata a[i]: vector\ndata b[i]: real\nvariable c: vector\nvariable r\n"
        "maximize r\nsubject to\nu[i]: dot(a[i], c) + r * norm(a[i]) <= b[i]"
    )
    data = {"a": [[-1, 0], [0, -1], [1, 1]], "b": [0, 0, 1]}
    low, high = rechecked(solve(problem, **data).certify(), tmp_path, **data).bounds
    assert (1 - high) ** 2 < F(1, 2) < (1 - low) ** 2 and high - low < 1e-9


def test_a_prior_of_0_forces_a_share_of_exactly_0():
    text = SERIES.replace("positive", "nonnegative") + "minimize sum(i, p[i] * log(p[i] / c[i]))"
    certificate = solve(Problem.parse(text + SIMPLEX), c=[0, 1, 2]).certify()
    assert certificate["p"][0] == 0
    assert_encloses(certificate, -np.log(3), 1e-15)


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
def test_a_term_that_a_condition_shuts_out_imposes_no_domain():
    problem = Problem.parse(
        "index j in 1..n\ndata c[j]: positive\nvariable a\n"
        "minimize (a + 1)^2 + sum(j, c[j] * max(0, -log(a)) for j > 5)"
    )
    low, high = solve(problem, c=[1, 2]).certify().bounds
    assert low <= 0 <= high


def test_a_positive_variable_is_never_0_in_a_proof():
    with pytest.warns(svmsym.AccuracyWarning):
        solution = solve(Problem.parse("variable a: positive\nminimize (a + 1)^2"))
    certificate = solution.certify()
    assert certificate.kind == "interval" and certificate["a"] > 0
    assert_encloses(certificate, 1)


def test_a_singular_matrix_of_integers_is_certified_as_it_is():
    certificate = solve(Problem.parse(PORTFOLIO), S=[[1, 3], [3, 9]], c=[1, 9]).certify()
    assert certificate.objective == -1 and certificate["w"] == [F(1, 2)] * 2
    assert certificate.shifts == {} and not certificate.notes


def test_a_rounded_matrix_is_shifted_and_the_proof_says_so(tmp_path):
    data = {"S": ROUNDED, "c": [1, 1.08]}
    certificate = rechecked(solve(Problem.parse(PORTFOLIO), **data).certify(), tmp_path, **data)
    shift, w = certificate.shifts["S"], np.array(certificate["w"])
    S = np.vectorize(F, otypes=[object])(ROUNDED)
    assert S[0, 0] * S[1, 1] < S[0, 1] ** 2 and 0 < shift < 1e-14
    assert certificate.objective == w @ S @ w + shift * w @ w - w[0] - F(1.08) * w[1]
    assert "in place of S" in repr(certificate) and "in its place" in certificate.notes[0]
    assert "in place of S" in str(certificate.check(**data))
    assert Certificate.load(Path(__file__).with_name("shifted-3.json")).check(**data).ok


def test_a_matrix_that_rounding_left_asymmetric():
    solution = solve(Problem.parse(PORTFOLIO), S=[[2, 1], [1 + 2**-52, 2]], c=[0, 0])
    certificate = solution.certify()
    assert certificate.shifts == {"S": 0} and certificate.objective == F(3, 2) + F(1, 2**54)


@pytest.mark.parametrize("limit", ["1/20", "100"])
def test_a_limit_on_risk_under_a_covariance_of_low_rank(limit):
    random = np.random.default_rng(0)
    data = {"S": np.cov(random.normal(size=(8, 5))), "c": random.normal(size=8)}
    problem = Problem.parse(
        f"{FORM}maximize sum(i, c[i] * w[i])\nsubject to\nnu: sum(i, w[i]) == 1\n"
        f"lambda: {RISK} <= {limit}"
    )
    assert_encloses(solve(problem, **data).certify(), solve_primal(problem, data)[1], 1e-7)


def test_a_gram_sum_under_rbf_meets_the_problem_that_it_is_the_dual_of():
    problem = Problem.parse(
        "index i, j in 1..n\ndata x[i]: vector\ndata y[i]: sign\nvariable a[i]: nonnegative\n"
        "maximize sum(i, a[i]) - sum(i, j, a[i] * a[j] * y[i] * y[j] * dot(x[i], x[j])) / 2\n"
        "subject to\nu[i]: a[i] <= 1\nb: sum(i, a[i] * y[i]) == 0"
    )
    low, high = solve("soft-margin", X, Y, kernel=RBF(gamma=0.5)).certify().bounds
    assert_encloses(solve(problem, X, Y, kernel=RBF(gamma=0.5)).certify(), low, high - low)


@pytest.mark.parametrize(
    "constraints",
    [
        "u: a^2 + b^2 <= 1\nv: a + b >= 2",
        "u: log(exp(a) + exp(b)) <= 0\nv: a + b >= 0",
        "u: a >= sqrt(2)\nv: a <= 1",
    ],
)
def test_contradictions(constraints, tmp_path):
    with pytest.raises(svmsym.Infeasible) as caught:
        solve(Problem.parse(f"{PAIR}minimize a^2 + b^2\nsubject to\n{constraints}"))
    assert rechecked(caught.value.certify(), tmp_path).kind == "infeasible"


def test_a_contradiction_that_leaves_an_inner_function_no_weight():
    problem = Problem.parse(f"{PAIR}minimize a^2\nsubject to\nu: 1 / (2 + sqrt(a + b)) <= -1")
    data = bind_values(problem, None, None, {}, {})
    assert certify_infeasible(problem, data, {"u": 1.0}).check().ok
    feasible = Problem.parse(problem.text.replace("-1", "1"))
    with pytest.raises(DataError, match="no weighted sum"):
        certify_infeasible(feasible, data, {"u": 1.0})


def test_refusal_where_an_end_is_not_proved():
    """No ball can show that two irrational equalities are the same one."""
    text = f"{PAIR}minimize a^2 + b^2\nsubject to\nu: a + b == log(3)\nv: 2 * (a + b) == log(9)"
    with pytest.raises(DataError, match="no point near the solution is provably feasible"):
        solve(Problem.parse(text)).certify()


def test_the_command_line(tmp_path, capsys):
    table, proof = str(tmp_path / "points.csv"), str(tmp_path / "proof.json")
    np.savetxt(table, np.column_stack([X, Y]), delimiter=",")
    assert main(["solve", table, "--problem", "logistic", "--certificate", proof]) == 0
    capsys.readouterr()
    assert main(["check", proof, table, "--json"]) == 0
    low, high = map(F, json.loads(capsys.readouterr().out)["bounds"])
    assert 0 < high - low < 1e-12
    np.savetxt(table, np.column_stack([X + 1e-9, Y]), delimiter=",")
    assert main(["check", proof, table]) == 1


def test_the_lowest_version_that_holds_a_proof_is_written(tmp_path):
    for name, kernel, version in [
        ("ordinal", None, 1),
        ("ordinal", RBF(), 1),
        ("logistic", None, 3),
    ]:
        solve(name, X, Y, kernel=kernel).certify().save(tmp_path / "proof.json")
        assert json.loads((tmp_path / "proof.json").read_text())["version"] == version
