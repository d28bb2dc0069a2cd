"""Multipliers against their constraints, which shows complementary slackness in any dimension."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError
from svmsym.ground.options import Spelling
from svmsym.plot import canvas
from svmsym.plot.lettering import Label
from svmsym.plot.scene import Levels, Scene, common
from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import text_of
from svmsym.render.maths import Math, raw

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def slackness(solution: Solution, *, ax: Axes | None = None, **style: Unpack[Spelling]) -> Axes:
    """α_i against y_i f(x_i), or against the residual for a regression.

    At an optimum a multiplier is 0 wherever its sample clears the margin. For a problem of
    another shape, each multiplier is drawn against the room left in its constraint.
    """
    return draw_slackness(Scene(solution, style), ax)


def draw_slackness(found: Scene, ax: Axes | None) -> Axes:
    if not found.scalar_constraints:
        raise DataError("there is nothing to draw: the problem has no scalar constraint")
    ax = canvas.axes(ax)
    ax.axhline(0, color=canvas.GREY, linewidth=0.6)
    if found.demands and found.kind == "regression":
        names = _regression(ax, found)
    elif len(found.demands) == 1:
        names = _classifier(ax, found, found.demands[0])
    else:
        names = _any_problem(ax, found)
    ax.margins(0.07)
    return canvas.finish(ax, *names, canvas.heading(found.solution))


def _classifier(ax: Axes, found: Scene, demand: Levels) -> tuple[Label, Label]:
    groups, names = found.groups(len(demand.value))
    sign = found.data.values["y"] if found.kind == "two classes" else 1
    value, level, multiplier = sign * demand.value, sign * demand.level, demand.multiplier
    factor = found.of_sample("y") + raw(r"\,", " ") if found.kind == "two classes" else Math()
    across: Label = factor + found.function(of_sample=True)
    if found.kind == "classes":
        rivals = np.arange(len(names)) != groups[:, None]
        value, level, multiplier = value[rivals], level[rivals], multiplier[rivals]
        groups, across = groups.repeat(len(names) - 1), "lead of the own class over each other"
    canvas.scatter(ax, np.c_[value, multiplier], groups, names)
    ax.update_datalim([(0, 0)])  # so that it never zooms in on rounding at the margin
    shared = common(level)
    _edges(ax, [shared], "margin" if shared else "boundary")
    _ceilings(ax, [found.ceiling(demand.constraint)], [1])
    return across, found.multiplier_name(demand.constraint)


def _regression(ax: Axes, found: Scene) -> tuple[Label, Label]:
    y, demands = found.data.values["y"], sorted(found.demands, key=lambda d: -d.side[0])
    weight = sum(demand.side * demand.multiplier for demand in demands)
    canvas.scatter(ax, np.c_[y - demands[0].value, weight], *found.groups(len(y)))
    _edges(ax, [common(y - demand.level) or None for demand in demands], "tube")
    _ceilings(ax, [found.ceiling(d.constraint) for d in demands], [d.side[0] for d in demands])
    up = Math()
    for demand in demands:
        sign = m.MINUS if demand.side[0] < 0 else m.PLUS if up else Math()
        up += sign + found.multiplier_name(demand.constraint)
    return ("residual ", found.of_sample("y") + m.MINUS + found.function(of_sample=True)), up


def _any_problem(ax: Axes, found: Scene) -> tuple[Label, Label]:
    constraints = found.scalar_constraints
    parts = []
    for c in constraints:
        exists = found.data.exists(found.scope[c.name])
        columns = (t.Neg(c.residual), found.scope[c.name].ref)
        parts.append(np.stack([found.table(node, c.letters)[exists] for node in columns], axis=1))
    groups = np.arange(len(parts)).repeat([len(part) for part in parts])
    names = list(map(found.multiplier_name, constraints))
    canvas.scatter(ax, np.concatenate(parts), groups, names)
    _edges(ax, [0], "tight")
    if (
        max(np.abs(part[:, 0]).max(initial=0) for part in parts) < 1e-9
    ):  # rounding is not worth a zoom
        ax.set_xlim(-1, 1)
    return "room left in the constraint", "multiplier"


def _edges(ax: Axes, places: Sequence[float | None], label: str) -> None:
    for number, place in enumerate(place for place in places if place is not None):
        shown = None if number else label
        ax.axvline(place, color=canvas.GREY, linewidth=1, linestyle="dashed", label=shown)


def _ceilings(
    ax: Axes, ceilings: Sequence[tuple[float, Math | str] | None], signs: Sequence[float]
) -> None:
    """A bound far above every multiplier is left out, or it would flatten the picture."""
    reach = np.abs(ax.dataLim.intervaly).max()
    for ceiling, sign in zip(ceilings, signs, strict=True):
        if ceiling and ceiling[0] <= 3 * reach:
            minus = "−" * int(sign < 0)
            label = canvas.entry(ax, text_of(minus, ceiling[1], f" = {minus}{ceiling[0]:.4g}"))
            ax.axhline(sign * ceiling[0], color="black", linewidth=1, linestyle=":", label=label)
