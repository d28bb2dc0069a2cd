"""The active-set finish: from a point near the optimum to one that is exactly on its bounds.

Take Newton's step on the current face. If a bound blocks it, that variable leaves the face. If
not, the variable that most breaks its sign condition enters. One that depends on the face has no
curvature, so it slides until a bound stops it, as in the simplex method; if none does, the problem
is unbounded. An equality that the face cannot meet draws in a variable that can help, as in the
dual simplex method; if there is none, the problem is infeasible.

The residual R is carried from step to step and is not summed afresh. Where C is large, its
rounding error exceeds curvature∘v, and a new error at every step would send v anywhere. A fixed
one is a harmless change of the problem. For the same reason the distances to the bounds are kept
apart from u.
"""

from __future__ import annotations

import numpy as np

from svmsym.ground.memory import dense
from svmsym.ground.precision import EPSILON, WIDE, WIDE_EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.face import FaceSystem, face_system
from svmsym.solvers.monitor import Monitor
from svmsym.solvers.optimality import Iterate, Optimality
from svmsym.solvers.qp import InfeasibleQP, UnboundedQP
from svmsym.solvers.span import DEPENDENT

_UNDERFLOW = 1e-290  # refining towards u = 0 ends here, before roundings stop being relative
_NOISE = 4  # roundings of g that count as 0


def finish(
    problem: Optimality, start: Iterate, pivots: int, monitor: Monitor
) -> tuple[Iterate, FaceSystem] | None:
    """An optimum and its face, or None if `pivots` changes of face do not get near one."""
    best = None
    try:
        walk = _Walk(problem, start, pivots, monitor)
        for refinements in range(3):
            arrived = walk.descend()
            point = walk.settle(arrived)
            if not arrived and (best or not point.gap <= monitor.target):
                break
            if best is None or point.gap <= max(best[0].gap, 1e-14):
                best = point, walk.face
            # A slack variable is read off its equality, whose miss the gap does not show.
            needs_no_refining = problem.is_boxed and point.gap <= 1e-15
            if needs_no_refining or (refinements and point.gap <= 1e-12):
                break
    except ArithmeticError:
        pass
    return best


def ray_near(problem: Optimality, u: Array) -> Array | None:
    """A ray of unbounded descent, if the large entries of a diverging u are close to one."""
    endless = np.where(u > 0, problem.upper, -problem.lower) == np.inf
    sizes = np.abs(u) * problem.norms * (endless & (problem.diagonal == 0))
    if not sizes.any():
        return None
    for threshold in (1e-2, 1e-5):
        rows = (sizes > threshold * sizes.max()).nonzero()[0]
        try:
            face = face_system(problem, rows, sizes[rows] / sizes.max())
        except ArithmeticError:
            return None
        ray = np.zeros(problem.size)
        ray[rows] = u[rows]
        ray[face.rows] = 0.0
        du = face.cancel(problem.transposed @ ray, float(np.abs(ray) @ problem.norms))
        if du is None:
            continue
        ray[face.rows] = du
        blocked = np.where(ray > 0, problem.upper, -problem.lower)[ray != 0] < np.inf
        if not blocked.any() and problem.linear @ ray < -1e-9 * np.abs(problem.linear * ray).sum():
            return ray
    return None


