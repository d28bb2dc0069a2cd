"""svmsym predict."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.cli import console, inputs, paths, results
from svmsym.cli.options import Predict
from svmsym.errors import DataError
from svmsym.files import Dataset, read_text
from svmsym.files.atomic import write_atomically
from svmsym.files.predictions import as_csv, as_lines
from svmsym.ground.arrays import listed
from svmsym.kernels import Precomputed
from svmsym.model import Model, load
from svmsym.model.samples import classifies, target_of
from svmsym.numeric.binding import argument_name
from svmsym.symbolic.kernel_form import features


def run(flags: Predict) -> int:
    path, data, output = flags.model, flags.data, flags.output
    paths.check_outputs([("-o", output)], [path, data])
    model = load_model(path)
    if not model.verified:
        console.remark(f"warning: {path} holds a solution that was not verified")
    dataset = inputs.read(data, flags.reading, model.layout)
    given = _arguments(model, dataset) | inputs.settings(model.problem, flags.settings)
    for name in (argument_name(d.name) for d in model.problem.inputs):
        if name not in given:
            raise DataError(f"the model needs {name} for each row: pass --bind {name}=COLUMNS")
    with inputs.naming_lines(dataset, model.problem):
        predicted = model.predict(**given)
        scores = model.decision_function(**given) if flags.scores else None
    scored = _quality(model, predicted, dataset)
    if flags.json:
        fields = {**(scored or {}), "rows": len(predicted), "predictions": predicted}
        text = console.as_json(fields | ({} if scores is None else {"scores": scores}))
    else:
        table = np.empty((len(predicted), 0)) if scores is None else scores.reshape(len(scores), -1)
        written = as_csv if (output or "").lower().endswith(".csv") else as_lines
        text = written(zip(predicted.tolist(), table.tolist(), strict=True))
    if output is None:
        console.verbatim(text)
    else:
        write_atomically(output, text)
    if scored:
        console.remark(results.quality_line(scored))
    return console.SUCCESS


def _is_libsvm_model(path: str) -> bool:
    try:
        return os.path.isfile(path) and read_text(path).lstrip().startswith("svm_type")
    except DataError:
        return False


def load_model(path: str) -> Model:
    try:
        loaded = load(path)
    except DataError:
        if _is_libsvm_model(path):
            cure = "predict takes a file from svmsym solve --save"
            raise DataError(f"{path} is a LIBSVM model: {cure}") from None
        raise
    return loaded if isinstance(loaded, Model) else Model((loaded,))


def at_training_width(model: Model, dataset: Dataset) -> Any:
    """With no stored layout, a LIBSVM file may stop short of the last feature."""
    x = features(model.problem)
    libsvm = dataset.layout.data_format == "libsvm" and not isinstance(model.kernel, Precomputed)
    if model.layout or not libsvm or x is None:
        return dataset.X
    rows, width = dataset.X.shape
    trained = model.solutions[0]._data.sizes.get(x.size or x.letters[-1].size, width)
    if trained <= width:
        return dataset.X
    padded = sparse.csr_array(dataset.X, copy=True)
    padded.resize(rows, trained)
    return padded


def _arguments(model: Model, dataset: Dataset) -> dict[str, Any]:
    offered = {argument_name(name): array for name, array in dataset.extra.items()}
    offered |= {"X": at_training_width(model, dataset)}
    wanted = {argument_name(d.name) for d in model.problem.inputs}
    return {name: array for name, array in offered.items() if name in wanted}


def _quality(model: Model, predicted: np.ndarray, dataset: Dataset) -> dict[str, Any] | None:
    truth, labelled = dataset.y, classifies(model.problem)
    if truth is None:
        return None
    if target_of(model.problem) is None:  # the predictions are ±1, for inside and outside
        signs = set(truth.tolist()) <= {-1, 1}
        return results.quality(predicted, truth, True) if signs else None
    if not labelled:
        return None if truth.dtype.kind == "U" else results.quality(predicted, truth, False)
    known = set([] if model.classes is None else model.classes.tolist())
    if strange := [label for label in np.unique(truth).tolist() if label not in known]:
        console.remark(
            f"warning: {dataset.source} has labels that training did not, and they count as "
            f"errors: {listed(np.array(strange))}"
        )
    return results.quality(predicted, truth, True)
