"""A pass is established, never presumed, and a cause is named only on evidence."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC, NuSVR

import svmsym.sklearn
from svmsym import RBF, DataError, audit
from svmsym.cli import main
from svmsym.examples import TWENTY_POINTS
from svmsym.files import read_data
from tests.auditing.samples import blobs, causes, curve, run_on_lines

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X20, Y20 = map(np.asarray, TWENTY_POINTS)
TIGHT = {"tol": 1e-9, "max_iter": 10**6, "random_state": 0}


def written(folder, kind, rho, vectors, counts=None, kernel="linear"):
    """A LIBSVM model file. `vectors` pairs each coefficient with its row."""
    lines = [f"svm_type {kind}", f"kernel_type {kernel}", "nr_class 2"]
    lines += [f"total_sv {len(vectors)}", f"rho {float(rho)!r}"]
    lines += ["label 1 -1", "nr_sv {} {}".format(*counts)] if counts else []
    rows = ([f"{k}:{float(v)!r}" for k, v in enumerate(row, 1)] for _, row in vectors)
    lines += [
        "SV",
        *(" ".join([repr(float(c)), *row]) for (c, _), row in zip(vectors, rows, strict=True)),
    ]
    (folder / "model").write_text("\n".join(lines) + "\n")
    return folder / "model"


@pytest.mark.parametrize("rho", [1e8, 1e14, 1e16, 1e20])
@pytest.mark.parametrize("kernel", ["linear", "rbf\ngamma 0.5"])
def test_a_diverged_offset_hides_no_wrong_slope(tmp_path, rho, kernel):
    """At ν = 1 any large ρ is optimal, but only with every coefficient at 1."""
    path = written(tmp_path, "one_class", rho, [(3, row) for row in X20], kernel=kernel)
    assert not audit(path, X20, nu=1).ok


@pytest.mark.parametrize("size", [0, 2.0**44, 2.0**48])
def test_coefficients_that_cancel_are_charged_for_the_rounding_that_they_bring(tmp_path, size):
    X, y = np.array([[4.0], [4.0], [1.0], [-1.0]]), [1, 1, 1, -1]
    vectors = list(zip([size, -size, 0.5, -0.5], X, strict=True))
    assert audit(written(tmp_path, "c_svc", 0, vectors, (3, 1)), X, y, C=1).ok == (size == 0)


def test_a_slope_whose_terms_cancel_is_charged_too():
    X, y = np.array([[1, 2**50, 2**50], [-1, 2**50, 2**50]], float), [1, -1]
    model = LinearSVC(loss="hinge", fit_intercept=False, **TIGHT).fit(X * [1, 0, 0], y)
    model.coef_ = np.array([[1, 2**-10, -(2**-10)]])
    assert audit(model, X * [1, 0, 0], y).ok
    assert not audit(model, X, y).ok


@pytest.mark.parametrize("stamp", [0, 1.7e9, 1.7e15])
@pytest.mark.parametrize("kind", ["nu_svc", "c_svc", "one_class"])
def test_a_zero_model_fails_beside_timestamps(tmp_path, kind, stamp):
    X = np.column_stack([X20, stamp + np.arange(20)])
    path = written(tmp_path, kind, 0, [], None if kind == "one_class" else (0, 0))
    report = audit(path, X, Y20)
    assert not report.ok and "nu is too small" not in causes(report)


def test_large_terms_do_not_make_an_optimum_zero(tmp_path):
    X = np.column_stack([X20, 1.7e15 + np.arange(20)])
    cubic = "polynomial\ndegree 3\ngamma 1\ncoef0 0"
    report = audit(written(tmp_path, "nu_svc", 0, [], (0, 0), cubic), X, Y20)
    assert not report.ok and "nu is too small" not in causes(report)


def test_a_true_optimum_of_zero_passes(tmp_path):
    path = written(tmp_path, "epsilon_svr", -2.5, [])
    assert audit(path, X20, np.full(20, 2.5), C=1, epsilon=0).ok
    assert not audit(path, X20, np.full(20, 2.5 + 1e-9), C=1, epsilon=0).ok


def test_scores_that_drift_from_the_coefficients_are_charged_where_rounding_could_hide_them():
    X, y = blobs()
    X[:, 2] = 0
    model = SVC(gamma=0.3, tol=1e-7).fit(X, y)
    X[:, 2] = model.support_vectors_[:, 2] = 1e7
    assert audit(model, X, y).ok
    model._intercept_ = model._intercept_ + 0.5
    assert not audit(model, X, y).ok


def test_svmsyms_own_fit_is_judged_by_the_slope_that_it_predicts_with():
    X, y = blobs()
    X[:, 1] += 1e7
    assert audit(svmsym.sklearn.SVC(kernel="linear").fit(X, y), X, y).ok
    X, y = np.arange(100.0, 104)[:, None], [0, 1, 0, 1]
    cubic = svmsym.sklearn.SVC(kernel="poly", gamma=1, coef0=1, C=1e9).fit(X, y)
    assert audit(cubic, X, y).ok and not audit(cubic.set_params(C=1), X, y).ok


def test_the_last_digit_of_a_large_score_is_not_charged():
    X = np.random.default_rng(0).normal(size=(80, 3)) + 100
    y = X[:, 0] + 1e6
    assert audit(svmsym.sklearn.SVR(kernel="poly").fit(X, y), X, y).ok


@pytest.mark.parametrize("kind", [SVR, NuSVR])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("short", [{"max_iter": 2}, {"max_iter": 5}, {"max_iter": 20}, {"tol": 1}])
def test_a_regression_cut_short_stopped_early(kind, kernel, short):
    X, y = curve()
    assert causes(audit(kind(kernel=kernel, **short).fit(X, y), X, y)) == ["stopped early"]


@pytest.mark.parametrize("flags", ["-s 3 -e 1", "-s 3 -e 3", "-s 4 -e 1", "-s 4 -e 3"])
def test_so_did_a_file_with_a_loose_tolerance(train, flags):
    given = {"epsilon": 0.1} if "-s 3" in flags else {"nu": 0.5}
    assert causes(audit(train(*curve(), flags), *curve(), C=1, **given)) == ["stopped early"]


def categories():
    random = np.random.default_rng(0)
    X = random.integers(0, 6, (80, 2)).astype(float)
    return X, (X[:, 0] + 2 * random.normal(size=80) > 2.5).astype(int)


@pytest.mark.parametrize("last", [LinearSVC(**TIGHT), SVC(tol=1e-7)], ids=["LinearSVC", "SVC"])
def test_an_encoder_that_cross_fits_is_repeated_or_named(last):
    X, y = categories()
    seeded = {"cv": KFold(5)} if TargetEncoder().shuffle is not True else {"shuffle": False}
    assert audit(make_pipeline(TargetEncoder(**seeded), StandardScaler(), last).fit(X, y), X, y).ok
    with pytest.raises(DataError, match="'targetencoder', TargetEncoder"):
        audit(make_pipeline(TargetEncoder(), StandardScaler(), last).fit(X, y), X, y)
    X[3, 1] = np.nan
    nested = make_column_transformer((TargetEncoder(), [0]), remainder="passthrough")
    with pytest.raises(DataError, match="TargetEncoder"):
        audit(make_pipeline(nested, SimpleImputer(), last).fit(X, y), X, y)


def test_a_plain_pipeline_is_still_blamed():
    X, y = blobs()
    model = make_pipeline(StandardScaler(), SVC(max_iter=3)).fit(X, y)
    assert causes(audit(model, X, y)) == ["stopped early"]


ORDER = np.random.default_rng(0).permutation(60)


@pytest.mark.parametrize(("flags", "data"), [("-s 0", blobs(3)), ("-s 3", curve())])
@pytest.mark.parametrize(
    "lines",
    [ORDER, ORDER[:35], np.sort(ORDER[:35]), ORDER[:50] % 40],
    ids=["reordered", "part", "sorted part", "repeats"],
)
def test_a_precomputed_file_in_any_order_or_in_part(svm_train, tmp_path, flags, data, lines):
    K, y = RBF(gamma=0.3).between(data[0], data[0]), data[1]
    file, model = run_on_lines(svm_train, tmp_path, K, y, f"{flags} -t 4 -e 1e-7", lines)
    assert main(["audit", str(model), str(file)]) == 0
    read, rows = read_data(file, precomputed=True), np.column_stack([np.arange(1, 61), K])
    assert audit(model, read.X, read.y, serials=read.layout.serials).ok
    assert audit(model, rows[lines[::-1]], y[lines[::-1]]).ok
    assert not audit(model, rows[lines], y[lines], C=5).ok


def exact_objective(kind, X, y, theta, offset):
    """With C = 1, ε = 1/8 and νn = 8, in fractions."""
    scores = exact(X) @ theta + offset
    slacks = {
        "c_svc": 1 - exact(y) * scores,
        "epsilon_svr": abs(exact(y) - scores) - Fraction(1, 8),
    }
    loss = sum(max(slack, 0) for slack in slacks.get(kind, -scores))
    return theta @ theta / 2 + loss + 8 * offset * (kind == "one_class")


def exact(array):
    return np.frompyfunc(Fraction, 1, 1)(np.asarray(array, float))


def attacked(seed, folder):
    """Whether a spoilt optimum passes, and how far above a rival it is in exact arithmetic."""
    random = np.random.default_rng(seed)
    kind = ("c_svc", "epsilon_svr", "one_class")[seed % 3]
    X, y = random.normal(size=(16, 2)) + 1, np.repeat([1.0, -1.0], 8)
    X[1], X[:8, 0] = X[0], X[:8, 0] + 1
    X *= 10.0 ** random.choice([0, 0, 0, -20, -8, 4, 20])
    X[:, 1] += random.choice([0, 0, 0, 1.7e9, 1.7e15])
    given = {"c_svc": {"C": 1}, "epsilon_svr": {"C": 1, "epsilon": 0.125}}.get(kind, {"nu": 0.5})
    if kind == "one_class":
        best = svmsym.solve("one-class", X, **given)
        c, theta, offset = 8 * best["alpha"], 8 * best["theta"], -8 * best["rho"]
    else:
        best = svmsym.solve("soft-margin" if kind == "c_svc" else "epsilon-svr", X, y, **given)
        c = best["alpha"] * y if kind == "c_svc" else best["alpha"] - best["alpha_star"]
        theta, offset = best["theta"], best["theta_0"]
    rival = exact_objective(kind, X, y, exact(theta), Fraction(offset))
    size, attack = 10.0 ** random.integers(-20, 21), random.integers(5)
    offset += size * random.choice([-1, 1]) * (attack == 1)
    c[:2] += np.array([size, -size]) * (attack == 2)
    c, offset = (
        (c * (attack != 3), offset * (attack != 3)) if attack != 4 else (c * (1 + size), offset)
    )
    path = written(
        folder, kind, -offset, list(zip(c, X, strict=True)), (8, 8) if kind == "c_svc" else None
    )
    own = exact_objective(kind, X, y, exact(c) @ exact(X), Fraction(offset))
    return audit(path, X, y, **given).ok, own - rival > abs(own) * Fraction(1e-4)


@pytest.mark.filterwarnings("ignore::svmsym.AccuracyWarning")
def test_exact_arithmetic_confirms_every_pass(tmp_path):
    outcomes = Counter(attacked(seed, tmp_path) for seed in range(90))
    assert not outcomes[True, True]
    assert outcomes[True, False] > 15 and outcomes[False, True] > 15
