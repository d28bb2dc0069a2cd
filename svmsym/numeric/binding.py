"""Binding users' arguments to a problem's data and parameters, and reading the sizes off them."""

from __future__ import annotations

import difflib
import keyword
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError, DataWarning
from svmsym.ground.arrays import as_exact_numbers, as_labels, as_numbers, listed, require
from svmsym.ground.labels import coded, signs
from svmsym.ground.memory import dense, require_memory
from svmsym.ground.types import Array
from svmsym.ground.warning import warn
from svmsym.kernels import Kernel, Linear, Precomputed
from svmsym.numeric import indices
from svmsym.numeric.data import Data
from svmsym.numeric.domains import require_defined
from svmsym.numeric.parts import cuts, padded, short_shape
from svmsym.numeric.psd import require_psd, with_hidden_points
from svmsym.problem import tree as t
from svmsym.problem.lifting import lifted_unknowns
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.primal import Bounds
from svmsym.problem.records import Record
from svmsym.symbolic.kernel_form import features, kernel_obstacle, main_space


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
    if sparse.issparse(array) and not (declared.is_vector and len(wanted) == 2):
        array = dense(array)
    if array.ndim == 1 and len(wanted) == 2:
        array = array[:, None]  # one feature
    elif array.ndim == 0 and is_vector and [sizes.get(size) for size in wanted] == [1]:
        array = array[None]
    while array.ndim > len(wanted) and 1 in (array.shape[0], array.shape[-1]):
        array = array[..., 0] if array.shape[-1] == 1 else array[0]
    if array.ndim != len(wanted):
        expected = f"an array of shape ({', '.join(wanted)})" if wanted else "one number"
        raise DataError(f"{argument} must be {expected}, not of shape {array.shape}")
    for axis, cut in enumerate(cuts(declared)):
        coordinates = is_vector and axis == len(wanted) - 1
        unit = "features" if coordinates else "columns" if axis else "rows"
        sizes.observe(wanted[axis], array.shape[axis], argument, unit, sum(cut))
    if declared.is_vector and not sparse.issparse(array):
        return np.ascontiguousarray(array.reshape(-1, array.shape[-1]))
    return array


def read_numbers(value: Any, declared: Declaration, sizes: Sizes) -> Any:
    numbers = _of_its_type(as_numbers(value, argument_name(declared.name)), declared, sizes)
    return padded(numbers, declared, sizes)


def _of_its_type(numbers: Any, declared: Declaration, sizes: Sizes, exact: Any = None) -> Any:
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


def keywords(problem: Problem) -> list[str]:
    """All that binding takes: the data, the parameters, the open sizes and its one option."""
    sizes = (d for d in problem.declarations.values() if d.role == "size" and d.default is None)
    return [*(d.name for d in (*problem.givens, *sizes)), indices.FIRST_INDEX]


def kernels_by_name(problem: Problem, kernels: Mapping[str, Kernel]) -> dict[str, Kernel]:
    """From the kernel of each space to that of each vector data, as `bind` takes them."""
    return {d.name: kernels[d.size] for d in problem.givens if d.is_vector and d.size in kernels}


def bind(
    record: Record,
    X: Any,
    y: Any,
    others: Mapping[str, Any],
    kernel: Any = None,
    earlier: Mapping[str, range] | None = None,
) -> Data:
    data = bind_values(record.problem, X, y, others, earlier or {})
    kernels = {**_kernels(record, data, kernel), **data.kernels}
    # A kernel model predicts from its points, so it must not see the caller change them later.
    copies = {
        d.name: data.values[d.name].copy()
        for d in record.problem.givens
        if d.is_vector and d.name in data.values
        if not isinstance(kernels.get(d.size), Precomputed | None)
    }
    data = replace(data, values={**data.values, **copies}, kernels=kernels)
    require_defined(record.problem, data)
    return data


def bind_values(
    problem: Problem, X: Any, y: Any, others: Mapping[str, Any], earlier: Mapping[str, range]
) -> Data:
    """`earlier` has the members of each set that an earlier reading took as positions."""
    declared, first = problem.declarations, None
    given = gather(keywords(problem), X, y, others)
    own = declared.get(indices.FIRST_INDEX)
    if own is None or own.role not in ("data", "param", "size"):
        first = indices.first_index(given.pop(indices.FIRST_INDEX, None))
    sizes = Sizes({name: int(name) for name in declared if name.isdigit()})
    for name in [name for name in given if declared[name].role == "size"]:
        sizes.observe(name, _whole_number(given.pop(name), name), f"the size {name}", "entries")

    # One number for indexed scalars fills them, as a default does, once the sizes are known.
    fills = {name: given.pop(name) for name in list(given) if _is_fill(given[name], declared[name])}
    values, labels, exact = _read_arrays(problem, given, sizes)
    notes: tuple[str, ...] = ()
    for size, arrays in indices.by_set(problem, values).items():
        labels[size] = found = indices.members(arrays, sizes.get(size), first, earlier.get(size))
        notes += indices.renumbering(problem, list(arrays), found, size in sizes, first)
        sizes.observe(size, len(found), " with ".join(arrays), "different labels")
        values |= {name: np.asarray(np.searchsorted(found, a)) for name, a in arrays.items()}
    absent = [d for d in problem.givens if d.name in problem.used and d.name not in values]
    for lacking in (d for d in absent if d.name not in fills and d.default is None):
        raise DataError(f"the problem needs {argument_name(lacking.name)}, which has no default")
    for size in sorted(_needed_sizes(problem) - sizes.keys()):
        raise DataError(f"no data shows the size {size}: pass it, as in {argument_name(size)}=3")
    for d in absent:
        values[d.name], exact[d.name] = _filled(fills.get(d.name, d.default), d, sizes)

    values = {name: padded(array, declared[name], sizes) for name, array in values.items()}
    exact = {name: padded(a, declared[name], sizes) for name, a in exact.items() if a is not None}
    data = with_hidden_points(problem, Data(dict(sizes), values, labels, {}, exact, notes))
    unknowns = sum(data.count(d.letters) for d in lifted_unknowns(problem))
    require_memory(200 * unknowns, f"a problem with {unknowns:,} variables and multipliers")
    for note in notes:
        warn(note, DataWarning)
    return data


