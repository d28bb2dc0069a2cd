"""Every error that a user can cause, and the warnings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from svmsym.printing import always_prints


@always_prints
class SvmsymError(Exception):
    """The base of every error that a user can cause."""


@always_prints
class ProblemError(SvmsymError):
    """A problem is malformed, not convex, or outside the class whose dual is a QP.

    `line` and `column` count from 1. Where only the elimination failed, `derivation` holds the
    Lagrangian and the KKT system.
    """

    def __init__(
        self,
        reason: str,
        line: int | None = None,
        column: int | None = None,
        rewrite: str | None = None,
    ) -> None:
        super().__init__(reason, line, column, rewrite)
        self.reason, self.line, self.column, self.rewrite = reason, line, column, rewrite
        self.source: str | None = None
        self.excerpt: str | None = None
        self.derivation: Any = None

    def __str__(self) -> str:
        place = [self.source] if self.source else []
        if self.line is not None:
            place.append(f"line {self.line}, column {self.column}")
        lines = [f"{', '.join(place)}: {self.reason}" if place else self.reason]
        if self.excerpt:
            lines.append(self.excerpt)
        if self.rewrite:
            lines.append(f"Try: {self.rewrite}")
        return "\n".join(lines)


class DataError(SvmsymError, ValueError):
    """Data, a parameter, an option or a stored file cannot be used as given."""


class NoSuchValue(DataError, KeyError):
    """A solution or a certificate holds no value of this name."""


class NoSolution(SvmsymError):
    """The problem has no optimum on this data."""


class Infeasible(NoSolution):
    """No point meets every constraint.

    `ray` maps each multiplier's name to its weights in a sum of constraints that is absurd.
    """

    def __init__(self, message: str, ray: Any = None) -> None:
        super().__init__(message)
        self.ray = ray
        self._prove: Callable[[Any], Any] | None = None  # from a ray; `solve` supplies it

    def certify(self) -> Any:
        """A `Certificate` that proves in exact arithmetic that no point meets the constraints."""
        if self._prove is None:
            raise DataError("cannot certify: this error does not hold its problem, so solve again")
        return self._prove(self.ray)


class NotSeparable(Infeasible):
    """No hyperplane separates the classes.

    `point` lies in both classes' convex hulls (None in a kernel's feature space), and `ray`
    holds one weight a row that builds it from either class.
    """

    def __init__(self, message: str, ray: Any = None, point: Any = None) -> None:
        super().__init__(message, ray)
        self.point = point


class Unbounded(NoSolution):
    """The objective improves without limit. `limits` maps a parameter to its last usable value."""

    def __init__(self, message: str, limits: dict[str, float] | None = None) -> None:
        super().__init__(message)
        self.limits = limits or {}


class AccuracyWarning(UserWarning):
    """A solve returned a point that it could not verify to its target gap."""


class DataWarning(UserWarning):
    """Data was read in a way that is probably not what was meant."""


class KinkWarning(UserWarning):
    """The optimum has no derivative in a parameter: its slopes on the two sides differ."""
