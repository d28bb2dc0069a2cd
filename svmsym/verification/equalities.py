"""Derivatives of the Lagrangian that must be exactly 0, as linear equations in the multipliers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, spread, stacked
from svmsym.problem import Problem
from svmsym.problem import tree as t
from svmsym.problem.records import Record, Stationarity
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.algebra import Monomial, Poly, sides
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import draft
from svmsym.verification.estimates import Estimate, joined
from svmsym.verification.evaluation import Evaluator


class Equations(NamedTuple):
    """A move δ mends row r where miss[r] + Σ slope·δ[column] = 0."""

    rows: Array
    columns: Array
    slopes: Estimate
    miss: Estimate

    def chosen(self, where: Array) -> Equations:
        entries = np.flatnonzero(where)
        return Equations(self.rows[entries], self.columns[entries], self.slopes[entries], self.miss)

    def after(self, moves: Estimate) -> Equations:
        """`moves` has one for each entry."""
        change = (self.slopes * moves).scattered(self.rows, len(self.miss.value))
        return self._replace(miss=self.miss + change)


class System(NamedTuple):
    """`families` gives the rows that belong together, and `spans` each unknown's columns."""

    equations: Equations
    families: list[slice]
    values: Array
    signed: Array  # the columns that must stay nonnegative
    spans: dict[str, slice]


class _Term(NamedTuple):
    """Σ_bound weight·multiplier·vector. A multiplier that is a vector has a `partner` in an inner
    product, or else is the `vector` itself."""

    bound: Axes
    weight: Node
    multiplier: Ref
    vector: Ref | None
    partner: Ref | None


@lru_cache(maxsize=256)
def _terms(lifted: Problem, conditions: tuple[Stationarity, ...]) -> dict[str, list[_Term]]:
    scope, found = lifted.declarations, {s.variable: [] for s in conditions}  # type: ignore[var-annotated]
    multipliers = {declared.name for declared in lifted.multipliers}
    for condition in conditions:
        for monomial, coefficient in expand(condition.derivative, scope):
            atoms = [atom for atom, _ in monomial.factors]
            vector = next(
                (a for a in atoms if isinstance(a, Ref) and scope[a.name].is_vector), None
            )
            for holder in (atom for atom in atoms if t.names_in(atom) & multipliers):
                refs = [side for side in sides(holder) if isinstance(side, Ref)]
                multiplier, *others = sorted(refs, key=lambda ref: ref.name not in multipliers)
                rest = tuple(
                    factor for factor in monomial.factors if factor[0] not in (holder, vector)
                )
                weight = draft(Poly(scope, [(Monomial((), rest), coefficient)]))
                term = _Term(monomial.bound, weight, multiplier, vector, next(iter(others), None))
                found[condition.variable].append(term)
    return found


