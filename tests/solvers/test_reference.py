"""Reference objectives on public data."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_svmlight_file

from svmsym.kernels import RBF
from tests.solvers.shapes import judge, soft_margin, solve
from tests.support.references import LINEAR_OBJECTIVES


def read(path):
    x, labels = load_svmlight_file(str(path))
    return sparse.csr_array(x), np.where(labels == labels.max(), 1.0, -1.0)


@pytest.mark.parametrize(("name", "expected"), LINEAR_OBJECTIVES)
def test_linear(shared_data, name, expected):
    qp = soft_margin(*read(shared_data / name))
    objective, gap = judge(qp, solve(qp))
    assert objective == pytest.approx(expected, rel=2e-9)  # the references have nine digits
    assert gap <= 1e-13


def test_rbf(shared_data):
    qp = soft_margin(*read(shared_data / "heart_scale"), kernel=RBF(gamma=1 / 13))
    answer = solve(qp, 1e-8)
    assert judge(qp, answer)[0] == pytest.approx(100.877292, abs=1e-6)
    assert answer.y[0] == pytest.approx(-0.424508, abs=1e-6)


@pytest.mark.parametrize("C", [1e-9, 1, 1e8])
@pytest.mark.parametrize("copies", [1, 3])
def test_unscaled_breast_cancer(C, copies):
    x, labels = load_breast_cancer(return_X_y=True)
    qp = soft_margin(np.tile(x, (copies, 1)), np.tile(2.0 * labels - 1, copies), C)
    assert judge(qp, solve(qp))[1] <= 1e-11
