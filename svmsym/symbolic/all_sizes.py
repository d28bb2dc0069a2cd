"""Each step's identity, decided in the canonical form with the sizes symbolic.

This shares the engine's algebra, so it stands beside the checks on instances. An identity whose
sides do not cancel is false only if the interpreter finds a point at which they differ.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from svmsym.checks.curved import expression
from svmsym.checks.probe import TRIALS
from svmsym.checks.witnesses import where_nonzero
from svmsym.errors import ProblemError
from svmsym.problem import tree as t
from svmsym.problem.programs import margin_of, substituted
from svmsym.problem.records import Condition, Record, Step
from svmsym.report import Report, Row
from svmsym.symbolic.algebra import Poly, expand
from svmsym.symbolic.normal_form import is_zero, normal

Identity = tuple[list[t.Node], list[t.Node]]  # the terms of its two sides
HOLDS = "its identity holds for all sizes"
UNDECIDED = "its identity is not decided for all sizes, and was only checked on instances"


def identity_rows(record: Record) -> Iterator[Row]:
    """`ok` is None where the identity is not decided."""
    expanded = cache(partial(expand, scope=record.scope))
    for name, identity in _identities(record):
        yield _decided(name, identity, record, expanded)


def with_identities(checks: Report, identities: Iterable[Row]) -> Report:
    """The checks on instances, each with what is known of its identity."""
    known, rows = {row.name: row for row in identities}, []
    for row in checks.rows:
        own = known.get(row.name) if row.ok else None
        rows.append(replace(row, ok=own.ok is not False, note=own.note) if own else row)
    proved = sum(row.note == HOLDS for row in rows)
    note = (
        f"{proved} of {len(known)} identities hold for all sizes. All else was checked exactly on "
        f"{TRIALS} small random instances, which are not proofs for every size."
    )
    return replace(checks, rows=tuple(rows), notes=(note,))


def _decided(
    name: str, identity: Identity, record: Record, expanded: Callable[[t.Node], Poly]
) -> Row:
    left, right = ([part for node in side for part in _terms(node)] for side in identity)
    # Most terms of a stage are the very trees of the stage before.
    spare = Counter(map(id, left))
    spare.subtract(map(id, right))
    parts = {id(part): part for part in (*left, *right)}
    left, right = ([parts[key] for key in counts.elements()] for counts in (+spare, -spare))
    difference = t.subtract(t.add(left), t.add(right))
    with suppress(ProblemError):  # it outgrew the algebra's limits
        sides = (
            Poly(record.scope, (term for part in side for term in expanded(part)), canonical=True)
            for side in (left, right)
        )
        if next(sides) == next(sides) or is_zero(normal(difference, record.scope)):
            return Row(name, True, note=HOLDS)
    if witness := where_nonzero(difference, record):
        return Row(name, False, note=f"its identity does not hold for all sizes: {witness}")
    return Row(name, None, note=UNDECIDED)


def _terms(node: t.Node) -> tuple[t.Node, ...]:
    return node.terms if isinstance(node, t.Add) else (node,)


def _identities(record: Record) -> Iterator[tuple[str, Identity]]:
    problem, lagrangian = record.lifted.problem, record.kkt.lagrangian
    weighted = (_paired(c.name, c.letters, c.residual, record) for c in problem.constraints)
    yield "Lagrangian", ([lagrangian], [problem.objective, *weighted])
    for number, step in enumerate(record.steps):
        left, right = _of_a_step(step, record)
        if not number:
            left, right = [*left, lagrangian], [*right, step.before.function]
        yield f"step {number + 1}: {step.rule} {step.subject}".strip(), (left, right)
    if dual := record.dual:
        gain = dual.objective if dual.sense == "maximize" else t.negate(dual.objective)
        yield "dual", ([gain], [record.steps[-1].after.function])


def _paired(name: str, letters: tuple[t.Letter, ...], node: t.Node, record: Record) -> t.Node:
    entry, (where, body) = t.Ref(name, letters), t.guarded(node)
    product = t.Dot(entry, body) if record.scope[name].is_vector else t.Mul((entry, body))
    return t.sum_over(letters, t.when(where, product))


def _of_a_step(step: Step, record: Record) -> Identity:
    """The function plus each condition times its price is kept, under the step's substitution."""

    def priced(condition: Condition) -> t.Node:
        where, margin = t.guarded(margin_of(condition))
        scaled = t.when(where, t.multiply([condition.scale, margin]))
        return _paired(condition.price, condition.letters, scaled, record)

    before, after = step.before.conditions, step.after.conditions
    if step.rule in ("maximise", "implied"):  # these drop conditions, and may loosen an equality
        kinds = [{(c.price, c.relation == "==") for c in side} for side in (before, after)]
        kept = {price for price, _ in kinds[0] & kinds[1]}
        before, after = (tuple(c for c in side if c.price in kept) for side in (before, after))
    if step.term:  # its domain is judged on instances
        after = tuple(c for c in after if c.price in {old.price for old in before})
    change = step.substitution
    same = set(map(id, before)) & set(map(id, after))
    idle = {
        id(c)
        for c in before
        if id(c) in same
        if not change or change.name not in {c.price, *t.names_in(t.Add((c.left, c.right)))}
    }
    left, right = (
        [*_terms(stage.function), *(priced(c) for c in conditions if id(c) not in idle)]
        for stage, conditions in ((step.before, before), (step.after, after))
    )
    if term := step.term:
        over = partial(t.sum_over, term.letters)
        left.append(over(t.when(term.where, term.least)))
        right.append(over(t.when(term.where, expression(term))))
    elif change:
        side = right if step.rule == "conjugate" else left
        side[:] = [substituted(n, change) if change.name in t.names_in(n) else n for n in side]
    return left, right
