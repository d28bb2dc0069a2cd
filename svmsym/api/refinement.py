"""The best point that the solvers can reach, as the verifier measures it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.compiled import Assembly
from svmsym.numeric.optimum import solve_assembly
from svmsym.solvers.qp import Answer, Settings
from svmsym.verification.kkt import measure
from svmsym.verification.measurement import Measurement


def best_point(assembly: Assembly, settings: Settings) -> tuple[Answer, Measurement]:
    def judged(answer: Answer) -> tuple[Answer, Measurement]:
        with np.errstate(all="ignore"):
            point = assembly.given.with_values(assembly.recover(answer))
        return answer, measure(assembly.dual.record, point, settings.target)

    answer, measured = best = judged(solve_assembly(assembly, settings))
    if measured.gap <= settings.target or answer.stopped or answer.negative_eigenvalue is not None:
        return best
    # Where C dwarfs the objective, a constraint broken by rounding costs more than the target.
    # Solving with each constraint tightened by its rounding costs only multiplier × rounding.
    room = _rounding_room(assembly, measured)
    if room is None or not room @ np.abs(answer.u) < measured.excess / 2:
        return best
    second = solve_assembly(
        assembly, settings, replace(assembly.qp, linear=assembly.qp.linear - room)
    )
    second.gradient += room  # slacks are read off the true constraints
    return min(best, judged(second), key=lambda pair: pair[1].gap)


def _rounding_room(assembly: Assembly, measured: Measurement) -> Array | None:
    room = np.zeros(assembly.qp.size)
    for slack in measured.slacks:
        start = assembly.offsets.get(slack.constraint.name)
        if start is not None and slack.constraint.relation != "==":
            margin = 4 * (slack.residual.radius + slack.violation.max()) + np.spacing(
                slack.residual.size
            )
            room[start : start + margin.size] = margin.ravel()
    return room if room.any() else None
