"""Trees that must be exactly 0, as linear equations in the moves of their unknowns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, spread, stacked
from svmsym.numeric.tables import Nonzeros
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.verification.differentials import Differential, Term
from svmsym.verification.estimates import Estimate, joined
from svmsym.verification.evaluation import Evaluator


class Form(NamedTuple):
    """A tree over its letters. `wanted` chooses its rows, with a last axis for coordinates."""

    tree: Node
    letters: Axes
    wanted: Any = True


class Equations(NamedTuple):
    """A move δ mends row r where miss[r] + Σ slope·δ[column] = 0."""

    rows: Array
    columns: Array
    slopes: Estimate
    miss: Estimate

    def chosen(self, where: Array) -> Equations:
        if where.all():
            return self
        entries = where.nonzero()[0]
        return Equations(self.rows[entries], self.columns[entries], self.slopes[entries], self.miss)

    def merged(self, width: int) -> Equations:
        """With one entry for each row and column."""
        places, own = np.unique(self.rows * width + self.columns, return_inverse=True)
        return Equations(
            *np.divmod(places, width), self.slopes.scattered(own, len(places)), self.miss
        )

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


def terms_of(
    tree: Node, scope: Mapping[str, Declaration], unknowns: tuple[str, ...]
) -> tuple[list[Term], dict[Node, Declaration]]:
    return _terms(tree, tuple(scope[name] for name in sorted(t.names_in(tree))), unknowns)


@lru_cache(maxsize=512)
def _terms(
    tree: Node, declarations: tuple[Declaration, ...], unknowns: tuple[str, ...]
) -> tuple[list[Term], dict[Node, Declaration]]:
    differential = Differential({d.name: d for d in declarations}, unknowns)
    return list(differential.terms(tree)), differential.frozen


class Equalities:
    """The equations of the forms' wanted rows, over the unknowns that can move.

    Under a kernel, a vector is 0 if its weights on each distinct point are. `is_steady` marks the
    entries whose slope holds no unknown.
    """

    def __init__(
        self, evaluator: Evaluator, unknowns: Sequence[Declaration], forms: Sequence[Form]
    ) -> None:
        self._evaluator, data, scope = evaluator, evaluator.data, evaluator.scope
        names = tuple(d.name for d in unknowns)
        found = [terms_of(form.tree, scope, names) for form in forms]
        has_rows = [bool(np.asarray(form.wanted).any()) for form in forms]
        held = {
            term.unknown.name
            for is_wanted, (terms, _) in zip(has_rows, found, strict=True)
            for term in terms
            if self._is_held(term, is_wanted, names)
        }
        movable = [d for d in unknowns if d.name not in held]
        values = [evaluator.numbers(d.name).ravel() for d in movable]
        self._spans = dict(zip((d.name for d in movable), spans_of(values), strict=True))
        signed = np.array([d.kind == "nonnegative" for d in movable], bool)
        signed = signed.repeat(list(map(len, values)))
        exists = np.ones(len(signed), bool)
        for d, own in ((d, self._spans[d.name]) for d in movable if d.where):
            exists[own] = np.repeat(data.exists(d), (own.stop - own.start) // data.count(d.letters))

        misses: list[Estimate] = []
        nothing = np.zeros(0, int)
        none = _none(evaluator.exact)
        entries = [(nothing, nothing, nothing > 0, none)]
        for form, (terms, frozen), is_wanted in zip(forms, found, has_rows, strict=True):
            tree, letters, wanted = form
            if not is_wanted:
                misses.append(none)
                continue
            miss, space = (
                evaluator.coordinates(_cancelled(tree), letters).mapped(np.ravel),
                space_of(tree, scope),
            )
            width, row = len(miss.value) // data.count(letters), np.arange(len(miss.value))
            if space in data.kernels:
                row = (row[::width, None] + self._first_copies(space)).ravel()
                miss = miss.scattered(row, len(row))
            kept = spread(np.asarray(wanted), (*data.shape(letters), width))
            start: int = sum(len(earlier.value) for earlier in misses)
            row = np.where(kept, kept.cumsum() + (start - 1), -1)[row]
            misses.append(miss.narrowed()[kept])
            reader = self._knowing(frozen)
            for term in terms:
                if term.unknown.name in held or self._needs_a_kernel(term):
                    continue
                places, columns, slopes = self._entries(reader, term, letters, width, kept)
                rows = row[places]
                if not (used := (rows >= 0) & (slopes.size > 0) & exists[columns]).all():
                    rows, columns, slopes = rows[used], columns[used], slopes[used]
                steady = np.array(_is_steady(term, names)).repeat(len(rows))
                entries.append((rows, columns, steady, slopes))
        *places_of, every_slope = zip(*entries, strict=True)
        rows, columns, self.is_steady = map(np.concatenate, places_of)
        self.system = System(
            Equations(rows, columns, joined(every_slope), joined([none, *misses])),
            spans_of(miss.value for miss in misses),
            np.concatenate([np.zeros(0), *values]),
            signed,
            self._spans,
        )

    def _knowing(self, frozen: dict[Node, Declaration]) -> Evaluator:
        evaluator = self._evaluator
        values = {
            d.name: evaluator.stored(
                d, evaluator.coordinates(vector, d.letters).value.astype(float)
            )
            for vector, d in frozen.items()
        }
        return evaluator.at(values, frozen.values()) if values else evaluator

    def _needs_a_kernel(self, term: Term) -> bool:
        """Whether its move would need a kernel's matrix."""
        space = self._evaluator.scope[term.unknown.name].size
        return term.partner is not None and (
            space in self._evaluator.data.kernels or bool(term.vector)
        )

    def _is_held(self, term: Term, is_wanted: bool, unknowns: tuple[str, ...]) -> bool:
        """A slope that only steers may be left out, but an exact one holds its unknown still."""
        if term.partner:
            return self._needs_a_kernel(term) and _is_steady(term, unknowns)
        value = self._evaluator.data.values[term.vector.name] if term.vector else None
        return is_wanted and isinstance(value, dict) and term.vector != term.unknown

    def _first_copies(self, space: str) -> Array:
        evaluator = self._evaluator
        points = dense(stacked([evaluator.data.values[name] for name in evaluator.points(space)]))
        _, first, copy_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
        return first[copy_of.ravel()]

    def _entries(
        self, evaluator: Evaluator, term: Term, letters: Axes, width: int, kept: Array
    ) -> tuple[Array, Array, Estimate]:
        """The term's coordinate, column and slope wherever its row is kept, or at more places."""
        data, scope = evaluator.data, evaluator.scope
        vector, weight = term.vector or term.partner, term.weight
        space = scope[vector.name].size if vector else ""
        # Entries that share their row and column are added up at once.
        apart = {*t.free_letters(term.unknown), *t.free_letters(vector or t.ONE)}
        axes = letters + tuple(letter for letter in term.bound if letter in apart)
        weight = t.sum_over((letter for letter in term.bound if letter not in apart), weight)

        def place(ref: Ref) -> Array:
            return data.flat(ref.indices, scope[ref.name].letters, axes)

        if space in data.kernels and vector and vector != term.unknown:
            coordinate = evaluator.points(space)[vector.name].start + place(vector)
        elif space in data.kernels:  # the unknown's own weights, along a further axis
            coordinate = np.arange(width)
        elif vector:
            axes += (Letter("$", space),)
            coordinate = data.grid(axes[-1], axes)
            weight = weight if term.vector == term.unknown else t.Mul((weight, vector))
        rows, columns = data.flat(letters, letters, axes), place(term.unknown)
        if len(axes) < len(letters + term.bound) and evaluator.has_tables and not evaluator.exact:
            evaluator = evaluator.at({})
            evaluator.products.quick = True  # a slope is wanted only in float64
        if not vector and (found := evaluator.table_in(weight)) and isinstance(found[0], Ref):
            read = Nonzeros(found[0], data, axes, 200, kept[rows])
            rest = evaluator.broadcast(t.multiply(found[1]), axes).mapped(read)
            slopes = (rest * rest.holding(read.values)).narrowed().spread(read.shape)
            columns = read(columns) + self._spans[term.unknown.name].start
            return spread(read(rows), read.shape), spread(columns, read.shape), slopes
        require_memory(200 * data.count(axes), "checking the dual's equalities")
        slopes, shape = evaluator.table(weight, axes).narrowed(), data.shape(axes)
        if space in data.kernels and vector == term.unknown:
            rows, columns, shape = rows[..., None], columns[..., None], (*shape, width)
            slopes = slopes[..., None]
        if term.vector:
            rows = rows * width + coordinate
        if scope[term.unknown.name].is_vector:
            columns = columns * coordinate.size + coordinate
        columns = columns + self._spans[term.unknown.name].start
        return spread(rows, shape), spread(columns, shape), slopes.spread(shape)


