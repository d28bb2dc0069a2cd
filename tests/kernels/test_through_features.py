"""Where a kernel's matrix has lost the answer, its features still hold it."""

import json
import pickle
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym import CustomKernel, FeatureMap, Polynomial
from svmsym.examples import XOR
from svmsym.sklearn import SVC

pytestmark = pytest.mark.filterwarnings("error")
X, y = np.array([[100.0], [101], [102], [103]]), np.array([-1, 1, -1, 1])
NEW = np.array([[99.5], [101.25], [104]])
CUBIC = Polynomial(3)
PROBLEMS = ["crammer-singer", "epsilon-svr", "hinge", "ls-svm", "nu-svc", "one-class", "svdd"]


def true_scores(proof, points):
    """Of the certified optimum, with the cubic kernel in exact arithmetic."""
    terms = [(a * int(label), int(x)) for a, label, [x] in zip(proof["alpha"], y, X, strict=True)]
    sums = (sum(c * (x * Fraction(z) + 1) ** 3 for c, x in terms) for [z] in points)
    return [float(total + proof["theta_0"]) for total in sums]


@pytest.mark.parametrize("problem", ["soft-margin", "hard-margin"])
@pytest.mark.parametrize(
    "kernel", [CUBIC, CUBIC.feature_map(1), CustomKernel("(dot(x, z) + 1)^3")], ids=type
)
def test_it_verifies_and_predicts_as_the_exact_optimum(problem, kernel):
    s, proof = svmsym.solve(problem, X, y, kernel=kernel), exact(problem)
    assert s.verified and s.kernel == kernel and "theta" not in list(s)
    assert s.objective == pytest.approx(float(proof.objective), rel=s.gap + 1e-15, abs=0)
    assert s["alpha"] == pytest.approx(list(map(float, proof["alpha"])), rel=1e-8)
    assert s.decision_function(NEW) == pytest.approx(true_scores(proof, NEW), rel=1e-8, abs=1e-8)


def exact(problem):
    proof = svmsym.solve(problem, X, y, kernel=CUBIC).certify()
    assert proof.kind == "exact" and proof.check(X, y).ok
    return proof


@pytest.mark.parametrize("problem", PROBLEMS)
def test_each_kind_of_problem_verifies_and_is_saved_whole(problem, tmp_path):
    given = (X, y) if "y" in svmsym.catalogue()[problem].declarations else (X,)
    s = svmsym.solve(problem, sparse.csr_array(X), *given[1:], kernel=CUBIC)
    s.save(tmp_path / "s.json")
    for copy in (svmsym.load(tmp_path / "s.json"), pickle.loads(pickle.dumps(s))):
        assert copy.verify(*given).ok
        assert np.array_equal(copy.decision_function(NEW), s.decision_function(NEW))


def test_each_space_is_mapped_if_it_can_be():
    kernels = {"x": CUBIC, "x_star": svmsym.RBF()}
    s = svmsym.solve("svm-plus", X, y, x_star=X - 100, kernel=kernels)
    mapped = CUBIC.feature_map(1).transform(X)
    plain = svmsym.solve("svm-plus", mapped, y, x_star=X - 100, kernel={"x_star": svmsym.RBF()})
    assert s.verified and s.objective == pytest.approx(plain.objective, rel=2e-8)


def test_a_stored_sample_opens_and_wrong_coordinates_fail(tmp_path):
    path = Path(__file__).parent / "coordinates-2.json"
    loaded = svmsym.load(path)
    assert loaded.verify(X, y).ok
    assert loaded.decision_function(NEW) == pytest.approx(true_scores(exact("soft-margin"), NEW))
    stored = json.loads(path.read_text())
    stored["coordinates"]["theta"][0][3] *= 1 + 1e-7
    (tmp_path / "s.json").write_text(json.dumps(stored))
    assert not svmsym.load(tmp_path / "s.json").verify(X, y)["duality gap"].ok
    stored["coordinates"]["theta"][0].pop()
    (tmp_path / "s.json").write_text(json.dumps(stored))
    with pytest.raises(svmsym.DataError, match="wrong coordinates"):
        svmsym.load(tmp_path / "s.json")


@pytest.mark.parametrize("size", [1e8, 1e15])
def test_the_verdict_is_about_the_true_features(size):
    """The feature is about x1/3, but float64 leaves it few digits."""
    kernel = FeatureMap([f"sqrt({size}^2 + x1*{size}*2/3) - {size}"])
    with warnings.catch_warnings(action="ignore", category=svmsym.AccuracyWarning):
        s = svmsym.solve("hard-margin", [[1], [2]], [-1, 1], kernel=kernel)
    assert s.verified == (size == 1e8 and np.finfo(np.longdouble).eps < 1e-18)
    assert not s.verified or s.objective == pytest.approx(18, rel=2e-8)


def test_separable_data_is_not_refused_and_other_data_is():
    far = 1000 + XOR[0] / 8
    assert svmsym.solve("hard-margin", far, XOR[1], kernel=Polynomial(2), tolerance=1e-5).verified
    with pytest.raises(svmsym.NotSeparable):
        svmsym.solve("hard-margin", X, y, kernel=Polynomial(2))


def test_an_estimator_has_its_usual_attributes():
    model = SVC(kernel="poly", gamma=1, coef0=1).fit(X, y)
    proof = exact("soft-margin")
    assert model.dual_coef_[0] == pytest.approx(
        (y * np.array(proof["alpha"], float))[model.support_]
    )
    assert model.intercept_ == pytest.approx([float(proof["theta_0"])])
    assert model.decision_function(NEW) == pytest.approx(true_scores(proof, NEW))


@pytest.mark.parametrize("problem", ["soft-margin", "hinge"])
def test_the_multipliers_alone_verify(problem):
    s = svmsym.solve(problem, X, y, kernel=CUBIC)
    assert svmsym.verify(problem, X, y, {"alpha": s["alpha"]}, kernel=CUBIC).ok
    assert not svmsym.verify(problem, X, y, {"alpha": s["alpha"] / 2}, kernel=CUBIC).ok


def test_an_ordinary_solve_never_builds_features(monkeypatch):
    monkeypatch.delattr(Polynomial, "_exact_features")
    monkeypatch.delattr(svmsym.kernels.Kernel, "_exact_features")
    assert svmsym.solve("hard-margin", *XOR, kernel=Polynomial(2, 0.37)).verified
