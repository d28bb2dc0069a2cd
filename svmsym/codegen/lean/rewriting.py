"""Normal forms, each with the zeros that lead to it.

A rule takes one monomial and gives something that is 0 and, multiplied out, holds that monomial.
Subtracting such zeros reaches the normal form, and Lean is left to compare multiplied-out terms.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from svmsym.codegen.lean.context import Context, Known, UnprovedError, added, by, introduced
from svmsym.codegen.lean.polynomials import (
    Monomial,
    Polynomial,
    as_term,
    combined,
    identity,
    multiplied_out,
)
from svmsym.codegen.lean.rules import Opened, times
from svmsym.codegen.lean.terms import (
    ONE,
    ZERO,
    Term,
    bind,
    number,
    opened,
    total,
)

_CONGRUENCES = {
    "+": "same_add",
    "-": "same_sub",
    "*": "same_mul",
    "/": "same_div",
    "neg": "same_neg",
    "^": "same_pow",
}
_LONG = 3000  # characters of proof, past which a second way is tried


def _summands(term: Term, sign: int) -> Iterator[tuple[int, Term]]:
    if term.op not in ("+", "-", "neg"):
        yield sign, term
        return
    for part in term.args[:-1]:
        yield from _summands(part, sign)
    yield from _summands(term.args[-1], sign if term.op == "+" else -sign)


def _lifted(lemma: str, inner: Known, term: Term) -> Known:
    return Known("eq", term, lambda: by(lemma, inner.proof()))


class Rewriter(Context):
    def normal(self, term: Term) -> Polynomial:
        if term not in (memo := self.memory(term)):
            memo[term] = self._reduced(multiplied_out(term))
        return memo[term]

    def standard(self, term: Term) -> Term:
        return as_term(self.normal(term))

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        parts = ((c, self._step(m)[2]) for m, c in polynomial.items())
        return combined((c * own, m) for c, part in parts for m, own in part.items())

    def _step(self, monomial: Monomial) -> tuple[Known | None, Polynomial, Polynomial]:
        """The first rule's zero, what it leaves of the monomial, and the normal form of that."""
        if monomial not in (memo := self.memory(*monomial.factors)):
            memo[monomial] = None, {}, {monomial: Fraction(1)}  # so that a circle ends
            for zero in filter(None, Opened(self, monomial).zeros()):
                left = {m: -c for m, c in multiplied_out(zero.term).items()}
                if left.pop(monomial, 0) == -1:
                    reduced = self._reduced(left)
                    if monomial not in reduced:
                        memo[monomial] = zero, left, reduced
                    break
        return memo[monomial]

    def identity(self, term: Term) -> str:
        if term.op == "-" and term.args[0] == term.args[1]:
            return by("of_eq", "rfl")
        if ("identity", term) not in self.lasting:
            proofs = [self._by_monomials(term)]
            if len(proofs[0]) > _LONG and (zeros := self._inside_out(term)):
                with suppress(UnprovedError):
                    proofs.append(self._by_monomials(term, zeros))
            self.lasting["identity", term] = min(proofs, key=len)
        return self.lasting["identity", term]

    def _inside_out(self, term: Term) -> list[Known]:
        """Zeros that bring the summands' factors to normal form before they are multiplied out."""
        counts: Counter[Term] = Counter()
        for sign, summand in _summands(term, 1):
            counts[summand] += sign
        found = ((count, self._simplified(summand)) for summand, count in counts.items() if count)
        return [times(number(count), zero) for count, zero in found if zero]

    def _simplified(self, term: Term, *, whole: bool = False) -> Known | None:
        """term − another = 0, where the other has standard functions, divisors and bases."""
        op, args = term.op, term.args
        if whole or op == "call" or (op == "/" and args[0] == ONE and args[1].op != "number"):
            if multiplied_out(term) == self.normal(term):
                return None
            difference = term - self.standard(term)
            prove = self.identity if whole and op not in ("call", "/") else self._by_monomials
            return Known("eq", difference, lambda: prove(difference))
        if op == "sum":
            [letter] = self.fresh(args[:1])
            inner = self.within([letter])._simplified(opened(term, letter))
            start = f"same_sum {introduced(letter)}"
            return inner and _lifted(start, inner, term - bind("sum", letter, inner.term.args[1]))
        if op == "*" and args[0].op == "indicator":
            condition = args[0].args[0]
            inner = self.within((), [condition])._simplified(args[1])
            start = f"same_when fun (_ : {condition}) =>"
            return inner and _lifted(start, inner, term - args[0] * inner.term.args[1])
        if op not in _CONGRUENCES:
            return None
        name = _CONGRUENCES[op]
        if op == "/" and args[1].op != "number":
            name, args = "same_inverse", (args[0], ONE / args[1])
        whole = op == "^" or (op == "*" and all(len(multiplied_out(a)) > 1 for a in args))
        parts = [self._simplified(part, whole=whole) for part in args]
        new = [zero.term.args[1] if zero else old for old, zero in zip(args, parts, strict=True)]
        if not any(parts):
            return None
        return Known(
            "eq",
            term - (new[0] * new[1] if name == "same_inverse" else term.rebuilt(new)),
            lambda: by(name, *(zero.proof() if zero else "Proof.same" for zero in parts)),
        )

    def _by_monomials(self, term: Term, first: Sequence[Known] = ()) -> str:
        rest, order, seen = multiplied_out(term - total([own.term for own in first])), [], set()

        def visit(monomial: Monomial) -> None:
            if monomial not in seen:
                seen.add(monomial)
                for later in self._step(monomial)[1]:
                    visit(later)
                order.append(monomial)

        for monomial in rest:
            visit(monomial)
        zeros = list(first)
        for monomial in reversed(order):
            zero, left, _ = self._step(monomial)
            if zero and (coefficient := rest.pop(monomial, 0)):
                zeros.append(times(number(coefficient), zero))
                for later, own in left.items():
                    rest[later] = rest.get(later, 0) + coefficient * own
        if any(rest.values()):
            raise UnprovedError(f"{term} = 0")
        whole = added(zeros) if zeros else Known("eq", ZERO, lambda: "rfl")
        return identity(term, whole.term, whole.proof())
