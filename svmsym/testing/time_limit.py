"""Calling a solver that may never return.

It runs on a thread of its own. A signal would work only on the main thread, and could not leave
compiled code. A process would need the solver pickled, and would lose its side effects.
"""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any


class TimedOut(Exception):
    """The solver did not return in time."""


@dataclass
class Limited:
    """`fit`, with `seconds` for each call. `slowest` is the longest that one has taken."""

    fit: Callable[..., Any]
    seconds: float
    slowest: float = 0

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        outcome: Future[Any] = Future()

        def work() -> None:
            try:
                outcome.set_result(self.fit(*arguments, **keywords))
            except BaseException as error:
                if not outcome.done():
                    outcome.set_exception(error)

        worker = threading.Thread(target=copy_context().run, args=(work,), daemon=True)
        start = time.monotonic()
        worker.start()
        try:
            worker.join(min(self.seconds, threading.TIMEOUT_MAX))
        finally:
            if late := not outcome.done():  # Python stops at its next step; compiled code runs on
                thread, stop = ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, stop)
        if late:
            raise TimedOut(f"fit did not return within {self.seconds:.3g} s")
        self.slowest = max(self.slowest, time.monotonic() - start)
        if "only works in main thread" in str(outcome.exception()):  # it sets its own alarm
            return self.fit(*arguments, **keywords)
        return outcome.result()

    def for_shrinking(self) -> Limited:
        """A smaller case should take no longer, and to give one up costs little."""
        return Limited(self.fit, min(self.seconds, max(2, 10 * self.slowest)))
