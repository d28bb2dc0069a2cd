"""svmsym audit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from svmsym.auditing import audit, read_model_file
from svmsym.cli import console, inputs, values
from svmsym.cli.options import Audit, Settings
from svmsym.cli.predict import at_training_width, load_model
from svmsym.errors import DataError
from svmsym.files import Dataset, read_text
from svmsym.report import Report


def run(flags: Audit) -> int:
    if flags.model == "-":
        raise DataError("the model must be a file: standard input is for the data")
    texts = {"C": flags.C, "nu": flags.nu, "epsilon": flags.epsilon}
    named = [f"{name}={text}" for name, text in texts.items() if text is not None]
    settings = replace(flags.settings, assigned=[*named, *(flags.settings.assigned or ())])
    judge = _saved if read_text(flags.model).lstrip().startswith("{") else _libsvm
    report, dataset = judge(flags, settings)
    if flags.json:
        console.result(console.as_json({"verified": report.ok, **report.to_json()}))
    else:
        console.result(inputs.report_by_line(report, dataset))
    return console.SUCCESS if report.ok else console.FAILED


def _saved(flags: Audit, settings: Settings) -> tuple[Report, Dataset | None]:
    model = load_model(flags.model)
    if flags.class_weight:
        raise DataError("--class-weight is for LIBSVM models; a saved model has its own problem")
    if flags.free_bias:
        raise DataError("--free-bias is for LIBLINEAR models; a saved model has its own problem")
    dataset = inputs.read_training(model.problem, flags.data, flags.reading, model.layout)
    if dataset:
        dataset = replace(dataset, X=at_training_width(model, dataset))
    given = inputs.settings(model.problem, settings)
    arguments = inputs.training_arguments(model.problem, dataset, given, model.parameters)
    with inputs.naming_lines(dataset, model.problem):
        return model.verify(tolerance=flags.tolerance, **arguments), dataset


def _libsvm(flags: Audit, settings: Settings) -> tuple[Report, Dataset | None]:
    model = read_model_file(flags.model)
    if flags.data is None:
        raise DataError("an audit needs the training data: svmsym audit MODEL DATA")
    given: dict[str, Any] = {"free_bias": flags.free_bias or None}
    if settings.first_index is not None:
        raise DataError("--first-index: a LIBSVM model has no index data; see --index-base")
    texts = values.assignments(settings.assigned, "the command line", "--set nu=0.3")
    for name, text in texts.items():
        if name not in ("C", "nu", "epsilon"):
            raise DataError(f"--set {name}: a LIBSVM model has only C, nu and epsilon")
        given[name] = values.number(text, name)
    if weights := values.assignments(flags.class_weight, "--class-weight", "1=5"):
        given["class_weight"] = {
            values.number(label, "--class-weight"): values.number(weight, "--class-weight")
            for label, weight in weights.items()
        }
    precomputed = flags.reading.precomputed or model.precomputed
    dataset = inputs.read(flags.data, replace(flags.reading, precomputed=precomputed))
    for name in dataset.layout.bind.keys() - {"s"}:
        raise DataError(f"--bind {name}: an audit takes only s, the sample weights")
    with inputs.naming_lines(dataset):
        given |= {"sample_weight": dataset.extra.get("s"), "serials": dataset.layout.serials}
        report = audit(model, dataset.X, dataset.y, tolerance=flags.tolerance, **given)
    return report, dataset
