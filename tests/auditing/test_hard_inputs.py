import json

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from svmsym import audit
from svmsym.auditing import read_libsvm_model
from tests.auditing.samples import causes


def test_a_large_offset_fails_by_the_float32_cache_and_centring_cures_it():
    X, y = np.array([[4096.0], [4097.0]]), [-1, 1]
    report = audit(SVC(kernel="linear", C=10).fit(X, y), X, y)
    assert not report.ok
    assert causes(report)[0] == "float32 cache"
    assert "centre" in report.causes[0].cure
    assert (report.objective, report.optimum, report.gap) == pytest.approx((60, 2, 90 / 60))
    assert report.differing == 1
    centred = make_pipeline(StandardScaler(with_std=False), SVC(kernel="linear", C=10))
    assert audit(centred.fit(X, y), X, y).ok


def test_linear_svc_is_optimal_for_a_problem_that_is_not_the_standard_one():
    X, y = [[10.0], [12.0]], [-1, 1]
    report = audit(LinearSVC(loss="hinge", random_state=0).fit(X, y), X, y)
    assert report.ok
    assert causes(report) == ["penalised bias"]
    assert "θ = 1 and θ₀ = -11" in str(report)


def test_a_zero_weight_shifts_support_and_the_audit_maps_it_back():
    X, y, s = [[9.0], [0.0], [2.0]], [1, -1, 1], [0, 1, 1]
    model = SVC(kernel="linear").fit(X, y, sample_weight=s)
    assert list(model.support_) == [0, 1]
    report = audit(model, X, y, sample_weight=s)
    assert report.ok
    assert report.objective == pytest.approx(0.5)


@pytest.mark.parametrize(("y", "first"), [((0, 1), 0), ((-1, 1), 1)])
def test_the_first_label_is_the_positive_class(train, y, first):
    X = [[1.0], [3.0]]
    path = train(X, y, "-t 0")
    assert read_libsvm_model(path).label[0] == first
    report = audit(path, X, y)
    assert report.ok
    assert (report.objective, report.differing) == (pytest.approx(0.5), 0)


def test_unscaled_breast_cancer_is_exposed():
    X, y = load_breast_cancer(return_X_y=True)
    model = SVC(kernel="linear", C=10).fit(X, y)
    report = audit(model, X, y)
    w = model.coef_[0]
    primal = w @ w / 2 + 10 * np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0).sum()
    dual = np.abs(model.dual_coef_).sum() - w @ w / 2
    assert not report.ok
    assert report.gap == pytest.approx((primal - dual) / primal, rel=1e-6)
    assert 0.3 < report.gap < 0.7
    assert report.suboptimality == pytest.approx(1 - report.optimum / primal, rel=1e-6)
    assert report.differing > 0
    assert causes(report) == ["float32 cache", "unscaled features"]
    assert json.loads(json.dumps(report.to_json(), allow_nan=False))["gap"] == report.gap
