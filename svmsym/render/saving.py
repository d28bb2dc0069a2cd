"""A document as a file, in the format that the file's suffix names."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically
from svmsym.render.beamer import to_beamer
from svmsym.render.document import Document, Figure, listed, plain
from svmsym.render.latex import to_latex
from svmsym.render.markdown import to_markdown
from svmsym.render.text import to_text

_PATIENCE = 120  # seconds for pdflatex


def suffix_of(path: str | os.PathLike[str], *known: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"cannot write to {path!r}: give the name of a file")
    if (suffix := Path(path).suffix.lower()) not in known:
        raise DataError(f"cannot tell the format of {path}: end it in {plain(listed(known, 'or'))}")
    return suffix


def save(
    document: Document,
    path: str | os.PathLike[str],
    *,
    standalone: bool = True,
    beamer: bool = False,
) -> None:
    """Write .tex, .md, .txt or .pdf. Its figures are saved beside it."""
    latex = to_beamer if beamer else to_latex
    printers: dict[str, Any] = {".tex": partial(latex, standalone=standalone)}
    printers |= {} if beamer else {".md": to_markdown, ".txt": to_text}
    suffix = suffix_of(path, *printers, ".pdf")
    if suffix == ".pdf":
        return write_atomically(path, to_pdf(document, latex))
    content = printers[suffix](document)
    for block in document.blocks:
        if isinstance(block, Figure):
            write_atomically(Path(path).parent / block.path, block.png)
    write_atomically(path, content)


def to_pdf(document: Document, latex: Callable[[Document], str] = to_latex) -> bytes:
    """Compile in a scratch folder."""
    program = shutil.which("pdflatex")
    if program is None:
        raise DataError(
            "a PDF needs pdflatex, which is not installed or not on the PATH. "
            "Install TeX Live or MiKTeX, or save as .tex and compile that elsewhere"
        )
    with tempfile.TemporaryDirectory(prefix="svmsym-") as name:
        scratch, blocks = Path(name), list(document.blocks)
        for number, block in enumerate(blocks):
            if isinstance(block, Figure):
                (scratch / f"figure{number}.png").write_bytes(block.png)
                blocks[number] = replace(block, path=f"figure{number}.png")
        source = latex(replace(document, blocks=tuple(blocks)))
        (scratch / "document.tex").write_text(source, "utf-8")
        _compile(program, scratch)
        return (scratch / "document.pdf").read_bytes()


def _compile(program: str, scratch: Path) -> None:
    options = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
    try:
        run = subprocess.run(
            [program, *options, "document.tex"],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DataError(f"pdflatex did not finish: {error}") from None
    log = (run.stdout + run.stderr).decode("utf-8", "replace")
    if run.returncode or not (scratch / "document.pdf").exists():
        errors = (line.lstrip("! ") for line in log.splitlines() if line.startswith("!"))
        raise DataError(f"pdflatex failed: {next(errors, log.strip()[-200:])}")
