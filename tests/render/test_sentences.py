"""A sentence is printed where a problem's structure proves it, and nowhere else."""

import re

import numpy as np
import pytest
import sympy

import svmsym
from svmsym.examples import EIGHTEEN_POINTS
from tests.render.corollaries import broken_corollaries
from tests.render.optima import optimum
from tests.support.problems import CATALOGUE, data_for

RENAMED = {"theta_0": "b", "theta": "w", "alpha": "a", "x": "u", "y": "t", "i": "p", "n": "N"}


def edited(name, *changes, renamed=False):
    text = CATALOGUE[name].text
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    if renamed:
        text = re.sub(r"\w+", lambda word: RENAMED.get(word[0], word[0]), text)
    return svmsym.Problem.parse(text)


def told(problem, **style):
    return " ".join(svmsym.derive(problem).text(**style).replace("│", " ").split())


NO_OFFSET = [(" + theta_0", ""), ("variable theta_0\n", "")]
WEIGHTS = [("param", "data s[i]: positive\nparam"), ("sum(i, xi[i])", "sum(i, s[i] * xi[i])")]
SQUARED = ("xi[i] + xi_star[i])", "xi[i]^2 + xi_star[i]^2)")
SEPARABLE, LIMIT, MARGIN = "are separable", "optimum only if", "signed distance"

