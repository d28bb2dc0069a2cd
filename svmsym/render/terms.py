"""A curved term as one expression, its corners, and the direction of a vector under a norm."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from svmsym.atoms import LENGTH
from svmsym.atoms.intervals import NONNEGATIVE
from svmsym.problem import tree as t
from svmsym.problem.formulas import Applied, atom_of
from svmsym.problem.lifting import Definition
from svmsym.problem.primal import Declaration
from svmsym.problem.ranges import range_of
from svmsym.problem.records import CurvedTerm, Record
from svmsym.render.notation import SCALE
from svmsym.render.spelling import unsigned
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.consequences import Case, Claim


def applied(term: CurvedTerm) -> Applied:
    found = term.function.operand if isinstance(term.function, t.Neg) else term.function
    assert isinstance(found, Applied)
    return found


def is_length(term: CurvedTerm) -> bool:
    return atom_of(applied(term)) is LENGTH


def signed_product(factor: t.Node, node: t.Node, product: type = t.Mul) -> t.Node:
    """With any minus sign in front."""
    if isinstance(factor, t.Neg):
        return t.negate(signed_product(factor.operand, node, product))
    if isinstance(node, t.Neg):
        return t.negate(signed_product(factor, node.operand, product))
    if factor == t.ZERO:
        return factor
    return t.Dot(factor, node) if product is t.Dot else t.multiply([factor, node])


def linear_part(term: CurvedTerm) -> t.Node:
    """Σ⟨slope, v⟩."""
    call = applied(term)
    product = t.Dot if isinstance(call, t.Norm | t.SquaredNorm) else t.Mul
    pairs = zip(term.slopes, t.operands(call), strict=True)
    found = t.add(signed_product(slope, entry, product) for slope, entry in pairs)
    if not isinstance(call, t.Reduction) or found == t.ZERO:
        return found
    total = t.sum_over(call.letters, t.when(call.where, unsigned(found)))
    return t.Neg(total) if isinstance(found, t.Neg) else total


def expression(term: CurvedTerm) -> t.Node:
    half = t.Div(term.curvature, t.Number(Fraction(2)))
    square = t.multiply([half, t.SquaredNorm(t.operands(applied(term))[0])])
    squares = [] if term.curvature == t.ZERO else [square]
    weighted = signed_product(term.weight, term.function)
    return t.add([*squares, weighted, t.negate(linear_part(term))])


def size(term: CurvedTerm) -> t.Node:
    """The length of the slope of a norm's term."""
    slopes = map(unsigned, term.slopes)
    return t.map_operands(applied(term), lambda _: next(slopes))


def _edges(term: CurvedTerm) -> list[t.Node]:
    """The operands that may be 0, and where the function then has no derivative."""
    call = applied(term)
    places = enumerate(t.operands(call))
    return [entry for n, entry in places if atom_of(call).argument(n).domain == NONNEGATIVE]


def smooth(term: CurvedTerm) -> list[Claim]:
    """Where the function has a derivative, unless that is all of its domain."""
    call = applied(term)
    if isinstance(call, t.Norm):
        return [Claim(call.operand, "!=", t.ZERO)]
    return [Claim(node, ">", t.ZERO) for node in ([call] if is_length(term) else _edges(term))]


def corner(term: CurvedTerm, scope: Scope) -> Case | None:
    """What makes the term least where it has no derivative. The premise says where, if one can.

    None where it cannot be least there: under a positive weight, as a·log(a) is not at 0.
    """
    call, edges = applied(term), _edges(term)
    if is_length(term):
        zero = Claim(call.operand if isinstance(call, t.Norm) else call, "==", t.ZERO)
        return Case((zero,), (Claim(size(term), "<=", term.weight),))
    weighted = range_of(term.weight, scope).is_positive
    if not edges or (weighted and len(term.slopes) == 1):
        return None
    if len(term.slopes) == 1:
        [slope] = term.slopes
        falls = Claim(unsigned(slope), "<=" if slope == unsigned(slope) else ">=", t.ZERO)
        return Case((Claim(edges[0], "==", t.ZERO),), (Claim(term.weight, "==", t.ZERO), falls))
    least = [Claim(expression(term), "==", term.least)]
    if weighted:
        least = [Claim(entry, "==", t.ZERO) for entry in t.operands(call)]
    return Case((), (*least, *(Claim(own.left, own.relation, own.right) for own in term.domain)))


class Direction(NamedTuple):
    """The variable is `scale` times the slope. `length` is its norm, if the multipliers give it."""

    term: CurvedTerm
    scale: Declaration
    length: t.Node | None

    @property
    def formula(self) -> Definition:
        [entry] = t.operands(applied(self.term))
        assert isinstance(entry, t.Ref)
        letters = t.free_letters(entry)
        return Definition(entry.name, letters, signed_product(self.scale.ref, self.term.slopes[0]))


def directions(record: Record) -> list[Direction]:
    """For the user's own variables. Cauchy–Schwarz is tight at an optimum."""
    found = []
    for term in (step.term for step in record.steps if step.term and is_length(step.term)):
        name, [slope, *others] = term.variables[0], term.slopes
        if name in record.problem.declarations and slope != t.ZERO and not others:
            scale = Declaration(SCALE + name, "data", term.letters, "nonnegative")
            found.append(Direction(term, scale, _length(record, term)))
    return found


def _length(record: Record, term: CurvedTerm) -> t.Node | None:
    """Wherever the slope is not 0. A weight is then positive, so a bound that it prices is met."""
    problem, call = record.lifted.problem, applied(term)
    if range_of(term.curvature, record.scope).is_positive:
        excess = t.call("max", (t.ZERO, t.subtract(size(term), term.weight)))
        return excess if term.curvature == t.ONE else t.Div(excess, term.curvature)
    [stated] = (own for own in record.kkt.curved if own.variables == term.variables)
    for own in problem.constraints if term.curvature == t.ZERO else ():
        small, great = (own.left, own.right) if own.relation == "<=" else (own.right, own.left)
        if (small, stated.weight) == (call, record.scope[own.name].ref):
            return great if problem.is_constant(great) else None
    return None
