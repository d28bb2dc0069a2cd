"""svmsym exercise."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from svmsym.cli import console, inputs, paths, values
from svmsym.cli.formulation import Choices
from svmsym.cli.options import Exercise, Solve
from svmsym.errors import DataError, NoSolution
from svmsym.exercises import exercise
from svmsym.files.text import read_text, source_name
from svmsym.ground.options import Solver
from svmsym.problem import find_problem

_FORMATS = {".txt": "text", ".tex": "latex", ".pdf": "latex", ".md": "markdown"}
_TEX = ("latex", "beamer")


def run(flags: Exercise) -> int:
    form, style = _format(flags), values.style(flags.style)
    answer = None if flags.mark is None else _answer(flags.mark)
    problem = find_problem(flags.problem)
    reading = inputs.for_kernel(flags.reading, flags.data, flags.kernel)
    shared = {name: getattr(flags, name) for name in ("C", "kernel", "gamma", "degree", "coef0")}
    choices = Choices(
        problem, Solve(**shared, settings=flags.settings, solver=Solver(), reading=reading)
    )
    dataset = inputs.read_training(problem, flags.data, reading)
    arguments = inputs.training_arguments(problem, dataset, choices.given)
    kernel = choices.kernel(max(dataset.X.shape[1], 1) if dataset else 1)
    names = dataset.feature_names if dataset and dataset.layout.names else None
    try:
        with inputs.naming_lines(dataset, problem):
            found = exercise(problem, kernel=kernel, feature_names=names, **arguments)
    except NoSolution as error:
        console.remark(f"no solution: {error}")
        return console.FAILED

    if answer is not None:
        report = found.mark(answer, places=flags.places, **style)
        console.result(console.as_json(report.to_json()) if flags.json else report)
        return console.SUCCESS if report.ok else console.FAILED
    style["answer"] = not flags.no_answer
    if flags.output is not None:
        found.save(flags.output, standalone=not flags.fragment, beamer=form == "beamer", **style)
        console.remark(f"Wrote {flags.output}")
        return console.SUCCESS
    style |= {"standalone": not flags.fragment} if form in _TEX else {}
    show = console.result if form == "text" else console.verbatim
    show(getattr(found, form)(figures=False, **style))
    return console.SUCCESS


def _format(flags: Exercise) -> str:
    """It also refuses flags that do not go together."""
    if flags.mark is None and (flags.places is not None or flags.json):
        raise DataError("--places and --json are for marking: add --mark FILE")
    printing = flags.output or flags.format or flags.fragment or flags.no_answer
    if flags.mark is not None and (printing or flags.style.keys() & {"sections", "title"}):
        raise DataError("--mark prints a report, so leave out the options for the document")
    if flags.mark == "-" == flags.data:
        raise DataError("standard input can hold the data or the answer, but not both")
    paths.check_outputs([("-o", flags.output)], [flags.data, flags.problem])
    suffix = flags.output and paths.check_suffix("-o", flags.output, _FORMATS)
    form = flags.format or _FORMATS.get(suffix or "", "latex" if flags.fragment else "text")
    if suffix and _FORMATS[suffix] != form.replace("beamer", "latex"):
        raise DataError(f"a {suffix} file does not hold --format {form}")
    if flags.fragment and (form not in _TEX or suffix == ".pdf"):
        raise DataError("--fragment is LaTeX to \\input: use it with --format latex or -o FILE.tex")
    if suffix == ".pdf":
        paths.require_pdflatex("-o")
    return form


def _answer(path: str) -> dict[str, Any]:
    """One JSON object, or lines such as alpha = 1/2, ?, 0, with a semicolon after each row."""
    text, source = read_text(path), source_name(path)

    def once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, value in pairs:
            if name in found:
                raise DataError(f"{source} gives {name} twice")
            found[name] = value
        return found

    if text.lstrip().startswith("{"):
        try:
            return dict(json.loads(text, object_pairs_hook=once))
        except (ValueError, RecursionError) as error:
            raise DataError(f"{source} is no answer in JSON: {error}") from None
    pairs = []
    for number, line in enumerate(text.splitlines(), 1):
        name, equals, value = (part.strip() for part in line.partition("#")[0].partition("="))
        if name and value:
            pairs.append((name, _entries(value)))
        elif name or equals:
            raise DataError(f"{source}, line {number}: write a name and values, as alpha = 1/2, 0")
    return once(pairs)


def _entries(text: str) -> Any:
    if not re.search(r"[,;\[]", text):
        return None if text == "?" else text
    text = re.sub(r"[\])]\s*,\s*[\[(]", ";", text).strip("[]() ")
    rows = [[cell.strip() for cell in row.split(",")] for row in text.split(";")]
    return [[None if cell == "?" else cell for cell in row] for row in rows]
