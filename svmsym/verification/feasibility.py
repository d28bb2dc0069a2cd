"""What it costs to meet the constraints exactly, which bounds how far the optimum is above a point.

A multiplier prices a violation only to first order. Between nearly opposite constraints a tiny one
can be worth the whole objective. So unless the dual bounds the price, a feasible point is found.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from svmsym.ground.precision import WIDE_EPSILON
from svmsym.problem import tree as t
from svmsym.verification.equalities import Equalities, Equations, System, spans_of
from svmsym.verification.estimates import Estimate, joined, magnitude
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.measurement import Measurement, Slack
from svmsym.verification.mending import is_counting, mending
from svmsym.verification.wide_products import can_sharpen
from svmsym.verification.zero import ROUNDING, largest_constant


def rise(measured: Measurement, enough: float) -> float:
    """The least cost of the ways that are tried, from the quickest on, until one is low enough."""
    hard, least = [slack for slack in measured.written if not slack.is_bounded], np.inf
    if not any(slack.violation.any() for slack in hard):
        return 0.0
    for cost in _costs(measured, hard):
        if (least := min(least, cost)) <= enough:
            break
    return least


def _costs(measured: Measurement, hard: list[Slack]) -> Iterator[float]:
    """Where only a kernel's vectors, or those of large data, could help, the price stands: 0."""
    record, kernels = measured.record, measured.data.kernels
    names = {slack.constraint.name for slack in hard}
    introduced = {definition.name for definition in record.lifted.definitions}
    lifted = [slack for slack in measured.slacks if slack.constraint.name in names]
    if any(introduced & t.names_in(slack.constraint.residual) for slack in lifted):
        soft = {slack.constraint.name for slack in measured.written if slack.is_bounded}
        lifted = [slack for slack in measured.slacks if slack.constraint.name not in soft]
    if any(record.scope[slack.constraint.name].size in kernels for slack in lifted):
        yield 0.0
    variables = [
        record.scope[s.variable] for s in record.kkt.stationarity if s.derivative != t.ZERO
    ]
    scalars = [v.name for v in variables if not v.is_vector]
    if relief := _relief(_linearised(measured, lifted, scalars)):
        yield _of_moving(measured, relief)  # the model's own cost, which no other model excuses
        return
    yield _of_scaling(measured, hard)
    if not can_sharpen(measured.data, record.scope):
        yield 0.0
    system = _linearised(measured, lifted, [v.name for v in variables if v.size not in kernels])
    moves = mending(system)
    if moves is None and is_counting(system.equations.slopes).all():
        # Masses that should have equal totals differ by their rounding. No slope is subtle.
        sizes = np.minimum(system.equations.miss.size, largest_constant(measured))
        moves = mending(system, ROUNDING * sizes)
    yield _of_moving(measured, moves)
    if any(v.size in kernels for v in variables):
        yield 0.0


def _of_moving(measured: Measurement, moves: dict[str, Estimate] | None) -> float:
    if moves is None:
        return np.inf
    scope, evaluator = measured.record.scope, measured.evaluator
    shifts, values = measured.radii | moves, {}
    for name in (name for name in moves if scope[name].is_vector):  # a shift is only their error
        move, start = moves[name].converted(exact=False), measured.data.values[name]
        values[name] = start + move.value.reshape(start.shape)
        error = move.radius + WIDE_EPSILON * magnitude(values[name]).ravel()
        shifts[name] = Estimate.of(0 * error, exact=evaluator.exact, error=error)
    moved = Evaluator(measured.data.with_values(values), scope, evaluator.exact, shifts)
    return _above(measured, moved if values else evaluator.shifted(shifts))


def _above(measured: Measurement, other: Evaluator) -> float:
    """The other point's objective, with the bounded prices of what it breaks, less this one's."""
    problem, broken = measured.record.problem, 0.0
    for slack in (slack for slack in measured.written if slack.is_bounded):
        broken += float(np.sum(slack.price * slack.at(other).violation))
    change = other.table(problem.objective) + -measured.primal
    return float((change if problem.sense == "minimize" else -change).upper) + broken


