"""Whatever is wrong with a kernel is a DataError that says so."""

from fractions import Fraction

import numpy as np
import pytest

import svmsym
from svmsym import CustomKernel, DataError, FeatureMap
from svmsym.examples import TWENTY_POINTS
from svmsym.sklearn import SVC

X, y = TWENTY_POINTS
FUNCTIONS = {
    r"gave float64 of shape \(\)": lambda a, b: 1.0,
    r"gave float64 of shape \(20,\)": lambda a, b: (a * a).sum(axis=1),
    r"gave float64 of shape \(\d+, \d+\)": lambda a, b: b @ a.T,  # right until it predicts
    r"gave float64 of shape \(20, 20, 1\)": lambda a, b: (a @ b.T)[..., None],
    "gave object": lambda a, b: None,
    "gave <U1": lambda a, b: "k",
    "gave complex": lambda a, b: a @ b.T + 1j,
    "overflows": lambda a, b: a @ b.T * np.nan,
    "undefined": lambda a, b: np.ma.sqrt(a @ b.T),
    "ValueError: shapes": lambda x, z: np.dot(x, z),  # written for two points
    "ValueError: .*inhomogeneous": lambda a, b: [[1], [1, 2]],
    "TypeError: .*1 positional": lambda a: a @ a.T,
    "KeyError: 'gamma'": lambda a, b: {}["gamma"],
}


@pytest.mark.parametrize("cause", FUNCTIONS)
def test_a_function_that_gives_no_matrix(cause):
    with pytest.raises(DataError, match=f"^kernel: f.*{cause}"):
        svmsym.solve("soft-margin", X, y, kernel=CustomKernel(FUNCTIONS[cause])).predict(X[:3])
    with pytest.raises(DataError, match=f"^kernel: f.*{cause}"):
        SVC(kernel=FUNCTIONS[cause]).fit(X, y).predict(X[:3])


def test_the_functions_own_error_is_kept_as_the_cause():
    with pytest.raises(DataError) as caught:
        CustomKernel(lambda a, b: 1 / 0).between(X, X)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_complex_points_are_refused():
    with pytest.raises(DataError, match="complex"):
        svmsym.RBF().between(X + 1j, X)


def test_a_loaded_feature_map_is_applied_to_its_support_vectors_alone(tmp_path):
    s = svmsym.solve("soft-margin", X + 9, y, kernel=FeatureMap(["log(x1)", "1/x2"]), C=1e3)
    s.save(tmp_path / "s.json")
    assert len(s.support) < 20
    assert np.array_equal(svmsym.load(tmp_path / "s.json").predict(X + 9), s.predict(X + 9))


def test_a_fraction_reaches_the_certificate_exactly():
    kernel = svmsym.Polynomial(1, Fraction(1, 3), 0)
    proof = svmsym.solve("hard-margin", [[-1], [1]], [-1, 1], kernel=kernel).certify()
    assert proof["alpha"] == [Fraction(3, 2)] * 2 and proof.check().ok
