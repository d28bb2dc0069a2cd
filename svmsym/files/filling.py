"""Filling missing features with values that the training file gave."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from svmsym.files.layout import Layout
from svmsym.files.options import Reading, count, quote


def with_fill(reading: Reading, X: Any, layout: Layout) -> Layout:
    """A training file's layout, with a value for each column of X, as a test file may lack any."""
    if not reading.fills:
        return layout
    fill = np.zeros(X.shape[1])
    columns = X.tocsc() if issparse(X) else X
    # A column that is over half zeros has 0 as its median and its mode.
    busy = 2 * np.diff(columns.indptr) >= X.shape[0] if issparse(X) else np.ones(len(fill), bool)
    for at in np.flatnonzero(busy):
        column = columns[:, [at]].toarray() if issparse(X) else columns[:, at]
        if not (known := column[np.isfinite(column)]).size:
            name = quote(layout.feature_names[at])
            raise reading.error(f"{name} has no value to fill from; leave it out with --drop")
        values, counts = np.unique(known, return_counts=True)
        fill[at] = values[counts.argmax()] if reading.options.missing == "mode" else _median(known)
    for block in layout.indicator_blocks:
        fill[block] = np.arange(block.stop - block.start) == np.nansum(X[:, block], 0).argmax()
    return replace(layout, fill=fill.tolist())


def _median(values: np.ndarray) -> float:
    low, high = (np.quantile(values, 0.5, method=side) for side in ("lower", "higher"))
    return float(low if low == high else low / 2 + high / 2)  # their sum could overflow


def fill_in(reading: Reading, X: Any, layout: Layout, lines: np.ndarray, noun: str) -> None:
    if not reading.fills:
        return
    fill = np.array(layout.fill)
    if issparse(X):
        gaps = np.flatnonzero(~np.isfinite(X.data))
        rows, columns = np.searchsorted(X.indptr, gaps, "right") - 1, X.indices[gaps]
        X.data[gaps] = fill[columns]
    else:
        rows, columns = np.nonzero(~np.isfinite(X))
        X[rows, columns] = fill[columns]
    cells = len(rows) - sum(
        int(np.sum((b.start < columns) & (columns < b.stop))) for b in layout.indicator_blocks
    )
    what = f"filled {count(cells, 'missing value')} in {{}} row{{s}} from the training data"
    reading.note_lines(what, lines[np.unique(rows)].tolist(), noun)
