"""What every document that users hold can do."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any, ClassVar, Unpack

from svmsym.errors import DataError
from svmsym.ground.options import Style
from svmsym.printing import always_prints
from svmsym.render.beamer import to_beamer
from svmsym.render.document import Document
from svmsym.render.latex import to_latex
from svmsym.render.markdown import to_markdown
from svmsym.render.notebook import Displayed
from svmsym.render.saving import save
from svmsym.render.text import to_text


@always_prints
class Printable(Displayed):
    """A subclass gives `_document`, and in `_options` the TypedDict of the keywords it takes.

    The keyword `title` is dealt with here.
    """

    _options: ClassVar[type] = Style

    def _document(self, **style: Any) -> Document:
        raise NotImplementedError

    def _styled(self, **style: Any) -> Document:
        known = self._options.__annotations__
        if unknown := sorted(style.keys() - known.keys()):
            names = ", ".join([*known, "standalone (for LaTeX)"])
            raise DataError(f"there is no option {unknown[0]!r}; the options are {names}")
        title = style.pop("title", None)
        if title is not None and not isinstance(title, str):
            raise DataError(f"title is {title!r}; give text, or '' for no title")
        document = self._document(**style)
        return document if title is None else replace(document, title=title)

    def latex(self, *, standalone: bool = True, **style: Unpack[Style]) -> str:
        """A whole document, or a fragment to \\input. `Style` lists the options."""
        return to_latex(self._styled(**style), standalone=standalone)

    def beamer(self, *, standalone: bool = True, **style: Unpack[Style]) -> str:
        """A deck of slides, or frames to \\input. `Style` lists the options."""
        return to_beamer(self._styled(**style), standalone=standalone)

    def markdown(self, **style: Unpack[Style]) -> str:
        """Markdown for GitHub and Jupyter. `Style` lists the options."""
        return to_markdown(self._styled(**style))

    def text(self, **style: Unpack[Style]) -> str:
        """Unicode for a terminal. `Style` lists the options."""
        return to_text(self._styled(**style))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        standalone: bool = True,
        beamer: bool = False,
        **style: Unpack[Style],
    ) -> None:
        """Write a .tex, .md, .txt or .pdf file, whole or not at all. A PDF needs pdflatex.

        With `beamer`, a .tex or .pdf file holds slides.
        """
        save(self._styled(**style), path, standalone=standalone, beamer=beamer)

    def __str__(self) -> str:
        return self.text().rstrip("\n")
