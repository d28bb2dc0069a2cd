"""The one module that imports matplotlib when it loads. Reach it through `canvas.new_figure`."""

from __future__ import annotations

import io

import matplotlib.figure


class Figure(matplotlib.figure.Figure):
    """Jupyter shows it whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        return self.encoded("png", dpi=110)

    def encoded(self, kind: str, dpi: int) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format=kind, dpi=dpi, bbox_inches="tight", facecolor="white")
        return stream.getvalue()
