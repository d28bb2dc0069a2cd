"""Each step keeps the saddle function's value, and meets what its own rule asks besides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from svmsym.checks import curved, finishing
from svmsym.checks.interpreter import Values, evaluate, holds, positions, tabulate
from svmsym.checks.probe import (
    Probe,
    Table,
    bend,
    defined,
    derivatives,
    inner,
    margins,
    moved,
    require,
    same,
)
from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Declaration
from svmsym.problem.records import Condition, DualProblem, Stage, Step


def _saddle(probe: Probe, stage: Stage, values: Values) -> Any:
    """The stage's function, plus each condition times its price. It sees only its own names."""
    own = {
        name: values[name] for name in (*probe.instance.given, *stage.variables, *stage.multipliers)
    }
    priced = sum(inner(values[c.price], probe.value(c, own)) for c in stage.conditions)
    return probe.value(stage.function, own) + priced


def check_step(probe: Probe, number: int) -> None:
    step, values = probe.record.steps[number], probe.usual
    if number:
        require(
            step.before == probe.record.steps[number - 1].after, "it starts where the last ended"
        )
    else:
        _is_the_start(probe, step.before, values)
    _keeps_the_rest(probe, step, values)
    if step.rule in _OWN_CHECKS:
        _OWN_CHECKS[step.rule](probe, step)
        return
    substituted = defined(values, [step.substitution] if step.substitution else [])
    before, after = (values, substituted) if step.rule == "conjugate" else (substituted, values)
    kept = _saddle(probe, step.before, before) == _saddle(probe, step.after, after)
    require(kept, "the function keeps its value")
    _CLAIMS[step.rule](probe, step, substituted)


def _is_the_start(probe: Probe, stage: Stage, values: Values) -> None:
    require(evaluate(stage.function, values, {}) == probe.lagrangian(values), "it starts from L")
    require(probe.are_signs(stage.conditions, values), "it starts from the multipliers' signs")
    for stated, declared in (
        (stage.variables, probe.lifted.variables),
        (stage.multipliers, probe.lifted.multipliers),
    ):
        require(set(stated) == {d.name for d in declared}, "it starts from every unknown")


def _keeps_the_rest(probe: Probe, step: Step, values: Values) -> None:
    before, after = step.before, step.after
    gone = {step.subject} if step.rule in ("vanish", "minimise") else set()
    gone |= set(step.term.variables) if step.rule == "legendre" and step.term else set()
    require(set(after.variables) == set(before.variables) - gone, "the other variables remain")
    kept = set(before.multipliers) - ({step.subject} if step.rule in _REMOVING else set())
    added = step.substitution if step.rule == "conjugate" else step.introduced
    new = {added.name} if added and step.rule in ("conjugate", "centre") else set()
    require(new.isdisjoint(before.multipliers), "a new multiplier has a new name")
    require(set(after.multipliers) == kept | new, "the other multipliers remain")
    require(all(c.price not in after.variables for c in after.conditions), "a price is no variable")
    free = {c.price for c in before.conditions if c.relation == "=="} | gone
    old = {condition.price for condition in before.conditions} | gone
    unchanged = set(map(id, before.conditions if step.rule != "collect" else ()))
    for condition in (c for c in after.conditions if id(c) not in unchanged):
        equality = condition.relation == "=="
        is_judged = step.rule == "maximise" or (
            step.rule == "legendre" and condition.price not in old
        )
        require(
            is_judged or equality == (condition.price in free), "only free prices give equalities"
        )
        price = probe.record.scope[condition.price]
        extents = (tabulate(t.when(e.where, t.ONE), e.letters, values) for e in (condition, price))
        require(next(extents) == next(extents), "a condition applies just where its price exists")
        scales = _existing(condition.scale, condition, values)
        require(
            all(scale if equality else scale > 0 for scale in scales), "scaling keeps the relation"
        )


def _existing(node: t.Node, extent: Condition | Declaration, values: Values) -> list[Any]:
    places = (at for at in positions(extent.letters, values) if holds(extent.where, values, at))
    return [evaluate(node, values, at) for at in places]


