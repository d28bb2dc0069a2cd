"""The report on a primal point and its multipliers: one row for each optimality condition.

One relative tolerance τ sets them all. Each residual is allowed what would move the objective by
τ of its value, so the tolerances follow the scale of the data and of the problem. Rounding is added
to the residuals, and never to what they are allowed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.records import Record
from svmsym.problem.unparse import unparse, unparse_constraint
from svmsym.report import Report, Row
from svmsym.symbolic.kernel_form import sample_set
from svmsym.verification.definiteness import definiteness_rows
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.feasibility import rise
from svmsym.verification.margin import margin_row
from svmsym.verification.measurement import Measurement, Slack
from svmsym.verification.prices import steps_of
from svmsym.verification.rows import Residuals, summarise
from svmsym.verification.wide_products import MOST_EXACT, can_sharpen, is_large
from svmsym.verification.zero import is_zero, largest_constant

_written, _spelt = lru_cache(maxsize=1024)(unparse_constraint), lru_cache(maxsize=1024)(unparse)
_UNSEEN = 1e-8  # a gap that may as well be all rounding
_QUICK_IN_FRACTIONS = 2**12  # entries of a table
_NEARLY_ZERO = 1e-12  # an objective that is worth trying as 0 in fractions


def measure(
    record: Record, data: Data, tolerance: float = np.inf, hasty: bool = False
) -> Measurement:
    """Where rounding may be all that misses the tolerance, it measures again in fractions.

    A solve that was cut short is `hasty`: it wants a bound soon, even if that is looser.
    """
    spare = 1.0 if hasty else tolerance / 5
    with np.errstate(all="ignore"):
        if tolerance <= _UNSEEN and is_large(data):
            best = Measurement(record, data, quick=True, spare=max(spare, 1e-6))
            if _settle(best, tolerance) or (hasty and best.gap > _UNSEEN):
                return best
        best = Measurement(record, data, spare=spare)
        if _settle(best, tolerance) or (hasty and is_large(data, _QUICK_IN_FRACTIONS)):
            return best
        hopeful = best.may_reach(tolerance)
        if hopeful and best.objective:
            best.doubt = best.doubt or "rounding hides the answer, and fractions cost too much"
        with suppress(ArithmeticError, ValueError):  # the fractions overflow float64 or memory
            if (hopeful or abs(best.objective) <= _NEARLY_ZERO) and _can_be_exact(best):
                best = Measurement(record, data, exact=True)
                unbalanced = not (_settle(best, tolerance) or best.data.kernels)
                if unbalanced and best.objective and best.may_reach(tolerance):
                    slight = min(tolerance, 1) * abs(best.objective) / 100
                    again = Measurement(record, data, exact=True, balanced=slight)
                    best = again if _settle(again, tolerance) or again.gap < best.gap else best
            if not best.settled and is_zero(best, tolerance):
                best.is_zero = best.settled = True
                best.gap = best.rise = 0.0
                best.scale = min(best.scale_at_zero + largest_constant(best), 1)
        return best


def _settle(measured: Measurement, tolerance: float) -> bool:
    met = (s.violation <= _most_violation(measured, s, tolerance) for s in measured.written)
    near = measured.objective and measured.gap <= tolerance and measured.gap < np.inf
    measured.settled = bool(near and all(map(np.all, met)))
    if measured.settled:
        measured.rise = rise(measured, min(tolerance, 1e-3) * measured.scale) / measured.scale
        measured.gap = float(max(measured.gap, measured.rise))
        measured.settled = measured.gap <= tolerance
        if measured.gap == np.inf:
            measured.doubt = "no nearby point is shown to meet the constraints"
    return measured.settled


def _can_be_exact(measured: Measurement) -> bool:
    """Dependent equalities need fractions even where the data's products cannot have them."""
    data, scope = measured.data, measured.record.scope
    if not np.isfinite(measured.objective + (0 if measured.curves else measured.bare_excess)):
        return False
    if can_sharpen(data, scope):
        return True
    scalars = sum(np.prod(np.shape(v)) for n, v in data.values.items() if not scope[n].is_vector)
    return not measured.is_mended and scalars <= 4 * MOST_EXACT


def kkt_report(measured: Measurement, tolerance: float, notes: tuple[str, ...] = ()) -> Report:
    allowance, samples = tolerance * measured.scale, sample_set(measured.record.problem)
    holds = bool(measured.gap <= tolerance)
    note = "" if holds or not measured.doubt else f"not established: {measured.doubt}"
    needed = [v for name, v in measured.dropped.items() if np.any(measured.given.values[name] > 0)]
    if needed and not holds:
        reason = f"if the best value needs {' or '.join(needed)} at 0, it is not attained"
        note = "; ".join(filter(None, (note, reason)))
    if measured.is_zero:
        note = "the optimum is 0, as a lower bound proves, so it has no relative gap"
    with np.errstate(all="ignore"):
        rows = (
            summarise("primal feasibility", _primal_feasibility(measured, tolerance), samples),
            *_domain_rows(measured, samples),
            summarise("dual feasibility", _dual_feasibility(measured, tolerance), samples),
            summarise("stationarity", _stationarity(measured, tolerance, allowance), samples),
            summarise("complementary slackness", _slackness(measured, allowance), samples),
            Row("duality gap", holds, measured.gap, tolerance, note=note),
            margin_row(measured, tolerance, allowance),
            *definiteness_rows(measured.record, measured.data),
        )
    return Report("Optimality", rows, measured.gap, measured.objective, notes)


