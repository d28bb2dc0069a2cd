"""A document as LaTeX."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from svmsym.errors import DataError
from svmsym.render import document as d
from svmsym.render.layout import inline_tex, tex_rows, unaligned
from svmsym.render.maths import Math
from svmsym.render.tex_text import escape
from svmsym.render.tex_width import tex_width

# In ems. A fragment fits the article class's own text width, at any of its three sizes.
_PAGE, _FRAGMENT = 40.0, 32.0
_WIDE, _RAGGED = 8.0, r"\hfil\penalty100\hfilneg "
_UNBROKEN = 6  # a display of this many rows stays on one page
_TALLEST_TABLE = 26  # lines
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
        body += [*([] if isinstance(block, d.Equations) else [""]), _block(block, width)]
    body += [r"\par\endgroup"]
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


def _inline(parts: d.Text) -> str:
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


def _block(block: d.Block, width: float) -> str:
    match block:
        case d.Heading(text):
            return rf"\subsection*{{\raggedright\boldmath {escape(text)}}}"
        case d.Paragraph(parts):
            return _inline(parts)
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
            return _table(block, width)
    return _figure(block)


def _table(table: d.Table, width: float) -> str:
    """Where the table is too wide, its widest columns wrap."""

    def measure(cell: d.Text) -> float:
        formulas = [part for part in cell if isinstance(part, Math)]
        letters = len(d.plain(cell)) - len(d.plain(tuple(formulas)))
        return 0.56 * letters + sum(tex_width(formula.tex) for formula in formulas)

    natural = [max(map(measure, column)) for column in zip(table.header, *table.rows, strict=True)]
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
            r"\raggedright " * (column != "l") + _inline(cell)
            for column, cell in zip(columns, cells, strict=True)
        )
        return " & ".join(shown) + r" \tabularnewline"

    opening = [r"\begin{center}\renewcommand{\arraystretch}{1.25}"]
    opening += [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", row(table.header)]
    closing = [r"\bottomrule", r"\end{tabular}\end{center}"]
    # A tabular never breaks across pages, so a long one is set in parts.
    pieces: list[list[str]] = [[]]
    height = 0.0
    for cells in table.rows:
        lines = max(
            1 + 1.2 * measure(cell) // size for cell, size in zip(cells, sizes, strict=True)
        )
        if pieces[-1] and height + lines > _TALLEST_TABLE:
            pieces.append([])
            height = 0
        pieces[-1].append(row(cells))
        height += lines
    return "\n".join(line for part in pieces for line in (*opening, r"\midrule", *part, *closing))


def _figure(figure: d.Figure) -> str:
    if not re.fullmatch(r"[\w./ -]+", figure.path):
        raise DataError(f"LaTeX cannot include {figure.path!r}: use letters, digits and -_./")
    size = r"width=0.8\linewidth,height=0.4\textheight,keepaspectratio"
    return "\n".join(
        [
            r"\begin{center}\begin{minipage}{0.9\linewidth}\centering",
            rf"\includegraphics[{size}]{{{figure.path}}}\par",
            rf"\small {_inline(figure.caption)}",
            r"\end{minipage}\end{center}",
        ]
    )
