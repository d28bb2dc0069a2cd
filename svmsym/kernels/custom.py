"""The user's own kernel, as a formula or as a Python function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from svmsym.errors import DataError, SvmsymError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.kernels.base import Kernel, algebra, as_points, asymmetry, product_rounding
from svmsym.kernels.tiling import Index, Tiles, slices
from svmsym.printing import always_prints

if TYPE_CHECKING:
    from svmsym.kernels.compiled import Compiled

_SAMPLE = 250  # points on which symmetry is tested


@always_prints
@dataclass(frozen=True)
class CustomKernel(Kernel):
    """`f` is a formula in the vectors x and z, such as "exp(-norm(x - z))", or a function that
    takes two tables of points and gives the matrix of kernel values between their rows."""

    name: ClassVar[str] = "custom"
    f: str | Callable[[Any, Any], Any]

    def __post_init__(self) -> None:
        if self._compiled() is None and not callable(self.f):
            raise DataError(f"CustomKernel: f must be a formula or a function, not {self.f!r}")

    @property
    def positive_semidefinite(self) -> bool | None:
        if not isinstance(self.f, str):
            return None
        return algebra().is_positive_semidefinite(self.formula()) or None

    def formula(self) -> Any:
        compiled = self._compiled()
        return compiled.expression if compiled else None

    def to_json(self) -> dict[str, Any]:
        if not isinstance(self.f, str):
            raise DataError(
                "kernel: a Python function cannot be stored; write the kernel as a formula, or "
                "pass its matrix with Precomputed()"
            )
        return super().to_json()

    def diagonal(self, points: Points) -> Array:
        points = as_points(points)
        result = np.empty(points.shape[0])
        for band in slices(len(result), 64):
            result[band] = self._values(points[band], points[band]).diagonal()
        return result

    def check(self, points: Points) -> None:
        super().check(points)
        rows, gram = self._sample(points)
        if place := asymmetry(gram, gram, np.abs(gram).max(initial=0)):
            (i, j), values = rows[list(place)], (float(gram[place]), float(gram[place[::-1]]))
            raise DataError(
                f"kernel: k(x, z) must equal k(z, x), but rows {i} and {j} give {values[0]!r} one "
                f"way and {values[1]!r} the other"
            )

    def rounding(self, points: Points) -> float:
        """An estimate: that of a low-degree polynomial, plus the asymmetry that is seen."""
        gram = self._sample(points)[1]
        seen = np.abs(gram - gram.T).max(initial=0) / (np.abs(gram).max(initial=0) or 1)
        return 4 * product_rounding(as_points(points).shape[1]) + float(seen)

    @property
    def _thread_safe(self) -> bool:  # type: ignore[override]
        return isinstance(self.f, str)

    def _exact_features(self, width: int) -> list[Any]:
        if isinstance(self.f, str) and (series := algebra().series_of(self.formula())):
            return algebra().series_features(series, width)
        return super()._exact_features(width)

    def _compiled(self) -> Compiled | None:
        if not isinstance(self.f, str):
            return None
        from svmsym.kernels.compiled import compiled_kernel

        return compiled_kernel(self.f)

    def _sample(self, points: Points) -> tuple[Array, Array]:
        points = as_points(points)
        rows = np.arange(0, points.shape[0], 1 + points.shape[0] // _SAMPLE)
        return rows, self.between(points[rows], points[rows])

    def _pair(self, a: Points, b: Points) -> Tiles:
        def tile(i: Index, j: Index, out: Array) -> None:
            out[...] = self._values(a[i], b[j])
            if not np.isfinite(out).all():
                row, column = np.argwhere(~np.isfinite(out))[0]
                pair = dense(a[i][[row]])[0], dense(b[j][[column]])[0]
                x, z = (np.array2string(point, threshold=6) for point in pair)
                raise DataError(f"kernel: {self!r} overflows or is undefined at x = {x}, z = {z}")

        return tile

    def _values(self, a: Points, b: Points) -> Array:
        shape, compiled = (a.shape[0], b.shape[0]), self._compiled()
        if compiled:
            if compiled.highest > a.shape[1]:
                raise DataError(
                    f"kernel: the formula uses coordinate {compiled.highest}, but X has "
                    f"{a.shape[1]} features"
                )
            return np.broadcast_to(compiled(a, b), shape)
        assert callable(self.f)
        return called(self.f, a.copy(), b.copy(), shape)


def called(f: Callable[[Any, Any], Any], a: Any, b: Any, shape: tuple[int, int]) -> Array:
    """The matrix that a user's function gives for two sets of points, or why it gives none."""
    wanted = (
        "kernel: f(A, B) must give a real number for each row of A and each row of B, here of "
        f"shape {shape}"
    )
    try:
        values = f(a, b)
        hidden, values = np.ma.is_masked(values), np.asarray(dense(values))
        values = values.astype(float) if values.dtype == object and values.ndim else values
    except (SvmsymError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"{wanted}, but it failed with {type(error).__name__}: {error}") from error
    if values.shape != shape or values.dtype.kind not in "biuf":
        raise DataError(f"{wanted}, but it gave {values.dtype} of shape {values.shape}")
    if hidden or not np.isfinite(values).all():
        raise DataError(f"{wanted}, but it overflows or is undefined for some of them")
    return values.astype(float, copy=False)
