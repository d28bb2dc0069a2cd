"""Duals are written as a person would leave them, and keep their values in SymPy."""

import itertools

import pytest
import sympy

import svmsym
from svmsym.problem import tree as t
from svmsym.problem.unparse import unparse
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.elimination import eliminate, state_conditions
from svmsym.symbolic.export import to_sympy
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.rewriting import between_points
from svmsym.symbolic.squares import Square, dual_function
from tests.support.problems import PROBLEMS
from tests.symbolic import trees
from tests.symbolic.trees import FIRST, LAST, SCOPE, a, call, i, j, k, plus, times, u, v, when, x

DENOISING = """index t in 1..n
index j in 1..m
data y[t]
data D[j, t]
param lambda: positive
variable beta[t]
minimize sum(t, (y[t] - beta[t])^2) / 2 + lambda * """


def dual(problem):
    return eliminate(state_conditions(problem))[0].dual.objective


def count(tree, kind):
    return sum(isinstance(part, kind) for part in t.walk(tree))


@pytest.mark.parametrize(
    "penalty",
    ["sum(j, abs(sum(t, D[j, t] * beta[t])))", "sum(t, abs(beta[t+1] - beta[t]) for t < n)"],
)
def test_total_variation_is_a_completed_square_and_a_constant(penalty):
    square, constant = dual(svmsym.Problem.parse(DENOISING + penalty)).terms
    assert unparse(constant) == "1 / 2 * sum(t, y[t]^2)"
    assert unparse(square).startswith("-1 / 2 * sum(t, (") and unparse(square).endswith(")^2)")
    assert "y" in t.names_in(square)


@pytest.mark.parametrize("name", ["structured", "weston-watkins", "ranking", "universum"])
def test_several_kernel_terms_are_one_squared_norm(name):
    objective = dual(PROBLEMS[name])
    assert (count(objective, t.SquaredNorm), count(objective, t.Dot)) == (1, 0)
    assert t.sum_depth(objective) <= 3


def test_listed_pairs_give_an_inner_product_of_differences():
    assert "dot(x[a[p]] - x[b[p]], x[a[q]] - x[b[q]])" in unparse(dual(PROBLEMS["rank-svm"]))


def test_sums_that_share_a_bracket_are_one():
    share = t.subtract(t.ONE, u(j))
    tree = t.Sum(j, times(share, t.subtract(t.Delta(i, trees.r(j)), a(j))))
    written = tidy(expand(tree, SCOPE))
    assert count(written, t.Sum) == 1 and unparse(written).count("u[j]") == 1
    trees.assert_same_values(written, tree)


def test_a_divisor_is_written_as_the_positive_number_that_it_is():
    tree = t.Div(a(i), t.subtract(t.ONE, t.Ref("rho")))
    assert unparse(tidy(expand(tree, SCOPE))) == "a[i] / (1 - rho)"


@pytest.mark.parametrize("seed", range(30))
def test_a_square_keeps_its_value_however_it_is_written(seed):
    root, rest = (trees.random_linear(2 * seed + own, vector=seed % 2) for own in (0, 1))
    variable = t.Ref("x" if seed % 2 else "a")
    declared = SCOPE[variable.name]
    rest = t.Sum(i, t.Dot(rest, x(i)) if seed % 2 else times(root, trees.b(i)))
    square = Square(declared, expand(trees.q(i), SCOPE), expand(root, SCOPE))
    half = t.Sum(i, times(trees.number(-0.5), trees.q(i), declared.squared(root)))
    trees.assert_same_values(dual_function(expand(rest, SCOPE), [square]), plus(rest, half))


def test_a_norm_is_the_root_of_a_double_sum_between_points():
    norm = t.Norm(t.Sum(j, times(t.subtract(u(j), v(j)), x(j))))
    assert unparse(between_points(norm, "d", SCOPE)) == (
        "sqrt(sum(i, sum(j, (u[i] - v[i]) * (u[j] - v[j]) * dot(x[i], x[j]))))"
    )


EXPORTED = [
    t.Sum(j, when(j, ">", FIRST, times(a(t.offset(j, -1)), u(j)))),
    t.Sum(j, when(j, "<", t.offset(LAST, -1), a(t.offset(j, 2)))),
    t.sum_over([j, k], when(j, "<", k, times(a(j), u(k), u(LAST)))),
    t.reduction("max", [j], a(j), (t.Comparison(j, ">", FIRST),)),
    t.reduction("min", [j, k], times(a(j), u(k))),
    t.reduction("log_sum_exp", [j], a(j), (t.Comparison(j, "!=", LAST),)),
    t.reduction("length", [j], call("softplus", a(j))),
    t.Sum(j, call("relative_entropy", trees.q(j), trees.q(FIRST))),
    t.Norm(t.Sum(j, when(j, "<", LAST, times(u(j), x(t.offset(j, 1)))))),
]


@pytest.mark.parametrize("tree", EXPORTED, ids=unparse)
def test_sympy_gives_a_tree_its_value(tree):
    values = trees.point(0, 4)
    entries = {
        sympy.IndexedBase(name)[tuple(n + 1 for n in at)]: values[name][at]
        for name in "auqx"
        for at in itertools.product(*map(range, values[name].shape))
    }
    found = to_sympy(tree, SCOPE).subs({"n": 4, "d": 2}).doit().subs(entries)
    assert float(found) == pytest.approx(trees.value(tree, values, {}))


@pytest.mark.parametrize(
    ("sets", "objective"),
    [
        ("index k in 1..500", "sum(k, a[k]^2 - a[k] + 1)"),
        ("index k in 1..12\nindex t in 2..12", "sum(k, a[k]^2) + sum(t, abs(a[t] - a[t-1]) + 1)"),
    ],
)
def test_a_set_of_a_literal_size_has_a_confirmed_dual(sets, objective):
    text = f"{sets}\nvariable a[k]: nonnegative\nminimize {objective}"
    assert svmsym.derive(svmsym.Problem.parse(text)).check().ok
