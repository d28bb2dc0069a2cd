"""The two ways to an optimum: through the dual where that is a QP, and else on the primal."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.general import best_on_the_primal, support_on_the_primal, unjudged_on_the_primal
from svmsym.api.outcome import Outcome
from svmsym.api.refinement import judged_point
from svmsym.api.remarks import support_rows, uniqueness
from svmsym.api.through_features import best_with_features
from svmsym.errors import DataError, NoSolution
from svmsym.ground.types import Array
from svmsym.numeric.compiled import Assembly, compiled_dual
from svmsym.numeric.data import Data
from svmsym.numeric.form_vectors import form_vectors
from svmsym.numeric.implied import filled_in, implied_by
from svmsym.numeric.optimum import solve_assembly
from svmsym.report import Report, Row
from svmsym.solvers.qp import Answer, Settings
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.kernel_form import features
from svmsym.verification.kkt import kkt_report
from svmsym.verification.measurement import Measurement

_MANY_POINTS = 100


def best_outcome(found: Derived, data: Data, settings: Settings) -> Outcome:
    """The best point that can be reached, as the verifier measures it. It may raise NoSolution."""
    if found.record.qp is None:
        return best_on_the_primal(found, data, settings)
    if _primal_is_smaller(found, data, settings):
        with suppress(NoSolution, DataError):  # the dual says better why there is no optimum
            outcome = best_on_the_primal(found, data, settings)
            if outcome.report.ok or outcome.stopped:
                return outcome
    assembly = compiled_dual(found).assemble(data, share=True)
    return _outcome(assembly, *best_with_features(assembly, settings))


def _primal_is_smaller(found: Derived, data: Data, settings: Settings) -> bool:
    """A quadratic form gives the dual a multiplier for each point, and a dense matrix on them.

    That decides the cost where no other set or dimension is larger.
    """
    points = (data.values[form.points].shape[0] for form in form_vectors(found, data))
    most = max(points, default=0)
    return settings.method == "auto" and most >= max([_MANY_POINTS, *data.sizes.values()])


def judged_outcome(assembly: Assembly, answer: Answer, target: float) -> Outcome:
    answer, measured = judged_point(assembly, answer, target)
    return _outcome(assembly, answer, measured, kkt_report(measured, target))


def _outcome(assembly: Assembly, answer: Answer, measured: Measurement, report: Report) -> Outcome:
    notes, support = uniqueness(assembly, answer, measured), _support(assembly, answer.u, measured)
    return Outcome(measured, report, answer.method, support, answer.stopped, tuple(notes))


def unjudged_optimum(found: Derived, data: Data, settings: Settings) -> dict[str, Any]:
    """A solver's values, for a caller that has them verified as part of something else."""
    if found.record.qp is None or _primal_is_smaller(found, data, settings):
        return unjudged_on_the_primal(found, data, settings)
    assembly = compiled_dual(found).assemble(data, share=True)
    return assembly.recover(solve_assembly(assembly, settings))


def support_of(found: Derived, measured: Measurement) -> Array:
    """What `best_outcome` would say of this point."""
    if found.record.qp is None:
        return support_on_the_primal(found, measured)
    assembly = compiled_dual(found).assemble(measured.given)
    values = filled_in(measured.given, implied_by(found).introduced).values
    u = np.concatenate([[], *(np.ravel(values[name]) for name in assembly.offsets)])
    u = np.pad(u, (0, assembly.qp.size - len(u)))  # the QP's own slacks, which weight no data
    return _support(assembly, u, measured)


def _support(assembly: Assembly, u: Array, measured: Measurement) -> Array:
    x = features(measured.record.lifted.problem)
    held = (numbers for numbers in assembly.squares if x and x.name in numbers.square.root.basis)
    return support_rows((assembly.weights(numbers, u) for numbers in held), measured)


def with_failure(report: Report, failure: str | None) -> Report:
    if failure is None:
        return report
    return replace(
        report, rows=(*report.rows, Row("the problem has an optimum", False, note=failure))
    )
