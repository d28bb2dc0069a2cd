"""The best value of a multiplier that the dual holds in one function and one linear term."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.bounds import (
    bounds_on,
    follows,
    holders,
    is_nonnegative,
    plain_entry,
    strict_sign,
    unsigned,
)
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.multiplier_rules import is_linear
from svmsym.symbolic.reading import degree, renaming
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


class _Tradeoff(NamedTuple):
    """An objective's terms slope·u − Σ_letters weight·f(…, rest + rate·u), for each entry of u."""

    slope: Poly
    letters: tuple[t.Letter, ...]
    weight: Poly
    others: tuple[t.Node, ...]  # f's arguments before the last
    rest: Poly
    rate: Poly


def _tradeoff(saddle: SaddleFunction, own: Declaration, atom: str) -> _Tradeoff | None:
    name, scope, terms = own.name, saddle.scope, saddle.objective.holding([own.name])
    linear = terms.select(lambda monomial: degree(monomial, name) == 1)
    if len(terms - linear) != 1 or not linear or terms.names() & set(saddle.minimised):
        return None
    [(monomial, coefficient)] = terms - linear
    opened = monomial.apart()
    (call, power), *more = (f for f in opened.factors if name in t.names_in(f[0]))
    if more or power != 1 or not isinstance(call, t.Call) or call.atom.name != atom:
        return None
    entry, *again = (r for r in t.walk(call) if isinstance(r, t.Ref) and r.name == name)
    if again or not plain_entry(entry) or not set(entry.indices) <= set(opened.bound):
        return None
    names = renaming(entry, own.letters)
    *others, last = t.reindex(call, names).arguments
    weight = Poly.product(
        scope, Monomial((), opened.but(((call, 1),))).reindexed(names), -coefficient
    )
    argument = expand(last, scope)
    if not is_linear(name, argument.holding([name])):
        return None
    rate = argument.holding([name]) * Poly.of(scope, own.ref, -1)
    slope, weight = (poly.assuming(own.where) for poly in (linear.derivative(own.ref), weight))
    letters = tuple(letter for letter in opened.bound if letter not in names)
    if len(rate) != 1 or name in rate.names() or rate.free_letters() & set(letters):
        return None
    return _Tradeoff(slope, letters, weight, tuple(others), argument.without([name]), rate)


def _settled(saddle: SaddleFunction, own: Declaration, best: t.Node, value: t.Node) -> Move:
    gone = (own.name, *holders(saddle, own.name))
    gained = expand(value, saddle.scope).when(own.where).summed(own.letters)
    result = replace(saddle.without(*gone), function=saddle.function.without(gone) + gained)
    formula = Formula(own, expand(best, saddle.scope))
    return Move("maximise", own.name, result, formula, (formula,))


def balanced(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """Over u ≥ 0, the greatest of −a²/u − c·u is −2√c·|a|, at u = |a|/√c."""
    found = _tradeoff(saddle, own, "square_over")
    if not found or found.rest or found.weight.free_letters() & set(found.letters):
        return None
    signs = [b for b in bounds_on(saddle, own.name) if b.side > 0 and not b.value]
    if len(signs) != len(holders(saddle, own.name)):
        return None
    if [strict_sign(part) for part in (found.slope, found.rate, found.weight)] != [-1, 1, 1]:
        return None
    [size] = found.others
    if found.letters:
        size = t.reduction("length", found.letters, size)
    elif not is_nonnegative(size, unsigned(saddle.scope)):
        size = t.call("abs", [size])
    ratio = found.weight * reciprocal(found.rate)
    price = _root((ratio * found.slope).scaled(-4))
    best = t.Div(t.multiply([tidy(ratio.scaled(2)), size]), price)
    return _settled(saddle, own, best, t.Neg(t.multiply([price, size])))


def _root(poly: Poly) -> t.Node:
    """The root of a positive constant, with its square factors taken out: √(4r²) = 2r."""
    scope, ((monomial, coefficient), *others) = poly.scope, poly
    if others or monomial.bound:
        return t.call("sqrt", [tidy(poly)])
    number, symbols = coefficient.as_coeff_Mul()
    outside = sympy.sqrt(number).as_coeff_Mul()[0]
    for base, power in symbols.as_powers_dict().items():
        if is_positive(Poly.constant(scope, base)):
            outside *= base ** (power // 2)
    even = tuple((b, p // 2) for b, p in monomial.factors if range_of(b, scope).is_positive)
    factor = Poly.product(scope, even, outside)
    inside = tidy(poly * Poly.product(scope, tuple((b, -2 * p) for b, p in even), outside**-2))
    return t.multiply([tidy(factor), t.ONE if inside == t.ONE else t.call("sqrt", [inside])])


def normalising(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """The greatest of m·u − Z·exp(u) is m·(log m − log Z − 1), and log Z is a log-sum-exp.

    With an m for each entry, as transport's marginals are, the symmetric dual is the usual one.
    """
    found = _tradeoff(saddle, own, "exp")
    if not found or not found.letters or holders(saddle, own.name):
        return None
    mass, letters = found.slope * reciprocal(found.rate), set(found.letters)
    share = found.weight * reciprocal(mass) if len(mass) == 1 else mass.scaled(0)
    if mass.free_letters() or strict_sign(share) != 1 or not follows(saddle, mass):
        return None
    # A multiplier may be the mass, as in a perspective, whose value at 0 is its limit already.
    if not strict_sign(found.slope) or not (mass.multipliers() or strict_sign(mass)):
        return None
    varying = found.rest.select(
        lambda m: any(letters & set(t.free_letters(b)) for b, _ in m.factors)
    )
    if found.weight.free_letters() & letters:
        weighted = share * expand(t.call("exp", [tidy(varying)]), saddle.scope)
        log: t.Node = t.call("log", [tidy(weighted.summed(found.letters))])
    else:
        whole = t.reduction("log_sum_exp", found.letters, tidy(varying))
        log = t.add([whole, t.call("log", [tidy(share)])])
    log = t.add([log, tidy(found.rest - varying)])
    best = t.Neg(t.Div(log, tidy(found.rate)))
    return _settled(saddle, own, best, t.Neg(t.multiply([tidy(mass), t.add([log, t.ONE])])))
