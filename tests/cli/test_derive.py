from pathlib import Path

import pytest

import svmsym as library
from svmsym import examples
from svmsym.report import Row

ENDLESS = "problem No least value\nvariable a\nminimize a\n"


def test_the_demo_gets_the_exact_answer(svmsym):
    out = svmsym("demo").out
    assert "θ = (−6/41, 14/41), θ₀ = −19/41" in out and "0 ≤ αᵢ ≤ C" in out
    assert "α = 2/1681 at the support vector (6, 1)" in out


def test_the_demo_computes_its_answer(svmsym, monkeypatch):
    X, y = examples.EIGHTEEN_POINTS
    monkeypatch.setattr("svmsym.cli.demo.EIGHTEEN_POINTS", (2 * X, y))
    assert "θ = (−3/41, 7/41), θ₀ = −19/41" in svmsym("demo").out


def test_list_names_every_problem_and_prints_text_that_derives(svmsym):
    assert [line.split()[0] for line in svmsym("list").out.splitlines()] == list(
        library.catalogue()
    )
    Path("mine.svm").write_text(svmsym("list soft-margin").out.replace("+ C *", "+ 2 * C *"))
    assert "0 ≤ αᵢ ≤ 2C" in svmsym("derive mine.svm").out


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ("", lambda d: d.text()),
        (
            "--format beamer --fragment --sections dual,kkt --inner dot --samples superscript "
            "--vectors bold --norms subscript --ranges forall",
            lambda d: d.beamer(
                standalone=False,
                sections=["dual", "kkt"],
                inner="dot",
                samples="superscript",
                vectors="bold",
                norms="subscript",
                ranges="forall",
            ),
        ),
        ("--format markdown --level brief", lambda d: d.markdown(level="brief")),
        (
            "--format latex --kernel --notation alpha",
            lambda d: d.latex(kernel=True, notation="alpha"),
        ),
        (
            "--fragment --rename theta=w,theta_0=b",
            lambda d: d.latex(standalone=False, rename={"theta": "w", "theta_0": "b"}),
        ),
        ("--format python", lambda d: d.python()),
    ],
)
def test_derive_prints_what_the_library_does(svmsym, flags, printed):
    expected = printed(library.derive("hard-margin"))
    assert svmsym("derive hard-margin", flags).out.strip() == expected.strip()


def test_the_suffix_chooses_the_format(svmsym):
    assert svmsym("derive hard-margin -o out.tex").out == ""
    assert Path("out.tex").read_text() == library.derive("hard-margin").latex()


def test_a_pdf(svmsym, pdflatex):
    svmsym("derive hard-margin --level brief -o out.pdf")
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")


def test_partial_prints_the_rest_where_there_is_no_dual(svmsym):
    Path("endless.svm").write_text(ENDLESS)
    assert "--partial" in svmsym("derive endless.svm", status=2).err
    assert "KKT" in svmsym("derive endless.svm --partial").out


def test_a_derivation_that_fails_its_check_is_not_printed(svmsym, monkeypatch):
    failed = library.Report("Steps", (Row("a step", False),))
    monkeypatch.setattr(library.Derivation, "check", lambda _: failed)
    assert svmsym("derive hard-margin", status=1).out == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("derive soft-margn", "Try: soft-margin"),
        ("derive l1-svm --kernel", "no kernel form"),
        ("derive hinge --format word", "--format"),
        ("derive hinge --format markdown --fragment", "--fragment"),
        ("derive hinge --format markdown -o a.pdf", "made from LaTeX"),
        ("derive hinge --format python --level brief", "does not apply"),
        ("derive hinge --rename theta", "theta=w"),
        ("derive apart.csv -o apart.csv", "would overwrite"),
        ("derive", "PROBLEM"),
    ],
)
def test_bad_input(svmsym, line, message):
    ran = svmsym(line, status=2)
    assert message in ran.err and ran.out == ""


def test_an_unknown_suffix_needs_a_format(svmsym):
    assert "--format" in svmsym("derive soft-margin -o notes.docx", status=2).err
    svmsym("derive soft-margin -o notes.inc --format latex")


def test_derive_writes_lean(svmsym):
    svmsym("derive hard-margin -o proof.lean")
    text = library.derive("hard-margin").lean()
    assert Path("proof.lean").read_text("utf-8") == text
    assert svmsym("derive hard-margin --format lean").out.strip() == text.strip()
    assert "does not apply" in svmsym("derive hard-margin -o proof.lean --inner dot", status=2).err
