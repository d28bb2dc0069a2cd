import math

import numpy as np
import pytest
import sympy

from svmsym.errors import DataError
from svmsym.kernels import (
    RBF,
    CustomKernel,
    FeatureMap,
    Linear,
    Polynomial,
    Precomputed,
    Sigmoid,
)
from svmsym.symbolic import features

x1, x2, z1, z2 = sympy.symbols("x1 x2 z1 z2", real=True)
CONIC = FeatureMap(["1", "x1^2", "x2^2", "x1*x2", "x1", "x2"])


def test_the_conic_map_makes_every_conic_linear():
    weights = sympy.symbols("f a c b d e")
    f, a, c, b, d, e = weights
    linear = sum(w * feature for w, feature in zip(weights, CONIC.expressions, strict=True))
    assert linear == a * x1**2 + b * x1 * x2 + c * x2**2 + d * x1 + e * x2 + f
    assert CONIC.transform([[2, 3]]).tolist() == [[1, 4, 9, 6, 2, 3]]


def test_the_conic_map_spans_the_quadratic_kernel_but_is_not_its_map():
    assert CONIC.spans_same_as(Polynomial(2))
    assert not CONIC.is_map_of(Polynomial(2))
    missing = sympy.expand((x1 * z1 + x2 * z2 + 1) ** 2 - CONIC.kernel())
    assert missing == x1 * x2 * z1 * z2 + x1 * z1 + x2 * z2


def test_the_quadratic_kernel_has_factors_of_root_two():
    root = sympy.sqrt(2)
    expected = (1, root * x1, root * x2, x1**2, root * x1 * x2, x2**2)
    assert Polynomial(2).feature_map(2).expressions == expected
    assert sympy.factor(FeatureMap(expected).kernel()) == (x1 * z1 + x2 * z2 + 1) ** 2


@pytest.mark.parametrize(
    "kernel, d",
    [(Polynomial(1), 1), (Polynomial(3, 1 / 13, 0.1), 3), (Polynomial(4, math.pi, 0), 2)],
)
def test_polynomial_maps_give_their_kernels_back(kernel, d):
    mapped, x = kernel.feature_map(d), np.random.default_rng(0).normal(size=(6, d))
    assert len(mapped.features) == math.comb(d + kernel.degree - (kernel.coef0 == 0), kernel.degree)
    np.testing.assert_allclose(mapped.between(x, x), kernel.between(x, x), atol=1e-11)
    assert mapped.is_map_of(kernel) and mapped.spans_same_as(kernel)
    assert not mapped.is_map_of(Polynomial(kernel.degree, kernel.gamma * (1 + 1e-15), kernel.coef0))


def test_a_wrong_polynomial_map_is_caught(monkeypatch):
    monkeypatch.setattr(features, "polynomial_features", lambda *_: CONIC.expressions)
    with pytest.raises(AssertionError, match="do not give it back"):
        Polynomial(2).feature_map(2)


@pytest.mark.parametrize(
    "texts, kernel, exact, spans",
    [
        (["(x1 + x2)/sqrt(2)", "(x1 - x2)/sqrt(2)"], Linear(), True, True),
        (["x1 + sqrt(3)*x2", "x1", "0", "2*x1"], Linear(), False, True),
        (["x1 + sqrt(2)*x2", "sqrt(2)*x1 + 2*x2"], Linear(), False, False),
        (["x1^2", "x2^2", "x1*x2"], Polynomial(2, coef0=0), False, True),
        (["x1^2", "x2^2", "x1*x2"], Polynomial(2), False, False),
        (["x1", "x2^2"], Linear(), False, False),
        (["x1^2 + x2^2"], CustomKernel("norm(x)^2 * sum(k, z[k]^2)"), True, True),
        (CONIC.features[::-1], CONIC, True, True),
    ],
)
def test_maps_against_kernels(texts, kernel, exact, spans):
    assert FeatureMap(texts).is_map_of(kernel) is exact
    assert FeatureMap(texts).spans_same_as(kernel) is spans


def test_maps_that_are_not_polynomials():
    waves = FeatureMap(["cos(x1)", "sin(x1)"])
    assert waves.is_map_of(CustomKernel("cos(x1 - z1)"))
    assert not waves.is_map_of(CustomKernel("cos(x1 + z1)"))
    assert not CONIC.is_map_of(RBF())
    assert not FeatureMap(["abs(x1)"]).is_map_of(Linear())
    with pytest.raises(DataError, match="no proof"):
        FeatureMap(["min(x1, 1000)"]).is_map_of(Linear())


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: Polynomial(10).feature_map(100), "limit of 2000"),
        (lambda: Polynomial(coef0=-1).feature_map(2), "no real feature map"),
        (lambda: Polynomial().feature_map(0), "d must"),
        (lambda: CONIC.is_map_of(Precomputed()), "has a formula"),
        (lambda: CONIC.spans_same_as(RBF()), "only for polynomials"),
        (lambda: FeatureMap(["x50"]).spans_same_as(Polynomial(50)), "limit of 20000"),
        (lambda: FeatureMap(["norm(x)"]).is_map_of(Linear()), "needs a width"),
        (lambda: FeatureMap(["x3"], width=2), "width must"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(DataError, match=message):
        attempt()


def test_sympy_features_are_read_by_name():
    a, b = sympy.symbols("x1 x_2")
    given = FeatureMap([0.1 * a**2, sympy.Abs(b), sympy.Max(a, b), sympy.E * a])
    written = FeatureMap(["x1**2/10", "abs(x2)", "max(x1, x2)", "exp(1)*x[1]"])
    assert given == written


def test_formulas_print_for_documents():
    assert str(Polynomial(2, 1 / 13).formula()) == "(dot(x, z)/13 + 1)**2"
    assert str(Sigmoid(0.5, -1).formula()) == "tanh(dot(x, z)/2 - 1)"
    assert sympy.latex(Linear().formula()) == r"\langle x, z \rangle"
    assert sympy.latex(RBF(2).formula()) == r"e^{- 2 \lVert x - z \rVert^{2}}"
    assert Precomputed().formula() is None


@pytest.mark.parametrize(
    "text, known",
    [
        ("exp(-norm(x - z)) * (2 + dot(x, z))^3 / 7", True),
        ("exp(dot(x, z) - 1 - norm(z - x)^2)", True),
        ("exp(-norm(x - z)^3)", False),
        ("exp(norm(x - z)^2)", False),
        ("exp(-dot(x, z))", False),
        ("exp(-dot(x, z) * norm(x - z))", False),
        ("dot(x, z) - 1", False),
        ("1 / (9 + dot(x, z))", False),
        ("norm(x - z)^2", False),
    ],
)
def test_closure_rules_agree_with_eigenvalues(text, known):
    x, kernel = np.random.default_rng(0).uniform(-1, 1, (40, 2)), CustomKernel(text)
    assert kernel.positive_semidefinite is (known or None)
    assert (np.linalg.eigvalsh(kernel.between(x, x))[0] > -1e-10) == known
