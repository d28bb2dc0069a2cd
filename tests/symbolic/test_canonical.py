"""The canonical form keeps values, and gives equal expressions equal forms."""

import pytest

from svmsym.problem import tree as t
from svmsym.symbolic.canonical import expand, is_positive
from svmsym.symbolic.factoring import tidy
from tests.symbolic import trees
from tests.symbolic.trees import FIRST, LAST, SCOPE, C, call, i, j, k, m, number, plus, times, when

a, b, c, h, p, q, r, u, v, w, x, y, S = map(trees.entry, "abchpqruvwxyS")
ONE, N, RHO = t.ONE, t.Ref("n"), t.Ref("rho")
BEFORE, AFTER = t.offset(j, -1), t.offset(j, 1)
V = t.Sum(j, times(u(j), x(j)))
EQUAL = {
    "strict": (when(j, ">", FIRST, a(j)), when(j, ">=", t.Fixed("", 2), a(j))),
    "moved": (when(j, ">", FIRST, a(j)), when(BEFORE, ">=", FIRST, a(j))),
    "unequal at an end": (when(j, "!=", LAST, a(j)), when(AFTER, "<=", LAST, a(j))),
    "always": (when(j, "<=", LAST, a(j)), a(j)),
    "absorbed": (when(j, ">", FIRST, when(i, "<", j, a(j))), when(j, ">", i, a(j))),
    "never": (when(i, "<", j, when(j, "<=", i, a(j))), t.ZERO),
    "equal": (when(i, "==", j, a(j)), times(t.Delta(j, i), a(j))),
    "label": (when(y(i), "!=", ONE, times(y(i), a(i))), when(y(i), "<", ONE, t.Neg(a(i)))),
    "two labels": (when(y(i), "==", ONE, when(y(i), "==", number(-1), ONE)), t.ZERO),
    "contracted": (
        t.Sum(j, times(t.Delta(AFTER, k), a(j))),
        when(k, ">", FIRST, a(t.offset(k, -1))),
    ),
    "shifted": (
        t.Sum(j, when(j, ">", FIRST, times(u(BEFORE), a(j)))),
        t.Sum(j, when(j, "<", LAST, times(u(j), a(AFTER)))),
    ),
    "counted": (t.Sum(j, when(j, ">", FIRST, ONE)), t.subtract(N, ONE)),
    "all but one": (t.Sum(m, when(m, "!=", c(i), ONE)), t.subtract(t.Ref("K"), ONE)),
    "arguments": (
        call("exp", t.Sum(j, plus(a(j), b(i)))),
        call("exp", plus(times(N, b(i)), t.Sum(k, a(k)))),
    ),
    "sums of calls": (
        t.sum_over([j, k], call("exp", plus(a(j), b(k)))),
        t.sum_over([j, k], call("exp", plus(b(j), a(k)))),
    ),
    "reduction": (t.reduction("max", [j], times(C, a(j))), times(C, t.reduction("max", [k], a(k)))),
    "norm": (t.Norm(t.Neg(times(number(2), C, V))), times(number(2), C, t.Norm(V))),
    "squared norm": (t.power(t.Norm(V), 2), t.Dot(V, V)),
    "squared root": (
        t.power(call("sqrt", plus(q(i), C)), 3),
        times(plus(q(i), C), call("sqrt", plus(C, q(i)))),
    ),
    "divisor": (t.Div(C, plus(times(C, q(i)), C)), t.Div(ONE, plus(ONE, q(i)))),
    "divisor of a divisor": (t.Div(ONE, t.Div(ONE, plus(C, q(i)))), plus(C, q(i))),
    "parameters": (t.Sum(j, call("entropy", C)), times(N, call("entropy", C))),
    "entropy": (call("relative_entropy", q(i), ONE), call("entropy", q(i))),
    "logarithm": (call("relative_entropy", ONE, q(i)), t.Neg(call("log", q(i)))),
    "square over": (call("square_over", u(i), C), t.Div(t.power(u(i), 2), C)),
    "ones": (plus(call("sqrt", ONE), call("entropy", ONE), call("log", ONE)), ONE),
    "exp of log": (call("exp", plus(a(i), call("log", q(i)))), times(q(i), call("exp", a(i)))),
    "hidden points": (t.Dot(p(j), p(i)), S(i, j)),
}


@pytest.mark.parametrize("name", EQUAL)
def test_equal_expressions_have_one_form(name):
    first, second = (expand(side, SCOPE) for side in EQUAL[name])
    assert first.terms == second.terms
    trees.assert_same_values(tidy(first), EQUAL[name][0])


@pytest.mark.parametrize("seed", range(60))
def test_a_tidied_tree_keeps_its_values_and_reads_nothing_outside_a_set(seed):
    tree = trees.random_tree(seed)
    trees.assert_same_values(tidy(expand(tree, SCOPE)), tree)


def test_a_condition_on_an_entry_does_not_absorb_the_one_that_guards_it():
    tree = when(j, "<", LAST, when(r(AFTER), ">", j, a(j)))
    trees.assert_same_values(tidy(expand(tree, SCOPE)), tree)


def test_what_is_assumed_is_dropped():
    poly = expand(plus(when(j, ">", FIRST, u(BEFORE)), when(j, "<", LAST, y(j))), SCOPE)
    where = t.Comparison(j, ">", i), t.Comparison(y(j), "==", ONE)
    assert poly.assuming(where) == expand(plus(u(BEFORE), when(j, "<", LAST, ONE)), SCOPE)


def test_a_substitution_reaches_inside_calls_and_divisors():
    def function(of):
        inner = t.Sum(k, times(of(k), a(j)))
        return t.Sum(j, t.Div(call("softplus", inner), plus(C, call("exp", of(j)))))

    def value(at):
        return t.Sum(m, times(w(m), v(at)))

    found = expand(function(u), SCOPE).substitute("u", (i,), expand(value(i), SCOPE))
    assert found == expand(function(value), SCOPE)


@pytest.mark.parametrize(
    ("tree", "positive"),
    [
        (t.subtract(C, times(C, RHO)), True),
        (t.subtract(ONE, h(i)), True),
        (plus(t.subtract(q(i), times(q(i), RHO)), h(i)), True),
        (plus(when(y(i), "==", ONE, C), when(y(i), "!=", ONE, RHO)), True),
        (t.subtract(ONE, t.Ref("tau")), False),
        (t.subtract(ONE, times(number(2), RHO)), False),
        (h(i), False),
        (when(i, ">", FIRST, C), False),
    ],
)
def test_bounds_prove_signs(tree, positive):
    assert is_positive(expand(tree, SCOPE)) == positive