def _of_scaling(measured: Measurement, hard: list[Slack]) -> float:
    """If twice the point is strictly feasible, so is a small step to it, by convexity."""
    data, share = measured.data, 0.0
    doubled = {v.name: 2.0 * data.values[v.name] for v in measured.record.problem.variables}
    if any(slack.constraint.relation == "==" for slack in hard) or doubled.keys() & measured.radii:
        return np.inf
    other = Evaluator(
        data.with_values(doubled), measured.record.scope, measured.evaluator.exact, measured.radii
    )
    for slack in hard:
        room = -slack.at(other).residual.upper
        if not np.all(np.where(slack.violation > 0, room > 0, room >= 0)):
            return np.inf
        share = np.max(slack.violation / room, where=slack.violation > 0, initial=share)
    return share * max(_above(measured, other), 0) + _above(measured, measured.evaluator)


def _linearised(measured: Measurement, slacks: list[Slack], variables: list[str]) -> System:
    """g + s = 0 over the variables and the slacks s ≥ 0. Its slopes are the dual's, transposed."""
    record, evaluator = measured.record, measured.evaluator
    wanted = {
        name: np.ones((*evaluator.data.shape(record.scope[name].letters), 1), bool)
        for name in variables
    }
    dual = Equalities(record, evaluator, wanted).system
    constraints = [slack.constraint for slack in slacks]
    misses = [evaluator.coordinates(c.residual, c.letters).mapped(np.ravel) for c in constraints]
    miss, families = joined(misses), spans_of(part.value for part in misses)
    row_of, is_bound = np.full(len(dual.values), -1), np.zeros(len(miss.value), bool)
    for constraint, rows in zip(constraints, families, strict=True):
        row_of[dual.spans[constraint.name]] = np.arange(rows.start, rows.stop)
        is_bound[rows] = constraint.relation != "=="
    slopes, bounds = (
        dual.equations.chosen(row_of[dual.equations.columns] >= 0),
        np.flatnonzero(is_bound),
    )
    room = np.maximum(-miss.upper, 0) * is_bound
    values = np.concatenate(
        [*(np.ravel(evaluator.numbers(name)) for name in variables), room[bounds]]
    )
    width, narrow = len(values) - len(bounds), (miss + miss.holding(room)).narrowed()
    equations = Equations(
        np.concatenate([row_of[slopes.columns], bounds]),
        np.concatenate([slopes.rows, width + np.arange(len(bounds))]),
        joined([slopes.slopes, narrow.holding(np.ones(len(bounds)))]),
        Estimate(narrow.value, miss.size, narrow.radius),
    )
    spans = dict(zip(variables, dual.families, strict=True))
    return System(equations, families, values, np.arange(len(values)) >= width, spans)


def _relief(system: System) -> dict[str, Estimate] | None:
    """Each broken row is left to a variable that eases all its rows, or that is in one alone."""
    rows, columns, slopes, miss = system.equations.chosen(~system.signed[system.equations.columns])
    is_bound = np.zeros(len(miss.value), bool)
    is_bound[system.equations.rows[system.signed[system.equations.columns]]] = True
    needed = np.where(is_bound, np.maximum(miss.upper, 0), abs(miss).upper)
    least, width = -(-abs(slopes)).upper, len(system.values)
    signs = np.sign(slopes.value.astype(float)) * (least > 0) * is_bound[rows]
    count, total = np.bincount(columns, minlength=width), np.bincount(columns, signs, width)
    able = (least > 0) & ((count == 1) | (np.abs(total) == count))[columns]
    # The variable in fewest rows disturbs least.
    order = np.flatnonzero(able & (needed[rows] > 0))
    order = order[np.argsort(count[columns[order]], kind="stable")]
    chosen = order[np.unique(rows[order], return_index=True)[1]]
    if len(chosen) < np.count_nonzero(needed):
        return None
    steps = np.zeros(width)
    np.maximum.at(steps, columns[chosen], needed[rows[chosen]] / least[chosen])
    move = miss.holding(np.zeros(width), steps)
    return {name: move[span] for name, span in system.spans.items()}
