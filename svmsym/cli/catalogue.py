"""svmsym list."""

from __future__ import annotations

from svmsym.cli import console
from svmsym.cli.options import List
from svmsym.problem import Declaration, catalogue, find_problem


def run(flags: List) -> int:
    if flags.name is not None:
        console.verbatim(find_problem(flags.name).text)
        return console.SUCCESS
    rows = [
        (name, problem.title, " ".join(_shown(d) for d in problem.givens if d.role == "param"))
        for name, problem in catalogue().items()
    ]
    names, titles = (max(len(row[column]) for row in rows) for column in (0, 1))
    console.result("\n".join(f"{a:{names}}  {b:{titles}}  {c}".rstrip() for a, b, c in rows))
    return console.SUCCESS


def _shown(parameter: Declaration) -> str:
    default = parameter.default
    return parameter.name if default is None else f"{parameter.name}={float(default):g}"
