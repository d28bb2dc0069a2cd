"""Descent on the primal's variables, where a smooth loss meets 1-norms or bounds.

With M = [Z, Aᵀ] and g = Mv + linear as in `Optimality`, the primal is to minimise

    ½ curvature·v² − offset·v + Σ_i max over feasible u_i of (−g_i·u_i − ½ diagonal_i·u_i²).

A u_i with no diagonal that is in one column alone is a slack. It gives that entry of v a bound or
a kink. A u_i with a diagonal gives (g_i − s)²/(2·diagonal_i), where s is a further coordinate if
u_i has bounds, which u_i treats as a slack would.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers.descent.separable import Separable, by_block
from svmsym.solvers.qp import QP, Answer

_MANY_COLUMNS, _MANY_ENTRIES = 100, 20_000  # below these, a factorisation is quick


class PrimalSide:
    share_of_target = 0.005  # the verifier pays for the worst column's miss on every column

    @staticmethod
    def of(qp: QP) -> PrimalSide | None:
        if any(block.kernel or block.points.shape != (1, 1) for block in qp.blocks):
            return None
        parts = [*(block.mix for block in qp.blocks), qp.equalities]
        width, entries = sum(p.shape[0] for p in parts), sum(p.nnz for p in parts)
        flat = qp.diagonal == 0
        if width < _MANY_COLUMNS or entries < _MANY_ENTRIES or flat.all() or not flat.any():
            return None
        require_memory(32 * entries + 200 * (qp.size + width), f"a problem in {width:,} variables")
        parts[:-1] = (block.mix * block.points[0, 0] for block in qp.blocks)
        columns = sparse.csr_array(sparse.vstack(parts, "csr")) if qp.blocks else qp.equalities
        slacks = columns[:, flat].tocsc()
        boxed = np.isfinite(qp.upper - qp.lower)
        if (np.diff(slacks.indptr) != 1).any() or qp.linear[flat & boxed].any():
            return None  # a kink away from 0, or one that several variables share
        return PrimalSide(qp, columns, slacks)

    def __init__(self, qp: QP, columns: sparse.csr_array, slacks: sparse.csc_array) -> None:
        self.qp, self.columns, self.flat = qp, columns, qp.diagonal == 0
        self.owner, self.rate = slacks.indices, slacks.data
        self.corner = -qp.linear[self.flat] / self.rate  # the v at which a slack's g is 0
        self.curvature = np.concatenate([*(1 / b.weight for b in qp.blocks), 0 * qp.targets])
        self.offset = np.concatenate([*(b.shift * b.points[0, 0] for b in qp.blocks), -qp.targets])

        bounded = np.flatnonzero(~self.flat & (np.isfinite(qp.lower) | np.isfinite(qp.upper)))
        more, zeros = np.arange(len(bounded)), np.zeros(len(bounded))
        if len(bounded):
            own = sparse.csr_array((zeros - 1, (more, bounded)), (len(bounded), qp.size))
            columns = sparse.csr_array(sparse.vstack([columns, own], "csr"))
        size, owner = columns.shape[0], np.append(self.owner, len(self.offset) + more)
        corner, holders = np.append(self.corner, zeros), np.append(self.flat.nonzero(), bounded)
        ends = np.append(self.rate, zeros + 1) * [qp.lower[holders], qp.upper[holders]]
        # The slope is −least to the right of the corner, and −most to the left.
        least, most = ends.min(axis=0), ends.max(axis=0)
        lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
        np.maximum.at(lower, owner[most == np.inf], corner[most == np.inf])
        np.minimum.at(upper, owner[least == -np.inf], corner[least == -np.inf])
        least = np.where(np.isfinite(least), least, np.where(np.isfinite(most), most, 0.0))
        most = np.where(np.isfinite(most), most, least)
        self.problem = Separable(
            columns,
            np.where(self.flat, 0.0, 1 / qp.diagonal),
            qp.linear,
            np.append(self.curvature, zeros),
            -np.append(self.offset, zeros) - np.bincount(owner, (least + most) / 2, size),
            np.bincount(owner, (most - least) / 2, size),
            float(least @ corner) - qp.constant,
            lower,
            upper,
        )

    def answer(self, z: Array, pulls: Array) -> Answer:
        qp, flat, owner, rate = self.qp, self.flat, self.owner, self.rate
        v = z[: len(self.offset)]
        gradient = v @ self.columns + qp.linear
        gradient[flat] = rate * (v[owner] - self.corner)
        free = np.where(flat, -np.sign(gradient) * np.inf, -gradient / qp.diagonal)
        u = np.clip(np.where(gradient == 0, 0.0, free), qp.lower, qp.upper)
        # Each slack at its corner takes up what it can of its column's miss.
        miss = self.offset + self.columns @ u - self.curvature * v
        slacks, waiting = np.flatnonzero(flat), np.flatnonzero(gradient[flat] == 0)
        while len(waiting):
            first = np.unique(owner[waiting], return_index=True)[1]
            k, waiting = waiting[first], np.delete(waiting, first)
            own = slacks[k]
            new = np.clip(u[own] - miss[owner[k]] / rate[k], qp.lower[own], qp.upper[own])
            miss[owner[k]] += rate[k] * (new - u[own])
            u[own] = new
        gradient = np.where((qp.lower < u) & (u < qp.upper), 0.0, gradient + qp.diagonal * u)
        explicit, y = by_block(qp, v)
        return Answer(u, y, explicit, gradient, "coordinate descent on the primal")
