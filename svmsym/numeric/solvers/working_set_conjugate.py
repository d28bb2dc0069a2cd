"""One step on all the free variables at once, where they are too many for a factorisation.

Working sets converge at a rate set by the Hessian's condition number. Conjugate gradients need only
its root, and a Nyström preconditioner takes the kernel's few large eigenvalues out of it.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from svmsym.numeric.kernels.tiling import slices, threads
from svmsym.numeric.qp import Array
from svmsym.numeric.solvers.working_set_problem import GroupedQP

_MOST_LANDMARKS = 1500
_MOST_FACTOR_ENTRIES = 2**25
_LANDMARK_SHARE = 8
_MOST_ITERATIONS = 100
_OVERSHOOT = 0.01  # the share of the variables that may pass their bounds
_SPARE = 1e-7  # of the diagonal: it bounds the preconditioner's condition number


class FreeFace:
    """The variables `free`, which are among the active ones, with the rest held."""

    def __init__(self, problem: GroupedQP, free: Array) -> None:
        self.groups, self.group = problem.groups, problem.groups.group[free]
        self.lower, self.upper = problem.lower[free], problem.upper[free]
        self.place = np.searchsorted(problem.active, free)
        self.product, self.products = problem.active_operator(free, free), 0
        entries = np.ones(len(free)), (self.group, np.arange(len(free)))
        self.members = sparse.csr_array(entries, shape=(self.groups.count, len(free)))
        self.factor, self.spare = _nystrom(problem, free)
        self.mass = self.members @ (1 / self.spare)
        weighted = np.sqrt(self.mass[self.groups.linked])[:, None] * self.groups.columns.T
        self.span = linalg.orth(weighted) if weighted.size else weighted
        self.factor = self._less_levels(self.factor)
        bands = slices(len(free), 1024)
        core = np.eye(self.factor.shape[1])
        with threads(self.factor.size) as spread:
            for start in range(0, len(bands), 4):
                core += sum(spread(self._gram, bands[start : start + 4]))
        self.core = linalg.cho_factor(core, check_finite=False)

    def descend(
        self, v: Array, gradient: Array, tolerance: float, expired: Callable[[], bool]
    ) -> tuple[Array, Array]:
        """Better values for the free variables, and the change in the active ones' gradient."""
        gradient = self._less_levels(gradient[:, None])[:, 0]
        step = self._newton_step(v, gradient, tolerance, expired)
        for _ in range(4):
            end = self._within_bounds(v + step)
            if end is not None and (slope := gradient @ (end - v)) < 0:
                change = self._multiply(end - v)
                curvature = (end - v) @ change[self.place]
                if curvature < -1.5 * slope:
                    return end, change
            step /= 3
        return v, self._multiply(0 * v)

    def _newton_step(
        self, v: Array, gradient: Array, tolerance: float, expired: Callable[[], bool]
    ) -> Array:
        step, direction, size = np.zeros(len(v)), np.zeros(len(v)), 1.0
        for _ in range(_MOST_ITERATIONS):
            scaled = self._precondition(gradient)
            size, previous = gradient @ scaled, size
            if not size > 0:
                break
            direction = size / previous * direction - scaled
            change = self._multiply(direction)[self.place]
            curvature = direction @ change
            if not curvature > 0:
                break
            step += size / curvature * direction
            gradient = self._less_levels((gradient + size / curvature * change)[:, None])[:, 0]
            beyond = np.count_nonzero((v + step < self.lower) | (v + step > self.upper))
            # Once variables pass their bounds this is the wrong face, and precision is wasted.
            tolerance = tolerance if not beyond else max(tolerance, self._wasted(v, step))
            if abs(gradient).max() <= tolerance or beyond > _OVERSHOOT * len(v) or expired():
                break
        return self._less_levels((step * self.spare)[:, None])[:, 0] / self.spare

    def _wasted(self, v: Array, step: Array) -> float:
        """About the change in the gradient from putting variables back within their bounds."""
        return (
            float((abs(np.clip(v + step, self.lower, self.upper) - v - step) * self.spare).max())
            / 4
        )

    def _within_bounds(self, end: Array) -> Array | None:
        """The nearest point within the bounds that has the same group sums."""
        for _ in range(20):
            clipped = np.clip(end, self.lower, self.upper)
            if np.array_equal(clipped, end):
                return end
            inside = (self.lower < clipped) & (clipped < self.upper)
            lost, count = self.members @ (end - clipped), self.members @ inside
            if lost[count == 0].any():
                return None
            end = clipped + (lost / np.maximum(count, 1))[self.group] * inside
        return None

    def _multiply(self, step: Array) -> Array:
        self.products += 1
        return self.product(step)

    def _precondition(self, gradient: Array) -> Array:
        """(LLᵀ + D)⁻¹ within the equalities, by Woodbury's identity."""
        small = linalg.cho_solve(
            self.core, (gradient / self.spare) @ self.factor, check_finite=False
        )
        return (gradient - self.factor @ small) / self.spare

    def _less_levels(self, gradients: Array) -> Array:
        """Each column less its best-fitting levels, so that D⁻¹ times it keeps the equalities."""
        root = np.sqrt(np.where(self.mass > 0, self.mass, 1))[:, None]
        fitted = (self.members * (1 / self.spare)) @ gradients / root
        fitted[self.groups.linked] = self.span @ (self.span.T @ fitted[self.groups.linked])
        levels, result = fitted / root, gradients.copy() if gradients.shape[1] == 1 else gradients
        for band in slices(len(result), 1 + 2**20 // (1 + result.shape[1])):
            result[band] -= levels[self.group[band]]
        return result

    def _gram(self, band: slice) -> Array:
        scaled = self.factor[band] / np.sqrt(self.spare[band, None])
        return scaled.T @ scaled


def _nystrom(problem: GroupedQP, free: Array) -> tuple[Array, Array]:
    """L and D with P[free, free] ≈ LLᵀ + diag(D), from the columns of a random few variables."""
    count = min(len(free) // _LANDMARK_SHARE, _MOST_LANDMARKS, _MOST_FACTOR_ENTRIES // len(free))
    landmarks = np.sort(np.random.default_rng(0).choice(free, max(count, 1), replace=False))
    square = problem.square(landmarks) - np.diag(problem.diagonal[landmarks])
    root, pivots, rank, _ = linalg.lapack.dpstrf(square, tol=1e-10 * abs(square).max(), lower=1)
    inverse = np.tril(root[:rank, :rank])
    inverse = (linalg.lapack.dtrtri(inverse, lower=1)[0] if rank else inverse).T
    factor = problem.rectangle(free, landmarks[pivots[:rank] - 1])

    def whiten(band: slice) -> None:
        factor[band] = factor[band] @ inverse

    with threads(factor.size) as spread:
        spread(whiten, slices(len(free), 512))
    own = problem.length[free] ** 2
    spare = np.maximum(own - np.einsum("ij,ij->i", factor, factor), 0)
    typical = max(float(np.median(spare)), _SPARE * float(own.mean())) or 1.0
    return factor, np.maximum(spare, typical)
