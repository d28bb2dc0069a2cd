"""The multiples of known facts that hold a given monomial, from which a search builds its goal."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from svmsym.codegen.lean.context import Context, Fact, Known, by, match, over, weakened
from svmsym.codegen.lean.functions import common, content
from svmsym.codegen.lean.indices import opposite
from svmsym.codegen.lean.polynomials import Monomial, Polynomial, as_term
from svmsym.codegen.lean.rules import parted, times
from svmsym.codegen.lean.terms import (
    FIRST,
    ONE,
    Term,
    argument,
    moved,
    opened,
    product,
    relation,
    split,
    substitute,
    walk,
)

_Values = dict[Term, Term]


def witnesses(here: Context, size: Term) -> list[Term]:
    """Members of 1..size that are worth trying."""
    return [*(letter for letter in reversed(here.letters) if letter.args[0] == size), FIRST, size]


def entries(here: Context, listed: Term) -> Iterator[tuple[Term, str]]:
    """Some entries of a list, each with the proof that it is one."""
    if listed.op == "entry":
        yield listed.args[0], by("in_entry")
    elif listed.op == "each":
        for index in witnesses(here, listed.args[0]):
            inside = here.inside(index, listed.args[0])
            for entry, proof in entries(here, opened(listed, index)):
                yield entry, by("in_each", argument(index), inside, proof)
    elif here.implies(listed.args[0]):
        for entry, proof in entries(here, listed.args[1]):
            yield entry, by("in_provided", here.shown(listed.args[0]), proof)


def _about(here: Context, factor: Term) -> Iterator[Known | None]:
    """What the factor's own function implies."""
    name, args = factor.name, factor.args
    if factor.calls("max", "min", "abs"):
        yield here.apply(f"{name}_left", *args)
        yield here.apply(f"{name}_right", *args)
    elif factor.calls("greatest", "least"):
        for entry, proof in entries(here, args[0]):
            gap = factor - entry if name == "greatest" else entry - factor
            yield Known(
                "ge", gap, by(f"{name}_bound (l := {args[0]}) (a := {entry})", proof).__str__
            )
    elif factor.op == "/":
        if args[1].calls("abs", "sqrt"):
            yield here.apply(f"square_over_{args[1].name}", *args[1].args)
        yield here.apply("cancel", args[1]) or here.apply("cancel_above", args[1])
    elif factor.calls("log"):
        powers, [rest] = content(here, args[0])
        if powers:
            yield here.apply("entropy_scaled", common(powers), rest)
        elif rest.op == "*" and (
            inverses := [p for p in walk(rest) if p.op == "/" and not p.loose]
        ):
            above = as_term(here.normal(substitute(rest, {inverses[0]: ONE})))
            yield here.apply("entropy_quotient", above, inverses[0].args[1])
    elif factor.op == "cast" and here.sign_of(factor):
        positive = Term("indicator", "", relation(args[0], "=", FIRST))
        proof = by(
            "cast_as_indicator (𝕂 := 𝕂)", here.at(here.givens.signs[args[0].name], args[0].args)
        )
        yield Known("eq", factor + ONE - (positive + positive), lambda: proof)


def _patterns(fact: Fact, owner: Context) -> Polynomial:
    if fact not in (memo := owner.memory(fact.term)):
        memo[fact] = {}  # the rules for its own functions may come here again
        memo[fact] = owner.within(fact.letters, fact.conditions).normal(fact.term)
    return memo[fact]


