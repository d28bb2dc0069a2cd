"""Derivatives that are a Gram matrix times a vector, as the representer theorem's variables give.

Such a matrix is nearly singular, so K·w = 0 cannot be mended as it stands. But w = 0 is enough, and
loses nothing where w holds a quadratic form's multiplier, which counts only through K.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from svmsym.problem import tree as t
from svmsym.problem.primal import Declaration, Primal
from svmsym.problem.records import Record
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.verification.equalities import Equalities, Form
from svmsym.verification.evaluation import Evaluator
from svmsym.verification.interior import moved_by

_OTHER = Letter("$", "")


@lru_cache(maxsize=256)
def without_matrix(lifted: Primal, variable: str, derivative: Node) -> tuple[Node, str] | None:
    """w, and the form's multiplier in it."""
    scope, held = lifted.declarations, t.names_in(derivative)
    forms = (c for c in lifted.constraints if c.relation == "==" and isinstance(c.left, t.Dot))
    free = next((c.name for c in forms if c.name in held and not c.where), None)
    declared = scope[variable]
    if free is None or declared.where or declared.is_vector:
        return None
    if t.bound_letters(derivative) & set(declared.letters):
        return None
    for letter in declared.letters:
        tree, products = _divided(derivative, letter, scope)
        # Every term must have the same factors in the letter: the matrix, and the variable's own.
        if len(products) == 1:
            letters = [set(t.free_letters(factor)) for factor in products.pop()]
            is_own = all(own <= {*declared.letters, _OTHER} for own in letters)
            if is_own and sum(_OTHER in own for own in letters) == 1:
                return tree, free
    return None


def absorbed(record: Record, evaluator: Evaluator, form: Form, free: str) -> Evaluator:
    """With the form's multiplier moved to meet the rows, however far that is.

    The vector that the form is the square of may have any value too, so it has the plainer of two.
    """
    [held] = (t.names_in(c.left) for c in record.lifted.problem.constraints if c.name == free)
    for copy in (d for d in record.lifted.definitions if d.name in held):
        declared = evaluator.scope[copy.name]
        defined = evaluator.coordinates(copy.value, copy.letters).value.astype(float)
        if np.abs(defined).sum() < np.abs(evaluator.numbers(copy.name)).sum() / 2:
            evaluator = evaluator.at({copy.name: evaluator.stored(declared, defined)})
    system = Equalities(evaluator, [evaluator.scope[free]], [form]).system
    rows, columns, slopes, miss = system.equations
    if np.bincount(rows).max(initial=0) != 1:
        return evaluator
    move = np.zeros(len(system.values))
    move[columns] = -miss.value.astype(float)[rows] / slopes.value.astype(float)
    return moved_by(evaluator, {free: np.nan_to_num(move, posinf=0, neginf=0)})


def _divided(
    node: Node, letter: Letter, scope: Mapping[str, Declaration]
) -> tuple[Node, set[tuple[Node, ...]]]:
    """With δ for the matrix and 1 for other factors in the letter; and each term's such factors."""
    if letter not in t.free_letters(node):
        return node, {()}
    rest = (
        node.where if isinstance(node, t.When) else t.operands(node)[1:] * isinstance(node, t.Div)
    )
    is_linear = isinstance(node, t.Add | t.Mul | t.Neg | t.Sum | t.When | t.Div)
    if not is_linear or any(letter in t.free_letters(part) for part in rest):
        return _factor(node, letter, scope)
    trees, found = zip(*(_divided(part, letter, scope) for part in t.operands(node)), strict=True)
    products = {tuple(sorted(sum(own, ()), key=repr)) for own in itertools.product(*found)}
    parts = iter(trees)
    tree = t.map_operands(node, lambda _: next(parts))
    return tree, set().union(*found) if isinstance(node, t.Add) else products


def _factor(
    node: Node, letter: Letter, scope: Mapping[str, Declaration]
) -> tuple[Node, set[tuple[Node, ...]]]:
    """A matrix is spelt in one way, whichever side the letter is on."""
    if isinstance(node, Ref) and scope[node.name].kind == "psd":
        *leading, first, second = node.indices
        for own, other in ((first, second), (second, first)):
            if own == letter and letter not in t.free_letters(Ref("", (*leading, other))):
                return t.Delta(own, other), {(Ref(node.name, (*leading, own, _OTHER)),)}
    sides = t.operands(node) if isinstance(node, t.Dot) else ()
    for one, two in itertools.permutations([s for s in sides if isinstance(s, Ref)], 2):
        if one.name == two.name and letter in one.indices and letter not in t.free_letters(two):
            other = two.indices[one.indices.index(letter)]
            if t.reindex(one, {letter: other}) == two:
                return t.Delta(letter, other), {(t.Dot(one, t.reindex(one, {letter: _OTHER})),)}
    return t.ONE, {(node,)}
