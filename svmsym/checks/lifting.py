"""The lifted problem has the same optimum as the user's.

At their definitions the new variables reproduce the problem and lie on their constraints, and
moving them off gains nothing.
"""

from __future__ import annotations

from svmsym.checks.interpreter import Values, evaluate, tabulate
from svmsym.checks.probe import Probe, defined, margins, require, same
from svmsym.problem import tree as t
from svmsym.problem.model import Constraint

_POINTS = 12  # at varied magnitudes, so that each of an atom's pieces sometimes counts


def check_lifting(probe: Probe) -> None:
    problem, lifted = probe.record.problem, probe.lifted
    definitions = probe.record.lifted.definitions
    own = {variable.name for variable in problem.variables}
    expected = own | {definition.name for definition in definitions}
    require({v.name for v in lifted.variables} == expected, "the variables are kept")
    written = {constraint.name for constraint in problem.constraints}
    require(written <= {c.name for c in lifted.constraints}, "every constraint is kept")

    added = [c for c in lifted.constraints if c.name not in written]
    signed = [v for v in problem.variables if v.kind == "nonnegative"]
    stated = {(c.left, c.relation, c.right) for c in added}
    require(all((v.ref, ">=", t.ZERO) in stated for v in signed), "declared signs are constraints")
    for _ in range(_POINTS if definitions else 1):
        values = dict(probe.point(own, spread=True))
        values |= {v.name: {e: abs(x) for e, x in values[v.name].items()} for v in signed}
        at_definitions = defined(values, definitions)
        _reproduces_the_problem(probe, at_definitions, added)
        _moving_gains_nothing(probe, at_definitions, added)


def _reproduces_the_problem(probe: Probe, values: Values, added: list[Constraint]) -> None:
    problem, lifted = probe.record.problem, {c.name: c for c in probe.lifted.constraints}
    objective = evaluate(problem.objective, values, {}) * (1 if problem.sense == "minimize" else -1)
    require(evaluate(probe.lifted.objective, values, {}) == objective, "the objective is kept")
    for old in problem.constraints:
        new = lifted[old.name]
        kept = new.relation == old.relation and same(margins(new, values), margins(old, values))
        require(kept, f"{old.name} keeps its meaning")
    for new in added:
        entries = margins(new, values).values()
        holds = not any(entries) if new.relation == "==" else min(entries) >= 0
        require(holds, f"the new constraint {new.name} holds at the definitions")


def _moving_gains_nothing(probe: Probe, values: Values, added: list[Constraint]) -> None:
    moved = values
    for definition in probe.record.lifted.definitions:
        own = [c for c in added if c.left == t.Ref(definition.name, definition.letters)]
        room = [margins(constraint, values) for constraint in own]
        tight = (any(not table[entry] for table in room) for entry in values[definition.name])
        require(all(tight), f"a constraint holds {definition.name} at its definition")
        table, *others = (tabulate(c.right, c.letters, moved) for c in own)
        if own[0].relation != "==":
            extreme, side = (max, 1) if own[0].relation == ">=" else (min, -1)
            extra = side * probe.instance.random.randrange(3)
            table = {entry: extreme(b[entry] for b in (table, *others)) + extra for entry in table}
        moved = {**moved, definition.name: table}
    before, after = (evaluate(probe.lifted.objective, point, {}) for point in (values, moved))
    require(after >= before, "moving a new variable gains nothing")
    for constraint in probe.lifted.constraints:
        if constraint not in added and constraint.relation != "==":
            before, after = margins(constraint, values), margins(constraint, moved)
            harder = all(after[entry] <= before[entry] for entry in before)
            require(harder, f"moving a new variable does not ease {constraint.name}")
