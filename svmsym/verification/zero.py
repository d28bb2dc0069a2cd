"""Whether the optimum is 0, where no relative gap exists, and the point attains it.

That nothing is better than 0 must be proved, by the objective's form or by a dual bound. That the
point attains 0 is judged to the rounding of the problem's own constants, which no point can widen.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array
from svmsym.kernels import Polynomial
from svmsym.numeric.data import Axes, Data
from svmsym.numeric.feature_space import in_features
from svmsym.problem import Problem
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, space_of
from svmsym.problem.ranges import range_of
from svmsym.verification.estimates import Estimate, magnitude, widened
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.measurement import Measurement
from svmsym.verification.wide_products import MOST_EXACT

ROUNDING = 32 * EPSILON  # of the largest constant
_UNEVEN = 100  # how far an entry may borrow the rounding of a larger one
_PRODUCTS = (t.Dot, t.SquaredNorm, t.Norm)
_MOST_ABSOLUTE = 1e-6  # whatever the constants and the tolerance


class _Forgiving(Evaluator):
    """A sum that cancels to the rounding of its terms is 0, if that is within `noise` too."""

    noise, largest = 0.0, 0.0

    def _value(self, node: t.Node, axes: Axes) -> Estimate:
        estimate = super()._value(node, axes)
        if not isinstance(node, t.Add):
            return estimate
        # A curved function may near a sum's 0 without ever reaching it.
        forgiven = self._forgiven(estimate, self._half_its_terms(node, axes))
        return estimate if any(map(self._is_curved, t.walk(node))) else forgiven

    def _half_its_terms(self, node: t.Add, axes: Axes) -> Array | float:
        """A square whose base was not forgiven is no rounding, so other terms must cancel it."""
        terms = [term.operand if isinstance(term, t.Neg) else term for term in node.terms]
        squares = (p for p in terms if isinstance(p, t.SquaredNorm) or t.exponent_of(p) == 2)
        if all(space_of(t.operands(p)[0], self.scope) in self.data.kernels for p in squares):
            return np.inf
        return sum(magnitude(self._value(term, axes).value) for term in terms) / 2

    def _is_curved(self, node: t.Node) -> bool:
        is_rounded = isinstance(node, t.Call | t.Reduction) and node.atom.ball is not None
        return (is_rounded or isinstance(node, t.Norm)) and any(
            self.scope[name].role == "variable" for name in t.names_in(node)
        )

    def _coordinates(self, node: t.Node, letters: Axes) -> Estimate:
        return self._forgiven(super()._coordinates(node, letters))

    def _forgiven(self, estimate: Estimate, most: Array | float = np.inf) -> Estimate:
        size = float(np.max(estimate.size, where=np.isfinite(estimate.size), initial=0))
        self.largest = max(self.largest, size)
        kept = abs(estimate).upper > np.minimum(
            np.minimum(self.noise, most), ROUNDING * np.minimum(size, _UNEVEN * estimate.size)
        )
        return estimate.mapped(lambda array: np.where(kept, array, 0 * array))


def _zeroed(data: Data, declarations: Iterable[Declaration]) -> Data:
    return data.with_values({d.name: 0 * data.values[d.name] for d in declarations})


def largest_constant(measured: Measurement) -> float:
    """The size of the largest sum in the problem, when every variable is 0."""
    problem = measured.record.problem
    evaluator = _Forgiving(measured.origin, measured.record.scope)
    evaluator.table(problem.objective)
    for constraint in problem.constraints:
        evaluator.length(constraint.residual, constraint.letters)
    return evaluator.largest


def is_zero(measured: Measurement, tolerance: float) -> bool:
    record, most, exact = measured.record, min(tolerance, _MOST_ABSOLUTE), measured.evaluator.exact
    if not abs(measured.primal).upper <= most or any(map(np.any, measured.breaches.values())):
        return False
    noise, values = min(ROUNDING * largest_constant(measured), most), measured.given.values
    cleared = {
        v.name: values[v.name] * (magnitude(values[v.name]) > noise)
        for v in record.problem.variables
        if not isinstance(values[v.name], dict)
    }
    points = [(measured.given, noise), (measured.given.with_values(cleared), noise)]
    if abs(measured.primal).upper <= ROUNDING * measured.scale_at_zero:
        points.append((_zeroed(measured.given, record.lifted.problem.variables), 0.0))
    point = next((point for point, noise in points if _attains_zero(measured, point, noise)), None)
    if point is None:
        return False
    reach = range_of(record.problem.objective, record.scope)
    if reach.nonzero:
        return False
    if (
        measured.proves_nonnegative
        or (reach if record.problem.sense == "minimize" else -reach).low >= 0
    ):
        return True
    multipliers, curved = record.lifted.problem.multipliers, record.kkt.curved
    weights = t.names_in(t.add(term.weight for term in curved))
    weights -= t.names_in(t.add(slope for term in curved for slope in term.slopes))
    point = _zeroed(point, (d for d in multipliers if d.name in weights))
    starts = [(_zeroed(point, multipliers), None), (point, 0.0)]
    if exact and (monomials := _in_monomials(record.lifted.problem, point)):
        starts.append((monomials, 0.0))
    return any(
        Measurement(record, start, exact=exact, balanced=balanced).proves_nonnegative
        for start, balanced in starts
    )


def _in_monomials(lifted: Problem, point: Data) -> Data | None:
    """With exact monomials for a polynomial kernel's features, and 0 for its vectors.

    The same combinations of points vanish. So a bound at 0 carries over, unless the problem takes
    the inner product of two points.
    """
    kernel = next(iter(point.kernels.values()), None)
    if len(point.kernels) != 1 or not isinstance(kernel, Polynomial) or kernel.coef0 < 0:
        return None
    [space], trees = point.kernels, (lifted.objective, *(c.residual for c in lifted.constraints))
    members = [d for d in lifted.declarations.values() if d.is_vector and d.size == space]
    points = {d.name for d in members if d.name in point.values and d in lifted.givens}
    products = (p for tree in trees for p in t.walk(tree) if isinstance(p, _PRODUCTS))
    width = point.sizes[space] + bool(kernel.coef0)
    count = math.comb(width + kernel.degree - 1, kernel.degree)
    if (
        any(all(t.names_in(side) & points for side in t.operands(p)) for p in products)
        or any(d.role == "multiplier" for d in members)
        or count * sum(point.values[name].shape[0] for name in points) > MOST_EXACT / 10
    ):
        return None
    values = {
        d.name: np.zeros((point.count(d.letters), count)) for d in members if d.role == "variable"
    }
    factors = list(itertools.combinations_with_replacement(range(width), kernel.degree))
    for name in points:
        padded = np.pad(point.array(name), ((0, 0), (0, 1)), constant_values=1)
        values[name] = widened(padded, exact=True)[:, factors].prod(axis=-1)
    return replace(point.with_values(values), sizes={**point.sizes, space: count}, kernels={})


def _attains_zero(measured: Measurement, point: Data, noise: float) -> bool:
    scope = measured.record.scope
    evaluator = _Forgiving(
        in_features(point, scope)[0], scope, measured.evaluator.exact, measured.radii
    )
    evaluator.noise = noise
    if not evaluator.table(measured.record.problem.objective).is_zero:
        return False
    if any(domain.breach(evaluator).any() for domain in measured.breaches):
        return False
    for constraint in (slack.constraint for slack in measured.written):
        if constraint.relation == "==":
            holds = evaluator.length(constraint.residual, constraint.letters).upper <= 0
        else:
            holds = (-evaluator.table(constraint.residual, constraint.letters)).is_nonnegative
        if not holds.all():
            return False
    return True
