"""What an exercise works out and prints, and what it refuses."""

import pickle
import re
import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR

X, y = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]
STYLE = {"inner": "transpose", "samples": "superscript", "vectors": "arrow"}


def words(text):
    return " ".join(text.replace("│", "").split())


def test_each_part_of_the_working():
    e = svmsym.exercise("hard-margin", X, y)
    assert dict(e) == {"theta": [1, -1], "theta_0": -1, "alpha": [F(1, 2), F(1, 2), 1, 0]}
    assert e["margin"] == 1 / sympy.sqrt(2) and e["objective"] == 1
    text = words(e.text())
    for part in (
        "x₁ 0 0 0 0 x₂ 0 8 4 6 x₃ 0 4 4 6 x₄ 0 6 6 9",
        "α₁ + α₂ + α₃ + α₄ − 4α₂² + 4α₂α₃ + 6α₂α₄ − 2α₃² − 6α₃α₄ − (9/2)α₄²",
        "−α₁ − α₂ + α₃ + α₄ = 0",
        "θ = Σᵢ αᵢyᵢxᵢ = −(1/2)x₁ − (1/2)x₂ + x₃ = (1, −1)",
        "y₁(⟨θ, x₁⟩ + θ₀) = 1 holds. It gives θ₀ = −1",
        "f(x) = z₁ − z₂ − 1",
        "1/‖θ‖ = √2/2 ≈ 0.70711",
        "3 1 1 1 yes 4 2 1 0 no",
    ):
        assert part in text
    assert pickle.loads(pickle.dumps(e)).text() == e.text()


def test_the_question_gives_nothing_away():
    e = svmsym.exercise("hard-margin", *EIGHTEEN_POINTS, figures=False)
    for show in (e.latex, e.beamer, e.markdown, e.text):
        assert "1681" in show() and "4.5" in show(answer=False)
        assert not re.search("1681|41", show(answer=False))
    hidden = svmsym.exercise("hard-margin", X, y, answer=False)
    assert "Gram matrix holds" not in hidden._repr_markdown_() + hidden._repr_latex_()
    assert "data:image/png" in hidden._repr_markdown_()
    assert not hidden.plot(answer=False).lines
    assert "The question" not in e.text(sections=["dual"])


def test_a_large_dual_is_its_matrix():
    points, labels = EIGHTEEN_POINTS
    text = svmsym.exercise("hard-margin", points[5:14], labels[5:14]).text(sections=["dual"])
    rows = [line.split()[1:] for line in text.splitlines() if re.match(r" +α. +−?\d", line)]
    parts = [np.array(rows[k : k + 9]) for k in range(0, len(rows), 9)]
    shown = np.char.replace(np.hstack(parts).astype(str), "−", "-").astype(float)
    signed = points[5:14] * labels[5:14, None]
    assert "− ½⟨u, Qu⟩" in text and np.array_equal(shown, signed @ signed.T)


def test_decimals_are_what_was_typed():
    e = svmsym.exercise("soft-margin", [[0.1], ["2/5"]], ["no", "yes"], C=0.3)
    assert e["alpha"] == [F(3, 10)] * 2 and e["theta"] == [F(9, 100)]
    assert "−1 for no and 1 for yes" in words(e.text())


@pytest.mark.parametrize(
    ("kernel", "alpha"),
    [
        (svmsym.Polynomial(degree=2), F(1, 8)),
        (svmsym.Polynomial(degree=2, gamma=1 / 3, coef0=0.1), F(9, 8)),
        (svmsym.CustomKernel("1 / (1 + norm(x - z)^2)"), F(45, 32)),
        (svmsym.CustomKernel(lambda a, b: (a @ b.T) ** 2), F(1, 8)),
        (svmsym.Polynomial(degree=2).feature_map(2), F(1, 8)),
        (svmsym.FeatureMap(["x1", "x2", "x1*x2/3"]), F(9, 4)),
    ],
)
def test_kernels_with_rational_values(kernel, alpha):
    e = svmsym.exercise("hard-margin", *XOR, kernel=kernel)
    assert e.mark({"alpha": [alpha] * 4}).ok and e["theta_0"] == 0
    shown = re.findall(r"it is f\(x\) = (.*?) The", words(e.text()))
    assert shown == ([] if isinstance(kernel, svmsym.CustomKernel) else ["z₁z₂"])


