"""The lifted problem, with a sentence on each kind of variable that lifting added."""

from __future__ import annotations

from collections.abc import Iterator

from svmsym.problem import tree as t
from svmsym.problem.lifting import Definition
from svmsym.render.document import Block, Heading, phrase, say
from svmsym.render.sections.context import Context
from svmsym.render.sections.primal import statement
from svmsym.symbolic.consequences import Claim, is_corner

_CORNER = (
    "{} has no derivative at its corner. So it gives way to a new variable that is {} each of its "
    "pieces. {} that variable gains nothing, so at an optimum it can be taken as"
)
_SENTENCES = {
    "maximum": _CORNER.format("A maximum or an absolute value", "at least", "Raising"),
    "minimum": _CORNER.format("A minimum", "at most", "Lowering"),
    "base": "The base of a square gets a name and an equality of its own, so that each square "
    "holds a single variable:",
    "argument": "The argument of a nonlinear function gets a name and an equality of its own, so "
    "that the Lagrangian can be minimised over one variable at a time:",
    "bound": "Where a function only rises or only falls with its argument, a bound on that "
    "argument serves as well, and keeps the problem convex. Loosening the bound gains nothing, so "
    "at an optimum it can be taken as",
    "form": "A quadratic form in the inner products of some vectors is the squared length of a "
    "combination of them. That combination gets a name, and equalities fix its inner product with "
    "each of the vectors. A part orthogonal to them all would only lengthen it, so at an optimum "
    "it can be taken as",
}


def section(c: Context) -> Iterator[Block]:
    stated, lifted = c.record.problem, c.record.lifted
    unchanged = stated.expressions == lifted.problem.expressions[: len(stated.expressions)]
    strict = [v.name for v in stated.variables if v.kind == "positive"]
    if unchanged and not strict and stated.sense == "minimize":
        return
    yield Heading("The problem in standard form")
    for points in (d for d in lifted.problem.givens if d.gram):
        matrix = c.scope[points.gram].ref
        *leading, i, j = matrix.indices
        first, second = (t.Ref(points.name, (*leading, index)) for index in (i, j))
        yield say(
            "Being positive semidefinite, {S} holds the inner products of some vectors, {gram}"
            "{apart}, which serve only in the working and are never computed.",
            S=c.bare([matrix.name]),
            gram=c.relation(Claim(matrix, "==", t.Dot(first, second))),
            apart=" (those of different matrices are orthogonal)" * bool(leading),
        )
    kinds = [_kind(c, defined) for defined in lifted.definitions]
    for kind, sentence in _SENTENCES.items():
        if own := [d for d, its in zip(lifted.definitions, kinds, strict=True) if its == kind]:
            yield say(sentence)
            yield c.definitions(own)
    turned = "Maximising a function is minimising its negative. " * (stated.sense == "maximize")
    closed = phrase(
        "Letting {names} reach 0 keeps a feasible problem's optimal value, which the problem as "
        "written may only approach. ",
        names=c.entries(strict),
    )
    yield say("{closed}" + turned + "The problem becomes", closed=closed * bool(strict))
    yield statement(c, lifted.problem)


def _kind(c: Context, defined: Definition) -> str:
    entry, value = t.Ref(defined.name, defined.letters), t.guarded(defined.value)[1]
    constraints = c.record.lifted.problem.constraints
    if any(own.left == entry and own.relation == "==" for own in constraints):
        curved = any(defined.name in term.variables for term in c.record.kkt.curved)
        return "argument" if curved else "base"
    if is_corner(value):
        return "maximum" if value.atom.curvature > 0 else "minimum"
    return "form" if c.scope[defined.name].is_vector else "bound"
