"""A lifted primal's objective and constraints, compiled as affine functions of stand-ins.

A stand-in is a scalar unknown that takes the place of a curved term, of a square, or of an unknown
vector's inner product with data. Each expression is then linear, and is emitted as the dual's are.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from svmsym.numeric.emission import Emitted
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.primal import Constraint
from svmsym.symbolic.algebra import Monomial, Poly, Term
from svmsym.symbolic.canonical import expand


class Row(NamedTuple):
    """The objective, or one constraint's g. A vector's g has its unknown vectors in `vectors`."""

    constraint: Constraint | None
    rest: Emitted
    vectors: Emitted


@lru_cache(maxsize=128)
def primal_rows(lifted: Problem) -> PrimalRows:
    return PrimalRows(lifted)


class PrimalRows:
    """`meanings` has what each stand-in stands for, in the letters of its declaration."""

    def __init__(self, lifted: Problem) -> None:
        self.lifted, self.scope = lifted, dict(lifted.declarations)
        self.meanings: dict[str, t.Node] = {}
        self._names: dict[Hashable, str] = {}
        self._variables = {variable.name for variable in lifted.variables}
        self.rows = list(map(self._row, (None, *lifted.constraints), lifted.expressions))

    def _row(self, constraint: Constraint | None, node: t.Node) -> Row:
        node = self._straightened(node)
        parts: tuple[list[Term], list[Term]] = [], []
        for monomial, coefficient in expand(node, dict(self.scope)):
            factors = tuple(self._factor(*factor) for factor in monomial.factors)
            is_vector = any(self._is_unknown_vector(base) for base, _ in monomial.factors)
            parts[is_vector].append((Monomial(monomial.bound, factors), coefficient))
        unknowns = frozenset({*self._variables, *self.meanings})
        polys = (Poly(self.scope, part, canonical=True) for part in parts)
        return Row(constraint, *(Emitted(poly, unknowns) for poly in polys))

    def _is_unknown_vector(self, node: t.Node) -> bool:
        is_variable = isinstance(node, t.Ref) and node.name in self._variables
        return is_variable and self.scope[node.name].is_vector  # type: ignore[attr-defined]

    def _stand_in(self, meaning: t.Node, letters: tuple[t.Letter, ...]) -> str:
        plain = {letter: t.Letter(f"${k}", letter.size) for k, letter in enumerate(letters)}
        meaning = t.reindex(meaning, plain)
        if meaning not in self._names:
            name = self._names[meaning] = f"%{len(self._names)}"
            self.scope[name] = Declaration(name, "variable", tuple(plain.values()))
            self.meanings[name] = meaning
        return self._names[meaning]

    def _straightened(self, node: t.Node) -> t.Node:
        if self._variables.isdisjoint(t.names_in(node)):
            return node
        if t.is_function(node) or isinstance(node, t.Reduction | t.Norm):
            letters = t.free_letters(node)
            return t.Ref(self._stand_in(node, letters), letters)
        return t.map_operands(node, self._straightened)

    def _factor(self, base: t.Node, power: int) -> tuple[t.Node, int]:
        if isinstance(base, t.Ref) and base.name in self._variables:
            own = self.scope[base.name]
            if power == 1 and not own.is_vector:
                return base, 1
            meaning = own.ref if power == 1 else own.squared(own.ref)
            return t.Ref(self._stand_in(meaning, own.letters), base.indices), 1
        if not (isinstance(base, t.Dot) and any(map(self._is_unknown_vector, t.operands(base)))):
            return base, power
        vector, other = sorted(t.operands(base), key=self._is_unknown_vector, reverse=True)
        assert isinstance(vector, t.Ref) and isinstance(other, t.Ref)
        if vector == other:
            return self._factor(vector, 2)
        own = self.scope[vector.name]
        more = tuple(t.Letter(i.name + "%", i.size) for i in self.scope[other.name].letters)
        name = self._stand_in(t.Dot(own.ref, replace(other, indices=more)), own.letters + more)
        return t.Ref(name, vector.indices + other.indices), 1
