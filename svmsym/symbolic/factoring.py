"""From the canonical form back to a tree, ordered and factored as a person would write it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Protocol, TypeAlias

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.comparisons import Guard, Scope, base_key
from svmsym.symbolic.monomials import Factors, Monomial, Term, base_letters, is_opaque, letters_in
from svmsym.symbolic.naming import name_letters as name_letters
from svmsym.symbolic.products import Product as Product
from svmsym.symbolic.products import as_conditions, guarded, holds_vector, is_vector, needs_guard
from svmsym.symbolic.products import positive_first as positive_first
from svmsym.symbolic.products import product_node as product_node
from svmsym.symbolic.products import roles as roles

Letters: TypeAlias = tuple[Letter, ...]


class Terms(Protocol):
    """What is read here of a `Poly`."""

    scope: Scope
    drafted: Node | None  # its tree, once that has been asked for

    def __iter__(self) -> Iterator[Term]: ...


def tidy(poly: Terms) -> Node:
    return name_letters(draft(poly), poly.scope)


def draft(poly: Terms) -> Node:
    """The tidy tree, with its sums' letters still to be named."""
    if poly.drafted is not None:
        return poly.drafted
    scope = poly.scope
    terms = [_spread(term, scope) for term in poly]
    if any(guarded(monomial.factors, scope) != monomial.factors for monomial, _ in terms):
        terms = [(Monomial(m.bound, as_conditions(m.factors)), value) for m, value in terms]
    poly.drafted = _written(terms, scope)
    return poly.drafted


def length(node: Node) -> int:
    """How much there is to read. A sum counts double."""
    return sum(1 + isinstance(part, t.Sum) for part in t.walk(node))


def _written(terms: list[Term], scope: Scope, *, inner: bool = False) -> Node:
    terms = _ordered(terms, scope)
    products = (
        product
        for alike in _grouped(terms, lambda term: term[0].bound)
        for group in _groups(alike, scope)
        for product in _factored(group, scope)
    )
    flat = positive_first(
        product_node(drawn_out(product, scope, inner), scope)
        for product in _sharing_a_bracket(products, scope)
    )
    opened = _sharing_a_factor(terms, scope)
    if not opened:
        return flat
    others = [term for term in terms if term not in opened]
    rest = _written(others, scope, inner=inner) if others else t.ZERO
    letters, group = next(iter(opened.values()))[0], [term for _, term in opened.values()]
    nested = product_node(drawn_out(_nested(letters, group, scope), scope, inner), scope)
    order = (nested, rest) if terms[0] in opened else (rest, nested)
    return min(flat, positive_first(order), key=length)


def _sharing_a_bracket(products: Iterable[Product], scope: Scope) -> Iterator[Product]:
    """Σ (1 − α)a + Σ (α − 1)b is Σ (1 − α)(a − b)."""
    groups: dict[Hashable, list[Product]] = {}
    for product in products:
        key: Hashable = product
        conditional = any(isinstance(base, t.Comparison) for base, _ in product.factors)
        match product.brackets:
            case (t.Add() as bracket,) if product.bound and not conditional:
                turned = product.bound, frozenset(t.operands(t.negate(bracket)))
                key = turned if turned in groups else (product.bound, frozenset(bracket.terms))
                if key is turned:
                    product = product._replace(coefficient=-product.coefficient)
        groups.setdefault(key, []).append(product)
    for first, *others in groups.values():
        if others:
            terms = [(Monomial((), p.factors), p.coefficient) for p in (first, *others)]
            own = _nested(first.bound, terms, scope)
            first = own._replace(brackets=first.brackets + own.brackets)
        yield first


