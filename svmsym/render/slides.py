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
from svmsym.render.layout import is_continued, is_label, tex_lines
from svmsym.render.maths import EQUALS, Math
from svmsym.render.tex_width import tex_height, tex_width

_LINE, _TABLE_LINE, _BETWEEN_ROWS = 1.25, 1.55, 0.4
_AROUND_TEXT, _AROUND_DISPLAY, _AROUND_TABLE, _BOX = 0.5, 1.6, 3.0, 0.8
_SHORT, _ASIDE = 0.75, 0.25  # of a slide: two ideas that may share it, and one that joins any
_SIZES = (1.0, 0.9, 0.8)  # of type. The least is only to keep a boxed result on one frame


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
    size: float = 1.0

    @property
    def height(self) -> float:
        return self.size * sum(item.height for item in self.items)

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
        if len(found) > opened and _share(found[-1], first, room):
            first = replace(first, items=found.pop().items + first.items)
        found += [first, *others]
    return found


def _share(before: Frame, after: Frame, room: Room) -> bool:
    """A remark stays with its display."""
    apart = before.shows and after.shows and after.height > _ASIDE * room.height
    fits = before.height + after.height <= (_SHORT if apart else 1) * room.height
    return fits and before.size == after.size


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
    """On one frame if it can be, and otherwise in type of the full size."""
    boxed = any(isinstance(block, d.Equations) and block.boxed for block in idea)
    tries = (_filled(idea, heading, room, size) for size in _SIZES[: 2 + boxed])
    return next((found for found in tries if len(found) == 1), None) or _filled(idea, heading, room)


def _filled(idea: list[d.Block], heading: d.Heading, room: Room, size: float = 1) -> list[Frame]:
    own, found = Room(room.width / size, room.height / size), [Frame(heading.text, (), size)]
    for block in idea:
        left = own.height - found[-1].height / size
        for item in _items(block, own, left, heading.stepwise):
            if found[-1].items and found[-1].height / size + item.height > own.height:
                found.append(Frame(heading.text, (), size))
            found[-1] = replace(found[-1], items=(*found[-1].items, item))
    return found


def _items(block: d.Block, room: Room, left: float, stepwise: bool) -> Iterator[Item]:
    """`left` is the height that the frame in hand still has."""
    match block:
        case d.Paragraph(parts):
            yield from (replace(item, stepwise=stepwise) for item in _paragraphs(parts, room))
        case d.Equations():
            yield from _displays(block, room, left, stepwise)
        case d.Table():
            tallest = (max(left, room.height / 2) - _AROUND_TABLE) / _TABLE_LINE
            for tex, lines in table_parts(block, room.width, tallest):
                yield Item(tex, lines * _TABLE_LINE + _AROUND_TABLE)
        case d.Figure():
            yield Item(block, room.height)


def text_height(parts: d.Text, room: Room) -> float:
    tall = sum(isinstance(part, Math) and tex_height(part.tex) > 2 for part in parts)
    return math.ceil(0.88 * text_width(parts) / room.width) * _LINE + 0.35 * tall + _AROUND_TEXT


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


def _displays(block: d.Equations, room: Room, left: float, stepwise: bool) -> Iterator[Item]:
    """A tall one is cut before a label if it can be, then between lines, and last within one."""
    width = room.width - (4 if block.boxed else 1)
    around = _AROUND_DISPLAY + _BOX * block.boxed
    chain = all(not n.left and n.right.pieces[:1] == EQUALS.pieces for n in block.lines[1:])

    def height(rows: Sequence[d.Line]) -> float:
        return sum(tex_height((n.left + n.right + n.note).tex) + _BETWEEN_ROWS for n in rows)

    rest = tex_lines(block.lines, width)
    while rest:
        cuts = [n for n in range(1, len(rest) + 1) if height(rest[:n]) + around <= room.height]
        whole = [
            n
            for n in cuts
            if n == len(rest) or not (is_continued(rest[n]) or is_label(rest[n - 1]))
        ]
        best = [n for n in whole if n == len(rest) or rest[n].left or is_label(rest[n])]
        here = [] if block.boxed else [n for n in whole if height(rest[:n]) + around <= left]
        count = max([n for n in here if n in best] or here or best or whole or cuts or [1])
        left = room.height
        rows, rest = tuple(rest[:count]), rest[count:]
        wide = max(tex_width(n.left.tex) for n in rows) + max(tex_width(n.right.tex) for n in rows)
        scale = min(1, width / wide if wide else 1, (room.height - around) / height(rows))
        shown = d.Equations(rows, block.boxed)
        yield Item(shown, scale * height(rows) + around, stepwise or chain, scale)
