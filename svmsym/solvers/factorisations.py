"""LAPACK's and SuperLU's factorisations, tolerant of rounding. Failure is an ArithmeticError."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.solvers.matrices import Matrix

RIDGE = 1e-14  # relative; it lets dependent columns through, and the iteration corrects for it


def dense_lu(system: Array) -> Callable[[Array], Array]:
    """The inverse of a Fortran-ordered matrix, which is overwritten, as a function."""
    if not len(system):
        return np.copy
    factors, pivots, info = lapack.dgetrf(system, overwrite_a=True)
    if info:  # a pivot cancelled to 0: give it the size of the rounding that it was lost in
        for k in (factors.diagonal() == 0).nonzero()[0]:
            factors[k, k] = EPSILON * (np.abs(factors[k, :k]) @ np.abs(factors[:k, k]))
        if not factors.diagonal().all():
            raise ArithmeticError
    return lambda right: lapack.dgetrs(factors, pivots, right)[0]


def cholesky(matrix: Array, shift: Array | float) -> Array:
    """The lower factor of matrix + diag(shift), with the least ridge that lets it exist."""
    for ridge in (RIDGE / 10, RIDGE * 1e2, RIDGE * 1e5):
        system = np.array(matrix.T, order="F")
        diagonal = np.einsum("ii->i", system)
        diagonal += shift + ridge * diagonal
        diagonal[diagonal == 0] = 1.0
        root, info = lapack.dpotrf(system, lower=1, overwrite_a=True, clean=0)
        if not info:
            return root
    raise ArithmeticError


def sparse_lu(matrix: Matrix) -> Callable[[Array], Array]:
    """The inverse of a sparse matrix, as a function."""
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.tocsc()).solve
    except RuntimeError as error:
        raise ArithmeticError from error
