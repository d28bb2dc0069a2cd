"""A record on one random instance, and the small calculus that its checks share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, TypeAlias

from svmsym.checks.inexact import STEP, Undefined
from svmsym.checks.instances import Instance
from svmsym.checks.interpreter import Values, evaluate, tabulate
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.model import Constraint
from svmsym.problem.primal import Primal
from svmsym.problem.records import Condition, Record

Table: TypeAlias = Any  # from each entry's indices to its exact value
TRIALS, _ATTEMPTS = 3, 21


class Refuted(Exception):
    """Its argument is the claim that was found false."""


def require(holds: object, claim: str) -> None:
    if not holds:
        raise Refuted(claim)


def objection(check: Callable[[int, int], None]) -> str:
    """What is wrong, if anything, in any trial. An attempt that divides by zero is drawn again."""
    for trial in range(TRIALS):
        for attempt in range(_ATTEMPTS):
            try:
                check(trial, attempt)
                break
            except ZeroDivisionError as error:
                cause = isinstance(error, Undefined) and str(error)
            except Refuted as claim:
                return f"it is false that {claim}"
        else:
            return f"every instance that was tried {cause or 'divides by zero or overflows'}"
    return ""


class Probe:
    def __init__(self, record: Record, trial: int, attempt: int = 0) -> None:
        self.record, self.lifted = record, record.lifted.problem
        last = record.steps[-1].after.function if record.steps else record.kkt.lagrangian
        nodes = (*record.problem.expressions, record.problem.decision or t.ZERO, last)
        deep = t.sum_depth(last) > 4
        self.instance = Instance(record.scope, trial, attempt, deep=deep, nodes=nodes)
        self.point = self.instance.point
        self.usual = self.point()  # shared by the checks, so that they can share its values
        self._known: dict[tuple[int, ...], tuple[Any, ...]] = {}
        self._names: dict[int, list[str]] = {}

    def value(self, part: t.Node | Condition | Constraint, values: Values) -> Any:
        """A node's value or a relation's margins, found again only if a name in it has changed."""
        if id(part) not in self._names:
            sides = [part] if isinstance(part, t.Node) else [part.left, part.right, *part.where]
            sides += [part.scale] if isinstance(part, Condition) else []
            self._names[id(part)] = sorted(t.names_in(t.Add(tuple(sides))))
            self._known[id(part),] = (part,)  # kept alive, as are the tables, for their ids' sake
        tables = [values[name] for name in self._names[id(part)]]
        if (key := (id(part), *map(id, tables), 0)) not in self._known:
            found = (
                evaluate(part, values, {}) if isinstance(part, t.Node) else margins(part, values)
            )
            self._known[key] = found, tables
        return self._known[key][0]

    def lagrangian(self, values: Values, problem: Primal | None = None) -> Any:
        """From its definition, with no use of the recorded one."""
        problem = problem or self.lifted
        weighted = (inner(values[c.name], self.value(c, values)) for c in problem.constraints)
        return self.value(problem.objective, values) - sum(weighted)

    def are_signs(self, conditions: Iterable[Condition], values: Values) -> bool:
        """Whether they say u ≥ 0 of exactly the inequalities' multipliers."""
        wanted = [values[c.name] for c in self.lifted.constraints if c.relation != "=="]
        stated = [margins(c, values) if c.relation == ">=" else None for c in conditions]
        return len(stated) == len(wanted) and all(table in stated for table in wanted)


def same(first: Table, second: Table) -> bool:
    """Entry by entry, where the number 0 may stand for a vector."""
    return first.keys() == second.keys() and not any(first[e] + -second[e] for e in first)


def inner(first: Table, second: Table) -> Any:
    return sum(first[entry] * second[entry] for entry in first if first[entry] and second[entry])


def bend(curvature: Table, direction: Table) -> Any:
    """The second derivative along a direction, for a Hessian that is this diagonal."""
    return sum(curvature[entry] * (step * step) for entry, step in direction.items())


def margins(relation: Condition | Constraint, values: Values) -> Table:
    """By how much each entry holds: left − right, or right − left for "<="."""
    difference: t.Node = t.Add((relation.left, t.Neg(relation.right)))
    if isinstance(relation, Condition):
        difference = t.Mul((relation.scale, difference))
    if relation.relation == "<=":
        difference = t.Neg(difference)
    return tabulate(t.when(relation.where, difference), relation.letters, values)


def defined(values: Values, definitions: Iterable[Definition]) -> Values:
    for definition in definitions:
        values = {**values, definition.name: tabulate(definition.value, definition.letters, values)}
    return values


def moved(values: Values, direction: Values, length: int | Fraction) -> Values:
    changed = {
        name: {entry: values[name][entry] + step * length for entry, step in table.items()}
        for name, table in direction.items()
    }
    return {**values, **changed}


def derivatives(
    function: Callable[[Values], Any], values: Values, direction: Values
) -> tuple[Any, Any]:
    """Central differences: exact for a quadratic, and over so short a step as good for the rest."""
    behind, here, ahead = (function(moved(values, direction, n * STEP)) for n in (-1, 0, 1))
    return (ahead - behind) / (2 * STEP), (ahead - 2 * here + behind) / STEP**2
