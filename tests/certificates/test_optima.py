"""Exact optima, intervals and proofs of infeasibility, against values known independently."""

import pickle
import random
import warnings
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym import RBF, Certificate, Polynomial, Precomputed, solve
from svmsym.certificates import search
from svmsym.certificates.proving import certify, certify_infeasible
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR
from svmsym.numeric.binding import bind
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import kernel_obstacle
from tests.support.problems import PROBLEMS, data_for
from tests.support.random_problems import random_problem
from tests.support.stress import stress_case

QPS = [name for name, problem in PROBLEMS.items() if derived(problem).record.qp]
KERNELISED = [name for name, p in PROBLEMS.items() if not kernel_obstacle(derived(p).record)]


def reloaded(certificate, tmp_path):
    certificate.save(tmp_path / "proof.json")
    return Certificate.load(tmp_path / "proof.json")


def assert_soft_margin_optimum(certificate, X, y, C):
    """The textbook's conditions, in Python's own fractions."""
    X, y, C = np.vectorize(F, otypes=[object])(X), np.array(y, dtype=object), F(C)
    theta, alpha = np.array(certificate["theta"]), np.array(certificate["alpha"])
    losses = [max(0, 1 - margin) for margin in y * (X @ theta + certificate["theta_0"])]
    assert all(0 <= a <= C for a in alpha) and alpha @ y == 0
    assert list((alpha * y) @ X) == list(theta) and certificate["xi"] == losses
    assert certificate.objective == theta @ theta / 2 + C * sum(losses)
    assert certificate.objective == sum(alpha) - theta @ theta / 2


@pytest.mark.parametrize("name", ["hard-margin", "soft-margin"])
def test_the_eighteen_points(name):
    certificate = solve(name, *EIGHTEEN_POINTS).certify()
    assert certificate.kind == "exact" and certificate.check().ok
    assert certificate["theta"] == [F(-6, 41), F(14, 41)] and certificate["theta_0"] == F(-19, 41)
    support = {row: a for row, a in enumerate(certificate["alpha"]) if a}
    assert support == {0: F(116, 1681), 9: F(114, 1681), 14: F(2, 1681)}
    assert certificate.bounds == (F(116, 1681),) * 2 and certificate.objective == F(116, 1681)
    assert "exactly 116/1681" in repr(certificate)


def test_xor():
    certificate = solve("hard-margin", *XOR, kernel=Polynomial(degree=2)).certify()
    assert certificate["alpha"] == [F(1, 8)] * 4 and certificate["theta_0"] == 0
    assert certificate.objective == F(1, 4)
    with pytest.raises(svmsym.DataError, match="has no 'theta'"):
        certificate["theta"]


@pytest.mark.parametrize(
    ("name", "objective"), [("heart_scale", 92.4733746), ("breast-cancer", 44.0579337)]
)
def test_real_data(shared_data, name, objective, tmp_path):
    X, y = pytest.importorskip("sklearn.datasets").load_svmlight_file(shared_data / name)
    certificate = solve("soft-margin", X, y).certify()
    assert float(certificate.objective) == pytest.approx(objective, abs=5e-8)
    assert_soft_margin_optimum(certificate, X.toarray(), [1 if v == max(y) else -1 for v in y], 1)
    assert reloaded(certificate, tmp_path).check(X.toarray(), y).ok


def assert_certifies(name, kind, tmp_path, kernel=None):
    data = data_for(PROBLEMS[name], n=12)
    solution = solve(PROBLEMS[name], kernel=kernel, **data)
    certificate = reloaded(solution.certify(), tmp_path)
    assert certificate.kind == kind and certificate.check(**data).ok
    low, high = certificate.bounds
    assert low <= high
    assert [low, high] == pytest.approx([solution.objective] * 2, rel=1e-8, abs=1e-13)
    return certificate


@pytest.mark.parametrize("name", QPS)
def test_every_qp_has_an_exact_optimum_inside_its_interval(name, tmp_path, monkeypatch):
    exact = assert_certifies(name, "exact", tmp_path)
    monkeypatch.setattr(search, "EXACT_WORK", 0)
    interval = assert_certifies(name, "interval", tmp_path)
    assert interval.bounds[0] <= exact.objective <= interval.bounds[1]
    assert interval.objective is None and "too large" in repr(interval)


