"""Curved paths, bad input, and stopping a path."""

import time

import numpy as np
import pytest

import svmsym
from svmsym.examples import TWENTY_POINTS
from svmsym.ground import memory
from svmsym.numeric import parametric
from svmsym.solvers.monitor import Monitor
from svmsym.tracing import following
from tests.tracing.test_exact import HEADER, MARGIN

pytestmark = pytest.mark.filterwarnings("error")
HINGE = f"sum(i, max(0, 1 - {MARGIN}))"


def path(problem="soft-margin", **options):
    return svmsym.path(problem, *TWENTY_POINTS, **{"over": "C", "between": (0.01, 100)} | options)


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(following, "_GRID", 4)
    monkeypatch.setattr(parametric, "_TELLING_SECONDS", 0)


@pytest.mark.parametrize(
    ("problem", "reason"), [("logistic", "not a quadratic"), ("squared-hinge", "squares")]
)
def test_a_curved_path_says_so_and_claims_no_breakpoint(problem, reason):
    curved = path(problem)
    assert curved.curved and not len(curved.breakpoints) and not curved.changes
    assert reason in curved.notes[0] and "curved" in repr(curved) and curved.verify().ok
    assert [s.parameters["C"] for s in curved.solutions] == pytest.approx(
        np.geomspace(0.01, 100, 4)
    )
    alone = svmsym.solve(problem, *TWENTY_POINTS, C=3)
    assert curved.at(3).verified and curved.at(3)["theta"] == pytest.approx(alone["theta"], 1e-4)


@pytest.mark.parametrize(
    ("objective", "reason"),
    [
        (f"norm(theta)^2 + (1 + (p - 1)^2) * {HINGE}", "turns back"),
        (f"norm(theta)^2 + p * {HINGE} + p^2 * b / 100", "one function"),
        (f"norm(theta)^2 + sum(i, max(0, 1 - {MARGIN} - p * b))", "matrices"),
        (f"norm(theta)^2 + min(p, 1) * {HINGE}", "corner"),
    ],
)
def test_what_only_looks_straight_is_taken_as_curved(objective, reason):
    curved = path(svmsym.Problem.parse(f"{HEADER}minimize {objective}"), over="p", between=(0.5, 2))
    assert curved.curved and reason in curved.notes[0]


def test_an_indefinite_kernel_has_no_exact_path():
    with pytest.warns(svmsym.AccuracyWarning):
        found = path(kernel=svmsym.Sigmoid(1.0))
    assert found.curved and "indefinite" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": "c"}, "no parameter or data c"),
        ({"over": "y"}, "cannot be varied"),
        ({"over": 3}, "must be a string"),
        ({"problem": "weighted", "over": "s"}, "is an array"),
        ({"between": (2, 1)}, "the lesser first"),
        ({"between": 3}, "two numbers"),
        ({"between": (1, np.inf)}, "between"),
        ({"between": (0, 1)}, "positive"),
        ({"C": 1}, "given twice"),
        ({"problem": "hinge", "over": "lambda", "between": (0, 1)}, "Start above"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(svmsym.DataError, match=message):
        path(**options)


@pytest.mark.parametrize("value", [0.5, 2.5, np.nan, [1, 2], "one"])
def test_a_value_outside_the_range_is_refused(value):
    with pytest.raises(svmsym.DataError, match="C"):
        path(between=(1, 2)).at(value)


def test_an_end_with_no_optimum_raises_what_a_solve_does():
    X, y = [0, 1, 2, 4], [-1, -1, -1, 1]
    assert svmsym.path("nu-svc", X, y, over="nu", between=(0.1, 0.5)).verified
    with pytest.raises(svmsym.Unbounded) as caught:
        svmsym.path("nu-svc", X, y, over="nu", between=(0.1, 0.51))
    assert caught.value.limits["nu"] == pytest.approx(0.5)


@pytest.mark.parametrize("problem", ["soft-margin", "logistic"])
def test_progress_rises_and_an_interrupt_keeps_what_was_followed(problem):
    told = []
    whole = path(problem, progress=told.append)
    assert len(told) > 3 and told == sorted(told) and told[-1] == 100

    def interrupt(value):
        if value > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(svmsym.Interrupted) as caught:
        path(problem, progress=interrupt)
    part = caught.value.path
    assert 0.1 < part.reached < 100 and not part.verified and not part.verify().ok
    assert list(part.breakpoints) == [value for value in whole.breakpoints if value < part.reached]
    assert caught.value.solution.verified and part.at(50).verified


@pytest.mark.parametrize("problem", ["soft-margin", "logistic"])
@pytest.mark.parametrize("after", [0, 0.1])
def test_a_time_limit_gives_the_part_that_was_followed(problem, after, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def tick(value):
        clock[0] += 10 * (value > after)

    with pytest.warns(svmsym.AccuracyWarning, match="time limit"):
        part = path(problem, time_limit=5, progress=tick)
    assert after < part.reached < 100 and "followed only to" in repr(part)


def test_a_kernel_matrix_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**28)
    X = np.random.default_rng(0).standard_normal((10_000, 2))
    with pytest.raises(svmsym.DataError, match="path's kernel matrix of 10,000 points"):
        svmsym.path("soft-margin", X, X[:, 0] > 0, over="C", between=(1, 2), kernel=svmsym.RBF(1))


def test_a_curved_path_starts_each_solve_from_the_last(monkeypatch):
    steps = []
    monkeypatch.setattr(Monitor, "tell", lambda self, gap: steps.append(gap))
    values = path("logistic", between=(10, 11)).values
    warm = len(steps)
    for C in values:
        svmsym.solve("logistic", *TWENTY_POINTS, C=C)
    assert warm < 0.8 * (len(steps) - warm)
