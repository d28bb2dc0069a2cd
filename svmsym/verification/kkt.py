"""The report on a primal point and its multipliers: one row for each optimality condition.

One relative tolerance τ sets them all. Each residual is allowed what would move the objective by
τ of its value, so the tolerances follow the scale of the data and of the problem.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmsym.ground.precision import EPSILON
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.records import Record
from svmsym.problem.unparse import unparse, unparse_constraint
from svmsym.report import Report, Row
from svmsym.symbolic.kernel_form import sample_set
from svmsym.verification.definiteness import definiteness_rows
from svmsym.verification.estimates import magnitude
from svmsym.verification.margin import margin_row
from svmsym.verification.measurement import Measurement
from svmsym.verification.rows import Residuals, summarise

_MOST_EXACT = 100_000  # numbers in the data and the point
STORAGE = 4 * EPSILON  # the rounding of float64 values, as a share of a sum's terms


def measure(
    record: Record, data: Data, tolerance: float = np.inf, optimum: Data | None = None
) -> Measurement:
    """Where rounding alone may be what misses the tolerance, small problems are summed exactly."""
    with np.errstate(all="ignore"):
        measured = Measurement(record, data, optimum)
        if not tolerance < measured.gap < np.inf or data.kernels:
            return measured
        rounding = 2 * float(measured.primal.radius) + sum(
            float(np.sum(slack.price * slack.residual.radius)) for slack in measured.slacks
        )
        arrays = data.values.values()
        small = sum(map(np.size, arrays)) <= _MOST_EXACT and not any(map(sparse.issparse, arrays))
        if small and measured.excess - 2 * rounding <= tolerance * measured.scale:
            return Measurement(record, data, optimum, exact=True)
        return measured


def kkt_report(measured: Measurement, tolerance: float, notes: tuple[str, ...] = ()) -> Report:
    allowance = measured.noise if measured.is_zero else tolerance * measured.scale
    samples = sample_set(measured.record.problem)
    zero = "the optimum is 0 to rounding, so it has no relative gap" if measured.is_zero else ""
    with np.errstate(all="ignore"):
        rows = (
            summarise(
                "primal feasibility", _primal_feasibility(measured, tolerance, allowance), samples
            ),
            summarise("dual feasibility", _dual_feasibility(measured, tolerance), samples),
            summarise("stationarity", _stationarity(measured, tolerance, allowance), samples),
            summarise("complementary slackness", _slackness(measured, allowance), samples),
            Row("duality gap", bool(measured.gap <= tolerance), measured.gap, tolerance, note=zero),
            margin_row(measured, tolerance, allowance),
            *definiteness_rows(measured.record, measured.data),
        )
    return Report("Optimality", rows, measured.gap, measured.objective, notes)


def _primal_feasibility(
    measured: Measurement, tolerance: float, allowance: float
) -> Iterator[Residuals]:
    """A violation must be cheap for the objective, and small beside the constraint's own terms.

    ξ ≥ 0 has no term but ξ, so 1 stands in where a price shows the violation to be cheap. With no
    price, terms that cancel, as on data far from the origin, excuse nothing.
    """
    for slack in measured.written:
        size = slack.residual.size
        terms = np.where(slack.price > 0, np.maximum(size, 1), np.minimum(size, 1))
        allowed = np.fmin(tolerance * terms, allowance / slack.price)
        allowed = allowed + STORAGE * slack.residual.size + slack.residual.radius
        yield Residuals(
            unparse_constraint(slack.constraint), slack.constraint.letters, slack.violation, allowed
        )


def _dual_feasibility(measured: Measurement, tolerance: float) -> Iterator[Residuals]:
    """A multiplier that the dual eliminates, such as μ = C − α, has the scale of its formula."""
    record = measured.record
    formulas = {step.subject: step.substitution for step in record.steps if step.rule == "solve"}
    for sign in record.kkt.signs:
        value = measured.given.values[sign.price]
        scale, formula = np.abs(value).max(), formulas.get(sign.price)
        if (
            formula
            and value.min() < 0
            and t.names_in(formula.value) <= {*measured.data.values, *measured.data.sizes}
        ):
            scale = measured.evaluator.table(formula.value, formula.letters).size
        written = f"{unparse(sign.left)} >= 0" + (
            f", where it is {unparse(formula.value)}" if formula else ""
        )
        yield Residuals(
            written, sign.letters, np.maximum(-value, 0), max(tolerance, STORAGE) * scale
        )


def _stationarity(measured: Measurement, tolerance: float, allowance: float) -> Iterator[Residuals]:
    for gradient in measured.gradients:
        norm = gradient.norm
        allowed = np.where(
            gradient.curvature > 0,
            np.sqrt(2 * gradient.curvature * allowance),
            tolerance * norm.size,
        )
        allowed = allowed + STORAGE * norm.size + norm.radius
        yield Residuals(
            f"∂L/∂{gradient.name} = 0", gradient.letters, magnitude(norm.value), allowed
        )


def _slackness(measured: Measurement, allowance: float) -> Iterator[Residuals]:
    for slack in measured.slacks:
        if slack.constraint.relation != "==":
            residual, name = slack.residual, slack.constraint.name
            allowed = allowance + slack.weight * (STORAGE * residual.size + residual.radius)
            yield Residuals(
                f"{name} times its constraint's slack",
                slack.constraint.letters,
                slack.weight * magnitude(residual.value),
                allowed,
            )
