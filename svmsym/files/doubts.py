"""What reads without an error, and is still probably not what the user meant."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from svmsym.files.layout import Layout
from svmsym.files.options import quote

_FEWEST_ROWS = 8  # in fewer, measurements are often all different, or in order, by chance
_MOSTLY = 0.85
_KEYS = {"id", "ids", "identifier", "uid", "uuid", "idx", "serial", "key", "pk", "rowid"}
# These also name counts, as in "number of visits", so they must end the name.
_LAST_WORDS = {
    *("no", "nr", "num", "number", "code", "ref", "row", "record", "case", "sample"),
    *("patient", "subject", "customer", "account", "user"),
}


def alike(words: Any, noun: str) -> Iterator[str]:
    """Words that differ only in case, width or closing punctuation."""
    seen: dict[str, str] = {}
    for label in map(str, np.unique(words)) if np.asarray(words).dtype.kind == "U" else ():
        plain = re.sub(r"(?<=\w)[\s.,;:!?]+$", "", unicodedata.normalize("NFKC", label).casefold())
        if seen.setdefault(plain, label) != label:
            yield f"{quote(seen[plain])} and {quote(label)} are read as different {noun}"


def identifiers(X: Any, layout: Layout) -> Iterator[str]:
    """Columns that tell rows apart, and so let a model learn its training rows by heart."""
    rows = X.shape[0]
    if X.ndim != 2 or X.shape[1] < 2 or rows < _FEWEST_ROWS:
        return
    inputs, starts = layout.feature_inputs, layout.feature_starts
    categories = dict(zip(layout.one_hot, layout.categories, strict=True))
    # With no name to go by, only the ends are suspect: that is where people put such a column.
    for n in range(len(inputs)) if layout.names else sorted({0, len(inputs) - 1}):
        at, place = inputs[n], starts[n]
        name = layout.names[at] if layout.names else ""
        if at in categories:
            why = "nearly every row has its own" if len(categories[at]) >= _MOSTLY * rows else None
        else:
            why = _why(X[:, [place]].toarray()[:, 0] if issparse(X) else X[:, place], name)
        if why:
            number = layout.number_of(at)
            noun = "column" if layout.data_format == "table" else "feature"
            yield (
                f"{noun} {number}{f' ({quote(name)})' * bool(name)} looks like an identifier "
                f"({why}); leave it out with --drop {number}"
            )


def _why(column: np.ndarray, name: str) -> str | None:
    if np.any(column % 1) or column.min() < 0:
        return None
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    distinct = len(np.unique(column)) / len(column)
    if (_KEYS & {*words[:1], *words[-1:]} or words == ["index"]) and distinct > 0.25:
        return "by its name"
    if distinct < _MOSTLY:
        return None
    if _LAST_WORDS & set(words[-1:]) or name.lower().removesuffix("id") in _LAST_WORDS:
        return "by its name, and its whole numbers nearly all differ"
    if np.mean(np.diff(column) == 1) >= _MOSTLY or (distinct == 1 and np.ptp(column) < len(column)):
        return "it numbers the rows"
    if np.median(column) >= 10_000 and (not name or np.mean(np.diff(column) > 0) >= _MOSTLY):
        return "its large whole numbers nearly all differ"
    return None
