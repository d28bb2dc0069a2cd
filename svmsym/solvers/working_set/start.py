"""A first point that meets the equalities, and the removal of rounding from the last."""

from __future__ import annotations

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.qp import InfeasibleQP
from svmsym.solvers.working_set.problem import GroupedQP

_FEASIBLE = 1e-13
_DUST = 16 * EPSILON
_SHARERS = 256  # unbounded variables that share a group's sum at the start


def feasible_start(problem: GroupedQP, near: Array | None = None) -> Array:
    """Few variables leave the point `near`, or else zero, where each costs a kernel row."""
    groups, lower, upper = problem.groups, problem.lower, problem.upper
    v = np.clip(0.0, lower, upper)
    if near is not None:
        v = tidied(problem, np.clip(near[groups.order] * groups.scale, lower, upper))
    change = _change_of_sums(problem, v)
    change[np.abs(change) <= _DUST * groups.sums(np.abs(v))] = 0
    if not change.any():
        return v
    starts = groups.ends
    shuffle = np.random.default_rng(0).random(len(v))  # the rows may be sorted
    for group in np.flatnonzero(change):
        members = np.arange(starts[group], starts[group + 1])
        members = members[np.argsort(shuffle[members] + (problem.length[members] > 0))]
        amount, bound = abs(change[group]), (upper if change[group] > 0 else lower)[members]
        room = np.abs(bound - v[members])
        shared = np.isinf(room) & (problem.length[members] > 0)
        offer = np.where(shared, amount / np.clip(shared.sum(), 1, _SHARERS), room)
        full = np.searchsorted(np.cumsum(offer), amount, side="right")
        taken = np.zeros(len(members))
        taken[:full] = offer[:full]
        taken[full : full + 1] = max(amount - taken.sum(), 0)
        v[members] = np.where(taken >= room, bound, v[members] + np.sign(change[group]) * taken)
    return tidied(problem, np.clip(v, lower, upper))


def tidied(problem: GroupedQP, v: Array) -> Array:
    """v with rounding dust moved onto its bound, and the equalities mended by free variables."""
    groups, lower, upper = problem.groups, problem.lower, problem.upper
    starts = groups.ends
    bound = np.where(v - lower < upper - v, lower, upper)
    distance = np.abs(v - bound)
    size = np.sqrt(groups.sums(v * v))[groups.group]
    dust = distance <= _DUST * size
    dust[dust] = distance[dust] * problem.length[dust] <= _DUST * np.linalg.norm(v * problem.length)
    v = np.where(dust, bound, v)

    room = np.minimum(v - lower, upper - v)
    best = np.flatnonzero(room == np.maximum.reduceat(room, starts[:-1])[groups.group])
    roomiest = best[np.searchsorted(best, starts[:-1])]
    change, residual = np.zeros(groups.count), _residual(problem, v)
    change[groups.lone] = residual[groups.lone_rows]
    able = room[roomiest[groups.linked]] > 0
    if able.any() and len(groups.linked_rows):
        mend = np.linalg.lstsq(groups.columns[:, able], residual[groups.linked_rows])[0]
        change[groups.linked[able]] = mend
    rounding = EPSILON * groups.sums(np.abs(v))
    v[roomiest] += np.where((rounding < abs(change)) & (abs(change) < room[roomiest]), change, 0)
    return v


def _residual(problem: GroupedQP, v: Array) -> Array:
    groups = problem.groups
    residual, sums = np.array(problem.qp.targets, dtype=float), groups.sums(v)
    residual[groups.lone_rows] -= sums[groups.lone]
    residual[groups.linked_rows] -= groups.columns @ sums[groups.linked]
    return residual


def _change_of_sums(problem: GroupedQP, v: Array) -> Array:
    """Least squares within the bounds. What it leaves over is a Farkas certificate."""
    groups = problem.groups
    low, high = groups.sums(problem.lower - v), groups.sums(problem.upper - v)
    residual, change = _residual(problem, v), np.zeros(groups.count)
    change[groups.lone] = residual[groups.lone_rows]
    able = (low < high)[groups.linked]
    if residual[groups.linked_rows].any() and able.any():
        from scipy.optimize import lsq_linear

        unit, which = np.abs(residual[groups.linked_rows]).max(), groups.linked[able]
        box, wanted = (low[which] / unit, high[which] / unit), residual[groups.linked_rows] / unit
        fit = lsq_linear(groups.columns[:, able], wanted, box, method="bvls", tol=1e-15)
        change[which] = fit.x * unit
    change = np.clip(change, low, high)

    terms, sizes = np.abs(problem.qp.targets).astype(float), groups.sums(np.abs(v)) + abs(change)
    terms[groups.lone_rows] += sizes[groups.lone]
    terms[groups.linked_rows] += (np.abs(groups.columns) @ sizes[groups.linked]).max(initial=0)
    residual[groups.lone_rows] -= change[groups.lone]
    residual[groups.linked_rows] -= groups.columns @ change[groups.linked]
    if (np.abs(residual) > _FEASIBLE * terms).any():
        raise InfeasibleQP(-residual / np.abs(residual).max())
    return change
