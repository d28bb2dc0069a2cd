"""One step on all the free variables at once, where they are too many for a factorisation.

Working sets converge at a rate set by the Hessian's condition number. Conjugate gradients need only
its root, and a Nyström preconditioner takes the kernel's few large eigenvalues out of it.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas

from svmsym.ground.memory import available_memory
from svmsym.ground.types import Array
from svmsym.kernels import Linear
from svmsym.kernels.tiling import slices, threads
from svmsym.solvers.working_set.problem import GroupedQP

_MOST_LANDMARKS = 1500
_MOST_FACTOR_ENTRIES = 2**25
_LANDMARK_SHARE = 8
_MOST_PRODUCTS = 240
_MOST_FACES = 16
_STRIDE = 0.1  # the fall in the violations that is worth seeking while the face still changes
_FIRM = 1e-4  # of the diagonal: with less than this spare, the Hessian is too stiff for float32
_OVERSHOOT = 0.04  # the share of the variables that may pass their bounds
_SPARE = 1e-7  # of the diagonal: it bounds the preconditioner's condition number


class FreeFace:
    """The variables `near`, free or nearly so, among the active ones. The rest are held."""

    def __init__(self, problem: GroupedQP, near: Array) -> None:
        self.groups, self.group = problem.groups, problem.groups.group[near]
        self.lower, self.upper = problem.lower[near], problem.upper[near]
        self.place, self.active = np.searchsorted(problem.active, near), len(problem.active)
        self.product, self.products = problem.active_operator(near, near), 0
        entries = np.ones(len(near)), (self.group, np.arange(len(near)))
        self.members = sparse.csr_array(entries, shape=(self.groups.count, len(near)))
        self.factor, self.spare = _nystrom(problem, near)
        self.rough = _rough_product(problem, near, self.spare)
        self.weight, self._gram = np.zeros(len(near)), np.zeros((self.factor.shape[1],) * 2)
        self.work = self.factor.size * self.factor.shape[1] / 50  # in the time of one kernel entry

    def descend(
        self,
        start: Array,
        gradient: Array,
        tolerance: float,
        expired: Callable[[], bool],
        elsewhere: Callable[[Array, Array], float],
    ) -> tuple[Array, Array]:
        """Better values for the variables, and the change in the active ones' gradient.

        Variables that pass a bound are held there, and those pulled off one are let go. That can
        raise the objective for a while, so the best point is kept. `elsewhere` gives the largest
        violation of the other variables, after a change in the gradient and in the levels.
        """
        v, change, best, fall = start, np.zeros(self.active), None, 0.0
        pull = reduced = gradient
        worst = np.abs(pull[self._can_follow(v, pull)]).max(initial=0)
        for _ in range(_MOST_FACES):
            inside = (self.lower < v) & (v < self.upper)
            # A pull no greater than the free variables' own may be just their error.
            least = max(tolerance, 2 * np.abs(pull[inside]).max(initial=0))
            loose = inside | (self._can_follow(v, pull) & (abs(pull) > least) & (self.weight == 0))
            settled = np.array_equal(loose, self.weight > 0)
            if not settled:
                self._prepare(loose)
            enough = max(tolerance / 2, worst * _STRIDE ** (3 if settled else 1))
            # Clipping upsets the gradient by far more than it matters, so `pull` is from before it.
            step, pull = self._newton_step(v, reduced, enough, expired)
            aim, v = v + step, self._within_bounds(v, step)
            change = self.product(v - start)
            self.work += len(v) * self.active / 6
            reached = -(v - start) @ (gradient + change[self.place] / 2)
            if reached >= fall * (1 - 1e-12):
                best, fall = (v, change), reached
            reduced = gradient + change[self.place]
            levels = self._levels(self.members @ (reduced * self.weight)[:, None])[:, 0]
            reduced -= levels[self.group]
            if exact := np.array_equal(aim, v):
                pull = reduced
            before, worst = worst, np.abs(pull[self._can_follow(v, pull)]).max(initial=0)
            worst = max(worst, (abs(aim - v) * self.spare).max())
            done = exact and worst <= max(tolerance, _STRIDE * elsewhere(change, levels))
            stuck = exact and settled and worst > before / 2  # on rounding
            if done or stuck or self.products >= _MOST_PRODUCTS or expired():
                break
        return best or (start, np.zeros(self.active))

    def _can_follow(self, v: Array, gradient: Array) -> Array:
        return np.where(gradient > 0, v > self.lower, v < self.upper)

    def _newton_step(
        self, v: Array, gradient: Array, tolerance: float, expired: Callable[[], bool]
    ) -> tuple[Array, Array]:
        """The step, and the gradient after it."""
        step, direction, size = np.zeros(len(v)), np.zeros(len(v)), 1.0
        gradient, loose = self._less_levels(gradient), self.weight > 0
        while self.products < _MOST_PRODUCTS:
            scaled = self._precondition(gradient)
            size, previous = float(gradient @ scaled), size
            direction = size / previous * direction - scaled
            change = self._multiply(direction)
            curvature = direction @ change
            if not (size > 0 and curvature > 0):
                break
            step += size / curvature * direction
            gradient = self._less_levels(gradient + size / curvature * change)
            # Putting variables back within their bounds will undo any precision beyond `wasted`.
            beyond = abs(np.clip(v + step, self.lower, self.upper) - (v + step))
            wasted, residual = (beyond * self.spare).max(), abs(gradient[loose]).max(initial=0)
            crowded = np.count_nonzero(beyond) > _OVERSHOOT * len(v)
            if residual <= max(tolerance, _STRIDE * wasted) or crowded or expired():
                break
        return self._less_levels(step * self.spare) * self.weight, gradient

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
        self.work += len(step) * (len(step) / 20 if self.rough else self.active / 6)
        return self.rough(step) if self.rough else self.product(step)[self.place]

    def _prepare(self, loose: Array) -> None:
        """Factorise the preconditioner for the variables that may still move."""
        first, weight = not self.weight.any(), loose / self.spare
        added, self.weight = weight - self.weight, weight
        mass, linked = self.members @ weight, self.groups.linked
        self.root = np.sqrt(np.where(mass > 0, mass, 1))
        weighted = np.sqrt(mass[linked])[:, None] * self.groups.columns.T
        self.span = linalg.orth(weighted) if weighted.size else weighted
        levels = self._levels((self.members * weight) @ self.factor)

        def gram(rows: Array) -> Array:
            scaled = self.factor[rows] * np.sqrt(np.abs(added[rows, None]))
            return scaled.T @ scaled

        # Taking the levels out of the factor takes exactly their own part out of its Gram matrix.
        if not first:
            rooted = levels * np.sqrt(mass)[:, None]
            self._gram += gram(np.flatnonzero(added > 0)) - gram(np.flatnonzero(added < 0))
            self._gram -= rooted.T @ rooted
        bands = slices(len(loose), 1024)
        for band in bands:
            self.factor[band] -= levels if len(levels) == 1 else levels[self.group[band]]
        with threads(self.factor.size) as spread:
            for start in range(0, len(bands) * first, 4):
                rows = [np.arange(band.start, band.stop) for band in bands[start : start + 4]]
                self._gram += sum(spread(gram, rows))
        self.core = linalg.cholesky(self._gram + np.eye(len(self._gram)), check_finite=False)

    def _precondition(self, gradient: Array) -> Array:
        """(LLᵀ + D)⁻¹ within the equalities, by Woodbury's identity."""
        small = (gradient * self.weight) @ self.factor
        if len(small):
            small = blas.dtrsv(self.core, blas.dtrsv(self.core, small, trans=1))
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


