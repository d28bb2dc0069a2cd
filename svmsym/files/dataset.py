"""What `read_data` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmsym.files.layout import MAX_CLASSES, Layout
from svmsym.files.options import count, few
from svmsym.printing import escaped


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The data of one file.

    `X` is a float64 array, or a SciPy `csr_array` where the file is sparse. `y` holds int64 where
    every label is whole, float64 or str otherwise, and is None where there are no labels. `extra`
    holds further data by name. `lines` gives each row's line in the file (its row, in an .npz),
    from 1. `label_name` is the label column's name, where it has one.
    """

    X: Any
    y: np.ndarray | None
    extra: dict[str, np.ndarray]
    lines: np.ndarray
    label_name: str | None
    layout: Layout
    source: str
    _label_place: str = field(kw_only=True)
    _notes: list[str] = field(kw_only=True)
    _doubts: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def feature_names(self) -> list[str]:
        """A name for each column of X: the header's, or x and the file's own number for it."""
        return self.layout.feature_names

    def summary(self) -> str:
        """One line that says what was read, and everything that was inferred on the way."""
        rows, features = self.X.shape[0], int(np.prod(self.X.shape[1:]))
        labels = "no labels" if self.y is None else f"{self._label_place}, {_describe(self.y)}"
        line = f"{self.source}: {count(rows, 'row')}, {count(features, 'feature')}, {labels}"
        line = "; ".join([line, *self._notes, *(f"WARNING: {doubt}" for doubt in self._doubts)])
        return "".join(c if c.isprintable() else "?" for c in line)

    def __repr__(self) -> str:
        return escaped(f"<Dataset {self.summary()}>")


def _describe(y: np.ndarray) -> str:
    values, counts = np.unique(y, return_counts=True)
    if y.dtype.kind != "U" and len(values) > (2 if y.dtype.kind == "f" else 20):
        return f"values from {values[0]:g} to {values[-1]:g}"
    tallies = [f"{value!s:.40} ({n})" for value, n in zip(values[:11], counts, strict=False)]
    return f"{len(values)} class{'es' * (len(values) != 1)}: {few(tallies, 10)}"


def label_record(y: np.ndarray | None, extra: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The fields of a layout that describe the labels and the further data."""
    values = None if y is None else np.unique(y)
    arrays = {**extra, "y": y}
    return {
        "classes": None if values is None or len(values) > MAX_CLASSES else values.tolist(),
        "words": [name for name, a in arrays.items() if a is not None and a.dtype.kind == "U"],
    }


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """A column of whole numbers as integers, so that the label 2.000000 comes back as 2."""
    floats = values.ndim == 1 and values.dtype.kind == "f"
    if floats and np.all((values == np.rint(values)) & (abs(values) < 2**53)):
        return values.astype(np.int64)
    return values
