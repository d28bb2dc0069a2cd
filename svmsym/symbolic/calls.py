"""What a call comes to at special arguments. Each identity holds on all of the call's domain."""

from __future__ import annotations

import math
from fractions import Fraction

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.primal import UNKNOWN
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import ONE, ZERO, Node
from svmsym.symbolic.comparisons import Scope, base_names

_EVEN = ("abs", "length")
_HOMOGENEOUS = (*_EVEN, "max", "min")


def is_even(node: Node) -> bool:
    """Whether the signs of its operands make no difference."""
    return isinstance(node, t.Norm) or _atom(node) in _EVEN


def is_homogeneous(node: Node) -> bool:
    """Whether a positive factor of all its operands comes out."""
    return isinstance(node, t.Norm) or _atom(node) in _HOMOGENEOUS


def _atom(node: Node) -> str:
    return node.atom.name if isinstance(node, t.Call | t.Reduction) else ""


def square_of(base: Node) -> Node | None:
    """The square of a root."""
    if isinstance(base, t.Norm):
        return t.SquaredNorm(base.operand)
    return t.operands(spelt(base))[0] if _atom(base) in ("sqrt", "length") else None


def simpler(node: Node, scope: Scope) -> Node | None:
    """An equal tree, for a call whose arguments are tidy, or None."""

    def positive(part: Node) -> bool:
        known = not any(scope[name].role in UNKNOWN for name in base_names(part))
        return known and range_of(part, scope).is_positive

    if is_homogeneous(node) and set(t.operands(node)) == {ZERO}:
        return ZERO
    if isinstance(node, t.Norm):
        vectors = [scope[name] for name in base_names(node) if scope[name].is_vector]
        hidden = all(vector.gram for vector in vectors)
        return t.call("sqrt", [t.SquaredNorm(node.operand)]) if hidden else None
    if not isinstance(node, t.Call):
        return None
    name, a, b = node.atom.name, node.arguments[0], node.arguments[-1]
    if node.atom.variadic:
        return None if node.arguments[1:] else t.call("abs", [a]) if name == "length" else a
    match name, a:
        case "abs", _ if positive(a):
            return a
        case ("log", t.Number(1)) | ("entropy", t.Number(0 | 1)):
            return ZERO
        case "relative_entropy" | "square_over", t.Number(0):
            return ZERO
        case "log", t.Call(t.Atom(name="exp"), (exponent,)):
            return exponent
        case "log", t.Div(t.Number(1), below) if positive(below):
            return t.Neg(t.call("log", [below]))
        case "exp", _:
            return _without_logarithms(a)
        case "sqrt", t.Number(value) if value >= 0:
            root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
            return t.Number(root) if root**2 == value else None
        case "sqrt", t.Div(t.Number(1), below) if positive(below):
            return t.Div(ONE, t.call("sqrt", [below]))
        case "entropy", _ if positive(a):
            return t.multiply([a, t.call("log", [a])])
        case "relative_entropy", _ if (
            positive(a) or b == ONE or (isinstance(b, t.Div) and positive(b))
        ):
            return t.subtract(t.call("entropy", [a]), t.multiply([a, t.call("log", [b])]))
        case "square_over", _ if positive(b):
            return t.Div(t.power(a, 2), b)
        case "square_over", _ if positive(a):
            return t.multiply([t.power(a, 2), t.call("reciprocal", [b])])
        case "square_over", t.Neg(operand):
            return t.call(name, [operand, b])
        case "square_over", t.Mul((t.Number() as size, *others)):
            return t.multiply([t.power(size, 2), t.call(name, [t.multiply(others), b])])
        case "reciprocal", _ if positive(a):
            return t.Div(ONE, a)
    return None


def _without_logarithms(exponent: Node) -> Node | None:
    """exp(a ± log q) = exp(a)·q^±1."""
    terms = exponent.terms if isinstance(exponent, t.Add) else (exponent,)
    for term in terms:
        bare = term.operand if isinstance(term, t.Neg) else term
        if _atom(bare) == "log":
            rest = t.call("exp", [t.add(other for other in terms if other is not term)])
            [q] = t.operands(bare)
            return t.multiply([q, rest]) if bare is term else t.Div(rest, q)
    return ONE if exponent == ZERO else None
