"""Each parameter is described once, and every estimator's docstring lists its own."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_NO_EFFECT = "Accepted, and has no effect."
_PARAMETERS = {
    "C": "The weight of the loss against the penalty. Positive.",
    "nu": "In (0, 1]. At most this share of the rows are errors, and at least this share are "
    "support vectors.",
    "epsilon": "Errors up to this size cost nothing.",
    "kernel": '"linear", "poly", "rbf", "sigmoid", "precomputed", a function that gives the matrix '
    "between two sets of samples, or an svmsym kernel.",
    "degree": 'The degree of "poly", from 1.',
    "gamma": 'The factor of "poly", "rbf" and "sigmoid": a positive number, "auto" for 1/features, '
    'or "scale" for that divided by the weighted variance of X.',
    "coef0": 'The constant of "poly" and "sigmoid".',
    "tol": "Bounds the relative duality gap. It can only tighten svmsym's own 1e-9, or 1e-8 with a "
    "kernel.",
    "cache_size": "The kernel cache, in MiB.",
    "verbose": "Shows the gap of a long solve on standard error.",
    "max_iter": "Ignored, since every fit goes to the optimum. Setting it gives a warning.",
    "keep_data": "Whether a pickle holds the training data. If False, an unpickled or copied "
    "estimator predicts and has its attributes, but its `solution_` is None.",
    "class_weight": 'A dict of each class\'s factor on C, or "balanced" to give the classes equal '
    "totals.",
    "probability": "True is refused: use CalibratedClassifierCV with ensemble=False.",
    "decision_function_shape": '"ovr" for a column a class, or "ovo" for a column a pair.',
    "break_ties": "Whether decision values settle a tied vote. Otherwise the earlier class wins.",
    "problem": "Another formulation: a catalogue name, a path, a Problem or its text.",
    "problem_params": "A dict of that problem's further parameters.",
    "penalty": '"l2" or "l1".',
    "multi_class": '"ovr" for each class against the rest, or "crammer_singer" for one joint '
    "problem, which ignores `loss` and `penalty`.",
    "fit_intercept": "Whether there is an intercept.",
    "intercept_scaling": "The value of the constant feature. The larger, the less the intercept is "
    "penalised.",
    **dict.fromkeys(("shrinking", "random_state", "dual"), _NO_EFFECT),
}
_ATTRIBUTES = """\
Attributes
----------
gap_ : float
    The relative duality gap, or the largest of several.
solution_ : Solution or tuple
    The Solution, or one for each pair of classes or each class against the rest.
fit_status_ : int
    0 if every solution is verified. Otherwise 1, and the fit gave an AccuracyWarning.
"""


def documented(**own: str) -> Callable[[_Class], _Class]:
    """`own` has the descriptions that differ for this estimator."""

    def complete(estimator: _Class) -> _Class:
        lines = [inspect.cleandoc(estimator.__doc__ or ""), "", "Parameters", "----------"]
        for name, parameter in inspect.signature(estimator).parameters.items():
            lines.append(f"{name} : {parameter.annotation}, default={parameter.default!r}")
            lines.append(textwrap.indent(textwrap.fill((_PARAMETERS | own)[name], 84), "    "))
        estimator.__doc__ = "\n".join([*lines, "", _ATTRIBUTES])
        estimator.__module__ = "svmsym.sklearn"  # pickles name the public module
        return estimator

    return complete
