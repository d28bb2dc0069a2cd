"""Fitting aligned equations to a width, in any format's own measure."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from svmsym.render.document import Line
from svmsym.render.maths import Math, raw
from svmsym.render.tex_width import tex_width

_WIDEST_LEFT = 0.4  # of the width
_BEFORE_NOTE = raw(r"\qquad", "    ", -3)
_INDENT = raw(r"\qquad{}", "    ")


def fitted(lines: Sequence[Line], width: float, measure: Callable[[Math], float]) -> list[Line]:
    """The lines, broken to fit. Notes keep a column only where there is room for one."""

    def widest(parts: Sequence[Math]) -> float:
        return max(map(measure, parts), default=0)

    left = widest([line.left for line in lines])
    if left > _WIDEST_LEFT * width and left + widest([n.right + n.note for n in lines]) > width:
        lines, left = [Line(Math(), line.left + line.right, line.note) for line in lines], 0
    gap = measure(_BEFORE_NOTE)
    right, note = widest([n.right for n in lines]), widest([n.note for n in lines])
    noted = widest([line.right for line in lines if line.note])
    # A column far to the right of the lines that it belongs to would lose them.
    if note and left + right + gap + note <= width and right - noted <= width / 4:
        return list(lines)
    found = []
    for line in lines:
        whole = line.right + _BEFORE_NOTE + line.note if line.note else line.right
        first, *others = whole.lines(width - left, measure, measure(_INDENT))
        found += [Line(line.left, first), *(Line(Math(), _INDENT + part) for part in others)]
    return found


def tex_rows(lines: Sequence[Line], ems: float) -> list[str]:
    """The rows of an aligned environment. After its &, a bare minus would be spaced as binary."""
    return [
        f"{line.left.tex} & {re.sub('^-', '{-}', line.right.tex)}".strip()
        + (rf" &\qquad& {line.note.tex}" if line.note else "")
        for line in fitted(lines, ems, lambda formula: tex_width(formula.tex))
    ]


def unaligned(row: str) -> str:
    """A lone row needs no columns."""
    return " ".join(row.replace("&", " ").split())


def inline_tex(formula: Math) -> str:
    """Within a sentence sums and fractions are small, so their brackets are too."""
    return formula.tex.replace(r"\bigg", r"\big").replace(r"\Big", r"\big")
