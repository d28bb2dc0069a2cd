"""A document cut into frames: one idea a frame, and no more than a slide holds.

An idea is a paragraph with the displays that it leads to. Lengths are in ems of the frame's type.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from svmsym.render import document as d
from svmsym.render.latex import table_parts, text_width
from svmsym.render.layout import is_continued, tex_lines
from svmsym.render.maths import EQUALS, Math
from svmsym.render.tex_width import tex_height, tex_width

_LINE, _TABLE_LINE, _BETWEEN_ROWS = 1.25, 1.55, 0.4
_AROUND_TEXT, _AROUND_DISPLAY, _AROUND_TABLE, _BOX = 0.5, 1.6, 3.0, 0.8
_SHORT = 0.7  # of a slide, within which two short ideas share it
_SMALLER = 0.9  # an idea is set in this size, if it then stays on one frame


@dataclass(frozen=True)
class Room:
    width: float
    height: float


@dataclass(frozen=True)
class Item:
    """A block that fits a frame. A table is already LaTeX, and a display is already broken.

    A display is shrunk by `scale` where it has a part that no line could hold.
    """

    block: d.Paragraph | d.Equations | d.Figure | str
    height: float
    stepwise: bool = False
    scale: float = 1.0


@dataclass(frozen=True)
class Frame:
    title: str
    items: tuple[Item, ...]
    smaller: bool = False

    @property
    def height(self) -> float:
        return sum(item.height for item in self.items) * (_SMALLER if self.smaller else 1)

    @property
    def shows(self) -> bool:
        return not all(isinstance(item.block, d.Paragraph) for item in self.items)


def frames(document: d.Document, room: Room) -> list[Frame]:
    found: list[Frame] = []
    heading, opened = d.Heading(document.title or document.heading), 0
    for idea in _ideas(document.blocks):
        if isinstance(idea[0], d.Heading):
            heading, opened = idea[0], len(found)
            continue
        first, *others = _framed(idea, heading, room)
        if len(found) > opened and _share(found[-1], first, room, heading.stepwise):
            first = replace(first, items=found.pop().items + first.items)
        found += [first, *others]
    return found


def _share(before: Frame, after: Frame, room: Room, stepwise: bool) -> bool:
    """A remark stays with its display. Each step of the working has a frame of its own."""
    share = (0 if stepwise else _SHORT) if before.shows and after.shows else 1
    fits = before.height + after.height <= share * room.height
    return fits and not (before.smaller or after.smaller)


def _ideas(blocks: Sequence[d.Block]) -> list[list[d.Block]]:
    ideas: list[list[d.Block]] = []
    for block in blocks:
        led = ideas and isinstance(ideas[-1][0], d.Paragraph)
        if led and isinstance(block, d.Equations | d.Table):
            ideas[-1].append(block)
        else:
            ideas.append([block])
    return ideas


def _framed(idea: list[d.Block], heading: d.Heading, room: Room) -> list[Frame]:
    for size in (1, _SMALLER):
        own = Room(room.width / size, room.height / size)
        items = tuple(item for block in idea for item in _items(block, own, heading.stepwise))
        if (whole := Frame(heading.text, items, size != 1)).height <= room.height:
            return [whole]
    found = [Frame(heading.text, ())]
    for item in (item for block in idea for item in _items(block, room, heading.stepwise)):
        if found[-1].items and found[-1].height + item.height > room.height:
            found.append(Frame(heading.text, ()))
        found[-1] = replace(found[-1], items=(*found[-1].items, item))
    return found


def _items(block: d.Block, room: Room, stepwise: bool) -> Iterator[Item]:
    match block:
        case d.Paragraph(parts):
            yield from _paragraphs(parts, room)
        case d.Equations():
            yield from _displays(block, room, stepwise)
        case d.Table():
            tallest = (room.height - _AROUND_TABLE) / _TABLE_LINE
            for tex, lines in table_parts(block, room.width, tallest):
                yield Item(tex, lines * _TABLE_LINE + _AROUND_TABLE)
        case d.Figure():
            yield Item(block, room.height)


def text_height(parts: d.Text, room: Room) -> float:
    tall = sum(isinstance(part, Math) and tex_height(part.tex) > 2 for part in parts)
    return math.ceil(0.92 * text_width(parts) / room.width) * _LINE + 0.35 * tall + _AROUND_TEXT


def _paragraphs(parts: d.Text, room: Room) -> Iterator[Item]:
    """One that no frame could hold is cut between words."""
    kept: d.Text = ()
    if text_height(parts, room) > room.height:
        for part in parts:
            for word in re.split("(?<= )", part) if isinstance(part, str) else [part]:
                if kept and text_height((*kept, word), room) > room.height:
                    yield Item(d.Paragraph(kept), room.height)
                    kept = ()
                kept += (word,)
    yield Item(d.Paragraph(kept or parts), text_height(kept or parts, room))


def _displays(block: d.Equations, room: Room, stepwise: bool) -> Iterator[Item]:
    """One that no frame could hold is cut between its lines, and only then within one."""
    width = room.width - (4 if block.boxed else 1)
    around = _AROUND_DISPLAY + _BOX * block.boxed
    chain = all(not n.left and n.right.pieces[:1] == EQUALS.pieces for n in block.lines[1:])

    def height(rows: Sequence[d.Line]) -> float:
        return sum(tex_height((n.left + n.right + n.note).tex) + _BETWEEN_ROWS for n in rows)

    rest = tex_lines(block.lines, width)
    while rest:
        fitting = [n for n in range(1, len(rest) + 1) if height(rest[:n]) + around <= room.height]
        whole = [n for n in fitting if n == len(rest) or not is_continued(rest[n])]
        count = max(whole or fitting or [1])
        rows, rest = tuple(rest[:count]), rest[count:]
        wide = max(tex_width(n.left.tex) for n in rows) + max(tex_width(n.right.tex) for n in rows)
        scale = min(1, width / wide if wide else 1, (room.height - around) / height(rows))
        shown = d.Equations(rows, block.boxed)
        yield Item(shown, scale * height(rows) + around, stepwise or chain, scale)