@pytest.mark.parametrize("name", KERNELISED)
def test_every_kernel_form(name, tmp_path):
    kind = "exact" if name in QPS else "interval"
    assert_certifies(name, kind, tmp_path, Polynomial(degree=2, gamma=0.5))
    assert "irrational" in assert_certifies(name, "interval", tmp_path, RBF(gamma=0.5)).reason


def test_random_problems():
    certified = 0
    for seed in range(16):
        try:
            problem = svmsym.Problem.parse(random_problem(random.Random(seed)))
            solution = solve(problem, **data_for(problem, seed, n=5))
        except svmsym.Infeasible as error:
            assert error.certify().check().ok
        except (svmsym.ProblemError, svmsym.Unbounded):
            continue
        else:
            certificate = solution.certify()
            assert (certificate.kind == "exact") >= bool(derived(problem).record.qp)
            wanted = pytest.approx([solution.objective] * 2, rel=1e-7, abs=1e-9)
            assert list(certificate.bounds) == wanted
            certified += 1
    assert certified >= 5


def test_an_rbf_interval_holds_the_closed_form():
    """Two points: the optimum is 1/(1 − k), here with k = 1/e."""
    e = sum(F(1, factorial) for factorial in np.cumprod([1, *range(1, 40)], dtype=object))
    low, high = solve("hard-margin", [0, 1], [-1, 1], kernel=RBF(gamma=1)).certify().bounds
    assert low < 1 / (1 - 1 / e) < high < low + 1e-13


@pytest.mark.parametrize("name", ["hard-margin", "one-class", "nu-svc", "ls-svm"])
@pytest.mark.parametrize("gamma", [50, 1e100])
def test_rbf_values_far_below_any_float(name, gamma):
    data = data_for(PROBLEMS[name], n=8)
    assert solve(name, kernel=RBF(gamma=gamma), **data).certify().check().gap < 1e-12


@pytest.mark.parametrize(
    ("x", "y", "C", "theta"),
    [
        ([1, 1, 3, 3], [-1, -1, 1, 1], 1, 1),
        ([0, 1], [-1, 1], 0.5, F(1, 2)),
        ([0, 1, 4, 5, 6], [-1, -1, 1, 1, -1], 1, F(1, 2)),
        ([0, 1e8, 3e8, 4e8], [-1, -1, 1, 1], 1, F(1, 10**8)),
        ([0, 1000, 2000, 3000], [-1, 1, -1, 1], 1, F(1, 1500)),
        ([4096, 4097], [-1, 1], 10, 2),
        ([2, 2, 2], [-1, 1, 1], 0.1, 0),
    ],
)
def test_degenerate_and_badly_scaled_rows(x, y, C, theta):
    certificate = solve("soft-margin", x, y, C=C).certify()
    assert certificate["theta"] == [theta]
    assert_soft_margin_optimum(certificate, np.array(x, float)[:, None], y, C)


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
@pytest.mark.parametrize("seed", range(20))
def test_hard_instances(seed):
    X, y, C = stress_case(seed)
    if seed % 2:  # in line as decimals, but not as floats
        X = np.random.default_rng(seed).integers(4, size=X.shape) * 0.1
    assert_soft_margin_optimum(solve("soft-margin", X, y, C=C).certify(), X, y.tolist(), C)


@pytest.mark.parametrize("C", [0.01, 0.3, 100])
def test_pivots_mend_a_wrong_active_set(C):
    wrong = solve("soft-margin", *TWENTY_POINTS, C=C)
    certificate = certify(wrong.problem, wrong._data.with_values({"C": np.array(1.0)}))
    assert_soft_margin_optimum(certificate, TWENTY_POINTS[0], TWENTY_POINTS[1].tolist(), 1)


def test_precomputed_matrices():
    X, y = np.round(TWENTY_POINTS[0] * 2), TWENTY_POINTS[1]
    singular = solve("soft-margin", X @ X.T, y, kernel=Precomputed()).certify()
    assert singular.objective == solve("soft-margin", X, y).certify().objective
    gaussian = RBF(gamma=0.5).between(X, X)
    definite = solve("soft-margin", (gaussian + gaussian.T) / 2, y, kernel=Precomputed()).certify()
    low, _ = solve("soft-margin", X, y, kernel=RBF(gamma=0.5)).certify().bounds
    assert definite.kind == "exact" and definite.objective == pytest.approx(low, rel=1e-12)


