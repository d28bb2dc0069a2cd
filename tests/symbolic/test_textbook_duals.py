"""Each catalogue dual is the textbook's, written out here in plain SymPy at n = 3."""

import itertools

import pytest
import sympy as sp

import svmsym
from tests.support.problems import CATALOGUE
from tests.support.sums import unrolled

N, D, P, M = 3, 2, 2, 3
ROWS, CLASSES = range(1, N + 1), range(1, M + 1)
a, a_star, beta, x, x_star, y, s, prior = (
    sp.IndexedBase(name)
    for name in ["alpha", "alpha_star", "beta", "x", "x_star", "y", "s", "theta_prior"]
)
C, lam, nu, eps, gamma, prior_0 = sp.symbols("C lambda nu epsilon gamma theta_0_prior")
HALF = sp.Rational(1, 2)


def gram(i, j, points=x):
    return sum(points[i, k] * points[j, k] for k in (1, 2))


def form(weight, kernel=gram):
    return sum(weight(i) * weight(j) * kernel(i, j) for i in ROWS for j in ROWS)


def total(term):
    return sum(term(i) for i in ROWS)


def box(v, top=None):
    """Expressions that must not be negative."""
    return [v[i] for i in ROWS] + ([top(i) - v[i] for i in ROWS] if top else [])


def signed(i):
    return a[i] * y[i]


def net(i):
    return a[i] - a_star[i]


def gram_and_bias(i, j):
    return gram(i, j) + 1


def prior_score(i):
    return prior[1] * x[i, 1] + prior[2] * x[i, 2] + prior_0


def class_weight(k):
    return lambda i: C * sp.KroneckerDelta(k, y[i]) - a[i, k]


MASS, BALANCE = total(lambda i: a[i]), total(signed)
MARGIN = MASS - HALF * form(signed)
SQUARES, BOTH = total(lambda i: a[i] ** 2), total(lambda i: a[i] + a_star[i])
FIT = total(lambda i: y[i] * net(i)) - HALF * form(net)
TO_C, TO_MEAN = box(a, lambda i: C), box(a, lambda i: sp.Rational(1, N))
TUBE = TO_C + box(a_star, lambda i: C)
SLOPES = [total(lambda i, k=k: signed(i) * x[i, k]) for k in (1, 2)]

# The objective, what must be 0, and what must not be negative.
TEXTBOOK = {
    "hard-margin": (MARGIN, [BALANCE], box(a)),
    "soft-margin": (MARGIN, [BALANCE], TO_C),
    "hinge": (MASS - form(signed) / (4 * lam), [BALANCE], TO_MEAN),
    "hinge-prior": (
        MASS
        - total(lambda i: signed(i) * prior_score(i))
        - form(signed, gram_and_bias) / (4 * lam),
        [],
        TO_MEAN,
    ),
    "weighted": (MARGIN, [BALANCE], box(a, lambda i: C * s[i])),
    "squared-hinge": (MARGIN - SQUARES / (4 * C), [BALANCE], box(a)),
    "penalized-bias": (MASS - HALF * form(signed, gram_and_bias), [], TO_C),
    "nu-svc": (-HALF * form(signed), [BALANCE], [*TO_MEAN, MASS - nu]),
    "epsilon-svr": (FIT - eps * BOTH, [total(net)], TUBE),
    "nu-svr": (FIT, [total(net)], [*TUBE, C * N * nu - BOTH]),
    "one-class": (-HALF * form(lambda i: a[i]), [MASS - 1], box(a, lambda i: 1 / (nu * N))),
    "svdd": (total(lambda i: a[i] * gram(i, i)) - form(lambda i: a[i]), [MASS - 1], TO_C),
    "ls-svm": (MARGIN - SQUARES / (2 * C), [BALANCE], []),
    "l1-svm": (MASS, [BALANCE], [*TO_C, *(1 + sign * v for v in SLOPES for sign in (1, -1))]),
    "svm-plus": (
        MARGIN - form(lambda i: a[i] + beta[i] - C, lambda i, j: gram(i, j, x_star)) / (2 * gamma),
        [BALANCE, total(lambda i: a[i] + beta[i] - C)],
        box(a) + box(beta),
    ),
    "crammer-singer": (
        sum(
            total(lambda i, k=k: a[i, k] * (1 - sp.KroneckerDelta(k, y[i])))
            - HALF * form(class_weight(k))
            for k in CLASSES
        ),
        [sum(a[i, k] for k in CLASSES) - C for i in ROWS],
        [a[i, k] for i in ROWS for k in CLASSES],
    ),
}


def test_the_catalogue_is_the_sixteen():
    assert set(CATALOGUE) == set(TEXTBOOK) and len(TEXTBOOK) == 16


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_dual_is_the_textbooks(name):
    dual, (objective, zeros, nonnegatives) = svmsym.derive(name).dual, TEXTBOOK[name]
    ranges = {"i": ROWS, "k": CLASSES if name == "crammer-singer" else (1, 2)}
    labels = {y[1]: 2, y[2]: 3, y[3]: 2} if name == "crammer-singer" else {}

    def opened(expression):
        """With its sums written out, once for each value of its free indices."""
        sized = expression.subs({"n": N, "d": D, "p": P, "m": M})
        letters = [v for v in sized.free_symbols if v.is_Symbol and v.name in ranges]
        for at in itertools.product(*(ranges[letter.name] for letter in letters)):
            yield sp.expand(unrolled(sized.subs(dict(zip(letters, at, strict=True)))).subs(labels))

    def derived(relation):
        return {e for c in dual.constraints if c.rel_op == relation for e in opened(c.lhs - c.rhs)}

    assert dual.sense == "maximize"
    assert list(opened(dual.objective)) == list(opened(objective))
    assert derived("==") == {sp.expand(zero) for zero in zeros}
    assert derived(">=") | {-e for e in derived("<=")} == set(map(sp.expand, nonnegatives))


@pytest.mark.parametrize(
    ("name", "words"),
    [("l1-svm", "coordinates"), ("hinge-prior", "theta_prior"), ("soft-margin", None)],
)
def test_the_engine_says_what_prevents_a_kernel(name, words):
    obstacle = svmsym.derive(name).kernel_obstacle
    assert obstacle is None if words is None else words in obstacle
