"""Conditions, coordinates and atoms, as a reader of papers expects them."""

import pytest

import svmsym
from svmsym.render.sections.context import Context
from svmsym.render.typesetting import Typesetter
from svmsym.symbolic.engine import derived

HEAD = """index i, j in 1..n
index t in 2..n-1
index k in 1..m
index l in 1..d
data x[i]: vector
data y[i]: in 1..m
data s[i]: sign
data a[i]: positive
data B[i, k]: real
param c: positive
param u_2: real
variable w: vector
variable u[i]
minimize norm(w)^2 + sum(i, u[i]^2) + """
TERMS = {
    "sum(t, u[t+1] - u[t-1])": "Σ_{t=2}^{n−1} (uₜ₊₁ − uₜ₋₁)",
    "sum(i, j, a[j] * u[i] for i < j)": "ΣᵢΣ_{j=i+1}^{n} aⱼuᵢ",
    "sum(i, j, a[j] * u[i] for j < i and i > 2)": "Σ_{i=3}^{n} Σ_{j=1}^{i−1} aⱼuᵢ",
    "sum(i, j, a[j] * u[i] for j <= i + 1)": "ΣᵢΣ_{j≤i+1} aⱼuᵢ",
    "sum(i, k, B[i, k] * u[i] for k != y[i])": "ΣᵢΣ_{k≠yᵢ} Bᵢₖuᵢ",
    "sum(i, u[i] for s[i] == -1)": "Σ_{i:sᵢ=−1} uᵢ",
    "sum(i, u[i] + (a[i] for i > 1))": "Σᵢ (uᵢ + [i > 1]aᵢ)",
    "u[2] - u_2": "u(2) − u₂",
    "u[1] - u[n-1]": "u₁ − uₙ₋₁",
    "sum(i, max(k, B[i, k] * u[i] for k != y[i]))": "Σᵢ max_{k≠yᵢ} Bᵢₖuᵢ",
    "max(i, u[i]) * c": "(maxᵢ uᵢ)c",
    "sum(i, u[i] * log(u[i]) * a[i])": "Σᵢ aᵢuᵢ log uᵢ",
    "sum(i, (c - u[i]) * log(c - u[i]))": "Σᵢ (c − uᵢ) log(c − uᵢ)",
    "sum(i, log(a[i]) * u[i])": "Σᵢ (log aᵢ)uᵢ",
    "sum(i, log(a[i])^2 * u[i])": "Σᵢ (log aᵢ)²uᵢ",
    "sum(i, a[i] / u[i])": "Σᵢ aᵢ/uᵢ",
    "sum(i, u[i]^2 / (u[i] + c))": "Σᵢ uᵢ²/(uᵢ + c)",
    "sqrt(sum(i, u[i]^2))": "√(Σᵢ uᵢ²)",
    "norm(w, 1) + norm(w, inf) + norm(w)": "‖w‖₁ + ‖w‖∞ + ‖w‖",
    "sum(i, norm(w - a[i] * x[i], 1))": "Σᵢ ‖w − aᵢxᵢ‖₁",
    "sum(i, l, w[l] * x[i, l])": "Σᵢ ⟨w, xᵢ⟩",
    "sum(l, w[l]) + w[1]": "Σₗ wₗ + w₁",
    "sum(l, abs(w[l] - c))": "Σₗ |wₗ − c|",
    "sum(l, abs(w[l]) for l > 1)": "Σ_{l=2}^{d} |wₗ|",
    "sum(i, l, w[l] * x[i, l] * x[i, l])": "ΣᵢΣₗ wₗxᵢₗxᵢₗ",
}


@pytest.mark.parametrize("term", TERMS)
def test_a_term_is_printed_as_papers_write_it(term):
    problem = svmsym.Problem.parse(HEAD + term)
    printed = Typesetter(problem.declarations)(problem.objective).text
    assert printed == f"‖w‖² + Σᵢ uᵢ² + {TERMS[term]}"


def test_a_bound_on_each_coordinate_is_one_on_the_vector():
    rows = "\nsubject to\n mu: w >= 0\n nu[l]: abs(w[l]) <= c\n eta[l]: w[l] <= c for l > 1"
    record = derived(svmsym.Problem.parse(HEAD + "u[1]" + rows)).record
    c = Context(record)
    assert [(c.relation(own).text, c.span(own).text) for own in record.problem.constraints] == [
        ("w ≥ 0", ""),
        ("‖w‖∞ ≤ c", ""),
        ("wₗ ≤ c", "l = 2, …, d"),
    ]


def test_only_a_multiplier_that_is_0_elsewhere_loses_its_condition():
    source = """index i in 1..n
data y[i]: real
param c: positive
variable b[i]
minimize sum(i, (b[i] - y[i])^2) / 2 + sum(i, abs(b[i] - b[i-1]) for i > 1) + c * b[n]
"""
    text = " ".join(svmsym.derive(svmsym.Problem.parse(source)).text(level="brief").split())
    dual = text[text.index("The dual problem") : text.index("The KKT conditions")]
    assert dual.count("[") == dual.count("[i = n]") > 0 and "νᵢ₊₁" in dual
    assert "|νᵢ| ≤ 1 i = 2, …, n" in dual and "is 0 at any index outside its range" in dual
    assert text.count("A condition in square brackets is 1") == 1
