import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

import svmsym.sklearn
from svmsym import RBF, DataError, audit
from tests.auditing.samples import blobs, causes, curve, weights_with_zeros

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LINEAR = {"tol": 1e-9, "max_iter": 10**6, "random_state": 0}
CLASSIFIERS = [
    SVC(tol=1e-7, C=3, class_weight="balanced"),
    SVC(tol=1e-7, kernel="linear", class_weight={0: 3}),
    SVC(tol=1e-7, kernel="poly", degree=2, coef0=1, gamma="auto"),
    NuSVC(tol=1e-7, nu=0.55, class_weight={0: 3}),
    LinearSVC(class_weight="balanced", intercept_scaling=3, **LINEAR),
    LinearSVC(loss="hinge", C=2, class_weight={1: 3}, **LINEAR),
    LinearSVC(loss="hinge", fit_intercept=False, **LINEAR),
    LinearSVC(penalty="l1", intercept_scaling=0.5, **LINEAR),
    LinearSVC(multi_class="crammer_singer", class_weight={0: 2}, **LINEAR),
]
CASES = [
    *((model, blobs(classes)) for model in CLASSIFIERS for classes in (2, 3)),
    (SVR(tol=1e-7, C=2, epsilon=0.2), curve()),
    (SVR(tol=1e-7, kernel="linear", epsilon=0), curve()),
    (NuSVR(tol=1e-7, C=2, nu=0.3), curve()),
    (NuSVR(tol=1e-7, nu=1, kernel="linear"), curve()),
    (OneClassSVM(tol=1e-7, nu=0.2), (curve()[0], None)),
]
each_case = pytest.mark.parametrize(
    ("model", "data"),
    CASES,
    ids=[f"{type(model).__name__}-{n}" for n, (model, _) in enumerate(CASES)],
)


@each_case
@pytest.mark.parametrize("plain", [True, False], ids=["plain", "sparse and weighted"])
def test_a_tight_fit_passes(model, data, plain):
    X, y = data
    X, s = (X, None) if plain else (sparse.csr_matrix(X * (abs(X) > 0.3)), weights_with_zeros())
    report = audit(clone(model).fit(X, y, sample_weight=s), X, y, sample_weight=s)
    assert report.ok, report
    assert report.suboptimality <= report.gap < 1e-5
    assert report.differing == 0
    assert json.loads(json.dumps(report.to_json(), allow_nan=False))["ok"] is True


@each_case
def test_a_fit_cut_short_fails(model, data):
    short = {"tol": 1e3} if getattr(model, "multi_class", "ovr") != "ovr" else {"max_iter": 1}
    report = audit(clone(model).set_params(**short).fit(*data), *data)
    assert not report.ok
    assert report.gap >= report.suboptimality > 1e-4
    assert causes(report)[0] == "stopped early", report


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_the_gap_is_the_textbooks(kind):
    X, y = blobs() if kind in (SVC, NuSVC) else curve()
    s = np.linspace(0.5, 2, 60)
    model = kind(gamma=0.5, tol=0.1).fit(X, y, sample_weight=s)
    c, total = model.dual_coef_[0], 0.5 * s.sum()
    half = c @ rbf_kernel(model.support_vectors_, gamma=0.5) @ c / 2
    f = model.predict(X) if kind in (SVR, NuSVR) else model.decision_function(X)
    if kind is SVC:
        primal, dual = half + s @ np.maximum(1 - (2 * y - 1) * f, 0), abs(c).sum() - half
    elif kind is NuSVC:
        r = total / abs(c).sum()
        primal = r * r * half - total * r + r * s @ np.maximum(1 - (2 * y - 1) * f, 0)
        dual = -r * r * half
    elif kind is OneClassSVM:
        primal, dual = half - total * model.offset_[0] + s @ np.maximum(-f, 0), -half
    elif kind is SVR:
        primal = half + s @ np.maximum(abs(y - f) - 0.1, 0)
        dual = y[model.support_] @ c - 0.1 * abs(c).sum() - half
    else:
        primal = half + min(total * e + s @ np.maximum(abs(y - f) - e, 0) for e in abs(y - f))
        dual = y[model.support_] @ c - half
    report = audit(model, X, y, sample_weight=s)
    assert (report.objective, report.gap) == pytest.approx((primal, (primal - dual) / abs(primal)))
    assert dual < report.optimum < primal


def test_the_distance_decides_where_the_models_own_multipliers_prove_less():
    X, y = blobs()
    model = SVC(tol=0.5).fit(X, y)
    failed = audit(model, X, y)
    report = audit(model, X, y, tolerance=(failed.gap + failed.suboptimality) / 2)
    assert report.ok
    assert report["duality gap"].ok is None
    assert report.gap == failed.gap
    assert not audit(model, X, y, tolerance=0.99 * failed.suboptimality).ok


def test_differing_predictions_are_counted_by_vote_and_by_pair():
    X, y = blobs(4, 80)
    y = np.array(["ant", "bee", "cat", "dog"])[y]
    rough, exact = SVC(max_iter=6).fit(X, y), SVC(tol=1e-9).fit(X, y)
    report = audit(rough, X, y)
    assert report.differing == np.count_nonzero(rough.predict(X) != exact.predict(X)) > 0
    assert [part.title for part in report.parts][2:4] == ["ant against dog", "bee against cat"]
    assert report.gap == max(part.gap for part in report.parts)
    named = report.parts[3]["complementary slackness"].samples
    assert set(y[list(named)]) == {"bee", "cat"}


