"""From margins to the SVM objective.

The formulas give floats for floats, and exact SymPy expressions once any argument holds a SymPy
object or a Fraction. Whatever solves a problem takes data as `svmsym.solve` does.
"""

from svmsym.margins.argument import MarginArgument, margin_argument
from svmsym.margins.formulas import (
    data_margin,
    hinge_loss,
    objective,
    point_margin,
    regulariser,
    zero_one_loss,
)
from svmsym.margins.minima import HingeMinimum, hinge_path, minimize_hinge
from svmsym.margins.relation import SoftMarginRelation, soft_margin_relation
from svmsym.margins.thresholds import Threshold, regime, threshold

__all__ = [
    "HingeMinimum",
    "MarginArgument",
    "SoftMarginRelation",
    "Threshold",
    "data_margin",
    "hinge_loss",
    "hinge_path",
    "margin_argument",
    "minimize_hinge",
    "objective",
    "point_margin",
    "regime",
    "regulariser",
    "soft_margin_relation",
    "threshold",
    "zero_one_loss",
]
