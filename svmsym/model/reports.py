"""Verifying a model's solutions, and joining the pairs' reports into one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.api.solution import Solution
from svmsym.ground.arrays import as_numbers
from svmsym.kernels import Precomputed
from svmsym.model.pairing import Pairing
from svmsym.numeric.binding import argument_name
from svmsym.numeric.data import KernelVectors
from svmsym.report import Report, Row


def report_of(solution: Solution, given: dict[str, Any], tolerance: float | None) -> Report:
    """The conditions are judged on the given points, so those that predict must be the same."""
    report = solution.verify(tolerance=tolerance, **given)
    data, differing = solution._data, set()
    for expansion in (value for value in data.values.values() if isinstance(value, KernelVectors)):
        for name, weights in expansion.items():
            kernel = data.kernels[solution.problem.declarations[name].size]
            if argument_name(name) in given and not isinstance(kernel, Precomputed):
                own, used = data.values[name], np.flatnonzero(weights.any(axis=0))
                theirs = as_numbers(given[argument_name(name)], name).reshape(own.shape)
                unequal = sparse.csr_array(own[used]) != sparse.csr_array(theirs[used])
                differing |= set(used[unequal.nonzero()[0]].tolist())
    if not differing:
        return report
    rows = tuple(sorted(differing))
    row = Row("the support vectors are rows of this data", False, worst=rows[0], samples=rows)
    return replace(report, rows=(*report.rows, row))


def merged(reports: list[Report], pairing: Pairing) -> Report:
    """One row a pair where it passes, and its failing rows where not, with the user's numbering."""
    joined = []
    for report, (a, b), rows in zip(reports, pairing.labels, pairing.rows, strict=True):
        name = f"{a} against {b}"
        if not report.failures:
            joined.append(Row(name, report.ok, report.gap, report["duality gap"].tolerance))
        for row in report.failures:
            worst = None if row.worst is None else int(rows[row.worst])
            samples = tuple(rows[list(row.samples)].tolist())
            joined.append(replace(row, name=f"{name}: {row.name}", worst=worst, samples=samples))
    gap = float(np.max([np.inf if report.gap is None else report.gap for report in reports]))
    objective = sum(report.objective or 0.0 for report in reports)
    return Report(reports[0].title, tuple(joined), gap, objective)
