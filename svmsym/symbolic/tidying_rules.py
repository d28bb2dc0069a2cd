"""The rules that leave a finished dual as a person would. Each returns a move, or None."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint, Declaration
from svmsym.problem.records import Record
from svmsym.symbolic.algebra import Poly, Scope
from svmsym.symbolic.bounds import bounds_on, follows, holders, strict_sign
from svmsym.symbolic.canonical import expand, reciprocal
from svmsym.symbolic.maximise import to_its_bound
from svmsym.symbolic.multiplier_rules import pivot, pivots, solved
from svmsym.symbolic.reading import curved_part, renaming
from svmsym.symbolic.saddle import Formula, Move, Pair, SaddleFunction

_MERGED = ("nu", "omega", "psi", "chi", "kappa")


def define(saddle: SaddleFunction) -> Move | None:
    """Remove a multiplier that an equality merely defines, as γ = β + β* does: its sign follows."""
    found = pivots(saddle) if len(saddle.multipliers) > 1 else ()
    for name, price, entry, factor in sorted(found, key=lambda own: own[:2], reverse=True):
        is_free = all(bound.value or bound.side < 0 for bound in bounds_on(saddle, name))
        if is_free or follows(saddle, -saddle.margin(price).without([name]) * reciprocal(factor)):
            return solved(saddle, name, price, entry, factor)
    return None


def implied(saddle: SaddleFunction) -> Move | None:
    """Drop each inequality that the others imply. Of two that are alike, the older stays."""
    result = saddle
    for price in reversed(saddle.inequalities):
        if saddle.constraint(price) and _is_implied(result, price):
            result = replace(result.without(price), function=result.function.without([price]))
    return None if result is saddle else Move("implied", "", result)


def _is_implied(saddle: SaddleFunction, price: str) -> bool:
    """Whether its margin is nonnegative, or a multiple of another's plus something that is."""
    margin = saddle.margin(price)
    if follows(saddle, margin, but=price):
        return True
    for lead, value in itertools.islice(
        margin.holding(saddle.multipliers) - curved_part(margin), 1
    ):
        sharing = holders(saddle, min(lead.names() & set(saddle.multipliers)))
        for other in (p for p in sharing if p != price and p in saddle.inequalities):
            for stronger in _instances(saddle, other, saddle.scope[price]):
                ratio = value / stronger.terms[lead] if lead in stronger.terms else 0
                is_multiple = ratio and strict_sign(Poly.constant(saddle.scope, ratio)) > 0
                if is_multiple and follows(saddle, margin - stronger.scaled(ratio), but=price):
                    return True
    return False


def _instances(saddle: SaddleFunction, price: str, over: Declaration) -> Iterator[Poly]:
    """The condition's margin under these letters, in each way that it applies wherever they do."""
    own = saddle.scope[price]
    for chosen in itertools.permutations(own.letters, len(over.letters)):
        names: dict[t.Letter, t.Index] = {i: t.Letter("~" + i.name, i.size) for i in own.letters}
        names |= zip(chosen, over.letters, strict=True)
        alike = all(old.size == new.size for old, new in zip(chosen, over.letters, strict=True))
        if alike and all(t.reindex(comparison, names) in over.where for comparison in own.where):
            yield saddle.margin(price).reindexed(names)


def pairs_of(record: Record, scope: Scope) -> tuple[Pair, ...]:
    """The multipliers of each u ≥ a·r and u ≥ b·r that lifting made, with a > 0 > b: an abs."""
    stated = {constraint.name for constraint in record.problem.constraints}
    added = [c for c in record.lifted.problem.constraints if c.name not in stated]
    groups = (list(group) for _, group in itertools.groupby(added, key=lambda c: c.left))
    found = (_pair(both[0], both[1], scope) for both in groups if len(both) == 2)
    return tuple(pair for pair in found if pair)


def _pair(first: Constraint, second: Constraint, scope: Scope) -> Pair | None:
    if (first.letters, first.where) != (second.letters, second.where):
        return None
    rising, falling = (expand(constraint.right, scope) for constraint in (first, second))
    if not rising or rising.terms.keys() != falling.terms.keys():
        return None
    a, b = (side.terms[next(iter(rising.terms))] for side in (rising, falling))
    signs = [strict_sign(Poly.constant(scope, value)) for value in (a, b)]
    if rising.scaled(b) != falling.scaled(a) or sorted(signs) != [-1, 1]:
        return None
    a, b = (1, -1) if falling == -rising else (signs[0] * a, signs[0] * b)
    one, other = (Poly.of(scope, scope[constraint.name].ref) for constraint in (first, second))
    return Pair((first.name, second.name), one.scaled(a) + other.scaled(b))


def centre(saddle: SaddleFunction) -> Move | None:
    """An abs has one multiplier, u = β − β*, once the other can go. And u ≤ 0 is turned round."""
    for pair in saddle.pairs:
        left = [saddle.scope[name] for name in pair.names if name in saddle.multipliers]
        if left and pivot(pair.difference, left[0], left[0]) and not curved_part(pair.difference):
            move = _replaced(saddle, left[0], pair.difference)
            if len(left) == 1 or to_its_bound(move.result, left[1]):
                return move
            del saddle.scope[move.result.multipliers[-1]]
    for own in (saddle.scope[name] for name in saddle.multipliers):
        bounds = bounds_on(saddle, own.name) if own.kind == "real" else []
        if {bound.side for bound in bounds if not bound.value} == {-1}:
            return _replaced(saddle, own, -Poly.of(saddle.scope, own.ref))
    return None


def _replaced(saddle: SaddleFunction, old: Declaration, value: Poly) -> Move:
    """A new multiplier for `value`, which is affine in the old one, takes that one's place."""
    entry, factor = pivot(value, old, old) or (old.ref, value)
    new = saddle.declare(replace(old, kind="real"), _MERGED)
    inverse = (Poly.of(saddle.scope, new.ref) - value.without([old.name])) * reciprocal(factor)
    formula = Formula(old, inverse.reindexed(renaming(entry, old.letters)))
    result = saddle.without(old.name).substituted(formula)
    result = replace(result, multipliers=(*result.multipliers, new.name))
    return Move("centre", old.name, result, formula, (formula,), introduced=Formula(new, value))
