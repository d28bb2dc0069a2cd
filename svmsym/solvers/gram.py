"""Coordinates for points that are known through their Gram matrix: G = LLᵀ."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, lapack

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.solvers.matrices import power_of_two


def factor_gram(gram: Array) -> tuple[Array, Array]:
    """L, with as many columns as G's numerical rank, and the rows on which L is triangular.

    Pivoted Cholesky on the equilibrated matrix errs by a few roundings of each entry.
    """
    lengths = power_of_two(np.sqrt(np.maximum(gram.diagonal(), 0.0)))
    scaled = gram / lengths
    scaled /= lengths[:, None]
    noise = 8 * EPSILON * max(1.0, np.sqrt(len(gram)) / 4)
    packed, order, rank, _ = lapack.dpstrf(scaled.T, tol=4 * noise, lower=1, overwrite_a=True)
    triangle = np.tril(packed[:, :rank])
    # Entries that are rounding error over a small pivot would make repeated points look distinct.
    triangle[np.abs(triangle) * triangle.diagonal() <= noise] = 0.0
    factor = np.empty_like(triangle, order="C")
    factor[order - 1] = triangle
    factor *= lengths[:, None]
    return factor, order[:rank] - 1


def negative_eigenvalue(gram: Array) -> float | None:
    """The least eigenvalue, if it is further below 0 than rounding explains."""
    if not gram.size:
        return None
    least = float(eigh(gram, eigvals_only=True, subset_by_index=(0, 0), check_finite=False)[0])
    return least if least < -64 * EPSILON * len(gram) * np.abs(gram).max() else None


def orthogonal_points(points: Points) -> sparse.csr_array:
    """A unit vector for each distinct point.

    RBF maps distinct points to independent vectors, so only repeated ones can truly cancel. A QP
    has the same rays with any other independent vectors, and with these float64 can tell.
    """
    points = sparse.csr_array(points, copy=True)
    points.sum_duplicates()
    points.eliminate_zeros()
    rows = (slice(*ends) for ends in pairwise(points.indptr))
    keys = ((points.indices[row].tobytes(), points.data[row].tobytes()) for row in rows)
    seen: dict[tuple[bytes, bytes], int] = {}
    axes = [seen.setdefault(key, len(seen)) for key in keys]
    return sparse.eye_array(len(seen), format="csr")[axes]
