"""The optimality conditions of a QP, as one symmetric matrix K over unknowns z with bounds.

z holds u, the equalities' multipliers y, and the vectors that have coordinates. With the force
F = sense·(Kz + r), an optimum has F ≥ 0 on a lower bound, F ≤ 0 on an upper, and F = 0 between.
`sense` is 1 for u and −1 for the rest, which makes F monotone in z. An inequality needs no slack
variable: its y is at most 0.

A few vectors' coordinates stay in z, since K then has the data's condition number and not its
square. Many are eliminated, as is each u with no bound and only its own square, as in the lasso.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.matrices import is_better_dense, power_of_two
from svmsym.solvers.qp import QP

_MOST_KEPT = 150  # unknowns that could be eliminated
_MOST_OFFSETS = 50  # equalities that may take up the features' means
_MOST_TABULATED = 2500  # unknowns, up to which K is held whole


class End(NamedTuple):
    """All that moves: r and the bounds. `terms` adds up the magnitudes of r's terms."""

    r: Array
    terms: Array
    lower: Array
    upper: Array


class System:
    """Its z is the `kept` part of the whole one, over `scale`, which balances K."""

    def __init__(self, qp: QP, inequalities: Array) -> None:
        self.qp, self._inequalities = qp, inequalities
        plain = [block for block in qp.blocks if block.kernel is None]
        parts = [qp.equalities.T]
        for block in plain:
            points, copies = sparse.csr_array(block.points), sparse.eye_array(len(block.weight))
            widths = np.tile(np.diff(points.indptr).astype(float), len(block.weight))
            require_memory(100 * widths @ np.diff(block.mix.indptr), "the path's copy of the data")
            parts.append(block.mix.T @ sparse.csr_array(sparse.kron(copies, points)))
        self._equal = np.setdiff1d(np.arange(len(qp.targets)), inequalities)[:_MOST_OFFSETS]
        coupling, self._means = _centred(sparse.csr_array(sparse.hstack(parts)), self._equal)
        firmness = [np.repeat(-1 / block.weight, block.points.shape[1]) for block in plain]
        self._diagonal = diagonal = np.concatenate([qp.diagonal, 0 * qp.targets, *firmness])
        self._grams = [self._gram(number) for number in range(len(qp.blocks))]
        scale, curvature = self._balance(coupling)

        is_u = np.arange(len(diagonal)) < qp.size
        lone = (qp.diagonal > 0) & np.isinf(qp.lower) & np.isinf(qp.upper)
        for block in qp.blocks:
            lone[block.mix.indices] = False
        gone = np.append(lone, diagonal[qp.size :] < 0)
        gone &= gone.sum() > _MOST_KEPT
        self.kept, self._gone = np.flatnonzero(~gone), np.flatnonzero(gone)
        self.width, self.size, self.scale = len(gone), len(self.kept), scale[self.kept]
        self.sense = np.where(is_u[self.kept], 1.0, -1.0)

        whole = sparse.block_array([[None, coupling], [coupling.T, None]], format="csr")
        whole = sparse.csr_array(whole + sparse.diags_array(diagonal))
        spread = sparse.csr_array(
            (self.scale, (np.arange(self.size), self.kept)), shape=(self.size, len(gone))
        )
        rows = spread @ whole
        self._own, links = sparse.csr_array(rows @ spread.T), rows[:, self._gone]
        self._links = dense(links) if is_better_dense(links.nnz, *links.shape) else links
        self._mixes = [
            (sparse.csr_array(spread[:, : qp.size] @ block.mix[span].T), weight, gram)
            for block, gram in zip(qp.blocks, self._grams, strict=True)
            if gram is not None
            for k, weight in enumerate(block.weight)
            for span in [slice(k * len(gram), (k + 1) * len(gram))]
        ]
        # An inner product is rounded in proportion to its two vectors' lengths.
        squares = links.power(2) @ np.abs(1 / diagonal[gone])
        self.lengths = np.sqrt(squares + (spread[:, : qp.size].power(2) @ curvature))
        self._table: Array | None = None
        if self.size <= _MOST_TABULATED:
            require_memory(32 * self.size**2, "the path's matrix")
            self._table = self.rows(np.arange(self.size))

    def _gram(self, number: int) -> Array | None:
        block = self.qp.blocks[number]
        if block.kernel is None:
            return None
        count = block.points.shape[0]
        require_memory(8 * count**2, f"the path's kernel matrix of {count:,} points")
        gram = block.kernel.between(block.points, block.points)
        for row in range(count):  # symmetric to the last place, in no more memory
            gram[row, :row] = gram[:row, row]
        return gram

    def _balance(self, coupling: sparse.csr_array) -> tuple[Array, Array]:
        """A power of two for each unknown, and each u's curvature under the kernels."""
        qp, diagonal, curvature = self.qp, self._diagonal, np.zeros(self.qp.size)
        for block, gram in zip(qp.blocks, self._grams, strict=True):
            if gram is not None:
                heights = np.outer(block.weight, abs(gram.diagonal()))
                curvature += heights.ravel() @ block.mix.power(2)
        squared, others = coupling.power(2), np.abs(diagonal[qp.size :])
        own = qp.diagonal + curvature + squared @ np.divide(1, others, 0 * others, where=others > 0)
        own = np.where(own > 0, own, own.max() if own.any() else 1.0)
        others = np.where(others > 0, others, (1 / own) @ squared)
        return 1 / power_of_two(np.sqrt(np.append(own, others))), curvature

    def rows(self, chosen: Array) -> Array:
        if self._table is not None:
            return self._table[chosen]
        rows = self._own[chosen].toarray()
        if len(self._gone):
            links = self._links[chosen] @ sparse.diags_array(1 / self._diagonal[self._gone])
            rows -= dense(links @ self._links.T)
        for mix, weight, gram in self._mixes:
            rows += weight * (mix @ (mix[chosen] @ gram).T).T
        return rows

    def _constants(self, qp: QP) -> tuple[Array, Array]:
        """The whole r, and its terms."""
        r, terms = [qp.linear.copy(), -qp.targets], [np.abs(qp.linear), np.abs(qp.targets)]
        for block, gram in zip(qp.blocks, self._grams, strict=True):
            shift = block.shift.reshape(len(block.weight), -1)
            if gram is None:
                r.append((shift @ block.points).ravel())
                terms.append((abs(shift) @ abs(block.points)).ravel() if shift.any() else r[-1])
            elif shift.any():
                shift, lengths = block.weight[:, None] * shift, np.sqrt(abs(gram.diagonal()))
                r[0] += (shift @ gram).ravel() @ block.mix
                terms[0] += np.outer(abs(shift) @ lengths, lengths).ravel() @ abs(block.mix)
        r[1:] = [np.concatenate(r[1:]) + qp.targets[self._equal] @ self._means]
        terms[1:] = [np.concatenate(terms[1:]) + abs(qp.targets[self._equal]) @ abs(self._means)]
        return np.concatenate(r), np.concatenate(terms)

    def end(self, qp: QP) -> End:
        """For a QP with the same matrices."""
        (r, terms), pivots = self._constants(qp), self._diagonal[self._gone]
        lower, upper = np.full((2, len(r)), [[-np.inf], [np.inf]])
        lower[: qp.size], upper[: qp.size] = qp.lower, qp.upper
        upper[qp.size + self._inequalities] = 0.0
        return End(
            self.scale * r[self.kept] - self._links @ (r[self._gone] / pivots),
            self.scale * terms[self.kept] + abs(self._links) @ abs(terms[self._gone] / pivots),
            lower[self.kept] / self.scale,
            upper[self.kept] / self.scale,
        )

    def closed(self, u: Array, y: Array, vectors: list[Array]) -> Array:
        """z, from u, y and the vectors that have coordinates."""
        rest = np.concatenate([y, *map(np.ravel, vectors)])
        rest[self._equal] += self._means @ rest
        return np.append(u, rest)[self.kept] / self.scale

    def opened(self, z: Array, qp: QP) -> tuple[Array, Array, list[Array | None]]:
        """u, y and each block's vectors, where they have coordinates."""
        whole, gone = np.zeros(self.width), self._gone
        whole[self.kept] = self.scale * z
        whole[gone] = -(self._constants(qp)[0][gone] + z @ self._links) / self._diagonal[gone]
        whole[qp.size + self._equal] -= self._means @ whole[qp.size :]
        sizes = [len(b.weight) * b.points.shape[1] * (b.kernel is None) for b in qp.blocks]
        u, y, *vectors, _ = np.split(whole, np.cumsum([qp.size, len(qp.targets), *sizes]))
        pairs = zip(qp.blocks, vectors, strict=True)
        return u, y, [None if b.kernel else flat.reshape(len(b.weight), -1) for b, flat in pairs]

    def gradient(self, qp: QP, u: Array, y: Array, vectors: list[Array | None]) -> Array:
        total = qp.linear + qp.diagonal * u + y @ qp.equalities
        for block, gram, own in zip(qp.blocks, self._grams, vectors, strict=True):
            if own is None:
                scores = block.weight[:, None] * block.coefficients(u) @ gram
            else:
                scores = (block.points @ own.T).T
            total += scores.ravel() @ block.mix
        return total


def _centred(coupling: sparse.csr_array, equal: Array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Less a combination of the equalities, in each column that this shortens a hundredfold.

    That centres a feature far from 0, where an offset can take up the difference.
    """
    offsets = coupling[:, equal]
    products = dense(offsets.T @ coupling)
    means = np.linalg.lstsq(products[:, equal], products)[0]
    means *= (means * products).sum(axis=0) > (1 - 1e-4) * coupling.power(2).sum(axis=0)
    means[:, equal] = 0.0
    moved = sparse.csr_array(means)
    return sparse.csr_array(coupling - offsets @ moved), moved