class Equalities:
    """The equations of each variable's `wanted` coordinates, over the multipliers that can move.

    Under a kernel, a vector is 0 if its weights on each distinct point are.
    """

    def __init__(self, record: Record, evaluator: Evaluator, wanted: Mapping[str, Array]) -> None:
        self._evaluator, data, scope = evaluator, evaluator.data, record.scope
        terms = _terms(record.lifted.problem, record.kkt.stationarity)
        held = {
            term.multiplier.name
            for name, own in terms.items()
            for term in own
            if self._is_held(term, name in wanted)
        }
        movable = [d for d in record.lifted.problem.multipliers if d.name not in held]
        values = [np.ravel(evaluator.numbers(d.name)) for d in movable]
        self._spans = dict(zip((d.name for d in movable), spans_of(values), strict=True))
        signed = np.repeat([d.kind == "nonnegative" for d in movable], list(map(len, values)))

        misses: list[Estimate] = []
        nothing = np.zeros(0, int)
        entries = [(nothing, nothing, Estimate.of(nothing, exact=evaluator.exact).narrowed())]
        for condition in (s for s in record.kkt.stationarity if s.variable in wanted):
            variable, chosen = scope[condition.variable], wanted[condition.variable]
            miss = evaluator.coordinates(condition.derivative, variable.letters).mapped(np.ravel)
            width, row = len(miss.value) // data.count(variable.letters), np.arange(len(miss.value))
            if variable.is_vector and variable.size in data.kernels:
                row = (row[::width, None] + self._first_copies(variable.size)).ravel()
                miss = miss.scattered(row, len(row))
            kept = spread(chosen, (*chosen.shape[:-1], width))
            start: int = sum(len(earlier.value) for earlier in misses)
            row = np.where(kept, start + np.cumsum(kept) - 1, -1)[row]
            misses.append(miss.narrowed()[kept])
            for term in (term for term in terms[variable.name] if term.multiplier.name not in held):
                places, columns, slopes = self._entries(term, variable.letters, width)
                used = np.flatnonzero((row[places] >= 0) & (slopes.size > 0))
                entries.append((row[places[used]], columns[used], slopes[used]))
        *places_of, every_slope = zip(*entries, strict=True)
        rows, columns = map(np.concatenate, places_of)
        self.system = System(
            Equations(rows, columns, joined(every_slope), joined([entries[0][2], *misses])),
            spans_of(miss.value for miss in misses),
            np.concatenate([np.zeros(0), *values]),
            signed.astype(bool),
            self._spans,
        )

    def _is_held(self, term: _Term, is_wanted: bool) -> bool:
        """A multiplier stays as it is where its move would need a kernel's matrix."""
        evaluator = self._evaluator
        if term.partner:
            in_kernel = evaluator.scope[term.partner.name].size in evaluator.data.kernels
            return in_kernel or term.vector is not None
        value = evaluator.data.values[term.vector.name] if term.vector else None
        return is_wanted and isinstance(value, dict) and term.vector != term.multiplier

    def _first_copies(self, space: str) -> Array:
        evaluator = self._evaluator
        points = dense(stacked([evaluator.data.values[name] for name in evaluator.points(space)]))
        _, first, copy_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
        return first[copy_of.ravel()]

    def _entries(self, term: _Term, letters: Axes, width: int) -> tuple[Array, Array, Estimate]:
        """The term's coordinate, column and slope at every value of its letters."""
        evaluator, data, scope = self._evaluator, self._evaluator.data, self._evaluator.scope
        vector, weight, axes = term.vector or term.partner, term.weight, letters + term.bound
        space = scope[vector.name].size if vector else ""

        def place(ref: Ref) -> Array:
            return data.flat(ref.indices, scope[ref.name].letters, axes)

        if space in data.kernels and vector and vector != term.multiplier:
            coordinate = evaluator.points(space)[vector.name].start + place(vector)
        elif space in data.kernels:  # the multiplier's own weights, along a further axis
            coordinate = np.arange(width)
        elif vector:
            axes += (Letter("$", space),)
            coordinate = data.grid(axes[-1], axes)
            weight = weight if vector == term.multiplier else t.Mul((weight, vector))
        require_memory(200 * data.count(axes), "checking the dual's equalities")
        rows, columns = data.flat(letters, letters, axes), place(term.multiplier)
        slopes, shape = evaluator.table(weight, axes).narrowed(), data.shape(axes)
        if space in data.kernels and vector == term.multiplier:
            rows, columns, shape = rows[..., None], columns[..., None], (*shape, width)
            slopes = slopes[..., None]
        if term.vector:
            rows = rows * width + coordinate
        if scope[term.multiplier.name].is_vector:
            columns = columns * coordinate.size + coordinate
        columns = columns + self._spans[term.multiplier.name].start
        return spread(rows, shape), spread(columns, shape), slopes.spread(shape)


def spans_of(parts: Iterable[Array]) -> list[slice]:
    ends = np.cumsum([0, *map(len, parts)]).tolist()
    return list(map(slice, ends, ends[1:]))
