"""Each catalogue dual is the textbook's, written out here in plain SymPy, or in NumPy."""

import itertools

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import norm

import svmsym
from tests.support.problems import CATALOGUE
from tests.support.sums import unrolled
from tests.symbolic.duals import assert_dual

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


def xlogx(u):
    return np.sum(u * np.log(u))


def pull(p):
    """v = Σ α y x, for each kernel if there are several."""
    return np.tensordot(p.alpha * p.y, p.x, 1)


def soft(p, objective):
    return objective, [p.alpha @ p.y], [p.alpha, p.C - p.alpha]


def fit(p):
    return p.alpha @ p.y - p.n / 2 * p.alpha @ p.alpha


def softmax(p):
    theta = (p.C * np.eye(p.m)[p.y] - p.alpha).T @ p.x
    entropy = -np.sum(p.alpha * np.log(p.alpha / p.C))
    return entropy - np.sum(theta**2) / 2, [p.alpha.sum(1) - p.C], [p.alpha]


def elastic_net(p):
    shrunk = np.maximum(0, abs(p.alpha @ p.x) - p.lam * p.rho)
    assert 0 < np.count_nonzero(shrunk) < p.d
    return fit(p) - shrunk @ shrunk / (2 * p.lam * (1 - p.rho)), [p.alpha.sum()], []


def robust(p):
    excess = norm(pull(p)) - p.alpha @ p.r
    assert excess > 0
    return soft(p, p.alpha.sum() - excess**2 / 2)


def ordinal(p):
    below, above = p.alpha, p.alpha_star
    thresholds = [
        below[p.y == j].sum() - above[p.y == j + 1].sum() + p.eta[j] - p.eta[j + 1]
        for j in range(p.m - 1)
    ]
    signs = [below[p.y < p.m - 1], above[p.y > 0], p.eta[1:-1], p.C - below, p.C - above]
    return np.sum(below + above) - norm((above - below) @ p.x) ** 2 / 2, thresholds, signs


def ranking(p):
    theta = p.alpha @ (p.x[p.a] - p.x[p.b])
    return p.alpha.sum() - theta @ theta / 2, [], [p.alpha, p.C - p.alpha]


def structured(p):
    theta = np.tensordot(p.alpha, p.x[np.arange(p.n), p.y][:, None] - p.x, 2)
    signs = [p.alpha[np.arange(p.m) != p.y[:, None]], p.C / p.n - p.alpha.sum(1)]
    return np.sum(p.alpha * p.Delta[p.y]) - theta @ theta / 2, [], signs


def laplacian(p):
    ambient = norm((p.alpha * p.y - p.L @ p.beta) @ p.x) ** 2 / (4 * p.gamma_A)
    intrinsic = p.n**2 * p.beta @ p.L @ p.beta / (4 * p.gamma_I)
    return p.alpha.sum() - ambient - intrinsic, [p.alpha @ p.y], [p.alpha, p.s / p.n - p.alpha]


WIDER = {
    "max-margin": lambda p: (norm(pull(p)), [p.alpha.sum() - 1, p.alpha @ p.y], [p.alpha]),
    "logistic": lambda p: soft(
        p, p.n * xlogx(p.C) - xlogx(p.alpha) - xlogx(p.C - p.alpha) - norm(pull(p)) ** 2 / 2
    ),
    "softmax": softmax,
    "lasso": lambda p: (fit(p), [p.alpha.sum()], [p.lam - p.alpha @ p.x, p.lam + p.alpha @ p.x]),
    "elastic-net": elastic_net,
    "robust-svm": robust,
    "dwd": lambda p: soft(p, 2 * np.sqrt(p.alpha).sum() - norm(pull(p))),
    "mkl": lambda p: soft(p, p.alpha.sum() - max(norm(pull(p), axis=1) ** 2) / 2),
    "ordinal": ordinal,
    "rank-svm": ranking,
    "structured": structured,
    "laplacian": laplacian,
}


def test_every_entry_of_the_catalogue_is_here():
    assert set(CATALOGUE) == {*TEXTBOOK, *WIDER} and (len(TEXTBOOK), len(WIDER)) == (16, 12)


@pytest.mark.parametrize("name", WIDER)
def test_the_wider_dual_is_the_papers(name):
    multipliers = {"ordinal": "alpha alpha_star eta", "laplacian": "alpha beta"}.get(name, "alpha")
    sense = "minimize" if name == "max-margin" else "maximize"
    assert_dual(CATALOGUE[name], multipliers, WIDER[name], sense)


@pytest.mark.parametrize("part", range(3))
def test_a_wrong_formula_would_be_caught(part):
    def wrong(p):
        found = list(WIDER["dwd"](p))
        found[part] = [*found[part][1:], p.alpha.sum()] if part else found[0] + 1e-6
        return found

    with pytest.raises(AssertionError):
        assert_dual(CATALOGUE["dwd"], "alpha", wrong)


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
    [
        ("hinge-prior", "theta_prior"),
        *((name, "coordinates") for name in ("l1-svm", "lasso", "elastic-net")),
        *((name, None) for name in ("soft-margin", *WIDER) if name not in ("lasso", "elastic-net")),
    ],
)
def test_the_engine_says_what_prevents_a_kernel(name, words):
    obstacle = svmsym.derive(name).kernel_obstacle
    assert obstacle is None if words is None else words in obstacle
