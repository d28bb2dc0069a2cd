"""Warnings that point at the user's line, and that one thread can withhold."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_QUIET = ContextVar("quiet", default=False)


def warn(message: str, category: type[Warning]) -> None:
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("svmsym."):
        level, frame = level + 1, frame.f_back
    if not _QUIET.get():
        warnings.warn(message, category, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """`warn` says nothing in here. `warnings.catch_warnings` would silence every thread."""
    before = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(before)
