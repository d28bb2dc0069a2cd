"""Problems whose dual is no QP: optima, exact zeros, verdicts, control and candidates."""

import math

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

import svmsym
from svmsym import RBF, AccuracyWarning, DataError, Infeasible, Problem, Unbounded, solve, verify
from svmsym.api.solving import Interrupted
from svmsym.ground import memory
from svmsym.solvers.curved import system
from tests.support.stress import stress_case

CLASSIFIER = """index i in 1..n
data x[i]: vector
data y[i]: sign
variable theta: vector
variable b
"""
UNREGULARISED = CLASSIFIER + "minimize sum(i, log(1 + exp(-y[i] * (dot(theta, x[i]) + b))))"
SHORTEST = (
    CLASSIFIER + "minimize norm(theta)\nsubject to\n alpha[i]: y[i] * (dot(theta, x[i]) + b) >= 1"
)
SHARES = (
    "index i in 1..n\ndata c[i]: positive\nvariable p[i]\n{}\nsubject to\n nu: sum(i, p[i]) == 1"
)
WEIGHTED_KERNELS = """index i in 1..n
index m in 1..M
data x[i, m]: vector
data y[i]: sign
variable theta[m]: vector
variable b
variable D[m]
minimize sum(m, norm(theta[m])^2 / D[m]) / 2 +
         sum(i, max(0, 1 - y[i] * (sum(m, dot(theta[m], x[i, m])) + b)))
subject to
 nu: sum(m, D[m]) == 1
"""


def written(text):
    return Problem.parse(f"problem Test\n{text}")


def scalars(objective, *constraints):
    rows = "".join(f"\n m_{k}: {row}" for k, row in enumerate(constraints))
    return written(f"variable a\nvariable b\n{objective}" + "\nsubject to" * bool(rows) + rows)


def blobs(n, d, apart=0.6):
    rng = np.random.default_rng(0)
    y = np.resize([1, -1], n)
    return rng.normal(size=(n, d)) + apart * y[:, None], y


@pytest.mark.parametrize(
    ("objective", "optimum"),
    [
        ("minimize sum(i, p[i] * log(p[i]) - c[i] * p[i])", lambda c: -np.log(np.exp(c).sum())),
        ("maximize sum(i, c[i] * log(p[i]))", lambda c: c @ np.log(c / c.sum())),
        ("maximize sum(i, c[i] * sqrt(p[i]))", np.linalg.norm),
        ("minimize sum(i, c[i] / p[i])", lambda c: np.sqrt(c).sum() ** 2),
        ("minimize sqrt(sum(i, (p[i] / c[i])^2))", lambda c: 1 / np.linalg.norm(c)),
        ("minimize log(sum(i, exp(p[i] + c[i])))", lambda c: np.log(400) + c.mean() + 1 / 400),
    ],
)
def test_optima_that_have_a_formula(objective, optimum):
    c = 10 ** np.random.default_rng(0).uniform(-3, 2, 400)
    solution = solve(written(SHARES.format(objective)), c=c)
    assert solution.verified
    assert solution.objective == pytest.approx(optimum(c), rel=1e-9)


@pytest.mark.parametrize(
    ("problem", "optimum"),
    [
        (scalars("minimize a + b", "a^2 + b^2 <= 1000000000000"), -math.sqrt(2e12)),
        (scalars("minimize exp(a) + exp(b)", "a + b == 2", "2 * a + 2 * b == 4"), 2 * math.e),
        (scalars("minimize exp(a) + b^2", "a == 200"), math.exp(200)),
        (scalars("minimize a^4 + b^4"), 0),
        (scalars("minimize sqrt(a^2 + b^2) - a / 2"), 0),
    ],
)
def test_degenerate_and_extreme_problems(problem, optimum):
    solution = solve(problem)
    assert solution.verified
    assert solution.objective == pytest.approx(optimum, rel=1e-9, abs=0)


@pytest.mark.parametrize("C", [1e-6, 1, 1e6])
@pytest.mark.parametrize("name", ["logistic", "dwd", "robust-svm"])
def test_unscaled_data(name, C):
    assert solve(name, *load_breast_cancer(return_X_y=True), C=C).verified


