"""svmsym predict."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.auditing import LiblinearModel, LibsvmModel, read_model_file
from svmsym.auditing.predicting import predictions
from svmsym.cli import console, inputs, paths, results
from svmsym.cli.options import Predict, Settings
from svmsym.errors import DataError
from svmsym.files import Dataset, Layout, read_text
from svmsym.files.atomic import write_atomically
from svmsym.files.predictions import as_csv, as_lines
from svmsym.ground.arrays import listed
from svmsym.kernels import Precomputed
from svmsym.model import Model, load
from svmsym.model.samples import classifies, target_of
from svmsym.numeric.binding import argument_name
from svmsym.symbolic.kernel_form import features

_Predicted = tuple[np.ndarray, np.ndarray | None, dict[str, Any] | None]  # with scores and quality


def run(flags: Predict) -> int:
    path, output = flags.model, flags.output
    paths.check_outputs([("-o", output)], [path, flags.data])
    predicted, scores, scored = (_by_library if _is_library_model(path) else _by_saved)(flags)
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


def _by_saved(flags: Predict) -> _Predicted:
    model = load_model(flags.model)
    if not model.verified:
        console.remark(f"warning: {flags.model} holds a solution that was not verified")
    dataset = inputs.read(flags.data, flags.reading, model.layout)
    given = _arguments(model, dataset) | inputs.settings(model.problem, flags.settings)
    for name in (argument_name(d.name) for d in model.problem.inputs):
        if name not in given:
            raise DataError(f"the model needs {name} for each row: pass --bind {name}=COLUMNS")
    with inputs.naming_lines(dataset, model.problem):
        predicted = model.predict(**given)
        scores = model.decision_function(**given) if flags.scores else None
    return predicted, scores, _quality(model, predicted, dataset)


def _by_library(flags: Predict) -> _Predicted:
    model, layout = read_model_file(flags.model), None
    if flags.settings != Settings():
        raise DataError("--set and --first-index are for a model that svmsym saved")
    if model.precomputed:
        layout = Layout("libsvm", model.width, serials=list(range(1, model.width + 1)))
    dataset = inputs.read(flags.data, flags.reading, layout)
    first = dataset.layout.index_base
    if first is None or dataset.layout.data_format != "libsvm":
        first = _first_index(model, dataset)
    with inputs.naming_lines(dataset):
        predicted, scores = predictions(model, dataset.X, first)
    truth, scored = dataset.y, None
    if truth is not None and truth.dtype.kind != "U":
        comparable = model.is_regression or len(model.label) or set(truth.tolist()) <= {-1, 1}
        scored = results.quality(predicted, truth, not model.is_regression) if comparable else None
    return predicted, scores if flags.scores else None, scored


def _first_index(model: LibsvmModel | LiblinearModel, dataset: Dataset) -> int:
    """That of a table's first column. A table has no indices, so only its width shows a mistake."""
    from_zero = isinstance(model, LibsvmModel) and not (
        model.precomputed or model.vectors.indices.all()
    )
    width, needed = dataset.X.shape[1], model.width + from_zero
    counts = f"{dataset.source} has {width} features, and {model.source} uses {needed}"
    if width < needed:
        raise DataError(f"{counts}. If it has no labels, pass --label none")
    if width > needed:
        console.remark(f"warning: {counts}. Leave out any others with --drop")
    return 1 - from_zero


def _is_library_model(path: str) -> bool:
    try:
        text = read_text(path) if os.path.isfile(path) else ""
    except DataError:
        return False
    return text.lstrip().startswith(("svm_type", "solver_type"))


def load_model(path: str) -> Model:
    loaded = load(path)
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
