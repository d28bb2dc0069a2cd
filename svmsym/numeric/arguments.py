"""One argument at a time: its name, its shape and its type."""

from __future__ import annotations

import difflib
import keyword
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.arrays import as_exact_numbers, require
from svmsym.ground.memory import dense
from svmsym.ground.types import Array
from svmsym.kernels import Kernel
from svmsym.kernels.listed import KernelList
from svmsym.numeric.parts import padded, short_shape
from svmsym.numeric.psd import require_psd
from svmsym.numeric.tables import LARGE
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.positions import cuts
from svmsym.problem.primal import UNKNOWN, Bounds


def argument_name(name: str) -> str:
    """How Python code spells a problem's name."""
    name = name.removeprefix(t.NEW)
    return "X" if name == "x" else name + "_" * keyword.iskeyword(name)


def by_name(given: Mapping[str, Any], known: Iterable[str], what: str) -> dict[str, Any]:
    """The arguments under the problem's own names. `lambda_` and `lambda` are one name."""
    names = {
        spelling: name
        for name in known
        for spelling in (name.removeprefix(t.NEW), argument_name(name))
    }
    found = {}
    for spelling, value in given.items():
        if spelling not in names:
            choices = list(dict.fromkeys(map(argument_name, names.values())))
            close = difflib.get_close_matches(str(spelling), choices, n=1)
            hint = (
                f"did you mean {close[0]}?" if close else f"it has {', '.join(choices) or 'none'}"
            )
            raise DataError(f"the problem has no {what} {spelling}: {hint}")
        if names[spelling] in found:
            raise DataError(f"{spelling} is given twice")
        if value is not None:
            found[names[spelling]] = value
    return found


class Sizes(dict[str, int]):
    """Each size, checked against every array that shows it."""

    def __init__(self, known: Mapping[str, int] | None = None, origin: str = "the problem") -> None:
        super().__init__(known or {})
        self.origins = dict.fromkeys(self, origin)

    def observe(self, size: str, count: int, argument: str, unit: str, cut: int = 0) -> None:
        """`cut` is how many members of the set the array leaves out. A part may be empty."""
        if cut and size in self:
            if count != (wanted := max(0, self[size] - cut)):
                raise DataError(
                    f"{argument} has {count} {unit}, but needs {wanted}: it is over a part of "
                    f"1..{size}, and {self.origins[size]} gives {size} = {self[size]}"
                )
            return
        if count == 0:
            raise DataError(f"{argument} is empty: it has no {unit}")
        if self.setdefault(size, count + cut) != count + cut:
            raise DataError(
                f"{argument} has {count} {unit}, but {self.origins[size]} has {self[size]}"
            )
        self.origins.setdefault(size, f"the set that {argument} is a part of" if cut else argument)


def shaped(array: Any, declared: Declaration, sizes: Sizes, argument: str) -> Any:
    """The array in the declared shape, with vectors as the rows of a matrix. It is not padded."""
    wanted, is_vector = declared.shape, declared.is_vector or declared.opened
    if 0 in array.shape and sizes.keys() >= {*wanted} and 0 in short_shape(declared, sizes):
        array = np.zeros(short_shape(declared, sizes))
    if sparse.issparse(array) and not _may_be_sparse(array, declared):
        array = dense(array)
    if array.ndim == 1 and len(wanted) == 2:
        array = array[:, None]  # one feature
    elif array.ndim == 0 and is_vector and [sizes.get(size) for size in wanted] == [1]:
        array = array[None]
    while array.ndim > len(wanted) and 1 in (array.shape[0], array.shape[-1]):
        array = array[..., 0] if array.shape[-1] == 1 else array[0]
    if array.ndim != len(wanted):
        expected = f"an array of shape ({', '.join(wanted)})" if wanted else "one number"
        listing = declared.is_vector and (array.ndim, len(wanted)) == (2, 3)
        hint = ". To see each row under several kernels, pass kernel=[k1, k2]" * listing
        raise DataError(f"{argument} must be {expected}, not of shape {array.shape}{hint}")
    for axis, cut in enumerate(cuts(declared)):
        coordinates = is_vector and axis == len(wanted) - 1
        unit = "features" if coordinates else "columns" if axis else "rows"
        sizes.observe(wanted[axis], array.shape[axis], argument, unit, sum(cut))
    if declared.is_vector and not sparse.issparse(array):
        return np.ascontiguousarray(array.reshape(-1, array.shape[-1]))
    return array


def _may_be_sparse(array: Any, declared: Declaration) -> bool:
    if declared.is_vector or len(declared.shape) != 2:
        return len(declared.shape) == 2
    is_plain = declared.role not in UNKNOWN and declared.kind == "real" and not declared.bounds
    is_large = min(array.shape) > 1 and array.shape[0] * array.shape[1] > max(LARGE, 4 * array.nnz)
    return is_plain and is_large and not any(map(any, declared.trimmed))


def read_numbers(
    value: Any, declared: Declaration, sizes: Sizes, kernel: Kernel | None = None
) -> Any:
    return padded(read_exactly(value, declared, sizes, kernel)[0], declared, sizes)


def read_exactly(
    value: Any, declared: Declaration, sizes: Sizes, kernel: Kernel | None
) -> tuple[Any, Any]:
    """The floats, not padded, and the user's own numbers if those may differ."""
    argument, space = argument_name(declared.name), declared.size
    numbers, exact = as_exact_numbers(value, argument)
    if not isinstance(kernel, KernelList) or not declared.letters:
        return of_its_type(numbers, declared, sizes, exact), exact
    # The last index numbers the kernels, and the points gain a column that holds it.
    *letters, last = declared.letters
    once = replace(declared, letters=(*letters,), trimmed=declared.trimmed[: len(letters)])
    if space in sizes:
        sizes[space] -= 1
    rows = shaped(numbers, once, sizes, argument)
    sizes[space] += 1
    sizes.observe(last.size, len(kernel.kernels), "the list of kernels", "entries")
    return kernel.tagged(rows), None if exact is None else kernel.tagged(exact.reshape(rows.shape))


def of_its_type(numbers: Any, declared: Declaration, sizes: Sizes, exact: Any = None) -> Any:
    argument = argument_name(declared.name)
    array = shaped(numbers, declared, sizes, argument)
    if declared.bounds:
        given = array if exact is None else dense(exact).reshape(array.shape)
        _require_within(given, declared.bounds, argument)
    elif declared.kind == "psd":
        require_psd(array, argument)
    elif declared.kind in ("positive", "nonnegative"):
        holds = array > 0 if declared.kind == "positive" else array >= 0
        require(holds, array, argument, declared.kind)
    return array


def _require_within(array: Array, bounds: Bounds, argument: str) -> None:
    """A float meets an end as that end's float does, so that 0.1 lies in [0, 0.1]."""
    ends = bounds.low, bounds.high
    low, high = ends if array.dtype == object else map(float, ends)
    above = array > low if bounds.open_below else array >= low
    below = array < high if bounds.open_above else array <= high
    left, right = "[("[bounds.open_below], "])"[bounds.open_above]
    what = f"in {left}{float(low):g}, {float(high):g}{right}"
    require(np.asarray(above & below, dtype=bool), array, argument, what)


def gather(known: Iterable[str], X: Any, y: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    positional = {name: value for name, value in (("X", X), ("y", y)) if value is not None}
    return by_name({**others, **positional}, known, "data or parameter")
