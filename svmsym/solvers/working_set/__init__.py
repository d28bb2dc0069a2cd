"""A working-set method for QPs whose kernel matrices are too large to form."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from svmsym.ground.types import Array
from svmsym.kernels import RBF
from svmsym.kernels.rbf import compiled_powers
from svmsym.kernels.tiling import threads
from svmsym.solvers.gram import orthogonal_points
from svmsym.solvers.qp import QP, Answer, Settings, UnboundedQP
from svmsym.solvers.working_set.answer import answer_at, negative_eigenvalue
from svmsym.solvers.working_set.groups import find_groups
from svmsym.solvers.working_set.problem import GroupedQP
from svmsym.solvers.working_set.search import Search
from svmsym.solvers.working_set.start import feasible_start, tidied


@compiled_powers()
def solve_by_working_sets(qp: QP, settings: Settings) -> Answer | None:
    """None unless the equalities leave sparse steps: their columns point in few enough directions.

    An indefinite QP is taken to a KKT point.
    """
    if (qp.lower > qp.upper).any() or (groups := find_groups(qp.equalities)) is None:
        return None
    neighbours = settings.neighbours
    near = neighbours.start(qp.lower, qp.upper) if neighbours else None
    try:
        problem = GroupedQP(qp, groups, settings)
    except KeyboardInterrupt:  # while the shared table was being filled
        start = solve_by_working_sets(qp, replace(settings, neighbours=None, deadline=-np.inf))
        return start and replace(start, stopped="interrupt")
    search = Search(problem, feasible_start(problem, near), settings)
    stopped: Literal["time limit", "interrupt"] | None = None
    descent = None
    with threads(float(qp.size) ** 2):
        try:
            search.run()
            stopped = "time limit" if search.timed_out else None
        except KeyboardInterrupt:
            stopped, search.v = "interrupt", tidied(problem, search.v)
            search.evaluate()
        except UnboundedQP as unbounded:
            descent = unbounded.ray
        eigenvalue = negative_eigenvalue(problem, search.v if descent is None else descent)
        if descent is not None:
            if eigenvalue is None:
                ray = np.empty(qp.size)
                ray[groups.order] = descent / groups.scale
                _raise_if_unbounded(qp, ray, settings)
            search.evaluate()  # with no convexity or no true ray, the last point is all there is
        answer = answer_at(search.violations(search.everything), search.v)
    answer.stopped, answer.negative_eigenvalue = stopped, eigenvalue
    if neighbours and not stopped and descent is None:
        neighbours.remember(answer.u, qp.lower, qp.upper)
    return answer


def _raise_if_unbounded(qp: QP, ray: Array, settings: Settings) -> None:
    """`ray` is flat to within rounding, which is not enough where a kernel is RBF."""
    if not any(isinstance(block.kernel, RBF) for block in qp.blocks):
        raise UnboundedQP(ray / np.abs(ray).max() + 0.0)
    blocks = tuple(
        replace(b, points=orthogonal_points(b.points), kernel=None)
        if isinstance(b.kernel, RBF)
        else b
        for b in qp.blocks
    )
    alone = replace(settings, progress=None, neighbours=None)
    solve_by_working_sets(replace(qp, blocks=blocks), alone)
