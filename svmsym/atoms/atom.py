"""What an atom declares. It knows nothing of trees, and no walker of trees knows one atom."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from svmsym.atoms.intervals import REALS, Range

CONVEX, CONCAVE = 1, -1
RISING, FALLING, VALLEY, NEITHER = (1, 1), (-1, -1), (-1, 1), (0, 0)


class Piece(NamedTuple):
    """Σ slope·argument + offset."""

    slopes: tuple[Fraction | int, ...]
    offset: Fraction | int = 0


def each_argument(count: int) -> list[Piece]:
    return [Piece(tuple(int(k == own) for k in range(count))) for own in range(count)]


class Argument(NamedTuple):
    """Whether f rises (1) or falls (−1) in it below 0 and above 0, and where it may lie."""

    monotonicity: tuple[int, int]
    domain: Range = REALS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Atom:
    """A convex or concave function f of a scalar a, of two a and b, or if `variadic` of a list.

    Its formulas are text in Python's syntax, over the atoms' names. In them `f` is its own value.
    For a list, `a` and `u` are any one entry, and `total` and `length` run over all the entries.
    """

    name: str
    arguments: tuple[Argument, ...]  # for a list, one that stands for each entry
    curvature: int
    range: Callable[..., Range]  # of f, from those of its arguments
    # On numbers or NumPy arrays of any type. Outside the domain it is ∞, or for a concave f −∞.
    value: Callable[..., Any]
    # On flint's balls, and not finite unless they lie in the domain. With none, `value` is exact.
    ball: Callable[..., Any] | None = None
    fold: str = ""  # for a list: NumPy's ufunc that joins two entries, as f is associative
    neutral: float = 0.0  # the entry that leaves a list's value as it is

    # Either f is the greatest of these pieces (if concave, the least), given the arguments' number,
    pieces: Callable[[int], list[Piece]] | None = None
    # or it has a derivative in each argument, and for a weight c ≥ 0 a conjugate: the greatest
    # u·a + w·b − c·f, or for a concave f the greatest u·a + c·f. That is finite on its domain.
    derivative: tuple[str, ...] = ()
    conjugate: str = ""
    conjugate_domain: tuple[str, ...] = ()
    maximiser: tuple[str, ...] = ()  # the arguments that attain it, where they are unique
    with_constant: tuple[str, ...] = ()  # f through other atoms, for a constant a, and a constant b

    exponent: int | None = None  # if f is written, printed and multiplied out as this power
    spelling: str = ""  # if f is written and printed through other atoms, and not by its name
    letters: tuple[str, ...] = ("u", "v", "w")  # preferred for the variable that lifts it
    fence: str = ""  # printed round the argument, in place of the name
    tex: str = ""  # the name, where TeX has a command for it
    python: str = ""  # one call on {0}, or on {0} and {1}, which for a list is folded over the rest
    sympy: Callable[..., Any] | None = None  # takes the module, and then the arguments

    def __repr__(self) -> str:
        return self.name

    @property
    def variadic(self) -> bool:
        return bool(self.fold)

    def argument(self, position: int) -> Argument:
        return self.arguments[0 if self.variadic else position]

    def direction(self, sign: int, position: int = 0) -> int:
        """1 if f rises in an argument of this sign (0 for any), −1 if it falls, and else 0."""
        below, above = self.argument(position).monotonicity
        return above if sign > 0 or below == above else below if sign < 0 else 0

    def bounds(self, lows: Sequence[Any], highs: Sequence[Any]) -> tuple[Any, Any]:
        """The least and the greatest value for arguments between these, if `value` is exact."""
        import numpy as np

        ends = self.value(*lows), self.value(*highs)
        if direction := self.direction(0):
            return ends if direction > 0 else ends[::-1]
        [low], [high] = lows, highs
        turn = self.value(np.maximum(low, np.minimum(high, 0)))
        if self.curvature == CONVEX:
            return turn, np.maximum(*ends)
        return np.minimum(*ends), turn


def folded(ufunc: str) -> Callable[..., Any]:
    def value(*entries: Any) -> Any:
        import numpy as np

        return reduce(getattr(np, ufunc), entries)

    return value


def on_domain(formula: Callable[..., tuple[Any, Any]], curvature: int) -> Callable[..., Any]:
    """`formula` takes NumPy and the arguments, and gives where they lie in the domain, and f."""

    def value(*arguments: Any) -> Any:
        import numpy as np

        with np.errstate(all="ignore"):
            inside, found = formula(np, *map(np.asarray, arguments))
            return np.where(inside, found, curvature * math.inf)[()]

    return value
