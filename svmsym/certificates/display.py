"""A certificate as the output of a notebook's cell."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from svmsym.render.document import Document, Heading, Inline, Paragraph, table
from svmsym.render.maths import raw
from svmsym.render.notebook import Displayed

_LONGEST = 2**64  # a longer fraction would run off the page


@dataclass(frozen=True)
class DisplayedCertificate(Displayed):
    title: str
    rows: tuple[tuple[Inline, Inline], ...]
    optimum: Fraction | None
    sentences: tuple[str, ...]

    def _document(self) -> Document:
        rows, value = list(self.rows), self.optimum
        if value is not None and max(abs(value.numerator), value.denominator) < _LONGEST:
            tex = rf"{'-' * (value < 0)}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
            rows.append(("Optimum", raw(str(value) if value.denominator == 1 else tex, str(value))))
        heading = Heading(f"Certificate of {self.title}")
        said = (Paragraph((sentence,)) for sentence in self.sentences)
        return Document("", (heading, table(("Quantity", "Value"), rows), *said))