@pytest.mark.parametrize(
    ("X", "kernel", "reason"),
    [
        ([1, 2], svmsym.Sigmoid(), "not known to be convex"),
        ([1, 2], Polynomial(degree=3, coef0=-0.5), "negative coef0"),
        ([1, 2], svmsym.CustomKernel("dot(x, z)"), "not known to be convex"),
        ([1, 2], svmsym.FeatureMap(["x1"]), "transform"),
        ([[1, 2], [2, 4 - 2**-50]], Precomputed(), "not exactly positive semidefinite"),
        ([[1, 0], [1e-14, 1]], Precomputed(), "not exactly symmetric"),
    ],
)
def test_refusal_where_convexity_is_not_established(X, kernel, reason):
    with warnings.catch_warnings(action="ignore"):
        solution = solve("soft-margin", X, [-1, 1], kernel=kernel)
    with pytest.raises(svmsym.SvmsymError, match=reason):
        solution.certify()


@pytest.mark.parametrize(
    ("X", "y", "kernel"),
    [
        ([0, 1, 2], [1, -1, 1], None),
        (*TWENTY_POINTS, None),
        (*XOR, Polynomial(degree=1)),
        ([0, 1, 1], [1, -1, 1], RBF()),
    ],
)
def test_data_that_is_not_separable(X, y, kernel, tmp_path):
    with pytest.raises(svmsym.NotSeparable) as caught:
        solve("hard-margin", X, y, kernel=kernel)
    certificate = reloaded(caught.value.certify(), tmp_path)
    assert certificate.kind == "infeasible" and certificate.check(X, y).ok
    assert certificate.bounds is None and certificate.objective is None
    signed = np.array(certificate["alpha"]) * np.array(y, dtype=object)
    assert any(signed) and sum(signed) == 0
    assert not np.any(signed @ np.vectorize(F, otypes=[object])(np.array(X, float)))


@pytest.mark.parametrize("constraints", ["p: a >= 1\nq: 3 * a <= 2", "p: a == 1\nq: 3 * a == 2"])
def test_other_contradictions(constraints):
    with pytest.raises(svmsym.Infeasible) as caught:
        solve(svmsym.Problem.parse(f"variable a\nminimize a^2\nsubject to\n{constraints}"))
    assert caught.value.certify().check().ok
    assert pickle.loads(pickle.dumps(caught.value)).certify().check().ok


def test_data_separable_by_one_ulp_is_never_certified():
    found = derived(PROBLEMS["hard-margin"])
    X = [[0, 0], [1, 1 + 2**-52], [2, 2]]
    ray = np.array([0.5, 1, 0.5])
    with pytest.raises(svmsym.SvmsymError, match="is separable"):
        certify_infeasible(found.problem, bind(found.record, X, [1, -1, 1], {}), ray)
    # One more point makes the claim true, though not by the ray that was given.
    ray = np.array([0.5, 1, 0.5, 0])
    data = bind(found.record, [*X, [0, 2]], [1, -1, 1, 1], {})
    assert certify_infeasible(found.problem, data, ray)["alpha"][3] > 0


def test_the_digest_ignores_storage_and_the_sign_of_zero():
    X, y = np.array([[0, 1.0], [2, 0], [3, 1]]), [-1, 1, 1]
    certificate = solve("soft-margin", X, y).certify()
    stored_zero = sparse.csr_array(([1.0, 0, 2, 3, 1], [1, 0, 0, 0, 1], [0, 2, 3, 5]))
    for same in (np.where(X, X, -0.0), np.asfortranarray(X), sparse.csc_array(X), stored_zero):
        assert certificate.check(same, y).ok


def test_a_loaded_certificate(tmp_path):
    X, y = TWENTY_POINTS
    fresh = solve("soft-margin", X, y, C=0.1).certify()
    loaded = reloaded(fresh.with_context({"scale": [1, 2]}), tmp_path)
    assert loaded.context == {"scale": [1, 2]} and fresh.context == {}
    assert max(loaded["alpha"]) == F(0.1) and "NOT yet checked" in repr(loaded)
    with pytest.raises(svmsym.DataError, match="does not hold its data"):
        loaded.check()
    with pytest.raises(svmsym.DataError, match="follows from the data"):
        loaded["xi"]
    assert not loaded.check(X, y, C=0.2).ok
    assert loaded.check(X, y).ok and loaded["xi"] == fresh["xi"] and "NOT" not in repr(loaded)
    assert pickle.loads(pickle.dumps(fresh)).check().ok
