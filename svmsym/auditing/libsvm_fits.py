"""A LIBSVM model file beside its training data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.auditing import inputs
from svmsym.auditing.assumptions import Parameters
from svmsym.auditing.fit import Reading, Stopping, not_its_data
from svmsym.auditing.formulations import in_dual_scale
from svmsym.auditing.libsvm_file import CLASSIFIERS, LibsvmModel
from svmsym.auditing.matching import Matching
from svmsym.auditing.parts import SupportVectors
from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points


def read_libsvm_fits(
    model: LibsvmModel, X: Any, y: Any, sample_weight: Any, options: Mapping[str, Any]
) -> Reading:
    given = dict(options)
    serials, kind = given.pop("serials", None), model.svm_type
    parameters = Parameters(model, given)
    kernel, X = model.kernel, inputs.points(X)
    count, pairing = X.shape[0], None
    weights, targets = inputs.weights(sample_weight, count), inputs.targets(kind, y, count)
    numbers, classes = np.zeros(count, int), np.zeros(model.vectors.shape[0], int)
    if kind in CLASSIFIERS:
        pairing = inputs.among_numbers(model.label, y, count)
        inputs.require_weight_in_each(pairing, weights)
        numbers, classes = pairing.members, np.repeat(np.arange(len(model.label)), model.nr_sv)
    if model.precomputed:
        steps = np.diff(model.vectors.data)[np.diff(classes) == 0]
        if serials is None and X.shape == (count, count) and np.any(steps <= 0):
            parameters.assumed.append(
                "serials 1, 2, …, though its training file had another order."
            )
        X, serials = _kernel_matrix(X, serials)
        for stranger in np.setdiff1d(model.vectors.data, serials):
            raise not_its_data(f"no row of X has the serial number {stranger:.0f}: pass serials")
        matching, vectors = Matching(serials[:, None], numbers, model.vectors, classes), None
    elif serials is not None:
        raise DataError(f"serials is for a precomputed kernel, and {model.source} has none")
    else:
        matching, vectors = _matched(model, X, numbers, classes)
    kernel.check(X)
    place = partial(matching.place, y=targets, weights=weights)
    support = SupportVectors(kind, kernel, model.coefficients, -model.rho, classes, vectors, place)
    fits = list(support.fits(X, pairing or targets, weights))
    given, class_weights = parameters.settle(fits, numbers)
    weights = weights * class_weights[numbers]
    return Reading(
        f"{model.source}, {kind}, {model.kernel_type} kernel",
        X,
        [in_dual_scale(replace(fit, parameters=given, weights=weights[fit.rows])) for fit in fits],
        Stopping("train again with a smaller -e, such as 1e-6."),
        pairing,
        assumed=tuple(parameters.assumed),
    )


def _kernel_matrix(X: Points, serials: Any) -> tuple[Points, Array]:
    """With each row's serial number. svm-train's rows start with theirs, and column s is for s."""
    count, width = X.shape
    if count == width:
        own = np.arange(1, count + 1) if serials is None else serials
        return X, inputs.column(own, "serials", count)
    first = dense(X[:, [0]]).ravel()
    if serials is not None or not np.isin(first, np.arange(1, width)).all():
        raise not_its_data(f"its kernel is precomputed, so X must be square, not {count} × {width}")
    return X[:, first.astype(int)], first


def _matched(
    model: LibsvmModel, X: Points, numbers: Array, classes: Array
) -> tuple[Matching, Points | None]:
    """The vectors in X's columns, or None where they are exactly rows of X.

    X's first column is index 1, unless only index 0 makes the vectors rows of X.
    """
    stored, width = model.vectors, X.shape[1]
    errors = []
    for base in (1, 0) if stored.indices.all() else (0,):
        if model.width - base >= width:
            errors.append(not_its_data(f"it uses feature {model.width}, and X has {width} columns"))
            continue
        entries = stored.data, stored.indices - base, stored.indptr
        vectors = sparse.csr_array(entries, shape=(stored.shape[0], width))
        try:
            matching = Matching(X, numbers, vectors, classes)
        except DataError as error:
            errors.append(error)
            continue
        if matching.exact:
            return matching, None
        return matching, vectors if sparse.issparse(X) else dense(vectors)
    raise errors[0]
