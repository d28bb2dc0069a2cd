"""Problems in the whole notation, each with seeded data and a twin written by hand in CVXPY."""

from functools import cache

import cvxpy as cp
import numpy as np

import svmsym

random = np.random.default_rng(0)
N = 14
SIGNS = np.where(np.arange(N) % 2, 1, -1)
X = random.normal(size=(N, 3)) + 0.5 * SIGNS[:, None]
TARGETS = X @ [1, 0, -2] + 0.3 * random.normal(size=N)
GRADES = np.argsort(np.argsort(TARGETS + random.normal(size=N))) * 3 // N
JOINT = random.normal(size=(N, 3, 2)) + (GRADES[:, None] == np.arange(3))[..., None]
EDGES = np.diff(np.eye(N), axis=0)
WEIGHTS = 0.5 + random.random(N)
COVARIANCES = np.array([a @ a.T for a in random.normal(size=(2, 4, 3))])
ROWS = np.arange(N)
SERIES = "index i in 1..n\ndata y[i]: real\nvariable beta[i]\n"
FIT = "minimize sum(i, (y[i] - beta[i])^2) / 2"

TEXTS = {
    "variation": f"index t in 2..n\ndata c[t]: positive\n{SERIES}"
    f"{FIT} + sum(t, c[t] * abs(beta[t] - beta[t-1]))",
    "trend": f"index t in 2..n-1\n{SERIES}variable e[t]\n{FIT} + sum(t, e[t]^2)\nsubject to\n"
    "nu[t]: e[t] == beta[t-1] - 2 * beta[t] + beta[t+1]",
    "isotonic": f"{SERIES}{FIT}\nsubject to\nmu[i]: beta[i-1] <= beta[i] for i > 1\n"
    "kappa: beta[n] - beta[2] <= 0.1",
    "some": f"{SERIES}data s[i]: sign\ndata c[i]: nonnegative\n"
    f"{FIT} + sum(i, abs(beta[i]) / c[i] for s[i] > 0)",
    "portfolios": "index g in 1..m\nindex i, j in 1..n\ndata S[g, i, j]: psd\ndata r[i]: real\n"
    "variable w[g, i]: nonnegative\n"
    "minimize sum(g, i, j, w[g, i] * S[g, i, j] * w[g, j]) - sum(g, i, r[i] * w[g, i])\n"
    "subject to\nnu[g]: sum(i, w[g, i]) == 1",
    "risk": "index i, j in 1..n\ndata S[i, j]: psd\ndata r[i]: real\nvariable w[i]: nonnegative\n"
    "minimize sqrt(sum(i, j, w[i] * S[i, j] * w[j])) - sum(i, r[i] * w[i])\n"
    "subject to\nnu: sum(i, w[i]) == 1",
    "entropy": "index i in 1..n\ndata c[i]: positive\ndata y[i]: real\nvariable p[i]\n"
    "maximize -sum(i, p[i] * log(p[i] / c[i]))\nsubject to\nnu: sum(i, p[i]) == 1\n"
    "kappa: sum(i, p[i] * y[i]) >= 1",
    "water": "index i in 1..n\ndata c[i]: positive\nvariable p[i]: nonnegative\n"
    "maximize sum(i, log(c[i] + p[i]) for i > 1) + sqrt(p[1])\nsubject to\nnu: sum(i, p[i]) <= 2",
    "shares": f"{SERIES}variable s[i]\n{FIT} + sum(i, beta[i]^2 / s[i] + s[i])",
    "centre": "index i in 1..n\ndata x[i]: vector\nvariable c: vector\nvariable r\nmaximize r\n"
    "subject to\nnu[i]: dot(x[i], c) + r * norm(x[i]) <= 1 / (1 + dot(x[i], x[i]))",
    "poisson": "index i in 1..n\ndata x[i]: vector\ndata y[i]: real\nvariable w: vector\n"
    "minimize sum(i, exp(dot(w, x[i])) - y[i] * dot(w, x[i]))\nsubject to\nnu: norm(w)^2 <= 0.1\n"
    "decision exp(dot(w, x))",
    "rivals": "index i in 1..n\nindex k, l in 1..m\ndata x[i]: vector\ndata y[i]: in 1..m\n"
    "variable w[k]: vector\nminimize sum(k, norm(w[k])^2) + "
    "sum(i, log(sum(k, exp(dot(w[k] - w[y[i]], x[i])) for k != y[i])))\n"
    "decision exp(dot(w[k], x) - log(sum(l, exp(dot(w[l], x)))))",
}
DATA = {
    "variation": {"y": TARGETS, "c": WEIGHTS[1:]},
    "shares": {"y": TARGETS},
    "centre": {"X": X},
    "trend": {"y": TARGETS},
    "isotonic": {"y": np.sort(TARGETS) + SIGNS},
    "some": {"y": TARGETS, "s": SIGNS, "c": WEIGHTS * (SIGNS > 0)},
    "portfolios": {"S": COVARIANCES, "r": WEIGHTS[:4]},
    "risk": {"S": COVARIANCES.sum(axis=0), "r": WEIGHTS[:4]},
    "entropy": {"c": WEIGHTS, "y": TARGETS},
    "water": {"c": WEIGHTS},
    "poisson": {"X": X, "y": GRADES * 1.0},
    **{name: {"X": X, "y": GRADES} for name in ("rivals", "ordinal", "softmax")},
    **{name: {"X": X, "y": TARGETS} for name in ("lasso", "elastic-net")},
    **{name: {"X": X, "y": SIGNS} for name in ("logistic", "robust-svm", "dwd")},
    "max-margin": {"X": X + SIGNS[:, None], "y": SIGNS},
    "rank-svm": {"X": X, "a": ROWS[1:], "b": ROWS[:-1]},
    "structured": {"X": JOINT, "y": GRADES},
    "mkl": {"X": JOINT, "y": SIGNS},
    "laplacian": {"X": X, "y": SIGNS, "L": EDGES.T @ EDGES},
}


