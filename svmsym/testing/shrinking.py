"""Making a failing case small: fewer rows, fewer features, default parameters, fewer digits.

Hypothesis shrinks the choices behind a case, which takes hundreds of solves and stops at the
rows that a strategy plants. Working on the case itself takes a few dozen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from svmsym.errors import DataError, SvmsymError
from svmsym.problem import Problem
from svmsym.problem.positions import cuts
from svmsym.testing.answers import Broken
from svmsym.testing.case import Case, arrays_of, changed, relabelled, selected, sizes_of
from svmsym.testing.instances import fewest
from svmsym.testing.reference import optimum
from svmsym.testing.strategies import rounded

_MOST_ATTEMPTS = 200


def shrink(
    check: Callable[[Case], object], problem: Problem, case: Case, failure: Broken, pinned: set[str]
) -> Broken:
    """The failure on the smallest case found. One that is not an exception never becomes one.

    The search ends where the solver runs out of time, since that call may still be running.
    """
    tried = {repr(case)}
    while True:
        for smaller in _smaller(problem, case, pinned):
            if repr(smaller) in tried or len(tried) > _MOST_ATTEMPTS:
                continue
            tried.add(repr(smaller))
            try:
                optimum(problem, smaller)
                check(smaller)
            except Broken as again:
                if again.timed_out:
                    failure.detail += f"\nIt is shrunk no further: on less data {again.detail}"
                    return failure
                if type(again.__cause__) is type(failure.__cause__):
                    case, failure = smaller, again
                    break
            except SvmsymError:
                continue  # one class is left, or there is no optimum any more
        else:
            return failure


def _smaller(problem: Problem, case: Case, pinned: set[str]) -> Iterator[Case]:
    labelled = {d.size for d in problem.givens if d.kind == "index"}
    parted = {s for d in problem.givens for s, c in zip(d.shape, cuts(d), strict=True) if any(c)}
    for size, count in sizes_of(problem, case).items():
        if size.isdigit() or size in labelled | parted:
            continue
        spare = count - fewest(problem, size)
        for length in dict.fromkeys(
            k for k in (min(count // 2, spare), count // 4, 1) if 0 < k <= spare
        ):
            for start in range(0, count, length):
                kept = np.delete(np.arange(count), slice(start, start + length))
                with suppress(DataError):  # what is left may be one class
                    yield _renumbered(problem, selected(problem, case, size, kept))
    for key, declared, array in arrays_of(problem, case):
        if key not in pinned and declared.kind not in ("sign", "index"):
            default = (
                [] if declared.default is None else [np.full(array.shape, float(declared.default))]
            )
            if default and np.array_equal(default[0], array):
                continue
            for value in (*default, np.round(array) + 0.0, rounded(array, 1), rounded(array, 2)):
                yield changed(case, {key: value if value.ndim else value.item()})


def _renumbered(problem: Problem, case: Case) -> Case:
    """Labels count from 0 with none left out, as a solver may expect."""
    for size in {d.size for d in problem.givens if d.kind == "index"}:
        case = relabelled(problem, case, size, lambda _, positions: positions)
    return case
