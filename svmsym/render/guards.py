"""Conditions on indices, put where a reader expects them: in the limits of a sum or a range."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN
from svmsym.problem.tree import Comparison, Fixed, Index, Letter, Node, Where
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.comparisons import implies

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
    for stated in (_led_by(letter, stated) for stated in where):
        lower = stated.relation[0] == ">"
        if stated.left == letter and stated.relation in _MIRRORED and lower not in ends:
            assert not isinstance(stated.right, t.Number)
            strict = len(stated.relation) == 1
            end = t.offset(stated.right, strict * (1 if lower else -1))
            if letter not in t.free_letters(end) and _stays_inside(end, letter, lower):
                ends[lower] = end
                continue
        others.append(stated)
    return Span(ends.get(True, _FIRST), ends.get(False, Fixed(letter.size, 0)), tuple(others))


def _led_by(letter: Letter, stated: Comparison) -> Comparison:
    """With the side that holds the letter on the left, and no offset there."""
    left, relation, right = stated.left, stated.relation, stated.right
    if isinstance(left, t.Number) or isinstance(right, t.Number):
        return stated
    if letter not in t.free_letters(left) or letter == _base(right)[0]:
        left, relation, right = right, _MIRRORED.get(relation, relation), left
    if isinstance(left, t.Offset):
        right, left = t.offset(right, -left.by), left.base
    return Comparison(left, relation, right)


def _stays_inside(end: Index, letter: Letter, lower: bool) -> bool:
    base, by = _base(end)
    if lower:
        return by >= (base == "")
    if base == "" and letter.size.isdigit():
        return by <= int(letter.size)
    return by <= 0 and (base.size if isinstance(base, Letter) else base) == letter.size


def _base(side: Index | t.Number) -> tuple[object, int]:
    """The side as a base and a whole number. A size's name is a base, and "" is 0."""
    if isinstance(side, Fixed):
        return ("", side.by + int(side.size)) if side.size.isdigit() else (side.size, side.by)
    return (side.base, side.by) if isinstance(side, t.Offset) else (side, 0)


def unimplied(where: Where, given: Where, scope: Scope) -> Where:
    return tuple(stated for stated in where if not (given and implies(given, [stated], scope)))


def placed(node: Node, scope: Scope, given: Where = ()) -> Node:
    """The same value where `given` holds, with each condition just inside the sum of its letter.

    One that no sum takes is left out where an unknown beside it is 0 whenever it fails.
    """
    return _pruned(_raised(node), scope, given)


def without_deltas(node: Node) -> Node:
    """A delta that picks a sum's terms by their data becomes its condition: Σ over y_i = k."""
    node = t.map_operands(node, without_deltas)
    if not isinstance(node, t.Sum):
        return node
    where, body = t.guarded(node.body)
    for factor in body.factors if isinstance(body, t.Mul) else ():
        if isinstance(factor, t.Delta) and node.letter not in t.indices_of(factor):
            rest = t.multiply(other for other in t.operands(body) if other != factor)
            picked = Comparison(factor.left, "==", factor.right)
            return t.Sum(node.letter, t.when((*where, picked), rest))
    return node


def _raised(node: Node) -> Node:
    node = t.map_operands(node, _raised)
    if isinstance(node, t.When):
        return t.when(node.where, node.body)
    if isinstance(node, t.Sum):
        where, body = t.guarded(node.body)
        own = tuple(stated for stated in where if node.letter in t.free_letters(stated))
        return t.when(
            (stated for stated in where if stated not in own), t.Sum(node.letter, t.when(own, body))
        )
    if isinstance(node, t.Div):
        where, above = t.guarded(node.numerator)
        return t.when(where, t.Div(above, node.denominator))
    squared = isinstance(node, t.SquaredNorm) or t.exponent_of(node) == 2
    if squared or isinstance(node, t.Mul | t.Neg | t.Dot):
        where = tuple(stated for part in t.operands(node) for stated in t.guarded(part)[0])
        return t.when(where, t.map_operands(node, lambda part: t.guarded(part)[1]))
    return node


def _pruned(node: Node, scope: Scope, given: Where) -> Node:
    if bound := set(t.binders(node)):
        given = tuple(stated for stated in given if bound.isdisjoint(t.free_letters(stated)))
        where, body = t.guarded(node.body) if isinstance(node, t.Sum) else ((), node.body)  # type: ignore[attr-defined]
        for stated in where:  # j < k makes j ≤ m − 1 needless
            others = tuple(other for other in where if other != stated)
            where = where if unimplied((stated,), others, scope) else others
        given += (*where, *t.indices_of(node))
        return replace(node, body=t.when(where, _pruned(body, scope, given)))  # type: ignore[call-arg]
    if isinstance(node, t.When):
        where = unimplied(node.where, given, scope)
        where = tuple(own for own in where if not _is_zero_unless(own, node.body, scope, given))
        return t.when(where, _pruned(node.body, scope, (*given, *where)))
    return t.map_operands(node, lambda part: _pruned(part, scope, given))


def _is_zero_unless(stated: Comparison, node: Node, scope: Scope, given: Where) -> bool:
    """An unknown declared under a condition is 0 at every other index, even past the end."""
    if isinstance(node, t.Add | t.Mul | t.Neg | t.Div | t.When):
        parts = t.operands(node)[: 1 if isinstance(node, t.Div) else None]
        zeros = (_is_zero_unless(stated, part, scope, given) for part in parts)
        return all(zeros) if isinstance(node, t.Add) else any(zeros)
    if not isinstance(node, t.Ref) or not (own := scope[node.name]).where:
        return False
    return own.role in UNKNOWN and implies((*given, *_exists(node, scope)), [stated], scope)


def read_outside(node: Node, scope: Scope, given: Where = ()) -> set[str]:
    """The unknowns that a placed formula may read where they do not exist, and so are 0."""
    if isinstance(node, t.Ref) and (own := scope[node.name]).where and own.role in UNKNOWN:
        return set() if implies(given, _exists(node, scope), scope) else {node.name}
    given += node.where if isinstance(node, t.When | t.Reduction) else ()
    return {name for part in t.operands(node) for name in read_outside(part, scope, given)}


def _exists(entry: t.Ref, scope: Scope) -> Where:
    own = scope[entry.name]
    at = dict(zip(own.letters, entry.indices, strict=False))
    inside = [
        bound
        for i, index in at.items()
        for bound in (Comparison(index, ">=", _FIRST), Comparison(index, "<=", Fixed(i.size, 0)))
    ]
    return (*inside, *(t.reindex(condition, at) for condition in own.where))
