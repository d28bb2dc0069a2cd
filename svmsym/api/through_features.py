"""A second attempt, in the kernel's own features, where its matrix has lost too many digits.

The matrix has the square of the features' condition number, and float64 weights on the points
cannot even hold the answer. So the vectors keep their coordinates beside those weights.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmsym.api.refinement import best_point, first_point
from svmsym.errors import DataError, NoSolution
from svmsym.kernels.enclosure import few_features
from svmsym.numeric.compiled import Assembly
from svmsym.numeric.feature_space import in_features
from svmsym.report import Report
from svmsym.solvers.qp import Answer, Settings
from svmsym.verification.kkt import kkt_report
from svmsym.verification.measurement import Measurement

_MOST_ENTRIES = 2**24  # in the table of features


class Attempt(NamedTuple):
    answer: Answer
    measured: Measurement
    report: Report


def best_with_features(assembly: Assembly, settings: Settings) -> Attempt:
    if settings.neighbours and (helped := _beside_neighbours(assembly, settings)):
        return helped
    settings = replace(settings, neighbours=None) if settings.neighbours else settings
    try:
        first = _attempt(assembly, settings)
    except NoSolution:
        second = _through_features(assembly, settings)
        if second and second.measured.gap < 1:  # rounding had hidden the optimum
            return second
        raise
    settled = first.report.ok or first.answer.stopped
    if not settled and (second := _through_features(assembly, settings)):
        if second.report.ok or second.measured.gap < first.measured.gap:
            return second
        first.answer.stopped = second.answer.stopped
    return first


def _beside_neighbours(assembly: Assembly, settings: Settings) -> Attempt | None:
    """Only a verified point is kept. So a miss or a refusal is that of the same solve alone.

    An indefinite kernel has many KKT points, and which is reached must not depend on a neighbour.
    """
    kernels = assembly.given.kernels.values()
    if kernels and all(kernel.positive_semidefinite for kernel in kernels):
        with suppress(NoSolution):
            answer, measured = first_point(assembly, settings)
            if (report := kkt_report(measured, settings.target)).ok or answer.stopped:
                return Attempt(answer, measured, report)
    return None


def _attempt(assembly: Assembly, settings: Settings) -> Attempt:
    answer, measured = best_point(assembly, settings)
    return Attempt(answer, measured, kkt_report(measured, settings.target))


def _through_features(assembly: Assembly, settings: Settings) -> Attempt | None:
    with suppress(DataError, NoSolution):
        if spaces := list(_small_spaces(assembly)):
            return _attempt(_InFeatures(assembly, spaces), settings)
    return None


def _small_spaces(assembly: Assembly) -> Iterator[str]:
    data = assembly.given
    for space, kernel in data.kernels.items():
        points = (
            d for d in assembly.dual.record.lifted.problem.givens if d.size == space and d.is_vector
        )
        count = sum(data.count(d.letters) for d in points if d.name in data.values)
        with suppress(DataError):
            if count * len(few_features(kernel, data.sizes[space])) <= _MOST_ENTRIES:
                yield space


class _InFeatures(Assembly):
    """The QP is that of the rounded features, but its answer is judged with the true kernel."""

    def __init__(self, assembly: Assembly, spaces: list[str]) -> None:
        mapped, radii = in_features(assembly.given, assembly.dual.scope, spaces)
        rounded = {name: mapped.values[name].astype(float) for name in radii}
        with np.errstate(all="ignore"):
            super().__init__(assembly.dual, mapped.with_values(rounded))
        self.given, self._spaces = assembly.given, spaces

    def recover(self, answer: Answer) -> dict[str, Any]:
        values, explicit = super().recover(answer), list(answer.explicit)
        for numbers in self.squares:
            if numbers.block is not None and numbers.square.variable.size in self._spaces:
                explicit[numbers.block] = None
        over_points = copy(self)
        over_points.data, over_points._steps = self.given, {}
        combinations = Assembly.recover(over_points, replace(answer, explicit=explicit))
        for name, vectors in combinations.items():
            if self.dual.scope[name].size in self._spaces:
                vectors.coordinates, values[name] = values[name], vectors
        return values
