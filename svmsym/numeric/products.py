"""Inner products of named vectors, each table computed once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Precomputed
from svmsym.numeric.data import Axes, Data, KernelVectors
from svmsym.problem.model import Declaration
from svmsym.problem.tree import NEW, Ref

_FEW_ROWS = 64  # with no more on one side, a whole table is cheap


class Products:
    """In float64. The verifier overrides the last five methods to carry more digits and errors."""

    def __init__(self, data: Data, scope: Mapping[str, Declaration]) -> None:
        self.data, self.scope = data, scope
        self._tables: dict[tuple[str, str], Any] = {}

    def inner(self, a: Ref, b: Ref, axes: Axes) -> Any:
        """⟨a, b⟩ at each point of the axes."""
        first, second = self.data.values[a.name], self.data.values[b.name]
        rows, columns = (
            self.data.flat(ref.indices, self.scope[ref.name].letters, axes) for ref in (a, b)
        )
        kernel = self.data.kernels.get(self.scope[a.name].size)
        if a == b and not isinstance(first, KernelVectors):
            if isinstance(kernel, Precomputed) and a.name.startswith(NEW):
                raise DataError(
                    "this decision function needs k(x, x) for each new sample, which "
                    "a precomputed matrix lacks"
                )
            return (self._diagonal(kernel, first) if kernel else self._paired(first, first))[rows]
        if kernel is None and min(first.shape[0], second.shape[0]) > _FEW_ROWS:
            pairs = np.broadcast_arrays(rows, columns)
            if pairs[0].size <= max(first.shape[0], second.shape[0]):
                paired = self._paired(first[pairs[0].ravel()], second[pairs[1].ravel()])
                return paired[np.arange(pairs[0].size).reshape(pairs[0].shape)]
        if isinstance(second, KernelVectors) or (
            a.name > b.name and not isinstance(first, KernelVectors) and not kernel
        ):
            return self.table(b.name, a.name)[columns, rows]
        if (
            isinstance(kernel, Precomputed)
            and b.name.startswith(NEW)
            and not isinstance(first, KernelVectors)
        ):
            return self.table(b.name, a.name)[columns, rows]
        return self.table(a.name, b.name)[rows, columns]

    def table(self, a: str, b: str) -> Any:
        """⟨a_k, b_j⟩ for every k and j. If one of them is KernelVectors, `a` is."""
        if (a, b) not in self._tables:
            self._tables[a, b] = self._table(a, b)
        return self._tables[a, b]

    def _table(self, a: str, b: str) -> Any:
        first, second = self.data.values[a], self.data.values[b]
        kernel = self.data.kernels.get(self.scope[a].size)
        if isinstance(second, KernelVectors):
            return sum(
                self._weighted(self.table(a, name), weights) for name, weights in second.items()
            )
        if isinstance(first, KernelVectors):
            assert kernel is not None
            return self._expanded(kernel, first, second)
        require_memory(48 * first.shape[0] * second.shape[0], f"the inner products of {a} and {b}")
        return self._between(kernel, first, second)

    def _between(self, kernel: Kernel | None, first: Points, second: Points) -> Any:
        return kernel.between(first, second) if kernel else dense(first @ second.T)

    def _paired(self, first: Points, second: Points) -> Any:
        if sparse.issparse(first) or sparse.issparse(second):
            return np.asarray(sparse.csr_array(first).multiply(second).sum(axis=1)).ravel()
        return np.einsum("ij,ij->i", first, second)

    def _diagonal(self, kernel: Kernel, points: Points) -> Any:
        return kernel.diagonal(points)

    def _expanded(self, kernel: Kernel, vectors: dict[str, Array], points: Points) -> Any:
        return sum(kernel.expand(points, self.data.values[name], w) for name, w in vectors.items())

    def _weighted(self, table: Any, weights: Array) -> Any:
        return table @ weights.T
