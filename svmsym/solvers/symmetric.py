"""Sparse symmetric matrices that share one pattern, factorised by CHOLMOD in a fixed order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from threading import Lock

import cvxopt
import numpy as np
from cvxopt import cholmod
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.solvers.factorisations import sparse_lu

Solver = Callable[[Array], Array]

_OPTIONS = Lock()  # cvxopt keeps CHOLMOD's in one dictionary
_SOUND = 1e-7  # a backward error that a step or two of refinement removes


class Pattern:
    """The places of some entries in one half of the matrix. Repeated ones add up."""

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
        with _OPTIONS:
            before = dict(cholmod.options)
            cholmod.options["supernodal"] = 0  # LDLᵀ, which allows pivots of either sign
            try:
                self._factor = cholmod.symbolic(self._matrix)
            finally:
                cholmod.options.clear()
                cholmod.options.update(before)
        self._factorised: Array | None = None

    def summed(self, values: Array) -> Array:
        return np.bincount(self.slots, values, len(self._rows))

    def inverse(self, entries: Array, definite: bool) -> Solver:
        """From the `summed` entries. Failure is an ArithmeticError."""
        solve = self._in_fixed_order(entries) if definite else self._in_any_order(entries)
        return lambda right: solve(right[self._order])[self._rank]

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
