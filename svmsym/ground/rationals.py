"""The three fractions that a float may stand for. A number that is no float stands for itself."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np


def exact_value(number: Any) -> Fraction:
    """The number itself, so 0.1 is 3602879701896397/2⁵⁵. For proofs about what was computed."""
    if hasattr(number, "denominator"):
        return Fraction(int(number.numerator), int(number.denominator))
    held = number if hasattr(number, "as_integer_ratio") else float(number)
    return Fraction(*held.as_integer_ratio())


def shortest_decimal(number: Any) -> Fraction:
    """The decimal that it prints as, so 0.1 is 1/10. For numbers that a person typed."""
    return Fraction(str(number)) if isinstance(number, float | np.floating) else exact_value(number)


def simple_fraction(number: Any) -> Fraction:
    """A short fraction that rounds to it, such as 1/13, else its shortest decimal. For display."""
    short = exact_value(number).limit_denominator(10**6)
    return short if float(short) == number else shortest_decimal(number)
