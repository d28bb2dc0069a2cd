import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmsym
from svmsym import DataError
from svmsym.sklearn import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

X, FOUR = make_blobs(60, 3, centers=4, cluster_std=0.8, center_box=(-1.5, 1.5), random_state=1)
TWO, TARGET = np.where(FOUR < 2, "yes", "no"), np.sin(X[:, 0]) + X[:, 1] / 2
NEW = np.random.default_rng(0).normal(size=(200, 3))
WEIGHTS = np.random.default_rng(1).uniform(0.3, 3, len(X))
ALL = [SVC, SVR, NuSVC, NuSVR, OneClassSVM, LinearSVC, LinearSVR]


def dense(table):
    return table.toarray() if sparse.issparse(table) else table


def assert_same_fit(ours, theirs, new):
    assert ours.gap_ <= 1e-8 and ours.fit_status_ == 0
    for name in ("support_", "n_support_", "shape_fit_", "classes_", "class_weight_"):
        if hasattr(theirs, name):
            assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    for name in ("support_vectors_", "dual_coef_", "intercept_", "coef_"):
        if hasattr(theirs, name):
            mine, other = getattr(ours, name), getattr(theirs, name)
            assert np.shape(mine) == np.shape(other), name
            assert sparse.issparse(mine) == sparse.issparse(other), name
            assert dense(mine) == pytest.approx(dense(other), abs=1e-3), name
    if isinstance(ours, OneClassSVM):
        assert ours.score_samples(new) == pytest.approx(theirs.score_samples(new), abs=1e-3)
        assert ours.offset_ == pytest.approx(theirs.offset_, abs=1e-3)
    if hasattr(theirs, "decision_function"):
        assert ours.decision_function(new) == pytest.approx(theirs.decision_function(new), abs=1e-3)
        assert np.array_equal(ours.predict(new), theirs.predict(new))
    else:
        assert ours.predict(new) == pytest.approx(theirs.predict(new), abs=1e-3)


# The checks' data leaves nu = 0.5 infeasible.
@pytest.mark.filterwarnings("ignore:max_iter", "ignore:NuSVC ignores")
@pytest.mark.parametrize("kind", ALL)
def test_check_estimator(kind):
    results = check_estimator(
        NuSVC(nu=0.3) if kind is NuSVC else kind(), on_skip=None, on_fail=None
    )
    assert len(results) > 50
    others = {r["check_name"] for r in results if r["status"] != "passed"}
    ignores_class_weight = {"check_class_weight_classifiers"} if kind is NuSVC else set()
    assert others - {"check_array_api_input"} == ignores_class_weight


@pytest.mark.parametrize("ours", ALL)
def test_the_parameters_and_their_defaults_are_scikit_learns(ours):
    expected = getattr(svm, ours.__name__)().get_params() | {"keep_data": True}
    expected |= {"problem": None, "problem_params": None} if ours in (SVC, SVR) else {}
    expected |= {"probability": False} if "probability" in expected else {}
    assert ours().get_params() == expected
    assert all(f"\n{name} : " in ours.__doc__ for name in expected)


@pytest.mark.parametrize("y", [TWO, FOUR], ids=["two", "four"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear", "class_weight": "balanced"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "decision_function_shape": "ovo"},
        {"gamma": "auto", "C": 5, "break_ties": True},
        {"kernel": laplacian_kernel},
    ],
)
def test_svc_has_the_signs_and_layouts_of_scikit_learn(y, options):
    assert_same_fit(SVC(**options).fit(X, y), svm.SVC(tol=1e-10, **options).fit(X, y), NEW)


@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"gamma": 0.5}])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("ours", "theirs", "y"), [(SVC, svm.SVC, FOUR), (SVR, svm.SVR, TARGET)])
def test_weights_and_sparse_input(ours, theirs, y, storage, options):
    data = storage(X), y, WEIGHTS
    assert_same_fit(ours(**options).fit(*data), theirs(tol=1e-10, **options).fit(*data), NEW)


def test_unweighted_svr_and_gamma_scale_on_sparse_data():
    points = sparse.csr_array(np.where(X > -0.5, X, 0))
    assert_same_fit(SVR().fit(points, TARGET), svm.SVR(tol=1e-10).fit(points, TARGET), NEW)


def test_a_precomputed_kernel_is_split_both_ways_in_cross_validation():
    scores = cross_val_score(SVC(kernel="precomputed"), X @ X.T, FOUR, cv=2)
    assert np.array_equal(scores, cross_val_score(SVC(kernel="linear"), X, FOUR, cv=2))


def test_a_callable_kernel_takes_objects_that_are_not_numbers():
    def shared_letters(left, right):
        return np.array([[len(set(a) & set(b)) for b in right] for a in left])

    model = SVC(kernel=shared_letters).fit(["abc", "abd", "xyz", "wxy"], [0, 0, 1, 1])
    assert model.predict(["cab", "yx"]).tolist() == [0, 1]