class Multiples:
    def __init__(self, outside: Context, monomial: Monomial) -> None:
        self.outside = outside
        sizes = [letter.args[0] for letter in monomial.letters]
        self.letters, self.factors = monomial.renamed(outside.fresh(sizes))

    def alone(self) -> Iterator[Known]:
        """The monomial itself if it has a sign, and multiples of what its own factors imply."""
        one = Known("gt", ONE, lambda: by("number_gt 1 rfl"))
        yield from self._multiple(self.letters, self.factors, one)
        conditions = [f.args[0] for f in self.factors if f.op == "indicator"]
        each = self.outside.within(self.letters)
        here = each.within((), conditions)
        for factor in dict.fromkeys(self.factors):
            if factor.op == "indicator":
                rest = [own for own in self.factors if own != factor]
                for zero in _partitions(each, factor.args[0]):
                    yield from self._multiple(self.letters, rest, zero)
            for known in filter(None, _about(here, factor)):
                for pattern in here.normal(known.term):
                    if factor in pattern.factors:
                        for letters, rest, _ in self._divided(pattern, ()):
                            yield from self._again(factor, known.term, letters, rest)

    def _again(
        self, factor: Term, claim: Term, letters: list[Term], rest: list[Term]
    ) -> Iterator[Known]:
        """Its proof may use only the letters and conditions that the multiple is summed over."""
        here = self.outside.within(letters, [f.args[0] for f in rest if f.op == "indicator"])
        for known in _about(here, factor) if factor.letters <= {*here.letters} else ():
            if known and known.term == claim:
                yield from self._multiple(letters, rest, known)

    def of(self, fact: Fact, owner: Context, sign: int) -> Iterator[Known]:
        """Those in which the monomial may have this sign."""
        constants = self.outside.givens.constants
        names = frozenset().union(*(factor.names for factor in self.factors))
        for pattern, coefficient in _patterns(fact, owner).items():
            held = frozenset().union(*(f.names for f in pattern.factors if f.op != "indicator"))
            needed = held - constants or (held if fact.term.names <= constants else frozenset())
            if needed and needed <= names and (fact.kind == "eq" or coefficient * sign > 0):
                for letters, rest, values in self._divided(pattern, fact.letters):
                    yield from self._instances(fact, letters, rest, values)

    def values_for(self, fact: Fact, owner: Context) -> Iterator[_Values]:
        """Values of all the fact's letters at which it may hold the monomial."""
        for pattern in _patterns(fact, owner):
            for _, _, values in self._divided(pattern, fact.letters):
                held = (letter for value in values.values() for letter in value.letters)
                if len(values) == len(fact.letters) and set(held).isdisjoint(self.letters):
                    yield values

    def _instances(
        self, fact: Fact, letters: list[Term], rest: list[Term], found: _Values
    ) -> Iterator[Known]:
        unset = [letter for letter in fact.letters if letter not in found]
        spare = self.outside.within([*self.letters, *letters]).fresh(
            [letter.args[0] for letter in unset]
        )
        options = [[*witnesses(self.outside.within(letters), *own.args)[:-1], own] for own in spare]
        for chosen in itertools.product(*options):
            values = {**found, **dict(zip(unset, chosen, strict=True))}
            own = [*letters, *(letter for letter in spare if letter in chosen)]
            conditions = [f.args[0] for f in rest if f.op == "indicator"]
            here = self.outside.within(own, conditions)
            more = [c for c in fact.requires(values) if not here.implies(c)]
            factors = [*rest, *(Term("indicator", "", condition) for condition in more)]
            known = self.outside.within(own, [*conditions, *more]).instance(fact, values)
            if known.term.letters.isdisjoint(set(self.letters) - set(own)):
                yield from self._multiple(own, factors, known)

    def _divided(
        self, pattern: Monomial, variables: Sequence[Term]
    ) -> Iterator[tuple[list[Term], list[Term], _Values]]:
        """The letters and factors that are left without the pattern, at values of the variables."""
        constants = self.outside.givens.constants
        wanted = sorted(pattern.factors, key=lambda f: (f.op == "indicator", f.names <= constants))
        for values, rest, missing in self._matched(
            wanted, list(self.factors), [*variables, *pattern.letters], {}
        ):
            gone = {values.get(letter) for letter in pattern.letters}
            if len(gone) < len(pattern.letters) or not gone <= set(self.letters):
                continue
            rest = [f for f in rest if f.op != "indicator" or f.letters.isdisjoint(gone)]
            absent = [substitute(f, values) for f in missing if f.op != "indicator"]
            rest += [f.args[1] if f.op == "/" else ONE / f for f in absent]
            letters = [letter for letter in self.letters if letter not in gone]
            for condition in (f.args[0] for f in missing if f.op == "indicator"):
                # A sum over k of 𝟙[t i = k] left t i in the place of k, so put k back.
                for own, other in (condition.args, condition.args[::-1]):
                    base, (entry, offset) = split(own)[0], split(substitute(other, values))
                    if condition.name == "=" and base in variables and base not in values:
                        [new] = self.outside.within([*self.letters, *letters]).fresh(base.args)
                        value = moved(new, split(own)[1] - offset)
                        rest = [substitute(factor, {entry: value}) for factor in rest]
                        letters, values = [*letters, new], {**values, base: new}
            allowed = {*letters, *self.outside.letters}
            if all(factor.letters <= allowed for factor in rest):
                yield letters, rest, {v: values[v] for v in variables if v in values}

    def _matched(
        self, wanted: list[Term], factors: list[Term], variables: list[Term], values: _Values
    ) -> Iterator[tuple[_Values, list[Term], list[Term]]]:
        """A constant of the pattern may be missing, since it can be divided by."""
        if not wanted:
            yield values, factors, []
            return
        first, found = wanted[0], False
        forms = [first]
        if first.op == "ref" and first.name in self.outside.givens.matrices:
            forms.append(first.rebuilt([*first.args[:-2], *first.args[:-3:-1]]))
        for form, factor in itertools.product(forms, dict.fromkeys(factors)):
            if (more := match(form, factor, variables, values)) is not None:
                rest, found = list(factors), True
                rest.remove(factor)
                yield from self._matched(wanted[1:], rest, variables, more)
        if not found and first.names <= self.outside.givens.constants:
            for more, rest, missing in self._matched(wanted[1:], factors, variables, values):
                yield more, rest, [first, *missing]

    def _multiple(
        self, letters: Sequence[Term], factors: Sequence[Term], known: Known
    ) -> Iterator[Known]:
        conditions = [f.args[0] for f in factors if f.op == "indicator"]
        counts = Counter(f for f in factors if f.op != "indicator")
        if known.kind == "eq":
            yield over(letters, conditions, times(product(list(counts.elements())), known))
            return
        here = self.outside.within(letters, conditions)
        parts = [own for f, k in counts.items() for own in [f**2] * (k // 2) + [f] * (k % 2)]
        if not all(here.prove("ge", part) for part in parts):
            return
        weight = product(parts)
        kind = "gt" if known.kind == "gt" and all(here.prove("gt", own) for own in parts) else "ge"
        sign = here.prove(kind, weight) or ""
        whole = Known(
            kind, weight * known.term, lambda: by(f"mul_{kind}", sign, weakened(known, kind))
        )
        yield over(letters, conditions, whole if parts else known)


def _partitions(here: Context, condition: Term) -> Iterator[Known]:
    yield parted(here, None, condition, opposite(condition))
    a, b = condition.args
    if condition.name == "≤":
        after = moved(b, 1)
        yield parted(here, condition, relation(a, "<", b), relation(a, "=", b))
        yield parted(here, relation(a, "≤", after), condition, relation(a, "=", after))
