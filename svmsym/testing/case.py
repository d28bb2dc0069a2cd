"""One data set with its parameters, as a solver receives it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmsym.ground.labels import positions
from svmsym.ground.types import Array
from svmsym.numeric.binding import argument_name
from svmsym.numeric.indices import FIRST_INDEX, members
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.positions import cuts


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
        if declared.is_vector and isinstance(given.get("kernel"), list | tuple):
            declared = replace(declared, letters=declared.letters[:-1])  # each kernel sees them all
        if key in given and np.ndim(given[key]) == len(declared.shape):
            yield key, declared, np.asarray(given[key])


def sizes_of(problem: Problem, case: Case) -> dict[str, int]:
    return {
        size: count + sum(cut)
        for _, declared, array in arrays_of(problem, case)
        for size, count, cut in zip(declared.shape, array.shape, cuts(declared), strict=True)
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


def pointers(problem: Problem, case: Case, size: str) -> dict[str, Array]:
    """The arrays whose entries stand for a set's members."""
    return {k: a for k, d, a in arrays_of(problem, case) if d.kind == "index" and d.size == size}


def labels_of(problem: Problem, case: Case, size: str) -> Array:
    """What stands for each member of the set, whether or not any data names that member."""
    if not (own := pointers(problem, case, size)):
        return np.arange(0)
    count = int(size) if size.isdigit() else {**case.params, **sizes_of(problem, case)}.get(size)
    return members(own, count, case.params.get(FIRST_INDEX), None)


def relabelled(problem: Problem, case: Case, size: str, new: Callable[[Array, Array], Any]) -> Case:
    """With `new(labels, positions)` for each array whose labels stand for a set's members."""
    own, labels = pointers(problem, case, size), labels_of(problem, case, size)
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
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return "svmsym." * type(value).__module__.startswith("svmsym.") + repr(value)