@lru_cache(maxsize=128)
def _needed_sizes(problem: Problem) -> set[str]:
    """What is declared and never used need not be given."""
    written = (*problem.expressions, problem.decision or t.ZERO)
    sizes = {letter.size for node in written for letter in t.bound_letters(node)}
    for d in problem.declarations.values():
        if d.name in problem.used or d.role == "variable":
            sizes |= {d.name} if d.role == "size" else {*d.shape, d.size} - {""}
    return sizes


def _whole_number(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise DataError(f"the size {name} must be a whole number from 1, not {value!r}")
    return int(value)


def _read_arrays(
    problem: Problem, given: Mapping[str, Any], sizes: Sizes
) -> tuple[dict[str, Any], dict[str, Array], dict[str, Any]]:
    """Data's values, labels and exact. X goes first, so that a mismatch is told against it."""
    declared, x = problem.declarations, features(problem)
    values: dict[str, Any] = {}
    labels: dict[str, Array] = {}
    exact: dict[str, Any] = {}
    for name in sorted(given, key=lambda n: (declared[n] is not x, any(declared[n].trimmed), n)):
        if declared[name].kind in ("sign", "index"):
            values[name] = shaped(as_labels(given[name], name), declared[name], sizes, name)
        else:
            numbers, exact[name] = as_exact_numbers(given[name], argument_name(name))
            values[name] = _of_its_type(numbers, declared[name], sizes, exact[name])
    for name in [name for name in values if declared[name].kind == "sign" and values[name].size]:
        values[name], labels[name] = _signs(values[name], name)
    return values, labels, exact


def _is_fill(value: Any, declared: Declaration) -> bool:
    scalars = declared.letters and declared.kind in ("real", "positive", "nonnegative")
    return (
        bool(scalars)
        and not declared.opened
        and declared.name not in ("x", "y")
        and np.isscalar(value)
    )


def _filled(value: Any, declared: Declaration, sizes: Sizes) -> tuple[Array, Array | None]:
    number, exact = as_exact_numbers(value, argument_name(declared.name))
    shape = short_shape(declared, sizes)
    require_memory(8 * math.prod(shape), declared.name)
    exact = None if exact is None else np.broadcast_to(exact, shape)
    return _of_its_type(np.full(shape, number), declared, sizes, exact), exact


def _signs(array: Array, name: str) -> tuple[Array, Array]:
    """Of two labels, the one that sorts later is +1."""
    classes, found = coded(array)
    if len(classes) == 2:
        return signs(found), classes
    if len(classes) > 2:
        first = np.sort(np.unique(array, return_index=True)[1])[2]
        raise DataError(
            f"{name} has {len(classes)} different labels ({listed(classes)}), and the third is in "
            f"row {first}; this problem takes two classes, and svmsym.fit takes more"
        )
    if (name != "y" or not array.ndim) and classes[0] in (-1, 1):
        return array.astype(float), np.array([-1, 1])
    raise DataError(
        f"{name} has only one class, {listed(classes)}, in every row; the problem needs two"
    )


def _kernels(record: Record, data: Data, kernel: Any) -> dict[str, Kernel]:
    """One kernel acts on the space of x. A mapping gives one to the space of each named data."""
    problem, chosen = record.problem, {}
    vectors = {d.name: d for d in problem.givens if d.is_vector and d.name in data.values}
    if isinstance(kernel, Mapping):
        wanted = [
            (vectors[name].size, k) for name, k in by_name(kernel, vectors, "vector data").items()
        ]
    else:
        wanted = [] if kernel is None else [(main_space(problem) or "", kernel)]
    for space, one in wanted:
        if not isinstance(one, Kernel):
            raise DataError(f"kernel must be a kernel such as svmsym.RBF(gamma=0.5), not {one!r}")
        if any(other == space and one != rival for other, rival in wanted):
            raise DataError(f"kernel: the space of dimension {space} is given two kernels")
        if isinstance(one, Linear):
            continue
        if obstacle := kernel_obstacle(record, space):
            raise DataError(f"kernel: this problem has no kernel form, because {obstacle}")
        members = [name for name, declared in vectors.items() if declared.size == space]
        if isinstance(one, Precomputed) and len(members) > 1:
            raise DataError(
                "kernel: a precomputed matrix covers one set of points, not "
                f"{' and '.join(members)}"
            )
        for name in members:
            one.check(data.values[name])
        chosen[space] = one
    return chosen
