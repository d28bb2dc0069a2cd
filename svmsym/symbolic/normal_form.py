"""The canonical form, after rewritings that give one spelling to what has several.

Each keeps the value inside the functions' domains. So a difference that comes to nothing is 0 for
all sizes, but one that does not may still be.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import sympy

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import UNKNOWN
from svmsym.problem.programs import substituted
from svmsym.symbolic.algebra import Monomial, Poly, Scope, Term, expand, reciprocal
from svmsym.symbolic.bounds import strict_sign
from svmsym.symbolic.comparisons import base_key
from svmsym.symbolic.factoring import draft
from svmsym.symbolic.monomials import is_opaque
from svmsym.symbolic.naming import sealed

_MOST_FACTORED = 10**6
_MOST_GUARDS = 3  # conditions in one term


def normal(node: t.Node, scope: Scope) -> Poly:
    """An unknown's entries that do not exist are 0."""
    for own in (scope[name] for name in sorted(t.names_in(node))):
        if own.where and own.role in UNKNOWN:
            node = substituted(node, Definition(own.name, own.letters, t.When(own.where, own.ref)))
    return _expanded(_respelt(node, scope), scope)


def tree_of(poly: Poly) -> t.Node:
    return sealed(draft(poly))


def _expanded(node: t.Node, scope: Scope) -> Poly:
    poly = expand(node, scope)
    fixed = {sympy.Symbol(name): sympy.Integer(name) for name in scope if name.isdigit()}
    if not fixed:
        return poly
    return Poly(scope, ((m, value.xreplace(fixed)) for m, value in poly), canonical=True)


def is_zero(poly: Poly) -> bool:
    return not unconditional(poly)


def unconditional(poly: Poly) -> Poly:
    """k ≠ l is 1 − δ, and y = ±1 is (1 ± y)/2, in each term that has a value without it."""
    for _ in range(_MOST_GUARDS):
        if (opened := [*map(_unguarded, poly)]) == [[term] for term in poly]:
            break
        poly = Poly(poly.scope, (term for terms in opened for term in terms))
    return poly


def _unguarded(term: Term) -> list[Term]:
    monomial, value = term
    has_value = not any(is_opaque(base) or power < 0 for base, power in monomial.factors)
    for guard in monomial.guards() if has_value else ():
        rest = monomial.but(((guard, 1),))
        match guard:
            case t.Comparison(t.Ref() as label, "==", t.Number(sign)):
                signed = Monomial(monomial.bound, (*rest, (label, 1)))
                return [
                    (Monomial(monomial.bound, rest), value / 2),
                    (signed, int(sign) * value / 2),
                ]
        plain = all(isinstance(side, t.Letter | t.Ref) for side in t.indices_of(guard))
        if isinstance(guard, t.Comparison) and guard.relation == "!=" and plain:
            equal = (*rest, (t.Comparison(guard.left, "==", guard.right), 1))
            return [
                (Monomial(monomial.bound, rest), value),
                (Monomial(monomial.bound, equal), -value),
            ]
    return [term]


def leading(poly: Poly) -> list[Term]:
    """Its terms, those with multipliers first, in an order that no constant factor changes."""

    def rank(term: Term) -> tuple[object, ...]:
        names = set(poly.multipliers())
        held = [(base_key(b), p) for b, p in term[0].factors if t.names_in(b) & names]
        return not held, held, str(term[0])

    return sorted(poly, key=rank)


def content(poly: Poly) -> Poly:
    """A positive factor of its leading term. Positive multiples agree once it is divided out."""
    for monomial, value in leading(poly)[:1]:
        given = tuple(
            (base, power)
            for base, power in monomial.factors
            if isinstance(base, t.Ref) and set(monomial.bound).isdisjoint(t.free_letters(base))
            if (own := poly.scope[base.name]).role not in UNKNOWN and own.kind == "positive"
            if not own.where and all(isinstance(index, t.Letter) for index in base.indices)
        )
        sign = strict_sign(Poly.constant(poly.scope, value))
        return Poly.product(poly.scope, given, sign * value if sign else sympy.S.One)
    return Poly.constant(poly.scope, 1)


def _primes(positive: Poly) -> Iterator[tuple[t.Node, int]]:
    """A content as a product of powers of positive things."""
    [(monomial, value)], scope = positive, positive.scope
    yield from monomial.factors
    number, rest = sympy.factor(value).as_coeff_Mul()
    powers = [(Poly.constant(scope, b), e) for b, e in rest.as_powers_dict().items() if b != 1]
    if (
        not all(strict_sign(base) for base, _ in powers)
        or max(abs(number.p), number.q) > _MOST_FACTORED
    ):
        yield tree_of(Poly.constant(scope, value)), 1
        return
    yield from ((tree_of(base.scaled(strict_sign(base))), int(e)) for base, e in powers)
    yield from (
        (t.Number(Fraction(int(p))), int(e)) for p, e in sympy.factorrat(abs(number)).items()
    )


def _respelt(node: t.Node, scope: Scope) -> t.Node:
    """Every atom is spelt out, a norm is a root, and positive factors leave logs and roots."""
    node = (
        t.call("sqrt", [t.SquaredNorm(node.operand)]) if isinstance(node, t.Norm) else spelt(node)
    )
    node = t.map_operands(node, lambda operand: _respelt(operand, scope))
    match node:
        case t.Call(t.Atom(name="log" | "sqrt" as name), (argument,)):
            poly = _expanded(argument, scope)
            factor = content(poly)
            rest = t.call(name, [tree_of(poly * reciprocal(factor))])
            if name == "log":
                logs = (
                    t.Mul((t.Number(Fraction(e)), t.call(name, [b]))) for b, e in _primes(factor)
                )
                return t.add([rest, *logs])
            roots = (
                t.Mul((t.power(b, e // 2), t.power(t.call(name, [b]), e % 2)))
                for b, e in _primes(factor)
            )
            return t.multiply([rest, *roots])
        case t.Reduction(t.Atom(name="max" | "min"), letters, body, ()):
            match list(_expanded(body, scope)):  # the greatest root is the root of the greatest
                case [(Monomial((), ((t.Call(t.Atom(name="sqrt"), (square,)), 1),)), value)]:
                    if strict_sign(weight := Poly.constant(scope, value)) > 0:
                        root = t.call("sqrt", [t.Reduction(node.atom, letters, square)])
                        return t.Mul((tree_of(weight), root))
    return node
