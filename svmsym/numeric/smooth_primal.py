"""Recognising a smooth primal whose constraints only name arguments, or bound single variables."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsym.atoms import LENGTH
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.numeric.primal_program import PrimalProgram
from svmsym.solvers.curved.corners import Corners
from svmsym.solvers.curved.smooth import MOST_FACTORISED, Smooth
from svmsym.solvers.matrices import chunks, is_better_dense, placed, scaled_rows

_WORTH_COMPILING = 20_000_000  # entries times columns, from which an interior method is the slower


class SmoothForm(NamedTuple):
    """`rows` are the programme's that it keeps: its equalities, and then those of the corners."""

    smooth: Smooth
    corners: Corners | None
    rows: Array


def smooth_form(primal: PrimalProgram) -> SmoothForm | None:
    """Each equality must have a variable that is in no other."""
    atoms = [terms.atom for terms, _ in primal.terms]
    if any(
        atom is LENGTH or len(atom.arguments) > 1 or np.isfinite(float(atom.argument(0).domain.low))
        for atom in atoms
    ):
        return None
    unequal = np.flatnonzero(~primal.equal)[1:]
    if len(unequal) and not _may_have_corners(primal):
        return None
    plain, linear = primal.plain[1:], primal.plain[[0]].toarray()[0]
    if len(unequal):
        plain = scaled_rows(plain, 1.0 * primal.equal[1:])
        plain.eliminate_zeros()
    uses, filled = np.bincount(plain.indices, minlength=len(linear)), np.diff(plain.indptr) > 0
    for top, left, block in primal.products:
        columns = slice(left, left + block.shape[1])
        uses[columns] += 2
        if not top:
            linear[columns] += dense(block[:1])[0]
        elif not filled[top - 1 : top - 1 + block.shape[0]].all():
            filled[top - 1 : top - 1 + block.shape[0]] |= abs(block[:]).sum(axis=1) > 0
    is_argument, curved = np.zeros(len(linear), bool), []
    for terms, own in primal.terms:
        if uses[own].any():
            return None
        weights = terms.atom.curvature * linear[own]
        is_argument[terms.columns], linear[own] = True, 0.0
        curved.append((terms.only(weights > 0), weights[weights > 0]))

    rows, private = (
        np.flatnonzero(filled),
        np.flatnonzero((is_argument & (uses == 1))[plain.indices]),
    )
    last = np.full(len(filled), -1)
    last[np.searchsorted(plain.indptr, private, "right") - 1] = private
    if (last[rows] < 0).any() or primal.shift[1:][~filled & primal.equal[1:]].any():
        return None
    named, pivots = plain.indices[last[rows]], plain.data[last[rows]]
    limits = primal.plain[unequal]
    is_limited = np.bincount(limits.indices, minlength=len(linear)) > 0
    costs = np.maximum(linear, 0) * (is_limited & ~is_argument & (uses == 0))  # of kinks' columns
    is_free = (is_argument | (uses > 0) | (linear != 0) | is_limited) & (costs == 0)
    is_free[named] = False
    free, number, corners = np.flatnonzero(is_free), np.cumsum(is_free) - 1, None
    if len(unequal):
        corners = Corners.of(limits, primal.shift[unequal], costs, free)
        if corners is None:
            return None
        linear = linear - costs

    matrix, blocks = plain[:, free], [part for part in primal.products if part[0]]
    entries = matrix.nnz + sum(block.size for _, _, block in blocks)
    is_dense = is_better_dense(entries, *matrix.shape)
    if not len(free) or not curved or (is_dense and len(free) > MOST_FACTORISED and not corners):
        return None
    if corners and entries * len(free) < _WORTH_COMPILING:
        return None
    require_memory(32 * entries, f"a problem with {len(linear):,} unknowns")
    matrix = matrix.toarray() if is_dense else matrix
    for top, left, block in blocks:
        top, left = top - 1, int(number[left])
        if is_dense:
            own = matrix[top : top + block.shape[0], left : left + block.shape[1]]
            for part in chunks(block.shape[0], block.shape[1] // 8):
                own[part] += dense(block[part])
        else:
            matrix = placed(block[:], top, left, matrix.shape) + matrix
    matrix = matrix if filled.all() else matrix[rows]
    shift = primal.shift[1:][rows]
    smooth = Smooth(primal.shift[0], linear, curved, free, named, matrix, shift, pivots)
    return SmoothForm(smooth, corners, np.append(rows + 1, unequal))


def _may_have_corners(primal: PrimalProgram) -> bool:
    """Coordinate descent needs a diagonal Hessian, and inequalities that hold no data's vectors."""
    rows = (primal.equal[top : top + block.shape[0]] for top, _, block in primal.products if top)
    return all(own.all() for own in rows) and not any(t.atom.variadic for t, _ in primal.terms)
