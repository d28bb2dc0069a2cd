"""The certificate that users hold."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterator, Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from svmsym.certificates import document
from svmsym.certificates.checking.checker import PRECISION, Claim, Point, check_claim
from svmsym.certificates.checking.program import ExpandedProgram, expand
from svmsym.errors import DataError, NoSuchValue, SvmsymError
from svmsym.files.stored import read_stored, write_stored
from svmsym.ground.balls import ball_precision
from svmsym.ground.rationals import exact_value
from svmsym.kernels import Kernel, kernel_from_json
from svmsym.numeric.binding import bind_values, by_name
from svmsym.numeric.data import Data
from svmsym.problem.lifting import lift
from svmsym.problem.model import Problem
from svmsym.report import Report, Row


class Certificate:
    """A proof about a problem's optimum on one data set.

    Get one from `Solution.certify`, `Infeasible.certify` or `Certificate.load`. What a loaded one
    says is only a claim until `check` passes.
    """

    def __init__(self, problem: Problem, fields: dict[str, Any], data: Data | None = None) -> None:
        self.problem, self._fields, self._data = problem, fields, data
        self._lifted = lift(problem).problem
        self._sign = 1 if problem.sense == "minimize" else -1
        self._proved: tuple[ExpandedProgram, Claim] | None = None

    @property
    def kind(self) -> str:
        """One of "exact", "interval" and "infeasible"."""
        return str(self._fields["kind"])

    @property
    def reason(self) -> str:
        """Why this kind was given."""
        return str(self._fields["reason"])

    @property
    def bounds(self) -> tuple[Fraction, Fraction] | None:
        """The optimal value lies between these. None for an infeasible problem."""
        bounds = [exact_value(document.number(text)) for text in self._fields["bounds"]]
        return (bounds[0], bounds[1]) if bounds else None

    @property
    def objective(self) -> Fraction | None:
        """The optimal value, or None unless the certificate is exact."""
        bounds = self.bounds
        return bounds[0] if bounds and self.kind == "exact" else None

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter, defaults included."""
        return copy.deepcopy(self._fields["parameters"])

    @property
    def kernels(self) -> dict[str, Kernel]:
        """The kernel of each vector data that has one, as `solve` takes them."""
        stored = self._fields["kernels"]
        vectors = (d for d in self.problem.givens if d.is_vector and d.size in stored)
        return {declared.name: kernel_from_json(stored[declared.size]) for declared in vectors}

    @property
    def context(self) -> dict[str, Any]:
        """How the data was read and scaled. It is no part of the proof."""
        return copy.deepcopy(self._fields["context"])

    def with_context(self, context: Mapping[str, Any]) -> Certificate:
        try:
            stored = json.loads(json.dumps(dict(context), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise DataError(f"context must be a mapping that JSON can hold: {error}") from None
        other = copy.copy(self)
        other._fields = {**self._fields, "context": stored}
        return other

    def __iter__(self) -> Iterator[str]:
        """The names of the variables and multipliers, but for vectors in a feature space."""
        names = (*self._fields["variables"], *self._fields["multipliers"])
        declared, kernels = self._lifted.declarations, self._fields["kernels"]
        return (name for name in names if declared[name].size not in kernels)

    def __getitem__(self, name: str) -> Any:
        """A Fraction, or nested lists of them. An interval gives the points behind its bounds."""
        name = "lambda" if name == "lambda_" else name
        if name not in list(self):
            raise NoSuchValue(f"the certificate has no {name!r}: it has {', '.join(self)}")
        declared = self._lifted.declarations[name]
        stored = self._fields[declared.role + "s"][name]
        if declared.is_vector:
            if not all(isinstance(row, list) and len(row) == len(stored[0]) for row in stored):
                raise DataError(f"the certificate's {name} does not hold vectors")
            numbers = [document.number(text) for row in stored for text in row]
        elif declared.role == "multiplier" or all(isinstance(text, str) for text in stored):
            numbers = [document.number(text) for text in stored]
        else:
            numbers = self._implied(name)
        shape = Data(self._fields["sizes"], {}).shape(declared.letters)
        values = np.array([exact_value(number) for number in numbers], dtype=object)
        return values.reshape((*shape, len(stored[0])) if declared.is_vector else shape).tolist()

    def _implied(self, name: str) -> list[fmpq]:
        if self._proved is None:
            raise DataError(f"{name} follows from the data: pass that to check() first")
        program, claim = self._proved
        with ball_precision(PRECISION):
            point = Point(program, claim.variables)
        values = [point.values[v] for v in program.places[name]]
        if not all(isinstance(value, fmpq) for value in values):
            raise DataError(f"{name} is not rational under this kernel")
        return [value / point.scale for value in values]

    def check(self, X: Any = None, y: Any = None, **data: Any) -> Report:
        """Check the proof from scratch. A loaded certificate needs its data passed in."""
        given = {
            name: value for name, value in {"X": X, "y": y, **data}.items() if value is not None
        }
        bound = self._data if self._data is not None and not given else self._bind(given)
        same = document.data_digest(self.problem, bound) == self._fields["data_digest"]
        same = same and dict(bound.sizes) == self._fields["sizes"]
        agreed = document.parameters_of(self.problem, bound) == self._fields["parameters"]
        rows = [
            Row("data", same, note="" if same else "the certificate is for other data"),
            Row("parameters", agreed, note="" if agreed else "the certificate has other values"),
        ]
        if same and agreed:
            with ball_precision(PRECISION):
                try:
                    rows += self._judge(expand(self._lifted, bound, self._fields["kernels"]))
                except DataError as error:
                    rows.append(Row("proof", False, note=str(error)))
        title = f"{self.kind.capitalize()} certificate of {self.problem.title}"
        if not all(row.ok for row in rows):
            return Report(title, tuple(rows))
        notes = (f"Proved: {self._statement()}.",)
        if not self._fields["bounds"]:
            return Report(title, tuple(rows), notes=notes)
        low, high = map(document.number, self._fields["bounds"])
        gap = (high - low) / max(abs(low), abs(high)) if low != high else 0
        value = (low, high)[self._sign > 0]
        with ball_precision(PRECISION):
            return Report(title, tuple(rows), float(arb(gap)), float(arb(value)), notes)

    def _judge(self, program: ExpandedProgram) -> list[Row]:
        claim = document.claim_from_json(self._fields, self._lifted, program, self._sign)
        rows = check_claim(program, claim, self._fields["multipliers"])
        if all(row.ok for row in rows):
            self._proved = program, claim
        return rows

    def _bind(self, given: Mapping[str, Any]) -> Data:
        declared = self.problem.declarations.values()
        sizes = [d.name for d in declared if d.role == "size" and d.default is None]
        known = [*(d.name for d in self.problem.givens), *sizes]
        if not given and any(d.role == "data" and d.default is None for d in declared):
            raise DataError(
                "a loaded certificate does not hold its data: pass it, as in check(X, y)"
            )
        named = self._fields["parameters"] | by_name(given, known, "data or parameter")
        shown = {
            size
            for d in declared
            if d.role == "data" and not np.isscalar(named.get(d.name, 0))
            for size in (d.size, *(letter.size for letter in d.letters))
        }
        stored = {s: n for s, n in self._fields["sizes"].items() if s in sizes and s not in shown}
        return bind_values(self.problem, None, None, stored | named)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically."""
        body = {**self._fields, "checksum": document.checksum(self._fields)}
        write_stored(path, "certificate", document.VERSION, body)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Certificate:
        """Read what `save` wrote. Only `check` tells whether it is true."""
        stored = read_stored(path, "certificate", document.VERSION)
        try:
            fields = document.validated(stored)
            loaded = Certificate(Problem.parse(fields["problem"]), fields)
            document.require_shapes(fields, loaded._lifted)
        except SvmsymError as error:
            raise DataError(f"{os.fspath(path)} is a damaged certificate: {error}") from None
        return loaded

    def _statement(self) -> str:
        if self.kind == "infeasible":
            return "no point meets the constraints"
        low, high = map(document.number, self._fields["bounds"])
        if self.kind == "interval":
            return f"the optimum lies in [{_decimal(low, -1)}, {_decimal(high, 1)}]"
        if low.height_bits() < 64:
            return f"the optimum is exactly {low}"
        return f"the optimum is the long fraction in its bounds, about {_decimal(low, 0)}"

    def __repr__(self) -> str:
        state = "" if self._proved else ", NOT yet checked"
        return (
            f"<Certificate of {self.problem.title}, {self.kind}{state}: {self._statement()} "
            f"({self.reason})>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_proved": None}


def _decimal(number: fmpq, direction: int) -> str:
    """Fifteen digits, rounded down, to the nearest or up."""
    places = 40 - (number.p.bit_length() - number.q.bit_length()) * 30103 // 100000
    shifted = number * fmpq(10) ** places
    digits = shifted.ceil() if direction > 0 else shifted.floor()
    rounding = ("ROUND_HALF_EVEN", "ROUND_CEILING", "ROUND_FLOOR")[direction]
    context = Context(15, rounding, MIN_EMIN, MAX_EMAX)
    return f"{context.create_decimal(f'{digits}e{-places}'):g}" if number else "0"
