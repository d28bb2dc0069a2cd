"""Margins, losses, regularisers and J, against the known values."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sympy import Rational, sqrt

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.margins import (
    data_margin,
    hinge_loss,
    objective,
    point_margin,
    regulariser,
    zero_one_loss,
)

X, y = EIGHTEEN_POINTS
BEST = [Fraction(-6, 41), Fraction(14, 41)], Fraction(-19, 41)


@pytest.mark.parametrize(
    ("theta", "theta_0", "exact", "about"),
    [
        ([0, Rational(1)], -2, 1, 1),
        ([Rational(-1, 2), 1], -1.5, 6 / sqrt(5), 2.6833),
        (*BEST, 41 / sqrt(232), 2.6918),
    ],
)
def test_the_margins_of_three_lines(theta, theta_0, exact, about):
    assert data_margin(X, y, theta, theta_0) == exact
    assert (
        data_margin(sympy.Matrix(X).applyfunc(Rational), sympy.Matrix(y), theta, theta_0) == exact
    )
    for points in (X, sparse.csr_array(X)):
        margin = data_margin(points, y, list(map(float, theta)), float(theta_0))
        assert type(margin) is float and margin == pytest.approx(about, abs=5e-5)


def test_a_symbolic_margin_is_the_definition_and_ignores_the_scale():
    a, b, offset, u, v, label = sympy.symbols("a b theta_0 u v y", real=True)
    c = sympy.Symbol("c", positive=True)
    margin = point_margin([u, v], label, sympy.Matrix([a, b]), offset)
    assert margin == label * (a * u + b * v + offset) / sqrt(a**2 + b**2)
    assert sympy.simplify(point_margin([u, v], label, [c * a, c * b], c * offset) - margin) == 0
    assert sympy.simplify(point_margin([u, v], label, [-a, -b], -offset) + margin) == 0


@pytest.mark.parametrize("c", [1e-200, 0.3, 1e100])
def test_the_scale_changes_no_numeric_margin(c):
    margins = point_margin(X, y, [-1, 2], -3)
    assert point_margin(X, y, [-c, 2 * c], -3 * c) == pytest.approx(margins)
    assert data_margin(X, y, [-c, 2 * c], -3 * c) == pytest.approx(margins.min())


def test_the_four_hinge_losses():
    points, labels = [(-5, 7), (2, 5), (-2, -3), (4, -4)], [1, -1, -1, -1]
    exact = hinge_loss(point_margin(points, labels, sympy.Matrix([-1, 1]), -1), 2 * sqrt(2))
    assert list(exact) == [0, Rational(3, 2), Rational(1, 2), 0]
    floats = hinge_loss(point_margin(points, labels, [-1, 1], -1), 8**0.5)
    assert floats == pytest.approx([0, 1.5, 0.5, 0])


def test_a_point_on_the_boundary_is_an_error():
    assert list(zero_one_loss([-1, 0, 1e-300])) == [1, 1, 0]
    assert zero_one_loss(point_margin([0.1, 0.2], 1, [Rational(1), 1], -0.3)) == 1
    z = sympy.Symbol("z", real=True)
    assert [zero_one_loss(z).subs(z, value) for value in (-1, 0, 1)] == [1, 1, 0]


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e6))
def test_the_hinge_loss_is_never_below_the_zero_one_loss(gamma, reference):
    assert hinge_loss(gamma, reference) >= zero_one_loss(gamma)


def test_the_symbolic_loss_and_regularisers():
    g, r, a, b = sympy.symbols("gamma gamma_ref a b")
    assert hinge_loss(g, r) == sympy.Max(0, 1 - g / r)
    assert regulariser([a, b]) == a**2 + b**2
    assert regulariser([a, b], prior=[1, 0.5]) == (a - 1) ** 2 + (b - Rational(1, 2)) ** 2
    assert (regulariser([3, 4]), regulariser([3, 4], [3, 2])) == (25, 4)


def test_the_objective_is_exact_and_takes_either_loss():
    weight = sympy.Symbol("lambda")
    assert objective(X, y, *BEST, weight) == weight * Rational(232, 1681)
    assert objective(*TWENTY_POINTS, [-3.1, 7], 1.75, 0, loss=zero_one_loss) == 2 / 20
    assert objective(X, y, [0, 0], 0, Fraction(1), loss=zero_one_loss, prior=([1, 2], 3)) == 15


def test_the_objective_is_what_the_catalogue_minimises():
    plain = svmsym.solve("hinge", *TWENTY_POINTS, lambda_=0.3)
    J = objective(*TWENTY_POINTS, plain["theta"], plain["theta_0"], 0.3)
    assert pytest.approx(plain.objective) == J
    s = svmsym.solve(
        "hinge-prior", *TWENTY_POINTS, lambda_=0.3, theta_prior=[1, 2], theta_0_prior=3
    )
    J = objective(*TWENTY_POINTS, s["theta"], s["theta_0"], 0.3, prior=([1, 2], 3))
    assert pytest.approx(s.objective) == J


def test_labels_and_shapes_are_read_as_solve_reads_them():
    assert data_margin(X, np.where(y > 0, "yes", "no"), [0, 1], -2) == 1
    assert data_margin(X, y > 0, [0, Fraction(1)], -2) == 1
    assert list(point_margin([1, -3], [1, -1], 2)) == [1, 3]
    assert point_margin([3, 4], -1, [3, 4]) == -5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: data_margin(X, y, [0, 0], 1), "theta is 0"),
        (lambda: data_margin(X, y, [Rational(0), 0], 1), "theta is 0"),
        (lambda: data_margin(X, y, [1, 2, 3]), "theta has 3"),
        (lambda: data_margin(X, y[:5], [1, 2]), "y has 5"),
        (lambda: data_margin([], [], [1, 2]), "empty"),
        (lambda: data_margin(X, np.arange(18), [1, 2]), "two classes"),
        (lambda: data_margin(X, y, [1, 2], [1, 2]), "theta_0 must be one number"),
        (lambda: point_margin([1, 2], 0, [1, 2]), "1 or -1"),
        (lambda: point_margin([1, np.nan], 1, [1, 2]), "NaN"),
        (lambda: point_margin([1, np.nan], 1, [Fraction(1), 2]), "real numbers"),
        (lambda: point_margin([1, "a+b"], 1, [Fraction(1), 2]), "real numbers"),
        (lambda: point_margin([[1, 2], [3]], [1, -1], [Fraction(1), 2]), "rectangular"),
        (lambda: hinge_loss(sympy.I), "not a real number"),
        (lambda: hinge_loss(1, 0), "gamma_ref must be positive"),
        (lambda: hinge_loss(1, -sqrt(2)), "gamma_ref must be positive"),
        (lambda: regulariser([1, 2], [1]), "prior has 1"),
        (lambda: objective(X, y, [1, 2], 0, -1), "lambda_ must be 0 or more"),
        (lambda: objective(X, y, [1, 2], 0, 1, prior=[1, 2, 3]), "pair"),
        (lambda: objective(X, y, [1, 2], 0, 1, loss=sum), "1 values for 18"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(svmsym.DataError, match=message):
        call()
