"""What the dual's conditions say of one multiplier, and which way an expression moves with it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import is_positive, reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import curved_part, degree, renaming
from svmsym.symbolic.saddle import SaddleFunction


class Bound(NamedTuple):
    """side·u ≥ value for each entry of u, and each value of more `letters` that `where` allows."""

    price: str
    side: int
    value: Poly
    letters: tuple[t.Letter, ...]
    where: t.Where


def strict_sign(poly: Poly) -> int:
    """1 or −1 for an expression without multipliers that has that sign, and else 0."""
    if poly.multipliers():
        return 0
    return 1 if is_positive(poly) else -1 if is_positive(-poly) else 0


def plain_entry(entry: t.Ref) -> bool:
    """Whether its indices are distinct letters, so that it runs through the whole array."""
    letters = {index for index in entry.indices if isinstance(index, t.Letter)}
    return len(letters) == len(entry.indices)


def _as_bound(saddle: SaddleFunction, price: str, name: str) -> Bound | None:
    margin, own, holder = saddle.margin(price), saddle.scope[name], saddle.scope[price]
    terms = list(margin.holding([name]))
    if own.is_vector or len(terms) != 1 or terms[0][0].bound or degree(terms[0][0], name) != 1:
        return None
    [(monomial, coefficient)] = terms
    entry = next(ref for ref in monomial.refs() if ref.name == name)
    factor = Poly.product(saddle.scope, monomial.but(((entry, 1),)), coefficient)
    if not plain_entry(entry) or not (side := strict_sign(factor)):
        return None
    more = [letter for letter in holder.letters if letter not in entry.indices]
    letters = tuple(t.Letter(f"~{number}", old.size) for number, old in enumerate(more))
    names = renaming(entry, own.letters) | dict(zip(more, letters, strict=True))
    where = tuple(c for old in holder.where if (c := t.reindex(old, names)) not in own.where)
    if not all(set(t.free_letters(comparison)) <= set(letters) for comparison in where):
        return None
    value = (margin.without([name]) * reciprocal(factor)).scaled(-side)
    return Bound(price, side, value.reindexed(names), letters, where)


def holders(saddle: SaddleFunction, name: str) -> list[str]:
    """The prices of the conditions that hold the multiplier."""
    held = saddle.holding(name).names()
    return [price for price in saddle.prices if price in held]


def bounds_on(saddle: SaddleFunction, name: str) -> list[Bound]:
    def read(price: str, _: Poly) -> Bound | None:
        return _as_bound(saddle, price, name)

    prices = (price for price in holders(saddle, name) if price in saddle.inequalities)
    found = (saddle.once(f"bound on {name}", price, partial(read, price)) for price in prices)
    return [bound for bound in found if bound]


def unsigned(scope: Scope) -> Scope:
    """A multiplier's declared sign is one of the conditions, so it may not be used to drop them."""
    return {
        name: replace(own, kind="real")
        if (own.role, own.kind) == ("multiplier", "nonnegative")
        else own
        for name, own in scope.items()
    }


def is_nonnegative(node: t.Node, scope: Scope) -> bool:
    """A quotient does not count if its divisor may be 0, where a reader would see no bound."""
    quotients = (spelt(part) for part in t.walk(node))
    divisors = (part.denominator for part in quotients if isinstance(part, t.Div))
    return range_of(node, scope).low >= 0 and all(range_of(d, scope).nonzero for d in divisors)


def signed(saddle: SaddleFunction, but: str = "") -> Scope:
    """A scope in which a multiplier is nonnegative only if one condition says so outright."""
    free = unsigned(saddle.scope)

    def given_a_sign(price: str, _: Poly) -> list[str]:
        return [
            name
            for name in _lone_multipliers(saddle.margin(price))
            if (bound := _as_bound(saddle, price, name)) and bound.side > 0 and not bound.where
            if is_nonnegative(tidy(bound.value), free)
        ]

    prices = (price for price in saddle.inequalities if price != but)
    names = (n for p in prices for n in saddle.once("signs", p, partial(given_a_sign, p)))
    return {**free, **{name: replace(free[name], kind="nonnegative") for name in names}}


def _lone_multipliers(margin: Poly) -> list[str]:
    names = (margin - curved_part(margin)).multipliers()
    return names if len(names) == 1 else []


def follows(saddle: SaddleFunction, poly: Poly, but: str = "") -> bool:
    """Whether the multipliers' signs make it nonnegative, without the condition `but`."""
    outside = poly.holding(saddle.multipliers) - curved_part(poly)
    if any(value.could_extract_minus_sign() for _, value in outside):
        return False
    return is_nonnegative(tidy(poly), signed(saddle, but))


def directions(node: t.Node, name: str, scope: Scope) -> set[int]:
    """How the node moves as any entry of the name rises: {1} up, {−1} down, or both if unsure."""
    if name not in t.names_in(node):
        return set()
    operands = t.operands(node)
    moving = [k for k, operand in enumerate(operands) if name in t.names_in(operand)]

    def through(position: int, sign: int) -> set[int]:
        return {sign * d for d in directions(operands[position], name, scope)} if sign else {1, -1}

    def sign_of(part: t.Node) -> int:
        return range_of(part, scope).sign

    match node:
        case t.Ref():
            return {1}
        case t.Add() | t.Sum() | t.When() | t.Neg():
            return {d for k in moving for d in through(k, -1 if isinstance(node, t.Neg) else 1)}
        case t.Mul() | t.Div() if len(moving) == 1 and (isinstance(node, t.Mul) or moving == [0]):
            others = (operand for k, operand in enumerate(operands) if k not in moving)
            return through(moving[0], sign_of(t.multiply(others)))
        case t.Call(atom) | t.Reduction(atom):
            return {d for k in moving for d in through(k, atom.direction(sign_of(operands[k]), k))}
        case t.Mul() | t.Div() | t.Power() | t.Dot() | t.Norm() | t.SquaredNorm():
            return {1, -1}
    raise t.unknown(node)
