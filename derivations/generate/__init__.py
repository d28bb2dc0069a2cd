"""Everything in derivations/ comes from here: run `python -m derivations.generate`.

To add documents, write a module whose `pages()` yields them, and name it in `_SOURCES`.
"""

from __future__ import annotations

import itertools
from pathlib import Path

from derivations.generate import catalogue, examples, feature_maps, lectures, margins
from derivations.generate.page import Page
from svmsym.files.atomic import write_atomically
from svmsym.render.document import Block, Code, Document, Figure, Heading, Link, say, table
from svmsym.render.latex import to_latex
from svmsym.render.markdown import to_markdown

FOLDER = Path(__file__).resolve().parents[1]
_SOURCES = (catalogue, margins, feature_maps, examples)
_GENERATED = ("*.md", "*.tex", "figures/*.png", "lectures/*.tex", "lectures/*.png")


def pages() -> list[Page]:
    return [page for source in _SOURCES for page in source.pages()]


def files() -> dict[str, str | bytes]:
    """What the folder should hold, by relative path."""
    found = pages()
    contents: dict[str, str | bytes] = {"README.md": to_markdown(_index(found))}
    for page in found:
        contents[f"{page.name}.md"] = to_markdown(page.document)
        contents[f"{page.name}.tex"] = to_latex(page.document)
        figures = (block for block in page.document.blocks if isinstance(block, Figure))
        contents |= {figure.path: figure.png for figure in figures}
    return contents | {f"lectures/{name}": own for name, own in lectures.files().items()}


def stale(contents: dict[str, str | bytes], folder: Path = FOLDER) -> list[str]:
    """What is missing, changed or left over. A picture's bytes vary by machine, so any will do."""
    changed = [
        name
        for name, content in contents.items()
        if not (folder / name).is_file()
        or (isinstance(content, str) and (folder / name).read_text("utf-8") != content)
    ]
    return sorted([*changed, *_left_over(contents, folder)])


def write(contents: dict[str, str | bytes], folder: Path = FOLDER) -> None:
    for name, content in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_atomically(folder / name, content)
    for name in _left_over(contents, folder):
        (folder / name).unlink()


def _left_over(contents: dict[str, str | bytes], folder: Path) -> set[str]:
    present = (path for pattern in _GENERATED for path in folder.glob(pattern))
    return {path.relative_to(folder).as_posix() for path in present} - contents.keys()


def _index(found: list[Page]) -> Document:
    blocks: list[Block] = [
        say(
            "svmsym wrote every page here, and checked each step in exact arithmetic. The LaTeX "
            "files compile with pdflatex as they stand. {manual} explains how to print your own "
            "problem, or one of these in other letters.",
            manual=Link("The manual", "../docs/derivations.md"),
        ),
        say(
            "To regenerate the folder, run {command} from the repository's root.",
            command=Code("python -m derivations.generate"),
        ),
        say(
            "{script} makes {notes} and {deck}, each in a lecturer's own notation, from the public "
            "interface alone.",
            script=Link("A short script", "generate/lectures.py"),
            notes=Link("notes on the margin and the hinge loss", "lectures/notes.tex"),
            deck=Link("a deck on duality and kernels", "lectures/deck.tex"),
        ),
    ]
    for topic, group in itertools.groupby(found, lambda page: page.topic):
        rows = [
            (
                Link(page.name, f"{page.name}.md"),
                page.document.title,
                Link("LaTeX", f"{page.name}.tex"),
            )
            for page in group
        ]
        blocks += [Heading(topic), table(("Page", "Subject", "Source"), rows)]
    return Document("Derivations", tuple(blocks))
