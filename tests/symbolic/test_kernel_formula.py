import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmsym.errors import ProblemError, SvmsymError
from svmsym.kernels import CustomKernel, FeatureMap


@pytest.mark.parametrize(
    "text, value",
    [
        ("-x1^2 + 2^-1 - 8/2/2", -10.5),
        ("2**3^2 * 1e-2", 5.12),
        ("dot(x / norm(x), z / norm(z))", 11 / 5 / math.sqrt(5)),
        ("norm(2*x + z)^2 - dot(x - z, z - x)", 157),
        ("exp(-sum(j, abs(x[j] - z[j])))", math.exp(-4)),
        ("sum(k, x[k] * z[k] / norm(x))^2 + sum(k, 1)", 2.2**2 + 2),
        ("max(x_1, z[2], 0) + min(x2, pi)", 3 + math.pi),
        ("sqrt(1e100) * 1e-50 + log(1e99 + x1) / log(10)", 100),
        ("7", 7),
    ],
)
def test_values(text, value):
    assert CustomKernel(text).between([[3, 4]], [[1, 2]])[0, 0] == pytest.approx(value, rel=1e-14)


def test_distances_do_not_cancel():
    assert CustomKernel("norm(x - z)^2").between([[1e9]], [[1e9 + 1]])[0, 0] == 1


@pytest.mark.parametrize(
    "text, column, reason",
    [
        ("", 1, "ends too soon"),
        ("exp(dot(x, z)", 14, "ends too soon"),
        ("2 dot(x, z)", 3, "unexpected 'dot'"),
        ("x1 @ z1", 4, "unexpected '@'"),
        ("__import__('os')", 1, "unexpected '_'"),
        ("1 + gamma * x1", 5, "unknown name 'gamma'"),
        ("open(x1)", 1, "unknown function 'open'"),
        ("x * z", 3, "two vectors"),
        ("x - z", 1, "not a vector"),
        ("dot(x + 1, z)", 7, "cannot be added"),
        ("norm(x1)", 6, "a vector is needed"),
        ("dot(x)", 1, "takes 2"),
        ("x0", 1, "from 1 to"),
        ("x[k]", 3, "index of a sum"),
        ("sum(k, sum(j, x[j]))", 8, "nested"),
        ("x1 / 0", 6, "not a finite real"),
        ("sqrt(-1)", 1, "not a finite real"),
        ("acos(2)", 1, "not a real number"),
        ("9^9^9^9", 5, "at most 100"),
        ("(x1^100)^100", 1, "exponents here multiply"),
        ("exp(exp(exp(99)))", 5, "range of float64"),
        ("exp(1e50 * log(2 * x1))", 5, "at most 100"),
        ("1e999999999", 1, "power of ten"),
        ("1e100^50", 1, "too large"),
        ("-" * 1500 + "1", 31, "nested deeper"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_give_the_column(text, column, reason):
    with pytest.raises(ProblemError, match=reason) as caught:
        CustomKernel(text)
    assert (caught.value.line, caught.value.column) == (1, column)


def test_long_text_and_the_place_of_a_feature():
    with pytest.raises(ProblemError, match="limit of 2000 characters"):
        CustomKernel("x1 + " * 500 + "1")
    with pytest.raises(ProblemError, match="feature 1, line 1, column 4: unknown name 'z1'"):
        FeatureMap(["x1", "x1*z1"])


LEAVES = [
    "x",
    "z",
    "x1",
    "z2",
    "x[k]",
    "0",
    "2",
    "0.5",
    "99",
    "1e90",
    "pi",
    "dot(x, z)",
    "norm(x-z)",
]
FORMS = [
    "({}+{})",
    "({}-{})",
    "{}*{}",
    "{}/{}",
    "({})^({})",
    "dot({},{})",
    "max({},{})",
    "sum(k,{})",
]
FORMS += [
    f"{name}({{}})" for name in ("-", "exp", "log", "sqrt", "abs", "tanh", "cos", "acos", "norm")
]
FORMULAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=12,
)


@settings(max_examples=300)
@given(FORMULAS | st.text("xz12 ()[],^*/+-.e\n²٣", max_size=12))
def test_any_text_is_evaluated_or_refused(text):
    points = np.array([[0.5, -2.0], [0.25, 3.0]])
    try:
        kernel = CustomKernel(text)
        gram = kernel.between(points, points)
    except SvmsymError as error:
        assert str(error)
    else:
        assert np.isfinite(gram).all()
        assert not kernel.positive_semidefinite or gram[0, 1] == pytest.approx(gram[1, 0])
