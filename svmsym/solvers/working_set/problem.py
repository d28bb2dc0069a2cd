"""A QP in the grouped variables v, with the products by its Hessian that working sets need."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.kernels import Linear
from svmsym.kernels.tiling import slices
from svmsym.solvers.qp import QP, Block
from svmsym.solvers.working_set.groups import Groups
from svmsym.solvers.working_set.kernel_cache import KernelRows


@dataclass(frozen=True)
class _Reach:
    """The points of a block that some variables touch, and their rows of mixᵀ over those points."""

    points: Array
    spread: sparse.csr_array  # variables × (K·points)

    def entries(self) -> Iterator[tuple[Array, Array, Array]]:
        """For each of the K norms: the variables, the places among `points`, and the values."""
        entries = self.spread.tocoo()
        norm, place = np.divmod(entries.col, len(self.points))
        for k in range(self.spread.shape[1] // len(self.points)):
            own = norm == k
            yield (
                entries.row[own].astype(np.uint64),
                place[own].astype(np.uint64),
                entries.data[own],
            )


class _Term:
    """One block's share of the Hessian, mixᵀ(diag(weight) ⊗ K)mix."""

    def __init__(self, block: Block, groups: Groups, budget: int) -> None:
        self.block, self.count = block, block.points.shape[0]
        self.rows = KernelRows(block.kernel or Linear(), block.points, budget)
        mix = sparse.csr_array(block.mix.T, dtype=float)[groups.order]
        self.spread = sparse.csr_array(sparse.diags_array(1 / groups.scale) @ mix)
        self.spread.eliminate_zeros()
        self.focused = self.reach(np.empty(0, int))

    def reach(self, variables: Array) -> _Reach:
        part = self.spread[variables]
        norm, point = np.divmod(part.indices, self.count)
        points, place = np.unique(point, return_inverse=True)
        shape = len(variables), len(self.block.weight) * len(points)
        entries = part.data, norm * len(points) + place, part.indptr
        return _Reach(points, sparse.csr_array(entries, shape=shape))

    def product(self, source: _Reach, step: Array, to: _Reach, wanted: Array | None) -> Array:
        if not len(source.points) or not len(to.points):
            return np.zeros(to.spread.shape[0])
        weights = (source.spread.T @ step).reshape(-1, len(source.points))
        weights *= self.block.weight[:, None]
        return to.spread @ self.rows.combine(source.points, weights, to.points, wanted).ravel()

    def add_to(self, hessian: Array, rows: _Reach, columns: _Reach) -> None:
        from svmsym.solvers.working_set.pair_steps import add_mixed

        if not len(rows.points) or not len(columns.points):
            return
        if rows is columns:
            gram = self.rows.square(rows.points)
        else:
            gram = self.rows.rectangle(rows.points, columns.points)
        for weight, left, right in zip(
            self.block.weight, rows.entries(), columns.entries(), strict=True
        ):
            add_mixed(hessian, gram, left, right, float(weight))

    def lengths(self) -> Array:
        """For each variable, a bound on the length of what a unit of it adds to the residuals."""
        diagonal = np.abs(self.rows.kernel.diagonal(self.block.points))
        return abs(self.spread) @ np.sqrt(np.outer(np.abs(self.block.weight), diagonal)).ravel()


class GroupedQP:
    """Subsets of the variables are ascending arrays of indices."""

    def __init__(self, qp: QP, groups: Groups, cache_bytes: int) -> None:
        self.qp, self.groups = qp, groups
        order, scale = groups.order, groups.scale
        ends = qp.lower[order] * scale, qp.upper[order] * scale
        self.lower, self.upper = np.minimum(*ends), np.maximum(*ends)
        self.linear, self.diagonal = qp.linear[order] / scale, qp.diagonal[order] / scale**2
        cached = sum(block.kernel not in (None, Linear()) for block in qp.blocks)
        self.terms = [_Term(block, groups, cache_bytes // max(cached, 1)) for block in qp.blocks]
        squares = sum(term.lengths() ** 2 for term in self.terms)
        self.length = np.sqrt(np.abs(self.diagonal) + squares)  # |P_ij| ≤ length_i·length_j
        roundings = (term.rows.kernel.rounding(term.block.points) for term in self.terms)
        self.rounding = max(roundings, default=EPSILON)
        self.active = np.empty(0, int)

    def original(self, v: Array) -> Array:
        """u, exactly on the bounds that v is on."""
        order, scale = self.groups.order, self.groups.scale
        lower, upper = self.qp.lower[order], self.qp.upper[order]
        values = np.clip(v / scale, lower, upper)
        values = np.where(v == self.lower, np.where(scale > 0, lower, upper), values)
        values = np.where(v == self.upper, np.where(scale > 0, upper, lower), values)
        u = np.empty(len(v))
        u[order] = values + 0.0  # no negative zeros
        return u

    def evaluate(self, v: Array) -> tuple[float, Array]:
        """The objective and its gradient, from scratch."""
        gradient = self.linear + self.diagonal * v
        objective = self.qp.constant + v @ (self.linear + gradient) / 2
        for term in self.terms:
            block = term.block
            coefficients = (term.spread.T @ v + block.shift).reshape(len(block.weight), -1)
            values = term.rows.kernel.expand(block.points, block.points, coefficients)
            values = values * block.weight[:, None]
            gradient += term.spread @ values.ravel()
            objective += (coefficients * values).sum() / 2
        return float(objective), gradient

    def focus(self, active: Array) -> None:
        self.active = active
        for term in self.terms:
            term.focused = term.reach(active)
            term.rows.focus(term.focused.points)

    def active_operator(self, variables: Array, free: Array) -> Callable[[Array], Array]:
        """step ↦ P[active, variables] @ step, keeping the kernel rows of the `free` variables."""
        place, parts = np.searchsorted(self.active, variables), []
        for term in self.terms:
            wanted = np.zeros(term.count, bool)
            wanted[term.spread[free].indices % term.count] = True
            parts.append((term, term.reach(variables), wanted))

        def multiply(step: Array) -> Array:
            result = np.zeros(len(self.active))
            result[place] = self.diagonal[variables] * step
            for term, source, wanted in parts:
                result += term.product(source, step, term.focused, wanted)
            return result

        return multiply

    def product(self, targets: Array, step: Array) -> Array:
        """P[targets] @ step, past the cache."""
        moved = np.flatnonzero(step)
        result = self.diagonal[targets] * step[targets]
        for term in self.terms:
            result += term.product(term.reach(moved), step[moved], term.reach(targets), None)
        return result

    def square(self, variables: Array) -> Array:
        """P[variables, variables]."""
        hessian = np.diag(self.diagonal[variables])
        for term in self.terms:
            reach = term.reach(variables)
            term.add_to(hessian, reach, reach)
        return hessian

    def rectangle(self, rows: Array, columns: Array) -> Array:
        """The blocks' share of P[rows, columns]. The columns may be in any order."""
        result = np.zeros((len(rows), len(columns)))
        for term in self.terms:
            reach = term.reach(columns)
            for band in slices(len(rows), 2048):
                term.add_to(result[band], term.reach(rows[band]), reach)
        return result
