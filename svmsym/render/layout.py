"""Fitting aligned equations to a width, in any format's own measure."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from svmsym.render.document import Line
from svmsym.render.maths import Math, raw
from svmsym.render.tex_width import tex_width

_WIDEST_LEFT = 0.4  # of the width
_BEFORE_NOTE = raw(r"\qquad", "    ", -3)
_INDENT = raw(r"\qquad{}", "    ")
_UNDER_LABEL = raw(r"\quad{}", "  ")


def fitted(lines: Sequence[Line], width: float, measure: Callable[[Math], float]) -> list[Line]:
    """The lines, broken to fit. Notes keep a column only where there is room for one."""

    def widest(parts: Sequence[Math]) -> float:
        return max(map(measure, parts), default=0)

    left = widest([line.left for line in lines])
    if left > _WIDEST_LEFT * width and left + widest([n.right + n.note for n in lines]) > width:
        lines, left = list(_flush(lines)), 0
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


def _flush(lines: Sequence[Line]) -> Iterator[Line]:
    """With no left column. Labels in words go above their lines."""
    labelled = len(lines) > 1 and all(n.left.tex.startswith(r"\text{") for n in lines if n.left)
    for line in lines:
        if labelled and line.left:
            yield Line(Math(), line.left)
        yield Line(Math(), (_UNDER_LABEL if labelled else line.left) + line.right, line.note)


def is_continued(line: Line) -> bool:
    """Whether `fitted` broke it off the line before."""
    return line.right.pieces[:1] == _INDENT.pieces


def is_label(line: Line) -> bool:
    """Whether it is only the words that stand above the next lines."""
    return not line.left and re.fullmatch(r"\\text\{[^{}]*\} ?\\quad", line.right.tex) is not None


def tex_lines(lines: Sequence[Line], ems: float) -> list[Line]:
    return fitted(lines, ems, lambda formula: tex_width(formula.tex))


def tex_row(line: Line, cell: Callable[[str], str] = str) -> str:
    """A row of an aligned environment. After its &, a bare minus would be spaced as binary."""
    row = f"{cell(line.left.tex)} & {cell(re.sub('^-', '{-}', line.right.tex))}".strip()
    return row + (rf" &\qquad& {cell(line.note.tex)}" if line.note else "")


def tex_rows(lines: Sequence[Line], ems: float) -> list[str]:
    return list(map(tex_row, tex_lines(lines, ems)))


def unaligned(row: str) -> str:
    """A lone row needs no columns."""
    return " ".join(row.replace("&", " ").split())


def inline_tex(formula: Math) -> str:
    """Within a sentence sums and fractions are small, so their brackets are too."""
    return formula.tex.replace(r"\bigg", r"\big").replace(r"\Big", r"\big")
