"""Every document compiles, and no line sticks out."""

import io
import re
import subprocess
from pathlib import Path

import pytest

import svmsym
from svmsym.render import latex
from svmsym.render.document import Document, Figure, table
from svmsym.render.saving import save
from tests.render.printed import document
from tests.support.problems import CATALOGUE, PROBLEMS

FOLDER = Path(__file__).parents[2] / "derivations"
BEGIN, END = r"\begin{document}", r"\end{document}"
TITLES = [
    r"50% of $x$ & a_b {c} #1 ~^ \input{missing} \end{document} <|> [a] `b' --- ^^5c",
    "Größe, naïve Łódź, Dvořák, ν–ε “quoted” ≤ x² ℓ₁ … 支持向量机 😀 \u202e ﬁ Ά",
    "W" * 150,
    "机" * 60,
]
LONG = """index sample, j in 1..count
data x[sample]: vector
data y[sample]: sign
param penalty_of_a_rather_long_name: positive = 1e-9
param a_b_c: positive = 1
param K_star: positive = 1
variable weights_star: vector
variable offset_0_star_star
minimize K_star^2 * norm(weights_star)^2 / a_b_c + offset_0_star_star^2 +
  1e-20 * penalty_of_a_rather_long_name *
  sum(sample, max(0, 1 - y[sample] * (dot(weights_star, x[sample]) + offset_0_star_star))^2)
decision dot(weights_star, x) + offset_0_star_star
"""


def complaints(pdflatex, folder, source):
    (folder / "all.tex").write_text(source, "ascii")
    command = [pdflatex, "-no-shell-escape", "-interaction=nonstopmode", "-draftmode", "all.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = (folder / "all.log").read_text("latin-1")
    return re.findall(r"^(?:!|Overfull|Missing character).*", log, flags=re.M)


def bound_together(documents):
    """One run for many documents: each one's own packages, and then each one's body."""
    heads, bodies = zip(*(source.split(BEGIN, 1) for source in documents), strict=True)
    preamble = dict.fromkeys(line for head in heads for line in head.splitlines())
    pages = (body.rsplit(END, 1)[0] + r"\clearpage" for body in bodies)
    return "\n".join([*preamble, BEGIN, *pages, END])


def test_every_document_fits_its_page(pdflatex, tmp_path):
    documents = [latex.to_latex(document(name)) for name in PROBLEMS]
    documents += [svmsym.derive(problem).latex(level="brief") for problem in PROBLEMS.values()]
    documents += [svmsym.derive(name).latex(notation="alpha") for name in CATALOGUE]
    documents += [latex.to_latex(Document(title, document("hinge").blocks[:2])) for title in TITLES]
    documents.append(svmsym.derive(svmsym.Problem.parse(LONG)).latex())
    kernels = [
        True,
        svmsym.Polynomial(degree=3, gamma=0.1),
        svmsym.Sigmoid(gamma=0.5, coef0=-1),
        svmsym.Polynomial(degree=3).feature_map(3),
        svmsym.CustomKernel("exp(-sum(k, abs(x[k] - z[k])))"),
    ]
    for kernel in kernels:
        documents.append(svmsym.derive("nu-svr").latex(kernel=kernel, rename={"x": "u_star"}))
    assert complaints(pdflatex, tmp_path, bound_together(documents)) == []


def test_every_fragment_fits_a_plain_article(pdflatex, tmp_path):
    fragments = [latex.to_latex(document(name), standalone=False) for name in PROBLEMS]
    [needs] = {fragment.splitlines()[0].removeprefix("% Needs ") for fragment in fragments}
    source = "\n".join([r"\documentclass[12pt]{article}", needs, BEGIN, *fragments, END])
    assert complaints(pdflatex, tmp_path, source) == []


def test_the_generated_folder_fits(pdflatex, tmp_path):
    if (FOLDER / "figures").is_dir():
        (tmp_path / "figures").symlink_to(FOLDER / "figures")
    others = [path for path in sorted(FOLDER.glob("*.tex")) if path.stem not in CATALOGUE]
    source = bound_together([path.read_text("utf-8") for path in others])
    assert complaints(pdflatex, tmp_path, source) == []


def test_an_unbroken_line_would_be_seen(pdflatex, tmp_path, monkeypatch):
    monkeypatch.setattr(latex, "_PAGE", 1000)
    found = complaints(pdflatex, tmp_path, svmsym.derive("nu-svr").latex())
    assert found and all(line.startswith("Overfull") for line in found)


def test_a_pdf_is_saved_and_nothing_else(pdflatex, tmp_path):
    svmsym.derive("nu-svc").save(tmp_path / "a b.PDF", level="brief")
    assert [path.read_bytes()[:5] for path in tmp_path.iterdir()] == [b"%PDF-"]


def test_a_pdf_takes_in_tables_and_figures(pdflatex, tmp_path):
    image, picture = pytest.importorskip("PIL.Image"), io.BytesIO()
    image.new("RGB", (30, 20)).save(picture, "png")
    wide = table(("a", "b"), [("word " * 60, "word " * 60)] * 12)
    page = Document("T", (wide, Figure("ö %.png", ("c",), picture.getvalue())))
    save(page, tmp_path / "a.pdf")
    assert b"/Image" in (tmp_path / "a.pdf").read_bytes()
    assert complaints(pdflatex, tmp_path, latex.to_latex(Document("T", (wide,)))) == []
    with pytest.raises(svmsym.DataError, match="pdflatex failed"):
        save(Document("T", (Figure("a.png", ("c",), b"no picture"),)), tmp_path / "a.pdf")


def test_without_tex_the_error_says_so_and_the_old_file_stays(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "a.pdf").write_text("old")
    with pytest.raises(svmsym.DataError, match="needs pdflatex"):
        svmsym.derive("hard-margin").save(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_text() == "old"
