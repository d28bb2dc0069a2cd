"""From expression trees to the canonical form, and what that form shows about signs."""

from __future__ import annotations

import itertools
from functools import reduce

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import refusal
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Monomial, Poly, Scope
from svmsym.symbolic.factoring import tidy

_MOST_LABELS = 4


def expand(node: t.Node, scope: Scope) -> Poly:
    """A function's call, or a divisor of data that is no monomial, stays whole, as one base."""
    match node:
        case t.Number(value):
            return Poly.constant(scope, sympy.Rational(value.numerator, value.denominator))
        case t.Ref(name, indices):
            declared = scope[name]
            given = declared.role in ("size", "param", "data")
            if given and not indices and declared.kind not in ("vector", "sign"):
                return Poly.constant(scope, sympy.Symbol(name))
            return Poly.of(scope, node)
        case t.Add(terms):
            return Poly(
                scope, (term for part in terms for term in expand(part, scope)), canonical=True
            )
        case t.Neg(operand):
            return -expand(operand, scope)
        case t.Mul() | t.Dot():
            return reduce(Poly.__mul__, (expand(operand, scope) for operand in t.operands(node)))
        case t.SquaredNorm(operand):
            vector = expand(operand, scope)
            return vector * vector
        case t.Div(above, below):
            return expand(above, scope) * _divisor(below, scope)
        case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
            factor = _divisor(base, scope) if exponent < 0 else expand(base, scope)
            return reduce(Poly.__mul__, [factor] * abs(exponent), Poly.constant(scope, 1))
        case t.Sum(letter, body):
            return expand(body, scope).summed([letter])
        case t.Call() | t.Delta():
            return Poly.of(scope, node)
    raise t.unknown(node)


def _divisor(node: t.Node, scope: Scope) -> Poly:
    poly = expand(node, scope)
    if not poly:
        raise refusal("division by zero", node.place)
    return reciprocal(poly, node)


def reciprocal(poly: Poly, written: t.Node | None = None) -> Poly:
    (monomial, coefficient), *others = poly
    if others or monomial.bound or any(isinstance(base, t.Delta) for base, _ in monomial.factors):
        return Poly.of(poly.scope, written or tidy(poly), -1)
    inverted = tuple((base, -power) for base, power in monomial.factors)
    return Poly.product(poly.scope, inverted, 1 / coefficient)


def is_positive(poly: Poly) -> bool:
    """Whether the declared types prove it positive, for each value of its labels."""
    labels = {
        base
        for monomial, _ in poly
        for base in monomial.refs()
        if poly.scope[base.name].kind == "sign"
        if set(monomial.bound).isdisjoint(t.free_letters(base))
    }
    ordered = list(labels) if len(labels) <= _MOST_LABELS else []
    cases = (
        dict(zip(ordered, signs, strict=True))
        for signs in itertools.product((1, -1), repeat=len(ordered))
    )
    return all(range_of(tidy(_with_labels(poly, case)), poly.scope).is_positive for case in cases)


def _with_labels(poly: Poly, signs: dict[t.Ref, int]) -> Poly:
    terms = []
    for monomial, coefficient in poly:
        kept = tuple(factor for factor in monomial.factors if factor[0] not in signs)
        sign = sympy.prod(signs[base] for base, _ in monomial.factors if base in signs)
        terms.append((Monomial(monomial.bound, kept), coefficient * sign))
    return Poly(poly.scope, terms)
