"""Lines that the user chooses, with each point's margin or hinge loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from svmsym import margins
from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, as_numbers
from svmsym.ground.memory import dense
from svmsym.ground.options import Spelling
from svmsym.ground.types import Array
from svmsym.margins.inputs import signs
from svmsym.plot import canvas
from svmsym.plot.lettering import Label, margin_letters
from svmsym.render import maths as m
from svmsym.render.maths import Math
from svmsym.render.sections.context import Context
from svmsym.render.typesetting import rounded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ("black", canvas.COLOURS[2], canvas.COLOURS[3], canvas.COLOURS[4], canvas.GREY)
_DASHES = ("solid", "dashed", "dashdot", "dotted")
_MOST_NUMBERED, _MOST_POINTS = 24, 500


class _Line(NamedTuple):
    theta: Array
    theta_0: float
    margins: Array
    feet: Array  # the nearest place on the line to each point

    @property
    def normal(self) -> Array:
        return self.theta / np.hypot(*self.theta)


def lines(
    X: Any,
    y: Any,
    lines: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    **style: Unpack[Spelling],
) -> Axes:
    """One line (theta, theta_0), or a list of them, with each point's margin as an arrow.

    An arrow runs from the line to the point. It is red, and its margin negative, on the wrong side.
    """
    c, points = margin_letters(style), _points(X)
    chosen = [_line(points, y, *pair) for pair in _pairs(lines)]
    names = canvas.feature_labels(feature_names, 2, c.notation["x"])
    ax = _plane(ax, points, y, c, [line.feet for line in chosen])
    for number, line in enumerate(chosen):
        colour, dashes = _COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)]
        least = line.margins.min()
        label = (_equation(line, c), ", margin ", rounded(least, 3))
        _level(ax, line, 0, label, color=colour, linestyle=dashes, linewidth=1.6)
        few = len(points) * len(chosen) <= _MOST_NUMBERED
        for row in np.argsort(line.margins, kind="stable"):
            gamma, ends = line.margins[row], (line.feet[row], points[row])
            nearest = np.isclose(gamma, least, atol=0)
            ink = canvas.RED if gamma < 0 else colour
            _arrow(ax, *ends, color=ink, linestyle=dashes, linewidth=1.4 if nearest else 0.6)
            if few or nearest:
                canvas.note(ax, points[row], rounded(gamma, 3), color=ink)
    return canvas.finish(ax, names[0], names[1])


def hinge_losses(
    X: Any,
    y: Any,
    theta: Any,
    theta_0: Any = 0,
    gamma_ref: Any = None,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    **style: Unpack[Spelling],
) -> Axes:
    """Each point's loss max(0, 1 − γ/γ_ref), with an arrow over the distance that it falls short.

    `gamma_ref` is 1/‖θ‖ by default, as in the hinge objective.
    """
    c, points = margin_letters(style), _points(X)
    line = _line(points, y, theta, theta_0)
    reference = 1 / np.hypot(*line.theta) if gamma_ref is None else floats(gamma_ref, "gamma_ref")
    losses = margins.hinge_loss(line.margins, reference)
    losses, reference = np.where(losses > 1e-12, losses, 0), float(np.ravel(reference)[0])
    ends = points + np.outer(floats(signs(y), "y").ravel() * losses * reference, line.normal)
    names = canvas.feature_labels(feature_names, 2, c.notation["x"])
    band = line.feet.mean(axis=0) + np.outer([-reference, reference], line.normal)
    ax = _plane(ax, points, y, c, [ends, band])
    _level(ax, line, 0, _equation(line, c), color="black", linewidth=1.6)
    named = c.bare(["gamma_ref"]) + m.EQUALS + rounded(reference, 3)
    for side, label in ((1, named), (-1, "")):
        _level(
            ax, line, side * reference, label, color=canvas.GREY, linestyle="dashed", linewidth=1
        )
    for row in np.argsort(-losses, kind="stable"):
        _arrow(ax, points[row], ends[row], color=canvas.RED, linewidth=1.3, shrinkB=0)
        if losses[row] or len(points) <= _MOST_NUMBERED:
            canvas.note(ax, points[row], rounded(losses[row], 3))
    return canvas.finish(ax, names[0], names[1], "Hinge losses")


def floats(value: Any, argument: str) -> Array:
    return dense(as_numbers(value, argument))


def _points(X: Any) -> Array:
    points = floats(X, "X")
    if points.ndim != 2 or points.shape[1] != 2 or not 0 < len(points) <= _MOST_POINTS:
        raise DataError(
            f"X must hold 1 to {_MOST_POINTS} points in the plane, but its shape is {points.shape}"
        )
    return points


def _pairs(given: Any) -> list[Any]:
    def is_pair(item: Any) -> bool:
        return isinstance(item, tuple | list) and len(item) == 2 and not hasattr(item[1], "__len__")

    pairs = [given] if is_pair(given) else list(given) if isinstance(given, tuple | list) else []
    if not pairs or not all(map(is_pair, pairs)):
        raise DataError("lines must be a pair (theta, theta_0), as ([1, -1], 2), or a list of them")
    return pairs


def _line(points: Array, y: Any, theta: Any, theta_0: Any) -> _Line:
    slope, offset, sides = floats(theta, "theta").ravel(), floats(theta_0, "theta_0"), signs(y)
    sides = floats(sides, "y").ravel()
    found = margins.point_margin(points, sides, slope, offset)
    size = np.abs(points).max() + np.abs(found).max()
    found = np.where(np.abs(found) > 1e-14 * size, found, 0)  # on the line, but for rounding
    feet = points - np.outer(sides * found, slope / np.hypot(*slope))
    return _Line(slope, offset.item(), found, feet)


def _equation(line: _Line, c: Context) -> Math:
    found = Math()
    names = (*canvas.coordinates(2, c.notation["x"]), Math())
    for value, name in zip((*line.theta, line.theta_0), names, strict=True):
        if value:
            sign = (m.MINUS if value < 0 else m.PLUS) if found else m.raw("-", "−")
            found += sign if found or value < 0 else Math()
            found += name if name and abs(value) == 1 else rounded(abs(value), 3) + name
    return found + m.EQUALS + m.raw("0")


def _plane(ax: Axes | None, points: Array, y: Any, c: Context, more: list[Array]) -> Axes:
    """Both axes have one scale, so that a distance is seen as it is."""
    ax, positive = canvas.axes(ax), floats(signs(y), "y").ravel() > 0
    labels = as_labels(y, "y").ravel()
    present = np.unique(positive)
    classes = [labels[positive == side].tolist()[0] for side in present]
    names = [canvas.class_label(c.bare(["y"]), label) for label in classes]
    canvas.scatter(ax, points, np.searchsorted(present, positive), names)
    seen = np.concatenate([points, *more])
    spans = np.ptp(seen, axis=0)
    halves = 0.62 * np.maximum(spans, 0.6 * spans.max() or 1)
    middle = seen.min(axis=0) + spans / 2
    across, up = np.c_[middle - halves, middle + halves]
    ax.set(xlim=across, ylim=up, aspect="equal")
    return ax


def _level(ax: Axes, line: _Line, distance: float, label: Label, **look: Any) -> None:
    view = np.array([ax.get_xlim(), ax.get_ylim()])
    along, start = (
        np.array([-line.normal[1], line.normal[0]]),
        line.feet[0] + distance * line.normal,
    )
    ends = start + np.outer([-1, 1], along) * np.hypot(*np.ptp(view, axis=1))
    ax.plot(*ends.T, label=canvas.entry(ax, label), **look)


def _arrow(ax: Axes, start: Array, end: Array, **look: Any) -> None:
    from matplotlib.patches import FancyArrowPatch

    if (start != end).any():
        look = {"arrowstyle": "-|>", "mutation_scale": 8, "shrinkA": 0, "shrinkB": 3.5, **look}
        ax.add_patch(FancyArrowPatch(tuple(start), tuple(end), zorder=2, **look))
