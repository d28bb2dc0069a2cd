"""The squares that eliminated variables leave in the dual, written as textbooks write them.

Minimising ½c‖v‖² − ⟨r, v⟩ leaves −‖r‖²/2c. With r = Σ_i a_i x_i, that is a double sum of
a_i a_j ⟨x_i, x_j⟩. Each a_i is kept whole, so that (α_i − α_i*) survives, and double sums that
share their a_i are merged, so that a penalised bias shows as ⟨x_i, x_j⟩ + 1.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import sympy

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Letter, Node
from svmsym.symbolic.algebra import Factors, Monomial, Poly, Term
from svmsym.symbolic.factoring import (
    Product,
    all_minus,
    common_coefficient,
    draft,
    is_vector,
    name_letters,
    product_node,
    roles,
)

_HALF = sympy.Rational(1, 2)
_MOST_PARTS = 3  # with more, the norm is briefer left whole


@dataclass(frozen=True)
class Square:
    """The dual's term −½ Σ weight·‖root‖², summed over the letters of `variable`.

    For a primal variable the weight is 1/c, and the variable's value is weight·root.
    """

    variable: Declaration
    weight: Poly
    root: Poly


class _Part(NamedTuple):
    """Σ_letters amount·carrier. The amount holds the multipliers, and the carrier the vector."""

    letters: tuple[Letter, ...]
    amount: Poly
    carrier: Poly

    def whole(self) -> Poly:
        return (self.amount * self.carrier).summed(self.letters)

    def twin(self) -> _Part:
        mapping = {i: Letter("&" + i.name, i.size) for i in self.letters}
        return _Part(
            tuple(mapping.values()), self.amount.reindexed(mapping), self.carrier.reindexed(mapping)
        )


def dual_function(rest: Poly, squares: Iterable[Square]) -> Node:
    """rest − ½ Σ weight·‖root‖², as a tree."""
    scope = rest.scope
    pairs: dict[tuple[tuple[Letter, ...], Poly, Poly], Poly] = {}
    whole: list[Node] = []
    for square in squares:
        own, weight = square.variable.letters, square.weight.scaled(-_HALF)
        parts = _parts(square.root, own)
        moving = [p for p in parts if p.amount.multipliers() or p.carrier.multipliers()]
        moving.sort(key=lambda part: part.whole().multipliers())
        root = sum((part.whole() for part in moving), Poly(scope))
        fixed = square.root - root
        rest += (weight * (fixed * (fixed + root.scaled(2)))).summed(own)
        if not moving:
            continue
        in_pairs = len(moving) <= (_MOST_PARTS if square.variable.is_vector else 1)
        if not in_pairs or not all(part.letters for part in moving):
            whole.append(_whole_square(square.variable, weight, root))
            continue
        for first, second in itertools.combinations_with_replacement(moving, 2):
            twin = second.twin()
            outside = tuple(
                i for i in own if i in first.amount.free_letters() | twin.amount.free_letters()
            )
            between = (weight * (first.carrier * twin.carrier)).summed(
                i for i in own if i not in outside
            )
            key = (*outside, *first.letters, *twin.letters), first.amount, twin.amount
            pairs[key] = pairs.get(key, Poly(scope)) + between.scaled(1 if first is second else 2)
    doubles = [
        _product(letters, [a, b, between]) for (letters, a, b), between in pairs.items() if between
    ]
    return name_letters(t.add([draft(rest), *doubles, *whole]), scope)


def _split(poly: Poly) -> tuple[sympy.Expr, Factors, Poly]:
    """coefficient · shared factors · what is left, whose leading unknown has a plus sign.

    Multipliers that are all taken from something known stay so, as in Cδ − α.
    """
    terms = sorted(poly, key=lambda term: _lead_rank(poly, term))
    coefficient = common_coefficient([value for _, value in terms])
    moving = poly.holding(poly.multipliers())
    known = poly - moving
    if moving and all_minus(moving) and len(known) == 1 and not all_minus(known):
        coefficient = -coefficient
    shared = tuple(
        factor
        for factor in terms[0][0].factors
        if all(
            factor in m.factors and set(m.bound).isdisjoint(t.free_letters(factor[0]))
            for m, _ in terms
        )
    )
    left = [(Monomial(m.bound, m.but(shared)), c / coefficient) for m, c in terms]
    return coefficient, shared, Poly(poly.scope, left)


def _lead_rank(poly: Poly, term: Term) -> tuple[object, ...]:
    unknowns = sorted(name for name in term[0].names() if poly.scope[name].role == "multiplier")
    return not unknowns, unknowns, len(term[0].factors), str(term[0].factors)


def _parts(root: Poly, own: tuple[Letter, ...]) -> list[_Part]:
    scope = root.scope
    by_vector: dict[tuple[tuple[Letter, ...], Factors], list[Term]] = {}
    for monomial, coefficient in root:
        opened = monomial.apart()
        vector = tuple(f for f in opened.factors if is_vector(f[0], scope))
        scalars = opened.but(vector)
        known = not vector and not any("multiplier" in roles(base, scope) for base, _ in scalars)
        by_vector.setdefault((opened.bound, vector or (scalars if known else ())), []).append(
            (Monomial((), () if known else scalars), coefficient)
        )
    carriers: dict[tuple[tuple[Letter, ...], Poly], Poly] = {}
    for (letters, vector), terms in sorted(by_vector.items(), key=lambda item: str(item[0])):
        coefficient, shared, left = _split(Poly(scope, terms))
        # Known factors that pick the variable's own entry, as δ(k, t_i) does, ride with the vector.
        riding = tuple(
            f
            for f in shared
            if set(own) & set(t.free_letters(f[0])) and "multiplier" not in roles(f[0], scope)
        )
        amount = left * Poly.product(scope, tuple(f for f in shared if f not in riding))
        carrier = Poly.product(scope, vector + riding, coefficient)
        carriers[letters, amount] = carriers.get((letters, amount), Poly(scope)) + carrier
    return [_Part(letters, amount, carrier) for (letters, amount), carrier in carriers.items()]


def _product(letters: tuple[Letter, ...], polys: list[Poly], *extra: Node) -> Node:
    scope = polys[0].scope
    coefficients, shared, left = zip(*map(_split, polys), strict=True)
    [(monomial, _)] = Poly.product(scope, sum(shared, ()))
    brackets = (*(draft(poly) for poly in left), *extra)
    return product_node(
        Product(sympy.prod(coefficients), letters, monomial.factors, brackets), scope
    )


def _whole_square(variable: Declaration, weight: Poly, root: Poly) -> Node:
    coefficient = _split(root)[0]
    square = variable.squared(draft(root.scaled(1 / coefficient)))
    return _product(variable.letters, [weight.scaled(coefficient**2)], square)
