"""Predictions as text: one record a row, in which a label stays a label."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from svmsym.files.cells import is_number

_BREAK = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")
_FORMULA = re.compile(r"'*\s*[-+=@].", re.DOTALL)  # a sign alone is text to a spreadsheet


def on_one_line(label: Any) -> str:
    """A label that holds a tab or a line break becomes a JSON string."""
    return json.dumps(label) if _BREAK.search(str(label)) else str(label)


def as_lines(rows: Iterable[tuple[Any, list[float]]]) -> str:
    """Each row is a label and its scores."""
    return "".join("\t".join([on_one_line(y), *map(str, scores)]) + "\n" for y, scores in rows)


def as_csv(rows: Iterable[tuple[Any, list[float]]]) -> str:
    text = io.StringIO()
    bare = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for y, scores in rows:  # some spreadsheets also split at semicolons and tabs
        (quoting if re.search("[;\t\r]", str(y)) else bare).writerow([_cell(y), *scores])
    return text.getvalue()


def _cell(label: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a word as a formula."""
    runs = isinstance(label, str) and _FORMULA.match(label) and not is_number(label)
    return f"'{label}" if runs else label
