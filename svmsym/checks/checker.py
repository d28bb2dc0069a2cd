"""Checking every recorded step, with the exact interpreter alone.

Each claim is an identity or a sign at random rational points of small random instances. A wrong
identity survives one such point with a probability of about 1 in 1000, and there are several.
These are exact checks on instances, not proofs for all n and d.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

from svmsym.checks import conditions, lifting, steps
from svmsym.checks.probe import TRIALS, Probe, objection
from svmsym.problem.records import Record
from svmsym.report import Report, Row

Check = Callable[[Probe], None]


def check_record(record: Record) -> Report:
    note = f"Exact checks on {TRIALS} small random instances, not proofs for every size."
    return Report("Step checks", tuple(check_rows(record)), notes=(note,))


def check_rows(record: Record) -> Iterator[Row]:
    probe = cache(partial(Probe, record))
    return (_run(name, check, probe) for name, check in _checks(record))


def _checks(record: Record) -> Iterator[tuple[str, Check]]:
    yield "lifting", lifting.check_lifting
    yield "Lagrangian", conditions.check_lagrangian
    for name in (variable.name for variable in record.lifted.problem.variables):
        yield f"stationarity in {name}", partial(conditions.check_stationarity, name=name)
    yield "KKT system", conditions.check_signs_and_slackness
    for number, step in enumerate(record.steps):
        title = f"step {number + 1}: {step.rule} {step.subject}".strip()
        yield title, partial(steps.check_step, number=number)
    if record.dual is not None:
        yield "dual", steps.check_dual


def _run(name: str, check: Check, probe: Callable[[int, int], Probe]) -> Row:
    try:
        note = objection(lambda trial, attempt: check(probe(trial, attempt)))
    except (KeyError, TypeError, ValueError) as error:
        note = f"it is malformed, or holds a stray name: {error}"
    return Row(name, not note, note=note)
