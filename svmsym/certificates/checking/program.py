"""A lifted problem on its data, as rows of `Terms`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from flint import fmpq

from svmsym.certificates.checking.semidefinite import block_diagonal, shifted
from svmsym.certificates.checking.spaces import ONE, Space, rational, space_of_tables
from svmsym.certificates.checking.terms import CONSTANT, At, Curve, Expander, Terms, tidy
from svmsym.errors import DataError
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.model import Problem
from svmsym.problem.primal import Constraint

MOST_DATA = 20_000_000  # entries of vector data, zeros included
MOST_STEPS = 50_000_000  # nodes of the trees, counted once for each value of their indices


@dataclass(frozen=True)
class ExpandedProgram:
    """Minimise `objective`, with each row at most 0, or 0 where `is_equality`, and with the
    variables of each curve in its domain.

    The spaces are None for scalars. `places` gives the numbers of each variable's entries, and
    those of each constraint's rows. An entry that a condition shuts out is in no term.
    """

    objective: Terms
    rows: list[Terms]
    is_equality: list[bool]
    row_spaces: list[Space | None]
    variable_spaces: list[Space | None]
    places: Mapping[str, range]
    curves: tuple[Curve, ...] = ()
    expander: Expander = field(default_factory=lambda: Expander({}, Data({}, {}), {}, {}, 0))


def expand(
    problem: Problem, lifted: Problem, data: Data, shifts: Mapping[str, fmpq]
) -> ExpandedProgram:
    """Each psd matrix S in `shifts` stands for (S + Sᵀ)/2 + shift·I."""
    fresh = _with_givens(lifted, data, shifts)
    places: dict[str, range] = {}
    variable_spaces: list[Space | None] = []
    for variable in lifted.variables:
        start = len(variable_spaces)
        fresh.entries[variable.name] = [
            {(v, None): ONE} if fresh.holds(variable.where, at) else {}
            for v, at in enumerate(fresh.grid(variable.letters), start)
        ]
        variable_spaces += [fresh.space(variable.ref)] * data.count(variable.letters)
        places[variable.name] = range(start, len(variable_spaces))

    expander = replace(fresh, curves={})
    objective, by_name = _expressions(problem, lifted, expander, places)
    rows: list[Terms] = []
    is_equality: list[bool] = []
    spaces: list[Space | None] = []
    for constraint in lifted.constraints:
        own = by_name[constraint.name]
        places[constraint.name] = range(len(rows), len(rows) + len(own))
        rows += own
        is_equality += [constraint.relation == "=="] * len(own)
        spaces += [expander.space(constraint.residual)] * len(own)
    return ExpandedProgram(
        objective, rows, is_equality, spaces, variable_spaces, places, (*expander.curves,), fresh
    )


def _expressions(
    problem: Problem, lifted: Problem, expander: Expander, places: Mapping[str, range]
) -> tuple[Terms, dict[str, list[Terms]]]:
    """The objective, and each constraint's rows.

    Where a condition leaves a lifted entry unread, its rows go too, since a function in them would
    impose its domain. Lifting adds a term's rows after those of the terms inside it.
    """
    read = {v for variable in problem.variables for v in places[variable.name]}
    unread: set[int] = set()

    def of(node: t.Node, at: At) -> Terms:
        terms = expander.of(node, at)
        read.update(w for v, p in terms for w in (p.variables if isinstance(p, Curve) else [v]))
        return tidy(terms)

    def is_read(constraint: Constraint, at: At) -> bool:
        defined = expander.of(t.when(constraint.where, constraint.left), at)
        unread.update(v for v, _ in defined if v not in read)
        return any(v in read for v, _ in defined)

    objective, count = of(lifted.objective, {}), len(problem.constraints)
    rows = {
        c.name: [of(c.residual, at) for at in expander.grid(c.letters)]
        for c in lifted.constraints[:count]
    }
    for c in reversed(lifted.constraints[count:]):
        rows[c.name] = [
            of(c.residual, at) if is_read(c, at) else {} for at in expander.grid(c.letters)
        ]
    if read & unread:
        raise DataError("cannot certify: lifting uses a variable before it bounds it")
    return objective, rows


def _with_givens(problem: Problem, data: Data, shifts: Mapping[str, fmpq]) -> Expander:
    limit = _step_limit(problem, data)
    entries: dict[str, list[Terms]] = {s: [{CONSTANT: fmpq(n)}] for s, n in data.sizes.items()}
    givens = sorted((d for d in problem.givens if d.name in data.values), key=lambda d: d.name)
    arrays = {d.name: data.unrounded(d.name) for d in givens if d.kind != "index" and not d.gram}
    arrays |= {name: shifted(arrays[name], shift) for name, shift in shifts.items()}
    kernels = {space: _constants(kernel) for space, kernel in data.kernels.items()}
    for points in (d for d in givens if d.gram):
        arrays[points.name] = block_diagonal(arrays[points.gram])
        kernels[points.size] = {"name": "precomputed"}
    spaces: dict[str, Space] = {}
    for size in {d.size for d in (*givens, *problem.variables) if d.is_vector}:
        tables = {d.name: arrays.pop(d.name) for d in givens if d.is_vector_of(size)}
        spaces[size] = space_of_tables(list(tables.values()), data.sizes[size], kernels.get(size))
        numbers = iter(spaces[size].point)
        for name, table in tables.items():
            entries[name] = [{(None, next(numbers)): ONE} for _ in table]
    for name, array in arrays.items():
        entries[name] = [{CONSTANT: rational(number)} for number in array.ravel().tolist()]
    return Expander(problem.declarations, data, spaces, entries, limit)


def _constants(kernel: Any) -> dict[str, Any]:
    members = {"kernels": list(map(_constants, kernel.kernels))} if kernel.name == "list" else {}
    return dict(kernel.to_json() | dict(kernel.unrounded) | members)


def _step_limit(problem: Problem, data: Data) -> int:
    """In proportion to the data and the unknowns. An absurd problem is refused before any work."""
    vectors = [d for d in (*problem.givens, *problem.unknowns) if d.is_vector]
    held = sum(math.prod(data.sizes.get(size, 0) for size in d.shape) for d in vectors)
    if held > MOST_DATA:
        raise DataError(f"cannot certify: the vectors hold more than {MOST_DATA:,} numbers")
    scalars = [d for d in problem.givens if d.name in data.values and not d.is_vector]
    entries = sum(data.count(d.letters) for d in (*scalars, *problem.unknowns))
    # A Gram sum holds an inner product for each pair of its rows.
    forms = (c for c in problem.constraints if isinstance(c.left, t.Dot) and c.relation == "==")
    entries += sum(data.count(c.letters + c.letters[-1:]) // 8 for c in forms)
    limit = min(MOST_STEPS, 1_000_000 + 200 * entries)
    require_steps(problem, data, limit)
    return limit


def require_steps(problem: Problem, data: Data, limit: float) -> None:
    def steps(node: t.Node) -> int:
        return 1 + data.count(t.binders(node)) * sum(map(steps, t.operands(node)))

    rows = sum(data.count(c.letters) * steps(c.residual) for c in problem.constraints)
    if rows + steps(problem.objective) > limit:
        raise DataError(f"cannot certify: writing the problem out takes over {limit:,} steps")
