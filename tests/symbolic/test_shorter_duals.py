"""Problems outside the catalogue end with the dual that a textbook leaves, and no shorter one."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import norm

import svmsym
from svmsym.symbolic import elimination, engine
from tests.symbolic.duals import assert_dual

ROWS = (
    "index i in 1..n\ndata x[i]: vector\ndata y[i]: real\nparam c: positive\nvariable w: vector\n"
)
ERROR = "(y[i] - dot(w, x[i]))"
SQUARES = f"{ROWS}minimize sum(i, {ERROR}^2) / 2\n"
MOMENTS = "index i in 1..n\nindex j in 1..m\ndata A[j, i]: real\ndata b[j]: real\nvariable p[i]\n"
SIMPLEX = "lambda[j]: sum(i, A[j, i] * p[i]) <= b[j]\nnu: sum(i, p[i]) == 1\n"
SIGNAL = "index i in 1..n\ndata y[i]: real\nparam c: positive\nvariable b[i]\n"
SMOOTH = f"{SIGNAL}minimize sum(i, (y[i] - b[i])^2) / 2"


def fit(p):
    return p.alpha @ p.y - p.alpha @ p.alpha / 2


def denoised(p, order):
    push = np.diff(np.eye(p.n), order, axis=0).T @ (nu := p.nu[order - 1 : -1])
    return push @ p.y - push @ push / 2, [], [p.c - nu, p.c + nu]


def geometric(p):
    entropy = -p.alpha @ np.log(p.alpha) - p.beta @ np.log(p.beta / p.beta.sum())
    zeros = [p.alpha.sum() - 1, p.alpha @ p.x + p.beta @ p.z]
    return p.alpha @ p.y + entropy, zeros, [p.alpha, p.beta]


CASES = {
    "a ball of the 2-norm": (
        SQUARES + "lambda: norm(w)^2 <= c",
        "alpha",
        lambda p: (fit(p) - np.sqrt(p.c) * norm(p.alpha @ p.x), [], []),
    ),
    "a ball of coordinates": (
        SQUARES.replace("param", "index k in 1..d\nparam") + "lambda: sum(k, w[k]^2) <= 4 * c^2",
        "alpha",
        lambda p: (fit(p) - 2 * p.c * norm(p.alpha @ p.x), [], []),
    ),
    "a ball of the 1-norm": (
        SQUARES + "lambda: norm(w, 1) <= c",
        "alpha",
        lambda p: (fit(p) - p.c * norm(p.alpha @ p.x, np.inf), [], []),
    ),
    "a box": (
        SQUARES + "lambda: norm(w, inf) <= c",
        "alpha",
        lambda p: (fit(p) - p.c * norm(p.alpha @ p.x, 1), [], []),
    ),
    "Chebyshev approximation": (
        f"{ROWS}minimize max(i, abs{ERROR})",
        "nu",
        lambda p: (p.nu @ p.y, [p.nu @ p.x], [1 - norm(p.nu, 1)]),
    ),
    "quantile regression": (
        f"{ROWS}param tau: in (0, 1)\nminimize sum(i, max(tau * {ERROR}, (tau - 1) * {ERROR}))",
        "nu",
        lambda p: (p.nu @ p.y, [p.nu @ p.x], [p.tau - p.nu, p.nu - p.tau + 1]),
    ),
    "a tube": (
        f"{ROWS}minimize norm(w)^2 / 2\ngamma[i]: abs{ERROR} <= c",
        "nu",
        lambda p: (p.nu @ p.y - p.c * norm(p.nu, 1) - norm(p.nu @ p.x) ** 2 / 2, [], []),
    ),
    "total variation": (
        SMOOTH + " + c * sum(i, abs(b[i+1] - b[i]) for i < n)",
        "nu",
        lambda p: denoised(p, 1),
    ),
    "trend filtering": (
        SMOOTH + " + c * sum(i, abs(b[i+1] - 2 * b[i] + b[i-1]) for i > 1 and i < n)",
        "nu",
        lambda p: denoised(p, 2),
    ),
    "maximum entropy": (
        f"{MOMENTS}minimize sum(i, p[i] * log(p[i]))\n{SIMPLEX}mu[i]: p[i] >= 0",
        "lambda",
        lambda p: (-p.lam @ p.b - np.log(np.exp(-p.lam @ p.A).sum()), [], [p.lam]),
    ),
    "least divergence": (
        f"{MOMENTS}data q[i]: positive\nparam c: positive\n"
        f"minimize c * sum(i, p[i] * log(p[i] / q[i]))\n{SIMPLEX}",
        "lambda",
        lambda p: (-p.lam @ p.b - p.c * np.log(p.q @ np.exp(-p.lam @ p.A / p.c)), [], [p.lam]),
    ),
    "a ball of divergence": (
        f"{SIGNAL}minimize sum(i, y[i] * b[i])\nnu: sum(i, b[i]) == 1\n"
        "lambda: sum(i, b[i] * log(n * b[i])) <= c",
        "lambda",
        lambda p: (-p.lam * (p.c + np.log(np.exp(-p.y / p.lam).mean())), [], [p.lam]),
    ),
    "the analytic centre": (
        f"{ROWS}minimize -sum(i, log{ERROR})",
        "alpha",
        lambda p: (np.log(p.alpha).sum() - p.alpha @ p.y + p.n, [p.alpha @ p.x], [p.alpha]),
    ),
    "a geometric programme": (
        f"{ROWS}data z[i]: vector\nminimize log(sum(i, exp(dot(w, x[i]) + y[i])))\n"
        "lambda: log(sum(i, exp(dot(w, z[i])))) <= 0",
        "alpha beta",
        geometric,
    ),
    "the nearest point of some balls": (
        f"{ROWS}minimize norm(w)^2\nlambda[i]: norm(w - x[i])^2 <= c",
        "lambda",
        lambda p: (
            p.lam @ (norm(p.x, axis=1) ** 2 - p.c) - norm(p.lam @ p.x) ** 2 / (1 + p.lam.sum()),
            [],
            [p.lam],
        ),
    ),
    "a multiplier that ends negative": (
        f"{ROWS}variable r[i]\nminimize norm(w) + sum(i, 1 / r[i])\nalpha[i]: r[i] == dot(w, x[i])",
        "nu",
        lambda p: (2 * np.sqrt(p.nu).sum(), [], [p.nu, 1 - norm(p.nu @ p.x)]),
    ),
    "a kernel expansion": (
        "index i, j in 1..n\ndata K[i, j]: psd\ndata y[i]: sign\nparam c: positive\nvariable b[i]\n"
        "minimize c * sum(i, j, b[i] * K[i, j] * b[j])\n"
        "alpha[i]: y[i] * sum(j, K[i, j] * b[j]) >= 1",
        "alpha",
        lambda p: (
            p.alpha.sum() - (p.alpha * p.y) @ p.K @ (p.alpha * p.y) / (4 * p.c),
            [],
            [p.alpha],
        ),
    ),
    "a function whose weight must be 0": (
        f"variable e\n{SMOOTH}\nbeta[i]: b[i] >= c\nrho: sum(i, exp(b[i])) <= e",
        "beta",
        lambda p: (p.beta @ (p.c - p.y) - p.beta @ p.beta / 2, [], [p.beta]),
    ),
    "a linear programme stays linear": (
        f"{ROWS}minimize dot(w, x[1])\nalpha[i]: dot(w, x[i]) >= y[i]\nbeta[i]: dot(w, x[i]) <= c",
        "alpha beta",
        lambda p: (
            p.alpha @ p.y - p.c * p.beta.sum(),
            [(p.alpha - p.beta) @ p.x - p.x[0]],
            [p.alpha, p.beta],
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_dual_is_as_a_textbook_leaves_it(name):
    text, multipliers, formulas = CASES[name]
    assert_dual(svmsym.Problem.parse(text), multipliers, formulas)


def test_the_qp_stays_where_it_was_reached():
    found = engine.derived(svmsym.Problem.parse(CASES["Chebyshev approximation"][0]))
    record, saddle = found.record, found.elimination.saddle
    assert record.qp.multipliers == saddle.multipliers == ("alpha", "alpha_star")
    assert [step.rule for step in record.steps[record.qp_steps :]] == ["centre", "maximise"]
    assert len(found.elimination.moves) == record.qp_steps - 1


def test_a_wrong_shortening_costs_only_brevity(monkeypatch):
    def careless(saddle):
        move = elimination.maximise(saddle)
        return move and replace(move, result=replace(move.result, function=-move.result.function))

    monkeypatch.setattr(elimination, "_FURTHER", (elimination.legendre, careless))
    dual = engine.derived(svmsym.Problem.parse(SQUARES + "rho: norm(w) <= c")).record.dual
    assert dual.multipliers == ("alpha", "rho")


@pytest.mark.parametrize("goal", ["minimize -log(x)", "minimize exp(x) + x", "maximize sqrt(x)"])
def test_a_function_that_falls_for_ever_is_refused(goal):
    with pytest.raises(svmsym.ProblemError, match="no finite optimum"):
        svmsym.derive(svmsym.Problem.parse(f"variable x\n{goal}"))
