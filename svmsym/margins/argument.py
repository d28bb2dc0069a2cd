"""The margin argument that users hold."""

from __future__ import annotations

import os
from dataclasses import dataclass

import sympy

from svmsym.errors import SvmsymError
from svmsym.margins.checking import check_passage
from svmsym.margins.passage import Passage, exported, passage
from svmsym.margins.relation import SoftMarginRelation
from svmsym.margins.telling import document
from svmsym.printing import always_prints
from svmsym.render.document import Document
from svmsym.render.latex import to_latex
from svmsym.render.markdown import to_markdown
from svmsym.render.saving import save
from svmsym.render.text import to_text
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
class MarginArgument:
    """Get one from `margin_argument`. It is typeset in Jupyter."""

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

    def latex(self, *, standalone: bool = True) -> str:
        """A whole document, or a fragment to \\input."""
        return to_latex(self._document(), standalone=standalone)

    def markdown(self) -> str:
        return to_markdown(self._document())

    def save(self, path: str | os.PathLike[str], *, standalone: bool = True) -> None:
        """Write a .tex, .md, .txt or .pdf file, whole or not at all. A PDF needs pdflatex."""
        save(self._document(), path, standalone=standalone)

    def _document(self) -> Document:
        return document(self._passage)

    def __str__(self) -> str:
        return to_text(self._document()).rstrip("\n")

    def __repr__(self) -> str:
        return "<MarginArgument: from margins to the SVM objective>"

    def _repr_markdown_(self) -> str:
        return self.markdown()
