"""The variables, constraints and multipliers that lifting adds, and their names."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic

from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint, Declaration, Kind, P, Relation
from svmsym.problem.tree import Letter, Node, Where

RESIDUALS = ("e", "u", "v", "w")
SIGN_MULTIPLIERS = ("mu", "eta", "kappa", "omega", "tau", "psi", "chi")
_MULTIPLIERS = ("beta", "eta", "kappa", "omega", "tau", "psi", "chi")


@dataclass(frozen=True)
class Definition:
    """name[letters] = value."""

    name: str
    letters: tuple[Letter, ...]
    value: Node


def fresh_name(preferred: Iterable[str], taken: Collection[str]) -> str:
    """The first preferred name whose letter is unused, or else the first one, numbered."""
    names = list(preferred)
    letters = {name.split("_")[0] for name in taken}
    for name in names:
        if name not in letters:
            return name
    numbered = (f"{names[0]}_{number}" for number in itertools.count(1))
    return next(
        name for name in numbered if not any(f"{other}_".startswith(f"{name}_") for other in taken)
    )


class Additions(Generic[P]):
    """`problem` is the user's, with the new names declared as they come."""

    def __init__(self, problem: P) -> None:
        self.declarations = dict(problem.declarations)
        self.problem = replace(problem, declarations=self.declarations)
        self.constraints: list[Constraint] = []
        self.definitions: list[Definition] = []
        self._in_force: Where = ()

    @contextmanager
    def under(self, where: Where) -> Iterator[None]:
        """What is added meanwhile exists only where these conditions hold."""
        outer = self._in_force
        self._in_force = tuple(dict.fromkeys(outer + where))
        try:
            yield
        finally:
            self._in_force = outer

    def extent(self, value: Node, over: Iterable[Letter] = ()) -> tuple[tuple[Letter, ...], Where]:
        """The conditions in force that bear on the value, and the letters of all three.

        All bear on a function with a domain, which must not be imposed where one of them fails.
        """
        held, before = {*t.free_letters(value), *over}, None
        calls = (part for part in t.walk(value) if isinstance(part, t.Call))
        if any(own.domain.sign for call in calls for own in call.atom.arguments):
            held.update(*map(t.free_letters, self._in_force))
        while held != before:
            before = set(held)
            own = (set(t.free_letters(condition)) for condition in self._in_force)
            held = held.union(*(letters for letters in own if letters & before))
        kept = tuple(c for c in self._in_force if held.issuperset(t.free_letters(c)))
        return tuple(sorted(held)), kept

    def fresh(self, preferred: Iterable[str]) -> str:
        return fresh_name(preferred, {*self.declarations, *(i.name for i in self.problem.letters)})

    def multiplier(self, node: Node) -> str:
        """By custom, α belongs to the constraint that holds the samples."""
        samples = any(self.declarations[name].role == "data" for name in t.names_in(node))
        return self.fresh(("alpha", *_MULTIPLIERS) if samples else _MULTIPLIERS)

    def variable(
        self, preferred: Iterable[str], value: Node, space: str = "", over: Iterable[Letter] = ()
    ) -> Declaration:
        name, (letters, where) = self.fresh(preferred), self.extent(value, over)
        kind: Kind = "vector" if space else "real"
        self.declarations[name] = Declaration(
            name, "variable", letters, kind, space, place=value.place, where=where
        )
        self.definitions.append(Definition(name, letters, t.when(where, value)))
        return self.declarations[name]

    def constrain(
        self,
        name: str,
        variable: Declaration,
        relation: Relation,
        value: Node,
        letters: tuple[Letter, ...] = (),
        where: Where = (),
        left: Node | None = None,
    ) -> None:
        """`variable relation value`, over the variable's own entries and these further letters."""
        own = replace(variable, kind="real", size="") if left else variable
        letters, where = variable.letters + letters, tuple(dict.fromkeys(variable.where + where))
        kind: Kind = own.kind if relation == "==" else "nonnegative"
        self.declarations[name] = replace(
            own, name=name, role="multiplier", kind=kind, letters=letters, where=where, bounds=None
        )
        self.constraints.append(
            Constraint(name, letters, left or variable.ref, relation, value, variable.place, where)
        )

    def points(self, matrix: Declaration) -> Declaration:
        """A semidefinite matrix holds the inner products of some vectors."""
        for declared in self.declarations.values():
            if declared.gram == matrix.name:
                return declared
        space = self.fresh(("r", "s", "q"))
        self.declarations[space] = Declaration(space, "size")
        name, letters = self.fresh(("p", "q", "z")), matrix.letters[:-1]
        self.declarations[name] = Declaration(
            name, "data", letters, "vector", space, place=matrix.place, gram=matrix.name
        )
        return self.declarations[name]
