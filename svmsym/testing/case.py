"""One data set with its parameters, as a solver receives it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmsym.ground.labels import coded, positions
from svmsym.ground.types import Array
from svmsym.numeric.binding import argument_name
from svmsym.problem.model import Declaration, Problem


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """The arguments of `fit(X, y, **params)`. X or y is None where the problem has none.

    Data with a planted margin also holds the hard margin's `theta`, `theta_0` and `margin`.
    """

    X: Any = None
    y: Any = None
    params: Mapping[str, Any] = field(default_factory=dict)
    theta: Array | None = field(default=None, kw_only=True)
    theta_0: float | None = field(default=None, kw_only=True)
    margin: float | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        params = ", ".join(f"{key!r}: {_literal(value)}" for key, value in self.params.items())
        return f"Case({_literal(self.X)}, {_literal(self.y)}, {{{params}}})"


def arguments(case: Case) -> dict[str, Any]:
    return {key: v for key, v in (("X", case.X), ("y", case.y)) if v is not None} | {**case.params}


def case_of(keywords: Mapping[str, Any]) -> Case:
    params = dict(keywords)
    return Case(params.pop("X", None), params.pop("y", None), params)


def changed(case: Case, keywords: Mapping[str, Any]) -> Case:
    return case_of(arguments(case) | dict(keywords))


def arrays_of(problem: Problem, case: Case) -> Iterator[tuple[str, Declaration, Array]]:
    """Each datum and parameter that the case gives in its full shape, with its keyword."""
    given = arguments(case)
    for declared in problem.givens:
        key = argument_name(declared.name)
        if key in given and np.ndim(given[key]) == len(declared.shape):
            yield key, declared, np.asarray(given[key])


def sizes_of(problem: Problem, case: Case) -> dict[str, int]:
    return {
        size: count
        for _, declared, array in arrays_of(problem, case)
        for size, count in zip(declared.shape, array.shape, strict=True)
    }


def taken(array: Array, declared: Declaration, size: str, members: Any) -> Array:
    """These members of a set, in this order, along each axis that runs over it."""
    for axis, own in enumerate(declared.shape):
        if own == size:
            array = np.take(array, members, axis=axis)
    return array


def selected(problem: Problem, case: Case, size: str, members: Any) -> Case:
    arrays = {key: taken(a, d, size, members) for key, d, a in arrays_of(problem, case) if a.ndim}
    return changed(case, arrays)


def relabelled(problem: Problem, case: Case, size: str, new: Callable[[Array, Array], Any]) -> Case:
    """With `new(labels, positions)` for each array whose labels stand for a set's members."""
    own = {k: a for k, d, a in arrays_of(problem, case) if d.kind == "index" and d.size == size}
    labels, _ = coded(np.array([label for array in own.values() for label in array.flat]))
    return changed(case, {key: new(labels, positions(array, labels)) for key, array in own.items()})


def pasteable(case: Case) -> str:
    """Python that makes the case's arguments again, to the last bit."""
    params = ", ".join(f"{key!r}: {_literal(value)}" for key, value in case.params.items())
    return f"X = {_literal(case.X)}\ny = {_literal(case.y)}\nparams = {{{params}}}"


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        return f"np.array({value.tolist()!r})"
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.item())
    return "svmsym." * type(value).__module__.startswith("svmsym.") + repr(value)