def _stationary(probe: Probe, stage: Stage, name: str, values: Values) -> tuple[Any, Table]:
    """Require the derivative to vanish. Give the second along a random direction, and that too."""
    direction = probe.instance.draw([name])
    first, second = derivatives(partial(_saddle, probe, stage), values, direction)
    require(first == 0, f"the derivative in {name} vanishes there")
    return second, direction[name]


def _assumed_curvature(step: Step, values: Values) -> Table:
    [assumed] = step.assumptions
    require((assumed.relation, assumed.right) == (">=", t.ZERO), "the assumption is a sign")
    return margins(assumed, values)


def _rewrites(probe: Probe, step: Step, values: Values) -> None:
    require(step.substitution is None and not step.way_back, "nothing is substituted")


def _minimise(probe: Probe, step: Step, values: Values) -> None:
    require(step.way_back == (step.substitution,), "the minimiser is the way back")
    curvature = _assumed_curvature(step, values)
    second, direction = _stationary(probe, step.before, step.subject, values)
    require(second == bend(curvature, direction), "this is the second derivative")
    is_positive = all(curvature[entry] > 0 for entry, step in direction.items() if step)
    require(is_positive, "the second derivative is positive")


def _twin(probe: Probe, step: Step, values: Values) -> None:
    [twin] = set(step.after.multipliers) - set(step.before.multipliers)
    require(same(values[twin], values[step.subject]), "the new multiplier stands for the variable")
    curvature = _assumed_curvature(step, values)
    second, direction = _stationary(probe, step.after, twin, values)
    require(second == -bend(curvature, direction), "this is the second derivative")
    require(min(curvature.values()) >= 0, "the second derivative is never negative")


def _shift(probe: Probe, step: Step, values: Values) -> None:
    [shift], direction = step.way_back, probe.instance.draw([step.subject])
    require(shift == step.substitution and shift.name == step.subject, "the shift is the way back")
    here, there = (
        tabulate(shift.value, shift.letters, moved(values, direction, n)) for n in (0, 1)
    )
    require(
        same({e: there[e] - here[e] for e in here}, direction[shift.name]), "it is a translation"
    )


def _solve(probe: Probe, step: Step, values: Values) -> None:
    multiplier, *variable = step.way_back
    kept = {condition.price for condition in step.after.conditions}
    require(multiplier == step.substitution and multiplier.name == step.subject, "it is recovered")
    equalities = [c for c in step.before.conditions if c.relation == "==" and c.price not in kept]
    primal = {declared.name for declared in probe.lifted.variables}
    # The price of a domain's equality is no variable of the problem, so nothing recovers it.
    named = {v.name for v in variable} or {c.price for c in equalities} - primal
    used, *_ = (c for c in equalities if c.price in named)
    require(not any(margins(used, values).values()), "the substitution solves the equality")
    if not variable:
        return
    earlier = probe.record.steps[: probe.record.steps.index(step)]
    recovered = defined(values, [*_substituted_so_far(earlier), *variable])
    _stationary(probe, step.before, step.subject, recovered)


def _substituted_so_far(steps: Sequence[Step]) -> list[Definition]:
    """The multipliers and then the minimisers that these steps removed, in order of use."""
    rules = ("minimise", *_REMOVING)
    return [
        definition
        for step in reversed(steps)
        for definition in step.way_back[: None if step.rule == "legendre" else step.rule in rules]
    ]


def _drop(probe: Probe, step: Step, values: Values) -> None:
    name, point = step.subject, probe.point(typed=True, spread=True)
    require(
        step.way_back == (step.substitution,) and not any(values[name].values()), "it is set to 0"
    )
    gone = [c for c in step.before.conditions if c not in step.after.conditions]
    require([margins(c, point) for c in gone] == [point[name]], "only its own sign is dropped")
    # The function is concave, so it is greatest at 0 if it falls in every entry there.
    at_zero = {**point, name: values[name]}
    for entry in (entry for entry, exists in probe.instance.draw([name])[name].items() if exists):
        direction = {name: {other: Fraction(other == entry) for other in point[name]}}
        changes = derivatives(lambda v: evaluate(step.before.function, v, {}), at_zero, direction)
        require(max(changes) <= 0, "raising it only lowers the dual")


