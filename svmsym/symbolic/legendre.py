"""The rule that removes the variables of a curved term, through its function's conjugate."""

from __future__ import annotations

from dataclasses import replace

from svmsym.errors import ProblemError
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, altering
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Condition, CurvedTerm
from svmsym.problem.unparse import unparse
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.curved import curved_term, is_infinite
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction


def legendre(saddle: SaddleFunction) -> Move | None:
    """The least of c·f(v) − ⟨u, v⟩ is −c·f*(u/c) where that is finite, so the dual requires that.

    It takes what the other rules leave, which may be a square whose weight holds multipliers.
    """
    if not saddle.variables:
        return None
    scope, variable = saddle.scope, saddle.scope[saddle.variables[0]]
    call = saddle.curved.get(variable.name, variable.squared(variable.ref))
    term = curved_term(saddle.function, call)  # type: ignore[arg-type]
    if _falls_for_ever(term, scope):
        raise _unbounded(term, scope)
    gained, domain = [t.sum_over(term.letters, t.when(term.where, term.least))], []
    for condition in term.domain:
        kind = "real" if condition.relation == "==" else "nonnegative"
        like = Declaration("", "variable", condition.letters, kind, where=condition.where)  # type: ignore[arg-type]
        price = saddle.declare(replace(like, place=variable.place), ("varsigma",))
        priced = t.when(condition.where, t.multiply([price.ref, _margin(condition)]))
        gained.append(t.sum_over(condition.letters, priced))
        domain.append(replace(condition, price=price.name))
    result = replace(
        saddle.without(*term.variables),
        function=saddle.function.without(term.variables) + expand(t.add(gained), scope),
        domains=(*saddle.domains, *(condition.price for condition in domain)),
        equalities=(*saddle.equalities, *(c.price for c in domain if c.relation == "==")),
        inequalities=(*saddle.inequalities, *(c.price for c in domain if c.relation != "==")),
    )
    back = tuple(Formula(scope[d.name], expand(d.value, scope)) for d in term.minimisers)
    term = replace(term, domain=tuple(domain))
    return Move("legendre", term.variables[0], result, way_back=back, term=term)


def _margin(condition: Condition) -> t.Node:
    difference = t.subtract(condition.left, condition.right)
    return t.multiply(
        [condition.scale, t.negate(difference) if condition.relation == "<=" else difference]
    )


def _falls_for_ever(term: CurvedTerm, scope: Scope) -> bool:
    """Whether no multipliers lie in the domain, or the least value is −∞ there too, as −log v's."""
    for condition in term.domain:
        margin = range_of(_margin(condition), scope)
        # One that is only approached, as exp(u) ≤ 0 is, may be a gap and no fall.
        missed = margin.high < 0 or (margin.low > 0 and condition.relation == "==")
        if missed and not condition.where:
            return True
    return not term.where and range_of(term.weight, scope).is_positive and is_infinite(term.least)


def _unbounded(term: CurvedTerm, scope: Scope) -> ProblemError:
    name = term.variables[0]
    reason = (
        f"the problem has no finite optimum: for any multipliers, the Lagrangian falls without "
        f"limit in {name}, which {unparse(term.function)} does not hold back"
    )
    return altering(reason, scope[name].place, f"a constraint or a penalty that bounds {name}")
