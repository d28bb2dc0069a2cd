"""Figures and their files. It imports matplotlib, so reach it through `canvas.new_figure`."""

from __future__ import annotations

import io
import os
import shutil
import threading
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.backends.backend_pgf import LatexError
from matplotlib.text import Text

from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically
from svmsym.plot.lettering import as_tex

_SETTINGS = threading.Lock()  # matplotlib's are shared by all threads
_PGF: Any = {"pgf.texsystem": "pdflatex", "pgf.rcfonts": False, "pgf.preamble": ""}


class Figure(matplotlib.figure.Figure):
    """Jupyter shows it whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        return self.encoded("png", dpi=110)

    def encoded(self, kind: str, dpi: int) -> bytes:
        return encoded(self, kind, dpi)

    def savefig(self, fname: Any, **options: Any) -> None:
        named = isinstance(fname, str | os.PathLike) and os.fspath(fname).lower().endswith(".pgf")
        if (options.get("format") or "pgf" * named) != "pgf":
            super().savefig(fname, **options)
        elif isinstance(fname, str | os.PathLike):
            write_atomically(fname, _pgf(self, options))
        else:
            fname.write(_pgf(self, options))


def encoded(figure: Any, kind: str, dpi: int) -> bytes:
    options = {"format": kind, "dpi": dpi, "bbox_inches": "tight", "facecolor": "white"}
    return (_pgf if kind == "pgf" else _saved)(figure, options)


def _saved(figure: Any, options: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    matplotlib.figure.Figure.savefig(figure, stream, **options)
    return stream.getvalue()


def _pgf(figure: Any, options: dict[str, Any]) -> bytes:
    """Its labels are LaTeX while it is made, and the file needs no package but pgf."""
    if shutil.which("pdflatex") is None:
        raise DataError("a .pgf file needs pdflatex to measure its labels: install it, or use .pdf")
    if figure.findobj(lambda artist: artist.get_rasterized()):
        raise DataError("the picture has too many points for LaTeX to draw: save it as .pdf")
    with _SETTINGS, matplotlib.rc_context(_PGF):
        texts = {own: (own.get_text(), own.get_parse_math()) for own in figure.findobj(Text)}
        try:
            for own in (own for own in texts if own.get_text()):
                own.set(text=as_tex(own), parse_math=False)
            return _saved(figure, options | {"format": "pgf"}).replace(rb"\mathdefault{", b"{")
        except (LatexError, ValueError) as error:
            raise DataError(f"pdflatex cannot set the picture: {str(error)[:300]}") from error
        finally:
            for own, (text, is_math) in texts.items():
                own.set(text=text, parse_math=is_math)
