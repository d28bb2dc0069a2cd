"""What an audit returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from svmsym.printing import always_prints
from svmsym.report import Report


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

    def __str__(self) -> str:
        lines = [Report.__str__(replace(self, notes=()))]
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
        return "\n".join([*lines, *self.notes])

    __repr__ = __str__
