"""How a tree changes with its unknowns, as terms that are each linear in one unknown's move.

For an affine tree this is exact. Through a function it only steers a search, whose result is
evaluated afterwards, so an atom's derivative is used here but not trusted.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from svmsym.atoms import ABS
from svmsym.numeric.data import Axes
from svmsym.problem import tree as t
from svmsym.problem.formulas import derivatives
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.tree import Letter, Node, Ref

_TWO = t.Number(Fraction(2))


class Term(NamedTuple):
    """Σ_bound weight·unknown·vector. An unknown that is a vector has a `partner` in an inner
    product, or else is the `vector` itself."""

    bound: Axes
    weight: Node
    unknown: Ref
    vector: Ref | None = None
    partner: Ref | None = None

    def times(self, *factors: Node) -> Term:
        return self._replace(weight=t.multiply([self.weight, *factors]))

    def negated(self) -> Term:
        return self._replace(weight=t.negate(self.weight))

    def within(self, letters: Axes, where: t.Where = ()) -> Term:
        return self._replace(bound=letters + self.bound, weight=t.when(where, self.weight))


class Differential:
    """`frozen` names the sums of vectors that the terms hold, each to be evaluated only once."""

    def __init__(self, scope: Mapping[str, Declaration], unknowns: Collection[str]) -> None:
        self._scope, self._unknowns, self._opened = scope, set(unknowns), 0
        self.frozen: dict[Node, Declaration] = {}

    def terms(self, node: Node, named: bool = False) -> Iterator[Term]:
        """With `named`, the node is a vector, and each named vector in it counts as an unknown."""
        if not (space_of(node, self._scope) if named else self._unknowns & t.names_in(node)):
            return
        match node:
            case Ref(name):
                yield Term((), t.ONE, node, node if self._scope[name].is_vector else None)
            case t.Add(parts):
                for part in parts:
                    yield from self.terms(part, named)
            case t.Neg(operand):
                yield from (term.negated() for term in self.terms(operand, named))
            case t.When(where, body):
                yield from (term.within((), where) for term in self.terms(body, named))
            case t.Sum(letter, body):
                [own] = (fresh := self._fresh((letter,))).values()
                yield from (
                    term.within((own,)) for term in self.terms(t.reindex(body, fresh), named)
                )
            case t.Mul(factors):
                for k, factor in enumerate(factors):
                    for term in self.terms(factor, named):
                        yield from self._times(term, t.multiply(factors[:k] + factors[k + 1 :]))
            case t.Div(above, below):
                inverse = t.Div(t.ONE, below)
                yield from (term.times(inverse) for term in self.terms(above, named))
                yield from (term.times(t.Neg(node), inverse) for term in self.terms(below, named))
            case t.Power(base, exponent):
                rate = t.add([t.power(base, exponent - 1)] * exponent)
                yield from (term.times(rate) for term in self.terms(base, named))
            case t.Dot(left, right):
                yield from (*self._against(left, right), *self._against(right, left))
            case t.SquaredNorm(operand) | t.Norm(operand):
                rate = t.Div(t.ONE, node) if isinstance(node, t.Norm) else _TWO
                yield from (term.times(rate) for term in self._against(operand, operand))
            case t.Call(_, arguments):
                for argument, rate in zip(arguments, _rates(node), strict=True):
                    yield from (term.times(rate) for term in self.terms(argument, named))
            case t.Reduction(_, letters, body, where):
                fresh, [rate] = self._fresh(letters), _rates(node)
                where = tuple(t.reindex(condition, fresh) for condition in where)
                for term in self.terms(t.reindex(body, fresh), named):
                    yield term.times(t.reindex(rate, fresh)).within(tuple(fresh.values()), where)
            case _:
                raise t.unknown(node)

    def _fresh(self, letters: Axes) -> dict[Letter, Letter]:
        self._opened += 1
        return {letter: Letter(f"{letter.name}#{self._opened}", letter.size) for letter in letters}

    def _times(self, term: Term, rest: Node) -> Iterator[Term]:
        if not space_of(rest, self._scope):
            yield term.times(rest)
        for own in self.terms(rest, named=True):
            yield term.times(own.weight).within(own.bound)._replace(vector=own.vector)

    def _against(self, moving: Node, other: Node) -> Iterator[Term]:
        """The change of ⟨moving, other⟩ that comes from its first side."""
        if self._unknowns & t.names_in(other) and t.sum_depth(other):
            name, space = f"#{len(self.frozen)}", space_of(other, self._scope)
            declared = Declaration(name, "data", t.free_letters(other), "vector", space)
            sides = [Term((), t.ONE, self.frozen.setdefault(other, declared).ref)]
        else:
            sides = list(self.terms(other, named=True))
        for term, own in itertools.product(self.terms(moving), sides):
            joined = term.times(own.weight).within(own.bound)._replace(vector=None)
            if term.vector == term.unknown:
                yield joined._replace(partner=own.unknown)
            elif term.vector:
                yield joined.times(t.Dot(term.vector, own.unknown))


def _rates(node: t.Call | t.Reduction) -> list[Node]:
    """Corners are lifted away before they come here, but for a norm of one number."""
    if node.atom is ABS:
        return [t.Div(t.operands(node)[0], node)]
    if node.atom.pieces:
        raise t.unknown(node)
    return derivatives(node)
