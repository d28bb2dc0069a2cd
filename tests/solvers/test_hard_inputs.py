"""Small inputs that other SVM software gets wrong, with their exact answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmsym.kernels import RBF, Polynomial, Sigmoid
from svmsym.solvers.qp import InfeasibleQP, UnboundedQP
from tests.solvers import shapes
from tests.solvers.shapes import judge, soft_margin, solve


@pytest.mark.parametrize(
    ("x", "y", "C", "theta", "offset", "alpha"),
    [
        ([0, 1e8, 3e8, 4e8], [-1, -1, 1, 1], 1, 1e-8, -2, [0, 5e-17, 5e-17, 0]),
        ([-3e5, -1e5, 1e5, 3e5], [-1, -1, 1, 1], 1, 1e-5, 0, [0, 5e-11, 5e-11, 0]),
        ([4096, 4097], [-1, 1], 10, 2, -8193, [2, 2]),
        ([0, 1000, 2000, 3000], [-1, 1, -1, 1], 1, 1 / 1500, -1, None),
        ([1, 1, 3, 3], [-1, -1, 1, 1], 1, 1, -2, None),
        ([0, 1, 4, 5, 6], [-1, -1, 1, 1, -1], 1, 0.5, -1.5, [0, 5 / 8, 1, 5 / 8, 1]),
        ([0, 1e-6], [-1, 1], np.inf, 2e6, -1, [2e12, 2e12]),
        ([9, 0, 2], [1, -1, 1], np.array([0, 1, 1]), 1, -1, [0, 0.5, 0.5]),
        ([0, 2], [-1, 1], 1, 1, -1, [0.5, 0.5]),
        ([0, 2], [-1, 1], 1e6, 1, -1, [0.5, 0.5]),
    ],
)
def test_known_answers(x, y, C, theta, offset, alpha):
    qp = soft_margin(x, y, C)
    answer = solve(qp)
    assert_allclose([answer.explicit[0].item(), *answer.y], [theta, offset], rtol=1e-14)
    if alpha is not None:
        assert_allclose(answer.u, alpha, rtol=1e-14)  # so a zero must be exact
    assert not answer.ranges
    assert judge(qp, answer, exact=True)[1] <= 1e-12


def test_repeated_rows_are_reported_as_not_unique():
    assert not solve(soft_margin([1, 1, 3, 3], [-1, -1, 1, 1])).unique
    assert solve(soft_margin([0, 1, 3, 4], [-1, -1, 1, 1])).unique


@pytest.mark.parametrize("far", [0, 4096])
def test_without_a_free_support_vector_the_offset_is_a_midpoint(far):
    answer = solve(soft_margin([far, far + 1], [-1, 1], 0.5))
    assert_array_equal(answer.u, [0.5, 0.5])
    assert answer.explicit[0].item() == 0.5
    assert_allclose(answer.y, [-0.25 - far / 2], rtol=1e-14)
    assert_allclose(answer.ranges[0], np.array([-1, 0.5]) - far / 2, rtol=1e-14)


def test_coupled_multipliers_get_their_whole_ranges():
    # θ = 1/2, and the margins of each class may lie anywhere between its two rows.
    qp = shapes.nu_svc(np.array([-3.0, -1, 1, 5]), np.array([-1, -1, 1, 1]), 0.5)
    answer = solve(qp)
    assert_array_equal(answer.u, [0, 0.25, 0.25, 0, 0])
    assert_allclose([answer.ranges[0], answer.ranges[1]], [(-1, 0.5), (-2, -0.5)], rtol=1e-12)
    assert judge(qp, answer)[1] <= 1e-14


def test_points_that_no_line_separates_give_a_ray():
    with pytest.raises(UnboundedQP) as caught:
        solve(soft_margin([0, 1, 2], [1, -1, 1], np.inf))
    assert_allclose(caught.value.ray, [0.5, 1, 0.5], rtol=1e-15)


@pytest.mark.parametrize("n", [30, 3000])
def test_overlapping_classes_give_a_ray(n):
    qp = soft_margin(*shapes.blobs(n, 3, distance=0.3), np.inf)
    with pytest.raises(UnboundedQP) as caught:
        solve(qp)
    ray, block = caught.value.ray, qp.blocks[0]
    assert ray.min() == 0 and ray.max() == 1
    assert_allclose([*(block.mix @ ray) @ block.points, *qp.equalities @ ray], 0, atol=1e-12)


def test_contradictory_rows_give_a_ray_under_a_kernel():
    x, y = shapes.blobs(30, 3)
    with pytest.raises(UnboundedQP) as caught:
        solve(soft_margin(np.vstack([x, x[4]]), np.append(y, -y[4]), np.inf, RBF(gamma=1.0)))
    assert_allclose(caught.value.ray, np.isin(np.arange(31), [4, 30]), rtol=1e-12)


def test_distinct_points_give_no_ray_under_rbf_however_flat_it_is():
    x, y = shapes.blobs(60, 1, distance=0)
    answer = solve(soft_margin(x, y, np.inf, RBF(gamma=1e-3)))
    assert np.isfinite(answer.u).all() and answer.u.any()
    with pytest.raises(UnboundedQP) as caught:
        solve(soft_margin(np.vstack([x, x[4]]), np.append(y, -y[4]), np.inf, RBF(gamma=1e-3)))
    assert caught.value.ray.nonzero()[0].tolist() == [4, 60]


def test_xor():
    x = [[1, 1], [-1, -1], [1, -1], [-1, 1]]
    answer = solve(soft_margin(x, [1, 1, -1, -1], np.inf, Polynomial(degree=2)))
    assert_allclose([*answer.u, *answer.y], [1 / 8] * 4 + [0], atol=1e-15)


def test_nu_at_and_past_its_limit():
    x, y = np.array([0.0, 1, 2, 4]), np.array([-1, -1, -1, 1])
    qp = shapes.nu_svc(x, y, 0.5)
    answer = solve(qp)
    assert_array_equal(answer.u, [0, 0, 0.25, 0.25, 0])
    assert judge(qp, answer, exact=True)[1] <= 1e-14
    qp = shapes.nu_svc(x, y, 0.51)
    with pytest.raises(InfeasibleQP) as caught:
        solve(qp)
    shapes.assert_is_farkas(qp, caught.value.farkas)


@pytest.mark.parametrize("method", ["auto", "cvxopt"])
def test_an_indefinite_kernel_is_reported_with_a_kkt_point(method):
    qp = soft_margin([1, 2], [-1, 1], kernel=Sigmoid(gamma=1.0, coef0=0.0))
    answer = solve(qp, 1e-8, method=method)
    assert answer.negative_eigenvalue == pytest.approx(-0.0909, abs=1e-4)
    assert_array_equal(answer.u, [1, 1])
    qp = soft_margin(*shapes.blobs(40, 2), kernel=Sigmoid(gamma=0.5, coef0=-0.5))
    answer = solve(qp, 1e-8, method=method)
    assert answer.negative_eigenvalue < 0 and judge(qp, answer)[1] <= 1e-8


@pytest.mark.parametrize("n", [20, 2000])
def test_an_optimum_of_zero_is_exactly_zero(n):
    answer = solve(shapes.one_class(*shapes.blobs(n, 2)))
    assert not (answer.explicit[0].any() or answer.y.any() or answer.gradient.any())
    assert answer.u.sum() == pytest.approx(1, rel=1e-14)
