"""What the cases of complementary slackness say about the solution as a whole."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from svmsym.problem import tree as t
from svmsym.render.brackets import bracketed
from svmsym.render.document import Block, Text, listed, phrase, say, sentences
from svmsym.render.maths import raw
from svmsym.render.sections.context import Context
from svmsym.symbolic.canonical import expand, is_positive
from svmsym.symbolic.consequences import Analysis, Claim, is_known, minimisers, written
from svmsym.symbolic.corollaries import exclusions
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.kernel_form import sample_set
from svmsym.symbolic.rewriting import Unconfirmed
from svmsym.symbolic.separation import separation
from svmsym.symbolic.totals import Shares, forcing, shares


def told(c: Context) -> Iterator[Block]:
    if supported := _supported(c):
        name, held = supported
        samples = c.scope[held[0]].letters[0].size == sample_set(c.record.problem)
        positive = [c.relation(Claim(c.scope[own].ref, ">", t.ZERO)) for own in held]
        yield say(
            "Only the samples with {positive} contribute to {v}. They are the support vectors."
            if samples
            else "Only the terms with {positive} contribute to {v}.",
            v=c.entry(name),
            positive=listed(positive, "or"),
        )
    for analysis in (a for a in c.analyses if not (a.equality or a.where)):
        with suppress(Unconfirmed):
            yield from _margin(c, analysis)
    for first, second, provided in exclusions(c.analyses, c.scope):
        yield say(
            "{lead} {first} and {second} cannot both be positive: their constraints would then "
            "hold with equality, and contradict each other. So {product}.",
            lead=phrase("Where {wide}, the multipliers", wide=listed(c.claims(provided)))
            if provided
            else "The multipliers",
            first=c.math(first),
            second=c.math(second),
            product=c.relation(Claim(t.Mul((first, second)), "==", t.ZERO)),
        )
    yield from (_shares(c, found) for found in shares(c.totals, c.scope))


def _supported(c: Context) -> tuple[str, list[str]] | None:
    """A vector that is a sum of multiples of one family's multipliers, whose zeros drop out."""
    signed = {a.multiplier.name for a in c.analyses if not a.equality}
    for step in c.record.steps:
        formulas = step.term.minimisers if step.term else minimisers(step, c.scope)
        if not formulas or not c.scope[(formula := formulas[0]).name].is_vector:
            continue
        poly = expand(step.term.slopes[0] if step.term else formula.value, c.scope)
        held = poly.multipliers()
        families = {c.scope[name].letters for name in held}
        whole = held and set(held) <= signed and not poly.without(held)
        if whole and len(families) == 1 and len(families.pop()) == 1:
            return formula.name, held
    return None


def _margin(c: Context, analysis: Analysis) -> Iterator[Block]:
    found = separation(analysis.gap, analysis.letters, c.scope)
    if not found or not found.slope.is_vector or found.slope.letters or found.level.free_letters():
        return
    level, score = tidy(found.level), written(found.score, c.record, ())
    fixed = is_known(found.level) and is_positive(found.level)
    is_the_boundary = c.decision is None or (
        isinstance(score, t.Mul) and isinstance(score.factors[-1], t.Decision)
    )
    if not is_the_boundary or not (fixed or isinstance(level, t.Ref)):
        return
    above, below = t.operands(level) if isinstance(level, t.Div) else (level, t.ONE)
    shown, norm, hard = c.math(score), t.Norm(found.slope.ref), analysis.bound is None
    met = _supported(c) == (found.slope.name, [analysis.multiplier.name])
    met = met or any(own.families == (analysis,) for own in forcing(c.totals, c.recoveries))
    yield say(
        ("Where both labels occur, {sloped}, and a " if hard and fixed else "Where {sloped}, a ")
        + "sample's signed distance from the boundary{space} is {distance}. "
        + (
            "It is at least {width} for every sample, and equal to that where {inside}."
            + " So the margin is {width}." * met
            if hard
            else "So the edge of the margin is at {width}: the samples with {inside} lie on it, "
            "and only those with {full} can fall short of it."
        ),
        sloped=c.relation(Claim(found.slope.ref, "!=", t.ZERO)),
        space=c.in_space(found.slope),
        distance=(bracketed(shown) if isinstance(score, t.Add) else shown)
        + raw("/")
        + c.math(norm),
        width=c.math(t.Div(above, t.multiply([below, norm]))),
        inside=listed(c.claims(analysis.inside)),
        full=listed(c.claims(analysis.cases[-1].premises)),
    )


def _shares(c: Context, found: Shares) -> Block:
    def provided(claims: tuple[Claim, ...]) -> Text:
        return phrase(" if {claims}", claims=listed(c.claims(claims))) * bool(claims)

    total, bound = found.total, found.total.families[0].bound or t.ZERO
    noun = "samples" if total.letter.size == sample_set(c.record.problem) else "indices"
    said = phrase(
        "In {total}{tight}, no multiplier exceeds {bound}. So the share of the {noun} with "
        "{beyond} is at most {share}{few}. ",
        total=c.relation(total.claim),
        bound=c.math(bound),
        tight=(", which is an equality", *provided(total.tight)) * bool(total.tight),
        noun=noun,
        beyond=listed([*map(c.relation, found.beyond)], "or"),
        share=c.math(found.share),
        few=provided(found.few),
    )
    if found.many is not None:
        said += phrase(
            "The share with {active} is at least {share}{many}.",
            active=listed([*map(c.relation, found.active)], "or"),
            share=c.math(found.share),
            many=provided(found.many),
        )
    return sentences(said)