class _Walk:
    def __init__(self, problem: Optimality, start: Iterate, pivots: int, monitor: Monitor) -> None:
        self.problem, self.pivots, self.monitor = problem, pivots, monitor
        lower, upper = problem.lower, problem.upper
        nearest = np.where(start.u - lower <= upper - start.u, lower, upper)
        self.u, self.v = np.where(start.free, start.u, nearest), start.v.astype(WIDE)
        self.measure()
        rows = (start.free & (lower < upper)).nonzero()[0]
        room = np.minimum(self.below, self.above)[rows] * problem.norms[rows]
        most = room[room < np.inf].max(initial=0.0) or 1.0
        self.face = face_system(problem, rows, np.clip(room / most, 1e-2, 1.0))
        self.excused = np.zeros(problem.size, bool)  # their violations proved to be rounding

    def measure(self) -> None:
        self.below, self.above = self.u - self.problem.lower, self.problem.upper - self.u
        self.residual = self.problem.residual(self.u, self.v)
        self.measured = self.u.copy()

    def descend(self) -> bool:
        """Pivot until no variable breaks its sign condition."""
        entered = None
        while self.pivots >= 0:
            self.monitor.check()
            face = self.face
            du, dv = face.solve(self.residual, -face.gradient(self.u, self.v))
            if not np.isfinite(du.sum() + dv.sum()):
                return False
            if len(face.held) and self.draw_in(du):
                continue
            length, blocker = self.longest_step(face.rows, du, 1.0)
            self.move(face.rows, length * du, blocker)
            self.v += length * dv
            self.residual *= 1 - length
            if blocker is not None:
                if length == 0 and face.rows[blocker] == entered:
                    self.excused[entered] = True
                self.change(np.delete(face.rows, blocker))
                continue
            du, dv = face.solve(self.residual, -face.gradient(self.u, self.v))
            self.move(face.rows, du, None)
            self.v += dv
            if self.problem.vanishes(self.u, self.v, 8 * EPSILON):
                self.v[:] = 0.0
            entered = self.enter()
            if entered is None:
                return True
        return False

    def enter(self) -> int | None:
        """Bring in the variable that most breaks its sign condition, if any does."""
        problem, face = self.problem, self.face
        gradient = problem.gradient(self.u, self.v)
        noise = _NOISE * problem.gradient_noise(self.u, self.v)
        movable = np.where(gradient > 0, self.below, self.above) > 0
        movable[face.rows] = False
        breach = (np.abs(gradient) - noise) / problem.norms * (movable & ~self.excused)
        while breach.max(initial=0.0) > 0:
            row = int(breach.argmax())
            rows, sign = np.append(face.rows, row), -np.sign(gradient[row])
            vector = sign * dense(problem.matrix[row : row + 1])[0]
            du = None if problem.diagonal[row] else face.cancel(vector, problem.norms[row])
            if du is None:
                self.change(rows)
                if len(self.face.rows) == len(rows):
                    return row
                self.face, du = face, face.combination(vector)  # it was dependent after all
            du = np.append(du, sign)
            if gradient[rows] @ du < -(noise[rows] @ np.abs(du)) / 2:
                self.slide(rows, du)
                return row
            self.excused[row], breach[row] = True, 0.0
        return None

    def slide(self, rows: Array, du: Array) -> None:
        length, blocker = self.longest_step(rows, du, np.inf)
        if blocker is None:
            ray = np.zeros(self.problem.size)
            ray[rows] = du
            raise UnboundedQP(ray)
        self.move(rows, length * du, blocker)
        if blocker == len(rows) - 1:
            self.pivots -= 1
        else:
            self.change(np.delete(rows, blocker))

    def draw_in(self, du: Array) -> bool:
        """If the step du leaves a held equality unmet, add a variable that can meet it."""
        problem, face = self.problem, self.face
        left = (self.residual + du @ face.block)[face.held]
        reach = np.abs(self.u)
        reach[face.rows] += np.abs(du)
        noise = problem.equality_noise(reach) + _UNDERFLOW
        excess = np.abs(left) - 4 * noise[face.held - problem.squares]
        for k in np.argsort(-excess)[: np.count_nonzero(excess > 0)]:
            direction = np.sign(left[k]) * face.idle_direction(face.held[k])
            if direction @ self.residual <= 4 * noise @ np.abs(direction[problem.squares :]):
                continue
            rate = problem.matrix @ direction
            terms = abs(problem.equality_columns) @ np.abs(direction[problem.squares :])
            helps = np.where(rate > 0, self.below, self.above) > 0
            helps &= np.abs(rate) > 100 * DEPENDENT * terms
            helps[face.rows] = False
            if not helps.any():
                # The carried residual drifts, so the proof is summed afresh from the bounds.
                held = np.where(np.abs(rate) > 100 * DEPENDENT * terms, self.u, 0.0)
                shortfall = direction @ problem.residual(held, np.zeros(problem.width))
                if shortfall <= 4 * problem.equality_noise(held) @ np.abs(
                    direction[problem.squares :]
                ):
                    continue
                raise InfeasibleQP(direction[problem.squares :])
            rows = helps.nonzero()[0]
            distances = -problem.gradient(self.u, self.v)[rows] / rate[rows]
            self.change(np.append(face.rows, rows[distances.argmin()]))
            return True
        return False

    def longest_step(self, rows: Array, du: Array, limit: float) -> tuple[float, int | None]:
        """How far along du the bounds allow, and the position in `rows` of the one that blocks."""
        room = np.where(du > 0, self.above[rows], self.below[rows])
        lengths = np.where(du != 0, room / np.abs(du), np.inf)
        length = float(lengths.min(initial=np.inf))
        if length >= limit:
            return limit, None
        return length, int((np.abs(du) * (lengths == length)).argmax())

    def move(self, rows: Array, du: Array, blocker: int | None) -> None:
        du = np.where(np.abs(self.u[rows] + du) < _UNDERFLOW, -self.u[rows], du)
        self.u[rows] += du
        self.below[rows] = np.maximum(self.below[rows] + du, 0.0)
        self.above[rows] = np.maximum(self.above[rows] - du, 0.0)
        if blocker is not None:
            row, problem = rows[blocker], self.problem
            if self.above[row] < self.below[row]:
                self.u[row], self.above[row] = problem.upper[row], 0.0
            else:
                self.u[row], self.below[row] = problem.lower[row], 0.0

    def change(self, rows: Array) -> None:
        self.pivots -= 1
        self.face = face_system(self.problem, rows)

    def settle(self, arrived: bool) -> Iterate:
        """Put each variable within rounding of a bound, or of 0, on it, and sum R afresh."""
        problem, rows = self.problem, self.face.rows
        terms = np.abs(self.u[rows]) * problem.norms[rows]
        noise = 2 * EPSILON * terms.max(initial=0.0) + WIDE_EPSILON * (
            np.abs(self.u) @ problem.norms
        )
        rounding = np.zeros(problem.size)
        rounding[rows] = noise / problem.norms[rows] + 2 * EPSILON * np.abs(self.measured[rows])
        self.u = np.where(
            np.minimum(self.below, self.above) <= rounding,
            np.where(self.below <= self.above, problem.lower, problem.upper),
            np.clip(np.where(np.abs(self.u) > rounding, self.u, 0.0), problem.lower, problem.upper),
        )
        self.measure()
        self.excused[:] = False
        u, v = self.u.copy(), self.v.copy()
        gap = np.inf
        if problem.meets_equalities(u, self.residual):
            gradient = problem.gradient(u, v)
            gradient[np.abs(gradient) <= _NOISE * problem.gradient_noise(u, v)] = 0.0
            gradient[rows] *= not arrived
            gap = problem.relative(problem.gap(u, v, gradient, self.residual), u, v)
            if arrived and not v.any() and problem.only_squares:
                gap = 0.0
        return Iterate(u, v, (self.below > 0) & (self.above > 0), gap, arrived)
