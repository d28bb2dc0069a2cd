"""Newton's method for a smooth loss with 1-norms or bounds. Coordinate descent finds each step."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers.curved.corners import Corners
from svmsym.solvers.curved.smooth import MOST_STEPS, UNSEEN, Smooth, SmoothPoint
from svmsym.solvers.descent.separable import Separable
from svmsym.solvers.monitor import Monitor

_SHARE_OF_TARGET = 0.002  # the verifier pays for the worst column's miss on every column
_DAMPING = 1e-12  # of the greatest curvature, where a loss has flattened out


class ProximalSearch:
    """As `SmoothSearch`. The corners' rows come after the others."""

    def __init__(
        self, smooth: Smooth, corners: Corners, monitor: Monitor, start: Array | None = None
    ) -> None:
        self.smooth, self.corners, self.monitor = smooth, corners, monitor
        require_memory(48 * smooth.matrix.size, f"a problem in {len(smooth.free):,} variables")
        self._columns = sparse.csr_array(smooth.matrix.T)
        self._point = self._at(np.zeros(len(smooth.free)) if start is None else start)

    def _at(self, x: Array) -> SmoothPoint:
        x = np.clip(x, self.corners.lower, self.corners.upper)
        return SmoothPoint(self.smooth, self.smooth.lifted(x, self.smooth.shift))

    def so_far(self) -> tuple[Array, Array]:
        smooth, point = self.smooth, self._point
        z, x = point.z.copy(), point.z[smooth.free]
        self.corners.fill(z, x)
        prices = self.corners.prices(x, smooth.lowered(point.gradient))
        return z, np.append(point.gradient[smooth.named] / -smooth.pivots, prices)

    def run(self) -> bool:
        """Whether the gap gets down to the target, or to where rounding stops it."""
        from svmsym.solvers.descent.search import Search  # it loads numba

        wanted, before = _SHARE_OF_TARGET * self.monitor.target, np.inf
        for _ in range(MOST_STEPS):
            self.monitor.check()
            x, gradient = self._point.z[self.smooth.free], self.smooth.lowered(self._point.gradient)
            if not np.isfinite(self._point.size + gradient.sum()):
                return False
            search = Search(self._model(x, gradient), x)
            self.monitor.tell(gap := search.state.measure()[0])
            if gap <= wanted or before / 2 < gap <= 100 * self.monitor.target:
                return True
            aim = max(min(gap, 1) * min(gap, 0.1) ** 0.5 / 10, wanted / 2)
            search.run(aim, self.monitor.silenced())
            if np.array_equal(x, search.best[0]) or not self._move(x, search.best[0], gradient):
                return gap <= 100 * self.monitor.target
            before = gap
        return False

    def _model(self, x: Array, gradient: Array) -> Separable:
        """With the objective's value, slope and curvature at x."""
        smooth, corners, (diagonal, _) = self.smooth, self.corners, self._point.hessian()
        weights, own = diagonal[smooth.named] / smooth.pivots**2, diagonal[smooth.free]
        return Separable(
            self._columns,
            np.maximum(weights, _DAMPING * weights.max(initial=0)),
            -(x @ self._columns),
            own,
            gradient - own * x + (corners.low + corners.high) / 2,
            (corners.high - corners.low) / 2,
            self._point.objective - (gradient - own * x / 2) @ x,
            corners.lower,
            corners.upper,
        )

    def _move(self, x: Array, aim: Array, gradient: Array) -> bool:
        here, values = self._point, self.corners.values
        fall = gradient @ (x - aim) + (values(x) - values(aim)).sum()
        is_hidden = abs(fall) <= UNSEEN * (here.size + np.abs(values(x)).sum())
        for length in 0.5 ** np.arange(50 if fall > 0 or is_hidden else 0):
            there = self._at(aim if length == 1 else x + length * (aim - x))
            rise = (values(there.z[self.smooth.free]) - values(x)).sum()
            if is_hidden or there.objective + rise <= here.objective - 0.01 * length * fall:
                self._point = there
                return True
        return False
