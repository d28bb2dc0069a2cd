"""The dual, with the data's numbers in it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from svmsym.exercises.equations import monomials, unknowns_in
from svmsym.exercises.numerals import numeral, tables
from svmsym.exercises.question import has_written_dual
from svmsym.exercises.sheet import Sheet
from svmsym.exercises.system import Polynomial
from svmsym.problem import tree as t
from svmsym.problem.records import Condition
from svmsym.render import maths as m
from svmsym.render.document import Block, Heading, program, say
from svmsym.render.maths import Math, raw
from svmsym.render.names import symbol
from svmsym.symbolic.consequences import FLIPPED
from svmsym.symbolic.elimination import boxes

_MOST_PRODUCTS = 28  # past this many, their coefficients go into a table


def section(sheet: Sheet) -> Iterator[Block]:
    c, system, kernel = sheet.c, sheet.system, bool(sheet.kernel)
    if (dual := system.record.qp) is None:
        return
    unknowns = c.bare(dual.multipliers)
    yield Heading("The dual problem")
    yield say("For any data, the dual is")
    stated = c.conditions(dual.conditions, kernel=kernel)
    yield program(dual.sense, unknowns, c.formula(dual.objective, kernel=kernel), stated)
    if not has_written_dual(sheet):
        return
    objective = system.scalar(dual.objective)
    quadratic = objective.context().from_dict({p: x for p, x in objective.terms() if sum(p) > 1})
    rows = [row for box in boxes(dual.conditions) for row in _constraints(sheet, box)]
    yield say("With the numbers put in, it is")
    if len(quadratic) <= _MOST_PRODUCTS:
        yield program(dual.sense, unknowns, sheet.polynomial(objective), rows, boxed=True)
        return
    sign, held = (-1 if dual.sense == "maximize" else 1), unknowns_in(quadratic)
    matrix = symbol(c.notation.unused("QPM"))
    vector = c.look.vector(c.notation.unused("uvw"))
    names = [sheet.unknown(z) for z in held]
    form = raw(r"\frac{1}{2}", "½") + c.look.product(vector, matrix + vector)
    written = sheet.polynomial(objective - quadratic) + (m.PLUS if sign > 0 else m.MINUS) + form
    yield program(dual.sense, unknowns, written, rows, boxed=True)
    yield say(
        "Here {u} holds the multipliers that head these columns, and {Q} is", u=vector, Q=matrix
    )
    entries = np.zeros((len(held), len(held)), object)
    for (a, b), coefficient in monomials(quadratic):
        entries[held.index(a), held.index(b)] += sign * coefficient
    cells = [[numeral(x, decimals=True) for x in row] for row in entries + entries.T]
    yield from tables(["", *names], [[a, *row] for a, row in zip(names, cells, strict=True)])


def _constraints(sheet: Sheet, box: tuple[Condition, ...]) -> Iterator[tuple[Math, Math]]:
    """One row for bounds that all entries share, and otherwise a row for each."""
    first, system = box[0], sheet.system
    found: list[tuple[Polynomial, ...]] = []
    for at in system.symbolic.grid(first.letters):
        if system.symbolic.holds(first.where, at):
            sides = (first.left, *(own.right for own in box))
            found += zip(
                *(system.coordinates(side, at, first.price) for side in sides), strict=True
            )

    def row(left: Math, bounds: tuple[Polynomial, ...]) -> Math:
        shown = left + m.RELATIONS[box[-1].relation] + sheet.polynomial(bounds[-1])
        low = sheet.polynomial(bounds[0]) + m.RELATIONS[FLIPPED[first.relation]]
        return low + shown if box[1:] else shown

    alike = all(own[1:] == found[0][1:] for own in found)
    if found and alike and isinstance(first.left, t.Ref) and not sheet.scope[first.left.name].size:
        yield (
            row(sheet.c.math(first.left), found[0][1:]),
            sheet.c.math.ranges(first.letters, first.where),
        )
        return
    for left, *bounds in found:
        if any(map(unknowns_in, (left, *bounds))):
            yield row(sheet.polynomial(left), tuple(bounds)), Math()
