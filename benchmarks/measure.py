"""One solver on one case, in a process of its own so that its peak memory is its own."""

import json
import resource
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.cases import CASES
from benchmarks.judges import score
from benchmarks.solvers import SOLVERS

_MOST_RUNS = 501


def timed(run: Callable[[], Any], budget: float) -> tuple[Any, dict]:
    """The answer, the median time of the runs that start within the budget, and the peak memory.

    The first three have four times as long, since a first run also pays for fresh pages of memory.
    """
    times: list[float] = []
    while sum(times) < budget * (4 if len(times) < 3 else 1) and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        answer = run()
        times.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return answer, {"seconds": np.median(times), "peak": peak}


def main(case_name: str, solver_name: str) -> None:
    warnings.simplefilter("ignore")
    case = CASES[case_name]
    solver, (X, y) = SOLVERS[case.task][solver_name], case.load()
    step = max(1, len(y) // (200 if case.task == "grid" else 1200))
    solver(case, X[::step].copy(), y[::step])  # imports, compiles and derives
    answer, cost = timed(lambda: solver(case, X, y), 4)
    print(json.dumps(cost | score(answer, case, X, y)._asdict()))


if __name__ == "__main__":
    main(*sys.argv[1:])
