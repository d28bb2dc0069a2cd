"""The whole symbolic pipeline, cached: no dual leaves it before its steps have been checked."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from svmsym.errors import ProblemError
from svmsym.problem.model import Problem, quoting, refusal
from svmsym.report import Report
from svmsym.symbolic.checker import check_record
from svmsym.symbolic.elimination import Elimination, eliminate, state_conditions
from svmsym.symbolic.records import Record


@dataclass(frozen=True, eq=False)
class Derived:
    """Where `elimination` is None, `failure` holds the arguments of the error that says why."""

    record: Record
    elimination: Elimination | None
    checks: Report
    failure: tuple[object, ...] = ()

    def require_dual(self) -> Elimination:
        if self.elimination is None:
            with quoting(self.record.problem.text, self.record.problem.source):
                raise ProblemError(*self.failure)  # type: ignore[arg-type]
        return self.elimination


def derived(problem: Problem) -> Derived:
    return _derived(problem, problem.source)


@lru_cache(maxsize=128)
def _derived(problem: Problem, source: str | None) -> Derived:
    with quoting(problem.text, source):
        record, elimination, failure = state_conditions(problem), None, ()
        try:
            record, elimination = eliminate(record)
        except ProblemError as error:
            failure = error.args
        checks = check_record(record)
        if not checks.ok:
            row = checks.failures[0]
            reason = (
                f"the derivation could not be confirmed, so it is withheld ({row.name}: {row.note})"
            )
            raise refusal(reason, problem.objective.place)
    return Derived(record, elimination, checks, failure)
