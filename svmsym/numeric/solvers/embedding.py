"""A QP as a well-scaled `Saddle`, and the way back.

A block gives the columns mixᵀ·points for each of its K norms, with curvature 1/weight, so that its
part of v is weight·r. Points under a kernel, and wide ones, are first replaced by a factor of their
Gram matrix. Each column is then scaled by a power of two, which rounds nothing.

Where Σ_j c[k, j] = tᵀ(equalities·u) + Σ shift is fixed by the equalities, subtracting a centre μ
from the points moves only the multipliers: y = y_centred − t·(μᵀθ).
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from svmsym.errors import DataError
from svmsym.numeric.memory import require_memory
from svmsym.numeric.qp import QP, Array, Block
from svmsym.numeric.solvers import matrices
from svmsym.numeric.solvers.gram import factor_gram
from svmsym.numeric.solvers.matrices import EPS, SMALL, WIDE, WIDE_EPS, Matrix, dense
from svmsym.numeric.solvers.saddle import Saddle

_NEVER_WIDE = 100  # coordinates, up to which a Gram matrix saves nothing worth its lost digits


@dataclass
class _Part:
    """One block's columns of the saddle."""

    block: Block
    coordinates: Matrix  # of the points, less `centre`; or the factor of their Gram matrix
    gram: Array | None = None  # a kernel's
    spanning: Array | None = None  # for wide points: the rows whose span holds the others
    centre: Array | None = None
    totals: Array | None = None  # K × equalities: the t of each norm
    columns: slice = field(init=False)

    @property
    def is_factor(self) -> bool:
        return self.gram is not None or self.spanning is not None

    @property
    def width(self) -> int:
        return len(self.block.weight) * self.coordinates.shape[1]


