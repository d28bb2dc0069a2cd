"""Multiplying out, exactly as `expand` does in identity.lean, and the text that has Lean do so."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from svmsym.codegen.lean.terms import (
    ONE,
    Term,
    number,
    opened,
    product,
    substitute,
    summed,
    total,
    walk,
)


class Monomial(NamedTuple):
    """A sum over the letters of a product. A divisor b is the factor 1 / b."""

    letters: tuple[Term, ...]
    factors: tuple[Term, ...]

    def renamed(self, letters: Sequence[Term]) -> Monomial:
        names = dict(zip(self.letters, letters, strict=True))
        return Monomial(tuple(letters), tuple(substitute(f, names) for f in self.factors))

    def term(self) -> Term:
        conditions = [f.args[0] for f in self.factors if f.op == "indicator"]
        others = [f for f in self.factors if f.op != "indicator"]
        return summed(self.letters, conditions, product(others))


Polynomial: TypeAlias = dict[Monomial, Fraction]
Terms: TypeAlias = list[tuple[Fraction, Monomial]]
UNIT = Monomial((), ())


@lru_cache(maxsize=1 << 14)
def _apart(monomial: Monomial, start: int) -> Monomial:
    letters = enumerate(monomial.letters, start)
    return monomial.renamed([Term("letter", f"#{k}", *i.args) for k, i in letters])


def _distributed(left: Terms, right: Terms, depth: int) -> Terms:
    found = []
    for (a, first), (b, second) in itertools.product(left, right):
        second = _apart(second, depth + len(first.letters)) if first.letters else second
        both = Monomial(first.letters + second.letters, first.factors + second.factors)
        found.append((a * b, both))
    return found


@lru_cache(maxsize=1 << 12)
def _expanded(term: Term, depth: int) -> Terms:
    op, args = term.op, term.args
    match op:
        case "number":
            return [(Fraction(term.name), UNIT)]
        case "sum":
            letter = Term("letter", f"#{depth}", args[0])
            inner = _expanded(opened(term, letter), depth + 1)
            return [(c, Monomial((letter, *m.letters), m.factors)) for c, m in inner]
        case "+":
            return _expanded(args[0], depth) + _expanded(args[1], depth)
        case "-":
            return _expanded(args[0], depth) + _expanded(-args[1], depth)
        case "neg":
            return [(-c, m) for c, m in _expanded(args[0], depth)]
        case "*":
            return _distributed(_expanded(args[0], depth), _expanded(args[1], depth), depth)
        case "^":
            found, base = [(Fraction(1), UNIT)], _expanded(args[0], depth)
            for _ in range(int(term.name)):
                found = _distributed(found, base, depth)
            return found
        case "/" if args[1].op == "number":
            by = int(args[1].name)
            return [(c / by if by else 0 * c, m) for c, m in _expanded(args[0], depth)]
        case "/":
            inverse = Monomial((), (ONE / args[1],))
            return _distributed([(Fraction(1), inverse)], _expanded(args[0], depth), depth)
    return [(Fraction(1), Monomial((), (term,)))]


@lru_cache(maxsize=1 << 14)
def _shape(factor: Term, summed_over: frozenset[Term]) -> tuple[Term, tuple[Term, ...]]:
    """The factor with those letters numbered as they occur, and the letters in that order."""
    letters = tuple(dict.fromkeys(part for part in walk(factor) if part in summed_over))
    slots = {letter: Term("letter", f"(ι₀ {k})", ONE) for k, letter in enumerate(letters)}
    return substitute(factor, slots), letters


@lru_cache(maxsize=1 << 14)
def _canonical(monomial: Monomial) -> tuple[Monomial, tuple[Term, ...]]:
    """The same for any order of the sums and the factors; and its letters in that order."""
    own = frozenset(monomial.letters)
    shapes = [_shape(factor, own & factor.letters) for factor in monomial.factors]

    def role(letter: Term) -> tuple[str, list[tuple[str, int]]]:
        places = [(shape.key, held.index(letter)) for shape, held in shapes if letter in held]
        return letter.args[0].key, sorted(places)

    def reading(order: tuple[Term, ...]) -> list[tuple[str, list[int]]]:
        return sorted((shape.key, [order.index(i) for i in held]) for shape, held in shapes)

    alike = itertools.groupby(sorted(monomial.letters, key=role), key=role)
    orders = itertools.product(*(itertools.permutations(group) for _, group in alike))
    order = min((sum(parts, ()) for parts in orders), key=reading)
    letters, factors = _apart(Monomial(order, monomial.factors), 0)
    return Monomial(letters, tuple(sorted(factors))), order


def combined(terms: Iterable[tuple[Fraction, Monomial]]) -> Polynomial:
    found: Polynomial = {}
    for coefficient, monomial in terms:
        found[monomial] = found.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in found.items() if coefficient}


def multiplied_out(term: Term) -> Polynomial:
    return combined((c, _canonical(m)[0]) for c, m in _expanded(term, 0) if c)


def scaled(coefficient: Fraction, term: Term) -> Term:
    return term if coefficient == 1 else number(coefficient) * term


def as_term(polynomial: Mapping[Monomial, Fraction]) -> Term:
    ordered = sorted(polynomial.items())
    return total([number(c) if m == UNIT else scaled(c, m.term()) for m, c in ordered])


def _swaps(letters: Sequence[Term], order: Sequence[Term]) -> Iterator[int]:
    now = list(letters)
    for place, letter in enumerate(order):
        yield from range(now.index(letter) - 1, place - 1, -1)
        now.insert(place, now.pop(now.index(letter)))


def identity(goal: Term, zero: Term, proof: str) -> str:
    """A proof that `goal` is 0, from one that `zero` is. They multiply out alike."""
    sizes: dict[Term, int] = {}
    atoms: dict[Term, int] = {}

    def atom(term: Term, letters: list[Term]) -> str:
        shape, held = _shape(term, term.letters.intersection(letters))
        return f"{atoms.setdefault(shape, len(atoms))} {[letters.index(i) for i in held]}"

    def formula(term: Term, letters: list[Term]) -> str:
        op, args = term.op, term.args
        if op == "number":
            return f"(.N {term.name})"
        if op == "sum":
            letter = Term("letter", f"#{len(letters)}", args[0])
            body = formula(opened(term, letter), [letter, *letters])
            return f"(.S {sizes.setdefault(args[0], len(sizes))} {body})"
        if op == "^":
            return f"(.P {formula(args[0], letters)} {term.name})"
        if op == "/" and args[1].op == "number":
            return f"(.Q {formula(args[0], letters)} {args[1].name})"
        if op == "/":
            return f"(.D {formula(args[0], letters)} {atom(args[1], letters)})"
        if tag := {"+": "A", "-": "B", "*": "M", "neg": "G"}.get(op):
            return f"(.{tag} {' '.join(formula(part, letters) for part in args)})"
        return f"(.V {atom(term, letters)})"

    places: dict[Monomial, int] = {}
    hints = []
    for _, monomial in reversed(_expanded(goal - zero, 0)):
        standard, order = _canonical(monomial)
        hints.append([places.setdefault(standard, len(places)), *_swaps(monomial.letters, order)])
    # § marks a raw numeral, for which Lean seeks and unfolds no instance.
    coded = re.sub(r"\d+", r"§\g<0>", f"{formula(goal, [])} {formula(zero, [])}\n    {hints[::-1]}")
    meaning = f"⟨{list(sizes)}, {_listed([f'fun ι₀ => {own}' for own in atoms])}⟩"
    return f"(Proof.identity {meaning}\n    {coded} (by decide +kernel) {proof})"


def _listed(items: Collection[str]) -> str:
    """Lean splits a long list in brackets with `let`, and then cannot unfold it in good time."""
    return " :: ".join([*(f"({item})" for item in items), "[]"])
