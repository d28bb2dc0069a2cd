"""Find, cheaply, the many variables of a tall problem that are clearly at a bound.

Smooth each kink of the primal over a band of g: let u(g) run linearly from one bound to the other
as g crosses the band. The primal in v is then differentiable and piecewise quadratic, with the
gradient −R and the Hessian diag(curvature) + Σ slope_i·M_iM_iᵀ over the rows inside the band.
Newton's method minimises it in a few passes over the data. The band is narrowed until few rows lie
in it. This is only a guess: every variable held on its word is checked afterwards.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from svmsym.ground.types import Array
from svmsym.solvers.matrices import gram_of_rows
from svmsym.solvers.monitor import Monitor
from svmsym.solvers.optimality import Iterate, Optimality

_NARROWING = 4.0
_STEPS = 30  # Newton steps for one band
_BANDS = 14
_SAMPLE = 100  # rows for each column, which give the Hessian to about a tenth


def applies(problem: Optimality) -> bool:
    bounded = np.isfinite(problem.lower) | np.isfinite(problem.upper)
    return problem.width > 0 and bounded.sum() >= max(1500, 20 * problem.width)


def screen(problem: Optimality, monitor: Monitor) -> tuple[Array, Array, Array]:
    """An approximate u and v, and a mask of the variables whose bound is in doubt."""
    smooth = _Smoothed(problem, monitor)
    wanted = 200 + 5 * problem.width
    before, slow, first_band = problem.size + 1, 0, smooth.band
    for _ in range(_BANDS):
        smooth.minimise()
        inside = int(smooth.inside().sum())
        slow = slow + 1 if inside > 0.7 * before else 0
        if inside <= wanted or (slow >= 2 and smooth.band < 0.02 * first_band):
            break
        if 20 * wanted < inside < len(smooth.u) // 4:  # so many rows steady v that it barely moves
            smooth.keep(smooth.nearest(inside // 2).nonzero()[0])
        before = inside
        smooth.set_band(smooth.band / _NARROWING)
    chosen = np.zeros(problem.size, bool)
    chosen[smooth.rows] = smooth.nearest(wanted)
    return smooth.whole_u(), smooth.v, chosen


def wrongly_held(problem: Optimality, point: Iterate, chosen: Array, monitor: Monitor) -> Array:
    """A mask of variables to release: none if every held one meets its sign condition."""
    u, v = point.u, point.v
    gradient = problem.gradient(u, v)
    movable = np.where(gradient > 0, u > problem.lower, u < problem.upper)
    wrong = movable & ~chosen & (np.abs(gradient) > 4 * problem.gradient_noise(u, v))
    if wrong.any():
        gap = problem.gap(u, v, gradient, np.zeros(problem.width))
        monitor.overrule(u, v, problem.relative(gap, u, v))
    return wrong


class _Smoothed:
    def __init__(self, problem: Optimality, monitor: Monitor) -> None:
        self.problem, self.monitor = problem, monitor
        slope, self.span = problem.typical_sizes()
        boxed = np.isfinite(problem.upper - problem.lower)
        self.middle = np.where(boxed, (problem.lower + problem.upper) / 2, problem.origin())
        self.offset = problem.offset.astype(float)
        self.rows, self.held = np.arange(problem.size), np.zeros(problem.size)
        self.v, self.gram = np.zeros(problem.width), gram_of_rows(problem.matrix)
        self.is_even = isinstance(problem.matrix, np.ndarray)  # so far, a sample stands for all
        self.level = problem.linear + problem.diagonal * self.middle  # g, were u at `middle`
        self.set_band(2.5 * slope)

    def set_band(self, band: float) -> None:
        self.band = band
        self.slopes = self.span / (band + self.problem.diagonal * self.span)
        self.u = self.response(self.level)

    def keep(self, rows: Array) -> None:
        """Hold every variable but `rows` where it is. `set_band` must follow."""
        self.held, self.rows = self.whole_u(), self.rows[rows]
        self.problem = self.problem.restricted(rows, self.u)
        self.offset = self.problem.offset.astype(float)
        self.span, self.middle, self.level = self.span[rows], self.middle[rows], self.level[rows]

    def whole_u(self) -> Array:
        u = self.held.copy()
        u[self.rows] = self.u
        return u

    def response(self, level: Array) -> Array:
        u = self.middle - self.slopes * level
        return np.minimum(np.maximum(u, self.problem.lower, out=u), self.problem.upper, out=u)

    def inside(self) -> Array:
        return (self.u > self.problem.lower) & (self.u < self.problem.upper)

    def gradient(self) -> Array:
        return self.level + self.problem.diagonal * (self.u - self.middle)

    def nearest(self, extra: int) -> Array:
        """A mask of the rows in the band, and of about `extra` more that are nearest to it."""
        inside, movable = self.inside(), self.problem.lower < self.problem.upper
        distance = np.where(movable, np.abs(self.gradient()), np.inf)
        count = min(int(inside.sum()) + extra, len(inside) - 1)
        return inside | (distance < np.partition(distance, count)[count])

    def minimise(self) -> None:
        problem = self.problem
        for _ in range(_STEPS):
            self.monitor.check()
            residual = self.offset + problem.transposed @ self.u - problem.curvature * self.v
            rows = self.inside().nonzero()[0]
            step = self.newton_step(rows, residual)
            change = problem.matrix @ step
            decrement = float(step @ residual)
            if not decrement > 0:
                break
            if self.is_even:  # rare or outlying rows show as curvature that the sample lacks
                curvature = problem.curvature @ step**2 + self.slopes[rows] @ change[rows] ** 2
                self.is_even = bool(2 / 3 < curvature / decrement < 3 / 2)
            self.search(step, change, decrement)
            # The step moved the band's rows by a small part of its width.
            if decrement <= 1e-3 * self.band**2 * self.slopes[rows].sum():
                break
        gap = problem.gap(self.u, self.v, self.gradient(), np.zeros(problem.width))
        self.monitor.offer(self.whole_u(), self.v, problem.relative(gap, self.u, self.v))

    def newton_step(self, rows: Array, residual: Array) -> Array:
        problem = self.problem
        stride = max(len(rows) // (_SAMPLE * problem.width), 1) if self.is_even else 1
        hessian = self.gram(self.rows[rows[::stride]], stride * self.slopes[rows[::stride]])
        diagonal = np.einsum("ii->i", hessian)
        diagonal += problem.curvature + 1e-12 * diagonal + 1e-10 * self.slopes.max()
        _, step, info = lapack.dposv(hessian, residual)
        return residual / diagonal if info else step

    def search(self, step: Array, change: Array, decrement: float) -> None:
        """Move along `step` to near the root of the derivative, which is monotone."""
        curved = self.problem.curvature * step
        constant, rate = curved @ self.v - self.offset @ step, curved @ step
        low, high, at_low, at_high, length = 0.0, np.inf, -decrement, np.inf, 1.0
        for attempt in range(40):
            level = self.level + length * change
            u = self.response(level)
            slope = constant + length * rate - change @ u
            taken = length
            if abs(slope) <= 0.2 * decrement:
                break
            if slope < 0:
                low, at_low = length, slope
            else:
                high, at_high = length, slope
            if high == np.inf:
                length *= 3
            elif attempt % 3 == 2:
                length = np.sqrt(low * high) if low else high / 100
            else:
                length = low + (high - low) * at_low / (at_low - at_high)
        self.v, self.level, self.u = self.v + taken * step, level, u
