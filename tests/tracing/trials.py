"""Random paths on awkward data, judged by separate solves alone.

Two optima lie on one straight piece just where no constraint has a multiplier at one of them and
room at the other. `python -m tests.tracing.trials 0 2000` tries that many seeds.
"""

import sys
import warnings

import numpy as np

import svmsym
from svmsym.plot.scene import Scene

KINDS = ["plain", "repeated", "lattice", "mirrored", "wide", "contradictory"]
KERNELS = None, None, svmsym.RBF(0.5), svmsym.Polynomial(2)
RANGES = {
    ("soft-margin", "C"): (1e-3, 100),
    ("hinge", "lambda_"): (1e-3, 10),
    ("weighted", "C"): (0.01, 30),
    ("nu-svc", "nu"): (0.05, 0.6),
    ("epsilon-svr", "C"): (0.01, 30),
    ("epsilon-svr", "epsilon"): (0, 3),
    ("nu-svr", "nu"): (0.05, 0.95),
    ("one-class", "nu"): (0.05, 1),
    ("svdd", "C"): (0.2, 2),
    ("lasso", "lambda_"): (1e-3, 5),
    ("l1-svm", "C"): (0.01, 30),
    ("crammer-singer", "C"): (0.01, 10),
}


def awkward(kind, random):
    """Rows, and two classes of which neither has under a third."""
    n, d = 2 * random.integers(3, 9), random.integers(1, 4)
    y = np.where(np.arange(n) < n // 2 - random.integers(2), 1, -1)
    X = random.standard_normal((n, 3 * n if kind == "wide" else d)) + 0.6 * y[:, None]
    if kind == "repeated":
        rows = np.r_[:n, :n:2, :n:4]
        return X[rows], y[rows]
    if kind == "mirrored":
        return np.r_[X, -X], np.r_[y, -y]
    if kind == "contradictory":
        return np.r_[X, X[::2]], np.r_[y, -y[::2]]
    return (np.round(1.5 * X) if kind == "lattice" else X), y


def trial(seed):
    """The arguments of a path."""
    random, kind = np.random.default_rng(seed), KINDS[seed // len(RANGES) % len(KINDS)]
    (problem, over), between = list(RANGES.items())[seed % len(RANGES)]
    X, y = awkward(kind, random)
    data = {"X": X, "y": y}
    if problem in ("epsilon-svr", "nu-svr", "lasso"):
        data["y"] = y + np.round(X[:, 0]) if kind == "lattice" else y + np.sin(X[:, 0])
    elif problem in ("one-class", "svdd"):
        data = {"X": X + 2}
    elif problem == "crammer-singer":
        data["y"] = y * (1 + (np.arange(len(y)) % 3 == 0) * (y < 0))
    elif problem == "weighted":
        data["s"] = np.arange(1, len(y) + 1) % 4
    if problem not in ("lasso", "l1-svm"):
        data["kernel"] = KERNELS[random.integers(len(KERNELS))]
    return problem, over, between, data


def clash(first, second):
    """The most that one solution's multiplier and the other's room both are, of their scales."""
    worst = 0.0
    for priced, roomy in ((Scene(first), Scene(second)), (Scene(second), Scene(first))):
        signed = [c for c in priced.scalar_constraints if c.relation != "=="]
        prices = np.concatenate([np.ravel(priced.data.values[c.name]) for c in signed])
        rooms = np.concatenate([np.ravel(-roomy.table(c.residual, c.letters)) for c in signed])
        worst = max(worst, np.minimum(prices / (prices.max() or 1), rooms).max())
    return worst


def faults(values, solve):
    """Each piece that holds a breakpoint, and each breakpoint that is none."""
    shares = np.array([[0.01], [0.5], [0.99]])
    starts, middles, ends = (
        list(map(solve, row)) for row in values[:-1] + shares * np.diff(values)
    )
    for k, pair in enumerate(zip(starts, ends, strict=True)):
        if clash(*pair) > 1e-7:
            yield f"a breakpoint is missed between {values[k]} and {values[k + 1]}"
    for value, *pair in zip(values[1:], middles, middles[1:], strict=False):
        if clash(*pair) < 1e-11:
            yield f"{value} is no breakpoint"


def check(problem, over, between, data):
    path = svmsym.path(problem, over=over, between=between, **data)
    assert path.verified and not path.curved and all(path.changes), path.notes
    assert (report := path.verify(tolerance=1e-8)).ok, str(report)

    def solve(value):
        alone, read = svmsym.solve(problem, **data, **{over: value}), path.at(value)
        assert read.verified and np.isclose(read.objective, alone.objective, 1e-8, 1e-12)
        return alone

    assert not (found := list(faults(path.values, solve))), found
    return path


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    failed = 0
    for seed in range(*map(int, sys.argv[1:])):
        try:
            check(*trial(seed))
        except (AssertionError, svmsym.SvmsymError) as error:
            failed += 1
            print(
                seed, *trial(seed)[:2], KINDS[seed // len(RANGES) % len(KINDS)], error, flush=True
            )
    sys.exit(f"{failed} failed" if failed else 0)
