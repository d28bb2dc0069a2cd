"""cvxopt's interior-point method on a QP's `Optimality` conditions.

cvxopt gets x = (u, w), the objective ½uᵀdiag(diagonal)u + ½wᵀdiag(curvature)w + linearᵀu, and the
equalities Mᵀu − curvature∘w = −offset, whose multiplier is v. Every matrix is an operator. Its own
stopping tests are switched off: each iterate is read as it passes through the operators, and the
run ends on a gap computed here.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from cvxopt import matrix, solvers

from svmsym.ground.types import Array
from svmsym.solvers.monitor import Monitor
from svmsym.solvers.newton import Factor
from svmsym.solvers.optimality import Iterate, Optimality

_OPTIONS = {
    "show_progress": False,
    "maxiters": 200,
    "abstol": 1e-300,
    "reltol": 1e-300,
    "feastol": 1e-300,
    "refinement": 0,  # so the operators are applied to the iterates and to nothing else
}
_PATIENCE = 10  # iterations without progress, before the gap is small
_FINAL_PATIENCE = 3
_MANY = 300  # variables, from which pivots take long to find a vertex among equally good points


class _Finished(Exception):
    pass


def interior_point(
    problem: Optimality, factor: Factor, tolerance: float, monitor: Monitor
) -> Iterate:
    """The best iterate on the way to a relative gap of `tolerance`. No bounds may be equal."""
    return _Run(problem, factor, tolerance, monitor).solve()


def _view(vector: Any) -> Array:
    return np.frombuffer(vector) if len(vector) else np.zeros(0)


def _column(values: Array) -> Any:
    return matrix(values) if len(values) else matrix(0.0, (0, 1))


def _store(target: Any, value: Array, alpha: float, beta: float) -> None:
    out = _view(target)
    if beta == 1 and abs(alpha) == 1:
        (np.add if alpha > 0 else np.subtract)(out, value, out=out)
    else:
        out[:] = alpha * value + (beta * out if beta else 0.0)


class _Run:
    def __init__(
        self, problem: Optimality, factor: Factor, tolerance: float, monitor: Monitor
    ) -> None:
        self.problem, self.factor = problem, factor
        self.tolerance, self.monitor = tolerance, monitor
        self.size = problem.size
        low, high = np.isfinite(problem.lower), np.isfinite(problem.upper)
        self.bounded = np.concatenate((low.nonzero()[0], high.nonzero()[0]))
        self.signs = np.repeat((-1.0, 1.0), (low.sum(), high.sum()))
        self.limits = np.concatenate((-problem.lower[low], problem.upper[high]))
        self.loose = (~low & ~high & (problem.diagonal == 0)).nonzero()[0]
        self.hessian = np.concatenate((problem.diagonal, problem.curvature))
        self.offset = problem.offset.astype(float)

        self.slope, self.span = problem.typical_sizes()
        u = np.where(high, problem.upper - self.span / 2, 0.0)
        self.u = np.where(low, problem.lower + self.span / 2, u)
        self.v = np.zeros(problem.width)
        self.product, self.combination = np.zeros(self.size), np.zeros(problem.width)
        self.best = Iterate(self.u, self.v, np.ones(self.size, bool))
        self.scalings: list[Array] = []
        self.best_scalings = self.scalings
        self.least_gap, self.least_relative, self.stalled = np.inf, np.inf, 0
        self.first_gap = self.first_reach = 0.0

    def solve(self) -> Iterate:
        problem, norms = self.problem, self.problem.norms
        start = {
            "x": _column(np.concatenate((self.u, self.v))),
            "y": _column(self.v),
            "s": _column(self.span[self.bounded] / 2),
            "z": _column(self.slope * norms[self.bounded] / norms.max()),
        }
        # After a breakdown, which cvxopt may report as a ValueError, the best iterate stands.
        with suppress(_Finished, ArithmeticError):
            try:
                solvers.coneqp(
                    self.apply_hessian,
                    _column(np.concatenate((problem.linear, self.v))),
                    self.apply_bounds,
                    _column(self.limits),
                    A=self.apply_equalities,
                    b=_column(-self.offset),
                    initvals=start,
                    kktsolver=self.kktsolver,
                    options=_OPTIONS,
                )
            except ValueError as error:
                if not any(sign in str(error) for sign in ("domain error", "Rank(A)", "initial ")):
                    raise
        return self.classified()

    def apply_hessian(self, x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        _store(out, self.hessian * _view(x), alpha, beta)

    def apply_bounds(
        self, x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N"
    ) -> None:
        if trans == "N":
            value = self.signs * _view(x)[self.bounded]
        else:
            value = np.bincount(self.bounded, self.signs * _view(x), len(self.hessian))
        _store(out, value, alpha, beta)

    def apply_equalities(
        self, x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N"
    ) -> None:
        problem, values = self.problem, _view(x).copy()
        if trans == "N":
            self.u = values[: self.size]
            self.combination = problem.transposed @ self.u
            value = self.combination - problem.curvature * values[self.size :]
        else:
            self.v, self.product = values, problem.matrix @ values
            value = np.concatenate((self.product, -problem.curvature * values))
        _store(out, value, alpha, beta)

    def kktsolver(self, scaling: dict[str, Any]) -> Callable[[Any, Any, Any], None]:
        problem, size, bounded = self.problem, self.size, self.bounded
        inverse = _view(scaling["di"]).copy()  # √(z/s) for each bound
        self.judge(inverse)
        signed = self.signs * inverse
        delta = problem.diagonal + np.bincount(bounded, inverse * inverse, size)
        if len(self.loose):
            delta[self.loose] = 1e-8 * delta[delta > 0].min()
        solve = self.factor(delta)

        def step(x: Any, y: Any, z: Any) -> None:
            bx, by, bz = _view(x), _view(y), _view(z)
            bz *= inverse
            du, dv = solve(-by - bx[size:], bx[:size] + np.bincount(bounded, signed * bz, size))
            bx[size:] = dv + bx[size:] * problem.inverse_curvature
            bx[:size], by[:] = du, dv
            np.subtract(signed * du[bounded], bz, out=bz)

        return step

    def judge(self, scaling: Array) -> None:
        """Record the current iterate, and end the run once it is good enough or stuck."""
        problem, v = self.problem, self.v
        u = np.minimum(np.maximum(self.u, problem.lower), problem.upper)
        gradient = self.product + problem.diagonal * u + problem.linear
        gap = problem.gap(u, v, gradient, self.offset + self.combination - problem.curvature * v)
        if not gap < np.inf:
            raise _Finished
        relative = problem.relative(gap, u, v)
        self.scalings = [*self.scalings[-1:], scaling]
        if relative < self.best.gap or self.best.gap > 1e-2:
            self.best, self.best_scalings = Iterate(u, v, self.best.free, relative), self.scalings
        falling = gap < 0.9 * self.least_gap or relative < 0.9 * self.least_relative
        self.stalled = 0 if falling else self.stalled + 1
        self.least_gap = min(gap, self.least_gap)
        self.least_relative = min(relative, self.least_relative)
        self.monitor.offer(u, v, relative)
        self.monitor.check()
        patience = _FINAL_PATIENCE if self.best.gap < 1e-7 else _PATIENCE
        self.first_gap = self.first_gap or gap
        vanished = gap <= 1e-12 * self.first_gap and problem.vanishes(u, v, 1e-11)
        self.first_reach = self.first_reach or np.abs(u).max()
        if self.size > _MANY and self.is_idle(u, v):
            self.best = Iterate(0 * u, v * (problem.curvature == 0), self.best.free, 0.0, True)
            raise _Finished
        if relative <= self.tolerance or self.stalled >= patience or vanished:
            raise _Finished

    def is_idle(self, u: Array, v: Array) -> bool:
        """Whether u = 0 is optimal, as where the primal fits exactly. Then any feasible v is."""
        problem = self.problem
        if np.abs(u).max() > 1e-25 * self.first_reach or problem.offset.any() or problem.mass:
            return False
        zeros, v = 0 * u, v * (problem.curvature == 0)
        gradient = problem.gradient(zeros, v)
        gradient[np.abs(gradient) <= 4 * problem.gradient_noise(zeros, v)] = 0
        room = np.where(gradient > 0, problem.lower, problem.upper)[gradient != 0]
        return not (room.any() or problem.origin().any())

    def classified(self) -> Iterate:
        """The best iterate, moved onto each bound whose z/s was growing. That needs no units."""
        best, problem = self.best, self.problem
        if len(self.best_scalings) < 2 or best.exact:
            return best
        active = self.best_scalings[1] > self.best_scalings[0]
        nearer = np.where(best.u - problem.lower <= problem.upper - best.u, -1.0, 1.0)
        active &= self.signs == nearer[self.bounded]
        free = np.ones(self.size, bool)
        free[self.bounded[active]] = False
        return Iterate(best.u, best.v, free, best.gap)
