"""A kernel given by its features."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, algebra, as_points, product_rounding
from svmsym.kernels.tiling import Tiles, products, slices, squared_norms
from svmsym.printing import always_prints

if TYPE_CHECKING:
    from svmsym.kernels.compiled import Compiled

_WIDEST_COMPARISON = 2000


@always_prints
@dataclass(frozen=True, eq=False, init=False)
class FeatureMap(Kernel):
    """k(x, z) = ⟨φ(x), φ(z)⟩, for features in x1, x2, …, given as text or SymPy expressions.

    `width` is the number of columns of X. It defaults to the last coordinate that is named, so that
    no column is ignored by accident, or to None, for any, where a feature reads the whole of x.
    """

    name: ClassVar[str] = "feature-map"
    positive_semidefinite = True
    features: tuple[str, ...]
    width: int | None

    def __init__(self, features: Iterable[Any], width: int | None = None) -> None:
        from svmsym.symbolic.kernel_formula import Quantity, Total

        listed = isinstance(features, Iterable) and not isinstance(features, str | bytes | dict)
        given, most = list(features) if listed else [], algebra().MOST_FEATURES
        if not 1 <= len(given) <= most:
            raise DataError(f"FeatureMap: features must be a list of 1 to {most} formulas")
        object.__setattr__(self, "features", tuple(map(algebra().as_text, given)))
        least = max(self._highest, 1)
        if width is None:
            whole = any(feature.has(Quantity, Total) for feature in self.expressions)
            width = None if whole or not self._highest else least
        elif not isinstance(width, Integral) or isinstance(width, bool) or width < least:
            raise DataError(f"FeatureMap: width must be a whole number from {least}, not {width!r}")
        object.__setattr__(self, "width", width and int(width))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FeatureMap):
            return NotImplemented
        return (self.expressions, self.width) == (other.expressions, other.width)

    def __hash__(self) -> int:
        return hash((self.expressions, self.width))

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureMap, (self.features, self.width)

    @cached_property
    def expressions(self) -> tuple[Any, ...]:
        """The features in SymPy, over the real symbols x1, x2, …."""
        from svmsym.symbolic.kernel_formula import parse_formula

        numbered = enumerate(self.features)
        return tuple(parse_formula(text, "x", f"FeatureMap, feature {k}") for k, text in numbered)

    def transform(self, X: Points) -> Array:
        """φ of each row of X."""
        points = as_points(X)
        count, width = points.shape
        if width < self._highest or self.width not in (None, width):
            hint = f"; pass width={width} to ignore the others" if width > self._highest else ""
            needed = self.width or f"at least {self._highest}"
            raise DataError(f"X has {width} features, but the feature map takes {needed}{hint}")
        require_memory(8 * count * len(self.features), "the table of mapped features")
        result = np.empty((count, len(self.features)))
        for band in slices(count, 4096):
            part = points[band]
            for k, feature in enumerate(self._compiled):
                result[band, k : k + 1] = feature(part, part[:1])
        if not np.isfinite(result).all():
            row, k = np.argwhere(~np.isfinite(result))[0]
            raise DataError(
                f"the feature {self.features[k]} overflows or is undefined at row {row}"
            )
        return result

    def kernel(self) -> Any:
        """k(x, z), as a SymPy expression in the coordinates of x and z."""
        return algebra().kernel_of(self.expressions)

    def is_map_of(self, kernel: Kernel) -> bool:
        """Whether ⟨φ(x), φ(z)⟩ is identically the given kernel."""
        return algebra().is_map_of(self.expressions, *self._comparable(kernel))

    def spans_same_as(self, kernel: Kernel) -> bool:
        """Whether this map and a polynomial kernel or map allow the same decision functions.

        They then give the same boundaries to choose from, but unless `is_map_of` also holds they
        measure the margin differently, and so choose differently.
        """
        return algebra().span_the_same(self.expressions, *self._comparable(kernel))

    formula = kernel

    def diagonal(self, points: Points) -> Array:
        return squared_norms(self.transform(points))

    def expand(self, a: Points, points: Points, coefficients: Array) -> Array:
        return self.combined(points, coefficients) @ self.transform(a).T

    def combined(self, points: Points, coefficients: Array) -> Array:
        """Σ_j coefficients[k, j]·φ(points_j) for each k."""
        used = np.flatnonzero(np.any(coefficients, axis=0))  # a loaded model holds no other rows
        return np.asarray(coefficients)[:, used] @ self.transform(as_points(points)[used])

    def rounding(self, points: Points) -> float:
        """Terms can cancel in any feature but a monomial, so then the error is measured."""
        from svmsym.kernels.enclosure import feature_table

        error = 4 * product_rounding(len(self.features))
        with suppress(DataError), np.errstate(all="ignore"):
            if not algebra().are_monomials(self.expressions):
                mapped, (true, radius) = self.transform(points), feature_table(self, points)
                wrong, sizes = (squared_norms(t) for t in (np.abs(mapped - true) + radius, true))
                share = np.sqrt(np.max(wrong / np.maximum(sizes, np.median(sizes))))
                error += 3 * float(np.fmin(share, 1)) * bool(mapped.any())
        return error

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "features": list(self.features)}

    def _pair(self, a: Points, b: Points) -> Tiles:
        left = self.transform(a)
        right = left if b is a else self.transform(b)
        return lambda i, j, out: products(left[i], right[j], out)

    def _exact_features(self, width: int) -> list[Any]:
        if width > _WIDEST_COMPARISON:
            return super()._exact_features(width)
        return [algebra().in_coordinates(feature, width) for feature in self.expressions]

    @cached_property
    def _compiled(self) -> list[Compiled]:
        from svmsym.kernels.compiled import Compiled

        return [Compiled(feature) for feature in self.expressions]

    @cached_property
    def _highest(self) -> int:
        from svmsym.symbolic.kernel_formula import coordinates_in

        places = (place for each in self.expressions for place in coordinates_in(each).values())
        return max((number for _, number in places), default=0)

    def _comparable(self, kernel: Kernel) -> tuple[Any, int]:
        formula = kernel.formula() if isinstance(kernel, Kernel) else None
        if formula is None:
            raise DataError(f"kernel must be a kernel that has a formula, not {kernel!r}")
        kernel.require_numbers()
        if self.width is None or self.width > _WIDEST_COMPARISON:
            raise DataError(f"FeatureMap: a comparison needs a width, up to {_WIDEST_COMPARISON}")
        return formula, self.width
