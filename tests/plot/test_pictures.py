"""What the pictures show, read back from their artists."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym import plot
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR

matplotlib = pytest.importorskip("matplotlib")
from matplotlib.figure import Figure  # noqa: E402

X, y = TWENTY_POINTS
RBF = svmsym.RBF(gamma=0.5)
LINE = np.linspace(0, 6, 25)
WAVE = np.sin(LINE) + 0.3 * np.cos(7 * LINE)
THREE = np.where(X[:, 0] > 0.6, "c", np.where(y > 0, "a", "b"))


def drawn(ax, label):
    """The points of the one artist with this label."""
    [artist] = [a for a in (*ax.lines, *ax.collections) if a.get_label() == label]
    points = np.array(artist.get_xydata() if artist in ax.lines else artist.get_offsets(), float)
    return points[~np.isnan(points).any(axis=1)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("problem", ["soft-margin", "hinge", "l1-svm", "squared-hinge", "nu-svc"])
def test_a_linear_boundary_its_margins_and_its_slacks(problem):
    s = svmsym.solve(problem, X, y)
    ax, f, level = plot.boundary(s), s.decision_function, s.get("rho", 1)
    assert f(drawn(ax, "boundary")) == pytest.approx(0, abs=1e-9)
    assert set(np.round(f(drawn(ax, "margin")) / level, 6)) == {-1, 1}
    assert np.array_equal(drawn(ax, "support vector"), X[s.support])
    assert np.array_equal(drawn(ax, "y = −1"), X[y < 0])
    starts, ends = drawn(ax, "slack").reshape(-1, 2, 2).transpose(1, 0, 2)
    slacks = np.maximum(0, level - y * f(X))
    lengths = np.linalg.norm(ends - starts, axis=1) * np.linalg.norm(s["theta"])
    assert np.sort(lengths) == pytest.approx(np.sort(slacks[slacks > 1e-6]))
    assert np.abs(f(ends)) == pytest.approx(level)


def test_a_kernels_curves_are_its_level_sets():
    s = svmsym.solve("soft-margin", sparse.csr_array(X), y, C=3, kernel=RBF)
    ax = plot.boundary(s)
    assert s.decision_function(drawn(ax, "boundary")) == pytest.approx(0, abs=1e-3)
    for points in (drawn(ax, "margin"), drawn(ax, "slack")[1::2]):
        assert np.abs(s.decision_function(points)) == pytest.approx(1, abs=1e-3)
    assert sorted(float(text.get_text()) for text in ax.texts) == sorted(
        s["xi"][s["xi"] > 1e-6].round(2)
    )


def test_the_structure_is_read_and_not_the_names():
    text = svmsym.catalogue()["soft-margin"].text.replace(">= 1 -", ">= 2 -")
    text = text.replace("alpha", "beta").replace("xi", "e").replace("+ C *", "+ 3 * C *")
    s = svmsym.solve(svmsym.Problem.parse(text), X, y)
    assert np.abs(s.decision_function(drawn(plot.boundary(s), "margin"))) == pytest.approx(2)
    ax = plot.slackness(s)
    assert ax.get_ylabel() == "βᵢ" and drawn(ax, "margin")[0, 0] == 2 and "3C = 3" in legend(ax)


def test_a_ball_is_round_and_its_outliers_have_slack():
    s = svmsym.solve("svdd", X, C=0.2)
    ax = plot.boundary(s)
    radii = np.linalg.norm(drawn(ax, "boundary") - s["c"], axis=1)
    assert radii == pytest.approx(s["r"] ** 0.5, rel=1e-3) and "margin" not in legend(ax)
    assert np.array_equal(drawn(ax, "slack")[::2], X[s["xi"] > 1e-6])


def test_several_classes_meet_where_their_scores_tie():
    s = svmsym.solve("crammer-singer", X, THREE)
    ax = plot.boundary(s)
    for label, lead in (("boundary", 0), ("margin", 1)):
        scores = np.sort(s.decision_function(drawn(ax, label)))
        assert scores[:, -1] - scores[:, -2] == pytest.approx(lead, abs=0.02)
    points = np.concatenate([drawn(plot.slackness(s), f"y = {name}") for name in "abc"])
    assert len(points) == 40 and points[points[:, 1] > 0, 0].max() == pytest.approx(1)


@pytest.mark.parametrize("problem", ["epsilon-svr", "nu-svr"])
def test_a_regression_has_its_tube_and_its_residuals(problem):
    s = svmsym.solve(problem, LINE, WAVE, kernel=RBF)
    width, ax = {**s.parameters, **s}["epsilon"], plot.boundary(s)
    for points in (drawn(ax, "tube"), drawn(ax, "slack")[1::2]):
        assert np.abs(points[:, 1] - s.decision_function(points[:, 0])) == pytest.approx(width)
    expected = np.c_[WAVE - s.predict(LINE), s["alpha"] - s["alpha_star"]]
    assert drawn(plot.slackness(s), "sample") == pytest.approx(expected)


def test_multipliers_stand_against_scores_in_any_dimension():
    wide = np.c_[X, X**2]
    s = svmsym.solve("soft-margin", wide, y, C=0.5)
    ax, expected = plot.slackness(s), np.c_[y * s.decision_function(wide), s["alpha"]]
    assert np.r_[drawn(ax, "y = 1"), drawn(ax, "y = −1")] == pytest.approx(expected)
    assert drawn(ax, "C = 0.5")[0, 1] == 0.5


def test_a_problem_without_samples_shows_the_room_in_each_constraint():
    text = "variable u\nminimize u^2\nsubject to\n a: u >= 1\n b: u <= 3"
    ax = plot.slackness(svmsym.solve(svmsym.Problem.parse(text)))
    assert np.r_[drawn(ax, "a"), drawn(ax, "b")] == pytest.approx(np.array([[0, 2], [2, 0]]))


def test_a_constant_function_gets_no_boundary():
    labels = legend(plot.boundary(svmsym.solve("soft-margin", *XOR)))
    assert "f is constant" in labels and "boundary" not in labels


def test_the_two_losses():
    ax = plot.losses()
    score, loss = drawn(ax, "hinge loss").T
    assert np.array_equal(loss, np.maximum(0, 1 - score)) and 1 in score
    assert drawn(ax, "0-1 loss").tolist() == [[-2, 1], [0, 1], [0, 0], [3, 0]]


def test_the_margin_leaves_the_inverse_norm_at_the_marked_threshold():
    ax = plot.margin_path(*EIGHTEEN_POINTS)
    (weights, margin), inverse = drawn(ax, "the data's margin").T, drawn(ax, "1/‖θ‖")[:, 1]
    limit = drawn(ax, "λ* = 0.4025")[0, 0]
    assert np.array_equal(np.isclose(margin, inverse, rtol=1e-8), weights <= limit)
    assert "no λ*" in plot.margin_path(X, y, [0.1, 1]).get_title()
    flat = plot.margin_path(*XOR, [0.1, 1])
    assert "θ = 0" in flat.get_title() and flat.figure._repr_png_()


def test_users_text_is_never_read_as_maths(tmp_path):
    text = svmsym.catalogue()["soft-margin"].text.replace("Soft-margin", r"$\oops{$")
    s = svmsym.solve(svmsym.Problem.parse(text), X, np.where(y > 0, r"$\bad$", "_x\0" + "w" * 99))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot.save_plot(s, tmp_path / "a.svg", ["$1 or $2^", "<b>&"])
    svg = (tmp_path / "a.svg").read_text("utf-8")
    for shown in (r"$\oops{$", r"y = $\bad$", "y = _x\ufffdww", "$1 or $2^", "&lt;b&gt;&amp;"):
        assert shown in svg


def test_an_unverified_solution_says_so():
    s = svmsym.solve("soft-margin", X, y)
    assert "NOT" not in plot.boundary(s).get_title()
    s._summary = replace(s._summary, verified=False)
    assert "NOT verified" in plot.boundary(s).get_title()


def test_the_given_axes_are_used_and_no_setting_changes():
    before, s = dict(matplotlib.rcParams.copy().items()), svmsym.solve("soft-margin", X, y)
    a, b, c, d = Figure().subplots(1, 4)
    assert plot.boundary(s, ax=a) is a and plot.slackness(s, ax=b) is b and plot.losses(ax=c) is c
    assert plot.margin_path(X, y, [1], ax=d) is d
    assert plot.losses().figure._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams.copy().items()) == before


def test_matplotlib_is_loaded_late_and_pyplot_never():
    code = (
        "import sys, svmsym.plot; assert 'matplotlib' not in sys.modules;"
        "svmsym.plot.losses().figure._repr_png_(); assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=80).returncode == 0


@pytest.mark.parametrize(
    ("name", "start", "points", "options"),
    [
        ("a.PNG", b"\x89PNG", X[:, 0], {}),
        ("a.pdf", b"%PDF", np.c_[X[:, 0], np.full(20, 7.0)], {}),
        ("a.svg", b"<?xml", X @ X.T, {"kernel": svmsym.Precomputed()}),
    ],
)
def test_each_format_is_saved(tmp_path, name, start, points, options):
    plot.save_plot(svmsym.solve("soft-margin", points, y, **options), tmp_path / name)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_a_refusal_names_its_cause_and_keeps_the_old_file(tmp_path, monkeypatch):
    s, path = svmsym.solve("soft-margin", X, y), tmp_path / "a.png"
    path.write_text("old")
    s.save(tmp_path / "model.json")
    for call, message in [
        (lambda: plot.save_plot(s, tmp_path / "a.bmp"), r"\.png, \.svg or \.pdf"),
        (lambda: plot.save_plot(s, tmp_path / "no" / "a.png"), "does not exist"),
        (lambda: plot.save_plot(s, path, ["one"]), "feature_names has 1"),
        (lambda: plot.save_plot(svmsym.load(tmp_path / "model.json"), path), "solve it again"),
        (lambda: plot.save_plot({"theta": 1}, path), "expected a Solution"),
        (lambda: plot.boundary(svmsym.solve("hinge", np.c_[X, X], y)), "4 features.*slackness"),
        (lambda: plot.boundary(s, ax=Figure()), "one matplotlib Axes"),
        (lambda: plot.margin_path(X, y, [0, 1]), "must be positive"),
    ]:
        with pytest.raises(svmsym.DataError, match=message):
            call()
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(svmsym.SvmsymError, match="plot extra"):
        plot.save_plot(s, path)
    assert path.read_text() == "old"
