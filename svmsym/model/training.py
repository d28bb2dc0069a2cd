"""Fitting a model: scale the features, and solve once or once for each pair of classes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.api.solving import Interrupted, solve_beside
from svmsym.errors import DataError, NoSolution, NotSeparable
from svmsym.files.layout import Layout
from svmsym.ground.arrays import listed, positive_number
from svmsym.ground.labels import coded
from svmsym.ground.options import Solver
from svmsym.kernels import Kernel
from svmsym.model.fitted import Model
from svmsym.model.pairing import Pairing
from svmsym.model.samples import Samples, classifies, renumbered, target_of
from svmsym.problem import ProblemLike, find_problem
from svmsym.solvers.neighbours import KernelTable, Neighbours
from svmsym.symbolic.kernel_form import features

SOLVER_OPTIONS = (*Solver.__annotations__, "progress")
_MOST_NUMBERED_CLASSES = 100


class FitInterrupted(Interrupted):
    """`model` holds the best point with its scaling. One against one leaves no whole model."""

    def __init__(self, solution: Solution, model: Model | None) -> None:
        super().__init__(solution)
        self.model = model


def fit(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    *,
    scale: str | None = None,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    layout: Layout | None = None,
    **options: Any,
) -> Model:
    """Solve as `svmsym.solve` does, with its options and keywords, and give a Model.

    `scale` is "standard", "range" or "maxabs". More than two classes go one against one where
    y is a sign. `layout`, from `read_data`, is stored so that test files can be read alike.
    """
    if layout is not None and not isinstance(layout, Layout):
        raise DataError("layout must be a Dataset's layout")
    settings = {name: options.pop(name) for name in SOLVER_OPTIONS if name in options}
    samples = Samples.of(find_problem(problem), X, y, options, kernel)
    require_classes(samples)
    return train(samples, scale, settings, layout)


def require_classes(samples: Samples) -> None:
    """Refuse labels that look like measurements or identifiers, where classes are wanted."""
    if not classifies(samples.problem):
        return
    labels = samples.labels
    classes = np.unique(labels)
    count, numbers = len(classes), labels.dtype.kind in "iuf"
    if count == 1:
        raise DataError(
            f"y has only one class, {listed(classes)}, in every row, and this problem needs two. "
            "To describe a single class, choose --problem one-class"
        )
    fractional = labels.dtype.kind == "f" and bool(np.any(classes % 1))
    mostly_single = count > max(len(labels) / 2, 2 if fractional else 10)
    if mostly_single or (numbers and count > (20 if fractional else _MOST_NUMBERED_CLASSES)):
        cure = "If the labels are in another column, name it with --label"
        if numbers and not mostly_single:
            cure = "If these are classes, give them as words (--word-labels)"
        raise DataError(
            f"y has {count} different values in {len(labels)} rows ({listed(classes)}), but this "
            "problem is a classifier. For a regression choose a problem such as --problem "
            f"epsilon-svr. {cure}"
        )


def pairing_of(samples: Samples) -> Pairing | None:
    """How the classes pair off, or None where one solve covers them all."""
    y = target_of(samples.problem)
    if y is None or y.kind != "sign":
        return None
    classes, members = coded(samples.labels)
    return Pairing(classes, members) if len(classes) > 2 else None


def train(
    samples: Samples,
    scale: str | None,
    settings: Mapping[str, Any],
    layout: Layout | None = None,
    neighbours: Neighbours | None = None,
) -> Model:
    scaling, pairing = samples.fit_scaling(scale), pairing_of(samples)
    samples = samples.scaled(scaling)
    try:
        solutions = tuple(solve_each(samples, pairing, settings, neighbours))
    except Interrupted as stop:
        model = None if pairing else Model((stop.solution,), None, scaling, layout)
        raise FitInterrupted(stop.solution, model) from None
    return Model(solutions, pairing, scaling, layout)


def solve_each(
    samples: Samples,
    pairing: Pairing | None,
    settings: Mapping[str, Any],
    neighbours: Neighbours | None = None,
) -> Iterator[Solution]:
    if pairing is None:
        yield _solve(samples, settings, neighbours)
        return
    neighbours = neighbours or Neighbours(table=shared_table(samples, settings))
    count = len(pairing.pairs)
    for labels, title, rows in zip(pairing.labels, pairing.titles, pairing.rows, strict=True):
        try:
            yield _solve(samples.take(rows), settings, neighbours.part(labels, rows, count))
        except NoSolution as error:
            by_row = isinstance(error, NotSeparable)
            error.args = (f"{title}: {renumbered(str(error), rows.item) if by_row else error}",)
            vars(error)["pair"] = labels
            raise


def shared_table(
    samples: Samples, settings: Mapping[str, Any], among: int = 1
) -> KernelTable | None:
    """It validates the samples. `among` so many tables, it has its share of the kernel cache."""
    data, x = samples.validate(), features(samples.problem)
    kernel = data.kernels.get(x.size) if x and x.name in data.values else None
    if x is None or kernel is None or not kernel.positive_semidefinite:
        return None
    budget = positive_number(settings.get("cache_size", Solver.cache_size), "cache_size") * 2**20
    return KernelTable.within(budget, kernel, data.values[x.name], among)


def _solve(
    samples: Samples, settings: Mapping[str, Any], neighbours: Neighbours | None
) -> Solution:
    return solve_beside(
        neighbours, samples.problem, kernel=samples.kernel, **settings, **samples.arguments
    )
