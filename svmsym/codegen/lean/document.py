"""The Lean file: its words, the statements, the lemmas that it needs, and the two proofs."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence

from svmsym.codegen.lean import statements, theorems
from svmsym.codegen.lean.context import UnprovedError
from svmsym.codegen.lean.lemmas import HYPOTHESES, needed, paragraphs
from svmsym.codegen.lean.statements import Assumptions, Structure
from svmsym.codegen.lean.terms import Term, walk
from svmsym.codegen.lean.translation import Translator, lean_name
from svmsym.problem.primal import Declaration, quoting, refusal
from svmsym.problem.records import DualProblem, Record

_FUNCTIONS = {"SquareRoot": ("sqrt",), "Exponential": ("exp", "log")}
_OPAQUE = ("sum", "indicator", "larger", "smaller", "abs", "each", "provided", "greatest", "least")
_HEADING = """\
-- {title}: its dual, proved for all sizes.
-- Check it with `lean FILE.lean`, which needs Lean 4.33 and no library.
--
-- Read as far as "Proofs", and the last lines, where `weak_duality` and `no_gap` prove the two
-- claims. Arrays are functions of whole numbers, and a vector's last index is its coordinate.
-- 𝟙[p] is 1 where p holds, and 0 elsewhere. Only the entries from 1 to an index's size matter.
{assumed}"""
_ASSUMED = """\
--
-- An ordered field need have no {0}. So the theorems hold for any functions of those names with
-- the properties listed in {1}, which are hypotheses and are not proved here.
"""


def lean_file(record: Record) -> str:
    assert record.dual
    try:
        return _File(record, record.dual).text()
    except (UnprovedError, RecursionError) as error:
        wanted = textwrap.shorten(str(error), 300) if isinstance(error, UnprovedError) else "a step"
        reason = f"no Lean file is written, since no proof was found of {wanted}"
        with quoting(record.problem.text, record.problem.source):
            raise refusal(reason, record.problem.objective.place) from None


class _File:
    def __init__(self, record: Record, dual: DualProblem) -> None:
        self.record, self.dual, self.given = record, dual, Assumptions(record)
        self.reader = reader = self.given.reader
        self.objectives = [reader.term(own.objective, {}) for own in (record.problem, dual)]
        self.primal = statements.primal_feasible(self.given)
        self.feasible = statements.dual_feasible(self.given, dual.conditions, dual.objective)
        self.kkt = Structure(
            "KKT", "kkt₀", "A KKT point, with the values of the names that the derivation adds."
        )
        self.kkt.terms += self.primal.terms
        self.equations = [
            self.kkt.add("definition", *statements.defined(reader, own))
            for own in statements.abbreviations(record)
        ]
        for stem, claim, name in statements.kkt_claims(reader):
            self.kkt.require(stem, claim, name)
        unknowns = (own for own in record.scope.values() if own.role in ("variable", "multiplier"))
        self.declared = [
            *self.given.declared,
            *sorted(unknowns, key=lambda own: own.role != "variable"),
        ]

    def _proofs(self) -> tuple[str, str]:
        given, dual = self.given, self.dual
        weak = theorems.weak_duality(given, dual, [*self.primal.claims, *self.feasible.claims])
        reader = Translator(self.record, statements.abbreviations(self.record))
        claims = (claim for _, claim, _ in statements.kkt_claims(reader))
        kkt = zip(claims, (name for _, name in self.kkt.claims), strict=True)
        wanted = [
            *map(reader.claim, dual.conditions),
            *statements.domains(reader, dual.conditions, dual.objective),
        ]
        kept = [wanted[k] for k in self.feasible.kept]
        return weak, theorems.no_gap(given, dual, [*self.primal.claims, *kkt], kept)

    def _used(self, terms: Iterable[Term], functions: Iterable[str] = ()) -> list[str]:
        """The variables that Lean gives a definition which holds these terms, in their order."""
        parts = [part for term in terms for part in walk(term)]
        called = {*functions, *(part.name for part in parts if part.op == "call")}
        names = {part.name for part in parts if part.op in ("ref", "index")}
        own = (lean_name(declared.name) for declared in self.declared)
        return [
            *(f for f in ("sqrt", "exp", "log") if f in called),
            *(n for n in own if n in names),
        ]

    def _applied(self, structure: Structure) -> str:
        used = self._used(structure.terms)
        whole = {lean_name(name) for name in self.reader.whole}
        hidden = whole.issuperset(used) and any("𝕂" in line for line in structure.lines)
        return " ".join([structure.name, *["(𝕂 := 𝕂)"] * hidden, *used])

    def _type(self, own: Declaration) -> str:
        arity = len(own.letters) + own.is_vector
        return " → ".join(["Int"] * arity + ["Int" if own.name in self.reader.whole else "𝕂"])

    def _variables(self, used: Sequence[str]) -> str:
        lines = [
            f"variable ({' '.join(own)} : 𝕂 → 𝕂)" for own in _FUNCTIONS.values() if own[0] in used
        ]
        for note, roles in (
            ("sizes", "size"),
            ("data and parameters", "data param"),
            ("the primal's variables", "variable"),
            ("multipliers", "multiplier"),
        ):
            own = (
                d for d in self.declared if d.role in roles.split() and lean_name(d.name) in used
            )
            if listed := [f"({lean_name(d.name)} : {self._type(d)})" for d in own]:
                lines.append(f"variable {' '.join(listed)}  -- {note}")
        return "\n".join(lines)

    def text(self) -> str:
        weak, tight = self._proofs()
        structures = [self.given.structure, self.primal, self.feasible, self.kkt]
        terms = [*self.objectives, *(term for own in structures for term in own.terms)]
        called = self._used(terms)
        facts = {
            name: functions
            for name, functions in _FUNCTIONS.items()
            if HYPOTHESES[name] in weak + tight or not set(called).isdisjoint(functions)
        }
        functions = [function for own in facts.values() for function in own]
        in_weak = self._used(
            [*self.objectives, *(t for own in structures[:3] for t in own.terms)], functions
        )
        in_tight = self._used(terms, functions)
        given, primal_feasible, dual_feasible, kkt = map(self._applied, structures)
        primal, dual = (
            " ".join([name, *self._used([term])])
            for name, term in zip(("primal", "dual"), self.objectives, strict=True)
        )
        start = "".join(f"{name} {' '.join(own)} → " for name, own in facts.items()) + f"{given} →"
        low, high = (dual, primal) if self.dual.sense == "maximize" else (primal, dual)
        self.kkt.lines.insert(0, f"  feasible₀ : {primal_feasible}")
        stated = [
            f"section Statements\n{self._variables(in_tight)}",
            _structure(self.given.structure),
            f"/-- To {self.record.problem.sense}. -/\ndef primal : 𝕂 :=\n  {self.objectives[0]}",
            _structure(self.primal),
            f"/-- To {self.dual.sense}. -/\ndef dual : 𝕂 :=\n  {self.objectives[1]}",
            _structure(self.feasible),
            _structure(self.kkt),
            "/-- Every feasible dual value bounds every feasible primal value. -/\n"
            f"def WeakDuality : Prop :=\n  {start}\n"
            f"  {primal_feasible} → {dual_feasible} →\n  {low} ≤ {high}",
            "/-- A KKT point is feasible for the dual, and its two objectives are equal. -/\n"
            f"def NoGap : Prop :=\n  {start}\n  {kkt} →\n  {dual_feasible} ∧ {dual} = {primal}",
            "end Statements",
        ]
        names = " ".join([*(HYPOTHESES[name] for name in facts), "given₀"])
        sizes = "".join(f"  have := {own}\n" for own in self.given.opening)
        # Where both sides are names, subst replaces the right one.
        written_out = "".join(
            f"  have same₀ := Eq.symm {own}; subst same₀\n" for own in self.equations
        )
        first = (
            f"theorem weak_duality : WeakDuality {' '.join(in_weak)} := by\n"
            f"  intro {names} primal₀ dual₀\n{sizes}{weak}"
        )
        second = (
            f"theorem no_gap : NoGap {' '.join(in_tight)} := by\n"
            f"  intro {names} kkt₀\n  have primal₀ := kkt₀.feasible₀\n"
            f"  have weak₀ := weak_duality {' '.join(in_weak)} {names} primal₀\n"
            f"{written_out}{sizes}{tight}"
        )
        used = " ".join(re.findall(r"Proof\.(\w+)", first + second))
        library = needed((*paragraphs("sums"), *paragraphs("identity"), *paragraphs("facts")), used)
        words = needed(paragraphs("vocabulary"), "\n".join([*stated, *library, first, second]))
        title = "".join(c if c.isprintable() else " " for c in self.record.problem.title)
        assumed = _ASSUMED.format(" or ".join(functions), " and ".join(facts)) * bool(facts)
        opaque = " ".join(own for own in _OPAQUE if f"def {own} " in "".join(words))
        parts = [
            _HEADING.format(title=title, assumed=assumed) + "\n" + "\n\n".join(words),
            *stated,
            "/-! # Proofs -/\n\nnamespace Proof\nvariable {sqrt exp log : 𝕂 → 𝕂}",
            *library,
            "end Proof",
            f"section Theorems\nattribute [local irreducible] {opaque}\n"
            'local macro:max "§" n:num : term => `(nat_lit $n)\n'
            "set_option maxRecDepth 100000\nset_option maxHeartbeats 4000000",
            self._variables(in_tight),
            first,
            second,
            "end Theorems\n\n#check weak_duality\n#check no_gap\n"
            "#print axioms weak_duality\n#print axioms no_gap\n",
        ]
        return "\n\n".join(parts)


def _structure(own: Structure) -> str:
    return "\n".join([f"/-- {own.comment} -/", f"structure {own.name} : Prop where", *own.lines])
