"""A solution as versioned JSON: the problem's text, its values, and the data that predicts."""

from __future__ import annotations

import hashlib
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError, SvmsymError
from svmsym.files.stored import read_stored, write_stored
from svmsym.ground.arrays import LARGEST, as_labels, as_numbers
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array, Points
from svmsym.kernels import Linear, Precomputed, kernel_from_json
from svmsym.kernels.enclosure import few_features
from svmsym.kernels.listed import KernelList
from svmsym.kernels.precomputed import PsdData
from svmsym.numeric.data import Data, KernelVectors
from svmsym.numeric.psd import hidden_points
from svmsym.numeric.unrounded import fractions_to_json, with_fractions
from svmsym.problem import tree as t
from svmsym.problem.library import catalogue
from svmsym.problem.lifting import lifted_unknowns
from svmsym.problem.model import Declaration, Problem

VERSION = 3
_ANY_SIZE = sys.float_info.max  # a result may be larger than any datum
# Each solution has its own digests, and verifying compares the points with the data anyway.
_NO_DIGEST = {"format", "version", "digests", "solutions", "points"}


@dataclass(frozen=True)
class Summary:
    """What a solve reported. `edited` names the fields of its file that changed after saving."""

    objective: float
    gap: float
    margin: float | None
    support: Array
    verified: bool
    tolerance: float
    method: str
    notes: tuple[str, ...]
    edited: tuple[str, ...] = ()

    @property
    def excess(self) -> float:
        """How far the objective may be from the optimum."""
        return self.gap * abs(self.objective)


def write_model(path: str | os.PathLike[str], body: dict[str, Any]) -> None:
    write_stored(path, "model", _version(body), body)


def _version(body: dict[str, Any]) -> int:
    """Version 3 adds lists of kernels and the spaces of psd data. A file without them stays 2."""
    first = body.get("solutions", [body])[0]
    listing = any(kernel["name"] == KernelList.name for kernel in first["kernels"].values())
    return VERSION if listing or hidden_points(_parsed(first["problem"])) else 2


def read_model(path: str | os.PathLike[str]) -> dict[str, Any]:
    stored = read_stored(path, "model", VERSION)
    with reading(os.fspath(path)):
        parts = stored.get("solutions", [stored])
        expect(isinstance(parts, list) and parts, "it holds no solutions")
        sealed = all("digests" in part for part in (stored, *parts))
        expect(sealed or stored["version"] == 1, "it lacks 'digests'")
        expect(stored["version"] <= _version(stored), "its version is not that of its fields")
    return stored


def with_digests(fields: dict[str, Any], edited: tuple[str, ...]) -> dict[str, Any]:
    """Against accidents only, as anyone can recompute them. Saving again hides no edit."""
    digests = {name: _digest(value) for name, value in fields.items() if name not in _NO_DIGEST}
    return fields | {"digests": digests | dict.fromkeys(edited, "")}


def edited_fields(stored: dict[str, Any]) -> tuple[str, ...]:
    if "digests" not in stored:
        return ()
    saved, now = stored["digests"], with_digests(stored, ())["digests"]
    return tuple(name for name in now | saved if now.get(name) != saved.get(name))


def _digest(value: Any) -> str:
    """The same however a JSON tool spells the numbers or orders the keys."""
    plain = json.loads(json.dumps(value), parse_int=float, parse_float=lambda text: float(text) + 0)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def needed_whole(problem: Problem) -> set[str]:
    """The parameters, and the training data that the decision function names itself."""
    named = t.names_in(problem.decision or t.ZERO)
    return {d.name for d in problem.givens if d.role == "param" or d.name in named}


def _declarations(problem: Problem) -> dict[str, Declaration]:
    """With the points that psd data stands for, and their spaces."""
    points = {d.name: d for d in hidden_points(problem)}
    spaces = {d.size: Declaration(d.size, "size") for d in points.values()}
    return {**problem.declarations, **points, **spaces}


