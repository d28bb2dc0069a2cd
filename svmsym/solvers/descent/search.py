"""Sweeps of coordinate descent, and Newton's method on their face where they are slow.

Columns are scaled so that the squares are ½‖w‖². An equality is one more square, shifted by its
multiplier y, as in an augmented Lagrangian.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers import sparse_loops
from svmsym.solvers.descent.separable import Separable
from svmsym.solvers.factorisations import cholesky
from svmsym.solvers.matrices import weighted_gram
from svmsym.solvers.monitor import Monitor

_PATIENCE = 300  # passes over the matrix in which the gap does not halve
_MOST_WORK = 5e7  # between two looks at the clock
_LARGEST_FACE = 5000
_FIRMNESS = 1e3  # of the equalities in Newton's method, beside that in the sweeps
_RIDGE = 1e-9
_FEW_HELD = 16  # beyond which the Hessian's whole inverse is quicker than its columns


class Search:
    """`best` is the z of least gap, with its v."""

    def __init__(self, problem: Separable) -> None:
        self.problem, matrix = problem, problem.matrix
        self.squares, rows = len(problem.weight), sparse_loops.rows_of(matrix)
        self.roots = np.zeros(matrix.shape[1])
        self.roots[: self.squares] = np.sqrt(problem.weight)
        values, heights = sparse_loops.scaled_columns(rows, self.roots)
        self.equalities = sparse.csr_array((len(heights), 0))
        if self.squares < len(self.roots):
            self.equalities = matrix[:, self.squares :]
            self.roots[self.squares :] = _penalties(self.equalities, heights + problem.diagonal)
            self.equalities = self.equalities @ sparse.diags_array(self.roots[self.squares :])
            values, heights = sparse_loops.scaled_columns(rows, self.roots)
        self.unsigned, self.shares = abs(self.equalities).T, self.equalities.tocoo()
        self.matrix = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
        self.rows, self.offset = (*rows[:2], values), self.roots * problem.offset
        self.heights = heights + problem.diagonal
        self.heights[self.heights == 0] = 1e-12 * self.heights.max() or 1.0
        lines = problem.diagonal, problem.linear, problem.kink, problem.lower, problem.upper
        self.table = np.column_stack([self.heights, *lines])
        self.z = np.clip(0.0, problem.lower, problem.upper)
        self.y = np.zeros(len(self.roots) - self.squares)
        self.refresh()
        self.best = self.z.copy(), self.roots * self.w

    def refresh(self) -> None:
        """Sum w afresh, since the steps' roundings pile up in it."""
        self.w = self.offset + (self.z @ self.matrix if self.z.any() else 0.0)
        self.w[self.squares :] += self.y

    def run(self, wanted: float, monitor: Monitor) -> bool:
        """Whether the relative gap gets down to `wanted`, or near it."""
        one_pass = self.matrix.nnz + 10.0 * len(self.z)
        least = halved = before = np.inf
        work = when_halved = when_solved = 0.0
        while True:
            gap, order = self.measure()
            if gap < least:
                least, self.best = gap, (self.z.copy(), self.roots * self.w)
                monitor.tell(gap)
            if gap <= wanted:
                return True
            monitor.check()
            if gap < halved / 2:
                halved, when_halved = gap, work
            patience = (_PATIENCE * one_pass + work / 2) / (1 if least > monitor.target else 10)
            if np.isnan(gap) or work - when_halved > patience:
                return least <= monitor.target
            is_slow, before = gap > before / 5, gap
            if is_slow and self.on_face(len(order), work - when_solved, monitor):
                when_solved, before = work, np.inf
                continue
            most = min((2 if when_solved else 5) * one_pass, max(_MOST_WORK, one_pass))
            state = self.table, self.z, self.w, self.y
            work += 2 * one_pass + sparse_loops.sweep(self.rows, *state, order, most, int(work))

    def gradient(self) -> Array:
        return self.matrix @ self.w + self.problem.diagonal * self.z + self.problem.linear

    def draw_in(self, slope: Array) -> Array | float:
        """Move each multiplier that its equality's coordinates all resist to where one gives way.

        It returns the change in the slopes.
        """
        own, z, shares = self.problem, self.z, self.shares
        if not len(self.y):
            return 0.0
        miss, members = self.w[self.squares :] - self.y, shares.row
        rates = shares.data * np.sign(miss)[shares.col]
        helps = np.where(rates > 0, (z > own.lower)[members], (z < own.upper)[members])
        helps, least = helps & (rates != 0), np.full(len(miss), np.inf)
        np.minimum.at(least, shares.col[helps], -slope[members[helps]] / rates[helps])
        is_unmet = np.abs(miss) > 1e-12 * (self.unsigned @ np.abs(z))
        move = np.sign(miss) * np.where(is_unmet & (least < np.inf), np.maximum(least, 0), 0.0)
        self.y += move
        self.w[self.squares :] += move
        return self.equalities @ move

    def measure(self) -> tuple[float, Array]:
        """The relative gap, priced as `Optimality` does, and the coordinates that may move."""
        own, z, slope = self.problem, self.z, self.gradient()
        slope += self.draw_in(slope)
        falls = np.where(z > own.lower, slope + np.where(z > 0, own.kink, -own.kink), -np.inf)
        rises = np.where(z < own.upper, -slope - np.where(z < 0, -own.kink, own.kink), -np.inf)
        pull = np.maximum(falls, rises)
        room = np.where(falls > rises, z - own.lower, own.upper - z)
        pulled, endless, mass = np.maximum(pull, 0), room == np.inf, np.abs(z).sum()
        gap = room[~endless] @ pulled[~endless] + pulled[endless].max(initial=0) * mass
        w, miss = self.w[: self.squares], np.abs(self.w[self.squares :] - self.y)
        gap += np.abs(self.w[self.squares :]) @ miss
        objective = (w @ w + own.diagonal @ z**2) / 2 + own.linear @ z + own.kink @ np.abs(z)
        terms = self.unsigned @ np.abs(z) + np.abs(self.offset[self.squares :])
        unmet = np.max(miss / terms, where=terms > 0, initial=0.0)
        gap = gap / abs(objective + own.constant) if gap else 0.0
        pull /= np.sqrt(self.heights)
        gap = max(gap, unmet) if mass or not pulled.any() else np.inf
        return float(gap), np.flatnonzero(pull >= -max(pull.max(), 0) / 4)

    def on_face(self, unsettled: int, budget: float, monitor: Monitor) -> bool:
        """Minimise over the free coordinates, if few enough, and most of the unsettled."""
        own, z = self.problem, self.z
        free = np.flatnonzero((own.lower < z) & (z < own.upper) & ((z != 0) | (own.kink == 0)))
        if 2 * len(free) < unsettled:
            return False
        # A coordinate that is alone in an equality is decided by it, and decides its multiplier.
        shares = self.equalities[free].tocsc()
        firsts = np.flatnonzero(np.diff(shares.indptr) == 1)
        lone, rates = (
            free[shares.indices[shares.indptr[firsts]]],
            shares.data[shares.indptr[firsts]],
        )
        free = np.setdiff1d(free, lone)
        count, entries = len(free), np.diff(self.matrix.indptr)[free].sum()
        if not 0 < count <= _LARGEST_FACE or count * (count**2 / 40 + entries / 4) > budget:
            return False
        miss = (self.w[self.squares :] - self.y)[firsts]
        z[lone] = np.clip(z[lone] - miss / rates, own.lower[lone], own.upper[lone])
        self.refresh()
        with suppress(ArithmeticError, DataError):  # the sweeps can do without
            require_memory(40 * count**2, "Newton's step")
            self.walk(free, monitor)
        self.refresh()
        self.y[firsts] -= self.gradient()[lone] / rates
        self.refresh()
        return True

    def walk(self, free: Array, monitor: Monitor) -> None:
        """Take Newton's step. A coordinate that meets a bound or a kink is held there."""
        own, block, w = self.problem, self.matrix[free], self.w
        firm, transposed = np.ones(len(w)), block.T.tocsr()
        firm[self.squares :] += _FIRMNESS * (np.diff(transposed.indptr)[self.squares :] > 0)
        used = np.flatnonzero(np.diff(transposed.indptr))
        ridge = own.diagonal[free] + _RIDGE * self.heights[free]
        root = cholesky(weighted_gram(transposed[used], firm[used]), ridge)
        z, kink, diagonal = self.z[free], own.kink[free], own.diagonal[free]
        lower = np.where((kink > 0) & (z > 0), np.maximum(own.lower[free], 0), own.lower[free])
        upper = np.where((kink > 0) & (z < 0), np.minimum(own.upper[free], 0), own.upper[free])
        linear, shift = own.linear[free] + kink * np.sign(z), np.append(0 * own.weight, self.y)
        # With some coordinates held, the Hessian's inverse loses the outer products of `held`.
        held, count, moving = np.empty((len(z), len(z))), 0, np.ones(len(z))
        sums, inverse = w - shift, None
        for _ in range(4):
            slope = block @ (firm * sums + shift) + diagonal * z + linear
            slope *= moving
            step = (held[:count] @ slope) @ held[:count] - lapack.dpotrs(root, slope, lower=1)[0]
            while True:
                monitor.check()
                step *= moving
                ends = np.where(step > 0, upper, lower)
                lengths = np.where(step != 0, (ends - z) / step, np.inf)
                k = int(lengths.argmin())
                if not lengths[k] < 1:
                    break
                z += lengths[k] * step
                z[k], moving[k] = ends[k], 0
                if count == _FEW_HELD:
                    inverse = lapack.dpotri(root, lower=1)[0]
                if inverse is None:
                    column = lapack.dpotrs(root, np.eye(1, len(z), k)[0], lower=1)[0]
                else:
                    column = np.append(inverse[k, :k], inverse[k:, k])
                column -= held[:count, k] @ held[:count]
                if not column[k] > 0:
                    raise ArithmeticError
                step = (1 - lengths[k]) * (step - column * (step[k] / column[k]))
                held[count], count = column / np.sqrt(column[k]), count + 1
            z = np.clip(z + step, lower, upper)
            sums += transposed @ (z - self.z[free])
            shift[self.squares :] += ((firm - 1) * sums)[self.squares :]
            self.z[free], self.y = z, shift[self.squares :].copy()


def _penalties(equalities: sparse.csr_array, heights: Array) -> Array:
    """Each equality's scale. A long one is kept soft, or it would be all that a step could see."""
    owner, count = equalities.indices, equalities.shape[1]
    lengths = np.bincount(owner, minlength=count)
    total = np.bincount(owner, np.repeat(heights, np.diff(equalities.indptr)), count)
    total[total == 0] = heights.mean() or 1.0
    squares = np.bincount(owner, equalities.data**2, count)
    return np.sqrt(np.clip(3 / lengths, 0.02, 0.5) * total / np.where(squares > 0, squares, 1.0))
