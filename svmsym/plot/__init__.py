"""Pictures, with matplotlib. Each function draws on `ax`, or on a new figure, and returns the axes.

A new figure is `ax.figure`. It needs no display and is unknown to pyplot.
"""

from svmsym.plot.boundaries import boundary
from svmsym.plot.chosen import hinge_losses, lines
from svmsym.plot.hinge import losses, margin_path
from svmsym.plot.multipliers import slackness
from svmsym.plot.report import save_plot
from svmsym.plot.tracing import path_coefficients, path_error, path_margin

__all__ = [
    "boundary",
    "hinge_losses",
    "lines",
    "losses",
    "margin_path",
    "path_coefficients",
    "path_error",
    "path_margin",
    "save_plot",
    "slackness",
]
