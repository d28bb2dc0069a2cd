"""The best figure for a solution, as a file."""

from __future__ import annotations

import os
from collections.abc import Sequence

from svmsym.api.solution import Solution
from svmsym.files.atomic import write_atomically
from svmsym.plot import canvas
from svmsym.plot.boundaries import draw_boundary
from svmsym.plot.multipliers import draw_slackness
from svmsym.plot.scene import Scene
from svmsym.render.saving import suffix_of


def save_plot(
    solution: Solution, path: str | os.PathLike[str], feature_names: Sequence[str] | None = None
) -> None:
    """Write a .png, .svg or .pdf file, whole or not at all.

    It shows complementary slackness, beside the boundary where that can be drawn.
    """
    kind, found = suffix_of(path, ".png", ".svg", ".pdf")[1:], Scene(solution)
    both = not found.obstacle and any(found.scalar_constraints())
    figure = canvas.new_figure(panels=2 if both else 1)
    if both:
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        draw_boundary(found, left, feature_names)
        draw_slackness(found, right).set_title("Complementary slackness", fontsize="medium")
    elif found.obstacle:
        draw_slackness(found, figure.add_subplot())
    else:
        draw_boundary(found, figure.add_subplot(), feature_names)
    write_atomically(path, figure.encoded(kind, dpi=150))
