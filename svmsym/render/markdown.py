"""A document as Markdown, with maths that both GitHub and Jupyter set.

GitHub reads a formula as Markdown first. So none holds a backslash before punctuation, an angle
bracket, an asterisk, a bar, or an underscore that could open emphasis.
"""

from __future__ import annotations

import re
from base64 import b64encode
from urllib.parse import quote

from svmsym.ground.notebook import markdown_table, markdown_text
from svmsym.render import document as d
from svmsym.render.layout import inline_tex, tex_rows, unaligned
from svmsym.render.maths import Math

_WIDTH = 42.0  # ems
_SPELT_OUT = {
    "\\\\": r"\cr ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\|": r"\Vert ",
    r"\,": r"\thinspace ",
    r"\;": r"\enspace ",
    r"\!": "",
    r"\operatorname": r"\mathrm",
    "<": r"\lt ",
    ">": r"\gt ",
    "*": r"\ast ",
    "|": r"\vert ",
}
_UNSAFE = re.compile("|".join(map(re.escape, _SPELT_OUT)))


def to_markdown(document: d.Document, *, embed: bool = False) -> str:
    """With `embed`, the figures are inside the text and not beside it."""
    title = [f"# {markdown_text(document.title)}"] * bool(document.title)
    return (
        "\n\n".join([*title, *(block_markdown(block, embed) for block in document.blocks)]) + "\n"
    )


def aligned(lines: tuple[d.Line, ...]) -> str:
    found = list(map(_safe, tex_rows(lines, _WIDTH)))
    if len(found) == 1 and not found[0].lstrip("& ").startswith(("-", "+", "=")):  # no list item
        return unaligned(found[0])
    rows = " \\cr\n".join(row if row[0] not in "-+=" else "{}" + row for row in found)
    return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"


def _safe(tex: str) -> str:
    spelt = _UNSAFE.sub(lambda found: _SPELT_OUT[found[0]], tex)
    return re.sub(r" +", " ", re.sub(r"(?<![A-Za-z0-9])_", " _ ", spelt)).strip()


def _inline(parts: d.Text) -> str:
    def shown(part: d.Inline) -> str:
        match part:
            case Math():
                return f"${_safe(inline_tex(part))}$"
            case d.Link(text, target):
                return f"[{markdown_text(text)}]({quote(target)})"
            case d.Code(text):
                return markdown_text(text) if re.search(r"[`|\n]", text) else f"`{text}`"
        return markdown_text(part)

    return "".join(map(shown, parts))


def block_markdown(block: d.Block, embed: bool = False) -> str:
    match block:
        case d.Heading(text):
            return f"## {markdown_text(text)}"
        case d.Paragraph(parts):
            return re.sub(r"^(\d*)([-+.)=])(?=[-= ]|$)", r"\1\\\2", _inline(parts).strip())
        case d.Equations(lines, boxed):
            body = aligned(lines)
            return f"$$\n\\boxed{{{body}}}\n$$" if boxed else f"$$\n{body}\n$$"
        case d.Table(header, rows):
            return markdown_table([list(map(_inline, row)) for row in (header, *rows)])
    source = (
        f"data:image/png;base64,{b64encode(block.png).decode()}" if embed else quote(block.path)
    )
    return f"![{markdown_text(d.plain(block.caption))}]({source})\n\n{_inline(block.caption)}"
