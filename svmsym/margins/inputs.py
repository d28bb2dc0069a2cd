"""Users' arguments as arrays: all of floats, or all of SymPy expressions if any is exact."""

from __future__ import annotations

import math
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np
import sympy
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground import labels
from svmsym.ground.arrays import as_labels, as_numbers, listed
from svmsym.ground.memory import dense
from svmsym.ground.rationals import shortest_decimal
from svmsym.ground.types import Array

_EXACT = (sympy.Basic, sympy.MatrixBase, Fraction)


def arrays(**named: Any) -> list[Array]:
    """A sparse matrix stays sparse among floats."""
    if any(map(_holds_exact, named.values())):
        return [_exact(value, name) for name, value in named.items()]
    return [as_numbers(value, name) for name, value in named.items()]


def is_exact(array: Array) -> bool:
    return bool(array.dtype == object)


def _holds_exact(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_exact, value))
    if isinstance(value, np.ndarray):
        return value.dtype == object and any(map(_holds_exact, value.flat))
    return isinstance(value, _EXACT)


def _exact(value: Any, name: str) -> Array:
    """A float stands for the decimal that it prints as: 0.1 is 1/10."""

    def entry(item: Any) -> sympy.Expr:
        if isinstance(item, sympy.Expr) and not isinstance(item, sympy.MatrixExpr):
            if item.is_extended_real is False or item.is_finite is False or item is sympy.nan:
                raise DataError(f"{name} holds {item}, which is not a real number")
            return item
        if not isinstance(item, Rational) and not (isinstance(item, Real) and math.isfinite(item)):
            raise DataError(
                f"{name} must be a rectangular array of real numbers, not hold {item!r}"
            )
        return sympy.Rational(shortest_decimal(item))

    given = np.array(dense(value) if sparse.issparse(value) else _unpacked(value), dtype=object)
    return each(entry, given)


def _unpacked(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_unpacked(item) for item in value]
    if isinstance(value, sympy.MatrixBase):
        return list(value) if 1 in value.shape else value.tolist()
    return value


def each(function: Any, array: Any) -> Array:
    return np.asarray(np.frompyfunc(function, 1, 1)(array), dtype=object)


def returned(array: Any) -> Any:
    """A float or an array of them, or else a SymPy expression or a column of them."""
    array = np.asarray(array)
    if not array.ndim:
        return array.item()
    return sympy.Matrix(array.tolist()) if is_exact(array) and array.ndim <= 2 else array


def one_number(array: Array, name: str) -> Any:
    if math.prod(array.shape) != 1:
        raise DataError(f"{name} must be one number, not of shape {array.shape}")
    return dense(array).item()


def signs(y: Any) -> Any:
    """Labels as ±1. Of any other two, the one that sorts later is +1, as in `solve`."""
    if _holds_exact(y):
        exact = _exact(y, "y")
        if all(entry in (1, -1) or entry.free_symbols for entry in exact.flat):
            return exact
        if any(entry.free_symbols for entry in exact.flat):
            raise DataError("beside symbols, each number in y must be 1 or -1")
        return _exact(signs(exact.astype(float)), "y")
    classes, positions = labels.coded(given := as_labels(y, "y"))
    if len(classes) == 2:
        return labels.signs(positions).astype(int)
    if not len(classes) or (len(classes) == 1 and classes[0] in (1, -1)):
        return given.astype(int)
    raise DataError(f"y must be 1 or -1, or else hold two classes, but it holds {listed(classes)}")


def regularisation(value: Any, argument: str = "lambda_") -> float:
    exact = isinstance(value, sympy.Expr) and value.is_number and value.is_real
    if isinstance(value, bool) or not (exact or isinstance(value, Real)):
        raise DataError(f"{argument} must be a number, not {value!r}")
    if not 0 <= value < 1e150:
        raise DataError(f"{argument} must be 0 or more, and below 1e150, not {value}")
    return float(value)
