"""Formulas in LaTeX and in Unicode at once, as pieces between which a line may break.

Brackets have fixed sizes, never \\left and \\right, so that a line may break inside them too.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import sympy

_NEEDLESS_SPACE = re.compile(r"(?<=[({]) |(?<!\\) (?=[),])|(?<=[\w}]) (?=\()|(?<=^-) ")
_LEAST_FILL = 0.3  # of a line, before a break is worth its lower cost, unless the rest then fits


@dataclass(frozen=True)
class Piece:
    """`cost` is that of a break before the piece. After a break, a `factor` gets a times sign."""

    tex: str
    text: str
    cost: float = math.inf
    factor: bool = False
    vanishes: bool = False


@dataclass(frozen=True)
class Math:
    """A formula. Join formulas with `+`."""

    pieces: tuple[Piece, ...] = ()

    def __add__(self, other: Math) -> Math:
        return Math(self.pieces + other.pieces)

    def __bool__(self) -> bool:
        return bool(self.pieces)

    @property
    def tex(self) -> str:
        parts, marking = [], False
        for piece in self.pieces:
            if piece.vanishes != marking:
                parts.append(r"\underbrace{" if piece.vanishes else "}_{=0}")
                marking = piece.vanishes
            parts.append(piece.tex)
        return _NEEDLESS_SPACE.sub("", " ".join(filter(None, [*parts, "}_{=0}" * marking])))

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def nested(self, depth: float = 1) -> Math:
        """The same formula, with every break inside it dearer."""
        return Math(tuple(replace(piece, cost=piece.cost + depth) for piece in self.pieces))

    def vanishing(self) -> Math:
        """The same formula, marked as being 0."""
        first, *rest = self.pieces
        pieces = (first, *Math(tuple(rest)).nested(5).pieces)
        return Math(tuple(replace(piece, vanishes=True) for piece in pieces))

    def lines(self, width: float, measure: Callable[[Math], float], indent: float) -> list[Math]:
        """Broken at the cheapest places that fit. Lines after the first are `indent` narrower."""
        lines: list[Math] = []
        rest = self.pieces
        while measure(Math(rest)) > (room := width - indent * bool(lines)):
            breaks: list[tuple[bool, float, int]] = []
            for at in (n for n, piece in enumerate(rest) if n and piece.cost < math.inf):
                used = measure(Math(rest[:at]))
                if used > room and breaks:
                    break
                short = used < _LEAST_FILL * room and measure(Math(rest[at:])) > width - indent
                breaks.append((short, rest[at].cost, -at))
            if not breaks:
                break
            at = -min(breaks)[2]
            lines.append(Math(rest[:at]))
            times = (Piece(r"\times", "× "),) if rest[at].factor else ()
            rest = (*times, replace(rest[at], cost=math.inf), *rest[at + 1 :])
        return [*lines, Math(rest)]


def raw(tex: str, text: str | None = None, cost: float = math.inf) -> Math:
    """One unbreakable piece, from trusted LaTeX and its Unicode reading."""
    return Math((Piece(tex, tex if text is None else text, cost),))


def words(phrase: str) -> Math:
    """Trusted words within a formula."""
    return raw(rf"\text{{{phrase}}}", phrase)


def joined(separator: Math, parts: Iterable[Math]) -> Math:
    found = Math()
    for part in parts:
        found = found + separator + part if found else part
    return found


def _as_sympy_prints(part: Any) -> Math:
    text = sympy.sstr(part).replace("**", "^").replace("*", "·").replace("sqrt", "√")
    return raw(sympy.latex(part), text.replace("-", "−"))


def from_sympy(expression: Any, whole: Callable[[Any], Math] = _as_sympy_prints) -> Math:
    """A SymPy expression, which may break between the terms of a sum. `whole` prints a term."""
    if not isinstance(expression, sympy.Add):
        return whole(expression)
    first, *others = expression.as_ordered_terms()
    found = whole(first)
    for term in others:
        negative = term.could_extract_minus_sign()
        found += (MINUS if negative else PLUS) + whole(-term if negative else term)
    return found


PLUS, MINUS = raw("+", " + ", 1), raw("-", " − ", 1)
COMMA = raw(",", ", ") + raw("", "", 0.5)
APART = raw(",", ",  ") + raw(r"\quad", "", -1)
IMPLIES = raw(r"\quad\Longrightarrow\quad", "  ⇒  ", -2)
RELATIONS = {
    "==": raw("=", " = ", 0),
    "!=": raw(r"\ne", " ≠ ", 0),
    ">=": raw(r"\ge", " ≥ ", 0),
    "<=": raw(r"\le", " ≤ ", 0),
    ">": raw(">", " > ", 0),
    "<": raw("<", " < ", 0),
    "in": raw(r"\in", " ∈ ", 0),
}
EQUALS = RELATIONS["=="]
