"""A document as the output of a notebook's cell."""

from __future__ import annotations

from svmsym.ground.notebook import latex_heading, latex_table, latex_text
from svmsym.render import document as d
from svmsym.render.latex import block_latex, column_widths
from svmsym.render.layout import inline_tex, tex_rows
from svmsym.render.markdown import to_markdown
from svmsym.render.maths import Math

_WIDTH = 40.0  # ems, within nbconvert's page


class Displayed:
    """A notebook typesets what `_document` gives, and exports all of it but its figures."""

    def _document(self) -> d.Document:
        raise NotImplementedError

    def _repr_markdown_(self) -> str:
        return to_markdown(self._document(), embed=True)

    def _repr_latex_(self) -> str:
        document = self._document()
        return "\n".join(map(_block, (d.Heading(document.title), *document.blocks))).strip()


def _block(block: d.Block) -> str:
    match block:
        case d.Heading(text):
            return "\n" + latex_heading(text)
        case d.Paragraph(parts):
            return "\n" + "".join(
                f"${inline_tex(part)}$" if isinstance(part, Math) else latex_text(d.plain((part,)))
                for part in parts
            )
        case d.Equations(lines, boxed):
            rows = " \\\\\n".join(tex_rows(lines, _WIDTH))
            body = f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
            return f"$$\\boxed{{{body}}}$$" if boxed else f"$${body}$$"
        case d.Table() if sum(width + 1 for width in column_widths(block)) > _WIDTH:
            return "\n" + block_latex(block, _WIDTH)  # only a real table can wrap
        case d.Table(header, rows):
            return latex_table([list(map(_cell, row)) for row in (header, *rows)])
    return ""


def _cell(parts: d.Text) -> str:
    return " ".join(
        inline_tex(part) if isinstance(part, Math) else rf"\text{{{latex_text(d.plain((part,)))}}}"
        for part in parts
    )
