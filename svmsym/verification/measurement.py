"""A bound on how far a primal point and its multipliers are from optimal.

For multipliers u ≥ 0, the least of the Lagrangian L(·, u) is a lower bound on the optimum. L is a
sum of parabolas and curved terms, each in its own entries v of the variables. A parabola is
‖∂L/∂v‖²/2c_v above its least value, given that the derivative is 0 wherever c_v = 0. A curved term
is above its own by a Fenchel–Young gap, given that u is in its domain. The multipliers are mended
until both hold. Hence

    primal − dual = Σ u·slack + Σ‖∂L/∂v‖²/2c_v + Σ Fenchel–Young gaps,

a sum of nonnegative terms. Its rounding is added to it, and so is each broken constraint's
violation, times the most that its multiplier can be.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, Data, KernelVectors
from svmsym.numeric.feature_space import in_features
from svmsym.numeric.values import masked
from svmsym.problem import tree as t
from svmsym.problem.primal import Constraint, Declaration
from svmsym.problem.records import Record, Stationarity
from svmsym.verification.curved import Curve, call_of, is_interval
from svmsym.verification.domains import domains_of
from svmsym.verification.equalities import Form
from svmsym.verification.estimates import Estimate
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.gram_rows import absorbed, without_matrix
from svmsym.verification.interior import inside
from svmsym.verification.prices import price_bound, strict_signs
from svmsym.verification.shrinking import by_shrinking

_LEAST_OBJECTIVE = 1e-280  # below this, the bounds on its rounding underflow
_UNMET = "no nearby multipliers meet the dual's equalities"
_OUTSIDE = f"{_UNMET} strictly inside its domain, so the infimum may not be attained"
_CANCELLED = 1e-9  # of a derivative's terms: what mending may yet remove


@dataclass(frozen=True)
class Slack:
    """One constraint. `residual` is g, or ‖g‖ for vectors. `price` bounds `weight`, |u|."""

    constraint: Constraint
    residual: Estimate
    weight: Array
    price: Array
    is_bounded: bool  # whether the dual proves the price, which is otherwise the largest weight

    @cached_property
    def violation(self) -> Array:
        """The most that it can be."""
        is_equality = self.constraint.relation == "=="
        return np.maximum((abs(self.residual) if is_equality else self.residual).upper, 0)

    def at(self, evaluator: Evaluator) -> Slack:
        return replace(self, residual=_residual(self.constraint, evaluator))


def _residual(constraint: Constraint, evaluator: Evaluator) -> Estimate:
    measure = evaluator.length if evaluator.scope[constraint.name].is_vector else evaluator.table
    return measure(constraint.residual, constraint.letters)


class Gradient(NamedTuple):
    """‖∂L/∂v‖, at the mended multipliers unless it is all `flat`, which mending makes 0."""

    name: str
    letters: Axes
    norm: Estimate
    curvature: Array
    flat: Array


class Measurement:
    """`data` holds every variable and multiplier of the lifted problem.

    `quick` multiplies the data in float64, and `exact` works in fractions. Float64 multipliers
    cannot balance terms that dwarf a variable, so a curved derivative is mended too, if its
    rounding costs more than `balanced`. A share `spare` of the multipliers may be given up, where
    that makes mending them quicker.
    """

    settled = False  # whether the gap and the constraints meet the tolerance that `measure` had
    rise = 0.0  # the relative cost of meeting the constraints exactly, where that was needed
    is_zero = False  # whether the optimum is established to be 0, and the point attains it

    def __init__(
        self,
        record: Record,
        data: Data,
        *,
        quick: bool = False,
        exact: bool = False,
        balanced: float | None = None,
        spare: float = 0.0,
    ) -> None:
        self.record, self.given = record, data
        lifted = record.lifted.problem
        self.dropped = strict_signs(record)
        usable = {d.name: self._usable(d) for d in lifted.unknowns}
        self.data, radii = in_features(data.with_values(usable), record.scope)
        self.radii = {name: Estimate.of(0 * r, exact=exact, error=r) for name, r in radii.items()}
        self.unmended = unmended = Evaluator(self.data, record.scope, exact, self.radii)
        unmended.products.quick = quick
        self.curves = [
            Curve(term, unmended, balanced, is_interval(lifted, call_of(term)))
            for term in record.kkt.curved
        ]
        curved = {name for term in record.kkt.curved for name in term.variables}
        self._plain = plain = [s for s in record.kkt.stationarity if s.variable not in curved]
        flat = self._mend(balanced, spare)
        evaluator = self.evaluator

        self.slacks = [self._slack(c) for c in lifted.constraints]
        self.written = self._as_written()
        self.gradients = [self._gradient(s, flat[s.variable]) for s in plain]
        self.primal = primal = evaluator.table(record.problem.objective)
        self.objective = float(primal.value)
        primal = primal if record.problem.sense == "minimize" else -primal
        self._lifting = primal + -evaluator.table(lifted.objective)
        descents = (self._descent(s, flat[s.variable]) for s in plain)
        self.curve_gaps = [curve.gaps(evaluator) for curve in self.curves]
        between = sum(
            (*descents, *(g.total() for g in self.curve_gaps)), self._slackness(evaluator)
        )
        self._dual = primal + -between

        self.bare_excess = float(between.value)
        broken = sum(_total(s.price * s.violation, s.violation > 0) for s in self.written)
        self.excess = max(float(between.upper), 0.0) + broken if self.is_mended else np.inf
        self.breaches = {domain: domain.breach(evaluator) for domain in domains_of(record.problem)}
        if any(breach.any() for breach in self.breaches.values()):
            self.excess, self.doubt = np.inf, "the point is not shown to be inside every domain"
        self.scale = abs(self.objective) or abs(self.bare_excess)
        if not np.isfinite(self.excess + self.objective):
            self.gap = np.inf
        elif abs(self.objective) > _LEAST_OBJECTIVE:
            self.gap = self.excess / self.scale
        else:  # only a dual bound of 0 can show that such an objective is optimal
            self.gap = max(self.excess / self.scale, 1) if self.scale else 1.0

    def _usable(self, declared: Declaration) -> Any:
        """Entries that do not exist are 0, and so are a multiplier's that have the wrong sign."""
        value = self.given.values[declared.name]
        if declared.name in self.dropped:
            return np.zeros(np.shape(value))
        if declared.where and isinstance(value, KernelVectors):
            kept = KernelVectors({n: masked(w, declared, self.given) for n, w in value.items()})
            if value.coordinates is not None:
                kept.coordinates = masked(value.coordinates, declared, self.given)
            return kept
        value = masked(value, declared, self.given)
        return np.maximum(value, 0) if declared.kind == "nonnegative" else value

    def _mend(self, balanced: float | None, spare: float) -> dict[str, Array]:
        """Returns where each variable's derivative is then 0, or the variable does not exist."""
        scope, lifted, start = self.record.scope, self.record.lifted.problem, self.unmended
        equalities, flat = [], {}
        for condition in self._plain:
            exists = self.data.exists(scope[condition.variable])
            wanted = self._to_mend(condition, balanced) & exists[..., None]
            flat[condition.variable] = np.asarray(wanted.all(axis=-1) | ~exists)
            form = Form(condition.derivative, condition.condition.letters, wanted)
            if wanted.all() and (found := without_matrix(lifted, condition.variable, form.tree)):
                form = form._replace(tree=found[0])
                start = absorbed(self.record, start, form, found[1])
            equalities.append(form)
        equalities += [form for curve in self.curves for form in curve.equalities]
        limits = [form for curve in self.curves for form in curve.limits]
        mended: Evaluator | None = self.unmended
        if limits or any(form.wanted.any() for form in equalities):
            unknowns = [d for d in lifted.multipliers if d.name not in self.dropped]
            shrinks = start is self.unmended
            mended = (
                (by_shrinking(start, unknowns, equalities, limits, spare) if shrinks else None)
                or inside(start, unknowns, equalities, limits=limits, steered=bool(balanced))
                or (by_shrinking(start, unknowns, equalities, limits, 1) if shrinks else None)
            )
        self.is_mended, self.evaluator = mended is not None, mended or self.unmended
        self.doubt = "" if mended else _OUTSIDE if limits else _UNMET
        return flat

    @cached_property
    def origin(self) -> Data:
        variables = self.record.problem.variables
        return self.data.with_values({v.name: 0 * self.data.values[v.name] for v in variables})

    @property
    def proves_nonnegative(self) -> bool:
        """Whether the dual shows that no feasible point is better than 0."""
        return self.is_mended and bool(self._dual.is_nonnegative)

    @property
    def scale_at_zero(self) -> float:
        """The size of the dual's terms, up to 1, which stands in for an objective of 0."""
        curved = (_total(g.norm.size**2 / g.curvature, g.curvature > 0) for g in self.gradients)
        return min(float(self._dual.size) + sum(curved) or 1.0, 1.0)

    def may_reach(self, tolerance: float) -> bool:
        """Whether the gap might meet the tolerance, were there no rounding and nothing to mend."""
        least = -float((-self._slackness(self.unmended)).upper)
        for slack in self.written:
            surely = slack.violation - 2 * slack.residual.radius
            least += _total(slack.price * surely, surely > 0)
        for curve, gaps in zip(self.curves, self.curve_gaps, strict=True):
            lower = np.fmin(gaps.lower, curve.gaps(self.unmended).lower)
            least += _total(lower, lower > 0)
        for g, condition in zip(self.gradients, self._plain, strict=True):
            given = self.unmended.length(condition.derivative, g.letters)
            norm = np.maximum(-(-given).upper - _CANCELLED * given.size, 0)
            least += _total(norm**2 / (2 * g.curvature), ~g.flat)
        # At the edge of a domain the rounding has no bound, and these may not be numbers.
        return bool(np.isfinite(self.objective) and not least > tolerance * abs(self.primal).upper)

    def _to_mend(self, condition: Stationarity, balanced: float | None) -> Array:
        """With a last axis for a vector's coordinates."""
        letters = condition.condition.letters
        curvature = -(-self.unmended.table(condition.curvature, letters)).upper[..., None]
        if not balanced:
            return (curvature <= 0) | (balanced is not None)
        sizes = self.unmended.coordinates(condition.derivative, letters).size
        rounding = EPSILON * np.reshape(sizes, (*curvature.shape[:-1], -1))
        return rounding**2 >= curvature * balanced

    def _slack(self, constraint: Constraint) -> Slack:
        multiplier = self.record.scope[constraint.name].ref
        residual = _residual(constraint, self.evaluator)
        weight = self.evaluator.length(multiplier, constraint.letters).upper
        if bound := price_bound(self.record, constraint):
            most = self.evaluator.table(t.when(bound.where, bound.right), bound.letters).upper
            return Slack(constraint, residual, weight, np.maximum(weight, most), True)
        return Slack(constraint, residual, weight, weight.max(), False)

    def _as_written(self) -> list[Slack]:
        """The user's own constraints, before lifting, and the signs that they declared."""
        own = {c.name: c for c in self.record.problem.constraints}
        introduced = {definition.name for definition in self.record.lifted.definitions}
        found = []
        for slack in self.slacks:
            constraint = own.get(slack.constraint.name, slack.constraint)
            if not introduced or introduced.isdisjoint(t.names_in(constraint.residual)):
                same = constraint == slack.constraint
                found.append(
                    slack if same else replace(slack, constraint=constraint).at(self.evaluator)
                )
        return found

    def _gradient(self, condition: Stationarity, flat: Array) -> Gradient:
        letters = condition.condition.letters
        derivative = t.when(self.record.scope[condition.variable].where, condition.derivative)
        norm = (self.unmended if flat.all() else self.evaluator).length(derivative, letters)
        curvature = self.unmended.table(condition.curvature, letters).value.astype(float)
        return Gradient(condition.variable, letters, norm, curvature, flat)

    def _slackness(self, evaluator: Evaluator) -> Estimate:
        """What lifting changed, less Σ u·g. For vectors that is only bounded."""
        total = self._lifting
        for slack in self.slacks:
            multiplier = self.record.scope[slack.constraint.name]
            if multiplier.is_vector:
                total = total.blurred(_total(slack.weight * slack.residual.upper))
            else:
                weights = evaluator.table(multiplier.ref, slack.constraint.letters)
                total += -(weights * slack.residual).total()
        return total

    def _descent(self, condition: Stationarity, flat: Array) -> Estimate:
        """Σ‖∂L/∂v‖²/2c over the entries that are curved."""
        evaluator, letters = self.evaluator, condition.condition.letters
        if flat.all():
            return Estimate.of(0, exact=evaluator.exact)
        curvature = evaluator.table(condition.curvature, letters)[~flat]
        squares = evaluator.squared_length(condition.derivative, letters)[~flat]
        return (squares * (curvature + curvature).reciprocal()).total()


def _total(array: Any, where: Any = True) -> float:
    return float(np.add.reduce(array, axis=None, where=where))