# The problem, its changes, what its document must say, and what it must not.
CASES = [
    (
        "hard-margin",
        [],
        [
            SEPARABLE,
            "So the margin is 1/‖θ‖",
            "Such an index exists",
            "⟨Σᵢ αᵢyᵢxᵢ, Σⱼ αⱼyⱼxⱼ⟩",
            "(½ − 1)‖Σᵢ αᵢyᵢxᵢ‖² + Σᵢ αᵢ",
            "g(α) = inf_{θ,θ₀} L",
            "it is the dual function g",
        ],
        ["midpoint", "no such index", LIMIT],
    ),
    ("hard-margin", [(">= 1", ">= 3")], [SEPARABLE, "the margin is 3/‖θ‖"], []),
    ("hard-margin", [("y[i] * (", "2 * y[i] * (")], [SEPARABLE, "the margin is 1/(2‖θ‖)"], []),
    ("hard-margin", NO_OFFSET, ["hyperplane through the origin", "the margin is 1/‖θ‖"], []),
    ("hard-margin", [(">= 1", ">= -1")], ["no such index"], [SEPARABLE, MARGIN]),
    ("hard-margin", [(">= 1", "== 1")], [], [SEPARABLE, MARGIN]),
    ("hard-margin", [("y[i]: sign", "y[i]: real")], [], [SEPARABLE, MARGIN, "sign of"]),
    ("hard-margin", [("variable theta_0", "variable theta_0: nonnegative")], [], [SEPARABLE]),
    ("hard-margin", [("dot(theta, x) + theta_0", "dot(theta, x)")], [SEPARABLE], [MARGIN]),
    (
        "hard-margin",
        [("(theta)^2", "(theta - g)^2"), ("variable theta:", "param g: vector\nvariable theta:")],
        ["at least 1/‖θ‖", "no such index"],
        ["So the margin is"],
    ),
    # With no labels, the constraints bound the offset on one side only.
    ("hard-margin", [("y[i] * (", "(")], ["θ₀ ≥ 1 − ⟨θ, xᵢ⟩"], ["midpoint", SEPARABLE]),
    (
        "soft-margin",
        [],
        ["edge of the margin is at 1/‖θ‖", "With both labels there are bounds of both"],
        [SEPARABLE, LIMIT, "So the margin is", "share", "greatest lower bound"],
    ),
    ("weighted", [], ["Where there are bounds of both kinds"], []),
    (
        "squared-hinge",
        [],
        ["Such an index exists", "same greatest value as the dual function"],
        [MARGIN],
    ),
    ("max-margin", [], ["always such indices, because Σᵢ αᵢ = 1 and Σᵢ αᵢyᵢ = 0"], ["no such ind"]),
    ("mkl", [], [], [MARGIN]),
    ("robust-svm", [], [], [MARGIN]),
    (
        "svdd",
        [],
        [
            "only if C ≥ 1/n",
            "are −‖c‖² times that same factor",
            "is r − ‖c‖², and not r",
            "(1 − 2)‖Σᵢ αᵢxᵢ‖²",
            "Where there are bounds of both kinds",
        ],
        [],
    ),
    ("svdd", [("r + C * sum", "2 * r + C / n * sum")], ["only if C ≥ 2", "is at most 2/C"], []),
    ("svdd", [("r + C * sum", "r + (C + 1) * sum")], [], [LIMIT]),
    (
        "svdd",
        [("sum(i, xi[i])", "sum(i, xi[i]^2)")],
        ["There is always such an index"],
        [LIMIT, "share"],
    ),
    ("svdd", WEIGHTS, ["only if C ≥ 1/(Σᵢ sᵢ)"], ["share"]),
    ("svdd", [("variable r ", "variable r: nonnegative ")], [], [LIMIT]),
    ("one-class", [], ["only if ν ≤ 1.", "f(xᵢ) < 0 is at most ν.", "αᵢ > 0 is at least ν."], []),
    (
        "nu-svc",
        [],
        [
            "only if ν ≤ 2n_min/n, where n_min is the size of the smaller class",
            "(Σᵢ αᵢ) − η = ν",
            "η = (Σᵢ αᵢ) − ν",
            "yᵢ f(xᵢ) < ρ is at most ν if ρ > 0.",
            "αᵢ > 0 is at least ν.",
            "margin is at ρ/‖θ‖",
        ],
        [],
    ),
    ("nu-svc", NO_OFFSET, ["only if ν ≤ 1."], ["smaller class"]),
    (
        "nu-svc",
        [("  eta:      rho >= 0\n", ""), ("1/n * sum", "3/n * sum")],
        ["only if ν ≤ 6n_min/n", "is at most ν/3."],
        [],
    ),
    ("nu-svc", WEIGHTS, ["Σ_{i:yᵢ=1} sᵢ", "Σ_{i:yᵢ=−1} sᵢ ≥ ν"], ["share"]),
    ("nu-svr", [], ["αᵢαᵢ* = 0", "> ε is at most ν.", "αᵢ* > 0 is at least ν if ε > 0"], [LIMIT]),
    (
        "nu-svr",
        [
            ("variable epsilon", "variable epsilon: positive"),
            ("  eta:           epsilon >= 0\n", ""),
        ],
        ["Where ε > 0, the multipliers"],
        [],
    ),
    ("nu-svr", [("+ xi_star[i])", "+ 2 * xi_star[i])")], [], ["share"]),
    (
        "epsilon-svr",
        [],
        ["Where ε > 0, the multipliers αᵢ and αᵢ* cannot", "There are always bounds"],
        [],
    ),
    ("epsilon-svr", [("nonnegative", "positive")], ["The multipliers αᵢ and αᵢ* cannot"], []),
    ("epsilon-svr", [SQUARED], ["The multipliers αᵢ and αᵢ* cannot"], []),
    ("epsilon-svr", [("<= epsilon", "<= -epsilon")], [], ["αᵢαᵢ* = 0"]),
    ("epsilon-svr", [("theta_0 - y[i]", "2 * theta_0 - y[i]")], [], ["The multipliers αᵢ"]),
    (
        "l1-svm",
        [],
        ["|Σᵢ αᵢyᵢxᵢₖ| < 1 ⇒ θₖ = 0", "Σᵢ αᵢyᵢxᵢₖ = −1 ⇒ θₖ ≤ 0", "sparse"],
        ["βₖ = 0 ⇒"],
    ),
    (
        "l1-svm",
        [("abs(theta[k])", "3 * abs(theta[k])")],
        ["exactly 0 wherever |Σᵢ αᵢyᵢxᵢₖ| < 3"],
        [],
    ),
    ("l1-svm", [("abs(theta[k])", "abs(theta[k] - 1)")], ["< 1 ⇒ θₖ = 1"], ["sparse", "βₖ = 0 ⇒"]),
    ("elastic-net", [], ["Σᵢ αᵢxᵢₖ > λρ ⇒ θₖ = (Σᵢ αᵢxᵢₖ − λρ)/(λ(1 − ρ))", "sparse"], []),
    (
        "crammer-singer",
        [],
        ["argmaxₖ fₖ(x)", "ξᵢ = maxₖ (fₖ(xᵢ) − f_{yᵢ}(xᵢ) + 1 − δ_{k,yᵢ})"],
        ["No formula"],
    ),
    ("crammer-singer", [("dot(theta[k], x)\n", "sum(k, dot(theta[k], x))\n")], [], ["argmax"]),
    (
        "crammer-singer",
        [("- xi[i]\n", "- xi[i]\n  cap[i]: xi[i] <= 9\n")],
        ["No formula"],
        ["ξᵢ = max"],
    ),
    ("structured", [], ["ξᵢ = max(0, max_{k≠yᵢ} ("], []),
]


@pytest.mark.parametrize(("name", "changes", "said", "unsaid"), CASES)
def test_what_is_said_follows_the_structure(name, changes, said, unsaid):
    text = told(edited(name, *changes), kernel=False)
    assert [s for s in said if s not in text] + [s for s in unsaid if s in text] == []


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("hard-margin", [SEPARABLE, "So the margin is 1/‖w‖", "contradictory things of b"]),
        ("nu-svc", ["only if ν ≤ 2N_min/N", "The share with aₚ > 0 is at least ν"]),
        ("svdd", ["only if C ≥ 1/N"]),
        ("l1-svm", ["wₖ is exactly 0 wherever"]),
        ("crammer-singer", ["argmaxₖ fₖ(u)", "ξₚ = maxₖ"]),
    ],
)
def test_no_sentence_rests_on_a_name(name, said):
    text = told(edited(name, renamed=True), kernel=False)
    assert [sentence for sentence in said if sentence not in text] == []


