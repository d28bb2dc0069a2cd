"""Minimising over the free coordinates together: by Cholesky, or else by conjugate gradients."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers import sparse_loops
from svmsym.solvers.descent.state import State
from svmsym.solvers.factorisations import cholesky
from svmsym.solvers.matrices import weighted_gram
from svmsym.solvers.monitor import Monitor

_LARGEST = 5000  # coordinates that are factorised
_FIRMNESS = 1e3  # of the equalities, beside that in the sweeps
_RIDGE = 1e-9
_FEW_HELD = 16  # beyond which the Hessian's whole inverse is quicker than its columns


class Face:
    """`cost` is the work of `solve`, in entries of a sweep. A kink counts as a bound here."""

    def __init__(self, state: State, free: Array) -> None:
        # A coordinate that is alone in an equality is decided by it, and decides its multiplier.
        own, shares = state.problem, state.equalities[free].tocsc()
        self.decided = np.flatnonzero(np.diff(shares.indptr) == 1)
        entries = shares.indptr[self.decided]
        self.lone, self.rates = free[shares.indices[entries]], shares.data[entries]
        self.state, self.free = state, (free := np.setdiff1d(free, self.lone))
        z, kink, lower, upper = state.z[free], own.kink[free], own.lower[free], own.upper[free]
        self.lower = np.where((kink > 0) & (z > 0), np.maximum(lower, 0), lower)
        self.upper = np.where((kink > 0) & (z < 0), np.minimum(upper, 0), upper)
        self.linear, self.diagonal = own.linear[free] + kink * np.sign(z), own.diagonal[free]
        count, work = len(free), np.diff(state.matrix.indptr)[free].sum()
        self.cost = count * (count**2 / 40 + work / 4) if 0 < count <= _LARGEST else np.inf

    def approach(self, monitor: Monitor) -> float:
        """Go downhill with the multipliers held, and give the work done."""
        state, free, products = self.state, self.free, 0
        block, z, scale = state.matrix[free], state.z[free], state.heights[free] ** -0.5
        rows, slope = sparse_loops.rows_of(block), block @ state.w + self.diagonal * z + self.linear

        def times(step: Array) -> Array:
            nonlocal products
            monitor.check()
            products += 1
            combined = sparse_loops.combination(rows, step, block.shape[1])
            return sparse_loops.times(rows, combined) + self.diagonal * step

        shape = len(z), len(z)
        scaled = LinearOperator(shape, lambda x: scale * times(scale * x) + _RIDGE * x, dtype=float)
        step = scale * cg(scaled, -scale * slope, rtol=1e-3, maxiter=60)[0]
        for length in 0.25 ** np.arange(6):
            new = np.clip(z + length * step, self.lower, self.upper)
            if (new - z) @ (slope + times(new - z) / 2) < 0:
                state.z[free] = new
                state.w += (new - z) @ block
                break
        return 2.0 * products * block.nnz

    def solve(self, monitor: Monitor) -> bool:
        """Whether there was room for it."""
        state, lone, own = self.state, self.lone, self.state.problem
        try:
            require_memory(40 * len(self.free) ** 2, "Newton's step")
        except DataError:
            return False
        miss = (state.w[state.squares :] - state.y)[self.decided]
        z = state.z[lone]
        step = np.clip(-miss / self.rates, own.lower[lone] - z, own.upper[lone] - z)
        state.z[lone] = np.clip(z + step, own.lower[lone], own.upper[lone])
        state.w += step @ state.matrix[lone]
        with suppress(ArithmeticError):
            self._walk(monitor)
        if len(lone):
            change = np.zeros(len(state.y))
            change[self.decided] = -state.gradient()[lone] / self.rates
            state.y += change
            state.w[state.squares :] += change
        return True

    def _walk(self, monitor: Monitor) -> None:
        """Take Newton's step, and refine it. A coordinate that meets a bound is held there."""
        state, free, squares = self.state, self.free, self.state.squares
        block, z = state.matrix[free], state.z[free]
        firm, transposed = np.ones(len(state.w)), block.T.tocsr()
        is_used = np.diff(transposed.indptr) > 0
        firm[squares:] += _FIRMNESS * is_used[squares:]
        hessian = weighted_gram(transposed[is_used], firm[is_used])
        root = cholesky(hessian, self.diagonal + _RIDGE * state.heights[free])
        # With some coordinates held, the Hessian's inverse loses the outer products of `held`.
        held, count, moving, inverse = np.empty(hessian.shape), 0, np.ones(len(z)), None
        shift = np.append(np.zeros(squares), state.y)
        sums = state.w - shift
        for _ in range(4):
            slope = (block @ (firm * sums + shift) + self.diagonal * z + self.linear) * moving
            step = (held[:count] @ slope) @ held[:count] - lapack.dpotrs(root, slope, lower=1)[0]
            moved = np.zeros(len(z))  # with the digits that z loses
            while True:
                monitor.check()
                step *= moving
                ends = np.where(step > 0, self.upper, self.lower)
                lengths = np.where(step != 0, (ends - z) / step, np.inf)
                k = int(lengths.argmin())
                if not lengths[k] < 1:
                    break
                z, moved = z + lengths[k] * step, moved + lengths[k] * step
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
            z = np.clip(z + step, self.lower, self.upper)
            sums += transposed @ (moved + step)
            shift[squares:] += ((firm - 1) * sums)[squares:]
            state.z[free], state.y, state.w = z, shift[squares:].copy(), sums + shift
