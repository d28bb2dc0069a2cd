"""Every problem that the tests know, with about 2,000 rows, beside its twin in CVXPY."""

import multiprocessing
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import cvxpy as cp
import numpy as np

import svmsym
from benchmarks import twins
from benchmarks.measure import timed
from tests.problems import twins as tested_twins
from tests.support.cvxpy_oracle import keyword_of
from tests.support.problems import EVERY, data_for

_USUAL = {"n": 2000, "N": 2000, "d": 20, "p": 10}  # any other set has 4 members
_HALVES, _PAIRS = {"n": 1000, "m": 1000}, {"n": 45, "m": 45}
_SQUARE = {"n": 300, "N": 300, "d": 300}
_LENGTHS = {  # a problem over pairs has about 2,000 of them, and a dense square matrix 300 rows
    **dict.fromkeys(("nearest-points", "twin", "universum"), _HALVES),
    **dict.fromkeys(("ranking", "infinite-push", "entropic-transport", "total-variation"), _PAIRS),
    **dict.fromkeys(("markowitz", "minimax-probability", "representer", "risk-parity"), _SQUARE),
    **{name: {"m": 20} for name in ("adaboost", "maxent", "matrix-game")},
    "bradley-terry": {"n": 100, "m": 2000},
    "cake-eating": {"T": 2000},
    "convex-clustering": {"n": 64, "d": 2},
    "cox": {"n": 90},
    "cvar": {"q": 2000, "n": 20},
    "kelly": {"K": 2000, "n": 20},
    "laplacian-pairs": {"m": 45},
    "newsvendor": {"S": 2000},
    "rank-svm": {"m": 2000},
}
_PARAMETERS = {  # where the default suits only a few rows
    **{name: {"D": 0.002} for name in ("lpboost", "nearest-points")},
    "svdd": {"C": 0.01},
    "stable-recovery": {"epsilon": 1.5},
    "order-quantities": {"F": 2000},
    "square-root-lasso": {"lambda_": 100},
    "group-lasso": {"lambda_": 100},
    "dantzig": {"lambda_": 200},
}


def data_of(name: str) -> dict:
    """The tests' data, with targets that follow the features, through noise."""
    problem, random = EVERY[name], np.random.default_rng(1)
    data = data_for(problem, **_USUAL | _LENGTHS.get(name, {}))
    tuned = (d for d in problem.givens if d.role == "param" and d.default is not None)
    data |= {keyword_of(d.name): float(d.default) for d in tuned} | _PARAMETERS.get(name, {})
    if name == "hinge-prior":
        data["theta_prior"] = np.full(_USUAL["d"], 0.1)
    if name == "bradley-terry":
        data["winner"], data["loser"], data["n"] = *random.integers(100, size=(2, 2000)), 100
    if name == "rank-svm":
        data["a"], data["b"] = random.permutation(2000), random.permutation(2000)
    if {"X", "y"} <= data.keys() and not name.endswith(("hard-margin", "max-margin")):
        X = data["X"] = random.standard_normal(data["X"].shape)
        signal = X.reshape(len(X), -1)[:, :5] @ random.standard_normal(5)
        signal = signal / signal.std() + 0.5 * random.standard_normal(len(X))
        data["y"] = {
            "sign": np.sign(signal),
            "index": np.digitize(signal, [-0.75, 0, 0.75]),
            "nonnegative": random.poisson(np.exp(signal / 2)),
        }.get(problem.declarations["y"].kind, signal)
    return data


def ours(name: str, data: dict) -> dict:
    s = svmsym.solve(EVERY[name], progress=False, **data)
    sign = 1 if s.problem.sense == "minimize" else -1
    return {"primal": s.objective, "dual": s.objective - sign * s.gap * abs(s.objective)}


def clarabel(name: str, data: dict) -> dict:
    """Like ours, its time runs from the data: it includes CVXPY's compiling."""
    function = name.replace("-", "_")
    twin = getattr(twins, function, None) or getattr(tested_twins, function)
    program = cp.Problem(*twin(**data))
    program.solve(cp.CLARABEL)
    return {"primal": program.solution.opt_val}


def _measured(solver, name: str) -> dict:
    warnings.simplefilter("ignore")
    data = data_of(name)
    try:
        solver(name, data)  # derives, or loads CVXPY's back end
    except cp.SolverError:
        return {}
    answer, cost = timed(lambda: solver(name, data), 0.25)
    return answer | cost


def measure(names: list[str]) -> Iterator[tuple[str, dict, dict]]:
    """Each solver has a process of its own, forked from one that has only the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name in names or EVERY:
            yield name, *(pool.submit(_measured, s, name).result() for s in (ours, clarabel))
