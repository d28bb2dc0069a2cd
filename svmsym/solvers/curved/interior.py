"""A primal-dual interior method with Mehrotra's correction, for convex terms and cones.

Rows may be broken on the way, but the variables never leave the terms' domains. A step is cut back
until the Lagrangian bends no more along it than Newton's model allowed for.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.curved.newton import Linearised, Newton
from svmsym.solvers.curved.program import Local, Point, Program, complementarity
from svmsym.solvers.curved.terms import formulas

_MOST_STEPS = 200
_PATIENCE = 25  # steps in which nothing halves
_BOUNDARY = 0.99


class Style(NamedTuple):
    """How far inside to start, and the least share of the complementarity that a step keeps."""

    inflation: float
    centring: float


class Iterate(NamedTuple):
    """`aim` is the step for the optimum itself. `error` estimates the absolute gap."""

    local: Local
    aim: Point
    error: float
    violation: float  # the greatest residual, relative to its row's terms

    @property
    def gap(self) -> float:
        return self.error / (abs(self.local.objective) or 1e-300)


def iterates(newton: Newton, style: Style, start: Point | None = None) -> Iterator[Iterate]:
    """It ends when it makes no more progress."""
    program, records, idle = newton.program, np.full(3, np.inf), 0
    try:
        point = start or _start(newton, style)
        for _ in range(_MOST_STEPS):
            local = _absorbed(Local(program, point))
            equations = Linearised(newton, local, program.unequal)
            found = _measured(equations)
            if not np.isfinite(found.error):
                return
            yield found
            marks = np.array([found.error, found.gap, np.abs(local.residual).max()])
            better = marks < records / 2
            records, idle = np.where(better, marks, records), 0 if better.any() else idle + 1
            if idle > (_PATIENCE if found.gap > 1e-10 else 3):
                return
            point = _advanced(equations, found.aim, style)
    except ArithmeticError:
        return


def _absorbed(local: Local) -> Local:
    """A slack takes up the bend of its own row where it can, or an idle row would never settle."""
    slacks = local.point.slacks
    rows = local.program.bent & (np.abs(local.residual) < slacks / 4)
    if not rows.any():
        return local
    return Local(local.program, replace(local.point, slacks=np.where(rows, -local.rows, slacks)))


def _aim(equations: Linearised) -> Point:
    point, middle = equations.local.point, equations.scaling.middle
    products = (point.slacks * point.prices)[equations.barred]
    squares = equations.program.cones.product(middle, middle)
    return equations.step(equations.local.residual, -products, -squares)


def _measured(equations: Linearised) -> Iterate:
    local, aim, program = equations.local, _aim(equations), equations.program
    point, broken = local.point, np.abs(local.residual)
    error = local.complementarity + np.abs(point.prices) @ broken + equations.curvature(aim.z)
    error += np.abs(local.gradient) @ np.abs(aim.z)
    sizes = local.row_sizes + point.slacks + program.units[1] * 1e-3
    return Iterate(local, aim, float(error), float((broken / sizes).max()))


def rate(equations: Linearised, step: Point) -> float:
    """One over the greatest multiple of the step that stays inside."""
    point, rows, live = equations.local.point, equations.barred, equations.live
    cones = equations.program.cones
    cones, entries = (cones, slice(None)) if live.all() else (cones.only(live), live[cones.owner])
    found: float = max(
        -(step.slacks[rows] / point.slacks[rows]).min(initial=0),
        -(step.prices[rows] / point.prices[rows]).min(initial=0),
    )
    if cones.count:
        primal = cones.rate(point.z[cones.columns], step.z[cones.columns])
        found = max(found, primal, cones.rate(point.duals[entries], step.duals[entries]))
    return float(found)


def centring_step(
    equations: Linearised, level: float, aim: Point | None, more: Array | float = 0
) -> Point:
    """Towards slacks·prices = level, allowing for the second-order terms of `aim`."""
    local, rows, scaling = equations.local, equations.barred, equations.scaling
    cones, point = equations.program.cones, local.point
    products = level - (point.slacks * point.prices)[rows]
    squares = level * equations.program.emphasis * cones.unit - cones.product(
        scaling.middle, scaling.middle
    )
    if aim is not None:
        products -= (aim.slacks * aim.prices)[rows]
        scaled = scaling.backward(aim.z[cones.columns]), scaling.forward(aim.duals)
        squares -= cones.product(*scaled)
    return equations.step(local.residual + more, products, squares)


def _advanced(equations: Linearised, aim: Point, style: Style) -> Point:
    local, program = equations.local, equations.program
    point, count = local.point, program.pairs
    step, length = aim, _length(equations, aim)
    if count:
        level = local.complementarity / count
        left = max(complementarity(program, point.moved(aim, length)), 0) / local.complementarity
        share = min(max(left**3, style.centring, 1e-4), 1)
        # The barrier must not vanish before the terms have settled.
        bends = local.bends(length * aim.z)
        bent = sum(w @ b for w, b in zip(local.weights, bends, strict=True))
        surprise = abs(bent - length**2 * equations.curvature(aim.z) / 2)
        level = max(share * level, min(level, 0.1 * surprise / count))
        more = sum((w @ b for (_, w), b in zip(program.curved, bends, strict=True)), 0 * local.rows)
        more[0] = 0
        step = centring_step(equations, level, aim, more)
        reach, length = length, _length(equations, step)
        if length < max(0.1, reach / 2):
            plain = centring_step(equations, max(level, local.complementarity / count / 2), None)
            if (longer := _length(equations, plain)) > length:
                step, length = plain, longer
    if not length > 1e-40:
        raise ArithmeticError
    return point.moved(step, length)


def _length(equations: Linearised, step: Point) -> float:
    local, program = equations.local, equations.program
    length = _BOUNDARY / max(rate(equations, step), _BOUNDARY)
    if not program.curved:
        return length
    allowed = 0.75 * equations.curvature(step.z) + local.complementarity / 2
    sizes = (w @ np.abs(v) for w, v in zip(local.weights, local.values, strict=True))
    rounding = 16 * EPSILON * sum(sizes)
    rises = [weights @ np.maximum(step.prices, 0) for weights in program.transposed_weights]
    for _ in range(200):
        parts = zip(local.weights, rises, local.bends(length * step.z), strict=True)
        bent = sum((weight + length * rise) @ bend for weight, rise, bend in parts)
        if bent <= length * allowed + rounding and _keeps_ratios(local, step, length):
            break
        length *= 0.6 if bent < 1e6 * allowed else 0.25
    return length


def _keeps_ratios(local: Local, step: Point, length: float) -> bool:
    """Near a perspective's tip, a step of no consequence to its value can wreck its slopes."""
    program, point = local.program, local.point
    for k, (terms, _) in enumerate(program.curved):
        if terms.is_perspective:
            emitted, change = formulas(terms.atom), length * step.z[terms.columns]
            turns = (
                f(*local.arguments[k]) * d for f, d in zip(emitted.second[1], change, strict=True)
            )
            expected = local.slopes[k][1] + sum(turns)
            surprise = emitted.first[1](*(point.z[terms.columns] + change)) - expected
            duals = np.bincount(
                program.cones.columns, point.duals + length * step.duals, program.size
            )
            excess = local.weights[k] * (np.abs(surprise) - np.abs(expected) / 2)
            if np.any(excess > duals[terms.columns[1]] / 2):
                return False
    return True


