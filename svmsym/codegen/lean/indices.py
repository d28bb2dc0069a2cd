"""What comparisons of indices imply. Lean confirms each conclusion with `omega`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

from svmsym.codegen.lean.terms import ORIGIN, Term, moved, relation, split, walk

_OPPOSITE = {"=": "≠", "≠": "=", "≤": ">", "<": "≥", "≥": "<", ">": "≤"}


def opposite(condition: Term) -> Term:
    return Term("relation", _OPPOSITE[condition.name], *condition.args)


class Differences:
    """`most[a, b]` bounds a − b from above, and `avoided` holds each (a, b, c) with a − b ≠ c."""

    def __init__(self, conditions: Iterable[Term]) -> None:
        self.most: dict[tuple[Term, Term], float] = {}
        self.avoided: set[tuple[Term, Term, int]] = set()
        self.bases, self.possible = {ORIGIN: None}, True
        for condition in conditions:
            (a, first), (b, second) = map(split, condition.args)
            self.bases |= {a: None, b: None}
            sign, gap = condition.name, second - first
            if sign in ("≤", "<", "="):
                self._limit(a, b, gap - (sign == "<"))
            if sign in ("≥", ">", "="):
                self._limit(b, a, -gap - (sign == ">"))
            if sign == "≠":
                self.avoided |= {(a, b, gap), (b, a, -gap)}
        while self.possible and (ends := [e for e in self.avoided if self.bound(*e[:2]) == e[2]]):
            self._limit(*ends[0][:2], ends[0][2] - 1)

    def bound(self, a: Term, b: Term) -> float:
        return 0 if a == b else self.most.get((a, b), math.inf)

    def _limit(self, a: Term, b: Term, most: int) -> None:
        if most + self.bound(b, a) < 0:
            self.possible = False
        elif most < self.bound(a, b):
            before = [(x, self.bound(x, a)) for x in self.bases]
            after = [(y, self.bound(b, y)) for y in self.bases]
            for (x, first), (y, last) in itertools.product(before, after):
                if first + most + last < math.inf and first + most + last < self.bound(x, y):
                    self.most[x, y] = first + most + last

    def implies(self, condition: Term) -> bool:
        (a, first), (b, second) = map(split, condition.args)
        gap, high, low = second - first, self.bound(a, b), -self.bound(b, a)
        apart = not low <= gap <= high or any(
            self.same(a, x) + c + self.same(y, b) == gap for x, y, c in self.avoided
        )
        held = {"≤": high <= gap, "<": high < gap, "≥": low >= gap, ">": low > gap, "≠": apart}
        return not self.possible or held.get(condition.name, low == gap == high)

    def same(self, a: Term, b: Term) -> float:
        """a − b where that is fixed, and otherwise NaN."""
        return self.bound(a, b) if self.bound(a, b) == -self.bound(b, a) else math.nan

    def plainest(self, base: Term) -> Term:
        """The simplest index that is known to equal this one."""
        equal = (b for b in self.bases if not math.isnan(self.same(base, b)))
        best = min(equal, key=_rank, default=base)
        return moved(best, int(self.same(base, best)))


def _rank(base: Term) -> tuple[bool, bool, bool, str]:
    return base != ORIGIN, bool(base.args), base.op != "letter", base.key


def shape(index: Term) -> list[str]:
    """What is left of an index without the names of its letters."""
    return [part.op if part.op == "letter" else part.name for part in walk(index)]


@lru_cache(maxsize=1 << 12)
def differences(conditions: tuple[Term, ...]) -> Differences:
    return Differences(conditions)


def fewest(known: tuple[Term, ...], conditions: Sequence[Term]) -> list[Term] | None:
    """The conditions in a standard form, given those known; or None if they cannot all hold."""
    before, after = differences(known), differences((*known, *conditions))
    if not after.possible:
        return None
    bases = sorted(after.bases, key=_rank)
    leading = [base for base in bases if after.plainest(base) == base]
    found = []
    for base in (own for own in bases if own not in leading):
        other = after.plainest(base)
        if base.op == "index" and shape(base) == shape(split(other)[0]):  # neither comes first
            back = moved(base, -split(other)[1])
            found += [relation(base, "≤", other), relation(split(other)[0], "≤", back)]
        else:
            found.append(relation(base, "=", other))
    for a, b in itertools.permutations(leading, 2):
        if after.bound(a, b) < math.inf:
            found.append(relation(a, "≤", moved(b, int(after.bound(a, b)))))
    for x, y, gap in sorted(after.avoided):
        (a, first), (b, second) = split(after.plainest(x)), split(after.plainest(y))
        if _rank(a) > _rank(b):
            found.append(relation(a, "≠", moved(b, gap + second - first)))
    found = [own for own in dict.fromkeys(found) if not before.implies(own)]
    for own in reversed(found[:]):
        others = [other for other in found if other != own]
        if differences((*known, *others)).implies(own):
            found = others
    return found