def test_a_large_price_on_slack_does_not_drown_a_tiny_objective():
    X, y = blobs(12, 2, apart=4)
    solution = solve("robust-svm", 1e7 * X, y, C=1e5, r=0)
    assert solution.verified
    assert solution.objective * 1e14 == pytest.approx(solve("hard-margin", X, y).objective)


@pytest.mark.parametrize("shape", [(400, 8), (30, 500)])
def test_logistic_regression_is_scikit_learns_in_a_few_steps(shape):
    (X, y), gaps = blobs(*shape, apart=0.2), []
    solution = solve("logistic", sparse.csr_array(X), y, progress=gaps.append)
    peer = LogisticRegression(solver="newton-cg", tol=1e-12).fit(X, y)
    np.testing.assert_allclose(solution["theta"], peer.coef_[0], atol=1e-8)
    assert solution.verified and len(gaps) <= 10 and gaps == sorted(gaps, reverse=True)


def test_conjugate_gradients_agree_with_the_factorisation(monkeypatch):
    X, y = sparse.random_array((600, 900), density=0.02, random_state=0), np.resize([1, -1], 600)
    direct = solve("logistic", X, y)
    monkeypatch.setattr(system, "_MOST_FACTORISED", 100)
    monkeypatch.setattr(system, "_scaled_lu", None)
    iterative = solve("logistic", X, y)
    assert direct.verified and iterative.verified
    np.testing.assert_allclose(iterative["theta"], direct["theta"], atol=1e-7)


@pytest.mark.parametrize("name", ["logistic", "dwd", "robust-svm"])
def test_a_kernel_gives_what_its_features_give(name):
    X, y = blobs(40, 3)
    plain = solve(name, X, y)
    through = solve(name, X @ X.T, y, kernel=svmsym.Precomputed())
    assert through.verified and through.support.tolist() == plain.support.tolist()
    np.testing.assert_allclose(
        through.decision_function(X @ X.T), plain.decision_function(X), atol=1e-5
    )


@pytest.mark.parametrize("kernel", [None, RBF(0.5)])
def test_the_greatest_margin_has_the_hard_margins_support(kernel):
    X, y = blobs(300, 4, apart=2)
    widest, hard = (solve(name, X, y, kernel=kernel) for name in ("max-margin", "hard-margin"))
    assert widest.objective == pytest.approx(hard.margin, rel=1e-7)
    assert (
        widest.support.tolist() == hard.support.tolist() == np.flatnonzero(widest["alpha"]).tolist()
    )


def test_a_useless_kernel_is_dropped_exactly_in_either_form():
    X, y = blobs(60, 6)
    X = X.reshape(60, 3, 2) * np.array([1, 0.01, 1])[:, None]
    by_norms, by_weights = solve("mkl", X, y), solve(written(WEIGHTED_KERNELS), X, y)
    assert by_norms.verified and by_weights.verified
    assert by_weights.objective == pytest.approx(by_norms.objective, rel=1e-9)
    for solution in (by_norms, by_weights):
        assert solution["theta"].any(axis=1).tolist() == [True, False, True]
    assert by_weights["D"][1] == 0


@pytest.mark.parametrize(
    "problem",
    [
        scalars("minimize a", "a^2 + b^2 <= 1", "a + b >= 2"),
        scalars("minimize a", "exp(a) + exp(b) <= 1", "a + b >= 0"),
        scalars("minimize exp(a) + b^2", "a == 1", "a == 2"),
        scalars("minimize a", "(a - 1)^2 + b^2 <= 1", "(a - 3.000001)^2 + b^2 <= 1"),
    ],
)
def test_contradictions_are_named(problem):
    with pytest.raises(Infeasible, match="m_0; m_1") as raised:
        solve(problem)
    assert raised.value.ray.keys() == {"m_0", "m_1"}


def test_a_sliver_is_not_a_contradiction():
    sliver = scalars("minimize b", "(a - 1)^2 + b^2 <= 1", "(a - 2.9999)^2 + b^2 <= 1")
    assert solve(sliver).objective == pytest.approx(-math.sqrt(1 - 0.99995**2), rel=1e-8)


