"""The certificate's JSON: writing a claim into it, and reading one out with every shape checked."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from scipy import sparse

from svmsym.certificates.checking.checker import MOST_BITS, Claim, Tight
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import Space, unsupported
from svmsym.errors import DataError
from svmsym.kernels import kernel_from_json
from svmsym.numeric.data import Data
from svmsym.problem.model import Problem

VERSION = 1
KINDS = ("exact", "interval", "infeasible")
KERNELS = ("polynomial", "precomputed", "rbf")
MOST_DIGITS = MOST_BITS // 3
_FIELDS = {
    "kind": str,
    "reason": str,
    "bounds": list,
    "problem": str,
    "parameters": dict,
    "sizes": dict,
    "kernels": dict,
    "data_digest": str,
    "context": dict,
    "variables": dict,
    "multipliers": dict,
}
_NUMBER = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")


def number(text: Any) -> fmpq:
    match = isinstance(text, str) and len(text) <= 2 * MOST_DIGITS and _NUMBER.fullmatch(text)
    if not match:
        raise DataError(f"the certificate has {str(text)[:30]!r} where a fraction belongs")
    return fmpq(fmpz(match[1]), fmpz(match[2] or "1"))


def checksum(fields: Mapping[str, Any]) -> str:
    """Against accidents only: whoever forges a certificate can recompute it."""
    text = json.dumps({name: fields[name] for name in _FIELDS}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def data_digest(problem: Problem, data: Data) -> str:
    """SHA-256 of each datum's name, shape, and the places and values of its nonzero entries."""
    digest = hashlib.sha256()
    for name in sorted(d.name for d in problem.givens if d.role == "data"):
        if name not in data.values:
            continue
        values = data.values[name]
        if sparse.issparse(values):
            table = sparse.coo_array(values, copy=True)
            table.sum_duplicates()
            places = table.row.astype(np.int64) * table.shape[1] + table.col
            order = np.argsort(places)[table.data[np.argsort(places)] != 0]
            places, entries = places[order], table.data[order]
        else:
            places = np.flatnonzero(values)
            entries = np.ravel(values)[places]
        digest.update(json.dumps([name, np.shape(values), len(places)]).encode())
        digest.update(places.astype("<i8").tobytes() + entries.astype("<f8").tobytes())
    return digest.hexdigest()


def parameters_of(problem: Problem, data: Data) -> dict[str, Any]:
    used = (d for d in problem.givens if d.role == "param" and d.name in data.values)
    values = {}
    for declared in used:
        value = data.values[declared.name]
        if declared.kind == "index":
            value = data.labels[declared.size][value]
        shape = data.shape(declared.letters) + (-1,) * declared.is_vector
        value = value.toarray() if sparse.issparse(value) else value
        values[declared.name] = np.reshape(value, shape).tolist()
    return values


def kernels_of(data: Data) -> dict[str, Any]:
    for kernel in data.kernels.values():
        if kernel.name not in KERNELS:
            raise DataError(unsupported(kernel.name))
    return {space: kernel.to_json() for space, kernel in data.kernels.items()}


