"""Recognising a double sum Σᵢⱼ uᵢ Mᵢⱼ uⱼ as a squared norm, where M holds inner products."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, Primal
from svmsym.problem.ranges import range_of
from svmsym.problem.tree import Letter, Node, Where

_MOST_READINGS = 64


class Combination(NamedTuple):
    """The vector Σᵢ uᵢpᵢ. Its inner product with `point`, pⱼ, is `projection`, Σᵢ uᵢMᵢⱼ."""

    letter: Letter
    where: Where
    point: Node
    projection: Node


class _Product(NamedTuple):
    """Σ over the letters, where the conditions hold, of the factors."""

    letters: tuple[Letter, ...]
    where: Where
    factors: tuple[Node, ...]


class Forms:
    """`points` declares vectors whose inner products are the entries of some psd data."""

    def __init__(self, problem: Primal, points: Callable[[Declaration], Declaration]) -> None:
        self.problem, self._points = problem, points
        self.combinations: dict[Node, Combination] = {}

    def rewritten(self, node: Node) -> Node:
        """With each form as a squared norm, and the root of one as a norm."""
        if not any(isinstance(part, t.Sum) for part in t.walk(node)):
            return node
        if self.problem.is_constant(node):
            return node
        if isinstance(node, t.Sum | t.Mul) and (form := self._form(node)):
            return form
        changed = t.map_operands(node, self.rewritten)
        if isinstance(changed, t.Call) and changed.atom.name == "sqrt" and changed != node:
            return self._root(changed.arguments[0]) or changed
        return changed

    def _root(self, node: Node) -> Node | None:
        """The square root of a sum of squares with nonnegative weights."""
        if self.problem.is_constant(node):
            signed = range_of(node, self.problem.declarations).sign > 0
            return t.call("sqrt", [node]) if signed else None
        match node:
            case t.SquaredNorm(operand):
                return t.Norm(operand, place=node.place)
            case t.Call(t.Atom(exponent=2), (base,)):
                return t.call("abs", [base], node.place)
            case t.Sum(letter, body) if root := self._root(t.guarded(body)[1]):
                return t.reduction("length", [letter], root, t.guarded(body)[0], node.place)
            case t.Mul(factors) if len(fixed := [*filter(self.problem.is_constant, factors)]) > 1:
                others = (factor for factor in factors if factor not in fixed)
                return self._root(t.Mul((t.Mul(tuple(fixed)), *others)))  # as (−1)·(−1) has a root
            case t.Add() | t.Mul() | t.Div() if all(roots := [*map(self._root, t.operands(node))]):
                parts = filter(None, roots)
                if isinstance(node, t.Add):
                    return t.call("length", parts, node.place)
                return t.map_operands(node, lambda _: next(parts))
        return None

    def _form(self, node: Node) -> Node | None:
        for whole in itertools.islice(self._products(node), _MOST_READINGS):
            sides = (t.operands(f) if isinstance(f, t.Dot) else [f] for f in whole.factors)
            moving = [side for pair in sides for side in pair if not self.problem.is_constant(side)]
            if len(moving) != 2 or len(set(whole.letters)) < len(whole.letters):
                continue
            for i, j in itertools.combinations(whole.letters, 2):
                if i.size == j.size and (form := self._over(whole, i, j, node.place)):
                    return form
        return None

    def _products(self, node: Node) -> Iterator[_Product]:
        """Each way to read the node. A sum such as Σₖ θₖxᵢₖ may be opened, or be a part of uᵢ."""
        if isinstance(node, t.Mul):
            for parts in itertools.product(*map(self._products, node.factors)):
                yield _Product(*(sum(field, ()) for field in zip(*parts, strict=True)))
        elif isinstance(node, t.Neg | t.Div):
            scale = t.Div(t.ONE, node.denominator) if isinstance(node, t.Div) else t.Neg(t.ONE)
            for inner in self._products(t.operands(node)[0]):
                yield inner._replace(factors=(*inner.factors, scale))
        elif isinstance(node, t.When):
            for inner in self._products(node.body):
                yield inner._replace(where=node.where + inner.where)
        else:
            yield _Product((), (), (node,))
            if isinstance(node, t.Sum) and not self.problem.is_constant(node):
                for inner in self._products(node.body):
                    yield inner._replace(letters=(node.letter, *inner.letters))

    def _over(self, whole: _Product, i: Letter, j: Letter, place: t.Place | None) -> Node | None:
        def having(parts: tuple[Any, ...], *letters: Letter) -> list[Any]:
            return [part for part in parts if {i, j} & set(t.free_letters(part)) == {*letters}]

        for parts in (whole.factors, whole.where):
            mirrored = (t.reindex(part, {j: i}) for part in having(parts, j))
            if Counter(having(parts, i)) != Counter(mirrored):
                return None
        matrix, outside = t.multiply(having(whole.factors, i, j)), having(whole.factors)
        moving = [factor for factor in outside if not self.problem.is_constant(factor)]
        is_square = len(moving) == 2 and moving[0] == moving[1]  # uᵢ is the same for each i
        if having(whole.where, i, j) or (moving and not is_square):
            return None
        fixed = t.multiply(factor for factor in whole.factors if factor not in moving)
        if is_square and range_of(fixed, self.problem.declarations).sign:
            return None  # it is a plain square
        outside = [factor for factor in outside if factor not in moving]
        entry = t.multiply([*moving[:1], *having(whole.factors, i)])
        where = tuple(having(whole.where, i))
        squares = self._squares(matrix, entry, where, i, j, place)
        body = squares and t.when(having(whole.where), t.multiply([*outside, squares]))
        return body and t.sum_over((k for k in whole.letters if k not in (i, j)), body)

    def _squares(
        self, matrix: Node, entry: Node, where: Where, i: Letter, j: Letter, place: t.Place | None
    ) -> Node | None:
        """Σᵢⱼ uᵢMᵢⱼuⱼ, for M a sum of multiples of psd data, inner products, deltas and ones."""
        letters = {i, j} & set(t.free_letters(matrix))
        if not letters:
            return t.multiply([matrix, t.power(t.Sum(i, t.when(where, entry)), 2, place)])
        if isinstance(matrix, t.Delta) and {matrix.left, matrix.right} == {i, j}:
            return t.Sum(i, t.when(where, t.power(entry, 2, place)))
        if isinstance(matrix, t.Sum):  # an inner product, written in coordinates
            inner = self._squares(matrix.body, entry, where, i, j, place)
            return inner and t.Sum(matrix.letter, inner)
        if isinstance(matrix, t.Mul) and (half := _mirrored(matrix.factors, i, j)):
            return self._squares(t.ONE, t.multiply([entry, half]), where, i, j, place)
        if isinstance(matrix, t.Add | t.Mul | t.Div | t.Neg):
            parts = t.operands(matrix)
            own = [p for p in parts if isinstance(matrix, t.Add) or letters & {*t.free_letters(p)}]
            is_linear = isinstance(matrix, t.Add) or len(own) == 1
            if not is_linear or (isinstance(matrix, t.Div) and own != [matrix.numerator]):
                return None
            found = {p: self._squares(p, entry, where, i, j, place) for p in own}
            whole = t.map_operands(matrix, lambda part: found.get(part) or part)
            return whole if all(found.values()) else None
        if (point := self._point(matrix, i, j)) is None:
            return None
        vector = t.Sum(i, t.when(where, t.multiply([entry, point])), place=place)
        if self.problem.is_constant(point):
            projection = t.Sum(i, t.when(where, t.multiply([matrix, entry])))
            others = tuple(t.reindex(condition, {i: j}) for condition in where)
            self.combinations[vector] = Combination(j, others, t.reindex(point, {i: j}), projection)
        return t.SquaredNorm(vector, place=place)

    def _point(self, matrix: Node, i: Letter, j: Letter) -> Node | None:
        """pᵢ, where the matrix is ⟨pᵢ, pⱼ⟩."""
        if isinstance(matrix, t.Dot):
            sides: list[Node] = [matrix.left, matrix.right]
        elif isinstance(matrix, t.Ref) and self.problem.declarations[matrix.name].kind == "psd":
            name = self._points(self.problem.declarations[matrix.name]).name
            sides = [t.Ref(name, (*matrix.indices[:-2], own)) for own in matrix.indices[-2:]]
            if {i, j} & set(t.free_letters(t.Ref(name, matrix.indices[:-2]))):
                return None
        else:
            return None
        return _mirrored(sides, i, j)


def _mirrored(pair: Sequence[Node], i: Letter, j: Letter) -> Node | None:
    """aᵢ, where the two are aᵢ and aⱼ."""
    for first, second in (pair, pair[::-1]) if len(pair) == 2 else ():
        if j not in t.free_letters(first) and t.reindex(first, {i: j}) == second:
            return first
    return None
