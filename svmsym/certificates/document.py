"""The certificate's JSON: writing a claim into it, and reading one out with every shape checked."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from scipy import sparse

from svmsym.certificates.checking.checker import Claim
from svmsym.certificates.checking.point import MOST_BITS
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import Space, require_supported
from svmsym.certificates.checking.tight import Tight
from svmsym.errors import DataError
from svmsym.kernels import kernel_from_json
from svmsym.numeric.data import Data
from svmsym.numeric.indices import by_set
from svmsym.numeric.unrounded import fractions_to_json
from svmsym.numeric.values import parameters
from svmsym.problem.model import Problem

VERSION = 3
KINDS = ("exact", "interval", "infeasible")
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
# What each version adds. A certificate is written in the lowest one that holds it.
_ADDED_IN: dict[int, dict[str, Any]] = {
    2: {"fractions": {}, "fraction_digests": {}, "first_index": {}, "notes": []},
    3: {"shifts": {}, "as_written": False},
}
ADDED = _ADDED_IN[2] | _ADDED_IN[3]
_NUMBER = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")


def number(text: Any) -> fmpq:
    match = isinstance(text, str) and len(text) <= 2 * MOST_DIGITS and _NUMBER.fullmatch(text)
    if not match:
        raise DataError(f"the certificate has {str(text)[:30]!r} where a fraction belongs")
    return fmpq(fmpz(match[1]), fmpz(match[2] or "1"))


def checksum(fields: Mapping[str, Any]) -> str:
    """Against accidents only: whoever forges a certificate can recompute it."""
    text = json.dumps(
        {name: fields[name] for name in (*_FIELDS, *ADDED) if name in fields}, sort_keys=True
    )
    return hashlib.sha256(text.encode()).hexdigest()


def data_digest(problem: Problem, data: Data) -> str:
    """SHA-256 of each datum's name, shape, and the places and values of its nonzero entries."""
    digest = hashlib.sha256()
    for name in sorted({d.name for d in problem.givens if d.role == "data"} & data.values.keys()):
        values = data.values[name]
        if sparse.issparse(values):
            table = values.tocoo()  # in row order, since binding leaves it canonical
            places = (table.row.astype(np.int64) * table.shape[1] + table.col)[table.data != 0]
            entries = table.data[table.data != 0]
        else:
            places = np.flatnonzero(values)
            entries = np.ravel(values)[places]
        digest.update(json.dumps([name, np.shape(values), len(places)]).encode())
        digest.update(places.astype("<i8").tobytes() + entries.astype("<f8").tobytes())
    return digest.hexdigest()


def instance_fields(problem: Problem, data: Data) -> dict[str, Any]:
    """The fields that say what a proof is about."""
    kernels = {space: kernel.to_json() for space, kernel in data.chosen_kernels.items()}
    for kernel in kernels.values():
        require_supported(kernel)
    exact = (d.name for d in problem.givens if d.role == "data" and d.name in data.exact)
    return {
        "parameters": {name: np.array(x).tolist() for name, x in parameters(problem, data).items()},
        "sizes": {size: int(count) for size, count in data.sizes.items()},
        "kernels": kernels,
        "data_digest": data_digest(problem, data),
        "fractions": fractions_to_json(problem, data),
        "fraction_digests": {name: d for name in exact if (d := _digest(data.unrounded(name)))},
        "first_index": {
            size: int(data.labels[size][0])
            for size, arrays in by_set(problem, data.values).items()
            if len(np.unique(np.concatenate(list(arrays.values()), axis=None))) < data.sizes[size]
        },
        "notes": list(data.notes),
    }


def _digest(array: Any) -> str | None:
    if array.dtype != object:
        return None
    text = " ".join(f"{x.numerator:x}/{x.denominator:x}" for x in array.flat)
    return hashlib.sha256(text.encode()).hexdigest()


def to_stored(fields: Mapping[str, Any]) -> tuple[int, dict[str, Any]]:
    """The lowest version that holds the fields, and the file's body."""
    needed = [number for number, added in _ADDED_IN.items() if any(map(fields.get, added))]
    multipliers = (u for entries in fields["multipliers"].values() for u in entries)
    version = 3 if any(isinstance(u, dict) for u in multipliers) else max(needed, default=1)
    body = {name: value for name, value in fields.items() if name in _kinds(version)}
    return version, body | {"checksum": checksum(body)}


def _kinds(version: int) -> dict[str, type]:
    added = (fields for number, fields in _ADDED_IN.items() if number <= version)
    return _FIELDS | {name: type(empty) for fields in added for name, empty in fields.items()}


