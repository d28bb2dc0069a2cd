"""Finding the data that a Pipeline's last step was fitted on."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sklearn.base import clone

from svmsym.auditing import inputs
from svmsym.auditing.report import AuditReport
from svmsym.errors import DataError

_FAULTS = (ValueError, TypeError, KeyError, IndexError, AttributeError)


def judged_after(
    steps: list[tuple[str, Any]], X: Any, y: Any, judge: Callable[[Any], AuditReport]
) -> AuditReport:
    """The last step saw what `fit_transform` gave, and that need not be what `transform` gives.

    So before a model is blamed, a copy of each step is fitted again, to see whether they differ.
    """
    features = X
    for label, step in steps:
        features = _transformed(label, step, features)
    verdict: AuditReport | DataError
    try:
        if verdict := judge(features):
            return verdict
    except DataError as error:
        verdict = error
    if steps and (found := _fitted_again(steps, X, y)):
        culprits, seen, transformed = found
        with suppress(DataError):
            if inputs.same_points(transformed, features) and (report := judge(seen)):
                return report
        raise DataError(
            f"the Pipeline's step {culprits} gives other values in fit_transform than in "
            "transform, so what the model was fitted on is not known: pass the last step, with that"
        )
    if isinstance(verdict, DataError):
        raise verdict
    return verdict


def _fitted_again(steps: list[tuple[str, Any]], X: Any, y: Any) -> tuple[str, Any, Any] | None:
    """Where copies of the steps part, and what their `fit_transform` and `transform` end with."""
    seen, suspects, parted = X, [], False
    for label, step in steps:
        try:
            seen = (twin := clone(step)).fit_transform(seen, y)
            X = twin.transform(X)
        except _FAULTS:
            return None  # a step that cannot be fitted again shows nothing
        if not parted:
            suspects.append(f"{label!r}, {' '.join(repr(step).split())},")
            with suppress(DataError):  # words and gaps are compared after a later step
                parted = not inputs.same_points(seen, X)
                suspects = suspects if parted else []
    return (" or ".join(suspects), seen, X) if parted else None


def _transformed(label: str, step: Any, X: Any) -> Any:
    if not hasattr(step, "transform"):
        raise DataError(
            f"the Pipeline's step {label!r} has no transform, so it cannot be audited: pass the "
            "last step, with the data that it was fitted on"
        )
    try:
        return step.transform(X)
    except _FAULTS as error:
        raise DataError(f"the Pipeline's step {label!r} cannot transform X: {error}") from error
