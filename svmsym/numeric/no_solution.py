"""Saying why a problem has no optimum, in the user's own names."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from svmsym.errors import Infeasible, NotSeparable, Unbounded
from svmsym.ground.precision import EPSILON, WIDE
from svmsym.ground.types import Array
from svmsym.numeric.binding import argument_name
from svmsym.numeric.compiled import Assembly, CompiledDual
from svmsym.numeric.data import Data
from svmsym.numeric.feasible_set import FeasibleSet
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.unparse import unparse
from svmsym.solvers import solve_qp
from svmsym.solvers.qp import QP, InfeasibleQP, Settings
from svmsym.symbolic.kernel_form import features

_NEGLIGIBLE = 1e-9  # of the largest weight in a ray
_SLIGHT = 1e-3  # a contradiction that data rounded to a few digits could make
_DOUBLINGS = 60
_CERTIFICATES = 6


def infeasible(assembly: Assembly, ray: Array) -> Infeasible:
    """The ray weighs the primal's constraints so that their sum reads 0 ≥ 1."""
    ray = ray / np.abs(ray).max()
    if hulls := _overlap(assembly, ray):
        return hulls
    error = contradiction(assembly.named(ray), assembly.dual.scope)
    message = str(error)
    terms = assembly.qp.linear.astype(WIDE) * ray
    if 0 < (amount := -terms.sum()) < _SLIGHT * (size := np.abs(terms).sum()):
        message += (
            f". They do so by only {amount:.2g}, which is {amount / size:.1g} of their constants, "
            "so rounding in the data may be the cause"
        )
    return Infeasible(message, error.ray)


def contradiction(ray: Mapping[str, Array], scope: Mapping[str, Declaration]) -> Infeasible:
    largest = max(np.abs(weights).max() for weights in ray.values())
    named, parts = {name: w / largest for name, w in ray.items() if np.any(w)}, []
    for name, weights in named.items():
        rows = np.unique(np.nonzero(np.abs(np.atleast_1d(weights)) > _NEGLIGIBLE)[0])
        if rows.size:
            parts.append(f"{name} at {_rows(rows)}" if scope[name].letters else name)
    message = f"no point meets every constraint: these contradict each other: {'; '.join(parts)}"
    return Infeasible(message, named)


def _overlap(assembly: Assembly, ray: Array) -> NotSeparable | None:
    """Where the ray weighs both classes to one point, their convex hulls meet."""
    data, x = assembly.data, features(assembly.dual.record.problem)
    y = assembly.dual.scope.get("y")
    if x is None or y is None or y.kind != "sign" or "y" not in data.values:
        return None
    labels, points = data.values["y"], data.values[x.name]
    held = [w for w in assembly.named(ray).values() if np.any(w)]
    if len(held) != 1 or held[0].shape != labels.shape or labels.ndim != 1 or held[0].min() < 0:
        return None
    weights, kernel = held[0], data.kernels.get(x.size)
    totals = [weights[labels == sign].sum() for sign in (1, -1)]
    if not math.isclose(totals[0], totals[1], rel_tol=1e-6) or points.shape[0] != len(labels):
        return None
    weights = weights / np.where(labels > 0, *totals)
    rows = [np.flatnonzero((weights > 0) & (labels == sign)) for sign in (1, -1)]
    sources = f"{_rows(rows[0])} and of {_rows(rows[1])}"
    if kernel:
        signed = (weights * labels)[None]
        apart = np.vdot(signed, kernel.expand(points, points, signed))  # the squared distance
        if abs(apart) > _NEGLIGIBLE * weights @ np.abs(kernel.diagonal(points)):
            return None
        return NotSeparable(
            "the classes are not separable in the kernel's feature space: the convex "
            f"hulls of {sources} meet there. A soft margin allows that",
            weights,
        )
    ends = [weights[part] @ points[part] for part in rows]
    if np.any(np.abs(ends[0] - ends[1]) > 1e-6 * (weights @ abs(points))):
        return None
    point = (ends[0] + ends[1]) / 2
    shown = ", ".join(f"{value:.6g}" for value in point[:6]) + ", …" * (len(point) > 6)
    message = (
        f"the classes are not separable: the point ({shown}) lies in the convex hulls "
        f"both of {sources}. A soft margin allows that"
    )
    return NotSeparable(message, weights, point)


