import numpy as np
import pytest
from sklearn import svm
from sklearn.datasets import load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmsym
from svmsym import DataError, NoSolution
from svmsym.examples import TWENTY_POINTS
from svmsym.model import cross_validate
from svmsym.model.selection import assign_folds

X, Y = (part[::3] for part in load_wine(return_X_y=True))


def test_folds_are_seeded_and_keep_the_proportions_of_the_classes():
    labels = np.repeat(["a", "b", "c"], [50, 10, 5])
    folds = assign_folds(labels, 5, 0, stratified=True)
    for label, share in (("a", 10), ("b", 2), ("c", 1)):
        assert np.bincount(folds[labels == label]).tolist() == [share] * 5
    assert np.array_equal(folds, assign_folds(labels, 5, 0, stratified=True))
    assert not np.array_equal(folds, assign_folds(labels, 5, 1, stratified=True))


def test_accuracies_match_a_scikit_learn_pipeline_on_the_same_folds():
    grid = {"C": [0.1, 10], "gamma": [0.02, 1]}
    search = cross_validate(
        "soft-margin", X, Y, grid, folds=3, scale="standard", kernel=svmsym.RBF()
    )
    split = PredefinedSplit(assign_folds(Y, 3, 0, stratified=True))
    for trial in search.trials:
        theirs = make_pipeline(StandardScaler(), svm.SVC(tol=1e-9, **trial.parameters))
        assert trial.score == np.mean(cross_val_predict(theirs, X, Y, cv=split) == Y)
    assert search.best.parameters == {"C": 10, "gamma": 0.02}
    assert search.model.parameters == {"C": 10} and search.model.kernel == svmsym.RBF(gamma=0.02)


def test_regression_errors_show_that_scaling_is_fitted_inside_each_fold():
    points, target = X[:, 1:5], X[:, 0]
    search = cross_validate(
        "epsilon-svr", points, target, {"C": [1e-3, 0.1]}, folds=3, scale="standard"
    )
    split = PredefinedSplit(assign_folds(target, 3, 0, stratified=False))
    theirs = svm.SVR(kernel="linear", C=0.1, tol=1e-9)
    inside = cross_val_predict(make_pipeline(StandardScaler(), theirs), points, target, cv=split)
    leaked = cross_val_predict(theirs, StandardScaler().fit_transform(points), target, cv=split)
    assert search.best is search.trials[1]
    assert search.best.score == pytest.approx(np.mean((inside - target) ** 2), rel=1e-5)
    assert search.best.score != pytest.approx(np.mean((leaked - target) ** 2), rel=1e-4)


def test_a_precomputed_matrix_scores_as_its_kernel_does():
    points, labels = TWENTY_POINTS
    kernel = svmsym.RBF(gamma=0.5)
    scores = [
        [
            t.score
            for t in cross_validate("hinge", data, labels, {"lambda": [1, 0.01]}, kernel=k).trials
        ]
        for data, k in ((points, kernel), (kernel.between(points, points), svmsym.Precomputed()))
    ]
    assert scores[0] == scores[1]


def test_a_point_with_no_solution_is_passed_over():
    labels = np.arange(20) < 6
    search = cross_validate("nu-svc", TWENTY_POINTS[0], labels, {"nu": [0.9, 0.5]}, folds=2)
    assert search.trials[0].score is None and "limit" in search.trials[0].note
    assert search.best.parameters == {"nu": 0.5}
    with pytest.raises(NoSolution, match="no point of the grid"):
        cross_validate("hard-margin", *TWENTY_POINTS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 to 20"),
        ({"grid": {"C": range(1, 20_000)}}, "limit is 10,000"),
        ({"seed": -1}, "seed"),
        ({"grid": {"gamma": [1]}}, "neither the problem nor the kernel"),
        ({"grid": {"C": 1}}, "list of values"),
        ({"grid": {"C": [1, -1]}}, "must be positive"),
        ({"y": np.arange(20) == 0}, "at least two rows each"),
        ({"problem": "one-class", "y": None}, "labels y"),
    ],
)
def test_bad_searches_are_refused(options, message):
    given = {"problem": "soft-margin", "X": TWENTY_POINTS[0], "y": TWENTY_POINTS[1]}
    with pytest.raises(DataError, match=message):
        cross_validate(**given | options)
