"""A solution's numbers, arranged by its problem's structure for the pictures and the report."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.kernels import Precomputed
from svmsym.numeric.data import Axes
from svmsym.plot.canvas import class_label
from svmsym.plot.lettering import Label, letters_of
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint
from svmsym.render.brackets import applied
from svmsym.render.document import Text, text_of
from svmsym.render.maths import Math
from svmsym.render.names import symbol
from svmsym.render.sections.context import Context
from svmsym.symbolic.engine import derived
from svmsym.symbolic.structure import structure_of
from svmsym.verification.evaluation import Evaluator


@dataclass(frozen=True)
class Levels:
    """A demand in numbers, with a row a sample: slack aside, side·(value − level) ≥ 0."""

    constraint: Constraint
    value: Array
    level: Array
    side: Array
    multiplier: Array

    @property
    def slack(self) -> Array:
        if self.constraint.relation == "==" and not self.level.any():
            return np.zeros_like(self.value)  # it only names the score, as for a smooth loss
        short = self.side * (self.level - self.value)
        short = np.abs(short) if self.constraint.relation == "==" else short
        return np.where(short > 1e-6 * max(np.ptp(self.value), np.abs(self.level).max()), short, 0)


def common(values: Array) -> float | None:
    """The value that they all share, to rounding."""
    alike = values.size and np.ptp(values) <= 1e-7 * np.abs(values).max()
    return float(values.mean()) if alike else None


class Scene:
    def __init__(self, solution: Solution, style: Mapping[str, Any] | None = None) -> None:
        if not isinstance(solution, Solution):
            hint = ": pass one of its .solutions" * hasattr(solution, "solutions")
            raise DataError(f"expected a Solution, not {type(solution).__name__}{hint}")
        if solution._report is None:
            raise DataError("a loaded solution does not hold its training data: solve it again")
        self.solution, self.data = solution, solution._data
        self.record = derived(solution.problem).record
        self.problem, self.scope = self.record.lifted.problem, self.record.scope
        self._style = style or {}
        self._structure = structure_of(self.problem)
        self.x, self.kind = self._structure.x, self._structure.kind
        constraints = self.problem.constraints
        self.scalar_constraints = [c for c in constraints if not self.scope[c.name].is_vector]
        self._evaluator = Evaluator(self.data, self.scope)

    @cached_property
    def c(self) -> Context:
        """The letters for labels."""
        return letters_of(self.record, self._style)

    def table(self, node: t.Node, letters: Axes) -> Array:
        return self._evaluator.table(node, letters).value.astype(float)

    @cached_property
    def obstacle(self) -> str | None:
        """Why the decision function cannot be drawn over the features."""
        if self.kind == "other" or self.x is None:
            return "the problem has no decision function of samples x with at most one label each"
        if self._structure.point is None:
            return "the decision function needs more of a sample than x"
        if isinstance(self.solution.kernel, Precomputed):
            return "a precomputed kernel has no coordinates"
        if len(self.x.letters) + self.x.is_vector > 2:
            return "a sample is not one row of features"
        shape = self.data.values[self.x.name].shape
        count = shape[1] if len(shape) > 1 else 1
        usable = {"regression": (1,), "classes": (2,)}.get(self.kind, (1, 2))
        if count not in usable:
            return f"the data has {count} features, not {' or '.join(map(str, usable))}"
        return None

    @cached_property
    def points(self) -> Array:
        assert self.x is not None
        points = self.data.array(self.x.name)
        return points.reshape(len(points), -1)

    def groups(self, count: int) -> tuple[Array, list[Label]]:
        """Each sample's class from 0, and the classes' names."""
        classes = self.solution.classes
        if self.kind not in ("two classes", "classes") or classes is None:
            return np.zeros(count, int), ["sample"]
        y = self.data.values["y"]
        names = [class_label(self.c.bare(["y"]), label) for label in classes.tolist()]
        return (y if self.kind == "classes" else y > 0).astype(int), names

    @cached_property
    def demands(self) -> list[Levels]:
        found = []
        for demand in self._structure.demands():
            parts = (demand.value, demand.level, demand.side, demand.multiplier)
            found.append(Levels(demand.constraint, *(self.table(p, demand.letters) for p in parts)))
        return found

    def of_sample(self, name: str) -> Math:
        """As in xᵢ."""
        return self.c.math.entry(name, [self.c.math(self.scope[name].letters[0])])

    def function(self, *, of_sample: bool = False) -> Math:
        """f(x), or f(xᵢ)."""
        assert self.x is not None
        point = self.of_sample(self.x.name) if of_sample else self.c.bare([self.x.name])
        return applied(symbol(self.c.math.function), point)

    def worded(self, sentence: str) -> Text:
        """A solver's or verifier's remark, with the unknowns that it names in the chosen style."""
        if not self._style:
            return (sentence,)
        own = (d.name for d in self.problem.unknowns if len(d.name) > 1)
        letters = {name: self.c.bare([name]) for name in own}
        if classifier := self._structure.classifier:
            letters["‖θ‖"] = self.c.math(t.call("sqrt", [classifier.squared_slope]))
        return text_of(*(letters.get(part, part) for part in re.split(r"(‖θ‖|\w+)", sentence)))

    def multiplier_name(self, constraint: Constraint) -> Math:
        return self.c.math.entry(constraint.name, list(map(self.c.math, constraint.letters)))

    def ceiling(self, constraint: Constraint) -> tuple[float, Math | str] | None:
        """The multiplier's upper bound and its formula, where all its entries share one."""
        for condition in self.record.dual.conditions if self.record.dual else ():
            bounded = condition.left == t.Ref(constraint.name, condition.letters)
            if bounded and condition.relation == "<=":
                value = common(self.table(condition.right, condition.letters))
                if value is not None and self.problem.is_constant(condition.right):
                    formula = self.c.math(condition.right)
                    telling = t.names_in(condition.right) and len(formula.text) <= 16
                    return value, formula if telling else "bound"
        return None
