"""What the pictures share. Each difference shows in shape as well as in colour."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError, SvmsymError
from svmsym.ground.types import Array
from svmsym.plot.lettering import Label, as_string, write
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from svmsym.plot.figure import Figure

# Okabe and Ito's palette, which stays distinct with each kind of colour blindness.
COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
BLUE, RED, GREY = COLOURS[1], COLOURS[5], "#555555"
PANEL = (5.4, 4.6)  # inches
_MARKERS = "os^DvPX*"
_RINGED = "support vector"
_MOST_LISTED = 12  # classes in a legend
_MOST_NOTES = 150
_BADGE = {"boxstyle": "round,pad=0.12", "facecolor": GREY, "edgecolor": "none"}  # so ×2 is not x₂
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


def class_label(y: Math, label: Any) -> Label:
    return (y, f" = {shortened(label, 24)}")


def coordinates(count: int, letter: str) -> list[Math]:
    return [symbol(letter, [raw(str(k + 1))] * (count > 1)) for k in range(count)]


def feature_labels(given: Sequence[str] | None, count: int, letter: str) -> list[Label]:
    if given is None:
        return list(coordinates(count, letter))
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(names) != count:
        raise DataError(f"feature_names has {len(names)} names, but the data has {count} features")
    return [shortened(name) for name in names]


def entry(ax: Axes, label: Label) -> str:
    """An artist's label, from which `finish` finds its way back to the formulas in it."""
    vars(ax).setdefault("_svmsym", {})[as_string(label)] = label
    return as_string(label)


def note(ax: Axes, point: Array, label: Label, **look: Any) -> None:
    """A label beside a point, wherever there is room. A repeat of one is passed over."""
    from svmsym.plot.labels import Labels

    placer = next((own for own in ax.artists if isinstance(own, Labels)), None)
    if placer is None:
        ax.add_artist(placer := Labels())
    place = float(point[0]), float(point[1])
    if len(placer.labels) >= _MOST_NOTES or (place, as_string(label)) in placer.seen:
        return
    placer.seen.add((place, as_string(label)))
    backing = {"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 0.4}
    look = {"ha": "center", "va": "center", "fontsize": "small", "bbox": backing, **look}
    text = ax.annotate("", place, (0, 12), textcoords="offset points", **look)
    text.set(in_layout=False, zorder=4)
    write(text, label)
    placer.labels.append(text)


def heading(solution: Solution, width: int = 50) -> str:
    verdict = "" if solution.verified else " (NOT verified)"
    return textwrap.fill(shortened(solution.problem.title, 100) + verdict, width)


def mark_size(count: int) -> float:
    """In square points."""
    return float(np.clip(34 * (60 / max(count, 1)) ** 0.5, 3, 34))


def scatter(ax: Axes, points: Array, groups: Array, names: Sequence[Label]) -> None:
    """One shape and colour for each group. Points that coincide show their count."""
    size = mark_size(len(points))
    scale = (
        np.maximum(np.ptp(points, axis=0), 1e-4 * np.abs(points).max(axis=0)) if len(points) else 1
    )
    _, first, spot, counts = np.unique(
        np.round(1e7 * points / np.where(scale, scale, 1)) + 0.0, True, True, True, axis=0
    )
    spot, last = spot.ravel(), np.zeros(len(counts), int)
    np.maximum.at(last, spot, groups)
    for number, name in enumerate(names):
        covered = last[spot[groups == number]] > number  # so it is drawn larger
        ax.scatter(
            points[groups == number, 0],
            points[groups == number, 1],
            s=size * (1 + 2.2 * covered) if covered.any() else size,
            marker=_MARKERS[number % len(_MARKERS)],
            color=COLOURS[number % len(COLOURS)] if len(names) > 1 else BLUE,
            edgecolors="black",
            linewidths=0.5 * (size > 10),
            label=entry(ax, name) if len(names) <= _MOST_LISTED else None,
            rasterized=len(points) > _MOST_AS_VECTORS,
            zorder=3,
        )
    for k in np.argsort(-counts, kind="stable")[: min(np.sum(counts > 1), _MOST_NOTES // 2)]:
        note(ax, points[first[k]], f"×{counts[k]}", color="white", fontweight="bold", bbox=_BADGE)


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


def finish(ax: Axes, across: Label, up: Label, title: str = "") -> Axes:
    """Name the axes, and put the legend under them, where it hides nothing."""
    from matplotlib.transforms import offset_copy

    write(ax.set_xlabel(""), across)
    write(ax.set_ylabel(""), up)
    if title:
        write(ax.set_title("", fontsize="medium"), title)
    if labels := ax.get_legend_handles_labels()[1]:
        longest = max(map(len, labels))
        legend = ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-35, units="points"),  # type: ignore[arg-type]
            ncols=3 if longest < 20 else 2 if longest < 40 else 1,
            frameon=False,
            fontsize="small",
        )
        for text in legend.get_texts():
            write(text, vars(ax).get("_svmsym", {}).get(text.get_text(), text.get_text()))
        for handle, label in zip(legend.legend_handles, labels, strict=True):
            if hasattr(handle, "set_sizes"):  # legible however small the marks are
                handle.set_sizes([90 if label == _RINGED else 30])  # type: ignore[union-attr]
    return ax
