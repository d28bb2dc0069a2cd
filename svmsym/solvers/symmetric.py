"""Sparse symmetric matrices that share one pattern, factorised by CHOLMOD in a fixed order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from threading import Lock
from typing import Any

import cvxopt
import numpy as np
from cvxopt import amd, cholmod
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers.factorisations import sparse_lu

Solver = Callable[[Array], Array]

SLOWER_UNBLOCKED = 15  # than a dense or a definite one, is an indefinite factor that fills in
_OPTIONS = Lock()  # cvxopt keeps CHOLMOD's in one dictionary
_SIMPLICIAL, _BY_FILL = 0, 1  # the first is LDLᵀ, which allows pivots of either sign
_FEW = 500  # unknowns
_SOUND = 1e-7  # a backward error that a step or two of refinement removes


class Pattern:
    """The places of some entries in one half of the matrix. Repeated ones add up.

    `work` counts the operations of a factorisation that fills in, and is otherwise 0.
    """

    def __init__(self, rows: Array, columns: Array, size: int) -> None:
        # cvxopt takes a time of the square of each column's length, so those are kept short.
        self._order = np.argsort(
            np.bincount(np.append(rows, columns), minlength=size), kind="stable"
        )
        self._rank = np.argsort(self._order)
        ends = self._rank[rows], self._rank[columns]
        places = np.minimum(*ends) * size + np.maximum(*ends)
        places, self.slots = np.unique(places, return_inverse=True)
        self.size, (self._columns, self._rows) = size, np.divmod(places, size)
        self._starts = np.searchsorted(self._columns, np.arange(size + 1))
        self._matrix = cvxopt.spmatrix(1.0, self._rows, self._columns, (size, size))
        self._factorised: Array | None = None
        self._factor = self._analysed(_BY_FILL if size > _FEW else _SIMPLICIAL)
        self._is_blocked, self._entries = size > _FEW and self._is_supernodal(), 0.0
        self.work = self._counted_work() if self._is_blocked else 0.0

    def _analysed(self, supernodal: int) -> Any:
        with _OPTIONS:
            before = dict(cholmod.options)
            cholmod.options["supernodal"] = supernodal
            try:
                return cholmod.symbolic(self._matrix)
            finally:
                cholmod.options.clear()
                cholmod.options.update(before)

    def _is_supernodal(self) -> bool:
        """CHOLMOD's choice where the factor fills in. Only that LLᵀ refuses a negative pivot."""
        self._matrix.V = cvxopt.matrix(-1.0 * (self._rows == self._columns))
        try:
            cholmod.numeric(self._matrix, self._factor)
        except (ArithmeticError, MemoryError):
            return True
        return False

    def _counted_work(self) -> float:
        from svmsym.solvers.fill import column_counts  # it loads numba

        rank = np.argsort(np.ravel(amd.order(self._matrix)))
        ends = rank[self._rows], rank[self._columns]
        lower = sparse.csr_array((np.ones(len(ends[0])), (np.maximum(*ends), np.minimum(*ends))))
        counts = column_counts(lower.indptr.astype(int), lower.indices.astype(int))
        self._entries = counts.sum()
        return float(counts @ counts)

    def summed(self, values: Array) -> Array:
        return np.bincount(self.slots, values, len(self._rows))

    def inverse(self, entries: Array, definite: bool) -> Solver:
        """From the `summed` entries. Failure is an ArithmeticError."""
        require_memory(16 * self._entries, f"the factor of a system in {self.size:,} unknowns")
        if self._is_blocked and not definite:
            self._factor, self._is_blocked = self._analysed(_SIMPLICIAL), False
        solve = self._definite(entries) if definite else self._in_any_order(entries)
        return lambda right: solve(right[self._order])[self._rank]

    def _definite(self, entries: Array) -> Solver:
        """With the least ridge at which rounding leaves every pivot positive."""
        for ridge in (0, 1e-12) if self._is_blocked else ():
            with suppress(ArithmeticError):
                return self._in_fixed_order(entries * (1 + ridge * (self._rows == self._columns)))
        return self._in_fixed_order(
            entries * (1 + 1e-9 * self._is_blocked * (self._rows == self._columns))
        )

    def _in_fixed_order(self, entries: Array) -> Solver:
        def refresh() -> None:
            if self._factorised is not entries:  # a later matrix has taken the one factor's place
                self._matrix.V, self._factorised = cvxopt.matrix(entries), None
                cholmod.numeric(self._matrix, self._factor)
                self._factorised = entries

        def solve(right: Array) -> Array:
            refresh()
            cholmod.solve(self._factor, found := cvxopt.matrix(right))
            return np.asarray(found).reshape(right.shape)

        refresh()
        return solve

    def _in_any_order(self, entries: Array) -> Solver:
        """By pivoted LU, where a trial shows that the fixed order loses digits."""
        half = np.where(self._rows == self._columns, entries / 2, entries)
        lower, sizes = (
            sparse.csc_array((own, self._rows, self._starts), (self.size,) * 2)
            for own in (half, np.abs(half))
        )
        upper, trial = lower.T, self._trial

        def times(vectors: Array) -> Array:
            return lower @ vectors + upper @ vectors

        def refined(right: Array, steps: int) -> Array:
            found = solve(right)
            for _ in range(steps):
                found = found + solve(right - times(found))
            return found

        with suppress(ArithmeticError):
            solve, allowed = self._in_fixed_order(entries), _SOUND * (sizes @ trial + trial @ sizes)
            for steps in range(3):
                if (np.abs(times(refined(times(trial), steps) - trial)) <= allowed).all():
                    return partial(refined, steps=steps)
        return sparse_lu(lower + upper)

    @cached_property
    def _trial(self) -> Array:
        return np.random.default_rng(0).uniform(1, 2, self.size)
