"""A problem in the multipliers alone, whether it was derived or written by hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.records import Condition
from svmsym.problem.unparse import unparse


@dataclass(frozen=True)
class DualProgram:
    """Maximise `gain` under `conditions`, once the `definitions` have been applied in order."""

    gain: t.Node
    conditions: tuple[Condition, ...]
    definitions: tuple[Definition, ...] = ()

    @property
    def nodes(self) -> tuple[t.Node, ...]:
        return (self.gain, *map(margin_of, self.conditions))

    def names(self) -> set[str]:
        return t.names_in(t.Add(self.nodes))

    def parts(self) -> Iterator[tuple[t.Node, tuple[t.Letter, ...], t.Where]]:
        """Every sub-expression, with the letters and the conditions that it stands under."""
        yield from _parts(self.gain, (), ())
        for condition in self.conditions:
            yield from _parts(margin_of(condition), condition.letters, ())

    def domain(self) -> Iterator[Condition]:
        """What its functions ask of their arguments."""
        for part, letters, where in self.parts():
            for k, argument in enumerate(part.arguments if isinstance(part, t.Call) else ()):
                if part.atom.argument(k).domain.sign:  # type: ignore[attr-defined]
                    yield stating(argument, letters, where)


def _parts(
    node: t.Node, letters: tuple[t.Letter, ...], where: t.Where
) -> Iterator[tuple[t.Node, tuple[t.Letter, ...], t.Where]]:
    yield node, letters, where
    inner = (*where, *node.where) if isinstance(node, t.When | t.Reduction) else where
    for operand in t.operands(node):
        yield from _parts(operand, (*letters, *t.binders(node)), inner)


def stating(node: t.Node, letters: tuple[t.Letter, ...], where: t.Where) -> Condition:
    """node ≥ 0, over those of the letters that it needs."""
    used = t.free_letters(t.When(where, node))
    kept = tuple(letter for letter in dict.fromkeys(letters) if letter in used)
    return Condition("", kept, node, ">=", t.ZERO, where=where)


def margin_of(condition: Condition) -> t.Node:
    """By how much it holds, which is 0 where it does not apply."""
    difference = t.subtract(condition.left, condition.right)
    return t.when(
        condition.where, t.negate(difference) if condition.relation == "<=" else difference
    )


def substituted(node: t.Node, definition: Definition) -> t.Node:
    if isinstance(node, t.Ref) and node.name == definition.name:
        return t.reindex(definition.value, dict(zip(definition.letters, node.indices, strict=True)))
    return t.map_operands(node, lambda operand: substituted(operand, definition))


def written(condition: Condition) -> str:
    where = f" for {' and '.join(map(unparse, condition.where))}" if condition.where else ""
    return f"{unparse(condition.left)} {condition.relation} {unparse(condition.right)}{where}"
