import os
import subprocess
import sys
import time
from dataclasses import replace

import cvxopt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_svmlight_file

from svmsym.kernels import (
    RBF,
    CustomKernel,
    FeatureMap,
    Linear,
    Polynomial,
    Precomputed,
    Sigmoid,
)
from svmsym.solvers.qp import InfeasibleQP, Settings, UnboundedQP
from svmsym.solvers.working_set import answer as answers
from svmsym.solvers.working_set import conjugate, pace, search, solve_by_working_sets
from svmsym.solvers.working_set.problem import GroupedQP
from tests.solvers import working_set_cases as cases
from tests.solvers.working_set_cases import SHAPES, blobs, judge, soft_margin


def solve(qp, **options):
    return solve_by_working_sets(qp, Settings(1e-8, **options))


def solved(qp, **options):
    """The answer and its objective, once the gap and the reported gradient have been judged."""
    answer = solve(qp, **options)
    objective, gap, gradient = judge(qp, answer)
    assert gap <= 1e-8 and answer.stopped is None
    free = (qp.lower < answer.u) & (answer.u < qp.upper)
    assert not answer.gradient[free].any()
    np.testing.assert_allclose(answer.gradient[~free], gradient[~free], rtol=1e-9, atol=1e-7)
    return answer, objective


def by_cvxopt(qp):
    hessian, linear, constant = qp.dense()
    rows, limits = np.vstack([-np.eye(qp.size), np.eye(qp.size)]), np.append(-qp.lower, qp.upper)
    finite = np.isfinite(limits)
    data = hessian, linear, rows[finite], limits[finite], qp.equalities.toarray(), qp.targets
    options = {"show_progress": False, "abstol": 1e-11, "reltol": 1e-11, "kktreg": 1e-10}
    result = cvxopt.solvers.qp(*map(cvxopt.matrix, data), kktsolver="ldl", options=options)
    return result["primal objective"] + constant


def line(x, y, C=1.0, kernel=None):
    return soft_margin(np.array(x, float)[:, None], np.array(y, float), kernel or Linear(), C)


@pytest.fixture
def small_sets(monkeypatch):
    """Hundreds of rows then meet what tens of thousands do: shrinking, eviction and CG."""
    for module in (pace, search):
        monkeypatch.setattr(module, "FRESH", 16)
    monkeypatch.setattr(pace, "_KEPT", 8)
    monkeypatch.setattr(search, "_WHOLE", 20)


