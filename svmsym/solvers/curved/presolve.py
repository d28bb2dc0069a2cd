"""Making a programme from rows in which each curved term has a column of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from svmsym.atoms import LENGTH
from svmsym.ground.types import Array
from svmsym.solvers.curved.centring import Move, centred, moved_back
from svmsym.solvers.curved.cones import Cones
from svmsym.solvers.curved.program import Program, Weighted
from svmsym.solvers.curved.terms import Terms


@dataclass(frozen=True)
class Reduced:
    """The programme keeps these `columns` and `rows`. A row times its `absurd` reads 1 ≤ 0."""

    program: Program
    columns: Array
    rows: Array
    absurd: Array
    moves: list[Move]

    def variables(self, z: Array) -> Array:
        return moved_back(_spread(z, self.columns), self.moves)

    def prices(self, prices: Array) -> Array:
        return _spread(prices, self.rows)


def _spread(values: Array, kept: Array) -> Array:
    whole = np.zeros(len(kept))
    whole[kept] = values[: kept.sum()]
    return whole


def reduced(
    matrix: sparse.csr_array, shift: Array, equal: Array, curved: list[tuple[Terms, Array]]
) -> Reduced:
    """Rows with no variable go, and so do variables that are plainly 0 or count for nothing.

    A length's column stays, as the head of a cone. So does that of a long square that many rows
    share, which one new row then bounds.
    """
    matrix.eliminate_zeros()
    plain, free = np.ones((2, matrix.shape[1]), bool)
    for terms, own in curved:
        plain[own] = free[own] = free[terms.columns] = False
    matrix, moves = centred(matrix, free, plain)
    rows = np.append(True, np.diff(matrix.indptr)[1:] > 0)
    absurd = np.sign(shift) * (~rows & (equal | (shift > 0)))
    matrix, shift, equal = (matrix if rows.all() else matrix[rows]), shift[rows], equal[rows]
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    columns, cones = uses > 0, []
    smooth: list[tuple[Terms, Array]] = []
    shared: list[tuple[Terms, Array]] = []
    for terms, own in curved:
        for position, arguments in enumerate(terms.columns):
            if terms.atom.argument(position).domain.low == 0:
                cones.append(Cones(arguments, np.arange(len(arguments))))
                columns[arguments] = True
        terms, own = terms.only(uses[own] > 0), own[uses[own] > 0]
        if terms.atom is LENGTH or terms.is_quadratic:  # an entry that nothing pulls is 0
            pulled = uses[terms.columns[0]] > 0
            terms = replace(terms, columns=terms.columns[:, pulled], owner=terms.owner[pulled])
        columns[terms.columns] = True
        if terms.atom is LENGTH:
            owner = np.append(np.arange(len(own)), terms.owner)
            order = np.argsort(owner, kind="stable")
            cones.append(Cones(np.append(own, terms.columns)[order], owner[order]))
        elif terms.count:
            is_shared = len(terms.owner) > 4 * terms.count and uses[own].max() > 4
            (shared if is_shared else smooth).append((terms, own))
            columns[own] = is_shared

    columns[0] |= not columns.any()
    number, added = np.cumsum(columns) - 1, sum(terms.count for terms, _ in shared)
    height, weighted = len(shift) + added, []
    for terms, own in smooth:
        weights = sparse.csr_array(terms.atom.curvature * matrix[:, own])
        weights.resize((height, terms.count))
        weighted.append(Weighted(replace(terms, columns=number[terms.columns]), weights))
    matrix = matrix if columns.all() else matrix[:, columns]
    for terms, own in shared:
        each, sign = np.arange(len(own)), np.full(len(own), -float(terms.atom.curvature))
        weights = sparse.csr_array(
            (np.abs(sign), (matrix.shape[0] + each, each)), (height, len(own))
        )
        weighted.append(Weighted(replace(terms, columns=number[terms.columns]), weights))
        bounds = sparse.csr_array((sign, (each, number[own])), (len(own), matrix.shape[1]))
        matrix = sparse.csr_array(sparse.vstack([matrix, bounds], "csr"))
    shift, equal = np.append(shift, np.zeros(added)), np.append(equal, np.zeros(added, bool))
    program = Program(matrix, shift, equal, tuple(weighted), joined(cones, number))
    return Reduced(program, columns, rows, absurd, moves)


def joined(parts: list[Cones], number: Array) -> Cones:
    """End to end, with their columns renumbered."""
    starts, none = np.cumsum([0, *(part.count for part in parts)]), np.zeros(0, int)
    owners = (part.owner + start for part, start in zip(parts, starts, strict=False))
    columns = np.concatenate([none, *(part.columns for part in parts)])
    return Cones(number[columns], np.concatenate([none, *owners]))
