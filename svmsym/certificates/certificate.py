"""The certificate that users hold."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb, fmpq

from svmsym.certificates import document
from svmsym.certificates.checking.checker import PRECISION, Claim, check_claim
from svmsym.certificates.checking.lagrangian import Lagrangian
from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram, expand
from svmsym.certificates.checking.spaces import ONE, has_balls, rational
from svmsym.certificates.checking.written import WrittenPoint
from svmsym.errors import DataError, NoSuchValue, SvmsymError
from svmsym.files.stored import read_stored, write_stored
from svmsym.ground.arrays import as_numbers
from svmsym.ground.balls import ball_precision
from svmsym.ground.rationals import exact_value
from svmsym.kernels import Kernel, kernel_from_json
from svmsym.numeric.binding import bind_values, by_name, kernels_by_name, keywords
from svmsym.numeric.data import Data
from svmsym.numeric.parts import trimmed
from svmsym.numeric.unrounded import with_fractions
from svmsym.printing import always_prints
from svmsym.problem.lifting import lift
from svmsym.problem.model import Problem
from svmsym.report import Report, Row

if TYPE_CHECKING:
    from svmsym.certificates.display import DisplayedCertificate


@always_prints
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
        """The value of each parameter, defaults included: a Fraction where a float would round it.

        A default is shown as a float, and counts as the problem's text writes it.
        """
        found: dict[str, Any] = copy.deepcopy(self._fields["parameters"])
        for name, exact in self._stated().exact.items():
            if np.any(exact != self.problem.declarations[name].default):
                found[name] = exact.tolist()
        return found

    @property
    def kernels(self) -> dict[str, Kernel]:
        """The kernel of each vector data that has one, as `solve` takes them."""
        return kernels_by_name(self.problem, self._stated().kernels)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was doubtful in reading the data, such as that positions were renumbered."""
        shifted = (
            f"{name} is not proved positive semidefinite as it was rounded, so the proof is about "
            f"{nearby} in its place."
            for name, nearby in self._replacements().items()
        )
        return (*self._fields["notes"], *shifted)

    @property
    def shifts(self) -> dict[str, Fraction]:
        """δ for each psd matrix S that the proof replaces by (S + Sᵀ)/2 + δI."""
        stored = self._fields["shifts"]
        return {name: exact_value(document.number(text)) for name, text in stored.items()}

    def _replacements(self) -> dict[str, str]:
        return {
            name: f"({name} + {name}')/2" + f" + {_decimal(rational(shift), 0)} I" * bool(shift)
            for name, shift in self.shifts.items()
        }

    def _stated(self) -> Data:
        """The file's kernels, and those of its parameters that have fractions."""
        fields = self._fields
        names = fields["fractions"].keys() & fields["parameters"].keys()
        values = {name: as_numbers(fields["parameters"][name], name) for name in names}
        kernels = {space: kernel_from_json(kernel) for space, kernel in fields["kernels"].items()}
        return with_fractions(Data(fields["sizes"], values, {}, kernels), fields["fractions"])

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
        declared = self._lifted.declarations
        kernels = {*self._fields["kernels"], *(d.size for d in self._lifted.givens if d.gram)}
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
        elif all(isinstance(text, str) for text in stored):
            numbers = [document.number(text) for text in stored]
        else:
            numbers = self._implied(name, declared.role)
        shape = Data(self._fields["sizes"], {}).shape(declared.letters)
        values = np.array([exact_value(number) for number in numbers], dtype=object)
        values = values.reshape((*shape, len(stored[0])) if declared.is_vector else shape)
        return trimmed(values, declared).tolist()

    def _implied(self, name: str, role: str) -> list[fmpq]:
        if self._proved is None:
            raise DataError(f"{name} follows from the data: pass that to check() first")
        program, claim = self._proved
        with ball_precision(PRECISION):
            if role == "multiplier":
                lagrangian = Lagrangian(program, claim.multipliers, self.kind != "infeasible")
                found, scale = lagrangian.multipliers, lagrangian.scale
            elif claim.as_written:
                found, scale = WrittenPoint(self.problem, program, claim.variables).values, ONE
            else:
                point = Point(program, claim.variables)
                found, scale = point.values, point.scale
        values = [found[place] for place in program.places[name]]
        if has_balls(values):
            raise DataError(f"{name} is not rational under this kernel, or on this data")
        return [value / scale for value in values]

    def check(self, X: Any = None, y: Any = None, **data: Any) -> Report:
        """Check the proof from scratch. A loaded certificate needs its data passed in."""
        given = {
            name: value for name, value in {"X": X, "y": y, **data}.items() if value is not None
        }
        bound = self._data if self._data is not None and not given else self._bind(given)
        rows = self._compare(document.instance_fields(self.problem, bound))
        if all(row.ok for row in rows):
            with ball_precision(PRECISION):
                try:
                    shifts = {name: rational(shift) for name, shift in self.shifts.items()}
                    rows += self._judge(expand(self.problem, self._lifted, bound, shifts))
                except DataError as error:
                    rows.append(Row("proof", False, note=str(error)))
        title = f"{self.kind.capitalize()} certificate of {self.problem.title}"
        if not all(row.ok for row in rows):
            return Report(title, tuple(rows), notes=bound.notes)
        notes = (f"Proved: {self._statement()}.", *bound.notes)
        if not self._fields["bounds"]:
            return Report(title, tuple(rows), notes=notes)
        low, high = map(document.number, self._fields["bounds"])
        gap = (high - low) / max(abs(low), abs(high)) if low != high else 0
        value = (low, high)[self._sign > 0]
        with ball_precision(PRECISION):
            return Report(title, tuple(rows), float(arb(gap)), float(arb(value)), notes)

    def _compare(self, found: Mapping[str, Any]) -> list[Row]:
        def row(name: str, floats: tuple[str, ...], fractions: str) -> Row:
            if any(found[field] != self._fields[field] for field in floats):
                return Row(name, False, note=f"the certificate is for other {name}")
            if found[fractions] != self._fields[fractions]:
                how = (
                    "these only to rounding" if self._fields[fractions] else "their nearest floats"
                )
                return Row(name, False, note=f"the certificate's {name} equal {how}")
            return Row(name, True)

        return [
            row("data", ("data_digest", "sizes"), "fraction_digests"),
            row("parameters", ("parameters",), "fractions"),
        ]

    def _judge(self, program: ExpandedProgram) -> list[Row]:
        claim = document.claim_from_json(self._fields, self._lifted, program, self._sign)
        rows = check_claim(self.problem, program, claim)
        if all(row.ok for row in rows):
            self._proved = program, claim
        return rows

    def _bind(self, given: Mapping[str, Any]) -> Data:
        declared, stated, fields = self.problem.declarations.values(), self._stated(), self._fields
        if not given and any(d.role == "data" and d.default is None for d in declared):
            raise DataError(
                "a loaded certificate does not hold its data: pass it, as in check(X, y)"
            )
        named, own = by_name(given, keywords(self.problem), "data or parameter"), self.parameters
        for name, value in fields["parameters"].items():
            as_shown = name in stated.exact and np.array_equal(named.get(name, ()), own[name])
            if as_shown or name not in named:
                named[name] = stated.exact.get(name, value)
        shown = {
            size
            for d in declared
            if d.role == "data" and not np.isscalar(named.get(d.name, 0))
            for size in (d.size, *d.shape)
        }
        free = {d.name for d in declared if d.role == "size" and d.default is None} - shown
        named = {size: n for size, n in fields["sizes"].items() if size in free} | named
        earlier = {s: range(k, k + fields["sizes"][s]) for s, k in fields["first_index"].items()}
        bound = bind_values(self.problem, None, None, named, earlier, stated.kernels)
        # Data left at its default counts as a float, unless the file has its fractions.
        floats = bound.exact.keys() - named.keys() - fields["fraction_digests"].keys()
        bound = bound.with_values({name: bound.values[name] for name in floats})
        return replace(bound, kernels={**stated.kernels, **bound.kernels})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically."""
        write_stored(path, "certificate", *document.to_stored(self._fields))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Certificate:
        """Read what `save` wrote. Only `check` tells whether it is true."""
        stored = read_stored(path, "certificate", document.VERSION)
        try:
            fields = document.validated(stored)
            loaded = Certificate(Problem.parse(fields["problem"]), fields)
            document.require_shapes(fields, loaded.problem, loaded._lifted)
            loaded._stated()
        except SvmsymError as error:
            raise DataError(f"{os.fspath(path)} is a damaged certificate: {error}") from None
        return loaded

    def _statement(self) -> str:
        changes = (f"with {new} in place of {name}, " for name, new in self._replacements().items())
        return "".join(changes) + self._finding()

    def _finding(self) -> str:
        if self.kind == "infeasible":
            return "no point meets the constraints"
        low, high = map(document.number, self._fields["bounds"])
        if self.kind == "interval":
            return f"the optimum lies in [{_decimal(low, -1)}, {_decimal(high, 1)}]"
        if low.height_bits() < 64:
            return f"the optimum is exactly {low}"
        return f"the optimum is the long fraction in its bounds, about {_decimal(low, 0)}"

    def _displayed(self) -> DisplayedCertificate:
        from svmsym.certificates.display import DisplayedCertificate  # a check needs no SymPy

        rows = (("Kind", self.kind), ("State", "checked" if self._proved else "NOT yet checked"))
        said = (f"It states that {self._statement()} ({self.reason}).", *self.notes)
        return DisplayedCertificate(self.problem.title, rows, self.objective, said)

    def _repr_markdown_(self) -> str:
        return self._displayed()._repr_markdown_()

    def _repr_latex_(self) -> str:
        return self._displayed()._repr_latex_()

    def __repr__(self) -> str:
        state = "" if self._proved else ", NOT yet checked"
        return (
            f"<Certificate of {self.problem.title}, {self.kind}{state}: {self._statement()} "
            f"({self.reason})>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_proved": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _fields=document.ADDED | state["_fields"])


def _decimal(number: fmpq, direction: int) -> str:
    """Fifteen digits, rounded down, to the nearest or up."""
    places = 40 - (number.p.bit_length() - number.q.bit_length()) * 30103 // 100000
    shifted = number * fmpq(10) ** places
    digits = shifted.ceil() if direction > 0 else shifted.floor()
    rounding = ("ROUND_HALF_EVEN", "ROUND_CEILING", "ROUND_FLOOR")[direction]
    context = Context(15, rounding, MIN_EMIN, MAX_EMAX)
    return f"{context.create_decimal(f'{digits}e{-places}'):g}" if number else "0"
