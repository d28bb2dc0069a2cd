"""Each kind of bad problem is refused at its line and column, with a reason."""

import pickle

import pytest

import svmsym
from svmsym import Problem, ProblemError
from svmsym.problem import limits

HEADER = """\
index i, j in 1..n
index k in 1..m
data x[i]: vector
data z[i]: vector(p)
data y[i]: sign
data t[i]: in 1..m
param C: positive = 1
param a
variable w: vector
variable b
variable xi[i]
"""
LINE = HEADER.count("\n") + 1
GOAL = "\nminimize norm(w)^2"

# The statement, the text that the column must point at, and words of the reason.
REFUSED = [
    ("minimize norm(w)^2 + D * b", "D * b", "D is not declared"),
    ("minimize xi[i]", "i]", "stray index i"),
    ("minimize sum(i, xi[q])", "q]", "not a declared index"),
    ("minimize sum(k, xi[k])", "k])", "runs over 1..n"),
    ("minimize sum(i, xi)", "xi)", "takes 1 index"),
    ("minimize sum(i, xi[i + 1])", "i + 1", "could leave 1..n"),
    ("minimize sum(i, xi[2 * i])", "2 * i", "an index is a letter"),
    ("minimize sum(i, k, xi[i] for i != k)", "i != k", "compares an index in 1..n"),
    ("minimize sum(i, sum(i, xi[i]))", "i, xi", "already in use"),
    ("minimize sum(i, t[i] * b)", "t[i]", "is an index"),
    ("minimize w", "w", "must be a scalar"),
    ("minimize norm(w + b)^2", "+ b", "cannot add a scalar"),
    ("minimize w * w", "* w", "two vectors"),
    ("minimize sum(i, dot(w, z[i]))", "z[i]", "dimension p"),
    ("minimize norm(b)^2", "b)", "takes vectors"),
    ("minimize norm(w, 3)", "3", "the norms are"),
    ("maximize norm(w)", "norm", "not convex"),
    ("minimize tanh(b)", "tanh", "not a function"),
    ("minimize log(b)", "log", "not convex"),
    ("minimize b^0.3", "0.3", "whole number"),
    ("minimize b^3", "b^3", "cannot be derived"),
    ("minimize b / 0", "0", "division by zero"),
    ("maximize 1 / b", "1 / b", "not convex"),
    ("minimize -norm(w)^2", "norm", "not convex"),
    ("maximize abs(b)", "abs", "not convex"),
    ("minimize a * b^2", "a *", "known sign"),
    ("minimize sum(i, y[i] * abs(xi[i]))", "y[i]", "known sign"),
    ("minimize sum(i, b * xi[i])", "b *", "multiplies variables"),
    ("minimize max(b, -1)^2", "max", "known sign"),
    ("minimize abs(abs(b) - 1)", "abs(abs", "not convex"),
    ("minimize 2 b", "b", "unexpected"),
    ("minimize θ", "θ", "unexpected"),
    ("u: norm(w)^2 >= 1" + GOAL, "norm", "not convex"),
    ("u: abs(b) == 1" + GOAL, "abs", "not affine"),
    ("u: b > 1" + GOAL, ">", "unexpected"),
    ("u: 0 <= b <= 1" + GOAL, "<= 1", "unexpected"),
    ("u[i]: w >= z[i]" + GOAL, ">=", "not of one type"),
    ("u: w == 1" + GOAL, "==", "not of one type"),
    ("u[i]: b >= 0" + GOAL, "u[i]", "does not use"),
    ("u: C >= 1" + GOAL, "u:", "no variable"),
    ("u: b >= u" + GOAL, "u\n", "is a multiplier"),
    ("C: b >= 0" + GOAL, "C:", "used twice"),
    ("variable n" + GOAL, "n\n", "used twice"),
    ("variable r: sign" + GOAL, "sign", "closed convex"),
    ("variable S[i, j]: psd" + GOAL, "psd", "only data"),
    ("data S[i, k]: psd" + GOAL, "psd", "one whole set"),
    ("param D: in (0, 1) = 1" + GOAL, "1\n", "outside its interval"),
    ("param D: in (0, inf) = 0" + GOAL, "0\n", "not of type positive"),
    ("param D: in [1, 0]" + GOAL, "[1", "less than"),
    ("param D: in [0, C]" + GOAL, "C]", "is a number"),
    ("index l in 1..n+1" + GOAL, "+1", "ends at its size"),
    ("index l in 4..3" + GOAL, "4..", "empty"),
    ("param D: positive = -1" + GOAL, "-1", "not of type positive"),
    ("param D: complex" + GOAL, "complex", "not a type"),
    ("param kernel" + GOAL, "kernel", "reserved"),
    ("index l in 0..n" + GOAL, "0..", "counts from 1"),
]


