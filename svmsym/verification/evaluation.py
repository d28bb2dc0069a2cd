"""Expression trees evaluated over all their indices at once, in extended precision.

It reads the trees as they were written and checked, and uses none of the emitted functions.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from operator import add, mul
from typing import Any

import numpy as np

from svmsym.ground.memory import require_memory
from svmsym.ground.precision import WIDE
from svmsym.numeric.data import Axes, spread
from svmsym.numeric.tables import LARGE, is_large_table
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.verification.estimates import Estimate, widened
from svmsym.verification.functions import applied, reduced, root
from svmsym.verification.vectors import Vectors, opened


class Evaluator(Vectors):
    """Scalars, and evaluators at nearby points."""

    def shifted(self, shifts: Mapping[str, Estimate]) -> Evaluator:
        """It shares the inner products, since a vector's shift counts only as an error."""
        total = {**self._shifts, **shifts}
        for name in self._shifts.keys() & shifts:
            both = (own[name].converted(exact=self.exact) for own in (self._shifts, shifts))
            total[name] = reduce(add, (shift.mapped(np.ravel) for shift in both))
        other = Evaluator(self.data, self.scope, self.exact, total)
        other.products, other._read = self.products, self._read
        return other

    def at(self, values: Mapping[str, Any], more: Iterable[Declaration] = ()) -> Evaluator:
        """With these values, some of which may be of `more` names."""
        scope = {**self.scope, **{declared.name: declared for declared in more}}
        other = Evaluator(self.data.with_values(values), scope, self.exact, self._shifts)
        other.products.inherit(self.products, values.keys())
        return other

    def _named(self, ref: Ref, axes: Axes) -> Estimate:
        data, name, indices = self.data, ref.name, ref.indices
        if name in data.sizes:
            return self._given(data.number(name))
        shape = data.shape(self.scope[name].letters)
        if self.scope[name].is_vector:  # its coordinates run along the last axis
            shape, indices = (*shape, -1), (*indices, axes[-1])

        def read(array: Any) -> Any:
            return (
                data.entries(array.reshape(shape), indices, axes) if indices else array.reshape(())
            )

        given, shift = self._read.get((ref, axes)), self._shifts.get(name)
        if given is None:
            given = self._given(read(data.array(name)))
            if given.value.size < LARGE:
                self._read[ref, axes] = given
        return given if shift is None else given + shift.mapped(read).converted(exact=self.exact)

    def _value(self, node: Node, axes: Axes) -> Estimate:
        data = self.data
        match node:
            case Ref():
                return self._named(node, axes)
            case t.Number(value):
                return _number(value, self.exact)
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
                inner, body = opened(node, axes)
                if product := self._by_product(body, inner, axes):
                    return product
                require_memory(128 * data.count(t.free_letters(body)), f"a sum over {letter.name}")
                return self._summed(self._value(body, (inner, *axes)), (inner,), axes)
            case t.Call(atom, arguments):
                return applied(
                    atom,
                    [self._value(argument, axes) for argument in arguments],
                    self.products.quick,
                )
            case t.Reduction():
                return self._reduction(node, axes)
            case t.When(where, body):
                return self._value(body, axes).masked(data.holds(where, axes))
            case t.Comparison():
                return self._given(data.holds((node,), axes))
            case t.Norm(operand):
                return root(self._squared_norm(operand, axes, two_sided=True))
            case t.Delta(left, right):
                return self._given(data.grid(left, axes) == data.grid(right, axes))
            case t.Dot(left, right):
                return self._dot(left, right, axes)
            case t.SquaredNorm(operand):
                return self._squared_norm(operand, axes)
        raise t.unknown(node)

    def broadcast(self, node: Node, axes: Axes) -> Estimate:
        """As `table`, but with length 1 along the axes that it ignores."""
        return self._value(node, axes)

    def table_in(self, node: Node) -> tuple[Ref | t.Dot, list[Node]] | None:
        """A large table of data that is a factor of the node, and the other factors."""
        factors = _factors(node) if self.has_tables else []
        for k, factor in enumerate(factors):
            if isinstance(factor, Ref | t.Dot) and self._is_table(factor):
                return factor, factors[:k] + factors[k + 1 :]
        return None

    def _is_table(self, node: Ref | t.Dot) -> bool:
        """Of scalars, or of inner products with no kernel, which need never be formed."""
        own = [self.scope[name] for name in t.names_in(node)]
        if any(
            d.role != "data" or d.size in self.data.kernels or d.name in self._shifts for d in own
        ):
            return False
        if isinstance(node, Ref):
            return not own[0].is_vector and is_large_table(node, self.data)
        letters = t.free_letters(node)
        indices = [getattr(side, "indices", ()) for side in t.operands(node)]
        return indices == [(i,) for i in letters] and self.data.count(letters) > LARGE

    @cached_property
    def has_tables(self) -> bool:
        """Whether it may have."""
        data = (d for d in self.scope.values() if d.role == "data" and d.name in self.data.values)
        data = (d for d in data if d.size not in self.data.kernels)
        return any(self.data.count(d.letters) ** (1 + d.is_vector) > LARGE for d in data)

    def _by_product(self, body: Node, inner: Letter, axes: Axes) -> Estimate | None:
        """A sum over one letter of a large table, times factors that do not hold both letters."""
        if not (found := self.table_in(body)) or inner not in t.free_letters(found[0]):
            return None
        table, factors = found
        [outer] = (letter for letter in t.free_letters(table) if letter != inner)
        weight = t.multiply(f for f in factors if inner in t.free_letters(f))
        if outer in t.free_letters(weight):
            return None
        own = tuple(letter for letter in axes if letter in t.free_letters(weight))
        data, sides = self.data, (table,) if isinstance(table, Ref) else t.operands(table)
        summed = self.table(weight, (*own, inner)).mapped(lambda a: a.reshape(data.count(own), -1))
        for side in sorted(sides, key=lambda side: inner not in t.free_letters(side)):
            assert isinstance(side, Ref)
            matrix = data.values[side.name]
            summed = self.products.combine(summed, matrix if side.indices[0] == inner else matrix.T)
        shape = (*data.shape(own), -1)
        summed = summed.mapped(lambda a: data.entries(a.reshape(shape), (*own, outer), axes))
        others = (self._value(f, axes) for f in factors if inner not in t.free_letters(f))
        return reduce(mul, others, summed)

    def _reduction(self, node: t.Reduction, axes: Axes) -> Estimate:
        """The entries that it joins are laid along a last axis."""
        data, free = self.data, t.free_letters(node)
        outer = tuple(letter for letter in axes if letter in free)
        both, shape = outer + node.letters, (*data.shape(outer), data.count(node.letters))
        require_memory(256 * data.count(both), f"a {node.atom.name} over an index")
        body = self.table(node.body, both).mapped(lambda array: array.reshape(shape))
        allowed = spread(data.holds(node.where, both), data.shape(both)).reshape(shape)
        found = reduced(node.atom, body, allowed)
        return found.mapped(lambda array: data.entries(np.asarray(array), outer, axes))


def _factors(node: Node) -> list[Node]:
    match node:
        case t.Mul(factors):
            return [part for factor in factors for part in _factors(factor)]
        case t.Neg(operand):
            return [t.Neg(t.ONE), *_factors(operand)]
        case t.Div(above, below):
            return [*_factors(above), t.Div(t.ONE, below)]
        case t.When(where, body):  # the condition stays with the factors that it may excuse
            parts = _factors(body)
            return [*(p if isinstance(p, Ref) else t.When(where, p) for p in parts), *where]
    return [node]


@lru_cache(maxsize=256)
def _number(value: Fraction, exact: bool) -> Estimate:
    if exact:
        return Estimate(widened(np.array(value), exact=True))
    above, below = (WIDE(str(part)) for part in value.as_integer_ratio())
    return Estimate(above / below, steps=0 if below == 1 and abs(above) < 2**53 else 3)
