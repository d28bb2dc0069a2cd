"""Variables and multipliers between the shapes that users see and those that Data holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers, require
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.numeric.arguments import Sizes, by_name, shaped
from svmsym.numeric.data import Data
from svmsym.numeric.parts import padded, trimmed
from svmsym.problem.model import Declaration, Problem


def read_values(given: Any, unknowns: Mapping[str, Declaration], data: Data) -> dict[str, Any]:
    if not hasattr(given, "keys"):
        example = next(iter(unknowns))
        raise DataError(
            f"values must map names to numbers, as in {{{example!r}: …}}, not be a "
            f"{type(given).__name__}"
        )
    values = {}
    for name, value in by_name(dict(given), unknowns, "variable or multiplier").items():
        declared = unknowns[name]
        if declared.is_vector and declared.size in data.kernels:
            raise DataError(
                f"{name} lives in the kernel's feature space: give the multipliers in its place"
            )
        numbers = dense(as_numbers(value, name))
        short = shaped(numbers, declared, Sizes(data.sizes, "the data"), name)
        values[name] = padded(short, declared, data.sizes)
        if declared.where:
            given = shown(values[name], declared, data)
            allowed = shown(masked(np.ones_like(values[name]), declared, data), declared, data)
            holds = np.asarray((given == 0) | (allowed == 1))
            require(holds, np.asarray(given), name, "0, since a condition leaves that entry out")
    return values


def masked(value: Array, declared: Declaration, data: Data) -> Array:
    """With 0 at the entries that do not exist."""
    if not declared.where:
        return value
    exists = data.exists(declared)
    return np.where(exists.reshape(-1, 1) if declared.is_vector else exists, value, 0.0)


def shown(value: Any, declared: Declaration, data: Data) -> Any:
    """A float, or a new array with one axis an index and a last one for a vector's coordinates."""
    shape = data.shape(declared.letters) + ((-1,) if declared.is_vector else ())
    whole = np.reshape(value, shape)
    return trimmed(whole, declared) + 0.0 if shape else float(whole) + 0.0


def parameters(problem: Problem, data: Data) -> dict[str, Any]:
    """Each parameter that is in use, with index data in the user's own labels."""
    found = {}
    for declared in (d for d in problem.givens if d.role == "param" and d.name in data.values):
        value = data.array(declared.name)
        if declared.kind == "index":
            labels = np.asarray(data.labels[declared.size][trimmed(value, declared)])
            found[declared.name] = labels if labels.ndim else labels.item()
        else:
            found[declared.name] = shown(value, declared, data)
    return found
