"""From a data file and --set to a problem's arguments, and from rows back to the file's lines."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from svmsym.cli import console, values
from svmsym.cli.options import Settings
from svmsym.errors import DataError, NotSeparable
from svmsym.files import Dataset, Layout, read_data
from svmsym.ground.memory import dense
from svmsym.ground.read_options import ReadOptions
from svmsym.ground.warning import quietly
from svmsym.model.samples import renumbered
from svmsym.numeric.binding import argument_name, by_name
from svmsym.numeric.indices import FIRST_INDEX
from svmsym.printing import escaped
from svmsym.problem import Problem
from svmsym.report import Report, numbered
from svmsym.symbolic.kernel_form import features, sample_set


def for_kernel(reading: ReadOptions, path: str | None, kernel: str | None) -> ReadOptions:
    """With --kernel precomputed, the data file holds the kernel's matrix."""
    is_matrix = path is not None and (kernel or "").lower() == "precomputed"
    return replace(reading, precomputed=True) if is_matrix else reading


def read(path: str, reading: ReadOptions, layout: Layout | None = None) -> Dataset:
    if layout and layout.serials:
        reading = replace(reading, precomputed=True)
    with quietly():  # the summary has the warnings
        dataset = read_data(path, layout=layout, **asdict(reading))
    console.remark(escaped(dataset.summary(), sys.stderr))
    return dataset


def read_training(
    problem: Problem, path: str | None, reading: ReadOptions, layout: Layout | None = None
) -> Dataset | None:
    if path is None:
        if reading != ReadOptions():
            raise DataError("there are options for reading DATA, but no DATA")
        return None
    if not any(d.role == "data" for d in problem.givens):
        raise DataError(f"this problem takes no data: leave out {path}")
    if layout or takes_labels(problem) or reading.label is not None:
        return read(path, reading, layout)
    dataset = read(path, replace(reading, label="none"))
    if dataset.layout.data_format == "table":
        console.remark(
            "The problem takes no labels, so every column is a feature. --label sets one aside."
        )
    return dataset


def takes_labels(problem: Problem) -> bool:
    return any(d.name == "y" and d.role == "data" for d in problem.givens)


def settings(problem: Problem, flags: Settings) -> dict[str, Any]:
    """The values of --set and --first-index, under their Python names."""
    known = {
        d.name: d for d in problem.declarations.values() if d.role in ("data", "param", "size")
    }
    given = by_name(
        values.assignments(flags.assigned, "--set", "nu=0.3"), known, "data or parameter"
    )
    found = {
        argument_name(name): _value(name, text, words=known[name].kind in ("sign", "index"))
        for name, text in given.items()
    }
    if flags.first_index is None:
        return found
    if flags.first_index not in (0, 1):
        raise DataError(f"--first-index takes 0 or 1, not {flags.first_index}")
    if FIRST_INDEX in known:
        raise DataError(f"--first-index: this problem has its own {FIRST_INDEX}; rename that")
    return found | {FIRST_INDEX: flags.first_index}


def _value(name: str, text: str, *, words: bool) -> Any:
    """@FILE is a table of numbers, and @FILE:COLUMNS some of its columns."""
    path, columns = text[1:], ""
    if ":" in path and not os.path.exists(path):
        path, _, columns = path.rpartition(":")
    if not text.startswith("@") or (words and "," in text and not os.path.exists(path)):
        return values.value(text, f"--set {name}", words=words)
    try:
        with quietly():  # these columns are no features
            dataset = read_data(path, label="none", bind={"values": columns} if columns else None)
    except DataError as error:
        raise DataError(f"--set {name}: {error}") from None
    table = dataset.extra["values"] if columns else dense(dataset.X)
    console.remark(escaped(f"{name} is read from {path}: shape {table.shape}", sys.stderr))
    return table


