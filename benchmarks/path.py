"""Whole paths, in processor time and in single solves at the middle of the range."""

import math
import statistics
import time

import numpy as np

import svmsym
from benchmarks.cases import DATA, synthetic


def _seconds(work, runs: int = 5):
    """The median, after a first run that derives and compiles."""
    result, times = work(), []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times), result


def _cases():
    if (DATA / "mixture.csv").exists():
        table = np.loadtxt(DATA / "mixture.csv", delimiter=",", skiprows=1)
        data = {"X": table[:, :2], "y": table[:, 2], "kernel": svmsym.RBF(1.0)}
        yield "`mixture.csv`, RBF", "soft-margin", "C", (0.1, 100), data
    X, y = synthetic(1000, 20)
    yield "Linear, 1,000 × 20", "soft-margin", "C", (1e-3, 10), {"X": X, "y": y}
    X, noise = synthetic(300, 600)
    data = {"X": X, "y": X[:, :10].sum(axis=1) + noise}
    yield "Lasso, 300 × 600", "lasso", "lambda_", (0.05, 2), data


def _row(title, problem, over, between, data) -> str:
    whole, path = _seconds(lambda: svmsym.path(problem, over=over, between=between, **data))
    middle = {over: math.sqrt(math.prod(between))}
    single, _ = _seconds(lambda: svmsym.solve(problem, **data, **middle))
    gap = max(row.residual or 0 for row in path.verify())
    span = f"{path.over} from {between[0]:g} to {between[1]:g}"
    cells = f"{title}, {span}", len(path.breakpoints), f"{whole:.2f} s", f"{whole / single:.0f}"
    return f"| {' | '.join(map(str, cells))} | {gap:.0e} |"


def report() -> None:
    print("\n| Path | Breakpoints | Time | In single solves | Worst gap |\n|" + "---|" * 5)
    for case in _cases():
        print(_row(*case), flush=True)
