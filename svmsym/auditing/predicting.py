"""What LIBSVM's svm-predict and LIBLINEAR's predict give for a model file."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmsym.auditing.liblinear_file import LiblinearModel
from svmsym.auditing.libsvm_file import LibsvmModel
from svmsym.ground.arrays import require
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.model.pairing import Pairing


def predictions(model: LibsvmModel | LiblinearModel, X: Points, first: int) -> tuple[Array, Array]:
    """With the decision values in the library's signs. Column 0 of X is the index `first`."""
    table = sparse.csr_array(X)
    entries = table.data, table.indices + first, table.indptr
    width = max(X.shape[1] + first, model.width + 1)
    table = sparse.csr_array(entries, shape=(X.shape[0], width))
    with np.errstate(all="ignore"):
        if isinstance(model, LibsvmModel):
            scores = _kernel_sums(model, table) - model.rho
        else:
            scores = table[:, 1 : model.width + 1] @ model.theta.T + model.offsets
    require(np.isfinite(scores), scores, "the decision function", "finite: scale the features")
    shown = scores[:, 0] if scores.shape[1] == 1 else scores
    if model.is_regression:
        return shown, shown
    if len(model.label) in (0, 2):
        positive, negative = model.label if len(model.label) else (1, -1)
        return np.where(scores[:, 0] > 0, positive, negative), shown
    if isinstance(model, LibsvmModel):
        return Pairing(model.label, np.empty(0)).vote(scores <= 0), shown
    return model.label[scores.argmax(axis=1)], shown


def _kernel_sums(model: LibsvmModel, X: Points) -> Array:
    """A column for each pair of classes. Features that only X has still count in a distance."""
    table = model.coefficients
    if len(model.label) > 2:
        pairing = Pairing(model.label, np.repeat(np.arange(len(model.label)), model.nr_sv))
        table = np.zeros((len(model.rho), table.shape[1]))
        for row, cell in zip(table, pairing.cells, strict=True):
            row[cell[1]] = model.coefficients[cell]
    if model.precomputed:
        return dense(X[:, model.vectors.data.astype(int)]) @ table.T
    used = np.union1d(np.append(X.indices, 0), model.vectors.indices)
    X, vectors = (
        sparse.csr_array(
            (m.data, np.searchsorted(used, m.indices), m.indptr), (m.shape[0], len(used))
        )
        for m in (X, model.vectors)
    )
    return model.kernel.expand(X, vectors, table).T
