"""The parameters and kernels' constants that float64 rounds, as fractions in a stored file.

A file keeps each beside its float: under its name, or for a kernel under "space.constant", and
for the m-th of a list under "space.m.constant".
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.kernels import Kernel
from svmsym.kernels.listed import KernelList
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem

_MOST_DIGITS = 4000  # Python refuses to read or write much longer whole numbers
_FRACTION = re.compile(rf"-?[0-9]{{1,{_MOST_DIGITS}}}(/[1-9][0-9]{{0,{_MOST_DIGITS}}})?")


def fractions_to_json(problem: Problem, data: Data) -> dict[str, list[str]]:
    parameters = (d.name for d in problem.givens if d.role == "param" and d.name in data.exact)
    arrays = {name: data.unrounded(name).ravel() for name in parameters}
    for place, kernel in _each_kernel(data).items():
        arrays |= {f"{place}.{name}": np.array([x]) for name, x in kernel.unrounded.items()}
    found = {name: array for name, array in arrays.items() if array.dtype == object}
    for name, array in found.items():
        if max(max(abs(x.numerator), x.denominator) for x in array) >= 10**_MOST_DIGITS:
            raise DataError(f"{name} holds a fraction of more than {_MOST_DIGITS:,} digits")
    return {name: list(map(str, array)) for name, array in found.items()}


def with_fractions(data: Data, stored: Mapping[str, Any]) -> Data:
    """Put back what `fractions_to_json` gave. Each fraction must round to its float."""
    exact, kernels = dict(data.exact), _each_kernel(data)
    for key, texts in stored.items():
        space, _, name = key.rpartition(".")
        if key in data.values:
            exact[key] = _read(texts, dense(data.values[key]), key)
        elif space in kernels and isinstance(held := kernels[space].to_json().get(name), float):
            constants = {
                **kernels[space].unrounded,
                name: _read(texts, np.array(held), key).item(),
            }
            kernels[space] = replace(kernels[space], **constants)  # type: ignore[type-var]
        else:
            raise DataError(f"it has a fraction for {key[:40]!r}, which it does not hold")
    for space, whole in data.kernels.items():
        if isinstance(whole, KernelList):
            members = (kernels.pop(f"{space}.{m}") for m in range(len(whole.kernels)))
            kernels[space] = KernelList(tuple(members))
    return replace(data, exact=exact, kernels=kernels)


def _each_kernel(data: Data) -> dict[str, Kernel]:
    found = dict(data.kernels)
    for space, kernel in data.kernels.items():
        if isinstance(kernel, KernelList):
            found |= {f"{space}.{m}": member for m, member in enumerate(kernel.kernels)}
    return found


def _read(texts: Any, rounded: Array, name: str) -> Array:
    if isinstance(texts, list) and all(_FRACTION.fullmatch(x) for x in texts if isinstance(x, str)):
        found = np.array([Fraction(x) for x in texts if isinstance(x, str)], dtype=object)
        if np.all(abs(found) < 1e300) and found.astype(float).tolist() == rounded.ravel().tolist():
            return found.reshape(rounded.shape)
    raise DataError(f"its fractions for {name} do not round to its floats")
