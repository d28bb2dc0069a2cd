"""A vector under a norm points along its slope, so it is a multiple of a sum over the data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Line, say
from svmsym.render.maths import raw
from svmsym.render.sections.context import Context
from svmsym.render.terms import Direction, applied, is_length, size
from svmsym.symbolic.consequences import Claim
from svmsym.symbolic.factoring import name_letters
from svmsym.symbolic.rewriting import Unconfirmed, over_data, substituted


def scale_lines(c: Context, found: Direction, *, kernel: bool) -> Equations:
    call = applied(found.term)
    known = found.length if isinstance(found.length, t.Number) else None
    sides: list[tuple[t.Node, t.Node]] = [(found.scale.ref, t.Div(known or call, size(found.term)))]
    sides += [(call, found.length)] if found.length and not known else []
    lines = (
        Line(c.math(left, where), m.EQUALS + c.formula(right, where, kernel=kernel))
        for where in [found.term.where]
        for left, right in sides
    )
    return Equations(tuple(lines))


def recovery(c: Context, found: Direction) -> Iterator[Block]:
    term, line = found.term, c.definition(found.formula)
    entry, slope = c.entry(term.variables[0]), c.math(size(term), term.where)
    yield say(
        "Stationarity gives the direction of {v}. Where {sloped}, it is {formula}, with",
        v=entry,
        sloped=slope + m.RELATIONS[">"] + raw("0"),
        formula=line.left + line.right,
    )
    yield scale_lines(c, found, kernel=False)
    if found.length is None:
        yield say(
            "The length {length} is 0 where {short}. Elsewhere the other KKT conditions decide "
            "which lengths are optimal, and a solver finds one along with the multipliers.",
            length=c.math(applied(term), term.where),
            short=c.relation(Claim(size(term), "<", term.weight, term.where)),
        )
    elif term.curvature == t.ZERO:
        yield say(
            "The bound on the length is met because its multiplier is then positive. Where "
            "{slope} is 0, any {v} that meets the KKT conditions is optimal.",
            slope=slope,
            v=entry,
        )
    else:
        yield say("Where {slope} is 0, so is {v}.", slope=slope, v=entry)


def in_multipliers(c: Context, node: t.Node) -> t.Node | None:
    """The node with each inner product over the data, if the dual gives its vectors so."""
    record = replace(c.record, scope=c.scope)
    formulas = [found.formula for found in c.directions]
    terms = (step.term for step in record.steps if step.term and not is_length(step.term))
    formulas += [own for term in terms for own in term.minimisers if c.scope[own.name].is_vector]

    def opened(part: t.Node) -> t.Node:
        if not isinstance(part, t.Dot | t.SquaredNorm):
            return t.map_operands(part, opened)
        for formula in formulas:
            part = substituted(part, formula)
        if (written := over_data(part, record)) is None:
            raise Unconfirmed("a vector has no formula")
        return written

    with suppress(Unconfirmed):
        if not any(formula.name in t.names_in(node) for formula in formulas):
            return over_data(node, record)
        return name_letters(opened(node), c.scope)
    return None
