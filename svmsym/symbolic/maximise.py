"""The rule that puts a multiplier at its best value, where a formula gives that.

It is used only where the dual comes out briefer: a linear programme is not made piecewise.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.bounds import (
    Bound,
    bounds_on,
    directions,
    holders,
    is_nonnegative,
    plain_entry,
    signed,
    strict_sign,
    unsigned,
)
from svmsym.symbolic.canonical import expand, reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.multiplier_rules import pivot
from svmsym.symbolic.reading import curved_part, degree, renaming
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction
from svmsym.symbolic.tradeoffs import balanced, normalising

_HALF = sympy.Rational(1, 2)
_FARTHEST = {1: "max", -1: "min"}  # of the lower bounds, and of the upper


def maximise(saddle: SaddleFunction) -> Move | None:
    """One multiplier always stays, so that there is a dual problem to show."""
    scalars = [saddle.scope[name] for name in reversed(saddle.multipliers)]
    scalars = [own for own in scalars if not own.is_vector and len(scalars) > 1]
    ways = (to_its_bound, _nearest_in_a_box, balanced, normalising)
    return next(filter(None, (way(saddle, own) for way in ways for own in scalars)), None)


def to_its_bound(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """If lowering u raises the dual and slackens its other conditions, u is its greatest bound.

    So λ ≥ ‖v‖ turns −λ into −‖v‖. Likewise upwards. An equality that alone holds u becomes an
    inequality, since raising u takes up any slack.
    """
    name, bounds = own.name, bounds_on(saddle, own.name)
    paired = _is_paired(saddle, name)
    inside = name in curved_part(saddle.holding(name)).names()
    for side in (1, -1):
        near = [bound for bound in bounds if bound.side == side]
        is_lone = inside and len(near) == 1 and not near[0].letters
        if not near or not (paired or is_lone or _is_a_norm(near)):
            continue
        dropped = [bound.price for bound in near]
        kept = [price for price in holders(saddle, name) if price not in dropped]
        relaxed = _relaxed(saddle, own, kept, side)
        if relaxed is None or side in _directions(relaxed, name, kept):
            continue
        relaxed = replace(
            relaxed.without(name, *dropped), function=relaxed.function.without(dropped)
        )
        formulas = (Formula(own, value) for value in _farthest(_options(near), side, paired))
        moves = (Move("maximise", name, relaxed.substituted(f), f, (f,)) for f in formulas)
        return min(moves, key=lambda move: len(move.result.function))
    return None


def _is_paired(saddle: SaddleFunction, name: str) -> bool:
    return any(name in pair.names for pair in saddle.pairs)


def _is_a_norm(bounds: list[Bound]) -> bool:
    """Whether they hold a function of other multipliers already, or say u ≥ |a|."""
    values = [bound.value for bound in bounds if bound.value.multipliers()]
    return any(curved_part(value) or -value in values for value in values)


def _options(bounds: list[Bound]) -> list[Poly]:
    """The bounds on u itself, with a and −a as |a|, and without a 0 that another one passes."""
    side, scope = bounds[0].side, unsigned(bounds[0].value.scope)
    has_sign, options, rest = any(not (b.value or b.where) for b in bounds), [], list(bounds)
    passed = False
    while rest:
        _, _, value, letters, where = rest.pop(0)
        node, alike = tidy(value), (b for b in rest if (b.letters, b.where) == (letters, where))
        if value and (opposite := next((b for b in alike if b.value == -value), None)):
            rest.remove(opposite)
            node = t.call("abs", [node])
        if value and is_nonnegative(node, scope) and (has_sign or not where):
            node, where, passed = t.when(where, node), (), True
        node = node if side > 0 else t.negate(node)
        whole = t.reduction(_FARTHEST[side], letters, node, where) if letters else node
        options.append(expand(whole, value.scope))
    return [option for option in options if option or not passed]


def _farthest(options: list[Poly], side: int, paired: bool) -> Iterable[Poly]:
    """Ways to write the bound that binds. Of two, it is half their distance from their mean."""
    scope = options[0].scope
    if len(options) == 2 and paired:
        distance = expand(t.call("abs", [tidy(options[0] - options[1])]), scope)
        yield (options[0] + options[1] + distance.scaled(side)).scaled(_HALF)
    yield expand(t.call(_FARTHEST[side], map(tidy, options)), scope)


def _relaxed(
    saddle: SaddleFunction, own: Declaration, kept: list[str], side: int
) -> SaddleFunction | None:
    """With the equality that holds u, if there is one, as the inequality that u's bound leaves."""
    if not set(kept) & set(saddle.equalities):
        return saddle
    holder, terms = saddle.scope[kept[0]], saddle.margin(kept[0]).holding([own.name])
    if len(kept) > 1 or own.name in saddle.objective.names() or len(terms) > 1 or holder.is_vector:
        return None
    # Each entry of the equality must have entries of u to itself, and each surely has some.
    [(monomial, coefficient)] = terms
    entry = next((ref for ref in monomial.refs() if ref.name == own.name), None)
    if entry is None or degree(monomial, own.name) != 1 or not plain_entry(entry):
        return None
    if not set(holder.letters) <= set(entry.indices) or holder.where:
        return None
    if own.where and not _is_paired(saddle, own.name):  # a max over nothing is refused
        return None
    names = renaming(entry, own.letters)
    others = Monomial((), monomial.but(((entry, 1),))).reindexed(names)
    if not (
        sign := strict_sign(Poly.product(saddle.scope, others, coefficient).assuming(own.where))
    ):
        return None
    priced = saddle.function.holding([holder.name])
    return replace(
        saddle.without(holder.name),
        function=saddle.function - priced + priced.scaled(-sign * side),
        inequalities=(*saddle.inequalities, holder.name),
    )


