"""Numbers as a person types them: 0.1 is 1/10, and so are "1/10" and the float 1/10."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import sympy
from scipy import sparse

from svmsym.errors import DataError, ProblemError
from svmsym.ground.rationals import exact_value, shortest_decimal, simple_fraction
from svmsym.ground.types import Array
from svmsym.symbolic.kernel_formula import parse_formula

TYPED_DIGITS = 12  # a float with more significant digits was computed, not typed
_LARGEST = 10**150


def digits(number: Any) -> int:
    return len(Decimal(str(number)).normalize().as_tuple().digits)


def real(given: Any, where: str) -> sympy.Expr:
    """A number, or a formula for one such as "1/sqrt(2)". Text is parsed, never evaluated."""
    found = given
    if isinstance(given, str | Decimal):
        text = re.sub(r"√\s*([0-9]+)", r"√(\1)", str(given).replace("−", "-"))
        text = re.sub(r"(?<=[0-9)])\s*√", "*√", text).replace("√", "sqrt")
        try:
            found = parse_formula(text.strip().removeprefix("+"), "", where)
        except ProblemError:
            found = None
    elif isinstance(given, float | np.floating | sympy.Float):
        number = float(given) if isinstance(given, sympy.Float) else given
        if math.isfinite(number):
            read = shortest_decimal if digits(number) <= TYPED_DIGITS else simple_fraction
            found = sympy.Rational(read(number))
    elif isinstance(given, Real) and not isinstance(given, bool):
        found = sympy.Rational(exact_value(given))
    if not (isinstance(found, sympy.Expr) and found.is_number and found.is_real):
        raise DataError(f"{where} is {given!r:.60}, not a number such as 0.5 or '1/3'")
    if abs(found) > _LARGEST:
        raise DataError(f"{where} is past the limit of 1e150")
    if found.is_Rational and found.q > _LARGEST**6:
        raise DataError(f"{where} is a fraction of more than 900 digits")
    return found


def fraction(given: Any, where: str) -> Fraction:
    found = real(given, where)
    if not found.is_Rational and not (found := sympy.expand(found)).is_Rational:
        raise DataError(f"{where} is {given!r:.60}, but an exercise is worked in fractions")
    return exact_value(found)


def table(given: Any, where: str) -> Array:
    """The entries as they were given, in an array of objects."""
    given = given.toarray() if sparse.issparse(given) else given
    if np.ma.is_masked(given):
        raise DataError(f"{where} has masked entries")
    if isinstance(given, np.ndarray) and given.dtype.kind == "f":  # a float32 keeps its digits
        return np.array(list(np.asarray(given).flat), object).reshape(given.shape)
    try:
        found = np.array(given, dtype=object)
    except ValueError:
        found = None
    if found is None or any(isinstance(entry, list | tuple | np.ndarray) for entry in found.flat):
        raise DataError(f"{where} is not a rectangular array")
    return found


def place(name: str, position: tuple[int, ...]) -> str:
    return name + "".join(f"[{index}]" for index in position)


def fractions(given: Any, name: str) -> Any:
    found = table(given, name)
    for position, entry in np.ndenumerate(found):
        found[position] = fraction(entry, place(name, position))
    return found if found.ndim else found.item()


def is_decimal(given: Any) -> bool:
    """Whether it is written with a point, and so may have been rounded."""
    written = isinstance(given, str | Decimal)
    return written and bool(
        re.fullmatch(r"\s*[-+−]?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?\s*", str(given))
    )
