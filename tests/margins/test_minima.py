"""Minimising J, its three regimes, and the threshold between them."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import svmsym
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS, XOR
from svmsym.margins import hinge_path, minimize_hinge, objective, regime, threshold

X, y = EIGHTEEN_POINTS


def lattice(seed, separable):
    """Small whole numbers, so that ties and repeated rows are common."""
    source = np.random.default_rng(seed)
    points = source.integers(-2, 3, (source.integers(5, 25) if separable else 6, 1 + seed % 3))
    points = np.r_[points, np.full((2, points.shape[1]), [[2], [-2]])].astype(float)
    f = points[:, : 1 + seed % 2].sum(axis=1)
    if separable:
        return points[f != 0], np.sign(f[f != 0])
    return points, np.r_[source.choice([-1, 1], len(points) - 2), 1, -1]


def test_the_threshold_of_the_eighteen_points():
    exact, floats = threshold(X, y, exact=True), threshold(sparse.csr_array(X), y > 0)
    assert (exact.C, exact.lambda_) == (Fraction(116, 1681), Fraction(1681, 4176))
    assert (floats.C, floats.lambda_) == pytest.approx((116 / 1681, 1681 / 4176), rel=1e-12)


@pytest.mark.parametrize(
    ("points", "labels", "C"),
    [
        (np.tile(X, (3, 1)), np.tile(y, 3), Fraction(116, 3 * 1681)),
        ([[0, 1], [1, 1], [2, 1], [1, -1], [1, -1]], [1, 1, 1, -1, -1], Fraction(1, 4)),
        # The point (4, 1) is on the margin, but no choice of multipliers can use it.
        ([[0, 1], [4, 1], [0, -1], [0, -1]], [1, 1, -1, -1], Fraction(1, 2)),
    ],
)
def test_multipliers_that_are_not_unique_are_spread_evenly(points, labels, C):
    assert threshold(points, labels, exact=True).C == C
    assert pytest.approx(float(C), rel=1e-9) == threshold(points, labels).C


@pytest.mark.parametrize("seed", range(24))
def test_the_margin_is_the_inverse_norm_up_to_the_threshold_and_not_above(seed):
    points, labels = lattice(seed, separable=True)
    limit = threshold(points, labels).lambda_
    assert float(threshold(points, labels, exact=True).lambda_) == pytest.approx(limit, rel=1e-9)
    below, at, above = hinge_path(points, labels, [limit / 50, limit, limit * 1.001])
    hard = svmsym.solve("hard-margin", points, labels)
    for found in (below, at):
        assert found.margin == pytest.approx(1 / found.norm, rel=1e-7) and found.unique
        assert found.theta == pytest.approx(hard["theta"], abs=1e-7)
    assert above.margin * above.norm < 1 - 1e-6 and above.loss > 0


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
def test_the_threshold_follows_the_datas_scale(scale, shift):
    found = threshold(np.tile(X, (2, 1)) * scale + shift, np.tile(y, 2))
    assert found.lambda_ == pytest.approx(1681 / 4176 * scale**2, rel=1e-7)


@pytest.mark.parametrize("exact", [False, True])
def test_inseparable_data_has_no_threshold(exact):
    with pytest.raises(svmsym.NotSeparable):
        threshold(*TWENTY_POINTS, exact=exact)


def test_the_three_regimes():
    weights = (0, 0.01, Fraction(1681, 4176), 0.403)
    assert [regime(X, y, w) for w in weights] == ["unregularised", "hard", "hard", "soft"]
    assert [regime(*TWENTY_POINTS, w) for w in (0, 1e-9)] == ["unregularised", "soft"]


def test_without_regularisation_a_separator_reaches_zero_and_is_not_unique():
    found = minimize_hinge(X, y, 0)
    assert found.verified and found.objective == pytest.approx(0, abs=1e-14) and not found.errors
    assert found.unique is False and "not unique: the data is separable" in found.note
    assert objective(X, y, 2 * found.theta, 2 * found.theta_0, 0) == 0


def test_without_regularisation_inseparable_data_may_have_one_minimiser():
    twenty, xor = minimize_hinge(*TWENTY_POINTS, 0), minimize_hinge(*XOR, 0)
    assert twenty.objective > 0.3 and twenty.unique is True and not twenty.note
    assert xor.objective == pytest.approx(1) and xor.unique is False and "no line" in xor.note


@pytest.mark.parametrize("seed", range(40))
def test_uniqueness_agrees_with_the_extent_of_the_optimal_set(seed):
    points, labels = lattice(seed, separable=False)
    count, width = len(labels), points.shape[1] + 1
    rows = -np.c_[labels[:, None] * np.c_[points, np.ones(count)], np.eye(count)]
    cost = np.r_[np.zeros(width), np.ones(count) / count]
    bounds = [(-1e3, 1e3)] * width + [(0, None)] * count
    least = linprog(cost, rows, -np.ones(count), bounds=bounds).fun
    limits = np.r_[rows, [cost]], np.r_[-np.ones(count), least + 1e-12]
    extent = max(
        -linprog(axis, *limits, bounds=bounds).fun - linprog(-axis, *limits, bounds=bounds).fun
        for axis in np.eye(width + count)[:width]
    )
    found = minimize_hinge(points, labels, 0)
    assert found.objective == pytest.approx(least, abs=1e-9)
    assert found.unique is bool(extent < 1e-5)


def test_a_large_weight_leaves_only_the_offset_free():
    found = minimize_hinge(X, y, 100)
    assert found.unique is False and "θ₀" in found.note
    assert objective(X, y, found.theta, found.theta_0 + 0.1, 100) == pytest.approx(found.objective)
    assert minimize_hinge(*XOR, 1).margin is None


def test_a_large_weight_accepts_errors_for_a_smaller_norm():
    small, large = hinge_path(X[3:], y[3:], [0.01, 100])
    assert (small.errors, large.errors) == (0, 6) and large.norm < small.norm / 10


@pytest.mark.parametrize("data", [EIGHTEEN_POINTS, TWENTY_POINTS])
def test_the_norm_never_grows(data):
    path = hinge_path(*data)
    assert all(found.verified for found in path) and path[-1].norm < path[0].norm * 0.7
    for before, after in itertools.pairwise(path):
        assert before.lambda_ < after.lambda_ and after.norm <= before.norm * (1 + 1e-9)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "1", None, True, [1]])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(svmsym.DataError, match="lambda_ must be"):
        minimize_hinge(X, y, weight)


@pytest.mark.parametrize("weights", [[], 1, [1, -1], np.ones((2, 2))])
def test_bad_weights_are_named(weights):
    with pytest.raises(svmsym.DataError, match="lambdas"):
        hinge_path(X, y, weights)


def test_the_exact_threshold_takes_fractions_as_they_are():
    # These line up on the margins only as thirds, so their multipliers are not unique.
    whole = [[0, 0], [1, 1], [2, 2], [0, 2], [1, 3], [2, 4]]
    thirds, y = [[Fraction(v, 3) for v in row] for row in whole], [-1, -1, -1, 1, 1, 1]
    expected = 9 * threshold(whole, y, exact=True).C
    assert expected == threshold(thirds, y, exact=True).C
