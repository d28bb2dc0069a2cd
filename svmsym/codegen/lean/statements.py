"""The definitions that the theorems speak of, and what each lets a proof assume."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from svmsym.codegen.lean.argument import Argument, written
from svmsym.codegen.lean.conjugates import has_a_corner, subgradient
from svmsym.codegen.lean.context import Fact, Givens, by, numbered
from svmsym.codegen.lean.terms import (
    FIRST,
    ONE,
    ZERO,
    Term,
    in_range,
    number,
    relation,
    substitute,
    unused,
)
from svmsym.codegen.lean.translation import Claim, Translator, lean_name, parts_of
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Constraint, Declaration
from svmsym.problem.records import Condition, Record


@dataclass
class Structure:
    """A list of named hypotheses. In a proof, `hypothesis` is the name of the whole."""

    name: str
    hypothesis: str
    comment: str
    lines: list[str] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    claims: list[tuple[Claim, str]] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # which of the constraints and domains it holds

    def add(self, stem: str, statement: str, terms: Iterable[Term], note: str = "") -> str:
        name = numbered(stem, 1 + sum(line.startswith(f"  {stem}") for line in self.lines))
        self.lines.append(f"  {name} : {statement}" + f"  -- {note}" * bool(note))
        self.terms += terms
        return f"{self.hypothesis}.{name}"

    def require(self, stem: str, claim: Claim, note: str = "") -> str:
        sizes = (letter.args[0] for letter in claim.letters)
        terms = [*sizes, *claim.conditions, claim.left, claim.right]
        self.claims.append((claim, self.add(stem, written(claim), terms, note)))
        return self.claims[-1][1]


def domains(
    reader: Translator, stated: Iterable[Condition | Constraint], *nodes: t.Node
) -> Iterator[Claim]:
    for own in stated:
        yield from reader.domains(t.Add((own.left, own.right)), own.letters, own.where)
    for node in nodes:
        yield from reader.domains(node)


def _names(claim: Claim) -> frozenset[str]:
    return claim.left.names | claim.right.names


class Assumptions:
    """What the declarations say of the sizes, the data and the parameters."""

    def __init__(self, record: Record) -> None:
        comment = "The declared types, and that each divisor and function of the data has a value."
        self.structure = Structure("Assumptions", "given₀", comment)
        self.reader, self.givens, self.facts = Translator(record), Givens(), list[Fact]()
        self.opening: list[str] = []  # the hypotheses that `omega` is to see
        problem = record.problem
        used = set().union(*map(t.names_in, problem.expressions))
        sizes = (own for own in problem.declarations.values() if own.role == "size")
        self.declared = [*sizes, *(own for own in problem.givens if own.name in used)]
        self.givens.constants = {lean_name(own.name) for own in self.declared}
        for own in self.declared:
            self._size(own) if own.role == "size" else self._type(own)
        for node, letters, where in _expressions(record):
            self._positions(node, letters, where)
        trial = Argument(self.givens, self.facts)
        self.assumed = []
        for claim in domains(self.reader, problem.constraints, problem.objective):
            if _names(claim) <= self.givens.constants and not trial.attempt(claim, thorough=False):
                self.assumed.append((claim, self.structure.require("defined", claim)))
                trial.assume(*self.assumed[-1])

    def start(self) -> Argument:
        found = Argument(self.givens, self.facts)
        for claim, hypothesis in self.assumed:
            found.assume(claim, hypothesis)
        return found

    def _at_least(self, condition: Term) -> None:
        self.givens.conditions.append(condition)
        self.opening.append(self.structure.add("size", str(condition), [condition]))

    def _size(self, own: Declaration) -> None:
        if own.name.isdigit():
            return
        size = self.reader.size(own.name)
        self._at_least(relation(FIRST, "≤", size))
        count = Term("cast", "", size)
        self.facts.append(Fact("gt", count, by("cast_gt (𝕂 := 𝕂)", str(size), "(by omega)")))
        self.facts.append(
            Fact("ge", count - ONE, by("cast_ge (𝕂 := 𝕂)", str(size), "1 (by omega)"))
        )

    def _positions(self, node: t.Node, letters: tuple[t.Letter, ...], where: t.Where) -> None:
        """A fixed position, as in x[3], needs a set that is large enough."""
        for part, over, under in parts_of(node, letters, where):
            for entry in (
                own for own in t.walk(part) if isinstance(own, t.Ref) and isinstance(part, t.Ref)
            ):
                declared = self.reader.scope[entry.name].letters
                for index, letter in zip(entry.indices, declared, strict=True):
                    if isinstance(index, t.Fixed):
                        places = self.reader.places(over)
                        for own in in_range(
                            self.reader.index(index, {}), self.reader.size(letter.size)
                        ):
                            here = Argument(self.givens, ()).root.within(
                                [*places.values()], self.reader.conditions(under, places)
                            )
                            if not here.implies(own):
                                self._at_least(own)

    def _type(self, own: Declaration) -> None:
        reader, name = self.reader, lean_name(own.name)
        places: dict[t.Letter, Term] = {}
        for letter in own.letters:
            taken = [Term("ref", name), reader.size(own.size or "1"), *places.values()]
            places[letter] = Term(
                "letter", unused(lean_name(letter.name), taken), reader.size(letter.size)
            )
        letters = tuple(places.values())
        entry = Term("index" if own.name in reader.whole else "ref", name, *letters)

        def add(statement: str, *terms: Term, over: Sequence[Term] = letters) -> str:
            start = f"∀ {' '.join(map(str, over))}, " if over else ""
            return self.structure.add("type", start + statement, [entry, *terms])

        if own.kind == "index":
            size = reader.size(own.size)
            self.givens.positions[name] = add(f"1 ≤ {entry} ∧ {entry} ≤ {size}", size), size
        elif own.kind == "sign":
            self.givens.signs[name] = add(f"{entry} = 1 ∨ {entry} = -1")
            if own.name in reader.whole:
                self.givens.positions[name] = self.givens.signs[name], None
        elif own.kind == "psd":
            *which, k, j = letters
            size, v = k.args[0], unused("v", [entry, k.args[0]])
            row = f"∑ {j} ∈ 1‥{size}, {entry} * {v} {j}"
            form = f"∀ {v} : Int → 𝕂, 0 ≤ ∑ {k} ∈ 1‥{size}, {v} {k} * {row}"
            symmetric = add(f"{entry} = {entry.rebuilt([*which, j, k])}")
            self.givens.matrices[name] = symmetric, add(form, size, over=which)
        for low, is_open, high in _bounds(own, entry):
            statement = f"{low} {'<' if is_open else '≤'} {high}"
            hypothesis = f"({add(statement)} □)"
            proof = hypothesis if low == ZERO else by("of_lt" if is_open else "of_le", hypothesis)
            names = {i: Term("letter", f"?{i}", *i.args) for i in letters}
            term = substitute(high if low == ZERO else high - low, names)
            self.facts.append(
                Fact("gt" if is_open else "ge", term, proof, (*names.values(),), ranged=False)
            )


def _bounds(own: Declaration, entry: Term) -> Iterator[tuple[Term, bool, Term]]:
    bounds = own.bounds
    if own.kind in ("positive", "nonnegative"):
        is_open = own.kind == "positive"
        if not bounds or (bounds.low, bounds.open_below) != (0, is_open):
            yield ZERO, is_open, entry
    if bounds and bounds.low > -math.inf:
        yield number(Fraction(bounds.low)), bounds.open_below, entry
    if bounds and bounds.high < math.inf:
        yield entry, bounds.open_above, number(Fraction(bounds.high))


def _expressions(record: Record) -> Iterator[tuple[t.Node, tuple[t.Letter, ...], t.Where]]:
    yield record.problem.objective, (), ()
    for own in record.problem.constraints:
        yield t.Add((own.left, own.right)), own.letters, own.where


def _with_domains(found: Structure, given: Assumptions, needed: Iterable[Claim]) -> Structure:
    """Add what the functions need of the unknowns, unless the rest plainly implies it."""
    trial = given.start()
    for claim, hypothesis in found.claims:
        trial.assume(claim, hypothesis)
    found.kept += range(len(found.claims))
    for place, claim in enumerate(needed, len(found.claims)):
        if not _names(claim) <= given.givens.constants and not trial.attempt(claim, thorough=False):
            trial.assume(claim, found.require("domain", claim))
            found.kept.append(place)
    return found


def primal_feasible(given: Assumptions) -> Structure:
    reader, problem = given.reader, given.reader.record.problem
    found = Structure(
        "PrimalFeasible", "primal₀", "The primal's constraints, and the domains of its functions."
    )
    for own in problem.constraints:
        found.require("constraint", reader.claim(own), own.name)
    for variable in (own for own in problem.variables if own.kind in ("positive", "nonnegative")):
        sign = Condition("", variable.letters, variable.ref, ">=", t.ZERO, where=variable.where)
        found.require(
            "type", reader.claim(sign)._replace(sign=">" if variable.kind == "positive" else "≥")
        )
    return _with_domains(found, given, domains(reader, problem.constraints, problem.objective))


def dual_feasible(
    given: Assumptions, conditions: Sequence[Condition], objective: t.Node
) -> Structure:
    found = Structure(
        "DualFeasible", "dual₀", "The dual's constraints, and the domains of its functions."
    )
    for own in conditions:
        found.require("constraint", given.reader.claim(own))
    return _with_domains(found, given, domains(given.reader, conditions, objective))


def kkt_claims(reader: Translator) -> Iterator[tuple[str, Claim, str]]:
    """Beside primal feasibility: each with a name for its kind, and the unknown that it is for."""
    kkt = reader.record.kkt
    corners = [term for term in kkt.curved if has_a_corner(term)]
    for own in kkt.stationarity:
        if not any(own.variable in term.variables for term in corners):
            constants = {
                lean_name(d.name)
                for d in reader.scope.values()
                if d.role not in ("variable", "multiplier")
            }
            for claim, plain in zip(
                domains(reader, [own.condition]),
                domains(Translator(reader.record), [own.condition]),
                strict=True,
            ):
                if not _names(plain) <= constants:
                    yield "differentiable", claim, own.variable
            yield "stationary", reader.claim(own.condition), own.variable
    for term in corners:
        for condition in subgradient(term):
            for claim in domains(reader, [condition]):
                if claim.sign in "→⇒":
                    yield "subgradient", claim, term.variables[0]
            yield "subgradient", reader.claim(condition), term.variables[0]
    for stem, conditions in (("sign", kkt.signs), ("slackness", kkt.slackness)):
        for condition in conditions:
            yield stem, reader.claim(condition), condition.price


def abbreviations(record: Record) -> list[Definition]:
    """The variables that lifting adds, and the multipliers that later steps do."""
    twins = (
        step.substitution if step.rule == "conjugate" else step.introduced for step in record.steps
    )
    return [*record.lifted.definitions, *filter(None, twins)]


def defined(reader: Translator, own: Definition) -> tuple[str, list[Term]]:
    """The equation that gives an abbreviation its value, and the terms in it."""
    declared, places = reader.scope[own.name], reader.places(own.letters)
    at = [reader.letter("k", declared.size)] * declared.is_vector
    value, names = reader.value(own, places, *at), dict[Term, Term]()
    for letter in (*places.values(), *at):
        names[letter] = Term("letter", unused(letter.hint, [value, *names.values()]), *letter.args)
    name, start = lean_name(own.name), f"fun {' '.join(map(str, names.values()))} => " * bool(names)
    return f"{name} = {start}{substitute(value, names)}", [Term("ref", name), value]