def weighted_rows(problem: Problem, data: Data) -> dict[str, Array]:
    """The points that a kernel's vectors combine. A precomputed kernel keeps none of them."""
    used: dict[str, Any] = {}
    for vectors in (value for value in data.values.values() if isinstance(value, KernelVectors)):
        for name, weights in vectors.items():
            kept = not isinstance(data.kernels[_declarations(problem)[name].size], Precomputed)
            used[name] = used.get(name, False) | weights.any(axis=0) & kept
    return {name: np.flatnonzero(used[name]) for name in sorted(used)}


def model_to_json(problem: Problem, data: Data, summary: Summary) -> dict[str, Any]:
    whole = needed_whole(problem) & data.values.keys()
    values = {d.name: data.values[d.name] for d in lifted_unknowns(problem)}
    expansions = {name: value for name, value in values.items() if isinstance(value, KernelVectors)}
    fields = {
        "problem": problem.text,
        "objective": summary.objective,
        "gap": summary.gap if math.isfinite(summary.gap) else None,
        "verified": summary.verified,
        "tolerance": summary.tolerance,
        "margin": summary.margin,
        "method": summary.method,
        "notes": list(summary.notes),
        "sizes": dict(data.sizes),
        "labels": {name: plain_labels(labels) for name, labels in data.labels.items()},
        "kernels": {space: kernel.to_json() for space, kernel in data.kernels.items()},
        "given": {name: _array(data.values[name]) for name in sorted(whole)},
        "fractions": fractions_to_json(problem, data),
        "support": summary.support.tolist(),
        "values": {name: _array(value) for name, value in values.items() if name not in expansions},
        "expansions": {
            name: {m: w.tolist() for m, w in value.items()} for name, value in expansions.items()
        },
        "points": {
            name: {"rows": rows.tolist(), "points": _array(data.values[name][rows])}
            for name, rows in weighted_rows(problem, data).items()
            if name not in whole
        },
    }
    known = {n: v.coordinates.tolist() for n, v in expansions.items() if v.coordinates is not None}
    return with_digests(fields | ({"coordinates": known} if known else {}), summary.edited)


def plain_labels(labels: Array) -> list[Any]:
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
        return problem, _data(stored, problem), _summary(stored, problem)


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


def _summary(stored: dict[str, Any], problem: Problem) -> Summary:
    def number(key: str, null: Any = ...) -> Any:
        absent = stored[key] is None and null is not ...
        return null if absent else float(as_numbers(stored[key], key, _ANY_SIZE).item())

    verified, method, notes = stored["verified"], stored["method"], stored["notes"]
    expect(isinstance(verified, bool), "verified is neither true nor false")
    expect(isinstance(notes, list), "notes is not a list")
    expect(all(isinstance(text, str) for text in (method, *notes)), "a note is not text")
    expect(0 < (tolerance := number("tolerance")) < 1, "tolerance is not between 0 and 1")
    support = row_numbers(stored["support"], max(stored["sizes"].values(), default=0), "support")
    figures = number("objective"), number("gap", math.inf), number("margin", None)
    edited = edited_fields(stored) if "digests" in stored else _other_decision(problem)
    return Summary(*figures, support, verified and not edited, tolerance, method, (*notes,), edited)


def _other_decision(problem: Problem) -> tuple[str, ...]:
    """No data shows an edited decision line, so without digests only the catalogue can."""
    stated = problem.title, problem.expressions
    known = [p.decision for p in catalogue().values() if (p.title, p.expressions) == stated]
    return ("decision",) if known and problem.decision not in (*known, None) else ()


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
        for name in needed_whole(problem) & (problem.used | stored["given"].keys())
    }
    for name, part in stored["points"].items():
        expect(name not in values, f"{name} is in both given and points")
        values[name] = _scattered(part, _declarations(problem)[name], data)
    for declared in lifted_unknowns(problem):
        if declared.is_vector and declared.size in data.kernels:
            values[declared.name] = _expansion(stored, declared, problem, data.with_values(values))
        else:
            values[declared.name] = _read(stored["values"][declared.name], declared, data)
    return with_fractions(data.with_values(values), stored.get("fractions", {}))


