"""Reading a student's answer: its letters, its shapes, and how exact each number is."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import sympy

from svmsym.errors import DataError
from svmsym.exercises import typed
from svmsym.exercises.margin import margin_of
from svmsym.exercises.system import System, Values
from svmsym.ground.rationals import exact_value
from svmsym.ground.types import Array
from svmsym.numeric.parts import trimmed
from svmsym.render.names import symbol
from svmsym.render.notation import Notation

MARGIN, OBJECTIVE = "the margin", "the objective"  # no problem can have these names
_ROUNDING = Fraction(1, 10**11)  # of a computed float, relative to the largest beside it


class Given(NamedTuple):
    """The true value lies within `radius` of `value`."""

    value: Any
    radius: Fraction


class Answer(NamedTuple):
    unknowns: dict[int, Given]
    results: dict[str, Given]  # the margin and the objective


def askable(system: System) -> list[str]:
    return [d.name for d in system.lifted.unknowns if system.has_coordinates(d.name)]


def visible(system: System, name: str) -> Array:
    """The numbers of a name's unknowns, in the shape that `solve` gives it."""
    return trimmed(system.numbers(name), system.record.scope[name])


def _folded(name: str) -> str:
    """theta_0, θ₀ and θ_0 are one name."""
    return unicodedata.normalize("NFKC", name).replace("_", "")


def own_name(system: System, notation: Notation, key: Any) -> str:
    """The exercise's letters come first, and then the problem's own."""
    names = [declared.name for declared in system.lifted.unknowns]
    results = {"objective": OBJECTIVE} | ({"margin": MARGIN} if margin_of(system) else {})
    shown = {notation[name]: name for name in names}
    spelt = key.rstrip("_") if isinstance(key, str) else ""
    printed = [own for new, own in shown.items() if _folded(symbol(new).text) == _folded(spelt)]
    taken = {notation[d.name] for d in system.lifted.givens if not d.gram}
    if spelt in shown or len(printed) == 1:
        name = shown.get(spelt) or printed[0]
    elif spelt in names and spelt not in taken:
        name = spelt
    elif spelt in results:
        return results[spelt]
    else:
        known = ", ".join([*(notation[name] for name in askable(system)), *results])
        raise DataError(
            f"the exercise has no unknown {key!r}: it has {known}. For other letters, pass rename"
        )
    if not system.has_coordinates(name):
        raise DataError(f"{key} has no coordinates under this kernel: give the multipliers")
    return name


def read_answer(
    system: System, notation: Notation, answer: Any, places: int | None, key: Values
) -> Answer:
    """Only the size of the `key`'s values is used, to tell what a float's rounding can be."""
    if not hasattr(answer, "items"):
        raise DataError(f"answer must map names to values, not be a {type(answer).__name__}")
    whole = isinstance(places, Integral) and not isinstance(places, bool)
    if places is not None and not (whole and 1 <= places <= typed.TYPED_DIGITS):
        raise DataError(f"places must be a whole number from 1 to 12, not {places!r}")
    found, spelt = Answer({}, {}), {}  # type: ignore[var-annotated]
    for written, value in answer.items():
        name = own_name(system, notation, written)
        if spelt.setdefault(name, written) != written:
            raise DataError(f"{spelt[name]} and {written} are one thing, given twice")
        if value is None:
            continue
        if name in (MARGIN, OBJECTIVE):
            number = (typed.real if name == MARGIN else typed.fraction)(value, written)
            size = exact_value(abs(float(number)))
            found.results[name] = Given(number, _radius(value, places, size))
            continue
        numbers = visible(system, name)
        size = max((abs(exact_value(key[z])) for z in numbers.flat), default=Fraction())
        for position, entry in np.ndenumerate(_shaped(value, numbers.shape, written)):
            if entry is not None:
                number = typed.fraction(entry, typed.place(written, position))
                found.unknowns[int(numbers[position])] = Given(number, _radius(entry, places, size))
    if not found.unknowns and not found.results:
        raise DataError("the answer holds no values, so there is nothing to mark")
    return found


def _shaped(value: Any, shape: tuple[int, ...], written: str) -> Array:
    """A column is as good as a row."""
    if isinstance(value, Mapping):
        raise DataError(f"{written} must be a list, with None for any entry that is left out")
    entries = typed.table(value, written)
    if np.squeeze(entries).shape != tuple(count for count in shape if count != 1):
        has, needs = (" × ".join(map(str, own)) or "1" for own in (entries.shape, shape))
        raise DataError(f"{written} needs {needs} {'values' if shape else 'value'}, but has {has}")
    return entries.reshape(shape)


def _radius(entry: Any, places: int | None, size: Fraction) -> Fraction:
    """A fraction is exact. So is a decimal, unless it was computed or `places` says otherwise."""
    is_float = isinstance(entry, float | np.floating | sympy.Float)
    if places and (is_float or typed.is_decimal(entry)):
        return Fraction(1, 2 * 10 ** int(places))
    if is_float and typed.digits(entry) > typed.TYPED_DIGITS:
        return _ROUNDING * (size or Fraction(1, 1000))
    return Fraction()
