"""Numbers for a problem's names, and reading them over grids of indices."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmsym.ground.memory import dense
from svmsym.ground.rationals import exact_value
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel
from svmsym.problem.tree import Index, Letter, Ref

Axes: TypeAlias = tuple[Letter, ...]


class KernelVectors(dict[str, Array]):
    """Vectors in a kernel's feature space: for each named data, (vectors × its points) weights.

    Summing the weights can cancel every digit. So where the vectors' `coordinates` in the kernel's
    features are known, those are what predicts and what is judged.
    """

    coordinates: Array | None = None

    def __rmul__(self, factor: float) -> KernelVectors:
        scaled = KernelVectors({name: factor * weights for name, weights in self.items()})
        scaled.coordinates = None if self.coordinates is None else factor * self.coordinates
        return scaled


@dataclass(frozen=True)
class Data:
    """A scalar's array has one axis an index. Vectors are the rows of a matrix, or KernelVectors.

    Sign data is held as ±1, and index data as positions from 0. `labels` has the user's own values
    for them: by the data's name for signs, and by the size's name for indices. `kernels` has the
    spaces whose inner product is not the plain one. `exact` has the user's own numbers where
    `values` may hold them rounded, and `notes` says what was doubtful in reading the data.
    """

    sizes: Mapping[str, int]
    values: Mapping[str, Any]
    labels: Mapping[str, Array] = field(default_factory=dict)
    kernels: Mapping[str, Kernel] = field(default_factory=dict)
    exact: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release pickled KernelVectors as plain dicts."""
        held = state["values"].items()
        values = {name: KernelVectors(v) if type(v) is dict else v for name, v in held}
        self.__dict__.update({"exact": {}} | state, values=values)

    def with_values(self, more: Mapping[str, Any]) -> Data:
        exact = {name: array for name, array in self.exact.items() if name not in more}
        values = {**self.values, **more}
        return Data(self.sizes, values, self.labels, self.kernels, exact, self.notes)

    def shape(self, letters: Axes) -> tuple[int, ...]:
        return tuple([self.sizes[letter.size] for letter in letters])

    def count(self, letters: Axes) -> int:
        return math.prod(self.shape(letters))

    def array(self, name: str) -> Array:
        return dense(self.values[name])

    def unrounded(self, name: str) -> Array:
        """`array`, or Fractions in its shape if it is not exactly what the user gave."""
        rounded = self.array(name)
        if name not in self.exact:
            return rounded
        exact = np.array(list(map(exact_value, dense(self.exact[name]).flat)), object)
        return exact.reshape(rounded.shape) if np.any(exact != rounded.ravel()) else rounded

    def number(self, name: str) -> Any:
        return np.float64(self.sizes[name] if name in self.sizes else self.values[name])

    def grid(self, index: Index, axes: Axes) -> Array:
        """The index's value at each point of the axes, with length 1 along those it ignores."""
        if isinstance(index, Ref):
            return self.entries(self.values[index.name], index.indices, axes)
        shape = [1] * len(axes)
        shape[axes.index(index)] = -1
        return np.arange(self.sizes[index.size]).reshape(shape)

    def entries(self, array: Array, indices: tuple[Index, ...], axes: Axes) -> Array:
        """array[indices] over the axes: a view where the indices are letters in the axes' order."""
        if indices == axes or indices == tuple([i for i in axes if i in indices]):
            return array.reshape([self.sizes[i.size] if i in indices else 1 for i in axes])
        return array[tuple(self.grid(index, axes) for index in indices)]

    def flat(self, indices: tuple[Index, ...], letters: Axes, axes: Axes) -> Array:
        """The row of name[indices] among all the entries of name[letters]."""
        if not indices:
            return np.zeros((1,) * len(axes), dtype=np.intp)
        row = self.grid(indices[0], axes)
        for index, letter in zip(indices[1:], letters[1:], strict=True):
            row = row * self.sizes[letter.size] + self.grid(index, axes)
        return row


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    """Flat, and repeated along each axis of the shape that it ignores."""
    return (array if array.shape == shape else np.full(shape, array)).ravel()


def stacked(parts: list[Points]) -> Points:
    if len(parts) == 1:
        return parts[0]
    if any(sparse.issparse(part) for part in parts):
        return sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
    return np.vstack(parts)
