"""Expression trees and numbers as formulas. Nothing is reordered: the tree is what was checked."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from svmsym.atoms import ATOMS, SQRT
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Decision
from svmsym.problem.unparse import decimal
from svmsym.render import maths as m
from svmsym.render.brackets import applied, bracketed, raised
from svmsym.render.guards import placed, span, without_deltas
from svmsym.render.look import Look
from svmsym.render.maths import Math, Piece, raw
from svmsym.render.names import lowered, symbol
from svmsym.render.spelling import is_call, is_open, is_signed, seems_summed, spelt_out, unsigned
from svmsym.render.tex_width import tex_width
from svmsym.render.vectors import in_vectors

_WIDEST_FRACTION = 16.0  # ems; a wider one is written on the line, where it can break
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_TIMES = Math((Piece(r"\,", "", 2.5, factor=True),))
_TIGHT_COMMA = raw(r",\,", ",")
_NAMED = tuple(atom.tex for atom in ATOMS.values() if atom.tex)
_VULGAR = {"1/2": "½", "1/4": "¼"}


def in_brackets(entries: Iterable[Math]) -> Math:
    return bracketed(m.joined(m.COMMA + raw(r"\;", ""), entries))


def fraction(above: Math, below: Math) -> Math:
    """Its sums are set small, and so are their brackets."""
    top, bottom = (part.tex.replace(r"\bigg", r"\big") for part in (above, below))
    return raw(rf"\frac{{{top}}}{{{bottom}}}", f"{above.text}/{below.text}")


@dataclass(frozen=True)
class Typesetter:
    """`shown` gives each name's printed name. The coefficients of `vanishing` are marked as 0.

    Inner products in the space `kernel_space` are printed as the function `kernel`, which with
    `kernel_each` takes the points' last index. Without `deltas`, sums take them as conditions.
    Each point of `mapped_space` is printed as its image under `feature_map`.
    `sample_set` is the size of the set that numbers the samples.
    """

    scope: Mapping[str, Declaration]
    shown: Callable[[str], str] = str
    function: str = "f"
    vanishing: frozenset[str] = frozenset()
    kernel: str = ""
    kernel_space: str = ""
    kernel_each: bool = False
    mapped_space: str = ""
    feature_map: str = ""
    deltas: bool = True
    look: Look = field(default_factory=Look)
    sample_set: str | None = None

    def __call__(self, node: t.Node | t.Letter, given: t.Where = ()) -> Math:
        """The formula need be right only where `given` holds."""
        if isinstance(node, t.Letter):
            return self.shaped(node)
        node = node if self.deltas else without_deltas(node)
        return self.shaped(spelt_out(in_vectors(placed(node, self.scope, given), self.scope)))

    def shaped(self, node: t.Node | t.Letter) -> Math:
        """Just as the tree stands."""
        match node:
            case t.Letter(name, _):
                return symbol(self.shown(name))
            case t.Ref(name, indices) if self.is_mapped(name):
                own = indices[-1:] * self.kernel_each
                head = symbol(self.feature_map, [*map(self._index, own)], mark=self.look.vectors)
                return applied(head, self._entry(name, indices[: len(indices) - len(own)])).nested(
                    3
                )
            case t.Ref(name, indices):
                return self._entry(name, indices)
            case t.Number(value):
                return _number(value)
            case t.Offset(base, by):
                return self.shaped(base) + (m.PLUS if by > 0 else m.MINUS) + raw(str(abs(by)))
            case t.Fixed(size, by) if not size or size.isdigit():
                return _number(Fraction(int(size or 0) + by))
            case t.Fixed(size, by):
                return self.shaped(t.offset(t.Ref(size), by))
            case t.Comparison(left, relation, right):
                return self.shaped(left) + m.RELATIONS[relation] + self.shaped(right)
            case t.When(where, body):
                shown = bracketed(m.joined(m.COMMA, map(self.shaped, where)).nested(3), "[")
                return shown if body == t.ONE else shown + _TIMES + self._operand(body)
            case t.Add(terms):
                return self._terms(terms)
            case t.Neg(operand):
                return raw("-", "−") + self._operand(operand)
            case t.Mul(factors):
                return self._product(factors)
            case t.Div(above, below):
                return self._quotient(above, below)
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                shown = self.shaped(base)
                plain = isinstance(base, t.Ref | t.Dot | t.Norm | Decision) or t.is_function(base)
                plain = plain and not (is_open(base) or is_call(base, SQRT) or self._is_bare(base))
                return _raised(shown if plain else bracketed(shown), exponent)
            case t.Sum(letter, guarded):
                where, body = t.guarded(guarded)
                sign = self._sum_sign(letter, where)
                tight = isinstance(body, t.Sum) and not sign.text.endswith("}")
                return sign + raw("", " " * (not tight)) + self._operand(body)
            case t.Reduction(atom, letters, body, where):
                over = self._below(letters, where)
                sign = raw(f"{_name(atom).tex}_{{{over.tex}}}", atom.name + lowered(over.text))
                return sign + raw(r"\,", " ") + self._operand(body)
            case t.Dot(left, right):
                return self._inner_product(left, right)
            case t.Call(atom, (t.SquaredNorm(vector),)) if atom is SQRT and not self._is_point(
                vector
            ):
                return self.look.norm(self.shaped(vector))
            case t.SquaredNorm(operand) if self._is_point(operand):
                return self._inner_product(operand, operand)
            case t.SquaredNorm(operand):
                return _raised(self.look.norm(self.shaped(operand)), 2)
            case t.Norm(operand):
                return self.look.norm(self.shaped(operand))
            case t.Call(atom, (operand,)) if atom is SQRT:
                return self._root(operand)
            case t.Call(atom, (operand,)) if atom.fence:
                return bracketed(self.shaped(operand), atom.fence)
            case t.Call(atom, (operand,)) if is_open(node):
                return _name(atom) + raw("", " ") + self.shaped(operand)
            case t.Call(atom, arguments):
                return applied(_name(atom), *map(self.shaped, arguments))
            case t.Delta(left, right):
                return symbol("delta", [self._index(left), self._index(right)])
            case Decision(indices, data):
                head = symbol(self.function, [self._index(index) for index in indices])
                return applied(head, *map(self._unmapped, data)) if data else head
        raise t.unknown(node)

    def ranges(self, letters: Iterable[t.Letter], where: t.Where = ()) -> Math:
        """The values at which a relation holds. Only whole sets are written as ∀i."""
        if self.look.ranges != "forall" or where:
            return self.listed(letters, where)
        named = m.joined(m.COMMA, map(self.shaped, letters))
        return named and raw(r"\forall", "∀") + named

    def listed(self, letters: Iterable[t.Letter], where: t.Where = ()) -> Math:
        """i = 1, …, n, and then any conditions that are no limits."""
        spans: list[Math] = []
        for letter in reversed(tuple(letters)):
            own = tuple(stated for stated in where if letter in t.free_letters(stated))
            found = span(letter, own)
            i, first, last = map(self.shaped, (letter, found.first, found.last))
            tex = rf"{i.tex} = {first.tex}, \dots, {last.tex}"
            shown = raw(tex, f"{i.text} = {first.text}, …, {last.text}")
            spans[:0] = [shown, *(self.shaped(stated).nested(3) for stated in found.others)]
            where = tuple(stated for stated in where if stated not in own)
        return m.joined(m.APART, [*spans, *map(self.shaped, where)])

    def entry(self, name: str, places: Sequence[Math] = ()) -> Math:
        """The name with these indices, as x₁ or x⁽¹⁾. A vector's coordinate has no mark."""
        own = self.scope.get(name)
        whole = own and (own.is_vector or (own.opened and len(places) < len(own.letters)))
        mark = self.look.vectors if whole else "plain"
        if own and places and self.look.samples == "superscript" and self._is_sampled(own):
            return symbol(self.shown(name), places[1:], mark=mark, sample=places[0])
        return symbol(self.shown(name), places, mark=mark)

    def _is_sampled(self, own: Declaration) -> bool:
        """Whether it is data with an entry for each sample, and no matrix between samples."""
        over = [n for n, letter in enumerate(own.letters) if letter.size == self.sample_set]
        return own.role == "data" and not own.gram and over == [0]

    def _entry(self, name: str, indices: tuple[t.Index, ...]) -> Math:
        """W[1] is W(1) beside a name W_1."""
        places = [self._index(index) for index in indices]
        entry = self.entry(name, places)
        if any(isinstance(index, t.Fixed) for index in indices):
            others = (own for own in self.scope if own.startswith(f"{name}_"))
            if any(symbol(self.shown(own)) == entry for own in others):
                return applied(symbol(self.shown(name)), *places)
        return entry

    def _index(self, index: t.Index | t.Comparison) -> Math:
        """As a subscript, with no spaces."""
        shown = self.shaped(index)
        return raw(shown.tex, shown.text.replace(" ", ""))

    def _sum_sign(self, letter: t.Letter, where: t.Where) -> Math:
        own, whole = span(letter, where), span(letter, ())
        if own[:2] == whole[:2] and own.others:
            below = self._below((letter,), own.others)
            return raw(rf"\sum_{{{below.tex}}}", f"Σ_{{{below.text}}}")
        i, first, last = map(self._index, (letter, own.first, own.last))
        start = raw(f"{i.tex}={first.tex}", f"{i.text}={first.text}")
        below = m.joined(_TIGHT_COMMA, [start, *map(self._index, own.others)])
        text = lowered(i.text) if own == whole else f"_{{{below.text}}}^{{{last.text}}}"
        return raw(rf"\sum_{{{below.tex}}}^{{{last.tex}}}", f"Σ{text}")

    def _below(self, letters: tuple[t.Letter, ...], where: t.Where) -> Math:
        """The letters with their conditions: k ≠ y_i, or else i: y_i = 1."""
        named = m.joined(raw(","), map(self.shaped, letters))
        stated = m.joined(_TIGHT_COMMA, map(self._index, where))
        if not where:
            return named
        return stated if letters == (where[0].left,) else named + raw(r":\,", ":") + stated

    def _root(self, operand: t.Node) -> Math:
        """A radical cannot break, so a long one is written as a power."""
        shown = self.shaped(operand)
        if tex_width(shown.tex) > _WIDEST_FRACTION:
            return raw("", "√") + bracketed(shown) + raw("^{1/2}", "")
        plain = isinstance(operand, t.Ref) or shown.text.isdigit()
        return raw(rf"\sqrt{{{shown.tex}}}", f"√{shown.text}" if plain else f"√({shown.text})")

    def _terms(self, terms: tuple[t.Node, ...]) -> Math:
        found = Math()
        for term, following in zip(terms, (*terms[1:], None), strict=True):
            negative, size = isinstance(term, t.Neg), unsigned(term)
            if following and seems_summed(following, size, self.scope):
                shown = bracketed(self.shaped(size))
            else:
                shown = self._operand(size) if found or negative else self.shaped(size)
            sign = (m.MINUS if negative else m.PLUS) if found else raw("-", "−")
            found += sign + shown if found or negative else shown
        return found

    def is_mapped(self, name: str) -> bool:
        own = self.scope.get(name) if self.mapped_space else None
        return bool(own and own.is_vector_of(self.mapped_space) and own.role in ("data", "input"))

    def _unmapped(self, node: t.Node) -> Math:
        """As the argument of a kernel or of the decision function."""
        return replace(self, mapped_space="").shaped(node)

    def _operand(self, node: t.Node) -> Math:
        return bracketed(self.shaped(node)) if is_signed(node) else self.shaped(node)

    def _vanishes(self, node: t.Node) -> bool:
        return isinstance(node, t.Ref) and node.name in self.vanishing

    def _is_point(self, vector: t.Node) -> bool:
        """Whether the kernel applies to it."""
        if not self.kernel or space_of(vector, self.scope) != self.kernel_space:
            return False
        return all(self.scope[name].role != "variable" for name in t.names_in(vector))

    def _inner_product(self, left: t.Node, right: t.Node) -> Math:
        if self._is_point(left) and self._is_point(right):
            own = t.indices_of(left)[-1:] if self.kernel_each else ()
            if own and own == t.indices_of(right)[-1:]:
                left, right = (replace(p, indices=t.indices_of(p)[:-1]) for p in (left, right))  # type: ignore[call-arg]
            head = symbol(self.kernel, [self._index(index) for index in own])
            return applied(head, self._unmapped(left), self._unmapped(right)).nested(3)
        first, second = map(self._vector, (left, right))
        return self.look.product(first, second.vanishing() if self._vanishes(left) else second)

    def _vector(self, node: t.Node) -> Math:
        """As one side of an inner product."""
        single = self.look.inner == "angle" or isinstance(node, t.Ref)
        return self.shaped(node) if single else bracketed(self.shaped(node))

    def _is_bare(self, node: t.Node) -> bool:
        """Whether it is an inner product with no brackets of its own."""
        if self.look.inner == "angle" or not isinstance(node, t.Dot):
            return False
        return not (self._is_point(node.left) and self._is_point(node.right))

    def _product(self, factors: tuple[t.Node, ...]) -> Math:
        found, marking = Math(), any(map(self._vanishes, factors))
        for number, factor in enumerate(factors):
            before, last = factors[number - 1], number == len(factors) - 1
            alone = self.look.inner == "transpose" and sum(map(self._is_bare, factors)) == 1
            loose = (is_open(factor) and not last) or (
                self._is_bare(factor) and not (alone and last)
            )
            part = bracketed(self.shaped(factor)) if loose else self._operand(factor)
            if isinstance(factor, t.Div) and not last and part.text not in _VULGAR.values():
                part = raw("", "(") + part + raw("", ")")
            marked = marking and not self._vanishes(factor) and not _is_number(factor)
            part = part.vanishing() if marked else part
            if found:
                dotted = part.tex[0].isdigit() or (_is_number(factor) and found.tex[-1].isdigit())
                worded = part.tex.startswith(r"\mathrm") or isinstance(factor, Decision)
                worded |= found.pieces[-1].tex.startswith(r"\mathrm")
                worded |= isinstance(factor, t.Dot) and self._is_point(factor.left)
                worded |= self._is_bare(factor) and not loose
                spaced = (
                    worded or part.text.startswith(("Σ", "Sigma")) or "_" in found.pieces[-1].text
                )
                spaced = spaced or part.tex.startswith(_NAMED)
                spaced = spaced or is_call(before, SQRT)
                tex, text = (r"\cdot", "·") if dotted else (r"\," * worded, " " * spaced)
                both = marked and found.pieces[-1].vanishes
                cost = 5 if number == 1 and isinstance(before, t.Div | t.Number) else 2.5
                found += Math((Piece(tex, text, cost, factor=not dotted, vanishes=both),))
            found += part
        return found

    def _quotient(self, above: t.Node, below: t.Node) -> Math:
        tall = isinstance(above, t.SquaredNorm | t.Sum) or t.exponent_of(above) is not None
        if isinstance(below, t.Number) and tall:
            return self._product((t.Div(t.ONE, below), above))
        top, bottom = self.shaped(above), self.shaped(below)
        raised = t.exponent_of(below) is not None
        simple = isinstance(below, t.Ref | t.Norm) or raised or bottom.text.isdigit()
        simple = simple or is_call(below, SQRT)
        on_the_line = bracketed(top) if is_open(above) or is_signed(above) else top
        on_the_line += raw("/", "/", 2.5) + (bottom if simple else bracketed(bottom))
        stacked = fraction(top, bottom).tex
        if tex_width(stacked) > _WIDEST_FRACTION:
            return on_the_line
        return raw(stacked, _VULGAR.get(on_the_line.text, on_the_line.text))


def _name(atom: t.Atom) -> Math:
    return raw(atom.tex or rf"\mathrm{{{atom.name}}}", atom.name)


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
    return raised(base, str(exponent), superscript(exponent))
