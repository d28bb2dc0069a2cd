"""The KKT conditions on the data, as polynomials in every entry of every unknown."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from svmsym.certificates import Certificate
from svmsym.certificates.checking.checker import PRECISION, Claim, check_claim
from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.spaces import ONE, ZERO, KernelSpace, Space
from svmsym.certificates.checking.terms import CONSTANT, At, Expander
from svmsym.ground.balls import ball_precision
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.records import Record
from svmsym.report import Row

Polynomial: TypeAlias = Any  # an fmpq_mpoly in the numbered unknowns
Values: TypeAlias = Sequence[fmpq]  # one for each of them

DUAL, STATIONARY, PRIMAL, SLACKNESS = KINDS = (
    "dual feasibility",
    "stationarity",
    "primal feasibility",
    "complementary slackness",
)


class Unknown(NamedTuple):
    """An entry of a variable or multiplier. Positions count from 0."""

    name: str
    position: tuple[int, ...]
    coordinate: int | None


class Condition(NamedTuple):
    """`value` is 0, or at most 0. It belongs to the unknown numbered `owner`."""

    kind: str
    owner: int
    value: Polynomial
    is_equality: bool


class Frame:
    """A basis for a space, so that each vector has exactly one list of coordinates.

    It is the unit vectors, numbered after the points, or under a kernel some of the points.
    """

    def __init__(self, space: Space) -> None:
        self.space, self.is_plain = space, not isinstance(space, KernelSpace)
        points = range(space.count)
        if self.is_plain:
            self.basis = list(range(space.count, space.count + space.size))
            rows = [
                *(space.vector({p: ONE}) for p in points),
                *np.eye(space.size, dtype=int).tolist(),
            ]
            self.gram = (fmpq_mat(rows) * fmpq_mat(rows).transpose()).tolist()
        else:
            self.gram = [[space.between(p, q) for q in points] for p in points]
            echelon, rank = fmpq_mat(self.gram).rref()
            self._echelon = echelon.tolist()[:rank]
            self.basis = [row.index(ONE) for row in self._echelon]

    def between(self, p: int, q: int) -> fmpq:
        return self.gram[p][q]

    def coordinates(self, vector: Values) -> Values:
        """From a certificate's form of a vector."""
        if self.is_plain:
            return vector
        return [sum(map(fmpq.__mul__, row, vector), ZERO) for row in self._echelon]

    def vector(self, coordinates: Values) -> Values:
        if self.is_plain:
            return list(coordinates)
        return self.space.vector(dict(zip(self.basis, coordinates, strict=True)))


