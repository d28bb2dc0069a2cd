"""Small random instances in exact rationals, on which the steps are checked."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from svmsym.checks.interpreter import InDomain, Values, Vector, evaluate, holds, positions
from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Bounds, Declaration

_MOST_LITERAL = 100_000  # terms, up to which a set with conditions keeps a size given as a number
_MOST_REDRAWS = 40
_CROWDED = range(4, 12)  # the attempts in which every group has members of both signs
_MOST_COMPARED = 6  # a set grows to hold a number in a condition, up to this one


class Instance:
    """Sizes differ from set to set and parameters are never 1, so that no slip hides behind them.

    Trials take turns in which size is the larger, and in whether nonnegative data holds zeros.
    Where sums are `deep`, the most used size is always the smaller. Late attempts take greater
    sizes, for a divisor such as n − 2. The sets have room for the offsets and the conditions in
    `nodes`, and the numbers are near 1 if those hold a function such as exp. A max or a mean over
    each group needs members in each, which some attempts see to.
    """

    def __init__(
        self,
        scope: Mapping[str, Declaration],
        trial: int,
        attempt: int = 0,
        *,
        deep: bool = False,
        nodes: Sequence[t.Node] = (),
    ) -> None:
        self.scope, self.random = scope, random.Random(f"{trial} {attempt}")
        self.with_zeros = trial % 2 == 1 and attempt < 2
        own = (condition for declared in scope.values() for condition in declared.where)
        parts = [part for node in (*nodes, *own) for part in t.walk(node)]
        self.is_tame = any(map(is_inexact, parts))
        self._unit = Fraction(1, 256 << attempt) if self.is_tame else Fraction(1)
        uses = [letter.size for declared in scope.values() for letter in declared.letters]
        sizes = sorted(
            (n for n, d in scope.items() if d.role == "size"), key=lambda n: (-uses.count(n), n)
        )
        turn, room = 1 if deep else trial // 2, _room(parts, scope)
        depth = max((t.sum_depth(node) for node in nodes), default=1)
        self._ends = () if trial else room  # the sets whose two ends index data takes
        self.given: dict[str, Any] = {}
        for rank, name in enumerate(sizes):
            count = 3 - (rank + turn) % 2 + attempt // 8 + room[name]
            is_literal = name in room and name.isdigit() and int(name) ** depth <= _MOST_LITERAL
            self.given[name] = {(): Fraction(name if is_literal else count)}
        self._is_crowded = attempt in _CROWDED and any(map(_needs_members, parts))
        if self._is_crowded:
            self._make_room_in_groups(room, trial)
        self.given |= self.draw(
            (n for n, d in scope.items() if d.role in ("data", "param", "input")), typed=True
        )
        self._enter_domains([p for p in parts if is_inexact(p) and t.names_in(p) <= {*self.given}])
        for points in (declared for declared in scope.values() if declared.gram):
            self._make_gram(points)

    def point(self, names: Iterable[str] | None = None, **how: bool) -> Values:
        """The instance, with random values for these names, or for every unknown."""
        if names is None:
            names = (name for name, declared in self.scope.items() if declared.role in UNKNOWN)
        return {**self.given, **self.draw(names, **how)}

    def draw(self, names: Iterable[str], *, typed: bool = False, spread: bool = False) -> Values:
        """Random entries: of the declared sign if `typed`, of a random magnitude if `spread`."""
        drawn = {}
        for name in sorted(names):
            declared, base = self.scope[name], Fraction(2 if self.is_tame else 10)
            scale = base ** self.random.randint(-2, 3) if spread else Fraction(1)
            absent = declared.where if declared.role in UNKNOWN else ()
            table = {
                tuple(at.values()): self._entry(declared, number, scale, typed)
                * (not absent or holds(absent, self.given, at))
                for number, at in enumerate(positions(declared.letters, self.given))
            }
            if declared.kind == "psd":
                table = {e: table[(*e[:-2], *sorted(e[-2:]))] for e in table}
            drawn[name] = table
        return drawn

    def _make_room_in_groups(self, room: Counter[str], trial: int) -> None:
        labels = [d for d in self.scope.values() if d.kind in ("index", "sign") and d.letters]
        groups = {d.size for d in labels if d.kind == "index"}
        for name in groups - {name for name in room if name.isdigit()}:
            self.given[name] = {(): Fraction(2 + room[name])}
        wanted = 2 * max((self.given[name][()] for name in groups), default=2) + trial % 2
        for name in {d.letters[-1].size for d in labels} - groups:
            self.given[name] = {(): Fraction(max(self.given[name][()], wanted))}

    def _enter_domains(self, calls: list[t.Node]) -> None:
        """The data of a function such as log(1 − p) is drawn again until that has a value."""
        for _ in range(_MOST_REDRAWS):
            outside = (call for call in calls if not _has_value(call, self.given))
            if (call := next(outside, None)) is None:
                return
            self.with_zeros = False
            names = (n for n in t.names_in(call) if self.scope[n].role != "size")
            for name, table in self.draw(names, typed=True, spread=True).items():
                is_free = self.scope[name].kind == "real" and not self.scope[name].bounds
                turn = is_free and self.random.random() < 0.7
                self.given[name] = {e: abs(a) if turn else a for e, a in table.items()}

    def _make_gram(self, points: Declaration) -> None:
        """Points of different matrices lie in orthogonal parts of their space."""
        own = self.given[points.name]
        blocks = sorted({entry[:-1] for entry in own})
        self.given[points.name] = own = {
            entry: Vector(a * (block == entry[:-1]) for block in blocks for a in vector.entries)
            for entry, vector in own.items()
        }
        self.given[points.size] = {(): self.given[points.size][()] * len(blocks)}
        self.given[points.gram] = {
            e: own[e[:-1]] * own[(*e[:-2], e[-1])] for e in self.given[points.gram]
        }

    def _entry(self, declared: Declaration, number: int, scale: Fraction, typed: bool) -> Any:
        if declared.kind == "index":
            count = int(self.given[declared.size][()])
            if self._is_crowded:
                return number // 2 % count
            at_an_end = declared.size in self._ends and number < 2
            return number * (count - 1) if at_an_end else self.random.randrange(count)
        if declared.kind == "sign":
            in_turn = declared.letters and (number < 2 or self._is_crowded)
            return Fraction((-1, 1)[number % 2] if in_turn else self.random.choice((-1, 1)))
        if declared.is_vector:
            return Vector(
                scale * self._number()
                for _ in positions((t.Letter("", declared.size),), self.given)
            )
        if typed and declared.bounds:
            return self._between(declared.bounds)
        if typed and declared.kind == "nonnegative" and self.with_zeros and number == 0:
            return Fraction(0)
        value = scale * self._number()
        return abs(value) if typed and declared.kind != "real" else value

    def _between(self, bounds: Bounds) -> Fraction:
        low, high = bounds.low, bounds.high
        if math.isinf(low) or math.isinf(high):
            end = 0 if math.isinf(low) and math.isinf(high) else high if math.isinf(low) else low
            return Fraction(end) + abs(self._number()) * (1 if math.isinf(high) else -1)
        return Fraction(low + (high - low) * Fraction(self.random.randrange(9, 999), 1009))

    def _number(self) -> Fraction:
        top = self.random.choice((-1, 1)) * self.random.randrange(9, 999)
        return Fraction(top, self.random.choice((1, 2, 4))) * self._unit


def is_inexact(node: t.Node) -> bool:
    return isinstance(node, t.Norm) or (
        isinstance(node, t.Call | t.Reduction) and node.atom.ball is not None
    )


def _needs_members(node: t.Node) -> bool:
    if isinstance(node, t.Div):
        return t.sum_depth(node.denominator) > 0
    return isinstance(node, t.Reduction) and bool(node.where)


def _has_value(node: t.Node, values: Values) -> bool:
    for at in positions(t.free_letters(node), values):
        try:
            evaluate(node, InDomain(values), at)
        except KeyError:  # an entry that a condition shuts out
            continue
        except ZeroDivisionError:
            return False
    return True


def _room(parts: Iterable[t.Node], scope: Mapping[str, Declaration]) -> Counter[str]:
    """The members that each set needs beyond the least two, so that its middle is not empty."""
    ends: dict[str, set[int]] = {}
    for part in parts:
        indices = t.indices_of(part) if isinstance(part, t.Ref | t.Delta | t.Comparison) else ()
        for position, index in enumerate(indices):
            if not isinstance(index, t.Offset | t.Fixed):
                continue
            if isinstance(part, t.Ref):
                size, by = scope[part.name].letters[position].size, index.by
            else:
                size = max(_size(side, scope) for side in indices)
                by = max(-_MOST_COMPARED, min(index.by, _MOST_COMPARED))
            ends.setdefault(size, {0}).add(by - (isinstance(index, t.Fixed) and not index.size))
    return Counter({size: max(found) - min(found) for size, found in ends.items()})


def _size(index: t.Index | t.Number, scope: Mapping[str, Declaration]) -> str:
    if isinstance(index, t.Offset):
        return _size(index.base, scope)
    if isinstance(index, t.Ref):
        return scope[index.name].size
    return "" if isinstance(index, t.Number) else index.size
