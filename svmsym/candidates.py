"""Verifying someone else's answer: find what it leaves out, and then judge it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from svmsym.errors import DataError, NoSolution, ProblemError
from svmsym.numeric.binding import bind
from svmsym.numeric.data import Data
from svmsym.numeric.kernels import Kernel
from svmsym.numeric.optimum import KERNEL_TARGET, LINEAR_TARGET, solve_assembly
from svmsym.numeric.program import EmittedFormula, program_of
from svmsym.numeric.qp import Settings
from svmsym.numeric.values import read_values
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.report import Report, Row
from svmsym.solving import best_point, relative_tolerance
from svmsym.symbolic.algebra import Poly
from svmsym.symbolic.engine import Derived, derived
from svmsym.symbolic.expansion import expand
from svmsym.symbolic.saddle import Formula
from svmsym.verification.kkt import kkt_report, measure


def verify(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    candidate: Mapping[str, Any] | None = None,
    *,
    kernel: Kernel | Mapping[str, Kernel] | None = None,
    tolerance: float = 1e-6,
    **data: Any,
) -> Report:
    """Judge primal values, multipliers or both, given by name, to a relative gap of `tolerance`.

    What is left out is chosen in the candidate's favour. Without multipliers, or without primal
    values, that half is the optimum's, so the gap is the candidate's true distance from it. Slacks
    and offsets that are left out take their best values given the rest.
    """
    if candidate is None and isinstance(X, Mapping) and y is None:
        X, candidate = None, X
    elif candidate is None and isinstance(y, Mapping):
        y, candidate = None, y
    found, tolerance = derived(find_problem(problem)), relative_tolerance(tolerance)
    if candidate is None:
        raise DataError("there is no candidate: give a dict of variables or multipliers by name")
    completion = _Completion(found, bind(found.record, X, y, data, kernel), candidate, tolerance)
    with np.errstate(all="ignore"):
        complete = completion.run()
    report = kkt_report(measure(found.record, complete), tolerance, tuple(completion.notes))
    if completion.failure is None:
        return report
    return replace(
        report,
        rows=(*report.rows, Row("the problem has an optimum", False, note=completion.failure)),
    )


@lru_cache(maxsize=128)
def _formulas(
    found: Derived,
) -> tuple[list[EmittedFormula], list[EmittedFormula], list[EmittedFormula]]:
    """For the multipliers that the dual eliminates, the minimised variables, and the lifted ones."""
    moves, scope = found.elimination.moves if found.elimination else (), found.record.scope
    eliminated = [m.substitution for m in reversed(moves) if m.rule in ("solve", "drop")]
    minimised = [m.substitution for m in moves if m.rule == "minimise"]
    lifted = [
        Formula(scope[d.name], expand(d.value, scope)) for d in found.record.lifted.definitions
    ]
    first, second, third = (
        [EmittedFormula(f) for f in group if f] for group in (eliminated, minimised, lifted)
    )
    return first, second, third


@lru_cache(maxsize=128)
def _with_fixed(problem: Problem, fixed: frozenset[str]) -> Problem:
    """The problem over its other variables, with these as parameters."""
    declarations = {
        name: replace(d, role="param") if name in fixed else d
        for name, d in problem.declarations.items()
    }
    probe = replace(problem, declarations=declarations)
    constraints = tuple(c for c in problem.constraints if not probe.is_constant(c.residual))
    dropped = {c.name for c in problem.constraints} - {c.name for c in constraints}
    kept = {name: d for name, d in declarations.items() if name not in dropped}
    return replace(problem, declarations=kept, constraints=constraints, decision=None)


class _Completion:
    def __init__(self, found: Derived, data: Data, candidate: Any, tolerance: float) -> None:
        self.found, self.data, self.lifted = found, data, found.record.lifted.problem
        unknowns = {d.name: d for d in (*self.lifted.variables, *self.lifted.multipliers)}
        self.values = read_values(candidate, unknowns, data)
        if not self.values:
            raise DataError(f"the candidate is empty: give some of {', '.join(unknowns)}")
        self.settings = Settings(
            min(KERNEL_TARGET if data.kernels else LINEAR_TARGET, tolerance / 10)
        )
        self.notes: list[str] = []
        self.failure: str | None = None

    def _missing(self, declarations: Iterable[Any]) -> list[str]:
        return [declared.name for declared in declarations if declared.name not in self.values]

    def run(self) -> Data:
        eliminated, minimised, introduced = _formulas(self.found)
        variables, scope = self.found.record.problem.variables, self.found.record.scope
        has_primal = any(declared.name in self.values for declared in variables)
        self._apply(eliminated)
        if has_primal:
            # A vector, and the like of θ_k, is part of the model that the multipliers describe.
            self._apply(
                [
                    f
                    for f in minimised
                    if f.target.is_vector
                    and f.target.name in self.found.record.problem.declarations
                ]
            )
            self._from_the_optimum(
                [name for name in self._missing(variables) if scope[name].is_vector]
            )
            self._best_given_the_rest(self._missing(variables))
        self._from_the_optimum(self._missing(variables))
        self._apply(introduced)
        self._from_the_optimum(self._missing(self.lifted.multipliers))
        return self.data.with_values(self.values)

    def _apply(self, formulas: list[EmittedFormula]) -> None:
        for formula in formulas:
            known = self.data.with_values(self.values)
            if formula.target.name not in self.values and formula.needs <= {
                *known.values,
                *known.sizes,
            }:
                self.values[formula.target.name] = formula(known)

    @cached_property
    def _optimum(self) -> Mapping[str, Any]:
        try:
            return best_point(program_of(self.found).assemble(self.data), self.settings)[
                1
            ].given.values
        except NoSolution as error:
            self.failure, scope = str(error), self.found.record.scope
            unknowns = (*self.lifted.variables, *self.lifted.multipliers)
            return {d.name: EmittedFormula(Formula(d, Poly(scope)))(self.data) for d in unknowns}

    def _from_the_optimum(self, names: list[str]) -> None:
        if names:
            self.values |= {name: self._optimum[name] for name in names}
            self.notes.append(f"Not given, and taken from the optimum: {', '.join(names)}.")

    def _best_given_the_rest(self, names: list[str]) -> None:
        if not names:
            return
        problem = self.found.record.problem
        fixed = frozenset(d.name for d in problem.variables) - set(names)
        known = self.data.with_values({name: self.values[name] for name in fixed})
        try:
            assembly = program_of(derived(_with_fixed(problem, fixed))).assemble(known)
            best = assembly.recover(solve_assembly(assembly, self.settings))
        except (NoSolution, ProblemError):
            return  # no choice of them is feasible, and the report will show where
        self.values |= {name: best[name] for name in names}
        self.notes.append(f"Not given, and chosen as best for the rest: {', '.join(names)}.")