def test_what_only_rounding_makes_inseparable_is_not_called_infeasible():
    X, y = blobs(60, 1, apart=0)
    with pytest.raises(Infeasible):
        solve(written(SHORTEST), X, y)
    with pytest.warns(AccuracyWarning):
        assert not solve(written(SHORTEST), X, y, kernel=RBF(1.0)).verified


@pytest.mark.parametrize(
    "objective",
    ["a + exp(b)", "sqrt(a^2 + b^2) - 2 * a", "a^2 / b - a + b / 8", "log(exp(a) + exp(b))"],
)
def test_unbounded_problems(objective):
    with pytest.raises(Unbounded):
        solve(scalars(f"minimize {objective}"))


@pytest.mark.parametrize(
    "objective", ["exp(a) + b^2", "1 + 1 / a + b^2", "log(exp(a) + exp(b)) - a"]
)
def test_an_infimum_that_is_not_attained(objective):
    with pytest.warns(AccuracyWarning, match="optimum is not attained"):
        assert not solve(scalars(f"minimize {objective}")).verified


def test_one_separating_feature_leaves_logistic_regression_with_no_optimum():
    X, y = blobs(40, 2, apart=0.3)
    assert solve(written(UNREGULARISED), X, y).verified
    X = np.column_stack([X, y * (np.arange(40) < 3)])
    with pytest.warns(AccuracyWarning):
        solution = solve(written(UNREGULARISED), X, y)
    assert not solution.verified and "not attained" in solution.notes[0]
    report = verify(written(UNREGULARISED), X, y, {"theta": solution["theta"], "b": solution["b"]})
    assert "the problem has an optimum" in [row.name for row in report.failures]


def test_a_deadline_and_an_interrupt_keep_the_best_point():
    X, y = blobs(50, 3)
    with pytest.warns(AccuracyWarning, match="time limit"):
        assert not solve("dwd", X, y, time_limit=1e-9).verified

    def interrupt(gap):
        if gap < 1e-4:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as raised:
        solve("dwd", X, y, progress=interrupt)
    assert raised.value.solution.objective == pytest.approx(solve("dwd", X, y).objective, rel=1e-3)


def test_refusals(monkeypatch):
    with pytest.raises(DataError, match="working-set"):
        solve("logistic", *blobs(10, 2), method="working-set")
    monkeypatch.setattr(memory, "available_memory", lambda: 2**26)
    with pytest.raises(DataError, match="kernel matrix of 2,000 points"):
        solve("logistic", *blobs(2000, 2), kernel=RBF(1.0))


@pytest.mark.parametrize("name", ["logistic", "dwd", "robust-svm"])
@pytest.mark.parametrize("given", [["theta"], ["alpha"], ["theta", "theta_0", "alpha"]])
def test_part_of_a_candidate_is_completed_and_judged(name, given):
    X, y = blobs(30, 3)
    solution = solve(name, X, y)
    assert verify(name, X, y, {key: solution[key] for key in given}).ok
    assert not verify(name, X, y, {key: 0.9 * solution[key] for key in given}).ok


def test_multipliers_alone_get_their_own_dual_value():
    X, y = blobs(30, 3)
    solution = solve("dwd", X, y)
    alpha = 0.9 * solution["alpha"]
    dual = 2 * np.sqrt(alpha).sum() - np.linalg.norm((alpha * y) @ X)
    assert verify("dwd", X, y, {"alpha": alpha}).gap == pytest.approx(1 - dual / solution.objective)


def test_a_candidate_outside_a_domain_fails():
    X, y = blobs(30, 3)
    assert not verify("dwd", X, y, {"r": -np.ones(30)}).ok


@pytest.mark.parametrize(("name", "seed"), [("dwd", 113), ("dwd", 193), ("max-margin", 50)])
def test_features_far_from_the_origin_are_centred(name, seed):
    X, y, C = stress_case(seed)
    assert np.abs(X.mean(axis=0) / X.std(axis=0)).max() > 1e7
    options = {"C": C} if name == "dwd" else {}
    far, near = (svmsym.solve(name, own, y, **options) for own in (X, X - X[0]))
    assert far.verified and near.verified
    assert far.objective == pytest.approx(near.objective, rel=1e-8, abs=1e-15)
