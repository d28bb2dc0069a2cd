"""Whether a dual that someone wrote is the derived one, for all sizes.

Two are the same if each one's constraints imply the other's, and their objectives agree on the
equalities. Before that, a multiplier that only one holds is eliminated through an equality, and
the others may be rescaled. Both keep a problem's optimum.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.programs import DualProgram, margin_of, stating, substituted
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Condition, Record
from svmsym.symbolic.algebra import Monomial, Poly, Scope, reciprocal
from svmsym.symbolic.bounds import strict_sign, unsigned
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.implication import Facts
from svmsym.symbolic.multiplier_rules import pivot
from svmsym.symbolic.normal_form import content, is_zero, normal
from svmsym.symbolic.reading import degree, renaming

_MOST_STAGES = 2  # beside the last
_MOST_RESCALINGS = 40


class Side:
    """One of the two duals, read with its definitions put in."""

    def __init__(self, program: DualProgram, scope: Scope) -> None:
        self.program, self.scope = program, scope

    def put(self, node: t.Node) -> t.Node:
        for definition in reversed(self.program.definitions):
            node = substituted(node, definition)
        return node

    def read(self, condition: Condition) -> Condition:
        return replace(condition, left=self.put(condition.left), right=self.put(condition.right))

    def defining(self, *definitions: Definition) -> Side:
        known = (*definitions, *self.program.definitions)
        return Side(replace(self.program, definitions=known), self.scope)

    @cached_property
    def gain(self) -> Poly:
        return normal(self.put(self.program.gain), self.scope)

    @cached_property
    def multipliers(self) -> set[str]:
        names = t.names_in(self.put(t.Add(self.program.nodes)))
        return {name for name in names if self.scope[name].role == "multiplier"}

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.program.conditions, *self.program.domain())

    @cached_property
    def facts(self) -> Facts:
        """With the signs of its squared norms, which another may put under a root."""
        squares = (
            stating(t.SquaredNorm(part.operand), letters, where)
            for part, letters, where in self.program.parts()
            if isinstance(part, t.Norm)
        )
        return Facts(map(self.read, (*self.conditions, *squares)), self.scope)

    def divisors(self) -> Iterator[tuple[t.Node, Poly]]:
        """What must not be 0 for it to have a value, and might be."""
        for part in (spelt(part) for part, _, _ in self.program.parts()):
            is_log = isinstance(part, t.Call) and part.atom.name == "log"
            if isinstance(part, t.Div) or is_log or (t.exponent_of(part) or 0) < 0:
                node = t.operands(part)[-1]
                poly = normal(self.put(node), self.scope)
                if not (range_of(node, self.scope).nonzero or strict_sign(poly)):
                    poly = poly * reciprocal(content(poly))
                    letters = sorted(poly.free_letters(), key=lambda i: (i.size, i.name))
                    yield node, poly.reindexed({i: t.Letter("?", i.size) for i in letters[:1]})

    def without(self, names: set[str]) -> Side:
        """With as many of these multipliers eliminated as its equalities give."""
        equalities = [self.read(c) for c in self.program.conditions if c.relation == "=="]
        for name, equality in itertools.product(sorted(names, reverse=True), equalities):
            own, margin = self.scope[name], margin_of(equality)
            poly = normal(margin, self.scope).assuming(equality.where)
            space = space_of(margin, self.scope)
            holder = Declaration("", "variable", equality.letters, size=space, where=equality.where)
            if found := pivot(poly, holder, own):
                value = -poly.without([name]) * reciprocal(found[1])
                value = value.reindexed(renaming(found[0], own.letters))
                solved = Definition(name, own.letters, t.when(own.where, tidy(value)))
                return self.defining(solved).without(names - {name})
        return self


@dataclass(frozen=True)
class Match:
    """What is left unproved of the claim that the two are one problem."""

    theirs: Side
    ours: Side
    rescaled: tuple[Definition, ...] = ()  # our multipliers, in theirs

    @cached_property
    def same_objective(self) -> bool:
        return self.ours.facts.vanishes(self.theirs.gain - self.ours.gain)

    @cached_property
    def unwarranted(self) -> list[Condition]:
        return [c for c in self.theirs.conditions if not self.ours.facts.imply(self.theirs.read(c))]

    @cached_property
    def missing(self) -> list[Condition]:
        return [c for c in self.ours.conditions if not self.theirs.facts.imply(self.ours.read(c))]

    @cached_property
    def divisors(self) -> list[t.Node]:
        """Theirs that may be 0 where ours are not, since the algebra would cancel them."""
        nodes = (spelt(part) for part, _, _ in self.ours.program.parts())
        spelt_out = Side(replace(self.ours.program, gain=t.Add(tuple(nodes))), self.ours.scope)
        found = list(self.theirs.divisors())
        known = [poly for _, poly in spelt_out.divisors()] if found else []
        return [node for node, poly in found if poly not in known and -poly not in known]

    @property
    def doubts(self) -> int:
        return (not self.same_objective) + len([*self.unwarranted, *self.missing, *self.divisors])

    @property
    def unshared(self) -> list[str]:
        return sorted(self.theirs.multipliers ^ self.ours.multipliers)

    def left_to_domains(self) -> list[Condition]:
        """Our conditions that theirs imply only with their functions' domains."""
        theirs, stated = self.theirs, self.theirs.program.conditions
        if theirs.conditions == stated:
            return []
        facts = Facts(map(theirs.read, stated), theirs.scope)
        return [c for c in map(self.ours.read, self.ours.program.conditions) if not facts.imply(c)]

    def differing_terms(self) -> tuple[Poly, Poly]:
        """Of their gain and of ours."""
        theirs, ours = self.theirs.gain, self.ours.gain
        differing = (theirs - ours).terms
        return theirs.select(differing.__contains__), ours.select(differing.__contains__)


