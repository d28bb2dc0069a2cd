"""svmsym path."""

from __future__ import annotations

from dataclasses import asdict
from importlib import import_module
from typing import Any

from svmsym import tracing
from svmsym.api.sensitivity import given_named
from svmsym.cli import console, inputs, paths, values
from svmsym.cli.formulation import Choices
from svmsym.cli.options import Path, Posed, Solve
from svmsym.errors import DataError
from svmsym.files import Dataset
from svmsym.model.samples import Samples, classifies
from svmsym.model.training import require_classes
from svmsym.numeric.binding import argument_name
from svmsym.plot import canvas, save_plot
from svmsym.plot import tracing as pictures
from svmsym.problem import find_problem


def run(flags: Path) -> int:
    problem, reading = find_problem(flags.problem), flags.reading
    if flags.over is None or flags.between is None or flags.between.count(",") != 1:
        raise DataError("name a parameter and its range, as in --over C --between 0.01,100")
    over = given_named(problem, flags.over).name
    low, high = (values.number(text, "--between") for text in flags.between.split(","))
    paths.check_outputs([("--plot", flags.plot)], [flags.data, flags.problem, flags.held_out])
    if flags.plot:
        paths.check_suffix("--plot", flags.plot, (".pgf", ".png", ".svg", ".pdf"))
        import_module("matplotlib")
    shared = {
        name: value for name, value in vars(flags).items() if name in Posed.__dataclass_fields__
    }
    choices = Choices(problem, Solve(**shared, solver=flags.solver, reading=reading))
    reading = inputs.for_kernel(reading, flags.data, flags.kernel)

    dataset = inputs.read_training(problem, flags.data, reading)
    arguments = inputs.training_arguments(problem, dataset, choices.given, [over])
    kernel: Any = choices.kernel(max(dataset.X.shape[1], 1) if dataset else 1)
    samples = Samples.of(problem, None, None, arguments, kernel)
    with inputs.naming_lines(dataset, problem):
        require_classes(samples)
        scaling = samples.fit_scaling(flags.scale)
    held_out = None
    if flags.held_out:
        rows = inputs.read(flags.held_out, reading, dataset.layout if dataset else None)
        if rows.y is None:
            raise DataError(f"--held-out: {rows.source} has no labels")
        further = {argument_name(name): array for name, array in rows.extra.items()}
        held = Samples(problem, {"x": rows.X, **further}, kernel).scaled(scaling)
        held_out = held.inputs | {"y": rows.y}

    given = samples.scaled(scaling).arguments | asdict(flags.solver)
    try:
        with inputs.naming_lines(dataset, problem):
            path = tracing.path(
                problem, over=over, between=(low, high), kernel=kernel, progress=True, **given
            )
    except tracing.PathInterrupted as stop:
        console.remark("interrupted")
        _show(stop.path, dataset, None, flags.json)
        return console.INTERRUPTED
    try:
        _show(path, dataset, held_out, flags.json)
    finally:  # a closed pipe must not cost the file
        if flags.plot:
            _draw(path, dataset, held_out, flags.plot)
            console.remark(f"Wrote {flags.plot}")
    return console.SUCCESS if path.verified else console.FAILED


def _draw(path: tracing.Path, dataset: Dataset | None, held_out: Any, file: str) -> None:
    names = dataset.feature_names if dataset and not path._data.kernels else None
    first = path.at(path.between[0])
    fits = names and getattr(first[pictures.main_unknown(first)], "shape", ()) == (len(names),)
    has_margin = pictures.classifier_of(path) is not None
    count = 1 + has_margin + bool(held_out)
    figure = canvas.new_figure(count, height=4.2)
    [axes] = figure.subplots(1, count, squeeze=False)
    pictures.path_coefficients(path, labels=names if fits else None, ax=axes[0])
    if has_margin:
        pictures.path_margin(path, ax=axes[1])
    if held_out:
        pictures.path_error(path, ax=axes[-1], **held_out)
    save_plot(figure, file)


def _show(path: tracing.Path, dataset: Dataset | None, held_out: Any, json: bool) -> None:
    fields, text = path.to_json(), [repr(path)[1:-1], *path.notes]
    if path.curved:
        solved = list(zip(path.values.tolist(), path.solutions, strict=True))
        fields["solutions"] = [
            {"value": v, "objective": s.objective, "gap": s.gap} for v, s in solved
        ]
        text += ["", f"{path.over:<16}  {'objective':<16}  gap"]
        text += [f"{value:<16.10g}  {s.objective:<16.10g}  {s.gap:.1e}" for value, s in solved]
    elif path.changes:
        lines = dataset.lines if dataset and inputs.has_lines(dataset) else None
        text += ["", f"{path.over:<16}  changes, as {path.over} rises"]
        text += [
            f"{value:<16.10g}  {'; '.join(_told(change, lines) for change in changes)}"
            for value, changes in zip(path.breakpoints, path.changes, strict=True)
        ]
    if held_out:
        at, errors = pictures.held_out_errors(path, **held_out)
        what = "error rate" if classifies(path.problem) else "mean squared error"
        fields["held_out"] = {"measure": what, "values": at, "errors": errors}
        best = f"{errors.min():.6g}, at {path.over} = {at[errors.argmin()]:.6g}"
        text += ["", f"The least held-out {what} of {len(at)} values is {best}."]
    console.result(console.as_json(fields) if json else "\n".join(text))


def _told(change: tracing.Change, lines: Any) -> str:
    if lines is None or change.row is None or change.row >= len(lines):
        return str(change)
    others = len(change.entry) > 1
    name = str(change).partition(":")[0] if others else change.multiplier
    return f"line {lines[change.row]}, {name}: {change.before} → {change.after}"