def _frame(stored: dict[str, Any], problem: Problem) -> Data:
    """The sizes, the labels and the kernels, with no values yet."""
    sizes = stored["sizes"]
    for name, size in sizes.items():
        is_size = _declarations(problem)[name].role == "size"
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
    for declared in (problem.declarations[name] for name in problem.used):
        name = declared.name
        expect(declared.role != "size" or name in sizes, f"it lacks the size {name}")
        if declared.kind in ("sign", "index") and declared.role != "param" and not declared.default:
            key = declared.size or name.removeprefix(t.NEW)
            expect(key in labels, f"it lacks the labels of {name}")
    kernels = {space: kernel_from_json(kernel) for space, kernel in stored["kernels"].items()}
    for hidden in hidden_points(problem):
        expect(kernels[hidden.size] == Precomputed(), f"{hidden.gram} is not a matrix")
        kernels[hidden.size] = PsdData()
    spaces = {d.size for d in (*problem.givens, *hidden_points(problem)) if d.is_vector}
    expect(kernels.keys() <= spaces and Linear() not in kernels.values(), "a kernel has no space")
    return Data(sizes, {}, labels, kernels)


def _expansion(
    stored: dict[str, Any], declared: Declaration, problem: Problem, data: Data
) -> KernelVectors:
    """A vector of a kernel's feature space, as weights on points that `data` already holds."""
    own, expansion = declared.name, KernelVectors()
    for name, written in stored["expansions"][own].items():
        weights, member = as_numbers(written, own, _ANY_SIZE), _declarations(problem)[name]
        expect(
            member.is_vector_of(declared.size) and member.role in ("data", "param"),
            f"{name} is not data in the space of {own}",
        )
        shape = data.count(declared.letters), data.values[name].shape[0]
        expect(weights.shape == shape, f"{own} has the wrong shape")
        if name in stored["points"] and not isinstance(data.kernels[member.size], Precomputed):
            present = np.isin(np.flatnonzero(weights.any(axis=0)), stored["points"][name]["rows"])
            expect(present.all(), f"it lacks a support vector of {own}")
        expansion[name] = weights
    expect(expansion, f"{own} has no weights")
    if own in stored.get("coordinates", {}):
        features = few_features(data.kernels[declared.size], data.sizes[declared.size])
        expansion.coordinates = found = as_numbers(stored["coordinates"][own], own)
        expect(found.shape == (shape[0], len(features)), f"{own} has the wrong coordinates")
    return expansion


def _read(written: Any, declared: Declaration, data: Data, rows: int | None = None) -> Any:
    name, shape = declared.name, data.shape(declared.letters)
    if declared.is_vector:
        shape = (math.prod(shape) if rows is None else rows, data.sizes[declared.size])
    if isinstance(written, dict) and declared.is_vector and declared.role == "data":
        starts = row_numbers(written["starts"], len(written["entries"]) + 1, "starts")
        columns = row_numbers(written["columns"], shape[1], "columns")
        entries = as_numbers(written["entries"], name)
        matrix = sparse.csr_array((entries, columns, starts), shape=shape)
        matrix.check_format(full_check=True)
        return as_numbers(matrix, name)
    largest = LARGEST if declared.role in ("data", "param") else _ANY_SIZE
    array = np.zeros(shape) if (written, rows) == ([], 0) else as_numbers(written, name, largest)
    expect(array.shape == shape, f"{name} has the shape {array.shape}, not {shape}")
    if declared.kind != "index":
        return array
    return row_numbers(np.ravel(written).tolist(), data.sizes[declared.size], name).reshape(shape)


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
