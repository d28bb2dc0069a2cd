"""From an interior point to one with exact zeros.

The step for the optimum shows which of each slack and its price is going to 0. That one is put
there, and Newton's method mends the rest. A pair that is in doubt stays on the barrier.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.curved.interior import Iterate, centring_step, rate
from svmsym.solvers.curved.newton import Linearised, Newton
from svmsym.solvers.curved.program import Local, Point, Program
from svmsym.solvers.monitor import Monitor

_GONE = 0.2  # of a value, or less, is left after the step
_ROOM = 16 * EPSILON  # of a row's terms, so that rounding does not break it
_STEPS = 4
_GUESSES = 3


def _fading(found: Iterate) -> tuple[Array, Array]:
    """For each row, whether its slack is going to 0, and whether its price is."""
    point, aim = found.local.point, found.aim
    unequal = point.slacks > 0
    active = unequal & (aim.slacks < (_GONE - 1) * point.slacks)
    idle = unequal & (aim.prices < (_GONE - 1) * point.prices)
    return active & ~idle, idle & ~active


def polished(newton: Newton, found: Iterate, monitor: Monitor, roomy: bool = False) -> Point | None:
    """None if no guess at the zeros holds. If `roomy`, the pairs that stay share the whole gap."""
    program, point = newton.program, found.local.point
    if not program.pairs:
        return point.moved(found.aim, 1)
    active, idle = _fading(found)
    for _ in range(_GUESSES):
        try:
            here = _settled(newton, found, active, idle, monitor, roomy)
        except ArithmeticError:
            return None
        local = Local(program, here)
        broken = local.rows > _ROOM * local.row_sizes
        wrong = (active & (here.prices < 0)) | (idle & broken)
        if not wrong.any():
            return here
        active, idle = active & ~wrong, idle & ~wrong
    return None


def _settled(
    newton: Newton, found: Iterate, active: Array, idle: Array, monitor: Monitor, roomy: bool
) -> Point:
    program, local, aim = newton.program, found.local, found.aim
    point, cones = local.point, program.cones
    heads, fades = cones.columns[cones.heads], aim.z < (2 * _GONE - 1) * point.z
    loose = aim.duals[cones.heads] < (_GONE - 1) * point.duals[cones.heads]
    loose &= cones.has_tail | ~(fades[heads] | roomy)
    pinned = np.zeros(program.size, bool)
    pinned[cones.columns[(cones.has_tail & fades[heads])[cones.owner]]] = True
    for terms, _ in program.curved:
        if terms.is_perspective:  # like a cone, it has a tip
            pinned[terms.columns[:, fades[terms.columns[1]]]] = True
    live = ~(pinned[heads] | loose)
    is_bound = (np.diff(program.matrix.indptr) == 1) & ~program.bent
    is_spent = (program.magnitudes @ ~pinned == 0) & ~program.bent
    room = np.minimum(_ROOM * (1 + 99 * roomy) * local.row_sizes * ~is_bound, point.slacks)
    slacks, duals = np.where(active, room, point.slacks), point.duals * live[cones.owner]
    here = Point(point.z * ~pinned, slacks, point.prices * ~idle, duals)
    barred = np.flatnonzero((point.slacks > 0) & ~(active | idle | is_spent))
    sharers = len(barred) + program.emphasis * live.sum() + 1 if roomy else program.pairs
    level = local.complementarity / sharers
    held = np.append(pinned, idle | is_spent)
    for _ in range(_STEPS):
        monitor.check()
        equations = Linearised(newton, Local(program, here), barred, held, live)
        step = centring_step(equations, level, None)
        length = 0.99 / max(rate(equations, step), 0.99)
        here = here.moved(step, length)
        if length == 1 and equations.curvature(step.z) <= 1e-6 * found.error:
            break
    z, prices = here.z, here.prices
    gone = np.abs(z) < 1e-5 * np.abs(point.z)
    gone[heads[live | ~cones.has_tail]] = False
    z[gone] = 0
    sizes, before = np.abs(prices * program.units[1]), np.abs(point.prices * program.units[1])
    is_dust = program.equal & (sizes < np.minimum(before / 2, EPSILON * sizes[1:].max(initial=0)))
    prices[(sizes < 1e-4 * before) | (is_dust & (not roomy))] = 0
    rows = np.flatnonzero(active & is_bound)
    entries = program.matrix.indptr[rows]
    z[program.matrix.indices[entries]] = -program.shift[rows] / program.matrix.data[entries] + 0.0
    return here


def at_rest(program: Program, point: Point) -> tuple[Point, Point]:
    """For an optimum of 0: with no prices, which may near 0 more slowly than it does, and with."""
    z = point.z * (np.abs(point.z) > 1e-6 * program.units[0])
    return replace(point, z=z, prices=np.eye(1, len(point.prices))[0]), replace(point, z=z)


def with_exact_slopes(program: Program, point: Point) -> Point:
    """Price an equality e = a by the slope of e's term, which is in its conjugate's domain."""
    matrix = program.matrix
    alone = program.is_curved & (np.bincount(matrix.indices, minlength=program.size) == 1)
    for terms, _ in program.curved:
        if terms.is_perspective:  # no one slope belongs to its tip
            alone[terms.columns[:, point.z[terms.columns[1]] == 0]] = False
    entries = np.flatnonzero(alone[matrix.indices])
    rows = np.searchsorted(matrix.indptr, entries, "right") - 1
    entries, rows = entries[program.equal[rows]], rows[program.equal[rows]]
    prices = point.prices.copy()
    prices[rows] = 0
    gradient = Local(program, replace(point, prices=prices)).gradient
    prices[rows] = -gradient[matrix.indices[entries]] / matrix.data[entries]
    return replace(point, prices=prices)
