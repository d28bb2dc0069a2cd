"""Opening a vector space into coordinates, for a dual that keeps vectors of its own."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.primal import space_of
from svmsym.problem.tree import Letter, Ref
from svmsym.symbolic.algebra import Monomial, Poly, Scope, sides


class Coordinates:
    """In the opened spaces, each vector becomes a scalar with one more index."""

    def __init__(self, scope: Scope, spaces: Collection[str]) -> None:
        self.opened = {name for name, d in scope.items() if d.is_vector and d.size in spaces}
        self.original, self.spaces = scope, spaces
        self.scope = {
            name: self._declaration(d) if name in self.opened else d for name, d in scope.items()
        }

    @staticmethod
    def _declaration(vector: Declaration) -> Declaration:
        return replace(
            vector, letters=(*vector.letters, Letter("$", vector.size)), kind="real", size=""
        )

    def _inside(self, node: t.Node, letters: tuple[Letter, ...] = ()) -> t.Node:
        """With inner products and norms written out. A vector takes the last letter."""
        if self.opened.isdisjoint(t.names_in(node)):
            return node
        if isinstance(node, Ref):
            return Ref(node.name, (*node.indices, letters[-1]))
        if isinstance(node, t.Dot | t.SquaredNorm | t.Norm):
            space = space_of(t.operands(node)[0], self.original)
            if space in self.spaces:
                own = Letter(f"$${len(letters)}", space)
                first, *second = (self._inside(v, (*letters, own)) for v in t.operands(node))
                if isinstance(node, t.Norm):
                    return t.reduction("length", (own,), first)
                return t.Sum(own, t.multiply([first, *(second or [first])]))
        return t.map_operands(node, lambda operand: self._inside(operand, letters))

    def __call__(self, poly: Poly) -> Poly:
        terms = []
        for monomial, coefficient in poly:
            bound, factors = list(monomial.bound), []
            for atom, power in monomial.factors:
                refs = [
                    side
                    for side in sides(atom)
                    if isinstance(side, Ref) and side.name in self.opened
                ]
                if not refs or power < 0:  # a call or a divisor stays whole
                    inside = self._inside(atom)
                    factors.append((t.Add((inside,)) if refs else inside, power))
                    continue
                for _ in range(power):
                    letter = Letter("$", self.original[refs[0].name].size)
                    if isinstance(atom, t.Dot):
                        letter = Letter(f"${len(bound)}", letter.size)
                        bound.append(letter)
                    factors += [(Ref(ref.name, (*ref.indices, letter)), 1) for ref in refs]
            terms.append((Monomial(tuple(bound), tuple(factors)), coefficient))
        return Poly(self.scope, terms)
