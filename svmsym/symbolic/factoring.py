"""From the canonical form back to a tree, ordered and factored as a person would write it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

import sympy

from svmsym.atoms.intervals import REALS
from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.comparisons import Guard, Scope, as_where, base_key, base_names
from svmsym.symbolic.monomials import Factors, Monomial, Term, has_offset, sides


class Terms(Protocol):
    """What is read here of a `Poly`."""

    scope: Scope

    def __iter__(self) -> Iterator[Term]: ...


class Product(NamedTuple):
    """coefficient · Σ_bound factors · brackets."""

    coefficient: sympy.Expr
    bound: tuple[Letter, ...]
    factors: Factors
    brackets: tuple[Node, ...] = ()


def tidy(poly: Terms) -> Node:
    return name_letters(draft(poly), poly.scope)


def draft(poly: Terms) -> Node:
    """The tidy tree, with its sums' letters still to be named."""
    spread = (_spread(term, poly.scope) for term in poly)
    terms = [(Monomial(m.bound, _guarded(m.factors, poly.scope)), value) for m, value in spread]
    return positive_first(
        product_node(product, poly.scope)
        for alike in _grouped(_ordered(terms, poly.scope), lambda term: term[0].bound)
        for group in _groups(alike, poly.scope)
        for product in _factored(group, poly.scope)
    )


def positive_first(terms: Iterable[Node]) -> Node:
    flat = t.add(terms)
    if not isinstance(flat, t.Add) or not isinstance(flat.terms[0], t.Neg):
        return flat
    lead = next((term for term in flat.terms if not isinstance(term, t.Neg)), flat.terms[0])
    return t.add([lead, *(term for term in flat.terms if term is not lead)])


def roles(base: Node, scope: Scope) -> set[str]:
    return {scope[name].role for name in base_names(base)}


def is_vector(base: Node, scope: Scope) -> bool:
    return isinstance(base, Ref) and scope[base.name].is_vector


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


def needs_guard(base: Node, power: int, scope: Scope) -> bool:
    """Whether the factor may have no value somewhere, so that it must stay under its conditions."""
    if isinstance(base, Guard):
        return any(isinstance(part, Ref) and has_offset(part) for part in t.walk(base))
    if isinstance(base, Ref) and power < 0:
        declared = scope[base.name]
        return has_offset(base) or declared.kind != "positive" or bool(declared.where)
    return power < 0 or has_offset(base) or any(map(_is_partial, t.walk(base)))


def _is_partial(node: Node) -> bool:
    if isinstance(node, t.Call):
        return any(argument.domain != REALS for argument in node.atom.arguments)
    return isinstance(node, t.Div | t.Power)


def _guarded(factors: Factors, scope: Scope) -> Factors:
    """A delta becomes a condition where it has an offset, or may be what guards another factor."""
    if not any(isinstance(base, t.Delta) for base, _ in factors):
        return factors
    needed = any(needs_guard(*factor, scope) for factor in factors)
    return tuple(
        (as_where([base])[0], 1)
        if isinstance(base, t.Delta) and (needed or has_offset(base))
        else (base, power)
        for base, power in factors
    )


def shared_factors(monomials: list[Monomial], scope: Scope) -> Factors:
    """Those that may stand before a bracket of what is left."""
    shared = [f for f in monomials[0].factors if all(f in other.factors for other in monomials)]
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
    shared = shared_factors([monomial for monomial, _ in group], scope)
    common = common_coefficient([value for _, value in group])
    if not shared and not bound and abs(common) == 1:
        return [Product(value, (), monomial.factors) for monomial, value in group]
    if common.could_extract_minus_sign() and not all_minus(group):
        common = -common
    inner = positive_first(
        product_node(Product(value / common, (), m.but(shared)), scope) for m, value in group
    )
    return [Product(common, bound, shared, (inner,))]


def _holds_vector(node: Node, scope: Scope) -> bool:
    return any(scope[name].is_vector for name in base_names(node))


