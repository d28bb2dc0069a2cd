"""Expression trees and numbers as formulas. Nothing is reordered: the tree is what was checked."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Decision
from svmsym.problem.unparse import decimal
from svmsym.render import maths as m
from svmsym.render.maths import Math, Piece, raw
from svmsym.render.names import lowered, symbol
from svmsym.render.tex_width import tex_width

_WIDEST_FRACTION = 16.0  # ems; a wider one is written on the line, where it can break
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_VULGAR = {"1/2": "½", "1/4": "¼"}
_BRACKETS = {
    "(": ("(", ")", "(", ")"),
    "<": (r"\langle", r"\rangle", "⟨", "⟩"),
    "|": (r"\lvert", r"\rvert", "|", "|"),
    "||": (r"\lVert", r"\rVert", "‖", "‖"),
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
    return function + bracketed(m.joined(m.COMMA, arguments))


def in_brackets(entries: Iterable[Math]) -> Math:
    return bracketed(m.joined(m.COMMA + raw(r"\;", ""), entries))


def fraction(above: Math, below: Math) -> Math:
    return raw(rf"\frac{{{above.tex}}}{{{below.tex}}}", f"{above.text}/{below.text}")


@dataclass(frozen=True)
class Typesetter:
    """`shown` gives each name's printed name. The coefficients of `vanishing` are marked as 0.

    Inner products in the space `kernel_space` are printed as the function `kernel`.
    """

    scope: Mapping[str, Declaration]
    shown: Callable[[str], str] = str
    function: str = "f"
    vanishing: frozenset[str] = frozenset()
    kernel: str = ""
    kernel_space: str = ""

    def __call__(self, node: t.Node | t.Letter) -> Math:
        match node:
            case t.Letter(name, _):
                return symbol(self.shown(name))
            case t.Ref(name, indices):
                return symbol(self.shown(name), [self(index) for index in indices])
            case t.Number(value):
                return _number(value)
            case t.Add((first, *others)):
                found = self(first)
                for term in others:
                    if isinstance(term, t.Neg):
                        found += m.MINUS + self._operand(term.operand)
                    else:
                        found += m.PLUS + self._operand(term)
                return found
            case t.Neg(operand):
                return raw("-", "−") + self._operand(operand)
            case t.Mul(factors):
                return self._product(factors)
            case t.Div(above, below):
                return self._quotient(above, below)
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                shown = self(base)
                plain = isinstance(base, t.Ref | t.Dot | Decision) or t.is_function(base)
                plain = plain and not re.search(r"\^\{[^{}]*\}$", shown.tex)
                return _raised(shown if plain else bracketed(shown), exponent)
            case t.Sum(letter, body):
                index, size = self(letter), self(t.Ref(letter.size))
                sign = raw(rf"\sum_{{{index.tex}=1}}^{{{size.tex}}}", f"Σ{lowered(index.text)}")
                return sign + raw("", " " * (not isinstance(body, t.Sum))) + self._operand(body)
            case t.Dot(left, right):
                return self._inner_product(left, right)
            case t.SquaredNorm(operand) if self._has_kernel(operand):
                return self._inner_product(operand, operand)
            case t.SquaredNorm(operand):
                return _raised(bracketed(self(operand), "||"), 2)
            case t.Call(atom, (operand,)) if atom.fence:
                return bracketed(self(operand), atom.fence)
            case t.Call(atom, arguments):
                head = raw(atom.tex or rf"\mathrm{{{atom.name}}}", atom.name)
                return applied(head, *map(self, arguments))
            case t.Delta(left, right):
                return symbol("delta", [self(left), self(right)])
            case Decision(indices, data):
                head = symbol(self.function, [self(index) for index in indices])
                return applied(head, *map(self, data)) if data else head
        raise t.unknown(node)

    def ranges(self, letters: Iterable[t.Letter]) -> Math:
        """i = 1, …, n."""
        spans = (
            raw(rf"{self(i).tex} = 1, \dots, {size.tex}", f"{self(i).text} = 1, …, {size.text}")
            for i in letters
            for size in [self(t.Ref(i.size))]
        )
        return m.joined(m.APART, spans)

    def _operand(self, node: t.Node) -> Math:
        return bracketed(self(node)) if _is_signed(node) else self(node)

    def _vanishes(self, node: t.Node) -> bool:
        return isinstance(node, t.Ref) and node.name in self.vanishing

    def _has_kernel(self, vector: t.Node) -> bool:
        return bool(self.kernel) and space_of(vector, self.scope) == self.kernel_space

    def _inner_product(self, left: t.Node, right: t.Node) -> Math:
        if self._has_kernel(left):
            return applied(symbol(self.kernel), self(left), self(right))
        second = self(right).vanishing() if self._vanishes(left) else self(right)
        return bracketed(self(left) + m.COMMA + second, "<")

    def _product(self, factors: tuple[t.Node, ...]) -> Math:
        found, marking = Math(), any(map(self._vanishes, factors))
        for number, factor in enumerate(factors):
            last = number == len(factors) - 1
            part = bracketed(self(factor)) if _is_open(factor) and not last else None
            part = part or self._operand(factor)
            if isinstance(factor, t.Div) and not last and part.text not in _VULGAR.values():
                part = raw("", "(") + part + raw("", ")")
            marked = marking and not self._vanishes(factor) and not _is_number(factor)
            part = part.vanishing() if marked else part
            if found:
                dotted = part.tex[0].isdigit() or (_is_number(factor) and found.tex[-1].isdigit())
                worded = part.tex.startswith(r"\mathrm") or isinstance(factor, Decision)
                worded |= found.pieces[-1].tex.startswith(r"\mathrm")
                worded |= isinstance(factor, t.Dot) and self._has_kernel(factor.left)
                spaced = worded or part.text[0] == "Σ" or "_" in found.pieces[-1].text
                spaced = spaced or (t.is_function(factor) and not factor.atom.fence)
                tex, text = (r"\cdot", "·") if dotted else (r"\," * worded, " " * spaced)
                both = marked and found.pieces[-1].vanishes
                found += Math((Piece(tex, text, 2.5, factor=not dotted, vanishes=both),))
            found += part
        return found

    def _quotient(self, above: t.Node, below: t.Node) -> Math:
        tall = isinstance(above, t.SquaredNorm | t.Sum) or t.exponent_of(above) is not None
        if isinstance(below, t.Number) and tall:
            return self._product((t.Div(t.ONE, below), above))
        top, bottom = self(above), self(below)
        raised = t.exponent_of(below) is not None
        simple = isinstance(below, t.Ref) or raised or bottom.text.isdigit()
        on_the_line = bracketed(top) if _is_open(above) or _is_signed(above) else top
        on_the_line += raw("/", "/", 2.5) + (bottom if simple else bracketed(bottom))
        stacked = fraction(top, bottom).tex
        if tex_width(stacked) > _WIDEST_FRACTION:
            return on_the_line
        return raw(stacked, _VULGAR.get(on_the_line.text, on_the_line.text))


def _is_signed(node: t.Node) -> bool:
    return isinstance(node, t.Add | t.Neg) or (isinstance(node, t.Number) and node.value < 0)


def _is_open(node: t.Node) -> bool:
    """Whether it ends in a sum, which would swallow whatever followed."""
    return isinstance(node, t.Sum) or (isinstance(node, t.Mul) and _is_open(node.factors[-1]))


def _is_number(node: t.Node) -> bool:
    return not t.names_in(node) and isinstance(node, t.Number | t.Div)


def _number(value: Fraction) -> Math:
    if value < 0:
        return raw("-", "−") + _number(-value)
    digits = decimal(value)
    if digits is None or value.denominator in (2, 4):
        stacked = fraction(raw(str(value.numerator)), raw(str(value.denominator)))
        return raw(stacked.tex, _VULGAR.get(stacked.text, f"({stacked.text})"))
    significant = digits.replace(".", "").strip("0")
    if len(digits) - len(significant) < 8:
        return raw(digits)
    whole, _, places = digits.partition(".")
    power = len(whole) - 1 if value >= 1 else len(places.lstrip("0")) - len(places) - 1
    mantissa = f"{significant[0]}.{significant[1:]}".rstrip(".")
    return raw(mantissa) + raw(r"\cdot", "·") + _raised(raw("10"), power)


def rounded(value: float, digits: int = 6) -> Math:
    if not math.isfinite(value):
        sign = raw("-", "−") if value < 0 else Math()
        return m.words("undefined") if math.isnan(value) else sign + raw(r"\infty", "∞")
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")
    text = mantissa.replace("-", "−")
    if not power:
        return raw(mantissa, text)
    return raw(rf"{mantissa} \cdot 10^{{{int(power)}}}", f"{text}·10{superscript(int(power))}")


def superscript(exponent: int) -> str:
    return str(exponent).translate(_RAISED)


def _raised(base: Math, exponent: int) -> Math:
    *rest, last = base.pieces
    tex, text = f"{last.tex}^{{{exponent}}}", last.text + superscript(exponent)
    return Math((*rest, replace(last, tex=tex, text=text)))
