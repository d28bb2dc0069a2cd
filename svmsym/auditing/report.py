"""What an audit returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from svmsym.printing import always_prints
from svmsym.report import Report, Row


@always_prints
@dataclass(frozen=True)
class Cause:
    """A likely reason why a model is not the optimum, or not the one that its user expects."""

    name: str
    evidence: str
    cure: str

    def __str__(self) -> str:
        return f"{self.name}. {self.evidence}\n  Cure: {self.cure}"


@always_prints
@dataclass(frozen=True, repr=False)
class AuditReport(Report):
    """A verdict on a fitted model. With several `parts`, each figure is the worst part's.

    `gap` is the model's relative duality gap. `suboptimality` bounds how far its objective is above
    the `optimum`; it is never more than `gap`, and it decides. `differing` counts the training rows
    that the optimum predicts otherwise. It and `optimum` are None where no optimum is established.
    `assumed` says which parameters had to be assumed, and why.
    """

    suboptimality: float | None = None
    optimum: float | None = None
    differing: int | None = None
    samples: int = 0
    parameters: dict[str, Any] = field(default_factory=dict)
    assumed: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()
    parts: tuple[AuditReport, ...] = ()

    def to_json(self) -> dict[str, Any]:
        own = Report.to_json(replace(self, parts=()))
        return own | {"parts": [part.to_json() for part in self.parts]}

    def _remarks(self) -> list[str]:
        lines = []
        if self.objective is not None:
            best = "" if self.optimum is None else f"; the optimum is {self.optimum:.9g}"
            lines.append(f"The model's objective is {self.objective:.9g}{best}.")
        if self.differing is not None:
            lines.append(
                f"Training predictions that differ from the optimum's: {self.differing} of "
                f"{self.samples}."
            )
        lines += [f"Assumed: {assumption}" for assumption in self.assumed]
        lines += [f"{'Take note' if self.ok else 'Likely cause'}: {c}" for c in self.causes]
        return [*lines, *self.notes]


def joined(parts: Sequence[AuditReport], tolerance: float) -> AuditReport:
    """One row a part. All must pass, and the worst gives the figures."""
    distances = [part.suboptimality for part in parts if part.suboptimality is not None]
    rows = tuple(
        Row(part.title, part.ok, part.gap if part.suboptimality is None else part.suboptimality)
        for part in parts
    )
    causes: dict[str, Cause] = {}
    for part in sorted(parts, key=lambda part: (part.ok, -(part.gap or 0))):
        for cause in part.causes:
            evidence = f"For {part.title}: {cause.evidence[0].lower()}{cause.evidence[1:]}"
            causes.setdefault(cause.name, replace(cause, evidence=evidence))
    gap = max(part.gap or 0.0 for part in parts)
    return AuditReport(
        "",
        tuple(replace(row, tolerance=tolerance) for row in rows),
        gap,
        notes=(
            f"Each residual is a part's distance from its optimum; the largest gap is {gap:.2g}.",
            *(f"{part.title}: {note}" for part in parts for note in part.notes[bool(part.parts) :]),
        ),
        suboptimality=max(distances) if len(distances) == len(parts) else None,
        parameters=parts[0].parameters,
        assumed=tuple(dict.fromkeys(text for part in parts for text in part.assumed)),
        causes=tuple(causes.values()),
        parts=tuple(parts),
    )
