"""The steps that write a dual more briefly, by removing multipliers or conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from svmsym.checks.inexact import Undefined
from svmsym.checks.interpreter import InDomain, Values, evaluate, tabulate
from svmsym.checks.probe import Probe, defined, margins, require, same
from svmsym.problem import tree as t
from svmsym.problem.records import Condition, Step

_DRAWS = 24
_POINTS = 2  # that meet the dual's inequalities
_LENGTHS = [Fraction(n) for n in ("1/1024", "-1/1024", "3/4", "-3/4")]


def _meets(conditions: Sequence[Condition], values: Values) -> bool:
    """Whether the inequalities among them hold."""
    try:
        tables = [margins(c, InDomain(values)) for c in conditions if c.relation != "=="]
    except Undefined:
        return False
    return all(margin >= 0 for table in tables for margin in table.values())


def _names(condition: Condition) -> set[str]:
    return t.names_in(t.Add((condition.left, condition.right)))


def _dropped(step: Step) -> list[Condition]:
    prices = {condition.price for condition in step.after.conditions}
    require(prices <= {c.price for c in step.before.conditions}, "no condition is added")
    dropped = [c for c in step.before.conditions if c.price not in prices]
    require(all(c.relation != "==" for c in dropped) or step.rule == "implied", "equalities stay")
    return dropped


def check_centre(probe: Probe, step: Step) -> None:
    old, new = step.substitution, step.introduced
    assert old is not None and new is not None
    require(old.name == step.subject and step.way_back == (old,), "the old multiplier is recovered")
    for first, second in ((old, new), (new, old)):
        values = probe.point()
        there_and_back = defined(values, (first, second))[second.name]
        require(same(there_and_back, values[second.name]), "the change is one to one")
        require(first.name not in t.names_in(first.value), "each is given by the other")


def check_implied(probe: Probe, step: Step) -> None:
    dropped, values = _dropped(step), probe.usual
    require(step.substitution is None and not step.way_back, "nothing is substituted")
    functions = (probe.value(stage.function, values) for stage in (step.before, step.after))
    require(next(functions) == next(functions), "the function keeps its value")
    old = {condition.price: condition for condition in step.before.conditions}
    for kept in (c for c in step.after.conditions if c is not old[c.price]):
        unchanged = same(margins(kept, values), margins(old[kept.price], values))
        require(unchanged, "the other conditions remain")
    for condition in dropped:
        own = sorted(_names(condition) & {*step.before.multipliers})
        others = [c for c in step.after.conditions if _names(c).intersection(own)]
        if condition.relation == "==":
            sizes = (
                {e: abs(m) for e, m in margins(c, values).items()} for c in (condition, *others)
            )
            ours, *theirs = sizes
            require(not any(ours.values()) or ours in theirs, "the equality is repeated")
            continue
        is_implied = any(_implies(probe, step, other, condition) for other in (None, *others))
        require(is_implied, "another condition implies it")


def _implies(probe: Probe, step: Step, kept: Condition | None, dropped: Condition) -> bool:
    """Given the signs that stay, `dropped` holds by more than a multiple of `kept` does."""
    if kept and kept.relation == "==":
        return False
    signs = (c for c in step.after.conditions if (c.relation, c.right) == (">=", t.ZERO))
    signed = {c.left.name for c in signs if isinstance(c.left, t.Ref) and _is_whole(c, probe)}
    names = (_names(dropped) | _names(kept or dropped)) & {*step.before.multipliers}
    pairs = []
    for number in range(_DRAWS):
        point = dict(probe.point(names, spread=True))
        for name in names & signed:  # the first point shows the factor, with the rest at 0
            share = number > 0 or name in _names(dropped)
            point[name] = {entry: abs(value) * share for entry, value in point[name].items()}
        with suppress(Undefined):
            pairs.append([min(margins(c, point).values()) if c else 0 for c in (dropped, kept)])
    factors = [1, *(ours / theirs for ours, theirs in pairs[:2] if ours * theirs > 0)]
    holds = (all(ours >= factor * theirs for ours, theirs in pairs) for factor in factors)
    return len(pairs) > _DRAWS // 2 and any(holds)


def _is_whole(sign: Condition, probe: Probe) -> bool:
    """Whether it is on every entry of one name."""
    entries = tabulate(t.when(sign.where, sign.left), sign.letters, probe.usual).values()
    own = probe.usual[sign.left.name].values() if isinstance(sign.left, t.Ref) else ()
    return set(own) - {0} <= set(entries)


def check_maximise(probe: Probe, step: Step) -> None:
    """The value put in is allowed, and no other is better for the function or any condition."""
    best, dropped, name = step.substitution, _dropped(step), step.subject
    assert best is not None
    require(best.name == name and step.way_back == (best,), "the best value is the way back")
    require(name not in t.names_in(best.value), "it is given by the others")
    require(all(name in _names(c) for c in dropped), "only its own conditions are dropped")
    old = {condition.price: condition for condition in step.before.conditions}
    values = defined(probe.point(typed=True), [best])
    functions = (probe.value(stage.function, values) for stage in (step.before, step.after))
    require(next(functions) == next(functions), "the function keeps its value")
    goals = []
    for new in step.after.conditions:
        if new is old[new.price] and name not in _names(new):
            continue
        ours, theirs = margins(new, values), margins(old[new.price], values)
        is_loosened = old[new.price].relation == "==" != new.relation and name in _names(
            old[new.price]
        )
        sign = -1 if is_loosened and not same(ours, theirs) else 1
        require(
            same(ours, {e: sign * m for e, m in theirs.items()}), "the conditions take the value"
        )
        require(name not in _names(new), "no condition holds it any more")
        require(
            is_loosened or (old[new.price].relation == "==") == (new.relation == "=="), "same kind"
        )
        if name in _names(old[new.price]):
            require(new.relation != "==", "no equality that stays holds it")
            goals.append((old[new.price], sign, is_loosened))
    for point in _points(probe, step):
        with suppress(Undefined):  # the dual has no value there
            _is_best(probe, step, defined(point, [best]), dropped, goals)


def _points(probe: Probe, step: Step) -> list[Values]:
    """Points that meet the inequalities which share a multiplier with the subject's best value."""
    assert step.substitution is not None
    held = t.names_in(step.substitution.value) & {*step.after.multipliers}
    near = [c for c in step.after.conditions if _names(c) & held]
    found: list[Values] = []
    names, point = (
        held.union(*map(_names, near)) & {*step.after.multipliers},
        probe.point(typed=True),
    )
    for _ in range(_DRAWS):
        point = {**point, **probe.instance.draw(names, typed=True, spread=True)}
        found += [point] * (_meets(near, point) and _has_value(step, point))
        if len(found) == _POINTS:
            break
    return found or [point]


