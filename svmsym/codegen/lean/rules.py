"""The rules for one monomial: its indices, its conditions, its sums and then its factors."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from svmsym.codegen.lean import functions
from svmsym.codegen.lean.context import Context, Known, added, by, over
from svmsym.codegen.lean.indices import fewest, shape
from svmsym.codegen.lean.polynomials import (
    Monomial,
    as_term,
    multiplied_out,
)
from svmsym.codegen.lean.terms import (
    FIRST,
    ONE,
    ORIGIN,
    ZERO,
    Term,
    argument,
    bind,
    in_range,
    moved,
    product,
    relation,
    split,
    substitute,
    summed,
    walk,
)

_PLAIN = ("ref", "cast", "indicator")


def times(factor: Term, zero: Known) -> Known:
    if factor == ONE:
        return zero
    return Known("eq", factor * zero.term, lambda: by("mul_eq", zero.proof()))


class Opened:
    """A monomial with its sums opened and its conditions assumed."""

    def __init__(self, outside: Context, monomial: Monomial) -> None:
        self.outside, self.monomial = outside, monomial
        self.letters, every = monomial.renamed(outside.fresh([i.args[0] for i in monomial.letters]))
        self.conditions = [f.args[0] for f in every if f.op == "indicator"]
        self.factors = [f for f in every if f.op != "indicator"]
        self.summand = summed((), self.conditions, product(self.factors))
        self.each = outside.within(self.letters)
        self.here = self.each.within((), self.conditions)

    def zeros(self) -> Iterator[Known | None]:
        # Constants come first, since terms that differ only in them may then cancel as they are.
        outside, constants = (
            self.outside,
            [f for f in self.factors if f.letters.isdisjoint(self.letters)],
        )
        yield from self._beside(
            ([f], functions.rewritten(outside, f)) for f in constants if f.op == "/"
        )
        yield from self._beside(functions.merged(outside, constants))
        yield from self._tidy_indices()
        for letter in self.letters:
            yield from self._without(letter)
        yield from self._standard_conditions()
        names = (f for f in self.factors if f.op == "ref" and f.name not in outside.givens.matrices)
        yield from self._beside(([f], functions.rewritten(self.here, f)) for f in names)
        for letter in self.letters:
            yield from self._shifted(letter)
        if tangled := self._tangled():
            yield self._in_standard_order(tangled)
        else:
            yield from self._beside(self._of_factors())

    def _beside(self, found: Iterable[tuple[list[Term], Known | None]]) -> Iterator[Known]:
        """Each zero that holds some of the factors, times the others."""
        for old, zero in found:
            if zero:
                rest = (Counter(self.factors) - Counter(old)).elements()
                yield over(self.letters, self.conditions, times(product(list(rest)), zero))

    def _indices(self, terms: Sequence[Term]) -> list[Term]:
        parts = (part for term in terms for part in walk(term))
        return [p for p in parts if p.op in ("plus", "letter", "index") and not p.loose]

    def _replaced(self, here: Context, term: Term, old: Term, new: Term) -> Known:
        hole = Term("letter", "k₀", ONE)
        function = f"(fun (k₀ : Int) => ({substitute(term, {old: hole})} : 𝕂))"
        return Known(
            "eq",
            term - substitute(term, {old: new}),
            lambda: by("same_index", function, argument(old), argument(new), here.omega(old, new)),
        )

    def _tidy_indices(self) -> Iterator[Known]:
        for index in reversed(self._indices([self.summand])):
            if moved(index, 0) != index:
                same = self._replaced(self.each, self.summand, index, moved(index, 0))
                yield over(self.letters, (), same)

    def _standard_conditions(self) -> Iterator[Known]:
        if not self.conditions:
            return
        each, old = self.each, self.conditions
        new = fewest(each.background(old), old)
        if new is None or Counter(new) != Counter(old):

            def tells(conditions: Sequence[Term]) -> str:
                inner = tells(conditions[1:]) if conditions[1:] else by("tells_one (𝕂 := 𝕂)")
                return by(f"tells_when ({conditions[0]})", inner) if conditions else inner

            def proof() -> str:
                right = by("tells_zero") if new is None else tells(new)
                return by("tells_alike", tells(old), right, each.omega(*old))

            same = summed((), old, ONE) - (ZERO if new is None else summed((), new, ONE))
            yield over(self.letters, (), times(product(self.factors), Known("eq", same, proof)))
        for condition in old:
            a, b = condition.args
            if condition.name == "≠" and shape(a) == shape(split(b)[0]):  # neither comes first
                halves = parted(each, condition, relation(a, "<", b), relation(b, "<", a))
                others = [own for own in old if own != condition]
                yield over(self.letters, others, times(product(self.factors), halves))

    def _around(self, letter: Term) -> tuple[list[Term], Context]:
        others = [own for own in self.letters if own != letter]
        return others, self.outside.within(others)

    def _without(self, letter: Term) -> Iterator[Known]:
        """A sum whose letter is unused, or has just one value."""
        (others, here), size = self._around(letter), letter.args[0]
        if letter not in self.summand.letters:
            count = bind("sum", letter, ONE) - Term("cast", "", size)
            proof = by("sum_ones (𝕂 := 𝕂)", argument(size), here.omega())
            yield over(others, (), times(self.summand, Known("eq", count, lambda: proof)))
        for condition in (own for own in self.conditions if own.name == "="):
            for own, other in (condition.args, condition.args[::-1]):
                if split(own)[0] == letter and letter not in other.letters:
                    value = moved(other, -split(own)[1])
                    kept = [own for own in self.conditions if own != condition]
                    body = summed((), kept, product(self.factors))
                    found = summed((), in_range(value, size), substitute(body, {letter: value}))
                    parts = (f"(fun ({letter} : Int) => {own})" for own in (condition, body))
                    given = (argument(size), argument(value), *parts, "(fun _ => by omega)")
                    zero = summed([letter], [condition], body) - found
                    yield over(others, (), Known("eq", zero, by("sum_at (𝕂 := 𝕂)", *given).__str__))

    def _shifted(self, letter: Term) -> Iterator[Known]:
        """The least offset that a summed letter has in any entry becomes 0."""
        entries = (p for f in self.factors for p in walk(f) if p.op in ("ref", "index"))
        offsets = [split(i)[1] for entry in entries for i in entry.args if split(i)[0] == letter]
        if not offsets or not min(offsets):
            return
        (others, here), size = self._around(letter), letter.args[0]
        body = summed((), in_range(letter, size), self.summand)

        def at(index: Term) -> Term:
            return substitute(body, {letter: index})

        if min(offsets) > 0:
            body = at(Term("plus", -1, letter))
        later = bind("sum", letter, at(Term("plus", 1, letter)))
        term = bind("sum", letter, body) + at(Term("plus", 1, size)) - at(FIRST) - later
        function = f"(fun ({letter} : Int) => ({body} : 𝕂))"
        zero = Known("eq", term, by("sum_shift", argument(size), function, here.omega()).__str__)
        # That holds this monomial with its range written out, and perhaps with untidy indices.
        if min(offsets) > 0:
            zero, difference = times(-ONE, zero), self.summand - at(Term("plus", 1, letter))
        else:
            difference = self.summand - body
        inside = Known("eq", difference, lambda: self.each.identity(difference))
        yield over(others, (), added([over([letter], (), inside), zero]))

    def _tangled(self) -> list[Term]:
        """Summed letters whose names would decide the standard form of a factor."""
        found, matrices = set[Term](), self.outside.givens.matrices
        held = [f for f in self.factors if f.op not in _PLAIN or f.name in matrices]
        held += [c for c in self.conditions if all(split(s)[0].op == "index" for s in c.args)]
        for part in held:
            if len(own := part.letters.intersection(self.letters)) > 1:
                found |= own
        return sorted(found)

    def _in_standard_order(self, tangled: list[Term]) -> Known | None:
        best = []
        for order in itertools.permutations(tangled):
            renamed = (
                Term("letter", i.name, j.args[0], hint=i.hint)
                for i, j in zip(order, tangled, strict=True)
            )
            names = dict(zip(tangled, renamed, strict=True))
            letters = sorted(names.get(letter, letter) for letter in self.letters)
            conditions = [substitute(condition, names) for condition in self.conditions]
            here, old = (
                self.outside.within(letters, conditions),
                substitute(product(self.factors), names),
            )
            new = as_term(here.normal(old))
            result = sorted(multiplied_out(summed(letters, conditions, new)).items())
            best.append((result, letters, conditions, here, old - new))
        _, letters, conditions, here, difference = min(best, key=lambda own: own[0])
        return over(letters, conditions, Known("eq", difference, lambda: here.identity(difference)))

    def _of_factors(self) -> Iterator[tuple[list[Term], Known | None]]:
        here = self.here
        for factor in self.factors if here.conditions and here.order().possible else ():
            for index in self._indices([factor]) if factor.op in _PLAIN else ():
                plain = here.order([index]).plainest(index) if index.args else index
                if index.op != "plus" and plain != index:
                    yield [factor], self._replaced(here, factor, index, plain)
        for factor in self.factors:
            yield [factor], functions.rewritten(here, factor)
        yield from functions.merged(here, self.factors)


def parted(here: Context, whole: Term | None, first: Term, second: Term) -> Known:
    """A condition, or with None one that always holds, is one of two that exclude each other."""
    parts = whole or relation(ORIGIN, "≤", ORIGIN), first, second
    a, b, c = (Term("indicator", "", part) for part in parts)
    given = (f"({part})" for part in parts)
    return Known(
        "eq", a - b - c, by("indicator_split (𝕂 := 𝕂)", *given, here.omega(*parts)).__str__
    )
