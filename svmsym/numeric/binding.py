"""Binding users' arguments to a problem's data and parameters, and reading the sizes off them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from svmsym.errors import DataError, DataWarning
from svmsym.ground.arrays import as_exact_numbers, as_labels, listed
from svmsym.ground.labels import coded, signs
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.ground.warning import warn
from svmsym.kernels import Kernel, Precomputed
from svmsym.numeric import indices
from svmsym.numeric.arguments import Sizes as Sizes
from svmsym.numeric.arguments import argument_name as argument_name
from svmsym.numeric.arguments import by_name as by_name
from svmsym.numeric.arguments import gather, of_its_type, read_exactly, shaped
from svmsym.numeric.arguments import read_numbers as read_numbers
from svmsym.numeric.data import Data
from svmsym.numeric.parts import padded, short_shape
from svmsym.numeric.psd import with_hidden_points
from svmsym.numeric.spaces import kernels_by_name as kernels_by_name
from svmsym.numeric.spaces import kernels_by_space, require_kernel_form
from svmsym.problem import tree as t
from svmsym.problem.lifting import lifted_unknowns
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.records import Record
from svmsym.symbolic.kernel_form import features


def keywords(problem: Problem) -> list[str]:
    """All that binding takes: the data, the parameters, the open sizes and its one option."""
    sizes = (d for d in problem.declarations.values() if d.role == "size" and d.default is None)
    return [*(d.name for d in (*problem.givens, *sizes)), indices.FIRST_INDEX]


def bind(
    record: Record,
    X: Any,
    y: Any,
    others: Mapping[str, Any],
    kernel: Any = None,
    earlier: Mapping[str, range] | None = None,
) -> Data:
    from svmsym.numeric.domains import require_defined  # it loads SymPy

    kernels = kernels_by_space(record.problem, kernel)
    data = bind_values(record.problem, X, y, others, earlier or {}, kernels)
    for space, one in kernels.items():
        require_kernel_form(record, data, space, one)
    # A kernel model predicts from its points, so it must not see the caller change them later.
    copies = {
        d.name: data.values[d.name].copy()
        for d in record.problem.givens
        if d.is_vector and d.name in data.values
        if not isinstance(kernels.get(d.size), Precomputed | None)
    }
    if kernels:
        data = replace(data, values={**data.values, **copies}, kernels=kernels | dict(data.kernels))
    require_defined(record.problem, data)
    return data


def bind_values(
    problem: Problem,
    X: Any,
    y: Any,
    others: Mapping[str, Any],
    earlier: Mapping[str, range],
    kernels: Mapping[str, Kernel] | None = None,
) -> Data:
    """`earlier` has the members of each set that an earlier reading took as positions.

    `kernels`, by space, matter only where one is a list, whose points are given once for all.
    """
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
    values, labels, exact = _read_arrays(problem, given, sizes, kernels or {})
    notes: tuple[str, ...] = ()
    for size, arrays in indices.by_set(problem, values).items():
        labels[size] = found = indices.members(arrays, sizes.get(size), first, earlier.get(size))
        notes += indices.renumbering(problem, list(arrays), found, size in sizes, first)
        sizes.observe(size, len(found), " with ".join(arrays), "different labels")
        values |= {name: np.asarray(np.searchsorted(found, a)) for name, a in arrays.items()}
    for d in (declared[name] for name in values if 0 in values[name].shape):
        if d.kind == "sign":
            labels[d.name] = np.array([-1, 1])
        elif d.kind == "index" and d.size in sizes:
            labels.setdefault(d.size, np.arange(sizes[d.size]) + (1 if first is None else first))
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
    problem: Problem, given: Mapping[str, Any], sizes: Sizes, kernels: Mapping[str, Kernel]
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
            kernel = kernels.get(declared[name].size)
            values[name], exact[name] = read_exactly(given[name], declared[name], sizes, kernel)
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
    return of_its_type(np.full(shape, number), declared, sizes, exact), exact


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
