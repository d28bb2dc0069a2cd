"""Filling in what a candidate leaves out, always in the candidate's favour."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from svmsym.api.paths import best_outcome, unjudged_optimum
from svmsym.errors import DataError, NoSolution, ProblemError
from svmsym.numeric.compiled import zero_value
from svmsym.numeric.data import Data
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.numeric.psd import with_hidden_points, without_hidden_points
from svmsym.problem import Declaration, Problem
from svmsym.solvers.qp import Settings
from svmsym.symbolic.engine import Derived, derived
from svmsym.verification.kkt import kkt_report, measure
from svmsym.verification.measurement import Measurement


class Completion:
    """`point` is complete. `failure` says why the problem has no optimum, where that was needed."""

    def __init__(
        self,
        found: Derived,
        data: Data,
        given: dict[str, Any],
        target: float,
        like: Completion | None = None,
    ) -> None:
        self.found, self.data, self.point = found, data, data.with_values(given)
        self.given, self._like = given, like
        self._target, self.settings = target, Settings(target)
        self.notes: list[str] = []
        self.failure: str | None = None

        implied, problem = implied_by(found), found.record.problem
        self.point = filled_in(self.point, implied.eliminated)
        if any(variable.name in given for variable in problem.variables):
            # Multipliers and an offset describe a model of their own: that is the one to judge.
            own = [f for f in implied.vectors if f.target.name in problem.declarations]
            self.point = filled_in(self.point, own)
            self._take_from_the_optimum(v for v in problem.variables if v.is_vector)
            self._choose_the_best(problem)
        self._take_from_the_optimum(problem.variables)
        self.point = filled_in(self.point, implied.introduced)
        self._take_from_the_optimum(found.record.lifted.problem.multipliers)

    def instead(self, given: dict[str, Any], data: Data | None = None) -> Completion:
        """Another candidate. On the same data, the optimum is not sought twice."""
        like = self if data is None else None
        return Completion(self.found, data or self.data, given, self._target, like)

    def measured(self, tolerance: float) -> Measurement:
        """Any multipliers give a true bound, so those that are only noise may be tried as 0."""
        first = measure(self.found.record, self.point, tolerance)
        if kkt_report(first, tolerance).ok:
            return first
        multipliers = self.found.record.lifted.problem.multipliers
        given = {
            d.name: self.point.values[d.name]
            for d in multipliers
            if d.size not in self.data.kernels
        }
        largest = max((np.abs(value).max() for value in given.values()), default=0.0)
        for noise in (tolerance * largest / 100, tolerance * largest):
            cleared = {name: value * (np.abs(value) > noise) for name, value in given.items()}
            if any(np.any(cleared[name] != value) for name, value in given.items()):
                retried = measure(self.found.record, self.point.with_values(cleared), tolerance)
                if kkt_report(retried, tolerance).ok:
                    self.notes.append(f"Multipliers within {noise:.1g} of 0 were taken as 0.")
                    return retried
        return first

    def _missing(self, declarations: Iterable[Declaration]) -> list[str]:
        return [d.name for d in declarations if d.name not in self.point.values]

    def _add(self, names: list[str], source: Mapping[str, Any], how: str) -> None:
        self.point = self.point.with_values({name: source[name] for name in names})
        self.notes.append(f"Not given, and {how}: {', '.join(names)}.")

    @cached_property
    def optimum(self) -> Measurement | None:
        if self._like:
            best, self.failure = self._like.optimum, self._like.failure
            return best
        try:
            outcome = best_outcome(self.found, self.data, self.settings)
        except NoSolution as error:
            self.failure = str(error)
            return None
        self.failure = outcome.failure
        return outcome.measured

    def _take_from_the_optimum(self, declarations: Iterable[Declaration]) -> None:
        if not (names := self._missing(declarations)):
            return
        scope = self.found.record.scope
        zeros = {
            name: zero_value(scope[name], scope, self.data) for name in names if not self.optimum
        }
        self._add(
            names, self.optimum.given.values if self.optimum else zeros, "taken from the optimum"
        )

    def _choose_the_best(self, problem: Problem) -> None:
        """Solve for the missing variables, with the given ones held fixed."""
        if not (names := self._missing(problem.variables)):
            return
        fixed = frozenset(v.name for v in problem.variables) - set(names)
        known = self.data.with_values({name: self.point.values[name] for name in fixed})
        try:
            smaller = _with_fixed(problem, fixed)  # it may give the same names to other points
            known = with_hidden_points(smaller, without_hidden_points(problem, known))
            best = unjudged_optimum(derived(smaller), known, self.settings)
        except (NoSolution, ProblemError, DataError):
            return  # no choice of them is feasible or finite, and the report will show where
        self._add(names, best, "chosen as best for the rest")


@lru_cache(maxsize=128)
def _with_fixed(problem: Problem, fixed: frozenset[str]) -> Problem:
    """The problem over its other variables, with these as parameters."""
    declarations = {
        name: replace(declared, role="param") if name in fixed else declared
        for name, declared in problem.declarations.items()
    }
    is_settled = replace(problem, declarations=declarations).is_constant
    settled = {c.name for c in problem.constraints if is_settled(c.residual)}
    return replace(
        problem,
        declarations={name: d for name, d in declarations.items() if name not in settled},
        constraints=tuple(c for c in problem.constraints if c.name not in settled),
        decision=None,
    )
