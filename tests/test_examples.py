"""The worked examples have their known answers."""

import numpy as np
import pytest

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR
from svmsym.margins import point_margin, zero_one_loss


@pytest.mark.parametrize(("data", "count"), [(EIGHTEEN_POINTS, 18), (TWENTY_POINTS, 20), (XOR, 4)])
def test_each_is_balanced_and_read_only(data, count):
    X, y = data
    assert X.shape == (count, 2) and list(y) == [1] * (count // 2) + [-1] * (count // 2)
    for array in data:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_the_optimum_of_the_eighteen_points():
    X, y = EIGHTEEN_POINTS
    s = svmsym.solve("hard-margin", X, y)
    assert [*s["theta"], s["theta_0"]] == pytest.approx([-6 / 41, 14 / 41, -19 / 41], rel=1e-12)
    assert s.margin == pytest.approx(41 / 232**0.5, rel=1e-12)
    multipliers = {tuple(x): 1681 * alpha for x, alpha in zip(X, s["alpha"], strict=True) if alpha}
    assert multipliers == pytest.approx({(-3, 3): 116, (-1, -2): 114, (6, 1): 2}, rel=1e-10)
    assert s["theta"] @ s["theta"] == pytest.approx(s["alpha"].sum(), rel=1e-12)


def test_no_line_separates_the_twenty_points_and_one_makes_two_errors():
    with pytest.raises(svmsym.NotSeparable):
        svmsym.solve("hard-margin", *TWENTY_POINTS)
    theta, theta_0 = np.array([-3.1, 7]), 1.75
    assert np.array([(-3.5, -1.8), (3.5, 1.3)]) @ theta + theta_0 == pytest.approx([0, 0])
    assert zero_one_loss(point_margin(*TWENTY_POINTS, theta, theta_0)).sum() == 2


def test_an_rbf_model_makes_no_errors_and_overfits():
    X, y = TWENTY_POINTS

    def left_out(**options):
        fits = (
            svmsym.solve("soft-margin", np.delete(X, i, 0), np.delete(y, i), **options)
            for i in range(20)
        )
        return sum(fit.predict(X[[i]])[0] != y[i] for i, fit in enumerate(fits))

    bent = {"C": 1000, "kernel": svmsym.RBF(gamma=0.5)}
    assert np.array_equal(svmsym.solve("soft-margin", X, y, **bent).predict(X), y)
    assert left_out(**bent) > left_out(C=1)


def test_xor():
    s = svmsym.solve("hard-margin", *XOR, kernel=svmsym.Polynomial(degree=2))
    assert s["alpha"] == pytest.approx([1 / 8] * 4, rel=1e-12)
    assert (s["theta_0"], s.objective) == pytest.approx((0, 1 / 4), abs=1e-14)
