"""Solving an assembled QP, with its failures turned into the user's errors."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmsym.numeric.compiled import Assembly
from svmsym.numeric.data import Data
from svmsym.numeric.no_solution import infeasible, proves_unbounded, unbounded
from svmsym.solvers import solve_qp
from svmsym.solvers.qp import QP, Answer, InfeasibleQP, Settings, UnboundedQP

LINEAR_TARGET = 1e-9
KERNEL_TARGET = 1e-8


def default_target(data: Data) -> float:
    return KERNEL_TARGET if data.chosen_kernels else LINEAR_TARGET


def solve_assembly(assembly: Assembly, settings: Settings) -> Answer:
    qp, farkas = assembly.qp, None
    try:
        if not assembly.feasible.conflict:
            try:
                return solve_qp(qp, settings)
            except InfeasibleQP as error:
                farkas = error.farkas
        # A dual with no point leaves the primal unbounded only if the primal has one.
        rays = _rays(qp)
        if rays.linear[rays.lower < rays.upper].any():
            with suppress(InfeasibleQP):
                solve_qp(rays, replace(settings, method="auto", progress=None, neighbours=None))
    except UnboundedQP as error:
        raise infeasible(assembly, error.ray) from None
    if farkas is None or proves_unbounded(assembly, farkas):
        raise unbounded(assembly, farkas)
    # Rounding has misled the solver, so this is a point for the verifier to fail.
    return Answer.trivial(
        qp, np.clip(0.0, qp.lower, qp.upper), "none, as the data is too badly scaled"
    )


def _rays(qp: QP) -> QP:
    """The QP over its own directions of recession. It has the same rays, and 0 is feasible."""
    lower, upper = (np.where(np.isfinite(end), 0.0, end) for end in (qp.lower, qp.upper))
    blocks = tuple(replace(block, shift=0 * block.shift) for block in qp.blocks)
    return replace(qp, blocks=blocks, targets=0 * qp.targets, lower=lower, upper=upper)
