"""Each part prints itself, and is still the tuple or the SymPy object that it stands for."""

import copy
import pickle
from pathlib import Path

import pytest
import sympy

import svmsym
from tests.render.printed import SLIDES
from tests.render.test_compiling import BEGIN, END, complaints

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def svr():
    return svmsym.derive("epsilon-svr")


def test_each_part_has_its_own_latex(svr, pdflatex, tmp_path):
    dual = svr.dual
    parts = [dual, dual.objective, dual.constraints, dual.variables, dual.decision, svr.kernel_dual]
    parts += [svr.lagrangian, svr.stationarity, svr.kkt, svr.kkt.dual_feasibility, svr.steps]
    pieces = [part.latex(**SLIDES) for part in [*parts, svr.steps[0], svr.steps[0].after]]
    assert all(r"\lambda_{i}^{\ast}" in piece and "section" not in piece for piece in pieces)
    source = [r"\documentclass{article}\usepackage{amsmath,amssymb}", BEGIN, *pieces, END]
    assert complaints(pdflatex, tmp_path, "\n".join(source)) == []
    assert dual.latex(kernel=True) == svr.kernel_dual.latex() != dual.latex()
    assert "k(xᵢ, xⱼ)" in dual.objective.text(kernel=True) and "φ(xᵢ)" in svr.kkt.text(kernel=True)
    assert r"\begin{frame}{The dual problem}" in dual.beamer()


def test_a_part_refuses_a_kernel_where_there_is_no_kernel_form():
    with pytest.raises(svmsym.ProblemError, match="no kernel form"):
        svmsym.derive("lasso").dual.latex(kernel=True)


def test_the_constraints_are_still_a_tuple(svr):
    found = svr.dual.constraints
    plain = tuple(item for item in found)
    assert isinstance(found, tuple) and found == plain and plain == found
    assert (hash(found), repr(found), str(found)) == (hash(plain), repr(plain), str(plain))
    assert found[1:] + found[:1] == (*plain[1:], plain[0]) and found.index(plain[1]) == 1
    assert pickle.loads(pickle.dumps(found)) == copy.deepcopy(found) == sympy.Tuple(*found).args


@pytest.mark.parametrize(
    "use",
    [
        lambda e: e,
        lambda e: {e: 1},
        lambda e: (e.func, str(e), sympy.srepr(e), sympy.latex(e), sympy.pretty(e), e.free_symbols),
        lambda e: e.subs({"n": 2, "d": 1}).doit(),
        lambda e: e.subs(sympy.Symbol("epsilon"), 0),
        lambda e: pickle.loads(pickle.dumps(e)),
        copy.deepcopy,
        sympy.expand,
        sympy.sympify,
    ],
)
def test_a_typeset_object_behaves_as_the_plain_one(svr, use):
    for found in (svr.dual.objective, svr.lagrangian, svr.stationarity["theta_0"]):
        plain = (
            found.func(*found.args, evaluate=False)
            if found.is_Relational
            else found.func(*found.args)
        )
        assert type(plain) is not type(found) and isinstance(found, type(plain))
        assert use(found) == use(plain) and use(plain) == use(found)


def test_arithmetic_with_a_typeset_expression(svr):
    found, plain = svr.dual.objective, sympy.Add(*svr.dual.objective.args)
    assert found - plain == 0 == sympy.expand(2 * found - plain - found)
    assert found**2 == plain**2 and found != plain + 1


def test_a_notebook_is_typeset_and_survives_export(svr, pdflatex, tmp_path):
    import nbformat
    from nbclient import execute
    from nbconvert import LatexExporter

    notebook = execute(nbformat.read(ROOT / "docs" / "notebook.ipynb", 4), cwd=ROOT, timeout=300)
    exported, _ = LatexExporter().from_notebook_node(notebook)
    shown = {}
    for cell in notebook.cells:
        [output] = cell.outputs
        assert {"text/latex", "text/markdown"} <= output.data.keys(), cell.source
        assert "{star}" not in output.data["text/latex"] + output.data["text/markdown"]
        assert output.data["text/latex"] in exported
        shown[cell.source.splitlines()[-1]] = output.data["text/latex"]
    assert shown["d"].count("$$") == svr.markdown().count("$$") > 20
    assert r"\text{verified}" in shown["s"] and r"\frac{1}{4}" in shown["s.certify()"]
    assert sum("FAILED" in tex for tex in shown.values()) == 1
    packages = r"\usepackage[margin=1in]{geometry}\usepackage{amsmath,amssymb,booktabs}\sloppy"
    source = [r"\documentclass[11pt]{article}", packages, BEGIN, *shown.values(), END]
    assert complaints(pdflatex, tmp_path, "\n\n".join(source)) == []


def test_a_loaded_certificate_is_shown_as_a_claim(tmp_path):
    X, y = [[0], [2]], [-1, 1]
    svmsym.solve("hard-margin", X, y).certify().save(tmp_path / "c.json")
    assert "NOT yet checked" in svmsym.Certificate.load(tmp_path / "c.json")._repr_markdown_()


def test_a_reports_words_stay_text():
    from svmsym.report import Row

    report = svmsym.Report(r"\input{a} $", (Row("a|b_c", False, note="<b>50%"),))
    assert r"\input" not in report._repr_latex_() and r"50\%" in report._repr_latex_()
    assert r"a\|b\_c" in report._repr_markdown_() and "<b>" not in report._repr_markdown_()
