"""The results: the boxed dual, the KKT conditions and the decision function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from svmsym.problem.model import Constraint
from svmsym.problem.records import Condition
from svmsym.problem.tree import ZERO, names_in
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Heading, Line, equation, program, say
from svmsym.render.maths import Math, raw
from svmsym.render.sections.context import Context


def boxed(c: Context, *, kernel: bool = False) -> Equations:
    dual = c.record.dual
    assert dual is not None
    constraints = c.conditions(dual.conditions, kernel=kernel)
    objective = c.formula(dual.objective, kernel=kernel)
    return program(dual.sense, c.bare(dual.multipliers), objective, constraints, boxed=True)


def section(c: Context, *, kernel: bool) -> Iterator[Block]:
    yield Heading("The dual problem")
    stated = c.record.problem
    yield say(
        "What is left of {L} holds the multipliers alone. The dual seeks the best of the bounds "
        "that it gives{turned}{kernel}:",
        L=c.lagrangian,
        turned=", with its sign turned back" * (stated.sense == "maximize"),
        kernel=", and the kernel stands for the points' inner products" * kernel,
    )
    yield boxed(c, kernel=kernel)


def missing(reason: str) -> Iterator[Block]:
    yield Heading("The dual problem")
    yield say("None is given, because {reason}.", reason=reason.split(". ")[0])


def kkt_lines(c: Context) -> Equations:
    system = c.record.kkt
    parts: dict[str, Sequence[Condition | Constraint]] = {
        "stationarity": [stated.condition for stated in system.stationarity],
        "primal feasibility": c.record.lifted.problem.constraints,
        "dual feasibility": system.signs,
        "complementary slackness": system.slackness,
    }
    lines = []
    for name, conditions in parts.items():
        label = m.words(name) + raw(r"\quad", "  ")
        formulas = [c.relation(condition) for condition in conditions]
        if name == "dual feasibility" and formulas:
            formulas = [m.joined(m.APART, formulas)]
        lines += [Line(Math() if n else label, formula) for n, formula in enumerate(formulas)]
    return Equations(tuple(lines))


def kkt(c: Context) -> Iterator[Block]:
    yield Heading("The KKT conditions")
    lifted = c.record.lifted.problem
    indexed = any(declared.letters for declared in (*lifted.variables, *lifted.multipliers))
    curved = _has_curved_constraint(c)
    linear = " and its constraints are linear" * bool(lifted.constraints)
    slater = ". Suppose that some feasible point meets its quadratic constraints strictly"
    yield say(
        "The problem is convex{premise}. Then a point is optimal if and only if, together with "
        "some multipliers, it meets these conditions{each}. Where they hold, the primal and the "
        "dual have the same value.",
        premise=slater if curved else linear,
        each=" at every index" * indexed,
    )
    yield kkt_lines(c)


def _has_curved_constraint(c: Context) -> bool:
    """A multiplier in a second derivative comes from a quadratic constraint."""
    curvatures = (stated.curvature for stated in c.record.kkt.stationarity)
    return any(not c.record.lifted.problem.is_constant(node) for node in curvatures)


def decision_line(c: Context, *, kernel: bool) -> Equations:
    assert c.decision and c.record.dual and c.record.dual.decision
    return equation(c.math(c.decision), c.formula(c.record.dual.decision, kernel=kernel))


def decision(c: Context, *, kernel: bool) -> Iterator[Block]:
    dual = c.record.dual
    if c.decision is None or dual is None:
        return
    yield Heading("The decision function")
    if dual.decision == c.decision.value:
        yield say("The decision function keeps its form, with the optimal values put in:")
    else:
        gone = sorted(names_in(c.decision.value) - names_in(dual.decision or ZERO))
        vectors = [name for name in gone if c.scope[name].role == "variable"]
        yield say(
            "Substituting for {names} writes the decision function in terms of the multipliers:",
            names=c.entries(vectors) or "the variables",
        )
    yield decision_line(c, kernel=kernel)
