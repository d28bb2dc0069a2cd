"""The few operations that the solvers need, on a matrix that is either dense or CSR."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import WIDE
from svmsym.ground.types import Array

Matrix: TypeAlias = Any  # a C-ordered float64 array or a csr_array

SMALL = 40_000  # entries, below which a sparse matrix costs more in overhead than it saves
_WORTH_COMPILING = 200_000  # nonzeros, from which loading numba soon pays
_CHUNK = 2**17  # entries that are worked on at once, to bound temporaries and stay in cache


def is_better_dense(nonzeros: int, rows: int, columns: int) -> bool:
    return rows * columns <= max(SMALL, 4 * nonzeros)


def chunks(rows: int, columns: int, least: int = 1) -> Iterator[slice]:
    step = max(least, 256, _CHUNK // max(columns, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def power_of_two(sizes: Array) -> Array:
    """The power of two in (size/2, size], or 1 for 0. Scaling by it rounds nothing."""
    return np.where(sizes > 0, np.ldexp(0.5, np.frexp(sizes)[1]), 1.0)


def column_sizes(matrix: Matrix) -> Array:
    """The largest magnitude in each column."""
    sizes = np.zeros(matrix.shape[1])
    if isinstance(matrix, np.ndarray):
        for part in chunks(*matrix.shape):
            np.maximum(sizes, np.abs(matrix[part]).max(axis=0), out=sizes)
    else:
        np.maximum.at(sizes, matrix.indices, np.abs(matrix.data))
    return sizes


def row_norms(matrix: Matrix) -> Array:
    """Each row's length, with 1 for a row of zeros."""
    if isinstance(matrix, np.ndarray):
        squares = np.einsum("ij,ij->i", matrix, matrix)
    else:
        squares = matrix.power(2) @ np.ones(matrix.shape[1])
    return np.sqrt(np.where(squares > 0, squares, 1.0))


def scaled_rows(matrix: Matrix, factors: Array) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    scaled = matrix.tocsr(copy=True)
    scaled.data *= np.repeat(factors, np.diff(scaled.indptr))
    return scaled


def weighted_gram(matrix: Matrix, weights: Array, among: Array | None = None) -> Array:
    """Mᵀdiag(weights)M, dense, for weights ≥ 0. M may be only some rows `among` the matrix's."""
    if among is not None and sparse.issparse(matrix):
        matrix, among = matrix[among], None
    rows, columns, roots = len(weights), matrix.shape[1], np.sqrt(weights)
    if sparse.issparse(matrix) and matrix.nnz < 0.06 * rows * columns:
        scaled = scaled_rows(matrix, roots)
        return (scaled.T @ scaled).toarray()
    gram = np.zeros((columns, columns))
    for part in chunks(rows, columns, least=4 * columns):
        scaled = dense(matrix[part] if among is None else matrix[among[part]]) * roots[part, None]
        gram += scaled.T @ scaled
    return gram


def gram_of_rows(matrix: Matrix) -> Callable[[Array | None, Array], Array]:
    """`weighted_gram` for a matrix that will be asked many times."""
    count, width = matrix.shape
    if not (sparse.issparse(matrix) and _WORTH_COMPILING < matrix.nnz < count * width / 4):
        return lambda rows, weights: weighted_gram(matrix, weights, rows)
    from svmsym.solvers import sparse_loops

    own, every = sparse_loops.rows_of(matrix), np.arange(count)
    return lambda rows, weights: sparse_loops.gram(
        own, width, every if rows is None else rows, weights
    )


