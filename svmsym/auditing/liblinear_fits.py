"""A LIBLINEAR model file beside its training data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmsym.auditing import inputs
from svmsym.auditing.assumptions import DEFAULTS, checked_class_weights, checked_number
from svmsym.auditing.fit import Reading, Stopping, not_its_data
from svmsym.auditing.liblinear_file import SOLVERS, LiblinearModel
from svmsym.auditing.linear_fits import Coefficients, one_class
from svmsym.errors import DataError
from svmsym.ground.types import Array, Points
from svmsym.model.linear_problems import FREE, Objective

_CURE = "train again with a smaller -e, such as 1e-6."
_DUAL_CURE = f"{_CURE} A dual solver also stops at a fixed number of passes: scale, or lower C."


def read_liblinear_fits(
    model: LiblinearModel, X: Any, y: Any, sample_weight: Any, options: Mapping[str, Any]
) -> Reading:
    """What the file omits and the options do not give is LIBLINEAR's default.

    Inferring C from the weights would let a model pass as the optimum of a problem it never had.
    """
    solver, takes = SOLVERS[model.solver_type], _takes(model)
    for name in options.keys() - set(takes):
        raise DataError(
            f"{model.source} is a {model.solver_type} model with bias {model.bias:g}, which has no "
            f"{name}: it takes {' and '.join(takes)}"
        )
    if not isinstance(free := options.get("free_bias", False), bool | np.bool_):
        raise DataError(f"free_bias must be True or False, not {free!r}")
    given = {n: checked_number(n, options.get(n, DEFAULTS[n])) for n in takes if n in DEFAULTS}
    said = {name: f"{name} = {value:g}" for name, value in given.items()}
    said |= {"class_weight": "no class weights", "free_bias": "a penalised bias, with no -R"}
    assumed = tuple(f"{said[n]}, LIBLINEAR's default." for n in takes if n not in options)

    X = inputs.points(X)
    count, theta = X.shape[0], _at_width(model, X)
    weights = inputs.weights(sample_weight, count)
    if solver.loss == "one_class":
        fits = [one_class(X, weights, given["nu"], theta[0], -model.offsets[0])]
    else:
        l1, constant = float(solver.l1), FREE if free else max(model.bias, 0.0)
        objective = Objective(
            solver.loss, given["C"], 1 - l1, l1, constant, given.get("epsilon", 0)
        )
        sign = -1 if len(model.label) == 2 and len(theta) == 1 else 1
        held = Coefficients(X, sign * theta, sign * model.offsets, objective, given)
        if model.is_regression:
            fits = [held.regression(inputs.column(y, "y", count), weights)]
        elif len(model.label) < 2:
            raise DataError(f"{model.source} cannot be audited: it was trained on one class only")
        else:
            by_class = checked_class_weights(options.get("class_weight", {}), model.label)
            fits = held.classification(
                inputs.among_numbers(model.label, y, count), weights, by_class
            )
    return Reading(
        f"{model.source}, {model.solver_type}",
        X,
        fits,
        Stopping(_DUAL_CURE if model.solver_type.endswith("DUAL") else _CURE),
        unrecorded=tuple(n for n in takes if n in ("C", "nu") or (n == "free_bias" and not free)),
        assumed=assumed,
    )


def _takes(model: LiblinearModel) -> tuple[str, ...]:
    solver = SOLVERS[model.solver_type]
    if solver.loss == "one_class":
        return ("nu",)
    may_be_free = solver.may_free_bias and model.bias == 1
    return ("C", "epsilon" if model.is_regression else "class_weight", *["free_bias"] * may_be_free)


def _at_width(model: LiblinearModel, X: Points) -> Array:
    """The last columns may hold only zeros, which a file can leave out."""
    width = X.shape[1]
    if model.theta[:, width:].any() or abs(X[:, model.width :]).sum():
        raise not_its_data(f"X has {width} features, and the model has {model.width}")
    return np.pad(model.theta[:, :width], ((0, 0), (0, max(width - model.width, 0))))