def _directions(saddle: SaddleFunction, name: str, prices: list[str]) -> set[int]:
    """Of the objective, and of these conditions' margins."""
    terms = saddle.objective.holding([name])
    nodes = [tidy(saddle.margin(price).holding([name])) for price in prices]
    nodes.append(tidy(terms.without(saddle.minimised)))
    for variable in terms.names() & set(saddle.minimised):
        nodes.append(t.Neg(saddle.scope[variable].squared(tidy(saddle.form(variable)[1]))))
    scope = signed(saddle)
    return {direction for node in nodes for direction in directions(node, name, scope)}


def _closed(saddle: SaddleFunction, name: str, root: t.Node) -> SaddleFunction:
    """With −root²/2c in the place of a minimised scalar's terms."""
    own, weight = (
        saddle.scope[name],
        reciprocal(saddle.form(name)[0]).when(saddle.scope[name].where),
    )
    square = (weight * expand(t.power(root, 2), saddle.scope)).summed(own.letters)
    function = saddle.function.without([name]) - square.scaled(_HALF)
    return replace(saddle.without(name), function=function)


def _nearest_in_a_box(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """With |u| ≤ b, the least of (r + k·u)² is max(0, |r| − |k|·b)²: a soft threshold, squared."""
    name, scope, terms = own.name, saddle.scope, saddle.objective.holding([own.name])
    squared, prices = sorted(terms.names() & set(saddle.minimised)), holders(saddle, name)
    if len(terms) != 1 or len(squared) != 1 or len(prices) != 2:
        return None
    bounds, variable, slope = bounds_on(saddle, name), scope[squared[0]], saddle.form(squared[0])[1]
    found, rest = pivot(slope, variable, own), slope.without([name])
    if (
        sorted(b.side for b in bounds if not b.letters) != [-1, 1]
        or not found
        or not rest.multipliers()
    ):
        return None
    (entry, factor), width = found, -bounds[0].value
    if bounds[1].value != -width or width.multipliers() or not is_nonnegative(tidy(width), scope):
        return None
    if not (sign := strict_sign(factor)):
        return None
    reach = (width.reindexed(renaming(own.ref, entry.indices)) * factor).scaled(sign)
    excess = t.call("max", (t.ZERO, t.subtract(t.call("abs", [tidy(rest)]), tidy(reach))))
    free = (-rest * reciprocal(factor)).reindexed(renaming(entry, own.letters))
    clipped = t.call("max", (tidy(-width), t.call("min", (tidy(width), tidy(free)))))
    result = _closed(saddle, variable.name, excess)
    result = replace(result.without(name, *prices), function=result.function.without(prices))
    formula = Formula(own, expand(clipped, scope))
    return Move("maximise", name, result, formula, (formula,))
