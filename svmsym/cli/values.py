"""Numbers, vectors and grids, as they are written on the command line."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from svmsym.errors import DataError

_MOST_GRID_VALUES, _MOST_DIGITS, _MOST_POWER = 1000, 400, 1100
_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:(/|\^|\*\*)({_DECIMAL}))?")
_POWERS = re.compile(
    rf"({_DECIMAL})\^([-+]?\d{{1,4}})\.\.\1\^([-+]?\d{{1,4}})(?::([1-9]\d{{0,3}}))?"
)


def number(text: str, where: str) -> Any:
    """A whole number, a fraction such as 1/13 and a power such as 10^-5 are exact.

    A decimal such as 0.1 is the nearest float, as it is in Python and in a data file.
    """
    found = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if not found:
        raise DataError(f"{where} takes a number, such as 0.5, 1/13 or 2^-3, not {text!r}")
    left, operation, right = found.groups()
    try:
        value = float(left)
        if operation:
            value = value / float(right) if operation == "/" else math.pow(value, float(right))
    except (ArithmeticError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise DataError(f"{where}: {text} is not a finite number")
    # With a finite value that is not 0, these bounds keep the exact numbers short.
    if value and len(text) <= _MOST_DIGITS:
        if operation == "/":
            return _simplest(Fraction(left) / Fraction(right))
        if operation and 0 < abs(power := float(right)) <= _MOST_POWER and power.is_integer():
            return _simplest(Fraction(left) ** int(power))
        if not operation and left.lstrip("+-").isdigit():
            return _simplest(Fraction(left))
    return _simplest(Fraction(value))


def _simplest(exact: Fraction) -> int | float | Fraction:
    if float(exact) != exact:
        return exact
    return int(exact) if exact.denominator == 1 and abs(exact) < 2**53 else float(exact)


def assignments(texts: Iterable[str] | None, flag: str, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise DataError(f"{flag} takes a name and a value, as in {example}, not {text!r}")
        if name in found:
            raise DataError(f"{flag} names {name} twice")
        found[name] = value
    return found


def style(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags for printing, as keywords."""
    pairs = (pair for text in flags.get("rename", ()) for pair in text.split(","))
    sections = [name.strip() for text in flags.get("sections", ()) for name in text.split(",")]
    style = {
        **flags,
        "rename": assignments(pairs, "--rename", "theta=w"),
        "sections": sections,
    }
    return {name: choice for name, choice in style.items() if choice or name == "title"}


def value(text: str, where: str, *, words: bool = False) -> Any:
    """A number, a vector 1,2,3 or a matrix 1,2;3,4. Brackets, as in [[1, 2], [3, 4]], work too."""
    bare = re.sub(r"\]\s*,\s*\[", ";", text).strip("[]() ")
    rows: list[list[Any]] = [row.split(",") for row in bare.split(";")]
    if words and not all(_NUMBER.fullmatch(cell.strip()) for row in rows for cell in row):
        rows = [[cell.strip() for cell in row] for row in rows]
    else:
        rows = [[number(cell, where) for cell in row] for row in rows]
    if len(rows) > 1 or text.startswith("[["):
        return rows
    return rows[0] if len(rows[0]) > 1 or text.startswith("[") else rows[0][0]


def is_list(text: str) -> bool:
    return "," in text or ".." in text


def grid_values(text: str, where: str) -> list[float]:
    """Numbers and ranges of powers, between commas: 2^-5..2^5:2 takes every second power."""
    values = list(dict.fromkeys(v for part in text.split(",") for v in _range(part.strip(), where)))
    if len(values) > _MOST_GRID_VALUES:
        raise DataError(f"{where} has {len(values)} values, and the limit is {_MOST_GRID_VALUES}")
    return values


def _range(text: str, where: str) -> Iterator[float]:
    if ".." not in text:
        yield number(text, where)
        return
    found = _POWERS.fullmatch(text)
    if not found:
        raise DataError(f"{where}: a range runs over powers of one base, as 2^-5..2^5, not {text}")
    first, last, step = int(found[2]), int(found[3]), int(found[4] or 1)
    direction = 1 if last >= first else -1
    for power in range(first, last + direction, step * direction):
        yield number(f"{found[1]}^{power}", where)
