import re

import pytest

import svmsym
from svmsym.problem.tree import Letter
from svmsym.render.maths import raw
from svmsym.render.names import symbol
from svmsym.render.notation import Notation
from svmsym.render.sections.context import Context
from svmsym.symbolic.engine import derived
from tests.support.problems import CATALOGUE, PROBLEMS


def text(name, **options):
    return " ".join(svmsym.derive(name).text(**options).split())


@pytest.mark.parametrize(
    ("name", "indices", "tex", "plain"),
    [
        ("theta_0", "", r"\theta_{0}", "θ₀"),
        ("theta_0_prior", "", r"\theta_{0,\mathrm{prior}}", "θ_{0,prior}"),
        ("alpha_star", "i", r"\alpha_{i}^{\ast}", "αᵢ*"),
        ("theta_0_star", "", r"\theta_{0}^{\ast}", "θ₀*"),
        ("u_1", "ik", "u_{1,i k}", "u₁,ᵢₖ"),
        ("cost", "i", r"\mathrm{cost}_{i}", "costᵢ"),
        ("Gamma", "", r"\Gamma", "Γ"),
        ("Alpha", "", r"\mathrm{Alpha}", "Alpha"),
        ("input", "", r"\mathrm{input}", "input"),
    ],
)
def test_names(name, indices, tex, plain):
    shown = symbol(name, [raw(index) for index in indices])
    assert (shown.tex, shown.text) == (tex, plain)


def test_the_alpha_notation():
    printed = text("soft-margin", notation="alpha")
    assert "½‖α‖² + c Σᵢ ξᵢ − Σᵢ λᵢ(yᵢ(⟨α, xᵢ⟩ + α₀) − 1 + ξᵢ) − Σᵢ μᵢξᵢ" in printed
    assert "0 ≤ λᵢ ≤ c i = 1, …, m" in printed
    assert not re.search(r"θ|\bC\b|\bn\b", printed)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("hinge", "λ", "κ"), ("svdd", "c", "a"), ("crammer-singer", "m", "M")]
)
def test_a_taken_letter_gives_way_and_the_document_says_so(name, old, new):
    assert f"the problem's own {old} is written {new}." in text(name, notation="alpha")


@pytest.mark.parametrize("notation", ["theta", "alpha"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_no_two_things_share_a_letter(name, notation):
    record = derived(PROBLEMS[name]).record
    names = [n for n in record.lifted.problem.declarations if not n.startswith("@")]
    names += {*(letter.name for letter in record.problem.letters), "i", "j", "k", "l"} - {*names}
    shown = Notation(record, notation, None)
    assert len({symbol(shown[own]).tex for own in names}) == len(names)


def test_any_name_size_or_index_can_be_renamed():
    rename = {"theta": "w", "theta_0": "b", "n": "N", "i": "t", "alpha": "β", "x": "z", "d": "p"}
    printed = text("soft-margin", rename=rename)
    assert "f(z) = Σₜ βₜyₜ⟨zₜ, z⟩ + b" in printed and "t = 1, …, N" in printed and "ℝᵖ" in printed


def test_two_names_may_swap():
    assert "0 ≤ μᵢ ≤ C" in text("soft-margin", rename={"alpha": "mu", "mu": "alpha"})


def test_letters_that_the_document_adds_give_way():
    printed = text("soft-margin", rename={"i": "j", "y": "f", "x": "k", "C": "L"})
    assert "Σⱼ αⱼ − ½ ΣⱼΣᵢ αⱼαᵢfⱼfᵢ K(kⱼ, kᵢ)" in printed
    assert "g(k) =" in printed and "∂ℒ/∂θ" in printed


def test_an_added_index_avoids_a_renamed_one():
    c = Context(derived(CATALOGUE["soft-margin"]).record, rename={"n": "j"})
    assert c.math(Letter("j", "n")).text not in ("i", "j")


@pytest.mark.parametrize(
    "options",
    [
        {"rename": {"theta": "alpha"}},
        {"rename": {"theta": "w", "xi": "w"}},
        {"rename": {"C": "n"}},
        {"rename": {"i": "d"}},
        {"rename": {"C": "x_i"}},
        {"rename": {"theta": "α"}},
        {"rename": {"i": "t", "j": "t"}},
        {"rename": {"mu": "lambda_"}, "notation": "alpha"},
    ],
)
def test_one_letter_for_two_things_is_refused(options):
    with pytest.raises(svmsym.DataError, match="two things one letter"):
        text("soft-margin", **options)


@pytest.mark.parametrize(
    "rename", [{"omega": "w"}, {"theta": r"\input{a}"}, {"theta": ""}, {"theta": 3}, "theta=w"]
)
def test_a_bad_renaming_is_refused(rename):
    with pytest.raises(svmsym.DataError, match="rename"):
        text("soft-margin", rename=rename)
