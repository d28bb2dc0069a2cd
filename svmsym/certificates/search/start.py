"""A float solution, as rationals in a program's numbering."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np
from flint import arb

from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ZERO, Space, rational
from svmsym.certificates.checking.terms import CONSTANT
from svmsym.certificates.search.active_set import Values
from svmsym.certificates.search.pivoting import Start
from svmsym.errors import DataError
from svmsym.ground.memory import dense
from svmsym.numeric.data import Data, KernelVectors
from svmsym.problem.model import Declaration, Problem


def read_solution(program: ExpandedProgram, lifted: Problem, data: Data) -> tuple[Values, Values]:
    """The variables and the multipliers."""

    def read(members: Any, spaces: list[Space | None]) -> Values:
        return [
            value
            for member in members
            for value in _entries(
                lifted.declarations[member.name],
                spaces[program.places[member.name][0]],
                lifted,
                data,
            )
        ]

    variables = read(lifted.variables, program.variable_spaces)
    return variables, read(lifted.constraints, program.row_spaces)


def starting_point(program: ExpandedProgram, variables: Values, multipliers: Values) -> Start:
    point = Point(program, variables)
    scale = arb(point.scale)
    rows = [r for r, equal in enumerate(program.is_equality) if not equal]
    slacks = np.array([max(-float(point.residual(r) / scale), 0) for r in rows])
    prices = np.array([max(float(multipliers[r]), 0) for r in rows])
    scalars = [float(value) for value in variables if not isinstance(value, list)]
    constants = [float(program.rows[r].get(CONSTANT, 0)) for r in rows]
    size = np.abs([0, *slacks, *scalars, *constants]).max()
    # Rounding can leave both above 0: the one that is smaller for its kind is then the zero.
    with np.errstate(all="ignore"):
        active = (prices > 0) & (prices * size >= slacks * prices.max(initial=0))
    levels = dict(zip(rows, np.where(active, prices, slacks).tolist(), strict=True))
    return Start(variables, multipliers, set(compress(rows, active)), levels)


def _entries(declared: Declaration, space: Space | None, lifted: Problem, data: Data) -> Values:
    value = data.values[declared.name]
    if space is None:
        return _rationals(np.ravel(value), declared)
    if not isinstance(value, KernelVectors):
        return [_rationals(row, declared) for row in dense(value).reshape(-1, space.size)]
    count = data.count(declared.letters)
    members = [d for d in lifted.givens if d.is_vector_of(declared.size)]
    blocks = [
        np.reshape(value.get(name, np.zeros((count, data.values[name].shape[0]))), (count, -1))
        for name in sorted(d.name for d in members if d.name in data.values)
    ]
    return [
        _rationals(np.bincount(space.point, row, space.size), declared) for row in np.hstack(blocks)
    ]


def _rationals(numbers: Any, declared: Declaration) -> Values:
    if not np.isfinite(numbers).all():
        raise DataError(f"cannot certify: the solution's {declared.name} is not finite")
    return [rational(number) if number else ZERO for number in numbers.tolist()]
