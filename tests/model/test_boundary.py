"""A training row on the boundary of a single class is inside it."""

import numpy as np
import pytest

import svmsym
from svmsym import RBF, Polynomial, Precomputed
from svmsym.cli import main
from svmsym.model import fit, load

# Under a kernel, a trivial model's optimum of 0 may not be established.
pytestmark = pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")

PROBLEMS = [("svdd", {"C": 1}, 0), ("svdd", {"C": 0.1}, 10), ("one-class", {"nu": 0.05}, 10)]
KERNELS = [None, RBF(gamma=0.5), RBF(gamma=5), Polynomial(degree=2, coef0=1), Polynomial(coef0=0)]


def points(shift, rows=200):
    return np.random.default_rng(0).normal(size=(rows, 3)) + shift


def outliers(model, X, batch):
    parts = [model.predict(X[start : start + batch]) for start in range(0, len(X), batch)]
    return set(np.flatnonzero(np.concatenate(parts) == -1))


@pytest.mark.parametrize(("problem", "options", "most"), PROBLEMS)
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("shift", [0, 3])
def test_the_outliers_are_the_rows_with_slack(problem, options, most, kernel, shift, tmp_path):
    X = points(shift)
    model = fit(problem, X, kernel=kernel, **options)
    model.save(tmp_path / "model.json")
    expected = set(np.flatnonzero(model["xi"] > 1e-9))
    assert len(expected) <= most
    for each, batch in [(model.solution, 200), (model, 7), (load(tmp_path / "model.json"), 1)]:
        assert outliers(each, X, batch) == expected
    assert set(np.flatnonzero(model.decision_function(X) < 0)) == expected


@pytest.mark.parametrize(("problem", "options", "most"), PROBLEMS)
@pytest.mark.parametrize("kernel", [RBF(gamma=0.5), Polynomial(degree=2, coef0=1)], ids=repr)
def test_the_same_holds_where_the_solver_stops_at_its_target(problem, options, most, kernel):
    X = points(0, 600)
    solution = svmsym.solve(problem, X, kernel=kernel, method="working-set", **options)
    assert len(outliers(solution, X, 600)) <= most * (3 if "nu" in options else 1)


def test_a_trivial_model_of_a_kernel_matrix_has_no_outliers():
    K = points(0) @ points(0).T
    assert not outliers(svmsym.solve("one-class", K, kernel=Precomputed(), nu=0.05), K, 200)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e12, 0), (1, 1e4)])
def test_a_point_just_outside_is_an_outlier(scale, shift):
    ball = svmsym.solve("svdd", scale * np.array([[-1.0], [0.3], [1.0]]) + shift)
    assert ball.predict(scale * np.array([[1], [1 + 1e-9]]) + shift).tolist() == [1, -1]


def test_the_command_line_agrees(tmp_path, capsys):
    data, model = str(tmp_path / "data.csv"), str(tmp_path / "model.json")
    np.savetxt(data, points(3), delimiter=",")
    flags = ["--problem", "svdd", "--kernel", "rbf", "--scale", "standard", "--save", model]
    assert main(["solve", data, *flags]) == 0
    capsys.readouterr()
    assert main(["predict", model, data]) == 0
    assert capsys.readouterr().out.split() == ["1"] * 200
