"""One product as a tree: its sign, its coefficient, its conditions and its factors in order."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from svmsym.atoms.intervals import REALS
from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.comparisons import Guard, Scope, as_where, base_names
from svmsym.symbolic.monomials import Factors, has_offset, sides


class Product(NamedTuple):
    """coefficient · Σ_bound factors · brackets."""

    coefficient: sympy.Expr
    bound: tuple[Letter, ...]
    factors: Factors
    brackets: tuple[Node, ...] = ()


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


def guarded(factors: Factors, scope: Scope) -> Factors:
    """A delta becomes a condition where it has an offset, or may be what guards another factor."""
    if not any(isinstance(base, t.Delta) for base, _ in factors):
        return factors
    needed = any(
        needs_guard(base, power, scope) or (isinstance(base, t.Delta) and has_offset(base))
        for base, power in factors
    )
    return as_conditions(factors) if needed else factors


def as_conditions(factors: Factors) -> Factors:
    return tuple((as_where([b])[0] if isinstance(b, t.Delta) else b, power) for b, power in factors)


def holds_vector(node: Node, scope: Scope) -> bool:
    return any(scope[name].is_vector for name in base_names(node))


def _position(node: Node, scope: Scope) -> int:
    """α, y, other data and δ come first, then variables, inner products and vectors, and sums."""
    held = roles(node, scope)
    if isinstance(node, t.Sum | t.Reduction):
        return 6
    if any(map(t.is_function, t.walk(node))) and not isinstance(node, t.Norm):
        return 5 if held & UNKNOWN or t.free_letters(node) else -1
    if holds_vector(node, scope):
        return 5
    if held & UNKNOWN:
        return 4 if "variable" in held else 0
    if isinstance(node, Ref) and scope[node.name].kind == "sign":
        return 1
    return 3 if isinstance(node, t.Delta | t.Add) else 2


def _signed(node: Node, scope: Scope, points: bool) -> tuple[bool, Node]:
    """Whether a minus comes out, and what is left: α* − α is −(α − α*). `points` turn likewise."""
    if isinstance(node, t.Neg):
        negative, inner = _signed(node.operand, scope, points)
        return not negative, inner
    if isinstance(node, t.Sum | t.Mul | t.Dot | t.When):
        parts = [_signed(operand, scope, points) for operand in t.operands(node)]
        rest = (part for _, part in parts)
        return sum(sign for sign, _ in parts) % 2 == 1, t.map_operands(node, lambda _: next(rest))
    if not isinstance(node, t.Add):
        return False, node

    def lead(term: Node) -> list[str]:
        own = sorted(name for name in base_names(term) if scope[name].role == "multiplier")
        bare = term.operand if isinstance(term, t.Neg) else term
        point = points and is_vector(bare, scope) and roles(bare, scope) == {"data"}
        return own or ([bare.name] if point and isinstance(bare, Ref) else [])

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
    minus = product.coefficient.could_extract_minus_sign()
    turned, brackets = _signed(t.multiply(product.brackets), scope, minus)
    coefficient = -product.coefficient if turned else product.coefficient
    named = (scope[name] for name in _in_brackets(coefficient))
    bounded = tuple(declared for declared in named if declared.bounds)
    negative, above, below = _fraction(coefficient, bounded)
    own = guarded(product.factors, scope)
    where = as_where(base for base, _ in own if isinstance(base, t.Comparison))
    own = tuple(factor for factor in own if not isinstance(factor[0], t.Comparison))
    factors = [_power_node(base, power, scope) for base, power in own if power > 0]
    divisors = [_power_node(base, -power, scope) for base, power in own if power < 0]
    factors += brackets.factors if isinstance(brackets, t.Mul) else [brackets]
    body = t.multiply(sorted(factors, key=lambda node: _position(node, scope)))
    if product.bound or holds_vector(body, scope):
        body = t.Div(body, t.multiply(divisors)) if divisors else body
        body = t.sum_over(product.bound, t.when(where, body)) if product.bound else body
        node = t.multiply([above if below == t.ONE else t.Div(above, below), body])
    else:
        above, below = t.multiply([above, body]), t.multiply([below, *divisors])
        node = above if below == t.ONE else t.Div(above, below)
    node = node if product.bound else t.when(where, node)
    return t.Neg(node) if negative else node


@lru_cache(maxsize=4096)
def _in_brackets(coefficient: sympy.Expr) -> list[str]:
    return sorted(s.name for s in coefficient.free_symbols) if coefficient.has(sympy.Add) else []


def _upright(value: sympy.Expr, bounded: Scope) -> tuple[bool, Node]:
    """Whether a minus comes out when each bracket that bounds prove negative is turned."""
    negative, factors = False, []
    for factor in value.as_ordered_factors():
        node = _coefficient_node(factor)
        if (
            factor.is_Add
            and base_names(node) <= bounded.keys()
            and range_of(node, bounded).sign < 0
        ):
            negative, node = not negative, _coefficient_node(-factor)
        factors.append(node)
    return negative, t.multiply(factors)


@lru_cache(maxsize=4096)
def _fraction(coefficient: sympy.Expr, bounded: tuple[Declaration, ...]) -> tuple[bool, Node, Node]:
    """Whether it is written with a minus, its numerator and its denominator."""
    value = sympy.factor(coefficient) if coefficient.has(sympy.Add) else coefficient
    negative = all(term.could_extract_minus_sign() for term in sympy.Add.make_args(value))
    above, below = sympy.fraction(-value if negative else value)
    if bounded:
        scope = {declared.name: declared for declared in bounded}
        (first, top), (second, bottom) = _upright(above, scope), _upright(below, scope)
        if first or second:
            return negative ^ first ^ second, top, bottom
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
