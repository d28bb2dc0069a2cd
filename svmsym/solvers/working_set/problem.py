"""A QP in the grouped variables v, with the products by its Hessian that working sets need."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.kernels import Linear
from svmsym.kernels.tiling import slices
from svmsym.solvers.qp import QP, Block, Settings
from svmsym.solvers.working_set.groups import Groups
from svmsym.solvers.working_set.kernel_cache import KernelRows, SharedRows


class Hessian(NamedTuple):
    """Only the rows `known` of `values` are set. Others are scales·scales·table[points, points]."""

    values: Array
    known: Array
    diagonal: Array
    table: Array
    points: Array
    scales: Array


class _Reach(NamedTuple):
    """The points of a block that `size` variables touch, and their entries of mixᵀ.

    Entry e joins variable owner[e] to points[place[e]] in the norm norm[e].
    """

    points: Array
    size: int
    owner: Array
    norm: Array
    place: Array
    values: Array

    def entries(self, norm: int) -> tuple[Array, Array, Array]:
        own = self.norm == norm
        return self.owner[own].view(np.uint64), self.place[own].view(np.uint64), self.values[own]

    def mixed(self, step: Array, norms: int) -> Array:
        """mix @ step, as norms × points."""
        width = len(self.points)
        flat = np.bincount(
            self.norm * width + self.place, self.values * step[self.owner], norms * width
        )
        return flat.reshape(norms, width)

    def gathered(self, table: Array) -> Array:
        """mixᵀ @ table."""
        return np.bincount(self.owner, self.values * table[self.norm, self.place], self.size)


class _Term:
    """One block's share of the Hessian, mixᵀ(diag(weight) ⊗ K)mix.

    The entries of mix are held by variable, in plain arrays: small solves cut them up so often that
    SciPy's checks would be most of their time.
    """

    def __init__(self, block: Block, groups: Groups, budget: int, settings: Settings) -> None:
        self.block, self.count = block, block.points.shape[0]
        near = settings.neighbours
        shared = near.rows_of(block.kernel, block.points) if near else None
        if near and near.table and shared is not None and near.table.fill(settings.deadline):
            self.rows: KernelRows = SharedRows(near.table, shared, block.points)
        else:
            self.rows = KernelRows(block.kernel or Linear(), block.points, budget)
        mix, size = block.mix, len(groups.order)
        position = np.empty(size, np.int64)
        position[groups.order] = np.arange(size)
        used = np.flatnonzero(mix.data)
        used = used[np.argsort(position[mix.indices[used]], kind="stable")]
        owner = position[mix.indices[used]]
        row = np.repeat(np.arange(mix.shape[0], dtype=np.int64), np.diff(mix.indptr))[used]
        norm, point = np.divmod(row, self.count)
        values = mix.data[used] / groups.scale[owner]
        self.whole = _Reach(np.arange(self.count), size, owner, norm, point, values)
        self._lengths = np.bincount(owner, minlength=size)
        self._starts = np.cumsum(self._lengths) - self._lengths
        self.focused = self.whole
        self.is_single = len(block.weight) == 1 and bool((self._lengths == 1).all())

    def reach(self, variables: Array) -> _Reach:
        if len(variables) == self.whole.size and (variables[1:] > variables[:-1]).all():
            return self.whole
        lengths, whole = self._lengths[variables], self.whole
        owner = np.repeat(np.arange(len(variables), dtype=np.int64), lengths)
        entries = (
            np.arange(len(owner)) + (self._starts[variables] + lengths - lengths.cumsum())[owner]
        )
        point, touched = whole.place[entries], np.zeros(self.count, bool)
        touched[point] = True
        points, place = np.flatnonzero(touched), np.empty(self.count, np.int64)
        place[points] = np.arange(len(points))
        norm, values = whole.norm[entries], whole.values[entries]
        return _Reach(points, len(variables), owner, norm, place[point], values)

    def product(self, source: _Reach, step: Array, to: _Reach, wanted: Array | None) -> Array:
        if not len(source.points) or not len(to.points):
            return np.zeros(to.size)
        weights = source.mixed(step, len(self.block.weight)) * self.block.weight[:, None]
        return to.gathered(self.rows.combine(source.points, weights, to.points, wanted))

    def add_to(self, hessian: Array, rows: _Reach, columns: _Reach) -> None:
        from svmsym.solvers.working_set.pair_steps import add_mixed

        if not len(rows.points) or not len(columns.points):
            return
        if rows is columns:
            gram = self.rows.square(rows.points)
        else:
            gram = self.rows.rectangle(rows.points, columns.points)
        for k, weight in enumerate(self.block.weight.tolist()):
            add_mixed(hessian, gram, rows.entries(k), columns.entries(k), weight)

    def lengths(self) -> Array:
        """For each variable, a bound on the length of what a unit of it adds to the residuals."""
        diagonal = np.abs(self.rows.kernel.diagonal(self.block.points))
        unsigned = self.whole._replace(values=np.abs(self.whole.values))
        return unsigned.gathered(np.sqrt(np.outer(np.abs(self.block.weight), diagonal)))


class GroupedQP:
    """Subsets of the variables are ascending arrays of indices."""

    def __init__(self, qp: QP, groups: Groups, settings: Settings) -> None:
        self.qp, self.groups = qp, groups
        order, scale = groups.order, groups.scale
        ends = qp.lower[order] * scale, qp.upper[order] * scale
        self.lower, self.upper = np.minimum(*ends), np.maximum(*ends)
        self.linear, self.diagonal = qp.linear[order] / scale, qp.diagonal[order] / scale**2
        cached = sum(block.kernel not in (None, Linear()) for block in qp.blocks)
        table = settings.neighbours and settings.neighbours.table
        spare = max(settings.cache_bytes - (table.values.nbytes if table else 0), 0)
        self.budget = spare // max(cached, 1)
        self.terms = [_Term(block, groups, self.budget, settings) for block in qp.blocks]
        # A table's rows are read whole, so setting variables aside would save nothing.
        self.is_tabled = any(isinstance(term.rows, SharedRows) for term in self.terms)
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
            norms = len(block.weight)
            coefficients = term.whole.mixed(v, norms) + block.shift.reshape(norms, -1)
            if not coefficients.any():
                continue
            values = term.rows.expand(coefficients) * block.weight[:, None]
            gradient += term.whole.gathered(values)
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
            wanted[term.reach(free).points] = True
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
        for term in self.terms if len(moved) else ():
            result += term.product(term.reach(moved), step[moved], term.reach(targets), None)
        return result

    def square(self, variables: Array) -> Array:
        """P[variables, variables]."""
        hessian = np.diag(self.diagonal[variables])
        for term in self.terms:
            reach = term.reach(variables)
            term.add_to(hessian, reach, reach)
        return hessian

    def hessian(self, variables: Array) -> Hessian:
        """P[variables, variables], whose rows are read only as needed where a table has them."""
        count, term = len(variables), self.terms[0] if len(self.terms) == 1 else None
        if term and term.is_single and isinstance(shared := term.rows, SharedRows):
            points, weight = shared.rows[term.whole.place[variables]], term.block.weight[0]
            if weight >= 0:
                scales = term.whole.values[variables] * np.sqrt(weight)
                diagonal = scales * scales * shared.table[points, points] + self.diagonal[variables]
                source = shared.table, points.astype(np.uint64), scales
                return Hessian(np.empty((count, count)), np.zeros(count, bool), diagonal, *source)
        values, none = self.square(variables), np.empty(0)
        source = np.empty((0, 0)), none.astype(np.uint64), none
        return Hessian(values, np.ones(count, bool), values.diagonal().copy(), *source)

    def rectangle(self, rows: Array, columns: Array) -> Array:
        """The blocks' share of P[rows, columns]. The columns may be in any order."""
        result = np.zeros((len(rows), len(columns)))
        for term in self.terms:
            reach = term.reach(columns)
            for band in slices(len(rows), 2048):
                term.add_to(result[band], term.reach(rows[band]), reach)
        return result
