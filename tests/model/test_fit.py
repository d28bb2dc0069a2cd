import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import preprocessing, svm
from sklearn.datasets import load_iris

import svmsym
from svmsym import DataError, NotSeparable
from svmsym.examples import TWENTY_POINTS
from svmsym.model import Model, Scaling, fit, load

IRIS = load_iris()
X, Y = IRIS.data[::2], IRIS.target_names[IRIS.target[::2]]
NEW = IRIS.data[1::2]


@pytest.mark.parametrize(
    ("kind", "theirs"),
    [("standard", preprocessing.StandardScaler()), ("range", preprocessing.MinMaxScaler((-1, 1)))],
)
def test_scaling_matches_scikit_learn(kind, theirs):
    expected = theirs.fit(X).transform(NEW)
    for storage in (np.array, sparse.csr_array):
        assert Scaling.fit(kind, storage(X)).apply(storage(NEW)) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["standard", "range"])
def test_a_constant_column_maps_to_zero_and_tiny_ones_keep_their_spread(kind):
    scaling = Scaling.fit(kind, [[0.1, 1e-200]] * 3 + [[0.1, 3e-200]] * 3)
    assert scaling.apply([[7, 3e-200]]).tolist() == [[0, pytest.approx(1)]]


def test_a_two_class_model_offers_what_its_solution_does():
    points, labels = TWENTY_POINTS
    model, solution = (
        fit("soft-margin", *TWENTY_POINTS, C=3),
        svmsym.solve("soft-margin", *TWENTY_POINTS, C=3),
    )
    assert list(model) == list(solution) and np.array_equal(model["theta"], solution["theta"])
    assert (model.objective, model.gap, model.margin) == (
        solution.objective,
        solution.gap,
        solution.margin,
    )
    assert np.array_equal(model.decision_function(points), solution.decision_function(points))
    assert model.verify().ok and model.verify(points, labels).ok
    assert not model.verify(points, labels, C=1).ok


def test_scaling_is_applied_to_new_rows_and_to_the_data_that_is_verified():
    points, labels = TWENTY_POINTS
    kernel, moved = svmsym.RBF(gamma=1), points * [1e6, 1e-3] + [0, 50]
    plain, other = (
        fit("soft-margin", p, labels, scale="range", kernel=kernel) for p in (points, moved)
    )
    assert other.decision_function(moved) == pytest.approx(plain.decision_function(points))
    assert other.verify(moved, labels).ok and not other.verify(points, labels).ok


def test_every_set_of_points_in_the_space_of_x_is_scaled():
    above, below = X[:8], X[-8:]
    model = fit("tests/problems/ranking.svm", above, z=below, scale="standard")
    apply = model.scaling.apply
    expected = svmsym.solve("tests/problems/ranking.svm", apply(above), z=apply(below))
    assert model["theta"] == pytest.approx(expected["theta"])


def test_one_against_one_with_weights_matches_libsvm():
    weights = np.random.default_rng(0).uniform(0.2, 3, len(Y))
    model = fit("weighted", X, Y, s=weights, kernel=svmsym.RBF(gamma=0.3))
    theirs = svm.SVC(gamma=0.3, tol=1e-9, decision_function_shape="ovo").fit(X, Y, weights)
    assert model.pairs == [
        ("setosa", "versicolor"),
        ("setosa", "virginica"),
        ("versicolor", "virginica"),
    ]
    assert model.decision_function(NEW) == pytest.approx(-theirs.decision_function(NEW), abs=1e-4)
    assert np.array_equal(model.predict(NEW), theirs.predict(NEW))
    assert np.array_equal(model.support, np.sort(theirs.support_))
    assert model.verified and model.verify(X, Y, s=weights).ok
    assert not model.verify(X, Y, s=weights[::-1]).ok
    assert "theta_0" not in model
    with pytest.raises(DataError, match="3 solutions"):
        model["theta_0"]


def test_one_against_one_cuts_a_precomputed_matrix_both_ways():
    kernel = svmsym.RBF(gamma=0.3)
    model = fit("soft-margin", kernel.between(X, X), Y, kernel=svmsym.Precomputed())
    expected = fit("soft-margin", X, Y, kernel=kernel).decision_function(NEW)
    assert model.decision_function(kernel.between(NEW, X)) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(DataError, match="needs 75 values"):
        model.predict(NEW)


def test_a_problem_with_classes_of_its_own_is_solved_once():
    model = fit("crammer-singer", X, Y, scale="standard")
    assert model.pairs == [] and model["theta"].shape == (3, 4)
    assert np.mean(model.predict(X) == Y) > 0.8


def test_errors_in_a_pair_name_the_rows_of_the_whole_data():
    with pytest.raises(NotSeparable, match=r"a against c.* of row 4 and of rows 0, 5"):
        fit("hard-margin", [0, 10, 11, 12, 1, 2], list("abbbca"))
    with pytest.raises(DataError, match="s, row 70, is -1"):
        fit("weighted", X, Y, s=np.where(np.arange(75) == 70, -1, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scale": "unit"}, "'standard' or 'range'"),
        ({"scale": "range", "kernel": svmsym.Precomputed()}, "cannot be scaled"),
        ({"y": X[:, 0] + X[:, 1] / 7}, "--problem epsilon-svr"),
        ({"y": Y[:-1]}, "74 rows"),
        ({"y": None}, "needs y"),
        ({"c": 1}, "no data or parameter c"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(DataError, match=message):
        fit("soft-margin", **{"X": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("problem", "data", "options"),
    [
        ("soft-margin", (X, Y), {"scale": "range", "kernel": svmsym.RBF(gamma=2)}),
        ("soft-margin", (sparse.csr_array(X), Y), {"kernel": svmsym.Polynomial(degree=2)}),
        ("hinge", (X, Y == "setosa"), {"scale": "standard", "lambda_": 0.1}),
        ("epsilon-svr", (X, X[:, 0] ** 2), {"kernel": svmsym.CustomKernel("exp(-norm(x - z))")}),
        ("svdd", (X,), {"kernel": svmsym.RBF(gamma=1), "scale": "range"}),
        ("l1-svm", (X, Y), {"scale": "range"}),
    ],
)
def test_a_saved_or_pickled_model_predicts_identically(problem, data, options, tmp_path):
    model = fit(problem, *data, **options)
    model.save(tmp_path / "model.json")
    for again in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert isinstance(again, Model) and again.objective == model.objective
        assert np.array_equal(again.decision_function(NEW), model.decision_function(NEW))
        assert np.array_equal(again.predict(NEW), model.predict(NEW))
        assert again.verify(*data).ok
