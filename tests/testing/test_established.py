"""No property passes because an answer is so large, or a case so hard, that it cannot tell."""

import numpy as np
import pytest

import svmsym
from svmsym import testing
from svmsym.examples import TWENTY_POINTS
from svmsym.testing import Case, check_solver
from tests.testing import solvers

X, y = TWENTY_POINTS
STAMPED = np.c_[X, 1.7e15 + 1e3 * np.arange(20)]
CANCELLING = svmsym.Problem.parse("""
problem Cancelling
variable a: real
variable b: real
variable c: real
minimize c^2 + 1
subject to
  u: c >= a - b + 1
  v: a >= b
""")
ZERO = svmsym.Problem.parse("""
problem Zero
variable a: real
variable b: real
minimize (a - b - 1)^2
""")
WRONG = [
    *(
        ("one-class", Case(X, None, {"nu": 1.0}), {"theta": [1, 1], "rho": 10.0**power})
        for power in (8, 16, 20)
    ),
    ("soft-margin", Case(X, y, {"C": 1.0}), {"theta": [0, 0], "theta_0": 0}),
    ("soft-margin", Case(X, y, {"C": 1.0}), {"theta": [0, 0], "theta_0": 1e20}),
    ("soft-margin", Case(X, y, {"C": 1.0}), {"alpha": np.zeros(20)}),
    ("nu-svc", Case(STAMPED, y, {"nu": 0.5}), {"theta": [0, 0, 0], "theta_0": 0, "rho": 0}),
    (CANCELLING, Case(), {"a": 1e15, "b": 1e15, "c": 0, "u": 0, "v": 0}),
    (CANCELLING, Case(), {"a": 1e20, "b": 1e20, "c": 0}),
    (ZERO, Case(), {"a": 1e15, "b": 1e15}),
    (ZERO, Case(), {"a": 1e20, "b": 1e20}),
]


def passes(check, *arguments, **options):
    try:
        return check(*arguments, **options)
    except AssertionError:
        return False


@pytest.mark.parametrize("check", [testing.check_kkt, testing.check_strong_duality])
@pytest.mark.parametrize(("problem", "case", "answer"), WRONG)
def test_a_wrong_answer_of_any_size_does_not_pass(check, problem, case, answer):
    assert not passes(check, lambda X, y, **params: answer, problem, case)


def test_a_true_optimum_of_zero_passes():
    assert testing.check_strong_duality(lambda X, y: {"a": 3, "b": 2}, ZERO, Case())


@pytest.mark.parametrize("offset", [1e9, 1e20])
def test_a_diverged_offset_does_not_hide_a_broken_invariance(offset):
    def fit(X, y, C):
        return solvers.dropped_last_row(X, y, C) | {"theta_0": offset}

    assert not passes(testing.check_row_order, fit, "soft-margin", Case(X, y, {"C": 1.0}))


def test_a_diverged_answer_does_not_widen_its_stated_objective():
    def fit(X, y, C):
        return {"theta": [0, 0], "theta_0": 1e9, "objective": (1e9 + 1) * sum(y < 0) + 100}

    with pytest.raises(AssertionError, match="stated objective, on"):
        testing.check_strong_duality(fit, "soft-margin", Case(X, y, {"C": 1.0}))


def test_a_diverged_slope_does_not_widen_complementary_slackness():
    def fit(X, y, C):
        return {"theta": [1e10, 1e10], "theta_0": 0, "alpha": np.full(20, 0.5)}

    case = Case(X, y, {"C": 1.0})
    assert not passes(testing.check_complementary_slackness, fit, "soft-margin", case)


def test_an_indefinite_kernel_establishes_no_optimum():
    case = Case(X, y, {"C": 0.01, "kernel": svmsym.Sigmoid(gamma=0.5, coef0=-1)})
    with pytest.warns(svmsym.AccuracyWarning):
        answer = dict(solvers.own("soft-margin")(X, y, **case.params))
    assert testing.check_kkt(lambda X, y, **params: answer, "soft-margin", case)
    assert not testing.check_strong_duality(lambda X, y, **params: answer, "soft-margin", case)


def test_a_case_that_defeats_svmsym_excuses_no_gross_fault():
    with pytest.raises(AssertionError, match="nothing was confirmed: svmsym's gap"):
        testing.check_kkt(
            solvers.wrong_bias_sign, "soft-margin", Case(X, y, {"C": 1}), tolerance=1e-30
        )


def test_undecided_cases_are_not_passed_in_silence(monkeypatch):
    verdicts = iter([False])
    monkeypatch.setattr("svmsym.testing.optimality._check", lambda *_: next(verdicts, True))
    with pytest.warns(svmsym.AccuracyWarning, match="1 of 3 cases are not established"):
        check_solver(solvers.sound, "soft-margin", examples=3)
    monkeypatch.setattr("svmsym.testing.invariance._compare", lambda *_: False)
    with pytest.raises(AssertionError, match="check_row_order is not established"):
        check_solver(solvers.sound, "soft-margin", examples=3)
