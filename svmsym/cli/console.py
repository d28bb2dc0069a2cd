"""The two streams, and the exit status that each kind of failure gets."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from svmsym.errors import AccuracyWarning, DataWarning, NoSolution, SvmsymError
from svmsym.printing import escaped, printable
from svmsym.report import plain

SUCCESS, FAILED, BAD_INPUT, INTERNAL, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 70, 130, 141

_EXTRAS = {"matplotlib": "plot", "sklearn": "sklearn", "hypothesis": "testing"}


def result(text: object = "") -> None:
    print(printable(str(text).rstrip("\n")), flush=True)


def verbatim(text: str) -> None:
    """Data or code. A file or a pipe gets UTF-8, whatever the stream's encoding."""
    text = text.removesuffix("\n") + "\n"
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(text.replace("\n", os.linesep).encode("utf-8", "backslashreplace"))
        sys.stdout.flush()
    else:
        print(escaped(text), end="", flush=True)


def remark(text: object) -> None:
    if sys.stderr is not None:
        text = re.sub(r"first_index=([01]) or first_index=", r"--first-index \1 or ", str(text))
        print(printable(text, sys.stderr), file=sys.stderr, flush=True)


def as_json(fields: Mapping[str, Any]) -> str:
    """One object, a field a line. A number that is not finite becomes null."""
    lines = (f"  {json.dumps(key)}: {json.dumps(plain(value))}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def guarded(run: Callable[[], int]) -> int:
    """The exit status of `run`, with one message in place of any traceback."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", AccuracyWarning)
        warnings.simplefilter("default", DataWarning)  # once, though each fold would repeat it
        warnings.showwarning = lambda message, *_, **__: remark(f"warning: {message}")
        try:
            return run()
        except BrokenPipeError:
            _discard_output()
            return BROKEN_PIPE
        except (Exception, KeyboardInterrupt) as error:
            status, message = _explained(error)
            if status == INTERNAL and os.environ.get("SVMSYM_DEBUG"):
                raise
            with contextlib.suppress(OSError):
                remark(message)
            if isinstance(error, OSError):
                _discard_output()
            return status


def _explained(error: BaseException) -> tuple[int, str]:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED, "interrupted"
    if isinstance(error, NoSolution):
        return FAILED, f"no solution: {error}"
    if isinstance(error, SvmsymError):
        return BAD_INPUT, f"error: {error}"
    if isinstance(error, MemoryError):
        return BAD_INPUT, "error: out of memory. Use fewer rows, or a smaller --cache-size"
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return BAD_INPUT, f"error: {place}{error.strerror or error}"
    library = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else ""
    if library and library != "svmsym":
        package = f"'svmsym[{_EXTRAS[library]}]'" if library in _EXTRAS else "--upgrade svmsym"
        return BAD_INPUT, f"error: this needs {library}: pip install {package}"
    return INTERNAL, (
        f"internal error: {type(error).__name__}: {error}\n"
        "This is a bug in svmsym. Set SVMSYM_DEBUG=1 to see where it arose."
    )


def _discard_output() -> None:
    """Otherwise Python fails again when it flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
