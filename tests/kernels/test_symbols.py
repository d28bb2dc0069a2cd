"""Kernels whose parameters are symbols, and θ in the coordinates of a feature map."""

import pickle

import numpy as np
import pytest
import sympy

import svmsym
from svmsym.examples import XOR
from tests.support.problems import CATALOGUE, data_for

gamma, sigma, p, c = sympy.symbols("gamma sigma p c")
SYMBOLIC = [
    svmsym.RBF(1 / (2 * sigma**2)),
    svmsym.Polynomial(p, 1, c),
    svmsym.Sigmoid(gamma, c),
]


@pytest.mark.parametrize("kernel", SYMBOLIC)
def test_a_symbol_is_kept_in_the_formula_and_refused_in_any_computation(kernel):
    numbers = {gamma: 2, sigma: 2, p: 2, c: 2}
    plain = type(kernel)(*(sympy.sympify(v).subs(numbers) for v in _arguments(kernel)))
    assert kernel.formula() != kernel.formula().subs(numbers) == plain.formula()
    X, y = XOR
    for use in (
        lambda: svmsym.solve("soft-margin", X, y, kernel=pickle.loads(pickle.dumps(kernel))),
        lambda: svmsym.solve("mkl", X, y, kernel=[plain, kernel]),
        lambda: svmsym.fit("soft-margin", X, y, kernel=kernel),
        lambda: kernel.between(X, X),
        lambda: svmsym.FeatureMap(["x1"]).is_map_of(kernel),
    ):
        with pytest.raises(svmsym.DataError, match="printed but not computed"):
            use()


def _arguments(kernel):
    return [getattr(kernel, n) for n in ("degree", "gamma", "coef0") if hasattr(kernel, n)]


def test_a_symbol_that_cannot_be_the_parameter_is_refused():
    with pytest.raises(svmsym.DataError, match="gamma must be a positive"):
        svmsym.RBF(sympy.Symbol("g", negative=True))
    with pytest.raises(svmsym.DataError, match="degree must be a whole number"):
        svmsym.Polynomial(sympy.Symbol("q", integer=False))
    assert svmsym.Polynomial(2, 1, c).positive_semidefinite is None
    assert svmsym.Polynomial(2, 1, sympy.Symbol("c", positive=True)).positive_semidefinite


@pytest.mark.parametrize("name", ["soft-margin", "crammer-singer", "logistic", "max-margin"])
def test_theta_has_the_coordinates_of_a_feature_map(name, tmp_path):
    features = svmsym.FeatureMap(["x1", "x2 * x3", "x1^2", "x3"])
    data = data_for(CATALOGUE[name])
    mapped = svmsym.solve(name, **data | {"X": features.transform(data["X"])})
    solution = svmsym.solve(name, **data, kernel=features)
    solution.save(tmp_path / "s.json")
    for own in (solution, svmsym.load(tmp_path / "s.json")):
        assert own["theta"] == pytest.approx(mapped["theta"], abs=1e-4)
    assert np.any(solution["theta"]) and "theta" not in solution
    with pytest.raises(KeyError, match="FeatureMap"):
        svmsym.solve(name, **data, kernel=svmsym.RBF())["theta"]
