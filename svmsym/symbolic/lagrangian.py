"""The Lagrangian of a lifted problem, and its KKT system."""

from __future__ import annotations

from svmsym.problem import formulas
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint, Declaration, Problem
from svmsym.problem.records import Condition, KKTSystem, Stationarity
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.curved import Curved, curved_calls, curved_term, entries, weight_of
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import as_condition, quadratic_form, renaming


def lagrangian(problem: Problem) -> t.Node:
    """objective + Σ multiplier·g, with g = −(left − right) written as a minus outside the sum."""
    terms = [problem.objective]
    for constraint in problem.constraints:
        weighted = t.when(constraint.where, _weighted(constraint, problem.declarations))
        term = t.sum_over(constraint.letters, weighted)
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
    calls = curved_calls(problem)
    return KKTSystem(
        lagrangian=written,
        stationarity=tuple(
            _stationarity(function, v, calls.get(v.name)) for v in problem.variables
        ),
        signs=tuple(
            Condition(c.name, c.letters, scope[c.name].ref, ">=", t.ZERO, where=c.where)
            for c in inequalities
        ),
        slackness=tuple(
            Condition(c.name, c.letters, _weighted(c, scope), "==", t.ZERO, where=c.where)
            for c in inequalities
        ),
        curved=tuple(curved_term(function, call) for call in dict.fromkeys(calls.values())),
    )


def _stationarity(function: Poly, variable: Declaration, call: Curved | None) -> Stationarity:
    name, letters, where = variable.name, variable.letters, variable.where
    curvature, slope = (part.assuming(where) for part in quadratic_form(function, variable))
    derivative = curvature * Poly.of(function.scope, variable.ref) + slope
    if call:
        derivative += _through(function, call, variable).assuming(where)
    if not call and curvature and not curvature.multipliers() and is_positive(curvature):
        value = tidy(-slope * reciprocal(curvature))
        condition = Condition(name, letters, variable.ref, "==", value, tidy(curvature), where)
    elif call or curvature or (slope.multipliers() and not any(m.bound for m, _ in slope)):
        condition = Condition(name, letters, tidy(derivative), "==", t.ZERO, where=where)
    else:
        condition = as_condition(name, letters, where, slope, equality=True)
    return Stationarity(name, tidy(derivative), tidy(curvature), condition)


def _through(function: Poly, call: Curved, variable: Declaration) -> Poly:
    """The derivative of the function's terms that hold the call, over the variable's letters."""
    found = Poly(function.scope)
    for entry, derivative in zip(entries(call), formulas.derivatives(call), strict=True):
        if entry.name == variable.name:
            term = weight_of(function, call) * expand(derivative, function.scope)
            found += term.reindexed(renaming(entry, variable.letters))
    return found
