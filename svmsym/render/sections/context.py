"""What every section needs: the record, its notation, and the ways to print its parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint, Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Condition, Record
from svmsym.render import maths as m
from svmsym.render.document import Equations, Line, Text, listed
from svmsym.render.guards import placed, span, unimplied
from svmsym.render.look import Look
from svmsym.render.maths import Math, raw
from svmsym.render.names import reals, symbol
from svmsym.render.notation import Notation
from svmsym.render.terms import directions
from svmsym.render.typesetting import Typesetter
from svmsym.render.vectors import as_vectors
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.consequences import FLIPPED, Analysis, Claim, analyses
from svmsym.symbolic.elimination import boxes
from svmsym.symbolic.kernel_form import main_space, sample_set
from svmsym.symbolic.offsets import Recovery, recoveries
from svmsym.symbolic.rewriting import Unconfirmed, between_points, decision_at_input
from svmsym.symbolic.totals import Total, totals

Stated: TypeAlias = Condition | Constraint | Claim
IF = raw(r"\text{if}\;\;", "if  ")


class Context:
    """It takes the options of `Spelling`. `extra` are names that a document has of its own."""

    def __init__(
        self,
        record: Record,
        notation: str = "theta",
        rename: Mapping[str, str] | None = None,
        *,
        extra: Sequence[Declaration] = (),
        **look: str,
    ) -> None:
        self.record, self.directions, self.look = record, directions(record), Look(**look)
        added = (*extra, *(own.scale for own in self.directions))
        self.scope = {**record.scope, **{declared.name: declared for declared in added}}
        spaces = {declared.shape[-1] for declared in record.scope.values() if declared.opened}
        for new in (self.scope[step.introduced.name] for step in record.steps if step.introduced):
            if new.letters and new.shape[-1] in spaces and not new.where:  # so Σ|ν_k| is ‖ν‖₁
                self.scope[new.name] = replace(new, opened=True)
        self.notation = Notation(record, notation, rename, extra)
        self.several_kernels = True  # whether x[i, m] may be one sample under the m-th kernel
        self.features = 0  # how many the feature map has, if it lists them
        self.math = Typesetter(self.scope, self.notation.__getitem__, self.notation.unused("fghF"))
        own = (part for node in record.problem.expressions for part in t.walk(node))
        self.math = replace(
            self.math,
            deltas=any(isinstance(part, t.Delta) for part in own),
            look=self.look,
            sample_set=sample_set(record.problem),
        )
        self.decision = decision_at_input(record)
        self.lagrangian = symbol(self.notation.unused("Lℒ"))

    @cached_property
    def analyses(self) -> list[Analysis]:
        return analyses(self.record)

    @cached_property
    def recoveries(self) -> list[Recovery]:
        return recoveries(self.record, self.analyses)

    @cached_property
    def recovered(self) -> list[str]:
        return list(dict.fromkeys(f.name for found in self.recoveries for f in found.formulas))

    @cached_property
    def totals(self) -> list[Total]:
        return totals(self.record, self.analyses)

    @cached_property
    def dual_function(self) -> Math:
        return symbol(self.notation.unused("gDG"))

    @cached_property
    def mapped_math(self) -> Typesetter:
        """With φ(x) for each point x."""
        letter = self.notation.unused(("phi", "psi", "Phi"))
        space = main_space(self.record.problem) or ""
        each = self.several_kernels and self._is_a_direct_sum(space)
        return replace(self.math, feature_map=letter, mapped_space=space, kernel_each=each)

    @cached_property
    def kernel_math(self) -> Typesetter:
        letter = self.notation.unused(("k", "K", "kappa"))
        return replace(self.mapped_math, kernel=letter, kernel_space=self.mapped_math.mapped_space)

    @cached_property
    def _feature_space(self) -> str:
        return self.notation.unused("HFV")

    def feature_space(self, letters: Sequence[t.Letter]) -> Math:
        """Where a vector with these indices lives, once the points are mapped."""
        if self.features:
            return reals(raw(str(self.features)))
        each = letters[-1:] if self.mapped_math.kernel_each else ()
        return symbol(self._feature_space, [*map(self.math, each)])

    def in_space(self, vector: Declaration) -> str:
        """Hyperplanes and distances are those among the images, once the points are mapped."""
        return " in the feature space" * vector.is_vector_of(self.math.mapped_space)

    def _is_a_direct_sum(self, space: str) -> bool:
        """Whether there is a vector for each m, which meets only the points x[i, m]."""
        problem = self.record.problem
        points = [d for d in problem.givens if d.is_vector_of(space)]
        if len(points) != 1 or len(points[0].letters) != 2:
            return False
        products = (
            part
            for node in (*problem.expressions, problem.decision or t.ZERO)
            for part in t.walk(node)
            if isinstance(part, t.Dot | t.Norm | t.SquaredNorm)
        )
        lasts = [
            {
                ref.indices[-1:]
                for ref in t.walk(part)
                if isinstance(ref, t.Ref) and self.scope[ref.name].is_vector
            }
            for part in products
        ]
        return all(len(last) == 1 and () not in last for last in lasts)

    def between_points(self, node: t.Node, given: t.Where = ()) -> t.Node:
        """An inner product that cannot be confirmed in terms of two points stays as it is."""
        with suppress(Unconfirmed):
            return between_points(t.when(given, node), self.mapped_math.mapped_space, self.scope)
        return node

    def formula(self, node: t.Node, given: t.Where = (), *, kernel: bool = False) -> Math:
        if kernel:
            return self.kernel_math(self.between_points(node, given), given)
        return self.math(node, given)

    def entry(self, name: str) -> Math:
        """The name with its own indices, as in α_i. A vector has none for its coordinates."""
        own = self.scope[name]
        return self.math(t.Ref(name, own.letters[: -1 if own.opened else None]))

    def entries(self, names: Iterable[str], last: str = "and") -> Text:
        return listed([self.entry(name) for name in names], last)

    def bare(self, names: Iterable[str]) -> Math:
        return m.joined(m.COMMA, map(self.math.entry, names))

    def relation(self, stated: Stated, *, kernel: bool = False) -> Math:
        stated = as_vectors(stated, self.scope)
        left, right = (
            self.formula(side, stated.where, kernel=kernel) for side in (stated.left, stated.right)
        )
        return left + m.RELATIONS[stated.relation] + right

    def span(self, stated: Condition | Constraint) -> Math:
        """The range of the letters that its relation shows."""
        return self.math.ranges(as_vectors(stated, self.scope).letters, stated.where)

    def proviso(self, where: t.Where, *more: Math) -> Math:
        """As in "j = 2, …, m" or "if y_i > 1", or nothing."""
        letters = dict.fromkeys(letter for own in where for letter in t.free_letters(own))
        limited = [i for i in letters if not span(i, where).others and len(letters) == 1]
        stated = m.joined(m.COMMA, filter(None, [*map(self.math, () if limited else where), *more]))
        ranges = self.math.ranges(limited, where if limited else ())
        return m.joined(m.APART, filter(None, [ranges, stated and IF + stated]))

    def claims(self, claims: Sequence[Stated], *, kernel: bool = False) -> list[Math]:
        """A lower and then an upper bound on one thing are printed as one: 0 ≤ α_i ≤ C."""
        shown: list[Math] = []
        for before, claim in zip((None, *claims), claims, strict=False):
            shown.append(self.relation(claim, kernel=kernel))
            pair = before and before.left == claim.left and (before.relation, claim.relation)
            if before and pair in ((">", "<"), (">=", "<=")) and before.where == claim.where:
                low = self.formula(before.right, before.where, kernel=kernel)
                shown[-2:] = [low + m.RELATIONS[FLIPPED[before.relation]] + shown[-1]]
        return shown

    def conditions(
        self,
        conditions: tuple[Condition, ...],
        *,
        kernel: bool = False,
        known: tuple[t.Letter, ...] = (),
        given: t.Where = (),
    ) -> list[tuple[Math, Math]]:
        """Each with the range of its letters, but for those `known`, which run where `given`."""
        found = []
        for group in map(self._symmetric, boxes(tuple(map(self._narrowed, conditions)))):
            own = as_vectors(group[0], self.scope)
            letters = [letter for letter in own.letters if letter not in known]
            note = self.math.ranges(letters, unimplied(own.where, given, self.scope))
            found.append((self.claims(group, kernel=kernel)[0], note))
        return found

    def _narrowed(self, stated: Condition) -> Condition:
        """α_i ≤ C says nothing where α_i does not exist, and so is 0."""
        entry = placed(stated.left, self.scope, stated.where)
        if not isinstance(entry, t.Ref) or entry != (own := self.scope[entry.name]).ref:
            return stated
        above = stated.relation == "<=" and range_of(stated.right, self.scope).sign > 0
        return replace(stated, left=entry, where=stated.where or own.where * above)

    def _symmetric(self, box: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """−λ ≤ u ≤ λ is |u| ≤ λ."""
        low, high = box[0], box[-1]
        if low is high or expand(t.add([low.right, high.right]), self.scope):
            return box
        return (replace(high, left=t.call("abs", [high.left])),)

    def definition(self, defined: Definition) -> Line:
        where, value = t.guarded(defined.value)
        declared = self.scope[defined.name]
        at = dict(zip(declared.letters, defined.letters, strict=True))
        exists = tuple(t.reindex(stated, at) for stated in declared.where)
        target, value = (
            t.Ref(defined.name, defined.letters),
            t.when(unimplied(where, exists, self.scope), value),
        )
        own = as_vectors(Condition("", defined.letters, target, "==", value), self.scope)
        return Line(
            self.math(own.left), m.EQUALS + self.math(own.right, exists), self.proviso(exists)
        )

    def definitions(self, defined: Iterable[Definition]) -> Equations:
        return Equations(tuple(map(self.definition, defined)))


def plural(things: Sequence[object], one: str, many: str) -> str:
    return one if len(things) == 1 else many
