"""From statements to a Problem: the declarations first, so that their order never matters."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import cast

from lark import Token, Tree

from svmsym.errors import ProblemError
from svmsym.problem import limits
from svmsym.problem.expressions import BY_COORDINATES, ExpressionReader
from svmsym.problem.lifting import lift
from svmsym.problem.primal import (
    Constraint,
    Declaration,
    Kind,
    P,
    Relation,
    Role,
    altering,
    quoting,
    refusal,
)
from svmsym.problem.syntax import KEYWORDS, place_of, read_statements, refusal_at
from svmsym.problem.tree import ZERO, Letter, Place, free_letters

_SCALAR_KINDS = ("real", "positive", "nonnegative", "sign")
# This list is released, and cannot grow: any other function's name is free for a user's own things.
_RESERVED = {*KEYWORDS, "minimise", "maximise", "subject", "in", "sum", "dot", "norm", "abs", "max"}
# Data and parameters are passed as keywords, beside these.
_OPTIONS = {"kernel", "tolerance", "method", "time_limit", "cache_size", "progress", "candidate"}
_OPTIONS |= {"self", "values"}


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
        self.letters: dict[str, Letter] = {}
        self.declarations: dict[str, Declaration] = {}
        self.claimed: dict[str, tuple[str, Place]] = {}
        self.reader = ExpressionReader(self.letters, self.declarations)

    def build(self, kind: type[P]) -> P:
        for statement in self._all("index"):
            *names, span = statement.children
            size = self._range(span)
            for name in names:
                self.letters[self._claim(name, "an index")] = Letter(str(name), size)
        for statement in self._all("declaration"):
            self._declare(*statement.children)
        for statement in self._all("constraint"):
            name = self._claim(statement.children[0], "a multiplier")
            self.declarations[name] = Declaration(name, "multiplier")
        self._name_default_space()

        objective = self._only("objective")
        if objective is None:
            raise refusal(
                "the problem has no objective", None, "add a line that starts with minimize"
            )
        sense, body = objective.children
        goal = self.reader.scalar(body, (), "the objective")
        constraints = tuple(self._constraint(*s.children) for s in self._all("constraint"))
        decision = self._only("decision")
        if not any(d.role == "variable" for d in self.declarations.values()):
            raise refusal_at("the problem has no variable", objective)
        return kind(
            text=self.text,
            title=self.title or "Untitled problem",
            letters=tuple(self.letters.values()),
            sense="minimize" if sense.children[0].startswith("min") else "maximize",
            objective=goal,
            constraints=constraints,
            decision=None if decision is None else self.reader.decision(decision.children[0]),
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

    def _claim(self, token: Token, what: str) -> str:
        name, place = str(token), place_of(token)
        limits.require(len(name), limits.NAME_LENGTH, "characters in a name", place)
        if name in _RESERVED or name in _OPTIONS:
            raise refusal(f"{name} is a reserved word", place, f"call it {name}_1")
        if name.endswith("_") or "__" in name:
            raise refusal(f"{name} has an empty subscript", place, "letters or digits after each _")
        if name in self.claimed and not what == self.claimed[name][0] == "a size":
            uses = sorted([self.claimed[name], (what, place)], key=lambda use: use[1])
            (first, first_place), (second, second_place) = uses
            reason = (
                f"{name} is used twice: as {first} on line {first_place.line}, and as {second} here"
            )
            raise refusal(reason, second_place, "give one of them another name")
        self.claimed.setdefault(name, (what, place))
        return name

    def _size(self, token: Token) -> str:
        if token.type == "NAME":
            name = self._claim(token, "a size")
            self.declarations.setdefault(name, Declaration(name, "size", place=place_of(token)))
            return name
        if len(token) > limits.DIGITS or not 1 <= int(token) <= limits.FIXED_SIZE:
            raise refusal_at(f"a size lies between 1 and the limit of {limits.FIXED_SIZE}", token)
        name = str(int(token))
        self.declarations[name] = Declaration(name, "size", default=Fraction(name))
        return name

    def _range(self, span: Tree) -> str:
        first, last = span.children
        if first != "1":
            raise refusal_at("an index counts from 1", first, "1..n, for a set of n members")
        return self._size(last)

    def _letters(self, listed: Tree) -> tuple[Letter, ...]:
        found: list[Letter] = []
        for token in listed.children:
            if token not in self.letters:
                raise refusal_at(
                    f"{token} is not a declared index", token, f"index {token} in 1..n"
                )
            if self.letters[token] in found:
                rewrite = (
                    "a second letter for the set, as in index i, j in "
                    f"1..{self.letters[token].size}"
                )
                raise refusal_at(f"the index {token} is repeated", token, rewrite)
            limits.require(len(found) + 1, limits.LIVE_INDICES, "indices", place_of(token))
            found.append(self.letters[token])
        return tuple(found)

    def _type(self, written: Tree | None) -> tuple[Kind, str]:
        if written is None:
            return "real", ""
        first, *rest = written.children
        if isinstance(first, Tree):
            return "index", self._range(first)
        if first == "vector":
            return "vector", self._size(rest[0]) if rest else ""
        if first not in _SCALAR_KINDS or rest:
            choices = f"one of {', '.join(_SCALAR_KINDS)}, vector, vector(p) and in 1..m"
            raise refusal_at(f"{first}{'(…)' if rest else ''} is not a type", first, choices)
        return cast(Kind, str(first)), ""

    def _declare(
        self, keyword: Tree, token: Token, listed: Tree, written: Tree | None, default: Tree | None
    ) -> None:
        role = cast(Role, str(keyword.children[0]))
        name = self._claim(token, {"data": "data", "param": "a parameter"}.get(role, "a variable"))
        if name in ("x", "X") and role != "variable":
            twin = self.declarations.get(name.swapcase())
            if twin and twin.role in ("data", "param"):
                raise refusal_at(
                    "x and X cannot both be given, as the argument X binds to x", token
                )
        kind, size = self._type(written)
        declared = Declaration(name, role, self._letters(listed), kind, size, place=place_of(token))
        if role == "variable" and written is not None and kind in ("positive", "sign", "index"):
            reason = f"a variable of type {kind} does not range over a closed convex set"
            raise altering(reason, place_of(written), "nonnegative" if kind == "positive" else None)
        self.declarations[name] = (
            declared if default is None else self._with_default(declared, default)
        )

    def _with_default(self, declared: Declaration, written: Tree) -> Declaration:
        place = place_of(written)
        if declared.role == "variable" or declared.kind == "index":
            raise refusal(f"{declared.name} cannot have a default value", place)
        if (value := self.reader.constant(written, "a default value")) is None:
            raise refusal("a default value is a number", place)
        allowed = {"positive": value > 0, "nonnegative": value >= 0, "sign": abs(value) == 1}
        if not allowed.get(declared.kind, True):
            raise refusal(f"the default of {declared.name} is not of type {declared.kind}", place)
        if declared.is_vector and value != 0:
            raise refusal("the only default of a vector is 0", place)
        return replace(declared, default=value)

    def _name_default_space(self) -> None:
        """Plain `vector` has dimension d, unless d names something that is not a size."""
        space = "d"
        while space in self.claimed and self.claimed[space][0] != "a size":
            space += "_x"
        for name, declared in list(self.declarations.items()):
            if declared.is_vector and not declared.size:
                self.declarations[name] = replace(declared, size=space)
                self.declarations.setdefault(space, Declaration(space, "size"))

    def _constraint(
        self, token: Token, listed: Tree, first: Tree, relation: Token, second: Tree
    ) -> Constraint:
        name, letters, place = str(token), self._letters(listed), place_of(token)
        left, left_space = self.reader.read(first, letters)
        right, right_space = self.reader.read(second, letters)
        space = left_space or right_space
        if left_space != right_space and not (space and ZERO in (left, right)):
            raise refusal_at("the two sides are not of one type", relation)
        if space and relation != "==":
            reason = "vectors have no order, so only == relates them"
            raise refusal_at(reason, relation, BY_COORDINATES)
        used = {*free_letters(left), *free_letters(right)}
        if unused := [letter.name for letter in letters if letter not in used]:
            kept = ", ".join(letter.name for letter in letters if letter in used)
            reason = (
                f"the label ranges over the index {unused[0]}, which the constraint does not use"
            )
            raise refusal(reason, place, f"{name}[{kept}]:" if kept else f"{name}:")
        kind: Kind = "vector" if space else "real" if relation == "==" else "nonnegative"
        self.declarations[name] = Declaration(name, "multiplier", letters, kind, space, place=place)
        return Constraint(name, letters, left, cast(Relation, str(relation)), right, place)
