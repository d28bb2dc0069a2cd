"""The two streams, and the exit status that each kind of failure gets."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import math
import os
import sys
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from svmsym.errors import AccuracyWarning, NoSolution, SvmsymError

SUCCESS, FAILED, BAD_INPUT, INTERNAL, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 70, 130, 141

_EXTRAS = {"matplotlib": "plot", "sklearn": "sklearn", "hypothesis": "testing"}
_SPELLINGS = {
    **dict.fromkeys("−–—─━═", "-"),
    **dict.fromkeys("│┃", "|"),
    **dict.fromkeys("┌┐└┘╭╮╰╯├┤", "+"),
    **dict(zip("≤≥≠≈‖⟨⟩·×→′’", ("<=", ">=", "!=", "~", "||", *"<>*x", "->", *"''"), strict=True)),
    **{"Σ": "sum", "∑": "sum", "∂": "d", "∇": "grad", "∞": "inf", "√": "sqrt", "∈": "in"},
    **{"±": "+-", "⇒": "=>", "⟹": "=>", "∀": "for all", "λ": "lambda", "⁄": "/", "•": "*"},
}


def _in_ascii(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    name, parts = unicodedata.name(character, ""), unicodedata.decomposition(character).split()
    if name.startswith("GREEK") and " LETTER " in name:
        letter = name.split(" LETTER ")[1].split()[0]
        return letter.capitalize() if "CAPITAL" in name else letter.lower()
    if parts and parts[0].startswith("<"):
        mark = {"<sub>": "_", "<super>": "^"}.get(parts[0], "")
        return mark + "".join(_in_ascii(chr(int(code, 16))) for code in parts[1:])
    return character.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def prepare_streams() -> None:
    """Where a stream's encoding lacks a symbol, spell it out: θ₀ ≥ 0 becomes theta_0 >= 0."""
    codecs.register_error("svmsym", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="svmsym")


def result(text: object = "") -> None:
    print(str(text).rstrip("\n"), flush=True)


def remark(text: object) -> None:
    if sys.stderr is not None:
        print(text, file=sys.stderr, flush=True)


def as_json(fields: Mapping[str, Any]) -> str:
    """One object, a field a line. A number that is not finite becomes null."""
    lines = (f"  {json.dumps(key)}: {json.dumps(_plain(value))}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def guarded(run: Callable[[], int]) -> int:
    """The exit status of `run`, with one message in place of any traceback."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", AccuracyWarning)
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
