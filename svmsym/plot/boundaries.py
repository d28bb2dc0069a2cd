"""The decision function over one or two features, with margins, support vectors and slacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.options import Spelling
from svmsym.ground.types import Array
from svmsym.plot import canvas
from svmsym.plot.scene import Scene, common
from svmsym.plot.window import Window, limits
from svmsym.render.names import symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SOLID: dict[str, Any] = {"color": "black", "linewidth": 1.6, "linestyle": "solid"}
_DASHED: dict[str, Any] = {"color": canvas.GREY, "linewidth": 1.0, "linestyle": "dashed"}
_MOST_SLACKS, _MOST_NUMBERED = 300, 8


def boundary(
    solution: Solution,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    **style: Unpack[Spelling],
) -> Axes:
    """The boundary and its margins, with the support vectors ringed and their slacks drawn.

    With one feature it draws f itself: for a regression, that is the fit and its tube.
    """
    return draw_boundary(Scene(solution, style), ax, feature_names)


def draw_boundary(found: Scene, ax: Axes | None, feature_names: Sequence[str] | None) -> Axes:
    if found.obstacle:
        raise DataError(f"cannot draw the boundary: {found.obstacle}. Try svmsym.plot.slackness")
    assert found.x is not None
    letter = found.c.notation[found.x.name]
    names = canvas.feature_labels(feature_names, found.points.shape[1], letter)
    ax = canvas.axes(ax)
    if len(names) == 1:
        _curve(ax, found)
        names.append(found.c.bare(["y"]) if found.kind == "regression" else found.function())
    else:
        _plane(ax, found)
    return canvas.finish(ax, names[0], names[1], canvas.heading(found.solution))


def _plane(ax: Axes, found: Scene) -> None:
    points, solution = found.points, found.solution
    groups, names = found.groups(len(points))
    canvas.scatter(ax, points, groups, names)
    canvas.ring(ax, points, solution.support)
    window = Window(points, fine=len(solution.support) < 2000)
    scores = solution.decision_function(window.grid)
    window.frame(ax)
    size = max([np.abs(scores).max(), *(np.abs(demand.level).max() for demand in found.demands)])
    if np.ptp(scores, axis=0).max() <= 1e-9 * size:  # its level curves would be rounding noise
        ax.plot(
            [], [], " ", label=canvas.entry(ax, (symbol(found.c.math.function), " is constant"))
        )
        return
    edges, margins, starts, ends, slacks = [], [], [], [], []
    for number in range(len(names)):
        lead, mine = _lead(found.kind, number), groups == number
        heights = lead(scores)
        colour = canvas.COLOURS[number % len(canvas.COLOURS)] if len(names) > 1 else canvas.BLUE
        window.tint(ax, heights, colour)
        if number == 0 or found.kind == "classes":
            edges += window.contour(heights, 0)
        for level, slack in _margins(found, number, mine):
            lines = window.contour(heights, level)
            margins += lines if level else []
            if 0 < np.count_nonzero(slack) <= _MOST_SLACKS:
                start = points[mine][slack > 0]
                starts += list(start)
                ends += list(window.feet(start, _composed(lead, solution), level, lines))
                slacks += list(slack[slack > 0])
    _lines(ax, edges, "boundary", _SOLID)
    _lines(ax, margins, "margin", _DASHED)
    _slacks(ax, np.array(starts), np.array(ends), np.array(slacks))


def _lead(kind: str, number: int) -> Callable[[Array], Array]:
    """From scores to a function that is positive where this class is predicted."""
    if kind == "classes":
        return lambda scores: scores[:, number] - np.delete(scores, number, axis=1).max(axis=1)
    return np.negative if kind == "two classes" and number == 0 else np.positive


def _composed(lead: Callable[[Array], Array], solution: Solution) -> Callable[[Array], Array]:
    return lambda points: lead(solution.decision_function(points))


def _margins(found: Scene, number: int, mine: Array) -> Iterable[tuple[float, Array]]:
    """Each level of the class's lead that all its samples are held to, and their slacks."""
    for demand in found.demands:
        levels, slack = demand.level[mine], demand.slack[mine]
        if found.kind == "classes":
            levels, slack = (np.delete(part, number, axis=1) for part in (levels, slack))
            slack = slack.max(axis=1)
        else:
            levels = _lead(found.kind, number)(levels)
        if (level := common(levels)) is not None:
            yield level, slack


def _curve(ax: Axes, found: Scene) -> None:
    x, solution, fit = found.points[:, 0], found.solution, found.kind == "regression"
    at_samples = solution.decision_function(x)
    points = np.c_[x, found.data.values["y"] if fit else at_samples]
    groups, names = found.groups(len(x))
    canvas.scatter(ax, points, groups, names)
    canvas.ring(ax, points, solution.support)
    across = np.linspace(*limits(x, 0.04), 400)
    f = solution.decision_function(across)
    ax.plot(across, f, label=canvas.entry(ax, found.function()), **_SOLID)
    if not fit:
        label = canvas.entry(ax, (symbol(found.c.math.function), " = 0"))
        ax.axhline(0, color="black", linewidth=0.7, label=label)
    edges, slack, ends = [], np.zeros(len(x)), points.copy()
    for demand in found.demands:
        # The tube's edge passes through a sample whose constraint is tight.
        heights = points[:, 1] - demand.level if fit else demand.level
        shared = (common(heights[groups == number]) for number in range(len(names)))
        edges += [np.c_[across, fit * f + height] for height in shared if height]
        short = demand.slack > 0
        slack[short], ends[short, 1] = demand.slack[short], (fit * at_samples + heights)[short]
    _lines(ax, edges, "tube" if fit else "margin", _DASHED)
    if np.count_nonzero(slack) <= _MOST_SLACKS:
        _slacks(ax, points[slack > 0], ends[slack > 0], slack[slack > 0])
    ax.set_xlim(across[0], across[-1])


def _lines(ax: Axes, lines: Sequence[Array], label: str, style: dict[str, Any]) -> None:
    """As one artist, with a gap after each line."""
    if len(lines):
        gap = np.full((1, 2), np.nan)
        joined = np.concatenate([part for line in lines for part in (line, gap)])
        ax.plot(*joined.T, label=label, **style)


def _slacks(ax: Axes, starts: Array, ends: Array, slacks: Array) -> None:
    if not len(slacks):
        return
    style = {"color": canvas.RED, "linewidth": 1.3 if len(slacks) < 40 else 0.6}
    _lines(ax, list(np.stack([starts, ends], axis=1)), "slack", style)
    if len(np.unique(starts, axis=0)) <= _MOST_NUMBERED:
        for row in np.argsort(-slacks):
            canvas.note(ax, starts[row], f"{slacks[row]:.{2 if slacks[row] < 1 else 3}g}")
