"""Floats and check results as parts of a document."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from svmsym.render import maths as m
from svmsym.render.document import Block, Inline, Paragraph, table
from svmsym.render.maths import Math, raw
from svmsym.render.typesetting import bracketed, superscript
from svmsym.report import Report


def rounded(value: float, digits: int = 6) -> Math:
    if not math.isfinite(value):
        sign = raw("-", "−") if value < 0 else Math()
        return m.words("undefined") if math.isnan(value) else sign + raw(r"\infty", "∞")
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")
    text = mantissa.replace("-", "−")
    if not power:
        return raw(mantissa, text)
    return raw(rf"{mantissa} \cdot 10^{{{int(power)}}}", f"{text}·10{superscript(int(power))}")


def in_brackets(entries: Iterable[Math]) -> Math:
    return bracketed(m.joined(m.COMMA + raw(r"\;", ""), entries))


def verdicts(report: Report, lines: Sequence[int] | None = None) -> Iterator[Block]:
    """A row for each condition, and then the remarks on them."""
    rows: list[list[Inline]] = [
        [
            row.name,
            "n/a" if row.ok is None else "ok" if row.ok else "FAILED",
            *(
                "" if value is None else rounded(value, 2)
                for value in (row.residual, row.tolerance)
            ),
            "" if row.worst is None else str(lines[row.worst] if lines else row.worst),
        ]
        for row in report
    ]
    worst = "Worst line" if lines else "Worst row"
    header = ("Condition", "Result", "Residual", "Tolerance", worst)
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    yield table([header[k] for k in used], [[row[k] for k in used] for row in rows])
    yield from (Paragraph((f"On {row.name}: {row.note}.",)) for row in report if row.note)
