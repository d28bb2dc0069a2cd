"""What the pictures of a path show."""

import numpy as np
import pytest

import svmsym
from svmsym import plot
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS


@pytest.fixture(scope="module")
def path():
    found = svmsym.path("hinge", *EIGHTEEN_POINTS, over="lambda", between=(0.1, 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plot.tracing, "_EVEN", 4)
        plot.path_coefficients(found)
    return found


def test_the_coefficients_pass_through_each_breakpoint(path):
    lines = plot.path_coefficients(path, labels=["east", "north"]).lines[:2]
    assert [line.get_label() for line in lines] == ["east", "north"]
    assert set(path.breakpoints) < set(lines[0].get_xdata())
    assert [line.get_ydata()[0] for line in lines] == pytest.approx([-6 / 41, 14 / 41])


def test_the_margin_parts_from_the_inverse_norm_at_the_marked_threshold(path):
    margin, inverse, mark = plot.path_margin(path).lines[:3]
    limit = mark.get_xdata()[0]
    assert limit == pytest.approx(1681 / 4176) and mark.get_label() == "λ* = 0.4025"
    assert plot.path_margin(path, rename={"theta": "w"}).lines[1].get_label() == "1/‖w‖"
    same = np.isclose(margin.get_ydata(), inverse.get_ydata())
    assert (same == (margin.get_xdata() <= limit)).all()


def test_the_held_out_error_is_that_of_each_solution(path):
    X, y = TWENTY_POINTS
    values, errors = plot.path_error(path, X, y).lines[0].get_data()
    assert errors[-1] == np.mean(path.at(values[-1]).predict(X) != y) > 0
    with pytest.raises(svmsym.DataError, match="19 rows"):
        plot.path_error(path, X, y[1:])
    with pytest.raises(svmsym.DataError, match="expected a path"):
        plot.path_margin(path.at(1))
