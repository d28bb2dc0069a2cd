"""Solving an assembled QP, with its failures turned into the user's errors."""

from __future__ import annotations

import numpy as np

from svmsym.numeric.compiled import Assembly
from svmsym.numeric.data import Data
from svmsym.numeric.no_solution import infeasible, proves_unbounded, unbounded
from svmsym.solvers import solve_qp
from svmsym.solvers.qp import QP, Answer, InfeasibleQP, Settings, UnboundedQP

LINEAR_TARGET = 1e-9
KERNEL_TARGET = 1e-8


def default_target(data: Data) -> float:
    return KERNEL_TARGET if data.kernels else LINEAR_TARGET


def solve_assembly(assembly: Assembly, settings: Settings, qp: QP | None = None) -> Answer:
    """`qp` is a variant of the assembly's own, with the same variables and rows."""
    if assembly.feasible.conflict:
        raise unbounded(assembly, None)
    try:
        return solve_qp(qp or assembly.qp, settings)
    except UnboundedQP as error:
        raise infeasible(assembly, error.ray) from None
    except InfeasibleQP as error:
        if proves_unbounded(assembly, error.farkas):
            raise unbounded(assembly, error.farkas) from None
    return _no_answer(assembly.qp)


def _no_answer(qp: QP) -> Answer:
    """A point for the verifier to fail, where rounding has misled the solver."""
    explicit = [
        None if b.kernel else np.zeros((len(b.weight), b.points.shape[1])) for b in qp.blocks
    ]
    u = np.clip(0.0, qp.lower, qp.upper)
    return Answer(
        u, np.zeros(len(qp.targets)), explicit, qp.linear, "none, as the data is too badly scaled"
    )
