"""`check_solver` passes sound solvers, catches faulty ones, and never passes on nothing."""

import importlib
import re
import sys
import textwrap

import numpy as np
import pytest

import svmsym
from svmsym.testing import check_solver, parametrize_with_checks
from tests.support.problems import CATALOGUE, LITERATURE
from tests.testing import solvers

pytestmark = pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")


def pasted(message):
    namespace = {"np": np, "svmsym": svmsym}
    exec(textwrap.dedent(message.split("\n\n")[1]), namespace)
    return namespace["X"], namespace["y"], namespace["params"]


@pytest.mark.parametrize("name", [*CATALOGUE, "multi-task", "ranking", "lpboost", "no-vectors"])
def test_our_own_solver_passes(name):
    problem = (CATALOGUE | LITERATURE)[name]
    check_solver(solvers.own(problem), problem, examples=3)


@pytest.mark.parametrize("options", [{"kernel": svmsym.RBF(gamma=0.5)}, {"badly_scaled": True}])
def test_our_own_solver_passes_with_a_kernel_and_on_badly_scaled_data(options):
    check_solver(solvers.own("soft-margin"), "soft-margin", examples=8, **options)


@pytest.mark.parametrize(
    ("fit", "problem", "examples"),
    [
        (solvers.cvxpy_soft_margin, "soft-margin", 20),
        (solvers.cvxpy_soft_margin, "weighted", 8),
        (solvers.cvxpy_hard_margin, "hard-margin", 8),
        (solvers.cvxpy_hinge, "hinge", 8),
        (solvers.cvxpy_regression, "epsilon-svr", 8),
        (solvers.sound, "soft-margin", 8),
    ],
)
def test_a_sound_solver_passes(fit, problem, examples):
    check_solver(fit, problem, examples=examples)


@pytest.mark.parametrize("fault", solvers.FAULTS)
def test_a_planted_fault_is_caught_and_shrunk(fault):
    problem = "weighted" if fault is solvers.ignored_weights else "soft-margin"
    with pytest.raises(AssertionError, match=r"^the solver breaks") as caught:
        check_solver(fault, problem)
    X, y, params = pasted(str(caught.value))
    assert 4 <= len(y) <= 6
    assert svmsym.solve(problem, X, y, **params).verified
    try:
        report = svmsym.verify(problem, X, y, fault(X, y, **params), **params)
    except (ValueError, ArithmeticError):
        assert re.search("fit raised|cannot be used", str(caught.value))
    else:
        assert not report.ok


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda d: 1 / 0, "fit raised ZeroDivisionError"),
        (lambda d: None, "not be a NoneType"),
        (lambda d: (np.zeros(d), 0), "not be a tuple"),
        (lambda d: {}, "does not describe a model"),
        (lambda d: {"theta_0": 0}, "give theta, or alpha"),
        (lambda d: {"objective": 1.0}, "does not describe a model"),
        (lambda d: {"theta": None, "theta_0": None}, "theta is None"),
        (lambda d: {"theta": np.full(d, np.nan)}, "theta"),
        (lambda d: {"theta": np.zeros(d + 1)}, "theta has"),
        (lambda d: {"w": np.zeros(d)}, "no variable or multiplier w"),
    ],
)
def test_an_unusable_result_fails(result, message):
    with pytest.raises(AssertionError, match=message) as caught:
        check_solver(lambda X, y, C: result(X.shape[1]), "soft-margin", examples=1)
    assert len(pasted(str(caught.value))[1]) == 4


def test_a_stated_objective_is_checked():
    def stating(factor):
        def fit(X, y, C):
            found = svmsym.solve("soft-margin", X, y, C=C)
            return {**found, "objective": factor * found.objective}

        return fit

    check_solver(stating(1), "soft-margin", examples=1)
    with pytest.raises(AssertionError, match="breaks stated objective"):
        check_solver(stating(-1), "soft-margin", examples=1)


def test_a_tolerance_beyond_float64_confirms_nothing():
    with pytest.raises(AssertionError, match="nothing was confirmed"):
        check_solver(solvers.wrong_bias_sign, "soft-margin", tolerance=1e-30, examples=3)


def test_badly_scaled_data_is_opt_in():
    def fit(X, y, C):
        return solvers.own("soft-margin")(
            X * (np.ptp(X, axis=0) > 0.01) * (np.abs(X) < 1e3), y, C=C
        )

    check_solver(fit, "soft-margin", examples=8)
    with pytest.raises(AssertionError):
        check_solver(fit, "soft-margin", examples=8, badly_scaled=True)


def test_runs_are_seeded_and_pinned_and_safe_from_a_solver_that_writes():
    def calls(seed):
        seen = []

        def fit(X, y, lambda_):
            seen.append((X.tolist(), lambda_))
            found = dict(svmsym.solve("hinge", X, y, lambda_=lambda_))
            X[:], y[:] = 0, 0
            return found

        check_solver(fit, "hinge", examples=2, seed=seed, lambda_=0.25)
        return seen

    first = calls(1)
    assert first == calls(1) != calls(2)
    assert {value for _, value in first} == {0.25}


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("soft-margin", {"examples": 0}, "examples must be"),
        ("soft-margin", {"tolerance": 2}, "below 1"),
        ("soft-margin", {"nu": 0.5}, "no parameter nu"),
        ("soft-margin", {"C": -1}, "positive"),
        ("weighted", {"s": [1, 2]}, "one number"),
        ("l1-svm", {"kernel": svmsym.RBF(gamma=1)}, "no kernel form"),
        ("soft-margin", {"kernel": svmsym.Precomputed()}, "act on points"),
        ("nu-svc", {"nu": 2, "examples": 1}, "no optimum on any data tried with nu=2"),
    ],
)
def test_bad_options_are_refused(problem, options, message):
    with pytest.raises(svmsym.DataError, match=message):
        check_solver(solvers.own(problem), problem, **options)


@parametrize_with_checks("weighted", examples=3)
def test_the_checks_as_pytest_parameters(check):
    check(solvers.own("weighted"))
    with pytest.raises(AssertionError, match="fit raised"):
        check(lambda X, y, C: {})


def test_the_parameters_are_named_for_their_properties():
    ids = parametrize_with_checks("hinge-prior").kwargs["ids"]
    assert ids == ["kkt", "complementary_slackness", "strong_duality", "row_order", "rotation"]


def test_without_hypothesis_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.delitem(sys.modules, "svmsym.testing")
    with pytest.raises(ImportError, match=re.escape("svmsym[testing]")):
        importlib.import_module("svmsym.testing")
