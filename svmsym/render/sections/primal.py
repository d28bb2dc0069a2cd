"""From the primal as it was written to the partial derivatives of its Lagrangian."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.primal import Bounds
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
    sentences,
)
from svmsym.render.maths import Math, raw
from svmsym.render.names import lowered, reals, symbol
from svmsym.render.sections import caveats, curved, existence
from svmsym.render.sections.context import Context, plural
from svmsym.render.typesetting import applied, rounded
from svmsym.render.vectors import as_vectors

_REALS = raw(r"\mathbb{R}", "ℝ")
_LONGEST_LIST = 24  # characters, of names under an infimum or as arguments


def problem(c: Context) -> Iterator[Block]:
    stated = c.record.problem
    yield Heading("The primal problem")
    yield Paragraph(tuple(part for sentence in _symbols(c) for part in (" ", *sentence))[1:])
    if c.math.mapped_space:
        yield say("In terms of the images, the problem is")
    yield statement(c, stated)
    if (implied := caveats.implied(c) + existence.of_the_data(c)) and not c.decision:
        yield sentences(implied)
    if c.decision:
        yield say(
            "{implied}{its} solution gives the decision function",
            implied=implied,
            its="The" if implied else "Its",
        )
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
        letters = dict.fromkeys(i for d in group if not d.where for i in _indices(d))
        spans = listed([c.math.listed([letter]) for letter in letters if role == "data"])
        if group:
            kinds = listed([_described(c, declared) for declared in group])
            yield (plural(group, *forms), " ", *kinds, *((", for ", *spans) if spans else ()), ".")
    nodes = (stated.objective, *(constraint.residual for constraint in stated.constraints))
    if delta := next((p for n in nodes for p in t.walk(n) if isinstance(p, t.Delta)), None):
        yield phrase(
            "The Kronecker delta {d} is 1 where its two indices agree, and 0 elsewhere.",
            d=c.math(delta),
        )
    if opened := next((d for d in stated.variables if d.opened), None):
        yield phrase(
            "The coordinates of {v} are written {entry}.",
            v=c.entry(opened.name),
            entry=c.math(opened.ref),
        )
        if any(
            own.relation != "==" and own.letters != as_vectors(own, c.scope).letters
            for own in c.record.lifted.problem.constraints
        ):
            yield ("A bound on a vector holds for each coordinate.",)
    for old in c.notation.moved:
        yield phrase(
            "This notation has another use for {old}, so the problem's own {old} is written {new}.",
            old=symbol(old),
            new=c.bare([old]),
        )


def _indices(declared: Declaration) -> tuple[t.Letter, ...]:
    return declared.letters[: -1 if declared.opened else None]


def _described(c: Context, declared: Declaration) -> Text:
    if declared.kind == "psd":
        return phrase("a symmetric positive semidefinite matrix {S}", S=c.entry(declared.name))
    span = c.math.ranges(_indices(declared), declared.where)
    return (_typed(c, declared), *((" (", span, ")") if declared.where else ()))


def _typed(c: Context, declared: Declaration) -> Math:
    entry, values = c.entry(declared.name), _REALS
    if c.math.is_mapped(declared.name):
        own = declared.letters[: -1 if c.math.kernel_each else None]
        entry = c.math.entry(declared.name, [*map(c.math, own)])
    elif declared.is_vector_of(c.math.mapped_space):
        return entry + m.RELATIONS["in"] + c.feature_space(declared.letters)
    if declared.bounds:
        values = _interval(c, declared.bounds)
    elif declared.kind in ("positive", "nonnegative"):
        return entry + m.RELATIONS[">" if declared.kind == "positive" else ">="] + raw("0")
    elif declared.kind == "sign":
        values = raw(r"\lbrace -1, +1 \rbrace", "{−1, +1}")
    elif declared.size or declared.opened:
        size = c.math(t.Ref(declared.shape[-1] if declared.opened else declared.size))
        values = (
            reals(size)
            if declared.kind != "index"
            else raw(rf"\lbrace 1, \dots, {size.tex} \rbrace", f"{{1, …, {size.text}}}")
        )
    return entry + m.RELATIONS["in"] + values


def _interval(c: Context, bounds: Bounds) -> Math:
    low, high = (
        rounded(end) if isinstance(end, float) else c.math(t.Number(end))
        for end in (bounds.low, bounds.high)
    )
    opening, closing = "[("[bounds.open_below], "])"[bounds.open_above]
    return raw(
        f"{opening}{low.tex}, {high.tex}{closing}", f"{opening}{low.text}, {high.text}{closing}"
    )


def statement(c: Context, stated: Problem) -> Equations:
    constraints = [(c.relation(own), c.span(own)) for own in stated.constraints]
    constraints += [
        (_typed(c, variable), c.math.ranges(_indices(variable), variable.where))
        for variable in stated.variables
        if variable.bounds or variable.kind in ("positive", "nonnegative")
    ]
    unknowns = c.bare(variable.name for variable in stated.variables)
    return program(stated.sense, unknowns, c.math(stated.objective), constraints)


def lagrangian(c: Context) -> Iterator[Block]:
    lifted = c.record.lifted.problem
    yield Heading("The Lagrangian")
    signed = [
        c.entry(k.name) + m.RELATIONS[">="] + raw("0") if k.relation != "==" else c.entry(k.name)
        for k in lifted.constraints
    ]
    for number, (own, following) in enumerate(itertools.pairwise(lifted.constraints)):
        if own.relation == "==" != following.relation:  # or "α, μ ≥ 0" would give α a sign
            signed[number] = _typed(c, c.scope[own.name])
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
            + " Each constraint's term then penalises breaking it:",
            names=listed(signed),
        )  # fmt: skip
    unknowns = c.bare(d.name for d in (*lifted.variables, *lifted.multipliers))
    name = applied(c.lagrangian, unknowns) if len(unknowns.text) <= 16 else c.lagrangian
    yield equation(name, c.math(c.record.kkt.lagrangian))
    if limited := [d for d in lifted.unknowns if d.where]:
        yield say(
            "At any index outside {its} range, {names} {are} read as 0.",
            its=plural(limited, "its", "their"),
            names=c.entries(d.name for d in limited),
            are=plural(limited, "is", "are"),
        )
    yield from _dual_function(c)


def _dual_function(c: Context) -> Iterator[Block]:
    lifted = c.record.lifted.problem
    yield say(
        "The infimum of {L} over the variables is the dual function {g}."
        + " For any such multipliers it is a lower bound on the minimum:"
        * bool(lifted.multipliers),
        L=c.lagrangian,
        g=c.dual_function,
    )
    if lifted.multipliers:
        over, held = (c.bare(d.name for d in own) for own in (lifted.variables, lifted.multipliers))
        least = raw(r"\inf", "inf ")
        if len(over.text) <= _LONGEST_LIST:
            least = raw(rf"\inf_{{{over.tex}}}", f"inf{lowered(over.text.replace(' ', ''))} ")
        name = (
            applied(c.dual_function, held) if len(held.text) <= _LONGEST_LIST else c.dual_function
        )
        yield equation(name, least + c.lagrangian)


def partial(c: Context, entry: Math) -> Math:
    function = c.lagrangian
    tex = rf"\frac{{\partial {function.tex}}}{{\partial {entry.tex}}}"
    return raw(tex, f"∂{function.text}/∂{entry.text}")


def stationarity(c: Context) -> Iterator[Block]:
    yield Heading("Stationarity")
    cornered = any(curved.inside(c, term) for term in c.record.kkt.curved)
    yield say(
        "{L} is convex in the variables. So where it has derivatives, it is least exactly if they "
        "are 0:"
        if cornered
        else "{L} is convex in the variables, so it is least exactly where its derivatives are 0:",
        L=c.lagrangian,
    )
    lines = []
    for stated in c.record.kkt.stationarity:
        condition, entry = stated.condition, c.scope[stated.variable].ref
        own = as_vectors(replace(condition, left=entry, right=stated.derivative), c.scope)
        right = m.EQUALS + c.math(own.right, own.where) + (m.EQUALS + raw("0")).nested(3)
        if (condition.left, condition.right) != (stated.derivative, t.ZERO):
            right += m.IMPLIES + c.relation(condition)
        lines.append(Line(partial(c, c.math(own.left)), right, c.proviso(own.where)))
    yield Equations(tuple(lines))
    yield from curved.corners(c)
