"""The dual and the decision function with a kernel in place of each inner product."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from svmsym.errors import DataError
from svmsym.problem.primal import quoting, refusal
from svmsym.problem.tree import Ref
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Equations,
    Heading,
    Line,
    Paragraph,
    Text,
    phrase,
    say,
    text_of,
)
from svmsym.render.kernel_formulas import kernel_formula
from svmsym.render.maths import Math
from svmsym.render.names import symbol
from svmsym.render.sections import dual, recovery
from svmsym.render.sections.context import Context, plural
from svmsym.render.typesetting import applied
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
        space = c.kernel_math.kernel_space
        points = (d for d in c.record.problem.givens if d.is_vector and d.size == space)
        point = min(points, key=lambda d: d.name != "x")
        self.look, self.names = c.look, (c.notation[point.name], c.notation[point.name] + "'")
        self.first, self.second = map(c.look.vector, self.names)
        each = [c.math(point.letters[-1])] if c.kernel_math.kernel_each else []
        self.map = symbol(c.notation.unused(("phi", "psi", "Phi")), each)
        self.kernel = applied(symbol(c.kernel_math.kernel, each), self.first, self.second)
        self.aside: Text = ()
        if each:
            image = applied(self.map, c.math(Ref(point.name, point.letters[:1])))
            self.aside = phrase(
                " Each {m} has a kernel of its own, and {x} is {image}.",
                m=each[0],
                x=c.entry(point.name),
                image=image,
            )

    def identity(self) -> Math:
        images = (applied(self.map, point) for point in (self.first, self.second))
        return self.kernel + m.EQUALS + self.look.product(*images)


def introduction(c: Context, kernel: Kernel | bool) -> Iterator[Block]:
    letters = _Letters(c)
    if (members := listed_in(kernel)) and not c.kernel_math.kernel_each:
        raise DataError("kernel is a list, which needs points x[i, m] and a vector for each m")
    heads = [symbol(c.kernel_math.kernel, [m.raw(str(n + 1))]) for n in range(len(members))]
    sides = [applied(head, letters.first, letters.second) for head in heads] or [letters.kernel]
    formulas = [None if own is True else own.formula() for own in members or [kernel]]  # type: ignore[union-attr]
    lines = tuple(
        Line(side, m.EQUALS + kernel_formula(formula, *letters.names, c.look))
        for side, formula in zip(sides, formulas, strict=True)
        if formula is not None
    )
    yield say(
        "Throughout, a point {x} stands for its image {image} in a feature space, where the kernel "
        "gives the inner products: {identity}.{aside} {caveat}{next}",
        aside=letters.aside,
        x=letters.first,
        image=applied(letters.map, letters.first),
        identity=letters.identity(),
        caveat=_CONCAVITY,
        next=plural(sides, " The kernel is", " The kernels include") * bool(lines),
    )
    if lines:
        yield Equations(lines)


def section(c: Context) -> Iterator[Block]:
    yield Heading("The kernel form")
    if obstacle := kernel_obstacle(c.record):
        yield say("There is none, because {obstacle}.", obstacle=_in_notation(c, obstacle))
        return
    letters = _Letters(c)
    yield say(
        "The points {x} enter the dual through their inner products alone. So they may be "
        "replaced by their images under a feature map {map}, of which only the kernel {identity} "
        "is needed:",
        x=letters.first,
        map=letters.map,
        identity=letters.identity(),
    )
    yield dual.boxed(c, kernel=True)
    lines = dual.decision_line(c, kernel=True).lines if c.decision else ()
    for found in c.recoveries:
        lines += recovery.formulas(c, found, kernel=True).lines
    if lines:
        yield say(
            "The same goes for {decision}{both}{offsets}{indices}:",
            decision="the decision function" * bool(c.decision),
            both=", and for " * bool(c.decision and c.recoveries),
            offsets=c.entries(c.recovered),
            indices=", with the indices chosen as above" * bool(c.recovered),
        )
        yield Equations(lines)
    yield Paragraph((_CONCAVITY, *letters.aside))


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
