"""The whole symbolic pipeline, cached: no dual leaves it before its steps have been checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from svmsym.checks.checker import check_record
from svmsym.errors import ProblemError
from svmsym.problem.model import Problem
from svmsym.problem.primal import quoting, refusal
from svmsym.problem.ranges import range_of
from svmsym.problem.records import Record
from svmsym.problem.tree import names_in
from svmsym.report import Row
from svmsym.symbolic.all_sizes import identity_rows
from svmsym.symbolic.elimination import Elimination, eliminate, state_conditions

_MOST_SHORTENED = 16  # multipliers by name; with more, each step is slow and none makes it brief


@dataclass(frozen=True, eq=False)
class Derived:
    """Where `elimination` is None, `failure` holds the arguments of the error that says why."""

    problem: Problem
    record: Record
    elimination: Elimination | None
    failure: tuple[object, ...] = ()

    @cached_property
    def identities(self) -> tuple[Row, ...]:
        """What is known of each step's identity for all sizes."""
        return tuple(identity_rows(self.record))

    def require_dual(self) -> Elimination:
        if self.elimination is None:
            with quoting(self.record.problem.text, self.record.problem.source):
                raise ProblemError(*self.failure)  # type: ignore[arg-type]
        return self.elimination


def derived(problem: Problem, given: Mapping[str, Any] | None = None) -> Derived:
    """A parameter that may be 0, as in λ‖θ‖², is taken as positive unless `given` makes it 0.

    That yields the textbook's dual, which divides by it. `given` may spell lambda as lambda_.
    """
    weights = _weights_of_squares(problem)
    values = {name.removesuffix("_"): value for name, value in (given or {}).items()}
    chosen = (values.get(name, problem.declarations[name].default) for name in weights)
    if any(map(_is_zero, chosen)):
        weights = frozenset()
    return _derived(problem, problem.source, weights)


def _is_zero(value: Any) -> bool:
    """What is no number is refused later, where the data is bound."""
    try:
        return bool(np.any(np.asarray(value, dtype=float) <= 0))
    except (TypeError, ValueError, OverflowError):
        return False


def _with_positive(problem: Problem, names: frozenset[str]) -> Problem:
    declarations = {
        name: replace(declared, kind="positive") if name in names else declared
        for name, declared in problem.declarations.items()
    }
    return replace(problem, declarations=declarations) if names else problem


@lru_cache(maxsize=128)
def _weights_of_squares(problem: Problem) -> frozenset[str]:
    """The nonnegative parameters that would make some variable's curvature positive."""
    parameters = (d for d in problem.givens if d.role == "param" and not d.letters)
    names = frozenset(d.name for d in parameters if d.kind == "nonnegative")
    if not names:
        return names
    with quoting(problem.text, problem.source):
        record = state_conditions(problem)
    hopeful = {**record.scope, **_with_positive(problem, names).declarations}
    return names & {
        name
        for stated in record.kkt.stationarity
        if not range_of(stated.curvature, record.scope).is_positive
        if range_of(stated.curvature, hopeful).is_positive
        for name in names_in(stated.curvature)
    }


@lru_cache(maxsize=128)
def _derived(stated: Problem, source: str | None, positive: frozenset[str]) -> Derived:
    with quoting(stated.text, source):
        conditions = state_conditions(_with_positive(stated, positive))
        shorten = len(conditions.lifted.problem.multipliers) <= _MOST_SHORTENED
        found = _eliminated(stated, conditions, shorten=shorten)
        checks = check_record(found.record)
        if shorten and (not checks.ok or found.failure):
            # The steps that only shorten a dual must not cost the problem its dual.
            longer = _eliminated(stated, conditions, shorten=False)
            if len(longer.record.steps) != len(found.record.steps):
                found, checks = longer, check_record(longer.record)
        # With many multipliers the identities are slow to decide, and wait for `check`.
        identities = found.identities if shorten and checks.ok else ()
        if failures := (*checks.failures, *(row for row in identities if row.ok is False)):
            found.require_dual()  # if there is none, its reason says more
            row = failures[0]
            reason = (
                f"the derivation could not be confirmed, so it is withheld ({row.name}: {row.note})"
            )
            raise refusal(reason, stated.objective.place)
    return found


def _eliminated(stated: Problem, conditions: Record, *, shorten: bool) -> Derived:
    try:
        return Derived(stated, *eliminate(conditions, shorten=shorten))
    except ProblemError as error:
        return Derived(stated, conditions, None, error.args)
