"""A kernel's values in extended precision, for sums in which float64 values cancel."""

from __future__ import annotations

import numpy as np

from svmsym.ground.memory import dense
from svmsym.ground.precision import WIDE, WIDE_EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel
from svmsym.kernels.inner_product import Linear, Polynomial
from svmsym.kernels.listed import KernelList
from svmsym.kernels.precomputed import Precomputed
from svmsym.kernels.rbf import RBF


def wide_values(kernel: Kernel, a: Points, points: Points, rows: Array) -> tuple[Array, Array]:
    """k(a_i, points[rows]_j), and a bound on the error of each."""
    if isinstance(kernel, KernelList):
        values, errors = (np.zeros((a.shape[0], len(rows)), kind) for kind in (WIDE, float))
        for member, i, left, j, right in kernel.pairs(a, points[rows]):
            block = np.ix_(i, j)
            values[block], errors[block] = wide_values(member, left, right, np.arange(len(j)))
        return values, errors
    if isinstance(kernel, Linear):
        kernel = Polynomial(degree=1, gamma=1, coef0=0)
    if not isinstance(kernel, RBF | Polynomial):
        values = kernel.between(a, points, rows).astype(WIDE)
        if isinstance(kernel, Precomputed):
            return values, np.zeros(values.shape)
        scale = np.outer(lengths(kernel, a), lengths(kernel, points)[rows])
        return values, kernel.rounding(points) * scale
    a, b = dense(a), dense(points[rows])
    rounding, wide = (a.shape[1] + 4) * WIDE_EPSILON, b.astype(WIDE)
    if isinstance(kernel, Polynomial):
        values = (kernel.gamma * a.astype(WIDE).dot(wide.T) + kernel.coef0) ** kernel.degree
        terms = (kernel.gamma * np.abs(a) @ np.abs(b).T + abs(kernel.coef0)) ** kernel.degree
        return values, kernel.degree * rounding * terms
    differences = (wide - row for row in a)
    exponents = kernel.gamma * np.array([np.einsum("jd,jd->j", d, d) for d in differences])
    values = np.exp(-exponents)
    return values, (values * (rounding * exponents + 2 * WIDE_EPSILON)).astype(float)


def lengths(kernel: Kernel, points: Points) -> Array:
    """‖φ(x)‖ for each point."""
    return np.sqrt(np.abs(kernel.diagonal(points)))
