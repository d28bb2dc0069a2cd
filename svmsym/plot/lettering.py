"""A picture's labels: formulas in a document's style, and users' words, which stay words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from svmsym.errors import DataError
from svmsym.ground.options import Spelling
from svmsym.ground.tex_text import escape
from svmsym.problem import find_problem
from svmsym.problem.primal import Declaration
from svmsym.problem.records import Record
from svmsym.problem.tree import Letter
from svmsym.render.document import Inline, Text, plain, text_of
from svmsym.render.maths import Math
from svmsym.render.notation import ADDED
from svmsym.render.sections.context import Context
from svmsym.symbolic.engine import derived

if TYPE_CHECKING:
    import matplotlib.text

Label = Inline | Text
_MARGINS = (Declaration("gamma", "param", (Letter("i", "n"),)), Declaration("gamma_ref", "param"))
_BEYOND_UNICODE = re.compile(
    r"\\vec|\\overrightarrow|\\mathbf|\\boldsymbol|\^\{ ?\(|\\top|_\{\\mathrm|\\mathcal"
)
# Both matplotlib and LaTeX without packages know the replacements.
_BASIC = {
    r"\\[lr]Vert": r"\\Vert",
    r"\\[lr]vert": "|",
    r"\\[bB]igg?[lr]": "",
    r"\\text\{": r"\\mathrm{",
}


def letters_of(record: Record, style: Mapping[str, Any], extra: Any = ()) -> Context:
    if unknown := sorted(style.keys() - Spelling.__annotations__.keys()):
        known = ", ".join(Spelling.__annotations__)
        raise DataError(f"there is no option {unknown[0]!r}; the options are {known}")
    return Context(record, extra=extra, **style)


def margin_letters(style: Mapping[str, Any]) -> Context:
    """For a picture with no problem of its own. It passes over the names that it has no use for."""
    record, rename = derived(find_problem("hinge")).record, style.get("rename")
    if isinstance(rename, Mapping):
        shown = {"theta", "theta_0", "x", "y", "i", "lambda", "gamma", "gamma_ref", "f", ADDED["f"]}
        shown |= {"θ", "θ_0", "λ", "lambda_", "γ", "γ_ref"}
        style = {**style, "rename": {old: new for old, new in rename.items() if old in shown}}
    return letters_of(record, style, _MARGINS)


def as_string(label: Label) -> str:
    return plain(text_of(label))


def _basic(tex: str) -> str:
    for pattern, replacement in _BASIC.items():
        tex = re.sub(pattern, replacement, tex)
    return tex


def write(text: matplotlib.text.Text, label: Label) -> None:
    """In Unicode, unless a formula has marks that only typesetting can place."""
    parts = text_of(label)
    typeset = any(isinstance(part, Math) and _BEYOND_UNICODE.search(part.tex) for part in parts)
    shown = (
        f"${_basic(part.tex)}$" if isinstance(part, Math) else plain((part,)).replace("$", r"\$")
        for part in parts
    )
    text.set(text="".join(shown) if typeset else plain(parts), parse_math=typeset, usetex=False)
    vars(text)["_svmsym"] = text.get_text(), parts


def as_tex(text: matplotlib.text.Text) -> str:
    """A formula between dollar signs that the user put on the picture stays one."""
    shown = text.get_text()
    written, parts = vars(text).get("_svmsym", (None, ()))
    if written != shown:
        if text.get_parse_math() and shown.count("$") > 1:
            return shown
        parts = (shown,)
    found = "".join(
        f"${part.tex}$" if isinstance(part, Math) else "\n".join(map(escape, part.split("\n")))
        for part in parts
    )
    return re.sub(r"\\boldsymbol\{([^{}]*)\}", r"\\mbox{\\boldmath$\1$}", _basic(found))
