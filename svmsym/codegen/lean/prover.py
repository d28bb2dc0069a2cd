"""Finding a proof that a term is 0 or has a sign: by its shape, as a combination, or by cases."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from svmsym.codegen.lean.combination import combination
from svmsym.codegen.lean.context import Fact, Known, added, by, introduced, match, stated, weakened
from svmsym.codegen.lean.functions import common, content
from svmsym.codegen.lean.indices import opposite
from svmsym.codegen.lean.multiples import Multiples, entries, witnesses
from svmsym.codegen.lean.polynomials import UNIT, Monomial, Polynomial, as_term
from svmsym.codegen.lean.rewriting import Rewriter
from svmsym.codegen.lean.rules import times
from svmsym.codegen.lean.terms import (
    ONE,
    ZERO,
    Term,
    argument,
    number,
    opened,
    product,
    substitute,
    walk,
)

_STRONGER = {"eq": ("eq",), "ge": ("ge", "gt", "eq"), "gt": ("gt",), "ne": ("ne", "gt")}
_ROUNDS, _MOST_MULTIPLES, _MOST_CASES = 5, 600, 5


class Prover(Rewriter):
    def prove(self, kind: str, term: Term, *, thorough: bool = False) -> str | None:
        key = (kind, term, thorough)
        if key not in self.memo and key not in self.lasting:
            self.memo[key] = None
            if proof := next(filter(None, self._attempts(kind, term, thorough)), None):
                self.lasting[key] = proof
        return self.lasting.get(key)

    def _known(self) -> Iterator[tuple[Fact, Prover]]:
        owners: list[Prover] = [*self.outer, self]
        return ((fact, owner) for owner in owners for fact in owner.facts)

    def _attempts(self, kind: str, term: Term, thorough: bool) -> Iterator[str | None]:
        for fact, _ in self._known():
            if fact.kind in _STRONGER[kind] and fact.term.op == term.op:
                values = match(fact.term, term, fact.letters, {})
                if values is not None and len(values) == len(fact.letters):
                    known = self.instance(fact, values)
                    if known.term == term and all(map(self.implies, fact.requires(values))):
                        yield weakened(known, kind)
        if kind != "eq":
            yield from self._by_shape(kind, term)
        elif term.op == "-" and (quotient := _last(_last(term))).op == "/":
            square, below = term.args[0], quotient.args[1]
            if term == square - square * (below / below):
                yield _all("not_vanishing", self.prove("ne", below))
        is_factor = term.op not in ("+", "-", "*", "/", "neg", "sum") or (
            term.args[:1] == (ONE,) and term.op == "/"
        )
        if is_factor and not thorough and kind != "eq":
            if kind == "ne":
                yield _all("ne_of_gt", self.prove("gt", term))
            elif kind == "gt" and term.op == "call":
                yield _all(
                    "gt_of_ne", self.prove("ge", term), next(self._assumed_nonzero(term), None)
                )
            return
        if kind == "ne":
            yield from self._nonzero(term, thorough)
            return
        yield self._combined(kind, term, thorough)
        if kind == "gt" and (apart := next(self._assumed_nonzero(term), None)):
            yield _all("gt_of_ne", self.prove("ge", term, thorough=thorough), apart)
        if sum(bool(owner.outer) for _, owner in self._known()) < _MOST_CASES:
            yield from self._by_cases(kind, term, thorough)
        if kind == "eq" and thorough and self._combined("ge", term, True):
            yield _all("eq_of_ge", *(self._combined("ge", own, True) for own in (term, -term)))

    def _by_shape(self, kind: str, term: Term) -> Iterator[str | None]:
        op, args, prove = term.op, term.args, self.prove
        if op in ("*", "/"):
            name = f"{'mul' if op == '*' else 'div'}_{kind}"
            if args[0].op == "indicator" and op == "*":
                condition = args[0].args[0]
                if kind == "ge":
                    inner = self.within((), [condition]).prove("ge", args[1])
                    yield _all(f"when_ge fun (_ : {condition}) =>", inner)
                elif kind == "gt" and self.implies(condition):
                    yield _all("when_gt", self.shown(condition), prove("gt", args[1]))
            elif first := prove(kind, args[0]):
                yield _all(name, first, prove(kind, args[1]))
        elif op == "^" and kind == "ge" and term.name == "2":
            yield by("square_ge")
        elif op == "^":
            if kind == "ge" and int(term.name) % 2 == 0:
                lower = (args[0] ** (int(term.name) // 2)) ** 2
            else:
                lower = product(args * int(term.name))
            if proof := prove(kind, lower):
                yield self.restated(Known(kind, lower, proof.__str__), term).proof()
        elif kind == "ne":
            yield _all("sign_ne", self.sign_of(term))
        elif op == "number":
            yield by("number_ge", term.name) if kind == "ge" else None
            yield by("number_gt", term.name, "rfl") if term != ZERO else None
        elif op == "indicator" and kind == "ge":
            yield by("indicator_ge")
        elif op == "+" and (first := prove("ge", args[0])) and (second := prove("ge", args[1])):
            yield _all(f"add_{kind}", prove(kind, args[0]), second)
            yield _all("gt_add", first, prove(kind, args[1]))
        elif op == "sum":
            yield from self._of_a_sum(kind, term)
        elif op == "call":
            yield from self._of_a_call(kind, term)

    def _of_a_sum(self, kind: str, term: Term) -> Iterator[str | None]:
        [letter] = self.fresh(term.args[:1])
        body = opened(term, letter)
        if kind == "ge" and body.op == "*" and body.args[1].op == "sum":
            # Σₖ vₖ Σₗ Sₖₗ vₗ, as an inner product is written for psd data.
            [other] = self.within([letter]).fresh(term.args[:1])
            row, vector = opened(body.args[1], other), body.args[0]
            if row.op == "*" and row.args[1] == substitute(vector, {letter: other}):
                entry = row.args[0]
                if entry.name in self.givens.matrices and entry.args[-2:] == (letter, other):
                    head = self.at(self.givens.matrices[entry.name][1], entry.args[:-2])
                    yield f"({head} fun ({letter} : Int) => {vector})"
        if not (each := self.within([letter]).prove("ge", body)):
            return
        each = f"({introduced(letter)} {each})"
        yield by("sum_ge", each) if kind == "ge" else None
        for index in witnesses(self, term.args[0]):
            inside = self.inside(index, term.args[0])
            yield _all(
                "sum_gt", argument(index), each, inside, self.prove("gt", opened(term, index))
            )

    def _of_a_call(self, kind: str, term: Term) -> Iterator[str | None]:
        if term.calls("greatest", "least"):
            yield self._by_entries(kind, term, term, False)
        elif term.calls("max", "min"):
            first, second = (self.prove(kind, part) for part in term.args)
            if term.name == "min":
                yield _all(f"min_{kind}", first, second)
            else:
                yield _all(
                    f"max_{kind}", f"(.inl {first})" if first else second and f"(.inr {second})"
                )
        elif name := {"exp": "exp_gt", "sqrt": f"sqrt_{kind}"}.get(term.name) or (
            term.name == "abs" and kind == "ge" and "abs_ge"
        ):
            known = self.apply(name, *term.args)
            yield known and weakened(known, kind)

    def _assumed_nonzero(self, term: Term) -> Iterator[str]:
        """As a constant multiple of something that is known not to be 0."""
        goal = self.normal(term)
        for fact, owner in self._known() if goal else ():
            if (
                fact.kind == "ne"
                and fact.term.height <= term.height
                and fact.term.names & term.names
            ):
                for values in Multiples(self, min(goal)).values_for(fact, owner):
                    known = self.instance(fact, values)
                    if all(map(self.implies, fact.requires(values))):
                        yield from self._as_a_factor(known, term)

    def _as_a_factor(self, known: Known, term: Term) -> Iterator[str]:
        powers, own = content(self, term)[0], content(self, known.term)[0]
        for sign in (ONE, -ONE):
            weight = sign * common(powers) * common(own, -1)
            if not self.normal(weight * known.term - term) and (proof := self.prove("ne", weight)):
                whole = Known("ne", weight * known.term, by("mul_ne", proof, known.proof()).__str__)
                yield self.restated(whole, term).proof()

    def _nonzero(self, term: Term, thorough: bool) -> Iterator[str | None]:
        if term.op == "neg":
            yield _all("neg_ne", self.prove("ne", term.args[0], thorough=thorough))
        yield _all("ne_of_gt", self.prove("gt", term, thorough=thorough))
        yield from self._assumed_nonzero(term)
        yield _all("ne_of_lt", self.prove("gt", -term, thorough=thorough))

    def _combined(self, kind: str, term: Term, thorough: bool) -> str | None:
        """Each round adds the multiples of facts that could cancel what the last one brought."""
        goal = self.normal(term)
        if not goal:
            zero = Known("eq", term, lambda: self.identity(term))
            return None if kind == "gt" else weakened(zero, kind)
        facts = [
            (fact, owner)
            for fact, owner in self._known()
            if fact.kind != "ne" and (kind != "eq" or fact.kind == "eq")
            if thorough or fact.term.height <= term.height
        ]
        wanted = dict.fromkeys(
            (m, 1 if c > 0 else -1) for m, c in [*goal.items(), (UNIT, Fraction(1))]
        )
        done: set[tuple[Monomial, int]] = set()
        found: dict[Any, tuple[Known, Polynomial]] = {}
        for _ in range(_ROUNDS if thorough else 1):
            new, count = [own for own in wanted if own not in done], len(found)
            done.update(new)
            for monomial, sign in new:
                for known in self._multiples(monomial, sign, facts):
                    if len(found) < _MOST_MULTIPLES and (kind != "eq" or known.kind == "eq"):
                        column = self.normal(known.term)
                        held = column.get(monomial, 0) * sign
                        if held > 0 or (held and known.kind == "eq"):
                            found.setdefault((known.kind, *sorted(column.items())), (known, column))
                            way = -1 if held > 0 else 1
                            others = ((m, c) for m, c in column.items() if m != monomial)
                            wanted |= {(m, way if c > 0 else -way): None for m, c in others}
            if len(found) == count:
                break
            if whole := self._solved(kind, goal, list(found.values())):
                return self.restated(whole, term).proof()
        return None

    def _multiples(
        self, monomial: Monomial, sign: int, facts: list[tuple[Fact, Prover]]
    ) -> Iterator[Known]:
        multiples = Multiples(self, monomial)
        yield from multiples.alone()
        for fact, owner in facts:
            yield from multiples.of(fact, owner, sign)

    def _solved(
        self, kind: str, goal: Polynomial, found: list[tuple[Known, Polynomial]]
    ) -> Known | None:
        columns: list[dict[Any, Fraction]] = [{**column} for _, column in found]
        free = [k for k, (known, _) in enumerate(found) if known.kind == "eq"]
        if kind != "gt":
            weights = combination(goal, columns, free)
        else:  # some multiple of the goal, in which the strict facts weigh 1
            for column, (known, _) in zip(columns, found, strict=True):
                column.update({"strict": Fraction(1)} if known.kind == "gt" else {})
            columns.append({m: -c for m, c in goal.items()})
            weights = combination({"strict": Fraction(1)}, columns, free) or {}
            scale = weights.pop(len(found), 0)
            weights = {k: weight / scale for k, weight in weights.items() if scale}
        if not weights:
            return None
        whole = added([self._weighted(w, found[k][0]) for k, w in weights.items()])
        return Known(kind, whole.term, lambda: weakened(whole, kind))

    def _weighted(self, weight: Fraction, known: Known) -> Known:
        if known.kind == "eq" or weight == 1:
            return times(number(weight), known)
        sign = self.prove(known.kind, number(weight)) or ""
        proof = by(f"mul_{known.kind}", sign, known.proof())
        return Known(known.kind, number(weight) * known.term, lambda: proof)

    def _by_cases(self, kind: str, term: Term, thorough: bool) -> Iterator[str | None]:
        """On the innermost thing outside all sums that has two values or two formulas."""
        standard = as_term(self.normal(term))
        parts = sorted({p for p in walk(standard) if not p.loose}, key=lambda p: (p.height, p))
        cases: list[tuple[Prover, str]] = []
        for part in parts:
            decided = {fact.term for fact, _ in self._known()}
            if (sign := self.sign_of(part)) and decided.isdisjoint([part - ONE, part - -ONE]):
                start, cases = (
                    f"sign_cases {sign}",
                    [self.assuming("eq", part - v) for v in (ONE, -ONE)],
                )
            elif thorough and part.op == "indicator" and not self.implies(part.args[0]):
                sides = part.args[0], opposite(part.args[0])
                start = f"either ({sides[0]}) ({sides[1]}) {self.omega(*sides)}"
                cases = [(self.within((), [own]), f"fun (_ : {own}) =>") for own in sides]
            elif thorough and part.calls("max", "min", "abs"):
                gap = part.args[0] - part.args[1] if part.args[1:] else part.args[0]
                start = f"order_cases (𝕂 := 𝕂) {argument(gap)}"
                cases = [self.assuming("ge", own) for own in (gap, -gap)]
            elif thorough and part.calls("greatest", "least"):
                proof = self._by_entries(kind, standard, part, True)
                yield proof and self.restated(Known(kind, standard, proof.__str__), term).proof()
            if cases:
                proofs = []
                for case, opening in cases:
                    if not (proof := case.prove(kind, term, thorough=thorough)):
                        return
                    proofs.append(f"({opening} {proof})")
                yield by(start, *proofs)

    def _by_entries(self, kind: str, term: Term, extreme: Term, thorough: bool) -> str | None:
        """What holds of each entry of a list holds of its greatest."""

        def every(here: Prover, listed: Term) -> str | None:
            if listed.op == "each":
                [letter] = here.fresh(listed.args[:1])
                inner = every(here.within([letter]), opened(listed, letter))
                return _all(f"all_each {introduced(letter)}", inner)
            if listed.op == "provided":
                inner = every(here.within((), listed.args[:1]), listed.args[1])
                return _all(f"all_provided fun (_ : {listed.args[0]}) =>", inner)
            own = substitute(term, {extreme: listed.args[0]})
            return _all("all_entry", here.prove(kind, own, thorough=thorough))

        if some := next(entries(self, extreme.args[0]), None):
            filled: str | None = f"(.inl ⟨{some[0]}, {some[1]}⟩)"
        else:
            empty = self.prove(kind, substitute(term, {extreme: ZERO}), thorough=thorough)
            filled = empty and f"(.inr {empty})"
        claim = stated(kind, substitute(term, {extreme: Term("ref", "a₀")}))
        start = f"{extreme.name}_is (l := {extreme.args[0]}) (fun (a₀ : 𝕂) => {claim})"
        return _all(start, every(self, extreme.args[0]), filled)


def _last(term: Term) -> Term:
    return term.args[-1] if term.args else term


def _all(name: str, *proofs: str | None) -> str | None:
    return by(name, *filter(None, proofs)) if all(proofs) else None
