"""The rule that puts a multiplier at its best value, where a formula gives that.

It is used only where the dual comes out briefer: a linear programme is not made piecewise.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Monomial, Poly, hides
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
from svmsym.symbolic.canonical import expand, is_positive, reciprocal
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.multiplier_rules import pivot
from svmsym.symbolic.reading import curved_part, degree, renaming
from svmsym.symbolic.saddle import Formula, Move, SaddleFunction

_HALF = sympy.Rational(1, 2)


def maximise(saddle: SaddleFunction) -> Move | None:
    """One multiplier always stays, so that there is a dual problem to show."""
    scalars = [saddle.scope[name] for name in reversed(saddle.multipliers)]
    scalars = [own for own in scalars if not own.is_vector and len(scalars) > 1]
    ways = (to_its_bound, _nearest_in_a_box, _balanced, _normalising)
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
        if not near or not (paired or (inside and len(near) == 1) or _is_a_norm(near)):
            continue
        dropped = [bound.price for bound in near]
        kept = [price for price in holders(saddle, name) if price not in dropped]
        relaxed = _relaxed(saddle, own, kept, side)
        if relaxed is None or side in _directions(relaxed, name, kept):
            continue
        relaxed = replace(
            relaxed.without(name, *dropped), function=relaxed.function.without(dropped)
        )
        formulas = (Formula(own, value.scaled(side)) for value in _greatest(_options(near), paired))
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
    """The bounds' values, with a and −a as |a|, and without a 0 that another one passes."""
    options, rest = [], list(bounds)
    while rest:
        _, _, value, letters, where = rest.pop(0)
        node, scope = tidy(value), value.scope
        opposite = [
            b for b in rest if (b.letters, b.where) == (letters, where) and b.value == -value
        ]
        if value and opposite:
            rest.remove(opposite[0])
            node = t.call("abs", [node])
        options.append(expand(t.reduction("max", letters, node, where) if letters else node, scope))
    if any(bound.where for bound in bounds):
        return options
    signs = any(is_nonnegative(tidy(o), unsigned(o.scope)) for o in options if o)
    return [option for option in options if option or not signs]


def _greatest(options: list[Poly], paired: bool) -> Iterable[Poly]:
    """Ways to write their maximum. For two it is also their mean plus half their distance."""
    scope = options[0].scope
    if len(options) == 2 and paired:
        distance = expand(t.call("abs", [tidy(options[0] - options[1])]), scope)
        yield (options[0] + options[1] + distance).scaled(_HALF)
    yield options[0] if len(options) == 1 else expand(t.call("max", map(tidy, options)), scope)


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
    scope = signed(saddle, t.names_in(t.add(nodes)) & set(saddle.multipliers))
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


class _Tradeoff(NamedTuple):
    """An objective's terms slope·u − Σ_letters weight·f(…, rest + rate·u), for each entry of u."""

    slope: Poly
    letters: tuple[t.Letter, ...]
    weight: Poly
    others: tuple[t.Node, ...]  # f's arguments before the last
    rest: Poly
    rate: Poly


def _tradeoff(saddle: SaddleFunction, own: Declaration, atom: str) -> _Tradeoff | None:
    name, scope, terms = own.name, saddle.scope, saddle.objective.holding([own.name])
    linear = terms.select(lambda monomial: degree(monomial, name) == 1)
    if len(terms - linear) != 1 or not linear or terms.names() & set(saddle.minimised):
        return None
    [(monomial, coefficient)] = terms - linear
    opened = monomial.apart()
    (call, power), *more = (f for f in opened.factors if name in t.names_in(f[0]))
    if more or power != 1 or not isinstance(call, t.Call) or call.atom.name != atom:
        return None
    entry, *again = (r for r in t.walk(call) if isinstance(r, t.Ref) and r.name == name)
    if again or not plain_entry(entry) or not set(entry.indices) <= set(opened.bound):
        return None
    names = renaming(entry, own.letters)
    *others, last = t.reindex(call, names).arguments
    weight = Poly.product(
        scope, Monomial((), opened.but(((call, 1),))).reindexed(names), -coefficient
    )
    argument = expand(last, scope)
    if any(hides(base, name) for m, _ in argument for base, _ in m.factors):
        return None
    found = pivot(argument, own, own)
    slope, weight = (poly.assuming(own.where) for poly in (linear.derivative(own.ref), weight))
    letters = tuple(letter for letter in opened.bound if letter not in names)
    if not found or strict_sign(weight) != 1 or found[1].free_letters() & set(letters):
        return None
    return _Tradeoff(slope, letters, weight, tuple(others), argument.without([name]), found[1])


