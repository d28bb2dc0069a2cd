"""The lifted problem has the same optimum as the user's.

At their definitions the new variables reproduce the problem and lie on their constraints, and
moving them off gains nothing.
"""

from __future__ import annotations

from fractions import Fraction

from svmsym.checks.interpreter import KEEP_SIGNS, Values, evaluate, holds, positions
from svmsym.checks.probe import Probe, Table, defined, margins, require, same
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
    signed = [v for v in problem.variables if v.kind in ("nonnegative", "positive")]
    stated = {c.left for c in added if (c.relation, c.right) == (">=", t.ZERO)}
    bounded = _kept_positive(probe)
    has_signs = all(v.ref in stated or v.name in bounded for v in signed)
    require(has_signs, "declared signs are constraints")
    for _ in range(_POINTS if definitions else 1):
        values = {**probe.point(own, spread=True), KEEP_SIGNS: {}}
        values |= {v.name: _magnitudes(values[v.name]) for v in signed}
        at_definitions = defined(values, definitions)
        _reproduces_the_problem(probe, at_definitions, added)
        inside = {name: _magnitudes(at_definitions[name]) for name in bounded}
        _moving_gains_nothing(probe, at_definitions, {**at_definitions, **inside}, added)


def _magnitudes(table: Table) -> Table:
    return {entry: abs(value) for entry, value in table.items()}


def _kept_positive(probe: Probe) -> set[str]:
    """The variables that are an argument of a function which takes none below 0."""
    return {
        argument.name
        for part in t.walk(t.Add(probe.lifted.expressions))
        if isinstance(part, t.Call) and not probe.lifted.is_constant(part)
        for position, argument in enumerate(part.arguments)
        if isinstance(argument, t.Ref) and part.atom.argument(position).domain.sign > 0
    }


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
        is_met = not any(entries) if new.relation == "==" else min(entries) >= 0
        require(is_met, f"the new constraint {new.name} holds at the definitions")


def _moving_gains_nothing(
    probe: Probe, at_definitions: Values, values: Values, added: list[Constraint]
) -> None:
    """`values` lie in every domain. Each new variable moves away from its own constraints."""
    moved = dict(values)
    owner: dict[str, str] = {}
    for definition in probe.record.lifted.definitions:
        name, declared = definition.name, probe.record.scope[definition.name]
        own = [c for c in added if declared.ref in (c.left, getattr(c.left, "left", None))]
        owner |= dict.fromkeys((c.name for c in own), name)
        [relation], count = {c.relation for c in own}, len(declared.letters)
        tight = {
            entry[:count]
            for c in own
            for (entry, room), at in zip(
                margins(c, at_definitions).items(), positions(c.letters, values), strict=True
            )
            if not room and holds(c.where, values, at)
        }
        existing = {entry for entry, value in probe.instance.draw([name])[name].items() if value}
        require(existing <= tight, f"a constraint holds {name} at its definition")
        if relation == "==" and own[0].left == declared.ref:  # it follows those before it
            old, new = (margins(own[0], point) for point in (values, moved))
            moved[name] = {e: a + old[e] + -new[e] for e, a in values[name].items()}
            del owner[own[0].name]
        elif relation != "==":
            share = Fraction(probe.instance.random.randrange(3), 3) * (-1) ** (relation == "<=")
            may_leave_zero = share > 0 or name not in _kept_positive(probe)
            moved[name] = {
                entry: a + share * (abs(a) or (may_leave_zero and entry in existing))
                for entry, a in values[name].items()
            }
    before, after = (evaluate(probe.lifted.objective, point, {}) for point in (values, moved))
    require(after >= before, "moving a new variable gains nothing")
    for constraint in probe.lifted.constraints:
        fixed = {name: values[name] for name in [owner.get(constraint.name)] if name}
        before, after = margins(constraint, values), margins(constraint, moved | fixed)
        if constraint.relation == "==":
            require(same(before, after), f"moving a new variable leaves {constraint.name} alone")
        else:
            harder = all(after[entry] <= before[entry] for entry in before)
            require(harder, f"moving a new variable does not ease {constraint.name}")
