"""The two proofs, which follow the derivation's own steps from the primal to the dual.

For weak duality the dual's multipliers give those of each earlier stage, and each stage's function
is at least the next. At a KKT point each stage's conditions give the next's, and the function does
not fall.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from svmsym.codegen.lean import best_values
from svmsym.codegen.lean.conjugates import above_its_least
from svmsym.codegen.lean.context import Known, by
from svmsym.codegen.lean.statements import Assumptions, abbreviations, domains
from svmsym.codegen.lean.terms import Term, number
from svmsym.codegen.lean.translation import Claim, Translator
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Constraint
from svmsym.problem.records import Condition, DualProblem, Stage, Step

Hypotheses = Iterable[tuple[Claim, str]]


class _Chain:
    """Lemmas that each term in a row is at least the next, or if `rising` at most."""

    def __init__(
        self, given: Assumptions, reader: Translator, hypotheses: Hypotheses, *, rising: bool
    ) -> None:
        self.argument, self.reader, self.rising = given.start(), reader, rising
        self.record, self.links = reader.record, list[str]()
        for claim, name in hypotheses:
            self.argument.assume(claim, name)
        problem, lifted = self.record.problem, self.record.lifted.problem
        self.last = self.signed(problem.objective)
        self.notice(domains(reader, problem.constraints, problem.objective))
        self.notice(domains(reader, lifted.constraints, lifted.objective))

    def signed(self, objective: t.Node) -> Term:
        term = self.reader.term(objective, {})
        return term if self.record.problem.sense == "minimize" else -term

    def notice(self, claims: Iterable[Claim]) -> None:
        """A claim that is not proved here matters only if a later one needs it."""
        for claim in claims:
            self.argument.attempt(claim)

    def enter(self, stage: Stage) -> None:
        needed = list(domains(self.reader, stage.conditions, stage.function))
        claims = [*needed, *map(self.reader.claim, stage.conditions)]
        waiting = [claim for claim in claims if not self.argument.attempt(claim, thorough=False)]
        waiting = [claim for claim in reversed(waiting) if not self.argument.attempt(claim)]
        self.notice(reversed(waiting))

    def link(self, term: Term, parts: Sequence[Known] = (), *, last: bool = False) -> None:
        gap = term - self.last if self.rising else self.last - term
        if last or self.argument.root.normal(gap):
            self.links.append(self.argument.nonnegative(gap, parts))
            self.last = term

    def priced(self) -> None:
        """From the objective to the Lagrangian: each multiplier times its constraint's slack."""
        reader, argument, parts = self.reader, self.argument, []
        slackness = {own.price: own for own in self.record.kkt.slackness}
        for constraint in self.record.lifted.problem.constraints:
            if self.rising and constraint.name in slackness:
                fact = argument.establish(reader.claim(slackness[constraint.name]))
                parts.append(
                    argument.summed(
                        fact, number(1 if constraint.relation == "<=" else -1), fact.letters
                    )
                )
            else:
                parts.append(self._times(t.Ref(constraint.name, constraint.letters), constraint))
        self.link(reader.term(self.record.kkt.lagrangian, {}), parts)

    def _times(self, weight: t.Node, stated: Condition | Constraint) -> Known:
        """The sum of a weight times what holds, with the sign that the chain needs."""
        claim = self.reader.claim(stated)
        places = dict(zip(stated.letters, claim.letters, strict=False))
        own = self.reader.term(weight, places, *claim.letters[len(places) :])
        fact = self.argument.establish(claim)
        return self.argument.summed(fact, -own if self.rising else own, claim.letters)

    def take(self, step: Step) -> None:
        parts: list[Known] = []
        if step.term:
            parts = above_its_least(self.argument, self.reader, step.term, attained=self.rising)
        elif step.rule in ("minimise", "conjugate") and step.substitution:
            parts = [self._square(step.substitution, step.assumptions[0])]
        if self.rising:
            self.enter(step.after)
        for condition in step.after.conditions if step.rule == "vanish" else ():
            if condition.price == step.subject:
                price = t.Mul((condition.scale, t.Ref(step.subject, condition.letters)))
                parts = [self._times(price, condition)]
        self.link(self.reader.term(step.after.function, {}), parts)

    def _square(self, change: Definition, curvature: Condition) -> Known:
        """What completing the square drops: ½·curvature·‖v − value‖²."""
        own = self.record.scope[change.name]
        entry = t.Ref(own.name, change.letters)
        away, half = t.subtract(entry, change.value), t.Div(curvature.left, t.Number(Fraction(2)))
        there = Condition("", change.letters, away, "==", t.ZERO, where=own.where)
        if self.rising:
            return self._times(t.Mul((half, away)), there)
        return self._times(half, replace(there, left=own.squared(away), relation=">="))

    def finish(self, dual: DualProblem) -> str:
        """A proof that 0 ≤ the difference between the objectives as they are stated."""
        self.link(self.signed(dual.objective), last=True)
        links = self.links[::-1] if self.rising else self.links
        whole = reduce(lambda first, second: by("chain", first, second), links)
        return whole if dual.sense == "maximize" else by("negated", whole)


def weak_duality(given: Assumptions, dual: DualProblem, hypotheses: Hypotheses) -> str:
    record = given.reader.record
    removed = {
        step.substitution.name: best_values.way_back(record, step, step.substitution)
        for step in record.steps
        if step.substitution and step.rule in ("solve", "drop", "centre", "maximise")
    }
    reader = Translator(record, [*record.lifted.definitions, *removed.values()])
    chain = _Chain(given, reader, hypotheses, rising=False)
    chain.enter(record.steps[-1].after)
    for step in reversed(record.steps):
        if step.rule == "maximise" and step.substitution:
            best = step.substitution
            chain.notice(reader.domains(removed[best.name].value, best.letters))
            best_values.is_attained(chain.argument, reader, best)
        chain.enter(step.before)
    chain.priced()
    for step in record.steps:
        chain.take(step)
    return chain.argument.text(by("to_le", chain.finish(dual)))


def no_gap(
    given: Assumptions, dual: DualProblem, hypotheses: Hypotheses, feasible: Sequence[Claim]
) -> str:
    """`feasible` is the dual's feasibility, with the abbreviations written out."""
    record = given.reader.record
    reader = Translator(record, abbreviations(record))
    chain = _Chain(given, reader, hypotheses, rising=True)
    argument = chain.argument
    chain.priced()
    for step in record.steps:
        change = step.substitution
        if change and step.rule == "solve":
            entry, where = t.Ref(change.name, change.letters), record.scope[change.name].where
            same = Condition("", change.letters, entry, "==", change.value, where=where)
            argument.equate(reader.claim(same))
        if change and step.rule == "maximise":
            best_values.is_best(argument, reader, step, change)
        chain.take(step)
    bound = chain.finish(dual)
    fields = ",\n      ".join(map(argument.conclude, feasible))
    lemma = "no_gap_above" if dual.sense == "maximize" else "no_gap_below"
    return argument.text(by(lemma, f"⟨{fields}⟩", "weak₀", bound))
