"""What the pictures share. Each difference shows in shape as well as in colour."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError, SvmsymError
from svmsym.ground.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from svmsym.plot.figure import Figure

# Okabe and Ito's palette, which stays distinct with each kind of colour blindness.
COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
BLUE, RED, GREY = COLOURS[1], COLOURS[5], "#555555"
PANEL = (5.4, 4.6)  # inches
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # a dollar sign stays one
_MARKERS = "os^DvPX*"
_RINGED = "support vector"
_MOST_LISTED = 12  # classes in a legend
_MOST_AS_VECTORS = 5000  # more marks than this make a slow SVG or PDF


def has_matplotlib() -> bool:
    try:
        import_module("matplotlib.figure")
    except ImportError:
        return False
    return True


def new_figure(panels: int = 1, height: float = PANEL[1]) -> Figure:
    if not has_matplotlib():
        raise SvmsymError("pictures need matplotlib: install svmsym's plot extra")
    from svmsym.plot.figure import Figure

    return Figure(figsize=(PANEL[0] * panels, height), layout="constrained")


def axes(ax: Axes | None, height: float = PANEL[1]) -> Axes:
    if ax is None:
        return new_figure(height=height).add_subplot()
    if not hasattr(ax, "scatter") or not hasattr(ax, "set_xlabel"):
        raise DataError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def shortened(value: Any, most: int = 40) -> str:
    """A user's label or name, on one line."""
    text = f"{value:.12g}" if isinstance(value, float) else " ".join(str(value).split())
    text = text.replace("-", "−") if isinstance(value, int | float) else text
    text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    return text if len(text) <= most else text[: most - 1] + "…"


def heading(solution: Solution, width: int = 50) -> str:
    verdict = "" if solution.verified else " (NOT verified)"
    return textwrap.fill(shortened(solution.problem.title, 100) + verdict, width)


def mark_size(count: int) -> float:
    """In square points."""
    return float(np.clip(34 * (60 / max(count, 1)) ** 0.5, 3, 34))


def scatter(ax: Axes, points: Array, groups: Array, names: Sequence[str]) -> None:
    """One shape and colour for each group."""
    size = mark_size(len(points))
    for number, name in enumerate(names):
        ax.scatter(
            points[groups == number, 0],
            points[groups == number, 1],
            s=size,
            marker=_MARKERS[number % len(_MARKERS)],
            color=COLOURS[number % len(COLOURS)] if len(names) > 1 else BLUE,
            edgecolors="black",
            linewidths=0.5 * (size > 10),
            label=name if len(names) <= _MOST_LISTED else None,
            rasterized=len(points) > _MOST_AS_VECTORS,
            zorder=3,
        )


def ring(ax: Axes, points: Array, rows: Array) -> None:
    if len(rows):
        size = mark_size(len(points))
        ax.scatter(
            points[rows, 0],
            points[rows, 1],
            s=4.5 * size,
            facecolors="none",
            edgecolors="black",
            linewidths=(size / 34) ** 0.7,
            label=_RINGED,
            rasterized=len(points) > _MOST_AS_VECTORS,
            zorder=2.5,
        )


def finish(ax: Axes, across: str, up: str, title: str = "") -> Axes:
    """Name the axes, and put the legend under them, where it hides nothing."""
    from matplotlib.transforms import offset_copy

    ax.set_xlabel(across, **LITERAL)
    ax.set_ylabel(up, **LITERAL)
    if title:
        ax.set_title(title, fontsize="medium", **LITERAL)
    if labels := ax.get_legend_handles_labels()[1]:
        longest = max(map(len, labels))
        legend = ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-32, units="points"),  # type: ignore[arg-type]
            ncols=3 if longest < 20 else 2,
            frameon=False,
            fontsize="small",
        )
        for text in legend.get_texts():
            text.set(**LITERAL)
        for handle, label in zip(legend.legend_handles, labels, strict=True):
            if hasattr(handle, "set_sizes"):  # legible however small the marks are
                handle.set_sizes([90 if label == _RINGED else 30])  # type: ignore[union-attr]
    return ax
