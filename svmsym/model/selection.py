"""Choosing parameters by seeded cross-validation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from svmsym.errors import AccuracyWarning, DataError, NoSolution, NotSeparable
from svmsym.files.layout import Layout
from svmsym.ground.labels import coded
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly, warn
from svmsym.kernels import Kernel
from svmsym.kernels.rbf import compiled_powers
from svmsym.model.fitted import Model
from svmsym.model.samples import Samples, classifies, target_of
from svmsym.model.training import (
    SOLVER_OPTIONS,
    FitInterrupted,
    require_classes,
    shared_table,
    train,
)
from svmsym.numeric.binding import argument_name
from svmsym.printing import always_prints
from svmsym.problem import ProblemLike, find_problem
from svmsym.solvers.neighbours import Neighbours

ACCURACY, SQUARED_ERROR = "accuracy", "mean squared error"
_MOST_POINTS = 10_000


@always_prints
@dataclass(frozen=True)
class Trial:
    """One point of the grid, scored over all rows, each predicted while it was held out.

    Where some fold has no solution, `score` is None and `note` says why.
    """

    parameters: dict[str, Any]
    score: float | None
    verified: bool
    note: str = ""


@always_prints
@dataclass(frozen=True)
class Search:
    """`best` is the first of the best `trials`, and `model` is fitted with it on all the rows."""

    metric: str
    folds: int
    seed: int
    trials: tuple[Trial, ...]
    best: Trial
    model: Model


def cross_validate(
    problem: ProblemLike,
    X: Any,
    y: Any,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    scale: str | None = None,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    layout: Layout | None = None,
    **options: Any,
) -> Search:
    """Try every combination in `grid`, such as {"C": [1, 10], "gamma": [0.1, 1]}, and refit.

    A name is the problem's parameter, or else the kernel's; "kernel.gamma" is always the kernel's.
    Folds keep the classes' proportions, and the scaling is fitted inside each. The other keywords
    are those of `fit`.
    """
    settings = {name: options.pop(name) for name in SOLVER_OPTIONS if name in options}
    samples = Samples.of(find_problem(problem), X, y, options, kernel)
    return search(samples, grid or {}, folds, seed, scale, settings, layout)


def search(
    samples: Samples,
    grid: Mapping[str, Iterable[Any]],
    folds: int,
    seed: int,
    scale: str | None,
    settings: Mapping[str, Any],
    layout: Layout | None = None,
    told: Callable[[Trial, int, int], None] | None = None,
) -> Search:
    if target_of(samples.problem) is None or samples.problem.decision is None:
        raise DataError("cross-validation needs a problem with labels y and a decision function")
    require_classes(samples)
    points = _points(grid)
    candidates = [at_point(samples, point) for point in points]
    for candidate in candidates:
        candidate.validate()
    labelled = classifies(samples.problem)
    fold_of = assign_folds(samples.labels, folds, seed, stratified=labelled)
    done: dict[int, Trial] = {}
    for alike in _by_kernel(candidates):
        near = _neighbours(candidates[alike[0]], fold_of, scale, settings, len(points))
        for n in alike:
            done[n] = _trial(points[n], candidates[n], fold_of, scale, settings, near)
            if told:
                told(done[n], len(done), len(points))
        del near  # its kernel values, before the next ones are made
    trials = [done[n] for n in range(len(points))]
    scores = [np.nan if trial.score is None else trial.score for trial in trials]
    if np.isnan(scores).all():
        raise NoSolution(f"no point of the grid has a solution in every fold. {trials[0].note}")
    if doubtful := sum(trial.score is not None and not trial.verified for trial in trials):
        unverified = f"{doubtful} of the {len(trials)} scores rest on a solve that is not verified"
        warn(unverified, AccuracyWarning)
    best = int(np.nanargmax(scores) if labelled else np.nanargmin(scores))
    model = train(candidates[best], scale, settings, layout)
    metric = ACCURACY if labelled else SQUARED_ERROR
    return Search(metric, int(folds), int(seed), tuple(trials), trials[best], model)


def assign_folds(labels: Array, folds: int, seed: int, *, stratified: bool) -> Array:
    """Each row's fold. Rows are shuffled, grouped by class, and dealt out in turn."""
    if isinstance(folds, bool) or not isinstance(folds, Integral) or not 2 <= folds <= len(labels):
        raise DataError(
            f"the number of folds must be a whole number from 2 to {len(labels)}, not {folds!r}"
        )
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise DataError(f"the seed must be a whole number from 0 to 2^32 − 1, not {seed!r}")
    order = np.random.RandomState(seed).permutation(len(labels))  # a stream that NumPy has frozen
    if stratified:
        _, members = coded(labels)
        if np.count_nonzero(np.bincount(members) > 1) < 2:
            raise DataError("cross-validation needs two classes with at least two rows each")
        order = order[np.argsort(members[order], kind="stable")]
    fold_of = np.empty(len(labels), dtype=np.intp)
    fold_of[order] = np.arange(len(labels)) % folds
    return fold_of


