"""The way back from the dual's solution to the primal's."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.records import CurvedTerm
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Heading, Line, Text, listed, phrase, say
from svmsym.render.maths import Math
from svmsym.render.sections import directions
from svmsym.render.sections.context import IF, Context, plural
from svmsym.render.terms import is_length
from svmsym.symbolic.consequences import Claim, is_corner, minimisers
from svmsym.symbolic.offsets import Recovery, offsets, zero_gap

_REMOVING = ("solve", "drop", "centre", "maximise")  # the rules that remove a multiplier
_SPACE = m.raw(r"\;", "")
_OR = m.raw(r"\quad\text{or}\quad", "  or  ", -1)


def section(c: Context, *, kernel: bool) -> Iterator[Block]:
    yield Heading("Recovering the primal solution")
    direct = _direct(c)
    if direct:
        yield say("Given a solution of the dual, the substitutions above yield")
        yield c.definitions(direct)
    weighted = _where_weighted(c)
    for term in weighted:
        positive = c.relation(Claim(term.weight, ">", t.ZERO, term.where))
        yield say("Where {positive}, stationarity gives", positive=positive)
        yield c.definitions(term.minimisers)
        yield say("Elsewhere the other KKT conditions decide {v}.", v=c.entries(term.variables))
    for found in c.directions:
        yield from directions.recovery(c, found)
    sizes = {  # |r| is briefer than max(r, −r)
        d.name: d
        for d in c.record.lifted.definitions
        if is_corner(value := t.guarded(d.value)[1]) and not value.atom.variadic
    }
    slacks = [
        sizes.get(a.slack.name, a.slack)
        for a in c.analyses
        if a.slack and a.where == c.scope[a.slack.name].where
    ]
    known = {*c.recovered, *(d.name for d in (*direct, *slacks))}
    known |= {term.variables[0] for term in (*weighted, *(d.term for d in c.directions))}
    known |= _hidden(c)
    lifted = [d for d in c.record.lifted.definitions if d.name not in known]
    known |= {d.name for d in lifted}
    if others := [v.name for v in c.record.lifted.problem.variables if v.name not in known]:
        yield say(
            "No formula in the multipliers is given for {names}. With the multipliers known, any "
            "values that meet the KKT conditions are optimal. A solver finds such values along "
            "with the dual's solution{source}.",
            names=c.entries(others),
            source=", from the multipliers of the dual's own constraints" * bool(c.record.qp),
        )
    lead = phrase(
        "Stationarity does not give {names}, but a constraint that holds with equality does. ",
        names=c.entries(c.recovered, "or"),
    )
    for number, recovery in enumerate(c.recoveries):
        yield say("{lead}{choice}", lead=() if number else lead, choice=_choice(c, recovery))
        yield formulas(c, recovery, kernel=kernel)
    yield from _none_free(c)
    if least := [*slacks, *lifted]:
        yield say(
            "Last, {names} can be taken as low as {their} constraints allow:"
            if all(is_corner(v := t.guarded(d.value)[1]) and v.atom.curvature > 0 for d in least)
            else "Last, {names} can be read from {their} constraints:",
            names=c.entries(d.name for d in least),
            their=plural(least, "its", "their"),
        )
        yield c.definitions(least)
    if (claim := zero_gap(c.record)) and not _hidden(c) & t.names_in(claim.left):
        yield say("At the optimum the primal and the dual have the same value, which says that")
        yield Equations((Line(Math(), c.relation(claim)),))


def _hidden(c: Context) -> set[str]:
    """The vectors that serve only to write a quadratic form as a square."""
    spaces = {d.size for d in c.scope.values() if d.gram}
    return {d.name for d in c.scope.values() if d.is_vector and d.size in spaces}


def _where_weighted(c: Context) -> list[CurvedTerm]:
    """The terms whose minimisers need a positive weight, which they may lack."""
    terms = (s.term for s in c.record.steps if s.term and not minimisers(s, c.scope))
    own = c.record.problem.declarations
    return [u for u in terms if u.minimisers and not is_length(u) and u.variables[0] in own]


def _direct(c: Context) -> list[Definition]:
    """The minimised variables, after whichever removed multipliers their formulas hold."""
    found: list[Definition] = []
    needed: set[str] = set()
    for step in c.record.steps:
        own = [d for d in minimisers(step, c.scope) if d.name not in _hidden(c)]
        if step.substitution and step.subject in needed and step.rule in _REMOVING:
            found.insert(0, step.substitution)
            needed |= t.names_in(step.substitution.value)
        found += own
        held = [d.value for d in own]
        if step.term and step.term in (*_where_weighted(c), *(d.term for d in c.directions)):
            held += [step.term.weight, *step.term.slopes]
        needed = needed.union(*map(t.names_in, held))
    return found


def _choice(c: Context, recovery: Recovery) -> Text:
    def with_letter(letter: t.Letter) -> Text:
        own = [p for p in recovery.premises if letter in t.free_letters(p.left)]
        return (c.math(letter), " with ", *listed(c.claims(own)))

    if len(recovery.formulas) > 1:
        first, second = map(with_letter, recovery.letters)
        return phrase("Take any {a}, and any {b}. Their two equations give", a=first, b=second)
    letters = listed([c.math(letter) for letter in recovery.letters])
    if not recovery.premises:
        return phrase("For any {letters},", letters=letters)
    premises = listed(c.claims(recovery.premises))
    return phrase("For any {letters} with {premises},", letters=letters, premises=premises)


def formulas(c: Context, recovery: Recovery, *, kernel: bool) -> Equations:
    """With a kernel there is no vector to take inner products with, so it is written out."""
    lines = []
    for formula in recovery.formulas:
        line = c.definition(formula)
        if kernel and (value := directions.in_multipliers(c, formula.value)):
            line = Line(line.left, m.EQUALS + c.formula(value, kernel=True))
        lines.append(line)
    return Equations(tuple(lines))


def _none_free(c: Context) -> Iterator[Block]:
    names = c.recovered
    if not names or not all(recovery.premises for recovery in c.recoveries):
        return
    holders = {
        k.name for k in c.record.lifted.problem.constraints if names[0] in t.names_in(k.residual)
    }
    # The interval is exact only if its bounds come from every constraint that holds the offset.
    bounded = {b.premises[0].left for recovery in c.recoveries for b in recovery.bounds}
    covered = {
        ref.name
        for analysis in c.analyses
        if analysis.multiplier in bounded
        for ref in (analysis.multiplier, analysis.partner)
        if ref
    }
    if offsets(c.record) != names[:1] or not holders <= covered:
        yield say(
            "Where there are no such indices, the KKT conditions still bound {names}, as in the "
            "cases above. Any values that meet all of them are optimal.",
            names=c.entries(names),
        )
        return
    doubtful = [
        a.bound for a in c.analyses if a.bound and a.bound_may_be_zero and a.multiplier in bounded
    ]
    yield say(
        "If there is no such index, each case above still bounds {v} on one side{aside}:",
        v=c.entry(names[0]),
        aside=phrase(", wherever {b} is not 0", b=listed([*map(c.math, doubtful)], "or"))
        if doubtful
        else "",
    )
    lines = []
    for recovery in c.recoveries:
        options: dict[tuple[str, t.Node], list[Math]] = {}
        for bound in sorted(recovery.bounds, key=lambda bound: bound.relation, reverse=True):
            premises = m.joined(m.COMMA + _SPACE, c.claims(bound.premises))
            options.setdefault((bound.relation, bound.value), []).append(premises)
        lines += [
            Line(c.entry(names[0]), m.RELATIONS[relation] + c.math(value), IF + m.joined(_OR, own))
            for (relation, value), own in options.items()
        ]
    yield Equations(tuple(lines))
    yield say(
        "Every value between the greatest lower bound and the least upper bound is then optimal. "
        "The midpoint is the usual choice."
    )
