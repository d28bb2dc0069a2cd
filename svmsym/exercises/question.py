"""The question: the data, the problem, and what to find. It gives nothing of the answer away."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from svmsym.exercises.answers import askable
from svmsym.exercises.margin import margin_of
from svmsym.exercises.numerals import numeral, tables
from svmsym.exercises.sheet import Sheet
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.render import maths as m
from svmsym.render.document import Block, Code, Heading, Text, listed, phrase, say, text_of
from svmsym.render.sections import primal, standard_form
from svmsym.symbolic.kernel_form import main_space


def question(sheet: Sheet, data: Data) -> Iterator[Block]:
    c, problem = sheet.c, sheet.system.record.problem
    yield Heading("The question")
    yield say("Solve this problem in exact fractions:")
    yield primal.statement(c, problem)
    yield from sheet.introduction
    for space, kernel in data.chosen_kernels.items():
        if space != main_space(problem) and (names := points_of(sheet, space)):
            shown = Code(repr(kernel)[:200])
            yield say("The points {x} have the kernel {k}.", x=c.entries(names), k=shown)
    yield from _givens(sheet, data)
    yield from (own for own in standard_form.section(c) if not isinstance(own, Heading))
    yield from _tasks(sheet)


def _givens(sheet: Sheet, data: Data) -> Iterator[Block]:
    problem = sheet.system.record.problem
    given = [d for d in problem.givens if d.name in data.values and not d.gram]
    # A precomputed kernel's points have no coordinates.
    matrices = {space for space, own in data.chosen_kernels.items() if own.name == "precomputed"}
    arrays = {d.name: _array(d, data) for d in given if d.size not in matrices or not d.is_vector}
    coded = [own for d in given if (own := _coding(sheet, d, data))]
    if arrays:
        sizes = dict.fromkeys(letter.size for letter in problem.letters)
        counts = [
            sheet.c.bare([size]) + m.EQUALS + numeral(data.sizes[size])
            for size in sizes
            if size in data.sizes and not size.isdigit()
        ]
        yield say(
            "These values are given{sizes}{coded}:",
            sizes=text_of(", for " * bool(counts), listed(counts)),
            coded=text_of(*coded),
        )
        yield from sheet.arrays(arrays, decimals=True)
    for space in sorted(matrices):
        yield from gram(sheet, space)


def _array(declared: Declaration, data: Data) -> np.ndarray:
    array = data.unrounded(declared.name) + (declared.kind == "index")
    if not declared.is_vector:
        return np.asarray(array)
    tagged = declared.size in data.kernels and data.kernels[declared.size].name == "list"
    array = array.reshape(*data.shape(declared.letters), -1)[..., : -1 if tagged else None]
    return array[..., 0] if array.shape[-1] == 1 else array


def _coding(sheet: Sheet, declared: Declaration, data: Data) -> Text:
    """What the numbers stand for, where the user's labels were others."""
    key = {"sign": declared.name, "index": declared.size}.get(declared.kind, "")
    labels = data.labels[key].tolist() if key in data.labels else []
    codes = [-1, 1] if declared.kind == "sign" else list(range(1, len(labels) + 1))
    if not labels or labels == codes:
        return ()
    if labels == list(range(len(labels))) and declared.kind == "index":
        return phrase(", with {y} counted from 1", y=sheet.c.entry(declared.name))
    pairs = [(numeral(k), f" for {label!s:.40}") for k, label in zip(codes, labels, strict=True)]
    return phrase(", where {y} is {pairs}", y=sheet.c.entry(declared.name), pairs=listed(pairs))


def _tasks(sheet: Sheet) -> Iterator[Block]:
    system, c = sheet.system, sheet.c
    if system.lifted.constraints:
        told = [own for own in primal.lagrangian(c) if not isinstance(own, Heading)]
        yield from told[:2]  # the multipliers' names, and their signs in L
    forms = ["the Gram matrix"] * bool(gram_spaces(sheet))
    forms += ["the dual with its numbers"] * has_written_dual(sheet)
    if forms:
        yield say("Write down {forms}.", forms=listed(forms))
    wanted: list[Text] = []
    for role in ("multiplier", "variable"):
        wanted += [(c.entry(n),) for n in askable(system) if sheet.scope[n].role == role]
    if margin := margin_of(system):
        wanted.append(("the margin ", c.math(margin.formula)))
    yield say(
        "Find {wanted}. Check the KKT conditions.", wanted=listed([*wanted, "the optimal value"])
    )


def has_written_dual(sheet: Sheet) -> bool:
    qp = sheet.system.record.qp
    return bool(qp and qp.multipliers and all(map(sheet.system.has_coordinates, qp.multipliers)))


def points_of(sheet: Sheet, space: str) -> list[str]:
    problem = sheet.system.record.problem
    given = (d for d in problem.givens if d.is_vector_of(space) and not d.gram)
    return [d.name for d in given if d.name in problem.used]


def gram_spaces(sheet: Sheet) -> list[str]:
    """Those whose points' inner products are to be worked out."""
    given = (space for space, own in sheet.kernels.items() if own.name == "precomputed")
    return sorted({space for space in sheet.system.frames if points_of(sheet, space)} - set(given))


def grams(sheet: Sheet) -> Iterator[Block]:
    for space in gram_spaces(sheet):
        yield from gram(sheet, space)


def gram(sheet: Sheet, space: str) -> Iterator[Block]:
    system, names = sheet.system, points_of(sheet, space)
    points = [(name, index) for name in names for index in sheet.indices(name)]
    numbers = [system.point(*own) for own in points]
    labels = [sheet.entry(*own) for own in points]
    example: Text = ()
    if points[1:] and (space == sheet.space or space not in sheet.kernels):
        product = t.Dot(*(sheet.ref(*own) for own in points[:2]))
        value = numeral(system.frames[space].between(*numbers[:2]), decimals=True)
        example = (
            ", such as ",
            sheet.c.formula(product, kernel=space in sheet.kernels) + m.EQUALS + value,
        )
    what = "kernel's value at" if space in sheet.kernels else "inner product of"
    yield say(
        "The Gram matrix holds the {what} each pair of points{example}:", what=what, example=example
    )
    rows = [
        [label, *(numeral(system.frames[space].between(p, q), decimals=True) for q in numbers)]
        for label, p in zip(labels, numbers, strict=True)
    ]
    yield from tables(["", *labels], rows)
