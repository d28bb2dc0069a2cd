"""The features that the verifier reads lie within their stated radius of the true ones."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

from svmsym import RBF, CustomKernel, DataError, FeatureMap, Polynomial
from svmsym.kernels.enclosure import feature_table

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(0.1, 1, (6, 2)) * 10.0 ** np.arange(-3, 3)[:, None]


def exact(number):
    return Fraction(*number.as_integer_ratio())


def dot(x, z):
    return sum(exact(a) * exact(b) for a, b in zip(x, z, strict=True))


@pytest.mark.parametrize(
    ("kernel", "of_product"),
    [
        (Polynomial(3, 0.1, 0.7), lambda p: (Fraction(0.1) * p + Fraction(0.7)) ** 3),
        (Polynomial(9, 1 / 3, 0), lambda p: (Fraction(1 / 3) * p) ** 9),
        (CustomKernel("(dot(x, z) + 2)^2 + dot(x, z)^4/3"), lambda p: (p + 2) ** 2 + p**4 / 3),
    ],
)
def test_the_features_give_the_exact_kernel(kernel, of_product):
    value, radius = feature_table(kernel, POINTS)
    assert np.all(radius <= 20 * np.finfo(np.longdouble).eps * value)
    for i, j in np.ndindex(6, 6):
        error = abs(dot(value[i], value[j]) - of_product(dot(POINTS[i], POINTS[j])))
        assert error <= dot(value[i], radius[j]) + dot(radius[i], value[j] + radius[j])


@pytest.mark.parametrize(
    "feature",
    [
        "sqrt(x1^2 + 1e12) - 1e6",
        "exp(x1/3) - log(x2/7)",
        "sin(1e9*x1/3) + cos(pi*x2)",
        "x1^(x2/70) / (x2 - x1/3)^2",
        "asin(tanh(x1/90)) + acos(x1/norm(x)) + atan(x2/3)",
        "max(x1/3, abs(x2 - 1/7)) * min(x1, 1/3)",
    ],
)
def test_a_formula_lies_within_its_radius(feature):
    kernel = FeatureMap([feature], 2)
    value, radius = feature_table(kernel, POINTS)
    for point, [midpoint], [reach] in zip(POINTS, value, radius, strict=True):
        x1, x2 = map(sympy.Rational, point)
        named = {"x1": x1, "x2": x2, "norm(x)": sympy.sqrt(x1**2 + x2**2)}
        [formula] = kernel.expressions
        true = formula.subs({symbol: named[symbol.name] for symbol in formula.free_symbols})
        assert abs(true.evalf(60) - sympy.Rational(exact(midpoint))) <= sympy.Rational(reach)
        assert reach <= 1e12 * np.finfo(np.longdouble).eps * max(abs(midpoint), 1)


@pytest.mark.parametrize(
    "kernel",
    [RBF(), Polynomial(2, 1, -1), Polynomial(100), CustomKernel("dot(x, z)^2 - dot(x, z)")],
)
def test_other_kernels_have_no_table(kernel):
    with pytest.raises(DataError, match="feature"):
        feature_table(kernel, POINTS)
