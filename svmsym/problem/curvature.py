"""Which terms are affine, and the refusals of those that curve the wrong way."""

from __future__ import annotations

from svmsym.atoms.atom import CONCAVE, CONVEX
from svmsym.errors import ProblemError
from svmsym.problem import tree as t
from svmsym.problem.primal import Primal, altering, refusal
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Node
from svmsym.problem.unparse import unparse

_WORDS = {
    CONVEX: ("smaller", "upwards", "minimised", "above"),
    CONCAVE: ("greater", "downwards", "maximised", "below"),
}


def is_affine(node: Node, problem: Primal) -> bool:
    if problem.is_constant(node):
        return True
    moving = [part for part in t.operands(node) if not problem.is_constant(part)]
    match node:
        case t.Call() | t.Reduction() | t.Power() | t.SquaredNorm() | t.Norm():
            return False
        case t.Mul() | t.Dot():
            return len(moving) == 1 and is_affine(moving[0], problem)
        case t.Div(above, below):
            return problem.is_constant(below) and is_affine(above, problem)
        case t.Ref() | t.Add() | t.Neg() | t.Sum() | t.When():
            return all(is_affine(part, problem) for part in moving)
    raise t.unknown(node)


def require(curvature: int, node: Node, want: int) -> None:
    """`want` is 1 where the term must be convex, −1 concave, and 0 affine."""
    side, push, goal, bound = _WORDS[curvature]
    if want == 0:
        reason = f"{unparse(node)} is not affine, which makes the problem not convex here"
        rewrite = f"in place of ==, an inequality with this term on the {side} side"
        raise altering(reason, node.place, rewrite)
    if want != curvature:
        reason = f"{unparse(node)} is pushed {push} here, which makes the problem not convex"
        raise altering(reason, node.place, f"add it to what is {goal}, or bound it from {bound}")


def direction(node: t.Call | t.Reduction, position: int, problem: Primal) -> int:
    """1 if the node rises with this operand, which is not affine, and −1 if it falls."""
    atom, argument = node.atom, t.operands(node)[position]
    sign = range_of(argument, problem.declarations).sign
    if found := atom.direction(0, position) or atom.direction(sign, position):
        return found
    signed = " or has a known sign" * bool(atom.direction(1, position))
    raise refusal(
        f"{unparse(node)} is not convex unless its argument is affine{signed}", node.place
    )


def product_refusal(node: Node, square: str, problem: Primal) -> ProblemError:
    reason = f"{unparse(node)} multiplies variables together, which is not convex in general"
    rewrite = f"if it is part of a square, write the square, as in {square}"
    for part in t.operands(node):
        if isinstance(part, t.Ref) and len(part.indices) > 1 and problem.is_constant(part):
            *_, first, second = (letter.size for letter in problem.declarations[part.name].letters)
            if first == second and problem.declarations[part.name].kind != "psd":
                rewrite = f"if {part.name} is positive semidefinite, declare it psd"
    return refusal(reason, node.place, rewrite)