@pytest.mark.parametrize(("statement", "culprit", "words"), REFUSED)
def test_a_refusal_points_at_its_cause(statement, culprit, words):
    with pytest.raises(ProblemError) as caught:
        svmsym.derive(Problem.parse(HEADER + statement))
    error = caught.value
    assert words in error.reason
    assert error.line == LINE
    assert statement[error.column - 1 :].startswith(culprit)
    assert f"line {LINE}, column {error.column}" in str(error)


@pytest.mark.parametrize(
    ("template", "wrong"),
    [
        ("minimize {}", "max(b, -1)^2"),
        ("minimize norm(w)^2 + sum(i, {})", "w * x[i]"),
        ("minimize sum(i, {}^2)", "xi"),
        ("minimize sum(i, xi[i]^2)\n{}", "xi[i] >= 1"),
    ],
)
def test_the_suggested_rewrite_works(template, wrong):
    with pytest.raises(ProblemError) as caught:
        Problem.parse(HEADER + template.format(wrong))
    mended = Problem.parse(HEADER + template.format(caught.value.rewrite))
    assert svmsym.derive(mended).check().ok


def test_a_variable_that_nothing_bounds_is_named():
    with pytest.raises(ProblemError, match="no finite optimum: b enters"):
        svmsym.derive(Problem.parse(HEADER + "minimize norm(w)^2 + C * b"))


def test_a_partial_derivation_has_the_kkt_system_that_judges_a_candidate():
    text = "data c: vector\nvariable w: vector\nminimize dot(c, w)\nu: norm(w)^2 <= 1"
    problem = Problem.parse(text)
    derivation = svmsym.derive(problem, partial=True)
    assert "u" in {symbol.name for symbol in derivation.lagrangian.free_symbols}
    assert len(derivation.kkt.complementary_slackness) == 1
    assert derivation.check().ok
    assert svmsym.verify(problem, {"w": [-0.6, -0.8], "u": 2.5}, c=[3, 4]).ok
    assert not svmsym.verify(problem, {"w": [-0.8, -0.6], "u": 2.5}, c=[3, 4]).ok


@pytest.mark.parametrize(
    "text",
    [
        "# " + "x" * limits.CHARACTERS,
        "".join(f"param p{number}\n" for number in range(limits.STATEMENTS + 1)),
        HEADER + "minimize " + " + ".join(["b"] * limits.NODES),
        HEADER + "minimize " + "abs(" * 2000 + "b" + ")" * 2000,
        HEADER + "minimize " + "-" * 20000 + "b",
        HEADER + "minimize b" + " / C" * 2000,
        HEADER + "minimize b^2 * C^1000000",
        HEADER + "minimize b^2 * ((9^16)^16)^16",
        HEADER + "minimize b^2 * 9^9^9^9",
        HEADER + "minimize b^2 * 1e999999999",
        HEADER + "minimize b^2 * " + "9" * 5000,
        HEADER + "minimize b^2 * " + " * ".join(["1e100^16"] * 50),
        HEADER + "index l in 1.." + "9" * 5000,
        HEADER + "index l, q in 1..n\nminimize sum(i, j, k, l, q, b)",
        HEADER + "minimize max(" + ", ".join(f"{n} * b" for n in range(100)) + ")",
        HEADER + "minimize b^2 + b * sum(i, dot(x[i], x[i]) + y[i])^16",
        "".join(f"param {c}\n" for c in "cdefgh") + HEADER + "minimize b^2 + b * (c+d+e+f+g+h)^16",
    ],
    ids=range(17),
)
def test_a_problem_past_a_limit_is_refused_by_that_limit(text):
    with pytest.raises(ProblemError, match="limit"):
        svmsym.derive(Problem.parse(text))


def test_an_unknown_name_suggests_the_nearest_entry():
    with pytest.raises(ProblemError, match="Try: soft-margin"):
        svmsym.derive("soft_margin")


def test_an_error_survives_pickling():
    with pytest.raises(ProblemError) as caught:
        Problem.parse("variable b\nminimize c")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