X, Y = np.random.default_rng(0).normal(size=(20, 2)), np.repeat([1, -1], [6, 14])


@pytest.mark.parametrize(
    ("problem", "name", "inside", "outside"),
    [
        (edited("svdd"), "C", 1.001 / 20, 0.999 / 20),
        (edited("svdd", ("r + C * sum", "2 * r + C / n * sum")), "C", 2.001, 1.999),
        (edited("one-class"), "nu", 1, 1.001),
        (edited("nu-svc"), "nu", 0.599, 0.601),
        (edited("nu-svc", *NO_OFFSET), "nu", 0.999, 1.001),
    ],
)
def test_a_stated_limit_is_where_the_optimum_ends(problem, name, inside, outside):
    data = {"y": Y} if "y" in problem.declarations else {}
    assert svmsym.solve(problem, X, **data, **{name: inside}).verified
    with pytest.raises(svmsym.Unbounded):
        svmsym.solve(problem, X, **data, **{name: outside})


def test_the_stated_margin_is_the_solved_one():
    solution = svmsym.solve(edited("hard-margin", (">= 1", ">= 3")), *EIGHTEEN_POINTS)
    assert solution.margin == pytest.approx(3 / np.linalg.norm(solution["theta"]))
    with pytest.raises(svmsym.NotSeparable):
        svmsym.solve("hard-margin", X, Y)


def test_at_epsilon_zero_both_multipliers_may_be_positive():
    """So the sentence needs its proviso."""
    solution = svmsym.solve("epsilon-svr", X, X[:, 0] ** 2, epsilon=0, C=1)
    lift = np.minimum(1 - solution["alpha"], 1 - solution["alpha_star"]) / 2
    both = {name: solution[name] + lift for name in ("alpha", "alpha_star")}
    assert (both["alpha"] * both["alpha_star"]).max() > 0.01
    assert svmsym.verify("epsilon-svr", X, X[:, 0] ** 2, both, epsilon=0, C=1).ok


@pytest.mark.parametrize(
    ("name", "changed", "broken"),
    [
        ("epsilon-svr", "alpha_star", "exclusion"),
        ("lasso", "theta", "case"),
        ("crammer-singer", "xi", "lowest"),
        ("one-class", "rho", "few"),
    ],
)
def test_a_planted_fault_breaks_a_corollary(name, changed, broken):
    record, values = optimum(CATALOGUE[name], data_for(CATALOGUE[name]))
    values[changed] = {at: value + 5 for at, value in values[changed].items()}
    assert broken in broken_corollaries(record, values)


@pytest.mark.parametrize("name", ["soft-margin", "svdd", "nu-svr", "robust-svm", "mkl"])
def test_a_kernel_document_keeps_a_point_apart_from_its_image(name):
    text = told(CATALOGUE[name], kernel=True)
    assert re.search(r"variables are (θ|c|θₘ) ∈ H", text) and "xᵢ ∈ ℝᵈ" in text
    assert not re.search(r"[⟨‖]x|x[ᵢⱼₘ]*[⟩‖]|[kf]ₘ?\(φ", text)
    assert "⟨θ" not in text[text.index("Stationarity does not give") :]
    dual = text[text.index("The dual problem") :]
    assert re.search(r"⟨φₘ?\(xᵢ\), φₘ?\(xⱼ\)⟩.* kₘ?\(xᵢ, xⱼ\).*The KKT", dual)


def test_a_feature_map_gives_theta_its_dimension():
    text = told("hard-margin", kernel=svmsym.FeatureMap(["1", "x1", "x1 * x2"]), level="brief")
    assert "θ ∈ ℝ³" in text and "φ(x) = (1, x₁, x₁·x₂)" in text
    assert "hyperplane in the feature space" in text and "semidefinite" not in text


def test_a_kernels_symbols_are_printed_and_take_no_letter_of_the_problem():
    gamma, c, d, g = sympy.symbols("gamma c d g")
    for kernel, formula in [
        (svmsym.RBF(gamma), "exp(−γ·‖x − x′‖²)"),
        (svmsym.Polynomial(d, gamma, c), "(γ·⟨x, x′⟩ + c)^d_kernel"),
        (svmsym.RBF(g), "is the dual function D"),
    ]:
        assert formula in told("soft-margin", kernel=kernel, level="brief")
    with pytest.raises(svmsym.DataError, match="is no name"):
        svmsym.derive("soft-margin").latex(kernel=svmsym.RBF(sympy.Symbol(r"\input{x}")))
