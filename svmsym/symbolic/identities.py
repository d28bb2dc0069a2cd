"""Identities between the functions, which keep a conjugate as brief as a textbook's."""

from __future__ import annotations

from dataclasses import replace

import sympy

from svmsym.problem import tree as t
from svmsym.problem.primal import UNKNOWN, Declaration
from svmsym.problem.ranges import range_of
from svmsym.symbolic.algebra import Poly, Scope, hides
from svmsym.symbolic.canonical import expand, is_positive
from svmsym.symbolic.factoring import common_coefficient, roles, tidy

_VALUES = {("log", t.ONE): t.ZERO, ("entropy", t.ONE): t.ZERO, ("entropy", t.ZERO): t.ZERO}
_VALUES |= {("exp", t.ZERO): t.ONE, ("sqrt", t.ZERO): t.ZERO}


def plain(node: t.Node, scope: Scope) -> Poly:
    """The canonical form, with each function's arguments tidied and the identities applied."""
    return expand(_rewritten(node, scope), scope)


def substituted(poly: Poly, target: Declaration, value: Poly) -> Poly:
    """The value in the target's place, inside functions too, where an identity may then apply."""
    name, own = target.name, poly.holding([target.name])
    inside = own.select(lambda monomial: any(hides(base, name) for base, _ in monomial.factors))
    if not inside:
        return poly.substitute(name, target.letters, value)
    written = tidy(value)

    def put(node: t.Node) -> t.Node:
        if isinstance(node, t.Ref) and node.name == name:
            return t.reindex(written, dict(zip(target.letters, node.indices, strict=True)))
        return t.map_operands(node, put)

    outside = (poly - inside).substitute(name, target.letters, value)
    return outside + plain(put(tidy(inside)), poly.scope)


def _rewritten(node: t.Node, scope: Scope) -> t.Node:
    if not (t.is_function(node) or isinstance(node, t.Norm | t.Reduction)):
        return t.map_operands(node, lambda operand: _rewritten(operand, scope))
    if isinstance(node, t.Reduction) and isinstance(node.body, t.SquaredNorm):
        return node
    polys = [plain(operand, scope) for operand in t.operands(node)]
    name = "length" if isinstance(node, t.Norm) else node.atom.name  # type: ignore[attr-defined]
    if name in ("length", "abs") and len(polys) == 1:
        size, rest = _scale(polys[0])
        return t.multiply([size, t.map_operands(node, lambda _: rest)]) if polys[0] else t.ZERO
    if name == "square_over":
        return _square_over(*polys)
    arguments = [tidy(poly) for poly in polys]
    if name == "relative_entropy":
        a, b = arguments
        if b == t.ONE:
            return _rewritten(t.call("entropy", [a]), scope)
        if polys[1] and _is_a_positive_constant(polys[0]):
            logs = (_rewritten(t.call("log", [side]), scope) for side in (a, b))
            return t.multiply([a, t.subtract(*logs)])
    if name == "sqrt" and _is_a_positive_constant(polys[0]):
        return _root(polys[0])
    if isinstance(node, t.Reduction):
        return replace(node, body=arguments[0])
    return _VALUES.get((name, arguments[0]), t.call(name, arguments))


def _is_a_positive_constant(poly: Poly) -> bool:
    return not roles(tidy(poly), poly.scope) & UNKNOWN and is_positive(poly)


def _scale(poly: Poly) -> tuple[t.Node, t.Node]:
    """c > 0 and r with poly = ±c·r, where r's first multiplier has a plus sign."""
    if not poly:
        return t.ONE, t.ZERO
    moving = poly.holding(poly.multipliers()[:1])
    terms = sorted(poly, key=lambda term: (term[0] not in moving.terms, str(term[0])))
    common = common_coefficient([value for _, value in terms])
    sign = -1 if common.could_extract_minus_sign() else 1
    size = Poly.constant(poly.scope, sign * common)
    if not is_positive(size):
        return t.ONE, tidy(poly.scaled(sign))
    return tidy(size), tidy(poly.scaled(1 / common))


def _square_over(above: Poly, below: Poly) -> t.Node:
    (size, a), b = _scale(above), tidy(below)
    if _is_a_positive_constant(below):
        return t.Div(t.power(tidy(above), 2), b)
    if below and not above.multipliers() and range_of(a, above.scope).nonzero:
        return t.multiply([t.power(tidy(above), 2), t.call("reciprocal", [b])])
    return t.multiply([t.power(size, 2), t.call("square_over", [a, b])])


def _root(poly: Poly) -> t.Node:
    """The root of a positive constant, with its square factors taken out: √(4r²) = 2r."""
    scope, ((monomial, coefficient), *others) = poly.scope, poly
    if others or monomial.bound:
        return t.call("sqrt", [tidy(poly)])
    number, symbols = coefficient.as_coeff_Mul()
    outside = sympy.sqrt(number).as_coeff_Mul()[0]
    for base, power in symbols.as_powers_dict().items():
        if is_positive(Poly.constant(scope, base)):
            outside *= base ** (power // 2)
    even = tuple((b, p // 2) for b, p in monomial.factors if range_of(b, scope).is_positive)
    factor = Poly.product(scope, even, outside)
    inside = tidy(poly * Poly.product(scope, tuple((b, -2 * p) for b, p in even), outside**-2))
    return t.multiply([tidy(factor), t.ONE if inside == t.ONE else t.call("sqrt", [inside])])