def test_a_feature_map_gives_theta_and_a_matrix_is_the_question():
    e = svmsym.exercise(
        "hard-margin", [-1, 0, 1], [1, -1, 1], kernel=svmsym.FeatureMap(["x1", "x1^2"])
    )
    assert e["theta"] == [0, 2] and not e.mark({"theta": [0, 1]}).ok
    e = svmsym.exercise("hard-margin", *XOR, kernel=svmsym.FeatureMap(["sqrt(2)*x1*x2", "x1"]))
    assert "= (√2/2, 0)" in e.text()
    e = svmsym.exercise("hard-margin", [[2, 1], [1, 3]], [1, -1], kernel=svmsym.Precomputed())
    assert e["alpha"] == [F(2, 3)] * 2 and "x₁ 2 1 x₂ 1 3" in words(e.text(answer=False))


OWN = """
index t in 1..n
index s in 2..n
data y[t]
variable level[t]
maximize -sum(t, (y[t] - level[t])^2)
subject to
  rise[s]: level[s] >= level[s-1]
"""


@pytest.mark.parametrize(
    ("problem", "given"),
    [
        ("hinge", {"X": X, "y": y, "lambda_": 1}),
        ("l1-svm", {"X": X, "y": y}),
        ("nu-svc", {"X": X, "y": y}),
        ("svdd", {"X": X}),
        ("epsilon-svr", {"X": [0, 1, 3], "y": [0, 2, 1]}),
        ("crammer-singer", {"X": X, "y": list("abcc")}),
        (svmsym.Problem.parse(OWN), {"y": [1, 3, 2]}),
    ],
    ids=lambda value: str(value)[:10].strip(),
)
def test_other_problems_by_their_structure(problem, given):
    e, solution = svmsym.exercise(problem, **given), svmsym.solve(problem, **given)
    assert float(e["objective"]) == pytest.approx(solution.objective)
    assert f"= {e['objective']}".replace("-", "−") in words(e.text()).rsplit("optimal value")[-1]
    assert e.mark(dict(e)).ok
    for name in e:
        assert np.shape(e[name]) == np.shape(solution[name]) and e.mark({name: e[name]}).ok
        assert not e.mark({name: np.array(e[name]) - 50}).ok


@pytest.mark.parametrize(
    ("problem", "given", "message"),
    [
        ("logistic", {}, "exact fractions, but a curved function"),
        ("soft-margin", {"kernel": svmsym.RBF(gamma=1)}, r"rows 0 and 1 is exp\(-8\)"),
        ("soft-margin", {"kernel": svmsym.CustomKernel(lambda a, b: a @ b.T * 0.5)}, "rational"),
        ("soft-margin", {"C": sympy.sqrt(2)}, "worked in fractions"),
        ("soft-margin", {"X": np.arange(60), "y": np.arange(60) % 2}, "n = 60"),
        ("soft-margin", {"X": np.ones((10**5, 2))}, "50 rows at most"),
        ("soft-margin", {"tolerance": 0.1}, "no data or parameter tolerance"),
        ("soft-margin", {"rename": {"theta": "alpha"}}, "one letter"),
    ],
)
def test_a_refusal_says_why(problem, given, message):
    with pytest.raises(svmsym.DataError, match=message):
        svmsym.exercise(problem, **{"X": X, "y": y} | given)


def test_the_figure_is_of_the_optimum_that_is_printed(monkeypatch):
    e = svmsym.exercise("soft-margin", [[0, 0], [0, 1], [1, 0], [1, 1]], y, C=10)
    [rings] = (own for own in e.plot().collections if own.get_label() == "support vector")
    assert len(rings.get_offsets()) == np.count_nonzero(e["alpha"]) == 4
    assert r"$\vec{x}^{(4)}$" in [text.get_text() for text in e.plot(**STYLE).texts]
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "matplotlib is not installed" in e.markdown()


def test_it_compiles_with_its_figures_and_without(tmp_path, pdflatex):
    points, labels = TWENTY_POINTS
    kernel = svmsym.Polynomial(degree=2)
    e = svmsym.exercise("soft-margin", points[5:15], labels[5:15], kernel=kernel, **STYLE)
    (tmp_path / "slides.tex").write_text(e.beamer(sections=["question", "dual", "kkt"]))
    for name in ("slides", "sheet"):
        if name == "sheet":
            e.save(tmp_path / "sheet.tex")
        command = [pdflatex, "-interaction=nonstopmode", name]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
        assert run.returncode == 0 and "Overfull" not in run.stdout
        assert (".png" in run.stdout) == (name == "sheet")
