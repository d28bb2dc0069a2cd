"""The hinge loss, and the margin as the regularisation grows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from svmsym import margins
from svmsym.errors import DataError, NotSeparable
from svmsym.ground.options import Spelling
from svmsym.plot import canvas
from svmsym.plot.chosen import floats
from svmsym.plot.lettering import margin_letters
from svmsym.render import maths as m
from svmsym.render.brackets import applied, raised
from svmsym.render.maths import raw
from svmsym.render.names import symbol
from svmsym.render.typesetting import rounded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT = 3.8


def losses(
    gamma: Any = (), gamma_ref: Any = None, *, ax: Axes | None = None, **style: Unpack[Spelling]
) -> Axes:
    """The hinge loss, which is never below the 0-1 loss. A point on the boundary is an error.

    It marks the loss at each of the margins `gamma`. Without `gamma_ref` those are scores y·f(x).
    """
    c, given = margin_letters(style), floats(gamma, "gamma").ravel()
    reference = floats(1 if gamma_ref is None else gamma_ref, "gamma_ref")
    margins.hinge_loss(0, reference)  # it refuses a bad gamma_ref
    unit, ax = reference.item(), canvas.axes(ax, _HEIGHT)
    low, high = min([-2 * unit, *1.15 * given]), max([3 * unit, *1.15 * given])
    score = np.array([low, 0, unit, high])
    hinge = margins.hinge_loss(score, unit)
    ax.plot(score, hinge, color=canvas.BLUE, linewidth=2, label="hinge loss")
    steps = margins.zero_one_loss(np.array([low, 0, np.finfo(float).tiny, high]))
    look: dict[str, Any] = {"color": canvas.RED, "linewidth": 2}
    gapped = np.insert(np.c_[[low, 0, 0, high], steps], 2, np.nan, axis=0)
    ax.plot(*gapped.T, linestyle="dashed", label="0-1 loss", **look)
    ax.plot(0, steps[1], "o", **look)
    ax.plot(0, steps[2], "o", markerfacecolor="white", **look)
    ax.axvline(0, color=canvas.GREY, linewidth=0.6, zorder=1)
    ax.set_xlim(low, high)
    ax.locator_params(axis="y", integer=True)
    if len(given):
        points = np.c_[given, margins.hinge_loss(given, unit)]
        canvas.scatter(ax, points, np.zeros(len(given), int), ["point"])
        for point in points:
            canvas.note(ax, point, rounded(point[1], 3))
    if gamma_ref is None:
        function = applied(symbol(c.math.function), c.bare(["x"]))
        return canvas.finish(ax, c.bare(["y"]) + raw(r"\,", " ") + function, "loss")
    label = canvas.entry(ax, c.bare(["gamma_ref"]) + m.EQUALS + rounded(unit, 3))
    ax.axvline(unit, color="black", linewidth=1, linestyle=":", label=label)
    return canvas.finish(ax, ("margin ", c.bare(["gamma"])), "loss")


def margin_path(
    X: Any,
    y: Any,
    lambdas: Iterable[float] | None = None,
    *,
    ax: Axes | None = None,
    **style: Unpack[Spelling],
) -> Axes:
    """The data's margin and 1/‖θ‖ at the hinge objective's minimum. They part at λ*."""
    c, ax = margin_letters(style), canvas.axes(ax, _HEIGHT)
    theta, weight = c.bare(["theta"]), c.bare(["lambda"])
    star = raised(weight, r"\ast", "*")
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
    label = canvas.entry(ax, raw("1/") + c.look.norm(theta))
    ax.plot(across, inverse, "--", color=canvas.RED, linewidth=2, marker=marker, label=label)
    ax.axhline(0, color=canvas.GREY, linewidth=0.6)
    try:
        limit = float(margins.threshold(X, y).lambda_)
    except NotSeparable:
        title = f"No line separates the data, so there is no {star.text}"
    else:
        title = ""
        label = canvas.entry(ax, (star, f" = {limit:.4g}"))
        ax.axvline(limit, color="black", linewidth=1, linestyle=":", label=label)
    if np.isnan(margin).all():
        title = f"{symbol(c.notation['theta']).text} = 0 throughout, so there is no margin"
    if not all(found.verified for found in path):
        title = f"{title} (NOT verified)".strip()
    ax.update_datalim([(place, 0) for place in across])
    ax.set_xscale("log")
    ax.margins(x=0.02)
    return canvas.finish(ax, weight, "distance", title)
