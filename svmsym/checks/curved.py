"""A curved term is all that a function holds of its variables, and its least value is right."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from svmsym.checks.functions import false_claims
from svmsym.checks.inexact import Undefined
from svmsym.checks.interpreter import Values, evaluate, tabulate
from svmsym.checks.probe import Probe, Refuted, defined, margins, require, same
from svmsym.problem import formulas
from svmsym.problem import tree as t
from svmsym.problem.primal import Primal
from svmsym.problem.records import Condition, CurvedTerm


def check_function(probe: Probe, atom: t.Atom) -> None:
    wrong = " and ".join(sorted(false_claims(atom)))
    require(not wrong, f"its value agrees with its {wrong}")


def is_curved(node: t.Node, lifted: Primal) -> bool:
    """Whether it is a function of the lifted problem's variables, other than a square."""
    applied = t.is_function(node) or isinstance(node, t.Reduction | t.Norm)
    return applied and not lifted.is_constant(node)


def call_of(term: CurvedTerm) -> formulas.Applied:
    call = term.function.operand if isinstance(term.function, t.Neg) else term.function
    if not isinstance(call, t.Call | t.Reduction | t.Norm | t.SquaredNorm):
        raise Refuted("the function is one call")
    is_convex = formulas.atom_of(call).curvature > 0
    require(is_convex == (call is term.function), "the function is convex")
    return call


def total(term: CurvedTerm, node: t.Node, values: Values) -> Any:
    return evaluate(t.sum_over(term.letters, t.when(term.where, node)), values, {})


def expression(term: CurvedTerm) -> t.Node:
    """weight·function + ½·curvature·‖v‖² − Σ⟨slope, v⟩."""
    call = call_of(term)
    parts = [t.Mul((term.weight, term.function))]
    for slope, variable in zip(term.slopes, t.operands(call), strict=True):
        is_vector = isinstance(call, t.Norm | t.SquaredNorm)
        product: t.Node = t.Dot(slope, variable) if is_vector else t.Mul((slope, variable))
        product = t.when(getattr(call, "where", ()), product)
        product = t.ZERO if slope == t.ZERO else product
        parts.append(t.Mul((t.Number(Fraction(-1)), t.sum_over(t.binders(call), product))))
        if term.curvature != t.ZERO:
            parts.append(t.Mul((t.Number(Fraction(1, 2)), term.curvature, t.SquaredNorm(variable))))
    return t.Add(tuple(parts))


def check_term(probe: Probe, term: CurvedTerm, function: Callable[[Values], Any]) -> None:
    """The least of the function over the term's variables has `term.least` in the term's place."""
    call, values, scope = call_of(term), probe.usual, probe.record.scope
    operands, whole = t.operands(call), expression(term)
    require([t.names_in(v) for v in operands] == [{n} for n in term.variables], "these are its own")
    require(len(set(term.variables)) == len(operands), "its variables differ")
    given = t.names_in(t.Add((term.weight, term.curvature, *term.slopes)))
    require(given.isdisjoint(term.variables), "its coefficients do not hold its variables")
    letters, where = term.letters + t.binders(call), term.where + getattr(call, "where", ())
    for name, variable in zip(term.variables, operands, strict=True):
        own = tabulate(t.when(where, variable), letters, values)
        once = sorted(t.indices_of(variable)) == sorted(letters)
        require(once and _count(own) == _count(values[name]), f"it holds each entry of {name} once")
    points = values, {**values, **probe.instance.draw(term.variables)}
    first, second = (function(point) - total(term, whole, point) for point in points)
    require(first == second, "nothing else holds its variables")

    true = formulas.least(call, term.weight, term.slopes, term.curvature)
    # With a slope of 0, the least may be −∞ everywhere, as that of −log v is.
    with suppress(*[Undefined] * (t.ZERO in term.slopes)):
        stated, wanted = (_table(term, node, values) for node in (term.least, true.value))
        require(same(stated, wanted), "this is its least value")
        at_stated = defined(values, term.minimisers)
        pairs = zip(operands, true.minimisers, strict=True) if term.minimisers else ()
        for variable, formula in pairs:
            tables = (_table(term, node, at_stated) for node in (variable, formula))
            require(same(*tables), "the least is attained there")
    require(len(term.domain) == len(true.domain), "its domain is whole")
    for condition, needed in zip(term.domain, true.domain, strict=True):
        ours = Condition(
            "", term.letters + needed.letters, *needed[:3], where=term.where + needed.where
        )
        require(is_same_condition(condition, ours, values), "this is where the least is finite")
    require(all(scope[name].role == "variable" for name in term.variables), "they are variables")


def is_same_condition(first: Condition, second: Condition, values: Values) -> bool:
    is_alike = (first.relation == "==") == (second.relation == "==")
    return is_alike and same(margins(first, values), margins(second, values))


def has_signs(terms: Iterable[CurvedTerm], values: Values) -> bool:
    tables = (_table(own, node, values) for own in terms for node in (own.weight, own.curvature))
    return all(min(table.values()) >= 0 for table in tables)


def check_curved_terms(probe: Probe) -> None:
    terms, parts = probe.record.kkt.curved, t.walk(t.Add(probe.lifted.expressions))
    inside = {
        name
        for p in parts
        if is_curved(p, probe.lifted)
        for v in t.operands(p)
        for name in t.names_in(v)
    }
    listed = [name for term in terms for name in term.variables]
    require(sorted(listed) == sorted(inside), "each function's variables are listed once")
    require(has_signs(terms, probe.point(typed=True)), "no weight is negative")
    for term in terms:
        check_term(probe, term, probe.lagrangian)


def _table(term: CurvedTerm, node: t.Node, values: Values) -> Any:
    return tabulate(t.when(term.where, node), term.letters, values)


def _count(table: Any) -> int:
    return sum(map(bool, table.values()))
