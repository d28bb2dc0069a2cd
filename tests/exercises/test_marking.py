"""A verdict on a student's answer: never right where it is wrong, and explained from itself."""

import itertools
import json
import random
from decimal import Decimal
from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
import sympy

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, XOR

X, y = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]  # four support vectors, where three would do


@cache
def hard():
    return svmsym.exercise("hard-margin", X, y)


@cache
def soft():
    return svmsym.exercise("soft-margin", X, y, C="1/3")


def first(report):
    assert not report.ok
    assert f"breaks is {report.failures[0].name}." in report.notes[0]
    return report.failures[0]


@pytest.mark.parametrize(
    "answer",
    [
        {"alpha": [F(1, 2), F(1, 2), 1, 0], "theta": [1, -1], "theta_0": -1},
        {"α": ["1/2", " 0.5", Decimal(1), sympy.Integer(0)]},
        {"alpha": np.array([[0.5], [0.5], [1], [0]], np.float32)},
        {"θ": sympy.Matrix([1, -1]), "θ₀": "−1"},
        {"alpha": [None, "1/2", None, 0], "theta": None},
        {"margin": "1/sqrt(2)", "objective": 1},
        {"margin": "√2/2"},
        {"margin": 0.5**0.5},
    ],
)
def test_a_right_answer_in_any_spelling(answer):
    report = hard().mark(answer)
    assert report.ok and json.dumps(report.to_json())


@pytest.mark.parametrize(
    ("answer", "condition", "rows", "said"),
    [
        ({"alpha": [1, -1, 0, 0]}, "dual feasibility", (1,), "α₂ = −1 is negative"),
        ({"alpha": [1, 1, 1, 0]}, "stationarity", (), "∂L/∂θ₀ is 1, not 0"),
        ({"alpha": ["1/2", 0, "1/2", 0]}, "primal feasibility", (1,), "≥ 1 fails by 2"),
        ({"alpha": [1, 1, 2, 0]}, "complementary slackness", (2,), "differ by 2"),
        ({"theta": [1, 0], "theta_0": -1}, "primal feasibility", (1,), "fails by 2"),
        ({"theta": [2, -2], "theta_0": -2}, "stationarity", (), "not 0"),
        ({"alpha": [0.5, 0.5, 1, 0], "theta": [1, 1]}, "stationarity", (), "∂L/∂θ₂ is 2"),
        ({"alpha": [0.5, 0.5, 1, 0], "theta_0": 0}, "primal feasibility", (0, 1), "fails by 1"),
    ],
)
def test_the_first_broken_condition_is_named(answer, condition, rows, said):
    row = first(hard().mark(answer))
    assert (row.name, row.samples) == (condition, rows) and said in row.note


def test_what_follows_is_the_students_own_and_not_the_optimums():
    report = hard().mark({"alpha": ["2/9", 0, 0, "2/9"]})  # the widest margin of two points
    assert "θ = (2/3, 0); θ₀ = −1" in report.notes[1]
    assert first(report).samples == (1, 2) and report["complementary slackness"].ok
    assert report["alpha"].note == "given (2/9, 0, 0, 2/9); right (1/2, 1/2, 1, 0)"
    report = soft().mark({"alpha": [1, 0, 1, 0]})
    assert "μ₁ = −2/3" in first(report).note


def test_a_line_alone_is_feasible_for_a_soft_margin_and_each_value_has_its_own_verdict():
    report = soft().mark({"theta": [1, -1], "theta_0": -1})
    assert not report.ok and report["primal feasibility"].ok
    assert report["theta_0"].ok and not report["theta"].ok
    assert first(soft().mark({"xi": [None, None, "1/2", None]})).name == "optimality"
    assert soft().mark({"theta": [1, 0]})["primal feasibility"].ok is not False


def test_any_of_several_optima_is_right_but_not_a_mixture_of_them():
    e = svmsym.exercise("hard-margin", SQUARE, y)
    assert e["alpha"] == [1, 1, 1, 1] and "not the only ones" in e.text()
    for alpha in ([2, 0, 2, 0], [0, 2, 0, 2], ["1/3", "5/3", "1/3", "5/3"], [0, None, None, 2]):
        assert e.mark({"alpha": alpha}).ok
    for alpha in ([2, 0, 0, 2], [3, -1, 3, -1], [2, None, None, 2]):
        assert not e.mark({"alpha": alpha}).ok

    e = svmsym.exercise("soft-margin", [-1, 1], [-1, 1], C=F(1, 4))
    assert e["theta_0"] == 0 and "−1/2 ≤ θ₀ ≤ 1/2" in e.text()
    assert [e.mark({"theta_0": F(k, 100)}).ok for k in (-51, -50, 17, 50, 51)] == [0, 1, 1, 1, 0]
    report = e.mark({"theta_0": "1/2", "xi": ["1/2", "1/2"]})
    assert report["theta_0"].ok and report["xi"].ok and not report.ok


