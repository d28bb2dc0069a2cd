"""What a dual's constraints imply, for all sizes. A "no" means only that no proof was found."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.programs import margin_of
from svmsym.problem.records import Condition
from svmsym.symbolic.algebra import Monomial, Poly, Scope, Term, reciprocal
from svmsym.symbolic.bounds import is_nonnegative, strict_sign, unsigned
from svmsym.symbolic.factoring import draft
from svmsym.symbolic.normal_form import content, is_zero, leading, normal, unconditional

_MOST_REDUCTIONS = 60
_MOST_MAPPINGS = 256
_MOST_SPLITS = 3
_OPPOSITE: dict[str, t.Comparator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
}


class Margin(NamedTuple):
    """It is nonnegative, or 0, at each value of the letters. It is 0 where `where` fails."""

    poly: Poly
    letters: tuple[t.Letter, ...]
    where: t.Where


def margins(condition: Condition, scope: Scope) -> list[Margin]:
    """Inequalities that together say just what the condition does. No letter is the user's."""
    names = {i: t.Letter(f"?{number}", i.size) for number, i in enumerate(condition.letters)}
    where = tuple(t.reindex(comparison, names) for comparison in condition.where)
    poly = normal(t.reindex(margin_of(condition), names), scope).assuming(where)
    letters = tuple(names.values())
    if condition.relation == "==":
        poly = (poly * reciprocal(content(poly))).when(where)
        return [Margin(poly, letters, where), Margin(-poly, letters, where)]
    return list(_split(poly, letters, where, _MOST_SPLITS))


def _split(
    poly: Poly, letters: tuple[t.Letter, ...], where: t.Where, splits: int
) -> Iterator[Margin]:
    """|a| ≤ r, max(a, b) ≤ r and a max over an index are several bounds. √a ≤ r is a ≤ r²."""
    scope = poly.scope
    for monomial, value in poly if splits else ():
        if monomial.bound or [power for _, power in monomial.factors] != [1]:
            continue
        base, rest = monomial.factors[0][0], poly.select(monomial.__ne__)
        if not isinstance(base, t.Call | t.Reduction):
            continue
        name, weight = base.atom.name, Poly.constant(scope, value)
        if strict_sign(weight) != (1 if name == "min" else -1):
            continue
        if name == "sqrt" and strict_sign(rest) > 0:
            square = normal(t.operands(base)[0], scope).scaled(value**2)
            yield from _split((rest * rest - square).assuming(where), letters, where, splits - 1)
            return
        if name in ("abs", "max", "min"):
            new = {
                i: t.Letter(f"?{len(letters) + k}", i.size) for k, i in enumerate(t.binders(base))
            }
            pieces = [t.reindex(operand, new) for operand in t.operands(base)]
            where = (*where, *(t.reindex(comparison, new) for comparison in t.indices_of(base)))
            for piece in [*pieces, t.Neg(pieces[0])] if name == "abs" else pieces:
                bound = (rest + normal(piece, scope).scaled(value)).assuming(where)
                yield from _split(bound, (*letters, *new.values()), where, splits - 1)
            return
    yield Margin((poly * reciprocal(content(poly))).when(where), letters, where)


