"""Text and tables for a notebook's two typeset forms, Markdown and LaTeX.

nbconvert's LaTeX export takes the LaTeX form. So do some editors, which set only what stands
between dollar signs. That form therefore holds nothing but plain text and formulas.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from svmsym.ground.tex_text import escape

_MOST_ROWS = 30  # an array never breaks across pages


def markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]#|~]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Each dollar sign in an element of its own, so that no two of them enclose a formula.
    return text.replace("$", r"<span>\$</span>")


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def latex_text(text: str) -> str:
    return re.sub(r"\\ensuremath\{([^{}]*)\}", r"$\1$", escape(text))


def latex_heading(text: str) -> str:
    """A formula a word, so that a long heading can break."""
    return " ".join(rf"$\textbf{{{latex_text(word)}}}$" for word in text.split())


def latex_table(rows: Sequence[Sequence[str]]) -> str:
    """The cells are formulas, and the first row is the header."""
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    opening = rf"\begin{{array}}{{{'l' * len(rows[0])}}}"
    parts = (body[n : n + _MOST_ROWS] for n in range(0, len(body) or 1, _MOST_ROWS))
    return "\n".join(
        line
        for part in parts
        for line in ("$$", opening, header + r" \hline", *part, r"\end{array}", "$$")
    )
