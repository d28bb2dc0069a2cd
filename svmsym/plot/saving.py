"""The best figure for a solution, as a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically
from svmsym.plot import canvas
from svmsym.plot.boundaries import draw_boundary
from svmsym.plot.multipliers import draw_slackness
from svmsym.plot.scene import Scene

if TYPE_CHECKING:
    from svmsym.api.solution import Solution
    from svmsym.plot.figure import Figure

_KINDS = ("png", "svg", "pdf")


def save_plot(
    solution: Solution, path: str | os.PathLike[str], feature_names: Sequence[str] | None = None
) -> None:
    """Write a .png, .svg or .pdf file, whole or not at all.

    It shows complementary slackness, beside the boundary where that can be drawn.
    """
    kind = figure_kind(path)
    write_atomically(path, best_figure(Scene(solution), feature_names).encoded(kind, dpi=150))


def figure_kind(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"cannot write to {path!r}: give the name of a file")
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _KINDS:
        raise DataError(f"cannot tell the format of {path}: end it in .png, .svg or .pdf")
    return kind


def best_figure(found: Scene, feature_names: Sequence[str] | None = None) -> Figure:
    if found.obstacle:
        figure = canvas.new_figure()
        draw_slackness(found, figure.add_subplot())
    elif not any(found.scalar_constraints()):
        figure = canvas.new_figure()
        draw_boundary(found, figure.add_subplot(), feature_names)
    else:
        figure = canvas.new_figure(panels=2)
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        draw_boundary(found, left, feature_names)
        draw_slackness(found, right).set_title("Complementary slackness", fontsize="medium")
    return figure
