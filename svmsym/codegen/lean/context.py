"""What is known at one place in a proof. A proof is the text of a Lean term."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from svmsym.codegen.lean.indices import Differences, differences
from svmsym.codegen.lean.lemmas import lemma
from svmsym.codegen.lean.terms import (
    FIRST,
    ORIGIN,
    Term,
    argument,
    in_range,
    moved,
    relation,
    split,
    substitute,
    summed,
    walk,
)

_STATED = {"eq": "{} = (0 : 𝕂)", "ge": "(0 : 𝕂) ≤ {}", "gt": "(0 : 𝕂) < {}", "ne": "{} ≠ (0 : 𝕂)"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class UnprovedError(Exception):
    """No proof was found of the statement that it holds."""


def stated(kind: str, term: Term) -> str:
    return _STATED[kind].format(argument(term) if term.op == "sum" else term)


def numbered(name: str, count: int) -> str:
    """No user's name has a subscript."""
    return name + str(count).translate(_SUBSCRIPTS)


def by(name: str, *proofs: str) -> str:
    return f"(Proof.{' '.join([name, *proofs])})"


class Known(NamedTuple):
    """The term is 0, at least 0, above 0 or not 0, as `kind` is eq, ge, gt or ne."""

    kind: str
    term: Term
    proof: Callable[[], str]


@dataclass(frozen=True, eq=False)
class Fact:
    """The same for all values of the letters where the conditions hold.

    `proof` has a gap for its arguments. Facts about data are not `ranged`: they hold at any index.
    """

    kind: str
    term: Term
    proof: str
    letters: tuple[Term, ...] = ()
    conditions: tuple[Term, ...] = ()
    ranged: bool = True

    def requires(self, values: Mapping[Term, Term]) -> list[Term]:
        ranges = (own for i in self.letters if self.ranged for own in in_range(values[i], *i.args))
        return [*ranges, *(substitute(condition, values) for condition in self.conditions)]


@dataclass
class Givens:
    """The names that are no unknowns, with the hypotheses on those of special kinds."""

    constants: set[str] = field(default_factory=set)
    conditions: list[Term] = field(default_factory=list)  # on the sizes
    positions: dict[str, tuple[str, Term | None]] = field(default_factory=dict)  # None: ±1
    signs: dict[str, str] = field(default_factory=dict)
    matrices: dict[str, tuple[str, str]] = field(default_factory=dict)  # symmetric, semidefinite


class Context:
    def __init__(
        self, givens: Givens, letters: tuple[Term, ...] = (), conditions: tuple[Term, ...] = ()
    ) -> None:
        self.givens, self.letters, self.conditions = givens, letters, conditions
        self.outer: tuple[Self, ...] = ()
        self.facts: list[Fact] = []
        self.equations: list[Fact] = []  # name − value, by which each such name is replaced
        self.memo: dict[Any, Any] = {}
        self.lasting: dict[Any, Any] = {}  # what only a new equation changes
        self._inners: dict[tuple[Term, ...], Self] = {}

    def within(self, letters: Sequence[Term] = (), conditions: Sequence[Term] = ()) -> Self:
        key = (*letters, *conditions)
        if key and key not in self._inners:
            self._inners[key] = self._inner(letters, conditions)
        return self._inners.get(key, self)

    def memory(self, *terms: Term) -> dict[Any, Any]:
        """No fact bears on the normal form of terms without functions or divisors."""
        return self.memo if any(term.height for term in terms) else self.lasting

    def forget(self, *, everything: bool = False) -> None:
        """A new fact may change normal forms, and prove what could not be proved."""
        self.memo = {}
        for inner in self._inners.values():
            inner.forget(everything=everything)
        if everything:
            self.lasting = {}

    def assuming(self, kind: str, term: Term) -> tuple[Self, str]:
        """The context of one case, and the start of the proof of that case."""
        inner, name = self._inner((), ()), numbered("case", len(self.outer))
        inner.facts.append(Fact(kind, term, name))
        return inner, f"fun ({name} : {stated(kind, term)}) =>"

    def _inner(self, letters: Sequence[Term], conditions: Sequence[Term]) -> Self:
        inner = type(self)(self.givens, (*self.letters, *letters), (*self.conditions, *conditions))
        inner.outer = (*self.outer, self)
        return inner

    def fresh(self, sizes: Sequence[Term]) -> list[Term]:
        start = max((int(i.hint[1:]) for i in self.letters if i.hint[1:].isdigit()), default=9) + 1
        return [
            Term("letter", numbered("i", k), size, hint=f"j{k}")
            for k, size in enumerate(sizes, start)
        ]

    def background(self, terms: Sequence[Term] = ()) -> tuple[Term, ...]:
        """The conditions that hold here, with the ranges of any index data in the terms."""
        found = list(self.givens.conditions)
        found += [own for letter in self.letters for own in in_range(letter, *letter.args)]
        for entry in self._positions(terms):
            if size := self.givens.positions[entry.name][1]:
                found += in_range(entry, size)
            else:
                ends = (moved(ORIGIN, -1), "≤", entry), (entry, "≤", FIRST), (entry, "≠", ORIGIN)
                found += [relation(*own) for own in ends]
        return (*found, *self.conditions)

    def _positions(self, terms: Sequence[Term]) -> list[Term]:
        parts = (part for term in (*self.conditions, *terms) for part in walk(term))
        named = self.givens.positions
        return sorted({p for p in parts if p.op == "index" and p.name in named and not p.loose})

    def order(self, terms: Sequence[Term] = ()) -> Differences:
        return differences(self.background(terms))

    def implies(self, condition: Term) -> bool:
        if ("implies", condition) not in self.lasting:
            self.lasting["implies", condition] = self.order([condition]).implies(condition)
        return self.lasting["implies", condition]

    def omega(self, *terms: Term) -> str:
        """A proof of what the comparisons imply about the indices in these terms."""
        ranges = (self.at(self.givens.positions[e.name][0], e.args) for e in self._positions(terms))
        return f"(by {''.join(f'have := {own}; ' for own in ranges)}omega)"

    def shown(self, *conditions: Term) -> str:
        return f"(show {' ∧ '.join(map(str, conditions))} from {self.omega(*conditions)})"

    def inside(self, index: Term, size: Term) -> str:
        if index.op == "letter" and index.args[0] == size:
            return f"h{index.name}"
        return self.shown(*in_range(index, size))

    @staticmethod
    def at(hypothesis: str, indices: Sequence[Term]) -> str:
        return f"({' '.join([hypothesis, *map(argument, indices)])})"

    def instance(self, fact: Fact, values: Mapping[Term, Term]) -> Known:
        """What the fact requires there must hold here."""

        def proof() -> str:
            given = []
            for letter in fact.letters:
                given.append(argument(values[letter]))
                given += [self.inside(values[letter], *letter.args)] if fact.ranged else []
            given += [self.shown(substitute(own, values)) for own in fact.conditions]
            return fact.proof.replace("□", " ".join(given))

        return Known(fact.kind, substitute(fact.term, values), proof)

    def sign_of(self, factor: Term) -> str | None:
        """A proof that it is 1 or −1, if it is an entry of such data."""
        entry = factor.args[0] if factor.op == "cast" else factor
        if entry.op not in ("ref", "index") or entry.name not in self.givens.signs:
            return None
        proof = self.at(self.givens.signs[entry.name], entry.args)
        return by("cast_sign", "(𝕂 := 𝕂)", proof) if factor.op == "cast" else proof

    def apply(
        self, name: str, *values: Term, thorough: bool = False, every: Callable[[Term], str] = str
    ) -> Known | None:
        """A lemma's conclusion at these values, if its premises can be proved."""
        own = lemma(name)
        names, proofs = dict(zip(own.variables, values, strict=True)), []
        for kind, premise in own.premises:
            if kind == "every":
                proofs.append(
                    every(substitute(premise, {**names, Term("ref", "t"): Term("ref", "t₀")}))
                )
            elif found := self.prove(kind, substitute(premise, names), thorough=thorough):
                proofs.append(found)
            else:
                return None
        return Known(
            own.kind,
            substitute(own.term, names),
            lambda: f"({' '.join([own.head, '(𝕂 := 𝕂)', *map(argument, values), *proofs])})",
        )

    def prove(self, kind: str, term: Term, *, thorough: bool = False) -> str | None:
        """Unless `thorough`, it uses no fact whose functions nest more deeply than the term's."""
        raise NotImplementedError

    def normal(self, term: Term) -> Any:
        """A polynomial, which is the same for terms that the rewriting rules make equal."""
        raise NotImplementedError

    def identity(self, term: Term) -> str:
        """A proof that a term is 0, where its normal form is."""
        raise NotImplementedError

    def restated(self, known: Known, term: Term) -> Known:
        """The same of a term with the same normal form."""
        if term == known.term:
            return known
        kind, difference = known.kind, term - known.term
        return Known(kind, term, lambda: by(f"as_{kind}", self.identity(difference), known.proof()))


