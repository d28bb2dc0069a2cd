"""Checking every recorded step, with the exact interpreter alone.

Each claim is an identity or a sign at random rational points of small random instances. A wrong
identity survives one such point with a probability of about 1 in 1000, and there are several.
These are checks on instances, exact but for functions such as log, not proofs for all n and d.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

from svmsym.atoms import SQUARE
from svmsym.checks import conditions, curved, lifting, steps
from svmsym.checks.instances import is_inexact
from svmsym.checks.probe import TRIALS, Probe, objection
from svmsym.problem import formulas
from svmsym.problem import tree as t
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
    for atom in _functions(record):
        yield f"the function {atom.name}", partial(curved.check_function, atom=atom)
    yield "lifting", lifting.check_lifting
    yield "Lagrangian", conditions.check_lagrangian
    for name in (variable.name for variable in record.lifted.problem.variables):
        yield f"stationarity in {name}", partial(conditions.check_stationarity, name=name)
    yield "KKT system", conditions.check_signs_and_slackness
    if record.kkt.curved or record.qp is None:
        yield "curved terms", curved.check_curved_terms
    for number, step in enumerate(record.steps):
        title = f"step {number + 1}: {step.rule} {step.subject}".strip()
        yield title, partial(steps.check_step, number=number)
    if record.dual is not None:
        yield "dual", steps.check_dual


def _functions(record: Record) -> list[t.Atom]:
    """The atoms whose formulas the derivation rests on. Pieces are tested with the lifting."""
    terms = [*record.kkt.curved, *(step.term for step in record.steps if step.term)]
    nodes = [*record.problem.expressions, *record.lifted.problem.expressions]
    nodes += [side for term in terms for c in term.domain for side in (c.left, c.right)]
    parts = t.walk(t.Add((*nodes, *(term.least for term in terms))))
    atoms = {formulas.atom_of(part) for part in parts if is_inexact(part)}  # type: ignore[arg-type]
    atoms |= {term.function.atom for term in terms if isinstance(term.function, t.Call)}
    atoms |= {SQUARE for term in terms if isinstance(term.function, t.SquaredNorm)}
    return sorted(atoms, key=repr)


def _run(name: str, check: Check, probe: Callable[[int, int], Probe]) -> Row:
    try:
        note = objection(lambda trial, attempt: check(probe(trial, attempt)))
    except (AssertionError, KeyError, TypeError, ValueError) as error:
        note = f"it is malformed, or holds a stray name: {error}"
    return Row(name, not note, note=note)
