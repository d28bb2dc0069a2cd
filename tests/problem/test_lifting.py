"""Lifting keeps a problem's meaning where conditions and functions meet."""

import numpy as np
import pytest

import svmsym
from svmsym import Problem

HEADER = "index i in 1..n\ndata c[i]\nvariable a\n"


@pytest.mark.parametrize(("n", "optimum"), [(2, 0), (4, 4)])
def test_a_domain_is_imposed_only_where_its_term_exists(n, optimum):
    text = "minimize 1 + (a + 1)^2 + sum(i, 9 * c[i]^2 * max(0, -log(a)) for i > 3)"
    solution = svmsym.solve(Problem.parse(HEADER + text), c=np.ones(n))
    assert solution.verified and solution.objective == pytest.approx(1 + optimum)


def test_a_square_may_be_bounded_under_a_condition():
    text = (
        "variable z[i]\nmaximize sum(i, z[i]) - a^2\nu[i]: z[i]^2 <= c[i] for i < n\nv: z[n] <= a"
    )
    solution = svmsym.solve(Problem.parse(HEADER + text), c=[4, 9, 1])
    assert solution.verified and solution["z"] == pytest.approx([2, 3, 0.5], abs=1e-6)


def test_a_variable_may_be_inside_several_functions():
    solution = svmsym.solve(Problem.parse("variable a\nminimize exp(a) - log(a) + a^2 + 2 / a"))
    a = solution["a"]
    assert solution.verified and np.exp(a) - 1 / a + 2 * a == pytest.approx(2 / a**2, abs=1e-4)


@pytest.mark.parametrize("power", [3, 4, 5, 6])
def test_a_whole_power_of_a_nonnegative_variable_is_convex(power):
    text = f"variable a: nonnegative\nminimize a^{power} - 2 * a"
    solution = svmsym.solve(Problem.parse(text))
    assert solution.verified
    assert solution["a"] == pytest.approx((2 / power) ** (1 / (power - 1)), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_equalities_that_differ_by_rounding_do_not_make_a_problem_unbounded(seed):
    text = (
        "index i in 1..n\ndata x[i]: vector\ndata y[i]: sign\n"
        "param r: in (0, 1)\nvariable w: vector\n"
        "minimize 1 + sum(i, (1 - r) * abs(y[i] * dot(w, x[i]) - dot(w, x[i])))"
    )
    random = np.random.default_rng(seed)
    X = random.normal(size=(2, 3)) * [[100], [1]]
    solution = svmsym.solve(Problem.parse(text), X, [1, -1], r=random.uniform(0.5, 0.9))
    assert solution.objective == pytest.approx(1)


def test_a_vector_that_a_condition_shuts_out_does_not_make_the_problem_look_movable():
    text = (
        "index i in 1..n\ndata x[i]: vector\nvariable w: vector\n"
        "minimize norm(w)^2 + sum(i, norm(w - x[i])^2 for i > 1)"
    )
    solution = svmsym.solve(Problem.parse(text), [[9.0], [3.0], [6.0]])
    assert solution.verified and solution["w"] == pytest.approx([3])


def test_a_direction_that_nothing_holds_does_not_spoil_the_optimum():
    text = (
        "index i in 1..n\nindex k in 1..3\ndata x[i]: vector\nvariable v: vector\n"
        "minimize log(1 + exp(-dot(v, x[n]) / 4)) + sqrt(sum(k, dot(v, x[n])^2))"
    )
    solution = svmsym.solve(Problem.parse(text), [[0.3, -1.1, 0.7]])
    assert solution.verified and solution.objective == pytest.approx(np.log(2))
