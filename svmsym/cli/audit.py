"""svmsym audit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from svmsym.auditing import audit, read_libsvm_model
from svmsym.cli import console, inputs, values
from svmsym.cli.options import Settings, Training
from svmsym.cli.predict import at_training_width, load_model
from svmsym.errors import DataError
from svmsym.files import Dataset, read_text
from svmsym.ground.read_options import ReadOptions
from svmsym.report import Report


def run(
    path: str,
    data: str | None,
    training: Training,
    tolerance: float,
    json: bool,
    settings: Settings,
    reading: ReadOptions,
) -> int:
    if path == "-":
        raise DataError("the model must be a file: standard input is for the data")
    texts = {"C": training.C, "nu": training.nu, "epsilon": training.epsilon}
    flags = [f"{name}={text}" for name, text in texts.items() if text is not None]
    settings = replace(settings, assigned=[*flags, *(settings.assigned or ())])
    judge = _saved if read_text(path).lstrip().startswith("{") else _libsvm
    report, dataset = judge(path, data, training, settings, tolerance, reading)
    if json:
        console.result(console.as_json({"verified": report.ok, **report.to_json()}))
    else:
        console.result(inputs.report_by_line(report, dataset))
    return console.SUCCESS if report.ok else console.FAILED


def _saved(
    path: str,
    data: str | None,
    training: Training,
    settings: Settings,
    tolerance: float,
    reading: ReadOptions,
) -> tuple[Report, Dataset | None]:
    model = load_model(path)
    if training.class_weight:
        raise DataError("--class-weight is for LIBSVM models; a saved model has its own problem")
    dataset = inputs.read_training(model.problem, data, reading, model.layout)
    if dataset:
        dataset = replace(dataset, X=at_training_width(model, dataset))
    given = inputs.settings(model.problem, settings)
    arguments = inputs.training_arguments(model.problem, dataset, given, model.parameters)
    with inputs.naming_lines(dataset, model.problem):
        return model.verify(tolerance=tolerance, **arguments), dataset


def _libsvm(
    path: str,
    data: str | None,
    training: Training,
    settings: Settings,
    tolerance: float,
    reading: ReadOptions,
) -> tuple[Report, Dataset | None]:
    model = read_libsvm_model(path)
    if data is None:
        raise DataError("an audit needs the training data: svmsym audit MODEL DATA")
    given: dict[str, Any] = {}
    if settings.first_index is not None:
        raise DataError("--first-index: a LIBSVM model has no index data; see --index-base")
    texts = values.assignments(settings.assigned, "the command line", "--set nu=0.3")
    for name, text in texts.items():
        if name not in ("C", "nu", "epsilon"):
            raise DataError(f"--set {name}: a LIBSVM model has only C, nu and epsilon")
        given[name] = values.number(text, name)
    if weights := values.assignments(training.class_weight, "--class-weight", "1=5"):
        given["class_weight"] = {
            values.number(label, "--class-weight"): values.number(weight, "--class-weight")
            for label, weight in weights.items()
        }
    dataset = inputs.read(
        data, replace(reading, precomputed=reading.precomputed or model.precomputed)
    )
    for name in dataset.layout.bind.keys() - {"s"}:
        raise DataError(f"--bind {name}: an audit takes only s, the sample weights")
    with inputs.naming_lines(dataset):
        given |= {"sample_weight": dataset.extra.get("s"), "serials": dataset.layout.serials}
        report = audit(model, dataset.X, dataset.y, tolerance=tolerance, **given)
    return report, dataset