def _most_violation(measured: Measurement, slack: Slack, tolerance: float) -> Array:
    """A violation must be cheap for the objective, and small beside the constraint's own terms.

    ξ ≥ 0 has no term but ξ, so 1 stands in where a price shows the violation to be cheap. Unless
    the dual proves that price, terms count for no more than 1, or than the problem's constants.
    """
    size = slack.residual.size
    terms = np.maximum(size, 1) if slack.is_bounded else np.minimum(size, 1)
    if not slack.is_bounded and slack.price > 0 and (slack.violation > tolerance * terms).any():
        is_bare = slack.at(Evaluator(measured.origin, measured.record.scope)).residual.size == 0
        terms = np.maximum(np.minimum(size, max(largest_constant(measured), 1)), is_bare)
    if measured.rise > tolerance and not slack.is_bounded:
        terms = np.minimum(terms, slack.violation.max() / measured.rise)
    return np.fmin(tolerance * terms, tolerance * measured.scale / slack.price)


def _primal_feasibility(measured: Measurement, tolerance: float) -> Iterator[Residuals]:
    for slack in measured.written:
        own, allowed = slack.constraint, _most_violation(measured, slack, tolerance)
        yield Residuals(_written(own), own.letters, slack.violation, allowed)


def _domain_rows(measured: Measurement, samples: str | None) -> Iterator[Row]:
    """Nothing is allowed here, as the objective has no value outside."""
    if measured.breaches:
        found = (
            Residuals(str(d), d.letters, breach, 0.0) for d, breach in measured.breaches.items()
        )
        yield summarise("inside the domain", found, samples)


def _dust(measured: Measurement, tolerance: float) -> float:
    """A slope too slight to move the objective, once the gap has paid for removing it.

    An idle curved constraint's multipliers are all such noise, and have no scale of their own.
    """
    if measured.record.qp or not measured.settled:
        return 0.0
    variables = measured.record.lifted.problem.variables
    sizes = (measured.unmended.length(v.ref, v.letters).upper.max() for v in variables)
    return tolerance * measured.scale / max(1.0, *sizes)


def _dual_feasibility(measured: Measurement, tolerance: float) -> Iterator[Residuals]:
    """A multiplier that the dual eliminates, such as μ = C − α, has the scale of its formula."""
    record, dust = measured.record, _dust(measured, tolerance)
    formulas = {s.subject: s.substitution for s in steps_of(record) if s.rule == "solve"}
    for sign in record.kkt.signs:
        value = measured.given.values[sign.price]
        value = value * measured.data.holds(sign.where, sign.letters) if sign.where else value
        scale, formula = np.abs(value).max(), formulas.get(sign.price)
        if (
            formula
            and value.min() < 0
            and t.names_in(formula.value) <= {*measured.data.values, *measured.data.sizes}
        ):
            scale = measured.evaluator.table(formula.value, formula.letters).size
        written = f"{_spelt(sign.left)} >= 0"
        written += f", where it is {_spelt(formula.value)}" if formula else ""
        allowed = np.maximum(tolerance * scale, dust)
        yield Residuals(written, sign.letters, np.maximum(-value, 0), allowed)
    for curve in measured.curves:
        for own, letters, miss, size in curve.breaches(measured.unmended):
            written = f"{unparse(own.left)} {own.relation} {unparse(own.right)}"
            yield Residuals(written, letters, miss, max(tolerance * size, dust))


def _stationarity(measured: Measurement, tolerance: float, allowance: float) -> Iterator[Residuals]:
    """What mending a flat derivative costs shows in the other derivatives, and in the slackness."""
    share, dust = tolerance if measured.is_mended else 0, _dust(measured, tolerance)
    hidden = measured.data.kernels.keys() - measured.data.chosen_kernels.keys()
    for gradient in measured.gradients:
        norm, curved = gradient.norm, np.sqrt(2 * gradient.curvature * allowance)
        # With psd data, a norm is the root of a square that the data's own rounding leaves.
        is_root = measured.settled and measured.record.scope[gradient.name].size in hidden
        flat = np.maximum((np.sqrt(share) if is_root else share) * norm.size, dust)
        allowed = np.where(gradient.flat, flat, curved)
        if measured.is_zero:  # the multipliers may be noise, with no scale of their own
            allowed = np.maximum(allowed, np.maximum(tolerance * norm.size, allowance))
        yield Residuals(f"∂L/∂{gradient.name} = 0", gradient.letters, norm.upper, allowed)
    for curve, gaps in zip(measured.curves, measured.curve_gaps, strict=True):
        what = f"L least in {', '.join(curve.term.variables)}"
        above = np.maximum(gaps.upper, 0) if not measured.is_zero else np.zeros(gaps.value.shape)
        yield Residuals(what, curve.term.letters, above, allowance)


def _slackness(measured: Measurement, allowance: float) -> Iterator[Residuals]:
    for slack in measured.slacks:
        if slack.constraint.relation != "==":
            what = f"{slack.constraint.name} times its constraint's slack"
            product = slack.weight * abs(slack.residual).upper
            yield Residuals(what, slack.constraint.letters, product, allowance)
