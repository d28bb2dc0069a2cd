"""Data under a kernel, restated in the kernel's features, where the inner product is plain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from svmsym.ground.precision import WIDE_EPSILON
from svmsym.ground.types import Array
from svmsym.kernels.enclosure import feature_table, few_features
from svmsym.numeric.data import Data, KernelVectors
from svmsym.problem.model import Declaration
from svmsym.problem.tree import Node, names_in


def in_features(
    data: Data,
    scope: Mapping[str, Declaration],
    spaces: Iterable[str] | None = None,
    only: Node | None = None,
) -> tuple[Data, dict[str, Array]]:
    """The data with no kernel on the spaces, by default those where a vector has coordinates.

    What had to be rounded is in extended precision, and the second result bounds the error of each
    of its entries. Points that the expression `only` does not need are left out.
    """
    held = {n: v for n, v in data.values.items() if isinstance(v, KernelVectors) and n in scope}
    if spaces is None:
        spaces = {scope[name].size for name, v in held.items() if v.coordinates is not None}
    sizes = {s: len(few_features(data.kernels[s], data.sizes[s])) for s in spaces}
    if not sizes:
        return data, {}
    values, radii = dict(data.values), {}
    members = {d.name for d in scope.values() if d.is_vector and d.size in sizes} & values.keys()
    summed = {own for v in held.values() if v.coordinates is None for own in v}
    for name in members - held.keys():
        if only and name not in names_in(only) | summed:
            del values[name]
            continue
        values[name], radii[name] = feature_table(data.kernels[scope[name].size], values[name])
    for name in members & held.keys():
        values[name], parts = held[name].coordinates, held[name].items()
        if values[name] is None:
            values[name] = sum(w @ values[own] for own, w in parts)
            share = WIDE_EPSILON * sum(w.shape[1] + 1 for _, w in parts)
            errors = (np.abs(w) @ (radii[own] + share * np.abs(values[own])) for own, w in parts)
            radii[name] = 2 * np.asarray(sum(errors), float)
    kernels = {space: kernel for space, kernel in data.kernels.items() if space not in sizes}
    return replace(data, sizes={**data.sizes, **sizes}, values=values, kernels=kernels), radii
