"""Numbers for a problem's names, and reading them over grids of indices."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.rationals import exact_value
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel
from svmsym.kernels.precomputed import PsdData
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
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

    @property
    def chosen_kernels(self) -> dict[str, Kernel]:
        """Those that the user asked for, without those that stand for psd data."""
        return {space: k for space, k in self.kernels.items() if not isinstance(k, PsdData)}

    def require(self, names: set[str]) -> None:
        if missing := sorted(names - {*self.values, *self.sizes}):
            raise DataError(f"values lacks {', '.join(missing)}")

    def shape(self, letters: Axes) -> tuple[int, ...]:
        return tuple([self.sizes[letter.size] for letter in letters])

    def count(self, letters: Axes) -> int:
        return math.prod([self.sizes[letter.size] for letter in letters])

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
        """The index's value at each point of the axes, with length 1 along those it ignores.

        An offset or a fixed position may lie outside its set. `entries` and `flat` clip it.
        """
        shape = [1] * len(axes)
        if isinstance(index, Ref):
            return self.entries(self.values[index.name], index.indices, axes)
        if isinstance(index, t.Offset):
            return self.grid(index.base, axes) + index.by
        if isinstance(index, t.Fixed):
            return np.full(shape, (self.sizes[index.size] if index.size else 0) + index.by - 1)
        shape[axes.index(index)] = -1
        return np.arange(self.sizes[index.size]).reshape(shape)

    def holds(self, where: t.Where, axes: Axes) -> Array:
        """Whether all the conditions hold, with length 1 along the axes that they ignore."""
        mask = np.ones((1,) * len(axes), dtype=bool)
        for condition in where:
            left, right = (
                float(side.value) if isinstance(side, t.Number) else self.grid(side, axes)
                for side in (condition.left, condition.right)
            )
            mask = mask & t.COMPARE[condition.relation](left, right)
        return np.asarray(mask)

    def exists(self, declared: Declaration) -> Array:
        """Which of a name's entries its conditions allow, with one axis an index."""
        found = np.empty(self.shape(declared.letters), bool)
        found[...] = self.holds(declared.where, declared.letters) if declared.where else True
        return found

    def _within(self, index: Index, count: int, axes: Axes) -> Array:
        places = self.grid(index, axes)
        return np.clip(places, 0, count - 1) if isinstance(index, t.Offset | t.Fixed) else places

    def entries(self, array: Array, indices: tuple[Index, ...], axes: Axes) -> Array:
        """array[indices] over the axes: a view where the indices are letters in the axes' order."""
        if indices == axes or indices == tuple([i for i in axes if i in indices]):
            return array.reshape([self.sizes[i.size] if i in indices else 1 for i in axes])
        pairs = zip(indices, array.shape, strict=False)
        return array[tuple(self._within(index, count, axes) for index, count in pairs)]

    def flat(self, indices: tuple[Index, ...], letters: Axes, axes: Axes) -> Array:
        """The row of name[indices] among all the entries of name[letters]."""
        if not indices:
            return np.zeros((1,) * len(axes), dtype=np.intp)
        row = self._within(indices[0], self.sizes[letters[0].size], axes)
        for index, count in zip(indices[1:], self.shape(letters[1:]), strict=True):
            row = row * count + self._within(index, count, axes)
        return row


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    """Flat, and repeated along each axis of the shape that it ignores."""
    return (array if array.shape == shape else filled(shape, array)).ravel()


def filled(shape: tuple[int, ...], array: Array) -> Array:
    """`np.full`, in a third of its time."""
    found = np.empty(shape, array.dtype)
    found[...] = array
    return found


def stacked(parts: list[Points]) -> Points:
    if len(parts) == 1:
        return parts[0]
    if any(sparse.issparse(part) for part in parts):
        return sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
    return np.vstack(parts)
