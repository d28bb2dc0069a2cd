"""A document as Unicode text for a terminal."""

from __future__ import annotations

import itertools
import textwrap
import unicodedata

from svmsym.render import document as d
from svmsym.render.layout import fitted
from svmsym.render.maths import Math

_WIDTH = 88
_MARGIN = " " * 4
_TIE = "\u00a0"  # keeps a short formula on one line of a paragraph


def to_text(document: d.Document) -> str:
    title = [_underlined(document.title, "═")] * bool(document.title)
    return "\n\n".join([*title, *map(block_text, document.blocks)]) + "\n"


def equations(block: d.Equations) -> list[str]:
    lines = fitted(block.lines, _WIDTH - len(_MARGIN) - 4 * block.boxed, lambda m: _width(m.text))
    left = max(_width(line.left.text) for line in lines)
    right = max((_width(line.right.text) for line in lines if line.note), default=0)
    rows = []
    for line in lines:
        row = " " * (left - _width(line.left.text)) + line.left.text
        row += _padded(line.right.text, right) + _MARGIN + line.note.text
        rows.append(row.rstrip())
        if any(piece.vanishes for piece in line.right.pieces):
            rows.append(" " * left + _marks(line.right))
    if not block.boxed:
        return rows
    inner = max(map(_width, rows))
    rule = "─" * (inner + 2)
    return [f"┌{rule}┐", *(f"│ {_padded(row, inner)} │" for row in rows), f"└{rule}┘"]


def _width(text: str) -> int:
    """An arrow over a letter takes no column."""
    return sum(not unicodedata.combining(char) for char in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _marks(formula: Math) -> str:
    """A brace under each run of pieces that vanish."""
    marks = ""
    for vanishes, run in itertools.groupby(formula.pieces, lambda piece: piece.vanishes):
        size = sum(_width(piece.text) for piece in run)
        brace = f"└{' 0 '.center(size - 2, '─')}┘" if size >= 5 else "0".center(size)
        marks += brace if vanishes else " " * size
    return marks.rstrip()


def _printable(text: str) -> str:
    """Control characters would steer the terminal."""
    return "".join(" " if c.isspace() else c if c.isprintable() else "\ufffd" for c in text)


def _inline(parts: d.Text) -> str:
    return "".join(
        (part.text.replace(" ", _TIE) if len(part.text) < _WIDTH / 2 else part.text)
        if isinstance(part, Math)
        else _printable(d.plain((part,)))
        for part in parts
    )


def _wrapped(parts: d.Text) -> str:
    return textwrap.fill(_inline(parts), _WIDTH, break_on_hyphens=False).replace(_TIE, " ")


def _underlined(text: str, rule: str) -> str:
    return f"{_wrapped((text,))}\n{rule * min(len(text), _WIDTH)}"


def block_text(block: d.Block) -> str:
    match block:
        case d.Heading(text):
            return _underlined(text, "─")
        case d.Paragraph(parts):
            return _wrapped(parts)
        case d.Equations():
            return "\n".join(_MARGIN + row for row in equations(block))
        case d.Table(header, body):
            rows = [[_inline(cell).replace(_TIE, " ") for cell in row] for row in (header, *body)]
            widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
            rows.insert(1, ["─" * width for width in widths])
            return "\n".join(
                (_MARGIN + "  ".join(map(_padded, row, widths))).rstrip() for row in rows
            )
    return _wrapped((f"Figure ({block.path}): ", *block.caption))
