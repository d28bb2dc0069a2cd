"""A provably feasible point near the float one.

A slack that only helps is raised until its rows hold, and a variable that is in one equality alone
is left for that equality to fix. Other equalities are solved exactly, and other inequalities are
moved a little inside.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from flint import fmpq

from svmsym.certificates.checking.point import Point
from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ZERO, KernelSpace, Space, rational
from svmsym.certificates.checking.terms import SQUARE
from svmsym.certificates.checking.tight import Tight
from svmsym.certificates.search.active_set import Values
from svmsym.certificates.search.linear import Budget, Equation, GaveUp, solve
from svmsym.certificates.search.pivoting import dyadic
from svmsym.kernels import kernel_from_json

_ATTEMPTS = 10


def feasible_point(program: ExpandedProgram, variables: Values, budget: Budget) -> Values:
    variables = [list(value) if isinstance(value, list) else value for value in variables]
    relief = _relieving_variables(program)
    stiff = [r for r in range(len(program.rows)) if r not in relief]
    equalities = [r for r in stiff if program.is_equality[r]]
    defined = _defined_vectors(program)
    scalar_rows = [r for r in stiff if not program.row_spaces[r]]
    held = {r for r in equalities if not program.row_spaces[r]}
    for attempt in range(_ATTEMPTS):
        _solve_equalities(program, [r for r in equalities if r not in defined], variables, budget)
        point = Point(program, variables)
        residuals = {r: point.residual(r) / point.scale for r in scalar_rows}
        broken = [r for r, g in residuals.items() if not program.is_equality[r] and not g <= 0]
        if not broken:
            break
        room = max(_excess(point, r) for r in broken) * 2**attempt
        held |= {r for r, g in residuals.items() if not g < -4 * room}
        moves = {r: 0 if program.is_equality[r] else -float(room + residuals[r]) for r in held}
        _move(program, variables, moves)
    else:
        raise GaveUp("no point near the solution is provably feasible")

    raised: dict[int, fmpq] = {}
    for r, v in relief.items():
        if program.is_equality[r]:
            variables[v] = Tight(r)
        elif not point.residual(r) <= 0:
            slope = program.rows[r][v, None]
            step = dyadic(_excess(point, r) / abs(slope), 20, 1)
            raised[v] = max(step if slope < 0 else -step, raised.get(v, ZERO), key=abs)
    for v, step in raised.items():
        variables[v] += step
    for r, v in defined.items():
        _solve_equalities(program, [r], variables, budget, only=v)
    return variables


def _defined_vectors(program: ExpandedProgram) -> dict[int, int]:
    """For each equality of vectors that has one, a vector that is in no other row."""
    uses = Counter(v for terms in program.rows for v, _ in terms)
    vector_rows = (r for r, space in enumerate(program.row_spaces) if space)
    return {r: v for r in vector_rows for v, p in program.rows[r] if p is None and uses[v] == 1}


def _excess(point: Point, r: int) -> fmpq:
    """More than the row's value, by enough to outweigh the radius of any ball that holds it."""
    size = sum(abs(point.value({term: c})) for term, c in point.program.rows[r].items())
    return dyadic((abs(point.residual(r)) * fmpq(65, 64) + size / 2**100) / point.scale, 20, 1)


def _relieving_variables(program: ExpandedProgram) -> dict[int, int]:
    """For each row that has one, a scalar that can mend it and breaks no other row."""
    holders, barred = defaultdict(list), set()
    for r, terms in enumerate(program.rows):
        for v, p in terms:
            holders[v].append(r)
            if v is None or p is not None or program.row_spaces[r]:
                barred.add(v)
    relief: dict[int, int] = {}
    for v in sorted(holders.keys() - barred, key=lambda v: len(holders[v])):
        rows = holders[v]
        slopes = [program.rows[r][v, None] for r in rows]
        one_sign = all(c > 0 for c in slopes) or all(c < 0 for c in slopes)
        if one_sign and (len(rows) == 1 or not any(program.is_equality[r] for r in rows)):
            relief |= {r: v for r in rows if r not in relief}
    return relief


def _solve_equalities(
    program: ExpandedProgram,
    rows: list[int],
    variables: Values,
    budget: Budget,
    only: int | None = None,
) -> None:
    """Change the variables, or `only` one of them, until the rows hold exactly."""
    equations: dict[Any, Equation] = defaultdict(lambda: defaultdict(fmpq))
    for r in rows:
        space = program.row_spaces[r]
        for (v, p), c in program.rows[r].items():
            scalar = None if v is None else (v, None)
            own = None if v is None else program.variable_spaces[v]
            if not isinstance(c, fmpq) or (own and not space and not own.is_rational):
                raise GaveUp("an equality has irrational coefficients and no variable of its own")
            if space and p is None:
                for k in range(space.size):
                    equations[r, k][v, k] += c
            elif space:
                for k, entry in enumerate(space.vector({p: c})):
                    if entry:
                        equations[r, k][scalar] += entry
            elif own:
                vector = own.vector({p: c})
                entries = own.products(vector) if isinstance(own, KernelSpace) else vector
                for k, entry in enumerate(entries):
                    equations[r, None][v, k] += entry
            else:
                equations[r, None][scalar] += c

    def guess(key: Any) -> fmpq:
        return variables[key[0]] if key[1] is None else variables[key[0]][key[1]]

    for equation in equations.values() if only is not None else ():
        for key in [key for key in equation if key is not None and key[0] != only]:
            equation[None] += equation.pop(key) * guess(key)
    found = solve(list(equations.values()), guess, budget)
    if found is None:
        raise GaveUp("in exact arithmetic the equalities contradict each other")
    for (v, k), value in found.items():
        if k is None:
            variables[v] = value
        else:
            variables[v][k] = value


def _move(program: ExpandedProgram, variables: Values, moves: dict[int, float]) -> None:
    """Take the shortest step that changes each row by its move, as nearly as floats can."""
    gradients: dict[int, dict[tuple[int, Any], float]] = defaultdict(dict)
    for k, r in enumerate(moves):
        for (v, p), c in program.rows[r].items():
            if v is not None and p != SQUARE:
                gradients[v][k, p] = float(c)
    gram, blocks = np.zeros((len(moves), len(moves))), {}
    for v, entries in gradients.items():
        rows, row_of = np.unique([k for k, _ in entries], return_inverse=True)
        points, column_of = np.unique([p or 0 for _, p in entries], return_inverse=True)
        block = np.zeros((len(rows), len(points)))
        block[row_of, column_of] = list(entries.values())
        gram[np.ix_(rows, rows)] += block @ _gram(program.variable_spaces[v], points) @ block.T
        blocks[v] = rows, points, block
    norms = np.sqrt(np.diag(gram)) + (np.diag(gram) == 0)
    wanted = np.array(list(moves.values())) / norms
    shares = np.linalg.lstsq(gram / np.outer(norms, norms), wanted, rcond=1e-15)[0] / norms
    for v, (rows, points, block) in blocks.items():
        steps, space = [rational(x) for x in shares[rows] @ block], program.variable_spaces[v]
        if space:
            step = space.vector(dict(zip(points.tolist(), steps, strict=True)))
            variables[v] = [a + b for a, b in zip(variables[v], step, strict=True)]
        else:
            variables[v] += steps[0]


def _gram(space: Space | None, points: Any) -> Any:
    if space is None:
        return np.ones((1, 1))
    if isinstance(space, KernelSpace):
        return kernel_from_json(dict(space.kernel)).between(
            space.table[points], space.table, points
        )
    return space.table[points] @ space.table[points].T
