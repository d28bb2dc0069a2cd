"""A solution at a glance, for a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmsym.api.stored import Summary
from svmsym.render.document import Document, Heading, Inline, Paragraph, table
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.typesetting import in_brackets, rounded

_MOST_ENTRIES, _MOST_ROWS = 5, 30


def overview(title: str, summary: Summary, values: Mapping[str, Any]) -> Document:
    rows: list[Sequence[Inline]] = [
        ("Verdict", "verified" if summary.verified else "NOT verified"),
        ("Objective", rounded(summary.objective, 10)),
        ("Relative duality gap", rounded(summary.gap, 2)),
        *([] if summary.margin is None else [("Margin", rounded(summary.margin))]),
        ("Support vectors", str(len(summary.support))),
        *((symbol(name), _entries(values[name])) for name in list(values)[:_MOST_ROWS]),
    ]
    if len(values) > _MOST_ROWS:
        rows.append(("Further values", str(len(values) - _MOST_ROWS)))
    notes = (Paragraph((note,)) for note in summary.notes)
    return Document(
        "", (Heading(f"Solution of {title}"), table(("Quantity", "Value"), rows), *notes)
    )


def _entries(value: Any) -> Math:
    array = np.asarray(value, dtype=float)
    if array.ndim > 1:
        size = [str(length) for length in array.shape]
        return raw(r" \times ".join(size) + r"\;\text{entries}", " × ".join(size) + " entries")
    if not array.ndim:
        return rounded(float(array))
    more = [raw(r"\dots", "…")] * (len(array) > _MOST_ENTRIES)
    return in_brackets([*(rounded(entry, 4) for entry in array[:_MOST_ENTRIES]), *more])
