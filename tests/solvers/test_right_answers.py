"""Right answers pass, and a problem without one is refused for the right reason."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import svmsym
from benchmarks.accuracy import tally
from benchmarks.trials import badly_scaled
from svmsym.files import read_data
from svmsym.ground.threads import blas_threads, one_blas_thread
from tests.support.stress import exact_gap, stress_case

L1_BALL = svmsym.Problem.parse("""
index i in 1..n
data x[i]: vector
data a[i]: real
variable u[i]
minimize norm(sum(i, u[i] * x[i]))^2 - sum(i, a[i] * u[i])
subject to
  eta: sum(i, abs(u[i])) <= 1
""")
TWO_VALUES = svmsym.Problem.parse("""
param c: real
param second: real
variable z
variable v
minimize c * z + v^2
subject to
  a: v == 0
  b: v == second
  top: z <= 1
""")
TRANSPORT = svmsym.Problem.parse("""
index i in 1..n
index j in 1..m
data cost[i, j]: real
data supply[i]: real
data demand[j]: real
variable p[i, j]: nonnegative
minimize sum(i, j, cost[i, j] * p[i, j])
subject to
  f[i]: sum(j, p[i, j]) == supply[i]
  g[j]: sum(i, p[i, j]) == demand[j]
""")


def test_an_inactive_constraint_leaves_no_dust_in_the_multipliers():
    for seed in range(60):
        random = np.random.default_rng(seed)
        assert svmsym.solve(L1_BALL, random.normal(size=(5, 5)), a=random.normal(size=5)).verified


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        *(("crammer-singer", seed) for seed in (8, 27, 35, 92, 159)),  # α within 1e-17 of C
        *(("nu-svr", seed) for seed in (108, 177)),  # a slack of Cnν beside small multipliers
        *(("nu-svc", seed) for seed in (17, 147)),  # an offset 1e11 times the spread
        *(("svdd", seed) for seed in (45, 106, 116)),  # a centre whose last place counts
        *(("l1-svm", seed) for seed in (6, 146)),  # constraints of the dual that cancel
        ("ls-svm", 159),
        ("hard-margin", 147),
    ],
)
def test_badly_scaled_data(name, seed):
    X, y, C = stress_case(seed)
    declared = svmsym.catalogue()[name].declarations
    options = {"C": C} if "C" in declared else {}
    assert svmsym.solve(name, X, y if "y" in declared else None, **options).verified


def test_an_offset_far_beyond_the_spread_is_optimal_in_exact_arithmetic():
    random = np.random.default_rng(0)
    y = np.tile([1, -1], 10)
    X = (random.normal(size=(20, 6)) + y[:, None] * 3) * 1e-5 + 1e6
    s = svmsym.solve("soft-margin", X, y, C=1e12)
    assert exact_gap(X, y, 1e12, s["theta"], s["theta_0"], s["alpha"]) <= 1e-9


@pytest.mark.parametrize("file", ["heart_scale", "breast-cancer"])
def test_privileged_information_under_rbf(shared_data, file):
    data = read_data(shared_data / file)
    X, privileged = np.hsplit(data.X.toarray() if hasattr(data.X, "toarray") else data.X, [6])
    options = {"x_star": privileged, "C": 1e4, "kernel": svmsym.RBF(gamma=1 / 6)}
    assert svmsym.solve("svm-plus", X, data.y, **options).verified


@pytest.mark.parametrize("seed", [13, 99, 198])
def test_a_tiny_gap_does_not_excuse_the_duals_equalities(seed):
    X, y, C = stress_case(seed)
    assert svmsym.solve("l1-svm", X, y, C=C).verified


def assert_trivial(solution):
    assert solution.verified
    assert solution.objective == 0
    assert any("no effect" in note for note in solution.notes)


def test_an_optimum_of_zero(shared_data):
    data = read_data(shared_data / "a9a")
    solution = svmsym.solve("nu-svc", data.X[:1500], data.y[:1500], nu=0.1)
    assert_trivial(solution)
    assert not solution["theta"].any()


@pytest.mark.parametrize("method", ["cvxopt", "working-set"])
@pytest.mark.parametrize("kernel", [None, svmsym.RBF(gamma=1)])
@pytest.mark.parametrize("seed", range(8))
def test_an_optimum_of_zero_where_points_carry_both_labels(seed, kernel, method):
    X = np.random.default_rng(seed).normal(size=(30, 2))
    X, y = np.vstack([X, X[:10]]), np.repeat([1, -1], 20)
    assert_trivial(svmsym.solve("nu-svc", X, y, nu=0.2, kernel=kernel, method=method))


def test_a_problem_with_no_point_is_not_called_unbounded():
    with pytest.raises(svmsym.Infeasible, match="contradict each other: a; b"):
        svmsym.solve(TWO_VALUES, c=1, second=1)
    with pytest.raises(svmsym.Unbounded):
        svmsym.solve(TWO_VALUES, c=1, second=0)


def test_a_slight_contradiction_is_called_slight():
    supply, cost = np.float32([0.1, 0.2, 0.7]), np.arange(6.0).reshape(3, 2) ** 2
    excess = abs(supply.astype(float).sum() - 1)
    with pytest.raises(svmsym.Infeasible, match=f"by only {excess:.2g}.*rounding"):
        svmsym.solve(TRANSPORT, cost=cost, supply=supply, demand=[0.5, 0.5])
    with pytest.raises(svmsym.Infeasible) as refusal:
        svmsym.solve(TRANSPORT, cost=cost, supply=supply, demand=[0.5, 1])
    assert "rounding" not in str(refusal.value)


def counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_solves_on_several_threads_restore_the_threads_of_blas():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 20)), random.choice([-1, 1], 200)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = counts()
        assert all(
            pool.map(lambda C: svmsym.solve("soft-margin", X, y, C=C).verified, range(1, 13))
        )
        assert counts() == before


def test_limits_may_end_in_the_order_that_they_began():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        before = counts()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert (max(counts()), blas_threads()) == (1, 2)
        second.__exit__(None, None, None)
        assert counts() == before


def test_a_square_that_underflows_is_no_contradiction():
    problem = svmsym.Problem.parse("variable b\nminimize b^2\nsubject to\n u: 1e-99*1e-99*b >= 1")
    with pytest.raises(svmsym.DataError, match="outside float64's range"):
        svmsym.solve(problem)


def test_the_benchmark_tells_a_miss_that_rounding_forces(capsys):
    tally((t for t in badly_scaled(114) if t.words in {("seed=113",), ("seed=106",)}), ["svdd"])
    assert "| `svdd` | 2 | 1 | 1 |" in capsys.readouterr().out


def test_a_nu_past_its_limit_is_refused_where_pivots_are_dear():
    X, y = np.random.default_rng(0).normal(size=(700, 10)) * 9, np.repeat([1, -1], [210, 490])
    with pytest.raises(svmsym.Unbounded, match=r"at most 0\.6$"):
        svmsym.solve("nu-svc", X, y, nu=0.75, kernel=svmsym.RBF(gamma=0.1))


@pytest.mark.parametrize("features", ["x[i, k]", "x[i]: vector"])
def test_quantile_regression_on_one_hot_columns_is_not_unbounded(features):
    slope, fitted = (
        ("w: vector", "dot(w, x[i])") if ":" in features else ("w[k]", "sum(k, w[k] * x[i, k])")
    )
    problem = svmsym.Problem.parse(
        f"index i in 1..n\nindex k in 1..d\ndata {features}\ndata y[i]\n"
        f"variable {slope}\nvariable b\n"
        f"minimize sum(i, max(0.3 * (y[i] - {fitted} - b), 0.7 * ({fitted} + b - y[i])))"
    )
    random = np.random.default_rng(0)
    factors = [np.eye(levels)[random.integers(levels, size=3000)] for levels in (8, 5)]
    X = np.column_stack([random.normal(size=(3000, 4)), *factors])
    assert svmsym.solve(problem, X, X[:, 0] + random.normal(size=3000)).verified
