"""What every kernel offers, built on the one thing that each supplies: a tile of its matrix."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import fields
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.precision import EPSILON
from svmsym.ground.rationals import exact_value
from svmsym.ground.types import Array, Points
from svmsym.kernels.tiling import TILE_COLUMNS, TILE_ROWS, Tiles, slices, threads

_ASYMMETRY = 1e-10  # of the largest entry: far above rounding, and below what moves a verdict


class Kernel(ABC):
    """A symmetric function k(x, z) that stands for ⟨φ(x), φ(z)⟩. Points are rows."""

    name: ClassVar[str]
    unrounded: Mapping[str, Fraction] = {}  # the arguments that no float holds, for certificates
    _symbolic: tuple[str, ...] = ()  # the arguments that are SymPy expressions in symbols
    _thread_safe = True

    @property
    def positive_semidefinite(self) -> bool | None:
        """True where a theorem says so for all data, and None where it depends on the data."""
        return None

    def between(self, a: Points, points: Points, rows: Array | None = None) -> Array:
        """The dense matrix of k(a_i, points[rows]_j)."""
        self.require_numbers()
        a, points = as_points(a), as_points(points)
        columns = np.arange(points.shape[0])[slice(None) if rows is None else rows]
        tile = self._tiles(a, points, None if rows is None else columns)
        result = np.empty((a.shape[0], len(columns)))
        self._each_tile(tile, result.shape, lambda i, j, values: np.copyto(result[i, j], values))
        return result

    def expand(self, a: Points, points: Points, coefficients: Array) -> Array:
        """Σ_j coefficients[k, j]·k(a_i, points_j) for each k and i, in bounded memory."""
        self.require_numbers()
        a, points = as_points(a), as_points(points)
        coefficients = np.asarray(coefficients, dtype=float)
        used = np.flatnonzero(coefficients.any(axis=0))
        tile = self._tiles_to_sum(a, points, used)
        weights = np.ascontiguousarray(coefficients[:, used].T)
        result = np.zeros((a.shape[0], len(coefficients)))

        def add(band: slice, part: slice, values: Array) -> None:
            result[band] += values @ weights[part]

        self._each_tile(tile, (a.shape[0], len(used)), add)
        return np.ascontiguousarray(result.T)

    @abstractmethod
    def diagonal(self, points: Points) -> Array:
        """k(p, p) for each point."""

    def check(self, points: Points) -> None:
        """Raise DataError unless the kernel can be used on these training points."""
        with np.errstate(all="ignore"):
            self._require_finite(self.diagonal(points))

    @abstractmethod
    def rounding(self, points: Points) -> float:
        """A realistic bound on a computed entry's error, relative to √(k_ii·k_jj)."""

    def formula(self) -> Any:
        """k as a SymPy expression in ⟨x, z⟩, ‖x − z‖² and the like, or None where there is none."""
        return None

    def to_json(self) -> dict[str, Any]:
        """Plain values, from which `kernel_from_json` rebuilds an equal kernel."""
        self.require_numbers()
        own = fields(self)  # type: ignore[arg-type]
        return {"name": self.name, **{field.name: getattr(self, field.name) for field in own}}

    @property
    def symbols(self) -> set[Any]:
        """The SymPy symbols in its parameters."""
        return {own for field in self._symbolic for own in getattr(self, field).free_symbols}

    def require_numbers(self) -> None:
        """Raise DataError if an argument is a symbol, which only a document can use."""
        if self._symbolic:
            raise DataError(
                f"kernel: {self!r} has a symbol for {' and '.join(self._symbolic)}, so it can be "
                "printed but not computed. Give a number"
            )

    def _exact_features(self, width: int) -> list[Any]:
        """φ in SymPy, over x1 to x<width>, with each parameter at its exact binary value."""
        raise DataError(f"kernel: {self!r} has no known, finite list of features")

    def _each_tile(
        self, tile: Tiles, shape: tuple[int, ...], use: Callable[[slice, slice, Array], None]
    ) -> None:
        """One thread takes a band of rows, from left to right. Each tile overwrites the last."""
        height, width = shape

        def sweep(band: slice) -> None:
            count = band.stop - band.start
            buffer = np.empty(count * min(width, TILE_COLUMNS))
            for part in slices(width, TILE_COLUMNS):
                out = buffer[: count * (part.stop - part.start)].reshape(count, -1)
                tile(band, part, out)
                use(band, part, out)

        with threads(height * width if self._thread_safe else 0) as spread:
            spread(sweep, slices(height, TILE_ROWS))

    def _tiles(self, a: Points, points: Points, rows: Array | None) -> Tiles:
        """Prepare to compute parts of between(a, points, rows)."""
        require_same_width(a, points)
        return self._pair(a, points if rows is None else points[rows])

    def _tiles_to_sum(self, a: Points, points: Points, rows: Array | None) -> Tiles:
        """The same within `rounding`, for entries that are added up and never seen singly."""
        return self._tiles(a, points, rows)

    def _tiles_among(self, points: Points, rows: Array) -> Tiles:
        """For the principal submatrix on `rows`."""
        chosen = points[rows]
        return self._pair(chosen, chosen)

    def _pair(self, a: Points, b: Points) -> Tiles:
        raise NotImplementedError

    def _require_finite(self, values: Array) -> None:
        """`values` has an entry, or a row of them, for each point."""
        bad = np.argwhere(~np.isfinite(values))
        if len(bad):
            raise DataError(
                f"kernel: {self!r} overflows or is undefined at row {bad[0][0]}; "
                "scale the features or change the kernel"
            )

    def _keeps_symbol(self, field: str, *needs: str) -> bool:
        """Whether the argument holds symbols, whose assumptions do not rule out what it `needs`."""
        value = getattr(self, field)
        if not getattr(value, "free_symbols", None) or not algebra().could_be(value, needs):
            return False
        object.__setattr__(self, "_symbolic", (*self._symbolic, field))
        return True

    def _settle(self, field: str, positive: bool = False) -> None:
        """Replace an argument by its value as a float, or refuse it."""
        value = getattr(self, field)
        if self._keeps_symbol(field, "positive" if positive else "real"):
            return
        try:
            real = isinstance(value, Real | Decimal) and not isinstance(value, bool)
            number = float(value) if real else math.nan
        except (OverflowError, ValueError):
            number = math.inf
        if not math.isfinite(number) or (positive and number <= 0):
            kind = "a positive, finite" if positive else "a finite"
            raise DataError(f"{type(self).__name__}: {field} must be {kind} number, not {value!r}")
        object.__setattr__(self, field, number)
        if exact_value(value) != number:
            object.__setattr__(self, "unrounded", {**self.unrounded, field: exact_value(value)})


