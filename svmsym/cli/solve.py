"""svmsym solve."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

from svmsym.cli import console, inputs, results
from svmsym.cli.formulation import Choices
from svmsym.cli.options import Solve
from svmsym.cli.writing import Writer
from svmsym.errors import DataError, Infeasible, NoSolution, NotSeparable, ProblemError, Unbounded
from svmsym.files import Dataset
from svmsym.model import Model, Search, Trial
from svmsym.model.samples import Samples, classifies, target_of
from svmsym.model.selection import search
from svmsym.model.training import FitInterrupted, require_classes, train
from svmsym.problem import find_problem
from svmsym.symbolic.engine import derived

_STATUSES = {NotSeparable: "not separable", Infeasible: "infeasible", Unbounded: "unbounded"}


def run(flags: Solve) -> int:
    path, reading = flags.data, flags.reading
    problem = find_problem(flags.problem)
    derived(problem).require_dual()
    choices = Choices(problem, flags)
    reading = inputs.for_kernel(reading, path, flags.kernel)
    writer = Writer(flags, reading)
    try:
        dataset = inputs.read_training(problem, path, reading)
    except DataError:
        if path and _is_a_problem(path):
            raise DataError(f"{path} is a problem, not data: pass it as --problem {path}") from None
        raise
    arguments = inputs.training_arguments(problem, dataset, choices.given, choices.grid)
    kernel = choices.kernel(max(dataset.X.shape[1], 1) if dataset else 1)
    samples = Samples.of(problem, None, None, arguments, kernel)
    solving = asdict(flags.solver) | {"progress": True}
    layout, searched = dataset.layout if dataset else None, None

    def told(trial: Trial, done: int, total: int) -> None:
        console.remark(f"[{done}/{total}] {results.trial_line(trial, classifies(problem))}")

    try:
        with inputs.naming_lines(dataset, problem):
            require_classes(samples)
            writer.expect(samples)
            if flags.cv is None:
                model = train(samples, flags.scale, solving, layout)
            else:
                folds = flags.cv, flags.seed
                searched = search(samples, choices.grid, *folds, flags.scale, solving, layout, told)
                model = searched.model
    except FitInterrupted as stop:
        return _interrupted(stop.model, samples, dataset, flags)
    except NoSolution as error:
        _no_solution(error, flags.json)
        if isinstance(error, Infeasible):
            writer.refutation(error, dataset, samples.fit_scaling(flags.scale))
        elif flags.certificate:
            console.remark("No certificate is written: only infeasibility can be certified.")
        return console.FAILED
    try:
        _show(model, samples, dataset, searched, flags.json)
    finally:  # a closed pipe must not cost the files
        written = writer.write(model, dataset)
    return written or (console.SUCCESS if model.verified else console.FAILED)


def _is_a_problem(path: str) -> bool:
    if os.path.exists(path) and not os.path.isfile(path):
        return False  # a pipe cannot be read twice
    try:
        find_problem(path)
    except ProblemError:
        return False
    return True


def _training_quality(model: Model, samples: Samples) -> dict[str, Any] | None:
    if target_of(model.problem) is None:
        return None
    try:
        predicted = model.predict(**samples.inputs)
    except DataError:  # no decision function, or one that takes other data than training did
        return None
    return results.quality(predicted, samples.labels, classifies(model.problem))


def _show(
    model: Model,
    samples: Samples,
    dataset: Dataset | None,
    searched: Search | None,
    json: bool,
    interrupted: bool = False,
) -> None:
    scored = None if interrupted else _training_quality(model, samples)
    if json:
        status = "interrupted" if interrupted else "optimal" if model.verified else "not verified"
        fields = {"status": status, **results.as_fields(model, scored)}
        fields |= {"cross_validation": results.search_fields(searched)} if searched else {}
        console.result(console.as_json(fields))
        return
    parts = [results.search_text(searched)] if searched else []
    parts += [results.as_text(model, scored), inputs.report_by_line(model.verify(), dataset)]
    console.result("\n\n".join(parts))


def _unsolved(status: str, **more: Any) -> str:
    return console.as_json(
        {"status": status, "objective": None, "gap": None, "verified": False, **more}
    )


def _no_solution(error: NoSolution, json: bool) -> None:
    console.remark(f"no solution: {error}")
    if json:
        more = {"point": error.point} if isinstance(error, NotSeparable) else {}
        status = _STATUSES.get(type(error), "no solution")
        console.result(_unsolved(status, message=str(error), **more))


def _interrupted(
    model: Model | None, samples: Samples, dataset: Dataset | None, flags: Solve
) -> int:
    if model is None:
        console.remark("interrupted")
        if flags.json:
            console.result(_unsolved("interrupted"))
        return console.INTERRUPTED
    console.remark(f"interrupted: the best point so far has a gap of {model.gap:.2g}")
    _show(model, samples, dataset, None, flags.json, interrupted=True)
    if flags.save and os.path.exists(flags.save):
        console.remark(f"{flags.save} is left as it was")
    elif flags.save:
        model.save(flags.save)
        console.remark(f"Wrote {flags.save}")
    return console.INTERRUPTED
