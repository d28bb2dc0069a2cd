"""What the documents say, against the textbooks' formulas written out here."""

import random
import re
from contextlib import suppress

import pytest

import svmsym
from svmsym.render.text import to_text
from tests.render.printed import document
from tests.support.problems import PROBLEMS
from tests.support.random_problems import random_problem

EXPECTED = {
    "hard-margin": ["αᵢ > 0 ⇒ yᵢ f(xᵢ) = 1", "‖θ‖² = Σᵢ αᵢ"],
    "soft-margin": [
        "= ½‖θ‖² + C Σᵢ ξᵢ − Σᵢ αᵢ(yᵢ(⟨θ, xᵢ⟩ + θ₀) − 1 + ξᵢ) − Σᵢ μᵢξᵢ",
        "∂L/∂θ = θ − Σᵢ αᵢyᵢxᵢ = 0 ⇒ θ = Σᵢ αᵢyᵢxᵢ",
        "∂L/∂ξᵢ = C − αᵢ − μᵢ = 0",
        "maximise Σᵢ αᵢ − ½ ΣᵢΣⱼ αᵢαⱼyᵢyⱼ⟨xᵢ, xⱼ⟩",
        "0 ≤ αᵢ ≤ C",
        "αᵢ = 0 ⇒ yᵢ f(xᵢ) ≥ 1",
        "0 < αᵢ < C ⇒ yᵢ f(xᵢ) = 1",
        "αᵢ = C ⇒ yᵢ f(xᵢ) ≤ 1",
        "θ₀ = yᵢ − ⟨θ, xᵢ⟩",
        "f(x) = Σᵢ αᵢyᵢ⟨xᵢ, x⟩ + θ₀",
        "θ₀ = yᵢ − Σⱼ αⱼyⱼ k(xⱼ, xᵢ)",
    ],
    "hinge": ["ξᵢ = max(0, 1 − yᵢ(⟨θ, xᵢ⟩ + θ₀))", "0 ≤ αᵢ ≤ 1/n", "(1/(4λ)) ΣᵢΣⱼ"],
    "hinge-prior": ["θ_{0,prior}", "There is none, because θ_prior is a fixed vector"],
    "weighted": ["0 ≤ αᵢ ≤ Csᵢ"],
    "squared-hinge": ["− (1/(4C)) Σᵢ αᵢ²", "αᵢ > 0 ⇒ yᵢ f(xᵢ) = 1 − αᵢ/(2C)"],
    "penalized-bias": ["αᵢαⱼyᵢyⱼ(⟨xᵢ, xⱼ⟩ + 1)"],
    "nu-svc": ["Σᵢ αᵢ ≥ ν", "ρ = ½(⟨θ, xᵢ⟩ − ⟨θ, xⱼ⟩)"],
    "epsilon-svr": ["− ⟨θ, Σᵢ (αᵢ − αᵢ*)xᵢ⟩", "(αᵢ − αᵢ*)(αⱼ − αⱼ*)⟨xᵢ, xⱼ⟩", "yᵢ − f(xᵢ) = ε"],
    "nu-svr": ["Σᵢ (αᵢ + αᵢ*) ≤ Cnν"],
    "one-class": ["ρ = ⟨θ, xᵢ⟩"],
    "svdd": ["2 Σᵢ αᵢ(c − xᵢ) = 0", "r = ‖xᵢ − c‖²", "Σᵢ αᵢ k(xᵢ, xᵢ) − ΣᵢΣⱼ αᵢαⱼ k(xᵢ, xⱼ)"],
    "ls-svm": ["yᵢ f(xᵢ) = 1 − αᵢ/C"],
    "l1-svm": ["|Σᵢ αᵢyᵢxᵢₖ| ≤ 1", "x enters through its coordinates"],
    "svm-plus": ["k(xᵢ, xⱼ)", "(αᵢ + βᵢ − C)(αⱼ + βⱼ − C)⟨xᵢ*, xⱼ*⟩"],
    "crammer-singer": ["fₖ(x) = Σᵢ (Cδ_{k,yᵢ} − αᵢₖ) K(xᵢ, x)"],
    "max-margin": ["minimise ‖Σᵢ αᵢyᵢxᵢ‖", "‖Σᵢ αᵢyᵢxᵢ‖ ≤ λ if θ = 0", "s = 1/‖Σᵢ αᵢyᵢxᵢ‖"],
    "logistic": [
        "log(1 + exp(−yᵢ(⟨θ, xᵢ⟩ + θ₀)))",
        "inf_{eᵢ} (C log(1 + exp(eᵢ)) − αᵢeᵢ)",
        "(C − αᵢ) log(C − αᵢ)",
        "0 log 0 = 0",
        "f(x) = Σᵢ αᵢyᵢ k(xᵢ, x) + θ₀",
    ],
    "softmax": ["log(Σₖ exp(eᵢₖ))", "αᵢₖ log(αᵢₖ/C)", "Σₖ αᵢₖ = C", "The Kronecker delta is 1"],
    "lasso": ["θ ∈ ℝᵈ", "(yᵢ − ⟨θ, xᵢ⟩ − θ₀)² + λ‖θ‖₁", "‖Σᵢ αᵢxᵢ‖∞ ≤ λ"],
    "elastic-net": ["ρ ∈ (0, 1)", "(λ(1 − ρ)/2)‖θ‖²", "Σₖ max(0, |Σᵢ αᵢxᵢₖ| − λρ)²"],
    "robust-svm": ["½ max(0, ‖Σᵢ αᵢyᵢxᵢ‖ − Σᵢ αᵢrᵢ)²", "f(x) = s Σᵢ αᵢyᵢ k(xᵢ, x) + θ₀"],
    "dwd": ["here rᵢ > 0", "2 Σᵢ √αᵢ − ‖Σᵢ αᵢyᵢxᵢ‖", "√(ΣᵢΣⱼ αᵢαⱼyᵢyⱼ k(xᵢ, xⱼ))", "i with αᵢ < C"],
    "mkl": ["½ maxₘ ‖Σᵢ αᵢyᵢxᵢₘ‖²", "½ maxₘ ΣᵢΣⱼ αᵢαⱼyᵢyⱼ kₘ(xᵢ, xⱼ)", "sₘ = ‖θₘ‖/"],
    "ordinal": [
        "bⱼ₋₁ ≤ bⱼ j = 2, …, m − 1",
        "Σ_{i:yᵢ=j} αᵢ − (Σ_{i:yᵢ=j+1} αᵢ*) + ηⱼ − ηⱼ₊₁ = 0",
        "0 ≤ αᵢ ≤ C i = 1, …, n, yᵢ < m",
        "are read as 0",
    ],
    "rank-svm": ["⟨x_{aₚ} − x_{bₚ}, x_{a_q} − x_{b_q}⟩", "Only the terms with αₚ > 0"],
    "structured": ["Σ_{k≠yᵢ} αᵢₖ ≤ C/n"],
    "laplacian": ["semidefinite matrix Lᵢⱼ", "Lᵢⱼ = ⟨pᵢ, pⱼ⟩", "ΣᵢΣⱼ βᵢβⱼLᵢⱼ"],
    "quantile": ["Σᵢ αᵢ = Cn(1 − τ)"],
    "lpboost": ["Maximising a function is minimising its negative", "│ minimise −β"],
}


