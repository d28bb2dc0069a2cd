"""What it costs to meet the constraints exactly, which bounds how far the optimum is above a point.

A multiplier prices a violation only to first order. Between nearly opposite constraints a tiny one
can be worth the whole objective. So unless the dual bounds the price, a feasible point is found.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from svmsym.ground.precision import WIDE_EPSILON
from svmsym.problem import tree as t
from svmsym.problem.curvature import is_affine
from svmsym.problem.primal import Constraint, Declaration
from svmsym.problem.records import Record
from svmsym.verification.equalities import Form, System
from svmsym.verification.estimates import Estimate, magnitude
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.interior import inside, linearised
from svmsym.verification.measurement import Measurement, Slack
from svmsym.verification.mending import is_counting, mending
from svmsym.verification.wide_products import can_sharpen
from svmsym.verification.zero import ROUNDING, largest_constant

Rewrite = Callable[[t.Node], t.Node]


def rise(measured: Measurement, enough: float) -> float:
    """The least cost of the ways that are tried, from the quickest on, until one is low enough."""
    hard, least = [slack for slack in measured.written if not slack.is_bounded], np.inf
    if not any(slack.violation.any() for slack in hard):
        return 0.0
    for cost in (_costs if measured.record.qp else _proved_costs)(measured, hard):
        if (least := min(least, cost)) <= enough:
            break
    return least


def _costs(measured: Measurement, hard: list[Slack]) -> Iterator[float]:
    """Where only a kernel's vectors, or those of large data, could help, the price stands: 0."""
    record, kernels = measured.record, measured.data.kernels
    lifted = _lifted(record, (slack.constraint for slack in hard))
    if any(record.scope[constraint.name].size in kernels for constraint in lifted):
        yield 0.0
    variables = _variables(record)
    scalars = [v for v in variables if not v.is_vector]
    if relief := _relief(system := linearised(measured.evaluator, scalars, *_forms(lifted))):
        yield _of_moving(measured, relief)  # the model's own cost, which no other model excuses
        return
    yield _of_scaling(measured, hard)
    if not can_sharpen(measured.data, record.scope):
        yield 0.0
    plain = [v for v in variables if v.size not in kernels]
    yield _of_moving(
        measured, _mending(measured, plain, lifted, system if plain == scalars else None)
    )
    if any(v.size in measured.data.chosen_kernels for v in variables):
        yield 0.0


def _proved_costs(measured: Measurement, hard: list[Slack]) -> Iterator[float]:
    """Beyond a QP no price stands. Vectors first move only along themselves, as a kernel's can."""
    record, start = measured.record, measured.evaluator
    smooth, variables = _without_corners(record, hard), _variables(record)
    linear = [c for c in smooth if is_affine(c.residual, record.lifted.problem)]
    bent = [c for c in smooth if c not in linear]
    scalars = [v for v in variables if not v.is_vector]
    factors = {
        v.name: replace(v, name=f"×{v.name}", kind="real", size="")
        for v in variables
        if v.is_vector
    }

    def scaled(node: t.Node) -> t.Node:
        if isinstance(node, t.Ref) and node.name in factors:
            return t.Mul((t.Ref(factors[node.name].name, node.indices), node))
        return t.map_operands(node, scaled)

    ones = {d.name: np.ones(start.data.shape(d.letters)) for d in factors.values()}
    ways = [(start.at(ones, factors.values()), [*scalars, *factors.values()], scaled)]
    plain = [v for v in variables if v.size not in start.data.kernels]
    if len(plain) > len(scalars) and can_sharpen(start.data, record.scope):
        ways.append((start, plain, _same))
    for evaluator, unknowns, rewrite in ways:
        equalities, bounds = _forms(linear, rewrite)
        limits = [
            form._replace(wanted=start.data.holds(c.where, c.letters)[..., None])
            for c, form in zip(bent, _forms(bent, rewrite)[1], strict=True)
        ]
        within = inside(evaluator, unknowns, limits=limits) if limits else evaluator
        relief = _relief(linearised(within, scalars, equalities, bounds)) if within else None
        if within and relief is not None:
            eased = within.shifted(relief)
            if all((eased.table(limit.tree, limit.letters).lower >= 0).all() for limit in limits):
                yield _above(measured, eased, rewrite)
        if rewrite is scaled:
            yield _of_scaling(measured, hard)
        if not bent and (rewrite is _same or not factors):
            yield _of_moving(measured, _mending(measured, plain, linear))
        affine = (d for d in measured.breaches if is_affine(d.argument, record.problem))
        edges = [Form(rewrite(t.when(d.where, d.argument)), d.letters) for d in affine]
        for more in ([], edges) if edges else ([],):
            if moved := inside(evaluator, unknowns, equalities, bounds + more, limits):
                yield _above(measured, moved, rewrite)


