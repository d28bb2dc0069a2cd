"""Gradients through functions and norms, by the chain rule from the outside in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from svmsym.ground.types import Array
from svmsym.numeric.compiled import EmittedFormula
from svmsym.numeric.data import Data
from svmsym.problem import tree as t
from svmsym.problem.formulas import derivatives
from svmsym.problem.primal import UNKNOWN, Declaration
from svmsym.symbolic.algebra import Scope
from svmsym.symbolic.canonical import expand
from svmsym.symbolic.saddle import Formula


def gradients(node: t.Node, names: Sequence[str], scope: Scope, point: Data) -> dict[str, Any]:
    """At a corner, this takes the slope of the first piece that attains it."""
    chain = _Chain(scope, point)
    with np.errstate(all="ignore"):
        tangent = expand(t.add(list(chain.tangents(node))), chain.scope)
        formulas = (Formula(scope[n], tangent.derivative(scope[n].ref)) for n in names)
        return {f.target.name: EmittedFormula(f)(chain.point) for f in formulas}


class _Chain:
    """Gives names to tables of numbers, so that what is left of an expression is a polynomial."""

    def __init__(self, scope: Scope, point: Data) -> None:
        self.scope, self.point, self._numbers = dict(scope), point, count()

    def _named(self, table: Array, letters: tuple[t.Letter, ...]) -> t.Ref:
        name = f"table {next(self._numbers)}"
        self.scope[name] = Declaration(name, "input", letters)
        self.point = self.point.with_values({name: table})
        return self.scope[name].ref

    def _table(self, node: t.Node, letters: tuple[t.Letter, ...]) -> Array:
        target = Declaration("", "variable", letters)
        return EmittedFormula(Formula(target, expand(node, self.scope)))(self.point)

    def _moves(self, node: t.Node) -> bool:
        return any(self.scope[name].role in UNKNOWN for name in t.names_in(node))

    def tangents(self, node: t.Node) -> Iterator[t.Node]:
        """Polynomials whose gradients at the point add up to the node's."""
        inner: dict[t.Ref, t.Node] = {}

        def frozen(part: t.Node) -> t.Node:
            if isinstance(part, t.Div) and self._moves(part.denominator):
                part = t.multiply([part.numerator, t.Power(part.denominator, -1)])
            curved = t.is_function(part) or isinstance(part, t.Reduction | t.Norm | t.Power)
            if not (curved and self._moves(part)):
                return t.map_operands(part, frozen)
            letters = t.free_letters(part)
            inner[entry := self._named(self._table(part, letters), letters)] = part
            return entry

        yield (outer := frozen(node))
        for entry, part in inner.items():
            declared, letters = self.scope[entry.name], t.free_letters(part)
            weight = Formula(declared, expand(outer, self.scope).derivative(entry))
            weights, axes = EmittedFormula(weight)(self.point), letters + t.binders(part)
            weights = weights.reshape(weights.shape + (1,) * len(t.binders(part)))
            for operand, slope in self._slopes(part, axes):
                scaled = self._named(np.where(weights == 0, 0, weights * slope), axes)
                where = part.where if isinstance(part, t.Reduction) else ()
                term = t.when(where, t.multiply([scaled, operand]))
                yield from self.tangents(t.sum_over(axes, term))

    def _slopes(self, node: Any, axes: tuple[t.Letter, ...]) -> list[tuple[t.Node, Array]]:
        operands = t.operands(node)
        if isinstance(node, t.Norm):
            length = self._table(node, axes)
            return [(t.SquaredNorm(*operands), np.where(length > 0, 0.5 / length, 0))]
        tables = [self._table(operand, axes) for operand in operands]
        if isinstance(node, t.Power):
            return [(node.base, node.exponent * tables[0] ** (node.exponent - 1))]
        if not node.atom.pieces:
            entries = iter([self._named(table, axes) for table in tables])
            formulas = derivatives(t.map_operands(node, lambda _: next(entries)))  # type: ignore[arg-type]
            slopes = [self._table(formula, axes) for formula in formulas]
            corner = self._table(node, axes) == 0 if node.atom.variadic else False
            slopes = [np.where(corner & np.isnan(slope), 0, slope) for slope in slopes]
        elif isinstance(node, t.Reduction):
            allowed = np.where(self.point.holds(node.where, axes), tables[0], node.atom.neutral)
            flat = allowed.reshape(*self.point.shape(axes[: -len(node.letters)]), -1)
            first = (node.atom.curvature * flat).argmax(axis=-1)[..., None]
            slopes = [1.0 * (first == np.arange(flat.shape[-1])).reshape(allowed.shape)]
        else:
            pieces = node.atom.pieces(len(tables))
            rates = np.array([piece.slopes for piece in pieces], dtype=float)
            values = np.stack(tables, -1) @ rates.T + [float(piece.offset) for piece in pieces]
            slopes = [*np.moveaxis(rates[(node.atom.curvature * values).argmax(axis=-1)], -1, 0)]
        return [pair for pair in zip(operands, slopes, strict=True) if self._moves(pair[0])]
