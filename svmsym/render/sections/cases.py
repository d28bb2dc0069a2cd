"""What complementary slackness implies, case by case."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.render import maths as m
from svmsym.render.document import Block, Equations, Heading, Line, Paragraph, listed, say
from svmsym.render.maths import Math
from svmsym.render.sections.context import Context
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.consequences import Analysis, Claim, minimisers
from svmsym.symbolic.kernel_form import sample_set


def section(c: Context) -> Iterator[Block]:
    telling = [a for a in c.analyses if a.used or not a.equality]
    if not telling:
        return
    yield Heading("What complementary slackness implies")
    plain = [a for a in telling if a.bound is None and not a.used]
    for analysis in telling:
        if analysis not in plain:
            yield _reason(c, analysis)
            yield _lines(c, [analysis])
            yield from _in_the_dual(c, analysis)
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
    yield from _support(c)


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


def _in_the_dual(c: Context, analysis: Analysis) -> Iterator[Block]:
    """Where both multipliers are gone, their signs live on as two bounds in the dual."""
    dual, pair = c.record.dual, (analysis.multiplier, analysis.partner or analysis.multiplier)
    if dual is None or pair[0] == pair[1] or any(ref.name in dual.multipliers for ref in pair):
        return
    prices = {own.left: own.price for own in c.record.steps[0].after.conditions}
    ends = {own.price: own for own in dual.conditions}
    first, last = (ends.get(prices.get(ref, "")) for ref in pair)
    if first and last and first.left == last.left and first.letters == analysis.letters:
        yield say(
            "In the dual's own terms, these are the cases where {value} equals {first}, lies "
            "strictly between, and equals {last}.",
            value=c.math(first.left, first.where),
            first=c.math(first.right, first.where),
            last=c.math(last.right, last.where),
        )


def _lines(c: Context, analyses: list[Analysis]) -> Equations:
    lines = []
    for analysis, case in ((own, case) for own in analyses for case in own.cases):
        premise = m.joined(m.APART, c.claims(case.premises))
        conclusion = m.joined(m.APART, map(c.relation, case.conclusions))
        note = c.proviso(analysis.where)
        lines.append(Line(premise, (m.IMPLIES if premise else Math()) + conclusion, note))
    return Equations(tuple(lines))


def _support(c: Context) -> Iterator[Block]:
    """Where a vector is a sum of multiples of one family's multipliers, their zeros drop out."""
    signed = {a.multiplier.name for a in c.analyses if not a.equality}
    for step in c.record.steps:
        formulas = step.term.minimisers if step.term else minimisers(step, c.scope)
        if not formulas or not c.scope[(formula := formulas[0]).name].is_vector:
            continue
        poly = expand(step.term.slopes[0] if step.term else formula.value, c.scope)
        held = sorted(name for name in poly.names() if c.scope[name].role == "multiplier")
        families = {c.scope[name].letters for name in held}
        whole = held and set(held) <= signed and not poly.without(held)
        if whole and len(families) == 1 and len(letters := families.pop()) == 1:
            samples = letters[0].size == sample_set(c.record.problem)
            positive = [c.relation(Claim(c.scope[name].ref, ">", t.ZERO)) for name in held]
            yield say(
                "Only the samples with {positive} contribute to {v}. They are the support vectors."
                if samples
                else "Only the terms with {positive} contribute to {v}.",
                v=c.entry(formula.name),
                positive=listed(positive, "or"),
            )
            return
