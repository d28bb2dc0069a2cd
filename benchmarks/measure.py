"""One solver on one case, in a process of its own so that its peak memory is its own."""

import json
import resource
import sys
import time
import warnings

import numpy as np

from benchmarks.cases import CASES, synthetic
from benchmarks.solvers import SOLVERS, Fit, rbf

_BUDGET_SECONDS = 4  # runs repeat within this, and the median counts
_MOST_RUNS = 501


def objectives(fit: Fit, X, y, gamma) -> tuple[float, float | None]:
    """The primal and, where there are multipliers, the dual, in plain float64."""
    if gamma:
        used = np.flatnonzero(fit.weights)
        points, weights = X[used], fit.weights[used]
        bands = np.array_split(X, 1 + len(y) // 200)
        scores = np.concatenate([rbf(band, points, gamma) @ weights for band in bands])
        squared = combined = fit.weights @ scores
    else:
        scores, squared = X @ fit.theta, fit.theta @ fit.theta
        combined = None if fit.weights is None else np.sum((X.T @ fit.weights) ** 2)
    primal = squared / 2 + np.maximum(0, 1 - y * (scores + fit.offset)).sum()
    return primal, None if combined is None else fit.weights @ y - combined / 2


def main(case_name: str, solver_name: str) -> None:
    warnings.simplefilter("ignore")
    case, solver = CASES[case_name], SOLVERS[solver_name]
    X, y = case.load()
    solver(*synthetic(min(len(y), 1200), 5), case.gamma)  # imports, compiles and derives
    times: list[float] = []
    while sum(times) < _BUDGET_SECONDS and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        fit = solver(X, y, case.gamma)
        times.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    primal, dual = objectives(fit, X, y, case.gamma)
    print(json.dumps({"seconds": np.median(times), "peak": peak, "primal": primal, "dual": dual}))


if __name__ == "__main__":
    main(*sys.argv[1:])
