"""Terms such as C·log(1 + exp(e)) − α·e: where they are least, and what holds at their corners."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of
from svmsym.problem.records import CurvedTerm, Stationarity, Step
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Line, Text, listed, phrase, say
from svmsym.render.maths import Math, raw
from svmsym.render.names import lowered
from svmsym.render.sections import caveats
from svmsym.render.sections.context import IF, Context, plural
from svmsym.render.spelling import unsigned
from svmsym.render.terms import (
    applied,
    corner,
    expression,
    is_length,
    linear_part,
    size,
    smooth,
)
from svmsym.render.typesetting import bracketed
from svmsym.symbolic.consequences import Claim

_AND = raw(r"\quad\text{and}\quad", "  and  ", -2)
_OTHERWISE = m.words("otherwise")


def inside(c: Context, term: CurvedTerm) -> Math:
    return m.joined(m.COMMA, map(c.relation, smooth(term)))


def corner_line(c: Context, term: CurvedTerm) -> tuple[Math, Math] | None:
    if (found := corner(term, c.scope)) is None:
        return None
    where = c.proviso(term.where, *map(c.relation, found.premises))
    if not found.premises:
        where = m.joined(m.APART, filter(None, [_OTHERWISE, where]))
    return m.joined(m.APART, c.claims(found.conclusions)), where


def term_of(c: Context, stated: Stationarity) -> CurvedTerm | None:
    return next((term for term in c.record.kkt.curved if stated.variable in term.variables), None)


def corners(c: Context) -> Iterator[Block]:
    for term in c.record.kkt.curved:
        if not smooth(term):
            continue
        function = c.math(applied(term), term.where)
        if (found := corner_line(c, term)) is None:
            yield say(
                "The slope of {f} is infinite at the edge of its domain, so {L} is never least "
                "there, and {inside}.",
                f=function,
                L=c.lagrangian,
                inside=inside(c, term),
            )
            continue
        yield say(
            "The derivative of {f} exists only where {inside}. Elsewhere 0 must be a subgradient "
            "of {L}, which says that",
            f=function,
            inside=inside(c, term),
            L=c.lagrangian,
        )
        yield Equations((Line(Math(), *found),))


def reason(c: Context, term: CurvedTerm) -> Text:
    call = applied(term)
    entries = listed([c.math(entry) for entry in t.operands(call)])
    lead = phrase("{L} holds {entries} only in the term below. ", L=c.lagrangian, entries=entries)
    if atom_of(call).exponent:
        return (
            *lead,
            "It is a parabola whose weight holds multipliers, and is least at its vertex:",
        )
    if not is_length(term):
        return lead + phrase(
            "Up to sign and scale, its least value is the convex conjugate of {f}:",
            f=c.math(term.function, term.where),
        )
    product = Claim(unsigned(linear_part(term)), "<=", t.Mul((size(term), call)), term.where)
    return lead + phrase(
        "By the Cauchy–Schwarz inequality {bound}, with equality in one direction: the Euclidean "
        "norm is its own dual norm. In the best direction the term is {shape} in the length "
        "{length}:",
        bound=c.relation(product),
        shape="linear" if term.curvature == t.ZERO else "a parabola",
        length=c.math(call, term.where),
    )


def working(c: Context, step: Step) -> Iterator[Block]:
    term = step.term
    assert term is not None
    call = applied(term)
    wholes = (
        replace(entry, indices=tuple(i for i in entry.indices if i not in t.binders(call)))
        for entry in t.operands(call)
        if isinstance(entry, t.Ref)
    )
    over = m.joined(raw(","), map(c.math, wholes))
    lowest = raw(rf"\inf_{{{over.tex}}}", f"inf{lowered(over.text)} ")
    domain = [formula + (m.APART + span if span else span) for formula, span in _domain(c, term)]
    least = lowest + bracketed(c.math(expression(term), term.where))
    least += (m.EQUALS + c.math(term.least, term.where).nested(2)).nested(-1)
    yield Equations((Line(Math(), least, IF + m.joined(_AND, domain) if domain else Math()),))
    points = () if is_length(term) else term.minimisers
    attained = listed([line.left + line.right for line in map(c.definition, points)])
    said = phrase(
        "Where {that} the term has no lower bound, so the dual takes {it}. ",
        that=plural(domain, "that condition fails,", "those conditions fail,"),
        it=plural(domain, "it as a constraint", "them as constraints"),
    ) * bool(domain)
    if attained:
        said += phrase(
            "The least is attained at {point}, wherever that is defined. ", point=attained
        )
    limits = caveats.limits(
        c, [term.least, *(s for own in term.domain for s in (own.left, own.right))]
    )
    said += () if limits == caveats.in_the_dual(c) else limits
    yield say("{said}Put the least value in:", said=said)


def _domain(c: Context, term: CurvedTerm) -> list[tuple[Math, Math]]:
    return c.conditions(term.domain, known=term.letters, given=term.where)
