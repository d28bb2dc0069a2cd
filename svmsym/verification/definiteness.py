"""Whether a kernel's matrix is positive semidefinite on this data.

If it is not, the dual is not concave, and the KKT conditions prove no optimum.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Points
from svmsym.kernels import Kernel
from svmsym.kernels.precomputed import PsdData
from svmsym.kernels.wide import lengths
from svmsym.numeric.data import Data, stacked
from svmsym.problem.records import Record
from svmsym.report import Row

NAME = "kernel is positive semidefinite"
MOST_POINTS = 12_000  # for a whole Cholesky factorisation
_EIGENVALUE_POINTS = 2_000


def definiteness_rows(record: Record, data: Data) -> Iterator[Row]:
    for space, kernel in data.kernels.items():
        if not kernel.positive_semidefinite:
            members = [d.name for d in record.lifted.problem.givens if d.is_vector_of(space)]
            yield _row(
                kernel, stacked([data.values[name] for name in members if name in data.values])
            )


def _row(kernel: Kernel, points: Points) -> Row:
    count = points.shape[0]
    # Binding has refused psd data with a negative eigenvalue, so there is none to look for.
    most = _EIGENVALUE_POINTS // (20 if isinstance(kernel, PsdData) else 1)
    rows = np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))
    # Scaling to a unit diagonal keeps the signs of the eigenvalues, and evens out the rounding.
    scale = lengths(kernel, points)
    scale[scale == 0] = np.min(scale, where=scale > 0, initial=1)
    unscaled = kernel.between(points[rows], points, rows)
    gram = unscaled / np.outer(scale[rows], scale[rows])
    share = 8 * kernel.rounding(
        points
    )  # times the matrix's norm, what rounding does to an eigenvalue
    allowed = share * float(np.linalg.norm(gram)) * np.sqrt(len(rows))
    least = float(linalg.eigvalsh(gram, subset_by_index=(0, 0))[0])
    if least < -allowed:
        least = min(
            float(linalg.eigvalsh(unscaled, subset_by_index=(0, 0))[0]), least * scale.min() ** 2
        )
        part = "" if len(rows) == count else f" on {len(rows)} of the points"
        note = (
            f"the kernel matrix{part} has the eigenvalue {least:.3g}, so a KKT point "
            "need not be a global optimum"
        )
        return Row(NAME, False, -least, allowed, note=note)
    if count > MOST_POINTS:
        note = f"not established: {count} points are more than the {MOST_POINTS} that can be tested"
        return Row(NAME, False, note=note)
    if count > len(rows):
        require_memory(16 * count**2, "testing the kernel matrix")
        gram = kernel.between(points, points)
        gram /= scale
        gram /= scale[:, None]
        allowed = share * float(np.linalg.norm(gram)) * np.sqrt(count)
        gram[np.diag_indices(count)] += allowed
        try:
            linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            return Row(
                NAME, False, note=f"the kernel matrix has an eigenvalue below {-allowed:.3g}"
            )
    return Row(NAME, True, max(-least, 0.0), allowed)
