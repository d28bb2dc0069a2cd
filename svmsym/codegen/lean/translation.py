"""A derivation's trees as scalar terms, under names that Lean accepts."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from svmsym.codegen.lean.context import UnprovedError
from svmsym.codegen.lean.terms import (
    ONE,
    ORIGIN,
    ZERO,
    Term,
    bind,
    call,
    moved,
    number,
    product,
    relation,
    summed,
)
from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Constraint, space_of
from svmsym.problem.records import Condition, Record

SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_GREEK = {  # λ, Π and Σ are Lean's own
    (str.lower if own.islower() else str.title)(unicodedata.name(own).split()[-1]): own
    for own in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΦΨΩ"
}
_TAKEN = re.compile(
    "Int|Nat|Proof|rfl|this|sum|indicator|max|min|abs|sqrt|exp|log|each|provided|greatest|least|"
    "primal|dual|Assumptions|PrimalFeasible|DualFeasible|KKT|WeakDuality|NoGap|SquareRoot|"
    "Exponential|weak_duality|no_gap"
)
Places = Mapping[t.Letter, Term]


def lean_name(name: str) -> str:
    """A word is quoted, since it may be one of Lean's keywords."""
    stem, rest = re.match(r"([A-Za-z]*\d*)(.*)", name).groups()  # type: ignore[union-attr]
    if _TAKEN.fullmatch(name):
        return f"{name}'"
    if stem in _GREEK or re.fullmatch(r"[A-Za-z]\d*", stem) or stem == "lambda":
        return _GREEK.get(stem, stem) + rest
    return f"«{name}»"


class Claim(NamedTuple):
    """`left sign right` at each value of the letters where the conditions hold.

    With the sign "→" it says that the left is 0 wherever the right is, as a quotient needs.
    """

    letters: tuple[Term, ...]
    conditions: tuple[Term, ...]
    left: Term
    sign: str
    right: Term = ZERO