def flat(text):
    return " ".join(text.split())


def headings(markdown):
    return re.findall(r"^## (.*)", markdown, flags=re.M)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_textbook_formulas_are_there(name):
    text = flat(to_text(document(name)))
    assert [formula for formula in EXPECTED[name] if formula not in text] == []


@pytest.mark.parametrize("name", PROBLEMS)
def test_no_internal_name_shows_and_every_line_fits_a_terminal(name):
    text = to_text(document(name))
    internal = "[@#$&%]|sigma" + "|σ" * ("sigma" not in PROBLEMS[name].text)
    assert not re.search(internal, text)
    assert max(map(len, text.splitlines())) <= 88


def test_the_levels():
    derivation = svmsym.derive("hinge")
    results = [
        "The primal problem",
        "The problem in standard form",
        "The Lagrangian",
        "Stationarity",
        "The dual problem",
        "The KKT conditions",
        "The decision function",
    ]
    working = [
        "Eliminating the variables",
        "What complementary slackness implies",
        "Recovering the primal solution",
        "The kernel form",
    ]
    assert headings(derivation.markdown(level="brief")) == results
    assert sorted(headings(derivation.markdown())) == sorted(results + working)


def test_the_vanishing_coefficients_are_marked():
    latex = svmsym.derive("soft-margin").latex()
    assert re.findall(r"\\underbrace\{(.*?) ?\}_\{=0\}", latex) == [
        r"\sum_{i=1}^{n} \alpha_{i} y_{i}",
        r"(C - \alpha_{i} - \mu_{i})",
    ]


