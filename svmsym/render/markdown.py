"""A document as Markdown, with maths that both GitHub and Jupyter set.

GitHub reads a formula as Markdown first. So none holds a backslash before punctuation, an angle
bracket, an asterisk, a bar, or an underscore that could open emphasis.
"""

from __future__ import annotations

import re
from urllib.parse import quote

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


def to_markdown(document: d.Document) -> str:
    title = [f"# {escape(document.title)}"] * bool(document.title)
    return "\n\n".join([*title, *map(block_markdown, document.blocks)]) + "\n"


def escape(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]#|~]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Each dollar sign in an element of its own, so that no two of them enclose a formula.
    return text.replace("$", r"<span>\$</span>")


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
                return f"[{escape(text)}]({quote(target)})"
            case d.Code(text):
                return escape(text) if re.search(r"[`|\n]", text) else f"`{text}`"
        return escape(part)

    return "".join(map(shown, parts))


def block_markdown(block: d.Block) -> str:
    match block:
        case d.Heading(text):
            return f"## {escape(text)}"
        case d.Paragraph(parts):
            return re.sub(r"^(\d*)([-+.)=])(?=[-= ]|$)", r"\1\\\2", _inline(parts).strip())
        case d.Equations(lines, boxed):
            body = aligned(lines)
            return f"$$\n\\boxed{{{body}}}\n$$" if boxed else f"$$\n{body}\n$$"
        case d.Table(header, rows):
            cells = [map(_inline, header), ["---"] * len(header), *(map(_inline, r) for r in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    return f"![{escape(d.plain(block.caption))}]({quote(block.path)})\n\n{_inline(block.caption)}"
