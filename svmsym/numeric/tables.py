"""Large tables of scalar data, x[i, k], which are multiplied whole or read at their nonzeros."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, Data
from svmsym.problem.tree import Letter, Node, Ref

LARGE = 2**15  # entries, zeros included. A sparse table with no more is made dense when it is bound


def is_large_table(node: Node, data: Data) -> bool:
    """Whether it reads a large matrix of scalars at two different letters."""
    if not isinstance(node, Ref) or len(set(node.indices)) != 2 or len(node.indices) != 2:
        return False
    if not all(isinstance(index, Letter) for index in node.indices):
        return False
    shape: Any = getattr(data.values.get(node.name), "shape", ())
    return shape == data.shape(node.indices) and shape[0] * shape[1] > LARGE  # type: ignore[arg-type]


class Nonzeros:
    """Reads arrays over the axes where a table is not 0. Its two letters become one leading axis.

    `wanted` is a mask over the axes, outside which entries may be left out.
    """

    def __init__(
        self, table: Ref, data: Data, axes: Axes, bytes_each: int, wanted: Any = True
    ) -> None:
        self._own, self._count = [axes.index(i) for i in table.indices], len(axes)
        matrix, kept = data.values[table.name], []
        for side, axis in enumerate(self._own):
            mask = np.any(self._whole(wanted), tuple(k for k in range(len(axes)) if k != axis))
            kept.append(np.flatnonzero(np.broadcast_to(mask, matrix.shape[side])))
            if not mask.all():
                matrix = matrix[:, kept[-1]] if side else matrix[kept[-1]]
        entries = sparse.coo_array(matrix)
        self._at = kept[0][entries.row], kept[1][entries.col]
        self.shape = (entries.nnz, *data.shape(tuple(i for i in axes if i not in table.indices)))
        require_memory(bytes_each * math.prod(self.shape), f"the entries of {table.name}")
        self.values = entries.data.reshape(-1, *[1] * (len(axes) - 2))

    def _whole(self, array: Any) -> Array:
        return np.reshape(array, (1,) * (self._count - np.ndim(array)) + np.shape(array))

    def __call__(self, array: Array) -> Array:
        array = np.moveaxis(self._whole(array), self._own, (0, 1))
        pairs = zip(self._at, array.shape, strict=False)
        return array[tuple(at if count > 1 else np.zeros(1, int) for at, count in pairs)]
