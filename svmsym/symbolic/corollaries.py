"""What follows from the cases of complementary slackness, where a problem's structure proves it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Record
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.bounds import strict_sign
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.consequences import FLIPPED, Analysis, Case, Claim, is_known, written
from svmsym.symbolic.factoring import name_letters, positive_first, tidy
from svmsym.symbolic.reading import degree
from svmsym.symbolic.rewriting import Unconfirmed, briefest, confirm, substituted

REMOVING = ("solve", "drop", "centre", "maximise")  # the rules that remove a multiplier


class Exclusion(NamedTuple):
    """The two multipliers are never both positive, where `provided` holds."""

    first: t.Ref
    second: t.Ref
    provided: tuple[Claim, ...]


class Sparsity(NamedTuple):
    """The cases of a variable under an absolute value. It is 0 wherever `inside` holds."""

    entry: t.Ref
    cases: tuple[Case, ...]
    inside: Claim


def exclusions(analyses: Sequence[Analysis], scope: Scope) -> Iterator[Exclusion]:
    """A positive multiplier makes its gap at most 0. So two gaps cannot have a positive sum."""
    signed = (a for a in analyses if a.letters and not (a.equality or a.where))
    for first, second in itertools.combinations(signed, 2):
        if first.letters != second.letters:
            continue
        names = (first.multiplier.name, second.multiplier.name)
        both = {**scope, **{name: replace(scope[name], kind="positive") for name in names}}
        one, other = (expand(a.gap, both) for a in (first, second))
        width = one + other
        if not any(scope[name].role == "variable" for name in one.names() - width.names()):
            continue
        if is_positive(width):
            yield Exclusion(first.multiplier, second.multiplier, ())
        elif _is_a_width(width):
            [size, *_] = (abs(value.as_coeff_Mul()[0]) for _, value in width)
            wide = Claim(tidy(width.scaled(1 / size)), ">", t.ZERO)
            yield Exclusion(first.multiplier, second.multiplier, (wide,))


def _is_a_width(width: Poly) -> bool:
    """Whether it may be positive, and is either given or one plain variable, such as ε."""
    scope = width.scope
    held = (scope[name] for name in width.names())
    plain = len(width) == 1 and all(own.role == "variable" and not own.shape for own in held)
    return (plain or is_known(width)) and range_of(tidy(width), scope).high > 0


def _derivative(record: Record, name: str) -> Poly:
    [stated] = (own for own in record.kkt.stationarity if own.variable == name)
    return expand(stated.derivative, record.scope)


def _is_curved(record: Record, name: str) -> bool:
    return any(name in term.variables for term in record.kkt.curved)


def sparsity(record: Record, analysis: Analysis) -> Sparsity | None:
    """Stationarity in θ_k reads cθ_k + v = s, where |v| ≤ T, and v = ±T as θ_k is above or below 0.

    Here v is the difference of the absolute value's two multipliers, and s holds the others.
    """
    scope, gap = record.scope, expand(analysis.gap, record.scope)
    if not (analysis.bound and analysis.partner and analysis.slack and record.dual):
        return None
    own = record.problem.declarations.get(min(gap.names(), default=""))
    if own is None or own.role != "variable" or own.letters != analysis.letters or analysis.where:
        return None
    side = strict_sign(gap * Poly.of(scope, own.ref, -1))
    if not side or len(gap) != 1 or own.where or _is_curved(record, own.name):
        return None
    first, second = (Poly.of(scope, ref) for ref in (analysis.multiplier, analysis.partner))
    names = [analysis.multiplier.name, analysis.partner.name]
    bound, derivative = expand(analysis.bound, scope), _derivative(record, own.name)
    curvature = derivative.holding([own.name]) * Poly.of(scope, own.ref, -1)
    pull = -derivative.without([own.name, *names])
    if _derivative(record, analysis.slack.name) != bound - first - second:
        return None
    if derivative.holding(names) != (second - first).scaled(side) or not is_known(curvature):
        return None
    if not pull or not all(
        scope[name].role == "data" or name in record.dual.multipliers for name in pull.names()
    ):
        return None
    s, edge = tidy(pull), analysis.bound
    inside, low = (
        Claim(t.call("abs", [s.operand if isinstance(s, t.Neg) else s]), "<", edge),
        t.negate(edge),
    )
    outer: list[tuple[Claim, str, t.Node]]
    outer = [(Claim(s, "==", low), "<=", t.ZERO), (Claim(s, "==", edge), ">=", t.ZERO)]
    if curvature:
        if not is_positive(curvature):
            return None
        inside, c = replace(inside, relation="<="), tidy(curvature)
        shrunk = (
            (relation, end, t.subtract(s, end)) for relation, end in (("<", low), (">", edge))
        )
        outer = [(Claim(s, r, end), "==", v if c == t.ONE else t.Div(v, c)) for r, end, v in shrunk]
    below, above = (Case((p,), (Claim(own.ref, r, value),)) for p, r, value in outer)
    return Sparsity(
        own.ref, (below, Case((inside,), (Claim(own.ref, "==", t.ZERO),)), above), inside
    )


def in_dual_terms(record: Record, analysis: Analysis) -> tuple[Case, ...] | None:
    """Where both multipliers of a box are gone, their signs live on as two bounds on one value."""
    dual, pair = record.dual, (analysis.multiplier, analysis.partner)
    if dual is None or any(ref is None or ref.name in dual.multipliers for ref in pair):
        return None
    prices = {own.left: own.price for own in record.steps[0].after.conditions}
    ends = {own.price: own for own in dual.conditions}
    first, last = (ends.get(prices.get(ref or t.ZERO, "")) for ref in pair)
    if not (first and last and first.left == last.left and first.letters == analysis.letters):
        return None
    if first.relation != FLIPPED[last.relation]:
        return None
    low, high = (first, last) if first.relation == ">=" else (last, first)
    value, where = first.left, analysis.where
    premises = (
        (Claim(value, "==", first.right, where),),
        (Claim(value, ">", low.right, where), Claim(value, "<", high.right, where)),
        (Claim(value, "==", last.right, where),),
    )
    return tuple(replace(c, premises=own) for c, own in zip(analysis.cases, premises, strict=True))


def in_dual_multipliers(record: Record, name: str) -> Definition | None:
    """A multiplier that the elimination removed, in terms of those that the dual keeps."""
    removed = [s.substitution for s in record.steps if s.rule in REMOVING and s.substitution]
    found = next((formula for formula in removed if formula.name == name), None)
    if found is None:
        return None
    value = found.value
    for formula in removed[removed.index(found) + 1 :]:
        value = substituted(value, formula)
    if value != found.value:
        value = name_letters(briefest(value, record.scope), record.scope)
    return replace(found, value=value)


def lowest(record: Record, names: Sequence[str]) -> list[Definition]:
    """Each of these that has a cost, and only lower bounds, as the greatest of those bounds."""
    found = []
    for name in names:
        with suppress(Unconfirmed):
            if value := _greatest_floor(record, record.scope[name]):
                found.append(Definition(name, record.scope[name].letters, value))
    problem, lowered = record.lifted.problem, {formula.name for formula in found}
    together = (t.names_in(own.residual) & lowered for own in problem.constraints)
    tied = {name for held in together if len(held) > 1 for name in held}
    return [formula for formula in found if formula.name not in tied]


def _greatest_floor(record: Record, own: Declaration) -> t.Node | None:
    scope, derivative = record.scope, _derivative(record, own.name)
    if own.is_vector or own.opened or own.where or _is_curved(record, own.name):
        return None
    cost = derivative.without(derivative.multipliers())
    if not cost or not is_known(cost) or range_of(tidy(cost), scope).low < 0:
        return None
    floors: list[t.Node] = []
    for holder in record.lifted.problem.constraints:
        if own.name not in t.names_in(holder.residual):
            continue
        margin = -expand(replace(holder, where=()).residual, scope)
        moving, where = margin.holding([own.name]), holder.where
        if holder.relation == "==" or any(degree(m, own.name) != 1 for m, _ in moving):
            return None
        weight = moving * Poly.of(scope, own.ref, -1)
        if not is_known(weight) or not is_positive(weight):
            return None
        floor = _scores_first(written(tidy((moving - margin) * reciprocal(weight)), record, where))
        excess = t.Mul((tidy(weight), t.Add((own.ref, t.Neg(floor)))))
        confirm(t.when(where, excess), t.Neg(holder.residual), scope)
        more = tuple(letter for letter in holder.letters if letter not in own.letters)
        if more and any(set(more).isdisjoint(t.free_letters(stated)) for stated in where):
            return None
        floors.append(t.reduction("max", more, floor, where) if more else t.when(where, floor))
    floors.sort(key=lambda floor: floor != t.ZERO)
    # A floor under a condition reads as 0 elsewhere, which is harmless beside the floor 0.
    if not floors or (floors[0] != t.ZERO and any(isinstance(f, t.When) for f in floors)):
        return None
    return t.call("max", floors) if len(floors) > 1 else floors[0]


def _scores_first(node: t.Node) -> t.Node:
    """As in f_k(x_i) − f_{y_i}(x_i) + 1 − δ."""

    def order(term: t.Node) -> tuple[bool, bool]:
        return not any(isinstance(p, t.Decision) for p in t.walk(term)), isinstance(term, t.Neg)

    is_scored = isinstance(node, t.Add) and not order(node)[0]
    return positive_first(sorted(t.operands(node), key=order)) if is_scored else node
