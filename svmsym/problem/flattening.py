"""Sums and products as flat lists, to be matched whatever their order and brackets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.tree import ONE, Letter, Node, Where
from svmsym.problem.unparse import unparse


def argument_of(node: Node, name: str) -> Node | None:
    return node.arguments[0] if isinstance(node, t.Call) and node.atom.name == name else None


def signed_terms(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    if isinstance(node, t.Add):
        return [found for term in node.terms for found in signed_terms(term, sign)]
    return signed_terms(node.operand, -sign) if isinstance(node, t.Neg) else [(sign, node)]


def with_sign(sign: int, node: Node) -> Node:
    return node if sign > 0 else t.negate(node)


def unordered(node: Node) -> str:
    """The same whatever the order of terms and factors."""
    if isinstance(node, t.Add | t.Neg):
        terms = (f"{sign}:{unordered(term)}" for sign, term in signed_terms(node))
        return f"({' '.join(sorted(terms))})"
    if isinstance(node, t.Mul | t.Dot):
        return f"{type(node).__name__}({' '.join(sorted(map(unordered, t.operands(node))))})"
    return unparse(node)


def without(factors: list[Node], wanted: Iterable[Node]) -> list[Node] | None:
    """None unless each one that is wanted is among them."""
    left = list(factors)
    place = left[0].place if left else None
    limits.require(len(left), limits.FACTORS, "factors in a product with a log or a root", place)
    for key in map(unordered, wanted):
        keys = list(map(unordered, left))
        if key not in keys:
            return None
        del left[keys.index(key)]
    return left


def summed(node: Node) -> tuple[tuple[Letter, ...], Where, Node]:
    letters: tuple[Letter, ...] = ()
    where: Where = ()
    while isinstance(node, t.Sum):
        letters = (*letters, node.letter)
        own, node = t.guarded(node.body)
        where = (*where, *own)
    return letters, tuple(dict.fromkeys(where)), node


@dataclass
class Product:
    sign: int = 1
    above: list[Node] = field(default_factory=list)
    below: list[Node] = field(default_factory=list)

    def times(self, node: Node) -> Product:
        if isinstance(node, t.Mul):
            for factor in node.factors:
                self.times(factor)
        elif isinstance(node, t.Neg):
            self.sign = -self.times(node.operand).sign
        elif isinstance(node, t.Div):
            self.times(node.numerator).below.append(node.denominator)
        elif divisor := argument_of(node, "reciprocal"):
            self.below.append(divisor)
        elif node != ONE:
            self.above.append(node)
        return self


def plain(product: Product) -> Node:
    above, below = t.multiply(product.above), t.multiply(product.below)
    node = above if below == ONE else t.Div(above, below)
    return node if product.sign > 0 else t.Neg(node)
