"""Proving in integers that a matrix is positive semidefinite."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from flint import fmpq, fmpz_mat

from svmsym.errors import DataError
from svmsym.ground.rationals import exact_value

_MOST_WORK = 2e10  # entries × bits, over all the steps of an elimination
_MOST_BITS = 4e9  # in a table of integers


def as_integers(table: Any) -> tuple[Any, int]:
    """Python integers, and a scale that divides them into exactly these floats or fractions."""
    if table.dtype == object:
        numbers, scale = list(map(exact_value, table.flat)), 1
        for denominator in {number.denominator for number in numbers}:
            scale = math.lcm(scale, denominator)
            if scale.bit_length() * table.size > _MOST_BITS:
                raise DataError("cannot certify: the data's common denominator is too long")
        return np.array([int(x * scale) for x in numbers], object).reshape(table.shape), scale
    fractions, exponents = np.frexp(table)
    digits = np.ldexp(fractions, 53).astype(np.int64)
    zeros = np.maximum(np.frexp((digits & -digits).astype(float))[1] - 1, 0)
    exponents = np.where(digits == 0, 0, exponents - 53 + zeros)
    least = int(exponents.min(initial=0))
    return (digits >> zeros).astype(object) << (exponents - least).astype(object), 1 << -least


def require_semidefinite(table: Any, distinct: list[int]) -> None:
    """Repeating a row with its column keeps a matrix semidefinite, so `distinct` rows suffice."""
    if table.shape[0] != table.shape[1] or not np.array_equal(table, table.T):
        raise DataError(
            "cannot certify: the precomputed matrix is not exactly symmetric. Solve with "
            "(X + X.T) / 2"
        )
    proved = is_semidefinite(table[np.ix_(distinct, distinct)], _MOST_WORK)
    if not proved:
        finding = "is too large to be proved" if proved is None else "is not exactly"
        raise DataError(
            f"cannot certify: the precomputed matrix {finding} positive semidefinite, so the "
            "problem is not known to be convex. Where rounding is the cause, add a small multiple "
            "of the identity to the matrix, and solve again"
        )


def is_semidefinite(table: Any, work: float) -> bool | None:
    """Of a symmetric matrix. None if that much work does not decide it."""
    used = np.flatnonzero((table != 0).any(axis=0))
    table = table[np.ix_(used, used)]
    matrix = as_integers(table)[0].tolist()
    return _is_dominant(matrix) or _by_dominance(table) or _by_elimination(matrix, work)


def shifted(array: Any, shift: fmpq) -> Any:
    """(S + Sᵀ)/2 + shift·I over the last two axes, where the shift is of the size of rounding."""
    exact = np.array(list(map(exact_value, array.flat)), object).reshape(array.shape)
    if not 0 <= exact_value(shift) <= abs(exact).sum(axis=-1).max() / 2**30:
        raise DataError("the certificate shifts a psd matrix by more than rounding explains")
    identity = np.eye(array.shape[-1], dtype=int).astype(object)
    return (exact + exact.swapaxes(-1, -2)) / 2 + identity * exact_value(shift)


def block_diagonal(array: Any) -> Any:
    blocks, size = array.reshape(-1, *array.shape[-2:]), array.shape[-1]
    table = np.zeros((len(blocks) * size,) * 2, array.dtype)
    for k, block in enumerate(blocks):
        table[k * size : (k + 1) * size, k * size : (k + 1) * size] = block
    return table


def _is_dominant(rows: list[list[Any]]) -> bool:
    return all(2 * row[p] >= sum(map(abs, row)) for p, row in enumerate(rows))


def _by_dominance(table: Any) -> bool:
    """K = LLᵀ + E with E diagonally dominant. Floats only guess L: any L gives a valid proof."""
    try:
        with np.errstate(all="ignore"):
            rounded = table.astype(float)
            shift = np.linalg.eigvalsh(rounded)[0] / 2
            guess = np.linalg.cholesky(rounded - shift * np.eye(len(table)))
    except np.linalg.LinAlgError:
        return False
    if not np.isfinite(guess).all():
        return False
    guess[np.abs(guess) < 1e-25 * np.abs(guess).max()] = 0  # keeps the integers short
    (matrix, scale), (factor, root) = as_integers(table), as_integers(guess)
    lower = fmpz_mat(factor.tolist())
    rest = fmpz_mat(matrix.tolist()) * root**2 - lower * lower.transpose() * scale
    return _is_dominant(rest.tolist())


def _by_elimination(rows: list[list[int]], most_work: float) -> bool | None:
    """With a positive pivot, a matrix is semidefinite exactly when its Schur complement is."""
    matrix, count = fmpz_mat(rows), len(rows)
    previous: Any = 1
    work = 0
    while work < most_work:
        diagonal = [matrix[p, p] for p in range(count)]
        pivot = max(diagonal)
        if min(diagonal) < 0 or pivot == 0:
            return bool(matrix.is_zero())
        p = diagonal.index(pivot)
        column = fmpz_mat([[matrix[q, p]] for q in range(count)])
        matrix = (matrix * pivot - column * column.transpose()) / previous  # exact, by Bareiss
        previous, work = pivot, work + count**2 * (pivot.bit_length() + 500)
    return None