def _settled(saddle: SaddleFunction, own: Declaration, best: t.Node, value: t.Node) -> Move:
    gone = (own.name, *holders(saddle, own.name))
    gained = expand(value, saddle.scope).when(own.where).summed(own.letters)
    result = replace(saddle.without(*gone), function=saddle.function.without(gone) + gained)
    formula = Formula(own, expand(best, saddle.scope))
    return Move("maximise", own.name, result, formula, (formula,))


def _balanced(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """Over u ≥ 0, the greatest of −a²/u − c·u is −2√c·|a|, at u = |a|/√c."""
    found = _tradeoff(saddle, own, "square_over")
    if not found or found.rest or found.weight.free_letters() & set(found.letters):
        return None
    signs = [b for b in bounds_on(saddle, own.name) if b.side > 0 and not b.value]
    if len(signs) != len(holders(saddle, own.name)):
        return None
    if (strict_sign(found.slope), strict_sign(found.rate)) != (-1, 1):
        return None
    [size] = found.others
    if found.letters:
        size = t.reduction("length", found.letters, size)
    elif not is_nonnegative(size, unsigned(saddle.scope)):
        size = t.call("abs", [size])
    ratio = found.weight * reciprocal(found.rate)
    best, value = (
        t.multiply([_root(ratio * cost), size])
        for cost in (reciprocal(-found.slope), found.slope.scaled(-4))
    )
    return _settled(saddle, own, best, t.Neg(value))


def _root(poly: Poly) -> t.Node:
    """The root of a positive constant, with its square factors taken out: √(4r²) = 2r."""
    scope, ((monomial, coefficient), *others) = poly.scope, poly
    if others or monomial.bound:
        return t.call("sqrt", [tidy(poly)])
    number, symbols = coefficient.as_coeff_Mul()
    outside = sympy.sqrt(number).as_coeff_Mul()[0]
    for base, power in symbols.as_powers_dict().items():
        if is_positive(Poly.constant(scope, base)):
            outside *= base ** (power // 2)
    even = tuple((b, p // 2) for b, p in monomial.factors if range_of(b, scope).is_positive)
    factor = Poly.product(scope, even, outside)
    inside = tidy(poly * Poly.product(scope, tuple((b, -2 * p) for b, p in even), outside**-2))
    return t.multiply([tidy(factor), t.ONE if inside == t.ONE else t.call("sqrt", [inside])])


def _normalising(saddle: SaddleFunction, own: Declaration) -> Move | None:
    """The greatest of m·u − Z·exp(u) is m·(log m − log Z − 1), and log Z is a log-sum-exp.

    With an m for each entry, as transport's marginals are, the symmetric dual is the usual one.
    """
    found = _tradeoff(saddle, own, "exp")
    if not found or not found.letters or holders(saddle, own.name) or not strict_sign(found.rate):
        return None
    mass, letters = found.slope * reciprocal(found.rate), set(found.letters)
    if strict_sign(mass) != 1 or mass.free_letters():
        return None
    varying = found.rest.select(
        lambda m: any(letters & set(t.free_letters(b)) for b, _ in m.factors)
    )
    if found.weight.free_letters() & letters:
        weighted = (
            found.weight * reciprocal(mass) * expand(t.call("exp", [tidy(varying)]), saddle.scope)
        )
        log: t.Node = t.call("log", [tidy(weighted.summed(found.letters))])
    else:
        share = t.call("log", [tidy(found.weight * reciprocal(mass))])
        log = t.add([t.reduction("log_sum_exp", found.letters, tidy(varying)), share])
    log = t.add([log, tidy(found.rest - varying)])
    best = t.Neg(t.Div(log, tidy(found.rate)))
    return _settled(saddle, own, best, t.Neg(t.multiply([tidy(mass), t.add([log, t.ONE])])))
