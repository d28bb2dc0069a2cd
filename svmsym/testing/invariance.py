"""The properties that say a solver does as well on the same problem put another way.

Offsets and multipliers need not be unique, so two right answers can differ. Their primal and dual
objectives cannot, and those are what is compared.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import relative_tolerance
from svmsym.ground.labels import coded
from svmsym.ground.precision import EPSILON
from svmsym.kernels import Linear
from svmsym.numeric.binding import argument_name
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.symbolic.kernel_form import sample_set
from svmsym.testing import symmetries
from svmsym.testing.answers import Broken, Fit, allowance, answer_of, is_fair
from svmsym.testing.case import (
    Case,
    arrays_of,
    changed,
    labels_of,
    pasteable,
    pointers,
    relabelled,
    selected,
    sizes_of,
)
from svmsym.testing.reference import optimum
from svmsym.verification.measurement import Measurement

Pins = Mapping[str, Any]


def check_row_order(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6) -> bool:
    """The order of the samples does not matter."""
    found = _having(problem, has_row_order, case, "row order")
    size = sample_set(found) or ""
    order = np.arange(sizes_of(found, case)[size])[::-1]
    return _compare(fit, found, case, _permuted(found, case, size, order), tolerance, "row order")


def check_rotation(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6) -> bool:
    """Turning every vector of the features' space alike does not matter."""
    found = _having(problem, has_rotation, case, "rotation")
    turning = {d.name for d in symmetries.along_features(found, found.givens)}
    turned = {
        key: array @ symmetries.rotation(array.shape[-1])
        for key, declared, array in arrays_of(found, case)
        if declared.name in turning
    }
    return _compare(fit, found, case, changed(case, turned), tolerance, "rotation")


def check_translation(
    fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6
) -> bool:
    """Moving every point alike does not matter."""
    found = _having(problem, has_translation, case, "translation")
    # A step of the data's own scale costs it no digits.
    reach = np.ptp(case.X, axis=0) if np.ndim(case.X) == 2 else 1
    scale = 10.0 ** np.floor(np.log10(np.where(reach > 0, reach, 1)))
    moved = {
        key: array + scale * symmetries.translation(array.shape[-1])
        for key, declared, array in arrays_of(found, case)
        if declared.name in (d.name for d in symmetries.points_of(found))
    }
    return _compare(fit, found, case, changed(case, moved), tolerance, "translation")


def check_label_swap(
    fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6
) -> bool:
    """Which class has which label does not matter."""
    found = _having(problem, has_label_swap, case, "label swap")
    if size := found.declarations["y"].size:
        count = len(labels_of(found, case, size))
        swapped = _permuted(found, case, size, np.roll(np.arange(count), 1))
    else:
        labels, numbers = coded(np.asarray(case.y))
        swapped = Case(case.X, labels[::-1][numbers], case.params)
    return _compare(fit, found, case, swapped, tolerance, "label swap")


def check_weights(fit: Fit, problem: ProblemLike, case: Case, *, tolerance: float = 1e-6) -> bool:
    """A weight of k is a row given k times. The case's weights are made whole numbers first."""
    found = find_problem(problem)
    if (weight := symmetries.weights_of(found)) is None:
        raise DataError("this problem has no weights that stand for repeated rows")
    key, size = argument_name(weight.name), weight.letters[0].size
    rows = np.arange(sizes_of(found, case)[size])
    times = np.broadcast_to(np.ceil(case.params.get(key, 1)).clip(1, 4), rows.shape).copy()
    times[0] += times.max() == 1
    weighted = changed(case, {key: times})
    repeated = selected(found, weighted, size, rows.repeat(times.astype(int)))
    repeated = changed(repeated, {key: np.ones(int(times.sum()))})
    return _compare(fit, found, weighted, repeated, tolerance, "repeating rows for weights")


def has_row_order(problem: Problem, pins: Pins) -> bool:
    size = sample_set(problem) or ""
    return not symmetries.is_ordered(problem, size) and any(
        d.default is None and size in (i.size for i in d.letters) for d in problem.givens
    )