def test_support_counts_the_rows_of_zero_weight():
    model = SVC(kernel="linear").fit([[9], [0], [2]], [1, -1, 1], sample_weight=[0, 1, 1])
    assert model.support_.tolist() == [1, 2]
    assert (model.coef_.item(), model.intercept_.item()) == pytest.approx((1, -1))


def test_a_class_of_zero_weight_is_left_out():
    kept = FOUR != 1
    model = SVC(kernel="precomputed").fit(X @ X.T, FOUR, sample_weight=kept * 1.0)
    expected = SVC(kernel="linear").fit(X[kept], FOUR[kept])
    assert model.decision_function(NEW @ X.T) == pytest.approx(expected.decision_function(NEW))
    assert np.array_equal(model.support_, np.flatnonzero(kept)[expected.support_])


def test_the_large_offset_that_libsvm_gets_wrong_and_an_infinite_c():
    for C in (10, np.inf):
        model = SVC(kernel="linear", C=C).fit([[4096], [4097]], [-1, 1])
        assert model.dual_coef_[0] == pytest.approx([-2, 2])
        assert model.intercept_ == pytest.approx([-8193])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_attributes_of_another_problem_come_from_its_derivation(kernel):
    ours = SVC(kernel=kernel, problem="hinge", problem_params={"lambda": 1 / (2 * len(X))})
    assert_same_fit(ours.fit(X, TWO), svm.SVC(kernel=kernel, tol=1e-10).fit(X, TWO), NEW)
    ours = SVR(kernel=kernel, problem="nu-svr", problem_params={"nu": 0.3}).fit(X, TARGET)
    assert_same_fit(ours, svm.NuSVR(kernel=kernel, nu=0.3, tol=1e-10).fit(X, TARGET), NEW)


def test_a_problem_given_as_text_is_the_one_that_is_solved():
    text = svmsym.catalogue()["soft-margin"].text
    doubled = SVC(problem=text.replace("+ C *", "+ 2 * C *")).fit(X, FOUR)
    assert doubled.dual_coef_ == pytest.approx(SVC(C=2).fit(X, FOUR).dual_coef_, abs=1e-6)
    other = SVC(problem=text.replace("decision dot", "decision 2 * dot")).fit(X, TWO)
    assert not hasattr(other, "dual_coef_")


def test_a_problem_with_classes_of_its_own():
    model = SVC(problem="crammer-singer").fit(X, FOUR)
    assert np.array_equal(model.predict(NEW), model.solution_.predict(NEW))
    assert SVC(problem="crammer-singer").fit(X, TWO).decision_function(NEW).shape == (200,)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVC(probability=True), "CalibratedClassifierCV"),
        (SVC(kernel="gauss"), "kernel must be"),
        (SVC(C=-1), "positive"),
        (SVC(tol=0), "tol"),
        (SVC(problem="hinge", C=2), "no parameter C"),
        (SVC(problem="ls-svm", class_weight={0: 2}), "data s"),
        (SVC(problem="epsilon-svr"), "sign or a class"),
        (SVR(problem="soft-margin"), "real number"),
    ],
)
def test_what_cannot_be_honoured_is_refused(estimator, message):
    with pytest.raises(DataError, match=message):
        estimator.fit(X, FOUR)


def test_a_fit_shares_no_array_with_its_caller():
    points = X.copy()
    model = SVC().fit(points, TWO)
    before = model.decision_function(NEW)
    points[:] = 0
    assert np.array_equal(model.decision_function(NEW), before)


def test_a_pipeline_is_searched_in_two_processes_and_pickles():
    grid = {"svc__C": [0.01, 3]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2, n_jobs=jobs).fit(X, TWO)
        for model, jobs in ((SVC(), 2), (svm.SVC(tol=1e-10), 1))
    )
    assert np.array_equal(
        ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"]
    )
    again = pickle.loads(pickle.dumps(ours))
    assert np.array_equal(again.decision_function(NEW), ours.decision_function(NEW))
    assert again.best_estimator_[-1].solution_.verify().ok


@pytest.mark.parametrize("s", [None, WEIGHTS], ids=["plain", "weights"])
@pytest.mark.parametrize("options", [{"kernel": "linear", "nu": 0.73}, {"gamma": 0.5, "nu": 0.37}])
@pytest.mark.parametrize(
    ("ours", "y"), [(NuSVC, TWO), (NuSVC, FOUR), (NuSVR, TARGET), (OneClassSVM, None)]
)
def test_the_nu_estimators_have_the_scaling_of_scikit_learn(ours, y, options, s):
    points, new = (X + 2, NEW + 2) if y is None else (X, NEW)
    theirs = getattr(svm, ours.__name__)(tol=1e-10, **options).fit(points, y, s)
    fitted = ours(**options).fit(points, y, s)
    assert_same_fit(fitted, theirs, new)
    assert svmsym.audit(fitted, points, y, sample_weight=s, tolerance=1e-7).ok