def _rows(rows: Array, most: int = 8) -> str:
    more = f" and {len(rows) - most} more" if len(rows) > most else ""
    return f"row{'s' * (len(rows) != 1)} {', '.join(map(str, rows[:most]))}{more}"


def unbounded(assembly: Assembly, farkas: Array | None) -> Unbounded:
    """No multipliers meet the dual's constraints. Name them, and how far a parameter may go."""
    dual, data, feasible = assembly.dual, assembly.data, assembly.feasible
    assert dual.record.qp is not None
    if farkas is None:
        assert feasible.conflict is not None
        prices = {feasible.conflict[0]}
    else:
        prices = {
            feasible.owner(int(row))[0]
            for row in np.flatnonzero(np.abs(farkas) > _NEGLIGIBLE * np.abs(farkas).max())
        }
    conditions = dual.record.qp.conditions
    written = [
        f"{unparse(c.left)} {c.relation} {unparse(c.right)}"
        for c in conditions
        if c.price in prices
    ]
    message = (
        "the problem has no finite optimum: no multipliers within their bounds meet "
        f"{' and '.join(written)}"
    )
    mentioned = {
        name for c in conditions for side in (c.left, c.right) for name in t.names_in(side)
    }
    limits = {}
    for parameter in dual.record.problem.givens:
        name = parameter.name
        tunable = parameter.role == "param" and not parameter.letters and not parameter.is_vector
        if (
            farkas is not None
            and tunable
            and name in mentioned
            and (limit := _limit(dual, data, name, farkas))
            and limit != data.values[name]
        ):
            limits[name], now = limit, float(data.values[name])
            side = "at most" if limit < now else "at least"
            message += (
                f". {argument_name(name)} = {now:.12g} is past its limit on this "
                f"data: it must be {side} {limit:.12g}"
            )
    return Unbounded(message, limits)


def _shortfall(feasible: FeasibleSet, farkas: Array) -> float:
    """The least of yᵀ(Au − b) within the bounds: while it is positive, no u has Au = b."""
    if len(farkas) != len(feasible.targets):
        return np.nan
    wide = farkas.astype(WIDE)
    slopes, terms = feasible.equalities.T @ wide, abs(feasible.equalities).T @ np.abs(farkas)
    corner = np.where(slopes > 0, feasible.lower, feasible.upper)
    # Towards an infinite bound the slope must be 0, which it can only be to rounding.
    moving = np.isfinite(corner) | (np.abs(slopes) > 64 * EPSILON * terms)
    return float(slopes[moving] @ corner[moving] - wide @ feasible.targets)


def proves_unbounded(assembly: Assembly, farkas: Array) -> bool:
    """A solver's certificate, checked afresh. It is void for an objective with a plain bound."""
    problem = assembly.dual.record.problem
    reach = range_of(problem.objective, problem.declarations)
    bounded = math.isfinite(reach.low if problem.sense == "minimize" else reach.high)
    return not bounded and _shortfall(assembly.feasible, farkas) > 0


def _limit(dual: CompiledDual, data: Data, name: str, farkas: Array) -> float | None:
    """Move the parameter until the certificate lapses, and go on while a new one appears."""

    def at(value: float) -> FeasibleSet:
        with np.errstate(all="ignore"):
            return dual.feasible_set(data.with_values({name: np.float64(value)}))

    value = float(data.values[name])
    for _ in range(_CERTIFICATES):
        trials = (
            value * factor**count for count in range(1, _DOUBLINGS, 3) for factor in (0.5, 2.0)
        )
        inside = next((trial for trial in trials if _shortfall(at(trial), farkas) <= 0), None)
        if inside is None:
            return None
        direction = np.sign(inside - value)
        while abs(inside - value) > 1e-14 * abs(value):
            middle = (inside + value) / 2
            inside, value = (
                (middle, value) if _shortfall(at(middle), farkas) <= 0 else (inside, middle)
            )
        feasible = at(inside + direction * 1e-7 * abs(inside))
        limits = feasible.equalities, feasible.targets, feasible.lower, feasible.upper
        try:
            solve_qp(QP.nearest_to_zero(*limits), Settings(target=1e-6))
        except InfeasibleQP as error:
            farkas, value = error.farkas, inside
        else:
            return None if feasible.conflict else float(f"{inside:.12g}")
    return None
