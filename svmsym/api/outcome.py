"""What either path to an optimum hands back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from svmsym.ground.types import Array
from svmsym.report import Report
from svmsym.verification.measurement import Measurement


@dataclass(frozen=True)
class Outcome:
    """`failure` says why the problem has no optimum, where there is still a point to show."""

    measured: Measurement
    report: Report
    method: str
    support: Array
    stopped: Literal["time limit", "interrupt"] | None = None
    notes: tuple[str, ...] = ()
    failure: str | None = None
