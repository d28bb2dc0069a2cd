"""Text that a stream can take, whatever its encoding.

Mathematics is spelt out, so that θ₀ ≥ 0 becomes theta_0 >= 0. A user's own words are never
respelt, since "alpha" may be another label: they get Python's escapes.
"""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)
_QUOTED = re.compile(r"((?<!\w)'[^'\n]*')")
_SPELLINGS = {
    **dict.fromkeys("−–—─━═", "-"),
    **dict.fromkeys("│┃", "|"),
    **dict.fromkeys("┌┐└┘╭╮╰╯├┤", "+"),
    **dict(zip("≤≥≠≈‖⟨⟩·×→′’", ("<=", ">=", "!=", "~", "||", *"<>*x", "->", *"''"), strict=True)),
    **{"Σ": "sum", "∑": "sum", "∂": "d", "∇": "grad", "∞": "inf", "√": "sqrt", "∈": "in"},
    **{"±": "+-", "⇒": "=>", "⟹": "=>", "∀": "for all", "λ": "lambda", "⁄": "/", "•": "*"},
    **{"ᵀ": "^T ", "\N{COMBINING RIGHT ARROW ABOVE}": ""},
}


def escaped(text: str, stream: Any = None) -> str:
    """Data for `stream`, which is standard output by default."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def printable(text: str, stream: Any = None) -> str:
    """Prose for `stream`. What it quotes is taken for data."""
    if escaped(text, stream) == text:
        return text
    spelt = {ord(c): _in_ascii(c) for c in set(text) if escaped(c, stream) != c}
    parts = _QUOTED.split(text)
    parts[::2] = (part.translate(spelt) for part in parts[::2])
    return escaped("".join(parts), stream)


def always_prints(cls: _Class) -> _Class:
    """A class decorator, after which `print` of an instance cannot fail on an encoding."""

    def fitted(method: Callable[[Any], str]) -> Callable[[Any], str]:
        return wraps(method)(lambda self: printable(method(self)))

    for name in ("__str__", "__repr__"):
        setattr(cls, name, fitted(getattr(cls, name)))
    return cls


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
