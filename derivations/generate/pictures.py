"""Figures small enough to keep in the repository."""

from __future__ import annotations

import io
from typing import Any

from PIL import Image

from svmsym.render.document import Figure, Text

_DPI, _COLOURS = 140, 128


def figure(name: str, drawn: Any, caption: Text) -> Figure:
    picture, stream = Image.open(io.BytesIO(drawn.encoded("png", _DPI))), io.BytesIO()
    picture.convert("RGB").quantize(_COLOURS, Image.Quantize.MAXCOVERAGE).save(stream, "png")
    return Figure(f"figures/{name}.png", caption, stream.getvalue())
