"""From statements to a Problem: the declarations first, so that their order never matters."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from lark import Token, Tree

from svmsym.errors import ProblemError
from svmsym.problem.declaring import Declarer
from svmsym.problem.lifting import lift
from svmsym.problem.primal import (
    Constraint,
    Kind,
    P,
    Relation,
    quoting,
    refusal,
)
from svmsym.problem.recognition import recognised
from svmsym.problem.references import Scope
from svmsym.problem.syntax import place_of, read_statements, refusal_at
from svmsym.problem.tree import ZERO, free_letters


def parse_problem(kind: type[P], text: str, source: str | None) -> P:
    if not isinstance(text, str):
        raise ProblemError(f"a problem's text must be a str, not {type(text).__name__}")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    with quoting(text, source):
        problem = _Builder(text, source).build(kind)
        lift(problem)  # refuses what is not convex
    return problem


class _Builder:
    def __init__(self, text: str, source: str | None) -> None:
        self.text, self.source = text, source
        self.title, self.statements = read_statements(text)
        self.declared = Declarer(self.statements)
        self.reader, self.declarations = self.declared.reader, self.declared.declarations

    def build(self, kind: type[P]) -> P:
        objective = self._only("objective")
        if objective is None:
            raise refusal(
                "the problem has no objective", None, "add a line that starts with minimize"
            )
        sense, body = objective.children
        goal = recognised(self.reader.scalar(body, Scope(), "the objective"), self.declarations)
        constraints = tuple(self._constraint(*s.children) for s in self._all("constraint"))
        decision = self._only("decision")
        if not any(d.role == "variable" for d in self.declarations.values()):
            raise refusal_at("the problem has no variable", objective)
        score = None if decision is None else self.reader.decision(decision.children[0])
        coordinates = self.reader.coordinates
        goal = coordinates.open(goal)
        constraints = tuple(map(coordinates.open_constraint, constraints))
        if score:
            score = recognised(score, self.declarations, convex=False)
            score = coordinates.open(score, free_letters(score))
        coordinates.open_declarations()
        return kind(
            text=self.text,
            title=self.title or "Untitled problem",
            letters=(*self.reader.letters.values(), *coordinates.made_up),
            sense="minimize" if sense.children[0].startswith("min") else "maximize",
            objective=goal,
            constraints=constraints,
            decision=score,
            declarations=self.declarations,
            source=self.source,
        )

    def _all(self, kind: str) -> list[Tree]:
        return [statement for statement in self.statements if statement.data == kind]

    def _only(self, kind: str) -> Tree | None:
        found = self._all(kind)
        if len(found) > 1:
            raise refusal_at(f"the problem has a second {kind}", found[1])
        return found[0] if found else None

    def _constraint(
        self,
        token: Token,
        listed: Tree,
        first: Tree,
        relation: Token,
        second: Tree,
        conditions: Tree | None,
    ) -> Constraint:
        name, letters, place = str(token), self.declared.listed(listed), place_of(token)
        scope, where = self.reader.bind(letters, conditions, Scope())
        left, left_space = self.reader.read(first, scope)
        right, right_space = self.reader.read(second, scope)
        space = left_space or right_space
        # An inequality holds for each coordinate, so a scalar may bound a vector.
        may_mix = not (left_space and right_space) and (relation != "==" or ZERO in (left, right))
        if left_space != right_space and not may_mix:
            raise refusal_at("the two sides are not of one type", relation)
        if space and relation != "==":
            self.reader.coordinates.opened.add(space)
        stated = [c for c in where if c not in self.reader.inside(letters)]
        used = {letter for part in (left, right, *stated) for letter in free_letters(part)}
        if unused := [letter.name for letter in letters if letter not in used]:
            kept = ", ".join(letter.name for letter in letters if letter in used)
            reason = (
                f"the label ranges over the index {unused[0]}, which the constraint does not use"
            )
            raise refusal(reason, place, f"{name}[{kept}]:" if kept else f"{name}:")
        kind: Kind = "vector" if space else "real" if relation == "==" else "nonnegative"
        multiplier = self.declared.over(name, "multiplier", letters, place)
        self.declarations[name] = replace(multiplier, kind=kind, size=space, where=where)
        left, right = (recognised(side, self.declarations) for side in (left, right))
        return Constraint(name, letters, left, cast(Relation, str(relation)), right, place, where)
