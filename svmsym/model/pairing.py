"""One against one: splitting several classes into pairs, and joining what the pairs give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from svmsym.ground.labels import chosen
from svmsym.ground.types import Array
from svmsym.report import Report, Row, numbered


@dataclass(frozen=True, eq=False)
class Pairing:
    """`members` gives each row's position among the `classes`."""

    classes: Array
    members: Array

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """(0, 1), (0, 2), …, (1, 2), …: LIBSVM's order."""
        return list(combinations(range(len(self.classes)), 2))

    @property
    def labels(self) -> list[tuple[Any, Any]]:
        return list(combinations(self.classes.tolist(), 2))

    @property
    def titles(self) -> list[str]:
        return [f"{a} against {b}" for a, b in self.labels]

    @property
    def rows(self) -> Iterator[Array]:
        return (np.flatnonzero((self.members == a) | (self.members == b)) for a, b in self.pairs)

    @property
    def cells(self) -> Iterator[tuple[Array, Array]]:
        """Where LIBSVM's table has the coefficients of a < b: a's in row b − 1, b's in row a."""
        for (a, b), rows in zip(self.pairs, self.rows, strict=True):
            yield np.where(self.members[rows] == a, b - 1, a), rows

    def totals(self, earlier: Array, later: Array) -> Array:
        """For each sample and class, the sum of what its pairs, one a column, give that class."""
        totals = np.zeros((len(later), len(self.classes)))
        for n, (a, b) in enumerate(self.pairs):
            totals[:, a] += earlier[:, n]
            totals[:, b] += later[:, n]
        return totals

    def vote(self, later_wins: Array) -> Array:
        """The winner of most pairs in each row, and of equals the earliest, as in LIBSVM."""
        return chosen(self.totals(~later_wins, later_wins), self.classes)

    def merged(self, reports: Sequence[Report]) -> Report:
        """One row a pair where it passes, and its failing rows where not, as the user numbers."""
        joined = []
        for report, name, rows in zip(reports, self.titles, self.rows, strict=True):
            if not report.failures:
                joined.append(Row(name, report.ok, report.gap, report["duality gap"].tolerance))
            for row in report.failures:
                joined.append(replace(numbered(row, rows.tolist()), name=f"{name}: {row.name}"))
        gap = float(np.max([np.inf if report.gap is None else report.gap for report in reports]))
        objective = sum(report.objective or 0.0 for report in reports)
        return Report(reports[0].title, tuple(joined), gap, objective)
