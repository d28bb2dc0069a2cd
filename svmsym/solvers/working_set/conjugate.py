"""One step on all the free variables at once, where they are too many for a factorisation.

Working sets converge at a rate set by the Hessian's condition number. Conjugate gradients need only
its root, and a Nyström preconditioner takes the kernel's few large eigenvalues out of it.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from svmsym.ground.types import Array
from svmsym.kernels.tiling import slices, threads
from svmsym.solvers.working_set.problem import GroupedQP

_MOST_LANDMARKS = 1500
_MOST_FACTOR_ENTRIES = 2**25
_LANDMARK_SHARE = 8
_MOST_PRODUCTS = 120
_MOST_FACES = 8
_OVERSHOOT = 0.04  # the share of the variables that may pass their bounds
_SPARE = 1e-7  # of the diagonal: it bounds the preconditioner's condition number


class FreeFace:
    """The variables `free`, which are among the active ones, with the rest held."""

    def __init__(self, problem: GroupedQP, free: Array) -> None:
        self.groups, self.group = problem.groups, problem.groups.group[free]
        self.lower, self.upper = problem.lower[free], problem.upper[free]
        self.place, self.active = np.searchsorted(problem.active, free), len(problem.active)
        self.product, self.products, self.setups = problem.active_operator(free, free), 0, 1
        entries = np.ones(len(free)), (self.group, np.arange(len(free)))
        self.members = sparse.csr_array(entries, shape=(self.groups.count, len(free)))
        self.factor, self.spare = _nystrom(problem, free)

    def descend(
        self, start: Array, gradient: Array, tolerance: float, expired: Callable[[], bool]
    ) -> tuple[Array, Array]:
        """Better values for the free variables, and the change in the active ones' gradient.

        Variables that pass a bound are held there, and the others go on. That can raise the
        objective for a while, so the best point is kept.
        """
        v, change, best, fall = start, np.zeros(self.active), None, 0.0
        for face in range(_MOST_FACES):
            loose = (self.lower < v) & (v < self.upper)
            self._prepare(loose)
            if not face:
                gradient = self._less_levels(gradient)
            step = self._newton_step(v, gradient + change[self.place], tolerance, expired)
            v = self._within_bounds(v, step)
            change = self._multiply(v - start)
            reached = -(v - start) @ (gradient + change[self.place] / 2)
            if reached > fall:
                best, fall = (v, change), reached
            stayed = np.array_equal(loose, (self.lower < v) & (v < self.upper))
            if stayed or self.products >= _MOST_PRODUCTS or expired():
                break
        return best or (start, np.zeros(self.active))

    def _newton_step(
        self, v: Array, gradient: Array, tolerance: float, expired: Callable[[], bool]
    ) -> Array:
        step, direction, size = np.zeros(len(v)), np.zeros(len(v)), 1.0
        gradient, loose = self._less_levels(gradient), self.weight > 0
        while self.products < _MOST_PRODUCTS:
            scaled = self._precondition(gradient)
            size, previous = float(gradient @ scaled), size
            direction = size / previous * direction - scaled
            change = self._multiply(direction)[self.place]
            curvature = direction @ change
            if not (size > 0 and curvature > 0):
                break
            step += size / curvature * direction
            gradient = self._less_levels(gradient + size / curvature * change)
            # Putting variables back within their bounds will undo any precision beyond `wasted`.
            beyond = abs(np.clip(v + step, self.lower, self.upper) - (v + step))
            wasted, residual = (beyond * self.spare).max(), abs(gradient[loose]).max()
            crowded = np.count_nonzero(beyond) > _OVERSHOOT * len(v)
            if residual <= max(tolerance, wasted) or crowded or expired():
                break
        return self._less_levels(step * self.spare) * self.weight

    def _within_bounds(self, v: Array, step: Array) -> Array:
        """The point nearest v + step with its group sums. Where a group cannot have them, a point
        part of the way."""
        end = v + step
        for _ in range(20):
            clipped = np.clip(end, self.lower, self.upper)
            if np.array_equal(clipped, end):
                return end
            inside = (self.lower < clipped) & (clipped < self.upper)
            lost, count = self.members @ (end - clipped), self.members @ inside
            if lost[count == 0].any():
                break
            end = clipped + (lost / np.maximum(count, 1))[self.group] * inside
        bound, moving = np.where(step > 0, self.upper, self.lower), step != 0
        room = np.full(len(v), np.inf)
        room[moving] = (bound - v)[moving] / step[moving]
        share = np.ones(self.groups.count)
        np.minimum.at(share, self.group, room)
        share[self.groups.linked] = share[self.groups.linked].min(initial=1)
        end = np.where(room <= share[self.group], bound, v + share[self.group] * step)
        return np.clip(end, self.lower, self.upper)

    def _multiply(self, step: Array) -> Array:
        self.products += 1
        return self.product(step)

    def _prepare(self, loose: Array) -> None:
        """Factorise the preconditioner for the variables that may still move."""
        self.weight, self.setups = loose / self.spare, self.setups + 1
        mass, linked = self.members @ self.weight, self.groups.linked
        self.root = np.sqrt(np.where(mass > 0, mass, 1))
        weighted = np.sqrt(mass[linked])[:, None] * self.groups.columns.T
        self.span = linalg.orth(weighted) if weighted.size else weighted
        levels = self._levels((self.members * self.weight) @ self.factor)

        def gram(band: slice) -> Array:
            self.factor[band] -= levels[self.group[band]]
            scaled = self.factor[band] * np.sqrt(self.weight[band, None])
            return scaled.T @ scaled

        bands, core = slices(len(loose), 1024), np.eye(self.factor.shape[1])
        with threads(self.factor.size) as spread:
            for start in range(0, len(bands), 4):
                core += sum(spread(gram, bands[start : start + 4]))
        self.core = linalg.cho_factor(core, check_finite=False)

    def _precondition(self, gradient: Array) -> Array:
        """(LLᵀ + D)⁻¹ within the equalities, by Woodbury's identity."""
        right = (gradient * self.weight) @ self.factor
        small = linalg.cho_solve(self.core, right, check_finite=False)
        return (gradient - self.factor @ small) * self.weight

    def _less_levels(self, gradient: Array) -> Array:
        """What is left is such that D⁻¹ times it keeps the equalities."""
        levels = self._levels(self.members @ (gradient * self.weight)[:, None])
        return gradient - levels[self.group, 0]

    def _levels(self, sums: Array) -> Array:
        """The levels that best fit each column, from its weighted sums over the groups."""
        fitted, linked = sums / self.root[:, None], self.groups.linked
        fitted[linked] = self.span @ (self.span.T @ fitted[linked])
        return fitted / self.root[:, None]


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
