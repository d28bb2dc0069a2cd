"""What every section needs: the record, its notation, and the ways to print its parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint
from svmsym.problem.records import Condition, Record
from svmsym.render import maths as m
from svmsym.render.document import Equations, Line, Text, listed
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.notation import Notation
from svmsym.render.typesetting import Typesetter
from svmsym.symbolic.consequences import FLIPPED, Analysis, Claim, analyses
from svmsym.symbolic.elimination import boxes
from svmsym.symbolic.kernel_form import main_space
from svmsym.symbolic.offsets import Recovery, recoveries
from svmsym.symbolic.rewriting import between_points, decision_at_input


class Context:
    def __init__(
        self, record: Record, notation: str = "theta", rename: Mapping[str, str] | None = None
    ) -> None:
        self.record, self.scope = record, record.scope
        self.notation = Notation(record, notation, rename)
        self.math = Typesetter(self.scope, self.notation.__getitem__, self.notation.unused("fghF"))
        self.decision = decision_at_input(record)
        plain = self.notation.unused("L") == "L"
        self.lagrangian = raw("L") if plain else raw(r"\mathcal{L}", "ℒ")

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
    def kernel_math(self) -> Typesetter:
        letter = self.notation.unused(("k", "K", "kappa"))
        return replace(self.math, kernel=letter, kernel_space=main_space(self.record.problem) or "")

    def formula(self, node: t.Node, *, kernel: bool = False) -> Math:
        if not kernel:
            return self.math(node)
        return self.kernel_math(between_points(node, self.kernel_math.kernel_space, self.scope))

    def entry(self, name: str) -> Math:
        """The name with its own indices, as in α_i."""
        return self.math(self.scope[name].ref)

    def entries(self, names: Iterable[str], last: str = "and") -> Text:
        return listed([self.entry(name) for name in names], last)

    def bare(self, names: Iterable[str]) -> Math:
        return m.joined(m.COMMA, (symbol(self.notation[name]) for name in names))

    def relation(self, stated: Condition | Constraint | Claim, *, kernel: bool = False) -> Math:
        left, right = (self.formula(side, kernel=kernel) for side in (stated.left, stated.right))
        return left + m.RELATIONS[stated.relation] + right

    def claims(self, claims: Sequence[Claim | Condition], *, kernel: bool = False) -> list[Math]:
        """A lower and then an upper bound on one thing are printed as one: 0 ≤ α_i ≤ C."""
        shown: list[Math] = []
        for before, claim in zip((None, *claims), claims, strict=False):
            shown.append(self.relation(claim, kernel=kernel))
            pair = before and before.left == claim.left and (before.relation, claim.relation)
            if before and pair in ((">", "<"), (">=", "<=")):
                low = self.formula(before.right, kernel=kernel)
                shown[-2:] = [low + m.RELATIONS[FLIPPED[before.relation]] + shown[-1]]
        return shown

    def conditions(
        self, conditions: tuple[Condition, ...], *, kernel: bool = False
    ) -> list[tuple[Math, Math]]:
        """Each with the range of its letters."""
        return [
            (self.claims(group, kernel=kernel)[0], self.math.ranges(group[0].letters))
            for group in boxes(conditions)
        ]

    def definition(self, defined: Definition) -> Line:
        target = self.math(t.Ref(defined.name, defined.letters))
        return Line(target, m.EQUALS + self.math(defined.value))

    def definitions(self, defined: Iterable[Definition]) -> Equations:
        return Equations(tuple(map(self.definition, defined)))


def plural(things: Sequence[object], one: str, many: str) -> str:
    return one if len(things) == 1 else many