class Translator:
    """A name that has a definition is replaced by it.

    A vector becomes its coordinates. Where psd data gives the inner products of some vectors, a
    combination of those becomes its coefficients, so that no factor of the matrix is needed.
    """

    def __init__(self, record: Record, definitions: Iterable[Definition] = ()) -> None:
        self.record, self.scope = record, record.scope
        self.definitions = {own.name: own for own in definitions}
        self.points = {own.size: own for own in self.scope.values() if own.gram}
        compared = (
            side.name
            for node in record.problem.expressions
            for part in t.walk(node)
            if isinstance(part, t.Comparison)
            for side in t.indices_of(part)
            if isinstance(side, t.Ref)
        )
        indices = (own.name for own in self.scope.values() if own.kind == "index")
        sizes = (own.name for own in self.scope.values() if own.role == "size")
        self.whole = {*compared, *indices, *sizes}
        self._count = itertools.count()

    def size(self, name: str) -> Term:
        if name in self.points:
            return self.size(self.points[name].letters[-1].size)
        return Term("whole", name) if name.isdigit() else Term("index", lean_name(name))

    def letter(self, name: str, size: str) -> Term:
        return Term("letter", f"?{next(self._count)}", self.size(size), hint=lean_name(name))

    def places(self, letters: Iterable[t.Letter]) -> dict[t.Letter, Term]:
        return {own: self.letter(*own) for own in letters}

    def index(self, index: t.Index | t.Number, places: Places) -> Term:
        match index:
            case t.Letter():
                return places[index]
            case t.Number(value):
                return moved(ORIGIN, int(value))
            case t.Fixed(size, by):
                return moved(self.size(size) if size else ORIGIN, by)
            case t.Offset(base, by):
                return Term("plus", by, self.index(base, places))
        return Term("index", lean_name(index.name), *(self.index(i, places) for i in index.indices))

    def conditions(self, where: t.Where, places: Places) -> tuple[Term, ...]:
        return tuple(
            relation(self.index(c.left, places), SIGNS[c.relation], self.index(c.right, places))
            for c in where
        )

    def term(self, node: t.Node, places: Places, at: Term | None = None) -> Term:
        """A scalar, or a vector's coordinate `at`."""

        def parts() -> list[Term]:
            return [self.term(part, places, at) for part in t.operands(node)]

        match node:
            case t.Number(value):
                return number(value)
            case t.Ref():
                return self._entry(node, places, at)
            case t.Add((first, *rest)):
                found = self.term(first, places, at)
                for part in rest:
                    inner = self.term(part.operand if isinstance(part, t.Neg) else part, places, at)
                    found = found - inner if isinstance(part, t.Neg) else found + inner
                return found
            case t.Neg():
                return -parts()[0]
            case t.Mul():
                return product(parts())
            case t.Div():
                return parts()[0] / parts()[1]
            case t.Power(_, exponent):
                return parts()[0] ** exponent if exponent >= 0 else ONE / parts()[0] ** -exponent
            case t.When(where, _):
                return summed((), self.conditions(where, places), parts()[0])
            case t.Delta(left, right):
                same = relation(self.index(left, places), "=", self.index(right, places))
                return Term("indicator", "", same)
            case t.Sum(letter, body):
                own = self.letter(*letter)
                return bind("sum", own, self.term(body, {**places, letter: own}, at))
            case t.Dot(left, right):
                return self._inner(left, right, places)
            case t.SquaredNorm(operand):
                return self._inner(operand, operand, places)
            case t.Norm(operand):
                return call("sqrt", self._inner(operand, operand, places))
            case t.Call(t.Atom(exponent=int(exponent)), (base,)):
                if isinstance(base, t.Norm):
                    return self.term(t.SquaredNorm(base.operand), places)
                return parts()[0] ** exponent
            case t.Call(atom) | t.Reduction(atom) if atom.spelling:
                return self.term(spelt(node), places)
            case t.Call(t.Atom(name="max" | "min" as name)):
                return reduce(lambda a, b: call(name, a, b), parts())
            case t.Call(t.Atom(name="abs" | "sqrt" | "exp" | "log" as name)):
                return call(name, *parts())
            case t.Reduction(t.Atom(name="max" | "min" as name), letters, body, where):
                inside = {**places, **self.places(letters)}
                found = Term("entry", "", self.term(body, inside))
                for condition in reversed(self.conditions(where, inside)):
                    found = Term("provided", "", condition, found)
                for letter in reversed(letters):
                    found = bind("each", inside[letter], found)
                return call("greatest" if name == "max" else "least", found)
            case t.Call(atom) | t.Reduction(atom):
                raise UnprovedError(f"anything about the function {atom.name}")
        raise t.unknown(node)

    def value(self, definition: Definition, places: Places, at: Term | None = None) -> Term:
        """Without the name's own conditions, since each use of it is under them."""
        where, body = t.guarded(definition.value)
        own = self.scope[definition.name].where
        return self.term(t.when((c for c in where if c not in own), body), places, at)

    def _entry(self, entry: t.Ref, places: Places, at: Term | None) -> Term:
        indices = [self.index(index, places) for index in entry.indices]
        if own := self.definitions.get(entry.name):
            return self.value(own, dict(zip(own.letters, indices, strict=True)), at)
        if entry.name in self.whole:
            return Term("cast", "", self.index(entry, places))
        if (declared := self.scope.get(entry.name)) is None:
            return Term("ref", entry.name)
        if declared.gram and at:
            return Term("indicator", "", relation(at, "=", indices[-1]))
        coordinate = [at] if at and declared.is_vector else []
        return Term("ref", lean_name(entry.name), *indices, *coordinate)

    def space(self, node: t.Node) -> str:
        known = t.map_refs(node, lambda ref: ref if ref.name in self.scope else t.ONE)  # type: ignore[arg-type,return-value]
        return space_of(known, self.scope)

    def _inner(self, left: t.Node, right: t.Node, places: Places) -> Term:
        space = self.space(left) or self.space(right)
        if not space:
            return ZERO
        k = self.letter("k", space)
        if left == right and space not in self.points:
            return bind("sum", k, self.term(left, places, k) ** 2)
        return bind("sum", k, self.term(left, places, k) * self.lowered(right, places, k, left))

    def lowered(self, vector: t.Node, places: Places, at: Term, beside: t.Node = t.ZERO) -> Term:
        """The vector's inner product with a unit vector, or with one of psd data's own vectors."""
        points = self.points.get(self.space(t.add([vector, beside])))
        if points is None:
            return self.term(vector, places, at)
        other, which = self.letter("l", points.size), self._matrix(t.add([vector, beside]), places)
        entry = Term("ref", lean_name(points.gram), *which, at, other)
        return bind("sum", other, entry * self.term(vector, places, other))

    def _matrix(self, node: t.Node, places: Places) -> list[Term]:
        """The indices that pick one of several psd matrices, for the vectors in the node."""
        points = self.points[self.space(node)]
        if len(points.letters) == 1:
            return []
        lifted = {own.name: own for own in self.record.lifted.definitions}
        for entry in (part for part in t.walk(node) if isinstance(part, t.Ref)):
            if entry.name == points.name:
                return [self.index(index, places) for index in entry.indices[:-1]]
            if (own := lifted.get(entry.name)) and self.scope[own.name].size == points.size:
                value = t.reindex(own.value, dict(zip(own.letters, entry.indices, strict=True)))
                return self._matrix(value, places)
        raise UnprovedError(f"which matrix of {points.gram} an inner product is in")

    def claim(self, stated: Condition | Constraint) -> Claim:
        """An equality of vectors holds for each coordinate."""
        places = self.places(stated.letters)
        letters, both = tuple(places.values()), t.add([stated.left, stated.right])
        sides = stated.left, stated.right
        if space := self.space(both):
            letters += (self.letter("k", space),)
            left, right = (self.lowered(side, places, letters[-1], both) for side in sides)
        else:
            left, right = (self.term(side, places) for side in sides)
        conditions = self.conditions(stated.where, places)
        return Claim(letters, conditions, left, SIGNS[stated.relation], right)

    def domains(
        self, node: t.Node, letters: Sequence[t.Letter] = (), where: t.Where = ()
    ) -> Iterator[Claim]:
        """What the node's functions and divisors require, the innermost first."""
        for part, over, under in parts_of(node, tuple(letters), where):
            for left, sign, right in _required(part):
                held = {*t.free_letters(t.When(under, t.Add((left, right))))}
                places = self.places(letter for letter in over if letter in held)
                sides = self.term(left, places), self.term(right, places)
                if sign == "→" and isinstance(left, t.Norm):
                    sides = self.term(t.SquaredNorm(left.operand), places), sides[1]
                    sign = "⇒"
                conditions = self.conditions(under, places)
                yield Claim(tuple(places.values()), conditions, sides[0], sign, sides[1])


