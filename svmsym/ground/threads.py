"""The one place that changes BLAS's thread count, which the whole process shares."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import Any


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """The first holder lowers the count and the last restores it, in whatever order they end."""

    lock, restore = Lock(), ExitStack()
    holders = usual = 0


def _count() -> int:
    return max((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)


def blas_threads() -> int:
    """How many threads the user allows BLAS, whether or not it is held to one just now."""
    with _Limit.lock:
        return _Limit.usual if _Limit.holders else _count()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _Limit.lock:
        if not _Limit.holders:
            _Limit.usual = _count()
            _Limit.restore.enter_context(_blas().limit(limits=1))
        _Limit.holders += 1
    try:
        yield
    finally:
        with _Limit.lock:
            _Limit.holders -= 1
            if not _Limit.holders:
                _Limit.restore.close()


def threads_for(order: float) -> AbstractContextManager[Any]:
    """For work on dense matrices of this order.

    NumPy and SciPy each bring a pool, and the two fight unless the calls are tiny or long.
    """
    return one_blas_thread() if 45 <= order <= 1500 else nullcontext()
