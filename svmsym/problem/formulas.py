"""An atom's formulas as trees, for the arguments of one call."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from svmsym.atoms import ATOMS, LENGTH, Atom
from svmsym.problem import tree as t
from svmsym.problem.primal import Relation
from svmsym.problem.tree import Letter, Node, Where

Applied: TypeAlias = t.Call | t.Reduction | t.Norm | t.SquaredNorm
_RELATIONS: dict[type, Relation] = {ast.GtE: ">=", ast.LtE: "<=", ast.Eq: "=="}
_OVER_ALL = ("total", "length")


class Requirement(NamedTuple):
    """`left relation right`, over these of a reduction's own letters."""

    left: Node
    relation: Relation
    right: Node
    letters: tuple[Letter, ...] = ()
    where: Where = ()


class Least(NamedTuple):
    """A least value, finite on its `domain`, and the arguments that attain it, if known."""

    value: Node
    domain: tuple[Requirement, ...]
    minimisers: tuple[Node, ...]


def atom_of(node: Applied) -> Atom:
    if isinstance(node, t.Call | t.Reduction):
        return node.atom
    return LENGTH if isinstance(node, t.Norm) else ATOMS["square"]


def spelt(node: Node) -> Node:
    """A call as users write it, if that is through other atoms. Anything else stays as it is."""
    if isinstance(node, t.Call | t.Reduction) and node.atom.spelling:
        return written(node, node.atom.spelling)
    return node


def written(node: Applied, formula: str) -> Node:
    return replace(_Reader(node).each(formula)[0], place=node.place)


def derivatives(node: t.Call | t.Reduction | t.Norm) -> list[Node]:
    """In each operand. A reduction's own letters are free in its derivative."""
    reader = _Reader(node)
    return [found for formula in atom_of(node).derivative for found in reader.each(formula)]


def least(node: Applied, weight: Node, slopes: Sequence[Node], curvature: Node = t.ZERO) -> Least:
    """The least of weight·g + ½·curvature·‖v‖² − Σ⟨slope, v⟩, over the node's operands v.

    g is the node, or minus it if it is concave. Only a vector's norm may have a curvature.
    """
    if curvature != t.ZERO:
        if not isinstance(node, t.Norm):
            raise t.unknown(node)
        # The minimiser points along the slope, so this is a parabola in its length.
        excess = t.call("max", (t.ZERO, t.subtract(t.Norm(slopes[0]), weight)))
        value = t.Neg(t.Div(t.call("square_over", (excess, curvature)), t.Number(Fraction(2))))
        shrunk = t.Div(excess, t.multiply([curvature, t.Norm(slopes[0])]))
        return Least(value, (), (t.multiply([shrunk, slopes[0]]),))
    atom, reader = atom_of(node), _Reader(node, weight, slopes)
    if weight == t.ZERO and isinstance(node, t.Call | t.Reduction):
        # Only the domain is left of g: an operand that is never negative allows a negative slope.
        own = (node.letters, node.where) if isinstance(node, t.Reduction) else ((), ())
        flat = (
            Requirement(slope, "<=" if atom.argument(k).domain.sign else "==", t.ZERO, *own)
            for k, slope in enumerate(slopes)
        )
        return Least(t.ZERO, tuple(flat), ())
    points = tuple(found for formula in atom.maximiser for found in reader.each(formula))
    if isinstance(node, t.SquaredNorm):
        reader = _Reader(node, weight, [t.Norm(slopes[0])])
    domain = tuple(found for formula in atom.conjugate_domain for found in reader.required(formula))
    return Least(t.negate(reader.each(atom.conjugate)[0]), domain, points)


@cache
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def _is_of_an_entry(syntax: ast.AST) -> bool:
    if isinstance(syntax, ast.Call) and ast.unparse(syntax.func) in _OVER_ALL:
        return False
    if isinstance(syntax, ast.Name):
        return syntax.id in ("a", "u")
    return any(map(_is_of_an_entry, ast.iter_child_nodes(syntax)))


class _Reader:
    def __init__(self, node: Applied, weight: Node = t.ONE, slopes: Sequence[Node] = ()) -> None:
        self.node, arguments = node, t.operands(node)
        shared = {"c": weight, "f": node}
        if atom_of(node).variadic:
            pairs = zip(arguments, slopes or arguments, strict=True)
            self.entries = [{**shared, "a": a, "u": u} for a, u in pairs]
        else:
            named = (*zip("ab", arguments, strict=False), *zip("uw", slopes, strict=False))
            self.entries = [{**shared, **dict(named)}]

    def each(self, formula: str) -> list[Node]:
        """The formula once, or once for each entry of a list that it speaks of."""
        return self._each(_parsed(formula), _is_of_an_entry(_parsed(formula)))

    def required(self, formula: str) -> Iterator[Requirement]:
        syntax = _parsed(formula)
        assert isinstance(syntax, ast.Compare)
        several, node = _is_of_an_entry(syntax), self.node
        own = (node.letters, node.where) if several and isinstance(node, t.Reduction) else ((), ())
        sides = (self._each(side, several) for side in (syntax.left, *syntax.comparators))
        for left, right in zip(*sides, strict=True):
            yield Requirement(left, _RELATIONS[type(syntax.ops[0])], right, *own)

    def _each(self, syntax: ast.expr, several: bool) -> list[Node]:
        return [self._tree(syntax, names) for names in self.entries[: None if several else 1]]

    def _over_all(self, name: str, syntax: ast.expr) -> Node:
        entries, node = self._each(syntax, True), self.node
        if isinstance(node, t.Norm):
            return t.Norm(entries[0])
        if not isinstance(node, t.Reduction):
            return t.add(entries) if name == "total" else t.call(name, entries)
        if name == "total":
            return t.sum_over(node.letters, t.when(node.where, entries[0]))
        return replace(node, atom=ATOMS[name], body=entries[0])

    def _tree(self, syntax: ast.expr, names: Mapping[str, Node]) -> Node:
        match syntax:
            case ast.Name(name):
                return names[name]
            case ast.Constant(int(value)):
                return t.Number(Fraction(value))
            case ast.UnaryOp(ast.USub(), operand):
                return t.negate(self._tree(operand, names))
            case ast.BinOp(base, ast.Pow(), ast.Constant(int(exponent))):
                raised = self._tree(base, names)
                if isinstance(raised, t.Norm) and exponent == 2:
                    return t.SquaredNorm(raised.operand)
                return t.power(raised, exponent)
            case ast.BinOp(first, sign, second):
                left, right = self._tree(first, names), self._tree(second, names)
                if isinstance(sign, ast.Add | ast.Sub):
                    return t.add([left, right if isinstance(sign, ast.Add) else t.negate(right)])
                if isinstance(sign, ast.Mult):
                    return t.multiply([left, right])
                if isinstance(sign, ast.Div):
                    return left if right == t.ONE else t.Div(left, right)
            case ast.Call(ast.Name(name), [entry]) if name in _OVER_ALL:
                return self._over_all(name, entry)
            case ast.Call(ast.Name(name), arguments):
                return t.call(name, [self._tree(argument, names) for argument in arguments])
        raise t.unknown(syntax)
