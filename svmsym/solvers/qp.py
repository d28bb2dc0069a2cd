"""The structured QP that every dual becomes, and what a solver returns for it.

    minimise    ½ Σ_blocks Σ_k weight_k ‖r_k(u)‖² + ½ uᵀdiag(diagonal)u + linearᵀu + constant
    subject to  equalities · u = targets,   lower ≤ u ≤ upper

This is minus the dual, so its optimum is minus the primal's. With multipliers y for the
equalities, the reduced gradient is g = Pu + q + equalitiesᵀy. At the optimum g ≥ 0 on a lower
bound, g ≤ 0 on an upper bound and g = 0 between them. The primal's variables are the blocks'
weight_k·r_k, the entries of y, and the positive and negative parts of g.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy import sparse

from svmsym.ground.options import Method
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel
from svmsym.solvers.neighbours import Neighbours


@dataclass(frozen=True)
class Block:
    """K squared norms, left by one primal variable that enters the Lagrangian quadratically.

    With m points p_j and c = (mix·u + shift).reshape(K, m), r_k = Σ_j c[k, j] φ(p_j). φ is the
    kernel's feature map, or the identity where `kernel` is None. A scalar variable has the single
    point (1), so that r_k = (mix·u + shift)_k. `points` may be the user's own array. The
    variable is stored as origin + weight_k·r_k, which decides how it is rounded.
    """

    points: Points
    kernel: Kernel | None
    mix: sparse.csr_array
    shift: Array
    weight: Array
    origin: Array | float = 0.0

    def coefficients(self, u: Array) -> Array:
        return (self.mix @ u + self.shift).reshape(len(self.weight), -1)


@dataclass(frozen=True)
class QP:
    """Bounds may be infinite or equal. `equalities` may have no rows, or dependent ones."""

    blocks: tuple[Block, ...]
    diagonal: Array
    linear: Array
    constant: float
    equalities: sparse.csr_array
    targets: Array
    lower: Array
    upper: Array
    mass: float = 0.0  # where u is a step from an origin, that origin's Σ|u|

    @property
    def size(self) -> int:
        return len(self.linear)

    @staticmethod
    def nearest_to_zero(
        equalities: sparse.csr_array, targets: Array, lower: Array, upper: Array
    ) -> QP:
        """The easiest QP with these constraints, which tells whether any point meets them."""
        zeros = np.zeros(len(lower))
        return QP((), zeros + 1, zeros, 0.0, equalities, targets, lower, upper)

    @property
    def only_squares(self) -> bool:
        """Then the primal's constraints hold at 0, which is optimal if the squares can cancel."""
        return not (self.linear.any() or self.diagonal.any())

    def dense(self) -> tuple[Array, Array, float]:
        """P, q and the constant of ½uᵀPu + qᵀu + constant, for small problems."""
        hessian, linear, constant = np.diag(self.diagonal), self.linear.copy(), self.constant
        for block in self.blocks:
            points, count = block.points, block.points.shape[0]
            gram: Any = block.kernel.between(points, points) if block.kernel else points @ points.T
            gram = gram.toarray() if sparse.issparse(gram) else gram
            for k, weight in enumerate(block.weight):
                rows = slice(k * count, (k + 1) * count)
                mix, shift = block.mix[rows], block.shift[rows]
                mixed = weight * (mix.T @ gram)
                hessian += mix.T @ mixed.T
                linear += mixed @ shift
                constant += weight * shift @ gram @ shift / 2
        return hessian, linear, constant


@dataclass(frozen=True)
class Settings:
    """`progress` is told the relative gap as it falls. `deadline` is on time.monotonic's clock."""

    target: float
    method: Method = "auto"
    deadline: float | None = None
    cache_bytes: int = 2 * 2**30
    progress: Callable[[float], None] | None = None
    neighbours: Neighbours | None = None


@dataclass
class Answer:
    """A solver's best point, in the QP's own units. It proves nothing until it is verified.

    `u` lies within its bounds, and exactly on those that are active. `explicit` has, for each
    block without a kernel, the K × d array weight_k·r_k, solved for in its own right, since
    summing it from u can cancel every digit. For a block with a kernel it has the K × m weights
    on the points, or None where they are weight_k·c[k] at u. `gradient` is
    g at (`explicit`, u, y), and exactly 0 where u is strictly between its bounds at the optimum.
    `ranges` gives the optimal interval of each entry of y that is not unique.
    """

    u: Array
    y: Array
    explicit: list[Array | None]
    gradient: Array
    method: str
    stopped: Literal["time limit", "interrupt"] | None = None
    ranges: dict[int, tuple[float, float]] = field(default_factory=dict)
    unique: bool = True  # False where u is known not to be the only optimum
    negative_eigenvalue: float | None = None  # of a kernel matrix that was found indefinite

    @staticmethod
    def trivial(qp: QP, u: Array, method: str) -> Answer:
        """These multipliers, beside a primal point whose vectors and offsets are all 0."""
        zeros = (np.zeros((len(b.weight), b.points.shape[not b.kernel])) for b in qp.blocks)
        return Answer(u, np.zeros(len(qp.targets)), list(zeros), qp.linear, method)


class UnboundedQP(Exception):
    """The objective falls without limit along `ray`, so the primal is infeasible."""

    def __init__(self, ray: Array) -> None:
        super().__init__(ray)
        self.ray = ray


class InfeasibleQP(Exception):
    """No u meets the constraints, so the primal is unbounded or infeasible.

    `farkas` is a y with yᵀ(equalities·u − targets) > 0 for every u within the bounds.
    """

    def __init__(self, farkas: Array) -> None:
        super().__init__(farkas)
        self.farkas = farkas