def test_nested_pipelines_whose_transform_differs_by_rounding():
    X, y = blobs(3)
    inner = make_pipeline(PCA(2), "passthrough", SVC(tol=1e-7))
    model = Pipeline([("scale", StandardScaler()), ("rest", inner)])
    for features in (X, X.astype(np.float32)):
        assert audit(model.fit(features, y), features, y).ok


@pytest.mark.parametrize("classes", [2, 3])
def test_precomputed_and_callable_kernels(classes):
    X, y = blobs(classes)
    gap = audit(SVC(gamma=1 / 3, tol=0.1).fit(X, y), X, y).gap
    for kernel, data in (("precomputed", rbf_kernel(X)), (rbf_kernel, X)):
        assert audit(SVC(kernel=kernel, tol=1e-7).fit(data, y), data, y).ok
        assert audit(SVC(kernel=kernel, tol=0.1).fit(data, y), data, y).gap == pytest.approx(gap)
    with pytest.raises(DataError, match="not the model's training data"):
        audit(SVC(kernel=rbf_kernel).fit(X, y), X[::-1], y)


def test_zero_weights_break_a_precomputed_models_predictions():
    (X, y), s = blobs(), weights_with_zeros()
    K = rbf_kernel(X)
    model = SVC(kernel="precomputed", tol=1e-7).fit(K, y, sample_weight=s)
    report = audit(model, K, y, sample_weight=s)
    assert not report.ok
    assert causes(report) == ["zero weights with a kernel matrix"]


@pytest.mark.parametrize("kernel", ["rbf", "linear", RBF(gamma=0.5), rbf_kernel, "precomputed"])
def test_svmsyms_own_estimators(kernel):
    s = weights_with_zeros()
    for model, (X, y) in [
        (svmsym.sklearn.SVC(kernel=kernel, class_weight="balanced"), blobs(2)),
        (svmsym.sklearn.SVC(kernel=kernel), blobs(3)),
        (svmsym.sklearn.SVR(kernel=kernel), curve()),
    ]:
        X = rbf_kernel(X) if kernel == "precomputed" else X
        assert audit(model.fit(X, y, sample_weight=s), X, y, sample_weight=s, tolerance=1e-7).ok
        assert not audit(model.set_params(C=0.01), X, y, sample_weight=s).ok


def test_an_indefinite_kernel_never_passes():
    X, y = [[1.0], [2.0]], [-1, 1]
    report = audit(SVC(kernel="sigmoid", gamma=1).fit(X, y), X, y)
    assert not report.ok
    assert causes(report) == ["indefinite kernel"]
    assert "-0.0909" in report.causes[0].evidence
    assert report.differing is None


def test_a_nu_too_small_for_any_boundary():
    X, y = blobs()
    report = audit(NuSVC(kernel="linear", nu=0.05).fit(X, y), X, y)
    assert (report.ok, causes(report), report.differing) == (False, ["nu is too small"], None)


def test_a_tolerance_below_rounding_is_not_passed_and_not_blamed_on_the_solver():
    X, y = blobs()
    report = audit(SVC(tol=1e-9).fit(X, y), X, y, tolerance=1e-18)
    assert (report.ok, causes(report), report.optimum) == (False, ["no optimum established"], None)


def test_a_regression_with_no_support_vector():
    X, y = curve()
    assert audit(SVR(epsilon=100).fit(X, y), X, y).ok


@pytest.mark.parametrize(
    "names", [["intercept_"], ["_intercept_"], ["dual_coef_"], ["_dual_coef_"]]
)
def test_an_altered_estimator_fails(names):
    X, y = blobs()
    model = SVC(tol=1e-7).fit(X, y)
    for name in names:
        setattr(model, name, 0.5 * getattr(model, name))
    report = audit(model, X, y)
    assert (report.ok, causes(report)) == (False, ["altered model"])


@pytest.mark.parametrize("s", [np.linspace(0.2, 1, 60), np.linspace(1, 5, 60)])
def test_forgotten_weights_do_not_read_as_stopped_early(s):
    X, y = blobs()
    report = audit(SVC(tol=1e-7).fit(X, y, sample_weight=s), X, y)
    assert not report.ok
    assert causes(report) in (["other parameters"], ["other data or parameters"])


def test_refusals():
    X, y = blobs()
    fitted, linear = SVC().fit(X, y), LinearSVC().fit(X, y)
    broken = X.copy()
    broken[3, 1] = np.nan
    for words, arguments, options in [
        ("problem of its own", (svmsym.sklearn.SVC(problem="ls-svm"), X, y), {}),
        ("dict cannot", ({}, X, y), {}),
        ("not fitted", (SVC(), X, y), {}),
        ("not fitted", (make_pipeline(StandardScaler(), LinearSVC()), X, y), {}),
        ("cannot transform", (make_pipeline(StandardScaler(), SVC()).fit(X, y), X[:, 1:], y), {}),
        ("training data", (fitted, X[:50], y[:50]), {}),
        ("training data", (fitted, X[::-1], y), {}),
        ("training data", (fitted, X, 1 - y), {}),
        ("training data", (fitted, X, y + 1), {}),
        ("training data", (linear, X[:, :2], y), {}),
        ("y is missing", (fitted, X), {}),
        ("row 3, column 1", (fitted, broken, y), {}),
        ("LIBSVM model files", (fitted, X, y), {"C": 1}),
        ("nonnegative", (fitted, X, y), {"sample_weight": -np.ones(60)}),
        ("class of no weight", (linear, X, y), {"sample_weight": y}),
        ("tolerance", (fitted, X, y), {"tolerance": 0}),
    ]:
        with pytest.raises(DataError, match=words):
            audit(*arguments, **options)
