"""Models that the real svm-train wrote."""

import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from svmsym import RBF, DataError, audit
from svmsym.auditing import read_libsvm_model
from svmsym.auditing.libsvm_fits import read_libsvm_fits
from svmsym.files import read_data
from tests.auditing.samples import blobs, causes, curve

TYPES = {
    "c_svc": ("-s 0 -c 0.3", {"C": 0.3}, blobs()),
    "classes": ("-s 0 -c 2", {"C": 2}, blobs(4, 80)),
    "weights": ("-c 2 -w0 3 -w2 0.25", {"C": 2, "class_weight": {0: 3, 2: 0.25}}, blobs(3)),
    "nu_svc": ("-s 1 -n 0.7", {"nu": 0.7}, blobs()),
    "nu classes": ("-s 1 -n 0.7", {"nu": 0.7}, blobs(3)),
    "one_class": ("-s 2 -n 0.3", {"nu": 0.3}, (curve()[0] + 2, np.ones(60))),
    "epsilon_svr": ("-s 3 -c 0.7 -p 0.25", {"C": 0.7, "epsilon": 0.25}, curve()),
    "nu_svr": ("-s 4 -c 0.7 -n 0.4", {"C": 0.7, "nu": 0.4}, curve()),
}
KERNELS = ["-t 0", "-t 1 -d 2 -g 0.3 -r 1.1", "-t 2 -g 0.3", "-t 4"]
each_type = pytest.mark.parametrize(("flags", "options", "data"), TYPES.values(), ids=TYPES)


def altered(path, pattern, change):
    text, count = re.subn(pattern, change, path.read_text(), count=1, flags=re.MULTILINE)
    assert count
    copy = path.with_suffix(".altered")
    copy.write_text(text)
    return copy


@each_type
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_tight_model_passes_with_its_parameters_given_or_inferred(
    train, flags, options, data, kernel
):
    X, y = data
    X = RBF(gamma=0.3).between(X, X) if kernel == "-t 4" else X
    path = train(X, y, f"{flags} {kernel} -e 1e-6")
    given, inferred = audit(path, X, y, **options), audit(path, X, y)
    assert given.ok, given
    assert inferred.ok, inferred
    assert given.differing == 0
    assert inferred.gap == pytest.approx(given.gap, abs=1e-6)
    assert inferred.assumed


@each_type
def test_a_model_stopped_early_fails(train, flags, options, data):
    path = train(*data, f"{flags} -e 0.5")
    for given in (options, {}):
        report = audit(path, *data, **given)
        assert (report.ok, causes(report)) == (False, ["stopped early"]), report
    assert "wrong assumption" in report.causes[0].evidence


@each_type
@pytest.mark.parametrize(
    ("pattern", "change"),
    [
        (r"^rho (\S+)", lambda m: f"rho {float(m[1]) + 0.3}"),
        (r"^gamma (\S+)", "gamma 0.5"),
        (r"^SV\n((?:0 .*\n)*)(\S+)", lambda m: f"SV\n{m[1]}{-float(m[2])}"),
    ],
    ids=["rho", "gamma", "sign"],
)
def test_a_tampered_model_fails(train, flags, options, data, pattern, change):
    path = altered(train(*data, f"{flags} -e 1e-6"), pattern, change)
    for given in (options, {}):
        report = audit(path, *data, **given)
        assert not report.ok
        if "gamma" not in pattern and given:
            assert causes(report) == ["altered model"], report


@each_type
@pytest.mark.parametrize("factor", [0.8, 1.25])
def test_a_wrong_parameter_is_named_as_the_cause(train, flags, options, data, factor):
    path = train(*data, f"{flags} -e 1e-6")
    for name in options.keys() - {"class_weight"}:
        report = audit(path, *data, **options | {name: factor * options[name]})
        assert (report.ok, causes(report)) == (False, ["other parameters"]), report


def test_assumptions_are_stated(train):
    X, y = blobs()
    report = audit(train(X, y, "-c 8 -w1 0.5 -e 1e-6"), X, y)
    assert "Assumed: C = 4" in str(report)
    assert "2 for 0, 1 for 1" in str(report)
    X, y = curve()
    assert audit(train(X, y, "-s 3 -p 0.25"), X, y).parameters == {"C": 1, "epsilon": 0.25}
    X, y = blobs()
    X[:, 0] += 20 * y
    assert "C = 1, svm-train's default" in audit(train(X, y, "-t 0 -c 9"), X, y).assumed[0]


