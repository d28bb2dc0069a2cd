"""From a derivation and data to the QP, and from the QP's answer back to every named value."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.numeric.coordinates import Coordinates
from svmsym.numeric.data import Data, KernelVectors, stacked
from svmsym.numeric.emission import Affine, Emitted
from svmsym.numeric.feasible_set import FeasibleSet, Rows
from svmsym.numeric.products import Products
from svmsym.numeric.translation import centred, centring, movable_vectors
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.solvers.qp import QP, Answer, Block
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.saddle import Formula


class _Square(NamedTuple):
    variable: Declaration
    weight: Emitted
    root: Emitted


class EmittedFormula:
    def __init__(self, formula: Formula) -> None:
        self.target, self.value = formula.target, Emitted(formula.value, where=formula.target.where)
        self.needs = formula.value.names()

    def __call__(self, data: Data) -> Any:
        data.require(self.needs)
        products, target = Products(data, self.value.scope), self.target
        if target.is_vector:
            return self.value.vectors(products, target.letters, target.size)
        return self.value.table(products, target.letters)


def zero_value(declared: Declaration, scope: Scope, data: Data) -> Any:
    return EmittedFormula(Formula(declared, Poly(scope)))(data)


@lru_cache(maxsize=128)
def compiled_dual(derived: Derived) -> CompiledDual:
    return CompiledDual(derived)


class CompiledDual:
    """A dual compiled once, for any data."""

    def __init__(self, derived: Derived) -> None:
        elimination = derived.require_dual()
        saddle = elimination.saddle
        self.record, self.scope = derived.record, saddle.scope
        kept = (self.scope[name] for name in (*saddle.multipliers, *saddle.equalities))
        opened = Coordinates(self.scope, {declared.size for declared in kept if declared.is_vector})
        self.flat_scope, self.multipliers = opened.scope, saddle.multipliers
        unknowns = frozenset(saddle.multipliers)
        rest, squares = saddle.squares()
        self.rest = Emitted(opened(rest), unknowns)
        self.squares = [
            _Square(
                opened.scope[s.variable.name],
                Emitted(opened(s.weight)),
                Emitted(opened(s.root), unknowns, s.variable.where),
            )
            for s in squares
        ]
        self.constraints = [
            (
                price,
                price in saddle.equalities,
                Emitted(opened(saddle.constraint(price)), unknowns, self.scope[price].where),
            )
            for price in saddle.prices
        ]
        # These inequalities bound what the one before them does, from its other side.
        self._opposites: set[str] = set()
        for first, second in pairwise(saddle.prices):
            a, b = self.scope[first], self.scope[second]
            is_alike = (a.letters, a.where, a.size) == (b.letters, b.where, b.size)
            if is_alike and {first, second}.isdisjoint([*saddle.equalities, *self._opposites]):
                both = saddle.constraint(first) + saddle.constraint(second)
                self._opposites |= {second} if unknowns.isdisjoint(both.names()) else set()
        self.sign_prices = {
            name: sign.price
            for sign in self.record.steps[0].before.conditions
            for name in t.names_in(sign.left)
        }
        self.movable = movable_vectors(self.record.lifted.problem.expressions, self.scope)
        self.way_back = [EmittedFormula(formula) for formula in elimination.way_back()]

    def offsets(self, data: Data) -> tuple[dict[str, int], int]:
        """Where each multiplier starts in u, and how many entries they have in all."""
        offsets, width = {}, 0
        for name in self.multipliers:
            offsets[name] = width
            width += data.count(self.flat_scope[name].letters)
        return offsets, width

    def feasible_set(self, data: Data, share: bool = False) -> FeasibleSet:
        products, (offsets, width) = Products(data, self.scope), self.offsets(data)
        families: list[Rows] = []
        for price, equality, poly in self.constraints:
            letters = self.flat_scope[price].letters
            if price in self._opposites:
                affine = poly.opposite(products, letters, families[-1].affine)
                _require_finite(affine.shift)
            else:
                affine = _finite(poly.affine(products, letters, offsets, width))
            families.append(Rows(price, equality, affine))
        exists = [data.exists(self.flat_scope[name]).ravel() for name in self.multipliers]
        return FeasibleSet(families, np.concatenate([np.ones(0, bool), *exists]), share)

    def assemble(self, data: Data, share: bool = False) -> Assembly:
        """With `share`, opposite inequalities may be one row of the QP."""
        with np.errstate(all="ignore"):
            return Assembly(self, data, share)


def _finite(affine: Affine) -> Affine:
    _require_finite(affine.values, affine.shift)
    return affine


def _require_finite(*arrays: Array) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise DataError(
            "with this data and these parameters, the problem divides by zero or overflows"
        )


@dataclass(frozen=True)
class _Numbers:
    """One square on this data. `block` is its place among the QP's, or None if it is diagonal."""

    square: _Square
    weight: Array
    root: Affine
    block: int | None