def has_rotation(problem: Problem, pins: Pins) -> bool:
    """A vector that one number fills stays where it is, which is right only for 0."""
    turning = symmetries.along_features(problem, problem.givens)
    values = (pins.get(argument_name(declared.name), 0) for declared in turning)
    return (
        symmetries.has_rotation(problem)
        and all(np.ndim(value) or not value for value in values)
        and _kernel_ignores(pins, lambda X: X @ symmetries.rotation(X.shape[1]))
    )


def has_translation(problem: Problem, pins: Pins) -> bool:
    """A kernel that sees only differences gives it to any problem."""
    points = symmetries.points_of(problem)
    if not points or not all(np.ndim(pins.get(argument_name(d.name), ())) for d in points):
        return False
    if isinstance(pins.get("kernel", Linear()), Linear):
        return symmetries.has_translation(problem)
    return _kernel_ignores(pins, lambda X: X + symmetries.translation(X.shape[1]))


def has_label_swap(problem: Problem, pins: Pins) -> bool:
    return symmetries.has_label_swap(problem)


def has_weights(problem: Problem, pins: Pins) -> bool:
    weight = symmetries.weights_of(problem)
    return weight is not None and argument_name(weight.name) not in pins


def _kernel_ignores(pins: Pins, change: Callable[[Any], Any]) -> bool:
    kernel, X = pins.get("kernel", Linear()), np.random.default_rng(0).normal(size=(5, 3))
    if isinstance(kernel, list | tuple):
        return all(_kernel_ignores({"kernel": each}, change) for each in kernel)
    try:
        before, after = (kernel.between(points, points) for points in (X, change(X)))
    except DataError:  # it takes some other number of features
        return False
    return np.allclose(before, after, rtol=1e-10, atol=1e-13)


def _having(
    problem: ProblemLike, has: Callable[[Problem, Pins], bool], case: Case, change: str
) -> Problem:
    found = find_problem(problem)
    if not has(found, case.params):
        raise DataError(f"this problem is not known to be invariant under {change}")
    return found


def _permuted(problem: Problem, case: Case, size: str, order: Any) -> Case:
    """A set's members in a new order, with the labels that stand for them changed to match."""
    labels = labels_of(problem, case, size)
    named = [label for array in pointers(problem, case, size).values() for label in array.flat]
    if not (is_named := np.isin(labels, named)).all():
        # Some entry must still be 0, or else n, or nothing shows where positions count from.
        order = np.roll(order, -is_named[order].argmax() - int(labels[0]))
    case = selected(problem, case, size, order)
    return relabelled(problem, case, size, lambda labels, at: labels[np.argsort(order)[at]])


def _objectives(measured: Measurement) -> Any:
    sign = 1 if measured.record.problem.sense == "minimize" else -1
    return np.array([measured.objective, measured.objective - sign * measured.bare_excess])


def _compare(
    fit: Fit, problem: Problem, case: Case, twin: Case, tolerance: float, change: str
) -> bool:
    tolerance, both = relative_tolerance(tolerance), (case, twin)
    answers = [answer_of(fit, problem, one, tolerance).measured for one in both]
    before, after = map(_objectives, answers)
    differences = np.abs(before - after)
    # Each answer may be off in either direction, by a share of the optimum and not of itself.
    allowed = allowance(problem, case, tolerance)
    if differences.max() <= 2 * allowed:
        rounding = sum(float(answer.primal.radius) for answer in answers)
        rounding += 2 * EPSILON * np.abs([before, after]).max()
        return bool(differences.max() + rounding <= 2 * allowed)
    drift = abs(optimum(problem, case).objective - optimum(problem, twin).objective)
    if drift > allowed / 4 or not all(is_fair(problem, one, tolerance) for one in both):
        return False
    side = int(differences[0] <= 2 * allowed)
    raise Broken(
        f"invariance under {change}",
        f"Its {('primal', 'dual')[side]} objective is {before[side]:.9g} there, but "
        f"{after[side]:.9g} on the same problem as\n\n"
        f"{textwrap.indent(pasteable(twin), '    ')}\n\n"
        f"The optimum of both is {optimum(problem, case).objective:.9g}.",
        case,
    )
