"""What the data and the parameters must meet for there to be an optimum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem.tree import names_in
from svmsym.render import maths as m
from svmsym.render.document import Block, Text, listed, phrase, say
from svmsym.render.sections.caveats import domains
from svmsym.render.sections.context import Context
from svmsym.symbolic.separation import required_separation
from svmsym.symbolic.totals import SMALLER, Limit, limits, with_smaller_class


def of_the_data(c: Context) -> Text:
    if not (found := required_separation(c.record)) or domains(c.record.problem):
        return ()
    return phrase(
        "The constraint can be met if and only if the data are separable: some hyperplane"
        "{origin}{space} has the two classes strictly on its two sides. Otherwise the problem "
        "has no solution. ",
        origin=" through the origin" * (found.offset is None),
        space=c.in_space(found.slope),
    )


def of_the_parameters(c: Context) -> Iterator[Block]:
    return (_limit(c, limit) for limit in limits(c.totals))


def _limit(c: Context, limit: Limit) -> Block:
    smaller = f"{c.notation[limit.total.letter.size]}_min"
    smaller += "'" * any(c.notation[name] == smaller for name in c.record.problem.declarations)
    math = replace(
        c.math,
        scope=with_smaller_class(c.scope),
        shown=lambda name: smaller if name == SMALLER else c.notation[name],
    )
    claims = [math(own.left) + m.RELATIONS[own.relation] + math(own.right) for own in limit.claims]
    counted = any(SMALLER in names_in(own.left) | names_in(own.right) for own in limit.claims)
    shared = limit.balance and phrase(
        ", and by {balance} each class must supply half of that sum",
        balance=c.relation(limit.balance.claim),
    )
    return say(
        "Within their bounds the multipliers must reach {total}{shared}. So there is an optimum "
        "only if {claims}{named}. Otherwise no multipliers meet the dual's constraints, and the "
        "primal has no finite optimum.",
        total=c.relation(limit.total.claim),
        shared=shared or "",
        claims=listed(claims),
        named=phrase(", where {m} is the size of the smaller class", m=math.entry(SMALLER))
        * counted,
    )
