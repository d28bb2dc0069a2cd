"""A lecturer's own notation, and the choice of sections."""

import re

import pytest

import svmsym
from svmsym.margins import margin_argument
from svmsym.render.latex import to_latex
from tests.render.printed import NOTES, SLIDES, styled
from tests.support.problems import CATALOGUE

HEAD = """index i, j in 1..n
data x[i]: vector
data y[i]
data x_star[i]: vector
variable theta: vector
variable b
"""


def text(name, **options):
    return " ".join(svmsym.derive(name).text(**options).split())


def test_the_first_style():
    assert "y⁽ⁱ⁾(θᵀx⁽ⁱ⁾ + θ₀) ≥ 1 − ξᵢ i = 1, …, n" in text("soft-margin", **NOTES)
    assert "αᵢαⱼy⁽ⁱ⁾y⁽ʲ⁾ (x⁽ⁱ⁾)ᵀx⁽ʲ⁾" in text("soft-margin", **NOTES)
    assert r"\theta^{\top} x^{(i)} + \theta_{0}" in svmsym.derive("soft-margin").latex(**NOTES)


def test_the_second_style():
    found = svmsym.derive("soft-margin")
    assert "½‖α⃗‖₂² + c Σᵢ ξᵢ subject to yᵢ(α⃗ᵀx⃗ᵢ + α₀) ≥ 1 − ξᵢ ∀i" in text("soft-margin", **SLIDES)
    assert "0 ≤ λᵢ ≤ c ∀i" in text("soft-margin", **SLIDES)
    assert "for i = 1, …, m" in text("soft-margin", **SLIDES)  # m is still defined
    assert r"\lVert \vec{\alpha} \rVert_{2}^{2}" in found.beamer(**SLIDES)
    assert r"\forall i" in found.markdown(**SLIDES)


@pytest.mark.parametrize("name", CATALOGUE)
def test_no_formula_escapes_a_style(name):
    notes, slides = map(to_latex, styled(name))
    assert r"\langle" not in notes + slides
    assert not re.search(r"\b[xy]_\{[ij][},]", notes)
    assert not re.search(r"\\rVert(?!_)", slides)
    if "vector" in CATALOGUE[name].text and "coordinates" not in slides:
        assert not re.search(r"(?<![a-zA-Z{\\])x(?![a-z])", slides)


@pytest.mark.parametrize(
    ("term", "inner", "printed"),
    [
        ("dot(theta, x[i])^2", "transpose", "(θᵀx⁽ⁱ⁾)²"),
        ("dot(theta, x[i])^2", "dot", "(θ·x⁽ⁱ⁾)²"),
        ("y[i] * dot(theta, x[i])", "transpose", "y⁽ⁱ⁾ θᵀx⁽ⁱ⁾"),
        ("y[i] * dot(theta, x[i])", "dot", "y⁽ⁱ⁾(θ·x⁽ⁱ⁾)"),
        ("dot(theta, x[i] - x_star[i])", "transpose", "θᵀ(x⁽ⁱ⁾ − x*⁽ⁱ⁾)"),
        ("dot(y[i] * x[i], theta)", "transpose", "(y⁽ⁱ⁾x⁽ⁱ⁾)ᵀθ"),
        ("dot(x_star[i], theta)", "transpose", "(x*⁽ⁱ⁾)ᵀθ"),
        ("y[i]^2 * b^2", "angle", "(y⁽ⁱ⁾)²b²"),
    ],
)
def test_brackets_keep_the_meaning(term, inner, printed):
    problem = svmsym.Problem.parse(f"{HEAD}minimize norm(theta)^2 + b^2 + sum(i, {term})")
    found = svmsym.derive(problem, partial=True)
    assert printed in found.text(inner=inner, samples="superscript", sections=["primal"])


def test_only_whole_vectors_are_marked_and_only_samples_raised():
    assert "The coordinates of 𝛉 are written θₖ" in text("lasso", vectors="bold")
    assert "𝛉ᵀ𝐱ᵢ − θ₀" in text("lasso", vectors="bold", inner="transpose")
    assert "Lᵢⱼ" in text("laplacian", **NOTES) and "Δₗₖ" in text("structured", **NOTES)
    assert "k ≠ yᵢ" in text("structured", ranges="forall", sections=["primal"])


def test_a_kernel_follows_the_style():
    kernel = svmsym.Polynomial(degree=2, coef0=0, gamma=1)
    assert "= (xᵀx′)²" in text("hard-margin", kernel=kernel, inner="transpose")
    gaussian = svmsym.derive("hard-margin").latex(kernel=svmsym.RBF(1), norms="subscript")
    assert r"x^{\prime} \rVert_{2}^{2}" in gaussian
    assert "k(x⁽ⁱ⁾, x⁽ʲ⁾)" in text("hard-margin", kernel=kernel, **NOTES)


def test_arrows_do_not_bend_a_box():
    rows = svmsym.derive("soft-margin").dual.text(vectors="arrow").splitlines()
    assert len({len(row.replace("\N{COMBINING RIGHT ARROW ABOVE}", "")) for row in rows}) == 1


def test_added_letters_can_be_renamed():
    printed = text("soft-margin", rename={"L": r"\mathcal{L}", "f": "h", "k": "K", "phi": "Phi"})
    assert "∂ℒ/∂θ" in printed and "h(x) =" in printed and "K(xᵢ, xⱼ)" in printed
    assert "Φ(x)" in printed and not re.search(r"\bL\b|\b[fkφ]\(", printed)


def test_an_added_letter_has_a_word_where_the_problem_has_the_letter():
    printed = text("laplacian", rename={"L": "M", "lagrangian": "L"})
    assert "Mᵢⱼ" in printed and "∂L/∂θ" in printed


@pytest.mark.parametrize("rename", [{"L": "C"}, {"L": "h", "f": "h"}, {"k": "i"}])
def test_an_added_letter_cannot_take_one_in_use(rename):
    with pytest.raises(svmsym.DataError, match="two things one letter"):
        text("soft-margin", rename=rename)


def test_the_margin_argument_takes_a_style():
    found = margin_argument()
    printed = found.text(**NOTES, rename={"L": "L_h", "J": "F", "gamma_ref": "rho"})
    assert "y⁽ⁱ⁾(θᵀx⁽ⁱ⁾ + θ₀)/‖θ‖" in printed and "F = (1/n) Σᵢ Lₕ(γᵢ/ρ)" in printed
    assert not re.search(r"θ|⟨|\b[Cn]\b", found.text(**SLIDES))
    assert found.markdown(sections=["losses"], title="").startswith("## Losses")


def headings(**options):
    return re.findall(r"^#+ (.*)", svmsym.derive("soft-margin").markdown(**options), flags=re.M)


def test_sections_are_picked_in_the_order_given():
    assert headings(sections=["kkt", "dual"], title="Mine") == [
        "Mine",
        "The KKT conditions",
        "The dual problem",
    ]
    assert headings(sections="substitution", level="brief", title="") == [
        "Eliminating the variables"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inner": "bar"}, "inner is 'bar'; choose 'angle' or"),
        ({"samples": None}, "samples is None"),
        ({"vectors": ["bold"]}, "vectors is"),
        ({"sections": ["duel"]}, "give a list from primal, standard-form"),
        ({"sections": []}, "sections is"),
        ({"sections": 3}, "sections is 3"),
        ({"sections": ["standard-form"]}, "no section standard-form"),
        ({"title": 3}, "title is 3"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(svmsym.DataError, match=message):
        text("soft-margin", **options)
