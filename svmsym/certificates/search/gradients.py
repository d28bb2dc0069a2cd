"""Derivatives for the search, in the entries that a claim stores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from flint import arb, fmpq

from svmsym.certificates.checking.spaces import KernelSpace, Real, Space
from svmsym.certificates.search.pivoting import dyadic
from svmsym.certificates.search.repair import Gradient

TINY = fmpq(1, 2**100)


def metric(space: Space, vector: list[Real]) -> list[Real]:
    """The gradient of ⟨vector, ·⟩."""
    return space.products(vector) if isinstance(space, KernelSpace) else vector


def along(number: int, entries: Iterable[Real], factor: Real) -> Gradient:
    return {(number, k): factor * entry for k, entry in enumerate(entries) if entry}


def combined(parts: Iterable[tuple[Real, Gradient]]) -> Gradient:
    found: Gradient = {}
    for factor, gradient in parts:
        for key, c in gradient.items():
            found[key] = found[key] + factor * c if key in found else factor * c
    return found


def differences(function: Callable[[Sequence[Real]], Real], numbers: Sequence[Real]) -> list[Real]:
    """Balls are long enough for a difference quotient to be as good as a float derivative."""
    start, found = function(numbers), []
    for k, number in enumerate(numbers):
        step = (abs(arb(number).mid()) + TINY) / 2**48
        found.append((function([*numbers[:k], number + step, *numbers[k + 1 :]]) - start) / step)
    return found


def middle(number: Real) -> fmpq:
    return dyadic(number, 100) if isinstance(number, arb) else number


def size_of(coefficients: Iterable[Any]) -> float:
    return max((abs(float(c)) for c in coefficients), default=0) or 1.0
