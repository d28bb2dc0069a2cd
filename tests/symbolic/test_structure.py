"""What is recognised in a problem follows its structure, however it is written."""

import numpy as np
import pytest

import svmsym
from svmsym.examples import TWENTY_POINTS
from svmsym.sklearn import SVC

X, y = TWENTY_POINTS
SOFT = svmsym.catalogue()["soft-margin"].text


def deciding(decision):
    return svmsym.Problem.parse(f"{SOFT[: SOFT.index('decision')]}decision {decision}")


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("decision", "shift"),
    [("theta_0 + dot(x, 2 * theta) / 2 + 3", 3), ("C * dot(theta, x) + theta_0", 0)],
)
def test_a_hyperplane_is_found_however_it_is_written(decision, shift, kernel):
    usual, own = (SVC(problem=p, kernel=kernel).fit(X, y) for p in (SOFT, deciding(decision)))
    assert np.allclose(own.dual_coef_, usual.dual_coef_)
    assert np.allclose(own.intercept_, usual.intercept_ + shift)


@pytest.mark.parametrize("decision", ["C * dot(theta, x)", "dot(theta, x) + norm(x)^2 / 1e12"])
def test_another_decision_function_has_no_coefficients(decision):
    model = SVC(problem=deciding(decision), kernel="linear", C=2).fit(X, y)
    assert not hasattr(model, "coef_") and not hasattr(model, "intercept_")


def test_an_estimator_fits_with_no_regulariser():
    model = SVC(problem="hinge", kernel="linear", problem_params={"lambda_": 0}).fit(X, y)
    assert np.array_equal(model.predict(X), svmsym.solve("hinge", X, y, lambda_=0).predict(X))