def _without_corners(record: Record, hard: list[Slack]) -> list[Constraint]:
    """Those with a corner are lifted, but each copy of a vector stays the vector that it copies."""
    scope, problem = record.scope, record.problem
    copies = {d.name: d for d in record.lifted.definitions if scope[d.name].is_vector}

    def has_corner(node: t.Node) -> bool:
        is_corner = isinstance(node, t.Call | t.Reduction) and node.atom.pieces is not None
        return is_corner and not problem.is_constant(node)

    def restored(node: t.Node) -> t.Node:
        if isinstance(node, t.Ref) and (copy := copies.get(node.name)):
            return t.reindex(copy.value, dict(zip(copy.letters, node.indices, strict=True)))
        return t.map_operands(node, restored)

    cornered = [s.constraint for s in hard if any(map(has_corner, t.walk(s.constraint.residual)))]
    own = {constraint.name for constraint in cornered}
    return [s.constraint for s in hard if s.constraint.name not in own] + [
        replace(c, left=restored(c.left), right=restored(c.right))
        for c in _lifted(record, cornered)
        if c.name in own or copies.keys().isdisjoint(t.names_in(c.left))
    ]


def _same(node: t.Node) -> t.Node:
    return node


def _variables(record: Record) -> list[Declaration]:
    return [record.scope[s.variable] for s in record.kkt.stationarity if s.derivative != t.ZERO]


def _lifted(record: Record, written: Iterable[Constraint]) -> list[Constraint]:
    """Their lifted forms, with the constraints that define the new variables in those."""
    every, names = record.lifted.problem.constraints, {constraint.name for constraint in written}
    own = {constraint.name for constraint in record.problem.constraints}
    introduced = {definition.name for definition in record.lifted.definitions}
    while True:
        held = introduced & {n for c in every if c.name in names for n in t.names_in(c.residual)}
        more = {c.name for c in every if c.name not in own and held & t.names_in(c.left)} - names
        if not more:
            return [constraint for constraint in every if constraint.name in names]
        names |= more


def _forms(
    constraints: list[Constraint], rewrite: Rewrite = _same
) -> tuple[list[Form], list[Form]]:
    """The equalities, and what the inequalities hold at or above 0."""
    equalities, bounds = (
        [Form(rewrite(t.negate(c.residual)), c.letters) for c in constraints if c.relation in own]
        for own in (("==",), ("<=", ">="))
    )
    return equalities, bounds


def _mending(
    measured: Measurement,
    variables: list[Declaration],
    constraints: list[Constraint],
    system: System | None = None,
) -> dict[str, Estimate] | None:
    evaluator, (equalities, bounds) = measured.evaluator, _forms(constraints)
    moves = mending(system := system or linearised(evaluator, variables, equalities, bounds))
    if moves is None and is_counting(system.equations.slopes).all():
        # Masses that should have equal totals differ by their rounding. No slope is subtle.
        terms = [evaluator.coordinates(f.tree, f.letters).size for f in (*equalities, *bounds)]
        sizes = np.minimum(np.concatenate(terms, axis=None), largest_constant(measured))
        moves = mending(system, ROUNDING * sizes)
    return moves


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
    return _above(measured, moved if values else evaluator.shifted(moves))


def _above(measured: Measurement, other: Evaluator, rewrite: Rewrite = _same) -> float:
    """The other point's objective, with the bounded prices of what it breaks, less this one's."""
    problem, broken = measured.record.problem, 0.0
    for slack in (slack for slack in measured.written if slack.is_bounded):
        residual = other.table(rewrite(slack.constraint.residual), slack.constraint.letters)
        broken += float(np.sum(slack.price * np.maximum(residual.upper, 0)))
    for domain in measured.breaches:
        if domain._replace(argument=rewrite(domain.argument)).breach(other).any():
            return np.inf
    change = other.table(rewrite(problem.objective)) + -measured.primal
    cost = float((change if problem.sense == "minimize" else -change).upper) + broken
    return np.inf if np.isnan(cost) else cost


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


def _relief(system: System) -> dict[str, Estimate] | None:
    """Each broken row is left to a variable that eases all its rows, or that is in one alone."""
    rows, columns, slopes, miss = system.equations.chosen(~system.signed[system.equations.columns])
    is_bound = np.zeros(len(miss.value), bool)
    is_bound[system.equations.rows[system.signed[system.equations.columns]]] = True
    needed = np.where(is_bound, np.maximum(-miss.lower, 0), abs(miss).upper)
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
