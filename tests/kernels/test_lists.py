"""kernel=[k1, k2]: x[i, m] is row i under the m-th kernel."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym.model import cross_validate
from tests.numeric.test_wider import module_of, rbf
from tests.numeric.wider import GRADES, SIGNS, X

KERNELS = [svmsym.Linear(), svmsym.RBF(gamma=0.5), svmsym.Polynomial(2, gamma=Fraction(1, 3))]
NEW = X[:5] + 0.3
SUMMED = svmsym.Problem.parse(
    svmsym.catalogue()["mkl"].text.replace("sum(m, norm(theta[m]))^2", "sum(m, norm(theta[m])^2)")
)


@pytest.mark.parametrize("method", ["cvxopt", "working-set"])
def test_squared_norms_give_the_sum_of_the_kernels(method):
    def total(a):
        return sum(kernel.between(a, X) for kernel in KERNELS)

    solution = svmsym.solve(SUMMED, X, SIGNS, kernel=KERNELS, method=method)
    expected = svmsym.solve("soft-margin", total(X), SIGNS, kernel=svmsym.Precomputed())
    assert solution.verified and solution.objective == pytest.approx(expected.objective)
    assert solution.decision_function(NEW) == pytest.approx(expected.decision_function(total(NEW)))


def test_it_matches_the_kernels_own_coordinates():
    solution = svmsym.solve("mkl", sparse.csr_array(X), SIGNS, C=10, kernel=KERNELS)
    spectra = [np.linalg.eigh(kernel.between(X, X)) for kernel in KERNELS]
    points = np.stack([vectors * np.sqrt(abs(values)) for values, vectors in spectra], axis=1)
    expected = svmsym.solve("mkl", points, SIGNS, C=10)
    assert solution.verified and solution.kernel == KERNELS
    assert solution.objective == pytest.approx(expected.objective)
    assert solution.decision_function(X) == pytest.approx(expected.decision_function(points), 1e-5)


@pytest.mark.parametrize("problem", ["mkl", SUMMED])
def test_it_saves_certifies_and_generates(problem, tmp_path):
    solution = svmsym.solve(problem, X, SIGNS, kernel=KERNELS)
    solution.save(tmp_path / "saved.json")
    loaded, scores = svmsym.load(tmp_path / "saved.json"), solution.decision_function(NEW)
    assert np.array_equal(loaded.decision_function(NEW), scores)
    assert loaded.kernel[2].unrounded == {"gamma": Fraction(1, 3)}
    assert loaded.verify(X, SIGNS).ok and not loaded.verify(X + 0.01, SIGNS).ok
    certificate = loaded.certify(X, SIGNS)
    assert certificate.check(X, SIGNS).ok and not certificate.check(X + 0.01, SIGNS).ok
    module = module_of(problem)
    found = module.solve(X, SIGNS, kernel=[None, rbf, lambda A, B: (A @ B.T / 3 + 1) ** 2])
    assert found["objective"] == pytest.approx(solution.objective)
    found["theta_0"] = solution["theta_0"]  # with no free support vector, it is not unique
    assert module.decision_function(found, NEW) == pytest.approx(scores, abs=1e-3)


def test_fit_takes_a_list_or_one_kernel(tmp_path):
    model = svmsym.fit("mkl", X, GRADES, kernel=KERNELS, scale="standard", C=100)
    model.save(tmp_path / "saved.json")
    loaded = svmsym.load(tmp_path / "saved.json")
    assert loaded.verify(X, GRADES).ok and np.array_equal(loaded.predict(X), GRADES)
    views = np.stack([X, X**2], axis=1)
    assert svmsym.fit("mkl", views, GRADES, kernel=KERNELS[1]).predict(views).shape == GRADES.shape
    assert cross_validate("mkl", X, SIGNS, {"C": [1]}, folds=2, kernel=KERNELS).best.verified


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("mkl", {"kernel": []}, "the list is empty"),
        ("mkl", {"kernel": [KERNELS[0], "rbf"]}, r"kernel\[1\] must be a kernel"),
        ("mkl", {"kernel": [svmsym.Precomputed()]}, r"kernel\[0\] must be a kernel on the rows"),
        ("mkl", {"kernel": KERNELS, "M": 2}, "the list of kernels has 3 entries, but the size M"),
        ("mkl", {}, r"shape \(n, M, d\).* pass kernel=\[k1, k2\]"),
        ("soft-margin", {"kernel": KERNELS}, "A list needs points with an index for its kernels"),
    ],
)
def test_misuse_is_named(problem, options, message):
    with pytest.raises(svmsym.DataError, match=message):
        svmsym.solve(problem, X, SIGNS, **options)


def test_a_file_of_version_3_opens():
    path = Path(__file__).with_name("list-3.json")
    loaded, points, labels = svmsym.load(path), [[0], [1], [2], [3]], [1, -1, -1, 1]
    assert json.loads(path.read_text())["version"] == 3
    assert loaded.verify(points, labels).ok and loaded.predict(points).tolist() == labels
    with pytest.raises(svmsym.DataError, match="X has 2 features, but the training data has 1"):
        loaded.predict([[0, 1]])
