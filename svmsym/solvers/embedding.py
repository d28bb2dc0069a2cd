"""A QP as well-scaled `Optimality` conditions, and the way back.

A block gives the columns mixᵀ·points for each of its K norms, with curvature 1/weight, so that its
part of v is weight·r. Each column is then scaled by a power of two, which rounds nothing.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array
from svmsym.solvers import matrices
from svmsym.solvers.matrices import SMALL, Matrix
from svmsym.solvers.optimality import Optimality
from svmsym.solvers.parts import Part
from svmsym.solvers.qp import QP


class Embedding:
    def __init__(self, qp: QP, grams: list[Array | None]) -> None:
        """`grams` has the kernel matrix of each block that has a kernel."""
        self.qp = qp
        self.parts = [Part(qp, *pair) for pair in zip(qp.blocks, grams, strict=True)]
        squares = coordinates = 0
        for part in sorted(self.parts, key=lambda part: part.is_scalar):
            part.columns = slice(squares, squares + part.width)
            squares += part.width
            coordinates += 0 if part.is_scalar else part.width
        matrix = _assemble(qp, self.parts, squares)
        curvature, offset = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1], WIDE)
        offset[squares:] = -qp.targets
        sizes = matrices.column_sizes(matrix)
        for part in self.parts:
            curvature[part.columns] = np.repeat(1 / part.block.weight, part.coordinates.shape[1])
            offset[part.columns] = part.offset(qp.targets).ravel()
            if part.is_factor:  # its small columns hold few digits, and must stay small
                sizes[part.columns] = sizes[part.columns].max(initial=0.0)
        self.scale = scale = matrices.power_of_two(sizes)
        matrix_data = matrix if isinstance(matrix, np.ndarray) else matrix.data
        matrix_data *= 1 / (scale if isinstance(matrix, np.ndarray) else scale[matrix.indices])
        curvature = curvature / scale / scale
        if not ((curvature[:squares] > 1e-290) & (curvature[:squares] < 1e290)).all():
            raise DataError("the data's squares lie outside float64's range: rescale the features")
        self.conditions = Optimality(
            matrix=matrix,
            curvature=curvature,
            offset=offset / scale,
            offset_terms=np.abs(qp.targets) / scale[squares:],
            diagonal=qp.diagonal,
            linear=qp.linear,
            constant=qp.constant,
            lower=qp.lower,
            upper=qp.upper,
            mass=qp.mass,
            coordinates=coordinates,
            squares=squares,
            from_gram=any(part.is_reduced for part in self.parts),
        )

    def explicit(self, v: Array) -> list[Array | None]:
        """Each block's weight·r, in the points' own coordinates. It is linear in v."""
        values = (v / self.scale).astype(float)
        return [part.explicit(values[part.columns]) for part in self.parts]

    def displaced(self, y: Array, explicit: list[Array | None], sign: int) -> Array:
        """y_centred from y, or with a `sign` of −1 the reverse. The sum cancels, so it is exact."""
        for part, theta in zip(self.parts, explicit, strict=True):
            if part.centre is not None and theta is not None:
                y = matrices.exact_affine(part.shares, sign * theta[:, part.centre != 0].ravel(), y)
        return y

    def gradient(self, u: Array, explicit: list[Array | None], y: Array) -> tuple[Array, Array]:
        """g at exactly these float64 values, and a bound on the error of anyone's sum for it."""
        conditions, squares = self.conditions, self.conditions.squares
        v = np.zeros(conditions.width, WIDE)
        v[squares:] = self.displaced(y, explicit, 1)
        rest = conditions.linear + conditions.diagonal * u.astype(WIDE)
        error = np.zeros(conditions.size)
        for part, theta in zip(self.parts, explicit, strict=True):
            block = part.block
            if theta is not None and not part.is_reduced:
                v[part.columns] = theta.ravel()
                continue
            points: Matrix = part.gram
            if theta is None:
                theta = block.weight[:, None] * block.coefficients(u)
            else:
                points = part.centred(block.points)
            rest += block.mix.T @ np.concatenate([matrices.wide_product(points, t) for t in theta])
            error += EPSILON * (abs(block.mix).T @ (abs(points) @ np.abs(theta).T).T.ravel())
        v *= self.scale
        noise = conditions.gradient_noise(u, v)
        gradient = conditions.matrix @ v.astype(float) + rest.astype(float)
        free = (conditions.lower < u) & (u < conditions.upper)
        near = (free | (np.abs(gradient) <= 1e3 * (noise + error))).nonzero()[0]
        gradient[near] = matrices.wide_product(conditions.matrix[near], v) + rest[near]
        error[near] += EPSILON / 2 * (abs(conditions.matrix[near]) @ np.abs(v).astype(float))
        return gradient, error


def _assemble(qp: QP, parts: list[Part], squares: int) -> Matrix:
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
            part.block.mix.T.tocsr() @ matrices.repeated(part.coordinates, len(part.block.weight))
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
