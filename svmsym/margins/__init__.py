"""Margins, losses and the hinge objective."""

from svmsym.margins.thresholds import Threshold, threshold

__all__ = ["Threshold", "threshold"]
