"""A convex QP from start to finish: embed, screen, run cvxopt, pivot to the optimum, round."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from svmsym.ground.types import Array
from svmsym.solvers import newton, screening
from svmsym.solvers.embedding import Embedding
from svmsym.solvers.face import FaceSystem, face_system
from svmsym.solvers.interior import interior_point
from svmsym.solvers.monitor import Monitor, OutOfTime
from svmsym.solvers.multipliers import centre_multipliers
from svmsym.solvers.optimality import Iterate, Optimality
from svmsym.solvers.pivoting import finish, ray_near
from svmsym.solvers.qp import QP, Answer, InfeasibleQP, Settings, UnboundedQP
from svmsym.solvers.rounding import rounded

_WORK = 2e11  # floating-point operations that one run of pivots may take
_FEW = 20  # wrongly held variables, up to which pivoting is quicker than starting again


def solve_convex(qp: QP, grams: list[Array | None], settings: Settings) -> Answer:
    embedding = Embedding(qp, grams)
    problem, monitor = embedding.conditions, Monitor(settings)
    search = _Search(monitor)
    stopped: Literal["time limit", "interrupt"]
    try:
        point, face = search.whole(problem)
        monitor.overrule(point.u, point.v, point.gap)
        answer = _answer(embedding, point, face, search.method, monitor)
    except OutOfTime:
        stopped = "time limit"
    except KeyboardInterrupt:
        stopped = "interrupt"
    except UnboundedQP as error:
        raise UnboundedQP(error.ray / np.abs(error.ray).max()) from None
    except InfeasibleQP as error:
        farkas = error.farkas / embedding.scale[problem.squares :]
        raise InfeasibleQP(farkas / np.abs(farkas).max()) from None
    else:
        if (
            face is None and qp.blocks and not point.exact
        ):  # the pivots may have run out on the way to InfeasibleQP
            easy = QP.nearest_to_zero(qp.equalities, qp.targets, qp.lower, qp.upper)
            answer.stopped = solve_convex(easy, [], replace(settings, progress=None)).stopped
        return answer
    u, v = monitor.best() or (problem.origin(), np.zeros(problem.width))
    last = rounded(embedding, u, v, None, settings.target)
    return Answer(last.u, last.y, last.explicit, last.gradient, search.method, stopped)


class _Search:
    """Each method returns a point, and its face if the point is an optimum."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.method = monitor, "active set"

    def whole(self, problem: Optimality) -> tuple[Iterate, FaceSystem | None]:
        # A constraint that holds nothing, as one for i = j may, would get a price without limit.
        is_inert = (problem.linear == 0) & (problem.diagonal == 0) & (problem.norms == 1)
        if is_inert.any():
            is_inert[is_inert] = abs(problem.matrix[is_inert]) @ np.ones(problem.width) == 0
            ends = (np.where(is_inert, problem.origin(), e) for e in (problem.lower, problem.upper))
            problem = replace(problem, lower=next(ends), upper=next(ends))
        movable = problem.lower < problem.upper
        if screening.applies(problem):
            with suppress(InfeasibleQP):  # it may be only the held variables' fault
                point, face = self.screened(problem)
                if face is not None:
                    return point, face
        if movable.all():
            return self.directly(problem)
        rows = movable.nonzero()[0]
        return self.partly(problem, rows, problem.origin(), None)

    def screened(self, problem: Optimality) -> tuple[Iterate, FaceSystem | None]:
        """Solve for the doubtful variables, check the rest, and repeat with any that were wrong."""
        u, v, chosen = screening.screen(problem, self.monitor)
        point, warm = Iterate(u, v, chosen), None
        for _ in range(12):
            point, face = self.partly(problem, chosen.nonzero()[0], point.u, warm)
            if face is None:
                break
            wrong = screening.wrongly_held(problem, point, chosen, self.monitor)
            if not wrong.any():
                return point, face
            chosen = chosen | wrong
            warm = point if wrong.sum() <= _FEW else None
        return point, None

    def partly(
        self, problem: Optimality, rows: Array, u: Array, warm: Iterate | None
    ) -> tuple[Iterate, FaceSystem | None]:
        """Solve for the variables `rows`, with the others held as in u."""
        part, u = problem.restricted(rows, u), u.copy()
        try:
            with self.monitor.within(rows, u):
                found = None
                if warm is not None:
                    start = Iterate(u[rows], warm.v, warm.free[rows])
                    found = finish(part, start, 2 * _FEW, self.monitor)
                point, face = found or self.directly(part)
        except UnboundedQP as error:
            ray = np.zeros(problem.size)
            ray[rows] = error.ray
            raise UnboundedQP(ray) from None
        u[rows] = point.u
        point = Iterate(
            u, point.v, (problem.lower < u) & (u < problem.upper), point.gap, point.exact
        )
        return point, face and face.within(problem, rows)

    def directly(self, problem: Optimality) -> tuple[Iterate, FaceSystem | None]:
        """cvxopt and then pivots, for a problem with no fixed variable."""
        size, width, monitor = problem.size, problem.width, self.monitor
        origin = problem.origin()
        starts = [Iterate(origin, np.zeros(width), (problem.lower < 0) & (problem.upper > 0))]
        best = Iterate(origin, np.zeros(width), starts[0].free)
        if np.isfinite(problem.lower).any() or np.isfinite(problem.upper).any():
            name, factor = newton.choose(problem)
            self.method = f"cvxopt ({name})"
            # A pivot costs about as much as an iteration, and each leaves fewer of them to make.
            tolerance = 1e-3 if size <= 50 else 1e-5 if size <= 300 else 1e-10
            best = interior_point(problem, factor, tolerance, monitor)
            if best.exact:
                return best, None
            if best.gap > 1e-2 and (ray := ray_near(problem, best.u)) is not None:
                raise UnboundedQP(ray)
            # Iterates drift without limit along an unbounded set of optima, and lose their digits.
            start, (slope, spans) = best, problem.typical_sizes()
            if np.abs(best.v[problem.squares :]).max(initial=0.0) > 1e3 * slope:
                start = Iterate(best.u, best.v * (problem.curvature > 0), best.free)
            drifted = best.gap > 1e-2 and np.abs(best.u).max() > 1e4 * spans.max()
            starts.insert(1 if drifted else 0, start)
        order = min(size, max(2 * problem.coordinates, min(width, 500)))
        work = 50 * problem.matrix.size + 2000 * size  # of checking every sign condition
        pivots = int(min(200 + 20 * size, max(30, _WORK / (1e7 + 8 * order**3 + work))))
        face = None
        for start in starts:
            found = finish(problem, start, pivots, monitor)
            if found and found[0].gap < np.inf and (face is None or found[0].gap < best.gap):
                best, face = found
                monitor.offer(best.u, best.v, best.gap)
            if best.gap <= monitor.target:
                break
        return best, face


def _answer(
    embedding: Embedding, point: Iterate, face: FaceSystem | None, method: str, monitor: Monitor
) -> Answer:
    problem = embedding.conditions
    v, unique = point.v, True
    reach: dict[int, tuple[float, float]] = {}
    if face is not None:
        unique = bool(point.free.sum() == point.free[face.rows].sum())
        if not point.free[face.rows].all():
            with suppress(ArithmeticError):
                face = face_system(problem, point.free.nonzero()[0])
        v, reach = centre_multipliers(problem, point, face.held, face.idle_direction)
    last = rounded(embedding, point.u, v, face, monitor.target)
    if face is not None:
        last.gradient[point.free & point.exact] = 0.0
    scale = embedding.scale[problem.squares :]
    ranges = {
        k: (float(last.y[k] + fall / scale[k]), float(last.y[k] + rise / scale[k]))
        for k, (fall, rise) in reach.items()
    }
    return Answer(last.u, last.y, last.explicit, last.gradient, method, None, ranges, unique)
