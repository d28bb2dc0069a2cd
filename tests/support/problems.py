"""Every problem that the tests know, and seeded data for any problem."""

from pathlib import Path

import numpy as np

import svmsym
from svmsym.problem import find_problem

CATALOGUE = svmsym.catalogue()
LITERATURE = {
    path.stem: find_problem(path)
    for path in sorted((Path(__file__).parents[1] / "problems").glob("*.svm"))
}
PROBLEMS = CATALOGUE | LITERATURE


def data_for(problem, seed=0, n=24):
    """Keywords for `solve`. The classes overlap, except where the problem has no slack."""
    random, sizes = np.random.default_rng(seed), {"n": n, "d": 3, "p": 2, "m": 4}
    signs = np.where(np.arange(n) % 2, 1, -1)
    apart = 2.5 if problem is CATALOGUE["hard-margin"] else 0.6
    data = {}
    for declared in (d for d in problem.givens if d.role == "data"):
        shape = [sizes[letter.size] for letter in declared.letters]
        values = random.normal(size=shape + [sizes.get(declared.size)] * declared.is_vector)
        if declared.kind == "sign":
            values = signs
        elif declared.kind == "index":
            values = np.arange(shape[0]) * sizes[declared.size] // shape[0]
        elif declared.kind in ("positive", "nonnegative"):
            values = np.maximum(values + 0.7, 0.2 * (declared.kind == "positive"))
        elif declared.name == "x":
            values += 1 + apart * signs[:, None]
        data["X" if declared.name == "x" else declared.name] = values
    return data


# Its dual is not a QP.
QCQP = """index i in 1..n
data x[i]: vector
variable w: vector
minimize sum(i, dot(w, x[i]))
subject to
  alpha: norm(w)^2 <= 1
"""
