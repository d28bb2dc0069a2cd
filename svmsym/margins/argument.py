"""The margin argument that users hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy

from svmsym.errors import SvmsymError
from svmsym.ground.options import Selection
from svmsym.margins.checking import check_passage
from svmsym.margins.passage import Passage, exported, passage
from svmsym.margins.relation import SoftMarginRelation
from svmsym.margins.telling import document
from svmsym.printing import always_prints
from svmsym.render.document import Document
from svmsym.render.printable import Printable
from svmsym.report import Report


@always_prints
@dataclass(frozen=True)
class Step:
    """One form of J, as a SymPy expression, and why it equals the form before."""

    name: str
    reason: str
    objective: sympy.Expr


def margin_argument() -> MarginArgument:
    """From J = (1/n) Σ L(γ_i/γ_ref) + λ/γ_ref² to the hinge objective and the soft margin."""
    argument = MarginArgument(passage())
    if not (report := argument.check()).ok:
        raise SvmsymError(f"the margin argument fails its own check:\n{report}")
    return argument


@always_prints
class MarginArgument(Printable):
    """Get one from `margin_argument`. It is typeset in Jupyter."""

    _options = Selection

    def __init__(self, lines: Passage) -> None:
        self._passage = lines

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(
            Step(line.name, line.reason, exported(line.objective, self._passage))
            for line in self._passage.lines
        )

    @property
    def relation(self) -> SoftMarginRelation:
        return self._passage.relation

    def check(self) -> Report:
        """Check each step in exact arithmetic, on small random instances."""
        return check_passage(self._passage)

    def _document(self, **style: Any) -> Document:
        return document(self._passage, **style)

    def __repr__(self) -> str:
        return "<MarginArgument: from margins to the SVM objective>"
