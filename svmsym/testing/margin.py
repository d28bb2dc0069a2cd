"""Margin = 1/‖θ‖ on separable data, for C ≥ C*, which is λ ≤ λ*, and not beyond."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import relative_tolerance
from svmsym.kernels import Linear
from svmsym.margins import threshold
from svmsym.numeric.binding import argument_name
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.symbolic.engine import derived
from svmsym.symbolic.structure import Hinge, structure_of
from svmsym.testing.answers import Broken, Fit, answer_of, is_fair
from svmsym.testing.case import Case, arguments, changed
from svmsym.testing.reference import optimum, solved
from svmsym.testing.strategies import rounded

_RATIOS = (1.05, 0.5)  # of C to C*: just inside the threshold, and well outside


def _hinge_of(problem: Problem) -> Hinge | None:
    return structure_of(derived(problem).record.lifted.problem).hinge


def has_margin(problem: Problem, pins: Mapping[str, Any]) -> bool:
    return isinstance(pins.get("kernel", Linear()), Linear) and _hinge_of(problem) is not None


def check_margin(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6) -> bool:
    """On separable data, margin = 1/‖θ‖ up to λ* and not above it.

    C* falls with the square of the features' scale. So besides the case itself, two scaled copies
    are tried, one on each side of the threshold, and no parameter has to change.
    """
    found, tolerance = find_problem(problem), relative_tolerance(tolerance)
    if not has_margin(found, case.params) or (hinge := _hinge_of(found)) is None:
        raise DataError("this problem is not a linear hard margin or its hinge relaxation")
    # The threshold is for equal weights.
    given = arguments(case)
    unequal = (key for key in map(argument_name, hinge.weights) if np.ndim(given.get(key, 1)))
    case = changed(case, {key: np.ones(np.shape(given[key])) for key in unequal})
    least = float(threshold(case.X, case.y).C)
    if hinge.cost is None:
        return _check(fit, found, case, hinge, math.inf, tolerance)
    evaluator = optimum(found, case).evaluator
    costs = evaluator.table(hinge.cost, (hinge.classifier.letter,)).value
    ratio = float(costs.min() / evaluator.table(hinge.curvature).value) / least
    if not ratio > 0:
        return False
    decided = [_check(fit, found, case, hinge, ratio, tolerance)]
    for wanted in _RATIOS:
        scale = rounded(math.sqrt(wanted / ratio), 3).item()
        scaled = Case(rounded(scale * np.asarray(case.X), 14), case.y, case.params)
        decided.append(_check(fit, found, scaled, hinge, ratio * scale**2, tolerance))
    return any(decided)


def _check(
    fit: Fit, problem: Problem, case: Case, hinge: Hinge, ratio: float, tolerance: float
) -> bool:
    """`ratio` is C/C*, which is λ*/λ."""
    answer, classifier = answer_of(fit, problem, case, tolerance), hinge.classifier
    if answer.given.keys().isdisjoint(v.name for v in problem.variables if not v.letters):
        return False  # θ and θ₀ would be the optimum's, and not the solver's
    evaluator = answer.measured.evaluator
    lowest = float(evaluator.table(classifier.score, (classifier.letter,)).value.min())
    norm = math.sqrt(evaluator.table(classifier.squared_slope).value)
    hard = solved("hard-margin", Case(case.X, case.y))
    widest = 1 / math.sqrt(2 * hard.objective)
    if ratio >= 1:
        # A slack ξ costs (C − C*)·ξ, the objective is Σα/2 ≤ n·C*/2, and ‖θ − θ*‖²/2 costs itself.
        room = 2 * tolerance * (1 + len(case.y) / 2 / max(ratio - 1, tolerance))
        holds = abs(lowest - 1) <= room and abs(norm * widest - 1) <= 2 * math.sqrt(tolerance)
        decidable, side = room < 0.1 or not holds, "up to λ*"
    else:
        # With every y·f ≥ 1 − τ, the objective would be (1 − τ)² of the hard margin's or more.
        best = abs(optimum(problem, case).objective) / float(evaluator.table(hinge.curvature).value)
        holds = lowest < 1 - tolerance
        decidable, side = best < (1 - 4 * tolerance) * hard.objective, "failing above λ*"
    if holds or not (decidable and hard.verified and is_fair(problem, case, tolerance)):
        return holds and decidable
    figures = (
        f"Its margin is {lowest / norm:.9g} and its 1/‖θ‖ is {1 / norm:.9g}"
        if norm
        else "Its θ is 0"
    )
    expected = f"both must be {widest:.9g}" if ratio >= 1 else "the margin must be the smaller"
    place = f"Here C/C* = λ*/λ = {ratio:.4g}, so" if math.isfinite(ratio) else "With no slack,"
    raise Broken(f"margin = 1/‖θ‖ {side}", f"{figures}. {place} {expected}.", case)
