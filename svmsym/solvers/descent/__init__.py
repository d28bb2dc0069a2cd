"""Coordinate descent, for QPs without a kernel that are too large both ways to factorise."""

from __future__ import annotations

from typing import Literal

import numpy as np

from svmsym.ground.threads import one_blas_thread
from svmsym.solvers.descent.dual_side import DualSide
from svmsym.solvers.descent.primal_side import PrimalSide
from svmsym.solvers.monitor import Monitor, OutOfTime
from svmsym.solvers.qp import QP, Answer, Settings


@np.errstate(all="ignore")
def solve_by_descent(qp: QP, settings: Settings) -> Answer | None:
    """None where it does not apply or stalls, as it does if there is no optimum."""
    side = PrimalSide.of(qp) or DualSide.of(qp)
    if side is None:
        return None
    from svmsym.solvers.descent.search import Search  # it loads numba

    search = Search(side.problem)
    stopped: Literal["time limit", "interrupt"] | None = None
    try:
        with one_blas_thread():
            if not search.run(settings.target * side.share_of_target, Monitor(settings)):
                return None
    except OutOfTime:
        stopped = "time limit"
    except KeyboardInterrupt:
        stopped = "interrupt"
    answer = side.answer(*search.best)
    answer.stopped = stopped
    return answer
