"""Names over a part of a set: the short arrays that users see, and the whole ones of Data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.types import Array
from svmsym.problem.positions import cuts
from svmsym.problem.primal import UNKNOWN, Declaration
from svmsym.problem.tree import Letter


def short_shape(declared: Declaration, sizes: Mapping[str, int]) -> tuple[int, ...]:
    pairs = zip(declared.shape, cuts(declared), strict=True)
    return tuple(max(0, sizes.get(size, 0) - sum(cut)) for size, cut in pairs)


def with_rows(declared: Declaration, row: Letter) -> Declaration:
    """The data of one new sample, as that of many."""
    cut = ((0, 0), *declared.trimmed) if declared.trimmed else ()
    return replace(declared, letters=(row, *declared.letters), trimmed=cut)


def trimmed(whole: Array, declared: Declaration) -> Array:
    """`whole` has one axis an index."""
    pairs = zip(declared.trimmed, whole.shape, strict=False)
    spans = tuple(slice(start, max(0, count - end)) for (start, end), count in pairs)
    return whole[spans] if spans else whole


def padded(short: Any, declared: Declaration, sizes: Mapping[str, int]) -> Any:
    """Unknowns and psd matrices gain zeros. Other data repeats its ends, to keep its type."""
    if not any(map(any, declared.trimmed)):
        return short
    shape = [sizes[size] for size in declared.shape]
    if sparse.issparse(short) and short.shape[0]:
        return short[np.clip(np.arange(shape[0]) - declared.trimmed[0][0], 0, short.shape[0] - 1)]
    zeros = declared.role in UNKNOWN or declared.kind == "psd"
    if not math.prod(short.shape):
        whole = np.full(shape, 0.0 if zeros else _typical(declared))
    else:
        short = short.reshape(short_shape(declared, sizes))
        whole = np.pad(short, cuts(declared), "constant" if zeros else "edge")
    return whole.reshape(-1, shape[-1]) if declared.is_vector else whole


def _typical(declared: Declaration) -> float:
    if declared.kind == "index":
        return 0
    if not (bounds := declared.bounds):
        return 1.0
    low = bounds.low if math.isfinite(bounds.low) else min(bounds.high, 0) - 2
    return float(low + min(bounds.high - low, 2) / 2)
