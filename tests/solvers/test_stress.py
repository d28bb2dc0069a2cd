"""Badly scaled data, judged in exact rationals."""

import itertools

import numpy as np
import pytest

from tests.solvers import shapes
from tests.solvers.shapes import badly_scaled, blobs, judge, solve


def gap(qp, exact=True):
    return judge(qp, solve(qp), exact)[1]


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        (shapes.soft_margin, 300),
        (shapes.squared_hinge, 50),
        (shapes.least_squares, 50),
        (shapes.penalized_bias, 50),
        (shapes.epsilon_svr, 50),
    ],
)
def test_the_target_is_never_missed(shape, count):
    missed = [seed for seed in range(count) if not gap(shape(*badly_scaled(seed))) <= 1e-9]
    assert missed == []


def test_the_target_is_never_missed_after_screening():
    problems = (shapes.soft_margin(*badly_scaled(seed, 5000)) for seed in range(20))
    assert max(gap(qp, exact=False) for qp in problems) <= 1e-9


@pytest.mark.parametrize(
    ("scale", "offset", "C"), list(itertools.product([1e-6, 1e-2, 1e8], [0, 1e6], [1e-6, 1e6]))
)
def test_the_corners_of_the_range(scale, offset, C):
    for seed, distance in enumerate([0.5, 0.5, 6, 6]):
        x, y = blobs(15, 3, seed, distance)
        assert gap(shapes.soft_margin(x * scale + offset, y, C)) <= 1e-9


def test_a_huge_penalty_leaves_no_violation():
    x, y = blobs(40, 3, distance=6)
    answer = solve(shapes.soft_margin(x * 1e8, y, 1e6))
    margins = y * ((x * 1e8).astype(np.longdouble) @ answer.explicit[0][0] + answer.y)
    assert 1 <= margins.min() <= 1 + 1e-13