@pytest.mark.parametrize(("flags", "data"), [("-s 0", blobs(3)), ("-s 3", curve())])
def test_probability_models(train, flags, data):
    path = train(*data, f"{flags} -b 1 -e 1e-6")
    assert "probA" in path.read_text()
    assert audit(path, *data).ok


@pytest.mark.parametrize("flags", ["-s 0", "-s 1 -n 0.8", "-s 2", "-s 3", "-s 4"])
def test_repeated_and_contradictory_rows_in_any_order(train, flags):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (90, 2)) / 3
    y = np.clip(np.rint(3 * X[:, 0] + 0.6 * rng.normal(size=90)), 0, 2).astype(int)
    path, order = train(X, y, f"{flags} -g 2 -e 1e-7"), rng.permutation(90)
    report = audit(path, X[order], y[order])
    assert report.ok, report
    assert report.gap < 1e-5
    assert "no feasible" not in str(report) + "".join(map(str, report.parts))


def test_the_file_is_judged_as_it_predicts_with_its_eight_digits(train):
    X, y = blobs()
    X += 1e6
    report = audit(train(X, y, "-e 1e-7"), X, y)
    assert not report.ok
    assert causes(report) == ["rounded support vectors"]


def test_wider_sparse_and_zero_based_data(train):
    X, y = blobs()
    wider = sparse.csr_array(np.hstack([X, np.zeros((60, 40))]))
    assert audit(train(X, y, "-e 1e-6"), wider, y).ok
    assert audit(train(X, y, "-e 1e-6", base=0), X, y).ok


def test_a_sigmoid_model_is_not_passed(train):
    X, y = blobs()
    assert causes(audit(train(X, y, "-t 3 -e 1e-6"), X, y)) == ["indefinite kernel"]


def test_refusals(train):
    X, y = blobs()
    path = train(X, y, "")
    for words, data, options in [
        ("uses feature 3", (X[:, :2], y), {}),
        ("no row of X", (1.01 * X, y), {}),
        ("another class", (X, 1 - y), {}),
        ("labels 5, 6", (X, y + 5), {}),
        ("words", (X, np.array(["a", "b"])[y]), {}),
        ("has no nu", (X, y), {"nu": 0.5}),
        ("positive", (X, y), {"C": -1}),
        ("label 7", (X, y), {"class_weight": {7: 2}}),
        ("must map", (X, y), {"class_weight": "balanced"}),
    ]:
        with pytest.raises(DataError, match=words):
            audit(path, *data, **options)
    X, y = X[:45], np.arange(45) % 3 == 0
    with pytest.raises(DataError, match="no optimum"):
        audit(train(X, y.astype(int), "-s 1"), X, y, nu=0.9)


def test_scikit_learn_is_not_imported(train):
    path = train([[1.0], [3.0]], [0, 1], "-t 0")
    code = (
        "import sys, svmsym; assert svmsym.audit(sys.argv[1], [[1], [3]], [0, 1]).ok;"
        "assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 0


def test_svmguide1(shared_data):
    model = read_libsvm_model(shared_data / "svmguide1.model")
    train, test = read_data(shared_data / "svmguide1"), read_data(shared_data / "svmguide1.t")
    (fit,) = read_libsvm_fits(model, train.X, train.y, None, {}).fits
    predicted = np.where(fit.scores(test.X) > 0, *model.label)
    assert np.array_equal(predicted, np.loadtxt(shared_data / "svmguide1.predict"))
    report = audit(model, train.X, train.y)
    assert (report.parameters, report.differing) == ({"C": 1}, 0)

    # At svm-train's default -e, this model just misses the default tolerance.
    c, vectors = model.coefficients[0], model.vectors[:, 1:].toarray()
    squared = c @ rbf_kernel(vectors, gamma=0.25) @ c
    scores = rbf_kernel(train.X, vectors, gamma=0.25) @ c - model.rho[0]
    primal = squared / 2 + np.maximum(1 - (2 * train.y - 1) * scores, 0).sum()
    assert report.gap == pytest.approx(1 - (np.abs(c).sum() - squared / 2) / primal, rel=1e-4)
    assert 1e-4 < report.suboptimality <= report.gap < 2e-4
    assert (report.ok, causes(report)[0]) == (False, "stopped early")
