"""Constraints that ask a hyperplane to keep two classes apart, whatever their names."""

from __future__ import annotations

from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.records import Record
from svmsym.symbolic.algebra import Monomial, Poly, Scope, sides
from svmsym.symbolic.bounds import strict_sign
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.consequences import is_known
from svmsym.symbolic.factoring import tidy


class Separation(NamedTuple):
    """score ≥ level, where the score is y_i(⟨slope, x_i⟩ + offset). There may be no offset."""

    score: t.Node
    level: Poly
    slope: Declaration
    offset: Declaration | None


def separation(gap: t.Node, letters: tuple[t.Letter, ...], scope: Scope) -> Separation | None:
    """The gap as a positive multiple of score − level."""
    poly = expand(gap, scope)
    labels = [t.Ref(name, letters) for name in poly.names() if scope[name].kind == "sign"]
    if len(labels) != 1 or len(letters) != 1 or len(scope[labels[0].name].letters) != 1:
        return None
    score = poly.holding([labels[0].name])
    function = score * Poly.of(scope, labels[0])
    terms = [(_variable(monomial, letters, scope), value) for monomial, value in function]
    slopes = [(own, value) for own, value in terms if own and own.shape]
    offsets = [own for own, _ in terms if own and not own.shape]
    if len(slopes) != 1 or len(offsets) > 1 or len(terms) != 1 + len(offsets):
        return None
    signs = [strict_sign(Poly.constant(scope, value)) for _, value in terms]
    [(slope, factor)] = slopes
    if not all(signs):
        return None
    size = Poly.constant(scope, factor)
    unit = reciprocal(size).scaled(strict_sign(size))
    return Separation(tidy(score * unit), (score - poly) * unit, slope, next(iter(offsets), None))


def _variable(term: Monomial, sample: tuple[t.Letter, ...], scope: Scope) -> Declaration | None:
    """θ for ⟨θ, x_i⟩ or Σ_k θ_k x_ik, and θ₀ for θ₀."""
    parts = [side for base, power in term.factors for side in sides(base) if power == 1]
    refs = [part for part in parts if isinstance(part, t.Ref)]
    if len(refs) != len(parts) or any(power != 1 for _, power in term.factors):
        return None
    by_role = {scope[ref.name].role: ref for ref in refs}
    own, point = by_role.get("variable"), by_role.get("data")
    if own is None or own.indices != term.bound or len(refs) != 1 + bool(point):
        return None
    declared = scope[own.name]
    fits = point.indices == (*sample, *term.bound) if point else True
    return declared if fits and bool(point) == bool(declared.shape) else None


def required_separation(record: Record) -> Separation | None:
    """Where it is the only constraint, with a positive level: any strict separator scales up."""
    problem = record.problem
    if len(problem.constraints) != 1 or (only := problem.constraints[0]).where:
        return None
    found = separation(t.Neg(only.residual), only.letters, record.scope)
    if not found or only.relation == "==" or not is_known(found.level):
        return None
    variables = (problem.declarations[v.name] for v in (found.slope, found.offset) if v)
    free = all(v.kind in ("real", "vector") and not (v.bounds or v.where) for v in variables)
    return found if free and is_positive(found.level) else None
