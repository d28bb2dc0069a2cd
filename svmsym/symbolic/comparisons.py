"""Conditions on indices and signs: one spelling for each, and what some imply of others.

A condition on indices is a − b ≤ c, = c or ≠ c, where a and b are letters, index data, sizes or 0.
So what follows from several is found by shortest paths.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.tree import Comparison, Delta, Fixed, Index, Letter, Node, Ref, Where

Scope: TypeAlias = Mapping[str, Declaration]
Guard: TypeAlias = Comparison | Delta
_Point: TypeAlias = Letter | Ref | str  # a size's name, or "" for 0
_SIGNS = {sign: t.Number(Fraction(sign)) for sign in (1, -1)}

base_names = lru_cache(maxsize=16384)(t.names_in)


@lru_cache(maxsize=16384)
def base_key(node: Node | Letter) -> str:
    """Text to sort by."""
    if isinstance(node, Letter):
        return node.name
    parts = ", ".join(map(base_key, (*t.binders(node), *t.operands(node), *t.indices_of(node))))
    match node:
        case Ref(name):
            return name.removeprefix(t.NEW) + f"[{parts}]" * bool(parts)
        case t.Number(value):
            return str(value)
        case t.Offset(_, by) | Fixed(_, by):
            return f"{parts or getattr(node, 'size', '')}~{by}"
        case t.Neg():
            return f"-{parts}"
        case t.Call(atom) | t.Reduction(atom):
            return f"{atom.name}({parts})"
    detail = getattr(node, "relation", getattr(node, "exponent", ""))
    return f"{type(node).__name__.lower()}({parts}){detail}"


class _Fact(NamedTuple):
    """left − right `relation` by, where that is "<=", "==" or "!="."""

    left: _Point
    right: _Point
    relation: str
    by: int


def narrowed(scope: Scope, nodes: Iterable[Node]) -> tuple[Declaration, ...]:
    """All that the scope says of these nodes, as a key for a cache."""
    names = sorted({name for node in nodes for name in base_names(node)})
    own = [scope[name] for name in names]
    grams = [scope[declared.gram] for declared in own if declared.gram]
    return (*own, *grams, *(d for d in scope.values() if d.role == "size"))


def _split(index: Index | t.Number) -> tuple[_Point, int]:
    if isinstance(index, t.Number):
        return "", int(index.value)
    if isinstance(index, Fixed):
        return ("", int(index.size) + index.by) if index.size.isdigit() else (index.size, index.by)
    return (index.base, index.by) if isinstance(index, t.Offset) else (index, 0)


def _joined(point: _Point, by: int) -> Index:
    return Fixed(point, by) if isinstance(point, str) else t.offset(point, by)


def _fact(guard: Guard) -> _Fact:
    (left, a), (right, b) = _split(guard.left), _split(guard.right)
    relation = "==" if isinstance(guard, Delta) else guard.relation
    if relation[0] == ">":
        left, a, right, b = right, b, left, a
    if relation[0] in "<>":
        return _Fact(left, right, "<=", b - a - (len(relation) == 1))
    return _Fact(left, right, relation, b - a)


def _rank(point: _Point) -> tuple[int, bool, str]:
    if isinstance(point, str):
        return 2, not point, point
    return int(isinstance(point, Ref)), False, base_key(point)


def _spelt(fact: _Fact) -> Guard:
    left, right, relation, by = fact
    turned = _rank(right) < _rank(left)
    if relation != "<=":
        sides = (right, left, -by) if turned else (left, right, by)
        first, second = _joined(sides[0], 0), _joined(*sides[1:])
        return Delta(first, second) if relation == "==" else Comparison(first, "!=", second)
    if turned and isinstance(left, str):
        if left:
            return Comparison(_joined(right, 0), ">=", _joined(left, -by))
        return Comparison(_joined(right, 0), ">", _joined(left, -by - 1))
    if by < 0:
        return Comparison(_joined(left, 0), "<", _joined(right, by + 1))
    return Comparison(_joined(left, 0), "<=", _joined(right, by))


def is_of_signs(guard: Guard, scope: Scope) -> bool:
    sides = (guard.left, guard.right)
    return any(isinstance(side, Ref) and scope[side.name].kind == "sign" for side in sides)


def oriented(guard: Guard, scope: Scope) -> Guard:
    """Its one spelling, which depends on the names of its letters."""
    if isinstance(guard, Delta) or not is_of_signs(guard, scope):
        return _spelt(_fact(guard))
    if guard.relation in ("==", "!=") and isinstance(guard.right, Ref):
        left, right = sorted((guard.left, guard.right), key=base_key)
        return Comparison(left, guard.relation, right)
    return guard


@lru_cache(maxsize=4096)
def depth(node: Node | Letter) -> int:
    """How deeply it nests reads of data. Only a shallower condition can guard such a read."""
    if isinstance(node, Letter):
        return 0
    return isinstance(node, Ref) + max(map(depth, t.indices_of(node)), default=0)


def as_where(guards: Iterable[Guard]) -> Where:
    """In an order in which each may be read."""
    ordered = sorted(guards, key=lambda g: (depth(g), getattr(g, "relation", "")[:1] != ">"))
    return tuple(_equality(guard) if isinstance(guard, Delta) else guard for guard in ordered)


def _equality(delta: Delta) -> Comparison:
    """Index data leads, as in y[i] == j + 1."""
    left, right, _, by = _fact(delta)
    if isinstance(right, Ref) and not isinstance(left, Ref):
        left, right, by = right, left, -by
    return Comparison(_joined(left, 0), "==", _joined(right, by))


def within(index: Index, size: str) -> Where:
    return Comparison(index, ">=", Fixed("", 1)), Comparison(index, "<=", Fixed(size, 0))


class _Paths:
    """The greatest a − b that some facts allow, with each index in its set."""

    def __init__(self, facts: Iterable[_Fact], also: Iterable[_Point], scope: Scope) -> None:
        self.facts = list(facts)
        edges = [(a, b, by) for a, b, relation, by in self.facts if relation != "!="]
        edges += [(b, a, -by) for a, b, relation, by in self.facts if relation == "=="]
        points: set[_Point] = {"", *also, *(point for fact in self.facts for point in fact[:2])}
        for point in [p for p in points if not isinstance(p, str)]:
            size = point.size if isinstance(point, Letter) else scope[point.name].size
            last, by = _split(Fixed(size, 0))
            edges += [("", point, -1), (point, last, by)]
            points.add(last)
        for size in (p for p in points if isinstance(p, str) and p):
            bounds = scope[size].bounds if size in scope else None
            edges.append(("", size, -max(1, int(bounds.low)) if bounds else -1))
        self.at = {point: number for number, point in enumerate(points)}
        count = range(len(points))
        self.table = [[0 if a == b else math.inf for b in count] for a in count]
        for a, b, by in edges:
            self.table[self.at[a]][self.at[b]] = min(self.most(a, b), by)
        for via, row in itertools.product(count, self.table):
            row[:] = [min(old, row[via] + on) for old, on in zip(row, self.table[via], strict=True)]

    def most(self, left: _Point, right: _Point) -> float:
        return self.table[self.at[left]][self.at[right]]

    def imply(self, fact: _Fact) -> bool:
        left, right, relation, by = fact
        low, high = -self.most(right, left), self.most(left, right)
        if relation == "!=":
            return not low <= by <= high or _spelt(fact) in map(_spelt, self.facts)
        return high <= by and (relation == "<=" or low >= by)

    def contradict(self) -> bool:
        unequal = (fact._replace(relation="==") for fact in self.facts if fact.relation == "!=")
        return any(row[n] < 0 for n, row in enumerate(self.table)) or any(map(self.imply, unequal))


def _sharpened(fact: _Fact, others: _Paths) -> _Fact:
    """With j ≤ n, j ≠ n is j < n, and j ≥ n is j = n."""
    left, right, relation, by = fact
    if relation != "==" and others.most(right, left) == -by:
        return _Fact(right, left, "<=", -by - 1) if relation == "!=" else _Fact(*fact[:2], "==", by)
    if relation == "!=" and others.most(left, right) == by:
        return _Fact(left, right, "<=", by - 1)
    return fact


def _fewest(facts: list[_Fact], given: list[_Fact], scope: Scope) -> list[_Fact] | None:
    if _Paths([*facts, *given], (), scope).contradict():
        return None
    for fact in facts:
        rest, level = [other for other in facts if other != fact], depth(_spelt(fact))
        usable = [other for other in rest if depth(_spelt(other)) <= level]
        others = _Paths([*usable, *given], fact[:2], scope)
        if others.imply(fact):
            return _fewest(rest, given, scope)
        if (sharper := _sharpened(fact, others)) != fact:
            return _fewest([*rest, sharper], given, scope)
    return facts


def _on_signs(guards: Iterable[Any], known: dict[Ref, int], scope: Scope) -> list[Guard] | None:
    """Each condition is tried at ±1. The signs that it fixes are added to `known`."""
    guards, kept = list(guards), []
    for guard in guards:
        sides = guard.left, guard.right
        free = list(dict.fromkeys(s for s in sides if isinstance(s, Ref) and s not in known))
        holding = []
        for signs in itertools.product((1, -1), repeat=len(free)):
            values = {**known, **dict(zip(free, signs, strict=True))}
            pair = (values[s] if isinstance(s, Ref) else _number(s) for s in sides)
            holding += [signs] * t.COMPARE[guard.relation](*pair)
        if not holding:
            return None
        if free and len(holding) == 1:
            known.update(zip(free, holding[0], strict=True))
            return _on_signs(guards, known, scope)
        if len(holding) < 2 ** len(free):
            turned = Comparison(guard.right, "<=", guard.left)
            kept.append(oriented(turned if guard.relation == ">=" else guard, scope))
    opposed = {Comparison(g.left, "==", g.right) for g in kept if getattr(g, "relation") == "!="}  # noqa: B009
    return None if opposed & set(kept) else list(dict.fromkeys(kept))


def _number(side: t.Number | Fixed) -> Fraction | int:
    return side.value if isinstance(side, t.Number) else side.by


class Simplified(NamedTuple):
    guards: tuple[Guard, ...]
    signs: Mapping[Ref, int]  # the labels that they fix


def simplified(guards: Iterable[Guard], scope: Scope, given: Where = ()) -> Simplified | None:
    """The fewest conditions that say the same where `given` hold, or None if they cannot hold."""
    guards = tuple(guards)
    return _simplified(guards, given, narrowed(scope, (*guards, *given)))


@lru_cache(maxsize=4096)
def _simplified(
    guards: tuple[Guard, ...], given: Where, declarations: tuple[Declaration, ...]
) -> Simplified | None:
    scope = {declared.name: declared for declared in declarations}
    of_signs = [guard for guard in (*given, *guards) if is_of_signs(guard, scope)]
    before: dict[Ref, int] = {}
    assumed = _on_signs((guard for guard in given if guard in of_signs), before, scope)
    signs = dict(before)
    linked = _on_signs(of_signs, signs, scope)
    own, known = (
        list(dict.fromkeys(_fact(_spelt(_fact(g))) for g in part if g not in of_signs))
        for part in (guards, given)
    )
    if assumed is None or linked is None or (facts := _fewest(own, known, scope)) is None:
        return None
    fixed = (Comparison(y, "==", _SIGNS[sign]) for y, sign in signs.items() if y not in before)
    kept = (*map(_spelt, facts), *fixed, *(guard for guard in linked if guard not in assumed))
    return Simplified(kept, signs)


def implies(given: Iterable[Guard], wanted: Iterable[Guard], scope: Scope) -> bool:
    """Whether it can be shown. What cannot hold implies anything."""
    where = as_where(given)
    left = simplified(wanted, scope, where)
    return not left.guards if left else simplified(where, scope) is None


def count(letter: Letter, guards: Iterable[Guard], scope: Scope) -> dict[str, int] | None:
    """How many values of the letter they allow, as multiples of sizes and of 1, which is ""."""
    low, high = _split(Fixed("", 1)), _split(Fixed(letter.size, 0))
    guards = list(guards)
    if any(is_of_signs(guard, scope) for guard in guards):
        return None
    facts = [_fact(guard) for guard in guards]
    for left, right, relation, by in facts:
        other = right if left == letter else left
        if letter not in (left, right) or letter in t.free_letters(_joined(other, 0)):
            return None
        if relation == "!=" and len(facts) == 1:
            if not implies(
                (), within(_joined(other, by if left == letter else -by), letter.size), scope
            ):
                return None
            low = "", 2
        elif relation != "<=" or not isinstance(other, str):
            return None
        elif left == letter:
            high = other, by
        else:
            low = other, -by
    first, last = _joined(*low), _joined(*high)
    ends = Comparison(letter, ">=", first), Comparison(letter, "<=", last)
    fits = within(first, letter.size)[0], within(last, letter.size)[1]
    if not implies((), (*fits, Comparison(first, "<=", t.offset(last, 1))), scope):
        return None
    if facts[0].relation == "<=" and not implies(ends, guards, scope):
        return None
    found = {"": high[1] - low[1] + 1}
    for size, sign in ((high[0], 1), (low[0], -1)):
        found[str(size)] = found.get(str(size), 0) + sign * bool(size)
    return found


def unguarded(node: Node, given: Where, scope: Scope) -> Node:
    """The tree without the conditions that those given, or those around them, imply."""
    if not isinstance(node, t.When | t.Reduction | t.Sum):
        return t.map_operands(node, lambda operand: unguarded(operand, given, scope))
    given = tuple(c for c in given if set(t.binders(node)).isdisjoint(t.free_letters(c)))
    where = tuple(c for c in t.indices_of(node) if not implies(given, [c], scope))
    body = unguarded(node.body, (*given, *where), scope)
    if isinstance(node, t.When):
        return t.when(where, body) if simplified(where, scope, given) else t.ZERO
    if isinstance(node, t.Sum):
        return t.Sum(node.letter, body)
    return t.Reduction(node.atom, node.letters, body, where)
