"""Terms such as C·log(1 + exp(e)) − α·e: where they are least, and what holds at their corners."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from svmsym.atoms import LENGTH
from svmsym.atoms.intervals import NONNEGATIVE
from svmsym.problem import tree as t
from svmsym.problem.formulas import Applied, atom_of
from svmsym.problem.lifting import Definition
from svmsym.problem.ranges import range_of
from svmsym.problem.records import CurvedTerm, Stationarity, Step
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Line, Text, listed, phrase, say
from svmsym.render.maths import Math, raw
from svmsym.render.sections import caveats
from svmsym.render.sections.context import IF, Context, plural
from svmsym.render.typesetting import bracketed
from svmsym.symbolic.consequences import Claim

_OTHERWISE = m.words("otherwise")


def applied(term: CurvedTerm) -> Applied:
    found = term.function.operand if isinstance(term.function, t.Neg) else term.function
    assert isinstance(found, Applied)
    return found


def _is_length(term: CurvedTerm) -> bool:
    return atom_of(applied(term)) is LENGTH


def _times(factor: t.Node, node: t.Node, product: type = t.Mul) -> t.Node:
    """With any minus sign in front."""
    if isinstance(factor, t.Neg):
        return t.negate(_times(factor.operand, node, product))
    if isinstance(node, t.Neg):
        return t.negate(_times(factor, node.operand, product))
    if factor == t.ZERO:
        return factor
    return t.Dot(factor, node) if product is t.Dot else t.multiply([factor, node])


def expression(term: CurvedTerm) -> t.Node:
    call = applied(term)
    terms = [_times(term.weight, term.function)]
    for slope, entry in zip(term.slopes, t.operands(call), strict=True):
        if term.curvature != t.ZERO:
            half = t.Div(term.curvature, t.Number(Fraction(2)))
            terms.append(t.multiply([half, t.SquaredNorm(entry)]))
        linear = _times(slope, entry, t.Dot if isinstance(call, t.Norm | t.SquaredNorm) else t.Mul)
        if isinstance(call, t.Reduction) and linear != t.ZERO:
            body = linear.operand if isinstance(linear, t.Neg) else linear
            total = t.sum_over(call.letters, t.when(call.where, body))
            linear = total if body is linear else t.Neg(total)
        terms.append(t.negate(linear) if isinstance(linear, t.Neg) else t.Neg(linear))
    return t.add(part for part in terms if part != t.Neg(t.ZERO))


def unsigned(node: t.Node) -> t.Node:
    """What has the same length, with no minus in front."""
    return node.operand if isinstance(node, t.Neg) else node


def _size(term: CurvedTerm) -> t.Node:
    """The length of the slope of a norm's term."""
    return t.map_operands(applied(term), lambda _: unsigned(term.slopes[0]))


def _edges(term: CurvedTerm) -> list[t.Node]:
    """The operands that may be 0, and where the function then has no derivative."""
    call = applied(term)
    places = enumerate(t.operands(call))
    return [entry for n, entry in places if atom_of(call).argument(n).domain == NONNEGATIVE]


def smooth(c: Context, term: CurvedTerm) -> Math:
    """Where the function has a derivative, unless that is all of its domain."""
    call = applied(term)
    if isinstance(call, t.Norm):
        return c.relation(Claim(call.operand, "!=", t.ZERO))
    positive = [call] if _is_length(term) else _edges(term)
    return m.joined(m.COMMA, (c.relation(Claim(node, ">", t.ZERO)) for node in positive))


def corner(c: Context, term: CurvedTerm) -> tuple[Math, Math] | None:
    """What makes the term least where it has no derivative, and where that is.

    None where it cannot be least there: under a positive weight, as a·log(a) is not at 0.
    """
    call, edges = applied(term), _edges(term)
    if _is_length(term):
        zero = Claim(call.operand if isinstance(call, t.Norm) else call, "==", t.ZERO)
        return c.relation(Claim(_size(term), "<=", term.weight)), IF + c.relation(zero)
    weighted = range_of(term.weight, c.scope).is_positive
    if not edges or (weighted and len(term.slopes) == 1):
        return None
    if len(term.slopes) == 1:
        [slope] = term.slopes
        falls = Claim(unsigned(slope), "<=" if slope == unsigned(slope) else ">=", t.ZERO)
        claims = [Claim(term.weight, "==", t.ZERO), falls]
        where = IF + c.relation(Claim(edges[0], "==", t.ZERO))
        return m.joined(m.APART, map(c.relation, claims)), where
    least = [Claim(expression(term), "==", term.least)]
    if weighted:
        least = [Claim(entry, "==", t.ZERO) for entry in t.operands(call)]
    return m.joined(m.APART, [*map(c.relation, least), *c.claims(term.domain)]), _OTHERWISE


def term_of(c: Context, stated: Stationarity) -> CurvedTerm | None:
    return next((term for term in c.record.kkt.curved if stated.variable in term.variables), None)


def corners(c: Context) -> Iterator[Block]:
    for term in c.record.kkt.curved:
        if not smooth(c, term):
            continue
        function = c.math(applied(term), term.where)
        if (found := corner(c, term)) is None:
            yield say(
                "The slope of {f} is infinite at the edge of its domain, so {L} is never least "
                "there, and {inside}.",
                f=function,
                L=c.lagrangian,
                inside=smooth(c, term),
            )
            continue
        yield say(
            "The derivative of {f} exists only where {inside}. Elsewhere 0 must be a subgradient "
            "of {L}, which says that",
            f=function,
            inside=smooth(c, term),
            L=c.lagrangian,
        )
        yield Equations((Line(Math(), *found),))


