"""Running a solver on a case, and measuring what it returns against the primal as written."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from svmsym.api.completion import Completion
from svmsym.api.diagnosis import Cause, causes
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.numeric.binding import bind
from svmsym.numeric.data import Data
from svmsym.numeric.optimum import default_target
from svmsym.numeric.values import read_values
from svmsym.printing import always_prints
from svmsym.problem import Problem
from svmsym.problem import tree as t
from svmsym.problem.records import Record
from svmsym.symbolic.engine import derived
from svmsym.testing.case import Case, pasteable
from svmsym.testing.reference import optimum
from svmsym.testing.time_limit import TimedOut
from svmsym.verification.measurement import Measurement

Fit: TypeAlias = Callable[..., Mapping[str, Any]]


@always_prints
class Broken(AssertionError):
    """A solver breaks `condition` on `case`."""

    judged: tuple[Completion, float] | None = None  # an answer that is not optimal to a tolerance

    def __init__(self, condition: str, detail: str, case: Case) -> None:
        super().__init__(condition, detail, case)
        self.condition, self.detail, self.case = condition, detail, case

    @property
    def timed_out(self) -> bool:
        return isinstance(self.__cause__, TimedOut)

    @cached_property
    def causes(self) -> list[Cause]:
        """Sought only when asked for, since shrinking discards most failures."""
        with np.errstate(all="ignore"):
            return list(causes(*self.judged)) if self.judged else []

    def __str__(self) -> str:
        data = textwrap.indent(pasteable(self.case), "    ")
        detail = "\n".join([self.detail, *map(str, self.causes[:1])])
        return f"the solver breaks {self.condition}, on\n\n{data}\n\n{detail}"


@dataclass(frozen=True)
class Answer:
    """`given` is what the solver returned, and `measured` is that with the rest filled in."""

    given: dict[str, Any]
    measured: Measurement
    completion: Completion
    objective: float | None  # where the solver states one


def answer_of(fit: Fit, problem: Problem, case: Case, tolerance: float) -> Answer:
    record, params = derived(problem).record, dict(case.params)
    kernel = params.pop("kernel", None)
    data = bind(record, case.X, case.y, params, kernel)
    copies = deepcopy(params) | ({} if kernel is None else {"kernel": kernel})
    try:
        result = fit(deepcopy(case.X), deepcopy(case.y), **copies)
    except TimedOut as error:
        raise Broken("its time limit", f"{error}.", case) from error
    except Exception as error:
        optimum(problem, case)  # raises, if the solver was right to refuse
        detail = f"fit raised {type(error).__name__}: {error}"
        raise Broken("the rule that a solvable problem is solved", detail, case) from error
    try:
        given, objective = _read(result, record, data)
    except DataError as error:
        detail = f"fit's result cannot be used: {error}"
        raise Broken("the rules for its result", detail, case) from None
    found, target = derived(problem), min(default_target(data), tolerance / 10)
    with np.errstate(all="ignore"):  # as `svmsym.verify` completes a candidate: in its favour
        completion = Completion(found, data, given, target)
        return Answer(given, completion.measured(tolerance), completion, objective)


def _read(result: Any, record: Record, data: Data) -> tuple[dict[str, Any], float | None]:
    unknowns = {declared.name: declared for declared in record.lifted.problem.unknowns}
    objective = None
    if isinstance(result, Mapping) and "objective" not in unknowns:
        result = dict(result)
        if (stated := result.pop("objective", None)) is not None:
            if (number := as_numbers(stated, "objective")).size != 1:
                raise DataError(f"objective must be one number, not of shape {number.shape}")
            objective = number.item()
    given = read_values(result, unknowns, data)
    # `verify` passes over None, which is what CVXPY leaves in a variable when it fails.
    if absent := [str(name) for name, value in dict(result).items() if value is None]:
        raise DataError(f"{absent[0]} is None")
    descriptions = [names for names in (model_names(record.problem), dual_names(record)) if names]
    if not any(given.keys() >= set(names) for names in descriptions):
        wanted = ", or ".join(" and ".join(names) for names in descriptions)
        raise DataError(f"it does not describe a model, so nothing could be checked: give {wanted}")
    return given, objective


def model_names(problem: Problem) -> list[str]:
    """The decision function's variables, apart from its offsets. Without one, every variable."""
    named = t.names_in(problem.decision or t.ZERO)
    used = [v for v in problem.variables if v.name in named]
    slopes = [v for v in used if v.is_vector] or [v for v in used if v.shape]
    return [v.name for v in slopes or used or problem.variables]


def dual_names(record: Record) -> list[str]:
    kept = record.dual.multipliers if record.dual else ()
    every = [d.name for d in record.lifted.problem.multipliers]
    return [name for name in every if name in kept] if set(kept) <= set(every) else every


def is_fair(problem: Problem, case: Case, tolerance: float) -> bool:
    """Whether the tolerance is known to be within reach of float64 on this case."""
    return optimum(problem, case).gap <= tolerance / 4


def allowance(problem: Problem, case: Case, tolerance: float) -> float:
    """How far from the optimum an objective may be. An optimum of 0 has no relative gap."""
    best = optimum(problem, case)
    return tolerance * (1 if best.is_zero else best.scale)
