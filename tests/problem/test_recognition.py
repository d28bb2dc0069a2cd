"""Atoms that are written through others are found whole, and finding them keeps the value."""

import numpy as np
import pytest

from svmsym import Problem, ProblemError
from svmsym.problem import tree as t
from svmsym.problem.unparse import unparse

HEADER = """\
index i, j in 1..n
data s[i]: positive
data h[i]: in [0, 1]
data g[i]
data S[i, j]: psd
param C: positive
variable w: vector
variable p[i]
variable q[i]
variable a
variable b
minimize """
VALUES = {
    name: np.random.default_rng(seed).uniform(0.1, 0.9, shape)
    for seed, (name, shape) in enumerate(
        {**dict.fromkeys("shgwpq", 3), **dict.fromkeys("Cab", ())}.items()
    )
} | {"n": 3, "S": np.eye(3) + 1}

FOUND = {
    "sum(i, log(p[i]) * C * p[i] / 2)": "entropy",
    "sum(i, s[i] * (1 - p[i]) * log(-p[i] + 1))": "entropy",
    "-sum(i, (p[i] - 1) * log(1 - p[i]))": "entropy",
    "-sum(i, p[i] * log(1 / p[i]))": "entropy",
    "sum(i, p[i] * (log(p[i]) - 1))": "entropy",
    "sum(i, p[i] / C * log(p[i] / C))": "entropy",
    "sum(i, g[i] * p[i] * log(p[i] * g[i]))": "entropy",
    "a + sum(i, h[i] * log(h[i]))": "entropy",
    "n * log(n) * exp(a)": "exp log",
    "sum(i, p[i] * log(p[i] / q[i]))": "relative_entropy",
    "-sum(i, p[i] * log(q[i] / p[i]))": "relative_entropy",
    "sum(i, p[i] * log(n * p[i]))": "relative_entropy",
    "sum(i, p[i] * (log(p[i]) - log(q[i]) - 1))": "relative_entropy",
    "sum(i, q[i] - C * log(q[i]) * p[i] / 2 + p[i] * log(p[i]) * C / 2)": "relative_entropy",
    "sum(i, h[i] * log(h[i] / q[i]))": "relative_entropy",
    "sum(i, s[i] * log(s[i] / q[i]))": "log",
    "log(exp(-a) + 1)": "softplus",
    "log(C + 2 * exp(a))": "log softplus",
    "-log(1 / (1 + exp(-a))) - log(1 - 1 / (1 + exp(-b)))": "softplus",
    "-log(exp(a) / (1 + exp(a)))": "softplus",
    "log(exp(a) + exp(b))": "log_sum_exp",
    "log(1 + sum(i, exp(p[i])))": "log_sum_exp softplus",
    "log(sum(i, s[i] * exp(p[i])) / n)": "log log_sum_exp",
    "-sum(i, log(exp(p[i]) / sum(j, exp(p[j]))))": "log_sum_exp",
    "exp(a) * C * exp(b) + exp(a) / exp(b)": "exp",
    "C / a + b^-1 + 1 / (2 * b)": "reciprocal",
    "a^-2 + C / b^2": "reciprocal square",
    "b^-0.5 - a^(1/2)": "reciprocal sqrt",
    "a^2 / (2 * b) + C / b * a * a + norm(w)^2 / b": "square_over",
    "(1 + sum(i, p[i]^2)) / b": "length square_over",
    "sum(i, sum(j, p[i] * S[i, j] * p[j])) / b": "sqrt square_over",
    "sqrt(sum(i, h[i] * (p[i] - a)^2))": "length sqrt",
    "sqrt(sum(i, sum(j, (p[i] - q[j])^2)) / 4 + norm(w)^2 + 9)": "length sqrt",
    "sqrt(dot(w, w)) + sqrt(a^2)": "abs",
}


def in_python(text):
    """An evaluator that shares nothing with the parser."""
    for letter in "ij":
        text = text.replace(f"sum({letter},", f"total(lambda {letter}:")
    functions = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "dot")}
    functions |= {"norm": np.linalg.norm, "total": lambda term: sum(map(term, range(3)))}
    return eval(text.replace("^", "**"), functions | VALUES)


@pytest.mark.parametrize("text", FOUND)
def test_an_atom_is_found_whole_and_keeps_its_value(text):
    objective = Problem.parse(HEADER + text).objective
    calls = (node for node in t.walk(objective) if isinstance(node, t.Call | t.Reduction))
    assert {call.atom.name for call in calls} == set(FOUND[text].split())
    again = Problem.parse(HEADER + unparse(objective)).objective
    for node in (objective, again):
        assert in_python(unparse(node)) == pytest.approx(in_python(text), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sum(i, p[i] * log(q[i]))", "multiplies variables"),
        ("sum(i, p[i] * log(p[i]) + p[i] * log(q[i]))", "multiplies variables"),
        ("sum(i, p[i] * log(p[i]) - 2 * p[i] * log(q[i]))", "multiplies variables"),
        ("sum(i, p[i] * log(p[i]) - p[i] * log(q[i]) / 2)", "multiplies variables"),
        ("sum(i, g[i] * p[i] * log(p[i]))", "known sign"),
        ("log(sum(i, h[i] * exp(p[i])))", "weights are positive"),
        ("sqrt(sum(i, g[i] * p[i]^2))", "weights are nonnegative"),
        ("log(exp(a) - exp(b))", "not convex"),
        ("sqrt(a^2 - b^2)", "not convex"),
        ("sqrt(a^2 - 1)", "not convex"),
        ("a / b", "multiplies variables"),
        ("a + log(-C)", "never in its domain"),
        ("a * log(" + " * ".join(["C"] * 500) + " * a)", "limit"),
    ],
    ids=lambda text: text[:50],
)
def test_a_near_miss_is_refused(text, words):
    with pytest.raises(ProblemError, match=words):
        Problem.parse(HEADER + text)


def test_a_divisor_of_unknown_sign_stays_whole_as_its_sign_is_the_domain():
    objective = Problem.parse(HEADER + "sum(i, 1 / (C * g[i] * p[i]))").objective
    [call] = (node for node in t.walk(objective) if isinstance(node, t.Call))
    assert unparse(call.arguments[0]) == "g[i] * p[i]"


def test_a_decision_may_divide_by_a_variable_of_either_sign():
    assert isinstance(Problem.parse(HEADER + "a^2\ndecision b / a").decision, t.Div)
