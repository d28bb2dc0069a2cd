"""Thresholds that cut one score into ordered classes, where the problem has them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from svmsym.problem import tree as t
from svmsym.problem.lifting import lift
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.positions import split
from svmsym.problem.primal import Constraint
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.structure import on_samples

_STEPS = {"==": 0, "<=": 0, "<": 1}  # from a class to the least j that stands so to it


@lru_cache(maxsize=128)
def upper_thresholds(problem: Problem, target: Declaration) -> tuple[str, int, float] | None:
    """b, s and c, where the constraints push the scores of each class k below c·b[k + s]."""
    lifted = lift(problem).problem
    assert problem.decision is not None
    found = {
        bound
        for constraint in lifted.constraints
        for row in constraint.letters
        if row.size == target.letters[0].size and constraint.relation != "=="
        for bound in _bounds(
            constraint,
            on_samples(problem.decision, row, training=True),
            t.Ref(target.name, (row,)),
            lifted.declarations,
        )
    }
    return found.pop() if len(found) == 1 else None


def _bounds(
    constraint: Constraint, score: t.Node, label: t.Ref, scope: Scope
) -> Iterator[tuple[str, int, float]]:
    """The constraint must read score − c·b[j] + … ≤ 0, with j tied to the label."""
    own = expand(score, scope).assuming(constraint.where)
    rest = expand(constraint.residual, scope).assuming(constraint.where) - own
    if any(scope[name].role == "variable" for name in rest.names() & own.names()):
        return
    steps: dict[t.Index | t.Number, int] = {label: 0}
    for condition in constraint.where:
        left, relation, right = condition.left, str(condition.relation), condition.right
        if right == label:
            left, relation, right = right, relation.replace(">", "<"), left
            if "<" in condition.relation:
                continue
        if left == label and relation in _STEPS:
            steps[right] = _STEPS[relation]
    for monomial, coefficient in rest:
        match monomial.factors:
            case ((t.Ref(name, (index,)), 1),) if coefficient.is_number and not monomial.bound:
                base, by = split(index)
                if base in steps and scope[name].role == "variable":
                    yield name, steps[base] + by, -float(coefficient)
