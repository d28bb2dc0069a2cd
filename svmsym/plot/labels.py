"""Labels that find a free place each time the picture is drawn. It imports matplotlib."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Annotation
from matplotlib.transforms import IdentityTransform

from svmsym.ground.types import Array

_GAPS = np.repeat([8, 12, 18, 28, 40, 56, 76], 16)  # points, from the anchor to the label's edge
_ANGLES = np.pi / 2 + np.arange(len(_GAPS)) * np.pi / 8
_WAYS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_NEAR = 12  # a label that is further off gets a line to its anchor
_MARK, _STROKE = 4.5, 1  # the room that a point and a line need


class Labels(Artist):
    """Earlier labels choose first. One that finds no room is left out."""

    zorder = 2.2  # before the labels themselves

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[Annotation] = []
        self.seen: set[tuple[tuple[float, ...], str]] = set()
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        unit = renderer.points_to_pixels(1)
        frame, (marks, strokes) = ax.bbox.get_points() / unit, _obstacles(ax, unit)
        centres, halves = np.zeros((0, 2)), np.zeros((0, 2))
        for label in self.labels:
            label.set_visible(True)
            anchor = ax.transData.transform(label.xy) / unit
            half = label.get_window_extent(renderer).size / unit / 2 + 1
            places = anchor + _WAYS * _GAPS[:, None] + np.clip(2 * _WAYS, -1, 1) * (half - 2)
            free = ((places - half >= frame[0]) & (places + half <= frame[1])).all(axis=1)
            free &= _covered(places, centres, half + halves) == 0
            label.set_visible(bool(free.any()))
            if not free.any():
                continue
            cost = _GAPS + 100 * np.minimum(_covered(places, marks, half + _MARK), 3)
            cost += np.minimum(3 * _covered(places, strokes, half + _STROKE), 12)
            # A label should be nearer to its own point than to another.
            others = marks[np.abs(marks - anchor).max(axis=1) > 2]
            cost += 9 * (_covered(places, others, half + 2 * _MARK) > 0)
            best = np.where(free, cost, np.inf).argmin()
            label.xyann = tuple(places[best] - anchor)
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
            if _GAPS[best] > _NEAR:
                ends = (
                    unit * np.c_[anchor, np.clip(anchor, places[best] - half, places[best] + half)]
                )
                leader = Line2D(*ends, color="grey", linewidth=0.5, transform=IdentityTransform())
                leader.set_figure(ax.figure)
                leader.draw(renderer)


def _covered(places: Array, points: Array, reach: Array) -> Array:
    """For each place, how many of the points lie within reach."""
    across, up = (
        np.abs(places[:, axis, None] - points[:, axis]) < reach[..., axis] for axis in (0, 1)
    )
    return (across & up).sum(axis=1)


def _obstacles(ax: Any, unit: float) -> list[Array]:
    """The marks, and samples along the lines, in points on the page."""
    scattered = [c.get_offsets() for c in ax.collections if isinstance(c, PathCollection)]
    marks = ax.transData.transform(np.concatenate([np.zeros((0, 2)), *scattered]))
    paths = [line.get_transform().transform(line.get_xydata()) for line in ax.lines]
    arrows = (patch for patch in ax.patches if isinstance(patch, FancyArrowPatch))
    paths += [
        ax.transData.transform(np.asarray(arrow.get_path().vertices)[[0, 2]]) for arrow in arrows
    ]
    strokes = [np.zeros((0, 2))]
    for path in filter(len, paths):
        along = np.linspace(0, len(path) - 1, max(150, 20 * min(len(path), 100)))
        strokes.append(np.stack([np.interp(along, range(len(path)), x) for x in path.T], axis=1))
    found = (marks, np.concatenate(strokes))
    coarse = (np.round(own[np.isfinite(own).all(axis=1)] / unit / 2) * 2 for own in found)
    return [np.unique(own, axis=0) for own in coarse]
