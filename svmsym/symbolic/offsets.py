"""Formulas for the scalars that the dual loses, such as θ₀, ρ, ε and r.

They enter the Lagrangian linearly, so stationarity says nothing of their values. A multiplier
strictly inside its range makes a constraint tight, and that is an equation for them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Record
from svmsym.problem.tree import Node, Ref
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.consequences import Analysis, Claim
from svmsym.symbolic.factoring import Product, common_coefficient, name_letters, product_node, tidy
from svmsym.symbolic.rewriting import Unconfirmed, briefest, confirm, replaced, substituted


@dataclass(frozen=True)
class Bound:
    """The offset is at least, or at most, the value wherever the premises hold."""

    premises: tuple[Claim, ...]
    relation: str
    value: Node


@dataclass(frozen=True)
class Recovery:
    """The formulas hold for any values of the letters that meet the premises."""

    letters: tuple[t.Letter, ...]
    premises: tuple[Claim, ...]
    formulas: tuple[Definition, ...]
    bounds: tuple[Bound, ...] = ()


def offsets(record: Record) -> list[str]:
    """The unindexed scalars that enter the Lagrangian linearly."""
    linear = {step.subject for step in record.steps if step.rule == "vanish"}
    variables = record.lifted.problem.variables
    return [v.name for v in variables if v.name in linear and not v.letters and not v.is_vector]


def recoveries(record: Record, analyses: list[Analysis]) -> list[Recovery]:
    """In order of use: one offset at a time where an equation holds only one, and else two."""
    scope, wanted = record.scope, offsets(record)
    slacks = {s.subject for s in record.steps if s.rule == "vanish"} - set(wanted)
    slacks |= {
        n for s in record.steps if s.term for n in s.term.variables if not scope[n].is_vector
    }
    # An equation is no use if it holds a slack of its own, whose value is not known either.
    usable = [
        a
        for a in (_without_slack(record, own, analyses) for own in analyses)
        if a.letters and not a.where
        if not any(
            isinstance(part, Ref) and part.name in slacks and set(part.indices) <= set(a.letters)
            for part in t.walk(a.gap)
            if t.indices_of(part)
        )
    ]
    found: list[Recovery] = []
    while wanted:
        held = [(a, [name for name in wanted if name in t.names_in(a.gap)]) for a in usable]
        new = []
        for analysis, names in held:
            with suppress(Unconfirmed):
                new += _single(analysis, names[0], scope) if len(names) == 1 else []
        if not new and len(wanted) == 2:
            with suppress(Unconfirmed):
                new = _pair([a for a, names in held if names], wanted, scope)
        if not new:
            break
        found += new
        wanted = [n for n in wanted if all(f.name != n for r in new for f in r.formulas)]
    return found


def _without_slack(record: Record, analysis: Analysis, analyses: list[Analysis]) -> Analysis:
    """An equality of α may hold a slack ξ ≥ 0 whose multiplier is U − α. Where α < U, ξ is 0."""
    steps = (step for step in record.steps if step.rule == "solve")
    solved = {step.subject: step.substitution.value for step in steps if step.substitution}
    for sign in analyses if analysis.equality else ():
        slack, value = sign.gap, solved.get(sign.multiplier.name)
        alike = not (sign.equality or sign.where) and sign.letters == analysis.letters
        if value and alike and isinstance(slack, Ref) and slack in t.walk(analysis.gap):
            bound = expand(t.add([value, analysis.multiplier]), record.scope)
            if not bound.multipliers():
                gap = replaced(analysis.gap, {slack: t.ZERO})
                return replace(analysis, gap=gap, bound=tidy(bound))
    return analysis


def _slope(gap: Node, name: str, scope: Scope) -> Poly:
    return expand(gap, scope).derivative(Ref(name))


def _label_cases(*slopes: Poly) -> Iterator[tuple[dict[Ref, Node], tuple[Claim, ...]]]:
    """Each value of the slopes' first label, to put in and as a premise. Else one empty case."""
    refs = ((ref, s.scope[ref.name]) for s in slopes for m, _ in s for ref in m.refs())
    labels = [ref for ref, declared in refs if declared.kind == "sign"][:1]
    for sign in (t.ONE, t.Neg(t.ONE)) if labels else (t.ONE,):
        yield dict.fromkeys(labels, sign), tuple(Claim(y, "==", sign) for y in labels)


