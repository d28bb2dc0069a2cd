"""A classifier's margin: the distance from its boundary to where its constraints put y·f(x)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy

from svmsym.atoms import SQRT
from svmsym.exercises.system import System, Values
from svmsym.ground.rationals import exact_value
from svmsym.problem import tree as t
from svmsym.symbolic.structure import structure_of


class Margin(NamedTuple):
    system: System
    level: t.Node
    squared_slope: t.Node

    @property
    def norm(self) -> t.Node:
        return t.Call(SQRT, (self.squared_slope,))

    @property
    def formula(self) -> t.Node:
        return t.Div(self.level, self.norm)

    def at(self, values: Values) -> sympy.Expr | None:
        """None where the slope is 0."""
        level, square = (
            sympy.Rational(exact_value(self.system.scalar(node)(*values)))
            for node in (self.level, self.squared_slope)
        )
        return level / sympy.sqrt(square) if square else None


def margin_of(system: System) -> Margin | None:
    """Where there are two classes, and one level for all samples."""
    structure = structure_of(system.lifted)
    levels: Iterator[t.Node] = (t.operands(demand.level)[1] for demand in structure.demands())
    if structure.classifier is None or len(found := list(levels)) != 1:
        return None
    if t.free_letters(found[0]) or found[0] == t.ZERO:
        return None
    return Margin(system, found[0], structure.classifier.squared_slope)
