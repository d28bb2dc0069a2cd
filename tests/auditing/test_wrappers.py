"""Models inside scikit-learn's meta-estimators."""

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from svmsym import DataError, audit
from tests.auditing.samples import SETTINGS, blobs, causes

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = blobs(3)
WORDS, S = np.array(["b", "a", "c"])[y], np.linspace(0.3, 3, len(y))
SHUFFLED = KFold(2, shuffle=True, random_state=1)
WRAPPERS = {
    "search": lambda model: GridSearchCV(model, {"C": [0.1, 3]}, cv=2),
    "rest": OneVsRestClassifier,
    "folds": lambda model: CalibratedClassifierCV(model, cv=SHUFFLED),
    "single": lambda model: CalibratedClassifierCV(model, cv=2, ensemble=False),
}


@pytest.mark.parametrize(("weighted", "intercept"), SETTINGS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(("max_iter", "found"), [(1000, []), (1, ["stopped early"])])
def test_the_model_inside_decides(wrapper, weighted, intercept, max_iter, found):
    s = S if weighted else None
    inner = LogisticRegression(tol=1e-9, max_iter=max_iter, fit_intercept=intercept)
    with sklearn.config_context(enable_metadata_routing=wrapper == "rest"):
        inner = inner.set_fit_request(sample_weight=True) if wrapper == "rest" else inner
        model = WRAPPERS[wrapper](inner).fit(X, WORDS, sample_weight=s)
    report = audit(model, X, WORDS, sample_weight=s)
    assert (report.ok, causes(report)) == (not found, found)


def test_wrappers_nest_and_one_bad_part_fails_the_whole():
    inner = make_pipeline(StandardScaler(), OneVsRestClassifier(SVC(tol=1e-7)))
    model = CalibratedClassifierCV(inner, cv=2).fit(X, y)
    assert audit(model, X, y).ok
    model.calibrated_classifiers_[1].estimator[-1].estimators_[2].C = 0.1
    report = audit(model, X, y)
    assert [row.name for row in report.failures] == ["fold 1"]
    assert [row.name for row in report.parts[1].failures] == ["2 against the rest"]


@pytest.mark.filterwarnings("ignore:Label")
def test_several_labels_a_row():
    labels = np.column_stack([y == 0, y > 0, y > 5]).astype(int)
    model = OneVsRestClassifier(LinearSVC(tol=1e-8)).fit(X, labels)
    report = audit(model, X, labels)
    assert report.ok and len(report.parts) == 2 and "Label 2" in report.notes[-1]
    assert not audit(model, X, labels[:, [1, 0, 2]]).ok


@pytest.mark.filterwarnings("ignore:Since Pipeline")
def test_weights_that_never_reach_a_calibrated_pipeline():
    model = CalibratedClassifierCV(make_pipeline(LogisticRegression(tol=1e-9)), cv=2)
    report = audit(model.fit(X, y, sample_weight=S), X, y, sample_weight=S)
    assert report.ok and "only the calibration" in report.assumed[0]
    report = audit(model.fit(X, y, logisticregression__sample_weight=S), X, y, sample_weight=S)
    assert report.ok and not report.assumed


def test_rows_that_cannot_be_reconstructed_are_refused():
    inner = LinearSVC()
    for words, model in [
        ("shuffles", CalibratedClassifierCV(inner, cv=KFold(2, shuffle=True))),
        ("shuffles", CalibratedClassifierCV(inner, cv=ShuffleSplit(2, test_size=0.4))),
        ("same splits", CalibratedClassifierCV(inner, cv=SHUFFLED.split(X))),
        ("fitted before", CalibratedClassifierCV(FrozenEstimator(LinearSVC().fit(X, y)))),
        ("refit=False", GridSearchCV(inner, {"C": [1]}, cv=2, refit=False)),
    ]:
        with pytest.raises(DataError, match=words):
            audit(model.fit(X, y), X, y)
    for wrapper in WRAPPERS.values():
        with pytest.raises(DataError, match="not fitted"):
            audit(wrapper(inner), X, y)
