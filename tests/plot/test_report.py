"""The one document for a solution."""

import re
import subprocess
import sys

import numpy as np
import pytest

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.plot.report import write_report
from svmsym.render.typesetting import rounded

pytest.importorskip("matplotlib")
X, y = TWENTY_POINTS


def test_it_has_the_numbers_the_checks_the_figures_and_the_derivation(tmp_path):
    write_report(svmsym.solve("hard-margin", *EIGHTEEN_POINTS), tmp_path / "r.md", notes=["As is."])
    page = (tmp_path / "r.md").read_text("utf-8")
    assert "Verified: every" in page and "As is." in page and "3 of 18" in page
    assert all(f"{value:.6g}" in page for value in (-6 / 41, 14 / 41, 41 / 232**0.5))
    assert "| 14 | −1 | $0.0011898$ |" in page and "| complementary slackness | ok |" in page
    assert svmsym.derive("hard-margin").markdown(kernel=False).split("\n", 1)[1] in page
    figures = re.findall(r"!\[.*?\]\((.*?)\)", page)
    assert figures == ["r-boundary.png", "r-slackness.png"]
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in figures)


def test_an_unverified_solution_is_never_called_verified(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.warns(svmsym.AccuracyWarning):
        s = svmsym.solve("soft-margin", X, y, tolerance=1e-30)
    write_report(s, tmp_path / "r.md")
    page = (tmp_path / "r.md").read_text("utf-8")
    assert "NOT verified" in page and "Verified" not in page and "| duality gap | FAILED |" in page
    assert "matplotlib is not installed" in page and len(list(tmp_path.iterdir())) == 1


def test_awkward_reports_compile_and_fit(pdflatex, tmp_path):
    source = np.random.default_rng(0)
    wide, labels = source.normal(size=(80, 40)) * 1e5, [r"\end{x}$", "50% & _a", "W" * 200] * 27
    solutions = [
        svmsym.solve("crammer-singer", wide, labels[:80], C=1e-10),
        svmsym.solve("nu-svr", X[:, 0], X[:, 1], kernel=svmsym.RBF(gamma=0.5)),
        svmsym.solve(svmsym.Problem.parse("variable u\nminimize u^2\nsubject to\n a: u >= 1")),
    ]
    for number, s in enumerate(solutions):
        write_report(s, tmp_path / f"ö {number}%.tex")
        (tmp_path / f"ö {number}%.tex").rename(tmp_path / "r.tex")
        command = [pdflatex, "-no-shell-escape", "-interaction=nonstopmode", "-draftmode", "r.tex"]
        subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=80, check=True)
        assert not re.findall(r"^(?:!|Overfull).*", (tmp_path / "r.log").read_text("latin-1"), re.M)
    assert len(list(tmp_path.glob("*-slackness.png"))) == 3


def test_a_pdf_is_one_file(pdflatex, tmp_path):
    write_report(svmsym.solve("one-class", np.c_[X, X**2]), tmp_path / "r.pdf")
    [content] = [path.read_bytes() for path in tmp_path.iterdir()]
    assert content.startswith(b"%PDF") and b"/Image" in content


@pytest.mark.parametrize(("name", "message"), [("r.doc", r"\.md, \.tex"), ("a/r.md", "not exist")])
def test_a_bad_path_writes_nothing(tmp_path, name, message):
    with pytest.raises(svmsym.DataError, match=message):
        write_report(svmsym.solve("soft-margin", X, y), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_numbers_are_typeset():
    shown = [rounded(value, 3).tex for value in (-0.0, 1234.5, -1.5e-9, -np.inf)]
    assert shown == ["0", r"1.23 \cdot 10^{3}", r"-1.5 \cdot 10^{-9}", r"-\infty"]
