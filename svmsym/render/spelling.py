"""A tree as people write it, and the shapes that then need brackets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from svmsym.atoms import LOG, MAX, RECIPROCAL, SQRT
from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.primal import Declaration


def spelt_out(node: t.Node) -> t.Node:
    """With each atom as users write it, and the signs and products around it joined up."""
    written = spelt(node)
    found = t.map_operands(written, spelt_out)
    match found:
        case t.Mul((*factors, t.Div(_, below))) if is_call(t.operands(written)[-1], RECIPROCAL):
            return t.Div(t.multiply(factors), below)
        case t.Div(t.Div(above, below), t.Number() as number) if found != node:
            return t.Div(above, t.multiply([number, below]))
        case t.Mul((t.Neg(first), *others)):
            return t.Neg(t.multiply([first, *others]))
        case t.Mul(factors) if found != node:
            return t.multiply(factors)
        case t.When(where, t.Neg(body)):
            return t.Neg(spelt_out(t.When(where, body)))
        case t.When(where, t.Mul((t.Number() as number, *others))):
            return t.Mul((number, t.When(where, t.multiply(others))))
        case t.Norm(t.Neg(vector)) | t.SquaredNorm(t.Neg(vector)):
            return replace(found, operand=vector)
        case t.Neg(t.Neg(operand)):
            return operand
        case t.Call(t.Atom(exponent=2), (t.Reduction(atom, _, body) as most,)) if atom is MAX:
            if isinstance(body, t.Norm):  # the square of the longest is the greatest square
                return replace(most, body=t.SquaredNorm(body.operand))
            if is_call(body, SQRT):
                return replace(most, body=t.operands(body)[0])
    return found


def unsigned(node: t.Node) -> t.Node:
    """What has the same length, with no minus in front."""
    return node.operand if isinstance(node, t.Neg) else node


def seems_summed(following: t.Node, term: t.Node, scope: Mapping[str, Declaration]) -> bool:
    """Whether a lone letter after a sum could be read as inside it: Σ_i α_i − η."""
    lone, body = unsigned(following), term
    while isinstance(body, t.Sum | t.When):
        body = body.body
    if not isinstance(term, t.Sum) or isinstance(body, t.Add) or not isinstance(lone, t.Ref):
        return False
    is_multiplier = lone.name in scope and scope[lone.name].role == "multiplier"
    # One cue alone does not mislead, as in the usual Σ_k θ_k x_k + θ₀.
    return is_multiplier + (not lone.indices) + isinstance(body, t.Ref) > 1


def is_signed(node: t.Node) -> bool:
    return isinstance(node, t.Add | t.Neg) or (isinstance(node, t.Number) and node.value < 0)


def is_open(node: t.Node) -> bool:
    """Whether it ends in a sum, or in a logarithm with no brackets, which would swallow more."""
    if isinstance(node, t.Mul | t.When):
        return is_open(t.operands(node)[-1])
    if is_call(node, LOG):
        return isinstance(t.operands(node)[0], t.Ref)
    return isinstance(node, t.Sum | t.Reduction)


def is_call(node: t.Node, atom: t.Atom) -> bool:
    return isinstance(node, t.Call) and node.atom is atom
