"""What a document says, apart from how any format prints it.

A `str` is always plain text, which each printer escapes. Formulas are `Math`.
"""

from __future__ import annotations

import string
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import TypeAlias

from svmsym.errors import DataError
from svmsym.render.maths import EQUALS, Math, raw


@dataclass(frozen=True)
class Link:
    """LaTeX and the terminal print the text alone."""

    text: str
    target: str


@dataclass(frozen=True)
class Code:
    text: str


Inline: TypeAlias = str | Math | Link | Code
Text: TypeAlias = tuple[Inline, ...]


@dataclass(frozen=True)
class Heading:
    """Under a `stepwise` heading, slides reveal each display line by line."""

    text: str
    stepwise: bool = False


@dataclass(frozen=True)
class Paragraph:
    parts: Text


@dataclass(frozen=True)
class Line:
    """Lines align where `right` starts. `note` stands apart, as "i = 1, …, n" does."""

    left: Math
    right: Math
    note: Math = field(default_factory=Math)


@dataclass(frozen=True)
class Equations:
    lines: tuple[Line, ...]
    boxed: bool = False


@dataclass(frozen=True)
class Table:
    header: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]


@dataclass(frozen=True)
class Figure:
    """The picture `png` is saved with the document, at `path` from the document's folder.

    The LaTeX of an `optional` one still compiles where it was not saved.
    """

    path: str
    caption: Text
    png: bytes = field(repr=False)
    optional: bool = False


Block: TypeAlias = Heading | Paragraph | Equations | Table | Figure


@dataclass(frozen=True)
class Document:
    """`heading` is that of any slide before the first `Heading`, where there is no title."""

    title: str
    blocks: tuple[Block, ...]
    heading: str = ""


def picked(sections: object, known: Collection[str]) -> list[str]:
    """The names that the option `sections` holds."""
    names = [sections] if isinstance(sections, str) else sections
    names = list(names) if isinstance(names, Iterable) else []
    if not names or not all(isinstance(name, str) and name in known for name in names):
        raise DataError(f"sections is {sections!r}; give a list from {', '.join(known)}")
    return (
        [name for name in known if name in names]
        if isinstance(sections, Set)
        else [*dict.fromkeys(names)]
    )


def text_of(*items: Inline | Text) -> Text:
    """The items one after another, without the empty ones."""
    runs = (item if isinstance(item, tuple) else (item,) for item in items)
    return tuple(part for run in runs for part in run if part)


def phrase(template: str, /, **values: Inline | Text) -> Text:
    """The template, with each {name} replaced by text or a formula."""
    parts: Text = ()
    for literal, name, _, _ in string.Formatter().parse(template):
        parts += text_of(literal, () if name is None else values[name])
    return parts


def plain(parts: Text) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in parts)


def say(template: str, /, **values: Inline | Text) -> Paragraph:
    return Paragraph(phrase(template, **values))


def sentences(parts: Text) -> Paragraph:
    """From sentences that may each end in a space."""
    *rest, last = parts
    return Paragraph((*rest, last.rstrip() if isinstance(last, str) else last))


def listed(items: Sequence[Inline | Text], last: str = "and") -> Text:
    """a, b and c."""
    parts: Text = ()
    for number, item in enumerate(items):
        separator = "" if not number else f" {last} " if number == len(items) - 1 else ", "
        parts += text_of(separator, item)
    return parts


def table(header: Sequence[Inline | Text], rows: Sequence[Sequence[Inline | Text]]) -> Table:
    return Table(tuple(map(text_of, header)), tuple(tuple(map(text_of, row)) for row in rows))


def display(*formulas: Math) -> Equations:
    """Formulas on lines of their own, flush with each other."""
    return Equations(tuple(Line(Math(), formula) for formula in formulas))


def equation(left: Math, *values: Math, boxed: bool = False) -> Equations:
    """`left` equals each of the values in turn, one a line."""
    lines = (Line(Math() if n else left, EQUALS + value) for n, value in enumerate(values))
    return Equations(tuple(lines), boxed)


def program(
    sense: str,
    unknowns: Math,
    objective: Math,
    constraints: Sequence[tuple[Math, Math]],
    *,
    boxed: bool = False,
) -> Equations:
    """An optimisation problem. Each constraint comes with its note."""
    verb = sense.replace("ize", "ise")
    head = raw(rf"\text{{{verb}}}\quad", f"{verb}  ")
    if 0 < len(unknowns.text) <= 24:
        head = raw(rf"\underset{{{unknowns.tex}}}{{\text{{{verb}}}}}\quad", f"{verb}  ")
    subject = raw(r"\text{subject to}\quad", "subject to  ")
    lines = (
        Line(Math() if number else subject, formula, note)
        for number, (formula, note) in enumerate(constraints)
    )
    return Equations((Line(head, objective), *lines), boxed)
