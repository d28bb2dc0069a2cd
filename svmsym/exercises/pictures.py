"""An exercise's figures: its points alone, and its boundary at the optimum that is printed."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.paths import support_of
from svmsym.api.solution import Solution
from svmsym.exercises.optima import Optima
from svmsym.plot import canvas
from svmsym.plot.boundaries import draw_boundary
from svmsym.plot.scene import Scene
from svmsym.plot.window import Window
from svmsym.render.document import Block, Figure, say
from svmsym.render.maths import raw
from svmsym.symbolic.engine import derived
from svmsym.verification.measurement import Measurement

_MOST_NUMBERED = 30


def at_the_key(solution: Solution, optima: Optima) -> Solution:
    """The solver may have found another optimum. A vector under a kernel is the same at all."""
    system, data, key = optima.system, solution._data, np.array(list(map(float, optima.key)))
    names = (n for n in solution if system.has_coordinates(n))
    data = data.with_values({n: key[system.numbers(n)].reshape(data.array(n).shape) for n in names})
    found = derived(solution.problem, data.values)
    support = support_of(found, Measurement(found.record, data))
    summary = replace(solution._summary, support=support, verified=True)
    return Solution(solution.problem, data, summary, solution._report)


def drawn(scene: Scene, ax: Any, names: Sequence[str] | None, *, answer: bool) -> Any:
    """Each point has its name, so the axes cannot be called x₁ and x₂."""
    count = 0 if scene.obstacle else scene.points.shape[1]
    names = names or (["feature 1", "feature 2"] if count == 2 else None)
    fit = scene.kind == "regression"
    if answer or scene.obstacle:
        ax = draw_boundary(scene, ax, names)
        ax.set_title("")
        heights = scene.solution.decision_function(scene.points) if count == 1 else ()
    else:
        ax, heights = (
            canvas.axes(ax, 2 if count == 1 and not fit else canvas.PANEL[1]),
            np.zeros(len(scene.points)),
        )
    points = (
        np.c_[scene.points, scene.data.values["y"] if fit else heights]
        if count == 1
        else scene.points
    )
    assert scene.x is not None
    if not answer:
        canvas.scatter(ax, points, *scene.groups(len(points)))
        across, *up = canvas.feature_labels(names, count, scene.c.notation[scene.x.name])
        ax.grid(linewidth=0.4)
        if count == 2:
            Window(points, fine=False).frame(ax)
        else:
            ax.margins(0.12)
            ax.yaxis.set_visible(fit)
        canvas.finish(ax, across, up[0] if up else scene.c.bare(["y"]) if fit else "")
    for number, point in enumerate(points if len(points) <= _MOST_NUMBERED else (), 1):
        canvas.note(
            ax, point, scene.c.math.entry(scene.x.name, [raw(str(number))]), fontsize="medium"
        )
    return ax


def figure(
    solution: Solution, names: Sequence[str] | None, spelling: Mapping[str, Any], *, answer: bool
) -> Iterator[Block]:
    """Its file is named after its content, so that two exercises can share a folder."""
    scene = Scene(solution, spelling)
    if scene.obstacle:
        return
    if not canvas.has_matplotlib():
        yield say("There is no figure, because matplotlib is not installed.")
        return
    png = drawn(scene, None, names, answer=answer).figure.encoded("png", dpi=150)
    caption = "The solution, with its support vectors ringed." if answer else "The points."
    yield Figure(f"exercise-{zlib.crc32(png):08x}.png", (caption,), png, optional=True)
