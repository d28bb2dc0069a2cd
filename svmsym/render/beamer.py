"""A document as a beamer deck, or as frames for someone else's."""

from __future__ import annotations

from functools import partial

from svmsym.ground.tex_text import escape
from svmsym.render import document as d
from svmsym.render.latex import figure_latex, inline_latex
from svmsym.render.layout import is_continued, tex_row
from svmsym.render.slides import Frame, Item, Room, frames, text_height

# In ems of \small. Frames alone fit both 4:3 and 16:9, under a theme with a head and a foot.
_DECK, _FRAMES = Room(39.0, 21.0), Room(30.0, 19.0)
_SIZES = {1.0: r"\small", 0.9: r"\footnotesize", 0.8: r"\scriptsize"}


def to_beamer(document: d.Document, *, standalone: bool = True) -> str:
    room = _DECK if standalone else _FRAMES
    body = [_frame(frame, room) for frame in frames(document, room)]
    tables = any(isinstance(block, d.Table) for block in document.blocks)
    packages = rf"\usepackage{{amsmath,amssymb{',booktabs' * tables}}}"
    if not standalone:
        return "\n\n".join([f"% Needs {packages}", *body]) + "\n"
    preamble = [
        r"\documentclass[aspectratio=169]{beamer}",
        packages,
        r"\usefonttheme[onlymath]{serif}",
        r"\setbeamertemplate{navigation symbols}{}",
    ]
    opening = [r"\begin{document}"]
    if document.title:
        title = rf"\usebeamerfont{{title}}\usebeamercolor[fg]{{title}}{escape(document.title)}"
        opening.append(rf"\begin{{frame}}\centering{title}\par\end{{frame}}")
    return "\n\n".join(["\n".join(preamble + opening), *body, r"\end{document}"]) + "\n"


def _frame(frame: Frame, room: Room) -> str:
    size = _SIZES[frame.size]
    rows = [rf"\begin{{frame}}{{{escape(frame.title)}}}", size + r"\setlength{\parskip}{0.5em}"]
    slide = 1
    for number, item in enumerate(frame.items):
        match item.block:
            case d.Equations():
                tex, slide = _display(item, item.block, slide)
            case d.Paragraph(parts):
                slide += bool(item.stepwise and number)
                tex = "\n" + _from(slide, inline_latex(parts))
            case d.Figure(caption=caption):
                left = room.height - text_height(caption, Room(0.9 * room.width, 0)) - 2.5
                tex = figure_latex(item.block, f"{left:.1f}em")
            case _:
                tex = _from(slide, item.block)
        rows.append(tex)
    return "\n".join([*rows, r"\end{frame}"])


def _from(slide: int, tex: str, before: str = "") -> str:
    return rf"\uncover<{slide}->{{{before}{tex}}}" if slide > 1 and tex else tex


def _display(item: Item, block: d.Equations, slide: int) -> tuple[str, int]:
    """With the number of the slide on which its last line appears."""
    rows: list[str] = []
    for line in block.lines:
        slide += bool(item.stepwise and rows and not is_continued(line))
        rows.append(tex_row(line, partial(_from, slide, before="{}")))
    tex = "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"
    if item.scale < 1:
        tex = rf"\scalebox{{{item.scale:.3f}}}{{$\displaystyle{tex}$}}"
    return (rf"\[\boxed{{\quad{tex}\quad}}\]" if block.boxed else rf"\[{tex}\]"), slide
