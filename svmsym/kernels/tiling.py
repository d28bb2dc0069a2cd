"""Kernel matrices are computed in tiles that fit a core's cache, on as many threads as BLAS has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense
from svmsym.ground.threads import blas_threads, one_blas_thread
from svmsym.ground.types import Array, Points

Index: TypeAlias = slice | Array
Tiles: TypeAlias = Callable[[Index, Index, Array], None]  # tile(i, j, out) fills out with K[i, j]
Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

TILE_ROWS, TILE_COLUMNS = 256, 384
_ENTRIES_WORTH_THREADS = 2**20
_LARGEST_DENSE_COPY = 2**24
_BORROWED: ContextVar[Spread | None] = ContextVar("borrowed threads", default=None)


def slices(count: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def squared_norms(points: Points) -> Array:
    if sparse.issparse(points):
        return np.asarray(points.multiply(points).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", points, points)


def same_storage(a: Points, b: Points) -> tuple[Points, Points]:
    """Both dense where a dense product is the quicker and the copy is small, else both sparse."""

    def better_dense(points: Points) -> bool:
        if not sparse.issparse(points):
            return True
        rows, width = points.shape
        full = width <= 400 or 20 * points.nnz >= rows * width
        return full and rows * width <= _LARGEST_DENSE_COPY

    if better_dense(a) and better_dense(b):
        first = dense(a)
        return first, first if b is a else dense(b)
    return sparse.csr_array(a), sparse.csr_array(b)


def products(a: Points, b: Points, out: Array) -> None:
    if sparse.issparse(a):
        out[...] = (a @ b.T).toarray()
    else:
        np.matmul(a, b.T, out=out)


@contextmanager
def threads(entries: float) -> Iterator[Spread]:
    """A map for work on this many kernel entries. It borrows BLAS's threads, and their limit.

    A nested use shares the outer one's threads.
    """
    count, shared = 1, _BORROWED.get()
    if entries >= _ENTRIES_WORTH_THREADS // 8 and shared:
        yield shared
        return
    if entries >= _ENTRIES_WORTH_THREADS and not shared:
        count = blas_threads()
    if count == 1:
        yield lambda job, parts: [job(part) for part in parts]
        return
    pool = ThreadPoolExecutor(count)

    def spread(job: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
        return list(pool.map(job, parts))

    token = _BORROWED.set(spread)
    try:
        with one_blas_thread():
            yield spread
    finally:
        _BORROWED.reset(token)
        pool.shutdown(cancel_futures=True)
