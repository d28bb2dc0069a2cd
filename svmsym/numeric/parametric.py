"""A problem's dual over a range of one parameter, rescaled so that it moves along a line."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmsym.ground.threads import one_blas_thread
from svmsym.ground.types import Array
from svmsym.numeric.compiled import Assembly, compiled_dual
from svmsym.numeric.data import Data
from svmsym.numeric.optimum import solve_assembly
from svmsym.solvers.homotopy.system import System
from svmsym.solvers.homotopy.track import Stretch, Track
from svmsym.solvers.homotopy.walk import LOWER, MEMBER, UPPER, Walk
from svmsym.solvers.monitor import Monitor, OutOfTime
from svmsym.solvers.qp import QP, Answer, Settings
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.straightening import Curved, straightening

METHOD = "path"
_SHARP = 1e-7  # of the value: the longest gap between two pieces
_TELLING_SECONDS = 0.05


class ParametricDual:
    """It raises Curved unless the solution is piecewise linear.

    The QP's slack variables are left out. Where two bounds on one multiplier cross within the
    range, their tightest is not linear, so each becomes a row of its own.
    """

    def __init__(self, found: Derived, data: Data, name: str, low: float, high: float) -> None:
        scope = found.record.scope
        numbers = {
            other: float(data.number(other))
            for other in (*data.sizes, *data.values)
            if other in data.sizes or not (scope[other].letters or scope[other].is_vector)
        }
        self.line = straightening(found, name, numbers, low, high)
        self.found, self.data, self.name, self.track = found, data, name, Track()
        self.first, self._last = self.assembly(low), self.assembly(high)
        self._width = self.first.feasible.width
        self._rows, self._crossing = self._general_rows()

    def assembly(self, value: float) -> Assembly:
        data = self.data.with_values({self.name: np.array(value)})
        return compiled_dual(self.found).assemble(data)

    def _general_rows(self) -> tuple[list[Array], Array]:
        """Each constraint's entries that are no bounds, and the multipliers whose bounds cross."""
        ends = self.first.feasible, self._last.feasible
        tightest, bounded = np.zeros((2, 2, self._width), bool)
        for pair in zip(*(end.families for end in ends), strict=True):
            matrix = pair[0].affine.matrix
            rows = np.flatnonzero(np.diff(matrix.indptr) == 1)
            columns = matrix.indices[matrix.indptr[rows]]
            from_above = matrix.data[matrix.indptr[rows]] < 0
            holds = np.ones(len(rows), bool)
            for end, family in zip(ends, pair, strict=True):
                own = family.affine
                limit = -own.shift[rows] / own.matrix.data[own.matrix.indptr[rows]]
                holds &= limit == np.where(from_above, end.upper[columns], end.lower[columns])
            for side in (from_above * 1, *[1 - from_above] * pair[0].is_equality):
                bounded[side, columns] = tightest[side[holds], columns[holds]] = True
        opens = np.any([(end.lower < end.upper)[: self._width] for end in ends], axis=0)
        crossing = (bounded & ~tightest).any(axis=0) & opens
        matrices = (family.affine.matrix for family in ends[0].families)
        return [
            np.flatnonzero((np.diff(m.indptr) > 1) | (abs(m) @ crossing > 0)) for m in matrices
        ], crossing

    def owners(self) -> Iterator[tuple[str, int]]:
        """The multiplier of each u and then the price of each y, with the entry."""
        for name, values in self.first.named(np.zeros(self._width)).items():
            yield from ((name, entry) for entry in range(values.size))
        for family, rows in zip(self.first.feasible.families, self._rows, strict=True):
            yield from ((family.price, int(entry)) for entry in rows)

    def _scales(self, value: float) -> tuple[Array, Array, list[float], float]:
        """σ for each u, ρ for each row and for each block, and W."""
        first, scale = self.first, self.line.scale
        parts = first.named(np.zeros(self._width))
        prices = [scale(family.price, value) for family in first.feasible.families]
        return (
            np.repeat([scale(name, value) for name in parts], [p.size for p in parts.values()]),
            np.repeat(prices, [len(rows) for rows in self._rows]),
            [scale(n.square.variable.name, value) for n in first.squares if n.block is not None],
            scale("", value),
        )

    def _rescaled(self, assembly: Assembly, value: float) -> QP:
        """With the matrices of the first end."""
        qp, own, (σ, ρ, roots, W) = assembly.qp, slice(self._width), self._scales(value)
        families = zip(assembly.feasible.families, self._rows, strict=True)
        blocks = zip(self._base.blocks, qp.blocks, roots, strict=True)
        return replace(
            self._base,
            blocks=tuple(replace(base, shift=block.shift / root) for base, block, root in blocks),
            linear=qp.linear[own] * σ / W,
            targets=-np.concatenate([[], *(f.affine.shift[rows] for f, rows in families)]) / ρ,
            lower=np.where(self._crossing, -np.inf, qp.lower[own] / σ),
            upper=np.where(self._crossing, np.inf, qp.upper[own] / σ),
        )

    @np.errstate(all="ignore")
    def follow(self, settings: Settings, told: Callable[[float], None] | None = None) -> None:
        """Fill the track. It may raise NoSolution, OutOfTime, Curved or ArithmeticError."""
        with one_blas_thread():
            due = 0.0
            for _ in self.track.follow(self._walk(settings)):
                if told and (time.monotonic() >= due or self.track.stretches[-1].stop == np.inf):
                    told(self.reached())
                    due = time.monotonic() + _TELLING_SECONDS

    def reached(self) -> float:
        stop = self.track.stretches[-1].stop
        return self.line.high if stop == np.inf else float(self.line.values(np.array([stop]))[0])

    def blurred(self) -> Array:
        """The values at which rounding was too coarse to tell what happens."""
        stretches = self.track.stretches
        starts = self.line.values(np.array([stretch.start for stretch in stretches]))
        stops = self.line.values(np.array([0.0, *(stretch.stop for stretch in stretches[:-1])]))
        unit = np.abs(starts) + (self.line.high - self.line.low) * (self.line.low * starts <= 0)
        return stops[(starts - stops > _SHARP * unit) | [stretch.blurred for stretch in stretches]]

    def _weights(self, value: float) -> list[float]:
        return [max(float(weight), 0.0) for weight in self.line.weights(value)]

    def stretch(self, value: float) -> Stretch:
        return self.track.stretch(*self._weights(value))

    def _walk(self, settings: Settings) -> Walk:
        """From a solve at the first end."""
        qp, own, families = self.first.qp, slice(self._width), self.first.feasible.families
        parts = [f.affine.matrix[rows] for f, rows in zip(families, self._rows, strict=True)]
        self._base = replace(
            qp,
            blocks=tuple(replace(block, mix=block.mix[:, own]) for block in qp.blocks),
            diagonal=qp.diagonal[own],
            equalities=sparse.vstack([sparse.csr_array((0, self._width)), *parts], format="csr"),
        )
        counts = [len(rows) for rows in self._rows]
        self._unequal = np.repeat([not family.is_equality for family in families], counts) > 0
        self._usual = np.diff(self._base.equalities.indptr) > 1
        first = self._rescaled(self.first, self.line.low)
        self.system = system = System(first, np.flatnonzero(self._unequal))
        ends = [system.end(first), system.end(self._rescaled(self._last, self.line.high))]

        answer = solve_assembly(self.first, replace(settings, progress=None))
        if answer.stopped:
            raise KeyboardInterrupt if answer.stopped == "interrupt" else OutOfTime
        if answer.negative_eigenvalue is not None:
            raise Curved("the kernel's matrix is indefinite, so the problem is not convex")
        y = np.zeros(len(self._usual))
        y[self._usual] = answer.y
        y[self._usual & self._unequal] *= answer.u[self._width :] == 0
        u, vectors = answer.u[own], []
        for block, given in zip(first.blocks, answer.explicit, strict=True):
            if block.kernel is None:
                summed = block.weight[:, None] * block.coefficients(u) @ block.points
                vectors.append(summed if given is None else given)
        return Walk(system, ends, system.closed(u, y, vectors), Monitor(settings))

    def at(self, value: float) -> tuple[Assembly, Answer]:
        """A value's own QP, and the point of the track there."""
        assembly = self.assembly(value)
        (σ, ρ, roots, W), system, qp = self._scales(value), self.system, assembly.qp
        z, kept = self.track.point(*self._weights(value))
        rescaled = self._rescaled(assembly, value)
        u, y, vectors = system.opened(z, rescaled)
        side = np.full(system.width, MEMBER)
        side[system.kept] = kept
        side, tight = side[: len(u)], side[len(u) : len(u) + len(y)] != UPPER
        y = np.where(self._unequal, np.minimum(y, 0), y)
        gradient = system.gradient(rescaled, u, y, vectors) * np.isin(side, (LOWER, UPPER))
        gradient -= (y * ~self._usual) @ rescaled.equalities
        lower, upper = qp.lower[: len(u)], qp.upper[: len(u)]
        u = np.select([side == LOWER, side == UPPER], [lower, upper], np.clip(σ * u, lower, upper))
        y, slacked = y * W / ρ, self._usual & self._unequal
        room = ρ * (rescaled.equalities @ (u / σ) - rescaled.targets)
        return assembly, Answer(
            np.append(u, np.maximum(room * ~tight, 0)[slacked]),
            y[self._usual],
            [None if v is None else v * W / root for v, root in zip(vectors, roots, strict=True)],
            np.append(gradient * W / σ, -y[slacked]),
            METHOD,
        )
