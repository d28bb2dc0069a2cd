"""Opening a vector space into coordinates, for a dual that keeps vectors of its own."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Letter, Ref
from svmsym.symbolic.algebra import Monomial, Poly, Scope, sides


def closed(scope: Scope) -> Scope:
    """With the vectors that `Coordinates` opened as vectors again. Calls and norms hold them so."""
    return {
        name: replace(d, letters=d.letters[:-1], kind="vector", size=d.letters[-1].size)
        if d.letters and d.letters[-1].name == "$"
        else d
        for name, d in scope.items()
    }


class Coordinates:
    """In the opened spaces, each vector becomes a scalar with one more index."""

    def __init__(self, scope: Scope, spaces: Collection[str]) -> None:
        self.opened = {name for name, d in scope.items() if d.is_vector and d.size in spaces}
        self.original = scope
        self.scope = {
            name: self._declaration(d) if name in self.opened else d for name, d in scope.items()
        }

    @staticmethod
    def _declaration(vector: Declaration) -> Declaration:
        return replace(
            vector, letters=(*vector.letters, Letter("$", vector.size)), kind="real", size=""
        )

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
                if not refs:
                    factors.append((atom, power))
                    continue
                if power < 0:  # a divisor stays whole, as a one-term sum
                    factors.append((t.Add((atom,)), power))
                    continue
                for _ in range(power):
                    letter = Letter("$", self.original[refs[0].name].size)
                    if isinstance(atom, t.Dot):
                        letter = Letter(f"${len(bound)}", letter.size)
                        bound.append(letter)
                    factors += [(Ref(ref.name, (*ref.indices, letter)), 1) for ref in refs]
            terms.append((Monomial(tuple(bound), tuple(factors)), coefficient))
        return Poly(self.scope, terms)
