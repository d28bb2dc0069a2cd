"""Users' arguments as checked arrays. Each error names the argument, and the row from 0."""

from __future__ import annotations

from collections.abc import Sized
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.types import Array, Points

LARGEST = 1e150  # the square of anything larger overflows
WHOLE = 2**53  # float64 holds every whole number below this


def as_numbers(value: Any, argument: str, largest: float = LARGEST) -> Points:
    """A finite float64 array, or a csr_array for sparse input. It is a copy only if it must be."""
    if sparse.issparse(value):
        return _sparse_numbers(value, argument)
    array = _as_array(value, argument)
    if array.dtype.kind in "cMmV":
        raise DataError(f"{argument} must hold real numbers, not {array.dtype}")
    if array.dtype.kind in "OUS":
        for position, entry in np.ndenumerate(array):
            if not _is_number(entry):
                raise _refusal(argument, position, f"{_shown(entry)}, not a number")
    array = np.asarray(array, dtype=np.float64, order="C")
    if array.size and not -largest <= array.min() <= array.max() <= largest:
        position = tuple(np.argwhere(~(np.abs(array) <= largest))[0])
        raise _refusal(argument, position, _fault(array[position]))
    return array


def as_exact_numbers(value: Any, argument: str) -> tuple[Points, Any]:
    """`as_numbers`, and a copy of the numbers themselves if it may have rounded any, else None."""
    if type(value) in (float, int, Fraction) and abs(value) < WHOLE and value == float(value):
        return np.array(float(value)), None
    array = value if sparse.issparse(value) else _as_array(value, argument)
    rounded = as_numbers(array, argument)
    is_float = array.dtype.kind == "f" and array.dtype.itemsize <= 8
    if (is_float and array is value) or not rounded.size:
        return rounded, None
    if is_float or array.dtype.kind in "biu":
        if rounded.min() > -WHOLE and rounded.max() < WHOLE:
            return rounded, None
        if is_float:  # a list or a table may mix floats with large whole numbers
            array = np.array(value.astype(object) if hasattr(value, "astype") else value, object)
    if array.dtype == object:
        if all(isinstance(x, float | int | Fraction) and x == float(x) for x in array.flat):
            return rounded, None
        require(
            (rounded != 0) | ~array.astype(bool), array, argument, "0, or large enough for a float"
        )
    return rounded, array.copy()


def _as_array(value: Any, argument: str) -> Array:
    if np.ma.is_masked(value):
        raise _refusal(argument, np.argwhere(value.mask)[0], "masked, so it has no value")
    try:
        return np.asarray(value)
    except (ValueError, TypeError):
        lengths = [len(row) if isinstance(row, Sized) else 1 for row in value]
        row = next((n for n, length in enumerate(lengths) if length != lengths[0]), None)
        detail = (
            f": row {row} has {lengths[row]} entries, and row 0 has {lengths[0]}" if row else ""
        )
        raise DataError(f"{argument} is not a rectangular array{detail}") from None


def _is_number(entry: Any) -> bool:
    try:
        float(entry)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(entry, str | bytes)


def _sparse_numbers(value: Any, argument: str) -> Points:
    if value.dtype.kind == "c" or value.ndim != 2:
        raise DataError(f"{argument} must be a two-dimensional matrix of real numbers")
    matrix = sparse.csr_array(value, dtype=np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    bad = np.flatnonzero(~(np.abs(matrix.data) <= LARGEST))
    if len(bad):
        row = np.searchsorted(matrix.indptr, bad[0], side="right") - 1
        raise _refusal(argument, (row, matrix.indices[bad[0]]), _fault(matrix.data[bad[0]]))
    return matrix


def as_labels(value: Any, argument: str) -> Array:
    """Labels of any one sortable type, none of them missing."""
    array = _as_array(value.toarray() if sparse.issparse(value) else value, argument)
    if array.dtype.kind == "f":
        as_numbers(array, argument)
    elif array.dtype.kind == "O" or (array.dtype.kind == "U" and not isinstance(value, np.ndarray)):
        entries = np.asarray(value, dtype=object)
        words = isinstance(entries.flat[0], str) if entries.size else False
        for position, entry in np.ndenumerate(entries):
            if not (
                isinstance(entry, str) if words else _is_number(entry) and np.isfinite(float(entry))
            ):
                fault = f"{_shown(entry)}: labels are all words or all numbers"
                raise _refusal(argument, position, fault)
        if not words and all(type(x) is not bool and x == int(x) for x in entries.flat):
            whole = np.array([int(x) for x in entries.flat], object).reshape(entries.shape)
            return whole.astype(np.int64) if np.all(abs(whole) < 2**63) else whole
    elif array.dtype.kind in "cV":
        raise DataError(f"{argument} must hold words or real numbers, not {array.dtype}")
    return array


def positive_number(value: Any, argument: str) -> float:
    real = isinstance(value, Real) and not isinstance(value, bool) and _is_number(value)
    if not real or not 0 < float(value) < np.inf:
        raise DataError(f"{argument} must be a positive, finite number, not {value!r}")
    return float(value)


def relative_tolerance(value: Any) -> float:
    if positive_number(value, "tolerance") >= 1:
        raise DataError(f"tolerance is a relative gap, so it must be below 1, not {value!r}")
    return float(value)


def require(holds: Array, values: Array, argument: str, what: str) -> None:
    if not np.all(holds):
        position = tuple(np.argwhere(~holds)[0]) if np.ndim(holds) else ()
        raise _refusal(argument, position, f"{_shown(values[position])}, but must be {what}")


def listed(labels: Array, most: int = 5) -> str:
    return ", ".join(map(_shown, labels[:most])) + (", …" if len(labels) > most else "")


def _refusal(argument: str, position: Any, fault: str) -> DataError:
    names = ("row", "column", *["entry"] * len(position))
    place = "".join(f", {name} {index}" for name, index in zip(names, position, strict=False))
    return DataError(f"{argument}{place}{',' * bool(place)} is {fault}")


def _shown(entry: Any) -> str:
    entry = entry.item() if isinstance(entry, np.generic) else entry
    return f"{entry:g}" if isinstance(entry, float) else repr(entry)[:60]


def _fault(number: Any) -> str:
    if np.isfinite(number):
        return f"{number:g}, past the limit of {LARGEST:g}"
    return "NaN" if np.isnan(number) else "infinity"
