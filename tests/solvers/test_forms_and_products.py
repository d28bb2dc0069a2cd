"""Quadratic forms, nested sums and pairwise constraints, at sizes where their shortcuts apply."""

import numpy as np
import pytest
from scipy import sparse

import svmsym
from benchmarks.cases import sites
from svmsym.verification import kkt
from tests.support.problems import EVERY, data_for

PRIMAL = "interior point on the primal"


def classes(n, d=5):
    y = np.resize([1.0, -1.0], n)
    return np.random.default_rng(0).normal(size=(n, d)) + y[:, None] / 2, y


@pytest.fixture
def no_fractions(monkeypatch):
    monkeypatch.setattr(kkt, "_can_be_exact", lambda measured: False)


@pytest.mark.parametrize("n, kernel", [(2000, None), (100, svmsym.RBF(gamma=0.3))])
def test_the_dual_stated_as_a_primal_has_the_soft_margins_optimum(n, kernel, no_fractions):
    X, y = classes(n)
    stated, usual = (
        svmsym.solve(p, X, y, kernel=kernel) for p in (EVERY["wolfe-dual"], "soft-margin")
    )
    assert stated.verified and stated.method == PRIMAL
    np.testing.assert_allclose(stated["alpha"], usual["alpha"], atol=1e-6)
    assert np.array_equal(stated.support, usual.support)


@pytest.mark.parametrize("name", ["laplacian", "markowitz", "representer"])
def test_a_form_in_coordinates_has_the_optimum_of_the_qp(name, tmp_path):
    data = data_for(EVERY[name], **dict.fromkeys(["d"] if name == "markowitz" else ["n", "N"], 100))
    solution = svmsym.solve(EVERY[name], **data)
    reference = svmsym.solve(EVERY[name], method="cvxopt", **data)
    assert solution.verified and solution.method == PRIMAL and "cvxopt" in reference.method
    assert solution.objective == pytest.approx(reference.objective, rel=2e-9)
    solution.save(tmp_path / "solution.json")
    assert svmsym.load(tmp_path / "solution.json").verify(**data).ok


def test_a_form_beside_more_features_stays_with_the_dual():
    assert "cvxopt" in svmsym.solve("laplacian", *classes(100, 150), L=np.eye(100)).method


def test_the_dual_says_why_a_form_has_no_optimum():
    problem = svmsym.Problem.parse(
        "index i, j in 1..n\ndata x[i]: vector\ndata y[i]: sign\ndata L[i, j]: psd\n"
        "variable w: vector\nvariable b\n"
        "minimize norm(w)^2 + sum(i, j, dot(w, x[i]) * L[i, j] * dot(w, x[j]))\n"
        "alpha[i]: y[i] * (dot(w, x[i]) + b) >= 1\ndecision dot(w, x) + b"
    )
    with pytest.raises(svmsym.NotSeparable):
        svmsym.solve(problem, *classes(100, 2), L=np.eye(100))


@pytest.mark.parametrize("more", ["", " + exp(a[1])"])
def test_curvature_that_rounding_hides_is_not_called_unbounded(more):
    problem = svmsym.Problem.parse(
        "index i, j in 1..n\ndata x[i]: vector\ndata y[i]\nvariable a[i]\n"
        f"minimize sum(i, j, a[i] * a[j] * dot(x[i], x[j])) - sum(i, y[i] * a[i]){more}"
    )
    with pytest.warns(svmsym.AccuracyWarning):
        assert not svmsym.solve(problem, *classes(100, 2), kernel=svmsym.RBF(gamma=0.03)).verified


@pytest.mark.parametrize("given", "uv")
def test_a_partial_candidate_is_completed_with_its_own_form(given):
    problem = svmsym.Problem.parse(
        "index k, l in 1..d\ndata S[k, l]: psd\ndata T[k, l]: psd\nvariable u[k]\nvariable v[k]\n"
        "minimize sum(k, l, u[k] * S[k, l] * u[l]) + sum(k, l, v[k] * T[k, l] * v[l])\n"
        "a: sum(k, u[k] + v[k]) >= 1"
    )
    data = {"S": np.diag([1.0, 2, 3]), "T": np.diag([5.0, 1, 2]) + 1}
    assert svmsym.verify(
        problem, candidate={given: svmsym.solve(problem, **data)[given]}, **data
    ).ok


def test_the_gap_through_a_table_of_inner_products_is_never_below_the_truth():
    (X, y), problem = classes(300), EVERY["wolfe-dual"]
    best = svmsym.solve(problem, X, y)
    for share in (1e-3, 1e-7):
        alpha = (1 - share) * best["alpha"] + share / 2
        e = (alpha * y) @ X
        truth = best.objective / (alpha.sum() - e @ e / 2) - 1
        for boost in (1, 1 + share, 1.001):
            wrong = dict(best, alpha=alpha, e=e, beta=boost * best["beta"])
            report = svmsym.verify(problem, X, y, wrong, tolerance=0.9)
            assert 0 < 0.999 * truth <= report.gap < 0.1


def test_a_break_in_a_constraint_of_nested_sums_is_found():
    X = np.random.default_rng(0).normal(size=(2000, 20))
    data = {"X": X, "y": X[:, :3].sum(axis=1) + np.sin(np.arange(2000)), "lambda_": 200}
    best = svmsym.solve(EVERY["dantzig"], **data)
    short = dict(best, beta=(1 - 1e-3) * best["beta"])
    report = svmsym.verify(EVERY["dantzig"], candidate=short, **data)
    assert best.verified and not report["primal feasibility"].ok


def test_multipliers_with_no_room_need_no_fractions(no_fractions):
    problem = EVERY["lee-lin-wahba"]
    assert svmsym.solve(problem, **data_for(problem)).verified


def test_dependent_rows_among_many_columns_are_verified(no_fractions):
    cost, amounts = sites(130)
    a, b = amounts.T
    assert svmsym.solve(EVERY["entropic-transport"], C=cost, a=a, b=b).verified


def test_a_constraint_that_holds_nothing_has_no_price():
    problem = svmsym.Problem.parse(
        "index i, j in 1..n\ndata t[i]\ndata y[i]\nvariable f[i]\n"
        "minimize sum(i, (f[i] - y[i])^2)\nc[i, j]: f[i] - f[j] <= abs(t[i] - t[j])"
    )
    t = np.linspace(0, 1, 12)
    solution = svmsym.solve(problem, t=t, y=np.sin(9 * t))
    assert solution.verified and solution["c"].any() and not solution["c"].diagonal().any()


def test_an_exact_fit_ends_without_pivots(monkeypatch):
    monkeypatch.setattr("svmsym.solvers.convex.finish", None)
    X = classes(400)[0]
    solution = svmsym.solve(EVERY["nearest-points"], X=X[::2], z=X[1::2], D=0.1)
    assert solution.verified and solution.objective < 1e-25


def test_a_degenerate_linear_programme_on_a_sparse_table_is_verified():
    problem = svmsym.Problem.parse(
        "index i in 1..m\nindex k in 1..n\ndata A[i, k]\ndata c[k]\nvariable u[k]: nonnegative\n"
        "maximize sum(k, c[k] * u[k])\ne[i]: sum(k, A[i, k] * u[k]) <= 1\nf[k]: u[k] <= 1"
    )
    random = np.random.default_rng(0)
    A = sparse.csr_array(random.random((400, 600)) * (random.random((400, 600)) < 0.015))
    assert svmsym.solve(problem, A=A, c=random.random(600)).verified