def _position(node: Node, scope: Scope) -> int:
    """α, y, other data and δ come first, then variables, inner products and vectors, and sums."""
    held = roles(node, scope)
    if isinstance(node, t.Sum | t.Reduction):
        return 6
    if t.is_function(node):
        return 5
    if _holds_vector(node, scope):
        return 5
    if held & UNKNOWN:
        return 4 if "variable" in held else 0
    if isinstance(node, Ref) and scope[node.name].kind == "sign":
        return 1
    return 3 if isinstance(node, t.Delta | t.Add) else 2


def _signed(node: Node, scope: Scope) -> tuple[bool, Node]:
    """Whether a minus comes out, and what is left: α* − α is −(α − α*), and z − x is −(x − z)."""
    if isinstance(node, t.Neg):
        negative, inner = _signed(node.operand, scope)
        return not negative, inner
    if isinstance(node, t.Sum | t.Mul | t.Dot | t.When):
        parts = [_signed(operand, scope) for operand in t.operands(node)]
        rest = (part for _, part in parts)
        return sum(sign for sign, _ in parts) % 2 == 1, t.map_operands(node, lambda _: next(rest))
    if not isinstance(node, t.Add):
        return False, node

    def lead(term: Node) -> list[str]:
        own = sorted(name for name in base_names(term) if scope[name].role == "multiplier")
        bare = term.operand if isinstance(term, t.Neg) else term
        point = is_vector(bare, scope) and roles(bare, scope) == {"data"}
        return own or [base_key(bare)] * point

    terms = sorted(node.terms, key=lead)
    if lead(terms[0]) and isinstance(terms[0], t.Neg):
        return True, t.negate(t.add(terms))
    return False, node


def _power_node(base: Node, power: int, scope: Scope) -> Node:
    if isinstance(base, t.Dot):
        # Unknowns lead, as in ⟨θ, x⟩, and a new sample trails, as in ⟨x_i, x⟩.
        left, right = sorted(
            sides(base),
            key=lambda s: (
                "input" in roles(s, scope),
                not isinstance(s, Ref) or scope[s.name].role == "data",
            ),
        )
        unknown = roles(left, scope) & UNKNOWN
        base = t.SquaredNorm(left) if left == right and unknown else t.Dot(left, right)
    return base if power == 1 else t.power(base, power)


def product_node(product: Product, scope: Scope) -> Node:
    turned, brackets = _signed(t.multiply(product.brackets), scope)
    negative, above, below = _fraction(-product.coefficient if turned else product.coefficient)
    own = _guarded(product.factors, scope)
    where = as_where(base for base, _ in own if isinstance(base, t.Comparison))
    own = tuple(factor for factor in own if not isinstance(factor[0], t.Comparison))
    factors = [_power_node(base, power, scope) for base, power in own if power > 0]
    divisors = [_power_node(base, -power, scope) for base, power in own if power < 0]
    factors += brackets.factors if isinstance(brackets, t.Mul) else [brackets]
    body = t.multiply(sorted(factors, key=lambda node: _position(node, scope)))
    if product.bound or _holds_vector(body, scope):
        body = t.Div(body, t.multiply(divisors)) if divisors else body
        body = t.sum_over(product.bound, t.when(where, body)) if product.bound else body
        node = t.multiply([above if below == t.ONE else t.Div(above, below), body])
    else:
        above, below = t.multiply([above, body]), t.multiply([below, *divisors])
        node = above if below == t.ONE else t.Div(above, below)
    node = node if product.bound else t.when(where, node)
    return t.Neg(node) if negative else node