def validated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, with all checked that can be without the data."""
    kinds = _kinds(stored["version"])
    for name in stored.keys() - {*kinds, "format", "version", "checksum"}:
        raise DataError(f"it has the unknown field {name[:40]!r}")
    for name, kind in kinds.items():
        if not isinstance(stored.get(name), kind):
            raise DataError(f"its field {name!r} is missing or of the wrong type")
    fields = ADDED | {name: stored[name] for name in kinds}
    if stored.get("checksum") != checksum(stored):
        raise DataError("it does not match its checksum")
    if fields["kind"] not in KINDS:
        raise DataError(f"its kind must be one of {', '.join(KINDS)}")
    if len([number(bound) for bound in fields["bounds"]]) != 2 * (fields["kind"] != "infeasible"):
        raise DataError("it has the wrong number of bounds")
    texts = fields["reason"], *fields["notes"]
    if not all(isinstance(text, str) and text.isprintable() for text in texts) or texts[0][300:]:
        raise DataError("its reason or a note is not one line of text")
    for size, first in fields["first_index"].items():
        if size not in fields["sizes"] or type(first) is not int or first not in (0, 1):
            raise DataError("its first_index must be 0 or 1, for one of its sizes")
    if not all(type(size) is int and 0 < size < 2**31 for size in fields["sizes"].values()):
        raise DataError("its sizes must be whole numbers from 1, and below 2^31")
    for kernel in fields["kernels"].values():
        require_supported(kernel)
    if not all(number(shift) >= 0 for shift in fields["shifts"].values()):
        raise DataError("it shifts a matrix downwards")
    fields["kernels"] = {s: kernel_from_json(k).to_json() for s, k in fields["kernels"].items()}
    return fields


def require_shapes(fields: Mapping[str, Any], problem: Problem, lifted: Problem) -> None:
    """Each variable and multiplier has as many entries as the stored sizes say."""
    sizes = Data(fields["sizes"], {})
    variables = (problem if fields["as_written"] else lifted).variables
    variables = () if fields["kind"] == "infeasible" else variables
    for group, members in (("variables", variables), ("multipliers", lifted.multipliers)):
        if fields[group].keys() != {declared.name for declared in members}:
            raise DataError(f"its {group} are not those of its problem")
        for declared in members:
            entries = fields[group][declared.name]
            if any(letter.size not in sizes.sizes for letter in declared.letters):
                raise DataError(f"it lacks a size of {declared.name}")
            if not isinstance(entries, list) or len(entries) != sizes.count(declared.letters):
                raise DataError(f"its {declared.name} has the wrong number of entries")
    if not fields["parameters"].keys() <= {d.name for d in lifted.givens if d.role == "param"}:
        raise DataError("it has a parameter that its problem lacks")
    if not fields["kernels"].keys() <= {d.size for d in problem.givens if d.is_vector}:
        raise DataError("it has a kernel for a space that its problem lacks")
    if not fields["shifts"].keys() <= {d.gram for d in lifted.givens if d.gram}:
        raise DataError("it shifts a matrix that is in none of its problem's quadratic forms")


def claim_to_json(
    claim: Claim, lifted: Problem, program: ExpandedProgram, sign: int
) -> dict[str, Any]:
    """`sign` is −1 for a maximisation, whose program minimises the negated objective."""
    variables, rows = (
        [(member.name, k) for member in members for k in range(len(program.places[member.name]))]
        for members in (lifted.variables, lifted.constraints)
    )

    def group(values: Any, own: list[tuple[str, int]], others: list[tuple[str, int]]) -> Any:
        found: dict[str, list[Any]] = defaultdict(list)
        for (name, _), value in zip(own, values, strict=False):
            if isinstance(value, Tight):
                other, k = others[value.number]
                place = k if value.coordinate is None else [k, value.coordinate]
                found[name].append({other: place})
            elif value is not None:
                found[name].append(list(map(str, value)) if isinstance(value, list) else str(value))
        return dict(found)

    return {
        "kind": claim.kind,
        "bounds": [str(sign * bound) for bound in claim.bounds or ()][::sign],
        "variables": group(claim.variables, variables, rows),
        "multipliers": group(claim.multipliers, rows, variables),
        "as_written": claim.as_written,
    }


def claim_from_json(
    fields: Mapping[str, Any], lifted: Problem, program: ExpandedProgram, sign: int
) -> Claim:
    known = cache(number)

    def fraction(text: Any) -> fmpq:
        return known(text) if isinstance(text, str) else number(text)

    def value(stored: Any, space: Space | None, others: Collection[str]) -> Any:
        if space:
            if not isinstance(stored, list) or len(stored) != space.size:
                raise DataError("the certificate has a vector of the wrong length")
            return [fraction(text) for text in stored]
        if isinstance(stored, dict) and len(stored) == 1:
            ((name, k),) = stored.items()
            places = program.places[name] if name in others else ()
            k, coordinate = k if isinstance(k, list) and len(k) == 2 else (k, None)
            if type(k) is int and 0 <= k < len(places):
                own = None if name in fields["multipliers"] else program.variable_spaces[places[k]]
                if coordinate is None or (
                    own and type(coordinate) is int and 0 <= coordinate < own.size
                ):
                    return Tight(places[k], coordinate)
            raise DataError("the certificate takes a value from an entry that does not exist")
        return fraction(stored)

    def group(name: str, spaces: list[Space | None], others: Collection[str]) -> list[Any]:
        found: list[Any] = [None] * len(spaces)
        for member, entries in fields[name].items():
            for stored, place in zip(entries, program.places[member], strict=True):
                found[place] = value(stored, spaces[place], others)
        return found

    multipliers = group("multipliers", program.row_spaces, {v.name for v in lifted.variables})
    if fields["kind"] == "infeasible":
        return Claim("infeasible", None, (), multipliers)
    low, high = [sign * number(bound) for bound in fields["bounds"]][::sign]
    variables = group("variables", program.variable_spaces, fields["multipliers"])
    return Claim(fields["kind"], (low, high), variables, multipliers, fields["as_written"])