class RowPairs:
    """Each pair of entries in one row of a sparse M, which adds to one entry of MᵀWM.

    That entry is (`high`, `low`), on or below the diagonal.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        entries, lengths = np.arange(matrix.nnz), np.diff(matrix.indptr)
        require_memory(40 * self.count(matrix), f"a system with {matrix.shape[1]:,} columns")
        owner = np.repeat(np.arange(len(lengths)), lengths)
        counts = entries - matrix.indptr[owner] + 1
        first = np.repeat(entries, counts)
        second = np.arange(len(first)) + np.repeat(entries + 1 - counts.cumsum(), counts)
        self._owner, self._products = owner[first], matrix.data[first] * matrix.data[second]
        ends = matrix.indices[first].astype(int), matrix.indices[second]
        self.high, self.low = np.maximum(*ends), np.minimum(*ends)

    @staticmethod
    def count(matrix: sparse.csr_array) -> float:
        """Twice their number."""
        lengths = np.diff(matrix.indptr)
        return float(lengths @ (lengths + 1.0))

    def weighted(self, weights: Array) -> Array:
        return weights[self._owner] * self._products


def repeated(points: Matrix, times: int) -> sparse.csr_array:
    """The block-diagonal matrix with this block."""
    block = sparse.csr_array(points)
    if times == 1:
        return block
    require_memory(24 * times * block.nnz, f"{times:,} copies of the data")
    copies = np.arange(times)[:, None]
    starts = np.append(block.indptr[:-1] + block.nnz * copies, times * block.nnz)
    parts = np.tile(block.data, times), (block.indices + block.shape[1] * copies).ravel(), starts
    return sparse.csr_array(parts, shape=(times * block.shape[0], times * block.shape[1]))


def placed(block: Matrix, top: int, left: int, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix that is 0 but for this block."""
    block = sparse.csr_array(block)
    starts = np.pad(block.indptr, (top, shape[0] - top - block.shape[0]), "edge")
    columns = block.indices.astype(np.intp, copy=False) if shape[1] >= 2**31 else block.indices
    columns = columns + int(left) if left else columns
    return sparse.csr_array((block.data, columns, starts), shape=shape)


def diagonal_blocks(matrix: Matrix) -> list[tuple[Array, Array, Matrix]]:
    """A CSR matrix as (rows, columns, block), cut wherever no row has entries on both sides."""
    rows = np.diff(matrix.indptr).nonzero()[0]
    if not len(rows):
        return []
    first = np.minimum.reduceat(matrix.indices, matrix.indptr[rows])
    last = np.maximum.reduceat(matrix.indices, matrix.indptr[rows])
    reach = np.arange(matrix.shape[1])
    np.maximum.at(reach, first, last)
    ends = 1 + (np.maximum.accumulate(reach) == np.arange(len(reach))).nonzero()[0]
    blocks = []
    for start, end in zip((0, *ends), ends, strict=False):
        own = rows[(first >= start) & (first < end)]
        block = matrix[own][:, start:end]
        block = block.toarray() if is_better_dense(block.nnz, *block.shape) else block
        blocks.append((own, np.arange(start, end), block))
    return blocks


def wide_product(matrix: Matrix, vector: Array) -> Array:
    """M·vector in extended precision."""
    vector = vector.astype(WIDE, copy=False)
    if not isinstance(matrix, np.ndarray) or matrix.size <= _CHUNK:
        return matrix @ vector
    return np.concatenate([matrix[part] @ vector for part in chunks(*matrix.shape)])


def wide_combination(matrix: Matrix, weights: Array) -> Array:
    """Mᵀ·weights in extended precision.

    For a large dense matrix, short runs are summed in float64 and only their totals are wide. That
    keeps the error near that of rounding `weights`, at the speed of BLAS.
    """
    if not isinstance(matrix, np.ndarray) or matrix.size <= _CHUNK:
        return matrix.T @ weights.astype(WIDE)
    run = 32
    whole = len(weights) - len(weights) % run
    totals = weights[:whole].reshape(-1, 1, run) @ matrix[:whole].reshape(-1, run, matrix.shape[1])
    return totals.sum(axis=(0, 1), dtype=WIDE) + weights[whole:].astype(WIDE) @ matrix[whole:]


def exact_affine(matrix: sparse.csr_array, u: Array, shift: Array) -> Array:
    """matrix·u + shift, rounded once: products of half-length numbers are exact, as fsum is."""
    products = [a * b for a in _halves(matrix.data) for b in _halves(u[matrix.indices])]
    terms = np.column_stack(products).ravel()
    rows = zip(shift, pairwise(4 * matrix.indptr.astype(int)), strict=True)
    return np.array([math.fsum([own, *terms[start:stop].tolist()]) for own, (start, stop) in rows])


def _halves(values: Array) -> tuple[Array, Array]:
    mantissa, exponent = np.frexp(values)
    high = np.ldexp(np.round(mantissa * 2**26), exponent - 26)
    return high, values - high
