"""Brackets that grow with what they hold, and the superscripts that call for them."""

from __future__ import annotations

import re
from dataclasses import replace

from svmsym.render import maths as m
from svmsym.render.maths import Math, raw

_RAISED = re.compile(r"\^\{([^{}]|\{([^{}]|\{[^{}]*\})*\})*\}$")
_BRACKETS = {
    "(": ("(", ")", "(", ")"),
    "<": (r"\langle", r"\rangle", "⟨", "⟩"),
    "|": (r"\lvert", r"\rvert", "|", "|"),
    "||": (r"\lVert", r"\rVert", "‖", "‖"),
    "||2": (r"\lVert", r"\rVert_{2}", "‖", "‖₂"),
    "||1": (r"\lVert", r"\rVert_{1}", "‖", "‖₁"),
    "||inf": (r"\lVert", r"\rVert_{\infty}", "‖", "‖∞"),
    "[": (r"\lbrack", r"\rbrack", "[", "]"),
}


def bracketed(inner: Math, kind: str = "(") -> Math:
    tex = inner.tex
    size = (
        r"\bigg"
        if r"\sum" in tex
        else r"\Big"
        if r"\frac" in tex or r"\big" in tex or r"\Big" in tex
        else r"\big"
        if kind == "(" and "(" in tex
        else ""
    )
    left, right, opening, closing = _BRACKETS[kind]
    if size:
        left, right = f"{size}l{left}", f"{size}r{right}"
    return raw(left, opening) + inner.nested(2) + raw(right, closing)


def applied(function: Math, *arguments: Math) -> Math:
    """A break before the function is cheaper than one between its arguments."""
    return function + bracketed(m.joined(m.COMMA.nested(0.1), arguments))


def raised(base: Math, tex: str, text: str) -> Math:
    """A base that has a superscript already gets brackets."""
    *rest, last = (bracketed(base) if _RAISED.search(base.tex) else base).pieces
    return Math((*rest, replace(last, tex=f"{last.tex}^{{{tex}}}", text=last.text + text)))
