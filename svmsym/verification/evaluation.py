"""Expression trees evaluated over all their indices at once, in extended precision.

It reads the trees as they were written and checked, and uses none of the emitted functions.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.precision import WIDE
from svmsym.numeric.data import Axes, Data, spread
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.verification.estimates import Estimate, applied, magnitude, widened
from svmsym.verification.wide_products import WideProducts, combine

_MOST_COORDINATES = 4_000_000  # past this, ‖a − b‖² is taken from inner products


class Evaluator:
    """`exact` works in fractions, for small dense data with no kernel."""

    def __init__(self, data: Data, scope: Mapping[str, Declaration], exact: bool = False) -> None:
        self.data, self.scope, self.exact = data, scope, exact
        self.products = WideProducts(data, scope, exact)
        self._known: dict[tuple[Node, Axes], Estimate] = {}

    def table(self, node: Node, letters: Axes = ()) -> Estimate:
        """A scalar at every value of the letters."""
        estimate = self._known.get((node, letters))
        if estimate is None:
            estimate, shape = self._value(node, letters), self.data.shape(letters)
            if estimate.value.shape != shape:
                estimate = estimate.mapped(lambda array: np.full(shape, array))
            self._known[node, letters] = estimate
        return estimate

    def length(self, node: Node, letters: Axes) -> Estimate:
        """A scalar's absolute value, or a vector's norm, at every value of the letters."""
        space = space_of(node, self.scope)
        if not space:
            return abs(self.table(node, letters))
        if kernel := self.data.kernels.get(space):
            norms = self.products.length(kernel, self._over_the_data(self._weights(node, letters)))
        else:
            norms = self.coordinates(node, letters).mapped(
                lambda array: np.sqrt((array * array).sum(axis=1).astype(float))
            )
        return norms.mapped(lambda array: array.reshape(self.data.shape(letters)))

    def coordinates(self, node: Node, letters: Axes) -> Estimate:
        """A scalar's table, or a matrix with one row for each entry of a vector."""
        if not space_of(node, self.scope):
            return self.table(node, letters)
        weights = self._weights(node, letters)
        return reduce(add, (combine(w, self.data.values[name]) for name, w in weights.items()))

    def _given(self, array: Any) -> Estimate:
        return Estimate(widened(np.asarray(array), exact=self.exact), magnitude(array))

    def _value(self, node: Node, axes: Axes) -> Estimate:
        data = self.data
        match node:
            case Ref(name, indices):
                if name in data.sizes:
                    return self._given(data.number(name))
                declared, array = self.scope[name], data.array(name)
                if declared.is_vector:  # its coordinates run along the last axis
                    array, indices = (
                        array.reshape(*data.shape(declared.letters), -1),
                        (*indices, axes[-1]),
                    )
                return self._given(data.entries(array, indices, axes) if indices else array)
            case t.Number(value):
                above, below = map(str, value.as_integer_ratio())
                return Estimate(value if self.exact else WIDE(above) / WIDE(below))
            case t.Add(terms):
                return reduce(add, (self._value(term, axes) for term in terms))
            case t.Mul(factors):
                return reduce(mul, (self._value(factor, axes) for factor in factors))
            case t.Neg(operand):
                return -self._value(operand, axes)
            case t.Div(above, below):
                return self._value(above, axes) * self._value(below, axes).reciprocal()
            case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
                factor = self._value(base, axes)
                return reduce(
                    mul,
                    [factor.reciprocal() if exponent < 0 else factor] * abs(exponent),
                    self._given(1),
                )
            case t.Sum(letter):
                inner, body = _opened(node, axes)
                require_memory(128 * data.count(t.free_letters(body)), f"a sum over {letter.name}")
                return self._summed(self._value(body, (inner, *axes)), (inner,), axes)
            case t.Call(atom, arguments):
                return applied(atom.value, [self._value(argument, axes) for argument in arguments])
            case t.Delta(left, right):
                return self._given(data.grid(left, axes) == data.grid(right, axes))
            case t.Dot(left, right):
                return self._dot(left, right, axes)
            case t.SquaredNorm(operand):
                return self._squared_norm(operand, axes)
        raise t.unknown(node)

    def _summed(self, estimate: Estimate, letters: Axes, axes: Axes) -> Estimate:
        """Over the letters, which are the leading axes."""
        leading = self.data.shape(letters)

        def total(array: np.ndarray) -> np.ndarray:
            shape = (1,) * (len(letters) + len(axes) - np.ndim(array)) + np.shape(array)
            wanted = leading + shape[len(letters) :]
            return (array if np.shape(array) == wanted else np.broadcast_to(array, wanted)).sum(
                axis=tuple(range(len(letters)))
            )

        return estimate.mapped(total) if letters else estimate

    def _terms(self, vector: Node, axes: Axes) -> Iterator[tuple[Axes, Estimate | None, Ref]]:
        """The vector as Σ_letters weight·atom, for several (letters, weight, atom)."""
        match vector:
            case Ref():
                yield (), None, vector
            case t.Add(terms):
                for term in terms:
                    yield from self._terms(term, axes)
            case t.Sum():
                inner, body = _opened(vector, axes)
                for letters, weight, atom in self._terms(body, (inner, *axes)):
                    yield (*letters, inner), weight, atom
            case t.Neg() | t.Mul() | t.Div():
                [inner_vector] = [part for part in t.operands(vector) if space_of(part, self.scope)]
                scale = self._value(
                    t.map_operands(vector, lambda p: t.ONE if p is inner_vector else p), axes
                )
                for letters, weight, atom in self._terms(inner_vector, axes):
                    yield letters, scale if weight is None else weight * scale, atom
            case t.Number(0):  # the zero vector
                pass
            case _:
                raise t.unknown(vector)

    def _dot(self, left: Node, right: Node, axes: Axes) -> Estimate:
        return sum(self._dot_terms(left, right, axes)) or self._given(0)

    def _dot_terms(self, left: Node, right: Node, axes: Axes) -> Iterator[Estimate]:
        for outer, first, a in self._terms(left, axes):
            for inner, second, b in self._terms(right, outer + axes):
                product = self.products.inner(a, b, inner + outer + axes)
                product = reduce(
                    mul, (weight for weight in (first, second) if weight is not None), product
                )
                yield self._summed(product, inner + outer, axes)

    def _squared_norm(self, vector: Node, axes: Axes) -> Estimate:
        """A difference is taken before it is squared where it can be, so that nothing cancels."""
        if isinstance(vector, Ref):
            return self._dot(vector, vector, axes)
        space, letters = space_of(vector, self.scope), t.free_letters(vector)
        if any(isinstance(part, t.Sum) for part in t.walk(vector)):
            own = tuple(letter for letter in axes if letter in letters)
            length = self.length(vector, own).mapped(
                lambda array: self.data.entries(array, own, axes)
            )
            return length * length
        coordinate = Letter("$", space)
        plain = not any(
            isinstance(part, t.Dot | t.SquaredNorm) for part in t.walk(vector)
        ) and not any(sparse.issparse(self.data.values.get(name)) for name in t.names_in(vector))
        small = self.data.count((*letters, coordinate)) <= _MOST_COORDINATES
        if space in self.data.kernels or not plain or not small:
            return self._dot(vector, vector, axes)
        coordinates = self._value(vector, (*axes, coordinate))
        return (coordinates * coordinates).mapped(lambda array: array.sum(axis=-1))

    def _weights(self, vector: Node, letters: Axes) -> dict[str, Estimate]:
        """For each named vector, its weight in each entry of the expression."""
        data, found = self.data, {}  # type: ignore[var-annotated]
        for summed, weight, atom in self._terms(vector, letters):
            axes, own = summed + letters, self.scope[atom.name].letters
            shape = data.count(letters), data.count(own)
            require_memory(
                64 * max(shape[0] * shape[1], data.count(axes)), f"the weights on {atom.name}"
            )
            places = data.flat(letters, letters, axes) * shape[1] + data.flat(
                atom.indices, own, axes
            )
            places = spread(places, data.shape(axes))

            def scatter(
                array: np.ndarray,
                places: np.ndarray = places,
                axes: Axes = axes,
                shape: tuple[int, int] = shape,
            ) -> np.ndarray:
                total = np.zeros(shape[0] * shape[1], np.asarray(array).dtype)
                np.add.at(total, places, spread(np.asarray(array), data.shape(axes)))
                return total.reshape(shape)

            found[atom.name] = found.get(atom.name, 0) + (weight or self._given(1)).mapped(scatter)
        return found

    def _over_the_data(self, weights: dict[str, Estimate]) -> dict[str, Estimate]:
        found = {}  # type: ignore[var-annotated]
        for name, weight in weights.items():
            value = self.data.values[name]
            for member, inner in value.items() if isinstance(value, dict) else [(name, None)]:
                part = (
                    weight
                    if inner is None
                    else Estimate(weight.value @ inner.astype(WIDE), weight.size @ magnitude(inner))
                )
                found[member] = found.get(member, 0) + part
        return found


def _opened(node: t.Sum, axes: Axes) -> tuple[Letter, Node]:
    """A sum's letter and body, renamed where an enclosing sum or label already uses the letter."""
    if node.letter not in axes:
        return node.letter, node.body
    inner = Letter(f"{node.letter.name}${len(axes)}", node.letter.size)
    return inner, t.reindex(node.body, {node.letter: inner})
