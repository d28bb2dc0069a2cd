"""A solution as versioned JSON: the problem's text, its values, and the data that predicts."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError, SvmsymError
from svmsym.files.stored import read_stored, write_stored
from svmsym.ground.arrays import as_labels, as_numbers
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels import Precomputed, kernel_from_json
from svmsym.numeric.data import Data, KernelVectors
from svmsym.problem import tree as t
from svmsym.problem.lifting import lift, lifted_unknowns
from svmsym.problem.model import Declaration, Problem

VERSION = 1


@dataclass(frozen=True)
class Summary:
    objective: float
    gap: float
    margin: float | None
    support: Array
    verified: bool
    tolerance: float
    method: str
    notes: tuple[str, ...]


def write_model(path: str | os.PathLike[str], body: dict[str, Any]) -> None:
    write_stored(path, "model", VERSION, body)


def read_model(path: str | os.PathLike[str]) -> dict[str, Any]:
    return read_stored(path, "model", VERSION)


def _needed_whole(problem: Problem) -> set[str]:
    """The parameters, and the training data that the decision function names itself."""
    named = t.names_in(problem.decision or t.ZERO)
    return {d.name for d in problem.givens if d.role == "param" or d.name in named}


def model_to_json(problem: Problem, data: Data, summary: Summary) -> dict[str, Any]:
    lifted, whole = lift(problem).problem, _needed_whole(problem) & data.values.keys()
    values = {d.name: data.values[d.name] for d in lifted.unknowns}
    expansions = {name: value for name, value in values.items() if isinstance(value, KernelVectors)}
    points = {}
    for name in sorted({member for value in expansions.values() for member in value} - whole):
        used = np.any(
            [value[name].any(axis=0) for value in expansions.values() if name in value], axis=0
        )
        precomputed = isinstance(data.kernels[problem.declarations[name].size], Precomputed)
        rows = np.flatnonzero(used & (not precomputed))
        points[name] = {"rows": rows.tolist(), "points": _array(data.values[name][rows])}
    return {
        "problem": problem.text,
        "objective": summary.objective,
        "gap": summary.gap if math.isfinite(summary.gap) else None,
        "verified": summary.verified,
        "tolerance": summary.tolerance,
        "margin": summary.margin,
        "method": summary.method,
        "notes": list(summary.notes),
        "sizes": dict(data.sizes),
        "labels": {name: _labels(labels) for name, labels in data.labels.items()},
        "kernels": {space: kernel.to_json() for space, kernel in data.kernels.items()},
        "given": {name: _array(data.values[name]) for name in sorted(whole)},
        "support": summary.support.tolist(),
        "values": {name: _array(value) for name, value in values.items() if name not in expansions},
        "expansions": {
            name: {m: w.tolist() for m, w in value.items()} for name, value in expansions.items()
        },
        "points": points,
    }


def _labels(labels: Array) -> list[Any]:
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def _array(array: Points) -> Any:
    if not sparse.issparse(array):
        return np.asarray(array).tolist()
    return {
        "starts": array.indptr.tolist(),
        "columns": array.indices.tolist(),
        "entries": array.data.tolist(),
    }


@lru_cache(maxsize=8)
def _parsed(text: str) -> Problem:
    """One against one stores the same text with every pair."""
    return Problem.parse(text)


def model_from_json(stored: Any, source: str) -> tuple[Problem, Data, Summary]:
    with reading(source):
        problem = _parsed(stored["problem"])
        return problem, _data(stored, problem), _summary(stored)


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Whatever a field of the wrong type or shape raises inside becomes a DataError."""
    try:
        yield
    except KeyError as error:
        raise DataError(f"{source} is damaged: it lacks {error}") from None
    except (SvmsymError, TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise DataError(f"{source} is damaged: {error}") from None


def expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _summary(stored: dict[str, Any]) -> Summary:
    expect(isinstance(stored["verified"], bool), "verified is neither true nor false")
    expect(isinstance(stored["notes"], list), "notes is not a list")
    expect(
        all(isinstance(text, str) for text in (stored["method"], *stored["notes"])),
        "a note is not text",
    )
    objective, tolerance = (
        float(as_numbers(stored[key], key).item()) for key in ("objective", "tolerance")
    )
    gap, margin = (
        None if stored[key] is None else float(as_numbers(stored[key], key).item())
        for key in ("gap", "margin")
    )
    support = row_numbers(stored["support"], max(stored["sizes"].values(), default=0), "support")
    gap = math.inf if gap is None else gap
    return Summary(
        objective,
        gap,
        margin,
        support,
        stored["verified"],
        tolerance,
        stored["method"],
        tuple(stored["notes"]),
    )


def row_numbers(listed: Any, count: int, what: str) -> Array:
    expect(
        isinstance(listed, list) and all(type(row) is int and 0 <= row < count for row in listed),
        f"{what} holds other than row numbers",
    )
    return np.array(listed, dtype=np.intp)


def _data(stored: dict[str, Any], problem: Problem) -> Data:
    data = _frame(stored, problem)
    values = {
        name: _read(stored["given"][name], problem.declarations[name], data)
        for name in _needed_whole(problem) & (_used(problem) | stored["given"].keys())
    }
    for name, part in stored["points"].items():
        values[name] = _scattered(part, problem.declarations[name], data)
    for declared in lifted_unknowns(problem):
        if declared.is_vector and declared.size in data.kernels:
            values[declared.name] = _expansion(stored, declared, problem, data.with_values(values))
        else:
            values[declared.name] = _read(stored["values"][declared.name], declared, data)
    return data.with_values(values)


def _used(problem: Problem) -> set[str]:
    written = (*problem.expressions, problem.decision or t.ZERO)
    return {name for node in written for name in t.names_in(node)}


def _frame(stored: dict[str, Any], problem: Problem) -> Data:
    """The sizes, the labels and the kernels, with no values yet."""
    sizes = stored["sizes"]
    for name, size in sizes.items():
        is_size = problem.declarations[name].role == "size"
        expect(is_size and type(size) is int and size > 0, f"{name} is not a size")
        require_memory(8 * size, f"the size {name} = {size:,}")
    labels = {
        name: as_labels(found, f"labels of {name}") for name, found in stored["labels"].items()
    }
    for name, found in labels.items():
        expect(
            found.shape == (sizes.get(name, 2),) and np.array_equal(found, np.unique(found)),
            f"the labels of {name} are not sorted and distinct",
        )
    for declared in (problem.declarations[name] for name in _used(problem)):
        name = declared.name
        expect(declared.role != "size" or name in sizes, f"it lacks the size {name}")
        if declared.kind in ("sign", "index") and declared.role != "param" and not declared.default:
            key = declared.size or name.removeprefix(t.NEW)
            expect(key in labels, f"it lacks the labels of {name}")
    kernels = {space: kernel_from_json(kernel) for space, kernel in stored["kernels"].items()}
    spaces = {d.size for d in problem.givens if d.is_vector}
    expect(kernels.keys() <= spaces, "a kernel has no space")
    return Data(sizes, {}, labels, kernels)


def _expansion(
    stored: dict[str, Any], declared: Declaration, problem: Problem, data: Data
) -> KernelVectors:
    """A vector of a kernel's feature space, as weights on points that `data` already holds."""
    own, expansion = declared.name, KernelVectors()
    for name, written in stored["expansions"][own].items():
        weights, member = as_numbers(written, own), problem.declarations[name]
        expect(
            member.is_vector and member in problem.givens and member.size == declared.size,
            f"{name} is not data in the space of {own}",
        )
        shape = data.count(declared.letters), data.values[name].shape[0]
        expect(weights.shape == shape, f"{own} has the wrong shape")
        if name in stored["points"] and not isinstance(data.kernels[member.size], Precomputed):
            present = np.isin(np.flatnonzero(weights.any(axis=0)), stored["points"][name]["rows"])
            expect(present.all(), f"it lacks a support vector of {own}")
        expansion[name] = weights
    expect(expansion, f"{own} has no weights")
    return expansion


def _read(written: Any, declared: Declaration, data: Data, rows: int | None = None) -> Any:
    shape = data.shape(declared.letters)
    if declared.is_vector:
        shape = (math.prod(shape) if rows is None else rows, data.sizes[declared.size])
    if isinstance(written, dict) and declared.is_vector and declared.role == "data":
        starts = row_numbers(written["starts"], len(written["entries"]) + 1, "starts")
        columns = row_numbers(written["columns"], shape[1], "columns")
        matrix = sparse.csr_array(
            (as_numbers(written["entries"], declared.name), columns, starts), shape=shape
        )
        matrix.check_format(full_check=True)
        return matrix
    array = as_numbers(written, declared.name) if rows != 0 else np.zeros(shape)
    expect(array.shape == shape, f"{declared.name} has the shape {array.shape}, not {shape}")
    if declared.kind != "index":
        return array
    return row_numbers(
        np.ravel(written).tolist(), data.sizes[declared.size], declared.name
    ).reshape(shape)


def _scattered(part: dict[str, Any], declared: Declaration, data: Data) -> Points:
    """The support vectors in their own rows. The other rows have no weight, and are left 0."""
    expect(declared.is_vector and declared.role == "data", f"{declared.name} is not vector data")
    count = data.count(declared.letters)
    require_memory(8 * count, f"{count:,} rows")
    rows = row_numbers(part["rows"], count, "rows")
    expect(np.all(np.diff(rows) > 0), "rows is not ascending")
    points = _read(part["points"], declared, data, len(rows))
    if sparse.issparse(points) or not len(rows):
        placing = sparse.csr_array(
            (np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(count, len(rows))
        )
        whole = placing @ sparse.csr_array(points)
        whole.sort_indices()
        return whole
    require_memory(8 * count * points.shape[1], f"{count:,} rows")
    whole = np.zeros((count, points.shape[1]))
    whole[rows] = points
    return whole