def plain_point(program: Program) -> Point:
    """Inside the terms' domains, with no prices."""
    cones, (columns, rows) = program.cones, program.units
    z, prices, heads = np.zeros(program.size), 0 * rows, cones.columns[cones.heads]
    z[heads], prices[0] = columns[heads], 1
    return Point(z, 0 * rows, prices, 0 * cones.unit)


def _start(newton: Newton, style: Style) -> Point:
    """Mehrotra's: take the step for the optimum from a plain point, and move well inside."""
    program = newton.program
    cones, rows, (columns, units) = program.cones, program.unequal, program.units
    heads = cones.columns[cones.heads]
    point = plain_point(program)
    z, slacks, prices = point.z, point.slacks, point.prices
    if not program.pairs:
        return point
    local = Local(program, point)
    pulls = np.abs(local.gradient * columns)
    force = pulls[pulls > 0].mean() if pulls.any() else 1.0
    slacks[rows], prices[rows] = units[rows], force / units[rows]
    point = replace(point, duals=cones.unit * force / columns[cones.columns])
    aim = _aim(Linearised(newton, Local(program, point), rows))
    full = point.moved(aim, 1)
    scale = np.append(units[rows], columns[heads])
    primal = np.append(full.slacks[rows], cones.depth(full.z[cones.columns])) / scale
    dual = np.append(full.prices[rows], cones.depth(full.duals)) * scale
    broken = np.abs(local.rows / units)[rows].max(initial=0)
    wide = style.inflation * max(np.abs(primal).max(), broken, _reach(local), 1e-3)
    dear = style.inflation * max(np.abs(dual).max(), 1e-3 * force)
    z[heads] = np.where(cones.has_tail, wide, max(np.abs(primal).mean(), 1e-3)) * columns[heads]
    slacks[rows], prices[rows] = wide * units[rows], dear / units[rows]
    return replace(point, duals=cones.unit * wide * dear / z[heads][cones.owner])


def _reach(local: Local) -> float:
    """How many units a variable would go if only its square held it."""
    program, reach = local.program, 0.0
    for (terms, _), weights in zip(program.curved, local.weights, strict=True):
        if terms.is_quadratic and (held := weights[terms.owner] > 0).any():
            own = terms.columns[0, held]
            lengths = local.gradient[own] / (2 * weights[terms.owner][held])
            reach = max(reach, float(np.abs(lengths / program.units[0][own]).max()))
    return reach
