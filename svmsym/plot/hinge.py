"""The hinge loss, and the margin as the regularisation grows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsym import margins
from svmsym.errors import DataError, NotSeparable
from svmsym.plot import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT = 3.8


def losses(*, ax: Axes | None = None) -> Axes:
    """The hinge loss, which is never below the 0-1 loss. A point on the boundary is an error."""
    ax = canvas.axes(ax, _HEIGHT)
    score = np.linspace(-2, 3, 6)
    ax.plot(score, margins.hinge_loss(score), color=canvas.BLUE, linewidth=2, label="hinge loss")
    across = np.array([-2, 0, 0, 3])
    steps = margins.zero_one_loss(np.array([-2, 0, np.finfo(float).tiny, 3]))
    style: dict[str, Any] = {"color": canvas.RED, "linewidth": 2}
    gapped = np.insert(np.c_[across, steps], 2, np.nan, axis=0)
    ax.plot(*gapped.T, linestyle="dashed", label="0-1 loss", **style)
    ax.plot(0, steps[1], "o", **style)
    ax.plot(0, steps[2], "o", markerfacecolor="white", **style)
    ax.axvline(0, color=canvas.GREY, linewidth=0.6, zorder=1)
    ax.set(xlim=(-2, 3), yticks=range(4))
    return canvas.finish(ax, "y f(x)", "loss")


def margin_path(
    X: Any, y: Any, lambdas: Iterable[float] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The data's margin and 1/‖θ‖ at the hinge objective's minimum. They part at λ*."""
    ax = canvas.axes(ax, _HEIGHT)
    path = sorted(margins.hinge_path(X, y, lambdas), key=lambda found: found.lambda_)
    if not path[0].lambda_:
        raise DataError("lambdas must be positive, since λ is drawn on a logarithmic axis")
    across = [found.lambda_ for found in path]
    margin = np.array([found.margin for found in path], dtype=float)
    inverse = np.array([np.nan if found.margin is None else 1 / found.norm for found in path])
    marker = "o" if len(path) < 8 else ""
    ax.plot(
        across, margin, color=canvas.BLUE, linewidth=2, marker=marker, label="the data's margin"
    )
    ax.plot(across, inverse, "--", color=canvas.RED, linewidth=2, marker=marker, label="1/‖θ‖")
    ax.axhline(0, color=canvas.GREY, linewidth=0.6)
    try:
        limit = float(margins.threshold(X, y).lambda_)
    except NotSeparable:
        title = "No line separates the data, so there is no λ*"
    else:
        title = ""
        ax.axvline(limit, color="black", linewidth=1, linestyle=":", label=f"λ* = {limit:.4g}")
    if np.isnan(margin).all():
        title = "θ = 0 throughout, so there is no margin"
    if not all(found.verified for found in path):
        title = f"{title} (NOT verified)".strip()
    ax.update_datalim([(weight, 0) for weight in across])
    ax.set_xscale("log")
    ax.margins(x=0.02)
    return canvas.finish(ax, "λ", "distance", title)
