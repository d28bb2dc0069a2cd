"""The terms of a function that are neither affine nor squares, and their least values."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import sympy

from svmsym.errors import ProblemError
from svmsym.problem import formulas
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Problem
from svmsym.problem.records import CurvedTerm
from svmsym.symbolic.algebra import Monomial, Poly, hides
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.reading import as_condition, quadratic_form, renaming

Curved: TypeAlias = t.Call | t.Reduction | t.Norm


def entries(call: t.Node) -> tuple[t.Ref, ...]:
    """The operands, which lifting has made bare variables."""
    return tuple(operand for operand in t.operands(call) if isinstance(operand, t.Ref))


def curved_calls(problem: Problem) -> dict[str, Curved]:
    """For each variable of a lifted problem that is inside a function, that function's call.

    They are read from the problem as it is written, so that one whose weight cancels is kept.
    """
    found: dict[str, Curved] = {}
    for node in (part for expression in problem.expressions for part in t.walk(expression)):
        curved = isinstance(node, Curved) and t.exponent_of(node) is None
        if curved and not problem.is_constant(node):
            first = entries(node)[0]
            names = renaming(first, problem.declarations[first.name].letters)
            if isinstance(node, t.Reduction):
                letters = tuple(names.get(letter, letter) for letter in node.letters)
                where = tuple(t.reindex(comparison, names) for comparison in node.where)
                call = replace(node, letters=letters, body=t.reindex(first, names), where=where)  # type: ignore[arg-type]
            else:
                call = t.reindex(node, names)
            found |= {entry.name: call for entry in entries(call) if entry.name not in found}
    return found


def weight_of(function: Poly, call: Curved) -> Poly:
    """c in function = Σ c·call + terms without the call, over the call's free letters."""
    first, free, terms = entries(call)[0], t.free_letters(call), []
    for monomial, coefficient in function.holding([first.name]):
        for factor in (f for f in monomial.factors if hides(f[0], first.name)):
            pairs = zip(entries(factor[0])[0].indices, first.indices, strict=True)
            deltas = tuple((t.Delta(*pair), 1) for pair in pairs if pair[1] in free)
            terms.append((Monomial(monomial.bound, monomial.but((factor,)) + deltas), coefficient))
    return Poly(function.scope, terms)


def span(call: formulas.Applied, function: Poly) -> tuple[tuple[t.Letter, ...], t.Where]:
    """The letters that the call is summed over, and where its variables exist."""
    variable, own = function.scope[entries(call)[0].name], set(t.binders(call))
    letters = tuple(letter for letter in variable.letters if letter not in own)
    return letters, tuple(c for c in variable.where if own.isdisjoint(t.free_letters(c)))


def curved_term(function: Poly, call: formulas.Applied) -> CurvedTerm:
    """The call may also be a variable's square. The domain's conditions have no prices yet."""
    scope, (letters, where) = function.scope, span(call, function)
    first = scope[entries(call)[0].name]
    curvature, slopes = quadratic_form(function, first)[0].assuming(where), []
    for entry in entries(call):
        variable = scope[entry.name]
        slope = -quadratic_form(function, variable)[1].assuming(variable.where)
        slopes.append(tidy(slope.reindexed(renaming(variable.ref, entry.indices))))
    sign = formulas.atom_of(call).curvature
    if isinstance(call, t.SquaredNorm) or t.exponent_of(call):
        weight, curvature = tidy(curvature.scaled(sympy.Rational(1, 2))), Poly(scope)
    else:
        weight = tidy(weight_of(function, call).assuming(where).scaled(sign))
    least = formulas.least(call, weight, slopes, tidy(curvature))
    domain = []
    for left, relation, right, own, also in least.domain:
        margin = t.subtract(right, left) if relation == "<=" else t.subtract(left, right)
        over = (*letters, *own), tuple(dict.fromkeys((*where, *also)))
        domain.append(as_condition("", *over, expand(margin, scope), equality=relation == "=="))
    minimisers: tuple[Definition, ...] = ()
    with suppress(ProblemError):  # a slope that is always 0 may leave none: 1/0, or log 0
        minimisers = tuple(
            _definition(entry, expand(point, scope))
            for entry, point in zip(entries(call), least.minimisers, strict=False)
        )
    return CurvedTerm(
        variables=tuple(entry.name for entry in entries(call)),
        letters=letters,
        where=where,
        function=call if sign > 0 else t.Neg(call),
        weight=weight,
        slopes=tuple(slopes),
        least=tidy(expand(least.value, scope).assuming(where)),
        domain=tuple(domain),
        minimisers=() if any(is_infinite(d.value) for d in minimisers) else minimisers,
        curvature=tidy(curvature),
    )


def is_infinite(node: t.Node) -> bool:
    """Whether it calls a function at a 0 that is outside its domain."""
    calls = (part for part in t.walk(node) if isinstance(part, t.Call))
    return any(c.arguments == (t.ZERO,) and c.atom.argument(0).domain.nonzero for c in calls)


def _definition(entry: t.Ref, value: Poly) -> Definition:
    variable = value.scope[entry.name]
    own = tidy(value.reindexed(renaming(entry, variable.letters)))
    return Definition(variable.name, variable.letters, t.when(variable.where, own))
