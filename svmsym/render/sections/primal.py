"""From the primal as it was written to the partial derivatives of its Lagrangian."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Paragraph,
    Text,
    equation,
    listed,
    phrase,
    program,
    say,
)
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.render.sections.context import Context, plural
from svmsym.render.typesetting import applied

_REALS = raw(r"\mathbb{R}", "ℝ")
_RAISED = dict(zip("0123456789dkmnpq", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵈᵏᵐⁿᵖ", strict=False))
_CORNERS = {  # by curvature
    1: ("A maximum or an absolute value", "at least", "Raising"),
    -1: ("A minimum", "at most", "Lowering"),
}


def problem(c: Context) -> Iterator[Block]:
    stated = c.record.problem
    yield Heading("The primal problem")
    yield Paragraph(tuple(part for sentence in _symbols(c) for part in (" ", *sentence))[1:])
    yield statement(c, stated)
    if c.decision:
        yield say("Its solution gives the decision function")
        yield equation(c.math(c.decision), c.math(c.decision.value))


def _symbols(c: Context) -> Iterator[Text]:
    stated = c.record.problem
    nouns = {
        "data": ("The data are", "The data are"),
        "param": ("The parameter is", "The parameters are"),
        "variable": ("The variable is", "The variables are"),
    }
    for role, forms in nouns.items():
        group = [d for d in stated.declarations.values() if d.role == role]
        letters = dict.fromkeys(letter for d in group for letter in d.letters)
        spans = listed([c.math.ranges([letter]) for letter in letters if role == "data"])
        if group:
            kinds = listed([_typed(c, declared) for declared in group])
            yield (plural(group, *forms), " ", *kinds, *((", for ", *spans) if spans else ()), ".")
    nodes = (stated.objective, *(constraint.residual for constraint in stated.constraints))
    if delta := next((p for n in nodes for p in t.walk(n) if isinstance(p, t.Delta)), None):
        yield phrase(
            "The Kronecker delta {d} is 1 where its two indices agree, and 0 elsewhere.",
            d=c.math(delta),
        )
    for old in c.notation.moved:
        yield phrase(
            "This notation has another use for {old}, so the problem's own {old} is written {new}.",
            old=symbol(old),
            new=c.bare([old]),
        )


def _typed(c: Context, declared: Declaration) -> Math:
    entry = c.math(declared.ref)
    if declared.kind in ("positive", "nonnegative"):
        return entry + m.RELATIONS[">" if declared.kind == "positive" else ">="] + raw("0")
    values = _REALS
    if declared.kind == "sign":
        values = raw(r"\lbrace -1, +1 \rbrace", "{−1, +1}")
    elif declared.size:
        size = c.math(t.Ref(declared.size))
        values = (
            raw(rf"\mathbb{{R}}^{{{size.tex}}}", "ℝ" + _RAISED.get(size.text, f"^{size.text}"))
            if declared.is_vector
            else raw(rf"\lbrace 1, \dots, {size.tex} \rbrace", f"{{1, …, {size.text}}}")
        )
    return entry + m.RELATIONS["in"] + values


def statement(c: Context, stated: Problem) -> Equations:
    constraints = [(c.relation(own), c.math.ranges(own.letters)) for own in stated.constraints]
    constraints += [
        (_typed(c, variable), c.math.ranges(variable.letters))
        for variable in stated.variables
        if variable.kind == "nonnegative"
    ]
    unknowns = c.bare(variable.name for variable in stated.variables)
    return program(stated.sense, unknowns, c.math(stated.objective), constraints)


def lifting(c: Context) -> Iterator[Block]:
    stated, lifted = c.record.problem, c.record.lifted
    if not lifted.definitions and stated.sense == "minimize":
        return
    yield Heading("The problem in standard form")
    defined = {k.left for k in lifted.problem.constraints if k.relation == "=="}
    squares = [d for d in lifted.definitions if t.Ref(d.name, d.letters) in defined]
    bounds = (d for d in lifted.definitions if d not in squares)
    calls = [(d, d.value.atom) for d in bounds if t.is_function(d.value)]
    for curvature, (subject, side, moving) in _CORNERS.items():
        if own := [d for d, atom in calls if atom.curvature == curvature]:
            yield say(
                f"{subject} has no derivative at its corner. So it gives way to a new variable "
                f"that is {side} each of its pieces. {moving} that variable gains nothing, so at "
                "an optimum it can be taken as"
            )
            yield c.definitions(own)
    if squares:
        yield say(
            "The base of a square gets a name and an equality of its own, so that each square "
            "holds a single variable:"
        )
        yield c.definitions(squares)
    turned = "Maximising a function is minimising its negative. " * (stated.sense == "maximize")
    yield say(turned + "The problem becomes")
    yield statement(c, lifted.problem)


def lagrangian(c: Context) -> Iterator[Block]:
    lifted = c.record.lifted.problem
    yield Heading("The Lagrangian")
    signed = [
        c.entry(k.name) + m.RELATIONS[">="] + raw("0") if k.relation != "==" else c.entry(k.name)
        for k in lifted.constraints
    ]
    free = any(k.relation == "==" for k in lifted.constraints)
    if not signed:
        yield say("With no constraints, the Lagrangian is the objective itself:")
    else:
        yield say(
            plural(
                signed,
                "Give the constraint the multiplier {names}",
                "Give the constraints, in order, the multipliers {names}",
            )
            + "." + " An equality's multiplier may have either sign." * free
            + " Each constraint's term then penalises breaking it, so the least value of {L} over "
            "the variables is a lower bound on the minimum:",
            names=listed(signed),
            L=c.lagrangian,
        )  # fmt: skip
    unknowns = c.bare(d.name for d in (*lifted.variables, *lifted.multipliers))
    name = applied(c.lagrangian, unknowns) if len(unknowns.text) <= 16 else c.lagrangian
    yield equation(name, c.math(c.record.kkt.lagrangian))


def partial(c: Context, name: str) -> Math:
    entry, function = c.entry(name), c.lagrangian
    tex = rf"\frac{{\partial {function.tex}}}{{\partial {entry.tex}}}"
    return raw(tex, f"∂{function.text}/∂{entry.text}")


def stationarity(c: Context) -> Iterator[Block]:
    yield Heading("Stationarity")
    yield say(
        "{L} is convex in the variables, so it is least exactly where its derivatives are 0:",
        L=c.lagrangian,
    )
    lines = []
    for stated in c.record.kkt.stationarity:
        right = m.EQUALS + c.math(stated.derivative) + (m.EQUALS + raw("0")).nested(3)
        condition = stated.condition
        if (condition.left, condition.right) != (stated.derivative, t.ZERO):
            right += m.IMPLIES + c.relation(condition)
        lines.append(Line(partial(c, stated.variable), right))
    yield Equations(tuple(lines))
