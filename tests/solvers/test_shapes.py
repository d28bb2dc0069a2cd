"""Every shape of dual, through every method that its structure can pick."""

from dataclasses import replace

import cvxpy
import numpy as np
import pytest
from scipy import sparse

from svmsym.kernels import RBF, Polynomial
from tests.solvers import shapes
from tests.solvers.shapes import KERNEL_SHAPES, ONE, SHAPES, blobs, judge, solve


def shifted_blobs(n, d):
    """Away from the origin, and far enough apart, that no optimum is 0."""
    x, y = blobs(n, d, distance=1.5)
    return x + 3, y


def assert_optimal(qp, answer, tolerance=1e-11):
    assert judge(qp, answer)[1] <= tolerance
    inside = (qp.lower < answer.u) & (answer.u < qp.upper)
    assert not answer.gradient[inside].any()
    assert answer.stopped is None


@pytest.mark.parametrize("shape", SHAPES)
def test_the_optimum_matches_clarabel(shape):
    qp = shape(*shifted_blobs(20, 2))
    hessian, linear, constant = qp.dense()
    u, low, high = cvxpy.Variable(qp.size), np.isfinite(qp.lower), np.isfinite(qp.upper)
    constraints = [u[low] >= qp.lower[low], u[high] <= qp.upper[high]]
    constraints.append(qp.equalities.toarray() @ u == qp.targets)
    objective = cvxpy.quad_form(u, cvxpy.psd_wrap(hessian)) / 2 + linear @ u + constant
    problem = cvxpy.Problem(cvxpy.Minimize(objective), [c for c in constraints if c.size])
    answer = solve(qp)
    assert_optimal(qp, answer)
    assert judge(qp, answer)[0] == pytest.approx(-problem.solve("CLARABEL"), rel=1e-6, abs=1e-8)
    gradient = hessian @ answer.u + linear + qp.equalities.T @ answer.y
    np.testing.assert_allclose(answer.gradient, gradient, atol=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [(300, 5), (30, 150), (2500, 4)], ids=["mid", "wide", "screened"])
def test_dense_points(shape, size):
    qp = shape(*shifted_blobs(*size))
    assert_optimal(qp, solve(qp), 1e-10)


@pytest.mark.parametrize("shape", KERNEL_SHAPES)
@pytest.mark.parametrize("kernel", [RBF(gamma=0.5), Polynomial(degree=2, gamma=0.1)], ids=repr)
def test_kernels(shape, kernel):
    qp = shape(*shifted_blobs(60, 3), kernel=kernel)
    answer = solve(qp, 1e-8)
    assert_optimal(qp, answer, 1e-10)
    assert answer.explicit[0] is None and answer.negative_eigenvalue is None


@pytest.mark.parametrize("shape", [shapes.soft_margin, shapes.squared_hinge, shapes.multi_task])
@pytest.mark.parametrize("size", [(2000, 60), (100, 3000)])
def test_sparse_points_give_the_dense_answer(shape, size):
    x, y = blobs(*size)
    x[np.abs(x) < 1.8] = 0
    x[:, 0] = 1e4 + np.arange(len(y)) % 7
    qp = shape(sparse.csr_array(x), y)
    answer = solve(qp)
    assert_optimal(qp, answer, 1e-9)
    np.testing.assert_allclose(answer.explicit[0], solve(shape(x, y)).explicit[0], atol=1e-6)


def denoising(n):
    """The dual of total-variation denoising: n scalar squares, each in two variables."""
    differences = sparse.diags_array([1.0, -1.0], offsets=[0, -1], shape=(n, n - 1))
    signal = np.random.default_rng(0).normal(size=n).cumsum()
    squares = shapes.block(ONE, differences, signal - signal.mean(), np.ones(n))
    return shapes.build([squares], np.zeros(n - 1), lower=-3, upper=3)


def transport(n):
    """A linear programme with 2n sparse equalities, one of which is dependent."""
    generator = np.random.default_rng(0)
    sources = np.repeat(np.arange(n), 4)
    sinks = n + (sources + np.tile([0, 1, 5, 17], n)) % n
    entries = (np.r_[sources, sinks], np.tile(np.arange(4 * n), 2))
    rows = sparse.coo_array((np.ones(8 * n), entries))
    return shapes.build([], generator.uniform(1, 2, 4 * n), rows, rows @ generator.random(4 * n))


@pytest.mark.parametrize(
    ("qp", "method"),
    [
        (lambda: shapes.soft_margin(*blobs(200, 5)), "cvxopt (low rank)"),
        (lambda: shapes.soft_margin(*blobs(40, 400)), "cvxopt (dense)"),
        (lambda: shapes.soft_margin(*blobs(80, 5), kernel=RBF(gamma=0.2)), "cvxopt (dense)"),
        (lambda: shapes.l1_svm(*blobs(30, 400)), "cvxopt (dense)"),
        (lambda: shapes.crammer_singer(*blobs(400, 5)), "cvxopt (sparse)"),
        (lambda: denoising(4000), "cvxopt (sparse)"),
        (lambda: transport(200), "cvxopt (sparse)"),
        (lambda: transport(2000), "cvxopt (sparse)"),
        (lambda: shapes.least_squares(*blobs(200, 5)), "active set"),
    ],
)
def test_structure_picks_the_method(qp, method):
    qp = qp()
    answer = solve(qp)
    assert answer.method == method
    assert_optimal(qp, answer)


def test_both_kernel_methods_give_one_answer():
    qp = shapes.soft_margin(*blobs(1100, 5), kernel=RBF(gamma=0.2))
    automatic, direct = solve(qp, 1e-8), solve(qp, 1e-8, method="cvxopt")
    assert "cvxopt" in direct.method and "cvxopt" not in automatic.method
    assert judge(qp, automatic)[0] == pytest.approx(judge(qp, direct)[0], rel=1e-8)
    np.testing.assert_allclose(automatic.y, direct.y, atol=1e-5)


@pytest.mark.parametrize("fault", ["explicit", "y", "u"])
def test_the_judge_sees_a_planted_fault(fault):
    qp = shapes.soft_margin(*blobs(40, 2))
    answer = solve(qp)
    changes = {
        "explicit": [answer.explicit[0] * (1 + 1e-6)],
        "y": answer.y + 1e-6,
        "u": answer.u * (1 - 1e-6),
    }
    for exact in (False, True):
        assert judge(qp, answer, exact)[1] < 1e-14
        assert judge(qp, replace(answer, **{fault: changes[fault]}), exact)[1] > 1e-9
