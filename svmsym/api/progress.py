"""The current gap of a long solve, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 5.0


@contextmanager
def progress_line(target: float, text: str = "") -> Iterator[Callable[[float], None]]:
    """A terminal gets one line that is redrawn and then erased. A log gets a line now and then.

    `text` formats a number that is no gap.
    """
    text = text or f"solving: gap {{:.1e}}, target {target:g}"
    start, terminal = time.monotonic(), sys.stderr.isatty()
    due, width = start + _QUIET_SECONDS, 0

    def show(gap: float) -> None:
        nonlocal due, width
        if (now := time.monotonic()) >= due:
            due = now + (_REDRAW_SECONDS if terminal else _LOG_SECONDS)
            line = f"{text.format(gap)}, {now - start:.0f} s"
            width = max(width, len(line))
            print(
                f"\r{line:{width}}" if terminal else line,
                end="" if terminal else "\n",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield show
    finally:
        if terminal and width:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)