def _legendre(probe: Probe, step: Step) -> None:
    term, values = step.term, probe.usual
    assert term is not None
    require(step.subject == term.variables[0], "the term is the subject's")
    require(step.way_back == term.minimisers, "the minimisers are the way back")
    before, after = (partial(_saddle, probe, stage) for stage in (step.before, step.after))
    curved.check_term(probe, term, before)
    require(_has_its_sign(probe, step), "the weight is never negative")
    old = {condition.price for condition in step.before.conditions}
    new = [condition for condition in step.after.conditions if condition.price not in old]
    stated, needed = (
        [c for c in conditions if any(margins(c, values).values())]
        for conditions in (new, term.domain)
    )
    for ours, theirs in ((stated, needed), (needed, stated)):
        matched = (any(curved.is_same_condition(a, b, values) for b in theirs) for a in ours)
        require(all(matched), "the new conditions are the domain")
    change = curved.total(term, t.subtract(term.least, curved.expression(term)), values)
    priced = sum(inner(values[c.price], margins(c, values)) for c in new)
    require(before(values) + change + priced == after(values), "the least value takes its place")


def _has_its_sign(probe: Probe, step: Step) -> bool:
    """A weight such as 1 − β stands for what was nonnegative in the Lagrangian."""
    term, record = step.term, probe.record
    assert term is not None
    names = t.names_in(t.Add((term.weight, term.curvature))) & {*step.before.multipliers}
    points = (probe.point(names, typed=True, spread=True) for _ in range(12 if names else 1))
    if all(curved.has_signs([term], point) for point in points):
        return True
    earlier = [s for s in record.steps[: record.steps.index(step)] if s.rule in ("solve", "drop")]
    values = defined(probe.point(), _substituted_so_far(earlier))
    [square] = (s.curvature for s in record.kkt.stationarity if s.variable == step.subject)
    first = [own for own in record.kkt.curved if own.variables == term.variables]
    wanted = t.add([first[0].weight, square]) if first else t.Div(square, t.Number(Fraction(2)))
    difference = t.subtract(wanted, t.add([term.weight, term.curvature]))
    return not any(tabulate(t.when(term.where, difference), term.letters, values).values())


_REMOVING = ("solve", "drop", "centre", "maximise")
_OWN_CHECKS: dict[str, Callable[[Probe, Step], None]] = {
    "legendre": _legendre,
    "maximise": finishing.check_maximise,
    "implied": finishing.check_implied,
}
_CLAIMS: dict[str, Callable[[Probe, Step, Values], None]] = {
    "collect": _rewrites,
    "vanish": _rewrites,
    "shift": _shift,
    "conjugate": _twin,
    "minimise": _minimise,
    "solve": _solve,
    "drop": _drop,
    "centre": lambda probe, step, _: finishing.check_centre(probe, step),
}


def check_dual(probe: Probe) -> None:
    record = probe.record
    assert record.dual is not None
    _is_the_dual(probe, record.dual, record.steps)
    if record.qp is not None and (record.qp, record.qp_steps) != (record.dual, len(record.steps)):
        _is_the_dual(probe, record.qp, record.steps[: record.qp_steps])


def _is_the_dual(probe: Probe, dual: DualProblem, steps: Sequence[Step]) -> None:
    problem = probe.record.problem
    require(steps and not steps[-1].after.variables, "no primal variable remains")
    last, values = steps[-1].after, probe.point()
    kept = (dual.conditions, dual.multipliers) == (last.conditions, last.multipliers)
    require(kept, "the constraints are the last step's")
    require(dual.sense != problem.sense, "the sense is reversed")
    objective = evaluate(last.function, values, {}) * (1 if problem.sense == "minimize" else -1)
    require(evaluate(dual.objective, values, {}) == objective, "the objective is the last step's")
    require((dual.decision is None) == (problem.decision is None), "the decision function is kept")
    if problem.decision is None or dual.decision is None:
        return
    prices = [price for s in reversed(steps) if s.rule == "solve" for price in s.way_back[1:]]
    scope, letters = probe.record.scope, t.free_letters(problem.decision)
    values = defined(
        values,
        (
            definition
            for definition in (*_substituted_so_far(steps), *prices)
            if scope[definition.name].is_vector or scope[definition.name].role == "multiplier"
        ),
    )
    written, derived = (
        tabulate(node, letters, values) for node in (problem.decision, dual.decision)
    )
    require(same(written, derived), "the decision function keeps its value")