class Embedding:
    def __init__(self, qp: QP, grams: list[Array | None]) -> None:
        """`grams` has the kernel matrix of each block that has a kernel."""
        self.qp = qp
        self.parts = [_part(qp, *pair) for pair in zip(qp.blocks, grams, strict=True)]
        squares = coordinates = 0
        for part in sorted(self.parts, key=lambda part: part.block.points.shape == (1, 1)):
            part.columns = slice(squares, squares + part.width)
            squares += part.width
            coordinates += part.width * (part.block.points.shape != (1, 1))
        matrix = _assemble(qp, self.parts, squares)
        curvature, offset = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1], WIDE)
        offset[squares:] = -qp.targets
        sizes = matrices.column_sizes(matrix)
        for part in self.parts:
            curvature[part.columns] = np.repeat(1 / part.block.weight, part.coordinates.shape[1])
            offset[part.columns] = _offset(qp, part).ravel()
            if part.is_factor:  # its small columns hold few digits, and must stay small
                sizes[part.columns] = sizes[part.columns].max(initial=0.0)
        self.scale = scale = matrices.power_of_two(sizes)
        matrix_data = matrix if isinstance(matrix, np.ndarray) else matrix.data
        matrix_data *= 1 / (scale if isinstance(matrix, np.ndarray) else scale[matrix.indices])
        curvature = curvature / scale / scale
        if not ((curvature[:squares] > 1e-290) & (curvature[:squares] < 1e290)).all():
            raise DataError("the data's squares lie outside float64's range: rescale the features")
        self.saddle = Saddle(
            matrix=matrix,
            curvature=curvature,
            offset=offset / scale,
            offset_terms=np.abs(qp.targets) / scale[squares:],
            diagonal=qp.diagonal,
            linear=qp.linear,
            constant=qp.constant,
            lower=qp.lower,
            upper=qp.upper,
            coordinates=coordinates,
            squares=squares,
            from_gram=any(part.is_factor for part in self.parts),
        )

    def explicit(self, v: Array) -> list[Array | None]:
        """Each block's weight·r, in the points' own coordinates. It is linear in v."""
        values = (v / self.scale).astype(float)
        found: list[Array | None] = []
        for part in self.parts:
            theta = values[part.columns].reshape(len(part.block.weight), part.coordinates.shape[1])
            if part.spanning is not None:
                triangle = part.coordinates[part.spanning]
                weights = solve_triangular(
                    triangle, theta.T, lower=True, trans=1, check_finite=False
                )
                theta = (_centred(part.block.points[part.spanning], part.centre).T @ weights).T
            found.append(None if part.gram is not None else theta)
        return found

    def displacement(self, explicit: list[Array | None]) -> Array:
        """y_centred − y, in extended precision."""
        total = np.zeros(len(self.qp.targets), WIDE)
        for part, theta in zip(self.parts, explicit, strict=True):
            if part.centre is not None and theta is not None:
                total += (theta @ part.centre.astype(WIDE)) @ part.totals
        return total

    def gradient(self, u: Array, explicit: list[Array | None], y: Array) -> tuple[Array, Array]:
        """g at exactly these float64 values, and a bound on the error of anyone's sum for it."""
        saddle, squares = self.saddle, self.saddle.squares
        v = np.zeros(saddle.width, WIDE)
        v[squares:] = y + self.displacement(explicit)
        rest = saddle.linear + saddle.diagonal * u.astype(WIDE)
        error, far = np.zeros(saddle.size), np.zeros(len(y))
        for part, theta in zip(self.parts, explicit, strict=True):
            block = part.block
            if theta is not None and part.centre is not None:
                far += (np.abs(theta) @ np.abs(part.centre)) @ np.abs(part.totals)
            if theta is not None and not part.is_factor:
                v[part.columns] = theta.ravel()
                continue
            if theta is None:
                points, theta = part.gram, block.weight[:, None] * block.coefficients(u)
            else:
                points = _centred(block.points, part.centre)
            rest += block.mix.T @ np.concatenate([matrices.wide_product(points, t) for t in theta])
            error += EPS * (abs(block.mix).T @ (abs(points) @ np.abs(theta).T).T.ravel())
        v *= self.scale
        noise = saddle.gradient_noise(u, v)
        gradient = saddle.matrix @ v.astype(float) + rest.astype(float)
        near = (np.abs(gradient) <= 1e3 * (noise + error)).nonzero()[0]
        gradient[near] = matrices.wide_product(saddle.matrix[near], v) + rest[near]
        error[near] += EPS / 2 * (abs(saddle.matrix[near]) @ np.abs(v).astype(float))
        if far.any():
            error += 2 * WIDE_EPS * (abs(saddle.equality_columns) @ (far * self.scale[squares:]))
        return gradient, error


def _part(qp: QP, block: Block, gram: Array | None) -> _Part:
    if gram is not None:
        return _Part(block, factor_gram(gram)[0], gram=gram)
    points = block.points
    count, dimension = points.shape
    if sparse.issparse(points) and matrices.is_better_dense(points.nnz, count, dimension):
        points = points.toarray()
    part = _Part(block, points)
    centre = _centre(points) if len(qp.targets) and count > 1 else None
    wide = dimension > max(count, _NEVER_WIDE)
    totals = None if centre is None else _totals(qp, block)
    # The centre lies outside the span of wide points, so there it must cancel altogether.
    if totals is not None and not (wide and (block.shift.any() or (totals @ qp.targets).any())):
        part.centre, part.totals, part.coordinates = centre, totals, _centred(points, centre)
    if wide:
        require_memory(40 * count**2, f"the Gram matrix of {count:,} points")
        part.coordinates, part.spanning = factor_gram(dense(part.coordinates @ part.coordinates.T))
    return part


