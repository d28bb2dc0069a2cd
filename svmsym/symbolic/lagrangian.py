"""The Lagrangian of a lifted problem, and its KKT system."""

from __future__ import annotations

import math

import sympy

from svmsym.problem import tree as t
from svmsym.problem.model import Constraint, Declaration, Problem
from svmsym.problem.records import Condition, KKTSystem, Stationarity
from svmsym.symbolic.algebra import Monomial, Poly, Scope, hides, sides
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.factoring import common_coefficient, tidy


def lagrangian(problem: Problem) -> t.Node:
    """objective + Σ multiplier·g, with g = −(left − right) written as a minus outside the sum."""
    terms = [problem.objective]
    for constraint in problem.constraints:
        term = t.sum_over(constraint.letters, _weighted(constraint, problem.declarations))
        terms.append(term if constraint.relation == "<=" else t.Neg(term))
    return t.add(terms)


def _weighted(constraint: Constraint, scope: Scope) -> t.Node:
    multiplier, difference = scope[constraint.name], t.subtract(constraint.left, constraint.right)
    return (
        t.Dot(multiplier.ref, difference)
        if multiplier.is_vector
        else t.multiply([multiplier.ref, difference])
    )


def kkt_system(problem: Problem, scope: Scope) -> KKTSystem:
    written = lagrangian(problem)
    function = expand(written, scope)
    inequalities = [c for c in problem.constraints if c.relation != "=="]
    return KKTSystem(
        lagrangian=written,
        stationarity=tuple(_stationarity(function, variable) for variable in problem.variables),
        signs=tuple(
            Condition(c.name, c.letters, scope[c.name].ref, ">=", t.ZERO) for c in inequalities
        ),
        slackness=tuple(
            Condition(c.name, c.letters, _weighted(c, scope), "==", t.ZERO) for c in inequalities
        ),
    )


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


def _stationarity(function: Poly, variable: Declaration) -> Stationarity:
    curvature, slope = quadratic_form(function, variable)
    derivative = curvature * Poly.of(function.scope, variable.ref) + slope
    name, letters = variable.name, variable.letters
    if curvature and not curvature.multipliers() and is_positive(curvature):
        value = tidy(-slope * reciprocal(curvature))
        condition = Condition(name, letters, variable.ref, "==", value, tidy(curvature))
    elif curvature or (slope.multipliers() and not any(monomial.bound for monomial, _ in slope)):
        condition = Condition(name, letters, tidy(derivative), "==", t.ZERO)
    else:
        condition = as_condition(name, letters, slope, equality=True)
    return Stationarity(name, tidy(derivative), tidy(curvature), condition)


def as_condition(
    price: str, letters: tuple[t.Letter, ...], poly: Poly, *, equality: bool
) -> Condition:
    """poly = 0 or poly ≥ 0, with the multipliers on the left, less their common factor."""
    scope = poly.scope
    moving = poly.holding(poly.multipliers())
    if not moving:
        return Condition(price, letters, tidy(poly), "==" if equality else ">=", t.ZERO)
    terms = sorted(moving, key=lambda term: (Poly(scope, [term]).multipliers(), str(term[0])))
    common = common_coefficient([coefficient for _, coefficient in terms])
    flipped = common.could_extract_minus_sign()
    if not is_positive(Poly.constant(scope, -common if flipped else common)):
        common = sympy.Integer(-1 if flipped else 1)
    left, right = tidy(moving.scaled(1 / common)), tidy((moving - poly).scaled(1 / common))
    scale = tidy(Poly.constant(scope, -common if flipped and not equality else common))
    return Condition(
        price, letters, left, "==" if equality else "<=" if flipped else ">=", right, scale
    )
