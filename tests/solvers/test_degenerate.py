"""Random small QPs, with dependent, fixed, free and empty parts. Each outcome carries its proof."""

from collections import Counter

import numpy as np
import pytest

from svmsym.solvers.qp import InfeasibleQP, UnboundedQP
from tests.solvers import shapes


def outcome(qp):
    try:
        answer = shapes.solve(qp)
    except UnboundedQP as error:
        shapes.assert_is_ray(qp, error.ray)
        return "unbounded"
    except InfeasibleQP as error:
        shapes.assert_is_farkas(qp, error.farkas)
        return "infeasible"
    objective, gap = shapes.judge(qp, answer, exact=qp.size > 0)
    assert gap * max(abs(objective), 1e-300) <= 1e-11 * max(abs(objective), 1)
    return "solved"


def test_random_problems_are_solved_or_refuted():
    counts = Counter(outcome(shapes.random_qp(seed)) for seed in range(400))
    assert min(counts[kind] for kind in ("solved", "unbounded", "infeasible")) >= 15


@pytest.mark.parametrize("seed", [252, 662, 1074, 1238])
def test_optima_that_form_an_unbounded_set(seed):
    assert outcome(shapes.random_qp(seed)) == "solved"


def test_no_variables():
    assert outcome(shapes.build([], np.zeros(0))) == "solved"
    assert outcome(shapes.build([], np.zeros(0), np.zeros((1, 0)), 1.0)) == "infeasible"


def test_an_equality_with_one_free_variable_is_met_exactly():
    qp = shapes.build([], [1.0, 2.0, 3.0], np.ones((1, 3)), 0.7, upper=0.5)
    assert shapes.solve(qp).u.tolist() == [0.5, 0.7 - 0.5, 0]


def test_the_proofs_are_checked():
    qp = shapes.soft_margin([0, 1, 2], [1, -1, 1], np.inf)
    with pytest.raises(AssertionError):
        shapes.assert_is_ray(qp, np.array([1, 1, 0.0]))
    with pytest.raises(AssertionError):
        shapes.assert_is_farkas(qp, np.ones(1))