def _points(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise DataError("grid must map names to values, as in {'C': [1, 10]}")
    axes = []
    for name, values in grid.items():
        axes.append([] if np.isscalar(values) or values is None else list(values))
        if not axes[-1]:
            raise DataError(f"grid must give a list of values for {name}, not {values!r}")
    if (count := math.prod(map(len, axes))) > _MOST_POINTS:
        raise DataError(f"the grid has {count:,} points, and the limit is {_MOST_POINTS:,}")
    return [dict(zip(grid, point, strict=True)) for point in product(*axes)]


def at_point(samples: Samples, point: Mapping[str, Any]) -> Samples:
    own = {argument_name(d.name): d.name for d in samples.problem.givens if d.role == "param"}
    kernel: Any = samples.kernel
    of_kernel = [field.name for field in fields(kernel)] if isinstance(kernel, Kernel) else []  # type: ignore[arg-type]
    values = {}
    for name, value in point.items():
        if argument_name(str(name)) in own:
            values[own[argument_name(name)]] = value
        elif (field := str(name).removeprefix("kernel.")) in of_kernel:
            kernel = replace(kernel, **{field: value})
        else:
            known = ", ".join([*own, *(f"kernel.{field}" for field in of_kernel)]) or "none"
            raise DataError(
                f"{name} is a parameter of neither the problem nor the kernel: they have {known}"
            )
    return replace(samples.with_values(values), kernel=kernel)


def _by_kernel(candidates: list[Samples]) -> Iterator[list[int]]:
    """Those with one kernel are tried in a row, so that its values are computed once."""
    left = list(range(len(candidates)))
    while left:
        first = candidates[left[0]].kernel
        alike = [n for n in left if candidates[n].kernel == first]
        left = sorted(set(left) - set(alike))
        yield alike


def _neighbours(
    samples: Samples, fold_of: Array, scale: str | None, settings: Mapping[str, Any], points: int
) -> list[Neighbours]:
    """For each fold. They share one table, unless each scales the features in its own way."""
    kept = [np.flatnonzero(fold_of != fold) for fold in range(fold_of.max() + 1)]
    if scale is None:
        whole = Neighbours(points, shared_table(samples, settings))
        return [whole.part(fold, rows, len(kept)) for fold, rows in enumerate(kept)]
    parts = (part.scaled(part.fit_scaling(scale)) for part in map(samples.take, kept))
    tables = (shared_table(part, settings, len(kept)) if samples.kernel else None for part in parts)
    return [Neighbours(points * len(kept), table) for table in tables]


def _trial(
    point: dict[str, Any],
    samples: Samples,
    fold_of: Array,
    scale: str | None,
    settings: Mapping[str, Any],
    neighbours: list[Neighbours],
) -> Trial:
    labels, labelled, total, verified = samples.labels, classifies(samples.problem), 0.0, True
    for fold, near in enumerate(neighbours):
        kept, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        try:
            with quietly():
                model = train(samples.take(kept), scale, settings, neighbours=near)
        except FitInterrupted as stop:
            stop.model = None  # a fold's model is not the user's
            raise
        except NoSolution as error:
            reason = "the classes are not separable" if isinstance(error, NotSeparable) else error
            return Trial(point, None, False, f"In fold {fold + 1}, {reason}")
        with compiled_powers(model.solutions[0].method == "working-set"):
            predicted = model.predict(**samples.take(held, against=kept).inputs)
        truth, verified = labels[held], verified and model.verified
        total += np.sum(predicted == truth if labelled else (predicted - truth) ** 2)
    return Trial(point, float(total / len(labels)), verified)
