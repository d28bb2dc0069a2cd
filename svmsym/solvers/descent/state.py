"""A point of a `Separable` problem, with its columns scaled so that the squares are ½‖w‖².

An equality is one more square, shifted by its multiplier y, as in an augmented Lagrangian.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers import sparse_loops
from svmsym.solvers.descent.separable import Separable


class State:
    def __init__(self, problem: Separable, start: Array | float = 0.0) -> None:
        self.problem, matrix = problem, problem.matrix
        self.squares, rows = len(problem.weight), sparse_loops.rows_of(matrix)
        self.roots = np.zeros(matrix.shape[1])
        self.roots[: self.squares] = np.sqrt(problem.weight)
        heights = sparse_loops.scale_columns(rows, self.roots, values := np.empty(matrix.nnz))
        self.equalities = sparse.csr_array((len(heights), 0))
        if self.squares < len(self.roots):
            self.equalities = matrix[:, self.squares :]
            self.roots[self.squares :] = _penalties(self.equalities, heights + problem.diagonal)
            self.equalities = self.equalities @ sparse.diags_array(self.roots[self.squares :])
            heights = sparse_loops.scale_columns(rows, self.roots, values)
        self.unsigned, self.shares = abs(self.equalities).T, self.equalities.tocoo()
        self.matrix = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
        self.rows, self.offset = (*rows[:2], values), self.roots * problem.offset
        self.heights = heights + problem.diagonal
        self.heights[self.heights == 0] = 1e-12 * self.heights.max() or 1.0
        lines = problem.diagonal, problem.linear, problem.kink, problem.lower, problem.upper
        self.table = np.column_stack([self.heights, *lines])
        self.z = np.clip(start, problem.lower, problem.upper)
        self.y = np.zeros(len(self.roots) - self.squares)
        # It is never summed afresh: a fixed rounding error is harmless, and a new one is not.
        self.w = self.offset + (self.z @ self.matrix if self.z.any() else 0.0)

    def gradient(self) -> Array:
        own = self.problem
        return sparse_loops.times(self.rows, self.w) + own.diagonal * self.z + own.linear

    def free(self) -> Array:
        own, z = self.problem, self.z
        return np.flatnonzero((own.lower < z) & (z < own.upper) & ((z != 0) | (own.kink == 0)))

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


def _penalties(equalities: sparse.csr_array, heights: Array) -> Array:
    """Each equality's scale. A long one is kept soft, or it would be all that a step could see."""
    owner, count = equalities.indices, equalities.shape[1]
    lengths = np.bincount(owner, minlength=count)
    total = np.bincount(owner, np.repeat(heights, np.diff(equalities.indptr)), count)
    total[total == 0] = heights.mean() or 1.0
    squares = np.bincount(owner, equalities.data**2, count)
    return np.sqrt(np.clip(3 / lengths, 0.02, 0.5) * total / np.where(squares > 0, squares, 1.0))
