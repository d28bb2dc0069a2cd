"""The scalars that the dual loses: their formulas, and their bounds where no formula applies."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Line, Text, listed, phrase, say
from svmsym.render.maths import Math
from svmsym.render.sections import directions
from svmsym.render.sections.context import IF, Context, plural
from svmsym.symbolic.offsets import Bound, Recovery, offsets
from svmsym.symbolic.totals import always_bounded, contradictory, forcing

_SPACE = m.raw(r"\;", "")
_OR = m.raw(r"\quad\text{or}\quad", "  or  ", -1)


def told(c: Context, *, kernel: bool) -> Iterator[Block]:
    lead = phrase(
        "Stationarity does not give {names}, but a constraint that holds with equality does. ",
        names=c.entries(c.recovered, "or"),
    )
    for number, recovery in enumerate(c.recoveries):
        yield say("{lead}{choice}", lead=() if number else lead, choice=_choice(c, recovery))
        yield formulas(c, recovery, kernel=kernel)
    if not c.recovered or not all(recovery.premises for recovery in c.recoveries):
        return
    if reasons := forcing(c.totals, c.recoveries):
        claims = listed([c.relation(total.claim) for total in reasons])
        such = plural(c.recoveries[0].letters, "is always such an index", "are always such indices")
        yield say(f"There {such}, because {{claims}}.", claims=claims)
    elif contradictory(c.record, c.recoveries):
        yield say(
            "Such an index exists whenever both labels occur. Without one, the constraints of the "
            "two classes would ask contradictory things of {v}.",
            v=c.entries(c.recovered),
        )
    else:
        yield from _none_free(c, kernel=kernel)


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


def _value(c: Context, node: t.Node, *, kernel: bool) -> Math:
    """With a kernel there is no vector to take inner products with, so it is written out."""
    if kernel and (value := directions.in_multipliers(c, node)):
        return c.formula(value, kernel=True)
    return (c.mapped_math if kernel else c.math)(node)


def formulas(c: Context, recovery: Recovery, *, kernel: bool) -> Equations:
    sides = ((c.entry(f.name), _value(c, f.value, kernel=kernel)) for f in recovery.formulas)
    return Equations(tuple(Line(left, m.EQUALS + right) for left, right in sides))


def _none_free(c: Context, *, kernel: bool) -> Iterator[Block]:
    names, bounds = c.recovered, [bound for found in c.recoveries for bound in found.bounds]
    holders = {
        k.name for k in c.record.lifted.problem.constraints if names[0] in t.names_in(k.residual)
    }
    # The interval is exact only if its bounds come from every constraint that holds the offset.
    bounding = [a for a in c.analyses if any(b.premises[0].left == a.multiplier for b in bounds)]
    covered = {ref.name for a in bounding for ref in (a.multiplier, a.partner) if ref}
    if offsets(c.record) != names[:1] or not holders <= covered:
        yield say(
            "Where there are no such indices, the KKT conditions still bound {names}. Any values "
            "that meet all of them are optimal.",
            names=c.entries(names),
        )
        return
    doubtful = [c.math(a.bound) for a in bounding if a.bound and a.bound_may_be_zero]
    yield say(
        "If there is no such index, each constraint still bounds {v} on one side{aside}:",
        v=c.entry(names[0]),
        aside=phrase(", wherever {b} is not 0", b=listed(doubtful, "or")) * bool(doubtful),
    )
    lines = []
    for recovery in c.recoveries:
        options: dict[tuple[str, t.Node], list[Math]] = {}
        for bound in sorted(recovery.bounds, key=lambda bound: bound.relation, reverse=True):
            premises = m.joined(m.COMMA + _SPACE, c.claims(bound.premises))
            options.setdefault((bound.relation, bound.value), []).append(premises)
        for (relation, value), own in options.items():
            right = m.RELATIONS[relation] + _value(c, value, kernel=kernel)
            lines.append(Line(c.entry(names[0]), right, IF + m.joined(_OR, own)))
    yield Equations(tuple(lines))
    yield say("Every value that meets all these bounds is optimal." + _usual(c, bounds))


def _usual(c: Context, bounds: list[Bound]) -> str:
    """There is a midpoint only with a bound on each side."""
    relations = {bound.relation for bound in bounds}
    if len(relations) < 2:
        return ""
    midpoint = "the midpoint of the largest of the lower bounds and the smallest of the upper ones."
    if any(all(always_bounded(own, bounds, side) for side in relations) for own in c.totals):
        labelled = any(len(bound.premises) > 1 for bound in bounds)
        lead = "With both labels there are" if labelled else "There are always"
        return f" {lead} bounds of both kinds, and the usual choice is {midpoint}"
    return f" Where there are bounds of both kinds, the usual choice is {midpoint}"
