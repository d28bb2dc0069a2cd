"""Index data: whole numbers that are positions in a set, or labels that stand for its members."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import listed, require
from svmsym.ground.types import Array
from svmsym.problem.model import Problem
from svmsym.symbolic.kernel_form import features

FIRST_INDEX = "first_index"


def first_index(value: Any) -> int | None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and value in (0, 1)):
        raise DataError(f"{FIRST_INDEX} must be 0 or 1, not {value!r}")
    return None if value is None else int(value)


def are_whole(labels: Array) -> bool:
    numbers = labels.dtype.kind in "iuf" or type(labels.flat[0]) is int
    return numbers and not np.any(labels % 1)


def counted(labels: Array) -> range | None:
    """The sorted labels as a range, if they are 0..n−1 or 1..n."""
    if are_whole(labels) and labels[0] in (0, 1) and labels[-1] - labels[0] == len(labels) - 1:
        return range(int(labels[0]), int(labels[-1]) + 1)
    return None


def by_set(problem: Problem, values: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """For each size, the values of all the data that indexes its set."""
    sets: dict[str, dict[str, Array]] = {}
    for declared in (d for d in problem.givens if d.kind == "index" and d.name in values):
        if values[declared.name].size:
            sets.setdefault(declared.size, {})[declared.name] = values[declared.name]
    return sets


def members(
    arrays: Mapping[str, Array], count: int | None, first: int | None, earlier: range | None
) -> Array:
    """The user's value for each member of the set that these arrays index.

    `count` is the set's size where other data fixes it. `earlier` has the members in an earlier
    reading, which settles what this data leaves open.
    """
    if (
        len({array.dtype.kind in "US" or type(array.flat[0]) is str for array in arrays.values()})
        > 1
    ):
        raise DataError(
            f"{' and '.join(arrays)} index one set, so they must all be words or all numbers"
        )
    found = np.unique(np.concatenate([array.ravel() for array in arrays.values()]))
    if count is None and earlier and len(found) < len(earlier) and are_whole(found):
        count = len(earlier)
    if "y" in arrays and len(found) == 1:
        raise DataError(
            f"y has only one class, {listed(found)}, in every row; the problem needs two or more"
        )
    if count is None or (first is None and len(found) == count):
        return found
    if not are_whole(found) and (first is None or found.dtype.kind != "f"):
        return found
    if first is None:
        first = _inferred(found, count, " with ".join(arrays), earlier)
    last = first + count - 1
    for name, array in arrays.items():
        inside = np.asarray((first <= array) & (array <= last) & (array % 1 == 0))
        require(inside, array, name, f"a position from {first} to {last}: it is out of range")
    return np.arange(first, last + 1)


def _inferred(found: Array, count: int, names: str, earlier: range | None) -> int:
    """Values outside 0..count are out of range either way, and the caller says so."""
    if 0 in found or count in found:
        return int(0 not in found)
    if earlier or found[0] < 0 or found[-1] > count:
        return earlier.start if earlier else 1
    raise DataError(
        f"{names} holds positions among {count} ({listed(found)}), but neither 0 nor {count}, so "
        f"they may count from 0 or from 1: say which, with {FIRST_INDEX}=0 or {FIRST_INDEX}=1"
    )


def renumbering(
    problem: Problem, names: list[str], labels: Array, is_fixed: bool, first: int | None
) -> tuple[str, ...]:
    """A note, where whole numbers were read as labels but were probably meant as positions."""
    size, span = problem.declarations[names[0]].size, counted(labels)
    tables = features(problem), problem.declarations.get("y")
    if is_fixed and not span and any(d and d.letters and d.letters[0].size == size for d in tables):
        remedy = "first_index=0 or first_index=1"
    elif first is not None and "y" not in names and not (span and span.start == first):
        remedy = f"{size}, which no data fixes"
    else:
        return ()
    note = (
        f"The values of {' and '.join(names)} ({listed(labels)}) were read as labels and "
        f"renumbered, in sorted order, to 1..{len(labels)}. If they are positions in 1..{size}, "
        f"pass {remedy}."
    )
    return (note,) if are_whole(labels) else ()