def _single(analysis: Analysis, name: str, scope: Scope) -> list[Recovery]:
    """gap = slope·(v − value), so the gap's sign in each case bounds v by the value."""
    slope = _slope(analysis.gap, name, scope)
    if not slope or not range_of(tidy(slope), scope).nonzero:
        return []
    rest = replaced(analysis.gap, {Ref(name): t.ZERO})
    if tidy(slope) in (t.ONE, t.Neg(t.ONE)):
        value = briefest(t.negate(rest) if tidy(slope) == t.ONE else rest, scope)
    else:
        value = tidy(-expand(rest, scope) * reciprocal(slope))
    confirm(analysis.gap, t.Mul((tidy(slope), t.Add((Ref(name), t.Neg(value))))), scope)
    formula = Definition(name, (), value)
    bounds = () if analysis.equality else tuple(_bounds(analysis, slope, value))
    return [Recovery(analysis.letters, analysis.inside, (formula,), bounds)]


def _bounds(analysis: Analysis, slope: Poly, limit: Node) -> Iterator[Bound]:
    scope = slope.scope
    ends = [(t.ZERO, 1), *([] if analysis.bound is None else [(analysis.bound, -1)])]
    for (end, side), (fixed, premises) in itertools.product(ends, _label_cases(slope)):
        signed = expand(replaced(tidy(slope), fixed), scope).scaled(side)
        if is_positive(signed) or is_positive(-signed):
            relation = ">=" if is_positive(signed) else "<="
            at_end = replaced(limit, {analysis.multiplier: end})
            shown = briefest(at_end, scope)
            confirm(shown, at_end, scope)
            yield Bound((Claim(analysis.multiplier, "==", end), *premises), relation, shown)


def _pair(analyses: list[Analysis], names: list[str], scope: Scope) -> list[Recovery]:
    """Two equations, from two constraints or from one at each label, by Cramer's rule."""
    equations: list[tuple[t.Letter, tuple[Claim, ...], Node]] = []
    for analysis in (a for a in analyses if len(a.letters) == 1):
        for fixed, labelled in _label_cases(*(_slope(analysis.gap, n, scope) for n in names)):
            premises = (*analysis.inside, *labelled)
            equations.append((analysis.letters[0], premises, replaced(analysis.gap, fixed)))
    for (i, first, one), (own, second, other) in itertools.combinations(equations, 2):
        j = _twin(own, i, scope)
        other = t.reindex(other, {own: j})
        second = tuple(
            Claim(t.reindex(c.left, {own: j}), c.relation, t.reindex(c.right, {own: j}))
            for c in second
        )
        (a, b), (c, d) = ([_slope(gap, name, scope) for name in names] for gap in (one, other))
        determinant = a * d - b * c
        if not determinant or not range_of(tidy(determinant), scope).nonzero:
            continue
        p, q = (expand(gap, scope).without(names) for gap in (one, other))
        formulas = tuple(
            Definition(name, (), _factored(above * reciprocal(determinant)))
            for name, above in zip(names, (b * q - d * p, c * p - a * q), strict=True)
        )
        for gap in (one, other):
            confirm(substituted(substituted(gap, formulas[0]), formulas[1]), t.ZERO, scope)
        return [Recovery((i, j), (*first, *second), formulas)]
    return []


def _factored(poly: Poly) -> Node:
    """With a coefficient that all terms share outside one bracket."""
    coefficients = [coefficient for _, coefficient in poly]
    if len(poly) < 2 or abs(common := common_coefficient(coefficients)) == 1:
        return tidy(poly)
    if len({c.could_extract_minus_sign() for c in coefficients}) > 1 and common.is_negative:
        common = -common
    inner = tidy(poly.scaled(1 / common))
    return product_node(Product(common, (), (), (inner,)), poly.scope)


def _twin(letter: t.Letter, beside: t.Letter, scope: Scope) -> t.Letter:
    """A letter for the same set that differs from `beside`: the one that a sum would take."""
    inner = t.Letter("#", letter.size)
    named = name_letters(t.Sum(inner, t.Delta(inner, beside)), scope)
    assert isinstance(named, t.Sum)
    return named.letter


def zero_gap(record: Record) -> Claim | None:
    """If the objective is one square c‖v‖², the dual is g − c‖v‖², and no gap means 2c‖v‖² = g."""
    scope, objective = record.scope, record.lifted.problem.objective
    minimised = [s.substitution for s in record.steps if s.rule == "minimise"]
    square = expand(objective, scope)
    if record.dual is None or len(square) != 1 or len(minimised) != 1 or minimised[0] is None:
        return None
    if square.names() != {minimised[0].name}:
        return None
    dual = record.steps[-1].after.function
    linear = tidy(expand(t.Add((dual, substituted(objective, minimised[0]))), scope))
    claim = Claim(tidy(square.scaled(2)), "==", linear)
    try:
        difference = t.Add((claim.left, t.Neg(claim.right)))
        confirm(difference, t.Add((objective, t.Neg(dual))), scope, (minimised[0],))
    except Unconfirmed:
        return None
    return claim
