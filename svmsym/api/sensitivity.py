"""The optimum's derivative in a parameter, which is the Lagrangian's at the solution.

Where that differs between solutions, the optimum has a kink. Its slope on each side is the limit
of the Lagrangian's along the solutions on that side.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from svmsym.api.outcome import Outcome
from svmsym.api.paths import best_outcome, judged_outcome
from svmsym.errors import DataError, KinkWarning, NoSolution
from svmsym.ground.types import Array
from svmsym.ground.warning import warn
from svmsym.numeric.arguments import Sizes, by_name, of_its_type
from svmsym.numeric.data import Data
from svmsym.numeric.domains import require_defined
from svmsym.numeric.gradients import gradients
from svmsym.numeric.optimum import default_target
from svmsym.numeric.parametric import ParametricDual
from svmsym.numeric.values import masked, shown
from svmsym.problem import Declaration, Problem
from svmsym.problem import tree as t
from svmsym.problem.ranges import range_of
from svmsym.solvers.qp import Settings
from svmsym.symbolic.algebra import expand
from svmsym.symbolic.engine import Derived, derived
from svmsym.symbolic.straightening import Curved

_STEP = 1e-5  # of the value, to its neighbours
_MOST_FOLLOWED = 4000  # multipliers; with more, two solves are quicker than a path's first basis
_EXACT, _ESTIMATED = 1e-8, 1e-5  # the least jump that is a kink, of the slopes' size


class Sensitivity(float):
    """A derivative. At a `kink` it is one slope between those on the `left` and on the `right`.

    A side on which the problem has no optimum is NaN.
    """

    left: float
    right: float
    kink: bool

    def __repr__(self) -> str:
        sides = f" (a kink: {self.left:.9g} on the left, {self.right:.9g} on the right)"
        return float.__repr__(self) + sides * self.kink


def given_named(problem: Problem, name: Any) -> Declaration:
    """A parameter, or data, that can vary."""
    if not isinstance(name, str):
        raise DataError(f"a parameter's name must be a string, not {name!r}")
    known = {d.name: d for d in problem.givens if d.name in problem.used}
    [declared] = (known[own] for own in by_name({name: True}, known, "parameter or data"))
    is_points = declared.is_vector and declared.role == "data"
    if is_points or declared.kind in ("sign", "index", "psd"):
        raise DataError(f"{name} cannot be varied: choose a parameter, or data that is a number")
    return declared


def sensitivity(problem: Problem, point: Data, name: str) -> Any:
    found, declared = derived(problem, point.values), given_named(problem, name)
    if declared.size in point.kernels:
        raise DataError(f"{name} lives in the kernel's feature space, so it has no coordinates")
    name, here = declared.name, point.array(declared.name)
    slope, step = _slope(found, point, name), _STEP * np.where(here != 0, np.abs(here), 1.0)
    if declared.shape:  # a kink along any direction shows along a random one
        step = masked(step * np.random.default_rng(0).uniform(0.5, 1, here.shape), declared, point)
    left = right = rise = float(np.vdot(slope, step))
    noise = 0.0
    if not _is_smooth(found, point, name):
        data = replace(point, values={n: v for n, v in point.values.items() if _is_given(found, n)})
        (left, first), (right, second) = (_side(found, data, name, s) for s in (-step, step))
        left, noise = -left, first + second
    kink = abs(right - left) > noise
    if declared.shape:
        if kink:
            warn(f"the optimum has a kink in {name}, so this is one slope of many", KinkWarning)
        return shown(slope, declared, point)
    if np.isnan(left) != np.isnan(right):  # at the end of its range, only one side counts
        rise = float(np.fmax(left, right))
    result = Sensitivity(rise / step)
    result.left, result.right, result.kink = float(left / step), float(right / step), bool(kink)
    if kink:
        warn(
            f"the optimum has a kink at {name} = {float(here):.9g}: its slope is {result.left:.9g} "
            f"on the left and {result.right:.9g} on the right",
            KinkWarning,
        )
    return result


def _is_given(found: Derived, name: str) -> bool:
    return found.record.scope[name].role not in ("variable", "multiplier")


def _slope(found: Derived, point: Data, name: str) -> Array:
    """A maximisation's Lagrangian is that of minus its objective."""
    scope = {**found.record.scope, name: replace(found.record.scope[name], role="variable")}
    slope = gradients(found.record.kkt.lagrangian, [name], scope, point)[name]
    return np.asarray(slope if found.problem.sense == "minimize" else -slope)


def _is_smooth(found: Derived, point: Data, name: str) -> bool:
    """Whether every solution is sure to give the same slope.

    A variable with positive curvature has one optimal value, and so has the rest of the objective
    as a whole. So it is enough that the parameter only scales that rest, and is in no constraint.
    """
    record, symbol = found.record, sympy.Symbol(name)
    lifted, scope = record.lifted.problem, record.scope
    if scope[name].shape or any(name in t.names_in(c.residual) for c in lifted.constraints):
        return False
    objective, conditions = expand(lifted.objective, scope), record.kkt.stationarity
    unique = {
        stated.variable
        for stated in conditions
        if range_of(stated.curvature, scope).is_positive
        if all(_is_given(found, own) for own in t.names_in(stated.curvature))
    }
    rest = objective.holding({variable.name for variable in lifted.variables} - unique)
    rates = {sympy.cancel(value.diff(symbol) / value) for _, value in rest}
    here = {s: point.number(s.name) for rate in rates for s in rate.free_symbols}
    scales = len(rates) <= 1 and all(rate.subs(here).is_finite for rate in rates)
    return scales and name not in objective.names()


def _side(found: Derived, data: Data, name: str, step: Array) -> tuple[float, float]:
    """The optimum's slope along the step, from two solutions that way, and its likely error."""
    here, settings = data.array(name), Settings(default_target(data))
    try:
        posed = [data.with_values({name: here + times * step}) for times in (1, 2)]
        for there in posed:
            declared = found.record.scope[name]
            value = np.asarray(shown(there.values[name], declared, data))
            of_its_type(value, declared, Sizes(data.sizes))
            require_defined(found.problem, there)
        error, outcomes = _EXACT, _on_the_path(found, data, name, step, settings)
        if not outcomes:
            own = derived(found.problem, posed[0].values)
            error, outcomes = _ESTIMATED, [best_outcome(own, there, settings) for there in posed]
    except (DataError, NoSolution):
        return np.nan, 0.0
    if any(outcome.stopped for outcome in outcomes):
        raise KeyboardInterrupt
    near, far = (float(np.vdot(_slope(found, o.measured.given, name), step)) for o in outcomes)
    size = max(abs(near), abs(far), _STEP * abs(outcomes[0].measured.objective))
    return 2 * near - far, error * size + abs(near - far) / 2


def _on_the_path(
    found: Derived, data: Data, name: str, step: Array, settings: Settings
) -> list[Outcome]:
    """An exact path has solutions far nearer than a solver could tell apart."""
    with suppress(Curved, ArithmeticError, DataError):
        if not step.shape:
            here = float(data.number(name))
            dual = ParametricDual(found, data, name, *sorted((here, here + float(step))))
            if dual.first.qp.size > _MOST_FOLLOWED:
                return []
            dual.follow(settings)
            values = (here + share * float(step) for share in (1e-4, 2e-4))
            outcomes = [judged_outcome(*dual.at(value), _ESTIMATED) for value in values]
            return outcomes if all(outcome.report.ok for outcome in outcomes) else []
    return []
