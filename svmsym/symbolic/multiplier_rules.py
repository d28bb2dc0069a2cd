"""The rules that remove multipliers. Each returns its best possible move, or None."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.canonical import reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.lagrangian import degree, quadratic_form
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


def _pivot(poly: Poly, holder: Declaration, multiplier: Declaration) -> tuple[t.Ref, Poly] | None:
    """u and a, where poly = a·u + terms without u, a ≠ 0, and u has poly's own indices."""
    terms = list(poly.holding([multiplier.name]))
    if len(terms) != 1 or terms[0][0].bound or holder.size != multiplier.size:
        return None
    [(monomial, coefficient)] = terms
    entry = next((ref for ref in monomial.refs() if ref.name == multiplier.name), None)
    if entry is None or Counter(entry.indices) != Counter(holder.letters):
        return None
    others = tuple(factor for factor in monomial.factors if factor[0] != entry)
    factor = Poly.product(poly.scope, others, coefficient)
    return (entry, factor) if range_of(tidy(factor), poly.scope).nonzero else None


def solve(saddle: SaddleFunction) -> Move | None:
    """An equality a·u + r = 0 gives u = −r/a, and u ≥ 0 becomes an inequality on r.

    Stationarity in u, which S loses with u, is the way back to the equality's primal variable.
    """
    choices = sorted(_solvable(saddle), key=lambda choice: choice[:3])
    if not choices:
        return None
    _, name, price, entry, factor = choices[-1]
    scope, multiplier, variable = saddle.scope, saddle.scope[name], saddle.scope[price]
    inverse = -reciprocal(factor)
    to_own = dict(zip(entry.indices, multiplier.letters, strict=True))
    value = (saddle.constraint(price).without([name]) * inverse).reindexed(to_own)  # type: ignore[arg-type]
    recovered = saddle.function.derivative(entry).without([price]) * inverse
    function = saddle.function.without([price]).substitute(name, multiplier.letters, value)
    result = replace(saddle.without(name, price), function=function)
    formula = Formula(scope[name], value)
    return Move("solve", name, result, formula, (formula, Formula(variable, recovered)))


def _solvable(saddle: SaddleFunction) -> Iterator[tuple[int, str, str, t.Ref, Poly]]:
    """Each pivot with its merit. Late names win ties, so that α outlives β, μ and α*."""
    objective = saddle.objective
    equalities = {price: saddle.constraint(price) for price in saddle.equalities}
    for price, equality in equalities.items():
        held = equality.multipliers()
        for name in held:
            multiplier = saddle.scope[name]
            pivot = _pivot(equality, saddle.scope[price], multiplier)
            if pivot is None or any(degree(monomial, name) > 1 for monomial, _ in objective):
                continue
            if name not in objective.names():
                alone = sum(name in other.names() for other in equalities.values()) == 1
                yield 3 if alone else 2, name, price, *pivot
            elif multiplier.kind != "nonnegative" and (multiplier.is_vector or len(held) > 1):
                yield 1, name, price, *pivot
            elif len(held) == 2 and not any(monomial.bound for monomial, _ in equality):
                yield 0, name, price, *pivot


def drop(saddle: SaddleFunction) -> Move | None:
    """μ ≥ 0 that appears only in −(μ + r)²/2c, with r ≥ 0, is best at 0: as for ξ ≥ 0 beside ξ²."""
    scope = saddle.scope
    signed = {
        name: price
        for price in saddle.inequalities
        for name in saddle.multipliers
        if saddle.constraint(price) == Poly.of(scope, scope[name].ref)
    }
    for name, price in sorted(signed.items(), reverse=True):
        terms = saddle.function.without([price]).holding([name])
        holders = terms.names() & set(saddle.minimised)
        if len(terms) != 1 or len(holders) != 1 or (variable := scope[holders.pop()]).is_vector:
            continue
        slope = quadratic_form(saddle.function, variable)[1]
        if _pivot(slope, variable, scope[name]) and range_of(tidy(slope), scope).sign:
            result = replace(saddle.without(name, price), function=saddle.function.without([name]))
            zero = Formula(scope[name], Poly(scope))
            return Move("drop", name, result, zero, (zero,))
    return None