def test_the_document_follows_the_primal():
    text = svmsym.catalogue()["soft-margin"].text.replace("C * sum", "2 * C * sum")
    printed = flat(svmsym.derive(svmsym.Problem.parse(text)).text())
    assert "0 ≤ αᵢ ≤ 2C" in printed and "αᵢ = 2C ⇒ yᵢ f(xᵢ) ≤ 1" in printed


@pytest.mark.parametrize("level", ["full", "brief"])
def test_a_kernel_goes_into_the_dual_and_the_decision_function(level):
    derivation = svmsym.derive("soft-margin")
    text = flat(derivation.text(level=level, kernel=svmsym.RBF(gamma=0.25)))
    assert "k(x, x′) = exp(−‖x − x′‖²/4)" in text
    assert "maximise Σᵢ αᵢ − ½ ΣᵢΣⱼ αᵢαⱼyᵢyⱼ k(xᵢ, xⱼ)" in text
    assert "f(x) = Σᵢ αᵢyᵢ k(xᵢ, x) + θ₀" in text and text.count("maximise") == 1
    assert "k(xᵢ, xⱼ)" in derivation.text(level=level, kernel=svmsym.Precomputed())
    assert "kernel" not in derivation.text(level=level, kernel=False)


def test_each_kernel_of_a_list_is_printed():
    kernels = [svmsym.Linear(), svmsym.RBF(gamma=0.25)]
    text = flat(svmsym.derive("mkl").text(level="brief", kernel=kernels))
    assert "k₁(x, x′) = ⟨x, x′⟩ k₂(x, x′) = exp(−‖x − x′‖²/4)" in text and "kₘ(xᵢ, xⱼ)" in text
    assert "k(xᵢₘ, xⱼₘ)" in svmsym.derive("mkl").text(level="brief", kernel=kernels[1])
    with pytest.raises(svmsym.DataError, match="is a list"):
        svmsym.derive("structured").text(kernel=kernels)


def test_a_kernel_is_refused_with_the_obstacle():
    derivation = svmsym.derive("l1-svm")
    with pytest.raises(svmsym.ProblemError, match=derivation.kernel_obstacle):
        derivation.latex(kernel=True)


def test_a_partial_derivation_prints_what_it_has():
    problem = svmsym.Problem.parse(
        "variable a\nvariable b\nminimize a + b\nsubject to\n u: exp(b) <= 2"
    )
    text = flat(svmsym.derive(problem, partial=True).text())
    assert "u(exp(b) − 2) = 0" in text and "because the problem has no finite optimum" in text
    assert "Suppose that some feasible point meets its nonlinear constraint strictly" in text


@pytest.mark.parametrize(
    "options", [{"level": "short"}, {"notation": "w"}, {"kernel": "rbf"}, {"kernel": 0}, {"lvl": 1}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(svmsym.DataError, match=next(iter(options))):
        svmsym.derive("soft-margin").text(**options)


@pytest.mark.parametrize("seed", range(1, 5))
def test_whatever_derives_prints(seed):
    draw, derivation = random.Random(seed), None
    for _ in range(20):
        with suppress(svmsym.ProblemError):
            derivation = svmsym.derive(svmsym.Problem.parse(random_problem(draw)), partial=True)
            break
    assert derivation, "none of twenty random problems derives"
    text, kkt = "".join(derivation.text().split()), derivation.kkt
    assert "".join(repr(kkt).split()) in text[text.index("TheKKTconditions") :]
    assert text.count("∂L/∂") + text.count("∂ℒ/∂") == len(kkt.stationarity) > 0
    assert derivation.latex().count(r"\subsection*") == len(headings(derivation.markdown()))


def test_deep_nesting_prints():
    nested = "C"
    for _ in range(9):
        nested = f"(1 + C / {nested})"
    problem = svmsym.Problem.parse(f"param C: positive\nvariable a\nminimize a^2 / {nested} + a")
    assert svmsym.derive(problem).latex(level="brief").count(r"\frac{C}") > 3