@pytest.mark.parametrize(("storage", "s"), [(np.array, None), (sparse.csr_matrix, WEIGHTS)])
@pytest.mark.parametrize(
    ("ours", "y", "options"),
    [
        (LinearSVC, TWO, {"class_weight": "balanced"}),
        (LinearSVC, FOUR, {"loss": "hinge", "class_weight": {1: 3}, "intercept_scaling": 2.5}),
        (LinearSVC, FOUR, {"penalty": "l1", "C": 0.3, "intercept_scaling": 2.5}),
        (LinearSVC, FOUR, {"multi_class": "crammer_singer", "class_weight": {1: 3}}),
        (LinearSVC, TWO, {"multi_class": "crammer_singer"}),
        (LinearSVC, TWO, {"fit_intercept": False}),
        (LinearSVR, TARGET + 3, {"intercept_scaling": 0.5}),
        (LinearSVR, TARGET, {"loss": "squared_epsilon_insensitive", "epsilon": 0.2}),
        (LinearSVR, TARGET, {"fit_intercept": False, "epsilon": 0.2}),
    ],
)
def test_the_linear_estimators_penalise_the_intercept_as_liblinear_does(
    ours, y, options, storage, s
):
    data = storage(X), y, s
    theirs = getattr(svm, ours.__name__)(tol=1e-9, max_iter=10**6, random_state=0, **options)
    fitted = ours(**options).fit(*data)
    assert_same_fit(fitted, theirs.fit(*data), NEW)
    assert svmsym.audit(fitted, *data[:2], sample_weight=s, tolerance=1e-8).ok


def test_an_infinite_c_keeps_every_weighted_row_in_the_tube():
    model = SVR(kernel="linear", C=np.inf, epsilon=0.5)
    model.fit([[0], [1], [2], [3]], [0, 1, 2, 90], sample_weight=[1, 2, 1, 0])
    assert (model.coef_.item(), model.intercept_.item()) == pytest.approx((0.5, 0.5))
    assert model.support_.tolist() == [0, 2]
    with pytest.raises(svmsym.Infeasible, match="raise epsilon"):
        model.fit([[0], [1], [2]], [0, 5, 0])


def test_what_has_no_effect_gives_a_warning():
    for model in (SVC(max_iter=3), LinearSVC(max_iter=3), NuSVC(class_weight={"no": 2})):
        with pytest.warns(UserWarning, match="max_iter=3 is ignored|ignores class_weight"):
            assert model.fit(X, TWO).gap_ < 1e-8


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (NuSVC(nu=0.9), "infeasible.* at most 0.5,"),
        (NuSVC(nu=0.05, kernel="linear"), "too small"),
        (NuSVR(nu=1.5), "at most 1"),
        (OneClassSVM(nu=0), "positive"),
        (LinearSVC(loss="log"), "loss must be"),
        (LinearSVC(intercept_scaling=0), "intercept_scaling"),
        (LinearSVR(epsilon=-1), "epsilon"),
    ],
)
def test_a_parameter_that_leaves_no_model_is_named(estimator, message):
    with pytest.raises(DataError, match=message):
        estimator.fit(X, np.arange(len(X)) % 4 == 0)


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        SVC(kernel="precomputed"),
        NuSVC(kernel="linear", nu=0.7),
        SVR(kernel="poly", epsilon=1),
        OneClassSVM(nu=0.1),
        OneClassSVM(nu=0.3, gamma=1e-8),
        LinearSVC(),
        SVC(problem="crammer-singer", kernel="linear"),
    ],
    ids=repr,
)
def test_a_pickle_without_the_data_predicts_alike(model):
    points = X @ X.T if model.get_params().get("kernel") == "precomputed" else X
    whole = pickle.dumps(model.fit(points, FOUR))
    small = pickle.dumps(model.set_params(keep_data=False))
    again = pickle.loads(pickle.dumps(pickle.loads(small)))
    assert again.solution_ is None and model.solution_ is not None and again.gap_ == model.gap_
    others = np.delete(points, getattr(model, "support_", []), axis=0)
    assert all(row.tobytes() in whole for row in others) or points is not X
    assert not any(row.tobytes() in small for row in others)
    assert again.predict(points) == pytest.approx(model.predict(points), abs=1e-9)
    for name in ("dual_coef_", "intercept_", "coef_"):
        assert np.array_equal(getattr(again, name, 0), getattr(model, name, 0))
    if getattr(model, "problem", None) is None:
        assert svmsym.audit(again, points, FOUR).ok
