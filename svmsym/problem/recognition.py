"""Finding the atoms that are written through others, as a·log(a) is, in any order and scale.

Such a formula is convex as a whole, though the rules of composition cannot see it in its parts.
Every rewriting here keeps the value, and what matches nothing stays exactly as it was written.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from svmsym.atoms.intervals import POSITIVE, Range
from svmsym.problem import tree as t
from svmsym.problem.flattening import (
    Product,
    argument_of,
    plain,
    signed_terms,
    summed,
    unordered,
    with_sign,
    without,
)
from svmsym.problem.primal import UNKNOWN, Declaration, refusal
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import ONE, ZERO, Node
from svmsym.problem.unparse import unparse


def recognised(node: Node, declarations: Mapping[str, Declaration], convex: bool = True) -> Node:
    """Only where the node must be `convex` is a divisor that holds a variable taken as positive."""
    return _Recogniser(declarations, convex).visit(node)


def _call(name: str, *arguments: Node) -> Node:
    return t.call(name, arguments)


class _Recogniser:
    """One that is `hopeful` takes weights to be positive unless they are proved not to be."""

    def __init__(
        self, declarations: Mapping[str, Declaration], convex: bool, hopeful: bool = False
    ) -> None:
        self.declarations, self.convex, self.hopeful = declarations, convex, hopeful

    def visit(self, node: Node) -> Node:
        node = t.map_operands(node, self.visit)
        found = None
        if isinstance(node, t.Mul | t.Div):
            product = Product().times(node)
            found = self._entropy(product) or self._exponential(product) or self._quotient(product)
        elif isinstance(node, t.Add):
            found = self._divergence(node)
        elif isinstance(node, t.Power) and node.exponent in (-1, -2):
            divisor = node.base if node.exponent == -1 else t.power(node.base, 2)
            found = self._quotient(Product(below=[divisor]))
        elif argument := argument_of(node, "log"):
            found = self._logarithm(argument)
            if not found and self._hoping()._exponent(argument):
                self._refuse_weights(node, "positive")
        elif argument := argument_of(node, "sqrt"):
            found = self._root(argument)
            kinds = (self.declarations[name].kind for name in t.names_in(argument))
            has_matrix = "psd" in kinds or any(isinstance(p, t.Dot) for p in t.walk(argument))
            is_double = t.sum_depth(argument) > 1 and has_matrix  # lifting may find it a form
            if not found and not is_double and self._hoping()._root(argument):
                self._refuse_weights(node, "nonnegative")
        return node if found is None else _placed(found, node.place)

    def _hoping(self) -> _Recogniser:
        return _Recogniser(self.declarations, self.convex, hopeful=True)

    def _refuse_weights(self, node: Node, sign: str) -> None:
        if self.convex and self._moves(node):
            reason = f"{unparse(node)} is convex if its weights are {sign}, which is not proved"
            raise refusal(
                reason, node.place, f"declare its data and parameters {sign}, if they are"
            )

    def _range(self, weight: Node) -> Range:
        found = range_of(weight, self.declarations)
        return POSITIVE if self.hopeful and found.high > 0 else found

    def _moves(self, node: Node) -> bool:
        return any(self.declarations[name].role in UNKNOWN for name in t.names_in(node))

    def _is_positive_constant(self, node: Node) -> bool:
        return not self._moves(node) and self._range(node).is_positive

    def _tree(self, product: Product) -> Node:
        return self._quotient(product) or plain(product)

    def _quotient(self, product: Product) -> Node | None:
        """c/a as c times a reciprocal, and a²/b whole."""
        if not self.convex or not any(map(self._moves, product.below)):
            return None
        below = [own for divisor in product.below for own in self._divisors(divisor)]
        divisors, moving = ([*filter(self._moves, side)] for side in (below, product.above))
        fixed, below = ([f for f in side if not self._moves(f)] for side in (product.above, below))
        roots = self._roots(t.multiply(moving)) if len(divisors) == 1 and moving else None
        if not roots and len(divisors) == len(moving) == 1 and self._holds_a_matrix(moving[0]):
            roots = [_call("sqrt", moving[0])]  # lifting reads this as a norm, or refuses it
        if roots:
            curved = [_call("square_over", _joined(roots), divisors[0])]
        else:
            curved = [*moving, *map(_reciprocal, divisors)]
        return plain(Product(product.sign, [*fixed, *curved], below))

    def _holds_a_matrix(self, node: Node) -> bool:
        """Whether it is a double sum of two unknown factors and psd data or inner products."""
        letters, _, body = summed(node)
        factors = Product().times(body).above
        kinds = {self.declarations[name].kind for name in t.names_in(body)}
        is_quadratic = len(letters) > 1 and sum(map(self._moves, factors)) == 2
        return is_quadratic and ("psd" in kinds or any(isinstance(f, t.Dot) for f in factors))

    def _divisors(self, node: Node) -> list[Node]:
        """Only a factor that is positive can be taken out: the sign of the rest is the domain."""
        factors = node.factors if isinstance(node, t.Mul) else (node,)
        outside = [factor for factor in factors if self._is_positive_constant(factor)]
        return [*outside, t.multiply(factor for factor in factors if factor not in outside)]

    def _exponential(self, product: Product) -> Node | None:
        """exp(a)·exp(b)/exp(c) = exp(a + b − c)."""
        above, below = (
            [factor for factor in side if argument_of(factor, "exp") and self._moves(factor)]
            for side in (product.above, product.below)
        )
        if len(above) + len(below) < 2:
            return None
        plus, minus = (t.add(t.operands(factor)[0] for factor in side) for side in (above, below))
        rest = without(product.above, above) or [], without(product.below, below) or []
        return self._tree(Product(product.sign, *rest).times(_call("exp", t.subtract(plus, minus))))

    def _divergence(self, node: t.Add) -> Node | None:
        """c·p·log(p) − c·p·log(q), written as two terms."""
        terms = [with_sign(*pair) for pair in signed_terms(node)]
        products = [Product().times(term) for term in terms]
        for own, product in enumerate(products):
            for factor in product.above:
                if not (p := argument_of(factor, "entropy")):
                    continue
                scale = replace(product, above=without(product.above, [factor]) or [])
                for other, cross in enumerate(products):
                    left = without(cross.above, [*scale.above, *Product().times(p).above])
                    q = argument_of(left[0], "log") if left and len(left) == 1 else None
                    alike = without(cross.below, Product(below=[*scale.below]).times(p).below) == []
                    if (
                        q
                        and self._moves(q)
                        and alike
                        and cross.sign != Product(scale.sign).times(p).sign
                    ):
                        terms[own] = plain(scale.times(_call("relative_entropy", p, q)))
                        return self.visit(t.add(terms[:other] + terms[other + 1 :]))
        return None

    def _entropy(self, product: Product) -> Node | None:
        for factor in product.above:
            if not any(argument_of(term, "log") for _, term in signed_terms(factor)):
                continue
            others = without(product.above, [factor]) or []
            if argument := argument_of(factor, "log"):  # as in (a/C)·log(a/C), where a/C is spread
                inner = Product().times(argument)
                above, below = without(others, inner.above), without(product.below, inner.below)
                if (
                    inner.above
                    and above is not None
                    and below is not None
                    and not self._is_positive_constant(argument)
                ):
                    whole = _call("entropy", argument)
                    return self._tree(Product(product.sign * inner.sign, [*above, whole], below))
            for p in sorted(others, key=self._moves, reverse=True):
                for sign in (1, -1):
                    if found := self._times_logs(with_sign(sign, p), factor):
                        rest = Product(product.sign * sign, without(others, [p]) or [])
                        return self._tree(replace(rest, below=list(product.below)).times(found))
        return None

    def _times_logs(self, p: Node, logs: Node) -> Node | None:
        """p·(log p − log q + …), term by term."""
        terms = signed_terms(logs)
        for sign, term in terms:
            if (own := argument_of(term, "log")) and unordered(own) == unordered(p):
                for other in terms:
                    if other[0] != sign and (q := argument_of(other[1], "log")):
                        terms.remove(other)
                        terms[terms.index((sign, term))] = sign, _call("log", t.Div(own, q))
                        break
                break
        found = [self._times_log(p, argument_of(term, "log")) for _, term in terms]
        if not any(found):
            return None
        return t.add(
            with_sign(sign, whole or t.multiply([p, term]))
            for (sign, term), whole in zip(terms, found, strict=True)
        )

    def _times_log(self, p: Node, argument: Node | None) -> Node | None:
        """p·log(p), p·log(p/q), or p·log(q/p), which is minus that."""
        if argument is None or self._is_positive_constant(p):  # then no 0·log 0 can arise
            return None
        if unordered(argument) == unordered(p):
            return _call("entropy", argument)
        ratio = Product().times(argument)
        below = [own for d in ratio.below for own in self._divisors(d) if own != ONE]
        for sign, own, other in ((1, ratio.above, below), (-1, below, ratio.above)):
            scale = without(own, [p])
            if ratio.sign < 0 or scale is None or not all(map(self._is_positive_constant, scale)):
                continue
            q = plain(Product(1, other, scale))
            found = _call("entropy", p) if q == ONE else _call("relative_entropy", p, q)
            return with_sign(sign, found)
        return None

    def _logarithm(self, argument: Node) -> Node | None:
        if any(argument_of(part, "exp") for part in t.walk(argument)):
            return self._exponent(argument)
        ratio = Product().times(argument)  # log(c/a) = log c − log a
        moving = [divisor for divisor in ratio.below if self._moves(divisor)]
        scale = plain(replace(ratio, below=without(ratio.below, moving) or []))
        if self.convex and len(moving) == 1 and self._is_positive_constant(scale):
            return t.subtract(_log(scale), _call("log", moving[0]))
        return None

    def _exponent(self, node: Node) -> Node | None:
        """The logarithm of what sums, products and quotients make of exps and positive weights."""
        if argument := argument_of(node, "exp"):
            return argument
        if self._is_positive_constant(node) and not any(
            argument_of(p, "exp") for p in t.walk(node)
        ):
            return _log(node)
        if isinstance(node, t.Sum):
            letters, where, body = summed(node)
            inner = self._exponent(body)
            return inner and t.reduction("log_sum_exp", letters, inner, where)
        if isinstance(node, t.Add):
            return self._exponent_of_terms(signed_terms(node))
        product = Product().times(node)
        if product.sign < 0 or product.above == [node]:
            return None
        sides = ((1, product.above), (-1, product.below))
        logs = [(sign, self._exponent(factor)) for sign, side in sides for factor in side]
        found = [with_sign(sign, log) for sign, log in logs if log]
        return t.add(found) if len(found) == len(logs) else None

    def _exponent_of_terms(self, terms: list[tuple[int, Node]]) -> Node | None:
        if len(terms) == 2 and (1, ONE) in terms:  # 1 − 1/(1 + exp a) = 1/(1 + exp(−a))
            sign, other = terms[1 - terms.index((1, ONE))]
            log = self._exponent(other) if sign < 0 else None
            if isinstance(log, t.Neg) and (a := argument_of(log.operand, "softplus")):
                return t.Neg(_call("softplus", t.negate(a)))
        curved = [pair for pair in terms if any(argument_of(p, "exp") for p in t.walk(pair[1]))]
        rest = t.add(with_sign(*pair) for pair in terms if pair not in curved)
        logs = [log for sign, term in curved if sign > 0 and (log := self._exponent(term))]
        if not logs or len(logs) < len(curved):
            return None
        inner = logs[0] if len(logs) == 1 else _call("log_sum_exp", *logs)
        if rest == ZERO:
            return inner
        if not self._is_positive_constant(rest):
            return None
        shifted = inner if rest == ONE else t.subtract(inner, _log(rest))
        return t.add([_log(rest), _call("softplus", shifted)])

    def _root(self, argument: Node) -> Node | None:
        roots = self._roots(argument)
        if not roots or not any(map(_is_square, t.walk(argument))):
            return None
        length = _joined(roots)
        return length if range_of(length, self.declarations).sign > 0 else _call("abs", length)

    def _roots(self, node: Node) -> list[Node] | None:
        """Terms whose squares add up to the node."""
        if base := argument_of(node, "square"):
            return [base]
        if isinstance(node, t.SquaredNorm | t.Dot) and _is_square(node):
            return [t.Norm(t.operands(node)[0])]
        if not self._moves(node) and not any(map(_is_square, t.walk(node))):
            return [_sqrt(node)] if self._range(node).sign > 0 else None
        if isinstance(node, t.Add):
            each = [self._roots(term) for term in node.terms]
            return [root for roots in each for root in roots or ()] if all(each) else None
        if isinstance(node, t.Sum):
            letters, where, body = summed(node)
            roots = self._roots(body)
            return roots and [t.reduction("length", letters, _joined(roots), where)]
        return self._roots_of_product(node) if isinstance(node, t.Mul | t.Div) else None

    def _roots_of_product(self, node: Node) -> list[Node] | None:
        product = Product().times(node)
        moving = [factor for factor in product.above if self._moves(factor)]
        moving = moving or [factor for factor in product.above if _is_square(factor)][:1]
        weight = plain(replace(product, above=without(product.above, moving) or []))
        if self._moves(weight) or self._range(weight).sign <= 0:
            return None
        roots = self._roots(moving[0]) if len(moving) == 1 else None
        if len(moving) == 2 and unordered(moving[0]) == unordered(moving[1]):
            roots = moving[:1]
        return roots and [t.multiply([self._root(weight) or _sqrt(weight), _joined(roots)])]


def _is_square(node: Node) -> bool:
    if isinstance(node, t.Mul | t.Dot):
        return len(set(map(unordered, t.operands(node)))) < len(t.operands(node))
    return isinstance(node, t.SquaredNorm) or t.exponent_of(node) == 2


def _joined(roots: list[Node]) -> Node:
    return roots[0] if len(roots) == 1 else _call("length", *roots)


def _reciprocal(node: Node) -> Node:
    if (degree := t.exponent_of(node) or 0) > 1:
        return t.power(_reciprocal(t.operands(node)[0]), degree)
    exponent = argument_of(node, "exp")
    return _call("exp", t.negate(exponent)) if exponent else _call("reciprocal", node)


def _log(constant: Node) -> Node:
    return ZERO if constant == ONE else _call("log", constant)


def _sqrt(constant: Node) -> Node:
    if isinstance(constant, t.Number):
        root = Fraction(*map(math.isqrt, constant.value.as_integer_ratio()))
        if root**2 == constant.value:
            return t.Number(root)
    return _call("sqrt", constant)


def _placed(node: Node, place: t.Place | None) -> Node:
    """What was made here is refused, if it must be, at the formula that it came from."""
    if node.place is None:
        node = t.map_operands(node, lambda operand: _placed(operand, place))
    return replace(node, place=node.place or place)
