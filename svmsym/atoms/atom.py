"""What an atom declares. It knows nothing of trees, and no walker of trees knows one atom."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from svmsym.atoms.intervals import REALS, Range

CONVEX, CONCAVE = 1, -1
RISING, VALLEY = (1, 1), (-1, 1)


class Piece(NamedTuple):
    """Σ slope·argument + offset."""

    slopes: tuple[Fraction | int, ...]
    offset: Fraction | int = 0


def each_argument(count: int) -> list[Piece]:
    return [Piece(tuple(int(k == own) for k in range(count))) for own in range(count)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Atom:
    """A convex or concave function f of one scalar or, if `variadic`, of two or more."""

    name: str
    variadic: bool = False
    curvature: int
    # Whether f rises (1) or falls (−1) in an argument that is below 0, and in one above 0.
    monotonicity: tuple[int, int]
    range: Callable[..., Range]  # of f, from those of its arguments
    domain: Range = REALS  # the declared types must prove each argument to lie in it
    value: Callable[..., Any]  # on numbers or NumPy arrays of any type, and exact on rationals
    derivative: Callable[..., tuple[Any, ...]]  # at a corner, any subgradient
    # f*(u) is the greatest ⟨u, v⟩ − f(v), or for a concave f the least.
    conjugate: Callable[..., Any]
    conjugate_domain: Callable[..., bool]

    # Either f is its argument to this power, and is written, printed and multiplied out as one,
    exponent: int | None = None
    # or it is the greatest of these pieces (if concave, the least), given the arguments' number.
    pieces: Callable[[int], list[Piece]] | None = None
    letters: tuple[str, ...] = ("u", "v", "w")  # preferred for the variable that lifts it
    fence: str = ""  # printed round the argument, in place of the name
    tex: str = ""  # the name, where TeX has a command for it
    python: str = ""  # one call on {0}, or on {0} and {1}, which is folded over the rest
    sympy: Callable[..., Any] | None = None  # takes the module, and then the arguments

    def __repr__(self) -> str:
        return self.name

    def direction(self, sign: int) -> int:
        """1 if f rises in an argument of this sign (0 for any), −1 if it falls, and else 0."""
        below, above = self.monotonicity
        return above if sign > 0 or below == above else below if sign < 0 else 0

    def bounds(self, lows: Sequence[Any], highs: Sequence[Any]) -> tuple[Any, Any]:
        """The least and the greatest value for arguments between these, but for its rounding."""
        import numpy as np

        ends = self.value(*lows), self.value(*highs)
        if direction := self.direction(0):
            return ends if direction > 0 else ends[::-1]
        [low], [high] = lows, highs
        turn = self.value(np.maximum(low, np.minimum(high, 0)))
        if self.curvature == CONVEX:
            return turn, np.maximum(*ends)
        return np.minimum(*ends), turn
