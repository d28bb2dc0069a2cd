"""One theorem's proof as it grows: its hypotheses, and the lemmas proved from them so far."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from svmsym.codegen.lean.context import (
    Fact,
    Givens,
    Known,
    UnprovedError,
    added,
    by,
    introduced,
    numbered,
    over,
    stated,
    weakened,
)
from svmsym.codegen.lean.prover import Prover
from svmsym.codegen.lean.terms import ZERO, Term, substitute, unused
from svmsym.codegen.lean.translation import Claim

_KINDS = {"=": "eq", "≤": "ge", "≥": "ge", "<": "gt", ">": "gt", "≠": "ne", "→": "eq", "⇒": "eq"}
_BRIDGES = {"eq": "eq", "ge": "le", "gt": "lt"}


def as_a_sign(claim: Claim) -> tuple[str, Term, str]:
    """Its kind, the term that has that sign, and the name of the lemmas between the two forms."""
    kind, left, right = _KINDS[claim.sign], claim.left, claim.right
    if claim.sign in "→⇒":
        square, name = (left**2, "vanishing") if claim.sign == "→" else (left, "vanishing_square")
        return kind, square - square * (right / right), name
    if claim.sign in "≤<":
        left, right = right, left
    return (kind, left, "") if right == ZERO else (kind, left - right, _BRIDGES[kind])


def quantified(letters: Sequence[Term], terms: Sequence[Term], body: Callable[..., str]) -> str:
    """`body` takes a function that gives the letters of a term the names that they print with."""
    names: dict[Term, Term] = {}
    for letter in letters:
        name = unused(letter.hint, [*terms, *names.values()])
        names[letter] = Term("letter", name, *letter.args)
    start = "".join(f"∀ {own} ∈ 1‥{own.args[0]}, " for own in names.values())
    return start + body(lambda term: substitute(term, names))


def written(claim: Claim) -> str:
    def body(named: Callable[[Term], Term]) -> str:
        left, right = named(claim.left), named(claim.right)
        sides = [f"({side})" if side.op == "sum" else str(side) for side in (left, right)]
        sides[0] = sides[0] if left.names | right.names else f"({left} : 𝕂)"
        core = "{1} = 0 → {0} = 0" if claim.sign in "→⇒" else f"{{}} {claim.sign} {{}}"
        return " → ".join([*(str(named(own)) for own in claim.conditions), core.format(*sides)])

    return quantified(claim.letters, [*claim.conditions, claim.left, claim.right], body)


class Argument:
    def __init__(self, givens: Givens, facts: Sequence[Fact]) -> None:
        self.root = Prover(givens)
        self.root.facts += facts
        self._lemmas: list[tuple[str, str]] = []
        self._proved: dict[tuple[object, ...], Fact] = {}

    def _opened(self, claim: Claim) -> tuple[Claim, Prover]:
        letters = self.root.fresh([letter.args[0] for letter in claim.letters])
        names = dict(zip(claim.letters, letters, strict=True))
        conditions = tuple(substitute(own, names) for own in claim.conditions)
        left, right = substitute(claim.left, names), substitute(claim.right, names)
        opened = Claim(tuple(letters), conditions, left, claim.sign, right)
        return opened, self.root.within(letters, conditions)

    def _learn(self, claim: Claim, kind: str, term: Term, proof: str) -> Fact:
        """The fact's letters get names that no sum in a proof has."""
        names = {i: Term("letter", f"?{i}", *i.args, hint="j") for i in claim.letters}
        conditions = tuple(substitute(own, names) for own in claim.conditions)
        fact = Fact(kind, substitute(term, names), proof, tuple(names.values()), conditions)
        self._proved[claim.letters, claim.conditions, kind, term] = fact
        self.root.facts.append(fact)
        self.root.forget()
        return fact

    def assume(self, claim: Claim, hypothesis: str) -> None:
        claim = self._opened(claim)[0]
        kind, term, bridge = as_a_sign(claim)
        proof = f"({hypothesis} □)"
        self._learn(claim, kind, term, by(f"of_{bridge}", proof) if bridge else proof)

    def have(self, claim: Claim, kind: str, term: Term, proof: str) -> str:
        name = numbered("step", len(self._lemmas) + 1)
        start = "".join(f"∀ {own} ∈ 1‥{own.args[0]}, " for own in claim.letters)
        statement = start + " → ".join([*map(str, claim.conditions), stated(kind, term)])
        opening = [
            *map(introduced, claim.letters),
            *(f"fun (_ : {c}) =>" for c in claim.conditions),
        ]
        self._lemmas.append(
            (name, f"  have {name} : {statement} :=\n    {' '.join([*opening, proof])}")
        )
        return name

    def establish(self, claim: Claim, *, thorough: bool = True) -> Fact:
        claim, here = self._opened(claim)
        kind, term, _ = as_a_sign(claim)
        if known := self._proved.get((claim.letters, claim.conditions, kind, term)):
            return known
        if not (proof := here.prove(kind, term, thorough=thorough)):
            raise UnprovedError(written(claim))
        return self._learn(claim, kind, term, f"({self.have(claim, kind, term, proof)} □)")

    def attempt(self, claim: Claim, *, thorough: bool = True) -> Fact | None:
        with suppress(UnprovedError):
            return self.establish(claim, thorough=thorough)
        return None

    def equate(self, claim: Claim) -> None:
        """If the equality can be proved and defines a name, replace that name from here on."""
        fact, left, right = self.attempt(claim), claim.left, claim.right
        if fact and left.op == "ref" and right != ZERO and left.name not in right.names:
            self.root.equations.append(fact)
            self.root.forget(everything=True)

    def conclude(self, claim: Claim) -> str:
        """A proof of the claim as it is written."""
        opened, here = self._opened(claim)
        fact, bridge = self.establish(claim), as_a_sign(claim)[2]
        proof = here.instance(fact, dict(zip(fact.letters, opened.letters, strict=True))).proof()
        opening = [
            *map(introduced, opened.letters),
            *(f"fun (_ : {c}) =>" for c in opened.conditions),
        ]
        return " ".join([*opening, by(f"to_{bridge}", proof) if bridge else proof])

    def deduce(
        self,
        letters: Sequence[Term],
        conditions: Sequence[Term],
        lemma: str,
        *values: Term,
        squares: Term = ZERO,
    ) -> Fact:
        """A lemma's conclusion for each value of the letters.

        A premise about every number t₀ follows from `squares`, a sum of squares that holds t₀.
        """
        claim, here = self._opened(Claim(tuple(letters), tuple(conditions), ZERO, "≥"))
        names = dict(zip(letters, claim.letters, strict=True))
        squares, *given = (substitute(own, names) for own in (squares, *values))

        def every(term: Term) -> str:
            known = Known("ge", squares, (here.prove("ge", squares) or "").__str__)
            return f"(fun (t₀ : 𝕂) => {here.restated(known, term).proof()})"

        if not (found := here.apply(lemma, *given, thorough=True, every=every)):
            raise UnprovedError(f"the premises of {lemma} for {', '.join(map(str, given))}")
        name = self.have(claim, found.kind, found.term, found.proof())
        return self._learn(claim, found.kind, found.term, f"({name} □)")

    def summed(self, fact: Fact, weight: Term | None = None, letters: Sequence[Term] = ()) -> Known:
        """The fact's sum over its letters, times a weight that is over `letters` in their place."""
        own = self.root.fresh([letter.args[0] for letter in fact.letters])
        names = dict(zip(fact.letters, own, strict=True))
        conditions = [substitute(condition, names) for condition in fact.conditions]
        here = self.root.within(own, conditions)
        known = here.instance(fact, names)
        if weight is None:
            return over(own, conditions, known)
        weight = substitute(weight, dict(zip(letters, own, strict=True)))
        signs = [] if fact.kind == "eq" else [here.prove("ge", weight, thorough=True)]
        if not all(signs):
            raise UnprovedError(stated("ge", weight))
        proof = by(f"mul_{fact.kind}", *filter(None, signs), known.proof())
        return over(own, conditions, Known(fact.kind, weight * known.term, lambda: proof))

    def nonnegative(self, term: Term, parts: Sequence[Known] = ()) -> str:
        """A lemma that the term is at least 0, where it is the parts' sum or more."""
        whole, closed = added(parts) if parts else None, Claim((), (), ZERO, "≥")
        rest = term - whole.term if whole else term
        if not (proof := self.root.prove("ge", rest, thorough=True)):
            raise UnprovedError(stated("ge", self.root.standard(rest)))
        if whole:
            proof = by(f"rest_ge (b := {whole.term})", proof, weakened(whole, "ge"))
        return self.have(closed, "ge", term, proof)

    def text(self, conclusion: str) -> str:
        """The lemmas that the conclusion needs, and then it."""
        lines = [f"  exact {conclusion}"]
        used = set(re.findall(r"step[₀-₉]+", conclusion))
        for name, lemma in reversed(self._lemmas):
            if name in used:
                lines.append(lemma)
                used.update(re.findall(r"step[₀-₉]+", lemma))
        return "\n".join(reversed(lines))
