"""The dual and the decision function with a kernel in place of each inner product."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy

from svmsym.errors import DataError
from svmsym.problem.primal import quoting, refusal
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Text,
    phrase,
    say,
    text_of,
)
from svmsym.render.kernel_formulas import kernel_formula
from svmsym.render.maths import Math
from svmsym.render.names import symbol
from svmsym.render.sections import dual, offsets
from svmsym.render.sections.context import Context
from svmsym.render.typesetting import applied, in_brackets
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.kernel_form import kernel_obstacle

if TYPE_CHECKING:
    from svmsym.kernels import Kernel

_CONCAVITY = (
    "This needs a positive semidefinite kernel. With any other there is no such map, and a point "
    "that meets the KKT conditions need not be a global optimum."
)


def listed_in(kernel: object) -> tuple[Kernel, ...]:
    """The members of a list of kernels, and none for anything else."""
    members = kernel if isinstance(kernel, list | tuple) else getattr(kernel, "kernels", ())
    return tuple(members)


def require(found: Derived, kernel: object = True) -> None:
    """Raise unless the kernel is one, and the problem has a kernel form."""
    if kernel is not True:
        from svmsym.kernels import Kernel

        if not all(isinstance(own, Kernel) for own in listed_in(kernel) or [kernel]):
            raise DataError(f"kernel is {kernel!r}; give True, or a kernel such as RBF(gamma=0.5)")
    found.require_dual()
    problem = found.record.problem
    if obstacle := kernel_obstacle(found.record):
        with quoting(problem.text, problem.source):
            raise refusal(f"there is no kernel form: {obstacle}", problem.objective.place)


class _Letters:
    """Two points of the kernel's space, and the feature map."""

    def __init__(self, c: Context) -> None:
        math = c.kernel_math
        points = (d for d in c.record.problem.givens if d.is_vector_of(math.kernel_space))
        point = min(points, key=lambda d: d.name != "x")
        self.look, self.names = c.look, (c.notation[point.name], c.notation[point.name] + "'")
        self.first, self.second = map(c.look.vector, self.names)
        self.letters = point.letters
        self.each = [math(point.letters[-1])] if math.kernel_each else []
        self.map = c.look.vector(math.feature_map, self.each)
        self.kernel = applied(symbol(math.kernel, self.each), self.first, self.second)

    def identity(self) -> Math:
        images = (applied(self.map, point) for point in (self.first, self.second))
        return self.kernel + m.EQUALS + self.look.product(*images)

    def aside(self) -> Text:
        return (
            phrase(" Each {m} has a map and a kernel of its own.", m=self.each[0])
            if self.each
            else ()
        )


def adopt(c: Context, kernel: Kernel | bool) -> list[Block]:
    """Make the whole document one about the points' images, and return what says so."""
    members = listed_in(kernel)
    given = [own for own in members or [kernel] if not isinstance(own, bool)]
    c.several_kernels = kernel is True or bool(members)
    # Before any letter is added, so that the added ones give way.
    symbols = sorted({symbol for own in given for symbol in own.symbols}, key=str)
    parameters = {own: symbol(c.notation.borrowed(own.name, "kernel")) for own in symbols}
    c.math, letters = c.mapped_math, _Letters(c)
    if members and not letters.each:
        raise DataError("kernel is a list, which needs points x[i, m] and a vector for each m")

    def shown(formula: sympy.Expr) -> Math:
        return kernel_formula(formula, *letters.names, c.look, parameters)

    features = getattr(kernel, "expressions", ())
    c.features, image = len(features), applied(letters.map, letters.first)
    heads = [symbol(c.kernel_math.kernel, [m.raw(str(n + 1))]) for n in range(len(members))]
    sides = [applied(head, letters.first, letters.second) for head in heads] or [letters.kernel]
    lines = [
        Line(side, m.EQUALS + shown(formula))
        for side, own in zip(sides, given, strict=False)
        if (formula := own.formula()) is not None
    ]
    if features:
        lines.insert(0, Line(image, m.EQUALS + in_brackets(map(shown, features))))
    is_sure = given and not symbols and all(own.positive_semidefinite for own in given)
    said = say(
        "A point {x} enters through its image {image} in the feature space {space}, whose inner "
        "products are given by the kernel {identity}.{aside}{caveat}{next}",
        x=letters.first,
        image=image,
        space=c.feature_space(letters.letters),
        identity=letters.identity(),
        aside=letters.aside(),
        caveat=f" {_CONCAVITY}" * (not is_sure),
        next=" Here" * bool(lines),
    )
    return [said, Equations(tuple(lines))] if lines else [said]


def section(c: Context, *, introduced: bool) -> Iterator[Block]:
    yield Heading("The kernel form")
    if obstacle := kernel_obstacle(c.record):
        yield say("There is none, because {obstacle}.", obstacle=_in_notation(c, obstacle))
        return
    letters = _Letters(c)
    yield say(
        "The dual holds the images only in inner products:"
        if introduced
        else "The points {x} enter the dual through their inner products alone. So they may be "
        "replaced by their images under a feature map {map}, whose kernel is {identity}.{aside} "
        "That gives",
        x=letters.first,
        map=letters.map,
        identity=letters.identity(),
        aside=letters.aside(),
    )
    yield from dual.with_kernel(c)
    lines = dual.decision_line(c, kernel=True).lines if c.decision else ()
    for found in c.recoveries:
        note = c.proviso((), *c.claims(found.premises))
        lines += tuple(
            replace(own, note=note) for own in offsets.formulas(c, found, kernel=True).lines
        )
    if lines:
        yield say(
            "The same goes for {decision}{both}{offsets}:",
            decision="the decision function" * bool(c.decision),
            both=", and for " * bool(c.decision and c.recoveries),
            offsets=c.entries(c.recovered),
        )
        yield Equations(lines)
    if not introduced:
        yield say(_CONCAVITY)


def _in_notation(c: Context, obstacle: str) -> Text:
    """The sentence names one thing at most: first, or after "dimension" or "vector"."""
    words = obstacle.split(" ")
    for number, word in enumerate(words):
        name = word.rstrip(",")
        named = words[number - 1] in ("dimension", "vector") if number else name != "the"
        if named and name in c.scope and not (number and word == name):
            before, after = " ".join([*words[:number], ""]), " ".join(words[number:])
            return text_of(before, c.bare([name]), after.removeprefix(name))
    return (obstacle,)