def _centre(points: Matrix) -> Array | None:
    """A middle value of each column that lies far from 0, and 0 for the others; or None."""
    sample = points[:: max(1, points.shape[0] // 32)]
    if sparse.issparse(sample):
        columns = np.bincount(sample.indices, minlength=sample.shape[1]) > 0.75 * sample.shape[0]
        sample = sample[:, columns].toarray()
    else:
        columns = slice(None)
    ranked = np.sort(sample, axis=0)
    quarter = len(ranked) // 4
    middle, spread = ranked[len(ranked) // 2], ranked[-1 - quarter] - ranked[quarter]
    centre = np.zeros(points.shape[1])
    centre[columns] = np.where(np.abs(middle) > 4 * spread, middle, 0.0)
    if sparse.issparse(points):  # a mostly constant column of 0s and 1s is not far from 0
        centre[columns] *= spread > 0
    return centre if centre.any() else None


def _centred(points: Matrix, centre: Array | None) -> Matrix:
    if centre is None:
        return points
    if isinstance(points, np.ndarray):
        require_memory(points.nbytes, "a centred copy of the data")
        return points - centre
    ones = sparse.csr_array(np.ones((points.shape[0], 1)))
    return points - ones @ sparse.csr_array(centre[None])


def _totals(qp: QP, block: Block) -> Array | None:
    """For each k, the t with Σ_j mix[k, j] = tᵀ·equalities; None unless each has one."""
    norms, count = len(block.weight), block.points.shape[0]
    if (len(qp.targets) + norms) * qp.size > max(SMALL, 16 * qp.size):
        return None
    mix, equalities = block.mix, qp.equalities.toarray()
    owner = np.repeat(np.arange(mix.shape[0]) // count, np.diff(mix.indptr))
    sums = np.bincount(owner * qp.size + mix.indices, mix.data, norms * qp.size).reshape(norms, -1)
    totals = np.linalg.lstsq(equalities @ equalities.T, equalities @ sums.T)[0].T
    tidy = np.round(totals * 2**20) / 2**20
    for candidate in (tidy, totals):
        if (np.abs(candidate @ equalities - sums) <= EPS * np.abs(sums)).all():
            return candidate
    return None


def _offset(qp: QP, part: _Part) -> Array:
    shift = part.block.shift.reshape(len(part.block.weight), -1)
    offset = np.zeros((len(shift), part.coordinates.shape[1]), WIDE)
    if shift.shape[1] == 1:
        offset += shift.astype(WIDE) * dense(part.coordinates)
    elif shift.any():
        offset += [matrices.wide_combination(part.coordinates, row) for row in shift]
    if part.centre is not None and part.totals is not None:
        offset += np.outer(part.totals @ qp.targets + shift.sum(axis=1, dtype=WIDE), part.centre)
    return offset


def _assemble(qp: QP, parts: list[_Part], squares: int) -> Matrix:
    """M = [Z, Aᵀ], dense unless it is large and mostly zero."""
    size, width = qp.size, squares + len(qp.targets)
    nonzeros = qp.equalities.nnz + sum(
        part.block.mix.nnz * part.coordinates.size // max(1, part.coordinates.shape[0])
        for part in parts
    )
    what = f"a problem in {size:,} variables"
    if not matrices.is_better_dense(nonzeros, size, width):
        require_memory(48 * nonzeros + 200 * size, what)
        pieces = [
            part.block.mix.T.tocsr() @ _repeated(part.coordinates, len(part.block.weight))
            for part in sorted(parts, key=lambda part: part.columns.start)
        ]
        matrix = sparse.hstack([*pieces, qp.equalities.T.tocsr()], format="csr", dtype=float)
        matrix.eliminate_zeros()
        return sparse.csr_array(matrix)
    require_memory(size * (8 * width + 200), what)
    matrix = np.empty((size, width))
    matrix[:, squares:] = qp.equalities.toarray().T
    for part in parts:
        mix, (count, dimension) = part.block.mix, part.coordinates.shape
        small = mix.shape[0] * size <= SMALL
        mix = mix.toarray() if small else mix
        for k in range(len(part.block.weight)):
            start = part.columns.start + k * dimension
            own = mix if len(part.block.weight) == 1 else mix[k * count : (k + 1) * count]
            own = own.T if small else own.T.tocsr()
            for rows in matrices.chunks(size, dimension // 8):
                matrix[rows, start : start + dimension] = dense(own[rows] @ part.coordinates)
    return matrix


def _repeated(points: Matrix, times: int) -> Matrix:
    points = sparse.csr_array(points)
    return points if times == 1 else sparse.kron(sparse.eye_array(times), points, format="csr")
