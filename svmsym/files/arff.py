"""Weka's ARFF as a table, whose header also says which columns are categories."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import arff
import numpy as np

from svmsym.files.delimited import SEPARATOR
from svmsym.files.options import Reading, count, quote
from svmsym.files.table import Table

_KEYWORD = re.compile(r"\s*(@\w+)\s*")
# The library rounds integers down and refuses dates. As text, cells are read as any table's are.
_NOT_NOMINAL = re.compile(
    r"""^(@attribute (?:'.*?'|".*?"|\S+))\s+(?:numeric|real|integer|date)\b.*""", re.I
)


def looks_like_arff(lines: list[str]) -> bool:
    first = next((line for line in lines if line.strip() and line.lstrip()[0] != "%"), "")
    return bool(re.match(r"\s*@(?:relation|attribute)\s", first, re.I))


def read_arff(reading: Reading, lines: list[str]) -> Table:
    at = 0

    def counted() -> Iterator[str]:
        nonlocal at
        for line in lines:
            at += 1
            yield _NOT_NOMINAL.sub(r"\1 string", _spaced(line))

    attributes: list[tuple[str, Any]] = []
    rows: dict[int, str] = {}
    try:
        document = arff.load(counted(), return_type=arff.DENSE_GEN)
        attributes = document["attributes"]
        for row in document["data"]:
            rows[at] = SEPARATOR.join(map(_cell, row))
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        reason = _reason(error, len(attributes))
        raise reading.error(f"{quote(lines[at - 1].strip())}: {reason}", at) from None
    if not rows:
        raise reading.error("there are no rows of data below @data")
    reading.notes.append("ARFF")
    names = [name for name, _ in attributes]
    nominal = {n: kind for n, (_, kind) in enumerate(attributes) if isinstance(kind, list)}
    declared = {n: [value.strip() for value in kind if value] for n, kind in nominal.items()}
    numbers = np.array(list(rows))
    return Table(reading, ",", len(names), names, None, list(rows.values()), numbers, declared)


def _spaced(line: str) -> str:
    """The library wants exactly one space after a keyword, and one before a list of values."""
    if not (keyword := _KEYWORD.match(line)):
        return line.strip()
    rest = re.sub(r"""^('.*?'|".*?"|[^\s{]+)\s*\{""", r"\1 {", line[keyword.end() :].strip())
    return f"{keyword[1]} {rest}"


def _cell(value: Any) -> str:
    return "" if value is None else str(value)


def _reason(error: Exception, width: int) -> str:
    if isinstance(error, arff.BadNominalValue):
        return "a value is not among those that its @attribute lists"
    if isinstance(error, arff.BadAttributeName):
        return "an earlier @attribute has this name"
    if width:
        return f"a row needs {count(width, 'value')}, with commas between and any spaces in quotes"
    return (
        "an ARFF header is @relation NAME, then @attribute NAME TYPE for each column (numeric, "
        "string, date or {a, b}), then @data"
    )