def training_arguments(
    problem: Problem, dataset: Dataset | None, given: dict[str, Any], known: Container[str] = ()
) -> dict[str, Any]:
    """The keywords for a solve, X and y among them. The names in `known` get values elsewhere."""
    found: dict[str, Any] = {}
    if dataset is not None:
        found = _further_data(problem, dataset, given)
        if features(problem):
            if not dataset.X.shape[1]:
                raise DataError(f"{dataset.source}: no column is left for the features")
            found["X"] = dataset.X
        if takes_labels(problem) and dataset.y is not None:
            found["y"] = dataset.y
    for name in found.keys() & given.keys():
        raise DataError(f"{name} comes both from the data file and from the command line")
    found |= given
    for declared in problem.givens:
        name = argument_name(declared.name)
        if declared.default is None and name not in found and declared.name not in known:
            raise DataError(
                f"the problem needs {declared.name}: {_how_to_give(name, declared.role, dataset)}"
            )
    return found


def _how_to_give(name: str, role: str, dataset: Dataset | None) -> str:
    if role == "param":
        return f"pass --set {name.removesuffix('_')}=VALUE"
    if dataset is None:
        return (
            "name a data file, as in svmsym solve DATA"
            if name in "Xy"
            else f"pass --set {name}=VALUES or --set {name}=@FILE"
        )
    if name == "y":
        return f"{dataset.source} has no labels; name their column with --label"
    return (
        f"pass --bind {name}=COLUMNS, or put an array of that name in an .npz file, "
        f"or pass --set {name}=@FILE"
    )


def _further_data(problem: Problem, dataset: Dataset, given: dict[str, Any]) -> dict[str, Any]:
    names = {argument_name(d.name) for d in problem.givens} - {"X", "y"}
    extra = {argument_name(name): array for name, array in dataset.extra.items()}
    bound = {argument_name(name) for name in (*dataset.layout.bind, *dataset.layout.bind_named)}
    for name in sorted(bound - names):
        raise DataError(
            f"--bind {name}: this problem has no data {name}. Choose one that has with --problem, "
            "or leave the columns out with --drop"
        )
    used = {name for name in extra.keys() & names if name in bound or name not in given}
    if unused := sorted(extra.keys() - used):
        console.remark(f"Arrays that are not used: {', '.join(unused)}")
    return {name: extra[name] for name in used}


@contextmanager
def naming_lines(dataset: Dataset | None, problem: Problem | None = None) -> Iterator[None]:
    """Turn the rows from 0 that an error names into lines of the file."""
    try:
        yield
    except (DataError, NotSeparable) as error:
        if has_lines(dataset) and _is_about_rows(str(error), problem):
            assert dataset is not None
            lines = dataset.lines
            message = renumbered(str(error), lambda row: lines[row], "line")
            if message != str(error):
                message = re.sub(r"(line \d+), column (\d+)", _as_feature, message)
                error.args = (f"{dataset.source}: {message}",)
        raise


def _as_feature(found: re.Match[str]) -> str:
    return f"{found[1]}, feature {int(found[2]) + 1}"


def has_lines(dataset: Dataset | None) -> bool:
    return dataset is not None and dataset.layout.data_format != "npz"


def _is_about_rows(message: str, problem: Problem | None) -> bool:
    """An entry of an array that does not go by sample is also called a row."""
    subject = message.partition(", row ")[0]
    return problem is None or not any(
        argument_name(d.name) == subject
        and [i.size for i in d.letters[:1]] != [sample_set(problem)]
        for d in problem.givens
    )


def report_by_line(report: Report, dataset: Dataset | None) -> str:
    """The report's text, with the file's lines in place of rows from 0."""
    if dataset is None or not has_lines(dataset):
        return str(report)
    lines = dataset.lines.tolist()
    if any(at >= len(lines) for row in report.rows for at in (row.worst or 0, *row.samples)):
        return str(report)
    text = str(replace(report, rows=tuple(numbered(row, lines) for row in report.rows)))
    text = re.sub(r"\bRow (\d+) has", lambda found: f"Line {lines[int(found[1])]} has", text)
    return text.replace("worst row", "worst line").replace("broken by row", "broken by line")
