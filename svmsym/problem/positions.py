"""What conditions prove about where an index lies, whatever the sizes are.

Each index is an unknown whole number plus a constant, so each condition bounds a difference of two
unknowns, and what follows from them all is a shortest path.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, Primal
from svmsym.problem.tree import Comparison, Fixed, Index, Letter, Where

Cut: TypeAlias = tuple[int, int]  # the members that a part lacks, at its set's start and its end
WHOLE: Cut = (0, 0)
_ORIGIN = Fixed("", 0)


def member(size: str, by: int = 0) -> Fixed:
    return Fixed("", int(size) + by) if size.isdigit() else Fixed(size, by)


def ends(size: str, cut: Cut) -> tuple[Fixed, Fixed]:
    return Fixed("", 1 + cut[0]), member(size, -cut[1])


def within(letter: Letter, cut: Cut) -> Where:
    first, last = ends(letter.size, cut)
    sides = Comparison(letter, ">=", first), Comparison(letter, "<=", last)
    return tuple(itertools.compress(sides, cut))


def cuts(declared: Declaration) -> tuple[Cut, ...]:
    """One for each axis of its array."""
    return (*declared.trimmed, *[WHOLE] * (len(declared.shape) - len(declared.trimmed)))


def split(index: Index) -> tuple[Letter | t.Ref | Fixed, int]:
    if isinstance(index, Fixed):
        return Fixed(index.size, 0), index.by
    return (index.base, index.by) if isinstance(index, t.Offset) else (index, 0)


def set_of(index: Index, declarations: Mapping[str, Declaration]) -> str:
    """The size of the set that it moves in, or "" if it is fixed."""
    base, _ = split(index)
    if isinstance(base, t.Ref):
        return declarations[base.name].size
    return base.size if isinstance(base, Letter) else ""


def least_sizes(problem: Primal) -> dict[str, tuple[int, str]]:
    """How great each size must be for fixed positions and parts to exist, and a name that asks."""
    least: dict[str, tuple[int, str]] = {}
    for size, count, name in _needs(problem):
        if count > least.get(size, (1,))[0]:
            least[size] = count, name
    return least


def _needs(problem: Primal) -> Iterator[tuple[str, int, str]]:
    for declared in problem.declarations.values():
        for size, cut in zip(declared.shape, cuts(declared), strict=True):
            yield size, 1 + sum(cut), declared.name
    for expression in (*problem.expressions, problem.decision or t.ZERO):
        for ref in (part for part in t.walk(expression) if isinstance(part, t.Ref)):
            declared = problem.declarations[ref.name]
            for index, size, cut in zip(ref.indices, declared.shape, cuts(declared), strict=False):
                if isinstance(index, Fixed):
                    count = 1 + cut[0] - index.by if index.size else index.by + cut[1]
                    yield size, count, ref.name


class Positions:
    """The greatest difference between any two of the indices, where the conditions hold."""

    def __init__(
        self, where: Where, declarations: Mapping[str, Declaration], *asked: Index
    ) -> None:
        self._most: dict[tuple[Index, Index], float] = defaultdict(lambda: math.inf)
        facts = [
            (fact.left, fact.relation, fact.right)
            for fact in where
            if not isinstance(fact.left, t.Number) and not isinstance(fact.right, t.Number)
            if not (isinstance(fact.left, t.Ref) and declarations[fact.left.name].kind == "sign")
        ]
        sides = (side for left, _, right in facts for side in (left, right))
        bases = {split(index)[0] for index in (*sides, *asked)}
        lasts = {base: member(size) for base in bases if (size := set_of(base, declarations))}
        self._points = {_ORIGIN, *bases, *(split(last)[0] for last in lasts.values())}
        for point in self._points:
            self._most[point, point] = 0
        for point in self._points - {_ORIGIN}:
            self._learn(_ORIGIN, point, -1)
            self._learn(point, lasts.get(point, point), 0)
        for left, relation, right in facts:
            if relation in ("<", "<=", "=="):
                self._learn(left, right, -(relation == "<"))
            if relation in (">", ">=", "=="):
                self._learn(right, left, -(relation == ">"))
        unequal = [(left, right) for left, relation, right in facts if relation == "!="]
        for _ in unequal:  # each may move an end, and so bring another to bear
            for left, right in (*unequal, *(pair[::-1] for pair in unequal)):
                if self.excess(left, right) == 0:
                    self._learn(left, right, -1)

    @property
    def are_possible(self) -> bool:
        return all(self._most[point, point] >= 0 for point in self._points)

    def excess(self, left: Index, right: Index) -> float:
        """The most that left − right can be."""
        (a, up), (b, down) = split(left), split(right)
        return self._most[a, b] + up - down

    def _learn(self, left: Index, right: Index, most: int) -> None:
        """That left − right ≤ most."""
        if most >= self.excess(left, right):
            return
        (a, up), (b, down), known = split(left), split(right), self._most
        for p, q in itertools.product(self._points, repeat=2):
            known[p, q] = min(known[p, q], known[p, a] + most - up + down + known[b, q])
