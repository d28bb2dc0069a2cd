"""The results: the boxed dual, the KKT conditions and the decision function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from svmsym.problem.records import Condition, DualProblem
from svmsym.problem.tree import (
    ZERO,
    Add,
    Decision,
    Div,
    Node,
    Ref,
    When,
    Where,
    free_letters,
    names_in,
    walk,
)
from svmsym.render import maths as m
from svmsym.render.brackets import applied
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Text,
    equation,
    listed,
    phrase,
    program,
    say,
    sentences,
)
from svmsym.render.guards import placed, read_outside
from svmsym.render.maths import Math, raw
from svmsym.render.names import lowered
from svmsym.render.notation import SCALE
from svmsym.render.sections import caveats, curved, directions, existence, regularity
from svmsym.render.sections.context import Context, Stated
from svmsym.symbolic.structure import targets_of


def boxed(c: Context, *, kernel: bool = False) -> Equations:
    dual = c.record.dual
    assert dual is not None
    constraints = [*c.conditions(dual.conditions, kernel=kernel), *_absent(c, dual)]
    objective = c.formula(dual.objective, kernel=kernel)
    return program(dual.sense, c.bare(dual.multipliers), objective, constraints, boxed=True)


def _is_optimised(c: Context) -> bool:
    """Whether a step took the best value of a multiplier, or left that to the dual."""
    return any(step.rule in ("drop", "maximise", "conjugate") for step in c.record.steps)


def with_kernel(c: Context) -> Iterator[Block]:
    """The parts of the dual that hold images, and then all of it with the kernel for those."""
    dual, math = c.record.dual, c.mapped_math
    assert dual is not None

    def mapped(node: Node, where: Where = ()) -> Math:
        return math(c.between_points(node, where), where)

    def holds_points(*nodes: Node) -> bool:
        names = (name for node in nodes for name in names_in(node))
        return any(c.scope[name].is_vector_of(math.mapped_space) for name in names)

    objective = Line(Math(), mapped(dual.objective))
    if dual.sense == "maximize" and not _is_optimised(c):
        objective = Line(
            applied(c.dual_function, c.bare(dual.multipliers)), m.EQUALS + objective.right
        )
    lines = [objective] * holds_points(dual.objective)
    for own in (own for own in dual.conditions if holds_points(own.left, own.right)):
        sides = (mapped(side, own.where) for side in (own.left, own.right))
        lines.append(Line(Math(), m.joined(m.RELATIONS[own.relation], sides), c.span(own)))
    if lines:
        yield Equations(tuple(lines))
        yield say("The kernel gives each of these inner products, so no image is needed:")
    yield boxed(c, kernel=True)


def _absent(c: Context, dual: DualProblem) -> Iterator[tuple[Math, Math]]:
    """Without these rows, a reader of the box alone would take such entries to be free."""
    stated = [(dual.objective, ()), *((Add((s.left, s.right)), s.where) for s in dual.conditions)]
    read = (read_outside(placed(node, c.scope, where), c.scope, where) for node, where in stated)
    for name in filter(set().union(*read).__contains__, dual.multipliers):
        own = c.scope[name]
        zero = Condition("", own.letters, own.ref, "==", ZERO, where=own.where)
        yield c.relation(zero), raw(r"\text{unless}\;\;", "unless  ") + c.span(zero)


def section(c: Context, *, kernel: bool) -> Iterator[Block]:
    yield Heading("The dual problem")
    yield say(
        "With the variables eliminated, {L} holds the multipliers alone. "
        + (
            "Under the dual's constraints, it"
            if c.record.dual and c.record.dual.conditions
            else "It"
        )
        + (" has the same greatest value as" if _is_optimised(c) else " is")
        + " the dual function {g}."
        + " The dual seeks the best of the bounds that {g} gives{turned}{next}",
        L=c.lagrangian,
        g=c.dual_function,
        turned=", with its sign turned back" * (c.record.problem.sense == "maximize"),
        next=". The images enter it only through inner products:" if kernel else ":",
    )
    yield from with_kernel(c) if kernel else [boxed(c)]
    said, demand = caveats.in_the_dual(c), regularity.slater(c)
    said = _introduced(c) + said
    if demand:
        way = regularity.strictly_feasible(c)
        said += phrase(
            "If the primal is feasible, the two optima are equal: with {way}, a feasible "
            "point{of} {demand}, which is Slater's condition."
            if way
            else "The two optima are equal if some feasible point{of} {demand}, which is Slater's "
            "condition. Otherwise there may be a gap between them.",
            of=" of the standard form" if c.record.lifted.definitions else " of the primal",
            demand=demand,
            way=way,
        )
    if said:
        yield sentences(said)
    yield from existence.of_the_parameters(c)


def _introduced(c: Context) -> Text:
    """The multipliers of the dual that the Lagrangian does not have."""
    assert c.record.dual is not None
    new = (step.introduced for step in c.record.steps if step.introduced)
    kept = [defined for defined in new if defined.name in c.record.dual.multipliers]
    said = phrase(
        "Here {new}{outside}. ",
        new=listed([line.left + line.right for line in map(c.definition, kept)]),
        outside=", and a multiplier is 0 at any index outside its range"
        * any(c.scope[defined.name].where for defined in kept),
    )
    return said * bool(kept)


def missing(reason: str) -> Iterator[Block]:
    yield Heading("The dual problem")
    yield say("None is given, because {reason}.", reason=reason.split(". ")[0])


def _stationarity(c: Context) -> Iterator[tuple[Math, Math]]:
    """A term's corner follows the derivatives in its variables."""
    system = c.record.kkt
    last = {curved.term_of(c, stated): stated for stated in system.stationarity}
    for stated in system.stationarity:
        term = curved.term_of(c, stated)
        corner = term and curved.corner_line(c, term)
        inside = curved.inside(c, term) if term and corner else Math()
        yield c.relation(stated.condition), c.proviso(stated.condition.where, inside)
        if corner and last[term] is stated:
            yield corner


