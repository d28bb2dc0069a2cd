"""Vector expressions, as combinations of named vectors, with their inner products and norms."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, reduce, wraps
from operator import add, mul
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.kernels.wide import lengths
from svmsym.numeric.data import Axes, Data, KernelVectors, filled, spread
from svmsym.numeric.products import Products
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.verification.estimates import Estimate, joined, magnitude, widened
from svmsym.verification.wide_products import WideProducts

_MOST_COORDINATES = 4_000_000  # past this, ‖a − b‖² is taken from inner products
_MOST_WEIGHTS = 100_000  # past this, a table of weights on the named vectors may be avoided


def _remembered(method: Callable[[Any, Node, Axes], Estimate]) -> Callable[..., Estimate]:
    @wraps(method)
    def recalled(self: Vectors, node: Node, letters: Axes = ()) -> Estimate:
        known = self._known.setdefault((node, letters), {})
        if method not in known:
            known[method] = method(self, node, letters)
        return known[method]

    return recalled


class Vectors(ABC):
    """`exact` works in fractions. `shifts` are added to the values of their names."""

    def __init__(
        self,
        data: Data,
        scope: Mapping[str, Declaration],
        exact: bool = False,
        shifts: Mapping[str, Estimate] | None = None,
    ) -> None:
        self.data, self.scope, self.exact, self._shifts = data, scope, exact, shifts or {}
        self.products = WideProducts(data, scope, exact)
        self._read: dict[tuple[Ref, Axes], Estimate] = {}  # small arrays, before their shifts
        self._known: dict[tuple[Node, Axes], dict[Any, Estimate]] = {}

    @abstractmethod
    def _value(self, node: Node, axes: Axes) -> Estimate:
        """A scalar over the axes, with length 1 along those that it ignores."""

    def stored(self, declared: Declaration, numbers: Array) -> Any:
        """Numbers that are laid out as coordinates are, in the form that the data holds."""
        if not declared.is_vector:
            return numbers.reshape(self.data.shape(declared.letters))
        rows = numbers.reshape(self.data.count(declared.letters), -1)
        if declared.size not in self.data.kernels:
            return rows
        return KernelVectors({n: rows[:, span] for n, span in self.points(declared.size).items()})

    @_remembered
    def table(self, node: Node, letters: Axes) -> Estimate:
        """A scalar at every value of the letters."""
        estimate, shape = self._value(node, letters), self.data.shape(letters)
        if estimate.value.shape == shape:
            return estimate
        return estimate.mapped(lambda array: filled(shape, np.asarray(array)))

    @_remembered
    def length(self, node: Node, letters: Axes) -> Estimate:
        """A scalar's absolute value, or a vector's norm, at every value of the letters."""
        space = space_of(node, self.scope)
        if not space:
            return abs(self.table(node, letters))
        if kernel := self.data.kernels.get(space):
            norms = self.products.length(kernel, self._over_the_data(self._weights(node, letters)))
        else:
            coordinates = self.coordinates(node, letters)
            parts = (coordinates.value, coordinates.size, coordinates.radius)
            value, size, radius = np.hypot.reduce(magnitude(parts), axis=-1)
            error = radius + EPSILON * coordinates.value.shape[1] * value
            norms = Estimate(widened(value, exact=self.exact), size, error)
        return norms.mapped(lambda array: array.reshape(self.data.shape(letters)))

    def squared_length(self, node: Node, letters: Axes) -> Estimate:
        """In fractions it is exact, which the length cannot be."""
        space = space_of(node, self.scope)
        if not space or space in self.data.kernels:
            return self.length(node, letters) * self.length(node, letters)
        coordinates, shape = self.coordinates(node, letters), self.data.shape(letters)
        squares = coordinates * coordinates
        return squares.mapped(
            lambda array: array.sum(axis=1).reshape(shape), self.data.sizes[space]
        )

    @_remembered
    def coordinates(self, node: Node, letters: Axes) -> Estimate:
        """A scalar's table, or a matrix with one row for each entry of a vector.

        Under a kernel, its columns are the weights on the data's points.
        """
        space = space_of(node, self.scope)
        if space not in self.data.kernels:
            return (self._coordinates if space else self.table)(node, letters)
        weights, count = self._over_the_data(self._weights(node, letters)), self.data.count(letters)
        parts = [
            weights.get(name) or self._given(np.zeros((count, span.stop - span.start)))
            for name, span in self.points(space).items()
        ]
        return joined([part.mapped(np.transpose) for part in parts]).mapped(np.transpose)

    def _coordinates(self, vector: Node, letters: Axes) -> Estimate:
        data, axes = self.data, (*letters, Letter("$", space_of(vector, self.scope)))
        own = (self.scope[n].letters for n in t.names_in(vector) if self.scope[n].is_vector)
        weighted = data.count(letters) * max(map(data.count, own))
        if weighted > _MOST_WEIGHTS and self._is_plain(vector):
            direct = data.count((*axes, *t.bound_letters(vector)))
            if direct < weighted:  # each entry combines few vectors
                return self.table(vector, axes).mapped(lambda a: a.reshape(data.count(letters), -1))
        weights = self._weights(vector, letters)
        return reduce(add, (self._combined(w, name) for name, w in weights.items()))

    def points(self, space: str) -> dict[str, slice]:
        """Where each datum's points come, among those that a kernel's vectors combine."""
        spans, start = {}, 0
        for name, value in self.data.values.items():
            declared = self.scope[name]
            if declared.is_vector and declared.size == space and not isinstance(value, dict):
                spans[name], start = slice(start, start + value.shape[0]), start + value.shape[0]
        return spans

    def numbers(self, name: str) -> Array:
        """An unknown's values, laid out as its coordinates and its shift are."""
        value = self.data.values[name]
        if isinstance(value, dict):
            declared = self.scope[name]
            value = self.coordinates(declared.ref, declared.letters).value
        return np.asarray(value, float)

    def _combined(self, weights: Estimate, name: str, member: str = "") -> Estimate:
        """weights @ the named vectors, or under a kernel @ their weights on the member's points."""
        value, radii = self.data.values[name], self._radii(name)
        combined = self.products.combine(weights, value[member] if member else value)
        if radii is None:
            return combined
        radii = radii[:, self.points(self.scope[name].size)[member]] if member else radii
        return combined.blurred(abs(weights).upper @ radii)

    def _radii(self, name: str) -> Array | None:
        """How far each coordinate of the named vectors may be from its value."""
        shift, count = self._shifts.get(name), self.data.count(self.scope[name].letters)
        return None if shift is None else abs(shift).upper.reshape(count, -1)

    def _given(self, array: Any, error: Any = None) -> Estimate:
        return Estimate.of(array, exact=self.exact, error=error)

    def _summed(self, estimate: Estimate, letters: Axes, axes: Axes) -> Estimate:
        """Over the letters, which are the leading axes."""
        leading = self.data.shape(letters)

        def total(array: np.ndarray) -> np.ndarray:
            shape = (1,) * (len(letters) + len(axes) - np.ndim(array)) + np.shape(array)
            wanted = leading + shape[len(letters) :]
            return (array if np.shape(array) == wanted else np.broadcast_to(array, wanted)).sum(
                axis=tuple(range(len(letters)))
            )

        if letters and not axes and estimate.value.shape == leading:
            return estimate.total()
        return estimate.mapped(total, self.data.count(letters)) if letters else estimate

    def _terms(self, vector: Node, axes: Axes) -> Iterator[tuple[Axes, Estimate | None, Ref]]:
        """The vector as Σ_letters weight·atom, for several (letters, weight, atom)."""
        match vector:
            case Ref():
                yield (), None, vector
            case t.Add(terms):
                for term in terms:
                    yield from self._terms(term, axes)
            case t.Sum() if (nested := self._with_scalars_summed(vector)) is not vector:
                yield from self._terms(nested, axes)
            case t.Sum():
                inner, body = opened(vector, axes)
                for letters, weight, atom in self._terms(body, (inner, *axes)):
                    yield (*letters, inner), weight, atom
            case t.When(where, body):
                for letters, weight, atom in self._terms(body, axes):
                    kept = self.data.holds(where, axes)
                    yield letters, (weight or self._given(1)).masked(kept), atom
            case t.Neg() | t.Mul() | t.Div():
                [inner_vector] = [part for part in t.operands(vector) if space_of(part, self.scope)]
                scale = self._value(_without(vector, inner_vector), axes)
                for letters, weight, atom in self._terms(inner_vector, axes):
                    yield letters, scale if weight is None else weight * scale, atom
            case t.Number(0):  # the zero vector
                pass
            case _:
                raise t.unknown(vector)

    def _with_scalars_summed(self, vector: t.Sum) -> Node:
        """Σᵢⱼ wᵢⱼxⱼ as Σⱼ (Σᵢ wᵢⱼ) xⱼ, whose inner sum may be a product with a table."""
        letters, body = [vector.letter], vector.body
        while isinstance(body, t.Sum):
            letters, body = [*letters, body.letter], body.body
        if not isinstance(body, t.Mul) or not 1 < len(letters) == len(set(letters)):
            return vector
        [own] = [part for part in body.factors if space_of(part, self.scope)]
        if not (idle := [letter for letter in letters if letter not in t.free_letters(own)]):
            return vector
        product = t.Mul((t.sum_over(idle, _without(body, own)), own))
        return t.sum_over((letter for letter in letters if letter not in idle), product)

    def _dot(self, left: Node, right: Node, axes: Axes) -> Estimate:
        return sum(self._dot_terms(left, right, axes)) or self._given(0)

    def _dot_terms(self, left: Node, right: Node, axes: Axes) -> Iterator[Estimate]:
        for outer, first, a in self._terms(left, axes):
            for inner, second, b in self._terms(right, outer + axes):
                product = self._inner(a, b, inner + outer + axes)
                product = reduce(
                    mul, (weight for weight in (first, second) if weight is not None), product
                )
                yield self._summed(product, inner + outer, axes)

    def _inner(self, a: Ref, b: Ref, axes: Axes) -> Estimate:
        product = self.products.inner(a, b, axes)
        radii = {f"±{v.name}": r for v in (a, b) if (r := self._radii(v.name)) is not None}
        if not radii:
            return product
        if kernel := self.data.kernels.get(space := self.scope[a.name].size):  # by Cauchy–Schwarz
            sizes = np.concatenate(
                [lengths(kernel, self.data.values[n]) for n in self.points(space)]
            )
            for own, other in ((a, b), (b, a)):
                if (radius := radii.get(f"±{own.name}")) is not None:
                    place = self.data.flat(own.indices, self.scope[own.name].letters, axes)
                    declared = self.scope[other.name]
                    most = self.length(declared.ref, declared.letters).upper.ravel()
                    most = most[self.data.flat(other.indices, declared.letters, axes)]
                    product = product.blurred((radius @ sizes)[place] * most)
            return product
        unsigned = {v.name: magnitude(self.data.array(v.name)) for v in (a, b)}
        scope = {**self.scope, **{name: self.scope[name[1:]] for name in radii}}
        bounds = Products(self.data.with_values(unsigned | radii), scope)
        sides = ([v, *(Ref(n, v.indices) for n in radii if n[1:] == v.name)] for v in (a, b))
        _, *doubtful = itertools.product(*sides)
        return product.blurred(sum(bounds.inner(p, q, axes) for p, q in doubtful))

    def _squared_norm(self, vector: Node, axes: Axes, two_sided: bool = False) -> Estimate:
        """A difference is taken before it is squared where it can be, so that nothing cancels."""
        if isinstance(vector, Ref) or vector == t.ZERO:
            return self._dot(vector, vector, axes)
        space, letters = space_of(vector, self.scope), t.free_letters(vector)
        if any(isinstance(part, t.Sum) for part in t.walk(vector)):
            own = tuple(letter for letter in axes if letter in letters)
            if two_sided and (kernel := self.data.kernels.get(space)):
                squared = self.products.square(
                    kernel, self._over_the_data(self._weights(vector, own))
                )
            else:
                squared = self.squared_length(vector, own)
            return squared.mapped(lambda array: self.data.entries(array, own, axes))
        coordinate = Letter("$", space)
        small = self.data.count((*letters, coordinate)) <= _MOST_COORDINATES
        if space in self.data.kernels or not self._is_plain(vector) or not small:
            return self._dot(vector, vector, axes)
        coordinates = self._value(vector, (*axes, coordinate))
        squares = coordinates * coordinates
        return squares.mapped(lambda array: array.sum(axis=-1), self.data.sizes[space])

    def _is_plain(self, vector: Node) -> bool:
        """Whether it can be evaluated as a scalar is, with one more axis."""
        products = (isinstance(part, t.Dot | t.SquaredNorm | t.Norm) for part in t.walk(vector))
        values = (self.data.values.get(name) for name in t.names_in(vector))
        return not any(products) and not any(map(sparse.issparse, values))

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
            table = (weight or self._given(1)).spread(data.shape(axes))
            table = table.scattered(spread(places, data.shape(axes)), *shape)
            found[atom.name] = found.get(atom.name, 0) + table
        return found

    def _over_the_data(self, weights: dict[str, Estimate]) -> dict[str, Estimate]:
        found = {}  # type: ignore[var-annotated]
        for name, weight in weights.items():
            value = self.data.values[name]
            for member in value if isinstance(value, dict) else [name]:
                part = weight if member == name else self._combined(weight, name, member)
                found[member] = found.get(member, 0) + part
        return found


@lru_cache(maxsize=1024)
def _without(product: Node, factor: Node) -> Node:
    return t.map_operands(product, lambda part: t.ONE if part == factor else part)


def opened(node: t.Sum, axes: Axes) -> tuple[Letter, Node]:
    """A sum's letter and body, renamed where an enclosing sum or label already uses the letter."""
    if node.letter not in axes:
        return node.letter, node.body
    inner = Letter(f"{node.letter.name}${len(axes)}", node.letter.size)
    return inner, t.reindex(node.body, {node.letter: inner})