def reason(c: Context, term: CurvedTerm) -> Text:
    call = applied(term)
    entries = listed([c.math(entry) for entry in t.operands(call)])
    lead = phrase("{L} holds {entries} only in the term below. ", L=c.lagrangian, entries=entries)
    if atom_of(call).exponent:
        return lead + (
            "It is a parabola whose weight holds multipliers, and is least at its vertex:",
        )
    if not _is_length(term):
        return lead + phrase(
            "Up to sign and scale, its least value is the convex conjugate of {f}:",
            f=c.math(term.function, term.where),
        )
    return lead + phrase(
        "By the Cauchy–Schwarz inequality, its linear part is at least {bound}, and is that in "
        "one direction: the Euclidean norm is its own dual norm. What remains is {shape} in the "
        "length {length}:",
        bound=c.math(t.Neg(t.Mul((_size(term), call))), term.where),
        shape="linear" if term.curvature == t.ZERO else "a parabola",
        length=c.math(call, term.where),
    )


def working(c: Context, step: Step) -> Iterator[Block]:
    term = step.term
    assert term is not None
    call = applied(term)
    over = m.joined(raw(","), map(c.math, t.operands(call)))
    lowest = raw(rf"\inf_{{{over.tex}}}", f"inf over {over.text} of ")
    domain = [formula + (m.APART + span if span else span) for formula, span in _domain(c, term)]
    lines = [
        Line(Math(), lowest + bracketed(c.math(expression(term), term.where))),
        Line(
            Math(),
            raw(r"\quad", "    ") + m.EQUALS + c.math(term.least, term.where),
            IF + m.joined(m.APART, domain) if domain else Math(),
        ),
    ]
    yield Equations(tuple(lines))
    attained = listed([line.left + line.right for line in map(c.definition, term.minimisers)])
    said = phrase("It is attained at {point}, wherever that is defined. ", point=attained)
    sides = (side for own in term.domain for side in (own.left, own.right))
    said = said * bool(attained) + caveats.limits(c, [term.least, *sides])
    if domain:
        said += phrase(
            "Where {that} the term has no lower bound, so the dual takes {it}. ",
            that=plural(domain, "that condition fails,", "those conditions fail,"),
            it=plural(domain, "it as a constraint", "them as constraints"),
        )
    yield say("{said}Put the least value in:", said=said)


def _domain(c: Context, term: CurvedTerm) -> list[tuple[Math, Math]]:
    return c.conditions(term.domain, known=term.letters, given=term.where)


def recovers(term: CurvedTerm) -> bool:
    """Whether the multipliers give its variable, or at least that variable's direction."""
    return bool(term.minimisers) or (_is_length(term) and term.slopes[0] != t.ZERO)


def _radius(c: Context, term: CurvedTerm) -> t.Node | None:
    """The constant that bounds the norm, if that constraint's multiplier is the whole weight."""
    problem, call = c.record.lifted.problem, applied(term)
    [stated] = (own for own in c.record.kkt.curved if own.variables == term.variables)
    for own in problem.constraints:
        small, great = (own.left, own.right) if own.relation == "<=" else (own.right, own.left)
        if small == call and stated.weight == c.scope[own.name].ref and problem.is_constant(great):
            return great
    return None


def along_slope(c: Context, term: CurvedTerm) -> Definition:
    """Cauchy–Schwarz is tight at an optimum, so a norm's variable points along its slope."""
    call, [slope], variable = applied(term), term.slopes, c.scope[term.variables[0]]
    scale = t.Div(_radius(c, term) or call, _size(term))
    return Definition(variable.name, variable.letters, _times(scale, slope))


def recovery(c: Context, term: CurvedTerm) -> Iterator[Block]:
    entry = c.entry(term.variables[0])
    if not _is_length(term):
        weighted = c.relation(Claim(term.weight, ">", t.ZERO))
        yield say("Where {weighted}, stationarity gives", weighted=weighted)
        yield c.definitions(term.minimisers)
        yield say("Elsewhere the other KKT conditions must determine {v}.", v=entry)
        return
    size = c.math(_size(term), term.where)
    sloped = size + m.RELATIONS[">"] + raw("0")
    if term.minimisers and range_of(term.curvature, c.scope).is_positive:
        zero = entry + m.EQUALS + raw("0")
        yield say(
            "Stationarity gives {zero} where the divisor below is 0, and elsewhere", zero=zero
        )
        yield c.definitions(term.minimisers)
        return
    if term.curvature != t.ZERO or _radius(c, term) is None:
        lead = "Stationarity gives only the direction of {v}. Where {sloped},"
        after = phrase(
            "Its length is 0 where {short}. Elsewhere the other KKT conditions determine the "
            "lengths that are optimal, and a solver finds one along with the multipliers.",
            short=c.relation(Claim(_size(term), "<", term.weight, term.where)),
        )
    else:
        lead = (
            "Stationarity gives the direction of {v}. Where {sloped}, the bound on its length has "
            "a positive multiplier and so is met, which leaves"
        )
        after = phrase(
            "Where {size} is 0, any {v} that meets the KKT conditions is optimal.",
            size=size,
            v=entry,
        )
    yield say(lead, v=entry, sloped=sloped)
    yield c.definitions([along_slope(c, term)])
    yield say("{after}", after=after)
