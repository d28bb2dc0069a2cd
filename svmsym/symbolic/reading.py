"""What a function in canonical form holds of one name, and its conditions as they are written."""

from __future__ import annotations

import math
from collections.abc import Iterable

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, Relation
from svmsym.problem.records import Condition
from svmsym.symbolic.algebra import Monomial, Poly, hides, sides
from svmsym.symbolic.canonical import is_positive
from svmsym.symbolic.factoring import common_coefficient, tidy


def renaming(entry: t.Ref, indices: Iterable[t.Index]) -> dict[t.Letter, t.Index]:
    """From the letters of an entry to these indices, place by place."""
    pairs = zip(entry.indices, indices, strict=True)
    return {old: new for old, new in pairs if isinstance(old, t.Letter)}


def curved_part(poly: Poly) -> Poly:
    """The terms with a multiplier inside a function."""
    names = poly.multipliers()
    return poly.select(lambda m: any(hides(base, n) for base, _ in m.factors for n in names))


def degree(monomial: Monomial, name: str) -> float:
    """Infinite where the monomial is no polynomial in the name."""
    if any(hides(base, name) for base, _ in monomial.factors):
        return math.inf
    return sum(
        power
        for base, power in monomial.factors
        for side in sides(base)
        if isinstance(side, t.Ref) and side.name == name
    )


def quadratic_form(function: Poly, variable: Declaration) -> tuple[Poly, Poly]:
    """c and r in function = Σ ½c‖v‖² + ⟨r, v⟩ + terms without v.

    Lifting leaves no product of two different entries, so each square gives c a delta an index.
    """
    name, curvature, function = variable.name, [], function.holding([variable.name])
    for monomial, coefficient in function.select(lambda m: degree(m, name) == 2):
        [square] = [base for base, _ in monomial.factors if name in t.names_in(base)]
        entry = t.indices_of(sides(square)[0])
        deltas = tuple((t.Delta(*pair), 1) for pair in zip(entry, variable.letters, strict=True))
        others = tuple(factor for factor in monomial.factors if factor[0] != square)
        curvature.append((Monomial(monomial.bound, others + deltas), 2 * coefficient))
    slope = function.select(lambda m: degree(m, name) == 1).derivative(variable.ref)
    return Poly(function.scope, curvature), slope


def as_condition(
    price: str, letters: tuple[t.Letter, ...], where: t.Where, poly: Poly, *, equality: bool
) -> Condition:
    """poly = 0 or poly ≥ 0, with the multipliers on the left, less their common factor.

    Where some are inside a function, as in ‖v‖ ≤ λ, only those go to the left.
    """
    scope, poly = poly.scope, poly.assuming(where)
    moving = curved_part(poly) or poly.holding(poly.multipliers())
    if not moving:
        return Condition(
            price, letters, tidy(poly), "==" if equality else ">=", t.ZERO, where=where
        )
    terms = sorted(moving, key=lambda term: (Poly(scope, [term]).multipliers(), str(term[0])))
    common = common_coefficient([coefficient for _, coefficient in terms])
    flipped = common.could_extract_minus_sign()
    if not is_positive(Poly.constant(scope, -common if flipped else common)):
        common = sympy.Integer(-1 if flipped else 1)
    left, right = tidy(moving.scaled(1 / common)), tidy((moving - poly).scaled(1 / common))
    scale = tidy(Poly.constant(scope, -common if flipped and not equality else common))
    relation: Relation = "==" if equality else "<=" if flipped else ">="
    return Condition(price, letters, left, relation, right, scale, where)
