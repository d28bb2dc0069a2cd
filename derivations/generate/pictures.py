"""Figures small enough to keep in the repository."""

from __future__ import annotations

import io
from typing import Any

from PIL import Image

from svmsym.render.document import Figure, Text

_DPI, _COLOURS = 140, 128


def figure(name: str, drawn: Any, caption: Text) -> Figure:
    picture, stream = Image.open(io.BytesIO(drawn.encoded("png", _DPI))), io.BytesIO()
    small = picture.convert("RGB").quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)
    palette, corner = small.getpalette(), 3 * small.getpixel((0, 0))
    palette[corner : corner + 3] = (255, 255, 255)  # the background stays as white as the page
    small.putpalette(palette)
    small.save(stream, "png")
    return Figure(f"figures/{name}.png", caption, stream.getvalue())
