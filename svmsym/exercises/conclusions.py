"""What the optimum gives: the decision function, the margin, and each KKT condition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from svmsym.exercises.margin import margin_of
from svmsym.exercises.numerals import combination, numeral, surd, tables
from svmsym.exercises.posing import at_points, images_of
from svmsym.exercises.question import has_written_dual
from svmsym.exercises.sheet import counted
from svmsym.exercises.working import Working
from svmsym.ground.rationals import exact_value
from svmsym.kernels import FeatureMap, Linear
from svmsym.plot.canvas import coordinates
from svmsym.problem.primal import Constraint
from svmsym.render import maths as m
from svmsym.render.brackets import raised
from svmsym.render.document import (
    Block,
    Heading,
    display,
    equation,
    say,
)
from svmsym.render.maths import Math
from svmsym.render.typesetting import in_brackets, superscript
from svmsym.symbolic.factoring import tidy
from svmsym.symbolic.features import in_coordinates
from svmsym.symbolic.kernel_formula import coordinate
from svmsym.symbolic.structure import structure_of

_MOST_COORDINATES, _MOST_TERMS = 6, 21  # in a decision function that is written out


def decision(work: Working) -> Iterator[Block]:
    """Multiplied out, where it is a short polynomial in a new point's coordinates."""
    c, system, kernel = work.c, work.system, work.sheet.kernel or Linear()
    plane, formula = structure_of(system.lifted).plane, kernel.formula()
    if plane is None or plane.excess or c.decision is None or formula is None:
        return
    slope, width = plane.slope, work.data.sizes[plane.slope.size]
    if width > _MOST_COORDINATES:
        return
    new = [coordinate("z", k + 1) for k in range(width)]
    terms = [(work.value(tidy(plane.offset)), 1)]
    if system.has_coordinates(slope.name):
        images = images_of(kernel, np.array([new]))[0] if isinstance(kernel, FeatureMap) else new
        terms += zip(work.key[system.numbers(slope.name)], images, strict=True)
    else:
        formula, weights = in_coordinates(formula, width), work.weights(slope.ref, slope.size)
        terms += [(w, at_points(formula, x=work.point(*own))) for w, own in weights or ()]
    found = sympy.expand(sum(sympy.Rational(exact_value(w)) * x for w, x in terms)).as_poly(*new)
    if (
        found is None
        or found.length() > _MOST_TERMS
        or not all(x.is_Rational for x in found.coeffs())
    ):
        return
    names = coordinates(width, c.notation.unused("zuv"))

    def monomial(powers: tuple[int, ...]) -> Math:
        pairs = ((name, k) for name, k in zip(names, powers, strict=True) if k)
        return m.joined(
            Math(), (raised(x, str(k), superscript(k)) if k > 1 else x for x, k in pairs)
        )

    yield Heading("The decision function")
    point = c.math.entry(c.decision.arguments[0].name) + m.EQUALS
    yield say(
        "At a new point {x}, it is", x=point + (in_brackets(names) if names[1:] else names[0])
    )
    ordered = sorted(found.terms(), key=lambda term: -sum(term[0]))
    written = combination((x, monomial(powers)) for powers, x in ordered)
    yield equation(c.math(c.decision), written)


def margin(work: Working) -> Iterator[Block]:
    if (margin := margin_of(work.system)) is None:
        return
    yield Heading("The margin")
    square = work.value(margin.squared_slope)
    norm = work.c.math(margin.squared_slope) + m.EQUALS + numeral(square)
    if (width := margin.at(work.optima.key)) is None:
        yield say("As {norm}, there is no boundary, and so no margin.", norm=norm)
        return
    yield say("As {norm}, the margin is", norm=norm)
    yield equation(work.c.math(margin.formula), surd(width))
    classifier = structure_of(work.system.lifted).classifier
    assert classifier
    scores = [work.value(classifier.score, at) for at in work.at_key.grid([classifier.letter])]
    if min(scores) != work.value(margin.level):
        least = sympy.Rational(exact_value(min(scores))) / sympy.sqrt(exact_value(square))
        yield say(
            "The data's own margin differs from that. It is the least signed distance of a "
            "point from the boundary, {least}, at point {row}.",
            least=surd(least),
            row=str(scores.index(min(scores)) + 1),
        )


def kkt(work: Working) -> Iterator[Block]:
    system, c = work.system, work.c
    yield Heading("The KKT conditions")
    yield say("Stationarity holds at these values:")
    yield display(*(c.relation(own.condition) for own in system.record.kkt.stationarity))
    for constraint in system.lifted.constraints:
        yield from _constraint(work, constraint)
    stated, dual = system.record.problem, system.record.qp
    value = work.value(system.lifted.objective) * (1 if stated.sense == "minimize" else -1)
    known = dual and has_written_dual(work.sheet) and work.value(dual.objective) == value
    yield say(
        "So the point is optimal{dual}. The optimal value is",
        dual=", and the dual's objective equals the primal's" * bool(known),
    )
    yield equation(c.math(stated.objective), numeral(value, stacked=True))


def _constraint(work: Working, stated: Constraint) -> Iterator[Block]:
    sheet, c = work.sheet, work.c
    relation, multiplier = c.relation(stated), c.math(sheet.scope[stated.name].ref)
    if sheet.scope[stated.name].is_vector:
        yield say("The equality {relation} holds.", relation=relation)
        return
    free = stated.relation == "=="
    yield say(
        "The equality {relation} holds, and its multiplier may have either sign:"
        if free
        else "The constraint {relation} holds. Its multiplier {u} is not negative, and is 0 "
        "wherever the constraint is not tight:",
        relation=relation,
        u=multiplier,
    )
    header: list[Any] = [sheet.heading(stated.letters), "Left", "Right", multiplier]
    rows = []
    for at in work.at_key.grid(stated.letters):
        if work.at_key.holds(stated.where, at):
            index = tuple(at.values())
            left, right = (work.value(side, at) for side in (stated.left, stated.right))
            numbers = map(numeral, (left, right, work.key[work.system.numbers(stated.name)[index]]))
            rows.append([counted(index), *numbers, "yes" if left == right else "no"][: 5 - free])
    header += ["Tight"] * (not free)
    skip = not stated.letters
    yield from tables(header[skip:], [row[skip:] for row in rows]) if rows else ()