@pytest.mark.parametrize("kernel", [RBF(0.5), Polynomial(2)], ids=lambda kernel: kernel.name)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_agrees_with_cvxopt(shape, kernel):
    qp = shape(*blobs(40, 3), kernel, 3.0)
    assert solved(qp)[1] == pytest.approx(by_cvxopt(qp), rel=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_in_many_steps_with_a_small_cache(shape, small_sets):
    solved(shape(*blobs(300, 6), RBF(0.2), 3.0), cache_bytes=8 * 300 * 40)


@pytest.mark.parametrize("shape", [cases.least_squares, cases.nu_svr, cases.crammer_singer])
def test_conjugate_gradients_cut_the_steps_where_most_variables_are_free(
    shape, small_sets, monkeypatch
):
    qp, with_them, without = shape(*blobs(200, 12), RBF(0.1), 10.0), [], []
    solved(qp, progress=with_them.append)
    monkeypatch.setattr(pace, "_SETTLED", -1)
    solved(qp, progress=without.append)
    assert len(with_them) < len(without) / 2


@pytest.mark.parametrize("scarce", [None, "cache", "memory"])
def test_float32_only_steers_and_only_where_it_fits(scarce, small_sets, monkeypatch):
    made, rough = [], conjugate._rough_product

    def skewed(*arguments):
        made.append(multiply := rough(*arguments))
        return multiply and (lambda step: multiply(step) * 1.001)

    monkeypatch.setattr(conjugate, "_rough_product", skewed)
    if scarce == "memory":
        monkeypatch.setattr(conjugate, "available_memory", lambda: 2**16)
    qp = cases.least_squares(*blobs(200, 12), RBF(0.1), 10.0)
    solved(qp, cache_bytes=2**16 if scarce == "cache" else 2**30)
    assert made and any(made) == (scarce is None)


@pytest.mark.parametrize("cache_bytes", [0, 2**20, 2**31])
def test_thousands_of_rows(cache_bytes):
    solved(soft_margin(*blobs(3000, 20), RBF(0.05)), cache_bytes=cache_bytes)


def test_the_judge_sees_a_wrong_answer():
    qp = soft_margin(*blobs(40, 3), RBF())
    answer = solve(qp)
    assert judge(qp, replace(answer, y=answer.y + 1e-6))[1] > 1e-8
    with pytest.raises(AssertionError):
        judge(qp, replace(answer, u=np.minimum(answer.u + 1e-9 * qp.equalities.data.clip(0), 1)))


def test_drift_in_the_gradient_does_not_pass_for_convergence(small_sets, monkeypatch):
    exact = GroupedQP.active_operator

    def drifting(self, variables, free):
        multiply, self.rounding = exact(self, variables, free), 1e-6
        return lambda step: multiply(step) * (1 + 1e-6)

    monkeypatch.setattr(GroupedQP, "active_operator", drifting)
    solved(soft_margin(*blobs(200, 6), RBF(0.2)))


def test_heart_scale(shared_data):
    X, y = load_svmlight_file(shared_data / "heart_scale")
    answer, objective = solved(soft_margin(sparse.csr_array(X), y, RBF(1 / 13)))
    assert (-objective, answer.y[0]) == pytest.approx((100.877292, -0.424508), abs=1e-6)
    assert answer.unique and not answer.ranges and answer.negative_eigenvalue is None


def test_unscaled_data_where_pair_steps_crawl():
    X, y = load_breast_cancer(return_X_y=True)
    solved(soft_margin(X, 2.0 * y - 1, Linear()))
    solved(soft_margin(*blobs(500, 2), RBF(0.5), 1e5))


def test_one_kernel_given_five_ways(small_sets):
    X, y = blobs(120, 2)
    ways = [
        (X, Polynomial(2).feature_map(2)),
        (X, CustomKernel("(dot(x, z) + 1)^2")),
        (X, CustomKernel(lambda a, b: (a @ b.T + 1) ** 2)),
        ((X @ X.T + 1) ** 2, Precomputed()),
    ]
    expected = solved(soft_margin(X, y, Polynomial(2)))[1]
    for points, kernel in ways:
        answer, objective = solved(soft_margin(points, y, kernel))
        assert objective == pytest.approx(expected, rel=1e-9) and answer.negative_eigenvalue is None


def test_xor():
    X, y = np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]), np.array([1.0, 1, -1, -1])
    answer, objective = solved(soft_margin(X, y, Polynomial(2), np.inf))
    assert [*answer.u, *answer.y, -objective] == pytest.approx([1 / 8] * 4 + [0, 1 / 4], abs=1e-9)
    assert judge(qp := soft_margin(X, y, FeatureMap(["x1*x2"], 2)), solve(qp))[0] == -0.5


@pytest.mark.parametrize(
    "x, y, C, alpha, offset",
    [
        ([0, 1e8, 3e8, 4e8], [-1, -1, 1, 1], 1, [0, 5e-17, 5e-17, 0], -2),
        ([-3e5, -1e5, 1e5, 3e5], [-1, -1, 1, 1], 1, [0, 5e-11, 5e-11, 0], 0),
        ([4096, 4097], [-1, 1], 10, [2, 2], -8193),
        ([0, 1, 4, 5, 6], [-1, -1, 1, 1, -1], 1, [0, 5 / 8, 1, 5 / 8, 1], -1.5),
        ([0, 1e-6], [-1, 1], np.inf, [2e12, 2e12], -1),
        ([9, 0, 2], [1, -1, 1], np.array([0, 1, 1]), [0, 0.5, 0.5], -1),
    ],
)
def test_hard_inputs(x, y, C, alpha, offset):
    answer = solve(line(x, y, C))
    np.testing.assert_allclose(answer.u, alpha, rtol=1e-8)  # so zeros are exact
    assert answer.y[0] == pytest.approx(offset, rel=1e-8, abs=1e-8)


