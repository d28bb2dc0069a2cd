"""Hypothesis strategies and properties that test any solver against a problem's own statement."""

from importlib.util import find_spec

if find_spec("hypothesis") is None:
    raise ModuleNotFoundError(
        "svmsym.testing needs Hypothesis: pip install 'svmsym[testing]'", name="hypothesis"
    )

from svmsym.testing.case import Case
from svmsym.testing.instances import cases
from svmsym.testing.invariance import (
    check_label_swap,
    check_rotation,
    check_row_order,
    check_translation,
    check_weights,
)
from svmsym.testing.margin import check_margin
from svmsym.testing.optimality import (
    check_complementary_slackness,
    check_kkt,
    check_strong_duality,
)
from svmsym.testing.runner import check_solver, parametrize_with_checks, properties
from svmsym.testing.strategies import badly_scaled, degenerate, overlapping, regression, separable

__all__ = [
    "Case",
    "badly_scaled",
    "cases",
    "check_complementary_slackness",
    "check_kkt",
    "check_label_swap",
    "check_margin",
    "check_rotation",
    "check_row_order",
    "check_solver",
    "check_strong_duality",
    "check_translation",
    "check_weights",
    "degenerate",
    "overlapping",
    "parametrize_with_checks",
    "properties",
    "regression",
    "separable",
]