class Assembly:
    """The QP for one data set, with what is needed to read its answer."""

    def __init__(self, dual: CompiledDual, data: Data, share: bool = False) -> None:
        self.dual, self.given = dual, data
        self._steps = centring(data, dual.movable)
        self.data = data = centred(data, self._steps)
        self.feasible = feasible = dual.feasible_set(data, share)
        self.offsets, _ = dual.offsets(data)
        products, size = Products(data, dual.scope), len(feasible.lower)
        rest = _finite(dual.rest.affine(products, (), self.offsets, size))
        self._linear, self._constant = (
            0.0 - np.bincount(rest.columns, rest.values, size),
            -float(rest.shift[0]),
        )
        self._diagonal, self._blocks = np.zeros(size), []  # type: ignore[var-annotated]
        self.squares = [self._add(square, products) for square in dual.squares if square.root.terms]
        _require_finite(self._linear, self._diagonal, np.float64(self._constant))  # type: ignore[arg-type]
        limits = feasible.equalities, feasible.targets, feasible.lower, feasible.upper
        self.qp = QP(tuple(self._blocks), self._diagonal, self._linear, self._constant, *limits)

    def _add(self, square: _Square, products: Products) -> _Numbers:
        variable, data = square.variable, self.data
        weight = square.weight.table(products, variable.letters)
        weight = np.where(data.exists(variable), weight, 1.0).ravel()  # where the root is 0
        root = _finite(
            square.root.affine(products, variable.letters, self.offsets, len(self._linear))
        )
        _require_finite(weight)
        counts = root.counts
        if variable.is_vector or counts.max() > 1:
            points = stacked([data.values[name] for name in square.root.basis] or [np.ones((1, 1))])
            kernel, origin = data.kernels.get(variable.size), self._steps.get(variable.name, 0.0)
            self._blocks.append(Block(points, kernel, root.matrix, root.shift, weight, origin))
            return _Numbers(square, weight, root, len(self._blocks) - 1)
        # ½w(au + s)² with one multiplier in each entry.
        held, a, size = counts == 1, root.values, len(self._linear)
        if np.any((weight[held] * a * a == 0) & (weight[held] != 0) & (a != 0)):
            raise DataError("the square of a coefficient lies outside float64's range: rescale it")
        self._diagonal += np.bincount(root.columns, weight[held] * a * a, size)
        self._linear += np.bincount(root.columns, weight[held] * a * root.shift[held], size)
        self._constant += float(weight @ root.shift**2) / 2
        return _Numbers(square, weight, root, None)

    def _stored(self, name: str, flat: Array) -> Array:
        declared, data = self.dual.scope[name], self.data
        return flat.reshape(
            (data.count(declared.letters), -1)
            if declared.is_vector
            else data.shape(declared.letters)
        )

    def named(self, u: Array) -> dict[str, Array]:
        """The dual's multipliers, cut out of the QP's vector."""
        flat = self.dual.flat_scope
        spans = {
            name: slice(start, start + self.data.count(flat[name].letters))
            for name, start in self.offsets.items()
        }
        return {name: self._stored(name, u[span]) for name, span in spans.items()}

    def weights(self, numbers: _Numbers, u: Array, own: Array | None = None) -> KernelVectors:
        """A vector variable as a combination of the data: from u, unless it has its `own`."""
        if own is None:
            combined = numbers.root.matrix @ u + numbers.root.shift
            own = numbers.weight[:, None] * combined.reshape(len(numbers.weight), -1)
        counts = [self.data.values[name].shape[0] for name in numbers.square.root.basis]
        parts = (own[:, a:b] for a, b in pairwise(accumulate(counts, initial=0)))
        return KernelVectors(zip(numbers.square.root.basis, parts, strict=True))

    def recover(self, answer: Answer) -> dict[str, Any]:
        """Every variable and multiplier, through the derivation's own steps in reverse."""
        values: dict[str, Any] = self.named(answer.u)
        kernels, slacks = self.data.kernels, self.feasible.slacks(answer.u)
        for square in self.dual.squares:
            if not square.root.terms:
                declared = self.dual.scope[square.variable.name]
                values[declared.name] = zero_value(declared, self.dual.scope, self.data)
        for numbers in self.squares:
            variable = numbers.square.variable
            if variable.role != "variable":
                continue
            if numbers.block is None:
                flat = numbers.weight * (numbers.root.matrix @ answer.u + numbers.root.shift)
                values[variable.name] = self._stored(variable.name, flat)
            elif (own := answer.explicit[numbers.block]) is None or variable.size in kernels:
                values[variable.name] = self.weights(numbers, answer.u, own)
            else:
                values[variable.name] = self._stored(variable.name, own)
        for price, flat in self.feasible.prices(answer.y, answer.gradient).items():
            values[price] = self._stored(price, flat)
        for formula in self.dual.way_back:
            name, value = formula.target.name, formula(self.data.with_values(values))
            if formula.target.kind == "nonnegative":
                value = np.array(np.maximum(value, 0))
            # An eliminated multiplier is the slack of its own sign, where its formula may cancel.
            if slack := slacks.get(self.dual.sign_prices.get(name, "")):
                np.put(value, *slack)
            values[name] = value
        values |= {name: values[name] + self._steps[name] for name in self._steps.keys() & values}
        return {d.name: values[d.name] for d in self.dual.record.lifted.problem.unknowns}
