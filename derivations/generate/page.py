"""One document of the folder."""

from __future__ import annotations

from dataclasses import dataclass

from svmsym.render.document import Document


@dataclass(frozen=True)
class Page:
    """It is saved as `name`.md and `name`.tex, and the index lists it under `topic`.

    A figure, with a path such as figures/name.png, is saved with it.
    """

    name: str
    topic: str
    document: Document
