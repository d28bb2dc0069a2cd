"""The linear system of a program's optimality conditions, with chosen rows held at 0.

An unknown is (VARIABLE, v, k) or (MULTIPLIER, r, k), where k counts a vector's entries. The same
key names its equation: stationarity along the variable, or the multiplier's row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq

from svmsym.certificates.checking.program import ExpandedProgram
from svmsym.certificates.checking.spaces import ONE, ZERO, KernelSpace, Space
from svmsym.certificates.checking.terms import SQUARE, Terms
from svmsym.certificates.checking.tight import Tight
from svmsym.certificates.search.linear import Budget, Equation, solve

VARIABLE, MULTIPLIER = 0, 1
Values = list[Any]


class ActiveSetSystem:
    """The program's rows must be linear."""

    def __init__(self, program: ExpandedProgram, active: Sequence[int], budget: Budget) -> None:
        self.program, self.budget = program, budget
        self.equations: dict[Any, Equation] = defaultdict(lambda: defaultdict(fmpq))
        self.tight, self.fixed = _private_slacks(program, active)
        self.support = _supports(program, active)
        tied = {v for r in active if program.row_spaces[r] for v, _ in program.rows[r]}
        self.by_weight = tied | {v for v, p in program.objective if p == SQUARE}
        budget.spend(10 * len(program.rows))

        known: Terms = defaultdict(fmpq, program.objective)
        for r, u in self.fixed.items():
            for term, c in program.rows[r].items():
                known[term] += u * c
        self._add_scalar_row(known, None)
        for r in active:
            if space := program.row_spaces[r]:
                self._add_vector_row(r, space)
            elif r not in self.fixed:
                self._add_scalar_row(program.rows[r], (MULTIPLIER, r, 0))

    def _entries(self, space: Space, weights: Any, as_products: bool) -> Iterable[tuple[int, fmpq]]:
        """A combination of points: its entries, or its products with what the entries multiply."""
        self.budget.spend(space.size * (8 if as_products else 0.1))
        vector = space.vector(weights)
        if as_products and isinstance(space, KernelSpace) and space.is_rational:
            vector = space.products(vector)
        return [(k, vector[k]) for k in self.support[space] if vector[k]]

    def _add_scalar_row(self, terms: Terms, u: Any) -> None:
        """`u` is the row's multiplier, or None for the objective."""
        spaces, equations = self.program.variable_spaces, self.equations
        own = equations[u] if u else defaultdict(fmpq)
        combinations: dict[int, dict[int, fmpq]] = defaultdict(dict)
        for (v, p), c in terms.items():
            if v is None:
                own[None] = c
            elif p == SQUARE:
                space = spaces[v]
                for k in self.support[space] if space else [0]:
                    equations[VARIABLE, v, k][VARIABLE, v, k] = 2 * c
            elif p is not None:
                combinations[v][p] = c
            elif v not in self.tight:
                own[VARIABLE, v, 0] = equations[VARIABLE, v, 0][u] = c
        for v, weights in combinations.items():
            space = spaces[v]
            assert space is not None
            # Under a kernel, setting each weight to 0 asks for more than a zero vector does. That
            # is harmless, and sparser, wherever the equation has an unknown vector to absorb it.
            for k, c in self._entries(space, weights, v not in self.by_weight):
                equations[VARIABLE, v, k][u] = c
            for k, c in self._entries(space, weights, True) if u else ():
                own[VARIABLE, v, k] = c

    def _add_vector_row(self, r: int, space: Space) -> None:
        equations = self.equations
        for (v, p), c in self.program.rows[r].items():
            if p is None:
                for k in self.support[space]:
                    equations[MULTIPLIER, r, k][VARIABLE, v, k] = c
                    equations[VARIABLE, v, k][MULTIPLIER, r, k] = c
                continue
            scalar = None if v is None else (VARIABLE, v, 0)
            for k, entry in self._entries(space, {p: c}, False):
                equations[MULTIPLIER, r, k][scalar] += entry
            for k, entry in self._entries(space, {p: c}, True) if scalar else ():
                equations[scalar][MULTIPLIER, r, k] += entry

    def optimum(self, variables: Values, multipliers: Values) -> tuple[Values, Values] | None:
        """A solution that keeps the given values where it has a choice, or None."""

        def guess(key: Any) -> fmpq:
            value = (variables, multipliers)[key[0]][key[1]]
            return value[key[2]] if isinstance(value, list) else value

        found = solve(list(self.equations.values()), guess, self.budget)
        if found is None:
            return None
        variables, multipliers = self._filled(found, variables, multipliers)
        for r, u in self.fixed.items():
            multipliers[r] = u
        return variables, multipliers

    def ray(self) -> tuple[Values | None, Values | None]:
        """Where there is no solution: a direction in which the variables lower the objective
        along the face, or one in which the multipliers raise L and leave its slopes alone."""
        transposed: dict[Any, Equation] = defaultdict(dict)
        for key, equation in self.equations.items():
            for unknown, c in equation.items():
                transposed[unknown][key] = c
        constants = transposed[None]
        constants[None] = -ONE
        found = solve(list(transposed.values()), lambda _: ZERO, self.budget) or {}
        rise = sum(c * constants.get(key, 0) for key, c in found.items() if key[0] == MULTIPLIER)
        sign = 1 if rise > 0 else -1
        found = {key: sign * c for key, c in found.items()}
        program = self.program
        rays = self._filled(found, zeros(program.variable_spaces), zeros(program.row_spaces))
        return (None, rays[1]) if rise else (rays[0], None)

    def _filled(self, found: dict[Any, fmpq], *given: Values) -> tuple[Values, Values]:
        filled = [[list(x) if isinstance(x, list) else x for x in values] for values in given]
        for (side, number, k), value in found.items():
            if isinstance(filled[side][number], list):
                filled[side][number][k] = value
            else:
                filled[side][number] = value
        return self.with_slacks(filled[VARIABLE]), filled[MULTIPLIER]

    def with_slacks(self, variables: Values) -> Values:
        return [Tight(self.tight[v]) if v in self.tight else x for v, x in enumerate(variables)]


