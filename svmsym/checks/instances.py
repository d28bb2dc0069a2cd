"""Small random instances in exact rationals, on which the steps are checked."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from svmsym.checks.interpreter import Values, Vector, positions
from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Declaration


class Instance:
    """Sizes differ from set to set and parameters are never 1, so that no slip hides behind them.

    Trials take turns in which size is the larger, and in whether nonnegative data holds zeros.
    Where sums are `deep`, the most used size is always the smaller. Late attempts take greater
    sizes, for a divisor such as n − 2.
    """

    def __init__(
        self, scope: Mapping[str, Declaration], trial: int, attempt: int = 0, *, deep: bool = False
    ) -> None:
        self.scope, self.random = scope, random.Random(f"{trial} {attempt}")
        self.with_zeros = trial % 2 == 1 and attempt < 2
        uses = [letter.size for declared in scope.values() for letter in declared.letters]
        sizes = sorted(
            (n for n, d in scope.items() if d.role == "size"), key=lambda n: (-uses.count(n), n)
        )
        turn = 1 if deep else trial // 2
        self.given: dict[str, Any] = {
            name: {(): Fraction(3 - (rank + turn) % 2 + attempt // 8)}
            for rank, name in enumerate(sizes)
        }
        self.given |= self.draw(
            (n for n, d in scope.items() if d.role in ("data", "param", "input")), typed=True
        )

    def point(self, names: Iterable[str] | None = None, **how: bool) -> Values:
        """The instance, with random values for these names, or for every unknown."""
        if names is None:
            names = (name for name, declared in self.scope.items() if declared.role in UNKNOWN)
        return {**self.given, **self.draw(names, **how)}

    def draw(self, names: Iterable[str], *, typed: bool = False, spread: bool = False) -> Values:
        """Random entries: of the declared sign if `typed`, of a random magnitude if `spread`."""
        drawn = {}
        for name in sorted(names):
            declared = self.scope[name]
            scale = Fraction(10) ** self.random.randint(-2, 3) if spread else Fraction(1)
            entries = [tuple(at.values()) for at in positions(declared.letters, self.given)]
            drawn[name] = {
                entry: self._entry(declared, number, scale, typed)
                for number, entry in enumerate(entries)
            }
        return drawn

    def _entry(self, declared: Declaration, number: int, scale: Fraction, typed: bool) -> Any:
        if declared.kind == "index":
            return self.random.randrange(int(self.given[declared.size][()]))
        if declared.kind == "sign":
            return Fraction(
                (-1, 1)[number] if declared.letters and number < 2 else self.random.choice((-1, 1))
            )
        if declared.is_vector:
            return Vector(
                scale * self._number()
                for _ in positions((t.Letter("", declared.size),), self.given)
            )
        if typed and declared.kind == "nonnegative" and self.with_zeros and number == 0:
            return Fraction(0)
        value = scale * self._number()
        return abs(value) if typed and declared.kind != "real" else value

    def _number(self) -> Fraction:
        return Fraction(
            self.random.choice((-1, 1)) * self.random.randrange(9, 999),
            self.random.choice((1, 2, 4)),
        )
