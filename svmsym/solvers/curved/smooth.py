"""Newton's method, for a programme whose constraints only name the arguments of smooth terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.solvers.curved.terms import Terms, formulas
from svmsym.solvers.factorisations import cholesky
from svmsym.solvers.matrices import Matrix, gram_of_rows, weighted_gram
from svmsym.solvers.monitor import Monitor

MOST_FACTORISED = 1500  # unknowns; beyond them, conjugate gradients
MOST_STEPS = 60
UNSEEN = 1e-13  # a fall in the objective, relative to its terms, that rounding hides


@dataclass(frozen=True)
class Smooth:
    """Minimise constant + linear·z + Σ weights·terms(z) over x = z[free].

    The rows say that matrix·x + shift + pivots∘z[named] = 0.
    """

    constant: float
    linear: Array
    curved: list[tuple[Terms, Array]]
    free: Array
    named: Array
    matrix: Matrix
    shift: Array
    pivots: Array

    def lifted(self, x: Array, shift: Array | float = 0.0) -> Array:
        z = np.zeros(len(self.linear))
        z[self.free], z[self.named] = (
            x,
            ((self.matrix @ x if x.any() else 0) + shift) / -self.pivots,
        )
        return z

    def lowered(self, slopes: Array) -> Array:
        """The transpose of `lifted`."""
        return slopes[self.free] - (slopes[self.named] / self.pivots) @ self.matrix

    @cached_property
    def gram(self) -> Callable[[Array | None, Array], Array]:
        return gram_of_rows(self.matrix)


class SmoothPoint:
    """The objective and its derivatives in z."""

    def __init__(self, smooth: Smooth, z: Array) -> None:
        self.smooth, self.z = smooth, z
        self.values = [terms.values(z) for terms, _ in smooth.curved]
        parts = [w * values for (_, w), values in zip(smooth.curved, self.values, strict=True)]
        parts.append(np.append(smooth.linear * z, smooth.constant))
        self.objective = float(sum(part.sum() for part in parts))
        self.size = float(sum(np.abs(part).sum() for part in parts))

    @cached_property
    def gradient(self) -> Array:
        found = self.smooth.linear.copy()
        for (terms, weights), values in zip(self.smooth.curved, self.values, strict=True):
            [slopes] = terms.slopes(terms.arguments(self.z, values))
            found += np.bincount(terms.columns[0], slopes * weights[terms.owner], len(found))
        return found

    def hessian(self) -> tuple[Array, list[sparse.csr_array]]:
        """A diagonal, less each of these matrices' Gram matrix."""
        diagonal, lists = np.zeros(len(self.z)), []
        for (terms, weights), values in zip(self.smooth.curved, self.values, strict=True):
            at, emitted = terms.arguments(self.z, values), formulas(terms.atom)
            weight, [columns] = weights[terms.owner], terms.columns
            diagonal += np.bincount(columns, weight * emitted.second[0][0](*at), len(self.z))
            if emitted.outer:
                entries = np.sqrt(-weight * emitted.outer(*at)) * terms.slopes(at)[0]
                shape = terms.count, len(self.z)
                lists.append(sparse.csr_array((entries, (terms.owner, columns)), shape))
        return diagonal, lists