def zeros(spaces: Sequence[Space | None]) -> Values:
    return [[ZERO] * space.size if space else ZERO for space in spaces]


def _private_slacks(
    program: ExpandedProgram, active: Sequence[int]
) -> tuple[dict[int, int], dict[int, fmpq]]:
    """A linear variable that is in one active row fixes that row's multiplier, and the row fixes
    the variable. Returns each such variable's row, and each such row's multiplier."""
    holders = defaultdict(list)
    for r in active:
        for v, _ in program.rows[r]:
            holders[v].append(r)
    tight, fixed = {}, {}
    for v, (r, *others) in holders.items():
        if others or v is None or r in fixed or program.row_spaces[r] or program.variable_spaces[v]:
            continue
        if (v, SQUARE) not in program.objective:
            tight[v] = r
            fixed[r] = -program.objective.get((v, None), ZERO) / program.rows[r][v, None]
    return tight, fixed


def _supports(program: ExpandedProgram, active: Sequence[int]) -> dict[Space, Sequence[int]]:
    """The entries of each space's vectors that can be other than 0."""
    spaces = {space for space in (*program.variable_spaces, *program.row_spaces) if space}
    used: dict[Any, set[int]] = defaultdict(set)
    if any(isinstance(space, KernelSpace) for space in spaces):
        rows = [(program.rows[r], program.row_spaces[r]) for r in active]
        for terms, space in [(program.objective, None), *rows]:
            for v, p in terms:
                if p not in (None, SQUARE):
                    used[space or program.variable_spaces[v]].add(p)
    return {s: sorted(used[s]) if isinstance(s, KernelSpace) else range(s.size) for s in spaces}
