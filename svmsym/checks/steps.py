"""Each step keeps the saddle function's value, and meets what its own rule asks besides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from svmsym.checks.interpreter import Values, evaluate, tabulate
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
from svmsym.problem.records import Stage, Step


def _saddle(probe: Probe, stage: Stage, values: Values) -> Any:
    """The stage's function, plus each condition times its price. It sees only its own names."""
    own = {
        name: values[name] for name in (*probe.instance.given, *stage.variables, *stage.multipliers)
    }
    priced = sum(inner(values[c.price], margins(c, own)) for c in stage.conditions)
    return evaluate(stage.function, own, {}) + priced


def check_step(probe: Probe, number: int) -> None:
    step, values = probe.record.steps[number], probe.point()
    if number:
        require(
            step.before == probe.record.steps[number - 1].after, "it starts where the last ended"
        )
    else:
        _is_the_start(probe, step.before, values)
    _keeps_the_rest(probe, step, values)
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
    require(set(after.variables) == set(before.variables) - gone, "the other variables remain")
    kept = set(before.multipliers) - ({step.subject} if step.rule in ("solve", "drop") else set())
    new = {step.substitution.name} if step.rule == "conjugate" and step.substitution else set()
    require(set(after.multipliers) == kept | new, "the other multipliers remain")
    primal = {variable.name for variable in probe.lifted.variables}
    for condition in after.conditions:
        equality = condition.relation == "=="
        require(equality == (condition.price in primal), "only free prices give equalities")
        require(condition.price not in after.variables, "a price is no longer a variable")
        scales = tabulate(condition.scale, condition.letters, values).values()
        require(all(scales) if equality else min(scales) > 0, "scaling keeps the relation")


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
    require(min(curvature.values()) > 0, "the second derivative is positive")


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
    multiplier, variable = step.way_back
    require(multiplier == step.substitution and multiplier.name == step.subject, "it is recovered")
    [used] = [c for c in step.before.conditions if c.price == variable.name and c.relation == "=="]
    require(not any(margins(used, values).values()), "the substitution solves the equality")
    require(all(c.price != variable.name for c in step.after.conditions), "the equality is used up")
    earlier = probe.record.steps[: probe.record.steps.index(step)]
    recovered = defined(values, [*_substituted_so_far(earlier), variable])
    _stationary(probe, step.before, step.subject, recovered)


def _substituted_so_far(steps: Sequence[Step]) -> list[Definition]:
    """The multipliers and then the minimisers that these steps removed, in order of use."""
    return [s.way_back[0] for s in reversed(steps) if s.rule in ("solve", "drop", "minimise")]


def _drop(probe: Probe, step: Step, values: Values) -> None:
    name, point = step.subject, probe.point(typed=True, spread=True)
    require(
        step.way_back == (step.substitution,) and not any(values[name].values()), "it is set to 0"
    )
    gone = [c for c in step.before.conditions if c not in step.after.conditions]
    require([margins(c, point) for c in gone] == [point[name]], "only its own sign is dropped")
    # The function is concave, so it is greatest at 0 if it falls in every entry there.
    at_zero = {**point, name: values[name]}
    for entry in point[name]:
        direction = {name: {other: Fraction(other == entry) for other in point[name]}}
        changes = derivatives(lambda v: evaluate(step.before.function, v, {}), at_zero, direction)
        require(max(changes) <= 0, "raising it only lowers the dual")


_CLAIMS: dict[str, Callable[[Probe, Step, Values], None]] = {
    "collect": _rewrites,
    "vanish": _rewrites,
    "shift": _shift,
    "conjugate": _twin,
    "minimise": _minimise,
    "solve": _solve,
    "drop": _drop,
}


def check_dual(probe: Probe) -> None:
    dual, steps, problem = probe.record.dual, probe.record.steps, probe.record.problem
    assert dual is not None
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
    prices = [s.way_back[1] for s in reversed(steps) if s.rule == "solve"]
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
