"""C* as a fraction, from two certificates: the hard margin's, and then the linear programme's."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.certificates import Certificate
from svmsym.errors import SvmsymError
from svmsym.ground.rationals import exact_value
from svmsym.ground.warning import quietly
from svmsym.problem import Problem

# On the rows that lie on the margin, these constraints are the hard margin's KKT conditions.
_LEAST_MAXIMUM = """\
problem  The least largest multiplier
index    i in 1..n
index    k in 1..d
data     x[i, k]: real
data     y[i]: sign
variable alpha[i]
variable theta[k]
variable theta_0
variable C

minimize C
subject to
  low[i]:   alpha[i] >= 0
  high[i]:  alpha[i] <= C
  balance:  sum(i, alpha[i] * y[i]) == 0
  slope[k]: theta[k] == sum(i, alpha[i] * y[i] * x[i, k])
  tight[i]: y[i] * (sum(k, theta[k] * x[i, k]) + theta_0) == 1
"""


def exact_least_maximum(hard: Solution) -> Fraction:
    X, y, proof = hard._data.unrounded("x"), hard._data.values["y"], _exact(hard)
    rows = _rationals(np.c_[X, np.ones(len(y))])
    scores = rows * _rationals([[v] for v in (*proof["theta"], proof["theta_0"])])
    tight = [i for i, f in enumerate(scores.entries()) if f == int(y[i])]
    if _rationals(np.c_[X[tight], np.ones(len(tight))]).rank() == len(tight):
        return Fraction(max(proof["alpha"]))
    # A power of two scales the data exactly, and brings ‖θ‖ near to 1.
    scale = Fraction(2) ** round(math.log2(math.hypot(*hard["theta"])))
    with quietly():  # the certificate is the judge
        least = solve(Problem.parse(_LEAST_MAXIMUM), X[tight] * scale, y[tight])
    return Fraction(_exact(least)["C"]) * scale**2


def _rationals(table: Any) -> fmpq_mat:
    return fmpq_mat([[fmpq(*exact_value(v).as_integer_ratio()) for v in row] for row in table])


def _exact(solution: Solution) -> Certificate:
    proof = solution.certify()
    if proof.kind != "exact":
        raise SvmsymError(f"C* has no exact value to give: {proof.reason}. Use exact=False")
    return proof