def match(program: DualProgram, record: Record) -> Match:
    """The stage of the derivation and the scales under which the least is left unproved."""
    scope = unsigned(record.scope)
    written = Side(program, scope)
    stages = (step.after for step in reversed(record.steps) if not step.after.variables)
    duals = [Side(DualProgram(stage.function, stage.conditions), scope) for stage in stages]
    nearest = sorted(duals, key=lambda dual: len(dual.multipliers ^ written.multipliers))
    tried = []
    for dual in dict.fromkeys([*nearest[:_MOST_STAGES], duals[0]]):
        theirs = written.without(written.multipliers - dual.multipliers)
        tried.append(Match(theirs, dual.without(dual.multipliers - theirs.multipliers)))
        if not tried[-1].doubts:
            return tried[-1]
    for plain in list(tried):
        for scales in itertools.islice(_rescalings(plain), _MOST_RESCALINGS):
            rescaled = Match(plain.theirs, plain.ours.defining(*scales), scales)
            if rescaled.same_objective:
                if not rescaled.doubts:
                    return rescaled
                tried.append(rescaled)
    return min(tried, key=lambda m: (len(m.unshared), m.doubts))


def _rescalings(plain: Match) -> Iterator[tuple[Definition, ...]]:
    """One factor for all the multipliers, and then one for each."""
    scope = plain.ours.scope
    shared = [scope[name] for name in sorted(plain.ours.multipliers & plain.theirs.multipliers)]
    factors = [list(dict.fromkeys(_factors(plain, own))) for own in shared]
    common = (
        tuple(factor if factor in own else t.ONE for own in factors)
        for factor in dict.fromkeys(itertools.chain(*factors))
    )
    each = itertools.islice(itertools.product(*factors), _MOST_RESCALINGS)
    for chosen in dict.fromkeys(itertools.chain(common, each)):
        if scales := tuple(
            Definition(own.name, own.letters, t.Mul((factor, own.ref)))
            for own, factor in zip(shared, chosen, strict=True)
            if factor != t.ONE
        ):
            yield scales


def _factors(plain: Match, own: Declaration) -> Iterator[t.Node]:
    """Guesses, none of them ever 0, from the objectives' terms and the constraints' bounds."""
    scope, one = plain.ours.scope, Monomial((), ())
    pairs = [(plain.theirs.gain, plain.ours.gain, sympy.S.One)]
    pairs += [
        (a, b, b.terms[one] / a.terms[one])
        for (a, *_), (b, *_) in itertools.product(
            plain.theirs.facts.margins, plain.ours.facts.margins
        )
        if one in a.terms and one in b.terms
    ]
    ratios = [sympy.S.One]
    for theirs, ours, scale in pairs:
        for monomial, value in ours.holding([own.name]):
            if monomial in theirs.terms and (power := degree(monomial, own.name)) in (1, 2):
                ratio = sympy.factor(scale * theirs.terms[monomial] / value)
                root = sympy.powdenest(ratio ** sympy.Rational(1, power), force=True)
                if all(p.exp.is_Integer for p in root.atoms(sympy.Pow)) and not root.has(sympy.I):
                    ratios.append(root)
    for ratio in (*ratios, *(-ratio for ratio in ratios)):
        if strict_sign(factor := Poly.constant(scope, ratio)):
            yield tidy(factor)
    for data in scope.values():
        is_alike = [i.size for i in data.letters] == [
            i.size for i in own.letters
        ] and not data.where
        if data.role == "data" and data.kind in ("sign", "positive") and is_alike:
            yield t.Ref(data.name, own.letters)


def is_as_derived(definition: Definition, record: Record) -> bool:
    """Whether the derivation eliminates the multiplier by the same formula."""
    return any(
        is_zero(normal(t.subtract(own.value, definition.value), record.scope))
        for step in record.steps
        if (own := step.substitution)
        and (own.name, own.letters) == (definition.name, definition.letters)
    )
