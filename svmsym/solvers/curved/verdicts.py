"""Establishing, to rounding, that a programme has no optimum. Each way solves another programme."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers.curved.interior import Iterate, Style, iterates
from svmsym.solvers.curved.newton import Newton
from svmsym.solvers.curved.polish import polished
from svmsym.solvers.curved.program import Local, Program, Weighted
from svmsym.solvers.curved.terms import Terms, far_slopes
from svmsym.solvers.matrices import scaled_rows
from svmsym.solvers.monitor import Monitor

_ROUNDING = 1e-13  # of a sum's terms
_CLEAR = 1e-9  # of them, which rounding cannot explain


class NoOptimum(Exception):
    """`ray` has the prices of a contradiction, or else a direction in which the objective falls."""

    def __init__(self, why: Literal["infeasible", "unbounded", "unattained"], ray: Array) -> None:
        super().__init__(why, ray)
        self.why, self.ray = why, ray


def require_optimum(program: Program, monitor: Monitor) -> None:
    """It returns where nothing is established, too."""
    if _is_feasible(program, monitor):
        _require_no_ray(program, monitor)


def _run(newton: Newton, monitor: Monitor) -> Iterator[Iterate]:
    for found in iterates(newton, Style(1, 0)):
        monitor.check()
        yield found


def _is_feasible(program: Program, monitor: Monitor) -> bool:
    """Loosen every row by t units, and minimise t. If t stays positive, the prices say why."""
    height, units = len(program.shift), program.units[1]
    if height == 1:
        return True
    rows = np.append(np.arange(1, height), np.flatnonzero(program.equal))
    signs, count = np.where(np.arange(len(rows)) < height - 1, 1.0, -1.0), len(rows) + 2
    pick = sparse.csr_array((signs, (np.arange(2, count), rows)), shape=(count, height))
    loosening = sparse.csr_array(np.append([1, -1], -units[rows])[:, None])
    shift = pick @ program.shift
    shift[1] = -1  # t ≥ −1
    matrix = sparse.csr_array(sparse.hstack([pick @ program.matrix, loosening], "csr"))
    curved = tuple(Weighted(terms, pick @ weights) for terms, weights in program.curved)
    loose = Program(matrix, shift, np.zeros(count, bool), _in_use(curved), program.cones)
    newton = Newton(loose)
    for found in _run(newton, monitor):
        local, t = found.local, found.local.objective
        broken, sizes = local.rows[2:] + t * units[rows], local.row_sizes[2:]
        if np.all(
            broken <= np.where(program.bent[rows], 0, _ROUNDING * (sizes + 1e-3 * units[rows]))
        ):
            return True
        if t > 0 and found.gap < _CLEAR:
            for point in (polished(newton, found, monitor), local.point):
                if point is not None and _contradicts(Local(loose, point)):
                    raise NoOptimum("infeasible", point.prices @ pick)
    return False


def _contradicts(local: Local) -> bool:
    """The Lagrangian is positive at a point where it is flat, so it is positive everywhere."""
    point, columns = local.point, local.program.units[0]
    least = point.prices @ local.rows - point.z[local.program.cones.columns] @ point.duals
    slopes = np.abs(local.gradient)
    is_flat = (slopes * columns).max() <= _ROUNDING * (local.forces * columns).max()
    doubt = 10 * _ROUNDING * (point.prices @ local.row_sizes) + 1e3 * slopes @ np.abs(point.z)
    return bool(is_flat and least > doubt)


def _in_use(curved: tuple[Weighted, ...]) -> tuple[Weighted, ...]:
    found = []
    for terms, weights in curved:
        if (used := np.bincount(weights.indices, minlength=terms.count) > 0).any():
            found.append(Weighted(terms.only(used), weights[:, used]))
    return tuple(found)


def _require_no_ray(program: Program, monitor: Monitor) -> None:
    """Find a direction that no row rises along for ever, and that moves as much as any can."""
    far, fixed = _recession(program)
    columns, first = far.units[0], None
    for found in _run(Newton(far), monitor):
        first = first or found.error
        if found.error > 1e-10 * first:
            continue
        point = found.local.point
        d = point.z * (np.abs(point.z) > _CLEAR * columns)
        d[np.flatnonzero(fixed)] = 0
        local = Local(far, replace(point, z=d))
        rows, sizes = np.where(far.equal, np.abs(local.rows), local.rows), local.row_sizes
        x = d[far.cones.columns]
        inside = np.all(far.cones.depth(x) >= -_ROUNDING * x[far.cones.heads])
        if inside and np.all(rows <= 10 * _ROUNDING * sizes):
            ray = d[: program.size]
            if rows[0] < -_CLEAR * sizes[0]:
                raise NoOptimum("unbounded", ray)
            falls = [fall for own in program.curved if (fall := _fall(own, ray, columns))]
            if falls:
                raise NoOptimum("unbounded" if np.inf in falls else "unattained", ray)
        if found.error < 1e-25 * first or not d.any():
            return


def _fall(curved: Weighted, ray: Array, units: Array) -> float:
    """Along a level ray, a strictly convex term lowers the objective: by ∞, or by some amount."""
    terms, weights = curved
    terms = terms.only(weights[[0]].toarray()[0] > 0)
    if terms.is_perspective or not terms.count:
        return 0
    moves, clear = ray[terms.columns[0]], 1e-5 * units[terms.columns[0]]
    if terms.atom.variadic:  # it is affine where all its entries move alike
        moves = moves - moves[np.searchsorted(terms.owner, terms.owner)]
    if not np.any(np.abs(moves) > clear):
        return 0
    ends = terms.atom.curvature * terms.atom.value(np.inf * moves[np.abs(moves) > clear])
    return np.inf if not terms.atom.variadic and np.any(ends == -np.inf) else 1


def _recession(program: Program) -> tuple[Program, Array]:
    """The programme as seen from far away, within a box, and the variables that cannot move."""
    size, height = program.size, len(program.shift)
    fixed, tops, sides, kept = np.zeros(size, bool), [], [], []
    for terms, weights in program.curved:
        if terms.is_perspective:  # a perspective looks the same from any distance
            kept.append(Weighted(terms, weights))
        elif np.isinf(far_slopes(terms.atom)).all():
            fixed[terms.columns] = True
        else:
            sides.append((terms, size))
            tops.append(weights)
            size += terms.count
    moving = sparse.csr_array(scaled_rows(sparse.csr_array(program.matrix.T), ~fixed).T)
    moving.eliminate_zeros()
    rows = [sparse.hstack([moving, *tops], "csr")]
    rows += [row for terms, start in sides for row in _asymptotes(terms, start, size)]
    box = sparse.diags(1 / np.append(program.units[0], np.ones(size - program.size)))
    matrix = sparse.csr_array(sparse.vstack([*rows, box, -box], "csr"))
    shift, equal = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[0], bool)
    shift[-2 * size :], equal[:height] = -1, program.equal
    needed = np.diff(matrix.indptr) > 0
    needed[0] = True
    for _, weights in kept:
        needed[:height] |= np.diff(weights.indptr) > 0
    pick = sparse.csr_array(sparse.eye(len(shift), height, format="csr"))[needed]
    curved = tuple(Weighted(terms, pick @ weights) for terms, weights in kept)
    return Program(matrix[needed], shift[needed], equal[needed], curved, program.cones), fixed


def _asymptotes(terms: Terms, start: int, size: int) -> Iterator[sparse.csr_array]:
    """Each term's column, from `start`, lies above slope·entry. An infinite slope bars that way."""
    each = np.arange(len(terms.owner))
    shape = len(each), size
    entries = sparse.csr_array((np.ones(len(each)), (each, terms.columns[0])), shape=shape)
    tops = sparse.csr_array((np.ones(len(each)), (each, start + terms.owner)), shape=shape)
    for slope in set(far_slopes(terms.atom)):
        if np.isinf(slope):
            yield np.sign(slope) * entries
        else:
            yield slope * entries - tops
