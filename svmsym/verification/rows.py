"""From residuals and tolerances, entry by entry, to one row of a report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from svmsym.numeric.data import Axes, filled
from svmsym.report import Row


class Residuals(NamedTuple):
    what: str
    letters: Axes
    residual: Any
    tolerance: Any


def summarise(name: str, families: Iterable[Residuals], samples: str | None) -> Row:
    """The row shows the entry that uses most of its tolerance. `samples` names their index set."""
    shown, greatest = (0.0, 0.0), -1.0
    worst, greatest_in_a_sample = None, -1.0
    broken: set[int] = set()
    culprits = []
    for family in families:
        residual = np.asarray(family.residual)
        tolerance = filled(residual.shape, np.asarray(family.tolerance))
        used = np.fmin(np.where(residual, residual / tolerance, 0.0), np.inf)  # NaN fails
        entry = (used.argmax(),) if used.ndim == 1 else np.unravel_index(used.argmax(), used.shape)
        most = float(used[entry])
        if most > greatest:
            greatest, shown = most, (float(residual[entry]), float(tolerance[entry]))
        axis = next((n for n, letter in enumerate(family.letters) if letter.size == samples), None)
        if axis is not None and most > greatest_in_a_sample:
            worst, greatest_in_a_sample = int(entry[axis]), most
        if most > 1:
            place = f" at {', '.join(map(str, entry))}" if entry and axis is None else ""
            culprits.append(family.what + place)
            broken.update(() if axis is None else np.nonzero(used > 1)[axis].tolist())
    if culprits and not broken:
        worst = None
    note = f"fails for {'; '.join(culprits)}" if culprits else ""
    return Row(name, not culprits, *shown, worst, tuple(sorted(broken)), note)
