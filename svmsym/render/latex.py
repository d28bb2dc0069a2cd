"""A document as LaTeX."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from svmsym.errors import DataError
from svmsym.ground.tex_text import escape
from svmsym.render import document as d
from svmsym.render.layout import inline_tex, tex_rows, unaligned
from svmsym.render.maths import Math
from svmsym.render.tex_width import tex_width

# In ems. A fragment fits the article class's own text width, at any of its three sizes.
_PAGE, _FRAGMENT = 40.0, 32.0
_WIDE, _RAGGED = 8.0, r"\hfil\penalty100\hfilneg "
_UNBROKEN = 6  # a display of this many rows stays on one page
_TALLEST_TABLE = 27  # lines
_PACKAGES = {d.Table: ("booktabs",), d.Figure: ("graphicx",)}


def to_latex(document: d.Document, *, standalone: bool = True) -> str:
    width = _PAGE if standalone else _FRAGMENT
    extra = {name for block in document.blocks for name in _PACKAGES.get(type(block), ())}
    packages = rf"\usepackage{{{','.join(['amsmath', 'amssymb', *sorted(extra)])}}}"
    body = [
        r"\begingroup",
        r"\allowdisplaybreaks\setlength{\emergencystretch}{8em}",
    ]
    body += [rf"\section*{{\raggedright\boldmath {escape(document.title)}}}"] * bool(document.title)
    for block in document.blocks:
        # A blank line before a display would put an empty line of text above it.
        body += [*([] if isinstance(block, d.Equations) else [""]), block_latex(block, width)]
    body += [r"\par\endgroup"]
    if not document.title and all(isinstance(block, d.Equations) for block in document.blocks):
        body = body[2:-1]  # displays alone go on with the paragraph that they are put in
    if not standalone:
        return "\n".join([f"% Needs {packages}", *body, ""])
    preamble = [
        r"\documentclass[11pt]{article}",
        r"\usepackage[a4paper,margin=25mm]{geometry}",
        packages,
        r"\setlength{\parindent}{0pt}",
        r"\setlength{\parskip}{0.5em}",
    ]
    return "\n".join([*preamble, r"\begin{document}", *body, r"\end{document}", ""])


def inline_latex(parts: d.Text) -> str:
    def shown(part: d.Inline) -> str:
        if isinstance(part, Math):
            # A line may end short before a wide root or fraction, which cannot break.
            pieces = (
                replace(piece, tex=_RAGGED + piece.tex) if _is_wide(piece.tex) else piece
                for piece in part.pieces
            )
            return f"${inline_tex(Math(tuple(pieces)))}$"
        text = escape(d.plain((part,)))
        return rf"\texttt{{{text}}}" if isinstance(part, d.Code) else text

    return "".join(map(shown, parts))


def _is_wide(tex: str) -> bool:
    return tex.startswith((r"\sqrt", r"\frac")) and tex_width(tex) > _WIDE


def block_latex(block: d.Block, width: float) -> str:
    match block:
        case d.Heading(text):
            return rf"\subsection*{{\raggedright\boldmath {escape(text)}}}"
        case d.Paragraph(parts):
            return inline_latex(parts)
        case d.Equations(lines, boxed=True):
            rows = " \\\\\n".join(tex_rows(lines, width - 3))
            return f"\\[\\boxed{{\\quad\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\\quad}}\\]"
        case d.Equations(lines):
            found = tex_rows(lines, width)
            if len(found) == 1:
                return f"\\[ {unaligned(found[0])} \\]"
            rows = (" \\\\*\n" if len(found) <= _UNBROKEN else " \\\\\n").join(found)
            return f"\\begin{{alignat*}}{{2}}\n{rows}\n\\end{{alignat*}}"
        case d.Table():
            return "\n".join(part for part, _ in table_parts(block, width, _TALLEST_TABLE))
    return figure_latex(block, r"0.4\textheight")


def text_width(parts: d.Text) -> float:
    formulas = [part for part in parts if isinstance(part, Math)]
    letters = len(d.plain(parts)) - len(d.plain(tuple(formulas)))
    return 0.56 * letters + sum(tex_width(formula.tex) for formula in formulas)


def column_widths(table: d.Table) -> list[float]:
    return [max(map(text_width, column)) for column in zip(table.header, *table.rows, strict=True)]


def table_parts(table: d.Table, width: float, tallest: float) -> list[tuple[str, float]]:
    """Each with its height in lines. Where the table is too wide, its widest columns wrap."""
    natural = column_widths(table)
    room = width - 1.2 * len(natural)
    sizes = [math.inf] * len(natural)
    for done, number in enumerate(sorted(range(len(natural)), key=natural.__getitem__)):
        share = room / (len(natural) - done)
        if natural[number] > share:
            sizes[number] = share
        room -= min(share, natural[number])
    columns = ["l" if size == math.inf else f"p{{{max(size, 1):.1f}em}}" for size in sizes]

    def row(cells: tuple[d.Text, ...]) -> str:
        shown = (
            r"\raggedright " * (column != "l") + inline_latex(cell)
            for column, cell in zip(columns, cells, strict=True)
        )
        return " & ".join(shown) + r" \tabularnewline"

    def lines(cells: tuple[d.Text, ...]) -> float:
        return max(1 + 1.2 * text_width(c) // size for c, size in zip(cells, sizes, strict=True))

    opening = [r"\begin{center}\renewcommand{\arraystretch}{1.25}"]
    opening += [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", row(table.header)]
    closing = [r"\bottomrule", r"\end{tabular}\end{center}"]
    # A tabular never breaks across pages, so a long one is set in parts.
    pieces: list[list[str]] = [[]]
    heights = [lines(table.header)]
    for cells in table.rows:
        if pieces[-1] and heights[-1] + lines(cells) > tallest:
            pieces.append([])
            heights.append(lines(table.header))
        pieces[-1].append(row(cells))
        heights[-1] += lines(cells)
    parts = ("\n".join([*opening, r"\midrule", *part, *closing]) for part in pieces)
    return list(zip(parts, heights, strict=True))


def figure_latex(figure: d.Figure, height: str) -> str:
    if not re.fullmatch(r"[\w./ -]+", figure.path):
        raise DataError(f"LaTeX cannot include {figure.path!r}: use letters, digits and -_./")
    size = rf"width=0.8\linewidth,height={height},keepaspectratio"
    picture = rf"\includegraphics[{size}]{{{figure.path}}}"
    if figure.optional:
        absent = escape(f"{figure.path} is missing: save() writes it.")
        picture = rf"\IfFileExists{{{figure.path}}}{{{picture}}}{{\fbox{{\small {absent}}}}}"
    return "\n".join(
        [
            r"\begin{center}\begin{minipage}{0.9\linewidth}\centering",
            rf"{picture}\par",
            rf"\small {inline_latex(figure.caption)}",
            r"\end{minipage}\end{center}",
        ]
    )
