"""A problem's arguments, held so that rows can be taken out of all of them at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.arrays import as_exact_numbers, as_labels
from svmsym.ground.types import Array
from svmsym.ground.warning import quietly
from svmsym.kernels import Precomputed
from svmsym.kernels.listed import KernelList
from svmsym.model.scaling import Scaling
from svmsym.numeric.arguments import Sizes, argument_name, gather, shaped
from svmsym.numeric.binding import bind, keywords
from svmsym.numeric.data import Data
from svmsym.numeric.spaces import kernels_by_space
from svmsym.problem import Declaration, Problem
from svmsym.problem.positions import cuts
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import features, sample_set

_ROWS = re.compile(r"\brow(s?) (\d+\b(?:(?:, | and )\d+\b(?! more))*)")


def target_of(problem: Problem) -> Declaration | None:
    """The data y, where it holds one value a sample."""
    y = problem.declarations.get("y")
    return y if y and y.role == "data" and len(y.letters) == 1 and not y.is_vector else None


def classifies(problem: Problem) -> bool:
    y = target_of(problem)
    return y is not None and y.kind in ("sign", "index")


def renumbered(message: str, number: Callable[[int], int], noun: str = "row") -> str:
    """The message with each "row 3" or "rows 1, 2" counted in another way."""

    def rewrite(found: re.Match[str]) -> str:
        try:
            numbers = re.sub(r"\d+", lambda row: str(number(int(row[0]))), found[2])
        except IndexError:
            return found[0]
        return f"{noun}{found[1]} {numbers}"

    return _ROWS.sub(rewrite, message)


@dataclass(frozen=True)
class Samples:
    """`values` has the data, the parameters and the sizes, under the problem's own names."""

    problem: Problem
    values: Mapping[str, Any]
    kernel: Any = None

    @classmethod
    def of(
        cls, problem: Problem, X: Any, y: Any, others: Mapping[str, Any], kernel: Any = None
    ) -> Samples:
        return cls(problem, gather(keywords(problem), X, y, others), kernel)

    @property
    def arguments(self) -> dict[str, Any]:
        """Keywords for `solve` and its like, X and y among them."""
        return {argument_name(name): value for name, value in self.values.items()}

    @property
    def inputs(self) -> dict[str, Any]:
        """The keywords that the decision function takes."""
        wanted = {argument_name(d.name) for d in self.problem.inputs}
        return {name: value for name, value in self.arguments.items() if name in wanted}

    @property
    def labels(self) -> Array:
        y = target_of(self.problem)
        if y is None or "y" not in self.values:
            raise DataError("the problem needs y, which has no default")
        return np.asarray(shaped(as_labels(self.values["y"], "y"), y, Sizes(), "y"))

    @property
    def precomputed(self) -> list[str]:
        """The data that is a kernel matrix."""
        return self._under(Precomputed)

    def _under(self, kind: type) -> list[str]:
        kernels = kernels_by_space(self.problem, self.kernel)
        vectors = [d for d in self.problem.givens if d.is_vector and d.name in self.values]
        return [d.name for d in vectors if isinstance(kernels.get(d.size), kind)]

    def with_values(self, more: Mapping[str, Any]) -> Samples:
        return replace(self, values={**self.values, **more})

    def validate(self) -> Data:
        """Refuse bad data now, while its rows still have the user's numbers."""
        checked, y = self, target_of(self.problem)
        if y and y.kind == "sign" and len(classes := np.unique(self.labels)) > 2:
            checked = self.with_values({"y": self.labels == classes[0]})
        with quietly():  # each solve gives its own warnings
            return bind(derived(self.problem).record, None, None, checked.arguments, self.kernel)

    def take(self, rows: Array, against: Array | None = None) -> Samples:
        """These rows of everything that has one entry a sample.

        A kernel matrix keeps the columns `against`, the rows that train: by default `rows`.
        """
        samples, values = sample_set(self.problem), dict(self.values)
        values.pop(samples or "", None)
        for declared in (d for d in self.problem.givens if d.name in values):
            if declared.kind == "index" and declared.size == samples:
                raise DataError(f"the rows cannot be split, because {declared.name} refers to them")
            axes = [axis for axis, i in enumerate(declared.letters) if i.size == samples]
            if any(any(cuts(declared)[axis]) for axis in axes):
                raise DataError(f"the rows cannot be split, because {declared.name} skips some")
            if axes and not np.isscalar(values[declared.name]):
                values[declared.name] = _taken(values[declared.name], declared, axes, rows)
        return replace(self, values=values).against(rows if against is None else against)

    def against(self, rows: Array) -> Samples:
        """With each kernel matrix cut to its values with these training rows."""
        tables = {name: _unrounded(self.values[name], name) for name in self.precomputed}
        return self.with_values({name: table[:, rows] for name, table in tables.items()})

    def fit_scaling(self, kind: str | None) -> Scaling | None:
        x = features(self.problem)
        if kind is None:
            return None
        if (
            x is None
            or x.name not in self.values
            or len(x.shape) > 2 + (x.name in self._under(KernelList))
        ):
            raise DataError("scale needs a table of features X, and here there is none")
        if x.name in self.precomputed:
            raise DataError("a precomputed kernel matrix cannot be scaled: it holds no features")
        return Scaling.fit(kind, self.values[x.name])

    def scaled(self, scaling: Scaling | None) -> Samples:
        """With the map applied to x, and to every other set of points in the space of x."""
        x = features(self.problem)
        if scaling is None or x is None:
            return self
        points = [
            d.name
            for d in self.problem.givens
            if d is x
            or ((d.is_vector or d.opened) and d.role == "data" and d.shape[1:][-1:] == x.shape[-1:])
        ]
        return self.with_values(
            {name: scaling.apply(self.values[name]) for name in points if name in self.values}
        )


def _unrounded(value: Any, argument: str) -> Any:
    """An array of the user's own numbers. Binding checks them."""
    if type(value) is np.ndarray:
        return value
    rounded, exact = as_exact_numbers(value, argument)
    return rounded if exact is None or sparse.issparse(rounded) else exact


def _taken(value: Any, declared: Declaration, axes: list[int], rows: Array) -> Any:
    read = as_labels if declared.kind in ("sign", "index") else _unrounded
    array = read(value, argument_name(declared.name))
    if not declared.is_vector or len(declared.letters) == 1:
        array = shaped(array, declared, Sizes(), argument_name(declared.name))
    if sparse.issparse(array):
        return array[rows]
    for axis in axes:
        array = array.take(rows, axis=axis)
    return array
