"""Data sets that are valid by construction. Coordinates are short decimals, so they paste well."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from hypothesis import strategies as st

from svmsym.errors import DataError
from svmsym.ground.types import Array
from svmsym.testing.case import Case

# A count, or the least and the greatest count.
Count: TypeAlias = int | tuple[int, int]
ROWS, FEATURES = (4, 14), (1, 4)


def counts(count: Count, argument: str, least: int) -> st.SearchStrategy[int]:
    low, high = count if isinstance(count, tuple) and len(count) == 2 else (count, count)
    if not (isinstance(low, int) and isinstance(high, int) and least <= low <= high):
        raise DataError(
            f"{argument} must be a whole number from {least}, or a pair of them, not {count!r}"
        )
    return st.sampled_from(range(low, high + 1))


def array(draw: st.DrawFn, values: Any, *shape: int) -> Array:
    """Entries from `values`, of which the first are the simplest."""
    count = int(np.prod(shape, dtype=int))
    entries = draw(st.lists(st.sampled_from(values), min_size=count, max_size=count))
    return np.array(entries, dtype=np.asarray(values).dtype).reshape(shape)


def integers(draw: st.DrawFn, reach: int, *shape: int) -> Array:
    return array(draw, sorted(range(-reach, reach + 1), key=abs), *shape)


def _shuffled(draw: st.DrawFn, X: Array, y: Array, **planted: Any) -> Case:
    order = draw(st.permutations(range(len(y))))
    return Case(X[order] + 0.0, y[order] + 0.0, **planted)


def separable(*, rows: Count = ROWS, features: Count = FEATURES) -> st.SearchStrategy[Case]:
    """Two classes whose hard-margin `theta`, `theta_0` and `margin` are planted, and so known."""
    return _separable(counts(rows, "rows", 2), counts(features, "features", 1))


@st.composite
def _separable(draw: st.DrawFn, rows: Any, features: Any) -> Case:
    """In integers: c + w and c − w lie in the classes' hulls, and every y·⟨w, x − c⟩ ≥ ‖w‖².

    The first fact allows no margin above ‖w‖, and the second shows that w attains it.
    """
    n, d = draw(rows), draw(features)
    w, centre = integers(draw, 4, d), integers(draw, 15, d)
    lead = draw(st.sampled_from(range(d)))
    w[lead] = draw(st.sampled_from([5, -5, 3, -3, 7, -7]))
    y = np.r_[-1, 1, array(draw, [1, -1], n - 2)]
    X = integers(draw, 15, n, d)
    short = np.maximum(w @ w - y * (X @ w), 0)
    X += (y * -(-short // (w @ w)))[:, None] * w
    X[:2] = -w, w
    if d > 1 and n > 2 and draw(st.booleans()):
        # Three support vectors: one of the pair becomes the two ends of a segment through it.
        other, along = (lead + 1) % d, np.zeros(d, int)
        along[[lead, other]] = -w[other], w[lead]
        X[2] = y[2] * w + draw(st.sampled_from([1, 2])) * along
        X[int(y[2] > 0)] -= along
    squared = float(w @ w)
    theta, theta_0 = 10 * w / squared, -float(w @ centre) / squared
    planted = {"theta": theta, "theta_0": theta_0, "margin": squared**0.5 / 10}
    return _shuffled(draw, (X + centre) / 10, y, **planted)


def overlapping(*, rows: Count = ROWS, features: Count = FEATURES) -> st.SearchStrategy[Case]:
    """Two classes that no hyperplane separates."""
    return _overlapping(counts(rows, "rows", 3), counts(features, "features", 1))


@st.composite
def _overlapping(draw: st.DrawFn, rows: Any, features: Any) -> Case:
    """One point lies between two of the other class."""
    n, d = draw(rows), draw(features)
    y = np.r_[np.array([1, -1, 1]) * draw(st.sampled_from([1, -1])), array(draw, [-1, 1], n - 3)]
    X = integers(draw, 15, n, d) + y[:, None] * integers(draw, 10, d) + integers(draw, 10, d)
    X[0, 0] = X[1, 0] + draw(st.sampled_from([10, 7, 3, 14]))
    X[2] = 2 * X[1] - X[0]
    return _shuffled(draw, X / 10, y)


def degenerate(
    *, rows: Count = ROWS, features: Count = FEATURES, separable: bool = False
) -> st.SearchStrategy[Case]:
    """Repeated rows, contradictory rows, collinear points or a constant feature.

    With `separable=True`, a hyperplane separates the classes, so no rows contradict each other.
    """
    return _degenerate(counts(rows, "rows", 4), counts(features, "features", 1), separable)


@st.composite
def _degenerate(draw: st.DrawFn, rows: Any, features: Any, apart: bool) -> Case:
    n, d = draw(rows), draw(features)
    kinds = ["repeated"] + ["contradictory"] * (not apart) + ["collinear", "constant"] * (d > 1)
    kind = draw(st.sampled_from(kinds))
    distinct = draw(st.sampled_from(range(3, n))) if kind in ("repeated", "contradictory") else n
    width = {"collinear": 1, "constant": d - 1}.get(kind, d)
    family = separable if apart or draw(st.booleans()) else overlapping
    base = draw(family(rows=distinct, features=width))
    again = array(draw, range(distinct), n - distinct)
    X, y = np.r_[base.X, base.X[again]], np.r_[base.y, base.y[again]]
    if kind == "contradictory":
        y[distinct:] *= -1
    elif kind == "collinear":
        X = np.round(X * np.r_[1, integers(draw, 2, d - 1)] + integers(draw, 1, d), 1)
    elif kind == "constant":
        X = np.insert(X, draw(st.sampled_from(range(d))), integers(draw, 2), axis=1)
    return _shuffled(draw, X, y)


def badly_scaled(
    *, rows: Count = ROWS, features: Count = FEATURES, separable: bool = False
) -> st.SearchStrategy[Case]:
    """Features with scales from 1e-4 to 1e6, some of them 10,000 times that far from the origin.

    With `separable=True`, a hyperplane separates the classes.
    """
    rows_of, features_of = counts(rows, "rows", 3), counts(features, "features", 1)
    apart = _separable(rows_of, features_of)
    return _badly_scaled(apart if separable else apart | _overlapping(rows_of, features_of))


@st.composite
def _badly_scaled(draw: st.DrawFn, source: st.SearchStrategy[Case]) -> Case:
    base = draw(source)
    d = base.X.shape[1]
    scales = np.r_[array(draw, [1e3, 1e-3, 1e6, 1e-4], 1), array(draw, [1, 1e3, 1e-3], d - 1)]
    return Case(rounded((base.X + array(draw, [0, 100, -1e4], d)) * scales, 12), base.y)


def regression(*, rows: Count = ROWS, features: Count = FEATURES) -> st.SearchStrategy[Case]:
    """Real targets: an affine function of the features, with noise and some outliers."""
    return _regression(counts(rows, "rows", 2), counts(features, "features", 1))


@st.composite
def _regression(draw: st.DrawFn, rows: Any, features: Any) -> Case:
    n, d = draw(rows), draw(features)
    X = integers(draw, 20, n, d) / 10
    noise = array(draw, [0.3, -0.3, 0, 0.1, -0.2, 0.7, -0.6, 3, -2], n)
    noise[:2] = 1, -1
    y = X @ integers(draw, 3, d) / 2 + integers(draw, 2) + noise
    return _shuffled(draw, X, np.round(y, 2))


def rounded(values: Any, digits: int) -> Array:
    """To so many significant digits."""
    short = [float(f"{value:.{digits}g}") for value in np.ravel(values)]
    return np.reshape(short, np.shape(values))
