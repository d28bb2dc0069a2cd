"""The elimination, line by line, with one sentence on why each step holds."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.problem.ranges import constant_value
from svmsym.problem.records import Condition, Step
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Text,
    equation,
    listed,
    phrase,
    say,
)
from svmsym.render.maths import Math
from svmsym.render.sections import curved
from svmsym.render.sections.context import Context, plural
from svmsym.render.spelling import unsigned
from svmsym.render.terms import signed_product
from svmsym.render.typesetting import bracketed
from svmsym.symbolic.canonical import expand, reciprocal
from svmsym.symbolic.factoring import common_coefficient, name_letters, tidy
from svmsym.symbolic.reading import quadratic_form
from svmsym.symbolic.rewriting import Unconfirmed, confirm, substituted

_LONGEST_INLINE = 40  # characters


def section(c: Context) -> Iterator[Block]:
    yield Heading("Eliminating the variables")
    collect, *steps = c.record.steps
    if not steps or steps[0].rule != "vanish":
        yield say("{reason}", reason=reason(c, [collect]))
        yield equation(c.lagrangian, c.math(collect.after.function))
    for rule, alike in itertools.groupby(steps, lambda step: step.rule):
        group = list(alike)
        for run in [group] if rule == "vanish" else [[step] for step in group]:
            lead = (*reason(c, [collect]), " ") if run[0] is steps[0] and rule == "vanish" else ()
            yield say("{lead}{reason}", lead=lead, reason=reason(c, run))
            yield from working(c, run)


def working(c: Context, steps: Sequence[Step]) -> Iterator[Block]:
    step, before, after = steps[0], steps[0].before, steps[-1].after
    shown = [c.math(after.function)]
    if step.rule == "vanish":
        marking = replace(c.math, vanishing=frozenset(s.subject for s in steps))
        shown.insert(0, marking(before.function))
    elif step.rule == "minimise" and step.substitution:
        if _is_long(c, step):
            yield c.definitions([step.substitution])
        literal = name_letters(substituted(before.function, step.substitution), c.scope, apart=True)
        for line in filter(None, (_like_terms(c, step), literal)):
            with suppress(Unconfirmed):
                confirm(line, after.function, c.scope)
                shown[:0] = [c.math(line)] if line != after.function else []
    elif step.rule == "legendre":
        yield from curved.working(c, step)
    elif step.rule in ("solve", "centre", "maximise", "implied"):
        old = {condition.price: condition for condition in before.conditions}
        changed = [new for new in after.conditions if new != old.get(new.price, new)]
        lines = [  # with no letters, both sides stay in coordinates
            Line(
                c.relation(replace(old[new.price], letters=())),
                m.IMPLIES + c.relation(replace(new, letters=())),
            )
            for new in changed
        ]
        if lines:
            yield Equations(tuple(lines))
        if after.function == before.function:
            return
    yield equation(c.lagrangian, *shown)
    if step.rule == "shift" and step.substitution:
        with suppress(Unconfirmed):
            yield from _shifted(c, step, step.substitution)


def _like_terms(c: Context, step: Step) -> t.Node | None:
    """At v = r/c, the terms ½c‖v‖² and −⟨r, v⟩ are ½ and −1 times one thing, ‖r‖²/c."""
    own, function = c.record.scope[step.subject], step.before.function
    curvature, slope = (
        poly.assuming(own.where) for poly in quadratic_form(expand(function, c.scope), own)
    )
    if not slope or not curvature:
        return None
    size = abs(common_coefficient([value for _, value in slope]).as_coeff_Mul()[0])
    weight = tidy(reciprocal(curvature).scaled(size**2))
    square = own.squared(unsigned(tidy(slope.scaled(-1 / size))))
    both = t.subtract(t.Number(Fraction(1, 2)), t.ONE)
    if not t.names_in(weight):
        number = constant_value(weight)
        both, weight = t.subtract(t.Number(number / 2), t.Number(number)), t.ONE
    inside, outside = ([weight], []) if t.free_letters(weight) else ([], [weight])
    total = t.sum_over(own.letters, t.when(own.where, t.multiply([*inside, square])))
    terms = function.terms if isinstance(function, t.Add) else (function,)
    rest = (term for term in terms if own.name not in t.names_in(term))
    return name_letters(t.add([t.multiply([both, *outside, total]), *rest]), c.scope)


def reason(c: Context, steps: Sequence[Step]) -> Text:
    """Why a step holds, or a run of steps by the rule vanish."""
    step, function = steps[0], c.lagrangian
    if step.rule == "collect":
        return phrase("Gather the terms of {L} by variable.", L=function)
    names = [s.subject for s in steps]
    if step.rule == "vanish":
        return phrase(
            "{L} is linear in {names}, so it has a least value only if {each} coefficient is 0. "
            "The dual takes {that} as {constraints}, and the marked {terms}:",
            L=function,
            names=c.entries(names),
            each=plural(names, "the", "each"),
            that=plural(names, "that", "those"),
            constraints=plural(names, "a constraint", "constraints"),
            terms=plural(names, "term vanishes", "terms vanish"),
        )
    if step.term is not None:
        return curved.reason(c, step.term)
    if step.rule == "implied":
        gone = c.claims(_dropped(step))
        if set(gone) <= {c.relation(own) for own in step.after.conditions}:
            return phrase("The dual already requires {gone}.", gone=listed(gone))
        return phrase(
            "The {noun} {gone} {holds} wherever the others do, so the dual does without {it}.",
            noun=plural(gone, "constraint", "constraints"),
            gone=listed(gone),
            holds=plural(gone, "holds", "hold"),
            it=plural(gone, "it", "them"),
        )
    assert step.substitution is not None
    line, subject = c.definition(step.substitution), c.entry(step.subject)
    value = line.left + line.right
    if step.rule == "minimise":
        return phrase(
            "As a function of {v}, {L} is a strictly convex quadratic, least {where}. "
            "Put that in, and gather like terms:",
            v=subject,
            L=function,
            where="at the value below" if _is_long(c, step) else ("at ", value),
        )
    if step.rule == "conjugate":
        return phrase(
            "The weight of the square of {v} may be 0, so nothing can be divided by it. But a "
            "square is the greatest of its tangents. With a new multiplier {w} as the point of "
            "contact, best at {value}, {L} becomes linear in {v}:",
            v=subject,
            w=line.left,
            value=value,
            L=function,
        )
    if step.rule == "drop":
        return phrase(
            "Raising {u} only lowers this function, so {value} is best:", u=subject, value=value
        )
    if step.rule == "maximise":
        held = any(step.subject in _held(own) for own in step.before.conditions)
        if step.subject not in t.names_in(step.before.function):
            lead = "Only the constraints hold {u}. If any value meets them, {value} does{end}"
        elif held:
            lead = (
                "With the other multipliers fixed, the best value that its constraints allow is "
                "{value}, which removes {u} and those constraints{end}"
            )
        else:
            lead = "With the other multipliers fixed, this is greatest at {value}{end}"
        return phrase(lead, u=subject, value=value, end=_changes(step)[-1])
    if step.introduced is not None:
        new = c.definition(step.introduced)
        return phrase(
            "The dual is simpler in the multiplier {new}, which gives {value} and so removes "
            "{u}{changes}",
            new=new.left + new.right,
            value=value,
            u=subject,
            changes=_changes(step),
        )
    if step.rule == "shift":
        return phrase(
            "The constraint {used} holds throughout the dual, so it may be used in the other "
            "terms:",
            used=c.relation(_condition(step, step.subject)),
        )
    used = next(
        own for own in _dropped(step) if own.relation == "==" and step.subject in _held(own)
    )
    sums = (part for side in (used.left, used.right) for part in t.walk(side))
    summed = any(isinstance(p, t.Sum) and step.subject in t.names_in(p) for p in sums)
    return phrase(
        "One solution of the constraint {used} is {value}. Any other gives the dual the same "
        "value, so this removes {u}{changes}"
        if summed
        else "The constraint {used} gives {value}, which removes {u}{changes}",
        used=c.relation(used),
        value=value,
        u=subject,
        changes=_changes(step),
    )


def _is_long(c: Context, step: Step) -> bool:
    """Whether the substitution is too long to stand within a sentence."""
    return len(c.math(step.way_back[0].value).text) > _LONGEST_INLINE


def _condition(step: Step, price: str) -> Condition:
    return next(condition for condition in step.before.conditions if condition.price == price)


def _dropped(step: Step) -> list[Condition]:
    kept = {own.price for own in step.after.conditions}
    return [own for own in step.before.conditions if own.price not in kept]


def _held(condition: Condition) -> set[str]:
    return t.names_in(condition.left) | t.names_in(condition.right)


def _changes(step: Step) -> str:
    places = []
    if any(new not in step.before.conditions for new in step.after.conditions):
        places.append("the other constraints")
    if step.after.function != step.before.function:
        places.append("the function")
    return f" from {' and '.join(places)}:" if places else "."


def _shifted(c: Context, step: Step, shift: Definition) -> Iterator[Block]:
    """What the step removed is a multiple of the constraint, and so joins its multiplier."""
    used, entry = _condition(step, step.subject), c.scope[shift.name].ref
    terms = shift.value.terms if isinstance(shift.value, t.Add) else ()
    if entry not in terms:
        return
    extra = t.negate(t.add(term for term in terms if term != entry))
    factor = tidy(expand(t.Mul((used.scale, t.subtract(used.left, used.right))), c.scope))
    product = t.Dot if c.scope[shift.name].is_vector else t.Mul
    removed = t.sum_over(used.letters, t.when(used.where, signed_product(extra, factor, product)))
    confirm(t.subtract(step.before.function, step.after.function), removed, c.scope)
    yield say(
        "In {L}, the variable {v} multiplied {factor}, and the terms just removed are {extra} "
        "times that same factor. So in a solution of the dual, the multiplier of this constraint "
        "is {price}, and not {v} itself.",
        L=c.lagrangian,
        v=c.math(entry),
        factor=c.math(factor, used.where),
        extra=(bracketed if isinstance(extra, t.Add) else Math.nested)(c.math(extra, used.where)),
        price=c.math(t.add([entry, extra]), used.where),
    )
