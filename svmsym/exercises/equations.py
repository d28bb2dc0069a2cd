"""Solving linear equations among polynomials, one at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from copy import copy

from flint import fmpq

from svmsym.certificates.checking.spaces import ZERO
from svmsym.exercises.system import Polynomial, System


def monomials(polynomial: Polynomial) -> Iterator[tuple[tuple[int, ...], fmpq]]:
    """Each term's unknowns, with repeats, and its coefficient."""
    held = unknowns_in(polynomial)
    for powers, coefficient in polynomial.terms():
        yield tuple(z for z in held for _ in range(powers[z])), coefficient


def unknowns_in(polynomial: Polynomial) -> list[int]:
    if polynomial.is_constant():
        return []
    return [z for z, degree in enumerate(polynomial.degrees()) if degree]


def constant_of(polynomial: Polynomial) -> fmpq | None:
    return next(iter(polynomial.coeffs()), ZERO) if polynomial.is_constant() else None


class Solved:
    """Each unknown in terms of those that are still free. The `kept` ones always stay free."""

    def __init__(self, system: System, kept: Collection[int] = ()) -> None:
        self.forms, self.kept = system.letters, kept

    def __call__(self, polynomial: Polynomial) -> Polynomial:
        return polynomial.compose(*self.forms)

    def copy(self) -> Solved:
        return copy(self)

    def impose(self, equation: Polynomial) -> bool:
        """Solve it for one of its unknowns, if it is affine in those that are not kept."""
        left = self(equation)
        slopes = {z: left.derivative(z) for z in unknowns_in(left) if z not in self.kept}
        if not slopes or not all(slope.is_constant() for slope in slopes.values()):
            return False
        z = max(slopes)  # multipliers and slacks come last, and hold up the fewest others
        step = left / constant_of(slopes[z])
        self.forms = tuple(form - form.derivative(z) * step for form in self.forms)
        return True