class System:
    """The lifted problem's unknowns are numbered first, and then any that only the dual has."""

    def __init__(self, record: Record, certificate: Certificate) -> None:
        assert certificate._proved
        self.record, self.lifted = record, record.lifted.problem
        self._program, self._claim = certificate._proved
        given = self._program.expander
        self.data = given.data
        self.frames = {size: Frame(space) for size, space in given.spaces.items()}
        own = [d.name for d in self.lifted.unknowns]
        twins = [n for n in (record.qp.multipliers if record.qp else ()) if n not in own]
        self.unknowns: list[Unknown] = []
        self.places: dict[str, range] = {}
        for name in (*own, *twins):
            start = len(self.unknowns)
            self.unknowns += self._unknowns_of(record.scope[name])
            self.places[name] = range(start, len(self.unknowns))
        self.count = sum(len(self.places[name]) for name in own)
        self.ring = fmpq_mpoly_ctx.get(("z", len(self.unknowns)))
        self.letters, self.zero = self.ring.gens(), self.ring.constant(0)
        self._givens = Expander(record.scope, self.data, self.frames, given.entries, math.inf)  # type: ignore[arg-type]
        self.symbolic = self.expander(self.letters)
        self.objective = self.scalar(self.lifted.objective)
        self.conditions = list(self._conditions())

    def frame(self, name: str) -> Frame | None:
        own = self.record.scope[name]
        return self.frames[own.size] if own.is_vector else None

    def has_coordinates(self, name: str) -> bool:
        return (frame := self.frame(name)) is None or frame.is_plain

    def numbers(self, name: str) -> Any:
        """The unknowns' numbers, with an axis for each index and for a vector's coordinates."""
        frame, shape = self.frame(name), self.data.shape(self.record.scope[name].letters)
        return np.array(self.places[name], int).reshape(
            (*shape, len(frame.basis)) if frame else shape
        )

    def exists(self, unknown: Unknown) -> bool:
        return bool(self.data.exists(self.record.scope[unknown.name])[unknown.position])

    def is_multiplier(self, number: int) -> bool:
        return self.record.scope[self.unknowns[number].name].role != "variable"

    def _unknowns_of(self, declared: Declaration) -> Iterator[Unknown]:
        frame = self.frame(declared.name)
        for index in np.ndindex(self.data.shape(declared.letters)):
            for coordinate in range(len(frame.basis)) if frame else [None]:
                yield Unknown(declared.name, index, coordinate)

    def expander(self, values: Sequence[Any]) -> Expander:
        """It evaluates trees with these numbers, or polynomials, for the unknowns."""
        entries = dict(self._givens.entries)
        for name in self.places:
            frame, numbers = self.frame(name), self.numbers(name)
            keys = [(None, p) for p in frame.basis] if frame else [CONSTANT]
            entries[name] = [
                {key: values[z] for key, z in zip(keys, np.ravel(numbers[index]), strict=True)}
                if self.exists(Unknown(name, index, None))
                else {}
                for index in np.ndindex(self.data.shape(self.record.scope[name].letters))
            ]
        return replace(self._givens, entries=entries)

    def scalar(self, node: t.Node, at: At | None = None) -> Polynomial:
        return self.zero + self.symbolic.of(node, at or {}).get(CONSTANT, ZERO)

    def coordinates(self, node: t.Node, at: At, like: str) -> list[Polynomial]:
        """Of an expression with the type of the name `like`. A scalar has one.

        Under a kernel they are its inner products with the basis.
        """
        if (frame := self.frame(like)) is None:
            return [self.scalar(node, at)]
        weights = self.symbolic.of(node, at).items()
        return [
            sum(
                (weight * frame.between(p, b) for (_, p), weight in weights if p is not None),
                self.zero,
            )
            for b in frame.basis
        ]

    def point(self, name: str, index: tuple[int, ...]) -> int:
        """The number of a data point in its space."""
        letters = self.record.scope[name].letters
        [(_, p)] = self._givens.of(t.Ref(name, letters), dict(zip(letters, index, strict=True)))
        return int(p)

    def _conditions(self) -> Iterator[Condition]:
        """All but complementary slackness, which pairs each inequality with its owner."""
        lagrangian, z = self.objective, self.letters
        for constraint in self.lifted.constraints:
            numbers = iter(self.places[constraint.name])
            rows = self._program.places[constraint.name]
            for r, at in zip(rows, self.symbolic.grid(constraint.letters), strict=True):
                residual = constraint.residual if self._program.rows[r] else t.Add(())
                own = self.coordinates(residual, at, constraint.name)
                for g, u in zip(own, numbers, strict=False):
                    lagrangian += z[u] * g
                    if self.exists(self.unknowns[u]):
                        yield Condition(PRIMAL, u, g, constraint.relation == "==")
                        if constraint.relation != "==":
                            yield Condition(DUAL, u, -z[u], False)
        for v, unknown in enumerate(self.unknowns[: self.count]):
            if not self.exists(unknown):
                yield Condition(DUAL if self.is_multiplier(v) else PRIMAL, v, z[v], True)
            elif not self.is_multiplier(v):
                yield Condition(STATIONARY, v, lagrangian.derivative(v), True)

    def of_kind(self, kind: str) -> list[Condition]:
        return [condition for condition in self.conditions if condition.kind == kind]

    def certified(self) -> list[fmpq]:
        """The certificate's own optimum."""
        with ball_precision(PRECISION):
            point = Point(self._program, self._claim.variables)
        values = [ZERO] * len(self.unknowns)
        for declared in self.lifted.unknowns:
            found: list[fmpq] = []
            frame, is_variable = self.frame(declared.name), declared.role == "variable"
            for place in self._program.places[declared.name]:
                held = (point.values if is_variable else self._claim.multipliers)[place]
                own = frame.coordinates(held) if frame else [held]
                found += [x / point.scale for x in own] if is_variable else own
            for z, value in zip(self.places[declared.name], found, strict=True):
                values[z] = value if self.exists(self.unknowns[z]) else ZERO
        return values

    def faults(self, values: Values) -> list[Row]:
        """What the certificates' checker finds against a point. It shares none of this algebra."""

        def held(names: Iterable[str]) -> Iterator[Any]:
            for name in names:
                frame, numbers = self.frame(name), self.numbers(name)
                for index in np.ndindex(self.data.shape(self.record.scope[name].letters)):
                    own = [values[z] for z in np.ravel(numbers[index])]
                    yield frame.vector(own) if frame else own[0]

        variables = list(held(v.name for v in self.lifted.variables))
        multipliers = list(held(c.name for c in self.lifted.constraints))
        claim = Claim("exact", (self.objective(*values),) * 2, variables, multipliers)
        with ball_precision(PRECISION):
            return [r for r in check_claim(self.record.problem, self._program, claim) if not r.ok]
