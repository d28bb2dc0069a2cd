"""Sums over a vector's coordinates, written back as inner products and norms.

The results are for printing only: in them a vector has lost the index of its coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from svmsym.atoms import ABS, LENGTH, MAX
from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration
from svmsym.problem.tree import Letter, Node

Scope = Mapping[str, Declaration]
_ONE_NORM, _GREATEST = (replace(ABS, name=fence, fence=fence) for fence in ("||1", "||inf"))


def in_vectors(node: Node, scope: Scope) -> Node:
    node = t.map_operands(node, lambda part: in_vectors(part, scope))
    if isinstance(node, t.Sum):
        return _summed(node.body, node.letter, scope) or node
    if isinstance(node, t.Reduction) and len(node.letters) == 1 and not node.where:
        if node.atom is LENGTH and (whole := vector(node.body, node.letters[0], scope)):
            return t.Norm(whole)
        if node.atom is MAX:
            return greatest(node.body, node.letters[0], scope) or node
    return node


def as_vectors(stated: Any, scope: Scope) -> Any:
    """A relation for each coordinate as one between vectors: θ ≥ 0, or ‖v‖∞ ≤ λ."""
    for k in getattr(stated, "letters", ()):
        if any(k in t.free_letters(condition) for condition in stated.where):
            continue
        left, right = (vector(side, k, scope) for side in (stated.left, stated.right))
        if k not in t.free_letters(stated.right):
            right = stated.right if stated.relation != "==" or stated.right == t.ZERO else None
            left = left or (greatest(stated.left, k, scope) if stated.relation == "<=" else None)
        if left and right:
            letters = tuple(letter for letter in stated.letters if letter != k)
            return replace(stated, letters=letters, left=left, right=right)
    return stated


def greatest(node: Node, k: Letter, scope: Scope) -> Node | None:
    """‖v‖∞, if the node is |v_k|."""
    if isinstance(node, t.Call) and node.atom is ABS:
        whole = vector(node.arguments[0], k, scope)
        return whole and t.Call(_GREATEST, (whole,))
    return None


def vector(node: Node, k: Letter, scope: Scope) -> Node | None:
    """The combination of vectors whose k-th coordinate the node is, if there is one."""
    if isinstance(node, t.Ref):
        whole = t.Ref(node.name, node.indices[:-1])
        own = scope[node.name].opened and node.indices[-1:] == (k,)
        return whole if own and k not in t.free_letters(whole) else None
    return _termwise(node, k, lambda part: vector(part, k, scope))


def _summed(node: Node, k: Letter, scope: Scope) -> Node | None:
    """The node's sum over k."""
    if isinstance(node, t.Call) and (node.atom is ABS or node.atom.exponent == 2):
        whole = vector(node.arguments[0], k, scope)
        return whole and (t.Call(_ONE_NORM, (whole,)) if node.atom is ABS else t.SquaredNorm(whole))
    if isinstance(node, t.Mul) and len(moving := _holding(node, k)) == 2:
        left, right = (vector(part, k, scope) for part in moving)
        if left is None or right is None:
            return None
        if isinstance(right, t.Ref) and scope[right.name].role == "variable":
            left, right = right, left  # as in ⟨θ, x⟩
        product = t.SquaredNorm(left) if left == right else t.Dot(left, right)
        return t.multiply([*(part for part in node.factors if part not in moving), product])
    return _termwise(node, k, lambda part: _summed(part, k, scope))


def _holding(node: Node, k: Letter) -> list[Node]:
    return [part for part in t.operands(node) if k in t.free_letters(part)]


def _termwise(node: Node, k: Letter, change: Callable[[Node], Node | None]) -> Node | None:
    """A linear change to what holds k, if the node is linear in that and the change applies."""
    moving = _holding(node, k)
    match node:
        case t.Add(terms):
            linear = len(moving) == len(terms)
        case t.Mul() | t.Neg() | t.Sum():
            linear = len(moving) == 1 and k not in t.binders(node)
        case t.Div(above, _):
            linear = moving == [above]
        case t.When(where, _):
            linear = bool(moving) and not any(k in t.free_letters(stated) for stated in where)
        case _:
            linear = False
    changed = {part: change(part) for part in moving} if linear else {}
    if not changed or None in changed.values():
        return None
    return t.map_operands(node, lambda part: changed.get(part) or part)
