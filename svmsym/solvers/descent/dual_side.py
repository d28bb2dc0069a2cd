"""Descent on the QP's own variables, for sparse data with many rows and many features."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.solvers.descent.separable import Separable, by_block
from svmsym.solvers.matrices import is_better_dense
from svmsym.solvers.multipliers import centre_multipliers
from svmsym.solvers.optimality import Iterate, Optimality
from svmsym.solvers.qp import QP, Answer
from svmsym.solvers.span import Span

_MANY_VARIABLES, _MANY_COORDINATES = 1500, 500  # from which a factorisation takes a second
_FEW_EQUALITIES = 32  # beyond which no two may share a variable


class DualSide:
    share_of_target = 0.25

    @staticmethod
    def of(qp: QP) -> DualSide | None:
        if qp.size < _MANY_VARIABLES or any(block.kernel for block in qp.blocks):
            return None
        vectors = [block for block in qp.blocks if block.points.shape[1] > 1]
        width = sum(len(block.weight) * block.points.shape[1] for block in vectors)
        if width < _MANY_COORDINATES or not (qp.lower <= qp.upper).all():
            return None
        if len(qp.targets) > _FEW_EQUALITIES and np.bincount(qp.equalities.indices).max() > 1:
            return None
        entries = qp.equalities.nnz
        for block in qp.blocks:
            points = block.points
            count = points.nnz if sparse.issparse(points) else np.count_nonzero(points)
            entries += block.mix.nnz * count // points.shape[0]
        if is_better_dense(entries, qp.size, width):
            return None
        require_memory(
            48 * entries + 200 * (qp.size + width), f"a problem in {qp.size:,} variables"
        )
        return DualSide(qp)

    def __init__(self, qp: QP) -> None:
        from svmsym.solvers.sparse_loops import side_by_side  # it loads numba

        self.qp, pieces, weights, offsets = qp, [], [], []
        for block in qp.blocks:
            pieces.append((block.mix, sparse.csr_array(block.points)))
            weights.append(np.repeat(block.weight, block.points.shape[1]))
            shift = block.shift.reshape(len(block.weight), -1)
            offsets.append(np.ravel(shift @ block.points) if shift.any() else 0 * weights[-1])
        self.problem = Separable(
            side_by_side([*pieces, (qp.equalities, sparse.csr_array([[1.0]]))]),
            np.concatenate(weights),
            np.concatenate([*offsets, -qp.targets]),
            qp.diagonal,
            qp.linear,
            np.zeros(qp.size),
            qp.constant,
            qp.lower,
            qp.upper,
        )

    def answer(self, u: Array, v: Array) -> Answer:
        qp, own = self.qp, self.problem
        free, squares = (qp.lower < u) & (u < qp.upper), len(own.weight)
        conditions = Optimality(
            own.matrix,
            np.append(1 / own.weight, 0 * qp.targets),
            own.offset,
            np.abs(qp.targets),
            qp.diagonal,
            qp.linear,
            qp.constant,
            qp.lower,
            qp.upper,
            qp.mass,
            coordinates=squares,
            squares=squares,
            from_gram=False,
        )
        # The free variables decide the multipliers of equalities that are independent on them.
        equalities = qp.equalities[:, free]
        span = Span(equalities.toarray()) if len(qp.targets) <= _FEW_EQUALITIES else None
        decided = span.chosen if span else np.flatnonzero(np.diff(equalities.indptr))

        def idle_direction(column: int) -> Array:
            direction = np.zeros(len(v))
            direction[column] = 1.0
            if span:
                direction[squares + decided] = -span.express(equalities.toarray()[column - squares])
            return direction

        held = squares + np.setdiff1d(np.arange(len(qp.targets)), decided)
        v, ranges = centre_multipliers(conditions, Iterate(u, v, free), held, idle_direction)
        explicit, y = by_block(qp, v)
        ranges = {k: (y[k] + fall, y[k] + rise) for k, (fall, rise) in ranges.items()}
        gradient = np.where(free, 0.0, conditions.gradient(u, v))
        return Answer(u, y, explicit, gradient, "coordinate descent", ranges=ranges)
