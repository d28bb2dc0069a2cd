"""Constants that overflow, underflow or divide by zero give the right answer or an SvmsymError."""

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest

import svmsym
from svmsym import Problem

HUGE, TINY = "(1e100*1e100*1e100*1e100)", "(1e-100*1e-100*1e-100*1e-100)"
HEADER = "index i in 1..n\ndata r[i]\nparam c: positive = 1e100\nparam z = 0\nvariable b\n"
DATA = {"r": [0.0, 2.0]}
# Wherever one of these has an optimum, it is at b = 1.
STATEMENTS = [
    f"minimize {HUGE} * (b - 1)^2",
    f"minimize {TINY} * (b - 1)^2",
    f"minimize (b - 1)^2 / {HUGE}",
    f"minimize (b - 1)^2 + {HUGE}",
    f"minimize (b - 1 - {TINY})^2",
    f"minimize (b - {HUGE} * {TINY})^2",
    f"minimize b^2\nu: {HUGE} * b >= {HUGE}",
    f"minimize sum(i, (b - min(r[i], {HUGE}))^2)",
    f"minimize (b - 1)^2\ndecision {HUGE} * b * r",
    f"param p = {HUGE}\nminimize p^2 * (b - 1)^2",
    f"param p: positive = {TINY}\nminimize p * (b - 1)^2",
    "minimize (b - 1)^2 + 1e100^64",
    "minimize (b - 1)^2 + abs(1e-100^64 - c)",
    "minimize c^4 * (b - 1)^2",
    "minimize (b - 1)^2 / c^4",
    "minimize (b - 1 / z)^2",
    "minimize (b - 1 / (c - c))^2",
    "minimize (b - 1 / (n - 2))^2",
    "minimize sum(i, (b - r[i]^-2)^2)",
]


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
@pytest.mark.parametrize("statement", STATEMENTS)
def test_nothing_escapes_but_an_svmsym_error(statement):
    problem = Problem.parse(HEADER + statement)
    for output in ("latex", "text", "python"):
        with suppress(svmsym.ProblemError):
            assert getattr(svmsym.derive(problem), output)()
    with suppress(svmsym.ProblemError, svmsym.DataError):
        assert not svmsym.verify(problem, candidate={"b": -1e300}, **DATA).ok
    with suppress(svmsym.ProblemError, svmsym.DataError):
        solution = svmsym.solve(problem, **DATA)
        assert solution["b"] == pytest.approx(1)
        assert solution.certify().check().ok
        solution.decision_function(**DATA)


def test_a_number_beyond_floats_is_derived_and_then_named():
    problem = Problem.parse(HEADER + f"minimize (b - {HUGE})^2 + b")
    assert 4 * svmsym.derive(problem).dual.objective == 4 * 10**400 - 1
    with pytest.raises(svmsym.DataError, match="overflows floating point"):
        svmsym.solve(problem)


def test_a_divisor_that_is_zero_at_small_sizes_alone_is_derived():
    problem = Problem.parse(HEADER + "minimize sum(i, (b - r[i] / ((n - 2) * (n - 3)))^2)")
    assert svmsym.solve(problem, r=[1, 2, 2, 3])["b"] == pytest.approx(1)


@pytest.mark.parametrize("zero", [0, Decimal(0), Fraction(0), [0]], ids=repr)
def test_a_weight_of_zero_is_seen_in_any_form(zero):
    problem = Problem.parse("param a: nonnegative\nvariable b\nminimize a * b^2 + abs(b - 1)")
    assert svmsym.solve(problem, a=zero)["b"] == pytest.approx(1)
