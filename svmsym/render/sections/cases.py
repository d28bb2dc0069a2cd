"""What complementary slackness implies, case by case."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Heading, Line, Paragraph, listed, say
from svmsym.render.maths import Math
from svmsym.render.sections import corollaries
from svmsym.render.sections.context import Context
from svmsym.symbolic.consequences import Analysis, Claim
from svmsym.symbolic.corollaries import in_dual_multipliers, in_dual_terms, sparsity


def section(c: Context) -> Iterator[Block]:
    telling = [a for a in c.analyses if a.used or not a.equality]
    if not telling:
        return
    yield Heading("What complementary slackness implies")
    plain = [a for a in telling if a.bound is None and not a.used]
    for analysis in telling:
        if analysis not in plain:
            yield from _cases(c, analysis)
        if analysis.bound is not None and analysis.bound_may_be_zero:
            yield say(
                "These hold where {positive}. Where it is 0, so are both multipliers, and nothing "
                "follows from them.",
                positive=c.relation(Claim(analysis.bound, ">", t.ZERO)),
            )
    if plain:
        yield say(
            "A product is 0 only if one of its factors is. So a constraint with a positive "
            "multiplier holds with equality:"
        )
        yield _lines(c, plain)
        yield from _removed(c, plain)
    yield from corollaries.told(c)


def _cases(c: Context, analysis: Analysis) -> Iterator[Block]:
    """In what the dual holds, where that is possible."""
    pair = [c.math(ref) for ref in (analysis.multiplier, analysis.partner) if ref]
    if sparse := sparsity(c.record, analysis):
        yield say(
            "Where {v} is not 0, the constraints of {pair} cannot both hold with equality, so one "
            "of these multipliers is 0. Stationarity then leaves three cases:",
            v=c.math(sparse.entry),
            pair=listed(pair),
        )
        yield _lines(c, [replace(analysis, cases=sparse.cases)])
        yield say(
            "So {v} is exactly 0 wherever {inside}. This is why {name} tends to be sparse.",
            name=c.bare([sparse.entry.name]),
            v=c.math(sparse.entry),
            inside=c.relation(sparse.inside),
        )
    elif cases := in_dual_terms(c.record, analysis):
        yield say(
            "A constraint with a positive multiplier holds with equality. The dual holds neither "
            "{pair}, but each is 0 exactly where {value} is at one of its bounds. That leaves "
            "three cases:",
            pair=listed(pair, "nor"),
            value=c.math(cases[0].premises[0].left, analysis.where),
        )
        yield _lines(c, [replace(analysis, cases=cases)])
    else:
        yield _reason(c, analysis)
        yield _lines(c, [analysis])
        yield from _removed(c, [analysis])


def _reason(c: Context, analysis: Analysis) -> Paragraph:
    own = c.math(analysis.multiplier)
    if analysis.bound is not None and analysis.partner:
        return say(
            "A constraint with a positive multiplier holds with equality, and by stationarity "
            "{partner} is positive exactly where {below}. That leaves three cases:",
            partner=c.math(analysis.partner),
            below=c.relation(Claim(analysis.multiplier, "<", analysis.bound)),
        )
    formulas = listed([line.left + line.right for line in map(c.definition, analysis.used)])
    tight = (
        "An equality has no slack, so the constraint of {u} is tight whatever its sign."
        if analysis.equality
        else "Where {u} is positive, its constraint holds with equality."
    )
    return say(tight + " Putting in {formulas} gives", u=own, formulas=formulas)


def _removed(c: Context, analyses: list[Analysis]) -> Iterator[Block]:
    formulas = (in_dual_multipliers(c.record, a.multiplier.name) for a in analyses)
    if found := [formula for formula in formulas if formula]:
        yield say(
            "The dual does not hold {names}, but a solution of it gives",
            names=c.entries((formula.name for formula in found), "or"),
        )
        yield c.definitions(found)


def _lines(c: Context, analyses: list[Analysis]) -> Equations:
    lines = []
    for analysis, case in ((own, case) for own in analyses for case in own.cases):
        premise = m.joined(m.APART, c.claims(case.premises))
        conclusion = m.joined(m.APART, map(c.relation, case.conclusions))
        note = c.proviso(analysis.where)
        lines.append(Line(premise, (m.IMPLIES if premise else Math()) + conclusion, note))
    return Equations(tuple(lines))
