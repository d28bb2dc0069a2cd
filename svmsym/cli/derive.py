"""svmsym derive."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from svmsym.api.derivation import Derivation, derive
from svmsym.cli import console, paths, values
from svmsym.cli.options import Derive
from svmsym.errors import DataError, ProblemError
from svmsym.files.atomic import write_atomically
from svmsym.files.text import read_text, source_name

_FORMATS = {
    ".txt": "text",
    ".tex": "latex",
    ".pdf": "latex",
    ".md": "markdown",
    ".py": "python",
    ".lean": "lean",
}
_TEX = ("latex", "beamer")


def run(flags: Derive) -> int:
    problem, output = flags.problem, flags.output
    if flags.compare is not None:
        return _compared(flags, flags.compare)
    paths.check_outputs([("-o", output)], [problem])
    suffix = Path(output or "").suffix.lower()
    if suffix and suffix not in _FORMATS and not flags.format:
        raise DataError(
            f"cannot tell the format of {output}: end it in {', '.join(_FORMATS)}, or give --format"
        )
    form = flags.format or _FORMATS.get(suffix, "latex" if flags.fragment else "text")
    if flags.fragment and (form not in _TEX or suffix == ".pdf"):
        raise DataError(
            "--fragment is LaTeX to \\input: use it with --format latex or beamer, or -o FILE.tex"
        )
    if suffix == ".pdf":
        if form not in _TEX:
            raise DataError(f"a PDF is made from LaTeX: leave out --format {form}")
        paths.require_pdflatex("-o")
    style = values.style(flags.style)
    if form in ("python", "lean") and (unused := sorted(style)):
        raise DataError(f"--{unused[0]} does not apply to --format {form}")

    derivation = _derived(problem, flags.partial)
    checked = derivation.check()
    if not checked.ok:
        console.remark(checked)
        return console.FAILED
    if output is None:
        show = console.result if form == "text" else console.verbatim
        show(_printed(derivation, form, flags.fragment, style))
        return console.SUCCESS
    if suffix == ".pdf":
        derivation.save(output, beamer=form == "beamer", **style)
    else:
        write_atomically(output, _printed(derivation, form, flags.fragment, style))
    console.remark(f"Wrote {output}")
    return console.SUCCESS


def _compared(flags: Derive, path: str) -> int:
    if flags.output or flags.format or flags.fragment or flags.partial or values.style(flags.style):
        raise DataError("--compare prints a report, and takes no other option")
    text, derivation = read_text(path), derive(flags.problem)
    try:
        report = derivation.compare(text)
    except ProblemError as error:
        error.source = source_name(path)
        raise
    console.result(report)
    return console.SUCCESS if report.ok else console.FAILED


def _derived(problem: str, partial: bool) -> Derivation:
    try:
        return derive(problem, partial=partial)
    except ProblemError as error:
        if error.derivation is None:
            raise
        raise DataError(f"{error}\n--partial prints the Lagrangian and the KKT system.") from None


def _printed(derivation: Derivation, form: str, fragment: bool, style: dict[str, Any]) -> str:
    whole = {"standalone": not fragment} if form in _TEX else {}
    return str(getattr(derivation, form)(**whole, **style))