def introduced(letter: Term) -> str:
    return f"fun ({letter} : Int) (h{letter} : 1 ≤ {letter} ∧ {letter} ≤ {letter.args[0]}) =>"


def over(letters: Sequence[Term], conditions: Sequence[Term], known: Known) -> Known:
    """The sum of what is known for each value of the letters where the conditions hold."""
    if not letters and not conditions:
        return known
    kind = "ge" if known.kind == "gt" else known.kind

    def proof() -> str:
        found = by("ge_of_gt", known.proof()) if known.kind == "gt" else known.proof()
        for condition in reversed(conditions):
            found = by(f"when_{kind}", f"fun (_ : {condition}) =>", found)
        for letter in reversed(letters):
            found = by(f"sum_{kind}", introduced(letter), found)
        return found

    return Known(kind, summed(letters, conditions, known.term), proof)


def added(parts: Sequence[Known]) -> Known:
    """Of equalities, or else of inequalities."""
    if len(parts) == 1:
        return parts[0]
    left, right = added(parts[: len(parts) // 2]), added(parts[len(parts) // 2 :])
    kinds = (left.kind, right.kind)
    kind = "gt" if "gt" in kinds else "ge" if "ge" in kinds else "eq"
    name, wanted = f"add_{kind}", (kind, "ge" if kind == "gt" else kind)
    if kind == "gt" != left.kind:
        name, wanted = "gt_add", ("ge", "gt")
    return Known(
        kind,
        left.term + right.term,
        lambda: by(name, weakened(left, wanted[0]), weakened(right, wanted[1])),
    )


def weakened(known: Known, kind: str) -> str:
    return known.proof() if kind == known.kind else by(f"{kind}_of_{known.kind}", known.proof())


def match(
    pattern: Term, term: Term, variables: Sequence[Term], values: dict[Term, Term]
) -> dict[Term, Term] | None:
    """`values`, extended so that they make the pattern the term."""
    if pattern.letters.isdisjoint(variables):
        return values if pattern == term else None
    base, offset = split(pattern)
    if base in variables:
        value = moved(term, -offset) if offset else term
        return (
            {**values, base: value} if not term.loose and values.get(base, value) == value else None
        )
    if (pattern.op, pattern.name, len(pattern.args)) != (term.op, term.name, len(term.args)):
        return None
    for own, other in zip(pattern.args, term.args, strict=True):
        if (found := match(own, other, variables, values)) is None:
            return None
        values = found
    return values