def test_explicit_blocks_are_filled():
    X, y = np.array([[0.0], [1000], [2000], [3000]]), np.array([-1.0, 1, -1, 1])
    answer = solve(soft_margin(X, y, None))
    assert (answer.explicit[0][0, 0], answer.y[0]) == pytest.approx((1 / 1500, -1))
    answer = solve(cases.penalized_bias(X, y, RBF(1e-6)))
    assert answer.explicit[0] is None and answer.explicit[1] == pytest.approx(answer.u @ y)


def test_repeated_rows_are_not_unique():
    answer = solve(line([1, 1, 3, 3], [-1, -1, 1, 1]))
    assert answer.y[0] == pytest.approx(-2) and not answer.unique


def test_no_free_variable_gives_the_midpoint_and_the_range():
    answer = solve(line([0, 1], [-1, 1], 0.5))
    assert (*answer.u, *answer.y, answer.ranges) == (0.5, 0.5, -0.25, {0: (-1, 0.5)})


def test_ranges_with_two_equalities():
    # θ = 1, so −θ₀ − ρ lies in [0, 1] and ρ − θ₀ in [5, 6]. The multipliers are θ₀ and −ρ.
    X, y = np.array([[0.0], [1], [5], [6]]), np.array([-1.0, -1, 1, 1])
    answer = solve(cases.nu_svc(X, y, Linear(), nu=0.5))
    assert answer.u.tolist() == [0, 0.25, 0.25, 0, 0]
    assert answer.y == pytest.approx([-3, -2.5])
    assert answer.ranges == {0: pytest.approx((-3.5, -2.5)), 1: pytest.approx((-3, -2))}


def test_nu_at_its_limit_and_past_it():
    X, y = np.array([[0.0], [1], [2], [4]]), np.array([-1.0, -1, -1, 1])
    solved(cases.nu_svc(X, y, RBF(), nu=0.5))
    one_class = cases.one_class(X, y, RBF())
    for qp in (cases.nu_svc(X, y, RBF(), nu=0.51), replace(one_class, upper=np.full(4, 0.2))):
        with pytest.raises(InfeasibleQP) as caught:
            solve(qp)
        pull = qp.equalities.T @ caught.value.farkas
        assert pull[pull < 0] @ qp.upper[pull < 0] > caught.value.farkas @ qp.targets


def test_three_points_that_no_line_separates():
    with pytest.raises(UnboundedQP) as caught:
        solve(line([0, 1, 2], [1, -1, 1], np.inf))
    assert caught.value.ray == pytest.approx([0.5, 1, 0.5], abs=1e-12)


@pytest.mark.parametrize("kernel", [None, Polynomial(3), RBF(1)], ids=str)
def test_a_hard_margin_on_overlapping_data_gives_a_ray(kernel):
    X, y = blobs(1500, 2)
    X[1] = X[0]
    qp = soft_margin(X, y, kernel, np.inf)
    with pytest.raises(UnboundedQP) as caught:
        solve(qp)
    ray, gram = caught.value.ray, (kernel or Linear()).between(X, X)
    assert ray.min() >= 0 and abs(ray @ y) <= 1e-13 * ray.sum()
    assert (ray * y) @ gram @ (ray * y) <= 1e-14 * (ray @ np.sqrt(gram.diagonal())) ** 2


def test_rbf_separates_distinct_points_even_where_float64_cannot_show_it():
    qp = soft_margin(*blobs(200, 1), RBF(), np.inf)
    assert judge(qp, solve(qp))[1] > 1e-8  # a miss, where a ray would be a false proof


