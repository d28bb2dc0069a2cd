"""The part of the plane that a picture shows, and the level curves of a function on it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from svmsym.ground.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_OBLONG = 3  # past this ratio of the features' ranges, the axes get different scales


def limits(values: Array, padding: float) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    room = padding * (high - low) or abs(high) / 2 or 1
    return low - room, high + room


class Window:
    def __init__(self, points: Array, *, fine: bool = True) -> None:
        ranges = np.array([limits(column, 0.14) for column in points.T])
        self._spans = np.ptp(ranges, axis=1)
        self._equal = self._spans.max() <= _MOST_OBLONG * self._spans.min()
        if self._equal:
            self._spans = np.maximum(self._spans, 0.7 * self._spans.max())
        # One unit of length on the page, in each feature's own units.
        self._unit = np.full(2, self._spans.max()) if self._equal else self._spans
        steps = np.linspace(-0.5, 0.5, 300 if fine else 120)
        self._x, self._y = ranges.mean(axis=1)[:, None] + self._spans[:, None] * steps
        self.grid = np.stack(np.meshgrid(self._x, self._y), axis=-1).reshape(-1, 2)

    def frame(self, ax: Axes) -> None:
        ax.set(xlim=self._x[[0, -1]], ylim=self._y[[0, -1]])
        if self._equal:
            ax.set_aspect("equal")

    def tint(self, ax: Axes, heights: Array, colour: str) -> None:
        """Where the heights are positive."""
        if (top := heights.max()) > 0:
            table = heights.reshape(len(self._y), -1)
            ax.contourf(self._x, self._y, table, [0, 2 * top], colors=[colour], alpha=0.1)

    def contour(self, heights: Array, level: float) -> list[Array]:
        from contourpy import contour_generator  # matplotlib's own

        table = heights.reshape(len(self._y), -1)
        lines = contour_generator(self._x, self._y, table, line_type="Separate").lines(level)
        return [np.asarray(line) for line in lines]

    def feet(
        self, points: Array, function: Callable[[Array], Array], level: float, lines: list[Array]
    ) -> Array:
        """The nearest place to each point where the function has this level, or NaN if none shows.

        One Newton step finds it where the function is affine, even outside the window.
        """
        step, short = 1e-3 * np.diag(self._unit), level - function(points)
        slope = np.stack([function(points + h) - function(points - h) for h in step], axis=1) / 2
        squared = (slope * slope).sum(axis=1)
        reach = np.divide(short, squared, out=np.zeros(len(points)), where=squared > 0)
        move = np.clip(reach[:, None] * slope, -1e4, 1e4) @ step
        feet = points + move
        # Halfway too, since a function that levels off can land on the level by chance.
        misses = [
            function(points + share * move) - level + (1 - share) * short for share in (0.5, 1)
        ]
        vertices = np.concatenate(lines) if lines else np.full((1, 2), np.nan)
        for row in np.flatnonzero(np.abs(misses).max(axis=0) > 1e-6 * np.abs(short)):
            feet[row] = vertices[np.square((vertices - points[row]) / self._unit).sum(1).argmin()]
        return feet
