"""How far a primal point and its multipliers are from optimal.

For multipliers u ≥ 0, the least of the Lagrangian L(·, u) is a lower bound on the optimum. L is a
sum of parabolas, one for each entry v of a variable, so that least value is L − Σ‖∂L/∂v‖²/2c_v,
given that the derivative is 0 wherever c_v = 0. Hence

    primal − dual = Σ u·slack + Σ‖∂L/∂v‖²/2c_v,

a sum of nonnegative terms in which nothing cancels. What the identity assumes is charged for:
- a broken constraint costs its violation times the most that its multiplier can be;
- derivatives that should be 0 cost what moving the multipliers to make them so could cost;
- each term is widened by its own rounding.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint
from svmsym.problem.records import Record
from svmsym.verification.estimates import Estimate, magnitude
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.repair import Gradient, repair_share


@dataclass(frozen=True)
class Slack:
    """One constraint. `residual` is g, or ‖g‖ for vectors. `price` bounds `weight`, |u|."""

    constraint: Constraint
    residual: Estimate
    weight: Array
    price: Array
    is_bounded: bool  # whether the dual proves the price, which is otherwise an estimate

    @property
    def violation(self) -> Array:
        value = self.residual.value.astype(float)
        return np.abs(value) if self.constraint.relation == "==" else np.maximum(value, 0)

    @property
    def possible_violation(self) -> Array:
        value = self.residual.value.astype(float)
        return np.maximum(
            (np.abs(value) if self.constraint.relation == "==" else value) + self.residual.radius, 0
        )


class Measurement:
    """`data` holds every variable and multiplier of the lifted problem.

    A multiplier with no upper bound is taken to be no larger than the largest of its name, here
    or in `optimum`.
    """

    def __init__(
        self, record: Record, data: Data, optimum: Data | None = None, *, exact: bool = False
    ) -> None:
        self.record, self.given = record, data
        self._optimum = optimum and Evaluator(optimum, record.scope)
        lifted = record.lifted.problem
        clipped = {
            d.name: np.maximum(data.values[d.name], 0)
            for d in lifted.multipliers
            if d.kind == "nonnegative"
        }
        self.data = data.with_values(clipped)
        self.evaluator = evaluator = Evaluator(self.data, record.scope, exact)
        self.slacks = [self._slack(c) for c in lifted.constraints]
        self.gradients = [
            Gradient(
                s.variable,
                s.condition.letters,
                s.derivative,
                evaluator.length(s.derivative, s.condition.letters),
                evaluator.table(s.curvature, s.condition.letters).value.astype(float),
            )
            for s in record.kkt.stationarity
        ]
        self.written = self._as_written()
        self.primal = evaluator.table(record.problem.objective)
        self.objective = float(self.primal.value)
        self._bound()

    def _residual(self, constraint: Constraint) -> Estimate:
        measure = (
            self.evaluator.length
            if self.record.scope[constraint.name].is_vector
            else self.evaluator.table
        )
        return measure(constraint.residual, constraint.letters)

    def _slack(self, constraint: Constraint) -> Slack:
        multiplier, residual = self.record.scope[constraint.name].ref, self._residual(constraint)
        weight = magnitude(self.evaluator.length(multiplier, constraint.letters).value)
        for bound in self.record.dual.conditions if self.record.dual else ():
            if bound.relation == "<=" and bound.left == t.Ref(constraint.name, bound.letters):
                most = self.evaluator.table(bound.right, bound.letters).value.astype(float)
                return Slack(constraint, residual, weight, np.maximum(weight, most), True)
        best = self._optimum.length(multiplier, constraint.letters).value if self._optimum else 0
        price = np.maximum(weight.max(), magnitude(best).max())
        return Slack(constraint, residual, weight, price, False)

    def _as_written(self) -> list[Slack]:
        """The user's own constraints, before lifting, and the signs that they declared."""
        own = {c.name: c for c in self.record.problem.constraints}
        introduced = {definition.name for definition in self.record.lifted.definitions}
        found = []
        for slack in self.slacks:
            constraint = own.get(slack.constraint.name, slack.constraint)
            if introduced.isdisjoint(t.names_in(constraint.left)):
                found.append(
                    replace(slack, constraint=constraint, residual=self._residual(constraint))
                )
        return found

    def _bound(self) -> None:
        primal = self.primal if self.record.problem.sense == "minimize" else -self.primal
        lifted = self.evaluator.table(self.record.lifted.problem.objective)
        self.bare_excess = (
            float((primal + -lifted).value)
            + sum(self._weighted_slack(slack) for slack in self.slacks)
            + sum(_descent(g, magnitude(g.norm.value)) for g in self.gradients)
        )
        self.excess = max(self.bare_excess, 0) + self._doubt()
        self.scale = abs(self.objective) or abs(self.bare_excess)
        self.is_zero = self._is_zero()
        if not np.isfinite(self.excess + self.objective):
            self.gap = np.inf
        elif self.is_zero or self.excess == 0:
            self.gap = 0.0
        else:
            self.gap = self.excess / self.scale if self.scale else np.inf

    def _doubt(self) -> float:
        share, mended = repair_share(self.record.lifted.problem, self.evaluator, self.gradients)
        doubt = 2 * float(self.primal.radius) + share * abs(self.objective)
        for slack in self.slacks:
            residual = slack.residual
            doubt += _total(slack.weight * (residual.radius + share * magnitude(residual.value)))
        doubt += sum(_total(slack.price * slack.possible_violation) for slack in self.written)
        for gradient in self.gradients:
            norm, variable = magnitude(gradient.norm.value), self.record.scope[gradient.name]
            widest = norm + gradient.norm.radius + share * gradient.norm.size
            doubt += _descent(gradient, widest) - _descent(gradient, norm)
            if gradient.name not in mended and gradient.flat.any():
                reach = magnitude(self.evaluator.length(variable.ref, gradient.letters).value)
                doubt += _total(gradient.flat * norm * reach)
        return doubt

    def _weighted_slack(self, slack: Slack) -> float:
        """−Σ u·g. For vectors it is bounded from above."""
        name, residual = slack.constraint.name, slack.residual.value.astype(float)
        if self.record.scope[name].is_vector:
            return _total(slack.weight * residual)
        return -_total(self.data.values[name] * residual)

    def _is_zero(self) -> bool:
        """Whether both objectives are 0 to rounding, so that no relative gap exists."""
        noise = 8 * EPSILON * float(self.primal.size)
        if abs(self.objective) > noise:
            return False
        noise += sum(
            8 * EPSILON * _total(slack.weight * slack.residual.size) for slack in self.slacks
        )
        noise += sum(
            _descent(gradient, 32 * EPSILON * gradient.norm.size) for gradient in self.gradients
        )
        if self.objective:
            # It must be nothing beside a trivial point's objective too, not just beside its terms.
            names = [variable.name for variable in self.record.problem.variables]
            trivial = self._objective_without(names) or max(
                self._objective_without([n]) for n in names
            )
            noise = min(noise, 4 * EPSILON * trivial)
        self.noise = noise
        return self.excess <= noise and abs(self.objective) <= noise

    def _objective_without(self, names: list[str]) -> float:
        data = self.data.with_values({name: 0 * self.data.values[name] for name in names})
        return abs(
            float(Evaluator(data, self.record.scope).table(self.record.problem.objective).value)
        )


def _total(array: Any) -> float:
    return float(np.add.reduce(array, axis=None))


def _descent(gradient: Gradient, norm: Array) -> float:
    """Σ‖∂L/∂v‖²/2c over the entries that are curved."""
    if not gradient.curvature.any():
        return 0.0
    return float(np.sum(norm * norm / (2 * gradient.curvature), where=gradient.curvature > 0))
