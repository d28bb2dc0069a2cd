"""Every problem that the tests know, and seeded data for any problem."""

from collections import Counter
from pathlib import Path

import numpy as np

import svmsym
from svmsym.problem import find_problem
from tests.support.cvxpy_oracle import keyword_of

CATALOGUE = svmsym.catalogue()
_FILES = {
    path.stem: find_problem(path)
    for path in sorted((Path(__file__).parents[1] / "problems").glob("*.svm"))
}
_IN_EVERY_LAYER = """class-costs doubly-regularised enclosing-ball huber laplacian-pairs
    lee-lin-wahba lpboost multi-task-coupled multi-task nearest-points no-vectors quantile ranking
    twin universum weighted-least-squares weston-watkins"""
LITERATURE = {name: _FILES[name] for name in _IN_EVERY_LAYER.split()}
PROBLEMS = CATALOGUE | LITERATURE
# Any other file is taken from end to end once, by tests/problems/test_end_to_end.py.
FURTHER = {name: problem for name, problem in _FILES.items() if name not in LITERATURE}
EVERY = PROBLEMS | FURTHER


def data_for(problem, seed=0, n=24, **lengths):
    """Keywords for `solve`. The classes overlap, except where the problem has no slack."""
    random, sizes = np.random.default_rng(seed), {"n": n, "N": n, "d": 3, "p": 2} | lengths
    name = next((name for name, known in EVERY.items() if known is problem), None)

    def length(size):
        return int(size) if size.isdigit() else sizes.get(size, 4)

    data, shown, pointers = {}, set(), Counter()
    for declared in (d for d in problem.givens if d.role == "data" or d.default is None):
        shape = [length(size) for size in declared.shape]
        for axis, cut in enumerate(declared.trimmed):
            shape[axis] -= sum(cut)
        values = _of_type(declared, random.normal(size=shape))
        shown.update(declared.shape)
        if declared.kind == "index":
            values = _positions(shape, length(declared.size), pointers[declared.size])
            pointers[declared.size] += 1
            shown.update([declared.size] * (len(np.unique(values)) == length(declared.size)))
        elif declared.name == "x" and declared.kind in ("real", "vector") and len(shape) > 1:
            apart = 2.5 if name in ("hard-margin", "max-margin") else 0.6
            values += 1 + apart * _signs(shape[:1]).reshape(-1, *[1] * (len(shape) - 1))
        data[keyword_of(declared.name)] = values
    hidden = {size for v in problem.variables for size in v.shape} | pointers.keys()
    hidden |= {letter.size for letter in problem.letters}
    data |= {size: length(size) for size in sorted(hidden - shown) if not size.isdigit()}
    return data | _SUITED[name](data) if name in _SUITED else data


def _signs(shape):
    return np.where(np.indices(shape).sum(axis=0) % 2, 1, -1)


def _positions(shape, size, earlier):
    """From 0, ascending. Later data into the same set differs from the first in every entry."""
    count = np.arange(np.prod(shape, dtype=int))
    moved = earlier and 1 + (count + earlier - 1) % max(size - 1, 1)
    return ((count * size // len(count) + moved) % size).reshape(shape)


def _of_type(declared, normal):
    if declared.bounds:
        low, high = float(declared.bounds.low), float(declared.bounds.high)
        low = low if np.isfinite(low) else min(high, 1) - 2
        high = high if np.isfinite(high) else low + 2
        return low + (high - low) / (1 + np.exp(normal))
    if declared.kind == "sign":
        return _signs(normal.shape)
    if declared.kind == "psd":  # in few bits, so that rounding leaves it semidefinite
        factor = np.round(4 * normal) / 8
        return factor @ factor.swapaxes(-1, -2)
    if declared.kind in ("positive", "nonnegative"):
        return np.maximum(normal + 0.7, 0.2 * (declared.kind == "positive"))
    return normal


def _shares(n):
    """Unequal, and adding up to exactly 1."""
    return np.diff(np.round(np.linspace(0.5, 1.5, n + 1) ** 2 * 2**12)) / 2**13


def _path_laplacian(n):
    differences = np.diff(np.eye(n), axis=0)
    return differences.T @ differences


# What the types do not say: without these a problem is infeasible, or its optimum trivial.
_SUITED = {
    "robust-svm": lambda data: {"r": data["r"] / 4},
    "laplacian": lambda data: {"L": _path_laplacian(len(data["L"]))},
    "entropic-transport": lambda data: {key: _shares(len(data[key])) for key in "ab"},
    "infinite-push": lambda data: {"x_pos": data["x_pos"] + 1.5},
    "maxent": lambda data: {"f_hat": _shares(len(data["f"])) @ data["f"]},
    "stable-recovery": lambda data: {"y": data["A"] @ [2, 0, 0, -1] + data["y"] / 32},
}
