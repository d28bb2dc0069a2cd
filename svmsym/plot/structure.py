"""What a problem asks of its decision function at each sample, read from its constraints.

A constraint whose g is ±(f(x_i) − level_i) once its slack is left out holds the sample to a level
of f. That is a classifier's margin, the edge of a regression's tube, or a one-class boundary.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.kernels import Precomputed
from svmsym.numeric.data import Axes
from svmsym.plot.canvas import shortened
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint
from svmsym.render.names import symbol
from svmsym.render.typesetting import Typesetter
from svmsym.symbolic.algebra import Monomial, Poly
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.classifier import on_samples
from svmsym.symbolic.engine import derived
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.kernel_form import features
from svmsym.verification.evaluation import Evaluator

Kind = Literal["two classes", "classes", "regression", "one class", "other"]


@dataclass(frozen=True)
class Demand:
    """Slack aside, it asks for side·(value − level) ≥ 0. Each array has a row a sample.

    The value is f(x_i), or with several classes the lead of f_{y_i}(x_i) over each f_k(x_i).
    """

    constraint: Constraint
    value: Array
    level: Array
    side: Array
    multiplier: Array

    @property
    def slack(self) -> Array:
        short = self.side * (self.level - self.value)
        short = np.abs(short) if self.constraint.relation == "==" else short
        return np.where(short > 1e-6 * max(np.ptp(self.value), np.abs(self.level).max()), short, 0)


def common(values: Array) -> float | None:
    """The value that they all share, to rounding."""
    alike = values.size and np.ptp(values) <= 1e-7 * np.abs(values).max()
    return float(values.mean()) if alike else None


class Structure:
    def __init__(self, solution: Solution) -> None:
        if not isinstance(solution, Solution):
            hint = ": pass one of its .solutions" * hasattr(solution, "solutions")
            raise DataError(f"expected a Solution, not {type(solution).__name__}{hint}")
        if solution._report is None:
            raise DataError("a loaded solution does not hold its training data: solve it again")
        self.solution, self.data = solution, solution._data
        self.record = derived(solution.problem).record
        self.problem, self.scope = self.record.lifted.problem, self.record.scope
        self.x, self.y = features(self.problem), self.scope.get("y")
        self._evaluator = Evaluator(self.data, self.scope)

    def table(self, node: t.Node, letters: Axes) -> Array:
        return self._evaluator.table(node, letters).value.astype(float)

    @cached_property
    def kind(self) -> Kind:
        x, y, decision = self.x, self.y, self.problem.decision
        if decision is None or x is None or not x.letters:
            return "other"
        free = [letter.size for letter in t.free_letters(decision)]
        if y is None or y.role != "data":
            return "other" if free else "one class"
        if [letter.size for letter in y.letters] != [x.letters[0].size]:
            return "other"
        if y.kind == "index":
            return "classes" if free == [y.size] else "other"
        if free or y.is_vector:
            return "other"
        return "two classes" if y.kind == "sign" else "regression"

    @cached_property
    def obstacle(self) -> str | None:
        """Why the decision function cannot be drawn over the features."""
        if self.kind == "other" or self.x is None:
            return "the problem has no decision function of samples x with at most one label each"
        if [d.name for d in self.problem.inputs] != [t.NEW + self.x.name]:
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

    def groups(self, count: int) -> tuple[Array, list[str]]:
        """Each sample's class from 0, and the classes' names."""
        classes = self.solution.classes
        if self.kind not in ("two classes", "classes") or classes is None:
            return np.zeros(count, int), ["sample"]
        y = self.data.values["y"]
        names = [f"y = {shortened(label, 24)}" for label in classes.tolist()]
        return (y if self.kind == "classes" else y > 0).astype(int), names

    @cached_property
    def demands(self) -> list[Demand]:
        if self.kind == "other":
            return []
        return [found for c in self.scalar_constraints() if (found := self._demand(c))]

    def scalar_constraints(self) -> Iterator[Constraint]:
        return (c for c in self.problem.constraints if not self.scope[c.name].is_vector)

    def multiplier_name(self, constraint: Constraint) -> str:
        return symbol(constraint.name, [symbol(i.name) for i in constraint.letters]).text

    def ceiling(self, constraint: Constraint) -> tuple[float, str] | None:
        """The multiplier's upper bound and its formula, where all its entries share one."""
        for condition in self.record.dual.conditions if self.record.dual else ():
            bounded = condition.left == t.Ref(constraint.name, condition.letters)
            if bounded and condition.relation == "<=":
                value = common(self.table(condition.right, condition.letters))
                if value is not None and self.problem.is_constant(condition.right):
                    formula = Typesetter(self.scope)(condition.right).text
                    telling = t.names_in(condition.right) and len(formula) <= 16
                    return value, formula if telling else "bound"
        return None

    def _demand(self, constraint: Constraint) -> Demand | None:
        assert self.x is not None and self.problem.decision is not None
        free = t.free_letters(self.problem.decision)
        wanted = [letter.size for letter in (self.x.letters[0], *free)]
        letters = tuple(sorted(constraint.letters, key=lambda i: i.size != wanted[0]))
        if [letter.size for letter in letters] != wanted:
            return None
        own = tuple(t.Letter(f"${number}", size) for number, size in enumerate(wanted))
        value, label = on_samples(self.problem.decision, own[0], training=True), t.Ref("y", own[:1])
        if free:
            value = t.subtract(*(t.reindex(value, {free[0]: k}) for k in (label, own[1])))
        renamed = t.reindex(constraint.residual, dict(zip(letters, own, strict=True)))
        residual, unit = expand(renamed, self.scope), label if self.kind == "two classes" else t.ONE
        for side in (unit, t.Neg(unit)):
            rest = residual + expand(t.Mul((side, value)), self.scope)
            if self.x.name not in rest.names():
                level = t.Mul((side, tidy(self._without_slack(rest, own[0]))))
                multiplier = t.reindex(
                    self.scope[constraint.name].ref,
                    dict(zip(letters, own, strict=True)),
                )
                parts = (self.table(node, own) for node in (value, level, side, multiplier))
                return Demand(constraint, *parts)
        return None

    def _without_slack(self, rest: Poly, sample: t.Letter) -> Poly:
        """Slack is a variable for each sample, or else a fitted function of its other data."""

        def variables(monomial: Monomial) -> list[str]:
            return [name for name in monomial.names() if self.scope[name].role == "variable"]

        own = [
            name
            for name in rest.names()
            if self.scope[name].role == "variable"
            if any(letter.size == sample.size for letter in self.scope[name].letters)
        ]
        rest = rest.without(own)
        fitted = rest.select(lambda m: variables(m) and m.names() - {*variables(m), "y"})
        return rest.select(lambda monomial: not variables(monomial)) if fitted else rest