def _sharing_a_factor(terms: list[Term], scope: Scope) -> dict[Term, tuple[Letters, Term]]:
    """The most terms that sum one factor, each its own way, opened at that factor's letters."""
    summed = [term for term in terms if term[0].bound]
    if len(summed) < 2:
        return {}
    mark = "+" * max(len(i.name) for monomial, _ in summed for i in letters_in(monomial.factors))
    groups: dict[tuple[Node, int], dict[Term, dict[Letter, Letter]]] = {}
    for term in summed:
        for base, power in term[0].factors:
            own = [letter for letter in base_letters(base) if letter in term[0].bound]
            if own and not isinstance(base, Guard):
                names = {i: Letter(f"{mark}{number}", i.size) for number, i in enumerate(own)}
                [factor] = Monomial((), ((base, power),)).reindexed(names)
                groups.setdefault(factor, {}).setdefault(term, names)
    unlike = [
        (len(group), holds_vector(base, scope), group)
        for (base, _), group in groups.items()
        if len({(term[0].bound, *names) for term, names in group.items()}) > 1
        if "multiplier" not in roles(base, scope) or len({term[0].bound for term in group}) == 1
    ]
    best = max(unlike, key=lambda found: found[:2])[2] if unlike else {}
    return {
        (m, value): (
            tuple(names.values()),
            (Monomial(tuple(i for i in m.bound if i not in names), m.reindexed(names)), value),
        )
        for (m, value), names in best.items()
    }


def _nested(letters: Letters, group: list[Term], scope: Scope) -> Product:
    """Σ_letters of what the terms share, times a bracket that holds their other sums."""
    shared = shared_factors([monomial for monomial, _ in group], scope)
    common = common_coefficient([value for _, value in group])
    if common.could_extract_minus_sign() and not all_minus(group):
        common = -common
    left = [(Monomial(m.bound, m.but(shared)), value / common) for m, value in group]
    return Product(common, letters, shared, (_written(left, scope, inner=True),))


def drawn_out(product: Product, scope: Scope, inner: bool = False) -> Product:
    """With the calls that its sums do not reach before them, and in a bracket all such factors."""
    coefficient, bound, factors, brackets = product
    if not bound:
        return product
    guards = Monomial(bound, factors).guards()
    unreached = (f for f in factors if set(bound).isdisjoint(base_letters(f[0])))
    outside = tuple(factor for factor in unreached if inner or is_opaque(factor[0]))
    if any((guard, 1) not in outside for guard in guards):
        outside = tuple(factor for factor in outside if not needs_guard(*factor, scope))
    if not outside:
        return product
    inside = Product(sympy.S.One, bound, Monomial(bound, factors).but(outside), brackets)
    return Product(coefficient, (), outside, (product_node(inside, scope),))


def _unknowns(monomial: Monomial, scope: Scope) -> Factors:
    return tuple(f for f in monomial.factors if roles(f[0], scope) & UNKNOWN)


def _ordered(terms: list[Term], scope: Scope) -> list[Term]:
    def rank(term: Term) -> tuple[object, ...]:
        monomial = term[0]
        unknowns = _unknowns(monomial, scope)
        held = {role for base, _ in unknowns for role in roles(base, scope)}
        in_a_sum_with_an_input = bool(monomial.bound) and any(
            n.startswith(t.NEW) for n in monomial.names()
        )
        return (
            not in_a_sum_with_an_input,
            "variable" not in held,
            not unknowns,
            len(unknowns),
            [is_opaque(base) and len(base_key(base)) for base, _ in unknowns],
            [base_key(base).replace("[", " ") for base, _ in unknowns],
            not monomial.factors,
            len(monomial.factors),
            [(base_key(base), power) for base, power in monomial.factors],
        )

    return sorted(terms, key=rank)


def _spread(term: Term, scope: Scope) -> Term:
    """α[i, y[i]] reads better as Σ_k δ(k, y[i]) α[i, k], beside the other terms in α[i, k]."""
    monomial, coefficient = term
    for position, (base, power) in enumerate(monomial.factors):
        if isinstance(base, Ref) and scope[base.name].role == "multiplier" and monomial.bound:
            for place, index in enumerate(base.indices):
                if isinstance(index, Ref):
                    letter = Letter(f"#{len(monomial.bound)}", scope[index.name].size)
                    spread = Ref(
                        base.name, (*base.indices[:place], letter, *base.indices[place + 1 :])
                    )
                    others = monomial.factors[:position] + monomial.factors[position + 1 :]
                    factors = (*others, (spread, power), (t.Delta(letter, index), 1))
                    bound = sorted((*monomial.bound, letter), key=lambda i: i.size)
                    names = {old: Letter(f"#{n}", old.size) for n, old in enumerate(bound)}
                    return Monomial(
                        tuple(names.values()), Monomial((), factors).reindexed(names)
                    ), coefficient
    return term