def parts_of(
    node: t.Node, letters: tuple[t.Letter, ...] = (), where: t.Where = ()
) -> Iterator[tuple[t.Node, tuple[t.Letter, ...], t.Where]]:
    """Each part of the node, the innermost first, with the letters and conditions in force."""
    inner = (*(own for own in letters if own not in t.binders(node)), *t.binders(node))
    kept = tuple(c for c in where if set(t.free_letters(c)).isdisjoint(t.binders(node)))
    under = (*kept, *(node.where if isinstance(node, t.When | t.Reduction) else ()))
    for operand in t.operands(node):
        yield from parts_of(operand, inner, tuple(dict.fromkeys(under)))
    yield node, letters, where


def _required(node: t.Node) -> Iterator[tuple[t.Node, str, t.Node]]:
    match node:
        case t.Div(_, below) if t.names_in(below):
            yield below, "≠", t.ZERO
        case t.Power(base, exponent) if exponent < 0:
            yield base, "≠", t.ZERO
        case t.Norm(operand):
            yield t.SquaredNorm(operand), "≥", t.ZERO
        case t.Call(t.Atom(variadic=True)) | t.Reduction() if spelt(node) is not node:
            yield from _required(spelt(node))
        case t.Call(atom, arguments):
            for position, argument in enumerate(arguments):
                if (domain := atom.argument(position).domain).sign:
                    yield argument, ">" if domain.nonzero else "≥", t.ZERO
            if len(atom.arguments) == 2:  # a quotient, which is 0 at 0/0
                yield arguments[0], "→", arguments[1]