@lru_cache(maxsize=4096)
def _fraction(coefficient: sympy.Expr) -> tuple[bool, Node, Node]:
    """Whether it is written with a minus, its numerator and its denominator."""
    value = sympy.factor(coefficient) if coefficient.has(sympy.Add) else coefficient
    negative = all(term.could_extract_minus_sign() for term in sympy.Add.make_args(value))
    above, below = sympy.fraction(-value if negative else value)
    factors = list(above.as_ordered_factors())
    for place, factor in enumerate(factors if negative else ()):
        # −C(τ − 1) is C(1 − τ).
        if factor.is_Add and any(term.could_extract_minus_sign() for term in factor.args):
            factors[place] = -factor
            return False, t.multiply(map(_coefficient_node, factors)), _coefficient_node(below)
    return negative, _coefficient_node(above), _coefficient_node(below)


def _coefficient_node(value: sympy.Expr) -> Node:
    if value.is_Symbol:
        return Ref(value.name)
    if value.is_Add:
        return positive_first(map(_coefficient_node, value.as_ordered_terms()))
    if value.could_extract_minus_sign():
        return t.Neg(_coefficient_node(-value))
    if value.is_Rational:
        return t.Number(Fraction(value.p, value.q))
    if value.is_Pow:
        return t.power(_coefficient_node(value.base), int(value.exp))
    return t.multiply(map(_coefficient_node, value.as_ordered_factors()))


def name_letters(node: Node, scope: Scope) -> Node:
    """Give each sum the first free letter declared for its set, or else an unused one."""
    declared = tuple(dict.fromkeys(i for name in sorted(scope) for i in scope[name].letters))
    taken = {*scope, *(letter.name for letter in declared)}

    def choose(size: str, live: set[str]) -> Letter:
        own = sorted(letter.name for letter in declared if letter.size == size)
        start = "ijklpqrstuvwabcefgh"
        after = start.find(own[0]) if own else 0
        spare = (name for name in start[after:] + start[:after] if name not in taken)
        primed = ((own or ["i"])[0] + "'" * count for count in itertools.count(1))
        return Letter(next(n for n in itertools.chain(own, spare, primed) if n not in live), size)

    def order(letter: Letter) -> int:
        """Sums nest in the order of the longest index list, as in Σ_i Σ_k α_ik."""
        longest = max((scope[name].letters for name in sorted(scope)), key=len)
        return next((n for n, own in enumerate(longest) if own.size == letter.size), len(longest))

    def visit(part: Node, live: set[str], mapping: dict[Letter, t.Index]) -> Node:
        if isinstance(part, Ref | t.Delta | t.Comparison):
            return t.reindex(part, mapping)
        letters, chosen = list(part.letters if isinstance(part, t.Reduction) else ()), []
        summed = isinstance(part, t.Sum)
        while isinstance(part, t.Sum) and part.letter not in letters:
            letters.append(part.letter)
            part = part.body
        for letter in sorted(letters, key=order):
            chosen.append(choose(letter.size, live))
            live, mapping = live | {chosen[-1].name}, {**mapping, letter: chosen[-1]}
        if summed:
            return t.sum_over(chosen, visit(part, live, mapping))
        if isinstance(part, t.Reduction):
            part = replace(part, letters=tuple(chosen))
        inner = partial(visit, live=live, mapping=mapping)
        return t.map_operands(t.map_indices(part, inner), inner)

    return visit(node, {letter.name for letter in t.free_letters(node)}, {})


def sealed(node: Node) -> Node:
    """With each bound letter named for the depth of its sum, which no scope or renaming changes."""
    node = t.map_operands(node, sealed)
    if not isinstance(node, t.Sum | t.Reduction):
        return node
    taken, own = {letter.name for letter in t.free_letters(node)}, {}
    for number, letter in enumerate(t.binders(node)):
        name = f"${t.sum_depth(node) - number}"
        while name in taken:
            name += "'"
        own[letter] = Letter(name, letter.size)
    body = t.reindex(node.body, own)
    if isinstance(node, t.Sum):
        return t.Sum(own[node.letter], body)
    where = tuple(t.reindex(comparison, own) for comparison in node.where)
    return t.Reduction(node.atom, tuple(own.values()), body, where)
