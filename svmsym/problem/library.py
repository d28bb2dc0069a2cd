"""Finding a problem: in the catalogue by its name, or in a file."""

from __future__ import annotations

import difflib
import os
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TypeAlias

from svmsym.errors import ProblemError
from svmsym.ground.decoding import as_text
from svmsym.problem import limits
from svmsym.problem.model import Problem

ProblemLike: TypeAlias = "Problem | str | os.PathLike[str]"


@cache
def _texts() -> dict[str, str]:
    entries = resources.files(__package__).joinpath("catalogue").iterdir()
    found = {
        e.name.removesuffix(".svm"): e.read_text("utf-8")
        for e in entries
        if e.name.endswith(".svm")
    }
    return dict(sorted(found.items()))


@cache
def _entry(name: str) -> Problem:
    return Problem.parse(_texts()[name], source=name)


def catalogue() -> dict[str, Problem]:
    """The built-in problems by name."""
    return {name: _entry(name) for name in _texts()}


def find_problem(problem: ProblemLike) -> Problem:
    """A catalogue name wins over a file of the same name."""
    if isinstance(problem, Problem):
        return problem
    if not isinstance(problem, str | os.PathLike):
        raise ProblemError(
            f"a problem is a catalogue name, a path or a Problem, not {type(problem).__name__}"
        )
    if isinstance(problem, str) and problem in _texts():
        return _entry(problem)
    name = os.fspath(problem)
    if "\n" in name:
        raise ProblemError(
            "this is a problem's text, not its name or path", rewrite="Problem.parse(text)"
        )
    return Problem.parse(_read(name), source=name)


def _read(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            return as_text(file.read(4 * limits.CHARACTERS + 4), errors="replace")[0]
    except FileNotFoundError:
        close = difflib.get_close_matches(Path(name).stem, _texts(), n=1)
        rewrite = close[0] if close else f"one of {', '.join(_texts())}"
        raise ProblemError(
            f"{name} is neither a catalogue problem nor a file", rewrite=rewrite
        ) from None
    except (OSError, ValueError) as error:
        raise ProblemError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None