def test_decimals_are_exact_unless_they_are_said_to_be_rounded():
    e = soft()
    assert e.mark({"theta": [2 / 3, -2 / 3]}).ok
    assert not e.mark({"theta": [F(2, 3) + F(1, 10**30), F(-2, 3)]}).ok
    assert not e.mark({"theta": [2 / 3 + 1e-10, -2 / 3]}).ok
    report = e.mark({"theta": [0.667, -0.667]})
    assert not report.ok and "places" in report["theta"].note
    assert "as they were rounded" in e.mark({"theta": [0.667, "-0.667"]}, places=3).notes[0]
    for theta in ([0.666, -0.667], [0.67, -0.67], ["667/1000", "-2/3"], [1, -1]):
        assert not e.mark({"theta": theta}, places=3).ok
    assert e.mark({"margin": 1.06}, places=2).ok and not e.mark({"margin": 1.06}).ok
    # Rounding leaves Σαy = 0.01, which is not what is wrong here.
    report = hard().mark({"alpha": [0.33, 0.33, 0.67, 0]}, places=2)
    assert first(report).name == "primal feasibility"


def test_the_solvers_floats_are_right():
    solution = svmsym.solve("hard-margin", *EIGHTEEN_POINTS)
    assert svmsym.exercise("hard-margin", *EIGHTEEN_POINTS).mark(solution).ok


def test_renamed_letters_take_the_place_of_the_problems_own():
    letters = {"theta": "w", "theta_0": "b"}
    assert hard().mark({"w": [1, -1], "b": -1}, rename=letters)["w"].ok
    e = svmsym.exercise("hard-margin", X, y, notation="alpha")
    assert list(e) == ["alpha", "alpha_0", "lambda"] and e["α"] == [1, -1]
    assert e.mark({"alpha": [1, -1], "α₀": -1, "lambda_": [0.5, 0.5, 1, 0]}).ok
    assert "λ₂ = −1" in first(e.mark({"λ": [1, -1, 0, 0]})).note
    with pytest.raises(svmsym.DataError, match="alpha needs 2 values, but has 4"):
        e.mark({"alpha": [0.5, 0.5, 1, 0]})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"w": [1, -1]}, "no unknown 'w': it has theta, theta_0, alpha"),
        ({"alpha": [0.5, 0.5, 1, 0], "y": y}, "no unknown 'y'"),
        ({3: 1}, "no unknown 3"),
        ({"alpha": [0.5, 0.5, 1]}, "needs 4 values, but has 3"),
        ({"alpha": 0.5}, "needs 4 values, but has 1"),
        ({"alpha": [[0.5, 0.5], [1, 0]]}, "but has 2 × 2"),
        ({"alpha": [[0.5, 0.5], 1, 0, 0]}, "not a rectangular"),
        ({"alpha": [0.5, 0.5, True, 0]}, r"alpha\[2\] is True"),
        ({"theta_0": float("nan")}, "not a number"),
        ({"theta_0": "1/0"}, "not a number"),
        ({"theta_0": "__import__('os')"}, "not a number"),
        ({"theta_0": "sqrt(2)"}, "worked in fractions"),
        ({"theta_0": -1, "θ₀": -1}, "given twice"),
        ({}, "nothing to mark"),
        ({"alpha": [None] * 4}, "nothing to mark"),
        ([0.5, 0.5, 1, 0], "must map names"),
    ],
)
def test_what_cannot_be_read_is_not_marked(answer, message):
    with pytest.raises(svmsym.DataError, match=message):
        hard().mark(answer)


def test_under_a_kernel_whose_gram_matrix_is_singular():
    points, labels = [*XOR[0].tolist(), [1, 1]], [*XOR[1], 1]
    e = svmsym.exercise("hard-margin", points, labels, kernel=svmsym.Polynomial(degree=2))
    for twins in ((0, "1/8"), ("1/8", 0), ("1/24", "1/12")):
        assert e.mark({"alpha": [twins[0], *["1/8"] * 3, twins[1]], "theta_0": 0}).ok
    assert not e.mark({"alpha": ["1/8", 0, "1/8", "1/8", "1/8"]}).ok
    with pytest.raises(svmsym.DataError, match="no coordinates"):
        e.mark({"theta": [0, 0]})


def test_a_faulty_search_cannot_pass_a_wrong_answer(monkeypatch):
    from svmsym.exercises.optima import Optima

    e = soft()
    dict(e)
    monkeypatch.setattr(Optima, "nearest", lambda self, target, box: target)
    assert not e.mark({"xi": [None, None, "1/2", None]}).ok


@pytest.mark.parametrize("seed", range(6))
def test_the_verdict_is_that_of_the_objectives_on_degenerate_data(seed):
    chance, C = random.Random(seed), F(1, 1 + seed % 3)
    points = np.array([[chance.randint(-1, 1) for _ in "ab"] for _ in y])
    e, signs, seen = svmsym.exercise("soft-margin", points, y, C=C), np.array(y), set()
    best = e["objective"]
    feasible = [a for a in itertools.product([0, C / 2, C], repeat=4) if not signs @ a]
    for alpha in [e["alpha"], *feasible]:
        theta = (signs * alpha) @ points
        seen.add(right := sum(alpha) - F(theta @ theta) / 2 == best)
        assert e.mark({"alpha": alpha}).ok == right
    for step, offset in itertools.product([0, F(1, 4)], [F(k, 2) for k in range(-2, 3)]):
        theta = np.array(e["theta"]) + step
        losses = [max(0, 1 - score) for score in signs * (points @ theta + offset)]
        right = theta @ theta / 2 + C * sum(losses) == best
        assert e.mark({"theta": theta, "theta_0": offset}).ok == right
    assert seen == {True, False}
