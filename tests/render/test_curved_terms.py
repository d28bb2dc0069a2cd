"""What a document says of curved terms, held against real optima, and its caveats."""

from dataclasses import replace

import numpy as np
import pytest

import svmsym
from svmsym.checks.interpreter import tabulate
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.problem import tree as t
from svmsym.render.terms import applied, corner, directions, expression, size, smooth
from svmsym.symbolic.consequences import Claim
from tests.render.optima import holds, optimum, where
from tests.support.problems import CATALOGUE

X, y = TWENTY_POINTS
BLOCKS = np.stack([X, 1e-3 * X[::-1]], axis=1)  # the second is of no use
APART = dict(zip("Xy", EIGHTEEN_POINTS, strict=True))
SOLVED = {
    "max-margin": ("max-margin", APART),
    "logistic": ("logistic", {"X": X, "y": y}),
    "softmax": ("softmax", {"X": X, "y": np.arange(20) % 3}),
    "robust": ("robust-svm", {"X": X, "y": y}),
    "robust at 0": ("robust-svm", {"X": X, "y": y, "r": np.full(20, 10.0)}),
    "dwd": ("dwd", {"X": X, "y": y}),
    "mkl": ("mkl", {"X": BLOCKS, "y": y}),
}


@pytest.fixture(scope="module", params=SOLVED)
def solved(request):
    name, data = SOLVED[request.param]
    return request.param, *optimum(CATALOGUE[name], data)


def test_each_term_is_least_and_meets_the_condition_printed_for_its_place(solved):
    name, record, values = solved
    at_corners = 0
    for term in record.kkt.curved:
        for at in where((), term.letters, values):
            assert holds(Claim(expression(term), "==", term.least), values, at)
        [stated] = (s.condition for s in record.kkt.stationarity if s.variable in term.variables)
        for at in where(smooth(term), stated.letters, values):
            assert holds(stated, values, at)
        case = corner(term, record.scope)
        for at in where(case.premises, term.letters, values) if case else ():
            at_corners += 1
            [bound] = case.conclusions
            assert holds(bound, values, at)
            assert not holds(replace(bound, relation=">="), values, at)
    assert at_corners == (name in ("robust at 0", "mkl"))


def test_a_vector_under_a_norm_is_its_factor_times_its_slope(solved):
    name, record, values = solved
    found = directions(record)
    assert bool(found) == (name not in ("logistic", "softmax"))
    for direction in found:
        term, formula = direction.term, direction.formula
        scale = t.Div(direction.length or applied(term), size(term))
        values = values | {direction.scale.name: tabulate(scale, term.letters, values)}
        for at in where((), term.letters, values):
            assert holds(Claim(record.scope[formula.name].ref, "==", formula.value), values, at)


def text(source):
    problem = CATALOGUE.get(source) or svmsym.Problem.parse(source)
    return " ".join(svmsym.derive(problem).text().split())


ENTROPY = """index i in 1..n
data a[i]: real
variable p[i]
{}
subject to
  nu: sum(i, p[i]) == 1
"""
IN_THE_OBJECTIVE = ENTROPY.format("minimize sum(i, p[i] * log(p[i]) + a[i] * p[i])")
IN_A_CONSTRAINT = ENTROPY.format("minimize sum(i, a[i] * p[i])") + (
    "  lambda: sum(i, p[i] * log(p[i])) <= -1/2"
)
TOUCHING = """data c: vector
variable w: vector
minimize dot(c, w)
subject to
  lambda: norm(w) <= 0
"""


@pytest.mark.parametrize(
    ("source", "said", "unsaid"),
    [
        ("logistic", "only approach", "Slater"),
        ("max-margin", "with θ = 0 and γ low enough, a feasible point", "only approach"),
        ("robust-svm", "with ξᵢ large enough", "may be a gap"),
        ("mkl", "with e large enough, a feasible point", "only approach"),
        (TOUCHING, "Otherwise there may be a gap", "meets Slater's condition"),
        (IN_THE_OBJECTIVE, "Suppose that some feasible point has pᵢ > 0", "subgradient"),
        (IN_A_CONSTRAINT, "λ = 0, ν − aᵢ ≤ 0 if pᵢ = 0", "never least there"),
        (IN_A_CONSTRAINT, "Where the divisor λ is 0", "meets Slater's condition"),
    ],
    ids=range(8),
)
def test_a_caveat_is_given_only_where_it_is_needed(source, said, unsaid):
    assert said in text(source) and unsaid not in text(source)


SAMPLES = "index i in 1..n\ndata x[i]: vector\ndata r[i]: real\nvariable w: vector\nvariable z[i]\n"


def test_a_multiplier_that_a_domain_gives_is_removed():
    printed = text(
        SAMPLES + "minimize norm(w)^2 + sum(i, (z[i] - r[i])^2)\nsubject to\n"
        "  rho: log(sum(i, exp(z[i] + dot(w, x[i])))) <= 5"
    )
    assert "gives ρ = Σᵢ αᵢ, which removes ρ" in printed


def test_a_kernel_form_keeps_an_offset_inside_its_set():
    printed = text(
        SAMPLES + "minimize norm(w)^2 + sum(i, abs(z[i] - dot(w, x[i]) - r[i])) + "
        "sum(i, abs(z[i+1] - z[i]) for i < n)"
    )
    assert "ᵢ₋₁" in printed[printed.index("The kernel form") :]


def test_the_box_alone_says_which_entries_are_zero_and_a_domain_says_where_it_applies():
    start = "index i in 1..n\ndata y[i]: sign\ndata c[i]\nvariable p[i]\nminimize "
    entropy = start + "sum(i, p[i] * log(p[i]) for y[i] == 1) + sum(i, (p[i] - c[i])^2)"
    box = " ".join(str(svmsym.derive(svmsym.Problem.parse(entropy)).dual).split())
    assert "βᵢ = 0 unless i = 1, …, n, yᵢ = 1" in box
    assert "here pᵢ ≥ 0, if yᵢ = 1" in text(entropy)
    inside = start + "sum(i, p[i]^2) + sum(i, exp(p[1] - c[i]) for y[i] == 1)"
    assert "= 0 unless" not in text(inside)


def test_a_root_whose_argument_the_data_can_make_zero_is_derived():
    start = "index i in 1..n\ndata s[i]: nonnegative\ndata c[i]\nvariable p[i]\n"
    problem = svmsym.Problem.parse(start + "minimize sum(i, (p[i] - c[i])^2 - sqrt(s[i] * p[i]))")
    solution = svmsym.solve(problem, s=[4, 16], c=[1 / 2, 0])
    assert solution.verified and solution["p"] == pytest.approx([1, 1])
