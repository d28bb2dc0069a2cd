"""A solved problem's decision function on new samples, and the labels that it gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import as_labels, listed, require
from svmsym.ground.labels import chosen, positions, signs
from svmsym.ground.precision import EPSILON
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, Precomputed
from svmsym.kernels.listed import KernelList
from svmsym.numeric.arguments import Sizes, argument_name, gather, read_numbers, shaped
from svmsym.numeric.data import Axes, Data
from svmsym.numeric.emission import Emitted
from svmsym.numeric.feature_space import in_features
from svmsym.numeric.parts import padded, with_rows
from svmsym.numeric.products import Products
from svmsym.numeric.thresholds import upper_thresholds
from svmsym.numeric.translation import centred, centring, movable_vectors
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.kernel_form import sample_set
from svmsym.symbolic.structure import on_samples, targets_of

_ROW = t.Letter("$row", "$rows")
_ROUNDING, _WIDEST_BOUNDARY = 32 * EPSILON, 1e-7  # of the size of a score's terms


@lru_cache(maxsize=128)
def _compiled(problem: Problem) -> tuple[Emitted, Axes, dict[str, list[str]]]:
    if problem.decision is None:
        raise DataError(
            "the problem has no decision function: add a line that starts with decision"
        )
    inputs = {d.name: with_rows(d, _ROW) for d in problem.inputs}
    scope = {**problem.declarations, **inputs, _ROW.size: Declaration(_ROW.size, "size")}
    function = expand(on_samples(problem.decision, _ROW, training=False), scope)
    movable = movable_vectors([problem.decision], problem.declarations)
    return Emitted(function), (_ROW, *t.free_letters(problem.decision)), movable


def decision_values(
    problem: Problem, data: Data, X: Any, others: Mapping[str, Any], excess: float = 0.0
) -> Array:
    """One value a row, or one a row and class where the function has a free index.

    `excess` bounds how far the solution's objective is from the optimum.
    """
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
        kernel = data.kernels.get(declared.size)
        count = data.sizes.get(declared.shape[-1], 0) - isinstance(kernel, KernelList)
        if (declared.is_vector or declared.opened) and _is_one_flat_sample(value, count):
            raise DataError(f"{argument} needs one row a sample: for one sample, pass [{argument}]")
        if declared.kind in ("sign", "index"):
            labels = shaped(as_labels(value, argument), declared, sizes, argument)
            values[declared.name] = padded(_positions(labels, declared, data), declared, sizes)
        else:
            values[declared.name] = read_numbers(value, declared, sizes, kernel)
    new = replace(data, sizes=sizes, values={**data.values, **values})
    data, new = (in_features(d, function.scope, only=problem.decision)[0] for d in (data, new))
    new = centred(new, centring(data, movable))
    with np.errstate(all="ignore"):
        scores = function.table(Products(new, function.scope), axes)
        if len(axes) == 1 and not targets_of(problem) and np.any(scores < 0):
            # The gap charges a point's distance outside the boundary at about 1/n or more.
            slip = excess * data.sizes.get(sample_set(problem) or "", 1)
            products = _Magnitudes(new, function.scope)
            size = sum(np.abs(term.contracted(products, axes)) for term in function.terms)
            scores[(-boundary_width(size, slip) <= scores) & (scores < 0)] = 0
    require(np.isfinite(scores), scores, "the decision function", "finite: scale the features")
    return scores


def boundary_width(size: Any, slip: float) -> Array:
    """How far below 0 a score whose terms have this size still counts as on the boundary."""
    return _ROUNDING * size + np.fmin(slip, _WIDEST_BOUNDARY * size)


class _Magnitudes(Products):
    """Bounds on the inner products, in which nothing cancels."""

    def _between(self, kernel: Kernel | None, first: Points, second: Points) -> Any:
        pair = (first, second) if kernel else (abs(first), abs(second))
        return super()._between(kernel, *pair)

    def _expanded(self, kernel: Kernel, vectors: dict[str, Array], points: Points) -> Any:
        sizes = {name: np.abs(weights) for name, weights in vectors.items()}
        if isinstance(kernel, Precomputed):
            return super()._expanded(kernel, sizes, abs(points))

        def lengths(of: Points) -> Array:
            return np.nan_to_num(np.sqrt(np.abs(kernel.diagonal(of))), posinf=0)

        reach = sum(w @ lengths(self.data.values[name]) for name, w in sizes.items())
        return np.outer(reach, lengths(points))


def _is_one_flat_sample(value: Any, width: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == width > 1 and np.isscalar(value[0])
    return width > 1 and getattr(value, "shape", None) == (width,)


def _positions(given: Array, declared: Declaration, data: Data) -> Array:
    labels = data.labels[declared.size or declared.name.removeprefix(t.NEW)]
    found, known = positions(given, labels), f"one of the training data's {listed(labels)}"
    require(found >= 0, given, argument_name(declared.name), known)
    return found if declared.kind == "index" else signs(found)


def predictions(problem: Problem, data: Data, scores: Array) -> Array:
    """The user's own labels for classes, the values for a real target, and ±1 with no target.

    One score for several classes is cut at the problem's thresholds. Without those, or where the
    only labels are rows that are compared with each other, the prediction is the score.
    """
    assert problem.decision is not None
    targets, letters = targets_of(problem), t.free_letters(problem.decision)
    if "y" not in targets and len(targets) > 1:
        raise DataError(
            f"predict cannot tell which of {' and '.join(targets)} it should predict: "
            "call that one y, or use decision_function"
        )
    target = targets.get("y", next(iter(targets.values()), None))
    if target is None and not letters and _compares_rows(problem):
        return scores
    if target is None:
        return scores.argmax(axis=1) if letters else np.where(scores >= 0, 1, -1)
    if target.kind == "index" and not letters and len(target.letters) == 1:
        if (found := upper_thresholds(problem, target)) is None:
            return scores
        (name, step, scale), labels = found, data.labels[target.size]
        limits = scale * data.values[name].take(np.arange(len(labels) - 1) + step, mode="clip")
        return labels[np.sum(scores[:, None] > limits, axis=1)]
    if target.kind == "index":
        if not letters or target.size != letters[0].size:
            raise DataError("the decision function needs a free index to score the classes")
        return chosen(scores, data.labels[target.size])
    return data.labels[target.name][(scores > 0) * 1] if target.kind == "sign" else scores


def _compares_rows(problem: Problem) -> bool:
    """Whether nothing holds the score's level, as in ranking: every row enters as a difference."""
    samples = sample_set(problem)
    listed = {d.name for d in problem.givens if d.kind == "index" and d.size == samples}
    rows = [
        part.indices[0]
        for node in problem.expressions
        for part in t.walk(node)
        if isinstance(part, t.Ref) and t.NEW + part.name in problem.declarations
    ]
    return bool(rows) and all(isinstance(row, t.Ref) and row.name in listed for row in rows)
