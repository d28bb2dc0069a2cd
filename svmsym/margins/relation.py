"""The hinge objective as a soft-margin problem, found by comparing the two problems' own texts."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy

from svmsym.errors import ProblemError
from svmsym.problem import Declaration, Problem, ProblemLike, find_problem
from svmsym.problem import tree as t
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.engine import derived


@dataclass(frozen=True)
class SoftMarginRelation:
    """With this `C`, J is `factor` times the soft margin's objective. Both are in SymPy."""

    C: sympy.Expr
    factor: sympy.Expr


def soft_margin_relation(
    hinge: ProblemLike = "hinge", soft_margin: ProblemLike = "soft-margin"
) -> SoftMarginRelation:
    """Give each max a slack, match the constraints, and equate the objectives term by term.

    Other texts may be given, if they name their data alike and the second has a parameter C.
    """
    first, second = (
        derived(find_problem(given)).record.lifted.problem for given in (hinge, soft_margin)
    )
    refusal = f"{first.title!r} is not a multiple of {second.title!r}"
    if "C" not in second.declarations or "C" in first.declarations:
        raise ProblemError(f"{refusal}: the second, and only the second, must have a parameter C")
    scope = {**second.declarations, **first.declarations}
    for names in _pairings(first, second):
        if _constraints(first, {}, scope) != _constraints(second, names, scope):
            continue
        ours = expand(first.objective, scope).terms
        theirs = expand(_renamed(second.objective, names), scope).terms
        factor, C = sympy.Dummy("factor"), sympy.Symbol("C")
        equations = [ours.get(term, 0) - factor * theirs.get(term, 0) for term in ours | theirs]
        found = sympy.solve(equations, [factor, C], dict=True)
        if len(found) != 1 or len(found[0]) != 2 or not _positive(found[0][factor], scope):
            continue
        # `solve` passes over an equation that holds neither unknown.
        if all(sympy.cancel(equation.subs(found[0])) == 0 for equation in equations):
            return SoftMarginRelation(found[0][C], found[0][factor])
    raise ProblemError(f"{refusal}: no C makes their objectives and their constraints agree")


def _positive(factor: sympy.Expr, scope: Scope) -> bool:
    declared = {
        symbol: sympy.Dummy(positive=True)
        for symbol in factor.free_symbols
        if scope[symbol.name].kind == "positive" or scope[symbol.name].role == "size"
    }
    return bool(factor.subs(declared).is_positive)


def _pairings(first: Problem, second: Problem) -> list[dict[str, str]]:
    """Each way to give the second's variables the names of the first's, shape for shape."""

    def shape(declared: Declaration) -> tuple[object, ...]:
        return declared.size, *(letter.size for letter in declared.letters)

    options = [[a.name for a in first.variables if shape(a) == shape(b)] for b in second.variables]
    return [
        {declared.name: name for declared, name in zip(second.variables, names, strict=True)}
        for names in itertools.product(*options)
        if len(set(names)) == len(names) == len(first.variables)
    ]


def _renamed(node: t.Node, names: Mapping[str, str]) -> t.Node:
    return t.map_refs(node, lambda ref: replace(ref, name=names.get(ref.name, ref.name)))


def _constraints(
    problem: Problem, names: Mapping[str, str], scope: Scope
) -> Counter[tuple[bool, Poly]]:
    return Counter(
        (
            constraint.relation == "==",
            expand(_renamed(constraint.residual, names), scope).reindexed(
                {i: t.Letter(f"${k}", i.size) for k, i in enumerate(constraint.letters)}
            ),
        )
        for constraint in problem.constraints
    )
