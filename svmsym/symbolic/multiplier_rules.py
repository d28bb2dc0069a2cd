"""The rules that remove multipliers. Each returns its best possible move, or None."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import degree, renaming
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


def pivot(poly: Poly, holder: Declaration, multiplier: Declaration) -> tuple[t.Ref, Poly] | None:
    """u and a, where poly = a·u + terms without u, a ≠ 0, and u has the holder's own entries."""
    terms = list(poly.holding([multiplier.name]))
    if len(terms) != 1 or terms[0][0].bound or holder.size != multiplier.size:
        return None
    [(monomial, coefficient)] = terms
    entry = next((ref for ref in monomial.refs() if ref.name == multiplier.name), None)
    if entry is None or Counter(entry.indices) != Counter(holder.letters):
        return None
    names = renaming(multiplier.ref, entry.indices)
    if {t.reindex(comparison, names) for comparison in multiplier.where} != set(holder.where):
        return None
    others = tuple(factor for factor in monomial.factors if factor[0] != entry)
    factor = Poly.product(poly.scope, others, coefficient)
    if factor.multipliers() or degree(monomial, multiplier.name) != 1:
        return None
    return (entry, factor) if range_of(tidy(factor), poly.scope).nonzero else None


def solve(saddle: SaddleFunction) -> Move | None:
    """An equality a·u + r = 0 gives u = −r/a, and u ≥ 0 becomes an inequality on r."""
    choices = sorted(_solvable(saddle), key=lambda choice: choice[:3])
    return solved(saddle, *choices[-1][1:]) if choices else None


def solved(saddle: SaddleFunction, name: str, price: str, entry: t.Ref, factor: Poly) -> Move:
    """Stationarity in u, which S loses with u, is the way back to the equality's variable.

    A domain's price is no variable of the problem, and needs no way back.
    """
    multiplier, variable, inverse = saddle.scope[name], saddle.scope[price], -reciprocal(factor)
    value = saddle.margin(price).without([name]) * inverse
    formula = Formula(multiplier, value.reindexed(renaming(entry, multiplier.letters)))
    rest = saddle.function.without([price])
    back = [formula]
    if price not in saddle.domains:
        back.append(Formula(variable, rest.derivative(entry).assuming(variable.where) * inverse))
    result = replace(saddle.without(name, price), function=rest).substituted(formula)
    return Move("solve", name, result, formula, tuple(back))


def pivots(saddle: SaddleFunction) -> Iterator[tuple[str, str, t.Ref, Poly]]:
    """Each multiplier with each equality that gives it. A way back needs S to be linear in it."""
    for price in saddle.equalities:
        for name, found in saddle.once("pivots", price, partial(_pivots_of, saddle, price)).items():
            if price in saddle.domains or saddle.once("linear", name, partial(is_linear, name)):
                yield name, price, *found


def _pivots_of(saddle: SaddleFunction, price: str, _: Poly) -> dict[str, tuple[t.Ref, Poly]]:
    equality, scope = saddle.margin(price), saddle.scope
    found = {name: pivot(equality, scope[price], scope[name]) for name in equality.multipliers()}
    return {name: own for name, own in found.items() if own}


def is_linear(name: str, terms: Poly) -> bool:
    return all(degree(monomial, name) == 1 for monomial, _ in terms)


def _solvable(saddle: SaddleFunction) -> Iterator[tuple[int, str, str, t.Ref, Poly]]:
    """Each pivot with its merit. Late names win ties, so that α outlives β, μ and α*."""
    in_objective = saddle.objective.names()
    equalities = {price: saddle.margin(price) for price in saddle.equalities}
    for found in (own for own in pivots(saddle) if own[1] not in saddle.domains):
        multiplier, equality = saddle.scope[found[0]], equalities[found[1]]
        held = equality.multipliers()
        if multiplier.name not in in_objective:
            alone = len(saddle.holding(multiplier.name).names() & equalities.keys()) == 1
            yield 3 if alone else 2, *found
        elif multiplier.kind != "nonnegative" and (multiplier.is_vector or len(held) > 1):
            yield 1, *found
        elif len(held) == 2 and not any(monomial.bound for monomial, _ in equality):
            yield 0, *found


def drop(saddle: SaddleFunction) -> Move | None:
    """μ ≥ 0 that appears only in −(μ + r)²/2c, with r ≥ 0, is best at 0: as for ξ ≥ 0 beside ξ²."""
    scope = saddle.scope
    signed = {
        name: price
        for price in saddle.inequalities
        if saddle.minimised and len(saddle.margin(price)) == 1
        for name in saddle.margin(price).multipliers()[:1]
        if saddle.margin(price) == Poly.of(scope, scope[name].ref)
    }
    for name, price in sorted(signed.items(), reverse=True):
        terms = saddle.holding(name).without([price])
        holders = terms.names() & set(saddle.minimised)
        if len(terms) != 1 or len(holders) != 1 or (variable := scope[holders.pop()]).is_vector:
            continue
        slope = saddle.form(variable.name)[1]
        if pivot(slope, variable, scope[name]) and range_of(tidy(slope), scope).sign:
            result = replace(saddle.without(name, price), function=saddle.function.without([name]))
            zero = Formula(scope[name], Poly(scope))
            return Move("drop", name, result, zero, (zero,))
    return None