def test_indefinite_kernels_reach_a_kkt_point_and_say_so(small_sets):
    answer = solve(line([1, 2], [-1, 1], kernel=Sigmoid()))
    assert answer.negative_eigenvalue == pytest.approx(-0.0909, abs=1e-4)
    assert solved(soft_margin(*blobs(300, 4), Sigmoid(0.3)))[0].negative_eigenvalue < -1
    assert solve(soft_margin(*blobs(50, 4), Sigmoid(), np.inf)).negative_eigenvalue < -1


def test_lanczos_finds_what_the_submatrices_miss(monkeypatch):
    monkeypatch.setattr(answers, "_SUBMATRIX_SIZES", (20,))
    gram, y = np.eye(200) - 1.5 / 200, blobs(200, 1)[1]
    assert solve(soft_margin(gram, y, Precomputed())).negative_eigenvalue == pytest.approx(-0.5)
    assert solve(soft_margin(gram + 1 / 200, y, Precomputed())).negative_eigenvalue is None


def test_equalities_without_sparse_steps_are_declined():
    X, y = blobs(300, 2)
    qp = soft_margin(X, y, RBF())
    assert solve(replace(qp, equalities=sparse.csr_array(X.T), targets=np.zeros(2))) is None
    solved(replace(qp, equalities=sparse.csr_array(X.T[:1]), targets=np.ones(1)))


@pytest.mark.parametrize("reason", ["time limit", "interrupt"])
def test_stopping_early_leaves_a_feasible_point_and_its_true_gradient(
    reason, small_sets, monkeypatch
):
    qp, gaps = soft_margin(*blobs(400, 6), RBF(0.2)), []

    def progress(gap):
        gaps.append(gap)
        if gap < 0.03 and reason == "interrupt":
            raise KeyboardInterrupt
        if gap < 0.03:
            monkeypatch.setattr(time, "monotonic", lambda: np.inf)

    answer = solve(qp, deadline=time.monotonic() + 1000, progress=progress)
    _, gap, gradient = judge(qp, answer)
    assert answer.stopped == reason and 1e-8 < gap < 0.5 and 0.5 < gaps[0] <= 1
    held = (answer.u == 0) | (answer.u == 1)
    np.testing.assert_allclose(answer.gradient[held], gradient[held], atol=1e-12)


def test_a_deadline_already_past():
    gaps = []
    answer = solve(line([0, 1], [-1, 1], np.inf), deadline=0.0, progress=gaps.append)
    assert (answer.stopped, answer.u.tolist(), gaps) == ("time limit", [0, 0], [1])


def test_the_loops_compile_where_nothing_can_be_written():
    code = (
        "import numpy as np; from svmsym.solvers.working_set.pair_steps "
        "import add_mixed as f;"
        "i = np.zeros(1, 'u8'); e = i, i, np.ones(1); out = np.ones((1, 1));"
        "f(out, out * 2, e, e, 3.0); print(out[0, 0], f.stats.cache_path)"
    )
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    output = subprocess.check_output([sys.executable, "-c", code], env=nowhere, text=True)
    assert output.split() == ["7.0", "None"]


@settings(max_examples=80)
@given(
    st.sampled_from(SHAPES),
    st.integers(8, 30),
    st.integers(0, 1000),
    st.sampled_from([1e-6, 1e-2, 1.0, 1e3]),
    st.sampled_from([1e-6, 1.0, 1e8]),
    st.sampled_from([0.0, 1e6]),
)
def test_repeated_and_contradictory_rows_at_any_scale(shape, n, seed, C, scale, offset):
    X, y = np.round(blobs(n, 2, seed)[0]), np.resize([1.0, -1.0], n)
    qp = shape(X, y, RBF(), C)
    moved = replace(qp.blocks[0], points=(X + offset) * scale, kernel=RBF(scale**-2))
    qp = replace(qp, blocks=(moved, *qp.blocks[1:]))
    objective, gap, _ = judge(qp, solve(qp))
    assert gap <= 1e-8 or abs(objective) < 1e-15  # ν-SVC's optimum can be θ = 0
