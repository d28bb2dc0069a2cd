"""What a derivation shows about the multipliers that price the constraints."""

from __future__ import annotations

from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Constraint
from svmsym.problem.records import Condition, Record, Step


def strict_signs(record: Record) -> dict[str, str]:
    """The multipliers of variables that are declared positive, with those variables' names.

    They are taken as 0, since an optimum that needs one lies at 0, where it is not attained.
    """
    own = {c.name for c in record.problem.constraints}
    positive = {v.ref: v.name for v in record.problem.variables if v.kind == "positive"}
    added = (c for c in record.lifted.problem.constraints if c.name not in own)
    return {c.name: positive[c.left] for c in added if positive and c.left in positive}


def price_bound(record: Record, constraint: Constraint) -> Condition | None:
    """The dual's constant bound on an inequality's multiplier, wherever that exists."""
    dual, steps = record.qp or record.dual, steps_of(record)
    if not dual or constraint.relation == "==":
        return None
    if any(step.rule == "centre" and step.subject == constraint.name for step in steps):
        return None
    for bound in dual.conditions:
        if bound.relation == "<=" and bound.left == t.Ref(constraint.name, bound.letters):
            renamed = dict(zip(bound.letters, constraint.letters, strict=True))
            covers = {t.reindex(c, renamed) for c in bound.where} <= set(constraint.where)
            roles = {record.scope[name].role for name in t.names_in(bound.right)}
            if covers and roles.isdisjoint(UNKNOWN):
                return bound
    return None


def steps_of(record: Record) -> tuple[Step, ...]:
    """Those that lead to what is solved."""
    return record.steps[: record.qp_steps] if record.qp else record.steps