def kkt_lines(c: Context) -> Equations:
    system, lifted = c.record.kkt, c.record.lifted.problem

    def rows(conditions: Sequence[Stated]) -> list[tuple[Math, Math]]:
        return [(c.relation(own), c.proviso(own.where)) for own in conditions]

    signs = m.joined(m.APART, map(c.relation, system.signs))
    parts = {
        "stationarity": list(_stationarity(c)),
        "primal feasibility": rows([*lifted.constraints, *caveats.domains(lifted)]),
        "dual feasibility": [(signs, Math())] if signs else [],
        "complementary slackness": rows(system.slackness),
    }
    lines = (
        Line(Math() if number else m.words(name) + raw(r"\quad", "  "), *row)
        for name, own in parts.items()
        for number, row in enumerate(own)
    )
    return Equations(tuple(lines))


def kkt(c: Context) -> Iterator[Block]:
    yield Heading("The KKT conditions")
    lifted = c.record.lifted.problem
    indexed = any(declared.letters for declared in (*lifted.variables, *lifted.multipliers))
    linear = " and its constraints are linear" * bool(lifted.constraints)
    demand = regularity.slater(c)
    premise = (". Suppose that some feasible point ", *demand) if demand else linear
    if demand and c.record.dual and regularity.strictly_feasible(c):
        premise = " and meets Slater's condition"
    yield say(
        "The problem is convex{premise}. Then a point is optimal if and only if, together with "
        "some multipliers, it meets these conditions{each}. Where they hold, the primal and the "
        "dual have the same value.",
        premise=premise,
        each=" at every index" * indexed,
    )
    yield kkt_lines(c)
    if regularity.may_be_unattained(c):
        yield say(
            "Unlike a quadratic programme, a problem with such functions may have a finite "
            "optimum that its variables only approach. These conditions then have no solution."
        )


def _decision(c: Context) -> Node:
    assert c.decision and c.record.dual and c.record.dual.decision
    # Multiplying out would scatter a sum under a condition over its terms.
    in_place = c.directions or any(isinstance(part, When) for part in walk(c.decision.value))
    written = directions.in_multipliers(c, c.decision.value) if in_place else None
    return written or c.record.dual.decision


def decision_line(c: Context, *, kernel: bool) -> Equations:
    """With the factor of each vector that has only a direction."""
    assert c.decision
    value = _decision(c)
    lines = equation(c.math(c.decision), c.formula(value, kernel=kernel)).lines
    for found in (own for own in c.directions if own.scale.name in names_in(value)):
        lines += directions.scale_lines(c, found, kernel=kernel).lines
    return Equations(lines)


def _may_divide(c: Context, part: Node) -> bool:
    """Whether it divides by multipliers, or is the factor of a direction."""
    if isinstance(part, Div):
        return any(c.scope[name].role == "multiplier" for name in names_in(part.denominator))
    return isinstance(part, Ref) and part.name.startswith(SCALE)


def decision(c: Context, *, kernel: bool) -> Iterator[Block]:
    dual = c.record.dual
    if c.decision is None or dual is None:
        return
    yield Heading("The decision function")
    if (value := _decision(c)) == c.decision.value:
        yield say("The decision function keeps its form, with the optimal values put in:")
    else:
        gone = sorted(names_in(c.decision.value) - names_in(value))
        vectors = [name for name in gone if c.scope[name].role == "variable"]
        yield say(
            "Substituting for {names} writes the decision function in terms of the "
            "multipliers{aside}:",
            aside=", wherever no divisor is 0" * any(map(partial(_may_divide, c), walk(value))),
            names=c.entries(vectors) or "the variables",
        )
    yield decision_line(c, kernel=kernel)
    yield from _prediction(c, c.decision)


def _prediction(c: Context, decision: Decision) -> Iterator[Block]:
    """The rule of `predict`, where the function scores the classes."""
    targets, letters = targets_of(c.record.problem), free_letters(decision.value)
    label = targets.get("y", next(iter(targets.values())) if len(targets) == 1 else None)
    if label is None or not decision.arguments:
        return
    if label.kind == "sign" and not letters:
        yield say("A new sample is given the label that is the sign of {f}.", f=c.math(decision))
    elif label.kind == "index" and [own.size for own in letters] == [label.size]:
        k = c.math(letters[0])
        rule = raw(rf"\arg\max_{{{k.tex}}}\,", f"argmax{lowered(k.text)} ") + c.math(decision)
        yield say("A new sample is given the class with the highest score, {rule}.", rule=rule)