def shared_factors(monomials: list[Monomial], scope: Scope) -> Factors:
    """Those that may stand before a bracket of what is left, with its sums and its conditions."""
    bound = {letter for monomial in monomials for letter in monomial.bound}
    shared = [
        factor
        for factor in monomials[0].factors
        if all(factor in other.factors for other in monomials)
        if bound.isdisjoint(base_letters(factor[0]))
    ]
    if any((guard, 1) not in shared for monomial in monomials for guard in monomial.guards()):
        return tuple(factor for factor in shared if not needs_guard(*factor, scope))
    return tuple(shared)


def _grouped(terms: list[Term], key: Callable[[Term], Hashable]) -> list[list[Term]]:
    groups: dict[Hashable, list[Term]] = {}
    for term in terms:
        groups.setdefault(key(term), []).append(term)
    return list(groups.values())


def _groups(terms: list[Term], scope: Scope) -> list[list[Term]]:
    """Gather terms by whichever of their parts leaves the fewest groups."""

    def vector(term: Term) -> Hashable:
        return tuple(base for base, _ in term[0].factors if is_vector(base, scope))

    def knowns(term: Term) -> Hashable:
        return term[0].but(_unknowns(term[0], scope)), term[1].as_coeff_Mul()[1]

    def multipliers(term: Term) -> Hashable:
        return tuple(f for f in term[0].factors if "multiplier" in roles(f[0], scope)) or term[0]

    def data(term: Term) -> Hashable:
        known = (f for f in term[0].but(_unknowns(term[0], scope)) if not isinstance(f[0], t.Delta))
        return (term[0].bound and tuple(known)) or term[0]

    def coefficient(term: Term) -> Hashable:
        size = -term[1] if term[1].could_extract_minus_sign() else term[1]
        return term[0] if term[0].bound or size == 1 else size

    ways = (
        vector if vector(terms[0]) else knowns,
        lambda term: _unknowns(term[0], scope) or term[0],
        multipliers,
        data,
        coefficient,
    )
    return min((_grouped(terms, way) for way in ways), key=len)


def common_coefficient(coefficients: list[sympy.Expr]) -> sympy.Expr:
    """What all share, with the first one's sign."""
    numbers, rests = zip(*(c.as_coeff_Mul() for c in coefficients), strict=True)
    first, *others = map(sympy.Mul.make_args, rests)
    shared = sympy.Mul(*(f for f in first if all(f in other for other in others)))
    alike = len({abs(number) for number in numbers}) == 1
    return shared * (numbers[0] if alike else sympy.sign(numbers[0]))


def all_minus(terms: Iterable[Term]) -> bool:
    return all(coefficient.could_extract_minus_sign() for _, coefficient in terms)


def _factored(group: list[Term], scope: Scope) -> list[Product]:
    (first, coefficient), bound = group[0], group[0][0].bound
    if len(group) == 1:
        return [Product(coefficient, bound, first.factors)]
    shared = shared_factors([Monomial((), monomial.factors) for monomial, _ in group], scope)
    common = common_coefficient([value for _, value in group])
    if not shared and not bound and abs(common) == 1:
        return [Product(value, (), monomial.factors) for monomial, value in group]
    if common.could_extract_minus_sign() and not all_minus(group):
        common = -common
    inner = positive_first(
        product_node(Product(value / common, (), m.but(shared)), scope) for m, value in group
    )
    return [Product(common, bound, shared, (inner,))]
