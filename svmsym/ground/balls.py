"""python-flint has one precision for the whole process, so threads take turns with it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_TURN = threading.RLock()


@contextmanager
def ball_precision(bits: int) -> Iterator[None]:
    """All arithmetic on balls belongs inside this. It nests, and restores the precision."""
    with _TURN, ctx.workprec(bits):
        yield
