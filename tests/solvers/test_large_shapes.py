"""Coordinate descent, Newton's method and sparse tables, at about the least sizes that use them."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, LogisticRegression

import svmsym
from benchmarks.cases import digits, sites, text
from benchmarks.solvers import transport
from svmsym.api.solving import Interrupted
from svmsym.ground import memory
from svmsym.model import fit
from svmsym.verification.equalities import Equations
from svmsym.verification.estimates import Estimate
from svmsym.verification.sparse_mending import sparse_move
from tests.support.problems import EVERY

DUAL, PRIMAL = "coordinate descent", "coordinate descent on the primal"
NEWTON = "Newton's method on the primal"


def with_a_1_norm(loss, *constraints, kind="real"):
    lines = ["index i in 1..n", "data x[i]: vector", f"data y[i]: {kind}", "variable w: vector"]
    lines += ["variable b", f"minimize sum(i, {loss}) + 0.5 * norm(w, 1)", *constraints]
    return svmsym.Problem.parse("\n".join([*lines, "decision dot(w, x) + b"]))


SQUARE = "(y[i] - dot(w, x[i]) - b)^2"
LOGISTIC = "log(1 + exp(-y[i] * (dot(w, x[i]) + b)))"


@cache
def words(n=1600, d=600):
    X, y = text(n, d, 12)
    return X, y, y + X @ np.sin(np.arange(d))


CASES = {
    "soft-margin": (DUAL, "soft-margin", 1, {}),
    "a large C": (DUAL, "soft-margin", 1, {"C": 100}),
    "squared-hinge": (DUAL, "squared-hinge", 1, {}),
    "nu-svc": (DUAL, "nu-svc", 1, {"nu": 0.6}),
    "hinge-prior": (DUAL, "hinge-prior", 1, {"lambda_": 1e-3, "theta_prior": np.full(600, 0.1)}),
    "epsilon-svr": (DUAL, "epsilon-svr", 2, {}),
    "lasso": (PRIMAL, "lasso", 2, {"lambda_": 1e-3}),
    "elastic-net": (PRIMAL, "elastic-net", 2, {"lambda_": 1e-3}),
    "signs": (PRIMAL, with_a_1_norm(SQUARE, "s: w >= 0"), 2, {}),
    "bounds": (PRIMAL, with_a_1_norm(SQUARE, "s: w >= -0.3", "t: w <= 1"), 2, {}),
    "sparse squared hinge": (
        PRIMAL,
        with_a_1_norm("max(0, 1 - y[i] * (dot(w, x[i]) + b))^2", kind="sign"),
        1,
        {},
    ),
    "logistic": (NEWTON, "logistic", 1, {}),
    "sparse logistic": (NEWTON, with_a_1_norm(LOGISTIC, kind="sign"), 1, {}),
    "bounded logistic": (
        NEWTON,
        with_a_1_norm(LOGISTIC, "s: w >= 0", "t: 2 * w <= 3", "c: b >= 0.25", kind="sign"),
        1,
        {},
    ),
}


def solved(case, **options):
    _, problem, target, parameters = CASES[case]
    X = words(3000)[0]
    return svmsym.solve(problem, X, words(3000)[target], **parameters, **options)


@pytest.mark.parametrize("case", CASES)
def test_structure_picks_the_method_and_its_answer_is_verified(case):
    solution = solved(case)
    assert (solution.method, solution.verified) == (CASES[case][0], True) and solution.gap <= 1e-9


@pytest.mark.parametrize("form", [sparse.csr_array.toarray, sparse.csc_matrix])
@pytest.mark.parametrize("rho", [1, 0.5])
def test_a_1_norm_has_the_zeros_and_predictions_of_scikit_learn(form, rho):
    X, _, y = words(3000)
    name, more = ("lasso", {}) if rho == 1 else ("elastic-net", {"rho": rho})
    solution = svmsym.solve(name, form(X), y, lambda_=1e-3, **more)
    peer = ElasticNet(1e-3, l1_ratio=rho, tol=1e-12).fit(X, y)
    assert solution.verified and np.array_equal(solution["theta"] == 0, peer.coef_ == 0)
    np.testing.assert_allclose(solution.predict(form(X)), peer.predict(X), atol=1e-8)


@pytest.mark.parametrize("d", [600, 4000])
def test_logistic_regression_is_that_of_scikit_learn_with_a_factor_or_without(d):
    X, y, _ = words(1600, d)
    solution, peer = svmsym.solve("logistic", X, y), LogisticRegression(tol=1e-10).fit(X, y)
    assert solution.method == NEWTON and solution.verified
    np.testing.assert_allclose(solution["theta"], peer.coef_[0], atol=1e-4)


def test_a_smooth_loss_with_a_1_norm_has_the_zeros_of_liblinear():
    X, y, _ = words(3000)
    solution = solved("sparse logistic")
    options = {"solver": "liblinear", "tol": 1e-10, "intercept_scaling": 1e3, "random_state": 0}
    norm = {"l1_ratio": 1} if LogisticRegression().l1_ratio == 0 else {"penalty": "l1"}
    peer = LogisticRegression(C=2, **options, **norm).fit(sparse.csr_matrix(X), y).coef_[0]
    np.testing.assert_allclose(solution["w"], peer, atol=5e-3)
    assert np.array_equal(solution["w"] == 0, peer == 0)


@pytest.mark.parametrize(
    "penalty, constraint, method",
    [
        ("sum(k, max(-w[k], 3 * w[k])) + sum(k, w[k]^2)", "", NEWTON),
        ("sum(k, max(0, w[k])) + sum(k, w[k]^2) - b", "s[k]: w[k] >= -0.1", NEWTON),
        ("sum(k, abs(w[k] - 0.1))", "", "interior"),
        ("sum(k, abs(w[k])) + sum(k, max(0, w[k]))", "", "interior"),
        ("sum(k, abs(w[k]))", "s: sum(k, w[k]) >= 1", "interior"),
        ("max(k, abs(w[k]))", "", "interior"),
    ],
)
def test_only_kinks_at_0_and_bounds_go_to_newton(penalty, constraint, method, monkeypatch):
    problem = svmsym.Problem.parse(
        "index i in 1..n\nindex k in 1..d\ndata x[i, k]\ndata y[i]: sign\n"
        "variable w[k]\nvariable b\n"
        f"minimize sum(i, exp(-y[i] * (sum(k, w[k] * x[i, k]) + b))) + {penalty}\n{constraint}"
    )
    X, y = words()[0][:60, :8].toarray(), words()[1][:60]
    reference = svmsym.solve(problem, X, y)
    monkeypatch.setattr("svmsym.numeric.smooth_primal._WORTH_COMPILING", 0)
    solution = svmsym.solve(problem, X, y)
    assert reference.method.startswith("interior") and solution.method.startswith(method)
    assert solution.verified and solution.objective == pytest.approx(reference.objective, rel=1e-9)


def test_the_gap_of_a_smooth_loss_on_a_large_table_is_never_below_the_truth():
    (X, y, _), best, random = words(3000), solved("sparse logistic"), np.random.default_rng(0)
    for size in (1e-4, 1e-7):
        w = best["w"] + size * random.normal(size=600)
        e = -y * (X @ w + best["b"])
        objective = np.logaddexp(0, e).sum() + abs(w).sum() / 2
        for boost in (1, 1 + size, 1.001):
            wrong = dict(best, w=w, u=abs(w), e=e, alpha=boost * best["alpha"])
            report = svmsym.verify(best.problem, X, y, wrong, tolerance=0.9)
            assert 0.999 * (1 - best.objective / objective) <= report.gap < 0.1


def test_newton_leaves_an_unbounded_problem_to_the_interior_method(monkeypatch):
    monkeypatch.setattr("svmsym.numeric.smooth_primal._WORTH_COMPILING", 0)
    text = with_a_1_norm(LOGISTIC, "s: b >= 2", kind="sign").text.replace("s: b", "s: c")
    problem = svmsym.Problem.parse(text.replace("minimize", "variable c\nminimize -c +"))
    with pytest.raises(svmsym.Unbounded):
        svmsym.solve(problem, words()[0][:60, :8], words()[1][:60])


def test_points_that_share_a_column_are_added_up():
    X = words(1600, 2000)[0]
    a, b = np.random.default_rng(0).integers(1600, size=(2, 1600))
    solution = svmsym.solve("rank-svm", X, a=a, b=b, first_index=0)
    assert solution.method == DUAL and solution.verified


def test_an_equality_a_row_is_no_obstacle():
    X, y = digits()
    solution = svmsym.solve("crammer-singer", X[:300], y[:300])
    assert solution.method == DUAL and solution.verified


def test_an_offset_that_no_row_decides_is_reported_with_its_range():
    X, y, _ = words()
    solution = svmsym.solve("soft-margin", X, y, C=1e-4)
    assert solution.method == DUAL and solution.verified
    assert any("theta_0 is not unique" in note and "midpoint" in note for note in solution.notes)


def test_where_descent_stalls_the_general_method_decides():
    X, y, _ = words()
    with pytest.raises(svmsym.Infeasible):
        svmsym.solve("hard-margin", sparse.vstack([X, X[[0]]]), np.append(y, -y[0]))


@pytest.mark.parametrize("assignment", [False, True])
def test_transport_ends_at_a_vertex(assignment):
    cost, amounts = sites(60)
    supply, demand = np.ones((2, 60)) if assignment else amounts.T
    solution = svmsym.solve(transport(), cost=cost, supply=supply, demand=demand)
    assert solution.verified and np.count_nonzero(solution["p"] > 1e-12) < 120


@pytest.mark.parametrize("case", ["soft-margin", "lasso", "logistic", "sparse logistic"])
def test_progress_ctrl_c_and_a_time_limit(case):
    gaps = []
    optimum = solved(case, progress=gaps.append).objective
    assert len(gaps) > 1 and gaps == sorted(gaps, reverse=True) and gaps[-1] <= 1e-9

    def interrupt(gap):
        if gap < 1e-3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        solved(case, progress=interrupt)
    assert stop.value.solution.method == CASES[case][0]
    assert stop.value.solution.objective == pytest.approx(optimum, rel=1e-2)
    with pytest.warns(svmsym.AccuracyWarning, match="time limit"):
        assert solved(case, time_limit=1e-9).method == CASES[case][0]


@pytest.mark.parametrize("case", ["soft-margin", "lasso", "logistic", "sparse logistic"])
def test_the_memory_guard_covers_each_method(case, monkeypatch):
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    for module in ("descent.dual_side", "descent.primal_side", "curved.smooth", "curved.proximal"):
        monkeypatch.setattr(
            f"svmsym.solvers.{module}.require_memory",
            lambda size, what: memory.require_memory(size * 2**40, what),
        )
    with pytest.raises(svmsym.DataError, match="of memory"):
        solved(case)


@pytest.mark.parametrize(
    "case", ["soft-margin", "lasso", "elastic-net", "logistic", "sparse logistic"]
)
def test_sparse_data_is_never_made_dense(case, tmp_path, monkeypatch):
    """A dense copy would take 305 MiB, and every way to one passes the memory guard."""
    monkeypatch.setattr(memory, "available_memory", lambda: 2**27)
    _, problem, target, parameters = CASES[case]
    X, y = words(2000, 20_000)[0], words(2000, 20_000)[target]
    fit(problem, X, y, **parameters).save(tmp_path / "model.json")
    model = svmsym.load(tmp_path / "model.json")
    assert model.verify(X, y).ok and model.predict(X).shape == y.shape


@pytest.mark.parametrize("form", [sparse.csr_array.toarray, sparse.csr_array])
def test_the_gap_on_a_large_table_is_never_below_the_truth(form):
    """Wrong multipliers are mended by shrinking, and must not pass for a better bound."""
    X, y = form(words()[0][:300, :120]), words()[2][:300]
    best, random = svmsym.solve("lasso", X, y, lambda_=2e-3), np.random.default_rng(0)
    for size in (1e-4, 1e-8):
        theta = best["theta"] + size * random.normal(size=120)
        residuals = y - X @ theta - best["theta_0"]
        objective = np.mean(residuals**2) / 2 + 2e-3 * abs(theta).sum()
        for boost in (1, 1 + size, 1.001):
            wrong = dict(best, theta=theta, u=abs(theta), e=residuals, alpha=boost * best["alpha"])
            report = svmsym.verify("lasso", X, y, wrong, lambda_=2e-3, tolerance=0.9)
            assert 0.999 * (1 - best.objective / objective) <= report.gap < 0.1


def test_a_long_chain_is_verified_and_a_break_in_it_is_not():
    g, w = np.random.default_rng(0).normal(size=4000) + np.linspace(0, 9, 4000), np.ones(4000)
    solution = svmsym.solve(EVERY["isotonic"], g=g, w=w)
    broken = dict(solution, f=solution["f"] + 1e-4 * (g - solution["f"]))
    assert solution.verified
    assert not svmsym.verify(EVERY["isotonic"], candidate=broken, g=g, w=w).ok


def test_a_sparse_move_holds_the_exact_one_and_a_ring_has_none():
    n, random = 300, np.random.default_rng(0)
    rows, miss = np.repeat(np.arange(n), 2), random.normal(size=n)
    columns, slopes = (rows - np.tile([0, 1], n)) % n, np.tile([3.0, -3.0], n)
    ring = Equations(rows, columns, Estimate(slopes), Estimate(miss))
    assert sparse_move(ring, np.ones(n)) is None
    move = sparse_move(ring.chosen(columns <= rows), random.uniform(0.5, 2, n))
    exact = np.cumsum([-Fraction(own) / 3 for own in miss])
    errors = np.array([float(abs(a - Fraction(b))) for a, b in zip(exact, move.value, strict=True)])
    assert errors.any() and (errors <= move.radius).all() and move.radius.max() < 1e-6