def algebra() -> Any:
    """`svmsym.symbolic.features`, which loads SymPy. Numbers alone never need it."""
    from svmsym.symbolic import features

    return features


def as_points(points: Any) -> Points:
    if getattr(getattr(points, "dtype", None), "kind", "") == "c":
        raise DataError("points must be real numbers, not complex ones")
    if sparse.issparse(points):
        ready = isinstance(points, sparse.csr_array) and points.dtype == float
        return points if ready else sparse.csr_array(points, dtype=float)
    try:
        array = np.ascontiguousarray(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"points must be a table of numbers: {error}") from None
    if array.ndim != 2:
        raise DataError(f"points must be a table with one point a row, not of shape {array.shape}")
    return array


def product_rounding(width: int) -> float:
    """The errors of a sum's terms are independent, so they grow as the root of their number."""
    return EPSILON * (1 + math.sqrt(width) / 2)


def require_same_width(a: Points, points: Points) -> None:
    if a.shape[1] != points.shape[1]:
        raise DataError(
            f"X has {a.shape[1]} features, but the kernel's points have {points.shape[1]}"
        )


def asymmetry(upper: Array, lower: Array, scale: float) -> tuple[int, int] | None:
    """Where upper[i, j] and lower[j, i] differ most, if that is by more than rounding."""
    difference = np.abs(upper - lower.T)
    if difference.max(initial=0) <= _ASYMMETRY * scale:
        return None
    i, j = np.unravel_index(difference.argmax(), difference.shape)
    return int(i), int(j)
