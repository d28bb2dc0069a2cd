"""Variables and multipliers between the shapes that users see and those that Data holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.memory import dense
from svmsym.numeric.binding import Sizes, by_name, shaped
from svmsym.numeric.data import Data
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
        values[name] = shaped(
            dense(as_numbers(value, name)), declared, Sizes(data.sizes, "the data"), name
        )
    return values


def shown(value: Any, declared: Declaration, data: Data) -> Any:
    """A float, or a new array with one axis an index and a last one for a vector's coordinates."""
    shape = data.shape(declared.letters) + ((-1,) if declared.is_vector else ())
    return np.array(value).reshape(shape) + 0.0 if shape else float(np.reshape(value, ())) + 0.0


def parameters(problem: Problem, data: Data) -> dict[str, Any]:
    """Each parameter that is in use, with index data in the user's own labels."""
    found = {}
    for declared in (d for d in problem.givens if d.role == "param" and d.name in data.values):
        value = data.array(declared.name)
        if declared.kind == "index":
            labels = np.asarray(data.labels[declared.size][value])
            found[declared.name] = labels if labels.ndim else labels.item()
        else:
            found[declared.name] = shown(value, declared, data)
    return found
