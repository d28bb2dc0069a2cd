"""Canonical arguments for a call, a norm or a divisor, so that equal ones are one base."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.tree import Letter, Node, Where
from svmsym.symbolic import calls
from svmsym.symbolic.comparisons import Scope, as_where, base_key, simplified
from svmsym.symbolic.factoring import draft
from svmsym.symbolic.monomials import base_letters
from svmsym.symbolic.naming import sealed


def marked(node: Node) -> dict[Letter, Letter]:
    """New names for its free letters, which no sum of the canonical form binds."""
    return {i: Letter("^" + i.name, i.size) for i in base_letters(node)}


@lru_cache(maxsize=4096)
def settled(
    base: Node, declarations: tuple[Declaration, ...], expand: Callable[[Node, Scope], Any]
) -> Node:
    """The base with each argument expanded and written out again."""
    scope, marks = {declared.name: declared for declared in declarations}, marked(base)
    node = t.reindex(base, marks)

    def written(operand: Node, where: Where = ()) -> Node:
        poly = expand(operand, scope).assuming(where)
        signs = (poly, -poly) if calls.is_even(node) else (poly,)
        return min((sealed(draft(signed)) for signed in signs), key=_brevity)

    def over(order: tuple[Letter, ...]) -> Node:
        assert isinstance(node, t.Reduction)
        own = {letter: Letter(f"!{number}", letter.size) for number, letter in enumerate(order)}
        where = tuple(t.reindex(comparison, own) for comparison in node.where)
        if fewest := simplified(where, scope):
            where = as_where(sorted(fewest.guards, key=base_key))
        body = written(t.reindex(node.body, own), where)
        return sealed(t.Reduction(node.atom, tuple(own.values()), body, where))

    if isinstance(node, t.Reduction):
        orders = itertools.permutations(node.letters)
        node = min(map(over, orders), key=lambda n: (base_key(n), [i.size for i in t.binders(n)]))
    elif isinstance(node, t.Call | t.Norm):
        node = t.map_operands(node, written)
        if isinstance(node, t.Call) and node.atom.variadic:
            node = replace(node, arguments=tuple(sorted(node.arguments, key=_brevity)))
    else:
        node = written(node)
    return t.reindex(node, {new: letter for letter, new in marks.items()})


def _brevity(node: Node) -> tuple[int, bool, str]:
    text = base_key(node)
    return text.count("-"), not isinstance(node, t.Number), text