class Facts:
    """Conditions that are taken to hold."""

    def __init__(self, conditions: Iterable[Condition], scope: Scope) -> None:
        self.scope, self.margins = scope, list[Margin]()
        self._rules: list[tuple[Margin, Term]] = []
        for condition in conditions:
            found = margins(condition, scope)
            self.margins += [margin for margin in found if margin.poly]
            if condition.relation == "==":
                self._add_rule(found[0]._replace(poly=self.reduced(found[0].poly)))

    def _add_rule(self, equality: Margin) -> None:
        for lead in leading(equality.poly)[:1]:
            is_unit = strict_sign(Poly.constant(self.scope, lead[1]))
            if is_unit and lead[0].names() & set(equality.poly.multipliers()):
                self._rules.append((equality, lead))

    def reduced(self, poly: Poly) -> Poly:
        """Less multiples of the equalities, which take their leading terms out of it."""
        poly = unconditional(poly)
        for _ in range(_MOST_REDUCTIONS):
            found = (m for rule in self._rules for term in poly for m in _multiples(term, *rule))
            if not (multiple := next(found, None)):
                break
            poly -= multiple
        return poly

    def vanishes(self, poly: Poly) -> bool:
        return is_zero(poly) or is_zero(self.reduced(poly))

    def imply(self, condition: Condition) -> bool:
        return all(self._holds(margin, _MOST_SPLITS) for margin in margins(condition, self.scope))

    def _holds(self, target: Margin, splits: int) -> bool:
        if self._follows(target, unsigned(self.scope)) or self._follows(target, self._signed):
            return True
        guards = (
            guard
            for monomial, _ in target.poly.assuming(target.where)
            for guard in monomial.guards()
            if isinstance(guard, t.Comparison) and set(t.free_letters(guard)) <= set(target.letters)
        )
        if not splits or not (guard := next(guards, None)):
            return False
        opposite = replace(guard, relation=_OPPOSITE[guard.relation])
        if isinstance(guard.right, t.Number):  # a sign that is not 1 is −1
            opposite = replace(guard, right=t.Number(-guard.right.value))
        cases = (target._replace(where=(*target.where, case)) for case in (guard, opposite))
        return all(self._holds(case, splits - 1) for case in cases)

    @cached_property
    def _signed(self) -> Scope:
        """A scope in which a multiplier is nonnegative only if the facts make it so."""
        free = unsigned(self.scope)
        signed = dict(free)
        for name in {name for margin in self.margins for name in margin.poly.multipliers()}:
            own = free[name]
            sign = Condition("", own.letters, own.ref, ">=", t.ZERO, where=own.where)
            if not own.is_vector and self._follows(margins(sign, self.scope)[0], free):
                signed[name] = replace(own, kind="nonnegative")
        return signed

    def _follows(self, target: Margin, signs: Scope) -> bool:
        """Whether it is a positive multiple of one fact, plus something that is nonnegative."""

        def is_plain(poly: Poly) -> bool:
            is_scalar = not any(self.scope[r.name].is_vector for m, _ in poly for r in m.refs())
            return is_zero(poly) or (
                is_scalar and (is_nonnegative(draft(poly), signs) or strict_sign(poly) > 0)
            )

        for view in (lambda poly: poly, self.reduced)[: 1 + bool(self._rules)]:
            goal = view(target.poly.assuming(target.where))
            if is_plain(goal):
                return True
            for fact in self._instances(target):
                fact = view(fact.assuming(target.where))
                for ratio in {goal.terms[m] / value for m, value in fact if m in goal.terms}:
                    is_positive = strict_sign(Poly.constant(self.scope, ratio)) > 0
                    if is_positive and is_plain(goal - fact.scaled(ratio)):
                        return True
        return False

    def _instances(self, target: Margin) -> Iterator[Poly]:
        """Each fact, with each of its letters set to one of the target's, or summed over."""
        for poly, letters, _ in self.margins:
            summed = [t.Letter("&" + own.name, own.size) for own in letters]
            choices = ([*(i for i in target.letters if i.size == s.size), s] for s in summed)
            for chosen in itertools.islice(itertools.product(*choices), _MOST_MAPPINGS):
                placed = poly.reindexed(dict(zip(letters, chosen, strict=True)))
                yield placed.summed(letter for letter in chosen if letter in summed)


def _multiples(term: Term, equality: Margin, lead: Term) -> Iterator[Poly]:
    """Sums of multiples of the equality's entries, in which its lead gives the term."""
    scope, monomial, pattern = equality.poly.scope, term[0].apart(), lead[0].apart("$")
    if not pattern.names() <= monomial.names():
        return
    indices = dict.fromkeys(i for ref in monomial.refs() for i in ref.indices)
    sizes = {
        i: (scope[i.name] if isinstance(i, t.Ref) else i).size
        for i in indices
        if isinstance(i, t.Letter | t.Ref)
    }
    sizes |= {letter: letter.size for letter in monomial.bound}
    choices = (
        [i for i in (monomial.bound if own in pattern.bound else sizes) if sizes[i] == own.size]
        for own in (*pattern.bound, *equality.letters)
    )
    for chosen in itertools.islice(itertools.product(*choices), _MOST_MAPPINGS):
        inner, outer = chosen[: len(pattern.bound)], chosen[len(pattern.bound) :]
        mapping = dict(zip((*pattern.bound, *equality.letters), chosen, strict=True))
        powers = dict(monomial.factors)
        for base, power in pattern.reindexed(mapping):
            powers[base] = powers.get(base, 0) - power
        left = tuple((base, power) for base, power in powers.items() if power)
        is_new = any(power < min(0, dict(monomial.factors).get(base, 0)) for base, power in left)
        reached = {
            i for part in (*outer, *(base for base, _ in left)) for i in t.free_letters(part)
        }
        if is_new or len(set(inner)) < len(inner) or not reached.isdisjoint(inner):
            continue
        entry = equality.poly.reindexed({own: mapping[own] for own in equality.letters})
        quotient = Poly(scope, [(Monomial((), left), term[1] / lead[1])])
        yield (quotient * entry).summed(i for i in monomial.bound if i not in inner)