def _has_value(step: Step, values: Values) -> bool:
    with suppress(Undefined):
        return evaluate(step.after.function, InDomain(values), {}) is not None
    return False


def _is_best(
    probe: Probe,
    step: Step,
    values: Values,
    dropped: list[Condition],
    goals: list[tuple[Condition, int, bool]],
) -> None:
    def scores(point: Values) -> Iterator[Any]:
        yield evaluate(step.before.function, InDomain(point), {})
        for condition, sign, _ in goals:
            yield from (sign * margin for margin in margins(condition, point).values())

    name, best = step.subject, list(scores(values))
    require(_meets(dropped, values), "the value meets the conditions that are dropped")
    table, exists = values[name], probe.instance.draw([name])[name]
    for moving in ({entry for entry in table if exists[entry]}, *({e} for e in table if exists[e])):
        for length in _LENGTHS:
            moved = {e: a + (e in moving) * length * (abs(a) or 1) for e, a in table.items()}
            with suppress(Undefined):
                if _meets(dropped, other := {**values, name: moved}):
                    beaten = any(new > old for new, old in zip(scores(other), best, strict=True))
                    require(not beaten, "no other value is better")
    for condition, sign, _ in (goal for goal in goals if goal[2]):
        # An equality becomes an inequality only if raising the subject takes up slack for free.
        raised = {**values, name: {e: a + bool(exists[e]) for e, a in table.items()}}
        twice = {**values, name: {e: a + 2 * bool(exists[e]) for e, a in table.items()}}
        here, once, again = (margins(condition, point) for point in (values, raised, twice))
        falls = all(sign * (here[e] - once[e]) > 0 for e in here if here[e] or once[e])
        is_affine = all(here[e] - once[e] == once[e] - again[e] for e in here)
        is_free = len(goals) == 1 and name not in t.names_in(step.before.function)
        require(falls and is_affine and is_free and _meets(dropped, twice), "it takes up the slack")