@cache
def problem(name):
    return svmsym.Problem.parse(TEXTS[name]) if name in TEXTS else svmsym.catalogue()[name]


@cache
def optimum(name):
    """The twin's."""
    beta, w, b, cuts = cp.Variable(N), cp.Variable(3), cp.Variable(), cp.Variable(2)
    table, joint, shares = cp.Variable((3, 3)), cp.Variable((3, 2)), cp.Variable((2, 4))
    fit, ridge = cp.sum_squares(DATA[name].get("y", beta) - beta) / 2, cp.sum_squares(w) / 2
    margins, scores = cp.multiply(SIGNS, X @ w + b), X @ table
    lasso = cp.sum_squares(TARGETS - X @ w - b) / (2 * N)
    lengths = np.linalg.norm(X, axis=1)
    simplex = [shares >= 0, cp.sum(shares, axis=1) == 1]

    def hinge(values):
        return cp.sum(cp.pos(1 - values))

    def form(vector, matrix):
        return cp.quad_form(vector, cp.psd_wrap(matrix))

    def others(i):
        return np.flatnonzero(np.arange(3) != GRADES[i])

    def rivalry(i):
        return cp.log_sum_exp(scores[i, others(i)] - scores[i, GRADES[i]])

    def loss(i):
        return cp.pos(cp.max(1 + (JOINT[i, others(i)] - JOINT[i, GRADES[i]]) @ cuts))

    low, high, root = GRADES < 2, GRADES > 0, np.linalg.cholesky(COVARIANCES.sum(axis=0)).T
    twins = {
        "variation": lambda: [fit + WEIGHTS[1:] @ cp.abs(cp.diff(beta))],
        "shares": lambda: [fit + 2 * cp.norm1(beta)],
        "centre": lambda: [-b, X @ w + b * lengths <= 1 / (1 + lengths**2)],
        "trend": lambda: [fit + cp.sum_squares(cp.diff(beta, 2))],
        "isotonic": lambda: [fit, cp.diff(beta) >= 0, beta[-1] - beta[1] <= 0.1],
        "some": lambda: [fit + (SIGNS > 0) / WEIGHTS @ cp.abs(beta)],
        "portfolios": lambda: [
            sum(form(shares[g], COVARIANCES[g]) - WEIGHTS[:4] @ shares[g] for g in (0, 1)),
            *simplex,
        ],
        "risk": lambda: [cp.norm(root @ shares[0]) - WEIGHTS[:4] @ shares[0], *simplex],
        "entropy": lambda: [
            cp.sum(cp.rel_entr(beta, WEIGHTS)),
            cp.sum(beta) == 1,
            TARGETS @ beta >= 1,
        ],
        "water": lambda: [
            -cp.sum(cp.log(WEIGHTS[1:] + beta[1:])) - cp.sqrt(beta[0]),
            cp.sum(beta) <= 2,
            beta >= 0,
        ],
        "poisson": lambda: [cp.sum(cp.exp(X @ w)) - GRADES @ X @ w, ridge <= 0.05],
        "rivals": lambda: [cp.sum_squares(table) + sum(map(rivalry, ROWS))],
        "ordinal": lambda: [
            ridge
            + hinge(cuts[GRADES[low]] - X[low] @ w)
            + hinge(X[high] @ w - cuts[GRADES[high] - 1]),
            cuts[0] <= cuts[1],
        ],
        "softmax": lambda: [
            cp.sum_squares(table) / 2
            + cp.sum(cp.log_sum_exp(scores, axis=1) - scores[ROWS, GRADES])
        ],
        "lasso": lambda: [lasso + 0.1 * cp.norm1(w)],
        "elastic-net": lambda: [lasso + 0.05 * cp.norm1(w) + 0.05 * ridge],
        "logistic": lambda: [ridge + cp.sum(cp.logistic(-margins))],
        "robust-svm": lambda: [ridge + hinge(margins - 0.1 * cp.norm(w))],
        "dwd": lambda: [cp.sum(cp.inv_pos(margins + beta) + beta), beta >= 0, cp.norm(w) <= 1],
        "max-margin": lambda: [-cp.min(margins + cp.sum(w)), cp.norm(w) <= 1],
        "rank-svm": lambda: [ridge + hinge(EDGES @ X @ w)],
        "structured": lambda: [cp.sum_squares(cuts) / 2 + sum(map(loss, ROWS)) / N],
        "mkl": lambda: [
            cp.square(cp.sum(cp.norm(joint, axis=1))) / 2
            + hinge(cp.multiply(SIGNS, sum(JOINT[:, m] @ joint[m] for m in range(3)) + b))
        ],
        "laplacian": lambda: [
            hinge(margins) / N + 0.02 * ridge + cp.sum_squares(EDGES @ X @ w) / N**2
        ],
    }
    objective, *constraints = twins[name]()
    least = cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")
    return least if problem(name).sense == "minimize" else -least