def validated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, with all checked that can be without the data."""
    for name in stored.keys() - {*_FIELDS, "format", "version", "checksum"}:
        raise DataError(f"it has the unknown field {name[:40]!r}")
    for name, kind in _FIELDS.items():
        if not isinstance(stored.get(name), kind):
            raise DataError(f"its field {name!r} is missing or of the wrong type")
    fields = {name: stored[name] for name in _FIELDS}
    if stored.get("checksum") != checksum(fields):
        raise DataError("it does not match its checksum")
    if fields["kind"] not in KINDS:
        raise DataError(f"its kind must be one of {', '.join(KINDS)}")
    if len([number(bound) for bound in fields["bounds"]]) != 2 * (fields["kind"] != "infeasible"):
        raise DataError("it has the wrong number of bounds")
    if not fields["reason"].isprintable() or len(fields["reason"]) > 300:
        raise DataError("its reason is not one line of text")
    if not all(type(size) is int and 0 < size < 2**31 for size in fields["sizes"].values()):
        raise DataError("its sizes must be whole numbers from 1, and below 2^31")
    for kernel in fields["kernels"].values():
        if not isinstance(kernel, dict) or kernel.get("name") not in KERNELS:
            raise DataError(f"its kernels must be among {', '.join(KERNELS)}")
    fields["kernels"] = {s: kernel_from_json(k).to_json() for s, k in fields["kernels"].items()}
    return fields


def require_shapes(fields: Mapping[str, Any], lifted: Problem) -> None:
    """Each variable and multiplier has as many entries as the stored sizes say."""
    sizes = Data(fields["sizes"], {})
    variables = () if fields["kind"] == "infeasible" else lifted.variables
    for group, members in (("variables", variables), ("multipliers", lifted.multipliers)):
        if fields[group].keys() != {declared.name for declared in members}:
            raise DataError(f"its {group} are not those of its problem")
        for declared in members:
            entries = fields[group][declared.name]
            if any(letter.size not in sizes.sizes for letter in declared.letters):
                raise DataError(f"it lacks a size of {declared.name}")
            if not isinstance(entries, list) or len(entries) != sizes.count(declared.letters):
                raise DataError(f"its {declared.name} has the wrong number of entries")
    if not fields["kernels"].keys() <= {d.size for d in lifted.givens if d.is_vector}:
        raise DataError("it has a kernel for a space that its problem lacks")


def claim_to_json(
    claim: Claim, lifted: Problem, program: ExpandedProgram, sign: int
) -> dict[str, Any]:
    """`sign` is −1 for a maximisation, whose program minimises the negated objective."""
    rows = [(c.name, k) for c in lifted.constraints for k in range(len(program.places[c.name]))]

    def entry(value: Any) -> Any:
        if isinstance(value, Tight):
            return dict([rows[value.row]])
        if isinstance(value, list):
            return [str(part) for part in value]
        return str(value)

    def group(values: Any, names: list[str]) -> dict[str, Any]:
        return {name: [entry(values[k]) for k in program.places[name]] for name in names}

    return {
        "kind": claim.kind,
        "bounds": [str(sign * bound) for bound in claim.bounds or ()][::sign],
        "variables": group(claim.variables, [v.name for v in lifted.variables if claim.bounds]),
        "multipliers": group(claim.multipliers, [c.name for c in lifted.constraints]),
    }


def claim_from_json(
    fields: Mapping[str, Any], lifted: Problem, program: ExpandedProgram, sign: int
) -> Claim:
    known = cache(number)

    def fraction(text: Any) -> fmpq:
        return known(text) if isinstance(text, str) else number(text)

    def value(stored: Any, space: Space | None, is_variable: bool) -> Any:
        if space:
            if not isinstance(stored, list) or len(stored) != space.size:
                raise DataError("the certificate has a vector of the wrong length")
            return [fraction(text) for text in stored]
        if is_variable and isinstance(stored, dict) and len(stored) == 1:
            ((name, k),) = stored.items()
            rows = program.places[name] if name in fields["multipliers"] else ()
            if type(k) is not int or not 0 <= k < len(rows):
                raise DataError("the certificate takes a variable from a row that does not exist")
            return Tight(rows[k])
        return fraction(stored)

    def group(name: str, members: Any, spaces: list[Space | None]) -> list[Any]:
        return [
            value(stored, spaces[place], name == "variables")
            for member in members
            for stored, place in zip(
                fields[name][member.name], program.places[member.name], strict=True
            )
        ]

    multipliers = group("multipliers", lifted.constraints, program.row_spaces)
    if fields["kind"] == "infeasible":
        return Claim("infeasible", None, (), multipliers)
    low, high = [sign * number(bound) for bound in fields["bounds"]][::sign]
    variables = group("variables", lifted.variables, program.variable_spaces)
    return Claim(fields["kind"], (low, high), variables, multipliers)
