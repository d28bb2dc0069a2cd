"""The squares that eliminated variables leave in the dual, written as textbooks write them.

Minimising ½c‖v‖² − ⟨r, v⟩ leaves −‖r‖²/2c. With r = Σ_i a_i x_i, that is a double sum of
a_i a_j ⟨x_i, x_j⟩. Each a_i is kept whole, so that (α_i − α_i*) survives, and double sums that
share their a_i are merged, so that a penalised bias shows as ⟨x_i, x_j⟩ + 1. Any other square is
left whole, and completed.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import sympy

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Letter, Node
from svmsym.symbolic.algebra import Factors, Monomial, Poly, Term, reciprocal
from svmsym.symbolic.comparisons import Guard, base_key
from svmsym.symbolic.factoring import (
    Letters,
    all_minus,
    common_coefficient,
    draft,
    drawn_out,
    length,
    shared_factors,
)
from svmsym.symbolic.monomials import base_letters, has_offset
from svmsym.symbolic.naming import name_letters
from svmsym.symbolic.products import Product, guarded, is_vector, needs_guard, product_node, roles

_HALF = sympy.Rational(1, 2)
_Pairs: TypeAlias = dict[tuple[Letters, Poly, Poly], Poly]  # Σ_letters a·b·between


class _Part(NamedTuple):
    """Σ_letters amount·carrier. The amount holds the multipliers, and the carrier the vector."""

    letters: Letters
    amount: Poly
    carrier: Poly

    def whole(self) -> Poly:
        return (self.amount * self.carrier).summed(self.letters)

    def twin(self) -> _Part:
        mapping = {i: Letter("&" + i.name, i.size) for i in self.letters}
        return _Part(
            tuple(mapping.values()), self.amount.reindexed(mapping), self.carrier.reindexed(mapping)
        )


@dataclass(frozen=True)
class Square:
    """The dual's term −½ Σ weight·‖root‖², summed over the letters of `variable`.

    For a primal variable the weight is 1/c, and the variable's value is weight·root.
    """

    variable: Declaration
    weight: Poly
    root: Poly

    def _term(self, poly: Poly) -> Poly:
        return (self.weight * poly).scaled(-_HALF).summed(self.variable.letters)

    def _beyond(self, root: Poly) -> Poly:
        """What is left of the term beside the square of another root."""
        return self._term((self.root - root) * (self.root + root))

    @cached_property
    def _moving(self) -> Poly:
        return self.root.holding(self.root.multipliers())

    @cached_property
    def _in_pairs(self) -> tuple[Poly, _Pairs] | None:
        """What is left beside its double sums, and those, if it reads well so."""
        scope, own = self.root.scope, self.variable.letters
        hidden = any(scope[name].gram for name in self.root.names())
        if not self._moving or not (hidden or any(monomial.bound for monomial, _ in self._moving)):
            return None
        parts = _parts(self.root, own, tight=hidden) or []
        parts = [p for p in parts if hidden or p.amount.multipliers()]
        if not parts or not (hidden or (len(parts) == 1 and len(parts[0].letters) == 1)):
            return None
        root = sum((part.whole() for part in parts), Poly(scope))
        if not hidden and (self.root - root).multipliers():
            return None
        return self._beyond(root), _pairs(parts, own, self.weight.scaled(-_HALF))

    def _of_differences(self) -> Node | None:
        """The double sum, if it has inner products such as ⟨x_a − x_b, x_c − x_d⟩, kept whole."""
        parts = _parts(self.root, ()) if self.variable.is_vector else None
        if not parts or self.variable.letters or len(parts[0].carrier) == 1 or parts[1:]:
            return None
        [first], second = parts, parts[0].twin()
        if any(self.root.scope[name].gram for name in self.root.names()):
            return None
        polys = [self.weight.scaled(-_HALF), first.amount, second.amount]
        scale = _split(first.carrier)[0]
        points = (draft(part.carrier.scaled(1 / scale)) for part in (first, second))
        polys[0] = polys[0].scaled(scale**2)
        return _product(first.letters + second.letters, polys, t.Dot(*points))

    @cached_property
    def _as_it_is(self) -> Node:
        return self._whole(self.root)

    def _whole(self, root: Poly) -> Node:
        weight, (coefficient, shared, _) = self.weight.scaled(-_HALF), _split(root)
        where = tuple(base for base, _ in shared if isinstance(base, t.Comparison))
        if coefficient.could_extract_minus_sign() and not all_minus(root):
            coefficient = -coefficient
        inner = draft(root.assuming(where).scaled(1 / coefficient))
        square = self.variable.squared(inner.operand if isinstance(inner, t.Neg) else inner)
        return _product(self.variable.letters, [weight.when(where).scaled(coefficient**2)], square)


def dual_function(rest: Poly, squares: Iterable[Square]) -> Node:
    """rest − ½ Σ weight·‖root‖², as a tree."""
    pairs: _Pairs = {}
    apart: list[Node] = []
    for square in squares:
        left, own = square._in_pairs or (rest, {})
        if own and (differences := square._of_differences()):
            apart.append(differences)
        elif own and (square.variable.is_vector or own.keys() <= pairs.keys()):
            rest += left
            pairs |= {key: pairs[key] + own[key] if key in pairs else own[key] for key in own}
        else:
            root = _completed(square, rest)
            if root is square.root:
                apart.append(square._as_it_is)
            else:
                rest += square._beyond(root)
                apart += [square._whole(root)] if root else []
    known = rest.without(rest.multipliers())
    squared = t.add([*_written(pairs), *apart])
    ways = [t.add([draft(rest - known), squared, _with_norms(draft(known))])]
    if known and any(monomial.bound for monomial, _ in known):
        ways.append(t.add([draft(rest), squared]))
    return name_letters(min(ways, key=length), rest.scope)


def _with_norms(node: Node) -> Node:
    is_square = isinstance(node, t.Dot) and node.left == node.right
    return t.SquaredNorm(t.operands(node)[0]) if is_square else t.map_operands(node, _with_norms)


def double_sums(vector: Poly) -> Iterator[Node]:
    """Ways to write its squared norm in inner products of points."""
    for tight in (False, True):
        if parts := _parts(vector, (), tight=tight):
            yield t.add(_written(_pairs(parts, (), Poly.constant(vector.scope, 1))))


def _completed(square: Square, rest: Poly) -> Poly:
    """The root to square. Linear terms join one that sums or shifts multipliers, as y − Dᵀu."""
    moving, root = square._moving, square.root
    if not moving:
        return moving
    if len(moving) == len(root) == 1 and not any(monomial.bound for monomial, _ in moving):
        return root
    if not any(m.bound or any(has_offset(ref) for ref in m.refs()) for m, _ in moving):
        if len(moving) > 1 or not square.variable.letters:
            return root
        return min(
            (root, moving),
            key=lambda own: length(draft(rest + square._beyond(own))) + length(square._whole(own)),
        )
    if square.variable.is_vector:
        return root
    rest, own = rest.holding(moving.multipliers()), square.variable.letters
    for known in _known_factors(rest, own):
        cross = (known * moving).summed(own)
        ratios = {sympy.cancel(rest.terms.get(m, 0) / value) for m, value in cross}
        if len(ratios) == 1 and (ratio := ratios.pop()):
            root -= known.scaled(ratio) * reciprocal(square.weight)
            rest -= cross.scaled(ratio)
    return root


def _known_factors(poly: Poly, own: Letters) -> Iterator[Poly]:
    """Products of data in its terms, at these letters."""
    found: dict[Factors, None] = {}
    for monomial, _ in poly if own else ():
        for bound in itertools.permutations(monomial.bound, len(own)):
            if [i.size for i in bound] == [i.size for i in own]:
                local = [
                    (t.reindex(base, dict(zip(bound, own, strict=True))), power)
                    for base, power in monomial.factors
                    if set(base_letters(base)) <= set(bound) and not isinstance(base, Guard)
                    if "multiplier" not in roles(base, poly.scope)
                    if not needs_guard(base, power, poly.scope)
                ]
                for count in range(1, len(local) + 1):
                    found |= dict.fromkeys(itertools.combinations(local, count))
    return (Poly.product(poly.scope, factors) for factors in found)


def _pairs(parts: list[_Part], own: Letters, weight: Poly) -> _Pairs:
    pairs: _Pairs = {}
    parts = sorted(parts, key=lambda part: part.amount.multipliers())
    for first, second in itertools.combinations_with_replacement(parts, 2):
        twin = second.twin()
        reached = first.amount.free_letters() | twin.amount.free_letters()
        between = (weight * (first.carrier * twin.carrier)).summed(set(own) - reached)
        outside = (letter for letter in own if letter in reached)
        key = (*outside, *first.letters, *twin.letters), first.amount, twin.amount
        pairs[key] = between.scaled(1 if first is second else 2)
    return pairs


def _written(pairs: _Pairs) -> list[Node]:
    return [_product(own, [a, b, between]) for (own, a, b), between in pairs.items() if between]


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
    shared = shared_factors([monomial for monomial, _ in terms], poly.scope)
    left = [(Monomial(m.bound, m.but(shared)), c / coefficient) for m, c in terms]
    return coefficient, shared, Poly(poly.scope, left)


def _lead_rank(poly: Poly, term: Term) -> tuple[object, ...]:
    unknowns = sorted(name for name in term[0].names() if poly.scope[name].role == "multiplier")
    return not unknowns, unknowns, len(term[0].factors), [base_key(b) for b, _ in term[0].factors]


def _parts(root: Poly, own: Letters, *, tight: bool = False) -> list[_Part] | None:
    """If `tight`, the sums that do not reach the vector go into the amounts.

    There are none where a vector could be parted from the conditions that guard it.
    """
    scope = root.scope
    by_vector: dict[tuple[Letters, Factors], list[Term]] = {}
    for monomial, coefficient in root:
        vector = tuple(f for f in monomial.factors if is_vector(f[0], scope))
        if any(has_offset(base) for base, _ in vector) and monomial.guards():
            return None
        reached = (i for base, _ in vector for i in base_letters(base) if i in monomial.bound)
        outer = enumerate(reached if tight else monomial.bound)
        names = {letter: Letter(f"%{number}", letter.size) for number, letter in outer}
        opened = Monomial(
            tuple(i for i in monomial.bound if i not in names), monomial.reindexed(names)
        )
        vector = tuple(f for f in opened.factors if is_vector(f[0], scope))
        scalars = opened.but(vector)
        known = not vector and not any("multiplier" in roles(base, scope) for base, _ in scalars)
        key = tuple(names.values()), vector or (scalars if known else ())
        by_vector.setdefault(key, []).append(
            (Monomial(opened.bound, () if known else scalars), coefficient)
        )
    carriers: dict[tuple[Letters, Poly], Poly] = {}
    for (letters, vector), terms in sorted(by_vector.items(), key=lambda item: str(item[0])):
        coefficient, shared, left = _split(Poly(scope, terms))
        # Known factors that pick the variable's own entry, as δ(k, t_i) does, ride with the vector.
        riding = tuple(
            f
            for f in shared
            if set(own) & set(base_letters(f[0])) and "multiplier" not in roles(f[0], scope)
            if guarded(shared, scope) == shared and not isinstance(f[0], t.Comparison)
        )
        amount = left * Poly.product(scope, tuple(f for f in shared if f not in riding))
        carrier = Poly.product(scope, vector + riding, coefficient)
        carriers[letters, amount] = carriers.get((letters, amount), Poly(scope)) + carrier
    return [_Part(letters, amount, carrier) for (letters, amount), carrier in carriers.items()]


def _product(letters: Letters, polys: list[Poly], *extra: Node) -> Node:
    scope = polys[0].scope
    coefficients, shared, left = zip(*map(_split, polys), strict=True)
    brackets = (*(draft(poly) for poly in left), *extra)
    return t.add(
        product_node(drawn_out(Product(value, letters, m.factors, brackets), scope), scope)
        for m, value in Poly.product(scope, sum(shared, ()), sympy.prod(coefficients))
    )