def _rough_product(
    problem: GroupedQP, near: Array, spare: Array
) -> Callable[[Array], Array] | None:
    """step ↦ P[near, near] @ step from one triangle in float32, if that is quicker, safe and fits.

    Products are bound by the memory's speed. These only steer: each face ends on an exact one.
    """
    count, length = len(near), np.sqrt(np.maximum(problem.length[near] ** 2, spare))
    kernels = (term for term in problem.terms if not isinstance(term.rows.kernel, Linear))
    exact = sum(8 * len(t.reach(near).points) * len(t.focused.points) for t in kernels)
    needed, available = 4 * count**2, available_memory()
    fits = needed + exact <= problem.budget and (available is None or needed <= available / 4)
    if not fits or needed > exact or np.min(spare / length**2) < _FIRM:
        return None
    matrix, inverse = np.empty((count, count), np.float32), 1 / length

    def fill(band: slice) -> None:
        for part in slices(band.stop, 1024):
            block = problem.rectangle(near[band], near[part])
            block *= inverse[part]
            block *= inverse[band, None]
            np.add(block, 1e-15, out=matrix[band, part])  # subnormal numbers are slow

    with threads(
        matrix.size if all(t.rows.kernel._thread_safe for t in problem.terms) else 0
    ) as spread:
        spread(fill, slices(count, 256)[::-1])
    diagonal = problem.diagonal[near]

    def multiply(step: Array) -> Array:
        unit = np.abs(step * length).max() or 1.0
        image = blas.ssymv(1.0, matrix.T, (step * length / unit).astype(np.float32))
        return image * (length * unit) + diagonal * step

    return multiply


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
