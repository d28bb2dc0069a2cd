"""A solved problem's decision function on new samples, and the labels that it gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, listed, require
from svmsym.ground.types import Array
from svmsym.numeric.binding import Sizes, argument_name, gather, read_numbers, shaped
from svmsym.numeric.data import Axes, Data
from svmsym.numeric.emission import Emitted
from svmsym.numeric.products import Products
from svmsym.numeric.translation import centred, centring, movable_vectors
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.kernel_form import sample_set
from svmsym.symbolic.structure import on_samples

_ROW = t.Letter("$row", "$rows")


@lru_cache(maxsize=128)
def _compiled(problem: Problem) -> tuple[Emitted, Axes, dict[str, list[str]]]:
    if problem.decision is None:
        raise DataError(
            "the problem has no decision function: add a line that starts with decision"
        )
    inputs = {d.name: replace(d, letters=(_ROW, *d.letters)) for d in problem.inputs}
    scope = {**problem.declarations, **inputs, _ROW.size: Declaration(_ROW.size, "size")}
    function = expand(on_samples(problem.decision, _ROW, training=False), scope)
    movable = movable_vectors([problem.decision], problem.declarations)
    return Emitted(function), (_ROW, *t.free_letters(problem.decision)), movable


def decision_values(problem: Problem, data: Data, X: Any, others: Mapping[str, Any]) -> Array:
    """One value a row, or one a row and class where the function has a free index."""
    function, axes, movable = _compiled(problem)
    if not problem.inputs:
        raise DataError("the decision function takes no data of a new sample")
    given = gather((d.name for d in problem.inputs), X, None, others)
    sizes, values = Sizes(data.sizes, "the training data"), {}
    for declared in (function.scope[d.name] for d in problem.inputs):
        argument = argument_name(declared.name)
        if declared.name not in given:
            raise DataError(f"the decision function needs {argument} for each new sample")
        value = given[declared.name]
        if declared.is_vector and _is_one_flat_sample(value, data.sizes[declared.size]):
            raise DataError(f"{argument} needs one row a sample: for one sample, pass [{argument}]")
        if declared.kind in ("sign", "index"):
            values[declared.name] = _positions(
                shaped(as_labels(value, argument), declared, sizes, argument), declared, data
            )
        else:
            values[declared.name] = read_numbers(value, declared, sizes)
    new = replace(data, sizes=sizes, values={**data.values, **values})
    new = centred(new, centring(data, movable))
    with np.errstate(all="ignore"):
        scores = function.table(Products(new, function.scope), axes)
    require(np.isfinite(scores), scores, "the decision function", "finite: scale the features")
    return scores


def _is_one_flat_sample(value: Any, width: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == width > 1 and np.isscalar(value[0])
    return width > 1 and getattr(value, "shape", None) == (width,)


def _positions(given: Array, declared: Declaration, data: Data) -> Array:
    argument = argument_name(declared.name)
    labels = data.labels[declared.size or declared.name.removeprefix(t.NEW)]
    alike = (given.dtype.kind in "OUS") == (labels.dtype.kind in "OUS")
    found = (
        np.searchsorted(labels, given).clip(max=len(labels) - 1)
        if alike
        else np.zeros(given.shape, int)
    )
    require(
        alike & (labels[found] == given),
        given,
        argument,
        f"one of the training data's {listed(labels)}",
    )
    return found if declared.kind == "index" else 2.0 * found - 1


def predictions(problem: Problem, data: Data, scores: Array) -> Array:
    """The user's own labels for classes, the values for a real target, and ±1 with no target."""
    assert problem.decision is not None
    target, letters = _target(problem), t.free_letters(problem.decision)
    if target is None and not letters:
        return np.where(scores >= 0, 1, -1)
    if target is None or target.kind == "index":
        if not letters or (target and target.size != letters[0].size):
            raise DataError("the decision function needs a free index to score the classes")
        best = scores.argmax(axis=1)
        return data.labels[target.size][best] if target else best
    return data.labels[target.name][(scores > 0).astype(int)] if target.kind == "sign" else scores


def _target(problem: Problem) -> Declaration | None:
    """y, or else the one datum of each sample that could be a label."""
    samples, used = sample_set(problem), {n for e in problem.expressions for n in t.names_in(e)}
    candidates = {
        d.name: d
        for d in problem.givens
        if d.role == "data" and d.name in used and d.kind in ("real", "sign", "index")
        if d.letters and d.letters[0].size == samples and t.NEW + d.name not in problem.declarations
    }
    if "y" not in candidates and len(candidates) > 1:
        raise DataError(
            f"predict cannot tell which of {' and '.join(candidates)} it should predict: "
            "call that one y, or use decision_function"
        )
    return candidates.get("y", next(iter(candidates.values()), None))
