"""The strategies deliver what their names promise."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import svmsym
from svmsym import testing
from svmsym.problem import Problem
from tests.support.problems import PROBLEMS

few = settings(max_examples=20)


@settings(max_examples=40)
@given(testing.separable(rows=(2, 14)))
def test_the_planted_margin_is_the_hard_margin(case):
    solution = svmsym.solve("hard-margin", case.X, case.y)
    assert solution["theta"] == pytest.approx(case.theta, abs=1e-9)
    assert solution["theta_0"] == pytest.approx(case.theta_0, abs=1e-9)
    assert solution.margin == pytest.approx(case.margin)


@few
@given(testing.overlapping(rows=(3, 14)))
def test_overlapping_classes_are_not_separable(case):
    with pytest.raises(svmsym.NotSeparable):
        svmsym.solve("hard-margin", case.X, case.y)


def kinds(case):
    points, rows = (len(np.unique(a, axis=0)) for a in (case.X, np.c_[case.X, case.y]))
    wide = case.X.shape[1] > 1
    found = {
        "repeated": rows < len(case.y),
        "contradictory": points < rows,
        "collinear": wide and np.linalg.matrix_rank(case.X - case.X[0], tol=1e-9) <= 1,
        "constant": (np.ptp(case.X, axis=0) == 0).any(),
    }
    return {kind for kind, holds in found.items() if holds}


def test_degenerate_data_is_of_some_kind_and_every_kind_occurs():
    seen = set()

    @settings(max_examples=60)
    @given(testing.degenerate())
    def collect(case):
        assert kinds(case)
        seen.update(kinds(case))

    collect()
    assert seen == {"repeated", "contradictory", "collinear", "constant"}


@few
@given(testing.degenerate(separable=True) | testing.badly_scaled(separable=True))
@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
def test_hard_data_can_be_kept_separable(case):
    standardised = (case.X - case.X[0]) / np.maximum(np.ptp(case.X, axis=0), 1e-12)
    assert svmsym.solve("hard-margin", standardised, case.y).margin > 0


@few
@given(testing.badly_scaled())
def test_badly_scaled_data_has_a_feature_far_from_unit_scale(case):
    assert not 0.05 < np.ptp(case.X[:, 0]) < 50


@few
@given(st.data(), st.sampled_from(["separable", "overlapping", "degenerate", "regression"]))
def test_sizes_are_as_asked(data, name):
    case = data.draw(getattr(testing, name)(rows=7, features=3))
    assert (case.X.shape, case.y.shape) == ((7, 3), (7,))
    assert (set(case.y) == {-1, 1}) or name == "regression"


@pytest.mark.parametrize("sizes", [{"rows": 1}, {"rows": (5, 4)}, {"features": 0}, {"rows": "6"}])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(svmsym.DataError, match=next(iter(sizes))):
        testing.separable(**sizes)


@pytest.mark.parametrize("name", ["nu-svc", "svdd", "one-class"])
def test_parameters_are_varied_and_feasible_whatever_they_are_called(name):
    text = PROBLEMS[name].text.replace("nu", "share").replace(" C", " share")
    problem, seen = Problem.parse(text), set()

    @settings(max_examples=15)
    @given(testing.cases(problem))
    def solve(case):
        svmsym.solve(problem, case.X, case.y, **case.params)
        seen.add(case.params["share"])

    solve()
    assert len(seen) > 2


@few
@given(testing.cases("weighted", testing.separable(), C=3))
def test_cases_keep_pins_and_the_planted_margin(case):
    assert case.params["C"] == 3
    assert case.params["s"].shape == case.y.shape
    assert case.margin > 0


def test_weights_of_zero_occur_and_a_case_prints_as_python():
    quick = settings(phases=[Phase.generate])
    case = find(testing.cases("weighted"), lambda c: 0 in c.params["s"], settings=quick)
    again = eval(repr(case), {"np": np, "Case": testing.Case})
    assert np.array_equal(again.X, case.X)
    assert np.array_equal(again.params["s"], case.params["s"])
