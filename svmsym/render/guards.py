"""Conditions on indices, put where a reader expects them: in the limits of a sum or a range."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Declaration
from svmsym.problem.tree import Comparison, Fixed, Index, Letter, Node, Where

_MIRRORED: dict[str, t.Comparator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_FIRST = Fixed("", 1)


class Span(NamedTuple):
    """A letter runs from `first` to `last`, where the `others` hold."""

    first: Index
    last: Index
    others: Where


def span(letter: Letter, where: Where) -> Span:
    """A limit is used only if it cannot pass the end of the set, which it replaces."""
    ends: dict[bool, Index] = {}
    others = []
    for stated in where:
        if _base(stated.left)[0] != letter and _base(stated.right)[0] == letter:
            relation = _MIRRORED.get(stated.relation, stated.relation)
            stated = Comparison(stated.right, relation, stated.left)
        (own, by), lower = _base(stated.left), stated.relation[0] == ">"
        if own == letter and stated.relation in _MIRRORED and lower not in ends:
            assert not isinstance(stated.right, t.Number)
            strict = len(stated.relation) == 1
            end = t.offset(stated.right, strict * (1 if lower else -1) - by)
            if letter not in t.free_letters(end) and _stays_inside(end, letter, lower):
                ends[lower] = end
                continue
        others.append(stated)
    return Span(ends.get(True, _FIRST), ends.get(False, Fixed(letter.size, 0)), tuple(others))


def _stays_inside(end: Index, letter: Letter, lower: bool) -> bool:
    base, by = _base(end)
    if lower:
        return by >= (base == "")
    return by <= 0 and (base.size if isinstance(base, Letter) else base) == letter.size


def _base(side: Index | t.Number) -> tuple[object, int]:
    """The side as a base and a whole number. A size's name is a base, and "" is 0."""
    if isinstance(side, Fixed):
        return ("", side.by + int(side.size)) if side.size.isdigit() else (side.size, side.by)
    return (side.base, side.by) if isinstance(side, t.Offset) else (side, 0)


def _difference(stated: Comparison) -> tuple[object, object, str, int]:
    """As first − second ≥ c, = c or ≠ c."""
    (first, a), (second, b), relation = _base(stated.left), _base(stated.right), stated.relation
    if relation[0] == "<" or (relation not in _MIRRORED and repr(first) > repr(second)):
        first, a, second, b = second, b, first, a
    return first, second, ">=" if relation in _MIRRORED else relation, b - a + (len(relation) == 1)


def unimplied(where: Where, given: Where) -> Where:
    """The conditions that no single one of those given implies."""
    known = [_difference(stated) for stated in given]

    def implied(stated: Comparison) -> bool:
        *form, least = _difference(stated)
        return any(c == least or (c > least and f[2] == ">=") for *f, c in known if f == form)

    return tuple(stated for stated in where if not implied(stated))


def placed(node: Node, scope: Mapping[str, Declaration], given: Where = ()) -> Node:
    """The same value where `given` holds, with each condition just inside the sum of its letter.

    One that no sum takes is left out where an unknown beside it is 0 whenever it fails.
    """
    return _pruned(_raised(node), scope, given)


def _raised(node: Node) -> Node:
    node = t.map_operands(node, _raised)
    if isinstance(node, t.When):
        return t.when(node.where, node.body)
    if isinstance(node, t.Sum):
        where, body = t.guarded(node.body)
        own = tuple(stated for stated in where if node.letter in t.free_letters(stated))
        return t.when(unimplied(where, own), t.Sum(node.letter, t.when(own, body)))
    if isinstance(node, t.Div):
        where, above = t.guarded(node.numerator)
        return t.when(where, t.Div(above, node.denominator))
    squared = isinstance(node, t.SquaredNorm) or t.exponent_of(node) == 2
    if squared or isinstance(node, t.Mul | t.Neg | t.Dot):
        where = tuple(stated for part in t.operands(node) for stated in t.guarded(part)[0])
        return t.when(where, t.map_operands(node, lambda part: t.guarded(part)[1]))
    return node


def _pruned(node: Node, scope: Mapping[str, Declaration], given: Where) -> Node:
    if bound := set(t.binders(node)):
        given = tuple(stated for stated in given if bound.isdisjoint(t.free_letters(stated)))
        where, body = t.guarded(node.body) if isinstance(node, t.Sum) else ((), node.body)  # type: ignore[attr-defined]
        given += (*where, *t.indices_of(node))
        return replace(node, body=t.when(where, _pruned(body, scope, given)))  # type: ignore[call-arg]
    if isinstance(node, t.When):
        where = unimplied(node.where, (*given, *_where_nonzero(node.body, scope)))
        return t.when(where, _pruned(node.body, scope, (*given, *where)))
    return t.map_operands(node, lambda part: _pruned(part, scope, given))


def _where_nonzero(node: Node, scope: Mapping[str, Declaration]) -> Iterator[Comparison]:
    """An unknown declared under a condition is 0 at every other index, even past the end."""
    if isinstance(node, t.Mul | t.Neg):
        for part in t.operands(node):
            yield from _where_nonzero(part, scope)
    elif isinstance(node, t.Ref) and (own := scope[node.name]).where and own.role in UNKNOWN:
        at = dict(zip(own.letters, node.indices, strict=False))
        yield from (t.reindex(stated, at) for stated in own.where)
        for letter, index in at.items():
            yield Comparison(index, ">=", _FIRST)
            yield Comparison(index, "<=", Fixed(letter.size, 0))
