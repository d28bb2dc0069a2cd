"""Deadlines, progress, Ctrl-C, refusals, and what a solve must leave alone."""

import time
import tracemalloc

import cvxopt.solvers
import numpy as np
import pytest
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground import memory
from svmsym.kernels import RBF
from tests.solvers import shapes
from tests.solvers.shapes import blobs, judge, soft_margin, solve


@pytest.mark.parametrize("n", [300, 4000])
def test_a_deadline_stops_the_solve(n):
    qp = soft_margin(*blobs(n, 5))
    answer = solve(qp, deadline=time.monotonic())
    assert answer.stopped == "time limit"
    assert ((qp.lower <= answer.u) & (answer.u <= qp.upper)).all()
    assert solve(qp, deadline=time.monotonic() + 600).stopped is None


@pytest.mark.parametrize("n", [300, 4000])
def test_progress_falls_and_an_interrupt_keeps_the_best_point(n):
    qp, gaps = soft_margin(*blobs(n, 5)), []
    optimum = solve(qp, progress=gaps.append)
    assert len(gaps) > 3 and gaps == sorted(gaps, reverse=True) and gaps[-1] <= 1e-9

    def interrupt(gap):
        if gap < 1e-5:
            raise KeyboardInterrupt

    answer = solve(qp, progress=interrupt)
    assert answer.stopped == "interrupt"
    np.testing.assert_allclose(answer.explicit[0], optimum.explicit[0], atol=0.05)
    np.testing.assert_allclose(answer.u.sum(), optimum.u.sum(), rtol=0.01)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("size", [(30, 3), (2000, 40), (20, 200)])
def test_inputs_and_options_are_left_alone(form, size, monkeypatch, capsys):
    monkeypatch.setattr(cvxopt.solvers, "options", {"maxiters": 1})
    x, y = blobs(*size)
    x[:, 1:] *= np.abs(x[:, 1:]) > 1.5
    x[:, 0] += 1000
    qp = soft_margin(form(x), y)
    block = qp.blocks[0]
    points = block.points.data if sparse.issparse(block.points) else block.points
    arrays = [points, block.mix.data, block.shift, block.weight, qp.equalities.data, qp.targets]
    for array in [*arrays, qp.linear, qp.diagonal, qp.lower, qp.upper]:
        array.flags.writeable = False
    assert judge(qp, solve(qp))[1] <= 1e-9
    assert cvxopt.solvers.options == {"maxiters": 1}
    assert capsys.readouterr() == ("", "")


def test_sparse_points_are_not_made_dense():
    generator = np.random.default_rng(0)
    x = sparse.csr_array(sparse.random(30_000, 200, 0.01, random_state=generator))
    qp = soft_margin(x, np.where(x @ generator.normal(size=200) > 0.1, 1.0, -1.0))
    tracemalloc.start()
    try:
        answer = solve(qp)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 30_000 * 200 and judge(qp, answer)[1] <= 1e-9


def test_working_sets_are_refused_where_they_do_not_apply():
    with pytest.raises(DataError, match="working-set"):
        solve(shapes.l1_svm(*blobs(20, 3)), method="working-set")


def test_a_kernel_matrix_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(DataError, match="kernel matrix of 20,000 points"):
        solve(soft_margin(*blobs(20_000, 2), kernel=RBF(gamma=1.0)), method="cvxopt")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_squares_beyond_float64_are_refused(scale):
    with pytest.raises(DataError, match="rescale"):
        solve(soft_margin([0, scale], [-1, 1]))