@lru_cache(maxsize=512)
def _cancelled(tree: Node) -> Node:
    """With a − a·δᵢⱼ as a for i ≠ j. Then it is exactly 0 where multipliers have no room at all."""
    terms = list(tree.terms) if isinstance(tree, t.Add) else []
    for term in terms:
        product = term.operand if isinstance(term, t.Neg) else term
        factors = product.factors if isinstance(product, t.Mul) else (product,)
        for delta in (factor for factor in factors if isinstance(factor, t.Delta)):
            rest = t.multiply(factor for factor in factors if factor is not delta)
            if (other := rest if isinstance(term, t.Neg) else t.negate(rest)) in terms:
                terms.remove(term)
                terms[terms.index(other)] = t.when(
                    [t.Comparison(delta.left, "!=", delta.right)], other
                )
                return _cancelled(t.add(terms))
    return tree


@cache
def _none(exact: bool) -> Estimate:
    return Estimate.of(np.zeros(0, int), exact=exact).narrowed()


def _is_steady(term: Term, unknowns: tuple[str, ...]) -> bool:
    names = t.names_in(term.weight) | t.names_in(term.partner or t.ONE)
    return not any(name in unknowns or name.startswith("#") for name in names)


def spans_of(parts: Iterable[Array]) -> list[slice]:
    ends = list(accumulate(map(len, parts), initial=0))
    return list(map(slice, ends, ends[1:]))
