"""Opening a space: where a problem speaks of coordinates, its vectors become indexed scalars."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.positions import WHOLE, Cut
from svmsym.problem.primal import Constraint, Declaration
from svmsym.problem.tree import Letter, Node

_LETTERS = ("k", "j", "l", "q", "h")


class Coordinates:
    """While a problem is read, a vector's Ref with one index too many is a coordinate."""

    def __init__(
        self,
        letters: Mapping[str, Letter],
        parts: Mapping[Letter, Cut],
        declarations: dict[str, Declaration],
    ) -> None:
        self.letters, self.parts, self.declarations = letters, parts, declarations
        self.made_up: list[Letter] = []
        self.opened: set[str] = set()

    def letter(self, space: str, live: Iterable[Letter], *nodes: Node) -> Letter:
        """One over all the coordinates that is not in use, made up if none is declared."""
        busy = {*live, *(own for n in nodes for own in (*t.free_letters(n), *t.bound_letters(n)))}
        for letter in (*sorted(self.letters.values()), *self.made_up):
            if letter.size == space and letter not in busy and letter not in self.parts:
                return letter
        numbered = (f"{_LETTERS[0]}_{number}" for number in itertools.count(1))
        taken = {*self.letters, *self.declarations, *(letter.name for letter in self.made_up)}
        name = next(name for name in itertools.chain(_LETTERS, numbered) if name not in taken)
        self.made_up.append(Letter(name, space))
        return self.made_up[-1]

    def at(self, node: Node, letter: Letter) -> Node:
        """A vector expression's coordinate. A scalar stays as it is."""
        if isinstance(node, t.Ref) and self._space(node):
            return replace(node, indices=(*node.indices, letter))
        if isinstance(node, t.Dot | t.SquaredNorm | t.Norm):
            return node
        return t.map_operands(node, lambda operand: self.at(operand, letter))

    def open(self, node: Node, live: Collection[Letter] = ()) -> Node:
        """Inner products and norms in the opened spaces, written out."""
        if not self.opened:
            return node
        if isinstance(node, t.Dot | t.SquaredNorm | t.Norm):
            space = self._space(t.operands(node)[0])
            if space in self.opened:
                k = self.letter(space, live, node)
                entries = [self.open(self.at(v, k), (*live, k)) for v in t.operands(node)]
                if isinstance(node, t.Norm):
                    return t.reduction("length", (k,), entries[0], place=node.place)
                term = t.multiply(entries) if len(set(entries)) > 1 else t.power(entries[0], 2)
                return t.Sum(k, replace(term, place=node.place), place=node.place)
        return t.map_operands(node, lambda part: self.open(part, (*live, *t.binders(node))))

    def open_constraint(self, constraint: Constraint) -> Constraint:
        left, right, letters = constraint.left, constraint.right, constraint.letters
        multiplier = self.declarations[constraint.name]
        if multiplier.is_vector and multiplier.size in self.opened:
            k = self.letter(multiplier.size, letters, left, right)
            left, right, letters = self.at(left, k), self.at(right, k), (*letters, k)
            kind = "real" if constraint.relation == "==" else "nonnegative"
            self.declarations[constraint.name] = replace(_scalars(multiplier, k), kind=kind)  # type: ignore[arg-type]
        left, right = self.open(left, letters), self.open(right, letters)
        return replace(constraint, letters=letters, left=left, right=right)

    def open_declarations(self) -> None:
        """Last of all, as nothing tells a vector from a scalar after it."""
        for name, declared in sorted(self.declarations.items()):
            if declared.is_vector and declared.size in self.opened:
                letter = self.letter(declared.size, declared.letters)
                self.declarations[name] = _scalars(declared, letter)

    def _space(self, node: Node) -> str:
        if isinstance(node, t.Ref):
            declared = self.declarations[node.name]
            return declared.size if len(node.indices) < len(declared.shape) else ""
        if isinstance(node, t.Dot | t.SquaredNorm | t.Norm):
            return ""
        return max(map(self._space, t.operands(node)), default="")


def _scalars(vector: Declaration, letter: Letter) -> Declaration:
    trimmed = vector.trimmed and (*vector.trimmed, WHOLE)
    letters = (*vector.letters, letter)
    return replace(vector, letters=letters, kind="real", size="", trimmed=trimmed, opened=True)
