"""A kernel estimator without its training data: it keeps only the support vectors."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.ground.types import Array, Points
from svmsym.kernels import Precomputed
from svmsym.model.pairing import Pairing


def without_data(model: Any) -> dict[str, Any]:
    """The attributes that change, as if the support vectors had been the only rows."""
    if None in model._found or any(map(_has_coordinates, model._solutions)):
        saved = [Solution._from_json(s._to_json(), "the estimator") for s in model._solutions]
        return {"solution_": None, "_solutions": saved}
    support, whole, pairing = model._support, model._pairing, None
    places = [support]
    if whole:
        pairing = Pairing(whole.classes, whole.members[support])
        parts = zip(whole.rows, pairing.rows, strict=True)
        places = [np.searchsorted(rows, support[own]) for rows, own in parts]
    planes = zip(model._found, places, strict=True)
    return {
        "solution_": None,
        "_solutions": [],
        "_kernel": model._model.kernel,
        "_found": [replace(plane, coefficients=plane.coefficients[own]) for plane, own in planes],
        "_pairing": pairing,
        "_members": None,
        "_kept": model.support_,
        "_support": slice(None),
    }


def _has_coordinates(solution: Solution) -> bool:
    """Then it predicts from the kernel's features, since its coefficients may cancel."""
    return any(getattr(v, "coordinates", None) is not None for v in solution._data.values.values())


def scores_of_planes(model: Any, X: Points) -> Array:
    """What the solutions would give. A kernel matrix has a column for each support vector."""
    planes, pairing = model._found, model._pairing
    if planes[0].slope is not None:
        sums = X @ np.column_stack([plane.slope for plane in planes])
    else:
        table = np.zeros((len(planes), len(model.support_)))
        for row, plane, own in zip(table, planes, pairing.rows if pairing else [...], strict=True):
            row[own] = plane.coefficients
        if isinstance(model._kernel, Precomputed):
            sums = X @ table.T
        else:
            sums = model._kernel.expand(X, model.support_vectors_, table).T
    scores = sums + np.array([plane.intercept for plane in planes])
    return scores if pairing else scores[:, 0]
