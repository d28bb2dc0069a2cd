"""Lines of the user's own, the labels on any picture, and pictures for LaTeX."""

import itertools
import subprocess

import numpy as np
import pytest
import sympy

import svmsym
from svmsym import margins, plot
from svmsym.examples import EIGHTEEN_POINTS

pytest.importorskip("matplotlib")

X, y = np.array([(-5, 7), (2, 5), (-2, -3), (4, -4)]), np.array([1, -1, -1, -1])


def arrows(ax):
    return np.array([patch._posA_posB for patch in ax.patches])


def notes(ax):
    return [(text.xy, text.get_text()) for text in ax.texts]


def test_each_margin_is_an_arrow_from_each_line():
    chosen = [([-1, 1], -1), ((0, sympy.Rational(1, 2)), -3)]
    ax = plot.lines(X, y, chosen)
    for (theta, offset), own in zip(chosen, arrows(ax).reshape(2, 4, 2, 2), strict=True):
        theta, (feet, tips) = np.array(theta, float), own.transpose(1, 0, 2)
        assert feet @ theta + offset == pytest.approx(0) and {*map(tuple, tips)} == {*map(tuple, X)}
        expected = np.sort(margins.point_margin(X, y, theta, offset))
        assert np.linalg.norm(tips - feet, axis=1) == pytest.approx(np.abs(expected))
    assert ((2, 5), "−1.41") in notes(ax) and ax.get_aspect() == 1
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend[2:] == ["−x₁ + x₂ − 1 = 0, margin −1.41", "0.5x₂ − 3 = 0, margin 1"]
    assert len(arrows(plot.lines(X, y, chosen[0]))) == 4


def test_hinge_losses_at_a_reference_margin():
    ax = plot.hinge_losses(X, y, [-1, 1], -1, 2 * sympy.sqrt(2))
    assert dict(notes(ax)) == {(-5, 7): "0", (2, 5): "1.5", (-2, -3): "0.5", (4, -4): "0"}
    assert arrows(ax)[:, 1] @ [-1, 1] - 1 == pytest.approx([-4, -4])
    assert dict(notes(plot.hinge_losses(X, y, [-1, 1], -1)))[2, 5] == "3"
    assert dict(notes(plot.losses([-1, 1, 5], 2))) == {
        (-1, 1.5): "1.5",
        (1, 0.5): "0.5",
        (5, 0): "0",
    }


@pytest.mark.parametrize("inches", [(5.4, 4.6), (3.5, 3.5)])
def test_labels_do_not_overprint_however_the_figure_is_resized(inches):
    points = np.r_[EIGHTEEN_POINTS[0][:12], np.random.default_rng(0).normal(3, 0.1, (10, 2))]
    ax = plot.lines(points, np.arange(22) % 2, ([1, 2], 0))
    ax.figure.set_size_inches(inches)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
    assert len(boxes) == 22 and all(ax.bbox.contains(*box.min) for box in boxes)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_coincident_points_show_their_count_and_both_classes():
    points, labels = [[0, 0], [0, 0], [0, 0], [2, 2], [2, 2], [3, 0]], [-1, -1, -1, -1, 1, 1]
    ax = plot.boundary(svmsym.solve("soft-margin", points, labels))
    assert [own for own in notes(ax) if "×" in own[1]] == [((0, 0), "×3"), ((2, 2), "×2")]
    under, over = ax.collections[:2]
    assert under.get_sizes()[3] > 2 * over.get_sizes()[0]


def test_labels_take_the_style():
    style = {"samples": "superscript", "vectors": "bold", "rename": {"x": "u", "alpha": "a"}}
    ax = plot.slackness(svmsym.solve("soft-margin", X, y), **style)
    assert ax.get_xlabel().replace(" ", "") == r"$y^{(i)}\,f(\boldsymbol{u}^{(i)})$"
    assert ax.get_ylabel() == "aᵢ"
    assert ax.figure._repr_png_() and plot.lines(X, y, ([1, 0], 0), **style).get_xlabel() == "u₁"


def test_a_pgf_file_compiles_with_no_other_package_and_words_stay_words(tmp_path, pdflatex):
    names = [r"\input{secret} $ 5% a_b", "é ^ #"]
    ax = plot.hinge_losses(X, y, [-1, 1], feature_names=names, vectors="bold")
    plot.save_plot(ax, tmp_path / "a.pgf")
    assert ax.get_xlabel() == names[0] and r"\input{secret}" not in (tmp_path / "a.pgf").read_text()
    solution = svmsym.solve("soft-margin", X, y)
    plot.slackness(solution, vectors="bold").figure.savefig(tmp_path / "b.pgf")
    body = r"\begin{document}\input{a.pgf}\input{b.pgf}\end{document}"
    (tmp_path / "notes.tex").write_text(r"\documentclass{article}\usepackage{pgf}" + body)
    command = [pdflatex, "-interaction=nonstopmode", "notes"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=100).returncode == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.lines(X, y, [1, 2, 3]), "must be a pair"),
        (lambda: plot.lines(X, y, [1, 2]), "theta has 1"),
        (lambda: plot.lines(X, y, ([0, 0], 1)), "theta is 0"),
        (lambda: plot.lines(X, y[:3], ([1, 0], 1)), "y has 3"),
        (lambda: plot.lines(X[:, :1], y, ([1], 1)), "in the plane"),
        (lambda: plot.hinge_losses(X, y, [1, 0], 0, -1), "must be positive"),
        (lambda: plot.losses(iner="dot"), "no option 'iner'"),
        (lambda: plot.save_plot(plot.losses(), "a.png", inner="dot"), "drawn already"),
    ],
)
def test_a_refusal_says_why(call, message):
    with pytest.raises(svmsym.DataError, match=message):
        call()
