"""The optimum's derivative, against differences of optima."""

import numpy as np
import pytest

import svmsym
from svmsym.examples import TWENTY_POINTS

pytestmark = pytest.mark.filterwarnings("error")
X, y = map(np.array, TWENTY_POINTS)
SCALARS = "param p = 0\nvariable a\n"


def difference(problem, name, low, high, **data):
    first, last = (svmsym.solve(problem, X, y, **data, **{name: v}).objective for v in (low, high))
    return (last - first) / np.max(high - low)


@pytest.mark.parametrize(
    ("problem", "name", "value", "kernel"),
    [
        ("soft-margin", "C", 2, svmsym.RBF(1.0)),
        ("hinge", "lambda_", 0.1, None),
        ("nu-svc", "nu", 0.63, None),
        ("epsilon-svr", "epsilon", 0.3, svmsym.RBF(1.0)),
        ("lasso", "lambda_", 0.1, None),
        ("l1-svm", "C", 0.77, None),
        ("logistic", "C", 2, None),
        ("elastic-net", "rho", 0.4, None),
        ("dwd", "C", 2, None),
    ],
)
def test_it_is_the_slope_of_the_optimum(problem, name, value, kernel):
    slope = svmsym.solve(problem, X, y, kernel=kernel, **{name: value}).sensitivity(name)
    expected = difference(problem, name, value * 0.999, value * 1.001, kernel=kernel)
    assert not slope.kink and (slope.left, slope, slope.right) == pytest.approx(
        [expected] * 3, 1e-4
    )


def test_a_linear_programme_has_a_kink_at_a_breakpoint():
    C = svmsym.path("l1-svm", X, y, over="C", between=(0.01, 10)).breakpoints[1]
    with pytest.warns(svmsym.KinkWarning, match="kink at C"):
        slope = svmsym.solve("l1-svm", X, y, C=C).sensitivity("C")
    assert slope.kink and slope.right - 1e-9 <= slope <= slope.left + 1e-9 and "kink" in repr(slope)
    assert slope.left == pytest.approx(difference("l1-svm", "C", C * 0.9999, C))
    assert slope.right == pytest.approx(difference("l1-svm", "C", C, C * 1.0001))
    assert not svmsym.solve("l1-svm", X, y, C=C * (1 + 1e-7)).sensitivity("C").kink


def test_a_breakpoint_need_not_be_a_kink():
    C = svmsym.path("soft-margin", X, y, over="C", between=(0.01, 10)).breakpoints[1]
    assert not svmsym.solve("soft-margin", X, y, C=C).sensitivity("C").kink


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [
        ("maximize p * a\nu: a <= 2\nv: a >= -1", -1, 2),
        ("minimize exp(a)\nu: a >= p\nv: a >= -2 * p", -2, 1),
    ],
)
def test_each_side_of_a_kink_has_its_slope(text, left, right):
    with pytest.warns(svmsym.KinkWarning):
        slope = svmsym.solve(svmsym.Problem.parse(SCALARS + text)).sensitivity("p")
    assert (slope.left, slope.right) == pytest.approx((left, right), 1e-3)


def test_at_the_end_of_a_range_only_one_side_counts():
    slope = svmsym.solve("epsilon-svr", X, y, epsilon=0).sensitivity("epsilon")
    assert np.isnan(slope.left) and not slope.kink
    assert slope == pytest.approx(difference("epsilon-svr", "epsilon", 0, 1e-6), 1e-4)


def test_a_flat_optimum_has_no_kink():
    slope = svmsym.solve("nu-svc", X, y, nu=0.05).sensitivity("nu")
    assert slope == 0 and not slope.kink


def test_an_array_has_an_array():
    solution = svmsym.solve("weighted", X, y, C=3, s=np.linspace(1, 2, 20))
    assert solution.sensitivity("s") == pytest.approx(3 * solution["xi"])


def test_a_loaded_solution_needs_its_data(tmp_path):
    solution = svmsym.solve("soft-margin", X, y)
    solution.save(tmp_path / "s.json")
    loaded = svmsym.load(tmp_path / "s.json")
    assert loaded.sensitivity("C", X, y) == solution.sensitivity("C")
    with pytest.raises(svmsym.DataError, match="training data"):
        loaded.sensitivity("C")
    with pytest.raises(svmsym.DataError, match="no parameter or data nu"):
        solution.sensitivity("nu")