class SmoothSearch:
    """It always holds its best point, since the objective only falls."""

    def __init__(self, smooth: Smooth, monitor: Monitor, start: Array | None = None) -> None:
        self.smooth, self.monitor, self._estimates = smooth, monitor, 0
        start = np.zeros(len(smooth.free)) if start is None else start
        self._local = SmoothPoint(smooth, smooth.lifted(start, smooth.shift))

    def so_far(self) -> tuple[Array, Array]:
        """z, and each row's price."""
        smooth, local = self.smooth, self._local
        return local.z, local.gradient[smooth.named] / -smooth.pivots

    def run(self) -> bool:
        """Whether the steps die away, which they do not where the infimum is out of reach."""
        smooth, before, solve = self.smooth, np.inf, None
        # The gap is of second order in the gradient, but the dual's equalities are of first.
        wanted = min(self.monitor.target, 1e-5) ** 2 / 50
        for _ in range(MOST_STEPS):
            self.monitor.check()
            local = self._local
            gradient = smooth.lowered(local.gradient)
            step = solve(-gradient) if solve else None  # an old Hessian serves while it does well
            if step is None or not -gradient @ step <= 1e-4 * before:
                solve, step = self._newton(gradient, before)
            fall, change = float(-gradient @ step), smooth.lifted(step)
            if not (np.isfinite(fall + local.size) and local.objective):
                return False
            gap = abs(fall / local.objective) / 2
            self.monitor.tell(gap)
            is_hidden = fall <= UNSEEN * local.size
            if gap <= wanted or (is_hidden and fall > before / 4):
                return bool((np.abs(change) <= 1e-3 * (1 + np.abs(local.z))).all())
            if (found := self._searched(change, fall, is_hidden)) is None:
                return False
            self._local, before = found, fall
        return False

    def _searched(self, change: Array, fall: float, is_hidden: bool) -> SmoothPoint | None:
        """Far from the optimum, a loss that flattens out makes the step too short."""
        here, length = self._local, 1.0
        for _ in range(60):
            there = SmoothPoint(self.smooth, here.z + length * change)
            if is_hidden or there.objective <= here.objective - 0.1 * length * fall:
                break
            length /= 2
        else:
            return None
        if length == 1 and not is_hidden and there.objective < here.objective - 0.55 * fall:
            further = SmoothPoint(self.smooth, here.z + 1.7 * change)
            return further if further.objective < there.objective else there
        return there

    def _newton(
        self, gradient: Array, before: float
    ) -> tuple[Callable[[Array], Array] | None, Array]:
        """The Hessian's inverse, if it is factorised, and the step."""
        smooth, count = self.smooth, len(gradient)
        diagonal, lists = self._local.hessian()
        weights = diagonal[smooth.named] / smooth.pivots**2
        if count <= MOST_FACTORISED:
            require_memory(32 * count**2, f"a Newton step on {count:,} coupled unknowns")
            hessian = self._gram(weights, is_far=not lists and before > 1e-2 * self._local.size)
            for own in lists:
                through = (own[:, smooth.named] / smooth.pivots).tocsr() @ smooth.matrix
                rows = own[:, smooth.free] - through
                rows = rows if sparse.issparse(rows) else dense(rows)
                hessian -= weighted_gram(rows, np.ones(own.shape[0]))
            solve = partial(_solved, cholesky(hessian, diagonal[smooth.free]))
            return solve, solve(-gradient)

        def times(x: Array) -> Array:
            self.monitor.check()
            z = smooth.lifted(x)
            return smooth.lowered(diagonal * z - sum((own @ z) @ own for own in lists))

        sizes = diagonal[smooth.free] + weights @ smooth.matrix**2 / 100  # a full share does worse
        scaling = sparse.diags_array(1 / np.where(sizes > 0, sizes, 1.0))
        accuracy = np.clip(np.sqrt(before / self._local.size), 1e-4, 0.1)
        operator = LinearOperator((count, count), times, dtype=float)
        return None, cg(operator, -gradient, rtol=accuracy, maxiter=500, M=scaling)[0]

    def _gram(self, weights: Array, is_far: bool) -> Array:
        """Far from the optimum a sample of dense rows will do, for a few steps."""
        matrix = self.smooth.matrix
        stride = matrix.shape[0] // (200 * matrix.shape[1])
        self._estimates += 1
        if sparse.issparse(matrix) or stride < 3 or not is_far or self._estimates > 3:
            return self.smooth.gram(None, weights)
        stride += 1 - stride % 2  # classes often alternate
        return stride * weighted_gram(matrix[::stride], weights[::stride])


def _solved(root: Array, right: Array) -> Array:
    return lapack.dpotrs(root, right, lower=1)[0]
