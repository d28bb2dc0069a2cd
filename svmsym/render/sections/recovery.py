"""The way back from the dual's solution to the primal's."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.records import CurvedTerm
from svmsym.render.document import Block, Equations, Heading, Line, say
from svmsym.render.maths import Math
from svmsym.render.sections import directions, offsets
from svmsym.render.sections.context import Context, plural
from svmsym.render.terms import is_length
from svmsym.symbolic.consequences import Claim, is_corner, minimisers
from svmsym.symbolic.corollaries import REMOVING, lowest
from svmsym.symbolic.offsets import zero_gap


def section(c: Context, *, kernel: bool) -> Iterator[Block]:
    yield Heading("Recovering the primal solution")
    direct = _direct(c)
    if direct:
        yield say("Given a solution of the dual, the elimination's substitutions yield")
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
    unknown = [v.name for v in c.record.lifted.problem.variables if v.name not in known]
    floors = lowest(c.record, [name for name in unknown if c.scope[name].letters])
    if others := [name for name in unknown if all(name != floor.name for floor in floors)]:
        yield say(
            "No formula in the multipliers is given for {names}. With the multipliers known, any "
            "values that meet the KKT conditions are optimal. A solver finds such values along "
            "with the dual's solution{source}.",
            names=c.entries(others),
            source=", from the multipliers of the dual's own constraints" * bool(c.record.qp),
        )
    yield from offsets.told(c, kernel=kernel)
    if least := [*slacks, *floors, *lifted]:
        values = (t.guarded(d.value)[1] for d in least if d not in floors)
        yield say(
            "Last, {names} can be taken as low as {their} constraints allow:"
            if all(is_corner(value) and value.atom.curvature > 0 for value in values)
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
        if step.substitution and step.subject in needed and step.rule in REMOVING:
            found.insert(0, step.substitution)
            needed |= t.names_in(step.substitution.value)
        found += own
        held = [d.value for d in own]
        if step.term and step.term in (*_where_weighted(c), *(d.term for d in c.directions)):
            held += [step.term.weight, *step.term.slopes]
        needed = needed.union(*map(t.names_in, held))
    return found
