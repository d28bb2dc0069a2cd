"""scikit-learn's linear models, each against the objective of its own solver."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.linear_model import (
    ElasticNet,
    Lasso,
    LogisticRegression,
    LogisticRegressionCV,
    MultiTaskLasso,
    Ridge,
    SGDClassifier,
    SGDOneClassSVM,
    SGDRegressor,
)
from sklearn.svm import LinearSVC, LinearSVR

from svmsym import DataError, audit
from tests.auditing.samples import SETTINGS, blobs, causes, curve, failures, weights_with_zeros

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TWO, THREE, CURVE = blobs(), blobs(3), (curve()[0] + 0.5, curve()[1] + 2)
TARGETS = CURVE[0], np.column_stack([CURVE[1], CURVE[0][:, 2] - CURVE[1] ** 2])
TIGHT = {"tol": 1e-10, "max_iter": 10**5, "random_state": 0}
SGD = {"tol": None, "max_iter": 30_000, "alpha": 0.3, "random_state": 0}
STEPS = SGD | {"learning_rate": "invscaling", "eta0": 0.1, "power_t": 0.5, "average": 300_000}
MODELS = [
    (LinearSVC(loss="hinge", class_weight={0: 3}, **TIGHT), TWO),
    (LinearSVR(C=2, epsilon=0.2, intercept_scaling=0.5, **TIGHT), CURVE),
    (LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2, dual=True, **TIGHT), CURVE),
    (LogisticRegression(C=2, class_weight="balanced", **TIGHT), TWO),
    (LogisticRegression(class_weight={0: 3}, solver="newton-cg", **TIGHT), THREE),
    (LogisticRegression(solver="liblinear", intercept_scaling=0.5, C=3, **TIGHT), TWO),
    (LogisticRegression(solver="liblinear", l1_ratio=1, class_weight={0: 3}, **TIGHT), TWO),
    (LogisticRegression(solver="saga", l1_ratio=0.4, C=0.5, **TIGHT), THREE),
    (LogisticRegression(C=np.inf, **TIGHT), TWO),
    (Ridge(alpha=7, solver="sparse_cg", **TIGHT), CURVE),
    (Ridge(alpha=np.array([7, 30]), solver="lsqr", **TIGHT), TARGETS),
    (Lasso(alpha=0.1, **TIGHT), CURVE),
    (ElasticNet(alpha=0.2, l1_ratio=0.3, positive=True, **TIGHT), TARGETS),
    (SGDClassifier(class_weight={0: 3}, **STEPS | {"eta0": 0.02}), THREE),
    (SGDClassifier("log_loss", class_weight="balanced", **STEPS), TWO),
    (SGDClassifier("modified_huber", penalty="elasticnet", **STEPS | {"average": False}), TWO),
    (SGDClassifier("squared_hinge", penalty=None, **STEPS), TWO),
    (SGDClassifier("squared_error", **STEPS), TWO),
    (SGDRegressor(penalty="l1", **STEPS | {"average": False}), CURVE),
    (SGDRegressor("huber", epsilon=0.5, **STEPS), CURVE),
    (SGDRegressor("epsilon_insensitive", epsilon=0.3, **STEPS), CURVE),
    (SGDRegressor("squared_epsilon_insensitive", epsilon=0.3, **STEPS), CURVE),
]


@pytest.mark.parametrize(("weighted", "intercept"), SETTINGS)
@pytest.mark.parametrize(("model", "data"), MODELS, ids=lambda m: type(m).__name__)
def test_a_converged_fit_passes_and_a_stopped_one_fails(model, data, weighted, intercept):
    s = weights_with_zeros() if weighted else None
    model = clone(model).set_params(fit_intercept=intercept)
    report = audit(model.fit(*data, sample_weight=s), *data, sample_weight=s)
    assert report.ok and not failures(report), report
    model.set_params(max_iter=1)
    report = audit(model.fit(*data, sample_weight=s), *data, sample_weight=s)
    assert not report.ok and failures(report) == ["stopped early"], report
    assert "max_iter" in report.causes[0].cure


@pytest.mark.parametrize("s", [None, weights_with_zeros()], ids=["plain", "weights"])
def test_sgd_one_class(s):
    X = TWO[0] + 2
    model = SGDOneClassSVM(nu=0.31, tol=None, max_iter=60_000, average=600_000, random_state=0)
    model.set_params(learning_rate="invscaling", eta0=0.3)
    assert audit(model.fit(X, sample_weight=s), X, sample_weight=s).ok
    model.set_params(max_iter=2)
    assert causes(audit(model.fit(X, sample_weight=s), X, sample_weight=s)) == ["stopped early"]


def test_the_objectives_are_in_the_scaling_of_scikit_learn():
    (X, y), s = CURVE, weights_with_zeros()
    for model, objective in [
        (Ridge(alpha=3), lambda r, w: s @ r**2 + 3 * w @ w),
        (Lasso(alpha=0.1, **TIGHT), lambda r, w: s @ r**2 / (2 * s.sum()) + 0.1 * abs(w).sum()),
    ]:
        report = audit(model.fit(X, y, s), sparse.csr_array(X), y, sample_weight=s)
        assert report.optimum == pytest.approx(objective(y - model.predict(X), model.coef_))
        assert causes(audit(model, X, y)) == ["other data or parameters"]


def test_the_optimum_of_one_solver_is_not_that_of_the_other():
    free = LogisticRegression(**TIGHT).fit(*TWO)
    penalised = LogisticRegression(solver="liblinear", **TIGHT).fit(*TWO)
    assert causes(audit(penalised, *TWO)) == ["penalised bias"]
    assert not audit(free.set_params(solver="liblinear"), *TWO).ok
    assert not audit(penalised.set_params(solver="lbfgs"), *TWO).ok


@pytest.mark.parametrize("kind", [SGDClassifier, SGDRegressor])
def test_early_stopping_is_judged_on_the_rows_that_it_kept(kind):
    X, y = THREE if is_classifier(kind()) else CURVE
    model = kind("squared_error", early_stopping=True, validation_fraction=0.3, **STEPS)
    model.set_params(max_iter=100, average=1000, eta0=0.1, alpha=1).fit(X, y)
    assert audit(model, X, y, tolerance=1e-3).ok
    assert not audit(model.set_params(early_stopping=False), X, y, tolerance=1e-3).ok
    with pytest.raises(DataError, match="held out random rows"):
        audit(model.set_params(early_stopping=True, random_state=None), X, y)


def test_an_objective_that_is_not_known_is_refused():
    X, y = TWO
    uneven = SGDClassifier().partial_fit(X, y, classes=[0, 1]).partial_fit(X[:7], y[:7])
    for words, model in [
        ("LogisticRegressionCV cannot", LogisticRegressionCV()),
        ("MultiTaskLasso cannot", MultiTaskLasso()),
        ("perceptron", SGDClassifier("perceptron").fit(X, y)),
        ("least at θ = 0", SGDOneClassSVM(fit_intercept=False).fit(X)),
        ("partial_fit", uneven),
        ("not fitted", Ridge()),
        ("2 targets", Ridge().fit(*TARGETS)),
    ]:
        with pytest.raises(DataError, match=words):
            audit(model, X, y)


def test_a_subclass_with_its_own_fit_is_said_to_be_taken_on_trust():
    class Own(Ridge):
        def fit(self, X, y):
            return super().fit(X, y)

    assert "Own, which has a fit of its own" in audit(Own().fit(*CURVE), *CURVE).assumed[0]
